//! Values in the text form of [`sandkeep_runtime::protocol::value`].

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;
use rquickjs::atom::PredefinedAtom;
use rquickjs::function::This;
use rquickjs::{Array, Atom, Coerced, Ctx, Exception, IntoAtom, Object, Result, Type, TypedArray, Value};
use sandkeep_runtime::protocol::value::ESCAPE;

use crate::json::{self, Style, write_characters};
use crate::quickjs;
use crate::realm::Realm;

/// How deeply a value that crosses may nest.
const MAX_DEPTH: usize = 256;

/// Appends a string to JSON text.
pub fn write_string(json: &mut Vec<u8>, string: rquickjs::String) -> Result<()> {
    json.push(b'"');
    write_characters(json, string.to_cstring()?.as_bytes());
    json.push(b'"');
    Ok(())
}

/// A number or a `BigInt`, as JavaScript prints it.
pub fn digits(number: &Value) -> Result<String> {
    number.as_int().map_or_else(|| number.get::<Coerced<String>>().map(|text| text.0), |int| Ok(int.to_string()))
}

struct Encoder<'a, 'js> {
    json: Vec<u8>,
    ancestors: Vec<Value<'js>>,
    plain_class: u32,
    complaint: &'a str,
}

impl<'js> Encoder<'_, 'js> {
    /// Writes the value of a property, and says whether JSON has a form for it.
    fn write(&mut self, mut value: Value<'js>, key: &Atom<'js>) -> Result<bool> {
        if sandkeep_runtime::poll().is_err() {
            return Err(Realm::current().halt(value.ctx()));
        }
        if let Some(object) = value.as_object().filter(|object| !object.is_typed_array::<u8>())
            && let Some(convert) = object.get::<_, Value>(PredefinedAtom::ToJSON)?.into_function()
        {
            value = convert.call((This(value), key.to_js_string()?))?;
        }
        self.write_converted(value)
    }

    fn write_converted(&mut self, value: Value<'js>) -> Result<bool> {
        match value.type_of() {
            Type::Null => self.json.extend(b"null"),
            Type::Bool => _ = write!(self.json, "{}", value.as_bool() == Some(true)),
            Type::Float if value.as_float().is_some_and(|number| !number.is_finite()) => self.json.extend(b"null"),
            Type::Int | Type::Float => self.json.extend(digits(&value)?.as_bytes()),
            Type::BigInt => _ = write!(self.json, "{ESCAPE}n{}\"", digits(&value)?),
            Type::String => {
                let text = value.get::<rquickjs::String>()?.to_cstring()?;
                self.json.extend(if text.as_bytes().starts_with(b"\0") { ESCAPE } else { "\"" }.as_bytes());
                write_characters(&mut self.json, text.as_bytes());
                self.json.push(b'"');
            }
            _ if value.is_object() && !value.is_function() => return self.write_object(value),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn write_object(&mut self, original: Value<'js>) -> Result<bool> {
        let ctx = original.ctx().clone();
        let refuse = |reason: &str| Exception::throw_type(&ctx, &format!("{}: {reason}", self.complaint));
        if self.ancestors.contains(&original) {
            return Err(refuse("it has a circular reference"));
        }
        let mut value = original.clone();
        if !value.is_array() && quickjs::class_id(&value) != self.plain_class {
            value = Realm::current().call(&ctx, ("internal/values", "simplify"), (value,))?;
        }
        let Some(object) = value.as_object() else { return self.write_converted(value) };
        if let Some(bytes) = object.as_typed_array::<u8>() {
            _ = write!(self.json, "{ESCAPE}b{}\"", STANDARD.encode(quickjs::copy_bytes(bytes)));
            return Ok(true);
        }
        if self.ancestors.len() == MAX_DEPTH {
            return Err(refuse(&format!("it nests deeper than {MAX_DEPTH} levels")));
        }
        self.ancestors.push(original);
        match value.as_array() {
            Some(array) => self.write_items(array)?,
            None => self.write_properties(object)?,
        }
        self.ancestors.pop();
        Ok(true)
    }

    fn write_items(&mut self, array: &Array<'js>) -> Result<()> {
        self.json.push(b'[');
        for index in 0..array.as_object().get::<_, f64>(PredefinedAtom::Length)? as u32 {
            if index > 0 {
                self.json.push(b',');
            }
            let key = index.into_atom(array.ctx())?;
            if !self.write(array.as_object().get(key.clone())?, &key)? {
                self.json.extend(b"null");
            }
        }
        self.json.push(b']');
        Ok(())
    }

    fn write_properties(&mut self, object: &Object<'js>) -> Result<()> {
        self.json.push(b'{');
        let start = self.json.len();
        for key in object.keys::<Atom>() {
            let (key, before) = (key?, self.json.len());
            if before > start {
                self.json.push(b',');
            }
            write_string(&mut self.json, key.to_js_string()?)?;
            self.json.push(b':');
            if !self.write(object.get(key.clone())?, &key)? {
                self.json.truncate(before);
            }
        }
        self.json.push(b'}');
        Ok(())
    }
}

/// Writes a value. If it cannot cross, the error's message begins with `complaint`.
pub fn encode(value: Value, complaint: &str) -> Result<String> {
    if let Some(json) = json::write(&value, Style::Crossing) {
        return Ok(String::from_utf8(json)?);
    }
    let ctx = value.ctx().clone();
    let plain_class = quickjs::class_id(&ctx.globals());
    let mut encoder = Encoder { json: Vec::new(), ancestors: Vec::new(), plain_class, complaint };
    encoder.write(value, &Atom::from_predefined(ctx, PredefinedAtom::Empty))?;
    Ok(String::from_utf8(encoder.json)?)
}

/// Reads a value.
pub fn decode<'js>(ctx: &Ctx<'js>, text: String) -> Result<Value<'js>> {
    if text.is_empty() {
        return Ok(Value::new_undefined(ctx.clone()));
    }
    if text.as_bytes().contains_str(ESCAPE) {
        return Realm::current().call(ctx, ("internal/values", "parse"), (text,));
    }
    json::read(ctx, &text).map_or_else(|| ctx.json_parse(text), Ok)
}

/// The bytes that base64 stands for.
pub fn from_base64<'js>(ctx: Ctx<'js>, text: String) -> Result<TypedArray<'js, u8>> {
    let bytes = STANDARD.decode(text).map_err(|error| Exception::throw_type(&ctx, &error.to_string()))?;
    TypedArray::new_copy(ctx, bytes)
}

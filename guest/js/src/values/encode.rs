//! Values that leave a script. Each crosses whole, or fails by name.

use std::io::Write;

use rquickjs::atom::PredefinedAtom;
use rquickjs::function::This;
use rquickjs::{Array, Atom, Ctx, Error, Exception, Function, IntoAtom, Object, Result, Type, Value};
use sandkeep_runtime::protocol::value::{ESCAPE, MAX_DEPTH, put_bytes};

use super::{Crossing, digits, is_first_edition, write_string};
use crate::json::{self, write_characters};
use crate::quickjs;
use crate::realm::Realm;

/// An iterator is given up after one item for each this many bytes of `maxPayloadBytes`, as the host would refuse more.
const BYTES_PER_ITEM: u64 = 32;
const LEAST_MAX_ITEMS: u64 = 1 << 21;

/// How much of a path an error quotes. The engine cuts a whole message at 255 bytes.
const QUOTED_PATH_BYTES: usize = 80;

/// Where a value goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To a tool, which must not act on something that the script forgot to await, or miscalculated.
    Input,
    /// Out of a run whose work has drained, so that every promise has settled that ever will.
    Result,
}

/// Writes the values that need an escape and no script's help, and says whether this is one.
fn write_escape(value: &Value, json: &mut Vec<u8>, bytes: &mut Vec<u8>) -> Result<bool> {
    if value.is_big_int() {
        _ = write!(json, "{ESCAPE}n{}\"", digits(value)?);
    } else if let Some(string) = value.as_string() {
        let text = string.clone().to_cstring()?;
        json.extend(if text.as_bytes().starts_with(b"\0") { ESCAPE } else { "\"" }.as_bytes());
        write_characters(json, text.as_bytes());
        json.push(b'"');
    } else if let Some(array) = value.as_object().and_then(Object::as_typed_array::<u8>) {
        json.extend(quickjs::with_bytes(array, |content| put_bytes(bytes, content)).as_bytes());
    } else {
        return Ok(false);
    }
    Ok(true)
}

struct Encoder<'a, 'js> {
    ctx: Ctx<'js>,
    json: Vec<u8>,
    bytes: Vec<u8>,
    ancestors: Vec<Value<'js>>,
    /// The keys that lead to the value that is being written.
    path: Vec<Atom<'js>>,
    plain_class: u32,
    purpose: Purpose,
    /// Whether what JSON would lose is refused.
    is_strict: bool,
    complaint: &'a str,
}

impl<'js> Encoder<'_, 'js> {
    fn fail(&self, reason: &str) -> Error {
        Exception::throw_type(&self.ctx, &format!("{}: {reason}", self.complaint))
    }

    /// The error which says that the present value is `what`.
    fn refuse(&self, what: &str) -> Error {
        let step = |key: &Atom| {
            let name = key.to_string().unwrap_or_default();
            if name.parse::<u32>().is_ok() { format!("[{name}]") } else { format!(".{name}") }
        };
        let path: String = self.path.iter().map(step).collect();
        let subject = match path.ceil_char_boundary(path.len().saturating_sub(QUOTED_PATH_BYTES)) {
            _ if path.is_empty() => "it".into(),
            0 => path.trim_start_matches('.').to_owned(),
            start => format!("…{}", &path[start..]),
        };
        self.fail(&format!("{subject} is {what}"))
    }

    /// Writes the value of an item or a property, unless it is `undefined`.
    fn write_member(&mut self, value: Value<'js>, key: Atom<'js>) -> Result<bool> {
        self.path.push(key);
        let is_written = self.write(value)?;
        self.path.pop();
        Ok(is_written)
    }

    fn write(&mut self, mut value: Value<'js>) -> Result<bool> {
        if sandkeep_runtime::poll().is_err() {
            return Err(Realm::current().halt(&self.ctx));
        }
        if let Some(promise) = value.as_promise().filter(|_| self.is_strict) {
            if self.purpose == Purpose::Input {
                return Err(self.refuse("a promise. Put await before it, or await Promise.all(…) for a list"));
            }
            value = promise.result().unwrap_or_else(|| Err(self.refuse("a promise that has not settled. Await it")))?;
        }
        if let Some(object) = value.as_object().filter(|object| !object.is_typed_array::<u8>())
            && let Some(convert) = object.get::<_, Value>(PredefinedAtom::ToJSON)?.into_function()
        {
            let key = self.path.last().cloned();
            let key = key.unwrap_or_else(|| Atom::from_predefined(self.ctx.clone(), PredefinedAtom::Empty));
            let converted: Value = convert.call((This(value.clone()), key.to_js_string()?))?;
            if self.is_strict && converted.is_null() && quickjs::class_name(&value)? == "Date" {
                return Err(self.refuse("an invalid Date"));
            }
            value = converted;
        }
        self.write_converted(value)
    }

    fn write_converted(&mut self, value: Value<'js>) -> Result<bool> {
        match value.type_of() {
            Type::Null => self.json.extend(b"null"),
            Type::Bool => _ = write!(self.json, "{}", value.as_bool() == Some(true)),
            Type::Float if value.as_float().is_some_and(|number| !number.is_finite()) => match self.purpose {
                _ if !self.is_strict => self.json.extend(b"null"),
                Purpose::Input => return Err(self.refuse(&digits(&value)?)),
                Purpose::Result => _ = write!(self.json, "{ESCAPE}f{}\"", digits(&value)?),
            },
            Type::Int | Type::Float => self.json.extend(digits(&value)?.as_bytes()),
            _ if write_escape(&value, &mut self.json, &mut self.bytes)? => {}
            _ if value.is_function() && self.is_strict => {
                return Err(self.refuse("a function. Call it, or leave it out"));
            }
            Type::Symbol if self.is_strict => return Err(self.refuse("a symbol")),
            _ if value.is_object() && !value.is_function() => return self.write_object(value),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Whether an object is nothing but its properties.
    fn is_record(&self, object: &Object<'js>) -> Result<bool> {
        if quickjs::class_id(object) != self.plain_class {
            return Ok(false);
        }
        Ok(!self.is_strict || (object.keys::<Atom>().next().is_some() && !object.contains_key("next")?))
    }

    fn write_object(&mut self, original: Value<'js>) -> Result<bool> {
        if self.ancestors.contains(&original) {
            return Err(self.fail("it has a circular reference"));
        }
        let (mut value, mut pull) = (original.clone(), None);
        if !value.is_array() && !self.is_record(&value.get()?)? {
            let function = ("internal/values", "examine");
            let finding: Object = Realm::current().call(&self.ctx, function, (value, self.is_strict))?;
            if let Some(what) = finding.get::<_, Option<String>>("refusal")? {
                return Err(self.refuse(&what));
            }
            (value, pull) = (finding.get("value")?, finding.get::<_, Option<Function>>("pull")?);
        }
        let Some(object) = value.as_object().filter(|object| !object.is_typed_array::<u8>()) else {
            return self.write_converted(value);
        };
        if self.ancestors.len() == MAX_DEPTH {
            return Err(self.fail(&format!("it nests deeper than {MAX_DEPTH} levels")));
        }
        self.ancestors.push(original);
        match (pull, value.as_array()) {
            (Some(pull), _) => self.write_sequence(&pull)?,
            (None, Some(array)) => self.write_items(array)?,
            (None, None) => self.write_properties(object)?,
        }
        self.ancestors.pop();
        Ok(true)
    }

    fn write_item(&mut self, index: u32, item: Value<'js>) -> Result<()> {
        if index > 0 {
            self.json.push(b',');
        }
        if !self.write_member(item, index.into_atom(&self.ctx)?)? {
            self.json.extend(b"null");
        }
        Ok(())
    }

    fn write_items(&mut self, array: &Array<'js>) -> Result<()> {
        self.json.push(b'[');
        for index in 0..array.as_object().get::<_, f64>(PredefinedAtom::Length)? as u32 {
            self.write_item(index, array.as_object().get(index)?)?;
        }
        self.json.push(b']');
        Ok(())
    }

    /// Writes what an iterator gives, as an array. `pull` is its `next`.
    fn write_sequence(&mut self, pull: &Function<'js>) -> Result<()> {
        let max_bytes = sandkeep_runtime::terms().max_payload_bytes;
        let max_items = (max_bytes / BYTES_PER_ITEM).max(LEAST_MAX_ITEMS);
        self.json.push(b'[');
        for index in 0_u32.. {
            let step: Object = pull.call(())?;
            if step.get::<_, rquickjs::Coerced<bool>>(PredefinedAtom::Done)?.0 {
                break;
            }
            if u64::from(index) == max_items || (self.json.len() + self.bytes.len()) as u64 > max_bytes {
                let limit = format!("{max_items} items or {max_bytes} bytes (maxPayloadBytes)");
                return Err(self.refuse(&format!("an iterator that gives more than {limit}")));
            }
            self.write_item(index, step.get(PredefinedAtom::Value)?)?;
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
            if !self.write_member(object.get(key.clone())?, key)? {
                self.json.truncate(before);
            }
        }
        self.json.push(b'}');
        Ok(())
    }
}

/// Writes a value. If it cannot cross, the error's message begins with `complaint`.
pub fn encode(value: Value, purpose: Purpose, complaint: &str) -> Result<Crossing> {
    let mut bytes = Vec::new();
    let mut escape = |value: Value, json: &mut Vec<u8>| write_escape(&value, json, &mut bytes).unwrap_or(false);
    if let Some(json) = json::write_escaped(&value, &mut escape) {
        return Ok(Crossing::new(String::from_utf8(json)?, bytes));
    }
    bytes.clear();
    let ctx = value.ctx().clone();
    let mut encoder = Encoder {
        plain_class: quickjs::class_id(&ctx.globals()),
        ctx,
        json: Vec::new(),
        bytes,
        ancestors: Vec::new(),
        path: Vec::new(),
        purpose,
        is_strict: !is_first_edition(),
        complaint,
    };
    encoder.write(value)?;
    Ok(Crossing::new(String::from_utf8(encoder.json)?, encoder.bytes))
}

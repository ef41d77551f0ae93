//! Writes the document that [`super`] describes. Objects are read as they are stored, so no getter or trap runs.

mod plain;

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rquickjs::{Array, Coerced, Ctx, FromJs, Object, Result, Type, Value};
use rustc_hash::FxBuildHasher;

use super::origins::{Origin, Origins, constructor_of};
use crate::quickjs::{self, Property};
use crate::realm::Realm;
use crate::source::Portable;
use crate::values::{digits, write_string};

/// How many lost things are described one by one.
const MAX_DESCRIPTIONS: usize = 50;

/// Where a value was first met: in a node, or as a top-level name, and under which key.
#[derive(Clone)]
struct Path<'js>(Option<usize>, Value<'js>);

struct Node<'js> {
    object: Object<'js>,
    kind: Cow<'static, str>,
    path: Path<'js>,
}

struct Exporter<'js> {
    ctx: Ctx<'js>,
    json: Vec<u8>,
    nodes: Vec<Node<'js>>,
    indices: HashMap<usize, usize, FxBuildHasher>,
    origins: Origins,
    /// The prototypes of plain objects and arrays, which need no mention.
    usual_prototypes: [Option<Object<'js>>; 2],
    /// Their classes.
    usual_classes: [u32; 2],
    lost: Vec<String>,
    lost_count: usize,
}

fn is_named(property: &Property, name: &str) -> bool {
    property
        .key
        .as_string()
        .is_some_and(|key| key.clone().to_cstring().is_ok_and(|key| key.as_bytes() == name.as_bytes()))
}

impl<'js> Exporter<'js> {
    fn ask<T: FromJs<'js>>(&self, question: &str, subject: &Value<'js>) -> Result<T> {
        Realm::current().call(&self.ctx, ("internal/state", question), (subject.clone(),))
    }

    /// Whether all that an instance of this prototype holds is in its properties, or `is_exotic` content
    /// such as a map's, which can be read too.
    fn is_transparent(&mut self, prototype: Option<Object<'js>>, is_exotic: bool) -> Result<bool> {
        let mut next = prototype;
        while let Some(prototype) = next.filter(|it| !self.usual_prototypes.contains(&Some(it.clone()))) {
            if prototype.is_proxy() {
                return Ok(false);
            }
            if let Some(class) = constructor_of(&prototype)? {
                match self.origins.of(&class)? {
                    Origin::Builtin(_) => return Ok(is_exotic),
                    Origin::Source(Portable { has_private_members: false }) => {}
                    _ => return Ok(false),
                }
            }
            next = prototype.get_prototype();
        }
        Ok(true)
    }

    /// The type of an object's node, or what to call it if it can have none.
    fn classify(&mut self, object: &Object<'js>) -> Result<std::result::Result<Cow<'static, str>, String>> {
        if let Some(usual) = self.usual_classes.iter().position(|class| *class == quickjs::class_id(object))
            && object.get_prototype() == self.usual_prototypes[usual]
        {
            return Ok(Ok(["Object", "Array"][usual].into()));
        }
        let class = quickjs::class_name(object)?;
        let is_data = ["Object", "Error", "Map", "Set", "Date", "RegExp", "ArrayBuffer", "DataView"].contains(&&*class);
        Ok(if !is_data && !class.ends_with("Array") {
            Err(format!("a {}", class.to_lowercase()))
        } else if !self.is_transparent(object.get_prototype(), class != "Object")? {
            Err("an instance with hidden state".into())
        } else {
            Ok(class.into())
        })
    }

    fn lose(&mut self, path: &Path<'js>, what: &str) {
        self.json.extend(br#"["lost"]"#);
        self.lost_count += 1;
        if self.lost.len() == MAX_DESCRIPTIONS {
            return;
        }
        let keys = std::iter::successors(Some(path), |path| path.0.map(|parent| &self.nodes[parent].path));
        let mut keys: Vec<_> = keys
            .filter(|path| path.1.is_string() || path.1.is_number())
            .filter_map(|path| Some(path.1.get::<Coerced<String>>().ok()?.0))
            .collect();
        keys.reverse();
        self.lost.push(format!("the JavaScript variable {} ({what})", keys.join(".")));
    }

    fn write_reference(&mut self, index: usize) {
        self.json.push(b'[');
        self.json.extend(itoa::Buffer::new().format(index).as_bytes());
        self.json.push(b']');
    }

    fn write_tagged(&mut self, parts: &[&str]) {
        _ = serde_json::to_writer(&mut self.json, parts);
    }

    fn write_object(&mut self, object: Object<'js>, path: Path<'js>, is_prototype: bool) -> Result<()> {
        let address = quickjs::address(&object);
        if let Some(&index) = self.indices.get(&address) {
            self.write_reference(index);
            return Ok(());
        }
        if object.is_proxy()
            && let Some(tool) = self.ask::<Option<String>>("toolPath", &object)?
        {
            self.write_tagged(&["tool", &tool]);
            return Ok(());
        }
        let kind = match self.origins.of(&object)? {
            Origin::Builtin(keys) => {
                self.write_tagged(&["builtin"].into_iter().chain(keys.iter().map(String::as_str)).collect::<Vec<_>>());
                return Ok(());
            }
            Origin::Source(_) => Ok("Function".into()),
            Origin::Other if object.is_function() && !object.is_proxy() => Err("a live closure".into()),
            Origin::Other if is_prototype && constructor_of(&object)?.is_some() => Ok("Prototype".into()),
            Origin::Other => self.classify(&object)?,
        };
        match kind {
            Ok(kind) => {
                self.write_reference(self.nodes.len());
                self.indices.insert(address, self.nodes.len());
                self.nodes.push(Node { object, kind, path });
            }
            Err(what) => self.lose(&path, &what),
        }
        Ok(())
    }

    fn write_value(&mut self, value: Value<'js>, path: &Path<'js>) -> Result<()> {
        let number = value.as_number();
        match value.type_of() {
            Type::Null => self.json.extend(b"null"),
            Type::Bool => _ = write!(self.json, "{}", value.as_bool() == Some(true)),
            Type::Float if number.is_some_and(|it| it == 0.0 && it.is_sign_negative()) => self.json.extend(b"-0"),
            Type::Float if number.is_some_and(|it| !it.is_finite()) => self.write_tagged(&["number", &digits(&value)?]),
            Type::Int | Type::Float => self.json.extend(digits(&value)?.as_bytes()),
            Type::BigInt => self.write_tagged(&["bigint", &digits(&value)?]),
            Type::String => write_string(&mut self.json, value.get()?)?,
            Type::Symbol => match self.ask::<Option<Vec<String>>>("nameSymbol", &value)?.as_deref() {
                Some([tag, name]) => self.write_tagged(&[tag, name]),
                _ => self.lose(path, "a unique symbol"),
            },
            _ => match value.into_object() {
                Some(object) => self.write_object(object, path.clone(), false)?,
                None => self.write_tagged(&["undefined"]),
            },
        }
        Ok(())
    }

    /// Writes `,"name":[…]`, unless there are no items.
    fn write_list<T>(&mut self, name: &str, items: Vec<T>, write: impl Fn(&mut Self, T) -> Result<()>) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        _ = write!(self.json, r#","{name}":["#);
        for item in items {
            write(self, item)?;
            self.json.push(b',');
        }
        self.json.pop();
        self.json.push(b']');
        Ok(())
    }

    fn write_property(&mut self, owner: Option<usize>, property: Property<'js>) -> Result<()> {
        let is_prototype = owner.is_some() && is_named(&property, "prototype");
        let Property { key, value, accessors, flags } = property;
        let path = Path(owner, key.clone());
        self.json.push(b'[');
        self.write_value(key, &path)?;
        self.json.push(b',');
        match (accessors, value.clone().into_object()) {
            (Some([getter, setter]), _) => {
                self.write_value(getter, &path)?;
                _ = write!(self.json, ",{flags},");
                self.write_value(setter, &path)?;
            }
            (None, object) => {
                match object {
                    Some(object) => self.write_object(object, path, is_prototype)?,
                    None => self.write_value(value, &path)?,
                }
                if flags != Property::ORDINARY {
                    _ = write!(self.json, ",{flags}");
                }
            }
        }
        self.json.push(b']');
        Ok(())
    }

    /// Writes a node's `prototype` and `sealed`.
    fn write_traits(&mut self, index: usize, object: &Object<'js>, is_code: bool) -> Result<()> {
        let prototype = object.get_prototype();
        if !is_code && !self.usual_prototypes.contains(&prototype) {
            self.json.extend(br#","prototype":"#);
            match prototype {
                Some(prototype) => {
                    self.write_object(prototype, Path(Some(index), Value::new_undefined(self.ctx.clone())), true)?;
                }
                None => self.json.extend(b"null"),
            }
        }
        if !quickjs::is_extensible(object) {
            self.json.extend(br#","sealed":true"#);
        }
        Ok(())
    }

    fn write_node(&mut self, index: usize) -> Result<()> {
        let (object, kind) = (self.nodes[index].object.clone(), self.nodes[index].kind.clone());
        for part in [r#"{"type":""#, &kind, "\""] {
            self.json.extend(part.as_bytes());
        }
        if self.write_plain_content(index, &object, &kind)? {
            self.write_traits(index, &object, false)?;
            self.json.push(b'}');
            return Ok(());
        }
        let is_view = kind == "DataView" || (kind.ends_with("Array") && kind != "Array");
        // A function's source recreates its members, which are not enumerable.
        let is_code = matches!(&*kind, "Function" | "Prototype");
        let mut properties = if is_view { Vec::new() } else { quickjs::own_properties(&object, false)? };
        let name = properties.iter().find(|it| is_code && is_named(it, "name")).map(|it| it.value.clone());
        properties.retain(|it| !is_code || it.is_enumerable() || (kind == "Function" && is_named(it, "prototype")));
        let (mut items, unnamed) = (Vec::new(), Value::new_undefined(self.ctx.clone()));
        match &*kind {
            "Object" => {}
            "Array" => {
                let length: f64 = object.get("length")?;
                _ = write!(self.json, r#","length":{length}"#);
                // Indices come first and in order, so the last one shows whether there is a hole.
                let count = length as usize;
                let is_last = |it: &Property| is_named(it, &(count - 1).to_string());
                let is_dense = count > 0 && properties.get(count - 1).is_some_and(is_last);
                if is_dense && properties[..count].iter().all(|it| it.flags == Property::ORDINARY) {
                    items.extend(properties.drain(..count).map(|it| (it.key, it.value)));
                }
                properties.retain(|it| !is_named(it, "length"));
            }
            "Function" => {
                self.json.extend(br#","source":"#);
                let source = self.ask("sourceOf", &object)?;
                write_string(&mut self.json, source)?;
                if let Some(name) = name.and_then(Value::into_string) {
                    self.json.extend(br#","name":"#);
                    write_string(&mut self.json, name)?;
                }
            }
            "ArrayBuffer" => {
                let bytes = quickjs::copy_bytes(&self.ask("viewBytes", &object)?);
                _ = write!(self.json, r#","base64":"{}""#, STANDARD.encode(bytes));
            }
            "Prototype" => items.extend(constructor_of(&object)?.map(|class| (unnamed.clone(), class.into_value()))),
            _ => {
                let arguments = (object.clone(), &*kind);
                let parts: Vec<Value> = Realm::current().call(&self.ctx, ("internal/state", "partsOf"), arguments)?;
                items.extend(parts.into_iter().map(|part| (unnamed.clone(), part)));
            }
        }
        self.write_list("items", items, |this, (key, value)| this.write_value(value, &Path(Some(index), key)))?;
        self.write_traits(index, &object, is_code)?;
        self.write_list("properties", properties, |this, property| this.write_property(Some(index), property))?;
        self.json.push(b'}');
        Ok(())
    }
}

/// The document, unless there are no top-level names.
pub fn export(ctx: &Ctx) -> Result<Option<String>> {
    let realm = Realm::current();
    let globals = quickjs::own_properties(&ctx.globals(), true)?;
    if globals.is_empty() && realm.names.borrow().shadowed.is_empty() {
        return Ok(None);
    }
    let variables: Object = realm.call(ctx, ("internal/state", "variables"), ())?;
    let names = quickjs::own_properties(&variables, true)?;
    if names.is_empty() {
        return Ok(None);
    }
    let usual = [Object::new(ctx.clone())?, Array::new(ctx.clone())?.into_object()];
    let mut exporter = Exporter {
        ctx: ctx.clone(),
        json: br#"{"version":1"#.to_vec(),
        nodes: Vec::new(),
        indices: HashMap::default(),
        origins: Origins::new(ctx)?,
        usual_prototypes: usual.each_ref().map(Object::get_prototype),
        usual_classes: usual.each_ref().map(|sample| quickjs::class_id(sample)),
        lost: Vec::new(),
        lost_count: 0,
    };
    exporter.write_list("names", names, |this, property| this.write_property(None, property))?;
    exporter.json.extend(br#","nodes":["#);
    let mut index = 0;
    while index < exporter.nodes.len() {
        if index > 0 {
            exporter.json.push(b',');
        }
        exporter.write_node(index)?;
        index += 1;
    }
    let Exporter { mut json, mut lost, lost_count, .. } = exporter;
    if lost_count > lost.len() {
        lost.push(format!("{} more parts of JavaScript variables", lost_count - lost.len()));
    }
    _ = write!(json, r#"],"lost":{}}}"#, serde_json::Value::from(lost));
    Ok(Some(String::from_utf8(json)?))
}

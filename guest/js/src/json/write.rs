//! From plain objects and arrays to JSON text.

use std::io::Write;

use rquickjs::Value;

use crate::quickjs::data::{Datum, Heap, Key, Kind};

/// The engine, which watches its stack, takes deeper data.
const MAX_DEPTH: usize = 128;

/// Appends what stands for a value that is not plain, and says whether it could. It must run no JavaScript.
type Escape<'a> = &'a mut dyn FnMut(&Datum, &mut Vec<u8>) -> bool;

/// Appends a string to JSON text, without its quotes. A lone surrogate becomes an escape.
pub fn write_characters(json: &mut Vec<u8>, mut text: &[u8]) {
    while let Some(index) = text.iter().position(|&byte| byte < b' ' || matches!(byte, b'"' | b'\\' | 0xed)) {
        json.extend_from_slice(&text[..index]);
        let mut length = 1;
        match text[index..] {
            [0xed, high @ 0xa0..=0xbf, low, ..] => {
                _ = write!(json, "\\u{:04x}", 0xd000 | (u32::from(high & 0x3f) << 6) | u32::from(low & 0x3f));
                length = 3;
            }
            [0xed, ..] => json.push(0xed),
            [byte, ..] => match b"\"\\\n\r\t\x08\x0c".iter().position(|&short| short == byte) {
                Some(short) => json.extend([b'\\', b"\"\\nrtbf"[short]]),
                None => _ = write!(json, "\\u{byte:04x}"),
            },
            [] => {}
        }
        text = &text[index + length..];
    }
    json.extend_from_slice(text);
}

/// A built-in class, and the prototype that its plain members have.
struct Plain<'a> {
    class: u32,
    prototype: Datum<'a>,
}

impl<'a> Plain<'a> {
    fn like(sample: &Datum<'a>, to_json: &Key) -> Option<Self> {
        let (Kind::Object(class), prototype) = (sample.kind(), sample.prototype()?) else { return None };
        prototype.lacks(to_json).then_some(Self { class, prototype })
    }
}

struct Writer<'a, 'e> {
    heap: Heap<'a>,
    json: Vec<u8>,
    /// The spaces for each level.
    indent: usize,
    /// With this, nothing is written that JSON would lose.
    escape: Option<Escape<'e>>,
    to_json: Key<'a>,
    object: Plain<'a>,
    array: Plain<'a>,
    ancestors: Vec<Datum<'a>>,
}

impl<'a> Writer<'a, '_> {
    /// Writes a value, with `null` for one that JSON has no form for.
    fn value(&mut self, value: &Datum<'a>) -> Option<()> {
        sandkeep_runtime::poll().ok()?;
        match value.kind() {
            Kind::Boolean(true) => self.json.extend(b"true"),
            Kind::Boolean(false) => self.json.extend(b"false"),
            Kind::Integer(number) => self.json.extend(itoa::Buffer::new().format(number).as_bytes()),
            Kind::Float(number) if number.is_finite() => {
                self.json.extend(dragonbox_ecma::Buffer::new().format_finite(number).as_bytes());
            }
            Kind::Null => self.json.extend(b"null"),
            Kind::Nothing | Kind::Float(_) if self.escape.is_none() || value.is_undefined() => {
                self.json.extend(b"null")
            }
            Kind::Text => value.with_text(|text| match text {
                [0, ..] if self.escape.is_some() => self.escaped(value),
                text => {
                    self.text(text);
                    Some(())
                }
            })??,
            Kind::Object(class) if class == self.object.class || class == self.array.class => {
                self.object(value, class)?
            }
            _ => self.escaped(value)?,
        }
        Some(())
    }

    fn escaped(&mut self, value: &Datum<'a>) -> Option<()> {
        self.escape.as_mut()?(value, &mut self.json).then_some(())
    }

    fn object(&mut self, object: &Datum<'a>, class: u32) -> Option<()> {
        let (depth, is_array) = (self.ancestors.len(), class == self.array.class);
        let plain = if is_array { &self.array } else { &self.object };
        if depth == MAX_DEPTH || self.ancestors.iter().any(|ancestor| ancestor.is(object)) {
            return None;
        }
        let prototype = object.prototype()?;
        if !(prototype.is(&plain.prototype) || matches!(prototype.kind(), Kind::Null)) || !object.lacks(&self.to_json) {
            return None;
        }
        self.ancestors.push(object.clone());
        if is_array { self.items(object, depth) } else { self.properties(object, depth) }?;
        self.ancestors.pop().map(drop)
    }

    fn text(&mut self, text: &[u8]) {
        self.json.push(b'"');
        write_characters(&mut self.json, text);
        self.json.push(b'"');
    }

    fn new_line(&mut self, depth: usize) {
        if self.indent > 0 {
            self.json.push(b'\n');
            self.json.resize(self.json.len() + depth * self.indent, b' ');
        }
    }

    /// Replaces the comma after the last member, if there was one.
    fn close(&mut self, bracket: u8, depth: usize) {
        if self.json.pop_if(|last| *last == b',').is_some() {
            self.new_line(depth);
        }
        self.json.push(bracket);
    }

    fn items(&mut self, array: &Datum<'a>, depth: usize) -> Option<()> {
        self.json.push(b'[');
        for index in 0..array.length()? {
            self.new_line(depth + 1);
            self.value(&array.own_value(&self.heap.index(index))?)?;
            self.json.push(b',');
        }
        self.close(b']', depth);
        Some(())
    }

    fn properties(&mut self, object: &Datum<'a>, depth: usize) -> Option<()> {
        self.json.push(b'{');
        object.each_key(|key| {
            let value = object.own_value(key)?;
            let is_left_out = matches!(value.kind(), Kind::Nothing) && (self.escape.is_none() || value.is_undefined());
            if !is_left_out {
                self.new_line(depth + 1);
                key.with_text(|name| self.text(name))?;
                self.json.push(b':');
                if self.indent > 0 {
                    self.json.push(b' ');
                }
                self.value(&value)?;
                self.json.push(b',');
            }
            Some(())
        })?;
        // An object without keys may yet be iterable.
        if self.escape.is_some() && self.json.last() == Some(&b'{') && !object.lacks_symbols() {
            return None;
        }
        self.close(b'}', depth);
        Some(())
    }
}

/// Writes a value as `JSON.stringify` does, unless it or anything in it is unusual, or the run must end.
pub fn write(value: &Value, indent: usize) -> Option<Vec<u8>> {
    write_with(value, indent, None)
}

/// Like [`write()`], but offers `escape` all that JSON would lose or change, and gives up if that declines.
pub fn write_escaped<'js>(
    value: &Value<'js>,
    escape: &mut dyn FnMut(Value<'js>, &mut Vec<u8>) -> bool,
) -> Option<Vec<u8>> {
    let mut escape = |member: &Datum, json: &mut Vec<u8>| escape(member.clone().into_value(value.ctx()), json);
    write_with(value, 0, Some(&mut escape))
}

fn write_with(value: &Value, indent: usize, escape: Option<Escape>) -> Option<Vec<u8>> {
    let heap = Heap::new(value.ctx());
    let (value, to_json) = (heap.borrow(value), heap.key("toJSON")?);
    let (object, array) =
        (Plain::like(&heap.object()?, &to_json)?, Plain::like(&heap.stack().pop_array(0)?, &to_json)?);
    if matches!(value.kind(), Kind::Nothing) || !array.prototype.prototype()?.is(&object.prototype) {
        return None;
    }
    let mut writer = Writer { heap, json: Vec::new(), indent, escape, to_json, object, array, ancestors: Vec::new() };
    writer.value(&value)?;
    Some(writer.json)
}

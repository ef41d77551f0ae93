//! The quick way for the bulk of large data: objects and dense arrays that have only ordinary properties.

use rquickjs::{Error, Object, Result};

use super::{Exporter, Path};
use crate::json::write_characters;
use crate::quickjs::data::{Datum, Heap, Kind};

/// Keys with their values.
type Members<'a> = Vec<(Datum<'a>, Datum<'a>)>;

fn properties<'a>(object: &Datum<'a>) -> Option<Members<'a>> {
    let mut members = Vec::new();
    object.each_own_key(|key| {
        members.push((key.to_datum().filter(|name| matches!(name.kind(), Kind::Text))?, object.ordinary_value(key)?));
        Some(())
    })?;
    Some(members)
}

fn items<'a>(heap: Heap<'a>, array: &Datum<'a>) -> Option<Members<'a>> {
    let (length, mut key_count) = (array.length()?, 0_u64);
    array.each_own_key(|_| {
        key_count += 1;
        Some(())
    })?;
    let item = |index: u32| Some((heap.number(index.into()), array.ordinary_value(&heap.index(index))?));
    // The one more is `length`.
    (key_count == u64::from(length) + 1).then(|| (0..length).map(item).collect())?
}

impl<'js> Exporter<'js> {
    /// Writes the properties or the items of a node, if it is plain, and says whether it is.
    pub(super) fn write_plain_content(&mut self, index: usize, object: &Object<'js>, kind: &str) -> Result<bool> {
        let ctx = self.ctx.clone();
        let heap = Heap::new(&ctx);
        let is_array = kind == "Array";
        let members = match kind {
            "Object" => properties(&heap.borrow(object)),
            "Array" => items(heap, &heap.borrow(object)),
            _ => None,
        };
        let Some(members) = members else { return Ok(false) };
        if is_array {
            self.json.extend(br#","length":"#);
            self.json.extend(itoa::Buffer::new().format(members.len()).as_bytes());
        }
        if members.is_empty() {
            return Ok(true);
        }
        self.json.extend(if is_array { &br#","items":["#[..] } else { br#","properties":["# });
        for (key, value) in members {
            if is_array {
                self.write_member(index, key, value)?;
            } else {
                self.json.push(b'[');
                self.write_text(&key)?;
                self.json.push(b',');
                self.write_member(index, key, value)?;
                self.json.push(b']');
            }
            self.json.push(b',');
        }
        self.json.pop();
        self.json.push(b']');
        Ok(true)
    }

    fn write_text(&mut self, text: &Datum) -> Result<()> {
        self.json.push(b'"');
        text.with_text(|text| write_characters(&mut self.json, text)).ok_or(Error::Allocation)?;
        self.json.push(b'"');
        Ok(())
    }

    fn write_member(&mut self, owner: usize, key: Datum, value: Datum) -> Result<()> {
        match value.kind() {
            Kind::Text => self.write_text(&value)?,
            Kind::Integer(number) => self.json.extend(itoa::Buffer::new().format(number).as_bytes()),
            Kind::Float(number) if number.is_normal() => {
                self.json.extend(dragonbox_ecma::Buffer::new().format_finite(number).as_bytes());
            }
            Kind::Object(_) => {
                let is_prototype =
                    matches!(key.kind(), Kind::Text) && key.with_text(|name| name == b"prototype") == Some(true);
                let (object, key) = (value.into_value(&self.ctx).get()?, key.into_value(&self.ctx));
                self.write_object(object, Path(Some(owner), key), is_prototype)?;
            }
            _ => self.write_value(value.into_value(&self.ctx), &Path(Some(owner), key.into_value(&self.ctx)))?,
        }
        Ok(())
    }
}

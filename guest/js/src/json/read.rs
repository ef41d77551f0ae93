//! From JSON text straight to JavaScript values.

use std::fmt;

use rquickjs::{Ctx, Value};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::quickjs::collect_at;
use crate::quickjs::data::{Datum, Heap, Key, Stack};

/// About how much heap a value takes beyond its text.
const HEAP_PER_VALUE: usize = 48;

/// Past these, objects are dictionaries and not records, and remembering their keys gains nothing.
const MAX_FIELDS: usize = 4096;
const MAX_FIELDS_OF_ONE_OBJECT: usize = 64;
const MAX_ALTERNATIVES: usize = 8;

/// One key, after certain others, of the objects at one place in the document.
struct Field<'a> {
    name: &'a str,
    key: Key<'a>,
    previous: Option<usize>,
    /// The first of the fields that have followed it.
    next: Option<usize>,
    /// Another field that has stood in its place.
    alternative: Option<usize>,
    /// The first field of the objects in its value.
    inner: Option<usize>,
    /// An object with the keys up to this one. QuickJS shares a shape only while some object has it, and would build
    /// the shapes of every record's first keys anew.
    sample: Option<Datum<'a>>,
    /// Its last value, if that was a string. Records often repeat one, and then share it.
    last_text: Option<(&'a str, Datum<'a>)>,
}

/// Where a value stands.
#[derive(Clone, Copy)]
enum Place {
    Top,
    In(usize),
    Unknown,
}

/// Makes the value of a string that starts with U+0000, from the rest of it.
type Unescape<'a> = &'a dyn Fn(&str) -> Option<Datum<'a>>;

struct Reader<'a> {
    heap: Heap<'a>,
    unescape: Option<Unescape<'a>>,
    items: Stack<'a>,
    fields: Vec<Field<'a>>,
    /// The first field of the outermost objects.
    first: Option<usize>,
    values: usize,
}

impl<'a> Reader<'a> {
    /// The field of this name that follows `previous` in an object at `place`. It is added if there is room.
    fn field(&mut self, place: Place, previous: Option<usize>, name: &'a str) -> Option<usize> {
        let first = *self.first_after(place, previous)?;
        let (mut candidate, mut tried) = (first, 0);
        while let Some(index) = candidate {
            if self.fields[index].name == name {
                if self.fields[index].sample.is_none() {
                    self.fields[index].sample = self.sample(index);
                }
                return Some(index);
            }
            (candidate, tried) = (self.fields[index].alternative, tried + 1);
        }
        if tried == MAX_ALTERNATIVES || self.fields.len() == MAX_FIELDS {
            return None;
        }
        let (key, index) = (self.heap.key(name)?, self.fields.len());
        let (next, inner, sample, last_text) = (None, None, None, None);
        self.fields.push(Field { name, key, previous, next, alternative: first, inner, sample, last_text });
        *self.first_after(place, previous)? = Some(index);
        Some(index)
    }

    fn first_after(&mut self, place: Place, previous: Option<usize>) -> Option<&mut Option<usize>> {
        match (place, previous) {
            (Place::Unknown, _) => None,
            (_, Some(previous)) => Some(&mut self.fields[previous].next),
            (Place::In(outer), None) => Some(&mut self.fields[outer].inner),
            (Place::Top, None) => Some(&mut self.first),
        }
    }

    fn sample(&self, index: usize) -> Option<Datum<'a>> {
        let field = &self.fields[index];
        let object = field.previous.map_or_else(|| self.heap.object(), |previous| self.sample(previous))?;
        object.define(&field.key, self.heap.null())?;
        Some(object)
    }
}

fn made<T, Error: de::Error>(result: Option<T>) -> Result<T, Error> {
    result.ok_or_else(|| Error::custom("no memory"))
}

/// Reads one value.
struct At<'r, 'a>(&'r mut Reader<'a>, Place);

impl<'a> DeserializeSeed<'a> for At<'_, 'a> {
    type Value = Datum<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Datum<'a>, D::Error> {
        self.0.values += 1;
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for At<'_, 'a> {
    type Value = Datum<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Datum<'a>, E> {
        Ok(self.0.heap.null())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Datum<'a>, E> {
        Ok(self.0.heap.boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Datum<'a>, E> {
        Ok(self.0.heap.number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Datum<'a>, E> {
        Ok(self.0.heap.number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Datum<'a>, E> {
        Ok(self.0.heap.number(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Datum<'a>, E> {
        made(match self.0.unescape.zip(text.strip_prefix('\0')) {
            Some((unescape, content)) => unescape(content),
            None => self.0.heap.text(text.as_bytes()),
        })
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'a str) -> Result<Datum<'a>, E> {
        let Self(reader, Place::In(index)) = self else { return self.visit_str(text) };
        match &mut reader.fields[index].last_text {
            Some((last, value)) if *last == text => Ok(value.clone()),
            last => Ok(last.insert((text, made(reader.heap.text(text.as_bytes()))?)).1.clone()),
        }
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Datum<'a>, A::Error> {
        let Self(reader, place) = self;
        let height = reader.items.height();
        while let Some(item) = items.next_element_seed(At(reader, place))? {
            reader.items.push(item);
        }
        made(reader.items.pop_array(height))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<Datum<'a>, A::Error> {
        let Self(reader, mut place) = self;
        let object = made(reader.heap.object())?;
        let (mut previous, mut count) = (None, 0);
        while let Some(name) = entries.next_key_seed(Name(reader, place, previous))? {
            count += 1;
            made(match name {
                Ok(index) => {
                    previous = Some(index);
                    let value = entries.next_value_seed(At(reader, Place::In(index)))?;
                    object.define(&reader.fields[index].key, value)
                }
                Err(key) => {
                    place = Place::Unknown;
                    object.define(&key, entries.next_value_seed(At(reader, place))?)
                }
            })?;
            if count == MAX_FIELDS_OF_ONE_OBJECT {
                place = Place::Unknown;
            }
        }
        Ok(object)
    }
}

/// Reads the key after a field of an object at a place, as a field or else by itself.
struct Name<'r, 'a>(&'r mut Reader<'a>, Place, Option<usize>);

impl<'a> DeserializeSeed<'a> for Name<'_, 'a> {
    type Value = Result<usize, Key<'a>>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Name<'_, 'a> {
    type Value = Result<usize, Key<'a>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        made(self.0.heap.key(name)).map(Err)
    }

    fn visit_borrowed_str<E: de::Error>(self, name: &'a str) -> Result<Self::Value, E> {
        self.0.field(self.1, self.2, name).map_or_else(|| self.visit_str(name), |index| Ok(Ok(index)))
    }
}

/// Reads a document, unless it is faulty or unusual.
pub fn read<'js>(ctx: &Ctx<'js>, json: &str) -> Option<Value<'js>> {
    read_with(ctx, json, None)
}

/// Like [`read`], but has `unescape` make the value of each string that starts with U+0000, from the rest of it.
pub fn read_escaped<'js>(
    ctx: &Ctx<'js>,
    json: &str,
    unescape: &dyn Fn(&str) -> Option<Value<'js>>,
) -> Option<Value<'js>> {
    let heap = Heap::new(ctx);
    read_with(ctx, json, Some(&|content: &str| Some(heap.borrow(&unescape(content)?))))
}

fn read_with<'a, 'js>(ctx: &'a Ctx<'js>, json: &'a str, unescape: Option<Unescape<'a>>) -> Option<Value<'js>> {
    let heap = Heap::new(ctx);
    let mut reader = Reader { heap, unescape, items: heap.stack(), fields: Vec::new(), first: None, values: 0 };
    let mut deserializer = serde_json::Deserializer::from_str(json);
    // JSON has no cycles, so looking for them as it grows, or just after, would be wasted.
    let threshold = collect_at(ctx, usize::MAX);
    let value = At(&mut reader, Place::Top).deserialize(&mut deserializer);
    collect_at(ctx, threshold.max(reader.values.saturating_mul(HEAP_PER_VALUE).saturating_add(json.len())));
    deserializer.end().and(value).ok().map(|value| value.into_value(ctx))
}

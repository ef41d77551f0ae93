//! JSON values, with jq's rules for numbers, order, arithmetic and paths.

mod access;
mod arithmetic;
mod number;
mod object;
mod order;
mod text;
mod update;

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

pub use number::{Literal, parse_number, write_number};
pub use object::Object;
pub use text::Text;

/// How deeply values may nest where they are read, printed or walked.
pub const MAX_DEPTH: usize = 10_000;

/// An error that a filter can catch.
pub type Failure = jaq_core::Error<Value>;

/// The result of an operation on values.
pub type Outcome<T = Value> = Result<T, Failure>;

/// Fails with a message.
#[cold]
pub fn fail<T>(message: impl fmt::Display) -> Outcome<T> {
    Err(Failure::new(message.to_string().into()))
}

/// A JSON value. Clones share their content, which is copied when it is changed while shared.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    /// A number that would not print as it was written, were it kept as a double.
    Literal(Rc<Literal>),
    String(Text),
    Array(Rc<Array>),
    Object(Rc<Object>),
}

/// The elements of an array.
#[derive(Clone, Default)]
pub struct Array(Vec<Value>);

impl Array {
    /// The elements, moved out if nothing shares them.
    pub fn into_vec(self: Rc<Self>) -> Vec<Value> {
        std::mem::take(&mut Rc::unwrap_or_clone(self).0)
    }
}

impl Deref for Array {
    type Target = Vec<Value>;

    fn deref(&self) -> &Vec<Value> {
        &self.0
    }
}

impl DerefMut for Array {
    fn deref_mut(&mut self) -> &mut Vec<Value> {
        &mut self.0
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        dismantle(std::mem::take(&mut self.0));
    }
}

/// Drops values without recursion, since a filter can nest them to any depth.
fn dismantle(mut pending: Vec<Value>) {
    while let Some(mut value) = pending.pop() {
        match &mut value {
            Value::Array(array) => Rc::get_mut(array).into_iter().for_each(|array| pending.append(array)),
            Value::Object(object) => Rc::get_mut(object).into_iter().for_each(|object| object.empty_into(&mut pending)),
            _ => {}
        }
    }
}

impl Value {
    /// An object with these entries.
    pub fn object<const N: usize>(entries: [(&str, Self); N]) -> Self {
        entries.into_iter().map(|(key, value)| (key.into(), value)).collect::<Object>().into()
    }

    /// What `type` gives.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) | Self::Literal(_) => "number",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }

    /// Whether a condition takes this as true.
    pub fn is_truthy(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(false))
    }

    /// Whether this is an array or an object.
    pub fn is_container(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Object(_))
    }

    /// The number, if this is one.
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Literal(literal) => Some(literal.number),
            _ => None,
        }
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The elements, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    /// A string as it is, and anything else as JSON.
    pub fn to_text(&self) -> Text {
        if let Self::String(text) = self { text.clone() } else { self.to_string().into() }
    }

    /// The value as the key of an object.
    pub fn into_key(self) -> Outcome<Text> {
        match self {
            Self::String(text) => Ok(text),
            other => fail(format_args!("Cannot use {} as object key", other.described())),
        }
    }

    /// The JSON text, cut to the length that a message allows.
    pub fn abridged(&self) -> String {
        const LONGEST: usize = 29;
        let text = crate::json::beginning(self, LONGEST);
        if text.len() <= LONGEST {
            return text;
        }
        let close = match self {
            Self::String(_) => "\"",
            Self::Array(_) => "]",
            Self::Object(_) => "}",
            _ => "",
        };
        format!("{}...{close}", &text[..text.floor_char_boundary(LONGEST - "...".len() - close.len())])
    }

    /// The value as messages name it, such as `number (1)`.
    pub fn described(&self) -> String {
        format!("{} ({})", self.kind(), self.abridged())
    }

    /// Fails with a message about this value.
    pub fn refuse<T>(&self, complaint: &str) -> Outcome<T> {
        fail(format_args!("{} {complaint}", self.described()))
    }

    /// Fails with a message about this value and another.
    pub fn refuse_with<T>(&self, other: &Self, complaint: &str) -> Outcome<T> {
        fail(format_args!("{} and {} {complaint}", self.described(), other.described()))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&crate::json::beginning(self, usize::MAX))
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

/// Bytes that are not UTF-8 become U+FFFD.
impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self::String(bytes.into())
    }
}

impl From<Vec<Value>> for Value {
    fn from(elements: Vec<Value>) -> Self {
        Self::Array(Rc::new(Array(elements)))
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(Rc::new(object))
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

//! What a variable holds: a string or an array.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::BString;

use super::Table;
use crate::quoting;

/// A string value.
pub type Text = Rc<BString>;

/// Makes a string value.
pub fn text(bytes: impl Into<BString>) -> Text {
    Rc::new(bytes.into())
}

/// What a variable holds.
#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Unset,
    Scalar(Text),
    Indexed(Rc<BTreeMap<i64, Text>>),
    Associative(Rc<Table>),
}

impl Value {
    /// An indexed array of these items.
    pub fn list<T: Into<BString>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Indexed(Rc::new((0..).zip(items.into_iter().map(text)).collect()))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Indexed(_) | Self::Associative(_))
    }

    /// What `$name` gives.
    pub fn first(&self) -> Option<&Text> {
        match self {
            Self::Unset => None,
            Self::Scalar(value) => Some(value),
            Self::Indexed(items) => items.get(&0),
            Self::Associative(table) => table.get(b"0"),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Indexed(items) => items.len(),
            Self::Associative(table) => table.len(),
            _ => self.first().iter().len(),
        }
    }

    /// One more than the highest index.
    pub fn end(&self) -> i64 {
        match self {
            Self::Indexed(items) => items.last_key_value().map_or(0, |(index, _)| index.saturating_add(1)),
            _ => self.len() as i64,
        }
    }

    pub fn values(&self) -> Vec<Text> {
        match self {
            Self::Indexed(items) => items.values().cloned().collect(),
            Self::Associative(table) => table.ordered().into_iter().map(|(_, value)| value.clone()).collect(),
            _ => self.first().cloned().into_iter().collect(),
        }
    }

    pub fn keys(&self) -> Vec<Text> {
        match self {
            Self::Indexed(items) => items.keys().map(|index| text(index.to_string())).collect(),
            Self::Associative(table) => table.ordered().into_iter().map(|(key, _)| text(key.clone())).collect(),
            _ => self.first().map(|_| text("0")).into_iter().collect(),
        }
    }

    /// Makes a scalar the first element of an indexed array. An array stays as it is.
    pub fn make_array(&mut self) {
        if !self.is_array() {
            *self = Self::Indexed(Rc::new(self.first().map(|value| (0, value.clone())).into_iter().collect()));
        }
    }

    /// The value as source text, with `quote` for a scalar.
    pub fn source(&self, quote: fn(&[u8]) -> String) -> String {
        if !self.is_array() {
            return self.first().map(|value| quote(value)).unwrap_or_default();
        }
        let pairs = self.keys().into_iter().zip(self.values());
        let pairs: Vec<_> =
            pairs.map(|(key, value)| format!("[{}]={}", quoting::key(&key), quoting::double(&value))).collect();
        let ending = if matches!(self, Self::Associative(_)) && !pairs.is_empty() { " " } else { "" };
        format!("({}{ending})", pairs.join(" "))
    }
}

//! An input as rules see it. `src/policy/projection.ts` writes it.
//!
//! It is JSON, in which a string that starts with U+0000 is an escape: `x` and hexadecimal digits for a `BigInt`, `l` and
//! a length for bytes, and a second U+0000 for an ordinary string. Any other escape is a value that cannot be judged.

use std::cmp::Ordering;

use serde_json::{Map, Value};

/// What is found at a path.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Found<'a> {
    Missing,
    /// Not a finite number, behind a getter, or on the far side of something that has no fields. No rule holds for it.
    Unreadable,
    Null,
    Boolean(bool),
    Number(f64),
    /// `None` past 128 bits, with whether it is negative.
    BigInt(Option<i128>, bool),
    Text(&'a str),
    Bytes(usize),
    Array(&'a [Value]),
    Object(&'a Map<String, Value>),
}

impl<'a> Found<'a> {
    pub(crate) fn of(value: &'a Value) -> Self {
        match value {
            Value::String(text) => text.strip_prefix('\0').map_or(Self::Text(text), Self::of_escape),
            _ => Self::of_operand(value),
        }
    }

    /// A rule's own value, in which nothing is an escape.
    pub(crate) fn of_operand(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => Self::Boolean(*truth),
            Value::Number(number) => number.as_f64().map_or(Self::Unreadable, Self::Number),
            Value::String(text) => Self::Text(text),
            Value::Array(items) => Self::Array(items),
            Value::Object(members) => Self::Object(members),
        }
    }

    fn of_escape(escape: &'a str) -> Self {
        match escape.split_at_checked(1) {
            Some(("\0", _)) => Self::Text(escape),
            Some(("x", digits)) => Self::BigInt(i128::from_str_radix(digits, 16).ok(), digits.starts_with('-')),
            Some(("l", length)) => length.parse().map_or(Self::Unreadable, Self::Bytes),
            _ => Self::Unreadable,
        }
    }

    pub(crate) fn at(self, path: &[String]) -> Self {
        path.iter().fold(self, |found, key| match found {
            Self::Missing | Self::Null => Self::Missing,
            // An input has only the keys that rules name, which are usually too few to be worth hashing.
            Self::Object(members) if members.len() <= 8 => {
                members.iter().find(|(name, _)| *name == key).map_or(Self::Missing, |(_, member)| Self::of(member))
            }
            Self::Object(members) => members.get(key).map_or(Self::Missing, Self::of),
            Self::Array(items) => match key.parse::<usize>() {
                Ok(index) if index.to_string() == *key => items.get(index).map_or(Self::Missing, Self::of),
                _ => Self::Unreadable,
            },
            _ => Self::Unreadable,
        })
    }

    /// Whether two scalars are equal; `None` if they differ in type, or are not scalars.
    pub(crate) fn equals(self, other: Found<'_>) -> Option<bool> {
        match (self, other) {
            (Self::Null, Found::Null) => Some(true),
            (Self::Boolean(left), Found::Boolean(right)) => Some(left == right),
            (Self::Number(left), Found::Number(right)) => Some(left == right),
            (Self::Text(left), Found::Text(right)) => Some(left == right),
            _ => None,
        }
    }

    /// How a number or a `BigInt` stands to `bound`, exactly; `None` where that cannot be told.
    pub(crate) fn compare(self, bound: f64) -> Option<Ordering> {
        match self {
            Self::Number(number) => number.partial_cmp(&bound),
            Self::BigInt(..) if bound.abs() >= i128::MAX as f64 => None,
            Self::BigInt(Some(whole), _) => Some(whole.cmp(&(bound as i128)).then(0.0.partial_cmp(&bound.fract())?)),
            Self::BigInt(None, is_negative) => Some(if is_negative { Ordering::Less } else { Ordering::Greater }),
            _ => None,
        }
    }

    pub(crate) fn length(self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.chars().count()),
            Self::Bytes(length) => Some(length),
            Self::Array(items) => Some(items.len()),
            _ => None,
        }
    }

    pub(crate) fn is_present(self) -> bool {
        !matches!(self, Self::Missing | Self::Unreadable | Self::Null)
    }
}

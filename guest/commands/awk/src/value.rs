//! Values, and how they convert and compare.

use std::cmp::Ordering;

use crate::array::SharedArray;
use crate::text::{Encoding, Text};
use crate::{format, number};

/// What a variable or an element holds.
#[derive(Clone, Default)]
pub enum Value {
    /// Never used, so it can still become an array.
    #[default]
    Untyped,
    /// Read but never assigned: both 0 and the empty string.
    Unassigned,
    /// A field past the last, which compares only as a string.
    Absent,
    Number(f64),
    String(Text),
    /// Text from outside the program, which is a number too if it looks like one.
    Input(Text),
    Regex(Text),
    Array(SharedArray),
}

/// A scalar, borrowed from a value or from the record.
#[derive(Clone, Copy)]
pub enum Scalar<'a> {
    Unassigned,
    Number(f64),
    String(&'a [u8]),
    Input(&'a [u8]),
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Number(u8::from(truth).into())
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

impl Value {
    /// Borrows the value. An array has no scalar value; the machine refuses it before it comes here.
    #[inline(always)]
    pub fn scalar(&self) -> Scalar<'_> {
        match self {
            Self::Number(number) => Scalar::Number(*number),
            Self::String(text) | Self::Regex(text) => Scalar::String(text),
            Self::Input(text) => Scalar::Input(text),
            Self::Absent => Scalar::String(b""),
            Self::Untyped | Self::Unassigned | Self::Array(_) => Scalar::Unassigned,
        }
    }

    /// Drops it. Most values own nothing, and this spares them a call to the code that drops a value of any kind.
    #[inline(always)]
    pub fn discard(self) {
        if let Self::Untyped | Self::Number(_) | Self::String(Text::Inline(..)) | Self::Input(Text::Inline(..)) = self {
            std::mem::forget(self);
        }
    }

    /// Its numeric value.
    #[inline(always)]
    pub fn number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { self.scalar().number() }
    }

    /// Its string value. `fraction_format` is for numbers that are not integers.
    #[inline(always)]
    pub fn text(&self, fraction_format: &[u8]) -> Text {
        match self {
            Self::String(text) | Self::Input(text) | Self::Regex(text) => text.clone(),
            other => other.converted_text(fraction_format),
        }
    }

    #[inline(never)]
    fn converted_text(&self, fraction_format: &[u8]) -> Text {
        self.scalar().with_bytes(fraction_format, |bytes| bytes.into())
    }

    /// The array, if it is one. One that was only lent to a function, and not used as an array, is not.
    #[inline]
    pub fn as_array(&self) -> Option<&SharedArray> {
        if let Self::Array(array) = self { array.borrow().is_used().then_some(array) } else { None }
    }

    /// What `typeof` calls it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Array(_) if self.as_array().is_some() => "array",
            Self::Untyped | Self::Array(_) => "untyped",
            Self::Unassigned | Self::Absent => "unassigned",
            Self::Number(_) => "number",
            Self::Input(text) if number::parse_whole(text).is_some() => "strnum",
            Self::String(_) | Self::Input(_) => "string",
            Self::Regex(_) => "regexp",
        }
    }
}

impl Scalar<'_> {
    /// Its numeric value.
    pub fn number(self) -> f64 {
        match self {
            Self::Unassigned => 0.0,
            Self::Number(number) => number,
            Self::String(text) | Self::Input(text) => number::parse(text),
        }
    }

    /// Its numeric value, if it compares as a number.
    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Unassigned => Some(0.0),
            Self::Number(number) => Some(number),
            Self::String(_) => None,
            Self::Input(text) => number::parse_whole(text),
        }
    }

    /// Its truth.
    #[inline(always)]
    pub fn is_true(self) -> bool {
        match self.as_number() {
            Some(number) => number != 0.0,
            None => !matches!(self, Self::String([]) | Self::Input([])),
        }
    }

    /// Lends its string value to `consume`.
    #[inline]
    pub fn with_bytes<T>(self, fraction_format: &[u8], consume: impl FnOnce(&[u8]) -> T) -> T {
        let (mut digits, formatted);
        consume(match self {
            Self::Unassigned => b"",
            Self::String(text) | Self::Input(text) => text,
            Self::Number(number) if number.abs() < 1e18 && number == number as i64 as f64 => {
                digits = itoa::Buffer::new();
                digits.format(number as i64).as_bytes()
            }
            Self::Number(number) => {
                formatted = format::number_to_string(number, fraction_format);
                &formatted
            }
        })
    }

    /// Compares as numbers if both are numeric, and otherwise as strings.
    pub fn compare(self, other: Self, fraction_format: &[u8], ignore_case: bool) -> Option<Ordering> {
        if !matches!(other, Self::String(_))
            && let Some(left) = self.as_number()
            && let Some(right) = other.as_number()
        {
            return left.partial_cmp(&right);
        }
        Some(self.with_bytes(fraction_format, |left| {
            other.with_bytes(fraction_format, |right| match ignore_case {
                true => Encoding::Utf8.change_case(left, false).cmp(&Encoding::Utf8.change_case(right, false)),
                false => left.cmp(right),
            })
        }))
    }
}

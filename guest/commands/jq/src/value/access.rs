//! Reading the parts of a value.

use std::ops::Range;

use super::{MAX_DEPTH, Object, Outcome, Value, fail};

impl Value {
    /// `.[key]`. An object as the key is a slice.
    pub fn get(&self, key: &Self) -> Outcome {
        match (self, key, key.as_number()) {
            (Self::Object(object), Self::String(key), _) => Ok(object.get(key).cloned().unwrap_or_default()),
            (Self::Array(array), _, Some(index)) => {
                Ok(position(index, array.len()).and_then(|at| array.get(at)).cloned().unwrap_or_default())
            }
            (Self::Null, Self::String(_) | Self::Object(_), _) | (Self::Null, _, Some(_)) => Ok(Self::Null),
            (Self::Array(array), Self::Object(slice), _) => Ok(array[bounds(slice, array.len())?].to_vec().into()),
            (Self::String(text), Self::Object(slice), _) => {
                let length = text.chars().count();
                let Range { start, end } = bounds(slice, length)?;
                let offset = |characters| match length == text.len() {
                    true => characters,
                    false => text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset),
                };
                Ok(text[offset(start)..offset(end)].into())
            }
            (Self::Array(array), Self::Array(part), _) => {
                let windows = array.windows(part.len().max(1)).enumerate();
                Ok(windows.filter(|(_, window)| *window == part.as_slice()).map(|(at, _)| at.into()).collect())
            }
            _ => self.refuse_key(key),
        }
    }

    pub(super) fn refuse_key<T>(&self, key: &Self) -> Outcome<T> {
        fail(format_args!("Cannot index {} with {}", self.kind(), key.described()))
    }

    /// The key for `.[start:end]`.
    pub fn slice_key(start: Self, end: Self) -> Self {
        Self::object([("start", start), ("end", end)])
    }

    /// The keys of a path.
    pub fn as_path(&self) -> Outcome<&[Self]> {
        match self.as_array() {
            Some(keys) if keys.len() > MAX_DEPTH => fail("Path too deep"),
            Some(keys) => Ok(keys),
            None => fail("Path must be specified as an array"),
        }
    }

    /// The value at a path.
    pub fn get_path(&self, path: &[Self]) -> Outcome {
        path.iter().try_fold(self.clone(), |value, key| value.get(key))
    }

    /// The number of elements or entries, and an error for a scalar.
    pub fn child_count(&self) -> Outcome<usize> {
        match self {
            Self::Array(array) => Ok(array.len()),
            Self::Object(object) => Ok(object.len()),
            _ => fail(format_args!("Cannot iterate over {}", self.described())),
        }
    }

    /// The element or the entry's value at a position.
    pub fn child_at(&self, position: usize) -> Option<&Self> {
        match self {
            Self::Array(array) => array.get(position),
            Self::Object(object) => object.entry_at(position).map(|entry| entry.1),
            _ => None,
        }
    }

    /// The key of [`Value::child_at`].
    pub fn key_at(&self, position: usize) -> Self {
        match self {
            Self::Object(object) => object.entry_at(position).map_or(Self::Null, |entry| Self::String(entry.0.clone())),
            _ => position.into(),
        }
    }

    /// `.[]`.
    pub fn children(&self) -> Outcome<impl Iterator<Item = &Self>> {
        Ok((0..self.child_count()?).map_while(|position| self.child_at(position)))
    }
}

/// Where an index points in an array; `None` for NaN and before the start.
pub(super) fn position(index: f64, length: usize) -> Option<usize> {
    let index = index.trunc();
    let index = if index < 0.0 { index + length as f64 } else { index };
    (index >= 0.0).then_some(index as usize)
}

/// What a slice covers of an array or a string.
pub(super) fn bounds(slice: &Object, length: usize) -> Outcome<Range<usize>> {
    let length = length as f64;
    let bound = |name, default: f64| match slice.get(name).map(|value| (value, value.as_number())) {
        Some((Value::Null, _)) => Ok(default),
        Some((_, Some(number))) if number.is_nan() => Ok(default),
        Some((_, Some(number))) => Ok(if number < 0.0 { number + length } else { number }.clamp(0.0, length)),
        _ => fail("Array/string slice indices must be integers"),
    };
    let start = bound("start", 0.0)? as usize;
    Ok(start..start.max(bound("end", length)?.ceil() as usize))
}

//! Puts the tokens of JSON text together, as values or as the events of `--stream`.

use std::collections::VecDeque;

use crate::value::{MAX_DEPTH, Object, Text, Value};

/// A token is accepted, or is an error with this message.
pub type Step = Result<(), &'static str>;

/// An array or an object that has been opened.
struct Open {
    is_object: bool,
    /// How many of its members are complete.
    count: usize,
    /// The key whose value is being read.
    key: Option<Text>,
}

/// Puts tokens together.
#[derive(Default)]
pub struct Assembler {
    /// Whether to give events.
    pub streams: bool,
    /// What is complete.
    pub ready: VecDeque<Value>,
    open: Vec<Open>,
    /// The members of all that is open, innermost last, so that each container is allocated once, at its full size.
    elements: Vec<Value>,
    entries: Vec<(Text, Value)>,
    /// The value that waits for a separator.
    last: Option<Value>,
    /// Whether `last` stands for a container whose events have been given.
    last_is_reported: bool,
}

/// Removes the last `count` members.
fn split_last<T>(members: &mut Vec<T>, count: usize) -> Vec<T> {
    const WORTH_MOVING: usize = 1024;
    if count == members.len() && count >= WORTH_MOVING {
        std::mem::take(members)
    } else {
        members.split_off(members.len() - count)
    }
}

impl Assembler {
    /// Whether nothing is under way.
    pub fn is_idle(&self) -> bool {
        self.open.is_empty()
    }

    /// Whether a string would be a key here.
    #[inline]
    pub fn expects_key(&self) -> bool {
        self.open.last().is_some_and(|open| open.is_object && open.key.is_none())
    }

    /// Forgets what is under way.
    pub fn reset(&mut self) {
        *self = Self { streams: self.streams, ready: std::mem::take(&mut self.ready), ..Self::default() };
    }

    /// The path of the value that is being read.
    pub fn path(&self) -> Value {
        let key = |open: &Open| match open.is_object {
            true => open.key.clone().map_or(Value::Null, Value::String),
            false => open.count.into(),
        };
        self.open.iter().map(key).collect()
    }

    /// Takes a scalar, or a container that has been closed.
    #[inline]
    pub fn value(&mut self, value: Value) -> Step {
        if self.last.is_some() {
            return Err("Expected separator between values");
        }
        if !self.open.is_empty() {
            self.last = Some(value);
        } else if self.streams {
            self.report(value);
        } else {
            self.ready.push_back(value);
        }
        Ok(())
    }

    fn report(&mut self, leaf: Value) {
        if !std::mem::take(&mut self.last_is_reported) {
            self.ready.push_back(vec![self.path(), leaf].into());
        }
    }

    /// Takes `[` or `{`.
    #[inline]
    pub fn open(&mut self, is_object: bool) -> Step {
        if self.last.is_some() {
            return Err("Expected separator between values");
        }
        if self.open.len() >= MAX_DEPTH {
            return Err("Exceeds depth limit for parsing");
        }
        self.open.push(Open { is_object, count: 0, key: None });
        Ok(())
    }

    /// Takes `:`.
    #[inline]
    pub fn colon(&mut self) -> Step {
        match (self.last.take(), self.open.last_mut()) {
            (None, _) => Err("Expected string key before ':'"),
            (Some(Value::String(text)), Some(Open { is_object: true, key: key @ None, .. })) => {
                *key = Some(text);
                Ok(())
            }
            (_, Some(Open { is_object: true, key: None, .. })) => Err("Object keys must be strings"),
            _ => Err("':' not as part of an object"),
        }
    }

    /// Takes `,`.
    #[inline]
    pub fn comma(&mut self) -> Step {
        let value = self.last.take().ok_or("Expected value before ','")?;
        self.add_member(value, false)
    }

    #[inline]
    fn add_member(&mut self, value: Value, is_last: bool) -> Step {
        if self.expects_key() {
            return Err("Objects must consist of key:value pairs");
        }
        let mut kept = None;
        if self.streams {
            self.report(value);
            if is_last {
                self.ready.push_back(vec![self.path()].into());
                self.last_is_reported = true;
            }
        } else {
            kept = Some(value);
        }
        let Some(open) = self.open.last_mut() else { return Ok(()) };
        open.count += 1;
        match (open.key.take(), kept) {
            (Some(key), Some(value)) => self.entries.push((key, value)),
            (None, Some(value)) => self.elements.push(value),
            (_, None) => {}
        }
        Ok(())
    }

    /// Takes `]` or `}`.
    pub fn close(&mut self, is_object: bool) -> Step {
        let unmatched = if is_object { "Unmatched '}'" } else { "Unmatched ']'" };
        let open = self.open.last().filter(|open| open.is_object == is_object).ok_or(unmatched)?;
        let mut count = open.count;
        match self.last.take() {
            Some(value) => {
                self.add_member(value, true)?;
                count += 1;
            }
            None if open.key.is_some() => return Err(unmatched),
            None if count == 0 => {}
            None if is_object => return Err("Expected another key-value pair"),
            None => return Err("Expected another array element"),
        }
        self.open.pop();
        let count = if self.streams { 0 } else { count };
        let container = match is_object {
            true => Object::from(split_last(&mut self.entries, count)).into(),
            false => split_last(&mut self.elements, count).into(),
        };
        self.value(container)
    }
}

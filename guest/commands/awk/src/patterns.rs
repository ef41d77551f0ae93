//! The regular expressions that a program uses.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use sandkeep_pattern::{Flavor, Options, Regex};

use crate::fault::Result;
use crate::text::Encoding;

/// A program that makes a new expression from each record must still run in constant memory.
const MAX_CACHED: usize = 512;

/// Compiled regular expressions, by their source.
#[derive(Default)]
pub struct Patterns {
    cache: HashMap<Vec<u8>, Regex, FixedState>,
    /// The expression that an instruction used first, which spares it the hashing.
    recent: [Option<(Vec<u8>, Regex)>; 32],
    ignore_case: bool,
    is_bytewise: bool,
}

impl Patterns {
    /// No expressions yet. They will match the characters of `encoding`.
    pub fn new(encoding: Encoding) -> Self {
        Self { is_bytewise: encoding == Encoding::Bytes, ..Self::default() }
    }

    /// The value of `IGNORECASE`.
    #[inline]
    pub fn ignores_case(&self) -> bool {
        self.ignore_case
    }

    /// Sets the value of `IGNORECASE`.
    pub fn set_ignore_case(&mut self, ignore_case: bool) {
        if std::mem::replace(&mut self.ignore_case, ignore_case) != ignore_case {
            self.cache.clear();
            self.recent.fill(None);
        }
    }

    /// As [`Patterns::get`], for the instruction at `address`.
    #[inline]
    pub fn get_at(&mut self, address: usize, source: &[u8]) -> Result<Regex> {
        let index = address % self.recent.len();
        if let Some((known, regex)) = &self.recent[index] {
            return if sandkeep_command::short_bytes::are_equal(known, source) {
                Ok(regex.clone())
            } else {
                self.get(source)
            };
        }
        self.get(source).inspect(|regex| self.recent[index] = Some((source.into(), regex.clone())))
    }

    /// The expression with this source.
    pub fn get(&mut self, source: &[u8]) -> Result<Regex> {
        if let Some(regex) = self.cache.get(source) {
            return Ok(regex.clone());
        }
        let regex = self.compile(source, false)?;
        if self.cache.len() == MAX_CACHED {
            self.cache.clear();
        }
        self.cache.insert(source.into(), regex.clone());
        Ok(regex)
    }

    /// Compiles an expression, perhaps for text that goes on from an earlier one.
    pub fn compile(&self, source: &[u8], is_continued: bool) -> Result<Regex> {
        let plain = Flavor::Awk.ignoring_case(self.ignore_case);
        let regex = Regex::new(source, Options { is_bytewise: self.is_bytewise, is_continued, ..plain });
        Ok(regex.map_err(|error| format!("invalid regexp: {error}: /{}/", source.as_bstr()))?)
    }
}

/// Every match in `text`, but no empty one that touches the end of the match before it.
pub fn matches<'a>(regex: &'a Regex, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut last_end = None;
    std::iter::from_fn(move || {
        let mut found = regex.find_at(text, last_end.unwrap_or(0))?;
        if Some(found.end) == last_end {
            found = regex.find_at(text, found.end + regex.step_length(&text[found.end..]))?;
        }
        last_end = Some(found.end);
        Some(found)
    })
}

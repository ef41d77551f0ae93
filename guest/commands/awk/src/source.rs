//! Cutting a stream into records.

use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::{CHUNK_BYTES, Reader};
use sandkeep_pattern::Regex;

use crate::patterns::matches;
use crate::text::MAX_STRING_BYTES;

/// What ends a record.
pub enum Terminator {
    Byte(u8),
    /// One or more empty lines.
    Paragraph,
    /// `^` matches only at the start of the stream, so the expression is compiled for that place and for all others.
    Pattern {
        first: Regex,
        later: Regex,
    },
    /// A newline outside quotes.
    Csv,
}

/// What a source has to give.
pub enum Next<'a> {
    /// A record and its terminator.
    Record(&'a [u8], &'a [u8]),
    /// Nothing until [`Source::fill`] has been awaited.
    Pending,
    End,
}

/// A stream of records.
pub struct Source {
    reader: Reader,
    has_begun: bool,
    is_exhausted: bool,
}

impl Source {
    /// Reads from `reader`.
    pub fn new(reader: Reader) -> Self {
        Self { reader, has_begun: false, is_exhausted: false }
    }

    /// Reads more. A long record's buffer doubles, so that searching it again each time stays linear.
    pub async fn fill(&mut self) -> sandkeep_command::Result {
        let held = self.reader.buffered().len();
        if held > MAX_STRING_BYTES {
            sandkeep_command::bail!("fatal: a record is longer than {MAX_STRING_BYTES} bytes");
        }
        loop {
            self.is_exhausted = !self.reader.read_more().await?;
            if self.is_exhausted
                || held < CHUNK_BYTES
                || self.reader.buffered().len() > (2 * held).min(MAX_STRING_BYTES)
            {
                return Ok(());
            }
        }
    }

    /// Takes the next record.
    #[inline(always)]
    pub fn next(&mut self, terminator: &Terminator) -> Next<'_> {
        let found = match terminator {
            Terminator::Byte(byte) => memchr::memchr(*byte, self.reader.buffered()).map(|index| index..index + 1),
            _ => self.find(terminator),
        };
        let end = match (found, self.reader.buffered().len()) {
            (Some(found), _) => found,
            _ if !self.is_exhausted => return Next::Pending,
            (None, 0) => return Next::End,
            (None, length) => length..length,
        };
        self.has_begun = true;
        let (record, terminator) = self.reader.consume(end.end).split_at(end.start);
        Next::Record(record, terminator)
    }

    fn find(&mut self, terminator: &Terminator) -> Option<Range<usize>> {
        let newlines = |bytes: &[u8]| bytes.iter().take_while(|&&byte| byte == b'\n').count();
        if let Terminator::Paragraph = terminator {
            self.reader.consume(newlines(self.reader.buffered()));
        }
        let held = self.reader.buffered();
        let found = match terminator {
            Terminator::Pattern { first, later } => {
                matches(if self.has_begun { later } else { first }, held).find(|found| !found.is_empty())?
            }
            Terminator::Paragraph => {
                let start = held.find("\n\n").or_else(|| held.strip_suffix(b"\n").map(<[u8]>::len))?;
                start..start + newlines(&held[start..])
            }
            _ => {
                let mut is_quoted = false;
                let end = memchr::memchr2_iter(b'"', b'\n', held).find(|&index| {
                    is_quoted ^= held[index] == b'"';
                    !is_quoted && held[index] == b'\n'
                })?;
                return Some(end - usize::from(held[..end].ends_with(b"\r"))..end + 1);
            }
        };
        // A terminator that reaches the end of what is held might go on.
        (found.end < held.len() || self.is_exhausted).then_some(found)
    }
}

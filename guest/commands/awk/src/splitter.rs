//! The ways to split a line into fields.

use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::short_bytes::{find_in_word, repeated};
use sandkeep_pattern::Regex;

use crate::fault::{Result, fail};
use crate::patterns::{Patterns, matches};
use crate::text::Encoding;

/// A way to split.
pub enum Splitter {
    Blanks,
    Byte(u8),
    Characters(Encoding),
    Separator(Regex),
    /// The fields are the matches, as with `FPAT`.
    Content(Regex),
    /// How many characters to skip and to take for each field, as with `FIELDWIDTHS`.
    Widths(Vec<(usize, usize)>, Encoding),
    /// The fields keep their quotes, for [`unquote`] to remove.
    Csv,
}

/// The fields found so far.
#[derive(Default)]
pub struct Fields {
    pub spans: Vec<Range<usize>>,
    /// Where the search goes on, or `None` once all are found.
    pub resume_at: Option<usize>,
}

impl Fields {
    /// Begins again, on a new line.
    #[inline]
    pub fn reset(&mut self) {
        self.spans.clear();
        self.resume_at = Some(0);
    }
}

impl Splitter {
    /// Splits as this value of `FS` does. Between paragraphs' fields a newline separates too.
    pub fn separator(text: &[u8], paragraphs: bool, encoding: Encoding, patterns: &mut Patterns) -> Result<Self> {
        Ok(match *text {
            [] => Self::Characters(encoding),
            [b' '] => Self::Blanks,
            [byte] if paragraphs && byte.is_ascii() => {
                Self::Separator(patterns.get(
                    format!("[{}{}\n]", if b"^\\".contains(&byte) { "\\" } else { "" }, byte as char).as_bytes(),
                )?)
            }
            [byte] => Self::Byte(byte),
            _ => Self::Separator(patterns.get(text)?),
        })
    }

    /// Splits as this value of `FIELDWIDTHS` does.
    pub fn widths(text: &[u8], encoding: Encoding) -> Result<Self> {
        let mut widths = Vec::new();
        for word in text.to_str_lossy().split_whitespace() {
            let (skip, width) = word.split_once(':').unwrap_or(("0", word));
            match (skip.parse(), if width == "*" { Ok(usize::MAX) } else { width.parse() }) {
                (Ok(skip), Ok(width @ 1..)) if !matches!(widths.last(), Some((_, usize::MAX))) => {
                    widths.push((skip, width))
                }
                _ => fail!("invalid FIELDWIDTHS value, for field {}, near `{word}'", widths.len() + 1),
            }
        }
        Ok(Self::Widths(widths, encoding))
    }

    /// Finds at least `wanted` fields, if the line has so many.
    pub fn split(&self, line: &[u8], fields: &mut Fields, wanted: usize) {
        let Some(mut start) = fields.resume_at.take().filter(|_| !line.is_empty()) else { return };
        let spans = &mut fields.spans;
        let mut take = |start: &mut usize, length: usize| {
            spans.push(*start..*start + length);
            *start += length;
        };
        match self {
            Self::Byte(separator) => fields.resume_at = split_at_byte(line, *separator, start, spans, wanted),
            Self::Blanks => fields.resume_at = split_at_blanks(line, start, spans, wanted),
            Self::Characters(encoding) => {
                while let length @ 1.. = encoding.offset(&line[start..], 1) {
                    take(&mut start, length);
                }
            }
            Self::Separator(regex) => {
                for separator in matches(regex, line).filter(|found| !found.is_empty()) {
                    spans.push(std::mem::replace(&mut start, separator.end)..separator.start);
                }
                spans.push(start..line.len());
            }
            Self::Content(regex) => spans.extend(matches(regex, line)),
            Self::Widths(widths, encoding) => {
                for &(skip, width) in widths {
                    if start == line.len() {
                        break;
                    }
                    start += encoding.offset(&line[start..], skip);
                    let length = encoding.offset(&line[start..], width);
                    take(&mut start, length);
                }
            }
            Self::Csv => {
                while let Some(rest) = line.get(start..) {
                    take(&mut start, csv_field_length(rest));
                    start += 1;
                }
            }
        }
    }
}

/// Looks at eight bytes at once. Fields are too short for `memchr` to pay, and a loop over bytes mispredicts at each.
#[inline]
fn split_at_byte(
    line: &[u8],
    separator: u8,
    mut start: usize,
    spans: &mut Vec<Range<usize>>,
    wanted: usize,
) -> Option<usize> {
    let mut position = start;
    while position < line.len() {
        let mut found = match (line[position..].first_chunk(), line.last_chunk()) {
            (Some(word), _) => find_in_word(u64::from_le_bytes(*word), separator),
            (None, Some(last)) => {
                find_in_word(u64::from_le_bytes(*last), separator) >> (8 * (position + 8 - line.len()))
            }
            (None, None) => line[position..].iter().rfold(0, |found, &byte| found << 8 | u64::from(byte == separator)),
        };
        while found != 0 {
            let end = position + found.trailing_zeros() as usize / 8;
            spans.push(start..end);
            start = end + 1;
            found &= found - 1;
        }
        if spans.len() >= wanted {
            return Some(start);
        }
        position += 8;
    }
    spans.push(start..line.len());
    None
}

/// Looks at eight bytes at once too, for the places where a field begins or ends. Blanks fill the last word.
#[inline]
fn split_at_blanks(line: &[u8], mut position: usize, spans: &mut Vec<Range<usize>>, wanted: usize) -> Option<usize> {
    let (mut start, mut is_in_field) = (0, false);
    while let Some(rest) = line.get(position..) {
        let word = match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => rest.iter().rfold(repeated(b' '), |word, &byte| word << 8 | u64::from(byte)),
        };
        let filled =
            repeated(0x80) & !(find_in_word(word, b' ') | find_in_word(word, b'\t') | find_in_word(word, b'\n'));
        let mut edges = filled ^ (filled << 8 | u64::from(is_in_field) << 7);
        while edges != 0 {
            let edge = position + edges.trailing_zeros() as usize / 8;
            if is_in_field {
                spans.push(start..edge);
                if spans.len() >= wanted {
                    return Some(edge);
                }
            }
            (start, is_in_field, edges) = (edge, !is_in_field, edges & (edges - 1));
        }
        position += 8;
    }
    None
}

fn csv_field_length(rest: &[u8]) -> usize {
    if !rest.starts_with(b"\"") {
        return rest.iter().position(|&byte| byte == b',').unwrap_or(rest.len());
    }
    let mut length = 1;
    loop {
        match rest[length..] {
            [] => return length,
            [b'"', b',', ..] => return length + 1,
            [b'"', b'"', ..] => length += 2,
            _ => length += 1,
        }
    }
}

/// The content of a CSV field, if it is quoted.
pub fn unquote(field: &[u8]) -> Option<Vec<u8>> {
    let mut rest = field.strip_prefix(b"\"")?;
    let mut content = Vec::with_capacity(rest.len());
    loop {
        match rest {
            [] | [b'"'] => return Some(content),
            [byte @ b'"', b'"', after @ ..] | [byte, after @ ..] => {
                content.push(*byte);
                rest = after;
            }
        }
    }
}

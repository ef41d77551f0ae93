//! Splits CSV text, as it arrives, into records. The `csv` crate's reader copies every field, and accepts any quote,
//! so that a stray one would silently swallow the rows after it.

use std::borrow::Cow;

use encoding_rs::{Decoder, DecoderResult, Encoding};
use memchr::{memchr2, memchr3};
use sandkeep_command::short_bytes::find_in_word;

/// A place in the text that is at hand.
#[derive(Clone, Copy)]
pub struct Position {
    offset: usize,
    /// Counted from 1.
    pub line: usize,
}

/// How fields are written.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether space around a field is layout.
    pub trim: bool,
}

/// Where a field's content is, without its quotes.
pub struct Field {
    start: usize,
    end: usize,
    has_doubled_quotes: bool,
}

/// What comes next.
pub enum Next {
    /// A record that is not blank, which begins on this line.
    Record(usize),
    /// The end of what is at hand.
    Nothing,
    /// A record, on this line, with a quoted field that is never closed or has text after it.
    BadQuote(usize),
}

/// The part of the text that has arrived and has not been read.
pub struct Window {
    encoding: &'static Encoding,
    decoder: Decoder,
    text: String,
    /// How many bytes of text came before these.
    dropped_bytes: u64,
    /// Text before this offset in the whole is passed over.
    first_byte: u64,
    is_complete: bool,
    pub position: Position,
}

/// The length of the field without quotes that starts `text`. Most are too short for a call of `memchr3` to pay.
#[inline]
fn bare_length(text: &[u8], delimiter: u8) -> usize {
    const SHORT_BYTES: usize = 24;
    let mut length = 0;
    while length < SHORT_BYTES
        && let Some(word) = text[length..].first_chunk()
    {
        let word = u64::from_le_bytes(*word);
        let ends = find_in_word(word, delimiter) | find_in_word(word, b'\n') | find_in_word(word, b'\r');
        if ends != 0 {
            return length + ends.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    memchr3(delimiter, b'\n', b'\r', &text[length..]).map_or(text.len(), |more| length + more)
}

impl Window {
    /// A byte-order mark overrides `encoding`.
    pub fn new(encoding: &'static Encoding) -> Self {
        let (decoder, position) = (encoding.new_decoder(), Position { offset: 0, line: 1 });
        Self { encoding, decoder, text: String::new(), dropped_bytes: 0, first_byte: 0, is_complete: false, position }
    }

    /// A window for the same input once more, which will begin where this one stands.
    pub fn rewound(&self) -> Self {
        let first_byte = self.dropped_bytes + self.position.offset as u64;
        Self { first_byte, position: Position { offset: 0, ..self.position }, ..Self::new(self.encoding) }
    }

    /// Adds bytes. If they are not in the encoding, gives its name and the line.
    pub fn push(&mut self, bytes: &[u8], is_last: bool) -> Result<(), (&'static str, usize)> {
        if self.is_complete {
            return Ok(());
        }
        self.text.drain(..self.position.offset);
        self.dropped_bytes += std::mem::take(&mut self.position.offset) as u64;
        self.text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
        let (result, _) = self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, is_last);
        self.is_complete = is_last;
        let passed = self.first_byte.saturating_sub(self.dropped_bytes).min(self.text.len() as u64);
        self.position.offset = self.text.floor_char_boundary(passed as usize);
        match result {
            DecoderResult::InputEmpty => Ok(()),
            _ => Err((self.decoder.encoding().name(), self.position.line + self.rest().matches('\n').count())),
        }
    }

    /// The text that has not been read.
    pub fn rest(&self) -> &str {
        &self.text[self.position.offset..]
    }

    /// The position after the line end at `offset`, unless more text is needed to tell.
    #[inline]
    fn after_line_end(&self, offset: usize, line: usize) -> Option<Position> {
        let length = match self.text.as_bytes()[offset..] {
            [] | [b'\r'] if !self.is_complete => return None,
            [] => 0,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        Some(Position { offset: offset + length, line: line + 1 })
    }

    /// Passes over a line, whatever quotes it has, unless its end has not arrived.
    pub fn skip_line(&mut self) -> bool {
        let length = memchr2(b'\r', b'\n', self.rest().as_bytes()).unwrap_or(self.rest().len());
        let next = self.after_line_end(self.position.offset + length, self.position.line);
        next.inspect(|&next| self.position = next).is_some()
    }

    /// The quoted field whose content begins at `start`, and the offset after it and any spaces.
    fn quoted(&self, start: usize, line: &mut usize) -> Option<(Field, usize)> {
        let text = self.text.as_bytes();
        let (mut offset, mut has_doubled_quotes) = (start, false);
        loop {
            let found = offset + memchr2(b'"', b'\n', &text[offset..])?;
            offset = found + 1;
            if text[found] == b'\n' {
                *line += 1;
            } else if text.get(offset) == Some(&b'"') {
                (offset, has_doubled_quotes) = (offset + 1, true);
            } else {
                return Some((Field { start, end: found, has_doubled_quotes }, offset));
            }
        }
    }

    /// Reads the record at `position` into `fields`, and moves past it. Blank records are passed over.
    #[inline]
    pub fn next(&self, position: &mut Position, dialect: Dialect, fields: &mut Vec<Field>) -> Next {
        let text = self.text.as_bytes();
        let is_layout = |byte: &&u8| **byte == b' ' && dialect.delimiter != b' ';
        let after_spaces = |offset: usize| offset + text[offset..].iter().take_while(is_layout).count();
        while position.offset < text.len() {
            let Position { mut offset, mut line } = *position;
            let first_line = line;
            fields.clear();
            loop {
                let start = if dialect.trim { after_spaces(offset) } else { offset };
                if text.get(start) == Some(&b'"') {
                    let Some((field, end)) = self.quoted(start + 1, &mut line) else {
                        return if self.is_complete { Next::BadQuote(first_line) } else { Next::Nothing };
                    };
                    fields.push(field);
                    offset = after_spaces(end);
                } else {
                    offset = start + bare_length(&text[start..], dialect.delimiter);
                    fields.push(Field { start, end: offset, has_doubled_quotes: false });
                }
                match text.get(offset) {
                    Some(&byte) if byte == dialect.delimiter => offset += 1,
                    None | Some(b'\n' | b'\r') => break,
                    Some(_) => return Next::BadQuote(first_line),
                }
            }
            let Some(next) = self.after_line_end(offset, line) else { break };
            *position = next;
            if !fields.iter().all(|field| self.is_blank(field)) {
                return Next::Record(first_line);
            }
        }
        Next::Nothing
    }

    /// Whether a field has nothing but space.
    #[inline]
    pub fn is_blank(&self, field: &Field) -> bool {
        self.text.as_bytes()[field.start..field.end].iter().all(u8::is_ascii_whitespace)
    }

    /// What a field says.
    #[inline]
    pub fn content(&self, field: &Field, dialect: Dialect) -> Cow<'_, str> {
        let written = &self.text[field.start..field.end];
        let written = if dialect.trim { written.trim_ascii() } else { written };
        if field.has_doubled_quotes { written.replace("\"\"", "\"").into() } else { written.into() }
    }
}

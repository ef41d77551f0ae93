//! Reads JSON text that arrives in chunks, looking at each byte once.

use std::mem::take;

use super::assembler::{Assembler, Step};
use super::strings::{StringCache, decode, plain_length};
use crate::value::{Value, parse_number};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const RECORD_SEPARATOR: u8 = 0x1e;

/// The kind of text that is read.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// `--stream`: give events.
    pub stream: bool,
    /// `--stream-errors`: an error is an event too.
    pub stream_errors: bool,
    /// `--seq`: each value follows a record separator, and reading goes on after an error.
    pub sequence: bool,
}

/// What a chunk ended in the middle of.
#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Nothing,
    /// The start of the text, which may be a byte order mark.
    Start,
    Word,
    String,
    Escape,
    /// Text that is ignored up to the next record separator.
    Abandoned,
    /// All that follows an error.
    Failure,
}

/// Reads JSON text.
#[derive(Default)]
pub struct JsonReader {
    dialect: Dialect,
    assembler: Assembler,
    chunk: Vec<u8>,
    position: usize,
    is_last_chunk: bool,
    within: Within,
    /// The start of a token, from earlier chunks.
    partial: Vec<u8>,
    keys: StringCache,
    strings: StringCache,
    /// The line breaks before `counted` in the chunk, and the bytes since the last of them.
    lines: usize,
    column: usize,
    counted: usize,
}

impl JsonReader {
    /// A reader that waits for its first chunk.
    pub fn new(dialect: Dialect) -> Self {
        let mut reader = Self { dialect, within: Within::Start, ..Self::default() };
        reader.assembler.streams = dialect.stream;
        reader
    }

    /// Supplies more text, once [`JsonReader::next`] has given `None`.
    pub fn feed(&mut self, mut chunk: Vec<u8>) {
        if self.within == Within::Start {
            chunk.splice(..0, take(&mut self.chunk));
        }
        self.count_lines(self.chunk.len());
        (self.chunk, self.position, self.counted) = (chunk, 0, 0);
    }

    /// Says that no more text follows.
    pub fn finish(&mut self) {
        self.is_last_chunk = true;
    }

    /// The line breaks up to the end of the line on which the last value ended.
    pub fn lines_read(&mut self) -> usize {
        self.count_lines(self.position);
        self.lines + usize::from(memchr::memchr(b'\n', &self.chunk[self.position..]).is_some())
    }

    /// The line breaks in all the chunks so far.
    pub fn lines_fed(&self) -> usize {
        self.lines + memchr::memchr_iter(b'\n', &self.chunk[self.counted..]).count()
    }

    fn count_lines(&mut self, end: usize) {
        let bytes = &self.chunk[self.counted..end];
        self.lines += memchr::memchr_iter(b'\n', bytes).count();
        self.column =
            memchr::memrchr(b'\n', bytes).map_or(self.column.saturating_add(bytes.len()), |at| bytes.len() - at - 1);
        self.counted = end;
    }

    /// The next value or error; `None` once the text at hand is used up.
    pub fn next(&mut self) -> Option<Result<Value, String>> {
        if self.assembler.ready.is_empty() {
            let chunk = take(&mut self.chunk);
            let step = self.scan(&chunk);
            self.chunk = chunk;
            match step {
                Err(message) => return Some(self.failure(message, "")),
                Ok(()) if self.is_last_chunk && self.assembler.ready.is_empty() => {
                    if let Err(message) = self.end() {
                        return Some(self.failure(message, " at EOF"));
                    }
                }
                Ok(()) => {}
            }
        }
        self.assembler.ready.pop_front().map(Ok)
    }

    #[cold]
    fn failure(&mut self, message: &str, place: &str) -> Result<Value, String> {
        self.count_lines(self.position);
        let message = format!("{message}{place} at line {}, column {}", self.lines + 1, self.column);
        let path = self.assembler.path();
        self.assembler.reset();
        self.partial.clear();
        self.within = match self.chunk[..self.position].last() {
            _ if !self.dialect.sequence || !place.is_empty() => Within::Failure,
            Some(&RECORD_SEPARATOR) => Within::Nothing,
            _ => Within::Abandoned,
        };
        if self.dialect.stream_errors { Ok(vec![message.into(), path].into()) } else { Err(message) }
    }

    fn end(&mut self) -> Step {
        match take(&mut self.within) {
            Within::String | Within::Escape => return Err("Unfinished string"),
            Within::Abandoned => return Err("Unfinished abandoned text"),
            Within::Word => {
                let word = take(&mut self.partial);
                self.word(&word, true)?;
            }
            _ => {}
        }
        if self.assembler.is_idle() { Ok(()) } else { Err("Unfinished JSON term") }
    }

    /// Reads until something is ready or the chunk ends.
    fn scan(&mut self, chunk: &[u8]) -> Step {
        if self.within != Within::Nothing {
            self.resume(chunk)?;
            if self.within != Within::Nothing {
                return Ok(());
            }
        }
        while self.assembler.ready.is_empty()
            && let Some(&byte) = chunk.get(self.position)
        {
            self.position += 1;
            match byte {
                b' ' | b'\n' | b'\t' | b'\r' => {
                    self.position += chunk[self.position..].iter().take_while(|&&byte| byte == b' ').count();
                }
                b'"' => self.scan_string(chunk)?,
                b':' => self.assembler.colon()?,
                b',' => self.assembler.comma()?,
                b'[' | b'{' => self.assembler.open(byte == b'{')?,
                b']' | b'}' => self.assembler.close(byte == b'}')?,
                RECORD_SEPARATOR if self.dialect.sequence => {
                    if !self.assembler.is_idle() {
                        return Err("Truncated value");
                    }
                }
                _ => {
                    self.position -= 1;
                    self.scan_word(chunk)?;
                }
            }
        }
        Ok(())
    }

    /// Goes on with what the last chunk ended in.
    fn resume(&mut self, chunk: &[u8]) -> Step {
        match self.within {
            Within::Start if !self.is_last_chunk && chunk.len() < 3 && BYTE_ORDER_MARK.starts_with(chunk) => {}
            Within::Start => {
                self.position = if chunk.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
                self.counted = self.position;
                self.within =
                    if self.dialect.sequence && !chunk.is_empty() { Within::Abandoned } else { Within::Nothing };
                return self.resume(chunk);
            }
            Within::Abandoned => match memchr::memchr(RECORD_SEPARATOR, &chunk[self.position..]) {
                Some(length) => (self.position, self.within) = (self.position + length, Within::Nothing),
                None => self.position = chunk.len(),
            },
            Within::Word => return self.scan_word(chunk),
            Within::String | Within::Escape => return self.scan_any_string(chunk),
            Within::Failure => self.position = chunk.len(),
            Within::Nothing => {}
        }
        Ok(())
    }

    #[inline]
    fn scan_string(&mut self, chunk: &[u8]) -> Step {
        let rest = &chunk[self.position..];
        let length = plain_length(rest);
        if rest.get(length) != Some(&b'"') {
            return self.scan_any_string(chunk);
        }
        self.position += length + 1;
        let cache = if self.assembler.expects_key() { &mut self.keys } else { &mut self.strings };
        self.assembler.value(Value::String(cache.get(&rest[..length])))
    }

    /// Reads a string that has escapes or spans chunks.
    fn scan_any_string(&mut self, chunk: &[u8]) -> Step {
        let start = self.position;
        let mut end = start + usize::from(self.within == Within::Escape);
        while let Some(length) = chunk.get(end..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
            end += length;
            if chunk[end] == b'"' {
                (self.position, self.within) = (end + 1, Within::Nothing);
                self.partial.extend_from_slice(&chunk[start..end]);
                let text = decode(&self.partial)?;
                self.partial.clear();
                return self.assembler.value(Value::String(text));
            }
            end += 2;
        }
        self.partial.extend_from_slice(&chunk[start..]);
        self.position = chunk.len();
        self.within = if end > chunk.len() { Within::Escape } else { Within::String };
        Ok(())
    }

    #[inline]
    fn scan_word(&mut self, chunk: &[u8]) -> Step {
        let rest = &chunk[self.position..];
        let ends_word = |&byte: &u8| {
            matches!(byte, b',' | b'}' | b']' | b' ' | b'\n' | b'\t' | b'\r' | b'"' | b':' | b'[' | b'{')
                || (byte == RECORD_SEPARATOR && self.dialect.sequence)
        };
        let Some(length) = rest.iter().position(ends_word) else {
            self.partial.extend_from_slice(rest);
            (self.position, self.within) = (chunk.len(), Within::Word);
            return Ok(());
        };
        self.position += length;
        let ends_record = rest[length] == RECORD_SEPARATOR;
        let step = if take(&mut self.within) == Within::Word {
            let word = [&take(&mut self.partial), &rest[..length]].concat();
            self.word(&word, ends_record)
        } else {
            self.word(&rest[..length], ends_record)
        };
        // An error is placed at the byte that ended the word.
        self.position += usize::from(step.is_err());
        step
    }

    #[inline]
    fn word(&mut self, word: &[u8], ends_record: bool) -> Step {
        let value = match word {
            b"true" => Value::Bool(true),
            b"false" => Value::Bool(false),
            b"null" => Value::Null,
            [b't' | b'f', ..] | [b'n', b'u', ..] => return Err("Invalid literal"),
            [b'\'', ..] => return Err("Invalid string literal; expected \", but got '"),
            _ if ends_record && self.dialect.sequence && self.assembler.is_idle() => {
                return Err("Potentially truncated top-level numeric value");
            }
            _ => parse_number(word).ok_or("Invalid numeric literal")?,
        };
        self.assembler.value(value)
    }
}

/// Every value of a whole text.
pub fn parse_all(text: Vec<u8>) -> impl Iterator<Item = Result<Value, String>> {
    let mut reader = JsonReader::new(Dialect::default());
    reader.feed(text);
    reader.finish();
    std::iter::from_fn(move || reader.next())
}

/// The only value of a text.
pub fn parse_one(text: &[u8]) -> Result<Value, String> {
    let mut values = parse_all(text.to_vec());
    let value = values.next().ok_or("Expected JSON value")??;
    values.next().transpose()?.map_or(Ok(value), |_| Err("Unexpected extra JSON values".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_in_chunks(text: &[u8], size: usize) -> Vec<String> {
        let mut reader = JsonReader::new(Dialect::default());
        let mut read = Vec::new();
        for chunk in text.chunks(size).map(Some).chain([None]) {
            match chunk {
                Some(chunk) => reader.feed(chunk.to_vec()),
                None => reader.finish(),
            }
            while let Some(item) = reader.next() {
                read.push(item.map_or_else(|message| message, |value| value.to_string()));
            }
        }
        read
    }

    #[test]
    fn chunk_boundaries_change_nothing() {
        let text = "\u{feff}{\"a\\\"b\": [1.50, true, \"é\\\\\\ud83d\\ude00\"]}\n-12 \"\" null\n[1 2]";
        let expected = [
            r#"{"a\"b":[1.50,true,"é\\😀"]}"#,
            "-12",
            r#""""#,
            "null",
            "Expected separator between values at line 3, column 5",
        ];
        for size in 1..=text.len() {
            assert_eq!(read_in_chunks(text.as_bytes(), size), expected, "in chunks of {size}");
        }
    }
}

//! The strings of JSON text.

use std::io::Write;

use sandkeep_command::short_bytes;

use crate::value::Text;

const CACHE_SLOTS: usize = 256;
const LONGEST_CACHED: usize = 32;

/// The cache pays only once this many strings have been read.
const STRINGS_BEFORE_CACHING: usize = 64;

/// The length of the start of `bytes` that has no quote, backslash or control character.
#[inline]
pub fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES * 0x80);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // A borrow can only mark bytes after a true match, so the first mark is right.
        let marks = below(word, b' ') | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
}

/// Shares the short strings that recur in a document, as its keys do.
#[derive(Default)]
pub struct StringCache {
    slots: Vec<Option<Text>>,
    uncached: usize,
}

impl StringCache {
    /// The string with these bytes.
    #[inline]
    pub fn get(&mut self, bytes: &[u8]) -> Text {
        if self.slots.is_empty() {
            self.uncached += 1;
            if self.uncached == STRINGS_BEFORE_CACHING {
                self.slots.resize(CACHE_SLOTS, None);
            }
            return bytes.into();
        }
        if bytes.len() > LONGEST_CACHED {
            return bytes.into();
        }
        let hash = bytes.iter().fold(0_usize, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        match &mut self.slots[hash % CACHE_SLOTS] {
            Some(text) if short_bytes::are_equal(text.as_bytes(), bytes) => text.clone(),
            slot => slot.insert(bytes.into()).clone(),
        }
    }
}

fn code_unit(bytes: &[u8]) -> Result<u32, &'static str> {
    let digits = bytes.get(..4).ok_or("Invalid \\uXXXX escape")?;
    let add = |unit: u32, digit: &u8| Some(unit * 16 + char::from(*digit).to_digit(16)?);
    digits.iter().try_fold(0, add).ok_or("Invalid characters in \\uXXXX escape")
}

/// Decodes the escape that follows a backslash, and gives its length too.
pub fn unescape(bytes: &[u8]) -> Result<(char, usize), &'static str> {
    let character = match bytes.first() {
        Some(byte @ (b'"' | b'\\' | b'/')) => char::from(*byte),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'u') => {
            let (code, length) = match code_unit(&bytes[1..])? {
                high @ 0xd800..0xdc00 => match bytes[5..].strip_prefix(b"\\u").map(code_unit) {
                    Some(Ok(low @ 0xdc00..0xe000)) => (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 11),
                    _ => return Err("Invalid \\uXXXX\\uXXXX surrogate pair escape"),
                },
                code => (code, 5),
            };
            return Ok((char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), length));
        }
        _ => return Err("Invalid escape"),
    };
    Ok((character, 1))
}

/// Decodes what stands between two quotes.
pub fn decode(mut bytes: &[u8]) -> Result<Text, &'static str> {
    let mut decoded = Vec::with_capacity(bytes.len());
    loop {
        let (plain, rest) = bytes.split_at(plain_length(bytes));
        decoded.extend_from_slice(plain);
        match rest {
            [] => return Ok(decoded.as_slice().into()),
            [b'\\', escape @ ..] => {
                let (character, length) = unescape(escape)?;
                decoded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                bytes = &escape[length..];
            }
            _ => return Err("Invalid string: control characters from U+0000 through U+001F must be escaped"),
        }
    }
}

/// Writes a string in quotes.
pub fn write_quoted(out: &mut Vec<u8>, mut text: &str, ascii_only: bool) {
    out.push(b'"');
    loop {
        let is_special = |byte: u8| matches!(byte, b'"' | b'\\' | ..b' ' | 0x7f) || (ascii_only && byte > 0x7f);
        let (plain, rest) = text.split_at(text.bytes().position(is_special).unwrap_or(text.len()));
        short_bytes::extend(out, plain.as_bytes());
        let Some(character) = rest.chars().next() else { break };
        match character {
            '"' => out.extend_from_slice(b"\\\""),
            '\\' => out.extend_from_slice(b"\\\\"),
            '\u{8}' => out.extend_from_slice(b"\\b"),
            '\u{c}' => out.extend_from_slice(b"\\f"),
            '\n' => out.extend_from_slice(b"\\n"),
            '\r' => out.extend_from_slice(b"\\r"),
            '\t' => out.extend_from_slice(b"\\t"),
            _ => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}")),
        }
        text = &rest[character.len_utf8()..];
    }
    out.push(b'"');
}

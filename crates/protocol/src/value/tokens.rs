//! The structure of JSON, without its numbers and words.

use std::ops::Range;

/// A piece of JSON's structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// `[` or `{`.
    Open,
    /// `]` or `}`.
    Close,
    Comma,
    /// A string that names a property.
    Key,
    /// Any other string.
    String,
}

/// Each token with its place, which for a string includes the quotes. They end before a string that has no end.
pub fn tokens(json: &str) -> impl Iterator<Item = (Range<usize>, Token)> {
    let (bytes, mut end) = (json.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = end;
            end += 1;
            let token = match bytes.get(start)? {
                b'[' | b'{' => Token::Open,
                b']' | b'}' => Token::Close,
                b',' => Token::Comma,
                b'"' => {
                    end = string_end(bytes, end)?;
                    if bytes[end..].trim_ascii_start().starts_with(b":") { Token::Key } else { Token::String }
                }
                _ => continue,
            };
            return Some((start..end, token));
        }
    })
}

/// The place after the closing quote of the string whose characters begin at `position`.
fn string_end(bytes: &[u8], mut position: usize) -> Option<usize> {
    loop {
        position += memchr::memchr2(b'"', b'\\', bytes.get(position..)?)? + 1;
        if bytes[position - 1] == b'"' {
            return Some(position);
        }
        position += 1;
    }
}

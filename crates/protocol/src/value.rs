//! A value that crosses between a script and its host: JSON, and bytes beside it.
//!
//! The empty JSON stands for `undefined`. A string (never a key) that starts with U+0000 is an escape, whose second
//! character says what follows:
//!
//! | Escape | Value |
//! |---|---|
//! | `"\u0000r3-8"` | that range of the bytes; each range begins where the one before it ends |
//! | `"\u0000n…"` | a `BigInt`, in decimal with no leading zero |
//! | `"\u0000f…"` | `NaN`, `Infinity` or `-Infinity` |
//! | `"\u0000\u0000…"` | an ordinary string that starts with U+0000 |
//!
//! Where a value must be text alone, `"\u0000b…"` holds bytes in padded standard base64: see [`Value::to_text`].

mod check;
mod images;
mod tokens;

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Serialize};

pub use self::check::{MAX_DEPTH, MAX_DIGITS, Shape};
pub use self::images::{Image, image_type, is_image_media_type};
use self::tokens::{Token, tokens};

/// How every escape begins.
pub const ESCAPE: &str = "\"\\u0000";

/// As numbers, more bytes than this would not fit in a model's context.
const MAX_LISTED_BYTES: usize = 16 << 10;

/// Which bytes are written as numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    All,
    /// Those that come before the text has passed this length.
    UpTo(usize),
    /// Those of no more than [`MAX_LISTED_BYTES`]. Longer ones are only counted.
    Short,
}

/// A value. Its clones share their memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Value(Arc<Parts>);

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Parts {
    json: String,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

/// What an escape stands for, unless that is a string.
#[derive(Debug, PartialEq, Eq)]
pub enum Escape<'a> {
    /// This range of the value's bytes.
    Bytes(Range<usize>),
    /// A `BigInt` with these digits.
    BigInt(&'a str),
    /// The number of this name, which JSON lacks.
    Number(&'a str),
}

impl<'a> Escape<'a> {
    /// Reads what follows an escape's U+0000.
    pub fn parse(content: &'a str) -> Option<Self> {
        match content.split_at_checked(1)? {
            ("r", range) => {
                let (start, end) = range.split_once('-')?;
                Some(Self::Bytes(start.parse().ok()?..end.parse().ok()?))
            }
            ("n", digits) => Some(Self::BigInt(digits)),
            ("f", name @ ("NaN" | "Infinity" | "-Infinity")) => Some(Self::Number(name)),
            _ => None,
        }
    }
}

/// Appends `content` to a value's `bytes`, and gives the escape that stands for it.
pub fn put_bytes(bytes: &mut Vec<u8>, content: &[u8]) -> String {
    let start = bytes.len();
    bytes.extend_from_slice(content);
    format!("{ESCAPE}r{start}-{}\"", bytes.len())
}

impl From<String> for Value {
    fn from(json: String) -> Self {
        Self::new(json, Vec::new())
    }
}

impl From<&str> for Value {
    fn from(json: &str) -> Self {
        json.to_owned().into()
    }
}

impl Value {
    /// A value of these parts, which are not checked.
    pub fn new(json: String, bytes: Vec<u8>) -> Self {
        Self(Arc::new(Parts { json, bytes }))
    }

    /// Its JSON, with escapes.
    pub fn json(&self) -> &str {
        &self.0.json
    }

    /// The bytes that its escapes refer to.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The length of both parts together.
    pub fn size(&self) -> usize {
        self.json().len() + self.bytes().len()
    }

    /// Whether it is `undefined`.
    pub fn is_undefined(&self) -> bool {
        self.json().is_empty()
    }

    /// Reads what [`Value::to_text`] gives.
    pub fn from_text(text: String) -> Self {
        let mut bytes = Vec::new();
        let rewritten = rewrite_escapes(&text, |content, json| {
            match content.strip_prefix('b').and_then(|base64| STANDARD.decode(base64).ok()) {
                Some(decoded) => json.push_str(&put_bytes(&mut bytes, &decoded)),
                None => json.extend([ESCAPE, content, "\""]),
            }
        });
        match rewritten {
            Cow::Owned(json) => Self::new(json, bytes),
            Cow::Borrowed(_) => text.into(),
        }
    }

    /// The value as text alone, with its bytes in base64.
    pub fn to_text(&self) -> Cow<'_, str> {
        rewrite_escapes(self.json(), |content, text| {
            text.push_str(ESCAPE);
            match self.bytes_for(content) {
                Some(bytes) => {
                    text.push('b');
                    STANDARD.encode_string(bytes, text);
                }
                None => text.push_str(content),
            }
            text.push('"');
        })
    }

    /// The value for a reader of JSON: a `BigInt` becomes a number, bytes an array of numbers, and `NaN` a bare word.
    pub fn to_json(&self) -> Cow<'_, str> {
        self.part_to_json(0..self.json().len(), Listing::All)
    }

    /// The start of [`Value::to_json`]: more than `length` bytes of it if there are that many, but not many more.
    pub fn preview(&self, length: usize) -> Cow<'_, str> {
        let json = self.json();
        // An escape is longer than what it is shown as, by up to this factor.
        let mut end = json.ceil_char_boundary(length.saturating_mul(16).min(json.len()));
        // Half an escape could not be read.
        if let Some(start) = json[..end].rfind(ESCAPE) {
            end = end.max(tokens(&json[start..]).next().map_or(0, |(place, _)| start + place.end));
        }
        self.part_to_json(0..end, Listing::UpTo(length))
    }

    /// Like [`Value::to_json`], for a part that begins outside any string.
    fn part_to_json(&self, part: Range<usize>, listing: Listing) -> Cow<'_, str> {
        rewrite_escapes(&self.json()[part], |content, json| match Escape::parse(content) {
            Some(Escape::BigInt(text) | Escape::Number(text)) => json.push_str(text),
            Some(Escape::Bytes(range)) if listing == Listing::Short && range.len() > MAX_LISTED_BYTES => {
                _ = write!(json, "\"[{} bytes, which are not listed]\"", range.len());
            }
            Some(Escape::Bytes(range)) => {
                let room =
                    if let Listing::UpTo(length) = listing { length.saturating_sub(json.len()) } else { usize::MAX };
                json.push('[');
                for byte in self.bytes().get(range).unwrap_or_default().iter().take(room) {
                    _ = write!(json, "{byte},");
                }
                json.truncate(json.trim_end_matches(',').len());
                json.push(']');
            }
            None => json.extend(["\"", content, "\""]),
        })
    }

    /// The content of a value that is a string. A lone surrogate becomes replacement characters.
    pub fn as_string(&self) -> Option<String> {
        let is_other = self.json().strip_prefix(ESCAPE).is_some_and(|content| !content.starts_with('\\'));
        if is_other || !self.json().starts_with('"') {
            return None;
        }
        let bytes: serde_bytes::ByteBuf = serde_json::from_str(&self.to_json()).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The content of a value that is bytes.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        self.bytes_for(escape_content(self.json())?)
    }

    fn bytes_for(&self, content: &str) -> Option<&[u8]> {
        if let Escape::Bytes(range) = Escape::parse(content)? { self.bytes().get(range) } else { None }
    }
}

/// If a string literal is an escape: its text after U+0000.
fn escape_content(literal: &str) -> Option<&str> {
    literal.strip_prefix(ESCAPE)?.strip_suffix('"')
}

/// Escapes the strings of plain JSON that need it.
pub fn from_json(json: &str) -> Cow<'_, str> {
    rewrite_escapes(json, |content, result| result.extend([ESCAPE, "\\u0000", content, "\""]))
}

/// Copies JSON, but has `replace` append what stands for each escape, of which it gets the text after U+0000.
fn rewrite_escapes(json: &str, mut replace: impl FnMut(&str, &mut String)) -> Cow<'_, str> {
    if !json.contains(ESCAPE) {
        return Cow::Borrowed(json);
    }
    let (mut result, mut copied) = (String::with_capacity(json.len()), 0);
    for (place, token) in tokens(json) {
        if let (Token::String, Some(content)) = (token, escape_content(&json[place.clone()])) {
            result.push_str(&json[copied..place.start]);
            replace(content, &mut result);
            copied = place.end;
        }
    }
    result.push_str(&json[copied..]);
    Cow::Owned(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_text(text: &str) -> Value {
        Value::from_text(text.into())
    }

    #[test]
    fn plain_json_survives_a_round_trip_however_much_it_looks_like_an_escape() {
        let json = r#"{"\u0000n1":["\u0000n1","a\"\u0000n2","\u0000"]}"#;
        assert_eq!(from_json(json), r#"{"\u0000n1":["\u0000\u0000n1","a\"\u0000n2","\u0000\u0000"]}"#);
        assert_eq!(Value::from(&*from_json(json)).to_json(), json);
    }

    #[test]
    fn base64_moves_beside_the_json_and_back() {
        let text = r#"{"\u0000bAQ==":["\u0000bAQL/","\u0000n1","\u0000b","\u0000bBw=="]}"#;
        let value = from_text(text);
        assert_eq!(value.json(), r#"{"\u0000bAQ==":["\u0000r0-3","\u0000n1","\u0000r3-3","\u0000r3-4"]}"#);
        assert_eq!(value.bytes(), [1, 2, 255, 7]);
        assert_eq!(value.to_text(), text);
    }

    #[test]
    fn escapes_become_json() {
        assert_eq!(
            from_text(r#"["\u0000n-12","\u0000bAQL/","\u0000b","\u0000fNaN"]"#).to_json(),
            "[-12,[1,2,255],[],NaN]"
        );
        assert_eq!(from_text(r#""\u0000bAQL/""#).as_bytes(), Some(&[1, 2, 255][..]));
        assert_eq!(from_text(r#""\u0000bAQL/""#).as_string(), None);
        assert_eq!(from_text(r#""\u0000\u0000a\n""#).as_string().as_deref(), Some("\0a\n"));
    }

    #[test]
    fn a_preview_begins_as_the_whole_does_and_stays_short() {
        let bytes = Value::new(r#"{"a":"\u0000r0-100000"}"#.into(), vec![7; 100_000]);
        let numbers = Value::from(format!("[{}0]", r#""\u0000n1","#.repeat(10_000)));
        for value in [bytes, numbers] {
            let preview = value.preview(200);
            assert!((201..4000).contains(&preview.len()), "{}", preview.len());
            assert_eq!(preview[..200], value.to_json()[..200]);
        }
    }
}

//! Checks a value from an untrusted side.

use super::tokens::{Token, tokens};
use super::{Escape, Value, escape_content};

/// How deeply a value may nest.
pub const MAX_DEPTH: usize = 256;

/// How many digits a `BigInt` may have. Parsing one takes more than linear time.
pub const MAX_DIGITS: usize = 10_000;

/// How long a key may be, as JSON. V8 hashes a string of over 16,383 characters by its length alone, so parsing many
/// such keys takes quadratic time.
const MAX_KEY_BYTES: usize = 16_000;

/// What makes a value costly to parse, beside its size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// Its items and properties at all levels. An empty array or object counts as holding one.
    pub items: u64,
    /// The properties of its widest object.
    pub most_keys: u64,
}

impl Value {
    /// Checks the value in linear time.
    ///
    /// # Errors
    /// What is wrong, to complete the sentence "The value …".
    pub fn check(&self) -> Result<Shape, String> {
        let json = self.json();
        if !json.is_empty() {
            serde_json::from_str::<serde::de::IgnoredAny>(json)
                .map_err(|error| format!("is not valid JSON: {error}"))?;
        }
        let (mut shape, mut used_bytes) = (Shape::default(), 0);
        let mut open_key_counts = Vec::<u64>::new();
        for (place, token) in tokens(json) {
            match token {
                Token::Open if open_key_counts.len() == MAX_DEPTH => {
                    return Err(format!("nests deeper than {MAX_DEPTH} levels"));
                }
                Token::Open => {
                    open_key_counts.push(0);
                    shape.items += 1;
                }
                Token::Close => shape.most_keys = shape.most_keys.max(open_key_counts.pop().unwrap_or(0)),
                Token::Comma => shape.items += 1,
                Token::Key if place.len() > MAX_KEY_BYTES + 2 => {
                    return Err(format!("has a key of more than {MAX_KEY_BYTES} bytes"));
                }
                Token::Key => open_key_counts.last_mut().into_iter().for_each(|count| *count += 1),
                Token::String => {
                    if escape_content(&json[place]).is_some_and(|content| !is_valid(content, &mut used_bytes)) {
                        return Err(format!("has a malformed escape, or a BigInt of more than {MAX_DIGITS} digits"));
                    }
                }
            }
        }
        if used_bytes == self.bytes().len() { Ok(shape) } else { Err("does not match the bytes beside it".into()) }
    }
}

/// Ranges must follow each other, so that no small value stands for a huge one.
fn is_valid(content: &str, used_bytes: &mut usize) -> bool {
    match Escape::parse(content) {
        Some(Escape::Bytes(range)) => {
            range.start == std::mem::replace(used_bytes, range.end) && range.start <= range.end
        }
        Some(Escape::BigInt(number)) => match number.strip_prefix('-').unwrap_or(number).as_bytes() {
            [] | [b'0', _, ..] => false,
            digits => digits.len() <= MAX_DIGITS && digits.iter().all(u8::is_ascii_digit),
        },
        Some(Escape::Number(_)) => true,
        None => content.starts_with("\\u0000"),
    }
}

#[cfg(test)]
mod tests {
    use super::super::ESCAPE;
    use super::*;

    #[test]
    fn untrusted_text_is_checked() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        for good in ["", r#"{"\u0000x":["]]","\u0000n-1"]}"#, &nested(MAX_DEPTH)] {
            assert!(Value::from(good).check().is_ok(), "{good}");
        }
        let long = format!(r#""\u0000n{}""#, "9".repeat(MAX_DIGITS + 1));
        for bad in ["{", "1 2", r#""\u0000nx""#, r#""\u0000""#, &long, &nested(MAX_DEPTH + 1), &nested(1_000_000)] {
            assert!(Value::from(bad).check().is_err(), "{bad}");
        }
    }

    #[test]
    fn an_escape_passes_only_if_it_can_be_read() {
        let passes = |content| Value::from(format!("{ESCAPE}{content}\"")).check().is_ok();
        assert!(["r0-0", "n0", "n-10", "fNaN", "f-Infinity"].into_iter().all(passes));
        assert!(!["bAQL/", "r0-1", "r", "r0", "n007", "n-00", "n-", "f1", "é"].into_iter().any(passes));
    }

    #[test]
    fn ranges_use_each_byte_once() {
        let passes =
            |[a, b]: [&str; 2]| Value::new(format!("[{ESCAPE}r{a}\",{ESCAPE}r{b}\"]"), vec![0; 4]).check().is_ok();
        assert!(passes(["0-1", "1-4"]));
        assert!(![["0-4", "0-4"], ["0-1", "2-4"], ["0-9", "9-4"], ["0-1", "1-3"]].into_iter().any(passes));
    }

    #[test]
    fn the_shape_counts_items_and_the_widest_object() {
        let shape = Value::from(r#"[{"a":{"x":1,"y":",[","z":3},"b":[]},2]"#).check();
        assert_eq!(shape, Ok(Shape { items: 8, most_keys: 3 }));
    }
}

//! The text form of a value that crosses between a script and its host.
//!
//! It is compact JSON, and the empty text stands for `undefined`. A string value (never a key) that starts with
//! U+0000 is an escape, whose second character says what follows:
//!
//! | Escape | Value |
//! |---|---|
//! | `"\u0000b…"` | bytes, in padded standard base64 |
//! | `"\u0000n…"` | a `BigInt`, in decimal with no leading zero |
//! | `"\u0000\u0000…"` | an ordinary string that starts with U+0000 |
//!
//! So text that lacks [`ESCAPE`] is plain JSON, and takes each engine's fast path.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};

/// How every escape begins.
pub const ESCAPE: &str = "\"\\u0000";

/// How deeply a value may nest.
pub const MAX_DEPTH: usize = 256;

/// How many digits a `BigInt` may have. Parsing one takes more than linear time.
pub const MAX_DIGITS: usize = 10_000;

/// How long a key may be, as JSON. V8 hashes a string of over 16,383 characters by its length alone, so parsing many
/// such keys takes quadratic time.
const MAX_KEY_BYTES: usize = 16_000;

/// Checks text from an untrusted side in linear time. The error completes the sentence "The value …".
pub fn check(text: &str) -> Result<(), String> {
    if text.is_empty() {
        return Ok(());
    }
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|error| format!("is not valid JSON: {error}"))?;
    let (mut index, mut depth) = (0, 0_usize);
    while let Some(byte) = text.as_bytes().get(index) {
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => return Err(format!("nests deeper than {MAX_DEPTH} levels")),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => {
                let (literal, after) = text[index..].split_at(literal_length(&text[index..]).unwrap_or(1));
                if literal.len() > MAX_KEY_BYTES + 2 && is_key(after) {
                    return Err(format!("has a key of more than {MAX_KEY_BYTES} bytes"));
                }
                if escaped_content(literal, after).is_some_and(|rest| !is_known_escape(rest)) {
                    return Err(format!("has a malformed escape, or a BigInt of more than {MAX_DIGITS} digits"));
                }
                index += literal.len() - 1;
            }
            _ => {}
        }
        index += 1;
    }
    Ok(())
}

fn is_known_escape(rest: &str) -> bool {
    match rest.strip_prefix('n').map(|number| number.strip_prefix('-').unwrap_or(number)) {
        Some(digits) => match digits.as_bytes() {
            [] | [b'0', _, ..] => false,
            digits => digits.len() <= MAX_DIGITS && digits.iter().all(u8::is_ascii_digit),
        },
        None => decode_bytes(rest).is_some() || rest.starts_with("\\u0000"),
    }
}

/// Whether the string literal that `after` follows is a key.
fn is_key(after: &str) -> bool {
    after.trim_start().starts_with(':')
}

/// If `literal`, which `after` follows, is a value that starts with U+0000: its text after that character.
fn escaped_content<'a>(literal: &'a str, after: &str) -> Option<&'a str> {
    literal.strip_prefix(ESCAPE)?.strip_suffix('"').filter(|_| !is_key(after))
}

/// Turns plain JSON into the text form.
pub fn from_json(json: &str) -> Cow<'_, str> {
    rewrite_escapes(json, |rest| format!("{ESCAPE}\\u0000{rest}\""))
}

/// Turns the text form into plain JSON: a `BigInt` becomes a number, and bytes an array of numbers.
pub fn to_json(text: &str) -> Cow<'_, str> {
    rewrite_escapes(text, |rest| match (decode_bytes(rest), rest.strip_prefix('n')) {
        (Some(bytes), _) => serde_json::to_string(&bytes).unwrap_or_default(),
        (None, Some(digits)) => digits.to_owned(),
        (None, None) => format!("\"{rest}\""),
    })
}

/// The content of a value that is a string. A lone surrogate becomes replacement characters.
pub fn as_string(text: &str) -> Option<String> {
    if !text.starts_with('"') {
        return None;
    }
    let json = to_json(text);
    let bytes: serde_bytes::ByteBuf = serde_json::from_str(&json).ok().filter(|_| json.starts_with('"'))?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The content of a value that is bytes.
pub fn as_bytes(text: &str) -> Option<Vec<u8>> {
    decode_bytes(text.strip_prefix(ESCAPE)?.strip_suffix('"')?)
}

fn decode_bytes(rest: &str) -> Option<Vec<u8>> {
    STANDARD.decode(rest.strip_prefix('b')?).ok()
}

/// Replaces each string value that starts with U+0000. `replace` gets the literal's text after that character.
fn rewrite_escapes(text: &str, replace: impl Fn(&str) -> String) -> Cow<'_, str> {
    if !text.contains(ESCAPE) {
        return Cow::Borrowed(text);
    }
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find('"') {
        let Some(length) = literal_length(&rest[start..]) else { break };
        let (literal, after) = rest[start..].split_at(length);
        result.push_str(&rest[..start]);
        match escaped_content(literal, after) {
            Some(content) => result.push_str(&replace(content)),
            None => result.push_str(literal),
        }
        rest = after;
    }
    result.push_str(rest);
    Cow::Owned(result)
}

/// The length of the string literal at the start of `text`, with both its quotes.
fn literal_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'"' => return Some(index + 1),
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_json_survives_a_round_trip_however_much_it_looks_like_an_escape() {
        let json = r#"{"\u0000n1":["\u0000n1","a\"\u0000n2","\u0000"]}"#;
        assert_eq!(from_json(json), r#"{"\u0000n1":["\u0000\u0000n1","a\"\u0000n2","\u0000\u0000"]}"#);
        assert_eq!(to_json(&from_json(json)), json);
    }

    #[test]
    fn untrusted_text_is_checked() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        for good in ["", r#"{"\u0000x":["]]","\u0000n-1"]}"#, &nested(MAX_DEPTH)] {
            assert_eq!(check(good), Ok(()), "{good}");
        }
        let long = format!(r#""\u0000n{}""#, "9".repeat(MAX_DIGITS + 1));
        for bad in ["{", "1 2", r#""\u0000nx""#, r#""\u0000""#, &long, &nested(MAX_DEPTH + 1), &nested(1_000_000)] {
            assert!(check(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn an_escape_passes_only_if_it_can_be_read() {
        let passes = |content| check(&format!("{ESCAPE}{content}\"")).is_ok();
        assert!(["b", "bAQL/", "bAA==", "n0", "n-10"].into_iter().all(passes));
        assert!(!["bAQL", "bA%L/", "bAC==", "bAA=z", "n007", "n-00", "n-"].into_iter().any(passes));
    }

    #[test]
    fn escapes_become_json() {
        assert_eq!(to_json(r#"["\u0000n-12","\u0000bAQL/"]"#), "[-12,[1,2,255]]");
        assert_eq!(as_bytes(r#""\u0000bAQL/""#), Some(vec![1, 2, 255]));
        assert_eq!(as_string(r#""\u0000bAQL/""#), None);
        assert_eq!(as_string(r#""\u0000\u0000a\n""#).as_deref(), Some("\0a\n"));
    }
}

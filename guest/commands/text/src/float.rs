//! Reads floating-point numbers as C's `strtod` does.

use bstr::ByteSlice;

use crate::lines::span;

/// The number with which `text` starts, and the rest.
pub fn leading(text: &[u8]) -> Option<(f64, &[u8])> {
    let unsigned = without_sign(text);
    if let Some((magnitude, rest)) = hexadecimal(unsigned) {
        return Some((if text.starts_with(b"-") { -magnitude } else { magnitude }, rest));
    }
    let rest = after_word(unsigned).unwrap_or_else(|| after_decimal(unsigned));
    let written = &text[..text.len() - rest.len()];
    Some((written.to_str().ok()?.parse().ok()?, rest))
}

fn without_sign(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text)
}

/// An integer such as `0x1f`, and the rest.
fn hexadecimal(text: &[u8]) -> Option<(f64, &[u8])> {
    let [b'0', b'x' | b'X', after_prefix @ ..] = text else { return None };
    let (digits, rest) = span(after_prefix, u8::is_ascii_hexdigit);
    let values = digits.iter().filter_map(|&digit| char::from(digit).to_digit(16));
    let magnitude = values.map(f64::from).reduce(|sum, value| sum * 16.0 + value)?;
    Some((magnitude, rest))
}

/// What follows `infinity`, `inf` or `nan`, in either case.
fn after_word(text: &[u8]) -> Option<&[u8]> {
    ["infinity", "inf", "nan"].into_iter().find_map(|word| {
        let (start, rest) = text.split_at_checked(word.len())?;
        start.eq_ignore_ascii_case(word.as_bytes()).then_some(rest)
    })
}

/// What follows digits, a fraction and an exponent. An `e` without digits is no exponent.
fn after_decimal(text: &[u8]) -> &[u8] {
    let mut rest = span(text, u8::is_ascii_digit).1;
    if let [b'.', fraction @ ..] = rest {
        rest = span(fraction, u8::is_ascii_digit).1;
    }
    let [b'e' | b'E', exponent @ ..] = rest else { return rest };
    let (digits, after) = span(without_sign(exponent), u8::is_ascii_digit);
    if digits.is_empty() { rest } else { after }
}

//! Floating-point numbers as the C library reads and writes them.

use bstr::ByteSlice;

use crate::lines::span;

fn unsigned(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text)
}

/// The number with which `text` starts, and the rest.
pub fn leading(text: &[u8]) -> Option<(f64, &[u8])> {
    let digits = unsigned(text);
    let rest = if let [b'0', b'x' | b'X', hex @ ..] = digits
        && let (hex @ [_, ..], rest) = span(hex, u8::is_ascii_hexdigit)
    {
        let value = hex
            .iter()
            .filter_map(|&digit| char::from(digit).to_digit(16))
            .fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit));
        return Some((if text[0] == b'-' { -value } else { value }, rest));
    } else if let Some(word) = ["infinity", "inf", "nan"]
        .into_iter()
        .find(|word| digits.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes())))
    {
        &digits[word.len()..]
    } else {
        let rest = span(digits, u8::is_ascii_digit).1;
        let rest = rest.strip_prefix(b".").map_or(rest, |rest| span(rest, u8::is_ascii_digit).1);
        match rest {
            [b'e' | b'E', power @ ..] if let ([_, ..], after) = span(unsigned(power), u8::is_ascii_digit) => after,
            _ => rest,
        }
    };
    Some((text[..text.len() - rest.len()].to_str().ok()?.parse().ok()?, rest))
}

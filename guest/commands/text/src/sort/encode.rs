//! Encodings whose byte order is a key's order. None begins another, so they can be joined and inverted.

use bstr::ByteSlice;

use super::key::is_blank;
use crate::lines::{is_space, span};

pub fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

pub fn text(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(zero) = memchr::memchr(0, text) {
        out.extend_from_slice(&text[..=zero]);
        out.push(1);
        text = &text[zero + 1..];
    }
    out.extend_from_slice(text);
    out.extend_from_slice(&[0, 0]);
}

/// Digits with no leading zero.
fn integer(digits: &[u8], out: &mut Vec<u8>) {
    out.push(digits.len().min(255) as u8);
    if digits.len() >= 255 {
        out.extend((digits.len() as u32).to_be_bytes());
    }
    out.extend(digits.chunks(2).map(digit_pair));
}

fn digit_pair(digits: &[u8]) -> u8 {
    1 + (digits[0] - b'0') * 10 + digits.get(1).map_or(0, |digit| digit - b'0')
}

fn without_leading_zeros(digits: &[u8]) -> &[u8] {
    span(digits, |&digit| digit == b'0').1
}

/// A decimal number of any length; with `has_unit`, its suffix counts first.
pub fn decimal(text: &[u8], has_unit: bool, out: &mut Vec<u8>) {
    let text = span(text, is_blank).1;
    let unsigned = text.strip_prefix(b"-");
    let (whole, rest) = span(without_leading_zeros(unsigned.unwrap_or(text)), u8::is_ascii_digit);
    let (mut fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), |rest| span(rest, u8::is_ascii_digit));
    while let [start @ .., b'0'] = fraction {
        fraction = start;
    }
    let first = out.len();
    if whole.is_empty() && fraction.is_empty() {
        return out.push(128);
    }
    let unit = rest
        .first()
        .filter(|_| has_unit)
        .and_then(|&unit| b"KMGTPEZY".find_byte(if unit == b'k' { b'K' } else { unit }));
    out.push(129 + unit.map_or(0, |unit| unit as u8 + 1));
    integer(whole, out);
    out.extend(fraction.chunks(2).map(digit_pair));
    out.push(0);
    if unsigned.is_some() {
        invert(&mut out[first..]);
    }
}

/// What is no number comes first, then NaN, then the numbers.
pub fn float(text: &[u8], out: &mut Vec<u8>) {
    match crate::float::leading(span(text, is_space).1) {
        None => out.push(0),
        Some((value, _)) if value.is_nan() => out.push(1),
        Some((value, _)) => {
            // Adding zero turns -0 into 0.
            let bits = (value + 0.0).to_bits();
            out.push(2);
            out.extend((if value < 0.0 { !bits } else { bits | 1 << 63 }).to_be_bytes());
        }
    }
}

pub fn month(text: &[u8], out: &mut Vec<u8>) {
    let name = span(text, is_blank).1.get(..3).unwrap_or_default();
    let index = b"JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC".chunks(3).position(|month| month.eq_ignore_ascii_case(name));
    out.push(index.map_or(0, |index| index as u8 + 1));
}

//! Reading numbers.

use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::short_bytes::{find_in_word, repeated};

/// With no more digits than this, both the digits and the power of ten are exact, so one division rounds correctly.
const EXACT_DIGITS: usize = 15;

/// The powers of ten, from 1 on.
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Reads a short, unsigned decimal that fills `text`, as most numeric fields are.
#[inline]
fn parse_short(text: &[u8]) -> Option<f64> {
    if text.len() > EXACT_DIGITS {
        return None;
    }
    let (mut digits, mut point) = (0i64, None);
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if point.is_none() => point = Some(index + 1),
            _ => return None,
        }
    }
    match point {
        None => (!text.is_empty()).then_some(digits as f64),
        Some(point) => (text.len() > 1).then(|| digits as f64 / POWERS_OF_TEN[text.len() - point]),
    }
}

/// Reads a field that is an unsigned decimal of at most eight bytes, all at once: a loop would mispredict its end.
#[inline(always)]
pub fn parse_field(line: &[u8], span: &Range<usize>) -> Option<f64> {
    let unused_bits = 8 * 8usize.checked_sub(span.len()).filter(|&unused| unused < 8)?;
    let word = match line.get(span.start..)?.first_chunk() {
        Some(word) => u64::from_le_bytes(*word) << unused_bits,
        None => u64::from_le_bytes(*line.get(..span.end)?.last_chunk()?),
    };
    // The field is now in the top bytes, and the bytes below it become leading zeros.
    let mut digits = (word ^ repeated(b'0')) & (u64::MAX << unused_bits);
    let (point, mut decimals) = (find_in_word(digits, b'.' ^ b'0'), 0);
    if point != 0 && span.len() > 1 {
        let before = point.trailing_zeros() - 7;
        digits = (digits & (u64::MAX << before << 8)) | (digits & !(u64::MAX << before)) << 8;
        decimals = 7 - before as usize / 8;
    }
    if (digits.wrapping_add(repeated(0x80 - 10)) | digits) & repeated(0x80) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let value = (fours as u32 * 10_000 + (fours >> 32) as u32) as i32;
    Some(f64::from(value) / POWERS_OF_TEN[decimals])
}

/// Reads the decimal number with which `text` begins, and gives its length, which is 0 if there is none.
fn parse_prefix(text: &[u8]) -> (f64, usize) {
    let digits = |from: usize| from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let signed = |from: usize| from + usize::from(matches!(text.get(from), Some(b'+' | b'-')));
    let mut end = digits(signed(0));
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1);
    }
    if !text[..end].last_chunk::<2>().map_or(&text[..end], |last| last).iter().any(u8::is_ascii_digit) {
        return (0.0, 0);
    }
    if matches!(text.get(end), Some(b'e' | b'E')) && digits(signed(end + 1)) > signed(end + 1) {
        end = digits(signed(end + 1));
    }
    (text[..end].to_str_lossy().parse().unwrap_or(0.0), end)
}

/// Gives a string's numeric value, and whether it is nothing but that number and blanks.
fn parse_padded(text: &[u8]) -> (f64, bool) {
    let text = text.trim_ascii();
    if let [sign @ (b'+' | b'-'), word @ ..] = text
        && (word.eq_ignore_ascii_case(b"inf") || word.eq_ignore_ascii_case(b"nan"))
    {
        let magnitude = if word[0].eq_ignore_ascii_case(&b'i') { f64::INFINITY } else { f64::NAN };
        return (if *sign == b'-' { -magnitude } else { magnitude }, true);
    }
    let (value, length) = parse_prefix(text);
    (value, length > 0 && length == text.len())
}

/// A string's numeric value: that of its longest numeric start, or 0.
#[inline]
pub fn parse(text: &[u8]) -> f64 {
    parse_short(text).unwrap_or_else(|| parse_padded(text).0)
}

/// The value of input that looks like a number.
#[inline]
pub fn parse_whole(text: &[u8]) -> Option<f64> {
    if *text.first()? > b'9' {
        return None;
    }
    parse_short(text).or_else(|| Some(parse_padded(text)).filter(|parsed| parsed.1).map(|parsed| parsed.0))
}

/// Reads a number as a program spells it, where `0x1F` is hexadecimal and `017` octal, and gives its length.
pub fn parse_constant(text: &[u8]) -> (f64, usize) {
    let in_radix = |from: usize, radix: u32| {
        let digits = text[from..].iter().map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0.0, from), |(value, end), digit| (value * f64::from(radix) + f64::from(digit), end + 1))
    };
    let decimal = parse_prefix(text);
    match text {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => in_radix(2, 16),
        [b'0', ..] if in_radix(0, 8).1 == decimal.1 => in_radix(0, 8),
        _ => decimal,
    }
}

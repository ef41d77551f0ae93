//! Floating-point numbers as the C library reads and writes them.

use bstr::ByteSlice;

use crate::lines::span;
use crate::operands::leading_number;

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

/// A `printf` format with one floating-point directive.
pub struct Format {
    pub before: Vec<u8>,
    pub flags: Vec<u8>,
    pub width: usize,
    pub precision: Option<usize>,
    pub conversion: u8,
    pub after: Vec<u8>,
}

/// Rust's formatting takes no greater width or precision.
const WIDEST: usize = 65_000;

impl Format {
    /// Reads a format whose conversion is one of `conversions`.
    pub fn parse(text: &[u8], conversions: &[u8]) -> Result<Self, String> {
        let invalid = |why: &str| format!("format '{}' {why}", text.as_bstr());
        let (before, rest) = literal(text);
        let (flags, rest) = span(rest.ok_or_else(|| invalid("has no % directive"))?, |flag| b"-+#0 '".contains(flag));
        let (width, rest) = leading_number(rest).unwrap_or((0, rest));
        let (precision, rest) = match rest.strip_prefix(b".") {
            Some(rest) => leading_number(rest).map_or((Some(0), rest), |(precision, rest)| (Some(precision), rest)),
            None => (None, rest),
        };
        let (&conversion, rest) =
            rest.strip_prefix(b"L").unwrap_or(rest).split_first().ok_or_else(|| invalid("ends in %"))?;
        match literal(rest) {
            _ if !conversions.contains(&conversion) => {
                Err(invalid(&format!("has unknown %{} directive", char::from(conversion))))
            }
            _ if width.max(precision.unwrap_or(0)) > WIDEST => Err(invalid("is too wide")),
            (_, Some(_)) => Err(invalid("has too many % directives")),
            (after, None) => Ok(Self { before, flags: flags.to_vec(), width, precision, conversion, after }),
        }
    }

    /// Adds the whole format, with `number` padded in the directive's place.
    pub fn pad(&self, number: &str, out: &mut Vec<u8>) {
        let (sign, digits) = number.split_at(usize::from(number.starts_with(['-', '+', ' '])));
        let padding = self.width.saturating_sub(number.len());
        out.extend_from_slice(&self.before);
        out.extend(
            match (self.flags.contains(&b'-'), self.flags.contains(&b'0')) {
                (true, _) => [number, &" ".repeat(padding)].concat(),
                (_, true) => [sign, &"0".repeat(padding), digits].concat(),
                _ => [&" ".repeat(padding), number].concat(),
            }
            .bytes(),
        );
        out.extend_from_slice(&self.after);
    }

    /// Adds the whole format, filled with `value`.
    pub fn write(&self, value: f64, out: &mut Vec<u8>) {
        let precision = self.precision.unwrap_or(6);
        let scientific = |precision: usize| {
            let text = format!("{value:.precision$e}");
            let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
            (digits.to_owned(), power.parse::<isize>().unwrap_or(0))
        };
        let (mut digits, power) = match self.conversion.to_ascii_lowercase() {
            b'e' if value.is_finite() => Some(scientific(precision)).map(|(digits, power)| (digits, Some(power))),
            b'g' => Some(scientific(precision.max(1) - 1)).map(|(digits, power)| {
                match precision.max(1) as isize - 1 - power {
                    decimals @ 0.. if power >= -4 => (format!("{value:.*}", decimals as usize), None),
                    _ => (digits, Some(power)),
                }
            }),
            _ => None,
        }
        .unwrap_or_else(|| (format!("{value:.precision$}"), None));
        if self.conversion.eq_ignore_ascii_case(&b'g') && digits.contains('.') && !self.flags.contains(&b'#') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        digits.extend(power.map(|power| format!("e{power:+03}")));
        if let Some(sign) =
            ['+', ' '].into_iter().find(|&sign| self.flags.contains(&(sign as u8)) && value.is_sign_positive())
        {
            digits.insert(0, sign);
        }
        self.pad(&if self.conversion.is_ascii_uppercase() { digits.to_uppercase() } else { digits }, out);
    }
}

/// The text before the first directive, and what follows its `%`.
fn literal(mut text: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let mut bytes = Vec::new();
    loop {
        match text {
            [] => return (bytes, None),
            [b'%', byte @ b'%', rest @ ..] | [byte @ (..=b'$' | b'&'..), rest @ ..] => {
                bytes.push(*byte);
                text = rest;
            }
            [_, rest @ ..] => return (bytes, Some(rest)),
        }
    }
}

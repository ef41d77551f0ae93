//! `printf` formats.

use crate::fault::{Result, fail};
use crate::text::{Encoding, check_length};
use crate::value::{Scalar, Value};

/// The first value of `CONVFMT` and `OFMT`.
pub const DEFAULT_FRACTION_FORMAT: &str = "%.6g";

/// A double has no more decimals than this that are not zero, and Rust's formatter refuses a huge precision.
const MOST_DECIMALS: usize = 1100;

/// The string value of a number that is not a small integer.
pub fn number_to_string(number: f64, fraction_format: &[u8]) -> Vec<u8> {
    let pattern: &[u8] = if number.is_finite() && number.fract() != 0.0 { fraction_format } else { b"%d" };
    let mut output = Vec::new();
    // A format with `%s` converts by the default one, so this recurses once at most.
    let formatter = Formatter { fraction_format: DEFAULT_FRACTION_FORMAT.as_bytes(), encoding: Encoding::Utf8 };
    match formatter.write(pattern, &[Value::Number(number)], &mut output) {
        Ok(()) => output,
        Err(_) => number_to_string(number, formatter.fraction_format),
    }
}

/// What formatting depends on.
#[derive(Clone, Copy)]
pub struct Formatter<'a> {
    pub fraction_format: &'a [u8],
    pub encoding: Encoding,
}

/// A conversion's flags, width and precision.
#[derive(Clone, Copy, Default)]
struct Layout {
    left: bool,
    zeros: bool,
    alternate: bool,
    positive_sign: &'static str,
    width: usize,
    precision: Option<usize>,
}

/// What is left of a format and its arguments.
struct Cursor<'a> {
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
}

impl<'a> Cursor<'a> {
    fn accept(&mut self, set: &[u8]) -> Option<u8> {
        let (&byte, rest) = self.rest.split_first().filter(|(byte, _)| set.contains(byte))?;
        self.rest = rest;
        Some(byte)
    }

    fn digits(&mut self) -> usize {
        let digits = std::iter::from_fn(|| self.accept(b"0123456789"));
        digits.fold(0, |value: usize, digit| value.saturating_mul(10).saturating_add(usize::from(digit - b'0')))
    }

    /// Reads the `2$` that names an argument.
    fn position(&mut self) -> Option<usize> {
        let (start, position) = (self.rest, self.digits());
        if position > 0 && self.accept(b"$").is_some() {
            return Some(position - 1);
        }
        self.rest = start;
        None
    }

    fn argument(&mut self, position: Option<usize>) -> Result<Scalar<'a>> {
        self.next += usize::from(position.is_none());
        match self.arguments.get(position.unwrap_or_else(|| self.next - 1)) {
            Some(argument) => Ok(argument.scalar()),
            None => fail!("not enough arguments to satisfy format string"),
        }
    }

    /// Reads a width or a precision.
    fn amount(&mut self) -> Result<f64> {
        let amount = if self.accept(b"*").is_some() {
            let position = self.position();
            self.argument(position)?.number().trunc()
        } else {
            self.digits() as f64
        };
        check_length(amount.abs() as usize).map(|()| amount)
    }

    fn layout(&mut self) -> Result<Layout> {
        let mut layout = Layout::default();
        while let Some(flag) = self.accept(b"-0#+ '") {
            match flag {
                b'-' => layout.left = true,
                b'0' => layout.zeros = true,
                b'#' => layout.alternate = true,
                b'+' => layout.positive_sign = "+",
                b' ' if layout.positive_sign.is_empty() => layout.positive_sign = " ",
                // The only locale has no separator for thousands, so `'` changes nothing.
                _ => {}
            }
        }
        let width = self.amount()?;
        layout.left |= width < 0.0;
        layout.width = width.abs() as usize;
        if self.accept(b".").is_some() {
            layout.precision = Some(self.amount()?).filter(|&amount| amount >= 0.0).map(|amount| amount as usize);
        }
        self.accept(b"hlLjzt");
        Ok(layout)
    }
}

impl Formatter<'_> {
    /// Adds the formatted arguments to `output`.
    pub fn write(self, format: &[u8], arguments: &[Value], output: &mut Vec<u8>) -> Result {
        let mut cursor = Cursor { rest: format, arguments, next: 0 };
        while let Some(index) = cursor.rest.iter().position(|&byte| byte == b'%') {
            let (literal, conversion) = cursor.rest.split_at(index);
            output.extend_from_slice(literal);
            cursor.rest = &conversion[1..];
            let (position, layout) = (cursor.position(), cursor.layout()?);
            match cursor.accept(b"sdfgic%eouxXEFGaA") {
                Some(b'%') => output.push(b'%'),
                Some(letter) => self.convert(letter, layout, cursor.argument(position)?, output),
                None => output.extend_from_slice(&conversion[..conversion.len() - cursor.rest.len()]),
            }
            check_length(output.len())?;
        }
        output.extend_from_slice(cursor.rest);
        Ok(())
    }

    fn convert(self, letter: u8, layout: Layout, argument: Scalar, output: &mut Vec<u8>) {
        let mut write_text = |text: &[u8], most: Option<usize>| {
            let text = &text[..most.map_or(text.len(), |most| self.encoding.offset(text, most))];
            let length = if layout.width > 0 { self.encoding.count(text) } else { 0 };
            Layout { zeros: false, ..layout }.pad("", text, length, output);
        };
        match (letter, argument) {
            (b's', _) => argument.with_bytes(self.fraction_format, |text| write_text(text, layout.precision)),
            (b'c', _) if let Some(code) = argument.as_number() => {
                match char::from_u32(code as i64 as u32).filter(|_| self.encoding == Encoding::Utf8) {
                    Some(character) => write_text(character.encode_utf8(&mut [0; 4]).as_bytes(), None),
                    None => write_text(&[code as i64 as u8], None),
                }
            }
            (b'c', _) => {
                argument.with_bytes(b"", |text| write_text(if text.is_empty() { b"\0" } else { text }, Some(1)))
            }
            _ => layout.write_number(letter, argument.number(), output),
        }
    }
}

impl Layout {
    /// Writes `prefix` and `body`, which is `length` characters long, in the width.
    fn pad(self, prefix: &str, body: &[u8], length: usize, output: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + length);
        let fill = |byte, wanted: bool, output: &mut Vec<u8>| {
            if wanted && padding > 0 {
                output.resize(output.len() + padding, byte);
            }
        };
        fill(b' ', !self.left && !self.zeros, output);
        output.extend_from_slice(prefix.as_bytes());
        fill(b'0', !self.left && self.zeros, output);
        output.extend_from_slice(body);
        fill(b' ', self.left, output);
    }

    fn write_number(mut self, letter: u8, number: f64, output: &mut Vec<u8>) {
        let sign = if number.is_sign_negative() { "-" } else { self.positive_sign };
        let (mut prefix, mut body): (String, String) = match letter.to_ascii_lowercase() {
            _ if !number.is_finite() => {
                self.zeros = false;
                (if sign == "-" { "-" } else { "+" }.into(), if number.is_nan() { "nan" } else { "inf" }.into())
            }
            b'd' | b'i' => {
                let magnitude = number.abs().trunc();
                let digits = if magnitude < 1e18 { (magnitude as u64).to_string() } else { format!("{magnitude:.0}") };
                (if number <= -1.0 { "-" } else { self.positive_sign }.into(), self.widen(digits))
            }
            b'o' | b'u' | b'x' if (i64::MIN as f64..u64::MAX as f64).contains(&number) => {
                self.unsigned(letter, if number < 0.0 { number as i64 as u64 } else { number as u64 })
            }
            b'f' => (sign.into(), self.fixed(number.abs(), self.precision.unwrap_or(6))),
            b'e' => {
                let (mantissa, exponent) = self.scientific(number.abs(), self.precision.unwrap_or(6));
                (sign.into(), format!("{mantissa}e{exponent:+03}"))
            }
            b'a' => (format!("{sign}0x"), self.hexadecimal(number.abs())),
            b'x' => return self.write_number(b'g', number, output),
            _ => (sign.into(), self.general(number.abs())),
        };
        if letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.pad(&prefix, body.as_bytes(), body.len(), output);
    }

    /// Gives an integer as many digits as the precision asks for.
    fn widen(&mut self, digits: String) -> String {
        let Some(precision) = self.precision else { return digits };
        self.zeros = false;
        let digits = digits.trim_start_matches('0');
        "0".repeat(precision.saturating_sub(digits.len())) + digits
    }

    fn unsigned(&mut self, letter: u8, value: u64) -> (String, String) {
        let digits = self.widen(match letter {
            b'o' => format!("{value:o}"),
            b'u' => value.to_string(),
            _ => format!("{value:x}"),
        });
        let prefix = match letter {
            b'o' if self.alternate && !digits.starts_with('0') => "0",
            b'x' | b'X' if self.alternate && value != 0 => "0x",
            _ => "",
        };
        (prefix.into(), digits)
    }

    /// Completes digits that were formatted with at most [`MOST_DECIMALS`].
    fn complete(self, mut digits: String, decimals: usize) -> String {
        digits.extend(std::iter::repeat_n('0', decimals.saturating_sub(MOST_DECIMALS)));
        digits.extend((self.alternate && decimals == 0).then_some('.'));
        digits
    }

    fn fixed(self, magnitude: f64, decimals: usize) -> String {
        self.complete(format!("{magnitude:.*}", decimals.min(MOST_DECIMALS)), decimals)
    }

    fn scientific(self, magnitude: f64, decimals: usize) -> (String, i64) {
        let text = format!("{magnitude:.*e}", decimals.min(MOST_DECIMALS));
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        (self.complete(mantissa.into(), decimals), exponent.parse().unwrap_or(0))
    }

    fn general(self, magnitude: f64) -> String {
        let decimals = self.precision.unwrap_or(6).saturating_sub(1);
        let (mantissa, exponent) = self.scientific(magnitude, decimals);
        let is_fixed = (-4..=decimals as i64).contains(&exponent);
        let mut digits = if is_fixed { self.fixed(magnitude, (decimals as i64 - exponent) as usize) } else { mantissa };
        if !self.alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        if is_fixed { digits } else { format!("{digits}e{exponent:+03}") }
    }

    fn hexadecimal(self, magnitude: f64) -> String {
        const FRACTION_DIGITS: usize = 13;
        let (biased, fraction) = ((magnitude.to_bits() >> 52) as i64, magnitude.to_bits() & ((1 << 52) - 1));
        let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
        let kept = self.precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
        let significand = (fraction | u64::from(biased > 0) << 52) as f64;
        let rounded = (significand / 16f64.powi((FRACTION_DIGITS - kept) as i32)).round_ties_even() as u64;
        let digits = format!("{rounded:0width$x}", width = kept + 1);
        let (whole, fraction) = digits.split_at(1);
        let fraction = match self.precision {
            Some(precision) => fraction.to_owned() + &"0".repeat(precision - kept),
            None => fraction.trim_end_matches('0').into(),
        };
        let point = if fraction.is_empty() && !self.alternate { "" } else { "." };
        format!("{whole}{point}{fraction}p{exponent:+}")
    }
}

//! Reading and writing numbers.

use std::cmp::Ordering;
use std::io::Write;
use std::rc::Rc;

use sandkeep_command::short_bytes;

use super::Value;

/// A double holds every decimal of this many digits.
const EXACT_DIGITS: usize = 15;

/// A number whose exponent is beyond this is zero or infinite.
const MAX_EXPONENT: u64 = 999_999_999;

/// A number as it was written, in the canonical form of the General Decimal Arithmetic specification.
pub struct Literal {
    /// The nearest double.
    pub number: f64,
    /// The text.
    pub text: Box<str>,
}

thread_local! {
    /// `0` as it was written. Negating it gives `0`, and negating a zero that was computed gives `-0`.
    static ZERO: Rc<Literal> = Rc::new(Literal { number: 0.0, text: "0".into() });
}

impl Literal {
    /// Whether this is the one literal that every written `0` shares.
    pub fn is_shared_zero(&self) -> bool {
        ZERO.with(|zero| std::ptr::eq(self, &**zero))
    }

    /// The same digits with the other sign.
    pub(super) fn negated(&self) -> Value {
        let text = match self.text.strip_prefix('-') {
            Some(magnitude) => magnitude.into(),
            None if self.number == 0.0 => self.text.clone(),
            None => format!("-{}", self.text).into(),
        };
        Value::Literal(Rc::new(Self { number: 0.0 - self.number, text }))
    }

    /// Orders two literals that round to one double.
    pub(super) fn break_tie(&self, other: &Self) -> Ordering {
        if self.text == other.text {
            return Ordering::Equal;
        }
        let magnitude = |literal: &Self| {
            let decimal = Scientific::parse(literal.text.trim_start_matches('-'))?;
            let digits = decimal.digits.trim_end_matches('0');
            (!digits.is_empty()).then(|| (decimal.leading_exponent(), digits.to_owned()))
        };
        let order = magnitude(self).cmp(&magnitude(other));
        if self.text.starts_with('-') { order.reverse() } else { order }
    }
}

/// A number as `digits` times ten to the `exponent`.
struct Scientific {
    digits: String,
    exponent: i64,
}

impl Scientific {
    fn parse(text: &str) -> Option<Self> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if digits.is_empty() || unsigned.is_empty() || !is_digits(&digits) || !is_digits(unsigned) {
            return None;
        }
        let exponent = i64::from(exponent.parse().unwrap_or(i32::MAX)) - fraction.len() as i64;
        let zeros = digits.bytes().take_while(|&digit| digit == b'0').count().min(digits.len() - 1);
        Some(Self { digits: digits[zeros..].to_owned(), exponent })
    }

    /// The power of ten of the first digit.
    fn leading_exponent(&self) -> i64 {
        self.exponent + self.digits.len() as i64 - 1
    }

    fn canonical(&self) -> String {
        match self.leading_exponent() {
            leading if self.exponent > 0 || leading < -6 => format!("{}E{leading:+}", with_point(&self.digits, 1)),
            leading => with_point(&self.digits, leading + 1),
        }
    }
}

/// Puts the decimal point after `point` digits, adding zeros where they are lacking.
fn with_point(digits: &str, point: i64) -> String {
    match usize::try_from(point) {
        Ok(point) if point >= digits.len() => format!("{digits:0<point$}"),
        Ok(point @ 1..) => format!("{}.{}", &digits[..point], &digits[point..]),
        _ => format!("0.{}{digits}", "0".repeat(point.unsigned_abs() as usize)),
    }
}

/// Reads a number that has few digits, no exponent, and prints as it is written.
#[inline]
fn parse_plain(bytes: &[u8]) -> Option<f64> {
    let digits = bytes.strip_prefix(b"-").unwrap_or(bytes);
    if digits.len() > EXACT_DIGITS || !digits.last()?.is_ascii_digit() {
        return None;
    }
    let (mut mantissa, mut divisor) = (0_u64, 0_u64);
    for &byte in digits {
        match byte {
            b'0'..=b'9' => (mantissa, divisor) = (mantissa * 10 + u64::from(byte - b'0'), divisor * 10),
            b'.' if divisor == 0 => divisor = 1,
            _ => return None,
        }
    }
    let magnitude = mantissa as f64 / divisor.max(1) as f64;
    let prints_alike = divisor == 0 || (mantissa % 10 != 0 && magnitude >= 1e-4);
    prints_alike.then_some(if digits.len() < bytes.len() { -magnitude } else { magnitude })
}

/// Reads a number as jq does, which is more lenient than JSON.
#[inline]
pub fn parse_number(bytes: &[u8]) -> Option<Value> {
    if bytes == b"0" {
        return Some(Value::Literal(ZERO.with(Rc::clone)));
    }
    parse_plain(bytes).map(Value::Number).or_else(|| parse_literal(str::from_utf8(bytes).ok()?))
}

/// Whether a number is plainly in its canonical form already, as prices such as `12.50` and long ids are.
fn is_canonical(number: &str) -> bool {
    let digits = number.strip_prefix('-').unwrap_or(number).as_bytes();
    matches!(digits, [b'1'..=b'9', .., b'0'..=b'9']) && digits.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.'))
}

fn parse_literal(text: &str) -> Option<Value> {
    let number: f64 = text.parse().ok()?;
    if is_canonical(text) {
        return Some(Value::Literal(Rc::new(Literal { number, text: text.into() })));
    }
    Some(match Scientific::parse(text.trim_start_matches(['+', '-'])) {
        Some(decimal) if decimal.leading_exponent().unsigned_abs() <= MAX_EXPONENT => {
            let sign = if text.starts_with('-') { "-" } else { "" };
            Value::Literal(Rc::new(Literal { number, text: [sign, &decimal.canonical()].concat().into() }))
        }
        _ => Value::Number(number),
    })
}

/// Writes a double in the fewest digits that read back as it. JSON has no NaN or infinity, so these become `null` and
/// the largest double.
pub fn write_number(out: &mut Vec<u8>, number: f64) {
    if number.is_nan() {
        return out.extend_from_slice(b"null");
    }
    if number.is_sign_negative() {
        out.push(b'-');
    }
    let magnitude = number.abs().min(f64::MAX);
    if magnitude < 1e15 && magnitude == magnitude as i64 as f64 {
        short_bytes::extend(out, itoa::Buffer::new().format(magnitude as i64).as_bytes());
    } else if (1e-4..1e15).contains(&magnitude) {
        short_bytes::extend(out, zmij::Buffer::new().format_finite(magnitude).as_bytes());
    } else if let Some(decimal) = Scientific::parse(&format!("{magnitude:e}")) {
        _ = match decimal.leading_exponent() {
            leading if leading < -4 || decimal.exponent > 15 => {
                write!(out, "{}e{leading:+03}", with_point(&decimal.digits, 1))
            }
            leading => write!(out, "{}", with_point(&decimal.digits, leading + 1)),
        };
    }
}

//! How bc prints: numbers in any base, and long lines wrapped with a backslash.

use std::fmt::Write;

use num_bigint::{BigInt, BigUint};
use num_traits::{Signed, Zero};
use sandkeep_command::{Context, Result};
use sandkeep_runtime::poll;

use super::decimal::{Decimal, power_of_ten};

/// The length of a wrapped line, with its backslash and newline.
const DEFAULT_LINE_LENGTH: usize = 70;

pub struct Printer<'a> {
    cx: &'a Context,
    column: usize,
    /// How many bytes fit before the backslash.
    width: usize,
}

impl<'a> Printer<'a> {
    pub fn new(cx: &'a Context) -> Self {
        let setting = cx.process.variable("BC_LINE_LENGTH").and_then(|text| text.parse().ok());
        let length = match setting {
            Some(0) => usize::MAX,
            Some(length @ 3..) => length,
            _ => DEFAULT_LINE_LENGTH,
        };
        Self { cx, column: 0, width: length - 2 }
    }

    pub fn write(&mut self, text: &[u8]) {
        let mut buffer = self.cx.out.buffer();
        for &byte in text {
            if byte != b'\n' && self.column == self.width {
                buffer.extend_from_slice(b"\\\n");
                self.column = 0;
            }
            buffer.push(byte);
            self.column = if byte == b'\n' { 0 } else { self.column + 1 };
        }
    }
}

/// Spells `value` with at least `count` digits. Past base 16, each is a space and a decimal number.
fn spell(mut value: BigUint, base: u32, count: usize) -> Result<String> {
    if base <= 16 {
        let digits = if value.is_zero() { String::new() } else { value.to_str_radix(base).to_ascii_uppercase() };
        return Ok("0".repeat(count.saturating_sub(digits.len())) + &digits);
    }
    let (mut digits, width) = (Vec::new(), (base - 1).to_string().len());
    while !value.is_zero() || digits.len() < count {
        poll()?;
        digits.push(&value % base);
        value /= base;
    }
    Ok(digits.iter().rev().fold(String::new(), |mut text, digit| {
        _ = write!(text, " {digit:0width$}");
        text
    }))
}

/// A number in a base. It has no zero before the point, and as many digits after it as its scale needs.
pub fn format(number: &Decimal, base: u32) -> Result<String> {
    if number.digits.is_zero() {
        return Ok("0".into());
    }
    let (one, magnitude) = (power_of_ten(number.scale), number.digits.abs());
    let sign = if number.digits.is_negative() { "-" } else { "" };
    let whole = spell((&magnitude / &one).into_parts().1, base, 0)?;
    if number.scale == 0 {
        return Ok(format!("{sign}{whole}"));
    }
    let mut count = (f64::from(number.scale) / f64::from(base).log10()) as u32;
    while BigInt::from(base).pow(count) < one {
        count += 1;
    }
    let fraction = magnitude % &one * BigInt::from(base).pow(count) / one;
    Ok(format!("{sign}{whole}.{}", spell(fraction.into_parts().1, base, count as usize)?.trim_start()))
}

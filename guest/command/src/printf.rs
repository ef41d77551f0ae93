//! How one conversion of C's `printf` lays out its argument. Each command with a format finds the conversions and their
//! arguments in its own way, and writes them with this.

mod floats;

use crate::short_bytes;

/// What stands between a `%` and its letter.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// `-`: the padding comes last.
    pub is_left: bool,
    /// `0`: a number is padded with zeros.
    pub uses_zeros: bool,
    /// `#`: octal and hexadecimal numbers have their prefix, and fractions always have a point.
    pub is_alternate: bool,
    /// `+` or a space: what stands before a signed number that is not negative.
    pub positive_sign: &'static str,
    /// The least length of the field.
    pub width: usize,
    /// The number after the point.
    pub precision: Option<usize>,
}

/// Takes decimal digits off the front of `format`. No digits are 0, and a number past `most` is `most`.
#[inline]
pub fn take_number(format: &mut &[u8], most: usize) -> usize {
    let mut number = 0_usize;
    while let [digit @ b'0'..=b'9', rest @ ..] = *format {
        number = number.saturating_mul(10).saturating_add(usize::from(digit - b'0')).min(most);
        *format = rest;
    }
    number
}

impl Layout {
    /// Takes the flags off the front of `format`.
    #[inline]
    pub fn take_flags(format: &mut &[u8]) -> Self {
        let mut layout = Self::default();
        while let [flag, rest @ ..] = *format {
            match flag {
                b'-' => layout.is_left = true,
                b'0' => layout.uses_zeros = true,
                b'#' => layout.is_alternate = true,
                b'+' => layout.positive_sign = "+",
                b' ' if layout.positive_sign.is_empty() => layout.positive_sign = " ",
                // The only locale has no separator for thousands, so `'` changes nothing.
                b' ' | b'\'' => {}
                _ => break,
            }
            *format = rest;
        }
        layout
    }

    /// Takes the flags, the width and the precision off the front of `format`. Neither number passes `most`.
    pub fn take(format: &mut &[u8], most: usize) -> Self {
        let mut layout = Self::take_flags(format);
        layout.width = take_number(format, most);
        if let [b'.', rest @ ..] = *format {
            *format = rest;
            layout.precision = Some(take_number(format, most));
        }
        layout
    }

    /// The sign of a signed number.
    #[inline]
    pub fn sign(self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.positive_sign }
    }

    /// Writes a number's sign or prefix and then its digits, in the width.
    #[inline]
    pub fn pad_number(self, prefix: &str, digits: &[u8], out: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + digits.len());
        let (before, zeros, after) = match (self.is_left, self.uses_zeros) {
            (true, _) => (0, 0, padding),
            (false, true) => (0, padding, 0),
            (false, false) => (padding, 0, 0),
        };
        short_bytes::fill(out, b' ', before);
        short_bytes::extend(out, prefix.as_bytes());
        short_bytes::fill(out, b'0', zeros);
        short_bytes::extend(out, digits);
        short_bytes::fill(out, b' ', after);
    }

    /// Writes text that counts as `length` characters, in the width.
    #[inline]
    pub fn pad_characters(self, text: &[u8], length: usize, out: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(length);
        let (before, after) = if self.is_left { (0, padding) } else { (padding, 0) };
        short_bytes::fill(out, b' ', before);
        short_bytes::extend(out, text);
        short_bytes::fill(out, b' ', after);
    }

    /// Writes all of `text`, in a width of bytes.
    pub fn pad(self, text: &[u8], out: &mut Vec<u8>) {
        self.pad_characters(text, text.len(), out);
    }

    /// Writes as `%s` does, where the precision is the most bytes.
    pub fn write_text(self, text: impl AsRef<[u8]>, out: &mut Vec<u8>) {
        let text = text.as_ref();
        self.pad(self.precision.and_then(|most| text.get(..most)).unwrap_or(text), out);
    }

    /// Writes an integer's digits, of which the precision is the fewest. A precision turns off the flag `0`.
    pub fn write_digits(self, prefix: &str, digits: &str, out: &mut Vec<u8>) {
        let Some(fewest) = self.precision else { return self.pad_number(prefix, digits.as_bytes(), out) };
        let widened = "0".repeat(fewest.saturating_sub(digits.len())) + digits;
        Self { uses_zeros: false, ..self }.pad_number(prefix, widened.as_bytes(), out);
    }

    /// Writes as `%d` does, or as `%o`, `%u`, `%x` or `%X` if `letter` is one of those. They show no sign.
    pub fn write_integer(self, letter: u8, value: impl Into<i128>, out: &mut Vec<u8>) {
        let value = value.into();
        let magnitude = value.unsigned_abs();
        let digits = match letter {
            _ if value == 0 && self.precision == Some(0) => String::new(),
            b'o' => format!("{magnitude:o}"),
            b'x' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let starts_with_zero = digits == "0" || self.precision.is_some_and(|fewest| fewest > digits.len());
        let prefix = match letter {
            b'o' if self.is_alternate && !starts_with_zero => "0",
            b'x' if self.is_alternate && value != 0 => "0x",
            b'X' if self.is_alternate && value != 0 => "0X",
            b'o' | b'u' | b'x' | b'X' => "",
            _ => self.sign(value < 0),
        };
        self.write_digits(prefix, &digits, out);
    }
}

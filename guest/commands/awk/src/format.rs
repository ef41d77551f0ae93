//! `printf` formats.

mod numbers;

use sandkeep_command::printf::{self, Layout};
use sandkeep_command::short_bytes;

use crate::fault::{Result, fail};
use crate::text::{Encoding, MAX_STRING_BYTES, check_length};
use crate::value::{Scalar, Value};

/// The first value of `CONVFMT` and `OFMT`.
pub const DEFAULT_FRACTION_FORMAT: &str = "%.6g";

/// The string value of a number that is not a small integer.
pub fn number_to_string(number: f64, fraction_format: &[u8]) -> Vec<u8> {
    let pattern: &[u8] = if number.is_finite() && number.fract() != 0.0 { fraction_format } else { b"%d" };
    let mut output = Vec::with_capacity(24);
    // A format with `%s` converts by the default one, so this recurses once at most.
    let formatter = Formatter { fraction_format: DEFAULT_FRACTION_FORMAT.as_bytes(), encoding: Encoding::Utf8 };
    match formatter.write(pattern, &[Value::Number(number)], &mut output) {
        Ok(()) => output,
        Err(_) => number_to_string(number, formatter.fraction_format),
    }
}

fn is_conversion(letter: u8) -> bool {
    matches!(letter, b's' | b'c'..=b'g' | b'i' | b'o' | b'u' | b'x' | b'X' | b'E'..=b'G' | b'a' | b'A' | b'%')
}

/// What formatting depends on.
#[derive(Clone, Copy)]
pub struct Formatter<'a> {
    pub fraction_format: &'a [u8],
    pub encoding: Encoding,
}

/// What is left of a format and its arguments.
struct Cursor<'a> {
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn accept(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let (&byte, rest) = self.rest.split_first().filter(|(byte, _)| is_wanted(**byte))?;
        self.rest = rest;
        Some(byte)
    }

    #[inline(always)]
    fn digits(&mut self) -> usize {
        printf::take_number(&mut self.rest, MAX_STRING_BYTES + 1)
    }

    /// Reads the `2$` that names an argument.
    #[inline(always)]
    fn position(&mut self) -> Option<usize> {
        let (start, position) = (self.rest, self.digits());
        if position > 0 && self.accept(|byte| byte == b'$').is_some() {
            return Some(position - 1);
        }
        self.rest = start;
        None
    }

    #[inline(always)]
    fn argument(&mut self, position: Option<usize>) -> Result<Scalar<'a>> {
        self.next += usize::from(position.is_none());
        match self.arguments.get(position.unwrap_or_else(|| self.next - 1)) {
            Some(argument) => Ok(argument.scalar()),
            None => fail!("not enough arguments to satisfy format string"),
        }
    }

    /// Reads a width or a precision, and says whether it is negative.
    #[inline(always)]
    fn amount(&mut self) -> Result<(usize, bool)> {
        let (amount, is_negative) = if self.accept(|byte| byte == b'*').is_some() {
            let position = self.position();
            let number = self.argument(position)?.number();
            (number.abs() as usize, number <= -1.0)
        } else {
            (self.digits(), false)
        };
        check_length(amount).map(|()| (amount, is_negative))
    }

    #[inline(always)]
    fn layout(&mut self) -> Result<Layout> {
        let mut layout = Layout::take_flags(&mut self.rest);
        let (width, is_negative) = self.amount()?;
        layout.is_left |= is_negative;
        layout.width = width;
        if self.accept(|byte| byte == b'.').is_some() {
            let (precision, is_negative) = self.amount()?;
            layout.precision = (!is_negative).then_some(precision);
        }
        self.accept(|byte| matches!(byte, b'h' | b'l' | b'L' | b'j' | b'z' | b't'));
        Ok(layout)
    }
}

impl Formatter<'_> {
    /// Adds the formatted arguments to `output`.
    pub fn write(self, format: &[u8], arguments: &[Value], output: &mut Vec<u8>) -> Result {
        let mut cursor = Cursor { rest: format, arguments, next: 0 };
        while let Some(index) = cursor.rest.iter().position(|&byte| byte == b'%') {
            let (literal, conversion) = cursor.rest.split_at(index);
            short_bytes::extend(output, literal);
            cursor.rest = &conversion[1..];
            let (position, layout) = (cursor.position(), cursor.layout()?);
            match cursor.accept(is_conversion) {
                Some(b'%') => output.push(b'%'),
                Some(letter) => self.convert(letter, layout, cursor.argument(position)?, output),
                None => output.extend_from_slice(&conversion[..conversion.len() - cursor.rest.len()]),
            }
            check_length(output.len())?;
        }
        short_bytes::extend(output, cursor.rest);
        Ok(())
    }

    #[inline]
    fn convert(self, letter: u8, layout: Layout, argument: Scalar, output: &mut Vec<u8>) {
        let mut write_text = |text: &[u8], most: Option<usize>| {
            let text = &text[..most.map_or(text.len(), |most| self.encoding.offset(text, most))];
            let length = if layout.width > 0 { self.encoding.count(text) } else { 0 };
            layout.pad_characters(text, length, output);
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
            _ => numbers::write(layout, letter, argument.number(), output),
        }
    }
}

//! The `printf` formats of `seq`, `numfmt` and `csplit`, which have one directive, for a number.

use bstr::ByteSlice;
use sandkeep_command::printf::Layout;

/// Rust's formatting takes no greater precision.
const WIDEST: usize = 65_000;

/// A format with one directive.
pub struct NumberFormat {
    before: Vec<u8>,
    pub layout: Layout,
    letter: u8,
    after: Vec<u8>,
}

impl NumberFormat {
    /// Reads a format whose directive ends with one of `letters`.
    pub fn parse(text: &[u8], letters: &[u8]) -> Result<Self, String> {
        let invalid = |why: &str| Err(format!("format '{}' {why}", text.as_bstr()));
        let (before, Some(mut rest)) = until_directive(text) else { return invalid("has no % directive") };
        let layout = Layout::take(&mut rest, WIDEST + 1);
        let Some((&letter, rest)) = rest.strip_prefix(b"L").unwrap_or(rest).split_first() else {
            return invalid("ends in %");
        };
        if !letters.contains(&letter) {
            return invalid(&format!("has unknown %{} directive", char::from(letter)));
        }
        if layout.width.max(layout.precision.unwrap_or(0)) > WIDEST {
            return invalid("is too wide");
        }
        let (after, None) = until_directive(rest) else { return invalid("has too many % directives") };
        Ok(Self { before, layout, letter, after })
    }

    /// Adds the whole format, for a directive such as `%f`.
    pub fn write_float(&self, number: f64, out: &mut Vec<u8>) {
        self.around(out, |out| self.layout.write_float(self.letter, number, out));
    }

    /// Adds the whole format, for a directive such as `%d`.
    pub fn write_integer(&self, number: u64, out: &mut Vec<u8>) {
        self.around(out, |out| self.layout.write_integer(self.letter, number, out));
    }

    /// Adds the whole format, with a number that is spelled out already padded in the directive's place.
    pub fn write_spelled(&self, number: &str, out: &mut Vec<u8>) {
        let (sign, digits) = number.split_at(usize::from(number.starts_with(['-', '+', ' '])));
        self.around(out, |out| self.layout.pad_number(sign, digits.as_bytes(), out));
    }

    fn around(&self, out: &mut Vec<u8>, write_number: impl FnOnce(&mut Vec<u8>)) {
        out.extend_from_slice(&self.before);
        write_number(out);
        out.extend_from_slice(&self.after);
    }
}

/// The text before the first directive, and what follows its `%`.
fn until_directive(mut format: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let mut text = Vec::new();
    loop {
        format = match format {
            [] => return (text, None),
            [b'%', b'%', rest @ ..] => {
                text.push(b'%');
                rest
            }
            [b'%', rest @ ..] => return (text, Some(rest)),
            [byte, rest @ ..] => {
                text.push(*byte);
                rest
            }
        };
    }
}

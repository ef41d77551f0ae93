//! The `%` directives and backslash escapes in the formats of `stat`, `find` and `hexdump`.

/// No field is wider, so that a format cannot ask for all memory.
const MAX_WIDTH: usize = 1 << 16;

/// What stands between a `%` and its letter.
#[derive(Clone, Default)]
pub struct Directive {
    flags: Vec<u8>,
    pub width: usize,
    pub precision: Option<usize>,
}

/// Takes up to `most` digits off the front of `rest`.
fn digits(rest: &mut &[u8], radix: u32, most: usize) -> Option<usize> {
    let values = rest.iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    let (count, value) = values
        .fold((0, 0), |(count, value), digit| (count + 1, (value * radix as usize + digit as usize).min(MAX_WIDTH)));
    *rest = &rest[count..];
    (count > 0).then_some(value)
}

/// Takes what follows a backslash off the front of `rest`, and gives the byte that it stands for.
pub fn escape(rest: &mut &[u8]) -> u8 {
    if let Some(value) = digits(rest, 8, 3) {
        return value as u8;
    }
    let Some((&letter, mut tail)) = rest.split_first() else { return b'\\' };
    let byte = match memchr::memchr(letter, b"abefnrtv\\\"") {
        Some(index) => Some(b"\x07\x08\x1b\x0c\n\r\t\x0b\\\""[index]),
        None if letter == b'x' => digits(&mut tail, 16, 2).map(|value| value as u8),
        None => None,
    };
    byte.inspect(|_| *rest = tail).unwrap_or(b'\\')
}

/// The letter of the C escape for a control character.
pub fn escape_letter(byte: u8) -> Option<char> {
    byte.checked_sub(7).and_then(|index| "abtnvfr".chars().nth(index.into()))
}

impl Directive {
    /// Takes flags, width and precision off the front of `rest`.
    pub fn parse(rest: &mut &[u8]) -> Self {
        let (flags, tail) = rest.split_at(rest.iter().take_while(|byte| b"-+ #0'".contains(byte)).count());
        *rest = tail;
        let (width, mut precision) = (digits(rest, 10, usize::MAX).unwrap_or(0), None);
        if let [b'.', tail @ ..] = *rest {
            *rest = tail;
            precision = Some(digits(rest, 10, usize::MAX).unwrap_or(0));
        }
        Self { flags: flags.to_vec(), width, precision }
    }

    /// Writes `text` padded to the width.
    pub fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        let padding = vec![b' '; self.width.saturating_sub(text.len())];
        out.extend(if self.flags.contains(&b'-') { [text, &padding] } else { [&padding, text] }.concat());
    }

    /// Writes as `%s` does.
    pub fn text(&self, text: impl AsRef<[u8]>, out: &mut Vec<u8>) {
        let text = text.as_ref();
        self.pad(&text[..text.len().min(self.precision.unwrap_or(usize::MAX))], out);
    }

    /// Writes as `%d`, `%o`, `%x` or `%X` does.
    pub fn number(&self, value: impl Into<i128>, conversion: u8, out: &mut Vec<u8>) {
        let (value, has) = (value.into(), |flag| self.flags.contains(&flag));
        let (prefix, digits) = match conversion {
            b'o' => (if has(b'#') && value != 0 { "0" } else { "" }, format!("{value:o}")),
            b'x' => (if has(b'#') && value != 0 { "0x" } else { "" }, format!("{value:x}")),
            b'X' => (if has(b'#') && value != 0 { "0X" } else { "" }, format!("{value:X}")),
            _ if value < 0 => ("-", value.unsigned_abs().to_string()),
            _ => (if has(b'+') { "+" } else { "" }, value.to_string()),
        };
        let filled = if has(b'0') && !has(b'-') { self.width.saturating_sub(prefix.len()) } else { 0 };
        let zeros = "0".repeat(self.precision.unwrap_or(filled).saturating_sub(digits.len()));
        self.pad(format!("{prefix}{zeros}{digits}").as_bytes(), out);
    }
}

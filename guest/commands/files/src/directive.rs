//! The `%` directives and backslash escapes in the formats of `stat`, `find` and `hexdump`.

use sandkeep_command::printf::Layout;

/// No field is wider, so that a format cannot ask for all memory.
const MAX_WIDTH: usize = 1 << 16;

/// Takes a directive's flags, width and precision off the front of `rest`.
pub fn take_layout(rest: &mut &[u8]) -> Layout {
    Layout::take(rest, MAX_WIDTH)
}

/// Takes up to `most` digits off the front of `rest`.
fn digits(rest: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let values = rest.iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    let (count, value) = values.fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit));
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

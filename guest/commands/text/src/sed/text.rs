//! Escapes in a script's texts, and in what `l` prints.

use bstr::ByteSlice;

/// The byte that an escape such as `\t` or `\x41` stands for, given what follows the backslash; and the rest.
pub fn escaped_byte(text: &[u8]) -> Option<(u8, &[u8])> {
    let (radix, most) = match text {
        [b'c', letter, rest @ ..] => return Some((letter.to_ascii_uppercase() ^ 64, rest)),
        [b'd', ..] => (10, 3),
        [b'o', ..] => (8, 3),
        [b'x', ..] => (16, 2),
        [b'b', ..] | [] => return None,
        [letter, rest @ ..] => return Some((7 + b"abtnvfr".find_byte(*letter)? as u8, rest)),
    };
    let length = text[1..].iter().take(most).take_while(|&&digit| char::from(digit).is_digit(radix)).count();
    Some((u32::from_str_radix(text[1..=length].to_str().ok()?, radix).ok()? as u8, &text[1 + length..]))
}

/// Replaces the escapes that stand for bytes. Other backslashes stay in a pattern, and go from plain text.
pub fn unescape(mut text: &[u8], is_pattern: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((before, after)) = text.split_once_str("\\") {
        bytes.extend_from_slice(before);
        let (byte, rest) = escaped_byte(after).map_or((None, after), |(byte, rest)| (Some(byte), rest));
        if is_pattern && byte.is_none_or(|byte| byte == b'\\') {
            bytes.push(b'\\');
        }
        text = rest;
        bytes.extend(byte.or_else(|| text.split_off_first().copied()));
    }
    bytes.extend_from_slice(text);
    bytes
}

/// `text` with every byte visible, in lines of `width` that `end` ends.
pub fn list(text: &[u8], width: usize, end: u8) -> Vec<u8> {
    let (mut out, mut column) = (Vec::new(), 0);
    for &byte in text {
        let shown = match byte {
            b'\\' => "\\\\".into(),
            7..=13 => format!("\\{}", char::from(b"abtnvfr"[usize::from(byte - 7)])),
            b' '..=b'~' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        if width > 0 && column + shown.len() >= width {
            out.extend([b'\\', end]);
            column = 0;
        }
        column += shown.len();
        out.extend(shown.bytes());
    }
    out.extend([b'$', end]);
    out
}

/// The characters of `text`, in which a byte that is not UTF-8 is one too.
pub fn characters(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..sandkeep_pattern::character_length(text)))
}

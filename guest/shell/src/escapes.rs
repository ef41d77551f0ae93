//! Backslash escapes, in their four slightly different dialects.

/// Where an escape stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `$'…'`.
    DollarQuotes,
    /// `echo -e`.
    Echo,
    /// The format of `printf`.
    Format,
    /// An argument of `printf %b`.
    Argument,
}

/// Decodes `text` as a shell string, which ends at a NUL.
pub fn decode_string(text: &[u8], dialect: Dialect) -> Vec<u8> {
    let mut decoded = Vec::new();
    decode(text, dialect, &mut decoded);
    decoded.truncate(memchr::memchr(0, &decoded).unwrap_or(decoded.len()));
    decoded
}

/// Adds the decoded `text` to `output`, and says whether to go on: `\c` asks to print no more.
pub fn decode(mut text: &[u8], dialect: Dialect, output: &mut Vec<u8>) -> bool {
    while let Some(index) = memchr::memchr(b'\\', text) {
        output.extend_from_slice(&text[..index]);
        text = &text[index + 1..];
        if text.starts_with(b"c") && matches!(dialect, Dialect::Echo | Dialect::Argument) {
            return false;
        }
        text = &text[decode_one(text, dialect, output)..];
    }
    output.extend_from_slice(text);
    true
}

/// The value and the number of up to `most` digits at the start of `text`.
fn digits(text: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let values = text.iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    values.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

/// Decodes the escape whose backslash comes just before `text`, and says how much of `text` it took.
pub fn decode_one(text: &[u8], dialect: Dialect, output: &mut Vec<u8>) -> usize {
    let prints = matches!(dialect, Dialect::Echo | Dialect::Argument);
    let (byte, length) = match text {
        [b'a', ..] => (7, 1),
        [b'b', ..] => (8, 1),
        [b'e' | b'E', ..] => (27, 1),
        [b'f', ..] => (12, 1),
        [b'n', ..] => (b'\n', 1),
        [b'r', ..] => (b'\r', 1),
        [b't', ..] => (b'\t', 1),
        [b'v', ..] => (11, 1),
        [b'\\', ..] => (b'\\', 1),
        [byte @ (b'\'' | b'"' | b'?'), ..] if !prints => (*byte, 1),
        [first @ b'0'..=b'7', ..] if *first == b'0' || dialect != Dialect::Echo => {
            let (value, count) = digits(text, 8, if prints && *first == b'0' { 4 } else { 3 });
            (value as u8, count)
        }
        [b'x', first, ..] if first.is_ascii_hexdigit() => {
            let (value, count) = digits(&text[1..], 16, 2);
            (value as u8, count + 1)
        }
        [letter @ (b'u' | b'U'), first, ..] if first.is_ascii_hexdigit() => {
            let (value, count) = digits(&text[1..], 16, if *letter == b'u' { 4 } else { 8 });
            let character = char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER);
            output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return count + 1;
        }
        [b'c', b'\\', b'\\', ..] if dialect == Dialect::DollarQuotes => (28, 3),
        [b'c', b'?', ..] if dialect == Dialect::DollarQuotes => (127, 2),
        [b'c', byte, ..] if dialect == Dialect::DollarQuotes => (byte & 31, 2),
        _ => (b'\\', 0),
    };
    output.push(byte);
    length
}

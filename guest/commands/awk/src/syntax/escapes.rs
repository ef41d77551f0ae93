//! Backslash escapes in strings.

/// Reads the escape that follows a backslash, if it stands for a character, adds that to `output`, and gives its length.
pub fn push_escape(rest: &[u8], output: &mut Vec<u8>) -> Option<usize> {
    let digits = |from: usize, radix: u32, most: usize| {
        let values = rest[from..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (value, end) = values.fold((0, from), |(value, end), digit| (value * radix + digit, end + 1));
        (end > from).then_some((value, end))
    };
    let (code, length) = match rest.first()? {
        b'a' => (7, 1),
        b'b' => (8, 1),
        b't' => (9, 1),
        b'n' => (10, 1),
        b'v' => (11, 1),
        b'f' => (12, 1),
        b'r' => (13, 1),
        b'0'..=b'7' => digits(0, 8, 3)?,
        b'x' => digits(1, 16, 2)?,
        b'u' => {
            let (code, length) = digits(1, 16, 8)?;
            output.extend_from_slice(char::from_u32(code).unwrap_or('?').encode_utf8(&mut [0; 4]).as_bytes());
            return Some(length);
        }
        _ => return None,
    };
    output.push(code as u8);
    Some(length)
}

/// Replaces the escapes of a string constant or a command-line value. An unknown escape loses its backslash.
pub fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut output = Vec::with_capacity(text.len());
    while let Some(index) = memchr::memchr(b'\\', text) {
        output.extend_from_slice(&text[..index]);
        text = &text[index + 1..];
        let length = push_escape(text, &mut output).unwrap_or_else(|| {
            if text.first() != Some(&b'\n') {
                output.push(*text.first().unwrap_or(&b'\\'));
            }
            text.len().min(1)
        });
        text = &text[length..];
    }
    output.extend_from_slice(text);
    output
}

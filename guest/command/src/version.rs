//! The order of `sort -V` and `ls -v`, as keys whose bytes compare in that order.

use bstr::ByteSlice;

/// Adds the key of a name. Hidden names come first, and extensions such as `.tar.gz` only break ties. No key begins
/// another, so keys can be joined and inverted.
pub fn add_key(name: &[u8], out: &mut Vec<u8>) {
    out.push(match name {
        b"" => 0,
        b"." => 1,
        b".." => 2,
        [b'.', ..] => 3,
        _ => 4,
    });
    let mut stem = name;
    while let Some((before, [first, rest @ ..])) = stem.rsplit_once_str(".")
        && (first.is_ascii_alphabetic() || *first == b'~')
        && rest.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'~')
    {
        stem = before;
    }
    add_parts(stem, out);
    add_parts(name, out);
}

/// Adds words and numbers in turn. A tilde sorts before the end of a word, and letters before other bytes.
fn add_parts(mut text: &[u8], out: &mut Vec<u8>) {
    const WORD_END: u8 = 1;
    loop {
        for &byte in take(&mut text, |byte| !byte.is_ascii_digit()) {
            match byte {
                b'~' => out.push(0),
                _ if byte.is_ascii_alphabetic() => out.push(byte),
                _ => out.extend([255, byte]),
            }
        }
        out.push(WORD_END);
        take(&mut text, |byte| *byte == b'0');
        let digits = take(&mut text, u8::is_ascii_digit);
        out.push(digits.len().min(255) as u8);
        if digits.len() >= 255 {
            out.extend((digits.len() as u32).to_be_bytes());
        }
        out.extend_from_slice(digits);
        if text.is_empty() {
            return out.push(WORD_END);
        }
    }
}

fn take<'a>(text: &mut &'a [u8], is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| is_wanted(byte)).count());
    taken
}

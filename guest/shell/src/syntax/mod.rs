//! From source text to a tree, and back.

mod compound;
mod condition;
mod parameter;
mod parser;
pub mod print;
mod simple;
mod tree;
mod word;

pub use condition::{is_binary_test, is_unary_test};
pub use parser::{Aliases, Parser, RESERVED_WORDS};
pub use tree::*;

/// The length of the variable name at the start of `text`.
pub fn name_length(text: &[u8]) -> usize {
    if text.first().is_none_or(u8::is_ascii_digit) {
        return 0;
    }
    text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()
}

/// `text` as a variable name, if it is one.
pub fn as_name(text: &[u8]) -> Option<&str> {
    str::from_utf8(text).ok().filter(|_| !text.is_empty() && name_length(text) == text.len())
}

/// The index of the `]` that closes the `[` at the start of `text`.
pub fn closing_bracket(text: &[u8]) -> Option<usize> {
    let (mut depth, mut index) = (0, 0);
    while let Some(&byte) = text.get(index) {
        match byte {
            b'\\' => index += 1,
            b'\'' | b'"' => index += memchr::memchr(byte, &text[index + 1..]).map_or(0, |length| length + 1),
            b'[' => depth += 1,
            b']' if depth == 1 => return Some(index),
            b']' => depth -= 1,
            _ => {}
        }
        index += 1;
    }
    None
}

/// Splits `name` or `name[subscript]`.
pub fn split_reference(text: &[u8]) -> Option<(&str, Option<&[u8]>)> {
    let (name, rest) = text.split_at(name_length(text));
    match rest {
        [] => Some((as_name(name)?, None)),
        [b'[', subscript @ .., b']'] if !subscript.is_empty() => Some((as_name(name)?, Some(subscript))),
        _ => None,
    }
}

/// If `text` starts with `name=`, `name+=` or `name[…]=`, the index of that equals sign.
pub fn assignment_sign(text: &[u8]) -> Option<usize> {
    let mut index = Some(name_length(text)).filter(|length| *length > 0)?;
    if text.get(index) == Some(&b'[') {
        index += closing_bracket(&text[index..])? + 1;
    }
    index += usize::from(text.get(index) == Some(&b'+'));
    (text.get(index) == Some(&b'=')).then_some(index)
}

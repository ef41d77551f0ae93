//! Steps through text in which a byte that is not part of valid UTF-8 counts as a character of its own.

/// The first character, if it is valid, and its length.
#[inline]
pub(crate) fn first(text: &[u8]) -> (Option<char>, usize) {
    match bstr::decode_utf8(text) {
        (None, length) => (None, length.min(1)),
        valid => valid,
    }
}

/// The last character, if it is valid, and its length.
#[inline]
pub(crate) fn last(text: &[u8]) -> (Option<char>, usize) {
    match bstr::decode_last_utf8(text) {
        (None, length) => (None, length.min(1)),
        valid => valid,
    }
}

/// As [`first`], or with `is_bytewise` the first byte as the character of its number.
#[inline]
pub(crate) fn first_of(text: &[u8], is_bytewise: bool) -> (Option<char>, usize) {
    if is_bytewise { (text.first().map(|&byte| byte.into()), text.len().min(1)) } else { first(text) }
}

/// As [`last`], or with `is_bytewise` the last byte as the character of its number.
#[inline]
pub(crate) fn last_of(text: &[u8], is_bytewise: bool) -> (Option<char>, usize) {
    if is_bytewise { (text.last().map(|&byte| byte.into()), text.len().min(1)) } else { last(text) }
}

/// How far to step past an empty match at the start of `text`: its first character's length, and at least 1.
#[inline]
pub fn character_length(text: &[u8]) -> usize {
    first(text).1.max(1)
}

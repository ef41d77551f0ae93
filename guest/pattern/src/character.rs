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

/// How far to step past an empty match at the start of `text`: its first character's length, and at least 1.
#[inline]
pub fn character_length(text: &[u8]) -> usize {
    first(text).1.max(1)
}

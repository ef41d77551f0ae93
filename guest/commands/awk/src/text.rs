//! A string that is cheap to make and to clone.

use std::cell::{Cell, RefCell};
use std::ops::{Deref, Range};
use std::rc::Rc;

use bstr::ByteSlice;
use sandkeep_command::short_bytes;
use sandkeep_pattern::character_length;

use crate::fault::{Result, fail};

const INLINE_BYTES: usize = 14;

/// A long string that is not ASCII remembers where every so many characters end.
const CHARACTERS_PER_MARK: usize = 32;

/// The longest string that a program may build. A longer one would exhaust the guest's memory.
pub const MAX_STRING_BYTES: usize = 1 << 28;

/// Fails if a string of this length is too long.
#[inline]
pub fn check_length(length: usize) -> Result {
    if length > MAX_STRING_BYTES {
        fail!("a string would be longer than {MAX_STRING_BYTES} bytes");
    }
    Ok(())
}

/// The bytes of a long string.
#[derive(Clone)]
pub struct Buffer {
    bytes: Vec<u8>,
    /// Remembered, so that a loop over a long string's characters is not quadratic.
    is_ascii: Cell<Option<bool>>,
    /// For the same reason, the offset after each [`CHARACTERS_PER_MARK`] characters, as far as they have been needed.
    marks: RefCell<Vec<u32>>,
}

impl Buffer {
    /// The last marked place that is no more than `characters` into the string, in characters and in bytes.
    fn mark_before(&self, characters: usize) -> (usize, usize) {
        let (mut marks, wanted) = (self.marks.borrow_mut(), characters / CHARACTERS_PER_MARK);
        while marks.len() < wanted {
            let last = marks.last().map_or(0, |&mark| mark as usize);
            let next = last + Encoding::Utf8.offset(&self.bytes[last..], CHARACTERS_PER_MARK);
            // Appending can complete a character at the very end, so no mark goes there.
            if next + size_of::<char>() > self.bytes.len() {
                break;
            }
            marks.push(next as u32);
        }
        let passed = wanted.min(marks.len());
        (passed * CHARACTERS_PER_MARK, marks[..passed].last().map_or(0, |&mark| mark as usize))
    }
}

/// Bytes that are mostly UTF-8. Short strings, as most fields are, need no allocation.
#[derive(Clone)]
pub enum Text {
    /// A length, and bytes of which those beyond it mean nothing.
    Inline(u8, [u8; INLINE_BYTES]),
    Shared(Rc<Buffer>),
}

impl Default for Text {
    #[inline]
    fn default() -> Self {
        Self::Inline(0, [0; INLINE_BYTES])
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline(length, bytes) => &bytes[..usize::from(*length)],
            Self::Shared(buffer) => &buffer.bytes,
        }
    }
}

impl From<&[u8]> for Text {
    #[inline(always)]
    fn from(source: &[u8]) -> Self {
        if source.len() > INLINE_BYTES {
            let mut copy = Vec::with_capacity(source.len());
            short_bytes::extend(&mut copy, source);
            return Self::shared(copy);
        }
        let mut content = [0; INLINE_BYTES];
        short_bytes::copy_short(source, &mut content);
        Self::Inline(source.len() as u8, content)
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        if bytes.len() <= INLINE_BYTES { bytes[..].into() } else { Self::shared(bytes) }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl Text {
    fn shared(bytes: Vec<u8>) -> Self {
        Self::Shared(Rc::new(Buffer { bytes, is_ascii: Cell::new(None), marks: RefCell::default() }))
    }

    /// A part of `source`. A short one is copied with what follows it, which takes no branch on its length.
    #[inline(always)]
    pub fn part(source: &[u8], part: Range<usize>) -> Self {
        match source[part.start..].first_chunk() {
            Some(bytes) if part.len() <= INLINE_BYTES => Self::Inline(part.len() as u8, *bytes),
            _ => source[part].into(),
        }
    }

    /// Adds `suffix`, in place unless the string is shared.
    pub fn append(&mut self, suffix: &[u8]) {
        match self {
            Self::Inline(..) => *self = [self, suffix].concat().into(),
            Self::Shared(buffer) => {
                let buffer = Rc::make_mut(buffer);
                short_bytes::extend(&mut buffer.bytes, suffix);
                buffer.is_ascii.update(|known| known.map(|was| was && suffix.is_ascii()));
            }
        }
    }

    /// Adds it to `output`. A short one is copied with its padding, which takes no branch on its length.
    #[inline(always)]
    pub fn add_to(&self, output: &mut Vec<u8>) {
        match self {
            Self::Inline(length, bytes) => {
                let end = output.len() + usize::from(*length);
                output.extend_from_slice(bytes);
                output.truncate(end);
            }
            Self::Shared(buffer) => short_bytes::extend(output, &buffer.bytes),
        }
    }

    /// Replaces the content, in the same allocation unless that is shared.
    #[inline]
    pub fn overwrite(&mut self, content: &[u8]) {
        if let Self::Shared(buffer) = self
            && let Some(buffer) = Rc::get_mut(buffer)
        {
            buffer.bytes.clear();
            short_bytes::extend(&mut buffer.bytes, content);
            buffer.is_ascii.set(None);
            buffer.marks.get_mut().clear();
        } else {
            *self = Self::shared(content.to_vec());
        }
    }

    /// A known place that is no more than `characters` into the string, in characters and in bytes.
    #[inline]
    fn place_before(&self, characters: usize, encoding: Encoding) -> (usize, usize) {
        match self {
            Self::Shared(buffer) if encoding == Encoding::Utf8 => buffer.mark_before(characters),
            _ => (0, 0),
        }
    }

    /// As [`Encoding::count`], in constant time once it has been asked.
    #[inline]
    pub fn count(&self, encoding: Encoding) -> usize {
        let (passed, start) = self.place_before(usize::MAX, encoding);
        passed + encoding.count(&self[start..])
    }

    /// As [`Encoding::offset`], in constant time once it has been asked.
    #[inline]
    pub fn offset(&self, characters: usize, encoding: Encoding) -> usize {
        let (passed, start) = self.place_before(characters, encoding);
        start + encoding.offset(&self[start..], characters - passed)
    }

    /// The string in upper or lower case.
    pub fn in_case(&self, upper: bool, encoding: Encoding) -> Self {
        match *self {
            Self::Inline(length, bytes) if bytes.is_ascii() && upper => {
                Self::Inline(length, bytes.map(|byte| byte.to_ascii_uppercase()))
            }
            Self::Inline(length, bytes) if bytes.is_ascii() => {
                Self::Inline(length, bytes.map(|byte| byte.to_ascii_lowercase()))
            }
            _ => encoding.change_case(self, upper).into(),
        }
    }

    /// Whether every byte is ASCII.
    #[inline]
    pub fn is_ascii(&self) -> bool {
        let Self::Shared(buffer) = self else { return self.iter().fold(0, |all, byte| all | byte).is_ascii() };
        let is_ascii = buffer.is_ascii.get().unwrap_or_else(|| buffer.bytes.is_ascii());
        buffer.is_ascii.set(Some(is_ascii));
        is_ascii
    }
}

/// What a character is.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Bytes,
}

impl Encoding {
    /// The simplest encoding that reads `text` as this one does.
    #[inline]
    pub fn narrowed(self, text: &Text) -> Self {
        if text.is_ascii() { Self::Bytes } else { self }
    }

    /// How many characters `text` has.
    #[inline]
    pub fn count(self, text: &[u8]) -> usize {
        if self == Self::Bytes || text.is_ascii() {
            return text.len();
        }
        text.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
    }

    /// How many bytes the first `characters` characters take, or all if there are fewer.
    #[inline]
    pub fn offset(self, text: &[u8], characters: usize) -> usize {
        if self == Self::Bytes || characters >= text.len() {
            return characters.min(text.len());
        }
        (0..characters).fold(0, |offset, _| (offset + character_length(&text[offset..])).min(text.len()))
    }

    /// `text` in upper or lower case, character for character.
    pub fn change_case(self, text: &[u8], upper: bool) -> Vec<u8> {
        if self == Self::Bytes || text.is_ascii() {
            return if upper { text.to_ascii_uppercase() } else { text.to_ascii_lowercase() };
        }
        let mut changed = Vec::with_capacity(text.len());
        for (start, end, character) in text.char_indices() {
            let other = match upper {
                true if character.to_uppercase().len() == 1 => character.to_uppercase().next(),
                true => None,
                false => character.to_lowercase().next(),
            };
            match other.filter(|&other| other != character) {
                Some(other) => changed.extend_from_slice(other.encode_utf8(&mut [0; 4]).as_bytes()),
                None => changed.extend_from_slice(&text[start..end]),
            }
        }
        changed
    }
}

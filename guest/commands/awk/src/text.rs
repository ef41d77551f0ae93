//! A string that is cheap to make and to clone.

use std::cell::Cell;
use std::ops::Deref;
use std::rc::Rc;

use bstr::ByteSlice;
use sandkeep_pattern::character_length;

use crate::fault::{Result, fail};

const INLINE_BYTES: usize = 14;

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
}

/// Bytes that are mostly UTF-8. Short strings, as most fields are, need no allocation.
#[derive(Clone)]
pub enum Text {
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

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline(length, bytes) => &bytes[..usize::from(*length)],
            Self::Shared(buffer) => &buffer.bytes,
        }
    }
}

impl From<&[u8]> for Text {
    #[inline]
    fn from(source: &[u8]) -> Self {
        // Copies of a fixed size are plain moves in WebAssembly, where any other is a call to the host.
        let (mut bytes, length) = ([0; INLINE_BYTES], source.len());
        match length {
            0 => {}
            1..4 => {
                [bytes[0], bytes[length / 2], bytes[length - 1]] = [source[0], source[length / 2], source[length - 1]]
            }
            4..8 => copy_ends::<4>(source, &mut bytes),
            8..=INLINE_BYTES => copy_ends::<8>(source, &mut bytes),
            _ => return Self::shared(source.to_vec()),
        }
        Self::Inline(length as u8, bytes)
    }
}

/// Copies between `N` and twice `N` bytes.
#[inline]
fn copy_ends<const N: usize>(source: &[u8], destination: &mut [u8]) {
    let tail = source.len() - N;
    destination[..N].copy_from_slice(&source[..N]);
    destination[tail..][..N].copy_from_slice(&source[tail..][..N]);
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
        Self::Shared(Rc::new(Buffer { bytes, is_ascii: Cell::new(None) }))
    }

    /// Adds `suffix`, in place unless the string is shared.
    pub fn append(&mut self, suffix: &[u8]) {
        match self {
            Self::Inline(..) => *self = [self, suffix].concat().into(),
            Self::Shared(buffer) => {
                let buffer = Rc::make_mut(buffer);
                buffer.bytes.extend_from_slice(suffix);
                buffer.is_ascii.update(|known| known.map(|was| was && suffix.is_ascii()));
            }
        }
    }

    /// Replaces the content, in the same allocation unless that is shared.
    #[inline]
    pub fn overwrite(&mut self, content: &[u8]) {
        if let Self::Shared(buffer) = self
            && let Some(buffer) = Rc::get_mut(buffer)
        {
            buffer.bytes.clear();
            buffer.bytes.extend_from_slice(content);
            buffer.is_ascii.set(None);
        } else {
            *self = content.into();
        }
    }

    /// Whether every byte is ASCII.
    pub fn is_ascii(&self) -> bool {
        let Self::Shared(buffer) = self else { return self.deref().is_ascii() };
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
        if self == Self::Bytes {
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

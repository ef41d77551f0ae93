//! Shared strings.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use sandkeep_command::short_bytes;

/// Below this length, copying a string costs less than a second allocation.
const SHORT_BYTES: usize = 128;

/// A shared string.
#[derive(Clone)]
pub enum Text {
    /// In one allocation.
    Fixed(Rc<str>),
    /// With room to grow, so that adding to a string again and again takes linear time.
    Growing(Rc<String>),
}

impl Text {
    /// This string followed by `tail`.
    pub fn append(mut self, tail: &str) -> Self {
        if let Self::Growing(shared) = &mut self
            && let Some(text) = Rc::get_mut(shared)
        {
            text.push_str(tail);
            return self;
        }
        [&*self, tail].concat().into()
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Fixed(text) => text,
            Self::Growing(text) => text,
        }
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        short_bytes::are_equal(self.as_bytes(), other.as_bytes())
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (**self).hash(hasher);
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Fixed(text.into())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        if text.len() < SHORT_BYTES { Self::Fixed(text.into()) } else { Self::Growing(Rc::new(text)) }
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned().into(), Self::from)
    }
}

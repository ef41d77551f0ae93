//! A piece of a file.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use crate::held::Held;

/// The length of each of a file's chunks but the last.
pub const CHUNK_BYTES: usize = 64 << 10;

/// Bytes that clones share until one of them changes. They count towards [`crate::held_bytes`], once.
#[derive(Clone, Debug)]
pub struct Chunk(Arc<Shared>);

#[derive(Clone, Debug)]
struct Shared {
    bytes: Vec<u8>,
    held: Held,
    digest: OnceLock<[u8; 32]>,
}

impl Chunk {
    /// Takes these bytes, and copies none.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Shared { held: Held::new(bytes.capacity() as u64), bytes, digest: OnceLock::new() }))
    }

    /// What `hash` makes of the bytes. It is remembered until they change, so all callers must hash alike.
    pub fn digest(&self, hash: impl FnOnce(&[u8]) -> [u8; 32]) -> [u8; 32] {
        *self.0.digest.get_or_init(|| hash(&self.0.bytes))
    }

    /// Whether the two share their memory.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn edit(&mut self, edit: impl FnOnce(&mut Vec<u8>)) {
        let Shared { bytes, held, digest } = Arc::make_mut(&mut self.0);
        edit(bytes);
        digest.take();
        if held.bytes() != bytes.capacity() as u64 {
            *held = Held::new(bytes.capacity() as u64);
        }
    }
}

impl Deref for Chunk {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl Serialize for Chunk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self)
    }
}

impl<'de> Deserialize<'de> for Chunk {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ByteBuf::deserialize(deserializer).map(|bytes| Self::new(bytes.into_vec()))
    }
}

//! Reads a snapshot as its bytes arrive, so that they need never be in memory twice.

use std::collections::{HashMap, VecDeque};
use std::io::Read;

use sandkeep_vfs::Chunk;

use super::envelope::{HEADER_BYTES, SNAPSHOT, Version};
use super::parts::{HEAD_ID, Keys, Kind, PartId, SALT_BYTES, Unsealer, split_record};
use super::{Snapshot, no_parts, v1};
use crate::Error;

/// After reading this much of the stretches, the memory that they took goes back to the system.
const RETURN_AFTER_BYTES: usize = 64 << 20;

/// A snapshot that is being opened. Its bytes can be split anywhere, and its parts can come in any order.
pub struct Opening {
    key: Vec<u8>,
    /// What has come and has not been opened. A snapshot of version 1 stays here whole.
    unread: Vec<u8>,
    /// `None` until the salt of a snapshot of version 2 has come.
    keys: Option<Keys>,
    /// The content of the head and of each part.
    parts: HashMap<PartId, Chunk>,
}

impl Opening {
    /// Begins with no bytes.
    pub fn new(key: &[u8]) -> Self {
        Self { key: key.to_vec(), unread: Vec::new(), keys: None, parts: HashMap::new() }
    }

    /// Takes the next bytes.
    ///
    /// # Errors
    /// `INVALID_SNAPSHOT`, as soon as they show that the key is wrong or that they were changed.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.unread.extend_from_slice(bytes);
        let mut rest = &self.unread[..];
        if self.keys.is_none()
            && rest.len() >= HEADER_BYTES + SALT_BYTES
            && let (Version::Two, body) = SNAPSHOT.split_header(rest)?
        {
            self.keys = Some(Keys::new(&self.key, &body[..SALT_BYTES]));
            rest = &body[SALT_BYTES..];
        }
        let Some(keys) = &self.keys else { return Ok(()) };
        let mut unsealer = Unsealer::new()?;
        while let Some((record, after)) = split_record(rest)? {
            let (id, content) = unsealer.open(keys, record).ok_or_else(|| SNAPSHOT.not_authentic())?;
            // The head comes first, and only once.
            if (id == HEAD_ID) != self.parts.is_empty() {
                return Err(SNAPSHOT.not_authentic());
            }
            self.parts.insert(id, Chunk::new(content));
            rest = after;
        }
        self.unread = rest.to_vec();
        Ok(())
    }

    /// Reads the snapshot, once all its bytes have come. `return_free_memory` is called whenever much has been freed.
    ///
    /// # Errors
    /// `INVALID_SNAPSHOT`, if they are no whole snapshot.
    pub fn finish(self, return_free_memory: fn()) -> Result<Snapshot, Error> {
        let Self { key, unread, keys, mut parts } = self;
        let Some(keys) = keys else {
            return match SNAPSHOT.split_header(&unread)?.0 {
                Version::One => Snapshot::load(v1::open_snapshot(unread, &key)?.into(), &no_parts),
                Version::Two => Err(SNAPSHOT.not_authentic()),
            };
        };
        let head = parts.remove(&HEAD_ID).filter(|_| unread.is_empty());
        let (&depth, top) = head.as_deref().and_then(<[u8]>::split_first).ok_or_else(|| SNAPSHOT.not_authentic())?;
        let mut stretches = VecDeque::from([Chunk::new(top.to_vec())]);
        let mut taken = Vec::new();
        for _ in 0..depth {
            let list = stretches.iter().map(|stretch| &stretch[..]).collect::<Vec<_>>().concat();
            let ids: &[PartId] = list.as_chunks().0;
            let found = ids.iter().map(|id| parts.get(id).cloned()).collect::<Option<_>>();
            stretches = found.ok_or_else(|| SNAPSHOT.damaged(&"a part is missing"))?;
            taken.extend_from_slice(ids);
        }
        for id in &taken {
            parts.remove(id);
        }
        let stored =
            SNAPSHOT.decode_from(&mut Stretches { stretches, offset: 0, freed_bytes: 0, return_free_memory })?;
        Snapshot::load(stored, &|digest| {
            // Noting the digest spares the next snapshot the hashing of this chunk.
            parts.get(&keys.id(Kind::Chunk, digest)).cloned().inspect(|chunk| _ = chunk.digest(|_| *digest))
        })
    }
}

/// Reads stretches one after another, and frees each when it is done.
struct Stretches {
    stretches: VecDeque<Chunk>,
    offset: usize,
    freed_bytes: usize,
    return_free_memory: fn(),
}

impl Read for Stretches {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        while let Some(done) = self.stretches.pop_front_if(|stretch| stretch.len() == self.offset) {
            self.offset = 0;
            self.freed_bytes += done.len();
        }
        if self.freed_bytes >= RETURN_AFTER_BYTES {
            self.freed_bytes = 0;
            (self.return_free_memory)();
        }
        let count = self.stretches.front().map_or(&[][..], |stretch| &stretch[self.offset..]).read(buffer)?;
        self.offset += count;
        Ok(count)
    }
}

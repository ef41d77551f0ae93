//! The memory that all the filesystems of the process hold together. What clones share is counted once.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static HELD_BYTES: AtomicU64 = AtomicU64::new(0);

/// About how much memory all filesystems hold: content, names, and [`crate::ENTRY_BYTES`] for each name.
pub fn held_bytes() -> u64 {
    HELD_BYTES.load(Relaxed)
}

/// A part of [`held_bytes`]. A clone counts again, and dropping it gives it back.
#[derive(Debug)]
pub struct Held(u64);

impl Held {
    pub fn new(bytes: u64) -> Self {
        HELD_BYTES.fetch_add(bytes, Relaxed);
        Self(bytes)
    }

    pub fn bytes(&self) -> u64 {
        self.0
    }
}

impl Clone for Held {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        HELD_BYTES.fetch_sub(self.0, Relaxed);
    }
}

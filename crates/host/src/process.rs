//! The cap on the memory of all the process's guests and files together.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sandkeep_vfs::held_bytes;

static USED_BYTES: AtomicU64 = AtomicU64::new(0);
static MAX_BYTES: AtomicU64 = AtomicU64::new(u64::MAX);

/// Caps the growth of all guests' memories and what all files hold, together. What they hold already stays.
pub fn limit_process_memory(bytes: u64) {
    MAX_BYTES.store(bytes, Relaxed);
}

/// Succeeds if files may take `bytes` more, or gives the cap that they would pass.
pub(crate) fn check_room(bytes: u64) -> Result<(), u64> {
    let most = MAX_BYTES.load(Relaxed);
    if USED_BYTES.load(Relaxed).saturating_add(held_bytes()).saturating_add(bytes) <= most { Ok(()) } else { Err(most) }
}

/// One instance's part of that. Dropping it gives it back.
#[derive(Default)]
pub(crate) struct Share(u64);

impl Share {
    /// Takes `bytes` more, or gives the cap that they would pass.
    pub fn grow(&mut self, bytes: u64) -> Result<(), u64> {
        let most = MAX_BYTES.load(Relaxed);
        let add = |used: u64| used.checked_add(bytes).filter(|total| total.saturating_add(held_bytes()) <= most);
        USED_BYTES.fetch_update(Relaxed, Relaxed, add).map_err(|_| most)?;
        self.0 += bytes;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        USED_BYTES.fetch_sub(self.0, Relaxed);
    }
}

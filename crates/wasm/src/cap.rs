//! The cap on memory, as the application's thread sets it. See `src/portable/process-memory.ts`.

use std::cell::RefCell;

use sandkeep_machine::{Lent, limit_process_memory, process_bytes};

thread_local! {
    /// What that thread holds against the cap.
    static LENT: RefCell<Option<(u64, Lent)>> = const { RefCell::new(None) };
}

pub fn set_terms(cap_bytes: u64, lent_bytes: u64) {
    limit_process_memory(cap_bytes);
    LENT.take();
    LENT.set(Some((lent_bytes, Lent::new(lent_bytes))));
}

/// What the worker itself holds against the cap.
pub fn held_bytes() -> u64 {
    process_bytes().saturating_sub(LENT.with_borrow(|lent| lent.as_ref().map_or(0, |(bytes, _)| *bytes)))
}

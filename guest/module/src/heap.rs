//! Where `malloc` gets its memory.

use std::arch::wasm32::{memory_grow, memory_size};
use std::cell::Cell;

const PAGE_BYTES: usize = 65_536;

/// Up to this size the heap grows by just what is needed.
const SMALL_HEAP_BYTES: usize = 2 << 20;

/// Beyond it, by this much more, so that the host can back it with huge pages.
const SLACK_BYTES: usize = 4 << 20;

thread_local! {
    /// Where the heap first ended, and where it ends now. The memory may reach further.
    static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

/// Replaces libc's `sbrk`, which grows the memory 64 KiB at a time, each at the price of a system call.
#[unsafe(no_mangle)]
extern "C" fn sbrk(increment: isize) -> usize {
    const FAILURE: usize = usize::MAX;
    let pages = memory_size::<0>();
    let (start, end) = BOUNDS.get().unwrap_or((pages * PAGE_BYTES, pages * PAGE_BYTES));
    let Some(new_end) = usize::try_from(increment).ok().and_then(|bytes| end.checked_add(bytes)) else {
        return FAILURE;
    };
    let slack = if new_end - start > SMALL_HEAP_BYTES { SLACK_BYTES.min(new_end - start) } else { 0 };
    let wanted = new_end.saturating_add(slack / 2).div_ceil(PAGE_BYTES);
    if wanted > pages && memory_grow::<0>(wanted - pages + slack / 2 / PAGE_BYTES) == usize::MAX {
        return FAILURE;
    }
    BOUNDS.set(Some((start, new_end)));
    end
}

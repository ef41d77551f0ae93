//! The system's allocator, with a few small blocks kept at hand.
//!
//! Interpreters make and drop the same few sizes for each line of input. WASI's `malloc` has no cache for that: it merges
//! each block that is freed with its neighbours, and splits them again for the next.

#![allow(unsafe_code, reason = "an allocator is unsafe to implement")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

use crate::sys;

/// `malloc` hands out multiples of this many bytes, less its header. Rounding up to those sizes costs no memory.
const STEP_BYTES: usize = 16;
const HEADER_BYTES: usize = 4;
/// How many of those sizes count as small.
const SIZE_CLASSES: usize = 12;
/// The alignment of every small block.
const ALIGNMENT: usize = 8;
/// The most spare blocks of one size.
const MOST_SPARE: usize = 32;

/// The spare blocks of one size. Each starts with the address of the next.
struct Spares {
    first: Cell<*mut u8>,
    count: Cell<usize>,
}

thread_local! {
    static SPARES: [Spares; SIZE_CLASSES] =
        const { [const { Spares { first: Cell::new(null_mut()), count: Cell::new(0) } }; SIZE_CLASSES] };
}

/// The class of a small block.
#[inline(always)]
fn class_of(layout: Layout) -> Option<usize> {
    let class = (layout.size() + HEADER_BYTES - 1) / STEP_BYTES;
    (class < SIZE_CLASSES && layout.align() <= ALIGNMENT).then_some(class)
}

#[inline(always)]
fn layout_of(class: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked((class + 1) * STEP_BYTES - HEADER_BYTES, ALIGNMENT) }
}

/// What the system is asked for in place of `layout`.
#[inline(always)]
fn system_layout(layout: Layout) -> Layout {
    class_of(layout).map_or(layout, layout_of)
}

#[inline(always)]
fn take_spare(class: usize) -> Option<*mut u8> {
    SPARES.with(|all| {
        let Spares { first, count } = &all[class];
        count.set(count.get().checked_sub(1)?);
        // SAFETY: the list was not empty, and `keep_spare` wrote an address at the start of each of its blocks.
        Some(first.replace(unsafe { first.get().cast::<*mut u8>().read() }))
    })
}

/// Keeps a block, unless there are enough of its class, and says whether it did.
///
/// # Safety
/// The block must be the system's, with the layout of `class`, and no longer in use.
#[inline(always)]
unsafe fn keep_spare(class: usize, block: *mut u8) -> bool {
    SPARES.with(|all| {
        let Spares { first, count } = &all[class];
        if count.get() == MOST_SPARE {
            return false;
        }
        // SAFETY: the smallest class has the room and the alignment for an address.
        unsafe { block.cast::<*mut u8>().write(first.replace(block)) };
        count.set(count.get() + 1);
        true
    })
}

/// Gives the spare blocks back. Those that start-up leaves lie on many pages, which each instance would have to copy.
pub fn release_spare_blocks() {
    for class in 0..SIZE_CLASSES {
        while let Some(block) = take_spare(class) {
            // SAFETY: a spare block is the system's, with the layout of its class.
            unsafe { System.dealloc(block, layout_of(class)) };
        }
    }
}

#[inline(always)]
fn or_out_of_memory(block: *mut u8) -> *mut u8 {
    if block.is_null() { sys::out_of_memory() } else { block }
}

/// The guest's allocator. It never gives null: see [`crate::memory`].
pub struct Allocator;

// SAFETY: every block is the system's, with the `system_layout` of what was asked for, which is at least as large and as
// aligned. A block is either in use or in one list of spares. Nothing here unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(block) = class_of(layout).and_then(take_spare) {
            return block;
        }
        // SAFETY: the size is not zero.
        or_out_of_memory(unsafe { System.alloc(system_layout(layout)) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the size is not zero.
        or_out_of_memory(unsafe { System.alloc_zeroed(system_layout(layout)) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller promises a valid size, and a block of ours with this layout.
        unsafe {
            let new_layout = Layout::from_size_align_unchecked(new_size, layout.align());
            if class_of(layout).is_none() && class_of(new_layout).is_none() {
                return or_out_of_memory(System.realloc(block, layout, new_size));
            }
            if class_of(layout) == class_of(new_layout) {
                return block;
            }
            let moved = self.alloc(new_layout);
            moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
            self.dealloc(block, layout);
            moved
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller promises a block of ours with this layout, which it no longer uses.
        unsafe {
            if !class_of(layout).is_some_and(|class| keep_spare(class, block)) {
                System.dealloc(block, system_layout(layout));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_the_smallest_that_holds_its_sizes() {
        for size in 1..=layout_of(SIZE_CLASSES - 1).size() {
            let rounded = layout_of(class_of(Layout::from_size_align(size, 1).unwrap()).unwrap()).size();
            assert!((size..size + STEP_BYTES).contains(&rounded), "{size}");
        }
    }

    #[test]
    fn blocks_keep_their_bytes_and_their_alignment() {
        let mut seed = 1_u64;
        let mut below = |bound: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % bound
        };
        let mut blocks: [Option<(*mut u8, Layout)>; 250] = [None; _];
        for _ in 0..20_000 {
            let (slot, size) = (below(blocks.len()), 1 + below(300));
            // SAFETY: each block is used with its own layout, and within its size.
            unsafe {
                let is_intact =
                    |block, size| std::slice::from_raw_parts(block, size).iter().all(|byte: &u8| *byte == slot as u8);
                let (block, layout) = match blocks[slot].take() {
                    None => {
                        let layout = Layout::from_size_align(size, 1 << below(7)).unwrap();
                        (Allocator.alloc(layout), layout)
                    }
                    Some((block, layout)) if below(2) == 0 => {
                        let moved = Allocator.realloc(block, layout, size);
                        assert!(is_intact(moved, size.min(layout.size())));
                        (moved, Layout::from_size_align(size, layout.align()).unwrap())
                    }
                    Some((block, layout)) => {
                        assert!(is_intact(block, layout.size()));
                        Allocator.dealloc(block, layout);
                        continue;
                    }
                };
                assert_eq!(block.addr() % layout.align(), 0);
                block.write_bytes(slot as u8, size);
                blocks[slot] = Some((block, layout));
            }
        }
        release_spare_blocks();
        assert!((0..SIZE_CLASSES).all(|class| take_spare(class).is_none()));
    }
}

//! The guest's allocator, and how a run ends when it wants more than any guest can have.
//!
//! The host knows that a guest is out of memory from a growth that it refuses. A string of 3 GB never gets that far:
//! `malloc` or Rust's own collections refuse it first, and the abort that follows would look like a fault of ours.

mod allocator;

pub use allocator::{Allocator, release_spare_blocks};

use crate::sys;

/// Whether a panic is a collection's, at a size that no address can hold. Such a panic has no type of its own, so a test
/// holds these words to those of the library that is compiled in.
fn is_capacity_overflow(message: &str) -> bool {
    message.contains("capacity overflow")
}

/// Makes a collection that would be too large end the run as a failed allocation does.
pub fn catch_capacity_overflows() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panic.payload_as_str().is_some_and(is_capacity_overflow) {
            sys::out_of_memory();
        }
        report(panic);
    }));
}

#[cfg(test)]
mod tests {
    use std::collections::{HashSet, VecDeque};
    use std::hint::black_box;

    #[test]
    fn every_collection_overflows_in_the_same_words() {
        let overflows: [fn(usize); 4] = [
            |size| drop(Vec::<u16>::with_capacity(size)),
            |size| drop("ab".repeat(size)),
            |size| VecDeque::from([0_u8]).reserve(size),
            |size| drop(HashSet::<u8>::with_capacity(size)),
        ];
        for overflow in overflows {
            let payload = std::panic::catch_unwind(|| overflow(black_box(usize::MAX))).unwrap_err();
            let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            assert!(message.is_some_and(super::is_capacity_overflow), "{message:?}");
        }
    }
}

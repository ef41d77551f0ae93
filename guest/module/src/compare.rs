//! A replacement for libc's `memcmp`, which looks at one byte at a time.

/// Compares eight bytes at a time. Rust's own comparisons of slices come here too.
///
/// # Safety
/// Both addresses must have `length` readable bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    let mut at = 0;
    // SAFETY: every read ends at or before `length`.
    unsafe {
        while length - at >= 8 {
            let [left, right] = [left, right].map(|bytes| bytes.add(at).cast::<u64>().read_unaligned());
            if left != right {
                let shift = (left ^ right).trailing_zeros() & !7;
                return i32::from((left >> shift) as u8) - i32::from((right >> shift) as u8);
            }
            at += 8;
        }
        while at < length {
            let difference = i32::from(*left.add(at)) - i32::from(*right.add(at));
            if difference != 0 {
                return difference;
            }
            at += 1;
        }
    }
    0
}

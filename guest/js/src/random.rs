//! The numbers of `Math.random`. QuickJS's own generator is seeded once, which would be at build time.

use std::cell::Cell;

thread_local! {
    static STATE: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Makes the next number come from a new seed.
pub fn reseed() {
    STATE.set(None);
}

/// The next number of a SplitMix64 sequence, from 0 up to 1.
pub fn next() -> f64 {
    let state = STATE.get().unwrap_or_else(|| {
        let mut seed = [0; 8];
        sandkeep_runtime::fill_random(&mut seed);
        u64::from_le_bytes(seed)
    });
    let mut bits = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    STATE.set(Some(bits));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits ^ (bits >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
}

//! The steps between the guest that cargo builds and the guests that are shipped.

mod compile;
mod compress;
mod initialize;
mod metering;
mod recursion;

pub use compile::compile;
pub use compress::{compress_beside, compress_for_download};
pub use initialize::initialize;
pub use metering::{UNITS_PER_TICK, add_metering};
use sha2::{Digest, Sha256};

/// The randomness that the guest gets while it initialises: the same in every build, and with no pattern.
///
/// QuickJS keys its hash tables with it. Under a key of zeros, all small numbers share a bucket of a `Map`.
pub fn fixed_randomness(length: usize) -> Vec<u8> {
    (0_u32..).flat_map(|block| Sha256::digest(block.to_le_bytes())).take(length).collect()
}

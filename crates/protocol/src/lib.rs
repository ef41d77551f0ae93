//! The messages between the guest and the host, encoded with postcard.
//!
//! The host calls the guest's `step` export with an [`Input`] and gets an [`Output`] back. Within a step the guest
//! reaches files through synchronous imports ([`fs`]). Values travel as JSON and bytes ([`value`]).

#![forbid(unsafe_code)]

mod errno;
pub mod fs;
pub mod rewrites;
mod step;
pub mod value;

pub use errno::Errno;
pub use step::*;

/// The most random bytes that the guest may ask for at once.
pub const MAX_RANDOM_BYTES: usize = 65_536;

//! Drives `sandkeep-machine` with wasmtime and tokio. It knows nothing of Node.
//!
//! A [`Guest`] is the machine's engine. Sandboxes are made from it within a tokio runtime.

mod guest;
mod instance;
mod linker;
mod native_code;
mod runtime;
mod signals;
mod ticker;
mod wasi;

pub use guest::Guest;
pub use native_code::Precompiled;
pub use runtime::Tokio;
pub use signals::{HeldGuests, hold_guests};

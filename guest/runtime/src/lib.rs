//! The guest's scheduler and its view of the host.
//!
//! One deterministic scheduler runs every task of a run. A task waits for a tool ([`call_tool`]), a timer ([`sleep`])
//! or another task, and when all wait, [`step`] returns to the host. Files ([`fs`]), the clock and randomness are
//! synchronous.
//!
//! Every loop whose length a script controls calls [`tick`] or [`poll`]. That is how a limit ends a run and leaves its
//! variables intact; a loop that calls neither is ended by a trap, which loses them.
//!
//! Outside WebAssembly the `native` module stands in for the host, so that guest logic is tested at native speed.

pub mod catalog;
pub mod fs;
pub mod memory;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;
mod polling;
mod requests;
mod step;
mod sys;
mod task;
mod timers;

pub use polling::{Stopped, is_stopping, poll, poll_now, spend, tick, yield_now};
pub use requests::call_tool;
pub use sandkeep_protocol as protocol;
pub use sandkeep_protocol::Errno;
pub use step::{after_each_run, run_number, set_terms, start, step, stop, terms};
#[cfg(target_arch = "wasm32")]
pub use sys::receive;
pub use sys::{fill_random, monotonic_ms, now_ms};
pub use task::{Task, spawn};
pub use timers::{Sleep, sleep};

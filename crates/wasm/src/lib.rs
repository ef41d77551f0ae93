//! The portable host: the machine, driven by JavaScript's WebAssembly on one thread. `src/portable` instantiates it.
//!
//! One instance lives in a worker, where it takes [`commands`] and runs guests. Another, on the application's thread,
//! answers the [`questions`] that cannot wait.

#![cfg(target_arch = "wasm32")]

mod cap;
mod commands;
mod events;
mod executor;
mod exports;
mod folders;
mod guest;
mod held;
mod outbox;
mod policy;
mod probe;
mod questions;
mod sources;
mod step;
mod sys;
mod turns;
mod wire;

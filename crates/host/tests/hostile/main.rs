//! The host against a guest that has been taken over. `puppet.wat` plays that guest.
//!
//! These tests use the precompiler and the wasmtime that the build has left in `target/release`. Naming the addon's
//! package keeps cargo's choice of features the same:
//!
//! `cargo test --release -p sandkeep-host -p sandkeep-node --test hostile`

mod floods;
mod guests;
mod heap;
mod imports;
mod isolation;
mod messages;
mod program;
mod random;
mod rehearsal;
mod stage;

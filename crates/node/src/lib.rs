//! The Node-API binding and its tokio bridge. `src/native-binding.ts` is generated from it.
//!
//! JavaScript numbers each operation with a ticket. The operation runs on tokio, and its events come back in batches
//! through one threadsafe function for each Node environment.

#![allow(missing_docs, reason = "napi's macros generate public items")]

mod bridge;
mod embedded;
mod events;
pub mod file_lock;
mod parcel;
pub mod policy;
pub mod process;
mod sandbox;
mod sources;

use sandkeep_machine::{Error, binding};

/// A result whose error has a `code` of ours.
type Result<T> = napi::Result<T, &'static str>;

fn throw(Error { code, message }: Error) -> napi::Error<&'static str> {
    napi::Error::new(code, message)
}

/// Reads JSON that the TypeScript side has validated and written.
fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    binding::parse(json).map_err(throw)
}

//! A sandbox, whatever runs it: stepping, limits, the journal and snapshots.
//!
//! A [`Sandbox`] is a handle to a task. It takes [`Message`]s and reports through a [`Sink`]. The task drives a machine
//! (the guest's instance, its files and its run), and everything that the guest sends is checked as if the guest were
//! hostile. [`replay`] drives the same machine from a journal instead.
//!
//! This crate has no WebAssembly engine and starts no thread. A driver supplies an [`Engine`] and a [`Runtime`]:
//! `sandkeep-host` does so with wasmtime and tokio. [`binding`] has what the bindings to JavaScript share.

#![forbid(unsafe_code)]

mod account;
mod attachments;
pub mod binding;
mod calls;
mod channel;
mod clock;
mod compare;
mod door;
mod driver;
mod error;
mod exchange;
mod guest;
mod image;
mod imports;
mod inbox;
mod input;
mod journal;
mod limits;
mod listener;
mod machine;
mod memory;
mod message;
mod meter;
mod no_match;
mod owner;
mod pages;
mod payload;
mod populate;
mod printed;
mod process;
mod replay;
mod report;
mod room;
mod run;
mod sandbox;
mod scratch;
mod step_output;
mod stopwatch;
mod stored;
mod task;
mod timeline;
mod waiter;
mod wasi;
mod world;

pub use account::SandboxState;
pub use attachments::Attachment;
pub use calls::{CallOutcome, CallStatus, Decision, Dispatch, Refusal};
pub use clock::Clock;
pub use compare::Comparison;
pub use driver::{Build, Engine, Instance, Runtime, Trap};
pub use error::Error;
pub use limits::Limits;
pub use listener::WriteOperation;
pub use memory::Memory;
pub use message::{Event, Message, Reply, Response, Resumption, RunRequest, Sink, SnapshotRequest};
pub use meter::CpuTime;
pub use owner::{FileChange, FileQuery};
pub use printed::Printed;
pub use process::{
    Lent, ProcessStats, SandboxStats, limit_process_memory, limit_process_memory_by_default, process_bytes,
    process_stats,
};
pub use rand_chacha::ChaCha20Rng;
pub use replay::replay;
pub use report::{CallReport, Report, Stats};
pub use sandbox::{Config, Sandbox};
pub use stored::{Opening, PartId, Recording, Snapshot, SnapshotParts};
pub use wasi::{PlainWasi, Wasi};
pub use world::World;

//! Runs the guest: stepping, limits, the journal and snapshots. It knows nothing of Node.
//!
//! A [`Sandbox`] is a handle to a task on tokio. It takes [`Message`]s and reports through a [`Sink`]. The task drives
//! a machine (the guest's instance, its files and its run), and everything that the guest sends is checked as if the
//! guest were hostile. [`replay`] drives the same machine from a journal instead.

mod account;
mod attachments;
mod calls;
mod clock;
mod compare;
mod door;
mod error;
mod guest;
mod image;
mod imports;
mod instance;
mod journal;
mod limits;
mod machine;
mod message;
mod native_code;
mod no_match;
mod owner;
mod pages;
mod populate;
mod printed;
mod process;
mod replay;
mod report;
mod room;
mod run;
mod sandbox;
mod scratch;
mod signals;
mod step_output;
mod stored;
mod task;
mod ticker;
mod waiting;
mod weight;
mod world;

pub use account::SandboxState;
pub use attachments::Attachment;
pub use calls::{CallOutcome, CallStatus, Decision, Dispatch, Refusal};
pub use compare::Comparison;
pub use error::Error;
pub use guest::Guest;
pub use limits::Limits;
pub use message::{Event, Message, Reply, Response, Resumption, RunRequest, Sink, SnapshotRequest};
pub use native_code::Precompiled;
pub use owner::{FileChange, FileQuery};
pub use printed::Printed;
pub use process::{
    Lent, ProcessStats, SandboxStats, limit_process_memory, limit_process_memory_by_default, process_stats,
};
pub use replay::replay;
pub use report::{CallReport, Report, Stats};
pub use sandbox::{Config, Sandbox};
pub use signals::{HeldGuests, hold_guests};
pub use stored::{Opening, PartId, Recording, Snapshot, SnapshotParts};

//! What reaches a sandbox from outside. The machine takes each only from the door, as an [`crate::door::Admitted`].

use std::sync::Arc;

use sandkeep_protocol::{Script, Setup};
use sandkeep_vfs::Options;
use serde_bytes::ByteBuf;

use crate::{CallOutcome, Decision, FileChange, Limits, Stats};

/// What a run, or the resumed part of one, takes from chance and the calendar.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seeds {
    /// The seed of all the guest's randomness.
    pub seed: [u8; 32],
    /// Makes call ids unique. It is apart from the seed, so that a script cannot foresee them.
    pub nonce: [u8; 12],
    pub wall_offset_ms: i64,
}

/// The rules that a restore gives a sandbox.
pub(crate) struct Rules {
    pub setup: Setup,
    pub options: Options,
}

/// A change that the application makes to the files, and its time, which is not the guest's.
pub(crate) struct Change {
    pub change: Arc<FileChange>,
    pub now_ms: i64,
}

/// A new run.
pub(crate) struct Start {
    pub script: Arc<Script>,
    pub stdin: Arc<ByteBuf>,
    pub limits: Limits,
    /// See [`sandkeep_protocol::EDITION`].
    pub edition: u8,
    pub seeds: Seeds,
}

/// What the gate made of a request.
pub(crate) struct Settlement {
    pub request: u32,
    pub outcome: CallOutcome,
}

/// A line that the application adds to a run's output.
pub(crate) struct Note(pub String);

/// What the clocks read when a run paused.
pub(crate) struct Pause {
    pub monotonic_ms: u64,
    pub stats: Stats,
}

/// How a paused run goes on.
pub(crate) struct Resume {
    pub decisions: Vec<Decision>,
    pub seeds: Seeds,
}

/// How things stand when a run ends.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub stats: Stats,
    /// Whether the process has room for a file with the whole output.
    pub may_spill: bool,
}

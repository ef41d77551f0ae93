//! All that came through the door, in order.

use std::collections::VecDeque;
use std::sync::Arc;

use sandkeep_protocol::value::Value;
use sandkeep_protocol::{Errno, Script, ScriptError, Setup};
use sandkeep_vfs::{MountResponse, Options};
use serde_bytes::ByteBuf;

use crate::calls::{CallOutcome, Decision};
use crate::clock::Tick;
use crate::input::Seeds;
use crate::{FileChange, Limits, Stats};

/// Digests of how a run ended, by which a replay knows that it ended alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Ending {
    pub printed: u64,
    pub value: u64,
    pub code: Option<String>,
    pub exit_code: u8,
}

/// One thing that happened. `imports` places it within a step: after that many of the guest's calls to the host.
#[derive(Clone, Debug)]
pub(crate) enum Entry {
    /// A restore gave the sandbox new rules.
    Rules(Setup, Options),
    Changed {
        imports: u64,
        change: Arc<FileChange>,
        now_ms: i64,
    },
    Start {
        script: Arc<Script>,
        stdin: Arc<ByteBuf>,
        limits: Limits,
        edition: u8,
        seeds: Seeds,
    },
    /// The guest took a step, and was given every answer that had come.
    Step,
    Dispatched {
        request: u32,
        tool: Option<Arc<str>>,
        input: Value,
    },
    Settled {
        request: u32,
        outcome: Arc<CallOutcome>,
    },
    /// The application added a line to the run's output.
    Noted(String),
    Halted {
        imports: u64,
        error: ScriptError,
    },
    /// The instance was thrown away.
    Trapped,
    Paused {
        monotonic_ms: u64,
        stats: Stats,
    },
    Resumed {
        decisions: Vec<Decision>,
        seeds: Seeds,
    },
    Ended {
        ending: Ending,
        stats: Stats,
        /// Whether the process had room for a file with the whole output.
        may_spill: bool,
    },
}

/// What a mounted folder answered.
#[derive(Clone, Debug)]
pub(crate) enum Mounted {
    Response(Arc<Result<MountResponse, Errno>>),
    /// Bytes that were read and not kept: a replay reads them again and compares.
    Digest(u64),
}

/// Three streams, each in its own order, so that another guest build, which may split its work into steps
/// differently, can still follow them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Journal {
    pub entries: VecDeque<Entry>,
    /// How the clock advanced, for each `Step`.
    pub ticks: VecDeque<Vec<Tick>>,
    /// A digest of each question to a mounted folder, and its answer.
    pub mounted: VecDeque<(u64, Mounted)>,
}

/// The most that a journal may hold, in bytes before compression.
pub(crate) const MAX_JOURNAL_BYTES: usize = 256 << 20;

/// A journal being written. Past its limit it is dropped whole, since a part could not be replayed.
pub(crate) struct Recorder {
    journal: Option<Journal>,
    bytes: usize,
}

impl Recorder {
    pub fn new(journal: Journal) -> Self {
        let Journal { entries, ticks, mounted } = &journal;
        let sizes =
            entries.iter().map(total_bytes).chain(ticks.iter().map(total_bytes)).chain(mounted.iter().map(total_bytes));
        Self { bytes: sizes.sum(), journal: Some(journal) }
    }

    pub fn journal(&self) -> Option<&Journal> {
        self.journal.as_ref()
    }

    pub fn held_bytes(&self) -> u64 {
        if self.journal.is_some() { self.bytes as u64 } else { 0 }
    }

    /// Adds `item` to the stream that `stream` picks.
    pub fn push<T: Noted>(&mut self, stream: fn(&mut Journal) -> &mut VecDeque<T>, item: T) {
        self.bytes = self.bytes.saturating_add(total_bytes(&item));
        match &mut self.journal {
            Some(journal) if self.bytes <= MAX_JOURNAL_BYTES => stream(journal).push_back(item),
            journal => *journal = None,
        }
    }
}

/// An item of one of a journal's streams.
pub(crate) trait Noted {
    /// About how much it holds on the heap.
    fn held_bytes(&self) -> usize;
}

fn total_bytes<T: Noted>(item: &T) -> usize {
    size_of::<T>() + item.held_bytes()
}

impl Noted for Entry {
    fn held_bytes(&self) -> usize {
        match self {
            Self::Changed { change, .. } => change.held_bytes(),
            Self::Start { script, stdin, .. } => script.source.len() + stdin.len(),
            Self::Dispatched { input, .. } => input.size(),
            Self::Settled { outcome, .. } => outcome.held_bytes() as usize,
            Self::Noted(text) => text.len(),
            Self::Resumed { decisions, .. } => decisions.iter().map(|it| size_of_val(it) + it.id.len()).sum(),
            _ => 0,
        }
    }
}

impl Noted for Vec<Tick> {
    fn held_bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

impl Noted for (u64, Mounted) {
    fn held_bytes(&self) -> usize {
        let Mounted::Response(response) = &self.1 else { return 0 };
        size_of_val(&**response)
            + match &**response {
                Ok(MountResponse::Bytes(bytes)) => bytes.len(),
                Ok(MountResponse::Entries(entries)) => entries.iter().map(|it| size_of_val(it) + it.name.len()).sum(),
                Ok(MountResponse::Target(target)) => target.len(),
                Ok(MountResponse::Metadata(_)) | Err(_) => 0,
            }
    }
}

/// A quick digest, for noticing accidents.
pub(crate) fn digest(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

//! What a sandbox is told, and what it reports.

use std::collections::HashSet;
use std::sync::Arc;

use sandkeep_protocol::Script;
use sandkeep_protocol::fs::FsResponse;
use serde::Deserialize;

use crate::{
    CallOutcome, Decision, Dispatch, Error, FileChange, FileQuery, Limits, PartId, Printed, Report, Sandbox,
    WriteOperation,
};

/// Receives the events of the operation with this ticket, in order. It is called on the runtime's threads.
pub type Sink = Arc<dyn Fn(u32, Vec<Event>) + Send + Sync>;

/// Something that an operation reports.
pub enum Event {
    /// The run needs the gate. Answer with [`Message::Settle`].
    Dispatch(Dispatch),
    /// The run has made a call that was refused before the gate.
    Refused(crate::Refusal),
    /// The run has printed this.
    Printed(Printed),
    /// The run has changed a file: the operation, and the path.
    FileChanged(WriteOperation, String),
    /// The operation is over. This is its last event.
    Done(Result<Response, Error>),
}

/// What an operation gives.
pub enum Response {
    /// Success, with nothing more to say.
    Nothing,
    /// A run has ended or paused.
    Report(Box<Report>),
    /// The results of a replay.
    Reports(Vec<Report>),
    /// A file, a snapshot or a recording.
    Bytes(Vec<u8>),
    /// A listing or metadata.
    File(FsResponse),
    /// A copy of the files, for a delegate.
    Files(Box<sandkeep_vfs::Vfs>),
    /// A fork.
    Sandbox(Sandbox),
    /// A restored sandbox, what could not be restored, and the report of its paused run.
    Restored(Sandbox, Vec<String>, Option<Box<Report>>),
    /// A snapshot in parts.
    Parts(crate::SnapshotParts),
    /// A snapshot of which more bytes are to come.
    Opening(Box<crate::Opening>),
    /// A snapshot that has been opened.
    Snapshot(Box<crate::Snapshot>),
    /// A JSON document.
    Json(String),
}

/// The way back for one operation. It always reports an end, even if it is dropped by a panic.
pub struct Reply {
    ticket: u32,
    sink: Option<Sink>,
}

impl Reply {
    /// Reports to `sink` under `ticket`.
    pub fn new(ticket: u32, sink: Sink) -> Self {
        Self { ticket, sink: Some(sink) }
    }

    pub(crate) fn ticket(&self) -> u32 {
        self.ticket
    }

    pub(crate) fn emit(&self, events: Vec<Event>) {
        if let Some(sink) = self.sink.as_ref().filter(|_| !events.is_empty()) {
            sink(self.ticket, events);
        }
    }

    /// Ends the operation.
    pub fn finish(mut self, result: Result<Response, Error>) {
        self.emit(vec![Event::Done(result)]);
        self.sink = None;
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        if self.sink.is_some() {
            self.emit(vec![Event::Done(Err(Error::new(
                "INTERNAL",
                "The sandbox has failed, and cannot be used any more.",
            )))]);
        }
    }
}

/// A script to run.
pub struct RunRequest {
    /// The script.
    pub script: Script,
    /// Its standard input.
    pub stdin: Vec<u8>,
    /// Its limits.
    pub limits: Limits,
}

/// How a paused run goes on.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Resumption {
    /// With these decisions.
    Decide {
        /// A pending call that has none goes on waiting.
        decisions: Vec<Decision>,
    },
    /// It ends with this error.
    Fail {
        /// The error's code.
        code: String,
        /// The error's message.
        message: String,
    },
    /// It is aborted.
    Abort,
}

/// A snapshot to take.
pub struct SnapshotRequest {
    /// What seals it.
    pub key: Vec<u8>,
    /// The caller's own state, which is stored with it.
    pub state: String,
    /// Asks for [`Response::Parts`], without the parts that have these ids.
    pub known_parts: Option<HashSet<PartId>>,
}

/// What a sandbox can be told. `Run`, `Resume`, `Snapshot`, `Fork` and `Recording` wait for the run before them.
pub enum Message {
    /// Runs a script. The flag asks for [`Event::Printed`].
    Run(Box<RunRequest>, bool, Reply),
    /// Continues the paused run. The flag asks for [`Event::Printed`].
    Resume(Resumption, bool, Reply),
    /// Gives the run with this ticket the outcome of a request.
    Settle(u32, u32, CallOutcome),
    /// Adds a line to the output of the run with this ticket.
    Note(u32, String),
    /// Like `Settle`, for a large outcome, which the sandbox's own thread puts together. The reply comes when the
    /// guest has taken it, or cannot take it before a pause; it is a failure if the run has ended.
    SettleLarge(u32, u32, Box<dyn FnOnce() -> CallOutcome + Send>, Reply),
    /// Stops (`true`) or restarts the timeout of the run with this ticket.
    Hold(u32, bool),
    /// Ends the run with this ticket.
    Abort(u32),
    /// Changes a file, even while a run is going on.
    Change(FileChange, Reply),
    /// Looks at a file, even while a run is going on.
    Query(FileQuery, Reply),
    /// Seals the sandbox.
    Snapshot(Box<SnapshotRequest>, Reply),
    /// Copies the sandbox.
    Fork(Reply),
    /// Gives the recording so far.
    Recording(Reply),
    /// Frees the sandbox, and answers when its memory has been given back.
    Close(Reply),
    /// Makes the sandbox look whether the process's cap asks something of it.
    Wake,
}

impl Message {
    /// About how much memory it takes while it waits for a step to end.
    pub(crate) fn held_bytes(&self) -> u64 {
        if let Self::Settle(.., outcome) = self { outcome.held_bytes() } else { 0 }
    }
}

//! What a live run tells the application while it goes on.

use std::collections::HashSet;

use sandkeep_protocol::fs::FsRequest;
use serde::Serialize;

use crate::{Event, Printed, Reply, Report, Response};

/// How many different file changes of one run are reported one by one.
const MAX_REPORTED_CHANGES: usize = 10_000;

/// How a script has changed a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum WriteOperation {
    /// It has opened or replaced a file.
    Write,
    /// It has made a directory.
    #[serde(rename = "mkdir")]
    MakeDir,
    /// It has removed what was there, or moved it away.
    Remove,
    /// It has moved something there.
    Rename,
    /// It has made a link.
    Link,
    /// It has set the mode or the time.
    Metadata,
    /// There have been more changes than are reported one by one.
    More,
}

/// Collects a run's events, and sends them in batches. Between runs and in a replay nobody listens, and it keeps nothing.
#[derive(Default)]
pub(crate) struct Listener {
    reply: Option<Reply>,
    /// Events that have not been sent yet.
    events: Vec<Event>,
    /// What has been printed and not sent yet, if that is wanted.
    printed: Option<Printed>,
    /// The file changes reported so far, if they are wanted.
    changes: Option<HashSet<(WriteOperation, String)>>,
}

impl Listener {
    pub fn new(reply: Reply, wants_printed: bool, wants_changes: bool) -> Self {
        let (printed, changes) = (wants_printed.then(Printed::default), wants_changes.then(HashSet::new));
        Self { reply: Some(reply), events: Vec::new(), printed, changes }
    }

    /// Whether this is the ticket of the run that is going on.
    pub fn has_ticket(&self, ticket: u32) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.ticket() == ticket)
    }

    pub fn add(&mut self, event: Event) {
        if self.reply.is_some() {
            self.events.push(event);
        }
    }

    pub fn printed(&mut self, is_error: bool, data: &[u8]) {
        if let Some(printed) = &mut self.printed {
            printed.push(is_error, data);
        }
    }

    /// Reports what a script's request has changed.
    pub fn file_request_done(&mut self, request: FsRequest) {
        match request {
            FsRequest::Open(path, options) if options.write => self.file_changed(WriteOperation::Write, path),
            FsRequest::WriteFile(path, _) => self.file_changed(WriteOperation::Write, path),
            FsRequest::MakeDir(path) => self.file_changed(WriteOperation::MakeDir, path),
            FsRequest::RemoveFile(path) | FsRequest::RemoveDir(path) => self.file_changed(WriteOperation::Remove, path),
            FsRequest::Rename(from, to) => {
                self.file_changed(WriteOperation::Remove, from);
                self.file_changed(WriteOperation::Rename, to);
            }
            FsRequest::Symlink(_, path) | FsRequest::Link(_, path) => self.file_changed(WriteOperation::Link, path),
            FsRequest::SetMode(path, _) | FsRequest::SetModified(path, _) => {
                self.file_changed(WriteOperation::Metadata, path)
            }
            _ => {}
        }
    }

    /// Reports each operation and path once.
    fn file_changed(&mut self, operation: WriteOperation, path: &str) {
        let Some(changes) = &mut self.changes else { return };
        let (operation, path) =
            if changes.len() < MAX_REPORTED_CHANGES { (operation, path) } else { (WriteOperation::More, "/") };
        if changes.insert((operation, path.into())) {
            self.events.push(Event::FileChanged(operation, path.into()));
        }
    }

    /// Sends all that has happened since the last time.
    pub fn flush(&mut self) {
        let Some(reply) = &self.reply else { return };
        let mut events = std::mem::take(&mut self.events);
        if let Some(printed) = self.printed.as_mut().filter(|printed| !printed.bytes.is_empty()) {
            events.insert(0, Event::Printed(std::mem::take(printed)));
        }
        reply.emit(events);
    }

    /// Sends the rest, and then the report. After that nobody listens.
    pub fn finish(&mut self, report: Report) {
        self.flush();
        if let Some(reply) = std::mem::take(self).reply {
            reply.finish(Ok(Response::Report(Box::new(report))));
        }
    }
}

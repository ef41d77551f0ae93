//! The host's side of one run.

use std::sync::Arc;

use sandkeep_protocol::{Outcome, Script, ScriptError};
use serde_bytes::ByteBuf;

use crate::calls::Calls;
use crate::{Attachment, Limits, Printed};

/// Where the guest stands.
#[derive(Clone, Debug)]
pub(crate) enum Phase {
    /// It has not seen the script yet.
    New,
    Busy,
    Waiting {
        wake_at_ms: Option<u64>,
    },
    Finished(Outcome),
    /// It has dropped the run, or has been thrown away.
    Stopped,
}

/// A run. A snapshot of a paused one stores it.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub script: Arc<Script>,
    pub stdin: Arc<ByteBuf>,
    pub limits: Limits,
    /// See [`sandkeep_protocol::EDITION`].
    pub edition: u8,
    pub phase: Phase,
    pub calls: Calls,
    pub printed: Printed,
    /// Lines that the application has added to the output.
    pub notes: Vec<String>,
    pub attachments: Vec<Attachment>,
    /// Why the host has ended the run. Once set it never changes, and the guest can affect nothing any more.
    pub halt: Option<ScriptError>,
    pub state_reset: bool,
    pub cpu_ns: u64,
    /// The time that counts against the timeout, up to the last pause.
    pub elapsed_ns: u64,
    pub bytes_processed: u64,
}

impl Run {
    pub fn new(script: Arc<Script>, stdin: Arc<ByteBuf>, limits: Limits, edition: u8) -> Self {
        Self {
            script,
            stdin,
            limits,
            edition,
            phase: Phase::New,
            calls: Calls::default(),
            printed: Printed::default(),
            notes: Vec::new(),
            attachments: Vec::new(),
            halt: None,
            state_reset: false,
            cpu_ns: 0,
            elapsed_ns: 0,
            bytes_processed: 0,
        }
    }

    /// About how much memory the run takes beside its guest and its files.
    pub fn held_bytes(&self) -> u64 {
        let printed_bytes = (self.printed.bytes.len() + size_of_val(&self.printed.switches[..])) as u64;
        let given_bytes = (self.script.source.len() + self.stdin.len()) as u64;
        let attached_bytes: u64 = self.attachments.iter().map(|attachment| attachment.bytes.len() as u64).sum();
        (given_bytes + attached_bytes + Printed::COPIES * printed_bytes).saturating_add(self.calls.held_bytes())
    }

    /// About how long the text for the model is, before it is cut.
    pub fn output_bytes(&self) -> u64 {
        let value_bytes = if let Phase::Finished(outcome) = &self.phase { outcome.value.size() } else { 0 };
        (self.printed.bytes.len() + value_bytes) as u64
    }

    pub fn is_over(&self) -> bool {
        self.halt.is_some() || matches!(self.phase, Phase::Finished(_) | Phase::Stopped)
    }

    /// Whether the guest has something to do now, timers aside.
    pub fn has_work(&self) -> bool {
        matches!(self.phase, Phase::New | Phase::Busy) || !self.calls.answers.is_empty()
    }

    pub fn wake_at_ms(&self) -> Option<u64> {
        if let Phase::Waiting { wake_at_ms } = self.phase { wake_at_ms } else { None }
    }
}

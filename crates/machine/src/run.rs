//! The host's side of one run.

use std::sync::Arc;

use sandkeep_protocol::{Outcome, Script, ScriptError};
use serde_bytes::ByteBuf;

use crate::calls::Calls;
use crate::door::Admitted;
use crate::input::{Note, Settlement, Start};
use crate::{Attachment, CallOutcome, Limits, Printed};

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

/// What has been done to a run from outside, apart from its calls. It changes only by what has passed the door.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interventions {
    /// Lines that the application has added to the output.
    notes: Vec<String>,
    /// Why the host has ended the run. Once that is set, the guest can affect nothing any more.
    halt: Option<ScriptError>,
}

impl Interventions {
    /// Those of a stored run, which was paused and so not halted.
    pub fn at_pause(notes: Vec<String>) -> Self {
        Self { notes, halt: None }
    }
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
    pub attachments: Vec<Attachment>,
    pub interventions: Interventions,
    pub state_reset: bool,
    pub cpu_ns: u64,
    /// The time that counts against the timeout, up to the last pause.
    pub elapsed_ns: u64,
    pub bytes_processed: u64,
}

impl Run {
    pub fn new(start: Admitted<Start>) -> Self {
        let Start { script, stdin, limits, edition, .. } = start.into_inner();
        Self {
            script,
            stdin,
            limits,
            edition,
            phase: Phase::New,
            calls: Calls::default(),
            printed: Printed::default(),
            attachments: Vec::new(),
            interventions: Interventions::default(),
            state_reset: false,
            cpu_ns: 0,
            elapsed_ns: 0,
            bytes_processed: 0,
        }
    }

    pub fn settle(&mut self, settlement: Admitted<Settlement>) {
        if let CallOutcome::Returned(value) = &settlement.outcome {
            self.bytes_processed = self.bytes_processed.saturating_add(value.size() as u64);
        }
        self.calls.settle(settlement);
    }

    pub fn add_note(&mut self, note: Admitted<Note>) {
        self.interventions.notes.push(note.into_inner().0);
    }

    pub fn notes(&self) -> &[String] {
        &self.interventions.notes
    }

    pub fn halt(&mut self, error: Admitted<ScriptError>) {
        self.interventions.halt = Some(error.into_inner());
    }

    pub fn is_halted(&self) -> bool {
        self.interventions.halt.is_some()
    }

    /// Why the run has failed, if it has. The host's reason comes before the script's.
    pub fn error(&self) -> Option<&ScriptError> {
        let own = if let Phase::Finished(outcome) = &self.phase { outcome.error.as_ref() } else { None };
        self.interventions.halt.as_ref().or(own)
    }

    /// How a run that is over has ended. A halt replaces what the script gave.
    pub fn take_outcome(&mut self) -> Outcome {
        match (self.interventions.halt.take(), std::mem::replace(&mut self.phase, Phase::Stopped)) {
            (None, Phase::Finished(outcome)) => outcome,
            (error, _) => Outcome { error, ..Outcome::default() },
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
        self.is_halted() || matches!(self.phase, Phase::Finished(_) | Phase::Stopped)
    }

    /// Whether the guest has something to do now, timers aside.
    pub fn has_work(&self) -> bool {
        matches!(self.phase, Phase::New | Phase::Busy) || !self.calls.answers.is_empty()
    }

    pub fn wake_at_ms(&self) -> Option<u64> {
        if let Phase::Waiting { wake_at_ms } = self.phase { wake_at_ms } else { None }
    }
}

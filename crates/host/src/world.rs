//! All that the guest's imports can reach: the files, the door and the run. It outlives any instance.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use sandkeep_protocol::Errno;
use sandkeep_vfs::{Options, Vfs};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::mpsc::error::TryRecvError;

use crate::clock::real_time_ms;
use crate::door::Door;
use crate::journal::Entry;
use crate::limits::Halt;
use crate::room::Room;
use crate::run::Run;
use crate::{Event, FileChange, Message, Printed, Reply, Response};

/// How long a guest may compute after its run was halted, before it is trapped and its variables are lost.
const GRACE_NS: u64 = 200_000_000;

/// How many different file changes of one run are reported one by one.
const MAX_REPORTED_CHANGES: usize = 10_000;

/// The party that a live run reports to.
pub(crate) struct Audience {
    pub reply: Reply,
    /// Events that have not been sent yet.
    pub events: Vec<Event>,
    /// What has been printed and not sent yet, if the audience wants it.
    pub printed: Option<Printed>,
    /// The file changes reported so far, if the audience wants them.
    pub changes: Option<HashSet<(&'static str, String)>>,
}

/// What the guest may use, and has used.
#[derive(Default)]
pub(crate) struct Meter {
    /// Computing time, which the future that drives a step adds to.
    pub cpu_ns: Arc<AtomicU64>,
    pub max_cpu_ns: u64,
    /// The computing time past which the guest is trapped.
    pub trap_at_ns: u64,
    /// The size past which its memory may not grow.
    pub max_memory_bytes: u64,
    pub deadline: Option<Instant>,
}

pub(crate) struct World {
    pub files: Vfs,
    pub door: Door,
    pub run: Option<Run>,
    pub meter: Meter,
    pub audience: Option<Audience>,
    /// `None` in a replay, and once the handle has been dropped.
    pub inbox: Option<UnboundedReceiver<Message>>,
    /// Messages that came during a step, and must wait for its end.
    pub deferred: VecDeque<Message>,
    /// How often the guest has called the host since its last step began.
    pub imports: u64,
    /// The message that the guest takes with its next `receive_into`.
    pub outgoing: Vec<u8>,
    /// What the engine printed before it failed.
    pub last_words: Vec<u8>,
    pub memory: Option<wasmtime::Memory>,
    pub room: Room,
}

impl World {
    pub fn new(files: Vfs, door: Door) -> Self {
        Self {
            files,
            door,
            run: None,
            meter: Meter::default(),
            audience: None,
            inbox: None,
            deferred: VecDeque::new(),
            imports: 0,
            outgoing: Vec::new(),
            last_words: Vec::new(),
            memory: None,
            room: Room::default(),
        }
    }

    /// Ends the run for this reason, unless it has one already.
    pub fn halt(&mut self, halt: Halt) {
        let Some(run) = self.run.as_mut().filter(|run| run.halt.is_none()) else { return };
        let error = run.halt.insert(halt.explain_after(&run.limits, run.bytes_processed));
        self.door.note(|| Entry::Halted { imports: self.imports, error: error.clone() });
        if self.door.playback.is_none() {
            self.meter.trap_at_ns = self.meter.cpu_ns.load(Relaxed).saturating_add(GRACE_NS);
        }
    }

    pub fn is_halted(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.halt.is_some())
    }

    pub fn set_quota(&mut self, storage_bytes: u64) {
        if self.files.options().storage_bytes != storage_bytes {
            let options = Options { storage_bytes, ..self.files.options().clone() };
            self.files.set_options(options, &mut self.door).expect("only new paths can be refused");
        }
    }

    /// Makes a change of the application's.
    pub fn change(&mut self, change: Arc<FileChange>, now_ms: i64) -> Result<(), Errno> {
        self.door.note(|| Entry::Changed { imports: self.imports, change: change.clone(), now_ms });
        self.door.owner_time_ms = Some(now_ms);
        let result = change.apply(&mut self.files, &mut self.door);
        self.door.owner_time_ms = None;
        result
    }

    /// Serves a message that cannot wait for a step to end, or gives it back.
    pub fn serve(&mut self, message: Message) -> Option<Message> {
        match message {
            Message::Change(change, reply) => {
                let changed = self.change(Arc::new(change), real_time_ms());
                self.weigh();
                reply.finish(changed.map(|()| Response::Nothing).map_err(Into::into));
            }
            Message::Query(query, reply) => query.answer(&self.files, &self.door.folders, reply),
            Message::Abort(ticket) if self.is_current(ticket) => self.halt(Halt::Aborted),
            Message::Wake => self.obey(),
            message => return Some(message),
        }
        None
    }

    /// Whether this is the ticket of the run that is going on.
    pub fn is_current(&self, ticket: u32) -> bool {
        self.audience.as_ref().is_some_and(|audience| audience.reply.ticket() == ticket)
    }

    /// Serves or defers every message that has come.
    pub fn read_inbox(&mut self) {
        while let Some(inbox) = &mut self.inbox {
            match inbox.try_recv() {
                Ok(message) => {
                    let unserved = self.serve(message);
                    self.deferred.extend(unserved);
                }
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => self.abandon(),
            }
        }
    }

    /// Notes that the handle has been dropped, so that nobody wants the run's result.
    pub fn abandon(&mut self) {
        self.inbox = None;
        self.halt(Halt::Aborted);
    }

    /// Halts a live run that is past its time.
    pub fn check_time(&mut self) {
        if self.meter.cpu_ns.load(Relaxed) > self.meter.max_cpu_ns {
            self.halt(Halt::Cpu);
        } else if self.meter.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            self.halt(Halt::Timeout);
        }
    }

    /// Sends the audience all that has happened since the last time.
    pub fn flush(&mut self) {
        let Some(audience) = &mut self.audience else { return };
        let mut events = std::mem::take(&mut audience.events);
        if let Some(printed) = audience.printed.as_mut().filter(|printed| !printed.bytes.is_empty()) {
            events.insert(0, Event::Printed(std::mem::take(printed)));
        }
        audience.reply.emit(events);
    }

    /// Tells an audience that listens about a script's change to a file, once for each operation and path.
    pub fn report_change(&mut self, operation: &'static str, path: &str) {
        let Some(Audience { changes: Some(changes), events, .. }) = &mut self.audience else { return };
        let change = if changes.len() < MAX_REPORTED_CHANGES { (operation, path.into()) } else { ("more", "/".into()) };
        if changes.insert(change.clone()) {
            events.push(Event::FileChanged(change.0, change.1));
        }
    }

    /// In a replay, applies what the journal places before the guest's next import. Fails where it has a trap.
    pub fn follow_journal(&mut self) -> wasmtime::Result<()> {
        let now = self.imports;
        let is_due = |entry: &Entry| matches!(entry, Entry::Changed { imports, .. } | Entry::Halted { imports, .. } if *imports <= now);
        while let Some(entry) = self.door.take_if(is_due) {
            self.apply(entry);
        }
        let next = self.door.playback.as_ref().and_then(|journal| journal.entries.front());
        wasmtime::ensure!(!(self.is_halted() && matches!(next, Some(Entry::Trapped))), "the journal has a trap here");
        Ok(())
    }

    /// Applies a journal's entry that can fall within a step.
    pub fn apply(&mut self, entry: Entry) {
        match (entry, &mut self.run) {
            (Entry::Changed { change, now_ms, .. }, _) => _ = self.change(change, now_ms),
            (Entry::Halted { error, .. }, Some(run)) => run.halt = Some(error),
            _ => {}
        }
    }

    /// Runs at each tick of the epoch while the guest computes. Fails if the guest must be trapped.
    pub fn on_tick(&mut self) -> wasmtime::Result<()> {
        if self.door.playback.is_some() {
            self.follow_journal()?;
        } else {
            self.read_inbox();
            self.check_time();
            self.check_room();
            self.flush();
        }
        wasmtime::ensure!(self.meter.cpu_ns.load(Relaxed) <= self.meter.trap_at_ns, "it computed for too long");
        Ok(())
    }
}

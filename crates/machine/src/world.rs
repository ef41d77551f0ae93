//! All that the guest's imports can reach. It outlives any instance.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use sandkeep_protocol::Errno;
use sandkeep_vfs::{HostFolders, Options, Vfs};

use crate::clock::real_time_ms;
use crate::door::{Admitted, Door};
use crate::exchange::Exchange;
use crate::inbox::{Inbox, Received};
use crate::input::Change;
use crate::journal::Entry;
use crate::limits::Halt;
use crate::listener::Listener;
use crate::meter::Meter;
use crate::room::Room;
use crate::run::Run;
use crate::{CpuTime, Engine, FileChange, Message, Response, Trap};

/// A sandbox without its guest. A driver has it during each step, and links the guest's imports to its methods.
///
/// Each part keeps its own state. The methods here are those that concern several.
pub struct World<E: Engine> {
    pub(crate) files: Vfs,
    pub(crate) door: Door,
    pub(crate) run: Option<Run>,
    pub(crate) meter: Meter,
    pub(crate) room: Room,
    pub(crate) inbox: Inbox,
    pub(crate) listener: Listener,
    pub(crate) exchange: Exchange,
    /// Made when a run first uses it.
    wasi: Option<Box<E::Wasi>>,
}

impl<E: Engine> World<E> {
    /// What the driver adds the guest's computing time to.
    pub fn cpu_time(&self) -> &CpuTime {
        self.meter.cpu_time()
    }

    /// What serves WASI's `clock_time_get` and `random_get`.
    pub fn wasi(&mut self) -> &mut E::Wasi {
        self.wasi.get_or_insert_with(|| Box::new(self.door.new_wasi()))
    }

    /// Reads messages, checks limits and sends events. A driver calls this every few milliseconds while the guest
    /// computes, whatever the guest does.
    ///
    /// # Errors
    /// If the guest must be trapped.
    pub fn tick(&mut self) -> Result<(), Trap> {
        if self.door.is_live() {
            self.read_inbox();
            self.check_time();
            self.check_room();
            self.listener.flush();
        }
        self.follow_journal()?;
        if self.meter.must_trap() { Err(Trap::new("it computed for too long")) } else { Ok(()) }
    }

    /// Decides whether the guest's memory may grow. A driver asks before each `memory.grow` of the guest's.
    ///
    /// # Errors
    /// If it may not. That must trap the guest: a mere refusal would let the script catch it, with the guest's engine in
    /// an unknown state.
    pub async fn allow_growth(&mut self, current_bytes: u64, desired_bytes: u64) -> Result<(), Trap> {
        if !self.meter.allows_memory(desired_bytes) {
            self.halt(Halt::Memory);
            return Err(out_of_memory());
        }
        self.take_room_for_guest(desired_bytes.saturating_sub(current_bytes)).await
    }

    /// Notes that the system had no memory for a growth that was allowed, and gives the trap for that.
    pub fn growth_failed(&mut self) -> Trap {
        self.halt(Halt::ProcessMemory(None));
        out_of_memory()
    }

    /// Lets randomness begin anew, from the seed that the door has just adopted.
    pub(crate) fn reseed(&mut self) {
        self.wasi = None;
    }

    /// Ends the run for this reason, unless it has one already.
    pub(crate) fn halt(&mut self, halt: Halt) {
        let Some(run) = self.run.as_mut().filter(|run| !run.is_halted()) else { return };
        let error = halt.explain_after(&run.limits, run.bytes_processed);
        run.halt(self.door.admit_halt(error));
        if self.door.is_live() {
            self.meter.start_grace();
        }
    }

    pub(crate) fn is_halted(&self) -> bool {
        self.run.as_ref().is_some_and(Run::is_halted)
    }

    /// Halts a live run that is past its time.
    pub(crate) fn check_time(&mut self) {
        if let Some(halt) = self.meter.passed_limit() {
            self.halt(halt);
        }
    }

    pub(crate) fn set_quota(&mut self, storage_bytes: u64) {
        if self.files.options().storage_bytes != storage_bytes {
            let options = Options { storage_bytes, ..self.files.options().clone() };
            self.files.set_options(options, &mut self.door).expect("only new paths can be refused");
        }
    }

    /// Makes a change of the application's, now.
    pub(crate) fn change_files(&mut self, change: FileChange) -> Result<(), Errno> {
        let change = self.door.admit_change(Change { change: Arc::new(change), now_ms: real_time_ms() });
        self.apply_change(&change)
    }

    fn apply_change(&mut self, change: &Admitted<Change>) -> Result<(), Errno> {
        change.change.apply(&mut self.files, &mut self.door.at(change))
    }

    /// Serves a message that cannot wait for a step to end, or gives it back.
    pub(crate) fn serve_urgent(&mut self, message: Message) -> Option<Message> {
        match message {
            Message::Change(change, reply) => {
                let changed = self.change_files(change);
                self.update_account();
                reply.finish(changed.map(|()| Response::Nothing).map_err(Into::into));
            }
            Message::Query(query, reply) => query.answer::<E::Runtime>(&self.files, self.door.folders(), reply),
            Message::Abort(ticket) if self.listener.has_ticket(ticket) => self.halt(Halt::Aborted),
            Message::Wake => self.obey_cap(),
            message => return Some(message),
        }
        None
    }

    /// Serves a message if it is urgent, and otherwise keeps it for later.
    pub(crate) fn serve_or_defer(&mut self, message: Message) {
        if let Some(unserved) = self.serve_urgent(message) {
            self.inbox.defer(unserved);
        }
    }

    /// Gives the message, if there is one. Once the handle has been dropped nobody wants the run, so that is aborted.
    pub(crate) fn open(&mut self, received: Received) -> Option<Message> {
        match received {
            Received::Message(message) => return Some(message),
            Received::Closed => self.halt(Halt::Aborted),
            Received::Nothing => {}
        }
        None
    }

    /// Serves or defers every message that has come.
    pub(crate) fn read_inbox(&mut self) {
        loop {
            let received = self.inbox.try_receive();
            let Some(message) = self.open(received) else { return };
            self.serve_or_defer(message);
        }
    }

    /// In a replay, applies what the journal places before the guest's next import. Fails where it has a trap.
    pub(crate) fn follow_journal(&mut self) -> Result<(), Trap> {
        while let Some(entry) = self.door.next_entry_within_step() {
            self.replay_interruption(entry);
        }
        if self.is_halted() && matches!(self.door.upcoming().next(), Some(Entry::Trapped)) {
            return Err(Trap::new("the journal has a trap here"));
        }
        Ok(())
    }

    /// Applies a journal's entry that can fall within a step.
    pub(crate) fn replay_interruption(&mut self, entry: Entry) {
        match (entry, &mut self.run) {
            (Entry::Changed { change, now_ms, .. }, _) => {
                let change = self.door.admit_change(Change { change, now_ms });
                // A change that failed then fails now.
                _ = self.apply_change(&change);
            }
            (Entry::Halted { error, .. }, Some(run)) => run.halt(self.door.admit_halt(error)),
            _ => {}
        }
    }
}

pub(crate) fn out_of_memory() -> Trap {
    Trap::new("it ran out of memory")
}

/// A world as its machine holds it. It is absent only while the guest takes a step, when nothing else can look.
pub(crate) struct OwnedWorld<E: Engine>(Option<Box<World<E>>>);

const IS_LENT: &str = "the world is given back after each step";

impl<E: Engine> OwnedWorld<E> {
    pub fn new(files: Vfs, folders: HostFolders) -> Self {
        Self(Some(Box::new(World {
            files,
            door: Door::new(folders),
            run: None,
            meter: Meter::default(),
            room: Room::default(),
            inbox: Inbox::default(),
            listener: Listener::default(),
            exchange: Exchange::default(),
            wasi: None,
        })))
    }

    pub fn lend(&mut self) -> Box<World<E>> {
        self.0.take().expect(IS_LENT)
    }

    pub fn take_back(&mut self, world: Box<World<E>>) {
        self.0 = Some(world);
    }
}

impl<E: Engine> Deref for OwnedWorld<E> {
    type Target = World<E>;

    fn deref(&self) -> &World<E> {
        self.0.as_deref().expect(IS_LENT)
    }
}

impl<E: Engine> DerefMut for OwnedWorld<E> {
    fn deref_mut(&mut self) -> &mut World<E> {
        self.0.as_deref_mut().expect(IS_LENT)
    }
}

//! One sandbox under the process's cap: what it holds, and how it gets more.

use parking_lot::Mutex;

use crate::Message;
use crate::account::{Holdings, Member, Order};
use crate::journal::Recorder;
use crate::limits::Halt;
use crate::process::{NAP, TRIFLE_BYTES, has_other_large_guest, max_bytes, relieve, shortfall};
use crate::run::Run;
use crate::world::World;

/// About what an instance takes before its memory grows: the pages of the image that it changes, and its stacks.
pub(crate) const INSTANCE_BYTES: u64 = 256 << 10;

/// What a run may hold in output and calls even at the cap, so that a script can still look at files and remove them.
const ALLOWANCE_BYTES: u64 = 256 << 10;

/// What more memory is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Guest,
    Files,
    /// Output, calls and journals.
    Run,
}

/// A sandbox's part of the process's memory.
#[derive(Default)]
pub(crate) struct Room {
    pub member: Member,
    /// What its instance takes, or what is left of that when it is packed away.
    pub guest_bytes: u64,
    /// Whether what is left is large and not compressed yet, as that of a fork or a restored sandbox is.
    pub is_loose: bool,
    /// What is kept outside the world, such as the memory with which a run or a recording began.
    pub kept_bytes: u64,
    /// Whether it can be refused. What is being stored or restored cannot, since it would be lost.
    pub is_refusable: bool,
    /// Whether the cap has ended the current run.
    pub is_cramped: bool,
    /// What it held when its run began or resumed, with its guest at full size.
    start: Holdings,
}

/// What becomes of a wish for memory.
enum Answer {
    Granted,
    Later,
    Refused,
}

impl World {
    /// Brings the sandbox's account up to date.
    pub fn weigh(&mut self) -> Holdings {
        let Room { guest_bytes, kept_bytes, start, .. } = self.room;
        // A recording shares what is large with the run's own journal.
        let journal_bytes = [&self.door.recording, &self.door.history].into_iter().flatten().map(Recorder::held_bytes);
        let other_bytes = self.run.as_ref().map_or(0, Run::held_bytes)
            + self.deferred.iter().map(Message::held_bytes).sum::<u64>()
            + journal_bytes.max().unwrap_or(0)
            + self.outgoing.len() as u64
            + kept_bytes;
        let (file_bytes, can_shrink) = (self.files.used_bytes(), self.memory.is_some() || self.room.is_loose);
        let mut holdings = Holdings { guest_bytes, can_shrink, file_bytes, other_bytes, taken_bytes: 0 };
        holdings.taken_bytes = holdings.total_bytes().saturating_sub(start.total_bytes());
        self.room.member.set_holdings(holdings);
        holdings
    }

    /// Notes what the sandbox holds as a run begins or resumes, with a guest that has grown this far.
    pub fn note_start(&mut self, grown_bytes: u64) {
        self.room.start = Holdings { guest_bytes: INSTANCE_BYTES + grown_bytes, ..self.weigh() };
        // A guest that waits to be unpacked must not be waited for in turn.
        (self.room.is_cramped, self.room.is_loose) = (false, false);
        self.weigh();
    }

    /// Whether the cap has ended the run, and throwing its guest away would free much that the run itself took.
    pub fn must_give_up_guest(&self, grown_bytes: u64) -> bool {
        self.room.is_cramped && grown_bytes > self.room.start.guest_bytes + 2 * TRIFLE_BYTES
    }

    /// Ending a run frees neither its files nor what its result holds, so those leave the last eighth of the cap to
    /// others. A run that adds very little may still use it.
    fn ceiling(&self, need: Need, bytes: u64) -> u64 {
        let most = max_bytes();
        let added_bytes = match need {
            Need::Guest => 0,
            Need::Files => self.files.used_bytes().saturating_add(bytes).saturating_sub(self.room.start.file_bytes),
            Need::Run => self.run.as_ref().map_or(0, |run| run.calls.input_bytes),
        };
        if added_bytes > most / 256 { most - most / 8 } else { most }
    }

    /// Whether files may take `bytes` more as things stand.
    pub fn has_room_for_file(&self, bytes: u64) -> bool {
        !self.room.is_cramped && shortfall(bytes, self.ceiling(Need::Files, bytes)) == 0
    }

    fn ask_for_room(&mut self, need: Need, bytes: u64) -> Answer {
        let ceiling = self.ceiling(need, bytes);
        let missing = shortfall(bytes, ceiling);
        if missing == 0 || !self.room.is_refusable {
            return Answer::Granted;
        }
        let holdings = self.weigh();
        if need == Need::Run && holdings.other_bytes + bytes <= self.room.start.other_bytes + ALLOWANCE_BYTES {
            return Answer::Granted;
        }
        let can_fit = holdings.guest_bytes.saturating_add(bytes) <= ceiling;
        // A replay ends no live run.
        let greed = self.door.playback.is_none().then(|| holdings.taken_bytes.saturating_add(bytes));
        if can_fit && !self.is_halted() && relieve(Some(&self.room.member), missing, greed) {
            Answer::Later
        } else {
            Answer::Refused
        }
    }

    /// Waits until the process has room for `bytes` more, and says whether it has. If not, the run is halted.
    pub async fn make_room(&mut self, need: Need, bytes: u64) -> bool {
        loop {
            match self.ask_for_room(need, bytes) {
                Answer::Granted => return true,
                Answer::Later => self.nap().await,
                Answer::Refused => {
                    self.halt_for_room();
                    return false;
                }
            }
        }
    }

    /// Counts what a live run has come to hold without asking, and halts it if no room can be made for that.
    pub fn check_room(&mut self) {
        self.weigh();
        if matches!(self.ask_for_room(Need::Run, 0), Answer::Refused) {
            self.halt_for_room();
        }
    }

    /// Waits while others can still make room for a guest that is packed away. That is never refused: it would leave
    /// the sandbox unable to run at all.
    pub async fn wait_to_unpack(&mut self, grown_bytes: u64) {
        while grown_bytes > 2 * TRIFLE_BYTES && !self.is_halted() && !self.claim_room_to_unpack(grown_bytes) {
            self.nap().await;
        }
    }

    fn claim_room_to_unpack(&mut self, grown_bytes: u64) -> bool {
        /// One claim at a time, so that two sandboxes do not take the same room.
        static CLAIMING: Mutex<()> = Mutex::new(());
        let _claiming = CLAIMING.lock();
        let (holdings, member) = (self.weigh(), &self.room.member);
        let missing = shortfall(grown_bytes, max_bytes());
        if missing > 0 && (relieve(Some(member), missing, None) || has_other_large_guest(member)) {
            return false;
        }
        member.set_holdings(Holdings { guest_bytes: grown_bytes, can_shrink: true, ..holdings });
        true
    }

    /// Halts the run if it has been found the greediest.
    pub fn obey(&mut self) {
        if self.room.member.has_order(Order::End) {
            self.halt_for_room();
        }
    }

    fn halt_for_room(&mut self) {
        self.room.is_cramped |= !self.is_halted();
        self.halt(Halt::ProcessMemory(Some(max_bytes())));
    }

    /// Sleeps a moment. A live run can be aborted or time out meanwhile.
    async fn nap(&mut self) {
        tokio::time::sleep(NAP).await;
        if self.door.playback.is_none() {
            self.read_inbox();
            self.check_time();
        }
    }
}

/// Traps the guest. A mere refusal would let the script catch it, with the engine in an unknown state.
fn run_out<T>() -> wasmtime::Result<T> {
    wasmtime::bail!("it ran out of memory")
}

#[async_trait::async_trait]
impl wasmtime::ResourceLimiterAsync for World {
    async fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired as u64 > self.meter.max_memory_bytes {
            self.halt(Halt::Memory);
            return run_out();
        }
        // The first request is for the image that all instances share.
        if current > 0 {
            let bytes = desired.saturating_sub(current) as u64;
            if bytes > 0 && !self.make_room(Need::Guest, bytes).await {
                return run_out();
            }
            self.room.guest_bytes += bytes;
            self.weigh();
        }
        Ok(true)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        self.halt(Halt::ProcessMemory(None));
        run_out()
    }

    async fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(current == 0)
    }
}

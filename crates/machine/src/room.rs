//! One sandbox under the process's cap: what it holds, and how it gets more.

use std::time::Instant;

use parking_lot::Mutex;

use crate::account::{Holdings, Member, Order};
use crate::limits::Halt;
use crate::process::{NAP, TRIFLE_BYTES, has_other_large_guest, max_bytes, relieve, relieve_in_full, shortfall};
use crate::run::Run;
use crate::world::out_of_memory;
use crate::{Engine, Runtime, Trap, World};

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

/// How a sandbox's guest is held.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    /// Packing would free nothing.
    #[default]
    Compact,
    /// It is packed away, but large and not compressed yet, as that of a fork or a restored sandbox is.
    Loose,
    Instance,
}

/// A sandbox's part of the process's memory.
#[derive(Default)]
pub(crate) struct Room {
    member: Member,
    /// What its instance takes, or what is left of that when it is packed away.
    guest_bytes: u64,
    form: Form,
    /// What is kept outside the world, such as the memory with which a run or a recording began.
    kept_bytes: u64,
    /// Whether it can be refused. What is being stored or restored cannot, since it would be lost.
    is_refusable: bool,
    was_run_ended_by_cap: bool,
    /// What it held when its run began or resumed, with its guest at full size.
    start: Holdings,
}

impl Room {
    pub fn member(&self) -> &Member {
        &self.member
    }

    /// Takes over the account that was opened before the sandbox existed.
    pub fn set_member(&mut self, member: Member) {
        self.member = member;
    }

    pub fn make_refusable(&mut self) {
        self.is_refusable = true;
    }

    pub fn set_kept_bytes(&mut self, bytes: u64) {
        self.kept_bytes = bytes;
    }

    pub fn note_no_guest(&mut self) {
        (self.guest_bytes, self.form) = (0, Form::Compact);
    }

    pub fn note_new_instance(&mut self, bytes: u64) {
        (self.guest_bytes, self.form) = (bytes, Form::Instance);
    }

    pub fn note_packed_guest(&mut self, bytes: u64, is_loose: bool) {
        self.guest_bytes = bytes;
        self.form = if is_loose { Form::Loose } else { Form::Compact };
    }

    /// Whether packing would free anything.
    pub fn can_shrink(&self) -> bool {
        self.form != Form::Compact
    }

    /// Whether the cap has ended the run, and throwing its guest away would free much that the run itself took.
    pub fn must_give_up_guest(&self, unpacked_bytes: u64) -> bool {
        self.was_run_ended_by_cap && unpacked_bytes > self.start.guest_bytes + 2 * TRIFLE_BYTES
    }
}

/// What becomes of a wish for memory.
enum Answer {
    Granted,
    /// Others have been told to make room.
    Later,
    Refused,
}

impl<E: Engine> World<E> {
    /// Brings the sandbox's account up to date.
    pub(crate) fn update_account(&mut self) -> Holdings {
        let other_bytes = self.run.as_ref().map_or(0, Run::held_bytes)
            + self.inbox.held_bytes()
            + self.door.held_bytes()
            + self.exchange.held_bytes()
            + self.room.kept_bytes;
        let mut holdings = Holdings {
            guest_bytes: self.room.guest_bytes,
            can_shrink: self.room.can_shrink(),
            file_bytes: self.files.used_bytes(),
            other_bytes,
            taken_bytes: 0,
        };
        holdings.taken_bytes = holdings.total_bytes().saturating_sub(self.room.start.total_bytes());
        self.room.member.set_holdings(holdings);
        holdings
    }

    /// Notes what the sandbox holds as a run begins or resumes, with a guest that takes this much unpacked.
    pub(crate) fn note_start(&mut self, guest_bytes: u64) {
        self.room.start = Holdings { guest_bytes, ..self.update_account() };
        self.room.was_run_ended_by_cap = false;
        // A guest that waits to be unpacked must not be waited for in turn.
        if self.room.form == Form::Loose {
            self.room.form = Form::Compact;
        }
        self.update_account();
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
    pub(crate) fn has_room_for_file(&self, bytes: u64) -> bool {
        !self.room.was_run_ended_by_cap && shortfall(bytes, self.ceiling(Need::Files, bytes)) == 0
    }

    /// One that cannot wait is told `Later` only if all that it lacks has been promised.
    fn ask_for_room(&mut self, need: Need, bytes: u64, can_wait: bool) -> Answer {
        let ceiling = self.ceiling(need, bytes);
        if shortfall(bytes, ceiling) == 0 || !self.room.is_refusable {
            return Answer::Granted;
        }
        let holdings = self.update_account();
        if need == Need::Run && holdings.other_bytes + bytes <= self.room.start.other_bytes + ALLOWANCE_BYTES {
            return Answer::Granted;
        }
        if holdings.guest_bytes.saturating_add(bytes) > ceiling || self.is_halted() {
            return Answer::Refused;
        }
        // A replay ends no live run.
        let taken_bytes = self.door.is_live().then(|| holdings.taken_bytes.saturating_add(bytes));
        let is_coming = if can_wait {
            relieve(Some(&self.room.member), bytes, ceiling, taken_bytes)
        } else {
            relieve_in_full(&self.room.member, bytes, ceiling, taken_bytes)
        };
        if is_coming { Answer::Later } else { Answer::Refused }
    }

    /// Waits until the process has room for `bytes` more, and says whether it has. If not, the run is halted.
    pub(crate) async fn make_room(&mut self, need: Need, bytes: u64) -> bool {
        loop {
            match self.ask_for_room(need, bytes, true) {
                Answer::Granted => return true,
                Answer::Later => self.nap().await,
                Answer::Refused => {
                    self.halt_for_room();
                    return false;
                }
            }
        }
    }

    /// Like [`Self::make_room`], in the middle of a step.
    ///
    /// A guest that cannot wait takes at once what others will free when its step has ended. Meanwhile the process is
    /// past its cap by that much.
    async fn make_room_within_step(&mut self, need: Need, bytes: u64) -> bool {
        if E::can_guest_wait() {
            return self.make_room(need, bytes).await;
        }
        let has_room = !matches!(self.ask_for_room(need, bytes, false), Answer::Refused);
        if !has_room {
            self.halt_for_room();
        }
        has_room
    }

    /// Makes room for what a live run writes, or halts the run. That comes before the import is counted, so that a
    /// replay refuses the same import.
    pub(crate) async fn make_room_to_write(&mut self, need: Need, bytes: u64) {
        if self.door.is_live() {
            self.make_room_within_step(need, bytes).await;
        }
    }

    /// Makes room for the guest to grow by `bytes` in its step, and counts them.
    pub(crate) async fn take_room_for_guest(&mut self, bytes: u64) -> Result<(), Trap> {
        if bytes > 0 && !self.make_room_within_step(Need::Guest, bytes).await {
            return Err(out_of_memory());
        }
        self.count_growth(bytes);
        Ok(())
    }

    /// Counts the memory that a guest gets back as it is unpacked. Only a recording, which anyone can write, is refused it.
    pub(crate) async fn take_room_to_unpack(&mut self, bytes: u64) -> Result<(), Trap> {
        if bytes > 0 && !self.door.is_live() && !self.make_room(Need::Guest, bytes).await {
            return Err(out_of_memory());
        }
        self.count_growth(bytes);
        Ok(())
    }

    fn count_growth(&mut self, bytes: u64) {
        self.room.guest_bytes += bytes;
        self.update_account();
    }

    /// Counts what a live run has come to hold without asking, and halts it if no room can be made for that.
    pub(crate) fn check_room(&mut self) {
        self.update_account();
        if matches!(self.ask_for_room(Need::Run, 0, true), Answer::Refused) {
            self.halt_for_room();
        }
    }

    /// Waits while others can still make room for a guest that is packed away. That is never refused: it would leave
    /// the sandbox unable to run at all.
    pub(crate) async fn wait_to_unpack(&mut self, grown_bytes: u64) {
        while grown_bytes > 2 * TRIFLE_BYTES && !self.is_halted() && !self.claim_room_to_unpack(grown_bytes) {
            self.nap().await;
        }
    }

    fn claim_room_to_unpack(&mut self, grown_bytes: u64) -> bool {
        /// One claim at a time, so that two sandboxes do not take the same room.
        static CLAIMING: Mutex<()> = Mutex::new(());
        let _claiming = CLAIMING.lock();
        let (holdings, member) = (self.update_account(), &self.room.member);
        let lacks_room = shortfall(grown_bytes, max_bytes()) > 0;
        if lacks_room && (relieve(Some(member), grown_bytes, max_bytes(), None) || has_other_large_guest(member)) {
            return false;
        }
        member.set_holdings(Holdings { guest_bytes: grown_bytes, can_shrink: true, ..holdings });
        true
    }

    /// Halts the run if it has been found to have taken the most.
    pub(crate) fn obey_cap(&mut self) {
        if self.room.member.has_order(Order::End) {
            self.halt_for_room();
        }
    }

    fn halt_for_room(&mut self) {
        self.room.was_run_ended_by_cap |= !self.is_halted();
        self.halt(Halt::ProcessMemory(Some(max_bytes())));
    }

    /// Sleeps a moment. A live run can be aborted or time out meanwhile.
    async fn nap(&mut self) {
        // It cannot pack meanwhile, and two that each waited for the other to do so would wait for ever.
        self.room.member.offer_to_pack(None);
        E::Runtime::sleep_until(Instant::now() + NAP).await;
        if self.door.is_live() {
            self.read_inbox();
            self.check_time();
        }
    }
}

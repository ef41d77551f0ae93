//! The tokio task behind a sandbox: it drives the machine with real time and the caller's messages.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sandkeep_protocol::EDITION;
use sandkeep_vfs::CHUNK_BYTES;
use serde_bytes::ByteBuf;

use crate::account::SandboxState;
use crate::image::{Image, Origin, weigh_variables};
use crate::journal::{Journal, MAX_JOURNAL_BYTES, Recorder};
use crate::limits::Halt;
use crate::machine::Machine;
use crate::process::{self, Reservation, TRIFLE_BYTES};
use crate::room::Need;
use crate::sandbox::Features;
use crate::waiting::Waiting;
use crate::world::Audience;
use crate::{
    Decision, Error, Event, Message, Printed, Recording, Reply, Report, Response, Resumption, RunRequest, Sandbox,
    Snapshot, SnapshotRequest,
};

pub(crate) struct Task {
    pub machine: Machine,
    pub features: Features,
    /// How the current run began, if it may pause.
    pub run_origin: Option<Origin>,
    /// How the sandbox began, if it is recorded.
    pub recording_origin: Option<Arc<Image>>,
    waiting: Waiting,
    /// Those who wait for the guest to take a large outcome.
    senders: Vec<Reply>,
}

/// The time that counts against a run's timeout.
struct Stopwatch {
    counted: Duration,
    /// `None` while a call waits for approval.
    since: Option<Instant>,
}

impl Stopwatch {
    fn read(&self) -> Duration {
        self.counted + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    fn hold(&mut self, held: bool) {
        *self = Self { counted: self.read(), since: (!held).then(Instant::now) };
    }

    fn deadline(&self, timeout_ms: u64) -> Option<Instant> {
        self.since?.checked_add(Duration::from_millis(timeout_ms).saturating_sub(self.counted))
    }
}

fn invalid_state(message: &str) -> Error {
    Error::new("INVALID_STATE", message)
}

/// Does `work`, which needs about `bytes` of memory. Much of it is done on a thread of its own, where it holds up no guest.
async fn compress(
    bytes: u64,
    work: impl FnOnce() -> Result<Response, Error> + Send + 'static,
) -> Result<Response, Error> {
    if bytes < TRIFLE_BYTES {
        return work();
    }
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::new("INTERNAL", error.to_string()))?
}

impl Task {
    /// Serves messages until the handle is dropped or closed. Gives the reply that waits for the latter.
    pub async fn serve(mut self) -> Option<Reply> {
        while let Some(message) = self.next_message().await {
            let world = self.machine.world();
            let Some(message) = world.serve(message) else { continue };
            world.room.member.offer_to_pack(None);
            let paused = world.run.is_some();
            match message {
                Message::Run(.., reply) | Message::Fork(reply) if paused => reply.finish(Err(invalid_state(
                    "The sandbox is paused. Call resume() with your decisions, or resume('abort').",
                ))),
                Message::Resume(.., reply) if !paused => {
                    reply.finish(Err(invalid_state("There is no paused run to resume.")))
                }
                Message::Run(request, streams, reply) => self.run(*request, streams, reply).await,
                Message::Resume(resumption, streams, reply) => self.resume(resumption, streams, reply).await,
                Message::Snapshot(request, reply) => reply.finish(Box::pin(self.snapshot(*request)).await),
                Message::Fork(reply) => reply.finish(Box::pin(self.fork()).await),
                Message::Recording(reply) => reply.finish(Box::pin(self.recording()).await),
                Message::Close(reply) => return Some(reply),
                // What is left is late news for a run that has ended.
                _ => {}
            }
        }
        None
    }

    /// Counts what is kept outside the world.
    fn weigh_origins(&mut self) {
        self.machine.world().room.kept_bytes = self.run_origin.as_ref().map_or(0, Origin::held_bytes)
            + self.recording_origin.as_deref().map_or(0, Image::held_bytes)
            + self.machine.exported.as_ref().map_or(0, weigh_variables);
    }

    /// Tells the register what the sandbox holds between runs, and that it can be packed.
    fn settle_account(&mut self) {
        self.weigh_origins();
        let world = self.machine.world();
        world.weigh();
        world.room.member.offer_to_pack(Some(Instant::now()));
    }

    /// Tells the register that no run goes on.
    fn come_to_rest(&mut self) {
        self.settle_account();
        let world = self.machine.world();
        world.room.member.set_state(if world.run.is_some() { SandboxState::Paused } else { SandboxState::Idle });
    }

    async fn next_message(&mut self) -> Option<Message> {
        self.settle_account();
        process::tidy();
        match self.machine.world().deferred.pop_front() {
            Some(message) => Some(message),
            None => self.waiting.for_message(&mut self.machine.instance, None).await,
        }
    }

    async fn run(&mut self, RunRequest { script, stdin, limits }: RunRequest, streams: bool, reply: Reply) {
        if self.features.may_pause {
            match self.machine.origin().await {
                Ok(origin) => self.run_origin = Some(origin),
                Err(error) => return reply.finish(Err(error)),
            }
            self.machine.world().door.history = Some(Recorder::new(Journal::default()));
        }
        let circumstances = self.machine.world().door.draw_circumstances();
        self.machine.begin(Arc::new(script), Arc::new(ByteBuf::from(stdin)), limits, EDITION, circumstances);
        self.attend(streams, reply).await;
    }

    async fn resume(&mut self, resumption: Resumption, streams: bool, reply: Reply) {
        let (decisions, halt) = match resumption {
            Resumption::Decide(decisions) => (decisions, None),
            Resumption::Fail { code, message } => (Vec::new(), Some(Halt::Given { code, message })),
            Resumption::Abort => (Vec::new(), Some(Halt::Aborted)),
        };
        let calls = &self.machine.run().calls;
        if let Some(Decision { id, .. }) = decisions.iter().find(|decision| !calls.is_pending(&decision.id)) {
            return reply.finish(Err(Error::new("INVALID_OPTION", format!("No pending call has the id {id:?}."))));
        }
        let circumstances = self.machine.world().door.draw_circumstances();
        self.machine.resume(decisions, circumstances);
        if let Some(halt) = halt {
            self.machine.world().halt(halt);
        }
        self.attend(streams, reply).await;
    }

    /// Drives the run until it ends or pauses, and reports.
    async fn attend(&mut self, streams: bool, reply: Reply) {
        let (printed, changes) = (streams.then(Printed::default), self.features.reports_changes.then(HashSet::new));
        self.machine.world().audience = Some(Audience { reply, events: Vec::new(), printed, changes });
        self.weigh_origins();
        let grown_bytes = self.machine.instance.grown_bytes();
        let world = self.machine.world();
        world.note_start(grown_bytes);
        world.room.member.set_state(SandboxState::Running);
        let report = self.drive().await;
        self.come_to_rest();
        self.release_senders();
        self.waiting.rest();
        let world = self.machine.world();
        world.flush();
        if let Some(audience) = world.audience.take() {
            audience.reply.finish(Ok(Response::Report(Box::new(report))));
        }
    }

    async fn drive(&mut self) -> Report {
        let run = self.machine.run();
        let timeout_ms = run.limits.timeout_ms;
        let mut stopwatch = Stopwatch { counted: Duration::from_nanos(run.elapsed_ns), since: Some(Instant::now()) };
        loop {
            self.take_news(&mut stopwatch);
            if self.machine.run().is_over() {
                break;
            }
            let world = self.machine.world();
            world.meter.deadline = stopwatch.deadline(timeout_ms);
            world.check_time();
            world.weigh();
            world.make_room(Need::Run, 0).await;
            if world.is_halted() {
                break;
            }
            self.send_requests();

            let wake_at_ms = self.machine.run().wake_at_ms();
            let wake_at = wake_at_ms.and_then(|time| self.machine.world().door.clock.instant_of(time));
            let run = self.machine.run();
            if run.calls.any_pending() {
                if !run.calls.any_unsettled() {
                    break;
                }
                self.wait(None).await;
            } else if run.has_work() || wake_at.is_some_and(|time| time <= Instant::now()) {
                self.advance().await;
            } else if run.calls.any_unsettled() || wake_at_ms.is_some() {
                self.wait(wake_at).await;
            } else {
                self.machine.world().halt(Halt::Stalled);
            }
        }

        let ends = self.machine.run().is_over();
        let grown_bytes = self.machine.instance.grown_bytes();
        if self.machine.world().must_give_up_guest(grown_bytes) {
            self.machine.trap(Halt::Aborted);
        } else if ends {
            self.machine.stop().await;
        }
        self.machine.run().elapsed_ns = stopwatch.read().as_nanos() as u64;
        let (monotonic_ms, stats) = (self.machine.world().door.clock.stop(), self.machine.stats());
        if !ends {
            return self.machine.pause(monotonic_ms, stats);
        }
        self.run_origin = None;
        let output_bytes = self.machine.run().output_bytes();
        let world = self.machine.world();
        world.door.history = None;
        let may_spill = world.has_room_for_file(output_bytes);
        self.machine.finish(stats, may_spill).0
    }

    /// Lets the guest take a step, once the process has room for it.
    async fn advance(&mut self) {
        if self.machine.instance.is_packed() {
            let grown_bytes = self.machine.instance.grown_bytes();
            Box::pin(self.machine.world().wait_to_unpack(grown_bytes)).await;
        }
        if !self.machine.world().is_halted() {
            self.machine.advance(Vec::new()).await;
        }
        tokio::task::consume_budget().await;
    }

    /// Takes in the messages for the run, and leaves the others for later.
    fn take_news(&mut self, stopwatch: &mut Stopwatch) {
        if self.machine.run().calls.answers.is_empty() {
            self.release_senders();
        }
        self.machine.world().read_inbox();
        for message in std::mem::take(&mut self.machine.world().deferred) {
            let world = self.machine.world();
            match message {
                Message::Settle(ticket, request, outcome) if world.is_current(ticket) => {
                    _ = self.machine.settle(request, outcome)
                }
                Message::SettleLarge(ticket, request, make, reply) if world.is_current(ticket) => {
                    self.machine.settle(request, make());
                    self.senders.push(reply);
                }
                Message::Hold(ticket, held) if world.is_current(ticket) => stopwatch.hold(held),
                Message::Note(ticket, text) if world.is_current(ticket) => self.machine.note(text),
                Message::Settle(..) | Message::SettleLarge(..) | Message::Hold(..) | Message::Note(..) => {}
                message => world.deferred.push_back(message),
            }
        }
        // The run cannot pause until every call in flight is settled.
        if self.machine.run().calls.any_pending() {
            self.release_senders();
        }
    }

    fn release_senders(&mut self) {
        self.senders.drain(..).for_each(|reply| reply.finish(Ok(Response::Nothing)));
    }

    fn send_requests(&mut self) {
        while let Some(dispatch) = self.machine.dispatch() {
            if let Some(audience) = &mut self.machine.world().audience {
                audience.events.push(Event::Dispatch(dispatch));
            }
        }
        self.machine.world().flush();
    }

    /// Waits for a message, the timeout or `wake_at`.
    async fn wait(&mut self, wake_at: Option<Instant>) {
        let until = wake_at.into_iter().chain(self.machine.world().meter.deadline).min();
        self.machine.world().room.member.offer_to_pack(Some(self.waiting.packable_from()));
        let message = self.waiting.for_message(&mut self.machine.instance, until).await;
        let world = self.machine.world();
        world.room.member.offer_to_pack(None);
        let unserved = message.and_then(|message| world.serve(message));
        world.deferred.extend(unserved);
    }

    async fn snapshot(
        &mut self,
        SnapshotRequest { key, state, known_parts }: SnapshotRequest,
    ) -> Result<Response, Error> {
        let holdings = self.machine.world().weigh();
        let known_bytes = known_parts.as_ref().map_or(0, |known| (known.len() * CHUNK_BYTES) as u64);
        // The guest's memory is copied, and its variables are exported beside that.
        let guest_bytes = 2 * self.machine.instance.grown_bytes();
        let bytes = holdings.file_bytes.saturating_sub(known_bytes) + holdings.other_bytes + guest_bytes;
        let _room = Reservation::take(bytes).await;
        let snapshot = Snapshot { image: self.machine.image(self.run_origin.as_mut()).await?, state };
        compress(bytes, move || match known_parts {
            Some(known) => snapshot.seal_in_parts(&key, &known).map(Response::Parts),
            None => snapshot.seal(&key).map(Response::Bytes),
        })
        .await
    }

    async fn fork(&mut self) -> Result<Response, Error> {
        let machine = self.machine.fork().await?;
        Ok(Response::Sandbox(Sandbox::spawn(Self::adopt(machine, self.features, None).await?)))
    }

    /// Makes the task for a machine that was not made here, and starts its recording if one is wanted.
    pub async fn adopt(
        mut machine: Machine,
        features: Features,
        mut run_origin: Option<Origin>,
    ) -> Result<Self, Error> {
        let mut recording_origin = None;
        if features.records {
            recording_origin = Some(Arc::new(machine.image(run_origin.as_mut()).await?));
            machine.world().door.recording = Some(Recorder::new(Journal::default()));
        }
        machine.world().room.is_refusable = true;
        let mut task =
            Self { machine, features, run_origin, recording_origin, waiting: Waiting::default(), senders: Vec::new() };
        task.come_to_rest();
        Ok(task)
    }

    async fn recording(&mut self) -> Result<Response, Error> {
        let (Some(origin), Some(recorder)) = (&self.recording_origin, &self.machine.world().door.recording) else {
            return Err(invalid_state("This sandbox is not recorded. Create it with `record: true`."));
        };
        let too_long = || {
            invalid_state(&format!("The recording grew past its limit of {MAX_JOURNAL_BYTES} bytes, and was dropped."))
        };
        let journal = recorder.journal().ok_or_else(too_long)?.clone();
        // It is encoded, and then compressed.
        let bytes = 2 * (recorder.held_bytes() + origin.held_bytes() + origin.base.files.used_bytes());
        let recording = Recording { origin: origin.clone(), journal };
        let _room = Reservation::take(bytes).await;
        compress(bytes, move || recording.pack().map(Response::Bytes)).await
    }
}

//! The task behind a sandbox: it drives the machine with real time and the caller's messages.

mod storing;

use std::sync::Arc;
use std::time::{Duration, Instant};

use sandkeep_protocol::EDITION;
use serde_bytes::ByteBuf;

use crate::account::SandboxState;
use crate::image::{Image, RunStart, variables_bytes};
use crate::input::{End, Note, Pause, Resume, Start};
use crate::journal::Journal;
use crate::limits::Halt;
use crate::listener::Listener;
use crate::machine::Machine;
use crate::room::Need;
use crate::sandbox::Features;
use crate::stopwatch::Stopwatch;
use crate::waiter::Waiter;
use crate::{
    Decision, Engine, Error, Event, Message, Reply, Report, Response, Resumption, RunRequest, Runtime, process,
};

pub(crate) struct Task<E: Engine> {
    pub machine: Machine<E>,
    features: Features,
    /// How the current run began, if it may pause.
    run_start: Option<RunStart>,
    /// How the sandbox began, if it is recorded.
    recording_start: Option<Arc<Image>>,
    waiter: Waiter,
    /// Those who wait for the guest to take a large outcome.
    senders: Vec<Reply>,
}

fn invalid_state(message: &str) -> Error {
    Error::new("INVALID_STATE", message)
}

impl<E: Engine> Task<E> {
    /// Makes the task for a machine, and starts its recording if one is wanted.
    pub async fn adopt(
        mut machine: Machine<E>,
        features: Features,
        mut run_start: Option<RunStart>,
    ) -> Result<Self, Error> {
        let mut recording_start = None;
        if features.records {
            recording_start = Some(Arc::new(machine.image(run_start.as_mut()).await?));
            machine.world.door.start_recording();
        }
        machine.world.room.make_refusable();
        let mut task =
            Self { machine, features, run_start, recording_start, waiter: Waiter::default(), senders: Vec::new() };
        task.come_to_rest();
        Ok(task)
    }

    /// Serves messages until the handle is dropped or closed. Gives the reply that waits for the latter.
    pub async fn serve(mut self) -> Option<Reply> {
        while let Some(message) = self.next_message().await {
            let world = &mut *self.machine.world;
            let Some(message) = world.serve_urgent(message) else { continue };
            world.room.member().offer_to_pack(None);
            let paused = world.run.is_some();
            let (reply, answer) = match message {
                Message::Run(.., reply) | Message::Fork(reply) if paused => (
                    reply,
                    Err(invalid_state("The sandbox is paused. Call resume() with your decisions, or resume('abort').")),
                ),
                Message::Resume(.., reply) if !paused => {
                    (reply, Err(invalid_state("There is no paused run to resume.")))
                }
                Message::Run(request, streams, reply) => {
                    self.run(*request, streams, reply).await;
                    continue;
                }
                Message::Resume(resumption, streams, reply) => {
                    self.resume(resumption, streams, reply).await;
                    continue;
                }
                Message::Snapshot(request, reply) => (reply, Box::pin(self.snapshot(*request)).await),
                Message::Fork(reply) => (reply, Box::pin(self.fork()).await),
                Message::Recording(reply) => (reply, Box::pin(self.recording()).await),
                Message::Close(reply) => return Some(reply),
                // What is left is late news for a run that has ended.
                _ => continue,
            };
            self.answer(reply, answer);
        }
        None
    }

    /// Replies outside a run. Whoever hears it finds that the sandbox can be packed.
    fn answer(&mut self, reply: Reply, answer: Result<Response, Error>) {
        self.settle_account();
        reply.finish(answer);
    }

    /// Counts what is kept outside the world.
    fn count_kept(&mut self) {
        let kept_bytes = self.run_start.as_ref().map_or(0, RunStart::held_bytes)
            + self.recording_start.as_deref().map_or(0, Image::held_bytes)
            + self.machine.exported.as_ref().map_or(0, variables_bytes);
        self.machine.world.room.set_kept_bytes(kept_bytes);
    }

    /// Tells the register what the sandbox holds between runs, and that it can be packed.
    fn settle_account(&mut self) {
        self.count_kept();
        let world = &mut *self.machine.world;
        world.update_account();
        world.room.member().offer_to_pack(Some(Instant::now()));
    }

    /// Tells the register that no run goes on.
    fn come_to_rest(&mut self) {
        self.settle_account();
        let world = &mut *self.machine.world;
        world.room.member().set_state(if world.run.is_some() { SandboxState::Paused } else { SandboxState::Idle });
    }

    async fn next_message(&mut self) -> Option<Message> {
        self.settle_account();
        process::tidy::<E::Runtime>();
        match self.machine.world.inbox.next_deferred() {
            Some(message) => Some(message),
            None => self.waiter.for_message(&mut self.machine, None).await,
        }
    }

    async fn run(&mut self, RunRequest { script, stdin, limits }: RunRequest, streams: bool, reply: Reply) {
        if self.features.may_pause {
            match self.machine.run_start().await {
                Ok(start) => self.run_start = Some(start),
                Err(error) => return self.answer(reply, Err(error)),
            }
            self.machine.world.door.set_history(Some(Journal::default()));
        }
        let door = &mut self.machine.world.door;
        let (script, stdin) = (Arc::new(script), Arc::new(ByteBuf::from(stdin)));
        let start = door.admit_start(Start { script, stdin, limits, edition: EDITION, seeds: door.draw_seeds() });
        self.machine.begin(start);
        self.attend(streams, reply).await;
    }

    async fn resume(&mut self, resumption: Resumption, streams: bool, reply: Reply) {
        let (decisions, halt) = match resumption {
            Resumption::Decide { decisions } => (decisions, None),
            Resumption::Fail { code, message } => (Vec::new(), Some(Halt::Given { code, message })),
            Resumption::Abort => (Vec::new(), Some(Halt::Aborted)),
        };
        let calls = &self.machine.run().calls;
        if let Some(Decision { id, .. }) = decisions.iter().find(|decision| !calls.is_pending(&decision.id)) {
            let error = Error::new("INVALID_OPTION", format!("No pending call has the id {id:?}."));
            return self.answer(reply, Err(error));
        }
        let door = &mut self.machine.world.door;
        let resume = door.admit_resume(Resume { decisions, seeds: door.draw_seeds() });
        self.machine.resume(&resume);
        if let Some(halt) = halt {
            self.machine.world.halt(halt);
        }
        self.attend(streams, reply).await;
    }

    /// Drives the run until it ends or pauses, and reports.
    async fn attend(&mut self, streams: bool, reply: Reply) {
        self.machine.world.listener = Listener::new(reply, streams, self.features.reports_changes);
        self.count_kept();
        let world = &mut *self.machine.world;
        world.note_start(self.machine.guest.unpacked_bytes());
        world.room.member().set_state(SandboxState::Running);
        let report = self.drive().await;
        self.come_to_rest();
        self.release_senders();
        self.waiter.rest();
        self.machine.world.listener.finish(report);
    }

    async fn drive(&mut self) -> Report {
        let run = self.machine.run();
        let timeout_ms = run.limits.timeout_ms;
        let mut stopwatch = Stopwatch::start(Duration::from_nanos(run.elapsed_ns));
        loop {
            self.take_news(&mut stopwatch);
            if self.machine.run().is_over() {
                break;
            }
            let world = &mut *self.machine.world;
            world.meter.set_deadline(stopwatch.deadline(timeout_ms));
            world.check_time();
            world.update_account();
            world.make_room(Need::Run, 0).await;
            if world.is_halted() {
                break;
            }
            self.add_requests();

            let wake_at_ms = self.machine.run().wake_at_ms();
            let wake_at = wake_at_ms.and_then(|time| self.machine.world.door.clock().instant_of(time));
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
                self.machine.world.halt(Halt::Stalled);
            }
        }
        self.conclude(&stopwatch).await
    }

    /// Closes a run that is over, or pauses one that waits for decisions.
    async fn conclude(&mut self, stopwatch: &Stopwatch) -> Report {
        let ends = self.machine.run().is_over();
        if self.machine.world.room.must_give_up_guest(self.machine.guest.unpacked_bytes()) {
            self.machine.trap(Halt::Aborted);
        } else if ends {
            self.machine.stop().await;
        }
        self.machine.run().elapsed_ns = stopwatch.read().as_nanos() as u64;
        let (monotonic_ms, stats) = (self.machine.world.door.clock().stop(), self.machine.stats());
        if !ends {
            let pause = self.machine.world.door.admit_pause(Pause { monotonic_ms, stats });
            return self.machine.pause(&pause);
        }
        self.run_start = None;
        let output_bytes = self.machine.run().output_bytes();
        let world = &mut *self.machine.world;
        world.door.set_history(None);
        let may_spill = world.has_room_for_file(output_bytes);
        self.machine.finish(End { stats, may_spill }).0
    }

    /// Lets the guest take a step, once the process has room for it.
    async fn advance(&mut self) {
        self.machine.world.room.member().offer_to_pack(None);
        self.machine.world.listener.flush();
        if self.machine.guest.is_packed() {
            let grown_bytes = self.machine.guest.grown_bytes();
            Box::pin(self.machine.world.wait_to_unpack(grown_bytes)).await;
        }
        if !self.machine.world.is_halted() {
            self.machine.advance().await;
        }
        E::Runtime::yield_if_due().await;
    }

    /// Takes in the messages for the run, and leaves the others for later.
    fn take_news(&mut self, stopwatch: &mut Stopwatch) {
        if self.machine.run().calls.answers.is_empty() {
            self.release_senders();
        }
        self.machine.world.read_inbox();
        for message in self.machine.world.inbox.take_deferred() {
            let world = &mut *self.machine.world;
            match message {
                Message::Settle(ticket, request, outcome) if world.listener.has_ticket(ticket) => {
                    _ = self.machine.settle(request, outcome)
                }
                Message::SettleLarge(ticket, request, make, reply) if world.listener.has_ticket(ticket) => {
                    self.machine.settle(request, make());
                    self.senders.push(reply);
                }
                Message::Hold(ticket, held) if world.listener.has_ticket(ticket) => stopwatch.hold(held),
                Message::Note(ticket, text) if world.listener.has_ticket(ticket) => {
                    let note = world.door.admit_note(Note(text));
                    self.machine.run().add_note(note);
                }
                Message::Settle(..) | Message::SettleLarge(..) | Message::Hold(..) | Message::Note(..) => {}
                message => world.inbox.defer(message),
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

    /// Makes events of the guest's new requests. They are sent as the run takes its next step or begins to wait.
    fn add_requests(&mut self) {
        while let Some(dispatch) = self.machine.dispatch() {
            self.machine.world.listener.add(Event::Dispatch(dispatch));
        }
    }

    /// Waits for a message, the timeout or `wake_at`. From here until its next step, the run can be packed.
    async fn wait(&mut self, wake_at: Option<Instant>) {
        let until = wake_at.into_iter().chain(self.machine.world.meter.deadline()).min();
        self.machine.world.room.member().offer_to_pack(Some(self.waiter.packable_from()));
        // Only now, or a run that the tool starts could find this one at work, and end it to make room.
        self.machine.world.listener.flush();
        if let Some(message) = self.waiter.for_message(&mut self.machine, until).await {
            self.machine.world.serve_or_defer(message);
        }
    }
}

//! A sandbox as a deterministic state machine. A live task and a replay drive it through the same calls, and all that
//! those take from outside has passed the door.

use sandkeep_protocol::fs::FileKind;
use sandkeep_protocol::{CALL_CODES, Errno, Input, Outcome, Output, Script, Setup, State, Terms};
use sandkeep_vfs::{HostFolders, Vfs};

use crate::attachments::Attacher;
use crate::calls::{CallOutcome, Dispatch};
use crate::door::Admitted;
use crate::guest::Guest;
use crate::image::Variables;
use crate::input::{End, Pause, Resume, Rules, Seeds, Settlement, Start};
use crate::journal::{Ending, digest};
use crate::limits::Halt;
use crate::owner::kind_of;
use crate::run::{Phase, Run};
use crate::world::OwnedWorld;
use crate::{Engine, Event, Limits, Report, Stats, payload, scratch};

/// The longest error message that a script may hand to the host.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

pub(crate) struct Machine<E: Engine> {
    pub guest: Guest<E>,
    pub world: OwnedWorld<E>,
    pub setup: Setup,
    /// Whether the guest has been given `setup`.
    is_configured: bool,
    /// The sandbox's own quota, which a run can replace while it lasts.
    storage_bytes: u64,
    /// How many files of full output have been written.
    pub spilled: u64,
    /// What a restore could not carry over, for the next run's output.
    pub lost: Vec<String>,
    /// The guest's variables for another build, where they are known because nothing has run since a restore.
    pub exported: Option<Variables>,
}

impl<E: Engine> Machine<E> {
    pub fn new(guest: Guest<E>, setup: Setup, files: Vfs, folders: HostFolders) -> Self {
        let storage_bytes = files.options().storage_bytes;
        let world = OwnedWorld::new(files, folders);
        Self { guest, world, setup, is_configured: false, storage_bytes, spilled: 0, lost: Vec::new(), exported: None }
    }

    /// The run, between `begin` and `finish`.
    pub fn run(&mut self) -> &mut Run {
        self.world.run.as_mut().expect("a run has begun")
    }

    pub fn set_rules(&mut self, rules: Admitted<Rules>) -> Result<(), Errno> {
        let Rules { setup, options } = rules.into_inner();
        self.is_configured &= self.setup == setup;
        (self.setup, self.storage_bytes) = (setup, options.storage_bytes);
        let world = &mut *self.world;
        world.files.set_options(options, &mut world.door)
    }

    pub fn begin(&mut self, start: Admitted<Start>) {
        let (script, limits, seeds) = (start.script.clone(), start.limits, start.seeds);
        self.world.run = Some(Run::new(start));
        self.exported = None;
        self.proceed(&seeds);
        let world = &mut *self.world;
        if script.source.len() as u64 > limits.max_payload_bytes {
            world.halt(Halt::LargeScript(script.source.len()));
        }
        if let Some(cwd) = &script.cwd
            && kind_of(&mut world.files, cwd, &mut world.door) != Some(FileKind::Directory)
        {
            world.halt(Halt::MissingDirectory(cwd.clone()));
        }
    }

    /// Puts the run's limits and its new seeds in force.
    fn proceed(&mut self, seeds: &Seeds) {
        let run = self.run();
        run.calls.set_nonce(&seeds.nonce);
        let (limits, cpu_ns) = (run.limits, run.cpu_ns);
        self.guest.limit_memory(&mut self.world, limits.memory_bytes);
        self.world.reseed();
        self.world.set_quota(limits.storage_bytes);
        self.world.meter.start(limits.cpu_ms, cpu_ns);
    }

    /// Lets the guest take a step with the answers that have come.
    pub async fn advance(&mut self) {
        let input = self.next_input();
        self.world.door.begin_step();
        let output = self.guest.step(&mut self.world, input).await;
        self.world.door.end_step();
        if let Err(halt) = output.and_then(|output| self.absorb(output)) {
            self.trap(halt);
        }
    }

    fn next_input(&mut self) -> Input {
        let run = self.run();
        if !matches!(run.phase, Phase::New) {
            return Input::Continue(std::mem::take(&mut run.calls.answers));
        }
        let script = Script::clone(&run.script);
        let terms = Terms { edition: run.edition, max_payload_bytes: run.limits.max_payload_bytes };
        let setup = (!self.is_configured).then(|| self.setup.clone());
        self.is_configured = true;
        Input::Start(setup, script, terms)
    }

    /// Takes in what a step gave. Fails if the guest has broken the protocol.
    fn absorb(&mut self, Output { requests, state }: Output) -> Result<(), Halt> {
        let world = &mut *self.world;
        let Some(run) = &mut world.run else { return Ok(()) };
        let (limits, is_halted) = (run.limits, run.is_halted());
        run.phase = match state {
            State::Busy => Phase::Busy,
            State::Waiting { wake_at_ms } => Phase::Waiting { wake_at_ms },
            State::Stopped if is_halted => Phase::Stopped,
            State::Finished(outcome) => Phase::Finished(outcome),
            _ => return Err(Halt::Fault("it ended a step in the wrong state".into())),
        };
        let verdict = match &mut run.phase {
            Phase::Finished(outcome) => check_outcome(outcome, &limits, run.edition),
            _ if is_halted => Ok(()),
            _ => requests.into_iter().try_for_each(|request| run.calls.accept(request, &limits, run.edition)),
        };
        for refusal in std::mem::take(&mut run.calls.refusals) {
            world.listener.add(Event::Refused(refusal));
        }
        match verdict {
            Err(fault @ Halt::Fault(_)) => return Err(fault),
            Err(halt) => world.halt(halt),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Ends the run, and throws the guest away with its variables.
    pub fn trap(&mut self, halt: Halt) {
        self.world.halt(halt);
        self.world.door.note_trap();
        self.guest.discard(&mut self.world);
        self.is_configured = false;
        let run = self.run();
        (run.phase, run.state_reset) = (Phase::Stopped, true);
    }

    /// Takes the next request that may go to the gate.
    pub fn dispatch(&mut self) -> Option<Dispatch> {
        let run = self.run();
        let dispatch = run.calls.dispatch(&run.limits)?;
        self.world.door.note_dispatch(&dispatch);
        Some(dispatch)
    }

    /// Takes the outcome of a request, and says whether that was in flight. Any other does not pass the door.
    pub fn settle(&mut self, request: u32, outcome: CallOutcome) -> bool {
        let world = &mut *self.world;
        let Some(run) = world.run.as_mut().filter(|run| run.calls.is_in_flight(request)) else { return false };
        let outcome = run.calls.bound(request, outcome, &run.limits);
        run.settle(world.door.admit_settlement(Settlement { request, outcome }));
        true
    }

    /// What a live run has cost so far.
    pub fn stats(&mut self) -> Stats {
        let (memory_bytes, cpu_ns) = (self.guest.grown_bytes(), self.world.meter.cpu_ns());
        let run = self.run();
        Stats { duration_ns: run.elapsed_ns, cpu_ns, memory_bytes, bytes_processed: run.bytes_processed }
    }

    pub fn pause(&mut self, pause: &Admitted<Pause>) -> Report {
        let run = self.run();
        (run.cpu_ns, run.elapsed_ns) = (pause.stats.cpu_ns, pause.stats.duration_ns);
        self.report_pause(pause.stats)
    }

    /// The report of the paused run. It writes no file, so a pause leaves no trace in the sandbox.
    pub fn report_pause(&mut self, stats: Stats) -> Report {
        let lost = self.lost.clone();
        Report::new(self.run(), None, "", &lost, stats, |_| None)
    }

    pub fn resume(&mut self, resume: &Admitted<Resume>) {
        self.run().calls.decide(resume);
        self.proceed(&resume.seeds);
    }

    /// Makes a guest that is still in a halted run drop it.
    pub async fn stop(&mut self) {
        if matches!(self.run().phase, Phase::Busy | Phase::Waiting { .. }) {
            match self.guest.step(&mut self.world, Input::Stop).await {
                Ok(Output { state: State::Stopped, .. }) => self.run().phase = Phase::Stopped,
                Ok(_) => self.trap(Halt::Fault("it did not stop".into())),
                Err(halt) => self.trap(halt),
            }
        }
    }

    /// Closes a run that is over and stopped.
    pub fn finish(&mut self, end: End) -> (Report, Ending) {
        let lost = std::mem::take(&mut self.lost);
        let world = &mut *self.world;
        let mut run = world.run.take().expect("a run has begun");
        world.files.close_all();
        world.set_quota(self.storage_bytes);
        let outcome = run.take_outcome();
        let (files, spilled) = (&mut world.files, &mut self.spilled);
        world.door.admit_end(end, |end, door| {
            let shown = Attacher { run: &mut run, files, door }.present(&outcome.value, end.may_spill);
            let spill = |text: &str| {
                if !end.may_spill {
                    return None;
                }
                *spilled += 1;
                let path = format!("{}{spilled}.txt", scratch::OUTPUT_PREFIX);
                scratch::store(&run, files, door, &path, text.as_bytes()).ok().map(|()| path)
            };
            let report = Report::new(&run, Some(outcome), &shown, &lost, end.stats, spill);
            let ending = ending_of(&run, &report, door.has_journal());
            (report, ending)
        })
    }
}

/// The digests are left out where no journal needs them.
fn ending_of(run: &Run, report: &Report, has_journal: bool) -> Ending {
    Ending {
        printed: if has_journal { digest(&run.printed.bytes) } else { 0 },
        value: if has_journal { digest(report.value.to_text().as_bytes()) } else { 0 },
        code: report.error.as_ref().map(|error| error.code.clone()),
        exit_code: report.exit_code,
    }
}

/// Checks how the guest says that its script ended. It may not claim a code that is the host's to give.
fn check_outcome(outcome: &mut Outcome, limits: &Limits, edition: u8) -> Result<(), Halt> {
    if payload::size(&outcome.value, edition) > limits.max_payload_bytes {
        return Err(Halt::LargeValue(outcome.value.size()));
    }
    payload::check_returned(&outcome.value, limits, edition).map_err(Halt::BadValue)?;
    if let Some(error) = &mut outcome.error {
        if error.code != "SYNTAX_ERROR" && !CALL_CODES.contains(&error.code.as_str()) {
            error.code = "SCRIPT_ERROR".into();
        }
        error.message = crate::report::clip(&error.message, MAX_MESSAGE_BYTES).into_owned();
    }
    Ok(())
}

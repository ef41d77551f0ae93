//! A sandbox as a deterministic state machine. A live task and a replay drive it through the same calls, and each
//! call that depends on the outside notes itself in the journal.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sandkeep_protocol::fs::FileKind;
use sandkeep_protocol::{CALL_CODES, Input, Outcome, Output, Script, Setup, State, Terms};
use sandkeep_vfs::{HostFolders, Options, Vfs};
use serde_bytes::ByteBuf;

use crate::attachments::Attacher;
use crate::calls::{CallOutcome, Decision, Dispatch};
use crate::clock::Tick;
use crate::door::Door;
use crate::guest::Loaded;
use crate::image::Portable;
use crate::instance::Instance;
use crate::journal::{Circumstances, Ending, Entry, digest};
use crate::limits::Halt;
use crate::owner::kind_of;
use crate::run::{Phase, Run};
use crate::world::World;
use crate::{Limits, Report, Stats, scratch};

/// The longest error message that a script may hand to the host.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

pub(crate) struct Machine {
    pub instance: Instance,
    pub setup: Setup,
    /// Whether the instance has been given `setup`.
    pub configured: bool,
    /// The sandbox's own quota, which a run can replace while it lasts.
    pub storage_bytes: u64,
    /// How many files of full output have been written.
    pub spilled: u64,
    /// What a restore could not carry over, for the next run's output.
    pub lost: Vec<String>,
    /// The guest's variables for another build, where they are known because nothing has run since a restore.
    pub exported: Option<Portable>,
}

impl Machine {
    pub fn new(guest: &'static Loaded, setup: Setup, files: Vfs, folders: HostFolders) -> Self {
        let storage_bytes = files.options().storage_bytes;
        let instance = Instance::new(guest, World::new(files, Door::new(folders)));
        Self { instance, setup, configured: false, storage_bytes, spilled: 0, lost: Vec::new(), exported: None }
    }

    pub fn world(&mut self) -> &mut World {
        self.instance.world()
    }

    /// The run, between `begin` and `finish`.
    pub fn run(&mut self) -> &mut Run {
        self.world().run.as_mut().expect("a run has begun")
    }

    /// Gives the sandbox the rules of a restore.
    pub fn set_rules(&mut self, setup: Setup, options: Options) -> Result<(), sandkeep_protocol::Errno> {
        let world = self.instance.world();
        world.door.note(|| Entry::Rules(setup.clone(), options.clone()));
        self.configured &= self.setup == setup;
        (self.setup, self.storage_bytes) = (setup, options.storage_bytes);
        world.files.set_options(options, &mut world.door)
    }

    pub fn begin(
        &mut self,
        script: Arc<Script>,
        stdin: Arc<ByteBuf>,
        limits: Limits,
        edition: u8,
        circumstances: Circumstances,
    ) {
        let world = self.instance.world();
        world.door.note(|| Entry::Start {
            script: script.clone(),
            stdin: stdin.clone(),
            limits,
            edition,
            circumstances,
        });
        world.run = Some(Run::new(script.clone(), stdin, limits, edition));
        world.imports = 0;
        self.exported = None;
        self.proceed(&circumstances);
        let world = self.instance.world();
        if script.source.len() as u64 > limits.max_payload_bytes {
            world.halt(Halt::LargeScript(script.source.len()));
        }
        if let Some(cwd) = &script.cwd
            && kind_of(&mut world.files, cwd, &mut world.door) != Some(FileKind::Directory)
        {
            world.halt(Halt::MissingDirectory(cwd.clone()));
        }
    }

    /// Puts the run's limits and these circumstances in force.
    fn proceed(&mut self, circumstances: &Circumstances) {
        let run = self.run();
        run.calls.set_nonce(&circumstances.nonce);
        let (limits, cpu_ns) = (run.limits, run.cpu_ns);
        self.instance.limit_memory(limits.memory_bytes);
        let world = self.world();
        world.door.adopt(circumstances);
        world.set_quota(limits.storage_bytes);
        world.meter.cpu_ns.store(cpu_ns, Relaxed);
        world.meter.max_cpu_ns = limits.cpu_ms.saturating_mul(1_000_000);
        // Only a replay gets this far. It may be on a slower machine than its recording, but must end too.
        world.meter.trap_at_ns = world.meter.max_cpu_ns.saturating_mul(4).saturating_add(10_000_000_000);
    }

    /// Lets the guest take a step with the answers that have come. In a replay, the clock advances by `ticks`.
    pub async fn advance(&mut self, ticks: Vec<Tick>) {
        let run = self.run();
        let input = match run.phase {
            Phase::New => {
                let script = Script::clone(&run.script);
                let terms = Terms { edition: run.edition, max_payload_bytes: run.limits.max_payload_bytes };
                Input::Start(
                    (!std::mem::replace(&mut self.configured, true)).then(|| self.setup.clone()),
                    script,
                    terms,
                )
            }
            _ => Input::Continue(std::mem::take(&mut run.calls.answers)),
        };
        let world = self.world();
        world.door.note(|| Entry::Step);
        world.imports = 0;
        world.door.clock.begin_step(ticks);
        let output = self.instance.step(input).await;
        self.world().door.end_step();
        match output.and_then(|output| self.absorb(output)) {
            Ok(()) => {}
            Err(halt) => self.trap(halt),
        }
    }

    /// Takes in what a step gave. Fails if the guest has broken the protocol.
    fn absorb(&mut self, Output { requests, state }: Output) -> Result<(), Halt> {
        let world = self.world();
        let Some(run) = &mut world.run else { return Ok(()) };
        let limits = run.limits;
        run.phase = match state {
            State::Busy => Phase::Busy,
            State::Waiting { wake_at_ms } => Phase::Waiting { wake_at_ms },
            State::Stopped if run.halt.is_some() => Phase::Stopped,
            State::Finished(outcome) => Phase::Finished(outcome),
            _ => return Err(Halt::Fault("it ended a step in the wrong state".into())),
        };
        let verdict = match &mut run.phase {
            Phase::Finished(outcome) => check_outcome(outcome, &limits, run.edition),
            _ if run.halt.is_some() => Ok(()),
            _ => requests.into_iter().try_for_each(|request| run.calls.accept(request, &limits, run.edition)),
        };
        let refusals = std::mem::take(&mut run.calls.refusals).into_iter().map(crate::Event::Refused);
        if let Some(audience) = &mut world.audience {
            audience.events.extend(refusals);
        }
        match verdict {
            Err(fault @ Halt::Fault(_)) => return Err(fault),
            Err(halt) => world.halt(halt),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Ends the run, and throws the instance away with its variables.
    pub fn trap(&mut self, halt: Halt) {
        let world = self.world();
        world.halt(halt);
        world.door.note(|| Entry::Trapped);
        self.instance.discard();
        self.configured = false;
        let run = self.run();
        (run.phase, run.state_reset) = (Phase::Stopped, true);
    }

    /// Takes the next request that may go to the gate.
    pub fn dispatch(&mut self) -> Option<Dispatch> {
        let run = self.run();
        let dispatch = run.calls.dispatch(&run.limits)?;
        let Dispatch { request, tool, input, .. } = &dispatch;
        self.world().door.note(|| Entry::Dispatched { request: *request, tool: tool.clone(), input: input.clone() });
        Some(dispatch)
    }

    /// Takes the outcome of a request, and says whether that was in flight.
    pub fn settle(&mut self, request: u32, outcome: CallOutcome) -> bool {
        let world = self.world();
        let Some(run) = &mut world.run else { return false };
        let outcome = run.calls.bound(request, outcome, &run.limits);
        let bytes = if let CallOutcome::Returned(value) = &outcome { value.size() } else { 0 };
        let noted = world.door.is_noting().then(|| Arc::new(outcome.clone()));
        if !run.calls.settle(request, outcome) {
            return false;
        }
        run.bytes_processed = run.bytes_processed.saturating_add(bytes as u64);
        if let Some(outcome) = noted {
            world.door.note(|| Entry::Settled { request, outcome });
        }
        true
    }

    /// Adds a line to the run's output.
    pub fn note(&mut self, text: String) {
        self.world().door.note(|| Entry::Noted(text.clone()));
        self.run().notes.push(text);
    }

    /// What a live run has cost so far.
    pub fn stats(&mut self) -> Stats {
        let (memory_bytes, cpu_ns) = (self.instance.grown_bytes(), self.world().meter.cpu_ns.load(Relaxed));
        let run = self.run();
        Stats { duration_ns: run.elapsed_ns, cpu_ns, memory_bytes, bytes_processed: run.bytes_processed }
    }

    pub fn pause(&mut self, monotonic_ms: u64, stats: Stats) -> Report {
        let world = self.world();
        world.door.note(|| Entry::Paused { monotonic_ms, stats });
        world.door.clock.skip_to(monotonic_ms);
        let run = self.run();
        (run.cpu_ns, run.elapsed_ns) = (stats.cpu_ns, stats.duration_ns);
        self.report_pause(stats)
    }

    /// The report of the paused run. It writes no file, so a pause leaves no trace in the sandbox.
    pub fn report_pause(&mut self, stats: Stats) -> Report {
        let lost = self.lost.clone();
        Report::new(self.run(), None, "", &lost, stats, |_| None)
    }

    pub fn resume(&mut self, decisions: Vec<Decision>, circumstances: Circumstances) {
        self.run().calls.decide(&decisions);
        self.world().door.note(|| Entry::Resumed { decisions, circumstances });
        self.proceed(&circumstances);
    }

    /// Makes a guest that is still in a halted run drop it.
    pub async fn stop(&mut self) {
        if matches!(self.run().phase, Phase::Busy | Phase::Waiting { .. }) {
            match self.instance.step(Input::Stop).await {
                Ok(Output { state: State::Stopped, .. }) => self.run().phase = Phase::Stopped,
                Ok(_) => self.trap(Halt::Fault("it did not stop".into())),
                Err(halt) => self.trap(halt),
            }
        }
    }

    /// Closes a run that is over and stopped. An output that is too long goes to a file only if it `may_spill`.
    pub fn finish(&mut self, stats: Stats, may_spill: bool) -> (Report, Ending) {
        let lost = std::mem::take(&mut self.lost);
        let world = self.instance.world();
        let mut run = world.run.take().expect("a run has begun");
        world.files.close_all();
        world.set_quota(self.storage_bytes);
        let outcome = match (run.halt.take(), std::mem::replace(&mut run.phase, Phase::Stopped)) {
            (None, Phase::Finished(outcome)) => outcome,
            (error, _) => Outcome { error, ..Outcome::default() },
        };
        let mut attacher = Attacher { run: &mut run, files: &mut world.files, door: &mut world.door };
        let shown = attacher.present(&outcome.value, may_spill);
        let mut spill = |text: &str| {
            self.spilled += 1;
            let path = format!("{}{}.txt", scratch::OUTPUT_PREFIX, self.spilled);
            scratch::store(&run, &mut world.files, &mut world.door, &path, text.as_bytes()).ok().map(|()| path)
        };
        let report =
            Report::new(&run, Some(outcome), &shown, &lost, stats, |text| may_spill.then(|| spill(text)).flatten());
        let is_compared = world.door.is_noting() || world.door.playback.is_some();
        let ending = Ending {
            printed: if is_compared { digest(&run.printed.bytes) } else { 0 },
            value: if is_compared { digest(report.value.to_text().as_bytes()) } else { 0 },
            code: report.error.as_ref().map(|error| error.code.clone()),
            exit_code: report.exit_code,
        };
        world.door.note(|| Entry::Ended { ending: ending.clone(), stats, may_spill });
        (report, ending)
    }
}

/// Checks how the guest says that its script ended. It may not claim a code that is the host's to give.
fn check_outcome(outcome: &mut Outcome, limits: &Limits, edition: u8) -> Result<(), Halt> {
    if crate::weight::size(&outcome.value, edition) > limits.max_payload_bytes {
        return Err(Halt::LargeValue(outcome.value.size()));
    }
    crate::weight::check(&outcome.value, limits).map_err(Halt::BadValue)?;
    if let Some(error) = &mut outcome.error {
        if error.code != "SYNTAX_ERROR" && !CALL_CODES.contains(&error.code.as_str()) {
            error.code = "SCRIPT_ERROR".into();
        }
        error.message = crate::report::clip(&error.message, MAX_MESSAGE_BYTES).into_owned();
    }
    Ok(())
}

//! The one door through which all that is not deterministic reaches the machine. A recording taps it, and a replay
//! stands behind it.
//!
//! What arrives by itself, such as a tool's outcome, becomes an [`Admitted`] here, which is the only form that the machine
//! takes. What the guest asks for, which is the time, randomness and mounted folders, only the door can answer.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;
use sandkeep_protocol::{Errno, ScriptError};
use sandkeep_vfs::{HostFolders, MountRequest, MountResponse, Outside};

use crate::clock::Clock;
use crate::input::{Change, End, Note, Pause, Resume, Rules, Seeds, Settlement, Start};
use crate::journal::{Ending, Entry, Journal, Mounted, Noted, Recorder, digest};
use crate::{Dispatch, Wasi};

/// An input that has passed the door, and so is in every journal that is being written. Only this module can make one.
pub(crate) struct Admitted<T>(T);

impl<T> Admitted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Admitted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// What stands behind the door.
enum Source {
    Live,
    Replay {
        /// What is still to come.
        journal: Journal,
        /// How the use of a mounted folder differed from the journal.
        divergence: Option<String>,
    },
}

pub(crate) struct Door {
    source: Source,
    clock: Clock,
    folders: HostFolders,
    seed: [u8; 32],
    /// How often the guest has called the host since its last step began.
    imports: u64,
    /// The sandbox's whole life, if it is recorded.
    recording: Option<Recorder>,
    /// The current run, if it may pause: another guest build replays this to get back to the pause.
    history: Option<Recorder>,
}

/// The inputs.
impl Door {
    pub fn admit_rules(&mut self, rules: Rules) -> Admitted<Rules> {
        self.note(|| Entry::Rules(rules.setup.clone(), rules.options.clone()));
        Admitted(rules)
    }

    pub fn admit_change(&mut self, change: Change) -> Admitted<Change> {
        let imports = self.imports;
        self.note(|| Entry::Changed { imports, change: change.change.clone(), now_ms: change.now_ms });
        Admitted(change)
    }

    pub fn admit_start(&mut self, start: Start) -> Admitted<Start> {
        let Start { ref script, ref stdin, limits, edition, seeds } = start;
        self.note(|| Entry::Start { script: script.clone(), stdin: stdin.clone(), limits, edition, seeds });
        self.imports = 0;
        self.adopt(&seeds);
        Admitted(start)
    }

    pub fn admit_settlement(&mut self, settlement: Settlement) -> Admitted<Settlement> {
        self.note(|| Entry::Settled { request: settlement.request, outcome: Arc::new(settlement.outcome.clone()) });
        Admitted(settlement)
    }

    pub fn admit_note(&mut self, note: Note) -> Admitted<Note> {
        self.note(|| Entry::Noted(note.0.clone()));
        Admitted(note)
    }

    /// Admits the error with which the host ends a run, at this point of the guest's step.
    pub fn admit_halt(&mut self, error: ScriptError) -> Admitted<ScriptError> {
        let imports = self.imports;
        self.note(|| Entry::Halted { imports, error: error.clone() });
        Admitted(error)
    }

    pub fn admit_pause(&mut self, pause: Pause) -> Admitted<Pause> {
        self.note(|| Entry::Paused { monotonic_ms: pause.monotonic_ms, stats: pause.stats });
        self.clock.skip_to(pause.monotonic_ms);
        Admitted(pause)
    }

    pub fn admit_resume(&mut self, resume: Resume) -> Admitted<Resume> {
        self.note(|| Entry::Resumed { decisions: resume.decisions.clone(), seeds: resume.seeds });
        self.adopt(&resume.seeds);
        Admitted(resume)
    }

    /// Lends a run's end to `close`. Its entry comes afterwards, since it also holds how the run has ended.
    pub fn admit_end<T>(
        &mut self,
        end: End,
        close: impl FnOnce(Admitted<End>, &mut Self) -> (T, Ending),
    ) -> (T, Ending) {
        let (result, ending) = close(Admitted(end), self);
        self.note(|| Entry::Ended { ending: ending.clone(), stats: end.stats, may_spill: end.may_spill });
        (result, ending)
    }

    /// Starts the clock, and draws what a live run starts or resumes with.
    pub fn draw_seeds(&self) -> Seeds {
        let mut seeds = Seeds { wall_offset_ms: self.clock.start(), ..Seeds::default() };
        for bytes in [&mut seeds.seed[..], &mut seeds.nonce] {
            getrandom::fill(bytes).expect("the system has a source of randomness");
        }
        seeds
    }

    fn adopt(&mut self, seeds: &Seeds) {
        self.clock.set_wall_offset(seeds.wall_offset_ms);
        self.seed = seeds.seed;
    }
}

/// What the machine does in between, by which a replay keeps in step.
impl Door {
    /// Begins a step of the guest, in which its clocks advance.
    pub fn begin_step(&mut self) {
        self.note(|| Entry::Step);
        self.imports = 0;
        self.clock.begin_step();
    }

    pub fn end_step(&mut self) {
        let ticks = self.clock.end_step();
        self.push(|journal| &mut journal.ticks, ticks);
    }

    pub fn count_import(&mut self) {
        self.imports += 1;
    }

    pub fn note_dispatch(&mut self, Dispatch { request, tool, input, .. }: &Dispatch) {
        self.note(|| Entry::Dispatched { request: *request, tool: tool.clone(), input: input.clone() });
    }

    pub fn note_trap(&mut self) {
        self.note(|| Entry::Trapped);
    }
}

/// Replays.
impl Door {
    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Live)
    }

    pub fn start_replay(&mut self, journal: Journal) {
        self.source = Source::Replay { journal, divergence: None };
    }

    pub fn end_replay(&mut self) {
        self.source = Source::Live;
    }

    /// The entries that a replay has still to apply.
    pub fn upcoming(&self) -> impl ExactSizeIterator<Item = &Entry> {
        match &self.source {
            Source::Live => Default::default(),
            Source::Replay { journal, .. } => journal.entries.iter(),
        }
    }

    /// Takes a replay's next entry. If that is a step, the clock is set to advance in it as it did then.
    pub fn next_entry(&mut self) -> Option<Entry> {
        let Source::Replay { journal, .. } = &mut self.source else { return None };
        let entry = journal.entries.pop_front()?;
        if matches!(entry, Entry::Step) {
            self.clock.expect(journal.ticks.pop_front().unwrap_or_default());
        }
        Some(entry)
    }

    /// Takes a replay's next entry if it falls within this step, before the guest's next import.
    pub fn next_entry_within_step(&mut self) -> Option<Entry> {
        let Source::Replay { journal, .. } = &mut self.source else { return None };
        journal.entries.pop_front_if(|entry| match entry {
            Entry::Changed { imports, .. } | Entry::Halted { imports, .. } => *imports <= self.imports,
            _ => false,
        })
    }

    pub fn take_divergence(&mut self) -> Option<String> {
        let Source::Replay { divergence, .. } = &mut self.source else { return None };
        divergence.take()
    }
}

/// The journals.
impl Door {
    pub fn start_recording(&mut self) {
        self.recording = Some(Recorder::new(Journal::default()));
    }

    pub fn recording(&self) -> Option<&Recorder> {
        self.recording.as_ref()
    }

    /// Goes on writing the current run's journal from this one or, with `None`, writes none.
    pub fn set_history(&mut self, journal: Option<Journal>) {
        self.history = journal.map(Recorder::new);
    }

    /// The current run's journal, unless there is none or it grew too long.
    pub fn history(&self) -> Option<&Journal> {
        self.history.as_ref()?.journal()
    }

    /// About how much memory the journals take. A recording shares what is large with the run's own journal.
    pub fn held_bytes(&self) -> u64 {
        [&self.recording, &self.history].into_iter().flatten().map(Recorder::held_bytes).max().unwrap_or(0)
    }

    /// Whether a journal is being written or followed, so that a run's [`Ending`] matters.
    pub fn has_journal(&self) -> bool {
        self.is_writing() || !self.is_live()
    }

    fn is_writing(&self) -> bool {
        self.recording.is_some() || self.history.is_some()
    }

    fn note(&mut self, entry: impl FnOnce() -> Entry) {
        if self.is_writing() {
            self.push(|journal| &mut journal.entries, entry());
        }
    }

    fn push<T: Clone + Noted>(&mut self, stream: fn(&mut Journal) -> &mut VecDeque<T>, item: T) {
        for recorder in [&mut self.recording, &mut self.history].into_iter().flatten() {
            recorder.push(stream, item.clone());
        }
    }
}

/// The clock, randomness and mounted folders.
impl Door {
    pub fn new(folders: HostFolders) -> Self {
        let clock = Clock::default();
        Self { source: Source::Live, clock, folders, seed: [0; 32], imports: 0, recording: None, history: None }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The guest's clocks, and randomness from the start of the current seed.
    pub fn new_wasi<W: Wasi>(&self) -> W {
        W::new(self.clock.clone(), ChaCha20Rng::from_seed(self.seed))
    }

    /// The folders themselves, for another sandbox or for a look that changes nothing.
    pub fn folders(&self) -> &HostFolders {
        &self.folders
    }

    /// The door as the application's change sees it: at that change's time, so that the guest's clock is not read.
    pub fn at(&mut self, change: &Admitted<Change>) -> impl Outside + use<'_> {
        AtTime { door: self, now_ms: change.now_ms }
    }

    fn ask_folder(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        let ask = || self.folders.serve(mount, path, request);
        let Source::Replay { journal, divergence } = &mut self.source else { return ask() };
        let question = crate::stored::question(mount, path, request);
        match journal.mounted.pop_front().filter(|(asked, _)| *asked == question) {
            Some((_, Mounted::Response(response))) => return Arc::unwrap_or_clone(response),
            Some((_, Mounted::Digest(expected))) => {
                let response = ask();
                if matches!(&response, Ok(MountResponse::Bytes(bytes)) if digest(bytes) == expected) {
                    return response;
                }
            }
            None => {}
        }
        divergence.get_or_insert_with(|| format!("{request:?} of {mount}/{path} differs from the journal"));
        Err(Errno::Io)
    }
}

impl Outside for Door {
    fn now_ms(&mut self) -> i64 {
        self.clock.wall_ms()
    }

    fn mounted(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        let response = self.ask_folder(mount, path, request);
        let question = || crate::stored::question(mount, path, request);
        let whole = || Mounted::Response(Arc::new(response.clone()));
        if let Some(recording) = &mut self.recording {
            recording.push(|journal| &mut journal.mounted, (question(), whole()));
        }
        if let Some(history) = &mut self.history {
            // A snapshot refers to mounted files and does not copy them.
            let answer =
                if let Ok(MountResponse::Bytes(bytes)) = &response { Mounted::Digest(digest(bytes)) } else { whole() };
            history.push(|journal| &mut journal.mounted, (question(), answer));
        }
        response
    }

    fn peek(&mut self, mount: &str, path: &str, request: MountRequest) -> Option<MountResponse> {
        self.folders.peek(mount, path, request)
    }
}

struct AtTime<'a> {
    door: &'a mut Door,
    now_ms: i64,
}

impl Outside for AtTime<'_> {
    fn now_ms(&mut self) -> i64 {
        self.now_ms
    }

    fn mounted(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        self.door.mounted(mount, path, request)
    }

    fn peek(&mut self, mount: &str, path: &str, request: MountRequest) -> Option<MountResponse> {
        self.door.peek(mount, path, request)
    }
}

//! Runs programs as an application would, and holds every run to what the host promises.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use sandkeep_host::Guest;
use sandkeep_machine::{
    CallOutcome, Config, Dispatch, Engine, Event, FileQuery, Limits, Message, Refusal, Reply, Report, Response,
    RunRequest, Sandbox, limit_process_memory,
};
use sandkeep_protocol::{Language, Script};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use crate::guests::PUPPET;
use crate::heap::peak_of;
use crate::program::{END, Op, Program};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

pub const LIMITS: Limits = Limits {
    cpu_ms: 20_000,
    timeout_ms: 50_000,
    memory_bytes: 8 * MIB,
    storage_bytes: MIB,
    max_output_bytes: 64 * KIB,
    max_context_bytes: KIB,
    max_tool_calls: 100,
    max_concurrent_calls: 8,
    max_payload_bytes: 64 * KIB,
};

pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_time().build().unwrap());

/// Allocations, the pool and the cap on memory are the whole process's, so tests take turns.
static TURN: Mutex<()> = Mutex::new(());

pub fn config() -> Config {
    let config = json!({
        "setup": { "tools": ["act"], "has_handler": false, "env": [], "cwd": "/tmp" },
        "storageBytes": LIMITS.storage_bytes,
        "writable": ["/tmp"],
        "mounts": [],
        "features": { "records": false, "mayPause": false, "reportsChanges": true },
    });
    serde_json::from_value(config).unwrap()
}

fn new_sandbox() -> Sandbox {
    let (_within, guest): (_, &Guest) = (RUNTIME.enter(), *PUPPET);
    guest.load().unwrap();
    Sandbox::new(guest, config(), [("/kept", &b"whole"[..])]).unwrap()
}

/// Waits until every sandbox but one is gone, so that what they free is not counted in a later run's favour.
fn await_the_dropped() {
    while RUNTIME.metrics().num_alive_tasks() > 1 {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// All that a run showed of itself.
#[derive(Debug)]
pub struct Seen {
    pub report: Report,
    pub dispatched: Vec<Dispatch>,
    pub refused: Vec<Refusal>,
    pub changes: usize,
    /// The most that the host had allocated for it at once.
    pub peak_bytes: u64,
}

impl Seen {
    pub fn code(&self) -> &str {
        self.report.error.as_ref().map_or("ok", |error| &error.code)
    }

    /// What [`Op::Note`] printed.
    pub fn notes(&self) -> Vec<i32> {
        self.report.stdout.split_whitespace().map(|word| u32::from_str_radix(word, 16).unwrap().cast_signed()).collect()
    }

    /// Asserts that the host threw the guest away, with a message that has these words.
    #[track_caller]
    pub fn assert_trapped(&self, words: &str) {
        let Report { output, state_reset, .. } = &self.report;
        assert!(self.code() == "SCRIPT_ERROR" && *state_reset && output.contains(words), "{output}");
    }
}

/// One test's sandbox. When it is dropped, it checks that the sandbox still works and has kept its file.
pub struct Stage {
    pub sandbox: Sandbox,
    pub limits: Limits,
    /// What becomes of each request; `None` leaves it in flight.
    pub gate: fn(&Dispatch) -> Option<CallOutcome>,
    ticket: u32,
    _turn: MutexGuard<'static, ()>,
}

impl Stage {
    pub fn new() -> Self {
        let _turn = TURN.lock();
        let gate = |_: &Dispatch| Some(CallOutcome::Returned("1".into()));
        let sandbox = new_sandbox();
        await_the_dropped();
        Self { sandbox, limits: LIMITS, gate, ticket: 0, _turn }
    }

    pub fn with_limits(limits: Limits) -> Self {
        let mut stage = Self::new();
        stage.limits = limits;
        stage
    }

    /// Puts a new sandbox on the stage, and gives the old one.
    pub fn replace(&mut self) -> Sandbox {
        std::mem::replace(&mut self.sandbox, new_sandbox())
    }

    /// Puts a new sandbox on the stage, and frees the old one.
    pub fn renew(&mut self) {
        self.replace();
        await_the_dropped();
    }

    fn send(&mut self, message: impl FnOnce(Reply) -> Message) -> Receiver<Event> {
        let (sender, events) = channel();
        self.ticket += 1;
        let sink = Arc::new(move |_, batch: Vec<Event>| batch.into_iter().for_each(|event| _ = sender.send(event)));
        self.sandbox.send(message(Reply::new(self.ticket, sink)));
        events
    }

    /// Does an operation that is not a run.
    pub fn ask(&mut self, message: impl FnOnce(Reply) -> Message) -> Result<Response, &'static str> {
        match self.send(message).recv().unwrap() {
            Event::Done(result) => result.map_err(|error| error.code),
            _ => panic!("only a run has other events"),
        }
    }

    pub fn read(&mut self, path: &str) -> Result<Vec<u8>, &'static str> {
        let response = self.ask(|reply| Message::Query(FileQuery::Read(path.into()), reply))?;
        if let Response::Bytes(bytes) = response { Ok(bytes) } else { panic!("a file is bytes") }
    }

    pub fn run(&mut self, program: &Program) -> Seen {
        assert_eq!(self.read("/kept").as_deref(), Ok(&b"whole"[..]));
        let script = Script { language: Language::Shell, source: "one line".into(), cwd: None };
        let request = Box::new(RunRequest { script, stdin: program.bytes(), limits: self.limits });
        let (seen, peak_bytes) = peak_of(|| {
            let events = self.send(|reply| Message::Run(request, true, reply));
            self.attend(&events)
        });
        let seen = Seen { peak_bytes, ..seen };
        self.check(&seen);
        seen
    }

    fn attend(&self, events: &Receiver<Event>) -> Seen {
        let (mut dispatched, mut refused, mut changes) = (Vec::new(), Vec::new(), 0);
        loop {
            match events.recv_timeout(Duration::from_secs(120)).expect("the run ends") {
                Event::Dispatch(dispatch) => {
                    if let Some(outcome) = (self.gate)(&dispatch) {
                        self.sandbox.send(Message::Settle(self.ticket, dispatch.request, outcome));
                    }
                    dispatched.push(dispatch);
                }
                Event::Refused(refusal) => refused.push(refusal),
                Event::FileChanged(..) => changes += 1,
                Event::Printed(_) => {}
                Event::Done(Ok(Response::Report(report))) => {
                    return Seen { report: *report, dispatched, refused, changes, peak_bytes: 0 };
                }
                // A panic in the host ends up here.
                Event::Done(other) => panic!("the run gave no report: {:?}", other.err()),
            }
        }
    }

    fn check(&self, Seen { report, dispatched, peak_bytes, .. }: &Seen) {
        let limits = &self.limits;
        let calls: Vec<_> = dispatched.iter().filter(|dispatch| dispatch.tool.is_some()).collect();
        assert!(calls.len() as u64 <= limits.max_tool_calls);
        assert!(dispatched.is_sorted_by(|earlier, later| earlier.request < later.request));
        for Dispatch { input, decision, .. } in calls {
            assert!(input.size() as u64 <= limits.max_payload_bytes && decision.is_none());
            assert_eq!(input.check().err(), None);
        }
        assert!(report.value.size() as u64 <= limits.max_payload_bytes);
        assert_eq!(report.value.check().err(), None);
        assert!((report.stdout.chars().count() + report.stderr.chars().count()) as u64 <= limits.max_output_bytes);
        assert!(report.output.len() as u64 <= limits.max_context_bytes);
        assert!(report.stats.memory_bytes <= limits.memory_bytes);

        // The sum that docs/reference/limits.md gives, and the puppet's initial memory, in which a message can lie too.
        let text_bytes = limits.max_output_bytes + limits.max_payload_bytes;
        let allowed = 2 * (limits.memory_bytes + limits.storage_bytes) + 16 * text_bytes + u64::from(END);
        assert!(*peak_bytes <= allowed, "the host allocated {peak_bytes} bytes");
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        limit_process_memory(u64::MAX);
        if !std::thread::panicking() {
            self.limits = LIMITS;
            let seen = self.run(&Program::of(&[Op::ShouldStop, Op::Note]).finish());
            assert_eq!((seen.code(), seen.notes()), ("ok", vec![0]));
        }
    }
}

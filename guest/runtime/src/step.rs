//! The loop that runs tasks until all of them wait.

use std::cell::{Cell, RefCell};

use sandkeep_protocol::{Answer, Outcome, Output, State, Terms};

use crate::{Task, polling, requests, task, timers};

/// How often tasks may yield in one step before the host gets a turn to dispatch and answer open requests.
const YIELDS_PER_STEP: u32 = 4;

thread_local! {
    static MAIN: RefCell<Option<Task<Outcome>>> = const { RefCell::new(None) };
    static TERMS: Cell<Terms> = Cell::default();
    static RUN_NUMBER: Cell<u64> = const { Cell::new(0) };
    static AFTER_RUN: Cell<fn(bool)> = const { Cell::new(|_| {}) };
}

/// The rules of the run that is going on.
pub fn terms() -> Terms {
    TERMS.get()
}

/// Sets the rules of the next run.
pub fn set_terms(terms: Terms) {
    TERMS.set(terms);
}

/// A number that is higher in each run than in the one before.
pub fn run_number() -> u64 {
    RUN_NUMBER.get()
}

/// Sets the one function that is called when a run's tasks are gone. It is told whether the run failed or was stopped.
pub fn after_each_run(tidy: fn(bool)) {
    AFTER_RUN.set(tidy);
}

/// Begins a run, which lasts until `main` ends. Nothing runs before the next [`step`].
pub fn start(main: impl Future<Output = Outcome> + 'static) {
    polling::reset();
    RUN_NUMBER.set(RUN_NUMBER.get() + 1);
    MAIN.set(Some(task::spawn(main)));
}

/// Runs tasks until all wait or the run ends. Answers and timers are handed out one at a time, each when the work
/// that the one before caused has settled.
pub fn step(answers: Vec<Answer>) -> Output {
    let mut answers = answers.into_iter();
    let mut yields = 0;
    let state = loop {
        for _ in 0..task::ready_count() {
            task::run_next();
            if polling::is_stopping() {
                return stop();
            }
            if let Some(outcome) = MAIN.with_borrow(|main| main.as_ref()?.take_output()) {
                let ended = end(outcome.error.is_some());
                return Output { state: State::Finished(outcome), ..ended };
            }
        }
        let busy = task::ready_count() > 0;
        if !polling::take_yielded() && busy {
            continue;
        }
        if let Some(answer) = answers.next() {
            timers::note_answer();
            requests::deliver(answer);
            continue;
        }
        let fired = timers::fire_next();
        if !busy && !fired {
            break State::Waiting { wake_at_ms: timers::next_due_ms() };
        }
        yields += 1;
        if yields >= YIELDS_PER_STEP && requests::any_open() {
            break State::Busy;
        }
    };
    Output { requests: requests::take_unsent(), state }
}

/// Ends the run, and leaves nothing of it: no task, timer or unsent request.
pub fn stop() -> Output {
    end(true)
}

fn end(has_failed: bool) -> Output {
    task::drop_all();
    AFTER_RUN.get()(has_failed);
    MAIN.take();
    timers::reset();
    requests::reset();
    polling::reset();
    Output { requests: Vec::new(), state: State::Stopped }
}

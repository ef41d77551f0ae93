//! What the shells of one run share, and how they signal and wait for each other.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use sandkeep_command::Command;

use super::signals;
use crate::syntax::Chain;
use crate::tool::Tools;

/// The number of a run's own shell. It is the same in every run, so that `$$` names the same files.
const FIRST_PID: u32 = 1000;

/// What every shell of one run shares.
pub struct Run {
    pub commands: &'static [&'static [Command]],
    pub tools: Rc<Tools>,
    /// Why every shell must end at once.
    pub failure: RefCell<Option<String>>,
    /// How many jobs and stages of pipelines have begun and not ended.
    pub tasks: Cell<usize>,
    live: RefCell<BTreeMap<u32, Rc<Control>>>,
    next_pid: Cell<u32>,
    waiters: RefCell<Vec<Waker>>,
}

impl Run {
    pub fn new(commands: &'static [&'static [Command]], tools: Rc<Tools>) -> Rc<Self> {
        Rc::new(Self {
            commands,
            tools,
            failure: RefCell::default(),
            tasks: Cell::new(0),
            live: RefCell::default(),
            next_pid: Cell::new(FIRST_PID),
            waiters: RefCell::default(),
        })
    }

    /// Enters a new process, which lives until [`Run::end`].
    pub fn begin(&self) -> Rc<Control> {
        let pid = self.next_pid.replace(self.next_pid.get().wrapping_add(1));
        let control = Rc::new(Control { pid, ..Control::default() });
        self.live.borrow_mut().insert(pid, control.clone());
        control
    }

    /// Gives a process its status, unless it has one.
    pub fn end(&self, control: &Control, status: u8) {
        if self.live.borrow_mut().remove(&control.pid).is_some() {
            control.status.set(Some(status));
            self.notify();
        }
    }

    pub fn find(&self, pid: u32) -> Option<Rc<Control>> {
        self.live.borrow().get(&pid).cloned()
    }

    pub fn all(&self) -> Vec<Rc<Control>> {
        self.live.borrow().values().cloned().collect()
    }

    /// Ends every shell, for this reason.
    pub fn abort(&self, message: String) {
        self.failure.borrow_mut().get_or_insert(message);
        self.all().iter().for_each(|control| control.signal(signals::KILL));
    }

    /// Makes every waiter look again.
    pub fn notify(&self) {
        self.waiters.take().into_iter().for_each(Waker::wake);
    }

    /// Waits until `check` gives something. It is asked again whenever a process ends or gets a signal.
    pub async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        poll_fn(|context| {
            let found = check();
            let mut waiters = self.waiters.borrow_mut();
            if found.is_none() && !waiters.last().is_some_and(|waiter| waiter.will_wake(context.waker())) {
                waiters.push(context.waker().clone());
            }
            found.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Waits for every background job, after killing those that are expendable if the run has `failed`.
    pub async fn settle(&self, failed: bool) {
        for control in self.all().iter().filter(|control| failed && control.is_expendable.get()) {
            control.signal(signals::KILL);
        }
        self.until(|| (self.tasks.get() == 0).then_some(())).await;
    }
}

/// A process as others see it.
#[derive(Default)]
pub struct Control {
    pub pid: u32,
    pub status: Cell<Option<u8>>,
    /// A bit for each signal that has a trap.
    pub trapped: Cell<u64>,
    /// A bit for each signal whose trap is due.
    pub pending: Cell<u64>,
    /// Whether a run that fails kills the process, and does not wait for it.
    pub is_expendable: Cell<bool>,
    /// The shell that has taken the process's place, and gets its signals.
    pub successor: RefCell<Option<Rc<Control>>>,
    fatal: Cell<Option<u8>>,
    waker: Cell<Option<Waker>>,
}

impl Control {
    /// Delivers a signal. The caller then calls [`Run::notify`].
    pub fn signal(&self, signal: u8) {
        if let Some(successor) = self.successor.borrow().as_ref().filter(|_| signal != signals::KILL) {
            successor.signal(signal);
        } else if signal != signals::EXIT && signal != signals::KILL && self.trapped.get() & 1 << signal != 0 {
            self.pending.set(self.pending.get() | 1 << signal);
        } else if signals::is_fatal(signal) {
            self.fatal.set(Some(signal));
            self.waker.take().into_iter().for_each(Waker::wake);
        }
    }

    /// Ends the process even if it traps the signal. The trap still runs first.
    pub fn interrupt(&self, signal: u8) {
        self.fatal.set(Some(signal));
        self.waker.take().into_iter().for_each(Waker::wake);
    }

    /// Waits for a signal that ends the process.
    pub async fn killed(&self) -> u8 {
        poll_fn(|context| {
            self.waker.set(Some(context.waker().clone()));
            self.fatal.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// A process that runs beside the shell that started it.
#[derive(Clone)]
pub struct Job {
    pub control: Rc<Control>,
    /// What it runs.
    pub chain: Option<Rc<Chain>>,
}

/// A shell's jobs. Those that it still holds when it is cancelled are killed with it.
#[derive(Default)]
pub struct Jobs {
    /// By job number.
    pub table: Rc<BTreeMap<u32, Job>>,
    /// The processes that have left the table or were never in it, but can be waited for by number.
    pub unlisted: BTreeMap<u32, Rc<Control>>,
    /// The parent's jobs, which a subshell can list and signal.
    pub inherited: Rc<BTreeMap<u32, Job>>,
}

impl Jobs {
    /// How many statuses of ended jobs are kept.
    const REMEMBERED: usize = 32_768;

    pub fn add(&mut self, job: Job) {
        let table = Rc::make_mut(&mut self.table);
        table.insert(table.last_key_value().map_or(1, |(number, _)| number + 1), job);
        if table.len() > 2 * Self::REMEMBERED {
            let oldest_kept = table.keys().nth(Self::REMEMBERED).copied().unwrap_or_default();
            table.retain(|number, job| *number >= oldest_kept || job.control.status.get().is_none());
        }
    }

    /// Takes a job off the table. It can still be waited for by its process number.
    pub fn retire(&mut self, number: u32) {
        if let Some(job) = Rc::make_mut(&mut self.table).remove(&number) {
            self.remember(job.control);
        }
    }

    pub fn remember(&mut self, control: Rc<Control>) {
        self.unlisted.insert(control.pid, control);
        if self.unlisted.len() > Self::REMEMBERED {
            self.unlisted.pop_first();
        }
    }

    /// The jobs that `jobs` and `%1` see.
    pub fn visible(&self) -> &Rc<BTreeMap<u32, Job>> {
        if self.table.is_empty() { &self.inherited } else { &self.table }
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.table.values().for_each(|job| job.control.signal(signals::TERM));
    }
}

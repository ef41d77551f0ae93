//! Tasks and timers on one thread. Unlike the usual executors, this one can run tasks from within a task.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use async_task::Runnable;
use sandkeep_machine::Runtime;
use sandkeep_vfs::Folder;

use crate::folders;

/// How long a task or a guest keeps the thread before commands are read, and limits checked.
pub const TICK: Duration = Duration::from_millis(2);

thread_local! {
    static READY: RefCell<VecDeque<Runnable>> = const { RefCell::new(VecDeque::new()) };
    /// By deadline, and then by a number of their own.
    static TIMERS: RefCell<BTreeMap<(Instant, u64), Waker>> = const { RefCell::new(BTreeMap::new()) };
    static LAST_TIMER: Cell<u64> = const { Cell::new(0) };
    /// When the last task was given the thread.
    static POLLED_AT: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Polls the task that has been ready for longest, and says whether there was one.
pub fn run_next() -> bool {
    let now = Instant::now();
    while let Some(waker) = take_due_timer(now) {
        waker.wake();
    }
    let Some(task) = READY.with_borrow_mut(VecDeque::pop_front) else { return false };
    POLLED_AT.set(Some(now));
    task.run();
    true
}

fn take_due_timer(now: Instant) -> Option<Waker> {
    TIMERS.with_borrow_mut(|timers| Some(timers.first_entry().filter(|timer| timer.key().0 <= now)?.remove()))
}

/// How long it is until a task is ready, unless a command comes first.
pub fn idle_ms() -> f64 {
    if READY.with_borrow(|ready| !ready.is_empty()) {
        return 0.0;
    }
    let deadline = TIMERS.with_borrow(|timers| timers.keys().next().map(|(deadline, _)| *deadline));
    deadline.map_or(f64::INFINITY, |deadline| deadline.saturating_duration_since(Instant::now()).as_secs_f64() * 1000.0)
}

/// Drops the tasks that are ready, without running them.
pub fn discard_ready() {
    drop(READY.take());
}

struct Sleep((Instant, u64));

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        if self.0.0 <= Instant::now() {
            return Poll::Ready(());
        }
        TIMERS.with_borrow_mut(|timers| timers.insert(self.0, context.waker().clone()));
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        TIMERS.with_borrow_mut(|timers| timers.remove(&self.0));
    }
}

pub struct OneThread;

impl Runtime for OneThread {
    fn spawn(task: impl Future<Output = ()> + Send + 'static) {
        let (runnable, handle) = async_task::spawn(task, |task| READY.with_borrow_mut(|ready| ready.push_back(task)));
        handle.detach();
        runnable.schedule();
    }

    fn spawn_blocking(work: impl FnOnce() + Send + 'static) {
        Self::spawn(async { work() });
    }

    fn sleep_until(deadline: Instant) -> impl Future<Output = ()> + Send {
        LAST_TIMER.set(LAST_TIMER.get() + 1);
        Sleep((deadline, LAST_TIMER.get()))
    }

    fn yield_now() -> impl Future<Output = ()> + Send {
        futures_lite::future::yield_now()
    }

    async fn yield_if_due() {
        if POLLED_AT.get().is_some_and(|time| time.elapsed() >= TICK) {
            Self::yield_now().await;
        }
    }

    fn open_folder(path: &Path) -> std::io::Result<Box<dyn Folder>> {
        folders::open(path)
    }
}

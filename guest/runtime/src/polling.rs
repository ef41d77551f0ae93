//! How running code learns that its run must end, and lets other tasks have a turn.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::Poll;

use crate::sys;

/// The units of work between two questions to the host. One unit is about one simple command or one short line.
const UNITS_PER_POLL: usize = 1024;

thread_local! {
    static UNITS_LEFT: Cell<usize> = const { Cell::new(UNITS_PER_POLL) };
    static STOPPING: Cell<bool> = const { Cell::new(false) };
    static YIELDED: Cell<bool> = const { Cell::new(false) };
}

/// The run must end. Unwind; the scheduler then drops every task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

pub(crate) fn reset() {
    UNITS_LEFT.set(UNITS_PER_POLL);
    STOPPING.set(false);
    YIELDED.set(false);
}

/// Whether a task has given up its turn, while able to go on, since this was last asked.
pub(crate) fn take_yielded() -> bool {
    YIELDED.take()
}

/// Whether the run is known to be ending. This does not ask the host.
pub fn is_stopping() -> bool {
    STOPPING.get()
}

/// Asks the host whether the run must end. For interpreters that count their own work.
pub fn poll_now() -> Result<(), Stopped> {
    if STOPPING.get() || sys::poll() {
        STOPPING.set(true);
        UNITS_LEFT.set(0);
        return Err(Stopped);
    }
    UNITS_LEFT.set(UNITS_PER_POLL);
    Ok(())
}

/// Counts `units` of work, and says whether it is time to ask the host.
#[inline]
fn is_due(units: usize) -> bool {
    let left = UNITS_LEFT.get().saturating_sub(units);
    UNITS_LEFT.set(left);
    left == 0
}

/// Counts one unit of work in synchronous code.
#[inline]
pub fn poll() -> Result<(), Stopped> {
    if is_due(1) { poll_now() } else { Ok(()) }
}

/// Counts one unit of work, as [`spend`] does.
#[inline]
pub fn tick() -> impl Future<Output = ()> {
    spend(1)
}

/// Counts `units` of work, and now and then lets other tasks run. Once the run must end it never returns: the caller
/// is dropped where it stands, so state that outlives a run must be whole at every `await`.
#[inline]
pub async fn spend(units: usize) {
    if is_due(units) {
        yield_now().await;
    }
}

/// Lets other tasks, answers and timers have a turn. Like [`spend`], it never returns once the run must end.
pub async fn yield_now() {
    let mut resumed = false;
    poll_fn(|context| {
        if std::mem::replace(&mut resumed, true) && !is_stopping() {
            return Poll::Ready(());
        }
        if poll_now().is_ok() {
            YIELDED.set(true);
            context.waker().wake_by_ref();
        }
        Poll::Pending
    })
    .await;
}

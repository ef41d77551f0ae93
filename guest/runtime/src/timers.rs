//! Timers. The guest keeps them; the host learns only when the next one is due.
//!
//! A timer never fires before its time has really passed. But its place among the others is reckoned from the event
//! that its code was handling, so `sleep(2)` and then `sleep(1)` fire in the same order however busy the machine is.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::sys::monotonic_ms;

/// How far the clock may run ahead of the event at hand before new timers are placed by the clock instead.
const MAX_LAG_MS: u64 = 100;

/// A timer's place in the order, and a serial number to break ties.
type Key = (u64, u64);

#[derive(Default)]
struct Timers {
    waiting: BTreeMap<Key, (u64, Option<Waker>)>,
    event_ms: Option<u64>,
    serial: u64,
}

thread_local! {
    static TIMERS: RefCell<Timers> = RefCell::default();
}

/// A running timer. Dropping it cancels it.
#[must_use = "dropping a timer cancels it"]
pub struct Sleep(Key);

/// Starts a timer.
pub fn sleep(duration_ms: u64) -> Sleep {
    let now = monotonic_ms();
    TIMERS.with_borrow_mut(|timers| {
        let event = timers.event_ms.filter(|event| now <= event.saturating_add(MAX_LAG_MS)).unwrap_or(now);
        timers.event_ms = Some(event);
        timers.serial += 1;
        let key = (event.saturating_add(duration_ms), timers.serial);
        // The clock is cut to whole milliseconds, so one more makes sure that the whole duration passes.
        let due = now.saturating_add(duration_ms).saturating_add(u64::from(duration_ms > 0));
        timers.waiting.insert(key, (due, None));
        Sleep(key)
    })
}

impl Future for Sleep {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        TIMERS.with_borrow_mut(|timers| {
            let Some((_, waiter)) = timers.waiting.get_mut(&self.0) else { return Poll::Ready(()) };
            *waiter = Some(context.waker().clone());
            Poll::Pending
        })
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        TIMERS.with_borrow_mut(|timers| timers.waiting.remove(&self.0));
    }
}

pub(crate) fn next_due_ms() -> Option<u64> {
    TIMERS.with_borrow(|timers| timers.waiting.first_key_value().map(|(_, (due, _))| *due))
}

/// Fires the next timer if it is due.
pub(crate) fn fire_next() -> bool {
    if next_due_ms().is_none_or(|due| due > monotonic_ms()) {
        return false;
    }
    let waiter = TIMERS.with_borrow_mut(|timers| {
        let ((place, _), (_, waiter)) = timers.waiting.pop_first()?;
        timers.event_ms = Some(place);
        waiter
    });
    if let Some(waiter) = waiter {
        waiter.wake();
    }
    true
}

/// Notes that the event at hand is an answer, whose time is the clock's.
pub(crate) fn note_answer() {
    TIMERS.with_borrow_mut(|timers| timers.event_ms = None);
}

pub(crate) fn reset() {
    TIMERS.take();
}

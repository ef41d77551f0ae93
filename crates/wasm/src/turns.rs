//! How sandboxes share the one thread.
//!
//! A guest cannot be put aside in the middle of a step. So while it computes for long, or waits for a source, the other
//! tasks run on top of it, on the same stack. It goes on when their steps have ended.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::executor::{self, TICK};
use crate::{commands, outbox, step, sys};

/// How long a step computes, or waits for a source, before others run on top of it. Most are done by then, and so are not
/// held up by a long one.
pub const HEAD_START: Duration = Duration::from_millis(20);

/// How many turns may lie on each other. Each takes a little of this module's own stack.
const MAX_DEPTH: u32 = 64;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Carries out commands and runs tasks, for about a tick or until none is ready. Gives the time until the next is.
pub fn take_turn() -> f64 {
    let started = Instant::now();
    DEPTH.set(DEPTH.get() + 1);
    loop {
        commands::receive_all();
        let has_run = executor::run_next();
        outbox::flush();
        if !has_run || started.elapsed() >= TICK {
            break;
        }
    }
    DEPTH.set(DEPTH.get() - 1);
    executor::idle_ms()
}

/// Like [`take_turn`], from within a task.
pub fn give_turn() {
    if DEPTH.get() < MAX_DEPTH {
        take_turn();
    }
}

/// Lets commands reach every guest that is in the middle of a step, and sends what those report.
pub fn listen() {
    commands::receive_all();
    step::tick_all();
    outbox::flush();
}

/// Whether the present task could wait for any other, since none lies beneath it.
pub fn can_all_others_go_on() -> bool {
    DEPTH.get() == 1 && sys::has_stack_for_turn()
}

/// Waits until `look` finds something, and after `head_start` lets all else go on. `None` if there is no stack left for that.
pub fn wait_for<T>(head_start: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    if !sys::has_stack_for_turn() {
        return None;
    }
    let others_from = Instant::now() + head_start;
    step::unmetered(|| {
        loop {
            let head_start = others_from.saturating_duration_since(Instant::now());
            if head_start.is_zero() {
                give_turn();
            }
            // What the guests beneath are told must reach them before this thread sleeps.
            listen();
            if let Some(found) = look() {
                return Some(found);
            }
            let idle_ms = if DEPTH.get() < MAX_DEPTH { executor::idle_ms() } else { f64::INFINITY };
            sys::wait(idle_ms.max(head_start.as_secs_f64() * 1000.0));
        }
    })
}

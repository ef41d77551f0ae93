//! The steps that are going on, and the time that they take. Only the last one's guest computes: see [`crate::turns`].

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use sandkeep_machine::{CpuTime, Trap, World};

use crate::executor::TICK;
use crate::guest::{GuestMemory, Portable, checked};
use crate::{sys, turns};

struct Step {
    memory: GuestMemory,
    /// It stays borrowed while one of its imports waits for a source, or for room.
    world: RefCell<Box<World<Portable>>>,
    /// Why its guest must not go on.
    trap: RefCell<Option<Trap>>,
    started: Instant,
    ticked: Cell<Instant>,
}

thread_local! {
    static STEPS: RefCell<Vec<Rc<Step>>> = const { RefCell::new(Vec::new()) };
    /// Whose time is running, and since when.
    static METERED: RefCell<Option<(CpuTime, f64)>> = const { RefCell::new(None) };
}

/// Counts the time so far, and from now on counts for `next`. Gives whose time it was.
fn meter(next: Option<CpuTime>) -> Option<CpuTime> {
    let now_ms = sys::work_ms();
    let (time, since_ms) = METERED.replace(next.map(|time| (time, now_ms)))?;
    time.add(Duration::try_from_secs_f64((now_ms - since_ms) / 1000.0).unwrap_or_default());
    Some(time)
}

/// Does work that is no part of the present step's computing.
pub fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    let time = meter(None);
    let result = work();
    meter(time);
    result
}

/// Lets a guest take a step.
pub fn take(
    memory: GuestMemory,
    world: Box<World<Portable>>,
    input_bytes: u32,
) -> (Box<World<Portable>>, Result<u64, Trap>) {
    let (time, started) = (world.cpu_time().clone(), Instant::now());
    let (world, trap) = (RefCell::new(world), RefCell::default());
    let step = Step { memory, world, trap, started, ticked: Cell::new(started) };
    STEPS.with_borrow_mut(|steps| steps.push(Rc::new(step)));
    let before = meter(Some(time));
    let location = checked(sys::guest_step(memory.0, input_bytes));
    meter(before);
    let step = STEPS.with_borrow_mut(Vec::pop).and_then(Rc::into_inner).expect("later steps have ended");
    (step.world.into_inner(), step.trap.into_inner().map_or(location, Err))
}

/// Has each step's world read its messages and check its limits.
pub fn tick_all() {
    for step in STEPS.with_borrow(Vec::clone) {
        if let Ok(mut world) = step.world.try_borrow_mut()
            && let Err(trap) = world.tick()
        {
            step.trap.borrow_mut().get_or_insert(trap);
        }
    }
}

fn tick(step: &Step) {
    // A guest that has all but used up the stack is still held to its limits.
    if !sys::has_stack_for_turn() {
        return unmetered(tick_all);
    }
    unmetered(|| {
        sys::wait(0.0);
        turns::listen();
        if step.started.elapsed() >= turns::HEAD_START && step.trap.borrow().is_none() {
            turns::give_turn();
        }
    });
}

/// Serves an import of the guest that computes, after a tick if one is due. If that fails, the guest is unwound.
pub fn serve<T: Default>(import: impl FnOnce(&mut World<Portable>, &mut GuestMemory) -> Result<T, Trap>) -> T {
    let step = STEPS.with_borrow(|steps| steps.last().cloned()).expect("a guest runs only in a step");
    if step.ticked.get().elapsed() >= TICK {
        tick(&step);
        step.ticked.set(Instant::now());
    }
    let trap = step.trap.take();
    let result = trap.map_or_else(|| import(&mut step.world.borrow_mut(), &mut { step.memory }), Err);
    result.unwrap_or_else(|trap| {
        step.trap.replace(Some(trap));
        sys::guest_stop();
        T::default()
    })
}

//! What the worker holds for the application's thread, which knows each thing by an id.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use sandkeep_machine::{Error, Opening, Sandbox, SandboxState, Snapshot};

/// What a sandbox does, and how many bytes it holds.
type Standing = (SandboxState, u64);

pub enum Held {
    /// With what the application's thread was last told of it.
    Sandbox(Sandbox, Option<Standing>),
    /// A sandbox that could not be made.
    Failed(Error),
    Opening(Box<Opening>),
    Snapshot(Box<Snapshot>),
}

thread_local! {
    static HELD: RefCell<BTreeMap<u64, Held>> = const { RefCell::new(BTreeMap::new()) };
    /// The ids that the worker gives are even, and those of the application's thread are odd.
    static LAST_ID: Cell<u64> = const { Cell::new(0) };
}

pub fn insert(id: u64, thing: Held) {
    HELD.with_borrow_mut(|held| held.insert(id, thing));
}

/// Holds a thing under a new id.
pub fn add(thing: Held) -> u64 {
    LAST_ID.set(LAST_ID.get() + 2);
    insert(LAST_ID.get(), thing);
    LAST_ID.get()
}

pub fn take(id: u64) -> Option<Held> {
    HELD.with_borrow_mut(|held| held.remove(&id))
}

/// Calls `action` with a sandbox, or with the reason why there is none.
pub fn with_sandbox<T>(id: u64, action: impl FnOnce(Result<&Sandbox, Error>) -> T) -> T {
    HELD.with_borrow(|held| {
        action(match held.get(&id) {
            Some(Held::Sandbox(sandbox, _)) => Ok(sandbox),
            Some(Held::Failed(error)) => Err(error.clone()),
            _ => Err(Error::new("DISPOSED", "The sandbox has been disposed.")),
        })
    })
}

/// The sandboxes whose standing has changed since the last call.
pub fn changed_standings() -> Vec<(u64, SandboxState, u64)> {
    HELD.with_borrow_mut(|held| {
        let changed = held.iter_mut().filter_map(|(id, thing)| {
            let Held::Sandbox(sandbox, told) = thing else { return None };
            let now = (sandbox.state(), sandbox.held_bytes());
            (told.replace(now) != Some(now)).then_some((*id, now.0, now.1))
        });
        changed.collect()
    })
}

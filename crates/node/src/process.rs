//! What concerns the whole process: the cap on memory, randomness, and the signal handlers.

use std::cell::RefCell;

use napi_derive::napi;
use sandkeep_host::HeldGuests;
use sandkeep_machine::{Lent, binding};

thread_local! {
    static HELD_GUESTS: RefCell<Option<HeldGuests>> = const { RefCell::new(None) };
    static TRANSIT: RefCell<Option<Lent>> = const { RefCell::new(None) };
}

#[napi(catch_unwind)]
pub fn limit_memory(bytes: f64) {
    sandkeep_machine::limit_process_memory(bytes as u64);
}

/// Sets the cap, unless some thread has done so.
#[napi(catch_unwind)]
pub fn limit_memory_by_default(bytes: f64) {
    sandkeep_machine::limit_process_memory_by_default(bytes as u64);
}

/// Counts against the cap what this thread holds of results on their way to guests.
#[napi(catch_unwind)]
pub fn count_transit(bytes: f64) {
    TRANSIT.take();
    TRANSIT.set(Some(Lent::new(bytes as u64)));
}

/// `HostProcessStats`, as JSON.
#[napi(catch_unwind)]
pub fn process_stats() -> String {
    binding::process_stats()
}

/// 96 bits of the system's randomness, in hexadecimal.
#[napi(catch_unwind)]
pub fn random_id() -> napi::Result<String> {
    let mut bytes = [0; 12];
    getrandom::fill(&mut bytes).map_err(|error| napi::Error::from_reason(error.to_string()))?;
    Ok(bytes.map(|byte| format!("{byte:02x}")).concat())
}

/// Stops all guests until [`release_guests`], so that a signal's handler can be replaced.
#[napi(catch_unwind)]
pub fn hold_guests() {
    HELD_GUESTS.with_borrow_mut(|held| _ = held.get_or_insert_with(sandkeep_host::hold_guests));
}

/// Puts the engine's handlers back, and lets the guests go on.
#[napi(catch_unwind)]
pub fn release_guests() {
    HELD_GUESTS.take();
}

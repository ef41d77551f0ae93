//! What the worker has to report, until it is sent as one batch. `src/portable/batch.ts` reads that.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use sandkeep_machine::{Reply, binding};

use crate::events::Json;
use crate::wire::to_json;
use crate::{cap, held, sys};

#[derive(Default)]
struct Batch {
    /// Each as JSON.
    events: Vec<String>,
    questions: Vec<(u64, u32, String)>,
    /// How many parts JavaScript has been given.
    parts: u64,
}

thread_local! {
    static BATCH: RefCell<Batch> = RefCell::default();
    /// What the application's thread was last told that the sandboxes hold.
    static TOLD_BYTES: Cell<u64> = const { Cell::new(0) };
}

/// The way back for the operation with this ticket.
pub fn reply(ticket: u32) -> Reply {
    let sink = |ticket, events: Vec<_>| {
        for event in events {
            let Ok(json) = binding::event(&Json, ticket, event);
            BATCH.with_borrow_mut(|batch| batch.events.push(json));
        }
    };
    Reply::new(ticket, Arc::new(sink))
}

/// Gives the index of the new part.
pub fn add_part(bytes: &[u8]) -> u64 {
    sys::give_part(bytes);
    BATCH.with_borrow_mut(|batch| {
        batch.parts += 1;
        batch.parts - 1
    })
}

pub fn add_question(line: u64, id: u32, json: String) {
    BATCH.with_borrow_mut(|batch| batch.questions.push((line, id, json)));
}

/// Sends all that has happened or changed since the last time, if anything has.
pub fn flush() {
    let Batch { events, questions, .. } = BATCH.take();
    let held_bytes = cap::held_bytes();
    // Looking at every sandbox is dear, and none changes while the sum stays and nothing is reported.
    if TOLD_BYTES.replace(held_bytes) == held_bytes && events.is_empty() && questions.is_empty() {
        return;
    }
    let (events, questions, standings) = (events.join(","), to_json(&questions), to_json(&held::changed_standings()));
    let header =
        format!(r#"{{"events":[{events}],"questions":{questions},"standings":{standings},"heldBytes":{held_bytes}}}"#);
    sys::give_part(header.as_bytes());
    sys::send();
}

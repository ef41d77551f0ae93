//! The application's lazy sources, which its thread answers for. See `src/portable/source-lines.ts`.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use sandkeep_machine::binding::{SourceAnswer, source_question};
use sandkeep_protocol::Errno;
use sandkeep_vfs::{MountRequest, Sources};

use crate::{outbox, turns};

thread_local! {
    static LAST_QUESTION: Cell<u32> = const { Cell::new(0) };
    /// The questions that are waited for, with the answers that have come.
    static ANSWERS: RefCell<BTreeMap<u32, Option<SourceAnswer>>> = const { RefCell::new(BTreeMap::new()) };
}

/// The way to a sandbox's sources, by the number that the application's thread gave it.
#[derive(Debug)]
pub struct Line(pub u64);

impl Sources for Line {
    fn serve(&self, mount: &str, path: &str, request: MountRequest) -> SourceAnswer {
        let id = LAST_QUESTION.replace(LAST_QUESTION.get().wrapping_add(1));
        ANSWERS.with_borrow_mut(|answers| answers.insert(id, None));
        outbox::add_question(self.0, id, source_question(id, mount, path, request));
        outbox::flush();
        let answer =
            turns::wait_for(turns::HEAD_START, || ANSWERS.with_borrow_mut(|answers| answers.get_mut(&id)?.take()));
        ANSWERS.with_borrow_mut(|answers| answers.remove(&id));
        answer.unwrap_or(Err(Errno::Io))
    }
}

pub fn take_answer(id: u32, answer: SourceAnswer) {
    ANSWERS.with_borrow_mut(|answers| _ = answers.get_mut(&id).map(|waiting| waiting.get_or_insert(answer)));
}

//! The application's lazy sources, which JavaScript answers for.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};

use napi::Status;
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use parking_lot::Mutex;
use sandkeep_machine::binding::{SourceAnswer as Answer, source_answer, source_question};
use sandkeep_protocol::Errno;
use sandkeep_vfs::{MountRequest, MountResponse, Sources};

use crate::{Result, throw};

struct Questions {
    ask: ThreadsafeFunction<String, (), String, Status, false, true>,
    next_id: AtomicU32,
    /// Who waits for which answer; `None` once JavaScript can give no more.
    waiting: Mutex<Option<HashMap<u32, SyncSender<Answer>>>>,
}

impl std::fmt::Debug for Questions {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Questions")
    }
}

impl Questions {
    fn answer(&self, id: u32, answer: Answer) {
        if let Some(sender) = self.waiting.lock().as_mut().and_then(|waiting| waiting.remove(&id)) {
            _ = sender.send(answer);
        }
    }
}

impl Sources for Questions {
    fn serve(&self, mount: &str, path: &str, request: MountRequest) -> Answer {
        let id = self.next_id.fetch_add(1, Relaxed);
        let question = source_question(id, mount, path, request);
        let (sender, receiver) = sync_channel(1);
        self.waiting.lock().as_mut().ok_or(Errno::Io)?.insert(id, sender);
        if self.ask.call(question, ThreadsafeFunctionCallMode::NonBlocking) != Status::Ok {
            self.answer(id, Err(Errno::Io));
        }
        // The guest is in the middle of a file operation, so this thread waits. Another takes over its other work.
        tokio::task::block_in_place(|| receiver.recv()).unwrap_or(Err(Errno::Io))
    }
}

/// The way from a sandbox's files to its sources. Collecting it fails every question.
#[napi]
pub struct SourceLine(Arc<Questions>);

impl Drop for SourceLine {
    fn drop(&mut self) {
        *self.0.waiting.lock() = None;
    }
}

#[napi]
impl SourceLine {
    /// `ask` gets each `SourceQuestion` as JSON. It must answer, and not throw.
    #[napi(constructor, catch_unwind)]
    pub fn new(ask: Function<String, ()>) -> napi::Result<Self> {
        let builder = ask.build_threadsafe_function::<String>().weak::<true>();
        let ask = builder.build_callback(|call| Ok(call.value))?;
        Ok(Self(Arc::new(Questions { ask, next_id: AtomicU32::new(0), waiting: Mutex::new(Some(HashMap::new())) })))
    }

    /// Answers with a `SourceReply`, as JSON. A second answer to one question is ignored.
    #[napi(catch_unwind)]
    pub fn answer(&self, id: u32, json: String) -> Result<()> {
        self.0.answer(id, source_answer(&json).map_err(throw)?);
        Ok(())
    }

    /// Answers a read.
    #[napi(catch_unwind)]
    pub fn answer_bytes(&self, id: u32, bytes: &[u8]) {
        self.0.answer(id, Ok(MountResponse::Bytes(bytes.to_vec())));
    }

    pub(crate) fn sources(&self) -> Arc<dyn Sources> {
        self.0.clone()
    }
}

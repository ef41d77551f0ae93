//! A sandbox, as JavaScript holds it.

use napi::Env;
use napi::bindgen_prelude::{Buffer, ObjectFinalize};
use napi_derive::napi;
use sandkeep_host::{
    CallOutcome, Comparison, FileChange, FileQuery, Message, PartId, RunRequest, Sandbox, SnapshotRequest,
};
use sandkeep_protocol::value::Value;
use sandkeep_protocol::{CallError, Language, Script};

use crate::bridge::Bridge;
use crate::parcel::assemble;
use crate::{Result, parse};

/// About what an idle sandbox holds. V8 is told, so that it collects undisposed ones before they pile up.
const WEIGHT_BYTES: i64 = 256 << 10;

/// Collecting it closes it.
#[napi(custom_finalize)]
pub struct Handle(pub(crate) Option<Sandbox>);

impl ObjectFinalize for Handle {
    fn finalize(mut self, env: Env) -> napi::Result<()> {
        self.close(env);
        Ok(())
    }
}

#[napi(object, object_to_js = false)]
pub struct Run {
    pub is_shell: bool,
    pub source: String,
    pub cwd: Option<String>,
    /// As JSON.
    pub limits: String,
    pub streams: bool,
}

#[napi(object, object_to_js = false)]
pub struct LargeOutcome {
    pub run_ticket: u32,
    pub request: u32,
    /// Whether the value is an input to show for approval, and not a result.
    pub asks: bool,
    pub json: Vec<Buffer>,
    pub bytes: Vec<Buffer>,
}

#[napi]
impl Handle {
    pub(crate) fn new(env: &Env, sandbox: Sandbox) -> Self {
        _ = env.adjust_external_memory(WEIGHT_BYTES);
        Self(Some(sandbox))
    }

    fn send(&self, message: Message) {
        if let Some(sandbox) = &self.0 {
            sandbox.send(message);
        }
    }

    #[napi(catch_unwind)]
    pub fn run(&self, bridge: &Bridge, ticket: u32, run: Run, stdin: Option<&[u8]>) -> Result<()> {
        let language = if run.is_shell { Language::Shell } else { Language::JavaScript };
        let script = Script { language, source: run.source, cwd: run.cwd };
        let request = RunRequest { script, stdin: stdin.unwrap_or_default().to_vec(), limits: parse(&run.limits)? };
        self.send(Message::Run(Box::new(request), run.streams, bridge.reply(ticket)));
        Ok(())
    }

    /// `decisions` is JSON: an array, `null` to abort, or the `code` and `message` of an error to end with.
    #[napi(catch_unwind)]
    pub fn resume(&self, bridge: &Bridge, ticket: u32, decisions: String, streams: bool) -> Result<()> {
        self.send(Message::Resume(parse(&decisions)?, streams, bridge.reply(ticket)));
        Ok(())
    }

    /// `kind` is `ok` for a value, `ask` for the input to show, or the code of an error with its message and details.
    #[napi(catch_unwind)]
    pub fn settle(&self, ticket: u32, request: u32, kind: String, text: String, details: Option<String>) {
        let outcome = match kind.as_str() {
            "ok" => CallOutcome::Returned(Value::from_text(text)),
            "ask" => CallOutcome::Ask(Value::from_text(text)),
            _ => CallOutcome::Failed(CallError { code: kind, message: text, details: details.unwrap_or_default() }),
        };
        self.send(Message::Settle(ticket, request, outcome));
    }

    /// Adds a line to the run's output.
    #[napi(catch_unwind)]
    pub fn note(&self, ticket: u32, text: String) {
        self.send(Message::Note(ticket, text));
    }

    /// Like `settle`, for a value in pieces. It is done when the guest has taken the value.
    #[napi(catch_unwind)]
    pub fn settle_large(&self, bridge: &Bridge, ticket: u32, outcome: LargeOutcome) {
        let LargeOutcome { run_ticket, request, asks, json, bytes } = outcome;
        let wrap = if asks { CallOutcome::Ask } else { CallOutcome::Returned };
        let make = Box::new(move || wrap(assemble(json, bytes)));
        self.send(Message::SettleLarge(run_ticket, request, make, bridge.reply(ticket)));
    }

    #[napi(catch_unwind)]
    pub fn hold(&self, ticket: u32, held: bool) {
        self.send(Message::Hold(ticket, held));
    }

    #[napi(catch_unwind)]
    pub fn abort(&self, ticket: u32) {
        self.send(Message::Abort(ticket));
    }

    #[napi(catch_unwind)]
    pub fn file(
        &self,
        bridge: &Bridge,
        ticket: u32,
        operation: String,
        path: String,
        content: Option<&[u8]>,
        mode: Option<u32>,
    ) -> Result<()> {
        let request = match operation.as_str() {
            "read" => Ok(FileQuery::Read(path)),
            "list" => Ok(FileQuery::List(path)),
            "stat" => Ok(FileQuery::Stat(path)),
            "changes" => Ok(FileQuery::Compare(Comparison::Changes, path)),
            "diff" => Ok(FileQuery::Compare(Comparison::Diff, path)),
            "chmod" => Err(FileChange::SetMode(path, mode.unwrap_or_default())),
            "write" => Err(FileChange::Write(path, content.unwrap_or_default().to_vec())),
            "makeDir" => Err(FileChange::MakeDir(path)),
            "makeDirs" => Err(FileChange::MakeDirs(path)),
            "remove" => Err(FileChange::Remove(path)),
            "removeAll" => Err(FileChange::RemoveAll(path)),
            _ => return Err(napi::Error::new("INTERNAL", format!("There is no file operation named {operation}."))),
        };
        self.send(match request {
            Ok(query) => Message::Query(query, bridge.reply(ticket)),
            Err(change) => Message::Change(change, bridge.reply(ticket)),
        });
        Ok(())
    }

    /// `known_ids` asks for a snapshot in parts, and has the ids of those to leave out, one after another.
    #[napi(catch_unwind)]
    pub fn snapshot(&self, bridge: &Bridge, ticket: u32, key: &[u8], state: String, known_ids: Option<&[u8]>) {
        let known_parts = known_ids.map(|ids| ids.as_chunks::<{ size_of::<PartId>() }>().0.iter().copied().collect());
        let request = SnapshotRequest { key: key.to_vec(), state, known_parts };
        self.send(Message::Snapshot(Box::new(request), bridge.reply(ticket)));
    }

    #[napi(catch_unwind)]
    pub fn fork(&self, bridge: &Bridge, ticket: u32) {
        self.send(Message::Fork(bridge.reply(ticket)));
    }

    #[napi(catch_unwind)]
    pub fn recording(&self, bridge: &Bridge, ticket: u32) {
        self.send(Message::Recording(bridge.reply(ticket)));
    }

    /// Lists the sandbox in the process's statistics under this id.
    #[napi(catch_unwind)]
    pub fn register(&self, id: String) {
        if let Some(sandbox) = &self.0 {
            sandbox.set_id(id);
        }
    }

    #[napi(catch_unwind)]
    pub fn held_bytes(&self) -> f64 {
        self.0.as_ref().map_or(0, Sandbox::held_bytes) as f64
    }

    /// Like `close`, but answers when the memory has been freed.
    #[napi(catch_unwind)]
    pub fn release(&mut self, env: Env, bridge: &Bridge, ticket: u32) {
        self.send(Message::Close(bridge.reply(ticket)));
        self.close(env);
    }

    #[napi(catch_unwind)]
    pub fn close(&mut self, env: Env) {
        if self.0.take().is_some() {
            _ = env.adjust_external_memory(-WEIGHT_BYTES);
        }
    }
}

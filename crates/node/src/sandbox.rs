//! A sandbox, as JavaScript holds it.

use napi::Env;
use napi::bindgen_prelude::{Buffer, ObjectFinalize};
use napi_derive::napi;
use sandkeep_machine::{Message, Sandbox, binding};

use crate::bridge::Bridge;
use crate::parcel::join;
use crate::{Result, parse, throw};

/// About what an idle sandbox holds. V8 is told, so that it collects undisposed ones before they pile up.
const IDLE_BYTES: i64 = 256 << 10;

/// Each method that takes a ticket answers through the bridge. Collecting it closes it.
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
    #[napi(ts_type = "string | undefined")]
    pub cwd: Option<String>,
    /// `Limits`, as JSON.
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
        _ = env.adjust_external_memory(IDLE_BYTES);
        Self(Some(sandbox))
    }

    fn send(&self, message: Message) {
        if let Some(sandbox) = &self.0 {
            sandbox.send(message);
        }
    }

    #[napi(catch_unwind)]
    pub fn run(&self, bridge: &Bridge, ticket: u32, run: Run, stdin: Option<&[u8]>) -> Result<()> {
        let stdin = stdin.unwrap_or_default().to_vec();
        let request = binding::run_request(run.is_shell, run.source, run.cwd, &run.limits, stdin).map_err(throw)?;
        self.send(Message::Run(request, run.streams, bridge.reply(ticket)));
        Ok(())
    }

    /// `resumption` is a `Resumption`, as JSON.
    #[napi(catch_unwind)]
    pub fn resume(&self, bridge: &Bridge, ticket: u32, resumption: String, streams: bool) -> Result<()> {
        self.send(Message::Resume(parse(&resumption)?, streams, bridge.reply(ticket)));
        Ok(())
    }

    /// `text` is the value, the input to show, or the error's message.
    #[napi(catch_unwind)]
    pub fn settle(
        &self,
        ticket: u32,
        request: u32,
        #[napi(ts_arg_type = "Settlement")] kind: String,
        text: String,
        details: Option<String>,
    ) -> Result<()> {
        let kind = binding::parse_name(&kind).map_err(throw)?;
        self.send(Message::Settle(ticket, request, binding::outcome(kind, text, details)));
        Ok(())
    }

    /// Adds a line to the run's output.
    #[napi(catch_unwind)]
    pub fn note(&self, ticket: u32, text: String) {
        self.send(Message::Note(ticket, text));
    }

    /// Like `settle`, for a value in pieces. It is done when the guest has taken the value. The pieces must not change.
    #[napi(catch_unwind)]
    pub fn settle_large(&self, bridge: &Bridge, ticket: u32, outcome: LargeOutcome) {
        let LargeOutcome { run_ticket, request, asks, json, bytes } = outcome;
        // JavaScript has made the pieces for this, and no longer changes them.
        let make = Box::new(move || binding::large_outcome(asks, join(json), (!bytes.is_empty()).then(|| join(bytes))));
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
        #[napi(ts_arg_type = "FileOperation")] operation: String,
        path: String,
        content: Option<&[u8]>,
        mode: Option<u32>,
    ) -> Result<()> {
        let (content, mode) = (content.unwrap_or_default().to_vec(), mode.unwrap_or_default());
        self.send(binding::file_message(&operation, path, content, mode, || bridge.reply(ticket)).map_err(throw)?);
        Ok(())
    }

    /// `known_ids` asks for a snapshot in parts, and has the ids of those to leave out, one after another.
    #[napi(catch_unwind)]
    pub fn snapshot(&self, bridge: &Bridge, ticket: u32, key: &[u8], state: String, known_ids: Option<&[u8]>) {
        self.send(Message::Snapshot(binding::snapshot_request(key, state, known_ids), bridge.reply(ticket)));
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
            _ = env.adjust_external_memory(-IDLE_BYTES);
        }
    }
}

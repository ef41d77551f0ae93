//! What goes into a step and what comes out of it.

use serde::{Deserialize, Serialize};

use crate::value::Value;

/// The language of a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// JavaScript or TypeScript.
    JavaScript,
    /// bash.
    Shell,
}

/// What holds for every run of a sandbox.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// The names of the registered tools, granted or not.
    pub tools: Vec<String>,
    /// Whether a handler serves names beyond `tools`.
    pub has_handler: bool,
    /// The environment variables that scripts start with.
    pub env: Vec<(String, String)>,
    /// The absolute working directory that scripts start in.
    pub cwd: String,
}

/// A script to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    /// How to read `source`.
    pub language: Language,
    /// The text as the model wrote it.
    pub source: String,
    /// An absolute working directory for this run alone.
    pub cwd: Option<String>,
}

/// The edition of new runs. In edition 1, bytes reach a script as a plain `Uint8Array`, and what JSON has no form for
/// leaves it as `{}` or `null`. A stored run keeps its edition, or it could not be replayed.
pub const EDITION: u8 = 2;

/// What the guest must know of the rules of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// See [`EDITION`].
    pub edition: u8,
    /// How large a value may be. The host enforces it; the guest gives up on endless iterators by it.
    pub max_payload_bytes: u64,
}

impl Default for Terms {
    fn default() -> Self {
        Self { edition: EDITION, max_payload_bytes: 64 << 20 }
    }
}

/// What the host hands to a step.
#[derive(Debug, Serialize, Deserialize)]
pub enum Input {
    /// Begins a run. The setup comes with an instance's first run, and again whenever it has changed.
    Start(Option<Setup>, Script, Terms),
    /// Continues a run with these answers, in this order. With none, it lets timers fire and busy tasks go on.
    Continue(Vec<Answer>),
    /// Ends the run: the guest drops all its tasks.
    Stop,
    /// Asks an idle guest for the state that another guest build can take over.
    Export,
    /// Gives a new instance the state that an earlier one exported.
    Import(Setup, PortableState),
}

/// What a step hands back.
#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    /// The requests made during the step, in order.
    pub requests: Vec<Request>,
    /// Why the step ended.
    pub state: State,
}

/// Why a step ended.
#[derive(Debug, Serialize, Deserialize)]
pub enum State {
    /// Tasks could go on, but requests are open, so the host gets a turn.
    Busy,
    /// Every task waits.
    Waiting {
        /// When the next timer is due, on the monotonic clock.
        wake_at_ms: Option<u64>,
    },
    /// The script ended by itself.
    Finished(Outcome),
    /// The guest dropped the run because the host said so.
    Stopped,
    /// The reply to [`Input::Export`].
    Exported(PortableState),
    /// The reply to [`Input::Import`]: a description of each thing that was not carried over.
    Imported(Vec<String>),
}

/// The variables of both languages, each as a versioned JSON document that only the guest reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PortableState {
    /// Top-level names, if there are any.
    pub javascript: Option<String>,
    /// Variables, functions and the working directory, if the shell has run.
    pub shell: Option<String>,
}

/// How a script ended by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// What it returned.
    pub value: Value,
    /// Its exit status. The host reports a non-zero one with no `error` as `EXIT_STATUS`.
    pub exit_code: u8,
    /// Why it failed.
    pub error: Option<ScriptError>,
}

/// A script's failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScriptError {
    /// `SYNTAX_ERROR`, `SCRIPT_ERROR`, or the code of a failed call that the script did not catch.
    pub code: String,
    /// What went wrong and, where there is one, the way out.
    pub message: String,
    /// The line in the script as it was written, from 1. The host quotes it.
    pub line: Option<u32>,
    /// The column in that line, in characters from 1.
    pub column: Option<u32>,
}

/// Something that the guest needs and cannot get within a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// Counts up from 0 in each run.
    pub id: u32,
    /// What is asked.
    pub kind: RequestKind,
}

/// What a [`Request`] asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RequestKind {
    /// A tool call.
    Call {
        /// The tool's name.
        tool: String,
        /// Its input.
        input: Value,
    },
    /// A JSON array that describes the granted tools, or only the named one.
    Catalog(Option<String>),
}

/// The host's reply to a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The request's id.
    pub id: u32,
    /// The value, or why there is none.
    pub result: Result<Value, CallError>,
}

/// A failed call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallError {
    /// One of [`CALL_CODES`].
    pub code: String,
    /// What went wrong, for the model.
    pub message: String,
    /// What else the tool's own error says, such as its `status`, as a JSON object; or nothing.
    pub details: String,
}

impl CallError {
    /// A failure without details.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: String::new() }
    }
}

/// The codes with which a call can fail. All but `TOOL_FAILED` mean that the tool was not reached.
pub const CALL_CODES: [&str; 8] = [
    "UNKNOWN_TOOL",
    "INVALID_INPUT",
    "NOT_GRANTED",
    "CONSTRAINT_VIOLATED",
    "BUDGET_EXHAUSTED",
    "APPROVAL_DENIED",
    "ALREADY_CLAIMED",
    "TOOL_FAILED",
];

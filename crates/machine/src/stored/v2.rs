//! Version 2 of snapshots and recordings.
//!
//! Each field and variant is stored with its name, so no name here ever changes. A new variant needs nothing more. A new
//! field needs `#[serde(default)]`, with the value that it had for those who did not know it. Large texts and bytes are
//! borrowed while they are written.

use std::borrow::Cow;

use sandkeep_vfs::Chunk;
use sandkeep_vfs::stored::{StoredFiles, StoredOptions};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteArray, ByteBuf};

#[derive(Serialize, Deserialize)]
pub struct Snapshot<'a> {
    pub image: Image<'a>,
    pub state: Cow<'a, str>,
}

#[derive(Serialize, Deserialize)]
pub struct Recording<'a> {
    pub origin: Image<'a>,
    pub journal: Journal<'a>,
}

/// What changes least comes first, so that a small change touches few parts.
#[derive(Serialize, Deserialize)]
pub struct Image<'a> {
    pub base: Base,
    pub variables: Variables<'a>,
    /// The guest build that can use `pages`, and the run as it stands.
    pub build: Option<ByteArray<16>>,
    pub pages: Option<Pages<'a>>,
    pub pause: Option<Pause<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Base {
    pub files: StoredFiles<Content>,
    pub setup: Setup,
    pub monotonic_ms: u64,
    pub spilled: u64,
    pub lost: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Content {
    Pieces(Vec<Piece>),
    /// At the start of a paused run: what the same inode holds at the pause.
    Unchanged,
}

#[derive(Serialize, Deserialize)]
pub enum Piece {
    Bytes(Chunk),
    /// The digest of a part.
    Part(ByteArray<32>),
}

#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub tools: Vec<String>,
    pub has_handler: bool,
    pub env: Vec<(String, String)>,
    pub cwd: String,
}

#[derive(Serialize, Deserialize)]
pub enum Variables<'a> {
    Exported { javascript: Option<Cow<'a, str>>, shell: Option<Cow<'a, str>> },
    Lost { reason: String },
}

#[derive(Serialize, Deserialize)]
pub struct Pages<'a> {
    pub memory_bytes: u64,
    /// Each is a row of pages: a 32-bit index, a bit for each word that differs, and those words.
    pub segments: Vec<Bytes<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Pause<'a> {
    pub run: Run<'a>,
    pub history: Option<History<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct History<'a> {
    pub base: Base,
    pub journal: Journal<'a>,
}

/// A paused run. Its script has neither ended nor been halted, and no call is queued or in flight.
#[derive(Serialize, Deserialize)]
pub struct Run<'a> {
    pub script: Script<'a>,
    pub stdin: Bytes<'a>,
    pub limits: Limits,
    /// Whether the guest could go on without an answer or a timer.
    pub edition: u8,
    pub is_busy: bool,
    pub wake_at_ms: Option<u64>,
    /// Every request, at the index that is its id.
    pub calls: Vec<Call<'a>>,
    /// The answers that the guest has not been given.
    pub answers: Vec<Answer<'a>>,
    pub input_bytes: u64,
    pub printed: Bytes<'a>,
    /// The offsets in `printed` at which the stream changes.
    pub switches: Vec<u32>,
    pub notes: Vec<String>,
    pub attachments: Vec<Attachment<'a>>,
    pub cpu_ns: u64,
    pub elapsed_ns: u64,
    pub bytes_processed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Script<'a> {
    pub language: Language,
    pub source: Cow<'a, str>,
    pub cwd: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Language {
    JavaScript,
    Shell,
}

#[derive(Serialize, Deserialize)]
pub struct Limits {
    pub cpu_ms: u64,
    pub timeout_ms: u64,
    pub memory_bytes: u64,
    pub storage_bytes: u64,
    pub max_output_bytes: u64,
    pub max_context_bytes: u64,
    pub max_tool_calls: u64,
    pub max_concurrent_calls: u64,
    pub max_payload_bytes: u64,
}

/// A tool's input or result.
#[derive(Serialize, Deserialize)]
pub struct Value<'a> {
    pub text: Cow<'a, str>,
    /// The bytes that lie beside the text. Without them, any bytes are in the text as base64.
    pub bytes: Option<Bytes<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Attachment<'a> {
    pub path: String,
    pub media_type: String,
    pub bytes: Bytes<'a>,
}

#[derive(Serialize, Deserialize)]
pub struct Call<'a> {
    pub id: String,
    /// `None` for a request for the catalog.
    pub tool: Option<String>,
    pub input: Value<'a>,
    pub status: CallStatus,
    /// For a pending call, the input that is to be approved.
    pub shown: Option<Value<'a>>,
}

#[derive(Serialize, Deserialize)]
pub enum CallStatus {
    Ok,
    Failed,
    Denied,
    Pending,
}

#[derive(Serialize, Deserialize)]
pub struct Answer<'a> {
    pub request: u32,
    pub result: Result<Value<'a>, CallError>,
}

#[derive(Serialize, Deserialize)]
pub struct CallError {
    pub code: String,
    pub message: String,
    pub details: String,
}

#[derive(Serialize, Deserialize)]
pub struct Journal<'a> {
    pub entries: Vec<Entry<'a>>,
    /// For each step: after how many reads the clock advanced, and by how many milliseconds.
    pub ticks: Vec<Vec<(u64, u64)>>,
    /// The digest of each question to a mounted folder, and its answer.
    pub mounted: Vec<(u64, Mounted<'a>)>,
}

#[derive(Serialize, Deserialize)]
pub enum Entry<'a> {
    Rules { setup: Setup, options: StoredOptions },
    Changed { imports: u64, change: FileChange<'a>, now_ms: i64 },
    Start { script: Script<'a>, stdin: Bytes<'a>, limits: Limits, edition: u8, circumstances: Circumstances },
    Step,
    Dispatched { request: u32, tool: Option<String>, input: Value<'a> },
    Settled { request: u32, outcome: CallOutcome<'a> },
    Noted { text: String },
    Halted { imports: u64, error: ScriptError },
    Trapped,
    Paused { monotonic_ms: u64, stats: Stats },
    Resumed { decisions: Vec<Decision>, circumstances: Circumstances },
    Ended { ending: Ending, stats: Stats, may_spill: bool },
}

#[derive(Serialize, Deserialize)]
pub enum FileChange<'a> {
    Write { path: String, content: Bytes<'a> },
    MakeDir { path: String },
    MakeDirs { path: String },
    Remove { path: String },
    RemoveAll { path: String },
    SetMode { path: String, mode: u32 },
}

#[derive(Serialize, Deserialize)]
pub struct Circumstances {
    pub seed: ByteArray<32>,
    pub nonce: ByteArray<12>,
    pub wall_offset_ms: i64,
}

#[derive(Serialize, Deserialize)]
pub enum CallOutcome<'a> {
    Returned(Value<'a>),
    Failed(CallError),
    Ask(Value<'a>),
}

#[derive(Serialize, Deserialize)]
pub struct ScriptError {
    pub code: String,
    pub message: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Stats {
    pub duration_ns: u64,
    pub cpu_ns: u64,
    pub memory_bytes: u64,
    pub bytes_processed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Decision {
    pub id: String,
    pub approved: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub printed: u64,
    pub value: u64,
    pub code: Option<String>,
    pub exit_code: u8,
}

/// What a mounted folder answered.
#[derive(Serialize, Deserialize)]
pub enum Mounted<'a> {
    Metadata(Metadata),
    Entries(Vec<(String, FileKind)>),
    Target(String),
    Bytes(Bytes<'a>),
    /// Of bytes that were read and not kept.
    Digest(u64),
    /// The POSIX name of an error.
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Metadata {
    pub kind: FileKind,
    pub size: u64,
    pub mode: u32,
    pub modified_ms: i64,
    pub inode: u64,
    pub links: u32,
}

#[derive(Serialize, Deserialize)]
pub enum FileKind {
    File,
    Directory,
    Symlink,
}

/// Bytes, stored as such and not as a list of numbers.
pub struct Bytes<'a>(pub Cow<'a, [u8]>);

impl<'a> From<&'a [u8]> for Bytes<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self(bytes.into())
    }
}

impl From<ByteBuf> for Bytes<'_> {
    fn from(bytes: ByteBuf) -> Self {
        Self(bytes.into_vec().into())
    }
}

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ByteBuf::deserialize(deserializer).map(Self::from)
    }
}

//! Version 1 of snapshots and recordings, which is only read.
//!
//! postcard goes by position, so no type here can ever change. A field whose name starts with `_` is read and not used.

mod upgrade;

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce};
use sandkeep_vfs::Chunk;
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::envelope::{HEADER_BYTES, SNAPSHOT};
use super::parts::{SALT_BYTES, derive};
use crate::Error;

/// Opens a header, a salt, and one zstd frame that is sealed with a key of its own and a nonce of zeros.
pub fn open_snapshot(mut bytes: Vec<u8>, key: &[u8]) -> Result<Snapshot, Error> {
    let start: Vec<u8> = bytes.drain(..bytes.len().min(HEADER_BYTES + SALT_BYTES)).collect();
    let (header, salt) = start.split_at_checked(HEADER_BYTES).ok_or_else(|| SNAPSHOT.not_authentic())?;
    let cipher = ChaCha20Poly1305::new(&derive(key, salt, b"sandkeep snapshot").into());
    cipher.decrypt_in_place(&Nonce::default(), header, &mut bytes).map_err(|_| SNAPSHOT.not_authentic())?;
    let encoded = SNAPSHOT.expand(&bytes)?;
    drop(bytes);
    SNAPSHOT.decode_by_position(&encoded)
}

#[derive(Deserialize)]
pub struct Snapshot {
    image: Image,
    state: String,
}

#[derive(Deserialize)]
pub struct Recording {
    origin: Image,
    journal: Journal,
}

/// The guest build that could use its pages is gone, so only the portable part is of use.
#[derive(Deserialize)]
struct Image {
    _build: [u8; 16],
    base: Base,
    _pages: Option<(u64, Vec<u32>, ByteBuf, ByteBuf)>,
    variables: Result<Variables, String>,
    pause: Option<Pause>,
}

#[derive(Deserialize)]
struct Variables {
    javascript: Option<String>,
    shell: Option<String>,
}

#[derive(Deserialize)]
struct Base {
    setup: Setup,
    files: Files,
    monotonic_ms: u64,
    spilled: u64,
    lost: Vec<String>,
}

#[derive(Deserialize)]
struct Setup {
    tools: Vec<String>,
    has_handler: bool,
    env: Vec<(String, String)>,
    cwd: String,
}

#[derive(Deserialize)]
enum Files {
    Version1 { options: Options, next_id: u64, inodes: Vec<Inode>, entries: Vec<Name>, handles: Vec<(u32, Handle)> },
}

#[derive(Deserialize)]
struct Options {
    storage_bytes: u64,
    writable: Vec<String>,
    mounts: Vec<String>,
}

#[derive(Deserialize)]
struct Inode {
    id: u64,
    number: u64,
    mode: u32,
    modified_ms: i64,
    body: Body,
}

#[derive(Deserialize)]
enum Body {
    File(Vec<Chunk>),
    MountedFile(Origin),
    Directory(Option<Origin>),
    Symlink(String),
}

#[derive(Deserialize)]
struct Origin {
    mount: String,
    path: String,
}

#[derive(Deserialize)]
struct Name {
    parent: u64,
    name: String,
    id: Option<u64>,
}

#[derive(Deserialize)]
enum Handle {
    Node { id: u64, write: bool },
    Mounted(Origin),
}

#[derive(Deserialize)]
struct Pause {
    run: Run,
    history: Option<(Base, Journal)>,
}

#[derive(Deserialize)]
struct Run {
    script: Script,
    stdin: ByteBuf,
    limits: Limits,
    phase: Phase,
    calls: Calls,
    printed: ByteBuf,
    switches: Vec<u32>,
    _halt: Option<ScriptError>,
    _state_reset: bool,
    cpu_ns: u64,
    elapsed_ns: u64,
    bytes_processed: u64,
}

#[derive(Deserialize)]
struct Script {
    language: Language,
    source: String,
    cwd: Option<String>,
}

#[derive(Deserialize)]
enum Language {
    JavaScript,
    Shell,
}

#[derive(Deserialize)]
struct Limits {
    cpu_ms: u64,
    timeout_ms: u64,
    memory_bytes: u64,
    storage_bytes: u64,
    max_output_bytes: u64,
    max_context_bytes: u64,
    max_tool_calls: u64,
    max_concurrent_calls: u64,
    max_payload_bytes: u64,
}

/// The phases in which a run can pause.
#[derive(Deserialize)]
enum Phase {
    New,
    Busy,
    Waiting { wake_at_ms: Option<u64> },
}

#[derive(Deserialize)]
struct Calls {
    all: Vec<Call>,
    _queue: Vec<u32>,
    _pending: Vec<(String, u32)>,
    answers: Vec<(u32, Result<String, CallError>)>,
    _in_flight: u64,
    _tool_calls: u64,
    input_bytes: u64,
    _id_prefix: String,
}

#[derive(Deserialize)]
struct Call {
    id: String,
    tool: Option<String>,
    input: String,
    status: Option<CallStatus>,
    shown: Option<String>,
    _approved: Option<bool>,
}

#[derive(Deserialize)]
enum CallStatus {
    Ok,
    Failed,
    Denied,
    Pending,
    Unknown,
}

#[derive(Deserialize)]
struct CallError {
    code: String,
    message: String,
}

#[derive(Deserialize)]
struct ScriptError {
    code: String,
    message: String,
    line: Option<u32>,
    column: Option<u32>,
}

#[derive(Deserialize)]
struct Journal {
    entries: Vec<Entry>,
    ticks: Vec<Vec<(u64, u64)>>,
    mounted: Vec<(u64, Mounted)>,
}

#[derive(Deserialize)]
enum Entry {
    Rules(Setup, Options),
    Changed { imports: u64, change: FileChange, now_ms: i64 },
    Start { script: Script, stdin: ByteBuf, limits: Limits, circumstances: Circumstances },
    Step,
    Dispatched { request: u32, tool: Option<String>, input: String },
    Settled { request: u32, outcome: CallOutcome },
    Halted { imports: u64, error: ScriptError },
    Trapped,
    Paused { monotonic_ms: u64, stats: Stats },
    Resumed { decisions: Vec<(String, bool)>, circumstances: Circumstances },
    Ended { ending: Ending, stats: Stats },
}

#[derive(Deserialize)]
enum FileChange {
    Write(String, ByteBuf),
    MakeDir(String),
    MakeDirs(String),
    Remove(String),
    RemoveAll(String),
}

#[derive(Deserialize)]
struct Circumstances {
    seed: [u8; 32],
    nonce: [u8; 12],
    wall_offset_ms: i64,
}

#[derive(Deserialize)]
enum CallOutcome {
    Returned(String),
    Failed(CallError),
    Ask(String),
}

#[derive(Deserialize)]
struct Stats {
    duration_ns: u64,
    cpu_ns: u64,
    memory_bytes: u64,
    bytes_processed: u64,
}

#[derive(Deserialize)]
struct Ending {
    printed: u64,
    value: u64,
    code: Option<String>,
    exit_code: u8,
}

#[derive(Deserialize)]
enum Mounted {
    /// An error is an index into [`ERRNOS`].
    Response(Result<MountResponse, u32>),
    Digest(u64),
}

#[rustfmt::skip]
const ERRNOS: [&str; 17] = [
    "ENOENT", "EACCES", "EEXIST", "ENOTDIR", "EISDIR", "ENOTEMPTY", "ENOSPC", "ELOOP", "ENAMETOOLONG", "EINVAL", "EBADF",
    "EMFILE", "EPERM", "EBUSY", "EPIPE", "EIO", "ECANCELED",
];

#[derive(Deserialize)]
enum MountResponse {
    Metadata { kind: FileKind, size: u64, mode: u32, modified_ms: i64, inode: u64, links: u32 },
    Entries(Vec<(String, FileKind)>),
    Target(String),
    Bytes(ByteBuf),
}

#[derive(Deserialize)]
enum FileKind {
    File,
    Directory,
    Symlink,
}

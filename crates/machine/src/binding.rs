//! What every binding to JavaScript shares: the meaning of its arguments, and the shape of its events.
//!
//! `src/native-types.ts` is generated from the types that cross, and `src/native-binding.ts` from the addon's methods.
//! A binding only carries strings, numbers and bytes to these functions and back.

#[cfg(test)]
mod declarations;
mod documents;
mod events;
mod values;

use sandkeep_policy::Link;
use sandkeep_protocol::value::Value;
use sandkeep_protocol::{CallError, Errno, Language, Script};
use sandkeep_vfs::{MountRequest, MountResponse};
use serde::de::{DeserializeOwned, IntoDeserializer};

pub use self::documents::Settlement;
use self::documents::{FileOperation, SourceQuestion, SourceReply};
pub use self::events::event;
pub use self::values::JavaScript;
use crate::{
    CallOutcome, Comparison, Engine, Error, FileChange, FileQuery, Message, Opening, PartId, Recording, Reply,
    Response, RunRequest, Runtime, SnapshotRequest,
};

/// Reads JSON that the TypeScript side has validated and written, such as a [`crate::Config`] or a
/// [`crate::Resumption`].
///
/// # Errors
/// `INVALID_OPTION`, if it has another shape.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|error| Error::new("INVALID_OPTION", error.to_string()))
}

/// Reads the name of an enum's variant.
///
/// # Errors
/// `INTERNAL`, if there is none of that name.
pub fn parse_name<T: DeserializeOwned>(name: &str) -> Result<T, Error> {
    T::deserialize(name.into_deserializer())
        .map_err(|error: serde::de::value::Error| Error::new("INTERNAL", error.to_string()))
}

/// The identity of the guest's build, in hexadecimal.
///
/// # Errors
/// If the engine cannot start.
pub fn guest_build(engine: &impl Engine) -> Result<String, Error> {
    Ok(engine.load()?.id.map(|byte| format!("{byte:02x}")).concat())
}

/// The message for `run`. `limits` is JSON.
///
/// # Errors
/// `INVALID_OPTION`, for bad limits.
pub fn run_request(
    is_shell: bool,
    source: String,
    cwd: Option<String>,
    limits: &str,
    stdin: Vec<u8>,
) -> Result<Box<RunRequest>, Error> {
    let language = if is_shell { Language::Shell } else { Language::JavaScript };
    Ok(Box::new(RunRequest { script: Script { language, source, cwd }, stdin, limits: parse(limits)? }))
}

/// The outcome for `settle`. `text` is the value, the input to show, or the error's message.
pub fn outcome(kind: Settlement, text: String, details: Option<String>) -> CallOutcome {
    match kind {
        Settlement::Ok => CallOutcome::Returned(Value::from_text(text)),
        Settlement::Ask => CallOutcome::Ask(Value::from_text(text)),
        Settlement::Failed(code) => {
            CallOutcome::Failed(CallError { code, message: text, details: details.unwrap_or_default() })
        }
    }
}

/// The outcome for `settleLarge`, from its joined pieces. `bytes` is `None` if there was no piece of them.
pub fn large_outcome(asks: bool, json: Vec<u8>, bytes: Option<Vec<u8>>) -> CallOutcome {
    let json = String::from_utf8(json).expect("JavaScript writes strings as UTF-8");
    let value = match bytes {
        Some(bytes) => Value::new(json, bytes),
        None => Value::from_text(json),
    };
    if asks { CallOutcome::Ask(value) } else { CallOutcome::Returned(value) }
}

/// The message for `file`. `reply` is called only if there is such an operation.
///
/// # Errors
/// `INTERNAL`, if there is none.
pub fn file_message(
    operation: &str,
    path: String,
    content: Vec<u8>,
    mode: u32,
    reply: impl FnOnce() -> Reply,
) -> Result<Message, Error> {
    Ok(match parse_name(operation)? {
        FileOperation::Read => Message::Query(FileQuery::Read(path), reply()),
        FileOperation::List => Message::Query(FileQuery::List(path), reply()),
        FileOperation::Stat => Message::Query(FileQuery::Stat(path), reply()),
        FileOperation::Changes => Message::Query(FileQuery::Compare(Comparison::Changes, path), reply()),
        FileOperation::Diff => Message::Query(FileQuery::Compare(Comparison::Diff, path), reply()),
        FileOperation::Write => Message::Change(FileChange::Write(path, content), reply()),
        FileOperation::Chmod => Message::Change(FileChange::SetMode(path, mode), reply()),
        FileOperation::MakeDir => Message::Change(FileChange::MakeDir(path), reply()),
        FileOperation::MakeDirs => Message::Change(FileChange::MakeDirs(path), reply()),
        FileOperation::Remove => Message::Change(FileChange::Remove(path), reply()),
        FileOperation::RemoveAll => Message::Change(FileChange::RemoveAll(path), reply()),
    })
}

/// The request for `snapshot`. `known_ids` asks for parts, and has the ids of those to leave out, one after another.
pub fn snapshot_request(key: &[u8], state: String, known_ids: Option<&[u8]>) -> Box<SnapshotRequest> {
    let known_parts = known_ids.map(|ids| ids.as_chunks::<{ size_of::<PartId>() }>().0.iter().copied().collect());
    Box::new(SnapshotRequest { key: key.to_vec(), state, known_parts })
}

/// The work of `openSnapshot`: takes the next bytes of a snapshot. Unless they are the last, the response has the
/// opening for the next call.
///
/// # Errors
/// `INVALID_SNAPSHOT`.
pub fn open_snapshot<R: Runtime>(mut opening: Box<Opening>, bytes: &[u8], is_last: bool) -> Result<Response, Error> {
    opening.feed(bytes)?;
    if !is_last {
        return Ok(Response::Opening(opening));
    }
    Ok(Response::Snapshot(Box::new(opening.finish(R::return_free_memory)?)))
}

/// The work of `replay`.
///
/// # Errors
/// `INVALID_RECORDING` or `REPLAY_DIVERGED`.
pub async fn replay(engine: &'static impl Engine, bytes: Vec<u8>) -> Result<Response, Error> {
    crate::replay(engine, Recording::open(&bytes)?).await.map(Response::Reports)
}

/// The work of `timeline`.
///
/// # Errors
/// `INVALID_RECORDING`.
pub fn timeline(bytes: &[u8]) -> Result<Response, Error> {
    Ok(Response::Json(Recording::open(bytes)?.timeline()))
}

/// The work of a policy link's `examine`: judges a large input, and answers with a JSON array of findings.
///
/// It makes a link of its own from the `patterns`, since a link's expressions have caches that threads cannot share.
///
/// # Errors
/// `INTERNAL`, if the input or the patterns cannot be read.
pub fn examine(patterns: &str, pattern: u32, input: &[u8]) -> Result<Response, Error> {
    let findings = Link::parse(patterns).ok().and_then(|link| link.examine(pattern as usize, input));
    let json = findings.and_then(|findings| serde_json::to_string(&findings).ok());
    json.map(Response::Json).ok_or_else(|| Error::new("INTERNAL", "it cannot be judged"))
}

/// [`crate::process_stats`], as JSON.
pub fn process_stats() -> String {
    to_json(&crate::process_stats())
}

/// A question for the application's sources, as JSON.
pub fn source_question(id: u32, mount: &str, path: &str, request: MountRequest) -> String {
    to_json(&SourceQuestion { id, mount, path, request: request.into() })
}

/// What a source has said.
pub type SourceAnswer = Result<MountResponse, Errno>;

/// Reads what a source says, unless that is bytes.
///
/// # Errors
/// `INVALID_OPTION`, if it is no `SourceReply`.
pub fn source_answer(json: &str) -> Result<SourceAnswer, Error> {
    parse(json).map(SourceReply::into_answer)
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("these types have only strings as keys")
}

//! The machine's events, as JavaScript values.

use std::ffi::CStr;

use sandkeep_protocol::value::Value;

use super::to_json;
use crate::{Attachment, Dispatch, Event, Lent, Opening, Refusal, Report, Response, Sandbox, Snapshot, SnapshotParts};

/// A longer value is parsed in pieces. A batch of calls with shorter ones takes the event loop a few milliseconds.
const MAX_TEXT_BYTES: usize = 16 << 10;

/// A report's longer inputs stay off the heap until they are read.
const MAX_KEPT_TEXT_BYTES: usize = 1 << 10;

/// How a binding makes JavaScript's values.
pub trait JavaScript {
    /// Any value.
    type Value;

    /// Why one could not be made.
    type Error;

    /// `null`.
    fn null(&self) -> Result<Self::Value, Self::Error>;

    /// A boolean.
    fn boolean(&self, value: bool) -> Result<Self::Value, Self::Error>;

    /// A number.
    fn number(&self, value: f64) -> Result<Self::Value, Self::Error>;

    /// A string.
    fn text(&self, value: &str) -> Result<Self::Value, Self::Error>;

    /// A `Buffer`.
    fn bytes(&self, value: Vec<u8>) -> Result<Self::Value, Self::Error>;

    /// An array.
    fn list(&self, items: Vec<Self::Value>) -> Result<Self::Value, Self::Error>;

    /// A plain object. Its names are ASCII.
    fn object(
        &self,
        properties: impl IntoIterator<Item = (&'static CStr, Self::Value)>,
    ) -> Result<Self::Value, Self::Error>;

    /// A parcel, as `src/values/packet.ts` declares it. `counted` is to be kept as long as the value is.
    fn parcel(&self, value: Value, counted: Option<Lent>) -> Result<Self::Value, Self::Error>;

    /// A `NativeSandbox`.
    fn sandbox(&self, sandbox: Sandbox) -> Result<Self::Value, Self::Error>;

    /// What the next call of `openSnapshot` takes.
    fn opening(&self, opening: Box<Opening>) -> Result<Self::Value, Self::Error>;

    /// What `restore` takes.
    fn snapshot(&self, snapshot: Box<Snapshot>) -> Result<Self::Value, Self::Error>;
}

type Made<J> = Result<<J as JavaScript>::Value, <J as JavaScript>::Error>;

/// Makes an object with these properties.
macro_rules! object {
    ($js:expr, { $($name:literal: $value:expr),* $(,)? }) => { $js.object([$(($name, $value?)),*]) };
}

fn list<J: JavaScript>(js: &J, items: impl Iterator<Item = Made<J>>) -> Made<J> {
    js.list(items.collect::<Result<_, _>>()?)
}

fn is_text(value: &Value, max_text_bytes: usize) -> bool {
    value.bytes().is_empty() && value.size() <= max_text_bytes
}

/// A value's JSON if that is all of it and no longer than `max_text_bytes`, or else a parcel.
fn packet<J: JavaScript>(js: &J, value: &Value, max_text_bytes: usize) -> Made<J> {
    if is_text(value, max_text_bytes) { js.text(value.json()) } else { js.parcel(value.clone(), None) }
}

/// Like [`packet`], for a value that outlives its run. It counts against the process's cap until it is collected.
fn lasting_packet<J: JavaScript>(js: &J, value: &Value) -> Made<J> {
    if is_text(value, MAX_KEPT_TEXT_BYTES) {
        return js.text(value.json());
    }
    js.parcel(value.clone(), Some(Lent::new(value.size() as u64)))
}

fn report<J: JavaScript>(js: &J, report: Report) -> Made<J> {
    let Report { paused, exit_code, error, calls, truncated, state_reset, stats, .. } = &report;
    let details = to_json(&(paused, exit_code, error, calls, truncated, state_reset, stats));
    let inputs = calls.iter().map(|call| lasting_packet(js, &call.input));
    let shown = calls.iter().filter_map(|call| Some(packet(js, call.shown.as_ref()?, MAX_KEPT_TEXT_BYTES)));
    let attachment = |Attachment { path, media_type, bytes }| object!(js, { c"path": js.text(&path), c"mediaType": js.text(&media_type), c"bytes": js.bytes(bytes) });
    object!(js, {
        c"output": js.text(&report.output),
        c"value": packet(js, &report.value, MAX_TEXT_BYTES),
        c"isValueWide": js.boolean(report.is_value_wide),
        c"stdout": js.text(&report.stdout),
        c"stderr": js.text(&report.stderr),
        c"details": js.text(&details),
        c"inputs": list(js, inputs),
        c"shown": list(js, shown),
        c"attachments": list(js, report.attachments.into_iter().map(attachment)),
    })
}

fn response<J: JavaScript>(js: &J, response: Response) -> Made<J> {
    match response {
        Response::Nothing | Response::Files(_) => js.object([]),
        Response::Report(one) => object!(js, { c"report": report(js, *one) }),
        Response::Reports(all) => object!(js, { c"reports": list(js, all.into_iter().map(|one| report(js, one))) }),
        Response::Bytes(bytes) => object!(js, { c"bytes": js.bytes(bytes) }),
        Response::File(file) => object!(js, { c"json": js.text(&to_json(&file)) }),
        Response::Json(json) => object!(js, { c"json": js.text(&json) }),
        Response::Sandbox(sandbox) => object!(js, { c"handle": js.sandbox(sandbox) }),
        Response::Restored(sandbox, lost, paused) => object!(js, {
            c"handle": js.sandbox(sandbox),
            c"lost": list(js, lost.iter().map(|loss| js.text(loss))),
            c"paused": paused.map_or_else(|| js.null(), |paused| report(js, *paused)),
        }),
        Response::Parts(SnapshotParts { head, new_parts, ids }) => {
            let (new_ids, parts): (Vec<_>, Vec<_>) = new_parts.into_iter().unzip();
            object!(js, {
                c"head": js.bytes(head),
                c"parts": list(js, parts.into_iter().map(|part| js.bytes(part))),
                c"newIds": js.bytes(new_ids.into_flattened()),
                c"ids": js.bytes(ids.into_flattened()),
            })
        }
        Response::Opening(opening) => object!(js, { c"opening": js.opening(opening) }),
        Response::Snapshot(snapshot) => {
            object!(js, { c"state": js.text(&snapshot.state), c"opened": js.snapshot(snapshot) })
        }
    }
}

/// An event of the operation with this ticket: a `NativeEvent`.
///
/// # Errors
/// Those of `js`.
pub fn event<J: JavaScript>(js: &J, ticket: u32, event: Event) -> Made<J> {
    macro_rules! event {
        ($type:literal, { $($name:literal: $value:expr),* $(,)? }) => {
            [(c"ticket", js.number(ticket.into())?), (c"type", js.text($type)?), $(($name, $value?)),*]
        };
    }
    match event {
        Event::Dispatch(Dispatch { request, tool: None, input, .. }) => {
            js.object(event!("catalog", { c"request": js.number(request.into()), c"name": js.text(input.json()) }))
        }
        Event::Dispatch(Dispatch { request, id, tool: Some(tool), input, max_result_bytes, decision }) => {
            let call = event!("call", {
                c"request": js.number(request.into()),
                c"id": js.text(&id),
                c"tool": js.text(&tool),
                c"input": packet(js, &input, MAX_TEXT_BYTES),
                c"maxResultBytes": js.number(max_result_bytes as f64),
            });
            let decision = decision.map(|(approved, shown)| {
                object!(js, { c"approved": js.boolean(approved), c"shown": packet(js, &shown, MAX_TEXT_BYTES) })
            });
            js.object(call.into_iter().chain(decision.transpose()?.map(|decision| (c"decision", decision))))
        }
        Event::Refused(Refusal { id, tool, error }) => js.object(event!("refused", {
            c"id": js.text(&id),
            c"tool": js.text(&tool),
            c"code": js.text(&error.code),
            c"message": js.text(&error.message),
        })),
        Event::Printed(printed) => js.object(event!("printed", {
            c"bytes": js.bytes(printed.bytes),
            c"switches": list(js, printed.switches.iter().map(|&offset| js.number(offset.into()))),
        })),
        Event::FileChanged(operation, path) => {
            js.object(event!("changed", { c"operation": js.text(operation), c"path": js.text(&path) }))
        }
        Event::Done(Ok(done)) => js.object(event!("done", { c"response": response(js, done) })),
        Event::Done(Err(error)) => {
            js.object(event!("failed", { c"code": js.text(error.code), c"message": js.text(&error.message) }))
        }
    }
}

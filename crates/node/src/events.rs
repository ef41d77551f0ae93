//! The host's events, as JavaScript values.

use napi::bindgen_prelude::{Buffer, External, JsObjectValue, Object, ToNapiValue};
use napi::{Env, Result, sys};
use parking_lot::Mutex;
use sandkeep_host::{Attachment, Dispatch, Event, Refusal, Report, Response, SnapshotParts};
use serde_json::json;

use crate::parcel::{lasting_packet, packet};
use crate::sandbox::Handle;

/// A longer value is parsed in pieces. A batch of calls with shorter ones takes the event loop a few milliseconds.
const MAX_TEXT_BYTES: usize = 16 << 10;

/// A report's longer inputs stay off the heap until they are read.
const MAX_KEPT_TEXT_BYTES: usize = 1 << 10;

/// An event of the operation with this ticket.
pub struct Delivery {
    pub ticket: u32,
    pub event: Event,
}

/// Makes an object with these properties.
macro_rules! object {
    ($env:expr, { $($name:literal: $value:expr),* $(,)? }) => {{
        let mut object = Object::new($env)?;
        $(object.set_c_named_property($name, $value)?;)*
        object
    }};
}

fn report(env: &Env, report: Report) -> Result<Object<'_>> {
    let Report { paused, exit_code, error, calls, truncated, state_reset, stats, .. } = &report;
    let details = serde_json::to_string(&(paused, exit_code, error, calls, truncated, state_reset, stats))
        .map_err(|error| napi::Error::from_reason(error.to_string()))?;
    let inputs: Vec<_> = calls.iter().map(|call| lasting_packet(env, &call.input, MAX_KEPT_TEXT_BYTES)).collect();
    let shown: Vec<_> =
        calls.iter().filter_map(|call| Some(packet(env, call.shown.as_ref()?, MAX_KEPT_TEXT_BYTES))).collect();
    let attachment = |Attachment { path, media_type, bytes }| {
        Ok(object!(env, { c"path": path, c"mediaType": media_type, c"bytes": Buffer::from(bytes) }))
    };
    Ok(object!(env, {
        c"output": &*report.output,
        c"value": packet(env, &report.value, MAX_TEXT_BYTES),
        c"isValueWide": report.is_value_wide,
        c"stdout": &*report.stdout,
        c"stderr": &*report.stderr,
        c"details": details,
        c"inputs": inputs,
        c"shown": shown,
        c"attachments": report.attachments.into_iter().map(attachment).collect::<Result<Vec<_>>>()?,
    }))
}

fn response(env: &Env, response: Response) -> Result<Object<'_>> {
    Ok(match response {
        Response::Nothing | Response::Files(_) => Object::new(env)?,
        Response::Report(one) => object!(env, { c"report": report(env, *one)? }),
        Response::Reports(all) => {
            object!(env, { c"reports": all.into_iter().map(|one| report(env, one)).collect::<Result<Vec<_>>>()? })
        }
        Response::Bytes(bytes) => object!(env, { c"bytes": Buffer::from(bytes) }),
        Response::File(file) => object!(env, { c"json": json!(file).to_string() }),
        Response::Json(json) => object!(env, { c"json": json }),
        Response::Sandbox(sandbox) => object!(env, { c"handle": Handle::new(env, sandbox) }),
        Response::Restored(sandbox, lost, paused) => object!(env, {
            c"handle": Handle::new(env, sandbox),
            c"lost": lost,
            c"paused": paused.map(|paused| report(env, *paused)).transpose()?,
        }),
        Response::Parts(SnapshotParts { head, new_parts, ids }) => {
            let (new_ids, parts): (Vec<_>, Vec<_>) =
                new_parts.into_iter().map(|(id, part)| (id, Buffer::from(part))).unzip();
            object!(env, {
                c"head": Buffer::from(head),
                c"parts": parts,
                c"newIds": Buffer::from(new_ids.into_flattened()),
                c"ids": Buffer::from(ids.into_flattened()),
            })
        }
        Response::Opening(opening) => object!(env, { c"opening": External::new(Mutex::new(Some(opening))) }),
        Response::Snapshot(snapshot) => object!(env, {
            c"state": snapshot.state.clone(),
            c"opened": External::new(Mutex::new(Some(snapshot))),
        }),
    })
}

fn event(env: &Env, event: Event) -> Result<Object<'_>> {
    Ok(match event {
        Event::Dispatch(Dispatch { request, tool: None, input, .. }) => {
            object!(env, { c"type": "catalog", c"request": request, c"name": input.json() })
        }
        Event::Dispatch(Dispatch { request, id, tool: Some(tool), input, max_result_bytes, decision }) => {
            let mut call = object!(env, {
                c"type": "call",
                c"request": request,
                c"id": id,
                c"tool": &*tool,
                c"input": packet(env, &input, MAX_TEXT_BYTES),
                c"maxResultBytes": max_result_bytes as f64,
            });
            if let Some((approved, shown)) = decision {
                let shown = packet(env, &shown, MAX_TEXT_BYTES);
                call.set_c_named_property(c"decision", object!(env, { c"approved": approved, c"shown": shown }))?;
            }
            call
        }
        Event::Refused(Refusal { id, tool, error }) => {
            object!(env, { c"type": "refused", c"id": id, c"tool": &*tool, c"code": error.code, c"message": error.message })
        }
        Event::Printed(printed) => {
            object!(env, { c"type": "printed", c"bytes": Buffer::from(printed.bytes), c"switches": printed.switches })
        }
        Event::FileChanged(operation, path) => {
            object!(env, { c"type": "changed", c"operation": operation, c"path": path })
        }
        Event::Done(Ok(done)) => object!(env, { c"type": "done", c"response": response(env, done)? }),
        Event::Done(Err(error)) => object!(env, { c"type": "failed", c"code": error.code, c"message": error.message }),
    })
}

#[allow(unsafe_code, reason = "napi's conversion trait is unsafe")]
impl ToNapiValue for Delivery {
    unsafe fn to_napi_value(raw: sys::napi_env, delivery: Self) -> Result<sys::napi_value> {
        let env = &Env::from_raw(raw);
        // An error that left here would be fatal to the process, so it becomes the operation's.
        let mut object = match event(env, delivery.event) {
            Ok(object) => object,
            Err(error) => object!(env, { c"type": "failed", c"code": "INTERNAL", c"message": error.to_string() }),
        };
        object.set_c_named_property(c"ticket", delivery.ticket)?;
        // SAFETY: the caller gives the environment that the object was made in.
        unsafe { Object::to_napi_value(raw, object) }
    }
}

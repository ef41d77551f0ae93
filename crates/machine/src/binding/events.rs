//! The machine's events, as JavaScript's objects.

use std::sync::Arc;

use super::documents::{ReportDetails, file_json};
use super::to_json;
use super::values::{Bytes, IntoJavaScript, JavaScript, Made, Packet, events, object, objects};
use crate::{
    Attachment, Dispatch, Error, Event, Opening, Refusal, Report, Response, Sandbox, Snapshot, SnapshotParts,
    WriteOperation,
};

events! {
    /// What a run reports before its end.
    enum RunEvent {
        Call as "call" {
            request as "request": u32,
            id as "id": String,
            tool as "tool": Arc<str>,
            input as "input": Packet,
            max_result_bytes as "maxResultBytes": u64,
            #[cfg_attr(test, ts(optional))]
            decision as "decision": Option<CallDecision>,
        }
        Refused as "refused" {
            id as "id": String,
            tool as "tool": Arc<str>,
            #[cfg_attr(test, ts(type = "CallErrorCode"))]
            code as "code": String,
            message as "message": String,
        }
        Catalog as "catalog" {
            request as "request": u32,
            /// One tool's name, or the empty text for all.
            name as "name": String,
        }
        Printed as "printed" {
            bytes as "bytes": Bytes,
            /// The offsets at which the stream changes. The first bytes are standard output.
            switches as "switches": Vec<u32>,
        }
        Changed as "changed" {
            operation as "operation": WriteOperation,
            path as "path": String,
        }
    }

    /// How an operation ends.
    enum LastEvent {
        Done as "done" {
            #[cfg_attr(test, ts(type = "unknown"))]
            response as "response": Response,
        }
        Failed as "failed" {
            code as "code": String,
            message as "message": String,
        }
    }
}

objects! {
    /// The decision on a call that paused its run.
    struct CallDecision {
        approved as "approved": bool,
        /// The input that was shown for it.
        shown as "shown": Packet,
    }

    /// A run's result, before its values are decoded.
    struct NativeReport {
        output as "output": String,
        value as "value": Packet,
        stdout as "stdout": String,
        stderr as "stderr": String,
        /// `ReportDetails`, as JSON.
        details as "details": String,
        /// The input of each call in `details`.
        inputs as "inputs": Vec<Packet>,
        /// For each pending one, the input that its tool will get.
        shown as "shown": Vec<Packet>,
        attachments as "attachments": Vec<NativeAttachment>,
    }

    struct NativeAttachment {
        path as "path": String,
        media_type as "mediaType": String,
        #[cfg_attr(test, ts(type = "Bytes"))]
        bytes as "bytes": Bytes,
    }

    struct RunResponse {
        report as "report": NativeReport,
    }

    struct ReplayResponse {
        reports as "reports": Vec<NativeReport>,
    }

    struct BytesResponse {
        bytes as "bytes": Bytes,
    }

    struct JsonResponse {
        json as "json": String,
    }

    struct ForkResponse {
        #[cfg_attr(test, ts(type = "NativeSandbox"))]
        handle as "handle": Sandbox,
    }

    struct RestoreResponse {
        #[cfg_attr(test, ts(type = "NativeSandbox"))]
        handle as "handle": Sandbox,
        /// What could not be restored.
        lost as "lost": Vec<String>,
        #[cfg_attr(test, ts(optional))]
        paused as "paused": Option<NativeReport>,
    }

    /// A snapshot in parts. Ids stand one after another.
    struct PartsResponse {
        head as "head": Bytes,
        /// The parts that the caller did not have.
        parts as "parts": Vec<Bytes>,
        new_ids as "newIds": Bytes,
        /// Those of all parts in use.
        ids as "ids": Bytes,
    }

    /// A snapshot of which more bytes are to come.
    struct OpeningResponse {
        #[cfg_attr(test, ts(type = "object"))]
        opening as "opening": Box<Opening>,
    }

    /// An authentic snapshot, for the host to restore, and the state that it carries.
    struct OpenedSnapshot {
        state as "state": String,
        #[cfg_attr(test, ts(type = "object"))]
        opened as "opened": Box<Snapshot>,
    }
}

impl From<Report> for NativeReport {
    fn from(report: Report) -> Self {
        let details = to_json(&ReportDetails::of(&report));
        let (mut inputs, mut shown) = (Vec::with_capacity(report.calls.len()), Vec::new());
        for call in report.calls {
            inputs.push(Packet::listed(call.input).lasting());
            shown.extend(call.shown.map(Packet::listed));
        }
        let attach =
            |Attachment { path, media_type, bytes }| NativeAttachment { path, media_type, bytes: Bytes(bytes) };
        Self {
            output: report.output,
            value: Packet::new(report.value),
            stdout: report.stdout,
            stderr: report.stderr,
            details,
            inputs,
            shown,
            attachments: report.attachments.into_iter().map(attach).collect(),
        }
    }
}

impl From<SnapshotParts> for PartsResponse {
    fn from(SnapshotParts { head, new_parts, ids }: SnapshotParts) -> Self {
        let (new_ids, parts): (Vec<_>, _) = new_parts.into_iter().map(|(id, part)| (id, Bytes(part))).unzip();
        Self { head: Bytes(head), parts, new_ids: Bytes(new_ids.into_flattened()), ids: Bytes(ids.into_flattened()) }
    }
}

impl From<Dispatch> for RunEvent {
    fn from(Dispatch { request, id, tool, input, max_result_bytes, decision }: Dispatch) -> Self {
        let Some(tool) = tool else { return Self::Catalog { request, name: input.json().into() } };
        let decision = decision.map(|(approved, shown)| CallDecision { approved, shown: Packet::new(shown) });
        Self::Call { request, id, tool, input: Packet::new(input), max_result_bytes, decision }
    }
}

impl IntoJavaScript for WriteOperation {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        js.text(to_json(&self).trim_matches('"'))
    }
}

impl IntoJavaScript for Response {
    fn into_js<J: JavaScript>(self, js: &J) -> Made<J> {
        match self {
            Self::Nothing | Self::Files(_) => js.object([]),
            Self::Report(report) => RunResponse { report: (*report).into() }.into_js(js),
            Self::Reports(all) => ReplayResponse { reports: all.into_iter().map(Into::into).collect() }.into_js(js),
            Self::Bytes(bytes) => BytesResponse { bytes: Bytes(bytes) }.into_js(js),
            Self::File(file) => JsonResponse { json: file_json(file) }.into_js(js),
            Self::Json(json) => JsonResponse { json }.into_js(js),
            Self::Sandbox(handle) => ForkResponse { handle }.into_js(js),
            Self::Restored(handle, lost, paused) => {
                RestoreResponse { handle, lost, paused: paused.map(|report| (*report).into()) }.into_js(js)
            }
            Self::Parts(parts) => PartsResponse::from(parts).into_js(js),
            Self::Opening(opening) => OpeningResponse { opening }.into_js(js),
            Self::Snapshot(opened) => OpenedSnapshot { state: opened.state.clone(), opened }.into_js(js),
        }
    }
}

/// An event of the operation with this ticket: a `NativeEvent`.
///
/// # Errors
/// Those of `js`.
pub fn event<J: JavaScript>(js: &J, ticket: u32, event: Event) -> Result<J::Value, J::Error> {
    let event = match event {
        Event::Dispatch(dispatch) => RunEvent::from(dispatch),
        Event::Refused(Refusal { id, tool, error }) => {
            RunEvent::Refused { id, tool, code: error.code, message: error.message }
        }
        Event::Printed(printed) => RunEvent::Printed { bytes: Bytes(printed.bytes), switches: printed.switches },
        Event::FileChanged(operation, path) => RunEvent::Changed { operation, path },
        Event::Done(Ok(response)) => return LastEvent::Done { response }.into_js(js, ticket),
        Event::Done(Err(Error { code, message })) => {
            return LastEvent::Failed { code: code.into(), message }.into_js(js, ticket);
        }
    };
    event.into_js(js, ticket)
}

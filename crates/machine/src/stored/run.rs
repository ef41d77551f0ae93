//! Converts between a paused run and a stored one.

use std::sync::Arc;

use sandkeep_protocol::value::Value;
use sandkeep_protocol::{Answer, CallError, Language, Script};
use serde_bytes::ByteBuf;

use super::v2;
use crate::calls::{Call, Calls};
use crate::run::{Interventions, Phase, Run};
use crate::{Attachment, CallStatus, Limits, Printed};

pub(super) fn store_value(value: &Value) -> v2::Value<'_> {
    v2::Value { text: value.json().into(), bytes: Some(value.bytes().into()) }
}

pub(super) fn load_value(v2::Value { text, bytes }: v2::Value) -> Value {
    match bytes {
        Some(bytes) => Value::new(text.into_owned(), bytes.0.into_owned()),
        None => Value::from_text(text.into_owned()),
    }
}

impl<'a> From<&'a Attachment> for v2::Attachment<'a> {
    fn from(Attachment { path, media_type, bytes }: &'a Attachment) -> Self {
        Self { path: path.clone(), media_type: media_type.clone(), bytes: bytes.as_slice().into() }
    }
}

impl From<v2::Attachment<'_>> for Attachment {
    fn from(v2::Attachment { path, media_type, bytes }: v2::Attachment) -> Self {
        Self { path, media_type, bytes: bytes.0.into_owned() }
    }
}

impl<'a> From<&'a Run> for v2::Run<'a> {
    fn from(run: &'a Run) -> Self {
        let answer = |Answer { id, result }: &'a Answer| v2::Answer {
            request: *id,
            result: result.as_ref().map(store_value).map_err(Into::into),
        };
        Self {
            script: (&*run.script).into(),
            stdin: run.stdin.as_slice().into(),
            limits: run.limits.into(),
            edition: run.edition,
            is_busy: matches!(run.phase, Phase::Busy),
            wake_at_ms: run.wake_at_ms(),
            calls: run.calls.all.iter().map(Into::into).collect(),
            answers: run.calls.answers.iter().map(answer).collect(),
            input_bytes: run.calls.input_bytes,
            printed: run.printed.bytes.as_slice().into(),
            switches: run.printed.switches.clone(),
            notes: run.notes().to_vec(),
            attachments: run.attachments.iter().map(Into::into).collect(),
            cpu_ns: run.cpu_ns,
            elapsed_ns: run.elapsed_ns,
            bytes_processed: run.bytes_processed,
        }
    }
}

impl From<v2::Run<'_>> for Run {
    fn from(run: v2::Run) -> Self {
        let answer =
            |v2::Answer { request, result }| Answer { id: request, result: result.map(load_value).map_err(Into::into) };
        let calls = run.calls.into_iter().map(Into::into).collect();
        Self {
            script: Arc::new(run.script.into()),
            stdin: Arc::new(ByteBuf::from(run.stdin.0.into_owned())),
            limits: run.limits.into(),
            edition: run.edition,
            phase: if run.is_busy { Phase::Busy } else { Phase::Waiting { wake_at_ms: run.wake_at_ms } },
            calls: Calls::at_pause(calls, run.answers.into_iter().map(answer).collect(), run.input_bytes),
            printed: Printed { bytes: run.printed.0.into_owned(), switches: run.switches },
            interventions: Interventions::at_pause(run.notes),
            attachments: run.attachments.into_iter().map(Into::into).collect(),
            state_reset: false,
            cpu_ns: run.cpu_ns,
            elapsed_ns: run.elapsed_ns,
            bytes_processed: run.bytes_processed,
        }
    }
}

impl<'a> From<&'a Call> for v2::Call<'a> {
    fn from(call: &'a Call) -> Self {
        // At a pause no call is queued or in flight.
        let status = match call.status {
            Some(CallStatus::Ok) => v2::CallStatus::Ok,
            Some(CallStatus::Failed | CallStatus::Unknown) => v2::CallStatus::Failed,
            Some(CallStatus::Denied) | None => v2::CallStatus::Denied,
            Some(CallStatus::Pending) => v2::CallStatus::Pending,
        };
        Self {
            id: call.id.clone(),
            tool: call.tool.as_deref().map(Into::into),
            input: store_value(&call.input),
            status,
            shown: call.shown.as_ref().map(store_value),
        }
    }
}

impl From<v2::Call<'_>> for Call {
    fn from(v2::Call { id, tool, input, status, shown }: v2::Call) -> Self {
        let status = match status {
            v2::CallStatus::Ok => CallStatus::Ok,
            v2::CallStatus::Failed => CallStatus::Failed,
            v2::CallStatus::Denied => CallStatus::Denied,
            v2::CallStatus::Pending => CallStatus::Pending,
        };
        Self {
            id,
            tool: tool.map(Into::into),
            input: load_value(input),
            status: Some(status),
            shown: shown.map(load_value),
            approved: None,
            parsed_bytes: 0,
        }
    }
}

impl From<&CallError> for v2::CallError {
    fn from(error: &CallError) -> Self {
        let CallError { code, message, details } = error.clone();
        Self { code, message, details }
    }
}

impl From<v2::CallError> for CallError {
    fn from(v2::CallError { code, message, details }: v2::CallError) -> Self {
        Self { code, message, details }
    }
}

impl<'a> From<&'a Script> for v2::Script<'a> {
    fn from(Script { language, source, cwd }: &'a Script) -> Self {
        let language = match language {
            Language::JavaScript => v2::Language::JavaScript,
            Language::Shell => v2::Language::Shell,
        };
        Self { language, source: source.into(), cwd: cwd.clone() }
    }
}

impl From<v2::Script<'_>> for Script {
    fn from(v2::Script { language, source, cwd }: v2::Script) -> Self {
        let language = match language {
            v2::Language::JavaScript => Language::JavaScript,
            v2::Language::Shell => Language::Shell,
        };
        Self { language, source: source.into_owned(), cwd }
    }
}

impl From<Limits> for v2::Limits {
    fn from(limits: Limits) -> Self {
        Self {
            cpu_ms: limits.cpu_ms,
            timeout_ms: limits.timeout_ms,
            memory_bytes: limits.memory_bytes,
            storage_bytes: limits.storage_bytes,
            max_output_bytes: limits.max_output_bytes,
            max_context_bytes: limits.max_context_bytes,
            max_tool_calls: limits.max_tool_calls,
            max_concurrent_calls: limits.max_concurrent_calls,
            max_payload_bytes: limits.max_payload_bytes,
        }
    }
}

impl From<v2::Limits> for Limits {
    fn from(limits: v2::Limits) -> Self {
        Self {
            cpu_ms: limits.cpu_ms,
            timeout_ms: limits.timeout_ms,
            memory_bytes: limits.memory_bytes,
            storage_bytes: limits.storage_bytes,
            max_output_bytes: limits.max_output_bytes,
            max_context_bytes: limits.max_context_bytes,
            max_tool_calls: limits.max_tool_calls,
            max_concurrent_calls: limits.max_concurrent_calls,
            max_payload_bytes: limits.max_payload_bytes,
        }
    }
}

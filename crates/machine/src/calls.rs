//! A run's requests, from the guest's asking to their answers.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::sync::Arc;

use sandkeep_protocol::value::Value;
use sandkeep_protocol::{Answer, CallError, Request, RequestKind};
use serde::{Deserialize, Serialize};

use crate::door::Admitted;
use crate::input::{Resume, Settlement};
use crate::limits::Halt;
use crate::payload::{self, USUAL_PARSED_BYTES};
use crate::{CallReport, Limits};

/// How many more catalog requests than calls a run may make.
const SPARE_CATALOG_REQUESTS: u64 = 1000;

/// The longest name that a script may ask for.
const MAX_NAME_BYTES: usize = 1024;

/// What the gate made of a request.
#[derive(Clone, Debug)]
pub enum CallOutcome {
    /// The tool returned this value.
    Returned(Value),
    /// It was denied, or the tool failed.
    Failed(CallError),
    /// It needs approval for this input.
    Ask(Value),
}

impl CallOutcome {
    pub(crate) fn held_bytes(&self) -> u64 {
        match self {
            Self::Returned(value) | Self::Ask(value) => value.size() as u64,
            Self::Failed(error) => error.message.len() as u64,
        }
    }
}

/// Where a call stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum CallStatus {
    /// The tool returned.
    Ok,
    /// The tool was reached and failed.
    Failed,
    /// The tool was not reached.
    Denied,
    /// It waits for a decision.
    Pending,
    /// It is in flight.
    Unknown,
}

/// A decision on a pending call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "HostDecision"))]
pub struct Decision {
    /// The call's id.
    pub id: String,
    /// Whether it may go ahead.
    pub approved: bool,
}

/// A request for the gate.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// What to name when settling it.
    pub request: u32,
    /// The call's id.
    pub id: String,
    /// The tool; `None` asks for the catalog.
    pub tool: Option<Arc<str>>,
    /// The input. For the catalog, its text is one tool's name or nothing.
    pub input: Value,
    /// How large the result may be.
    pub max_result_bytes: u64,
    /// For a call that paused the run: whether it was approved, and the input that was shown.
    pub decision: Option<(bool, Value)>,
}

/// A call that was too large or too deep to be shown to the gate.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The call's id.
    pub id: String,
    /// The tool's name, as the script wrote it.
    pub tool: Arc<str>,
    /// What the script is told.
    pub error: CallError,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub id: String,
    pub tool: Option<Arc<str>>,
    pub input: Value,
    /// `None` while it is queued for the first time.
    pub status: Option<CallStatus>,
    pub shown: Option<Value>,
    pub approved: Option<bool>,
    /// About what the input takes on the application's heap.
    pub parsed_bytes: u64,
}

/// The requests of one run. A request's id is its index.
#[derive(Clone, Debug, Default)]
pub(crate) struct Calls {
    pub all: Vec<Call>,
    queue: VecDeque<u32>,
    pending: BTreeMap<String, u32>,
    /// Answers that the guest has not been given yet.
    pub answers: Vec<Answer>,
    in_flight: u64,
    tool_calls: u64,
    pub input_bytes: u64,
    id_prefix: String,
    /// Refusals that the application has not been told of yet.
    pub refusals: Vec<Refusal>,
    /// The application holds the inputs of calls in flight and of pending ones, so each kind has a bound.
    parsed_bytes_in_flight: u64,
    parsed_bytes_pending: u64,
}

impl Calls {
    /// The requests of a run that has paused, when none is queued or in flight.
    pub fn at_pause(all: Vec<Call>, answers: Vec<Answer>, input_bytes: u64) -> Self {
        let waiting = (0..).zip(&all).filter(|(_, call)| call.status == Some(CallStatus::Pending));
        let pending = waiting.map(|(request, call)| (call.id.clone(), request)).collect();
        let tool_calls = all.iter().filter(|call| call.tool.is_some()).count() as u64;
        Self { all, pending, answers, tool_calls, input_bytes, ..Self::default() }
    }

    /// About how much memory the inputs and the undelivered answers take. An input counts twice, since the
    /// application parses it, and collects that copy only later.
    pub fn held_bytes(&self) -> u64 {
        let answers = self.answers.iter().map(|answer| answer.result.as_ref().map_or(0, Value::size));
        self.input_bytes.saturating_mul(2).saturating_add((answers.sum::<usize>() + size_of_val(&self.all[..])) as u64)
    }

    /// Makes the ids of later calls unique, also among several resumptions of one snapshot.
    pub fn set_nonce(&mut self, nonce: &[u8]) {
        self.id_prefix = nonce.iter().fold("call_".into(), |mut prefix, byte| {
            _ = write!(prefix, "{byte:02x}");
            prefix
        });
    }

    /// The most requests that a run may make.
    pub fn capacity(limits: &Limits) -> u64 {
        limits.max_tool_calls.saturating_mul(2).saturating_add(SPARE_CATALOG_REQUESTS)
    }

    /// Whether a run may make this many requests, of which `tool_calls` are calls.
    pub fn allows(requests: u64, tool_calls: u64, limits: &Limits) -> bool {
        tool_calls <= limits.max_tool_calls && requests <= Self::capacity(limits)
    }

    /// Checks a request from the guest, and queues or refuses it.
    pub fn accept(&mut self, Request { id: request, kind }: Request, limits: &Limits, edition: u8) -> Result<(), Halt> {
        if request as usize != self.all.len() {
            return Err(Halt::Fault(format!("request {request} is out of order")));
        }
        let (mut tool, input) = match kind {
            RequestKind::Call { tool, input } => (Some(tool), input),
            RequestKind::Catalog(name) => (None, name.unwrap_or_default().into()),
        };
        self.tool_calls += u64::from(tool.is_some());
        if !Self::allows(u64::from(request) + 1, self.tool_calls, limits) {
            return Err(Halt::Calls);
        }
        // A refused input counts too, since reading it was work that no other limit counts.
        self.input_bytes += (input.size() + tool.as_ref().map_or(0, String::len)) as u64;
        if self.input_bytes > limits.memory_bytes {
            return Err(Halt::CallInputs);
        }
        let checked = if tool.as_deref().unwrap_or(input.json()).len() > MAX_NAME_BYTES {
            if let Some(name) = &mut tool {
                name.truncate(name.floor_char_boundary(64));
            }
            Err(CallError::new("UNKNOWN_TOOL", format!("No tool has a name longer than {MAX_NAME_BYTES} bytes.")))
        } else {
            tool.as_ref().map_or(Ok(0), |tool| check_input(tool, &input, limits, edition))
        };
        let mut call = Call {
            id: format!("{}_{}", self.id_prefix, self.tool_calls),
            tool: tool.map(Arc::from),
            input: if checked.is_ok() { input } else { Value::default() },
            status: None,
            shown: None,
            approved: None,
            parsed_bytes: 0,
        };
        match checked {
            Ok(parsed_bytes) => {
                call.parsed_bytes = parsed_bytes;
                self.queue.push_back(request);
            }
            Err(error) => {
                call.status = Some(CallStatus::Denied);
                let refusal = call.tool.clone().map(|tool| Refusal { id: call.id.clone(), tool, error: error.clone() });
                self.refusals.extend(refusal);
                self.answers.push(Answer { id: request, result: Err(error) });
            }
        }
        self.all.push(call);
        Ok(())
    }

    /// Takes the next queued request, if the calls in flight and their inputs leave room.
    pub fn dispatch(&mut self, limits: &Limits) -> Option<Dispatch> {
        if self.in_flight >= limits.max_concurrent_calls || self.parsed_bytes_in_flight >= USUAL_PARSED_BYTES {
            return None;
        }
        let request = self.queue.pop_front()?;
        let call = self.all.get_mut(request as usize)?;
        call.status = Some(CallStatus::Unknown);
        self.in_flight += 1;
        self.parsed_bytes_in_flight += call.parsed_bytes;
        let decision = call.approved.take().zip(call.shown.take());
        let (id, tool, input) = (call.id.clone(), call.tool.clone(), call.input.clone());
        Some(Dispatch { request, id, tool, input, max_result_bytes: limits.max_payload_bytes, decision })
    }

    pub fn is_in_flight(&self, request: u32) -> bool {
        self.all.get(request as usize).is_some_and(|call| call.status == Some(CallStatus::Unknown))
    }

    /// Takes the outcome of a request that is in flight.
    pub fn settle(&mut self, settlement: Admitted<Settlement>) {
        let Settlement { request, outcome } = settlement.into_inner();
        let call = &mut self.all[request as usize];
        self.in_flight = self.in_flight.saturating_sub(1);
        self.parsed_bytes_in_flight -= call.parsed_bytes;
        let (status, result) = match outcome {
            CallOutcome::Returned(value) => (CallStatus::Ok, Ok(value)),
            CallOutcome::Failed(error) if error.code == "TOOL_FAILED" => (CallStatus::Failed, Err(error)),
            CallOutcome::Failed(error) => (CallStatus::Denied, Err(error)),
            CallOutcome::Ask(shown) => {
                (call.status, call.shown) = (Some(CallStatus::Pending), Some(shown));
                self.pending.insert(call.id.clone(), request);
                self.parsed_bytes_pending += call.parsed_bytes;
                return;
            }
        };
        call.status = Some(status);
        self.answers.push(Answer { id: request, result });
    }

    /// Replaces a tool's result that is too large for the guest, and a wait for approval that has no room.
    pub fn bound(&self, request: u32, outcome: CallOutcome, limits: &Limits) -> CallOutcome {
        let limit = limits.max_payload_bytes;
        match (outcome, self.all.get(request as usize).and_then(|call| call.tool.as_ref())) {
            (CallOutcome::Returned(value), Some(tool)) if value.size() as u64 > limit => {
                let bytes = value.size();
                let message = format!(
                    "{tool} ran, but its result has {bytes} bytes, and the limit is {limit} (maxPayloadBytes). Ask for less at once."
                );
                CallOutcome::Failed(CallError::new("TOOL_FAILED", message))
            }
            (CallOutcome::Ask(_), Some(tool)) if self.parsed_bytes_pending >= USUAL_PARSED_BYTES => {
                let message =
                    format!("{tool} needs approval, and too much input waits for that. Await the other calls first.");
                CallOutcome::Failed(CallError::new("APPROVAL_DENIED", message))
            }
            (outcome, _) => outcome,
        }
    }

    pub fn is_pending(&self, id: &str) -> bool {
        self.pending.contains_key(id)
    }

    /// Queues the pending calls that have been decided, in the order in which the script made them.
    pub fn decide(&mut self, resume: &Admitted<Resume>) {
        for decision in &resume.decisions {
            if let Some(request) = self.pending.remove(&decision.id)
                && let Some(call) = self.all.get_mut(request as usize)
            {
                call.approved = Some(decision.approved);
                self.parsed_bytes_pending -= call.parsed_bytes;
                self.queue.push_back(request);
            }
        }
        self.queue.make_contiguous().sort_unstable();
    }

    /// Whether a call waits for a decision. The guest then takes no step until the run has paused and resumed.
    pub fn any_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Whether a request is queued.
    pub fn any_queued(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Whether a request is queued or in flight.
    pub fn any_unsettled(&self) -> bool {
        self.in_flight > 0 || self.any_queued()
    }

    /// The calls that reached the gate. Once the run has `ended`, one that was never decided counts as denied.
    pub fn report(&self, ended: bool) -> Vec<CallReport> {
        let report = |call: &Call| {
            let status = call
                .status
                .map(|status| if ended && status == CallStatus::Pending { CallStatus::Denied } else { status })?;
            let shown = call.shown.clone().filter(|_| status == CallStatus::Pending);
            let (id, tool, input) = (call.id.clone(), call.tool.clone()?, call.input.clone());
            Some(CallReport { id, tool, input, status, shown })
        };
        self.all.iter().filter_map(report).collect()
    }
}

/// Gives about what the input takes once the application has parsed it.
fn check_input(tool: &str, input: &Value, limits: &Limits, edition: u8) -> Result<u64, CallError> {
    payload::check_input(input, limits, edition)
        .map_err(|problem| CallError::new("INVALID_INPUT", format!("The input of {tool} {problem}.")))
}

//! The limits of a run, and what a script is told when it passes one.

use sandkeep_protocol::ScriptError;
use serde::Deserialize;

use crate::Printed;

/// What a run may use. `docs/reference/limits.md` describes each.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "HostLimits"))]
pub struct Limits {
    /// Time spent computing.
    pub cpu_ms: u64,
    /// Time from start to end, without waits for approval.
    pub timeout_ms: u64,
    /// How far the guest's memory may grow.
    pub memory_bytes: u64,
    /// All files, with their names and entries.
    pub storage_bytes: u64,
    /// Standard output and error together.
    pub max_output_bytes: u64,
    /// The text for the model.
    pub max_context_bytes: u64,
    /// Calls, denied ones included.
    pub max_tool_calls: u64,
    /// Calls in flight.
    pub max_concurrent_calls: u64,
    /// A script, a tool's input or result, or a script's value.
    pub max_payload_bytes: u64,
}

/// Why the host ends a run.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    Cpu,
    Timeout,
    Memory,
    /// The process's cap on all sandboxes or, with none, the system's own.
    ProcessMemory(Option<u64>),
    Output,
    Switches,
    Calls,
    CallInputs,
    LargeScript(usize),
    LargeValue(usize),
    /// What is wrong with the script's value.
    BadValue(String),
    MissingDirectory(String),
    Stalled,
    Aborted,
    /// The application has ended the run with an error of its own.
    Given {
        code: String,
        message: String,
    },
    Recursion,
    /// The engine failed, or broke the protocol.
    Fault(String),
}

/// The ways through a large file that take little memory and time.
const FOR_LARGE_FILES: &str = "For a large file, use the shell's awk, grep, cut or sqlite3, which stream it and are several \
    times faster than JavaScript. In JavaScript, take one row at a time with csv.rows or readline, and keep only totals.";

/// A run that has read this much was probably slowed by its data, and not by an endless loop.
const LARGE_INPUT_BYTES: u64 = 4 << 20;

impl Halt {
    /// The error of a run that had read `bytes_processed` by then.
    pub fn explain_after(self, limits: &Limits, bytes_processed: u64) -> ScriptError {
        let was_reading = matches!(self, Self::Cpu) && bytes_processed >= LARGE_INPUT_BYTES;
        let mut error = self.explain(limits);
        if was_reading {
            error.message = format!(
                "The script computed for more than {} ms (cpuMs), on {bytes_processed} bytes of input. {FOR_LARGE_FILES} \
                 If that is still too slow, work through one part in each run: variables and files last.",
                limits.cpu_ms
            );
        }
        error
    }

    pub fn explain(self, limits: &Limits) -> ScriptError {
        let Limits { cpu_ms, timeout_ms, memory_bytes, max_output_bytes, max_tool_calls, max_payload_bytes, .. } =
            limits;
        let (code, message) = match self {
            Self::Cpu => (
                "CPU_LIMIT",
                format!(
                    "The script computed for more than {cpu_ms} ms (cpuMs). Look for an endless loop, or do less in one run."
                ),
            ),
            Self::Timeout => ("TIMEOUT", format!("The run took more than {timeout_ms} ms (timeoutMs).")),
            Self::Memory => (
                "MEMORY_LIMIT",
                format!("The script needed more than {memory_bytes} bytes of memory (memoryBytes). {FOR_LARGE_FILES}"),
            ),
            Self::ProcessMemory(most) => {
                let limit = most.map_or("the system's limit".into(), |most| format!("{most} bytes (maxMemoryBytes)"));
                (
                    "MEMORY_LIMIT",
                    format!(
                        "The sandboxes of this process together needed more memory than {limit}. Hold less at once, or remove files that are no longer needed."
                    ),
                )
            }
            Self::Output => (
                "OUTPUT_LIMIT",
                format!(
                    "The script printed more than {max_output_bytes} bytes (maxOutputBytes). Write large data to a file, and print a summary."
                ),
            ),
            Self::Switches => (
                "OUTPUT_LIMIT",
                format!("The script changed between stdout and stderr more than {} times.", Printed::MAX_SWITCHES),
            ),
            Self::Calls => {
                ("CALL_LIMIT", format!("The script made more than {max_tool_calls} tool calls (maxToolCalls)."))
            }
            Self::CallInputs => (
                "CALL_LIMIT",
                format!(
                    "The inputs of this run's tool calls add up to more than {memory_bytes} bytes (memoryBytes). Send less in one run."
                ),
            ),
            Self::LargeScript(bytes) => (
                "SCRIPT_ERROR",
                format!("The script has {bytes} bytes, and the limit is {max_payload_bytes} (maxPayloadBytes)."),
            ),
            Self::LargeValue(bytes) => (
                "OUTPUT_LIMIT",
                format!(
                    "The returned value has {bytes} bytes, and the limit is {max_payload_bytes} (maxPayloadBytes). Write it to a file, and return a summary."
                ),
            ),
            Self::BadValue(problem) => ("SCRIPT_ERROR", format!("The script's value {problem}.")),
            Self::MissingDirectory(path) => {
                ("SCRIPT_ERROR", format!("The working directory {path} is not a directory."))
            }
            Self::Stalled => {
                ("STALLED", "The script waits for something that no tool call or timer can settle.".into())
            }
            Self::Aborted => ("ABORTED", "The run was aborted.".into()),
            Self::Given { code, message } => return ScriptError { code, message, line: None, column: None },
            Self::Recursion => {
                ("SCRIPT_ERROR", "Stack overflow: the script recursed, or nested its data, too deeply.".into())
            }
            Self::Fault(detail) => ("SCRIPT_ERROR", format!("The engine failed: {detail}")),
        };
        ScriptError { code: code.into(), message, line: None, column: None }
    }
}

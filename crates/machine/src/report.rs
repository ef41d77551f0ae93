//! A run's result, and the text that the model reads.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use sandkeep_protocol::value::Value;
use sandkeep_protocol::{Outcome, ScriptError};
use serde::Serialize;

use crate::no_match::{NO_MATCH, is_no_match};
use crate::run::Run;
use crate::{Attachment, CallStatus};

/// How many calls the text lists one by one, before it only counts them.
const MAX_LISTED_CALLS: usize = 20;

/// How much the text shows of a call's input, or of a line of the script.
const MAX_QUOTE_BYTES: usize = 200;

/// How much it shows of an error's message.
const MAX_MESSAGE_BYTES: usize = 4000;

/// What a run cost.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ReportedStats"))]
pub struct Stats {
    /// The time that counted against the timeout.
    pub duration_ns: u64,
    /// Time spent computing.
    pub cpu_ns: u64,
    /// How far the guest's memory has grown.
    pub memory_bytes: u64,
    /// What the script read from files, standard input and tools.
    pub bytes_processed: u64,
}

/// A call that reached the gate.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ReportedCall"))]
pub struct CallReport {
    /// Its id.
    pub id: String,
    /// The tool's name, as the script wrote it.
    pub tool: Arc<str>,
    /// The input, as the script gave it.
    #[serde(skip)]
    pub input: Value,
    /// Where it stands.
    pub status: CallStatus,
    /// For a pending call, the input that the tool will get.
    #[serde(skip)]
    pub shown: Option<Value>,
}

/// How a run ended, or where it paused.
#[derive(Clone, Debug)]
pub struct Report {
    /// Whether the run waits for decisions.
    pub paused: bool,
    /// The text for the model.
    pub output: String,
    /// What the script returned.
    pub value: Value,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// Its exit status, which is zero only without an error.
    pub exit_code: u8,
    /// Why it failed.
    pub error: Option<ScriptError>,
    /// Its calls.
    pub calls: Vec<CallReport>,
    /// The files that it attached, and the images that it returned.
    pub attachments: Vec<Attachment>,
    /// Whether `output` lacks its middle.
    pub truncated: bool,
    /// Whether variables were lost.
    pub state_reset: bool,
    /// What it cost.
    pub stats: Stats,
}

impl Report {
    /// Reports on a run, which is paused if it has no `outcome`. `shown` is its value as the model reads it, and
    /// `lost` what a restore could not carry over. `spill` stores an output that is too long, and gives its path.
    pub(crate) fn new(
        run: &Run,
        outcome: Option<Outcome>,
        shown: &str,
        lost: &[String],
        stats: Stats,
        spill: impl FnOnce(&str) -> Option<String>,
    ) -> Self {
        let paused = outcome.is_none();
        let Outcome { value, exit_code, error } = outcome.unwrap_or_default();
        let found_nothing = error.is_none() && is_no_match(run, exit_code);
        let error = error.or_else(|| {
            let message =
                if found_nothing { NO_MATCH.into() } else { format!("The script exited with status {exit_code}.") };
            (exit_code != 0).then(|| ScriptError { code: "EXIT_STATUS".into(), message, line: None, column: None })
        });
        let calls = run.calls.report(!paused);

        let mut output = String::from_utf8_lossy(&run.printed.bytes).into_owned();
        add_line(&mut output, shown);
        let body_bytes = output.len();
        for note in run.notes() {
            add_line(&mut output, &clip(note, MAX_MESSAGE_BYTES));
        }
        list_attachments(&mut output, &run.attachments);
        if found_nothing {
            add_line(&mut output, NO_MATCH);
        } else if let Some(error) = &error {
            add_line(&mut output, &describe_error(error, &run.script.source));
            list_calls(&mut output, "Calls that had already taken effect:", &calls, CallStatus::Ok);
            list_calls(
                &mut output,
                "Calls that failed in their tool, and may have had an effect:",
                &calls,
                CallStatus::Failed,
            );
            list_calls(
                &mut output,
                "Calls that were still in flight, and may have taken effect:",
                &calls,
                CallStatus::Unknown,
            );
        }
        list_calls(&mut output, "Paused. These calls wait for approval:", &calls, CallStatus::Pending);
        if run.state_reset {
            add_line(&mut output, "The sandbox's state was reset: variables and functions are gone. Files are kept.");
        }
        if !lost.is_empty() {
            let note = format!("Lost when this sandbox was restored: {}", lost.join("; "));
            add_line(&mut output, &clip(&note, MAX_MESSAGE_BYTES));
        }

        let limit = usize::try_from(run.limits.max_context_bytes).unwrap_or(usize::MAX);
        let truncated = output.len() > limit;
        if truncated {
            output = shorten(&output, body_bytes, limit, spill(&output));
        }
        let [stdout, stderr] = run.printed.split();
        let exit_code = if error.is_some() { exit_code.max(1) } else { 0 };
        let state_reset = run.state_reset || !lost.is_empty();
        Self {
            paused,
            output,
            value,
            stdout,
            stderr,
            exit_code,
            error,
            calls,
            attachments: run.attachments.clone(),
            truncated,
            state_reset,
            stats,
        }
    }
}

fn list_attachments(text: &mut String, attachments: &[Attachment]) {
    for Attachment { path, media_type, bytes } in attachments.iter().take(MAX_LISTED_CALLS) {
        add_line(text, &format!("Attached {} ({media_type}, {} bytes)", clip(path, MAX_QUOTE_BYTES), bytes.len()));
    }
    if attachments.len() > MAX_LISTED_CALLS {
        add_line(text, &format!("and {} more files", attachments.len() - MAX_LISTED_CALLS));
    }
}

/// Adds `line` on a line of its own, unless it is empty.
fn add_line(text: &mut String, line: &str) {
    if !line.is_empty() && !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(line);
}

/// At most about `limit` bytes from the start of `text`.
pub(crate) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]).into() }
}

fn describe_error(error: &ScriptError, source: &str) -> String {
    let mut text = format!("{}: {}", error.code, clip(&error.message, MAX_MESSAGE_BYTES));
    let Some(number) = error.line else { return text };
    _ = write!(text, "\n  at line {number}");
    if let Some(column) = error.column {
        _ = write!(text, ", column {column}");
    }
    if let Some(line) = source.lines().nth((number as usize).wrapping_sub(1)) {
        // A long line is quoted around the column.
        let skipped = (error.column.unwrap_or(0) as usize).saturating_sub(MAX_QUOTE_BYTES / 2);
        let start = line.char_indices().nth(skipped).filter(|_| line.len() > MAX_QUOTE_BYTES).map_or(0, |(at, _)| at);
        _ = write!(text, ": {}{}", if start > 0 { "…" } else { "" }, clip(line[start..].trim(), MAX_QUOTE_BYTES));
    }
    text
}

fn list_calls(text: &mut String, heading: &str, calls: &[CallReport], status: CallStatus) {
    let mut matching = calls.iter().filter(|call| call.status == status).peekable();
    if matching.peek().is_some() {
        add_line(text, heading);
    }
    for call in matching.by_ref().take(MAX_LISTED_CALLS) {
        let input = call.shown.as_ref().unwrap_or(&call.input).preview(MAX_QUOTE_BYTES);
        _ = write!(text, "\n  {}({})", call.tool, clip(&input, MAX_QUOTE_BYTES));
    }
    let mut others = BTreeMap::<&str, usize>::new();
    matching.for_each(|call| *others.entry(&call.tool).or_default() += 1);
    for (tool, count) in others {
        _ = write!(text, "\n  and {count} more of {tool}");
    }
}

/// Cuts `text` to `limit` bytes: the head and tail of its body, then as much of the notes after it as fits.
fn shorten(text: &str, body_bytes: usize, limit: usize, path: Option<String>) -> String {
    let whereabouts = path.map_or("the rest is not in a file".into(), |path| format!("all of it is in {path}"));
    let marker = format!("\n[… truncated from {} bytes; {whereabouts} …]\n", text.len());
    let Some(room) = limit.checked_sub(marker.len()) else {
        return marker[..marker.floor_char_boundary(limit)].to_owned();
    };
    let (body, notes) = text.split_at(body_bytes);
    let notes = &notes[..notes.floor_char_boundary((room - room / 3).max(room.saturating_sub(body.len())))];
    let room = room - notes.len();
    if body.len() <= room {
        return [body, notes, &marker].concat();
    }
    let head = &body[..body.floor_char_boundary(room / 2)];
    let tail = &body[body.ceil_char_boundary(body.len() - (room - head.len()))..];
    [head, &marker, tail, notes].concat()
}

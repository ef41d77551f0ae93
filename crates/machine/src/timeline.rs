//! What a recording holds, as a list for people to read.

use std::collections::HashMap;

use serde_json::json;

use crate::journal::Entry;
use crate::{CallOutcome, Recording};

impl Recording {
    /// The runs, calls and decisions of the journal as a JSON array, without running anything.
    pub fn timeline(&self) -> String {
        let mut tools = HashMap::new();
        let events = self.journal.entries.iter().filter_map(|entry| {
            Some(match entry {
                Entry::Start { script, .. } => {
                    tools.clear();
                    json!({ "type": "run", "language": script.language, "code": script.source })
                }
                Entry::Dispatched { request, tool: Some(tool), input } => {
                    tools.insert(request, tool);
                    json!({ "type": "call", "call": request, "tool": tool, "input": input.to_text() })
                }
                Entry::Settled { request, outcome } => match (tools.get(request)?, &**outcome) {
                    (tool, CallOutcome::Returned(value)) => {
                        json!({ "type": "result", "call": request, "tool": tool, "value": value.to_text() })
                    }
                    (tool, CallOutcome::Failed(error)) => {
                        json!({ "type": "error", "call": request, "tool": tool, "error": { "code": error.code, "message": error.message } })
                    }
                    (tool, CallOutcome::Ask(input)) => {
                        json!({ "type": "ask", "call": request, "tool": tool, "input": input.to_text() })
                    }
                },
                Entry::Paused { .. } => json!({ "type": "pause" }),
                Entry::Resumed { decisions, .. } => json!({ "type": "resume", "decisions": decisions }),
                Entry::Ended { ending, .. } => {
                    json!({ "type": "end", "code": ending.code, "exitCode": ending.exit_code })
                }
                _ => return None,
            })
        });
        events.collect::<serde_json::Value>().to_string()
    }
}

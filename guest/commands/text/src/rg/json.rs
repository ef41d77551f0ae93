//! `rg --json`: a message on a line of its own for each file, match and line of context, and a summary.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sandkeep_command::Writer;
use serde_json::{Value, json};

use super::print::matches;
use crate::grep::search::{Line, Outcome, Printer, Settings};
use crate::lines;

/// What has been searched and found, in one file or in all.
#[derive(Default)]
pub struct Stats {
    searches: u64,
    searches_with_match: u64,
    bytes_searched: u64,
    bytes_printed: u64,
    matched_lines: u64,
    matches: u64,
}

/// Durations are not measured, so that a search gives the same output each time.
fn no_time() -> Value {
    json!({ "secs": 0, "nanos": 0, "human": "0.000000s" })
}

/// Text, or base64 for what is not UTF-8.
fn content(bytes: &[u8]) -> Value {
    match str::from_utf8(bytes) {
        Ok(text) => json!({ "text": text }),
        Err(_) => json!({ "bytes": BASE64_STANDARD.encode(bytes) }),
    }
}

impl Stats {
    fn add(&mut self, other: &Self) {
        self.searches += other.searches;
        self.searches_with_match += other.searches_with_match;
        self.bytes_searched += other.bytes_searched;
        self.bytes_printed += other.bytes_printed;
        self.matched_lines += other.matched_lines;
        self.matches += other.matches;
    }

    fn to_json(&self) -> Value {
        json!({
            "elapsed": no_time(),
            "searches": self.searches,
            "searches_with_match": self.searches_with_match,
            "bytes_searched": self.bytes_searched,
            "bytes_printed": self.bytes_printed,
            "matched_lines": self.matched_lines,
            "matches": self.matches,
        })
    }

    /// The last message, whose keys ripgrep sorts.
    pub fn summary(&self) -> String {
        let mut summary = json!({ "type": "summary", "data": { "elapsed_total": no_time(), "stats": self.to_json() } });
        summary.sort_all_objects();
        format!("{summary}\n")
    }
}

/// Prints what is found in one file.
pub struct JsonPrinter<'a> {
    /// Where messages go, unless only the summary is wanted.
    out: Option<&'a Writer>,
    settings: &'a Settings,
    path: Value,
    has_begun: bool,
    stats: Stats,
}

impl<'a> JsonPrinter<'a> {
    pub fn new(out: Option<&'a Writer>, settings: &'a Settings, name: &str) -> Self {
        Self { out, settings, path: json!({ "text": name }), has_begun: false, stats: Stats::default() }
    }

    /// Prints a message, and gives its length.
    fn send(&self, kind: &str, data: Value) -> u64 {
        let Some(out) = self.out else { return 0 };
        let message = format!("{}\n", json!({ "type": kind, "data": data }));
        out.push(&message);
        message.len() as u64
    }

    /// Ends the file, adds it to `totals`, and says whether it had a match.
    pub fn finish(mut self, outcome: Outcome, totals: &mut Stats) -> bool {
        self.stats.searches = 1;
        self.stats.searches_with_match = self.has_begun.into();
        self.stats.bytes_searched = outcome.nul_offset.unwrap_or(outcome.searched_bytes);
        if self.has_begun {
            let stats = self.stats.to_json();
            self.send("end", json!({ "path": self.path, "binary_offset": outcome.nul_offset, "stats": stats }));
        }
        totals.add(&self.stats);
        self.has_begun
    }
}

impl Printer for JsonPrinter<'_> {
    fn print(&mut self, Line { position, text, is_selected, .. }: Line) {
        let settings = self.settings;
        if !std::mem::replace(&mut self.has_begun, true) {
            self.stats.bytes_printed += self.send("begin", json!({ "path": self.path }));
        }
        let found = matches(&settings.regex, if settings.spans_lines { text } else { lines::trim(text, b'\n') });
        // The context after the last line that `-m` allows may match too.
        let is_selected = is_selected || (settings.most < u64::MAX && found.is_empty() == settings.inverts);
        if is_selected {
            self.stats.matched_lines += lines::split(text, b'\n').count() as u64;
            self.stats.matches += found.len() as u64;
        }
        let submatches: Vec<_> = found
            .into_iter()
            .map(|span| json!({ "match": content(&text[span.clone()]), "start": span.start, "end": span.end }))
            .collect();
        let data = json!({
            "path": self.path,
            "lines": content(text),
            "line_number": settings.numbers.then_some(position.number),
            "absolute_offset": position.offset,
            "submatches": submatches,
        });
        self.stats.bytes_printed += self.send(if is_selected { "match" } else { "context" }, data);
    }
}

//! How `rg` prints lines, names and counts.

use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::{Context, Result, Writer, bail, choose};
use sandkeep_pattern::Regex;

use super::Pattern;
use super::flags::is_on;
use crate::grep::search::{Line, Position, Printer, Settings};
use crate::lines;

/// A piece of the text of `-r`.
enum Piece {
    Text(Vec<u8>),
    Group(usize),
}

/// What is printed with a line.
pub struct Layout<'a> {
    pub is_json: bool,
    pub numbers: bool,
    pub counts_matches: bool,
    counts: bool,
    is_named: bool,
    has_headings: bool,
    columns: bool,
    offsets: bool,
    only_matching: bool,
    /// Whether a line is printed once for each of its matches.
    repeats: bool,
    replacement: Option<Vec<Piece>>,
    separator: Option<&'a [u8]>,
    max_columns: usize,
    previews: bool,
    trims: bool,
    ends_names_with_nul: bool,
    colors: bool,
}

/// Reads `$1`, `$name`, `${name}` and `$$`. A group that does not exist stands for nothing.
fn parse_replacement(mut text: &[u8], names: &[(String, usize)]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once_str("$") {
        pieces.push(Piece::Text(before.to_vec()));
        let braced = after.strip_prefix(b"{").and_then(|rest| rest.split_once_str("}"));
        let name;
        (name, text) =
            braced.unwrap_or_else(|| lines::span(after, |byte| byte.is_ascii_alphanumeric() || *byte == b'_'));
        if name.is_empty() {
            pieces.push(Piece::Text(b"$".to_vec()));
            text = after.strip_prefix(b"$").unwrap_or(after);
        }
        let named = || names.iter().find(|known| known.0.as_bytes() == name).map(|known| known.1);
        pieces.extend(name.to_str_lossy().parse().ok().or_else(named).map(Piece::Group));
    }
    pieces.push(Piece::Text(text.to_vec()));
    pieces
}

impl<'a> Layout<'a> {
    pub fn new(cx: &'a Context, has_many_files: bool, pattern: &Pattern) -> Result<Self> {
        let args = &cx.args;
        let (repeats, only_matching) = (args.has("vimgrep"), args.has("o"));
        let columns = repeats || args.has("column");
        let mode = args.last_of(&["json", "l", "files-without-match", "c", "count-matches"]);
        let is_json = mode.is_some_and(|given| given.name == "json");
        if is_json && args.has("r") {
            bail!("-r does not go with --json");
        }
        let counting = args.last_of(&["c", "count-matches"]).filter(|_| !is_json).map(|given| given.name);
        let has_context = ["A", "B", "C"].iter().any(|flag| args.value(flag).is_some_and(|count| count != "0"));
        let when = args.value("color").map(|when| choose("--color", when, &["never", "auto", "always", "ansi"]));
        Ok(Self {
            is_json,
            numbers: args.last_of(&["n", "N"]).map_or(columns || is_json, |given| given.name == "n"),
            counts_matches: counting.is_some_and(|flag| flag != "c" || only_matching || pattern.spans_lines)
                && !args.has("v"),
            counts: counting.is_some(),
            is_named: args.last_of(&["H", "I"]).map_or(has_many_files || repeats, |given| given.name == "H"),
            has_headings: is_on(cx, "heading", "no-heading") && !repeats,
            columns,
            offsets: args.has("b"),
            only_matching,
            repeats,
            replacement: args.value("r").map(|text| parse_replacement(text, &pattern.names)),
            separator: (has_context && !args.has("no-context-separator"))
                .then(|| args.value("context-separator").map_or(&b"--"[..], |text| text)),
            max_columns: args.number("M", "number of columns")?.filter(|most| *most > 0).unwrap_or(usize::MAX),
            previews: args.has("max-columns-preview"),
            trims: args.has("trim"),
            ends_names_with_nul: args.has("0"),
            colors: matches!(when.transpose()?, Some("always" | "ansi")),
        })
    }
}

/// Every match, but no empty one that touches the end of another.
pub fn matches(regex: &Regex, text: &[u8]) -> Vec<Range<usize>> {
    let (mut matches, mut from) = (Vec::<Range<usize>>::new(), 0);
    while sandkeep_runtime::poll().is_ok()
        && let Some(found) = regex.find_at(text, from)
    {
        from = found.end + if found.is_empty() { regex.step_length(&text[found.end..]) } else { 0 };
        if matches.last().is_none_or(|last| last.end != found.end) {
            matches.push(found);
        }
    }
    matches
}

/// Prints what is found in one file.
pub struct FilePrinter<'a> {
    out: &'a Writer,
    settings: &'a Settings,
    layout: &'a Layout<'a>,
    name: &'a str,
    /// Whether any file has had a line printed.
    has_printed: &'a mut bool,
    has_printed_here: bool,
    match_count: u64,
}

impl Printer for FilePrinter<'_> {
    fn print(&mut self, Line { position, text, is_selected, follows }: Line) {
        let (layout, settings) = (self.layout, self.settings);
        // Under `-U` a match may take the last newline.
        let text = if settings.spans_lines { text } else { lines::trim(text, b'\n') };
        // The context after the last line that `-m` allows may match too.
        let is_selected =
            is_selected || (settings.most < u64::MAX && settings.regex.is_match(text) != settings.inverts);
        let has_matches = is_selected != self.settings.inverts;
        let needs_matches = layout.counts_matches
            || layout.columns
            || layout.only_matching
            || layout.colors
            || layout.replacement.is_some();
        let mut matches = if has_matches && needs_matches { matches(&settings.regex, text) } else { Vec::new() };
        if layout.counts_matches {
            self.match_count += matches.len() as u64;
            return;
        }
        self.begin_group(follows);
        let replaced = layout.replacement.as_deref().map(|pieces| self.replace(text, pieces, &mut matches));
        let (mut text, mark) = (replaced.as_deref().unwrap_or(text), if is_selected { ":" } else { "-" });
        if settings.spans_lines {
            text = lines::trim(text, b'\n');
            matches.iter_mut().for_each(|found| *found = found.start.min(text.len())..found.end.min(text.len()));
        }
        if !has_matches || !(layout.only_matching || layout.repeats) {
            return self.print_lines(text, 0..text.len(), position, &matches, mark);
        }
        for found in matches.chunks(1).take_while(|_| sandkeep_runtime::poll().is_ok()) {
            let shown = if layout.only_matching { found[0].clone() } else { 0..text.len() };
            self.print_lines(text, shown, position, found, mark);
        }
    }
}

impl<'a> FilePrinter<'a> {
    pub fn new(
        out: &'a Writer,
        settings: &'a Settings,
        layout: &'a Layout<'a>,
        name: &'a str,
        has_printed: &'a mut bool,
    ) -> Self {
        Self { out, settings, layout, name, has_printed, has_printed_here: false, match_count: 0 }
    }

    pub fn has_printed_here(&self) -> bool {
        self.has_printed_here
    }

    pub fn is_counting(&self) -> bool {
        self.layout.counts
    }

    /// The text with its matches replaced. `matches` then say where the replacements lie.
    fn replace(&self, text: &[u8], pieces: &[Piece], matches: &mut [Range<usize>]) -> Vec<u8> {
        let (mut replaced, mut copied) = (Vec::new(), 0);
        for found in matches {
            replaced.extend_from_slice(&text[std::mem::replace(&mut copied, found.end)..found.start]);
            let (start, captures) =
                (replaced.len(), self.settings.regex.captures_at(text, found.start).unwrap_or_default());
            for piece in pieces {
                replaced.extend_from_slice(match piece {
                    Piece::Text(part) => part,
                    Piece::Group(group) => &text[captures.iter().nth(*group).flatten().unwrap_or_default()],
                });
            }
            *found = start..replaced.len();
        }
        replaced.extend_from_slice(&text[copied..]);
        replaced
    }

    /// Prints the heading or the separator that is due before a line.
    fn begin_group(&mut self, follows: bool) {
        let (layout, has_printed) = (self.layout, std::mem::replace(self.has_printed, true));
        if !std::mem::replace(&mut self.has_printed_here, true) && layout.has_headings {
            self.out.push(if has_printed { "\n" } else { "" });
            if layout.is_named {
                self.print_name("\n");
            }
        } else if let Some(separator) = layout.separator.filter(|_| has_printed && !follows) {
            self.out.push([separator, b"\n"].concat());
        }
    }

    /// Prints the part `shown` of `text`, which has several lines only under `-U`.
    fn print_lines(&self, text: &[u8], shown: Range<usize>, position: Position, matches: &[Range<usize>], mark: &str) {
        let layout = self.layout;
        let earlier = if self.settings.spans_lines { lines::count(&text[..shown.start], b'\n') } else { 0 };
        let (mut start, mut number) = (shown.start, position.number + earlier as u64);
        loop {
            let length = self.settings.spans_lines.then(|| text[start..shown.end].find_byte(b'\n')).flatten();
            let end = length.map_or(shown.end, |length| start + length);
            if layout.is_named && !layout.has_headings {
                self.print_name(mark);
            }
            let column = matches.first().filter(|_| layout.columns).map(|found| found.start as u64 + 1);
            let fields = [
                (layout.numbers.then_some(number), "32m"),
                (column, ""),
                (layout.offsets.then_some(position.offset + start as u64), ""),
            ];
            for (value, color) in fields {
                if let Some(value) = value {
                    self.paint(color, itoa::Buffer::new().format(value).as_bytes());
                    self.out.push(mark);
                }
            }
            self.print_text(text, start..end, matches, mark);
            (start, number) = (end + 1, number + 1);
            if start >= shown.end + usize::from(!layout.only_matching) {
                return;
            }
        }
    }

    fn print_text(
        &self,
        text: &[u8],
        Range { mut start, mut end }: Range<usize>,
        matches: &[Range<usize>],
        mark: &str,
    ) {
        let layout = self.layout;
        if layout.trims {
            start = end - text[start..end].trim_ascii_start().len();
        }
        // The newline counts as a column.
        let is_long = end - start + usize::from(!layout.only_matching) > layout.max_columns;
        if is_long && !layout.previews {
            return self.out.push(if mark == ":" {
                "[Omitted long matching line]\n"
            } else {
                "[Omitted long context line]\n"
            });
        } else if is_long {
            end = text[start..end].char_indices().nth(layout.max_columns).map_or(end, |next| start + next.0);
        }
        for found in matches.iter().filter(|_| layout.colors) {
            let (from, to) = (found.start.clamp(start, end), found.end.clamp(start, end));
            if from < to {
                self.out.push(&text[std::mem::replace(&mut start, to)..from]);
                self.paint("1m\x1b[31m", &text[from..to]);
            }
        }
        self.out.push(&text[start..end]);
        if is_long { self.out.push(" [... omitted end of long line]\n") } else { self.out.push([b'\n']) }
    }

    pub fn print_name(&self, mark: &str) {
        self.paint("35m", self.name.as_bytes());
        self.out.push(if self.layout.ends_names_with_nul { "\0" } else { mark });
    }

    /// Prints the count of matches, or else `line_count`.
    pub fn print_count(&self, line_count: u64) {
        if self.layout.is_named {
            self.print_name(":");
        }
        self.out.push(format!("{}\n", if self.layout.counts_matches { self.match_count } else { line_count }));
    }

    pub fn print_remark(&self, remark: &str) {
        if self.layout.is_named {
            self.print_name(": ");
        }
        self.out.push([remark, "\n"].concat());
    }

    fn paint(&self, color: &str, text: &[u8]) {
        if self.layout.colors {
            let start = if color.is_empty() { "" } else { "\x1b[" };
            self.out.push([b"\x1b[0m", start.as_bytes(), color.as_bytes(), text, b"\x1b[0m"].concat());
        } else {
            self.out.push(text);
        }
    }
}

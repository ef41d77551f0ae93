//! The way back from a position in compiled code to the script as it was written.

use std::cell::OnceCell;

use super::sites::{self, Site};
use super::typescript::Stripped;

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// A text whose lines are found on first use.
#[derive(Default)]
pub struct Text {
    text: String,
    line_starts: OnceCell<Vec<usize>>,
}

impl Text {
    pub fn new(text: String) -> Self {
        Self { text, line_starts: OnceCell::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn line_starts(&self) -> &[usize] {
        let later = || self.text.match_indices('\n').map(|(index, _)| index + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(later()).collect())
    }

    /// The offset and the text of a line, counted from 0.
    fn line(&self, index: u32) -> (usize, &str) {
        let start = self.line_starts().get(index as usize).copied().unwrap_or(self.text.len());
        (start, self.text[start..].lines().next().unwrap_or_default())
    }

    /// The line that holds `offset`, counted from 0, and its text before that point.
    fn line_before(&self, offset: u32) -> (u32, &str) {
        let offset = self.text.floor_char_boundary(offset as usize);
        let index = self.line_starts().partition_point(|&start| start <= offset) - 1;
        (index as u32, &self.text[self.line_starts()[index]..offset])
    }

    pub fn position(&self, offset: u32) -> Position {
        // An error at the end of the input belongs to the last line that has something on it.
        let (line, before) = self.line_before(offset.min(self.text.trim_end().len() as u32));
        Position { line: line + 1, column: before.chars().count() as u32 + 1 }
    }
}

/// A stretch of compiled code that was copied from the JavaScript. What follows it, up to the next, was added.
pub struct Segment {
    pub compiled: u32,
    pub origin: u32,
    pub length: u32,
}

/// A script at each of its stages.
pub struct Script {
    /// What stack traces call it.
    pub name: String,
    pub(super) written: Text,
    pub(super) stripped: Option<Stripped>,
    pub(super) compiled: Text,
    pub(super) segments: Vec<Segment>,
    sites: OnceCell<Vec<Site>>,
}

impl Script {
    pub(super) fn new(name: &str, written: Text) -> Self {
        let (name, compiled) = (name.to_owned(), Text::default());
        Self { name, written, stripped: None, compiled, segments: Vec::new(), sites: OnceCell::new() }
    }

    /// The code for QuickJS.
    pub fn compiled(&self) -> &str {
        self.compiled.as_str()
    }

    /// The script without its types. Offsets are into this text.
    pub fn javascript(&self) -> &str {
        self.stripped.as_ref().map_or(&self.written, |stripped| &stripped.text).as_str()
    }

    /// A line as it was written.
    pub fn line(&self, line: u32) -> &str {
        self.written.line(line.saturating_sub(1)).1
    }

    /// The places at which the script can fail, in order.
    pub fn sites(&self) -> &[Site] {
        self.sites.get_or_init(|| sites::find(self.javascript()))
    }

    /// The offset for a line and a column in bytes, as QuickJS gives them.
    pub fn offset(&self, line: u32, column: u32) -> u32 {
        let (start, text) = self.compiled.line(line.saturating_sub(1));
        let compiled = (start + text.len().min(column.saturating_sub(1) as usize)) as u32;
        let before = &self.segments[..self.segments.partition_point(|segment| segment.compiled <= compiled)];
        before.last().map_or(0, |segment| segment.origin + segment.length.min(compiled - segment.compiled))
    }

    /// Where an offset was written.
    pub fn position(&self, offset: u32) -> Position {
        let Some(Stripped { text, origins, .. }) = &self.stripped else { return self.written.position(offset) };
        let (line, before) = text.line_before(offset);
        let wanted = (line, before.encode_utf16().count() as u32);
        let earlier = &origins[..origins.partition_point(|(printed, _)| *printed <= wanted)];
        let (line, units) = earlier.last().map_or((0, 0), |(_, origin)| *origin);
        let before = self.written.line(line).1.encode_utf16().take(units as usize);
        Position { line: line + 1, column: char::decode_utf16(before).count() as u32 + 1 }
    }
}

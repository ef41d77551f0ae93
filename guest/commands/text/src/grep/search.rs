//! Searching one file. A whole block is searched at once, and lines are found only around what matches.

use std::collections::VecDeque;
use std::ops::Range;

use memchr::{memchr, memrchr};
use sandkeep_command::{Reader, Result, Writer};
use sandkeep_pattern::Regex;

use crate::lines;

#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    Lines,
    Count,
    FilesWith,
    FilesWithout,
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binary {
    Announce,
    Text,
    /// As text, but the first NUL is noted.
    Note,
    Skip,
}

/// Which lines are selected.
pub struct Settings {
    pub regex: Regex,
    pub end: u8,
    pub inverts: bool,
    pub report: Report,
    pub binary: Binary,
    pub most: u64,
    pub before: usize,
    pub after: usize,
    pub numbers: bool,
    /// Whether a match may span lines. The file is then read whole, and the lines of a match are selected as one.
    pub spans_lines: bool,
}

/// Where a line starts.
#[derive(Clone, Copy)]
pub struct Position {
    pub number: u64,
    pub offset: u64,
}

/// A line to print, with its terminator.
pub struct Line<'a> {
    pub position: Position,
    pub text: &'a [u8],
    /// Whether it is selected, and not context.
    pub is_selected: bool,
    /// Whether the line before it was printed.
    pub follows: bool,
}

/// What lays lines out: `grep`'s way or `rg`'s.
pub trait Printer {
    fn print(&mut self, line: Line);
}

/// What a search found.
pub struct Outcome {
    /// How many lines were selected.
    pub count: u64,
    /// Where the first NUL was seen, if that was minded.
    pub nul_offset: Option<u64>,
    /// Whether a selected line was not printed because of it.
    pub has_withheld: bool,
    /// How far the search went.
    pub searched_bytes: u64,
}

pub struct Search<'a> {
    settings: &'a Settings,
    printer: &'a mut dyn Printer,
    /// The next line. Its number is kept up only if it is shown.
    position: Position,
    /// The offset after the line last selected.
    selected_to: u64,
    /// The offset after the line last printed.
    printed_to: Option<u64>,
    earlier: VecDeque<(Position, Vec<u8>)>,
    after_left: usize,
    count: u64,
    most: u64,
    nul_offset: Option<u64>,
    has_withheld: bool,
}

impl<'a> Search<'a> {
    pub fn new(settings: &'a Settings, printer: &'a mut dyn Printer) -> Self {
        Self {
            settings,
            printer,
            position: Position { number: 1, offset: 0 },
            selected_to: 0,
            printed_to: None,
            earlier: VecDeque::new(),
            after_left: 0,
            count: 0,
            most: if matches!(settings.report, Report::Lines | Report::Count) {
                settings.most
            } else {
                settings.most.min(1)
            },
            nul_offset: None,
            has_withheld: false,
        }
    }

    /// Searches, while the printer writes to `out`.
    pub async fn run(mut self, out: &Writer, reader: &mut Reader) -> Result<Outcome> {
        let &Settings { end, binary, report, spans_lines, .. } = self.settings;
        let minds_nul = end != 0 && binary != Binary::Text && (binary != Binary::Announce || report == Report::Lines);
        while spans_lines && reader.read_more().await? {}
        let mut unused = Vec::new();
        while !self.is_done()
            && let Some(block) = if spans_lines { reader.chunk().await? } else { reader.lines(end).await? }
        {
            let start = self.position.offset;
            if minds_nul && self.nul_offset.is_none() {
                self.nul_offset = memchr(0, block).map(|index| start + index as u64);
            }
            if self.nul_offset.is_some() && binary == Binary::Skip {
                self.count = 0;
                break;
            }
            self.search_block(block);
            if self.is_done() && report == Report::Lines {
                unused = block[self.selected_to.saturating_sub(start) as usize..].to_vec();
            }
            out.drain().await?;
        }
        if !unused.is_empty() {
            // What follows the last line that `-m` allows is left to the next command.
            unused.extend_from_slice(reader.consume(reader.buffered().len()));
            reader.stream().unread(unused, 0);
        }
        let last_used = self.printed_to.unwrap_or(self.selected_to);
        let searched_bytes = if self.is_done() { last_used } else { self.position.offset };
        Ok(Outcome { count: self.count, nul_offset: self.nul_offset, has_withheld: self.has_withheld, searched_bytes })
    }

    fn is_done(&self) -> bool {
        self.count >= self.most && self.after_left == 0
    }

    fn search_block(&mut self, block: &[u8]) {
        let (end, inverts) = (self.settings.end, self.settings.inverts);
        let (text, mut from) = (lines::trim(block, end), 0);
        if self.settings.report == Report::Count && !inverts && end == b'\n' {
            while self.count < self.most
                && let Some(at) = self.settings.regex.earliest_end(text, from)
            {
                self.count += 1;
                from = memchr(end, &text[at..]).map_or(usize::MAX, |length| at + length + 1);
            }
            return;
        }
        while from < block.len() && !self.is_done() {
            let found = self.next_match(block, from).unwrap_or(block.len()..block.len());
            self.take(&block[from..found.start], inverts);
            from = found.end;
            if self.settings.spans_lines && !inverts && !found.is_empty() && self.count < self.most {
                self.select(&block[found.clone()]);
                self.pass(&block[found]);
            } else {
                self.take(&block[found], !inverts);
            }
        }
    }

    /// The next line that matches, with its terminator.
    #[inline]
    fn next_match(&self, block: &[u8], mut from: usize) -> Option<Range<usize>> {
        let Settings { regex, end, .. } = self.settings;
        if *end == 0 {
            return lines::split(&block[from..], 0).find_map(|line| {
                from += line.len();
                regex.is_match(lines::trim(line, 0)).then_some(from - line.len()..from)
            });
        }
        if self.settings.spans_lines {
            return self.next_spanning_match(block, from);
        }
        let at = regex.earliest_end(lines::trim(block, b'\n'), from)?;
        let start = memrchr(b'\n', &block[from..at]).map_or(from, |index| from + index + 1);
        Some(start..memchr(b'\n', &block[at..]).map_or(block.len(), |length| at + length + 1))
    }

    /// The lines of the next match, and of the matches that begin on those lines.
    fn next_spanning_match(&self, block: &[u8], from: usize) -> Option<Range<usize>> {
        let regex = &self.settings.regex;
        let mut found =
            regex.find_at(block, from).filter(|found| found.start < block.len() || !block.ends_with(b"\n"))?;
        let start = memrchr(b'\n', &block[from..found.start]).map_or(from, |index| from + index + 1);
        let mut end = start;
        loop {
            let last = found.end - usize::from(!found.is_empty());
            if last >= end {
                end = memchr(b'\n', &block[last..]).map_or(block.len(), |length| last + length + 1);
            }
            match regex.find_at(block, last + 1) {
                Some(next) if next.start < end && sandkeep_runtime::poll().is_ok() => found = next,
                _ => return Some(start..end),
            }
        }
    }

    /// Deals with lines that are all selected, or all not.
    #[inline]
    fn take(&mut self, mut text: &[u8], is_selected: bool) {
        let settings = self.settings;
        for line in lines::split(text, settings.end) {
            if is_selected && self.count < self.most {
                self.select(line);
            } else if self.after_left > 0 {
                self.after_left -= 1;
                self.print(self.position, line, false);
            } else {
                break;
            }
            self.pass(line);
            text = &text[line.len()..];
        }
        if settings.before > 0 && !text.is_empty() {
            let mut ends = memchr::memrchr_iter(settings.end, lines::trim(text, settings.end));
            let (skipped, kept) = text.split_at(ends.nth(settings.before - 1).map_or(0, |index| index + 1));
            self.pass(skipped);
            for line in lines::split(kept, settings.end) {
                self.earlier.push_back((self.position, line.to_vec()));
                self.pass(line);
            }
            self.earlier.drain(..self.earlier.len().saturating_sub(settings.before));
        } else {
            self.pass(text);
        }
    }

    #[inline]
    fn pass(&mut self, text: &[u8]) {
        self.position.offset += text.len() as u64;
        if self.settings.numbers {
            self.position.number += lines::count(text, self.settings.end) as u64;
        }
    }

    #[inline]
    fn select(&mut self, line: &[u8]) {
        self.selected_to = self.position.offset + line.len() as u64;
        self.count += 1;
        if self.nul_offset.is_some() && self.settings.binary != Binary::Note {
            (self.has_withheld, self.most, self.after_left) = (true, 0, 0);
        } else if self.settings.report == Report::Lines {
            while let Some((position, line)) = self.earlier.pop_front() {
                self.print(position, &line, false);
            }
            self.print(self.position, line, true);
            self.after_left = self.settings.after;
        }
    }

    #[inline]
    fn print(&mut self, position: Position, text: &[u8], is_selected: bool) {
        let follows = self.printed_to.replace(position.offset + text.len() as u64) == Some(position.offset);
        self.printer.print(Line { position, text, is_selected, follows });
    }
}

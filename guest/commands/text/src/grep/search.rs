//! Searching one file. A whole block is searched at once, and lines are found only around what matches.

use std::collections::VecDeque;
use std::ops::Range;

use bstr::{BStr, ByteSlice};
use memchr::{memchr, memrchr};
use sandkeep_command::{Context, Reader, Result};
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
    Skip,
}

pub struct Settings<'a> {
    pub regex: Regex,
    pub end: u8,
    pub inverts: bool,
    pub report: Report,
    pub binary: Binary,
    /// Whether every byte is a character, so that only a NUL makes a file binary.
    pub is_bytewise: bool,
    pub most: u64,
    pub before: usize,
    pub after: usize,
    pub separator: Option<&'a [u8]>,
    pub only_matching: bool,
    pub numbers: bool,
    pub offsets: bool,
    pub ends_names_with_nul: bool,
    pub colors: bool,
}

/// Where a line starts.
#[derive(Clone, Copy)]
struct Position {
    number: u64,
    offset: u64,
}

pub struct Search<'a> {
    cx: &'a Context,
    settings: &'a Settings<'a>,
    name: &'a BStr,
    is_named: bool,
    /// Whether any file has had a line printed.
    has_printed: &'a mut bool,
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
    has_nul: bool,
    has_withheld: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        cx: &'a Context,
        settings: &'a Settings<'a>,
        name: &'a BStr,
        is_named: bool,
        has_printed: &'a mut bool,
    ) -> Self {
        Self {
            cx,
            settings,
            name,
            is_named,
            has_printed,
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
            has_nul: false,
            has_withheld: false,
        }
    }

    /// Searches and reports, and says whether a line was selected.
    pub async fn run(mut self, reader: &mut Reader) -> Result<bool> {
        let &Settings { end, binary, report, .. } = self.settings;
        let minds_nul = end != 0 && (binary == Binary::Skip || binary == Binary::Announce && report == Report::Lines);
        let mut unused = Vec::new();
        while !self.is_done()
            && let Some(block) = reader.lines(end).await?
        {
            self.has_nul |= minds_nul && memchr(0, block).is_some();
            if self.has_nul && binary == Binary::Skip {
                self.count = 0;
                break;
            }
            let start = self.position.offset;
            self.search_block(block);
            if self.is_done() && report == Report::Lines {
                unused = block[self.selected_to.saturating_sub(start) as usize..].to_vec();
            }
            self.cx.out.drain().await?;
        }
        if !unused.is_empty() {
            // What follows the last line that `-m` allows is left to the next command.
            unused.extend_from_slice(reader.consume(reader.buffered().len()));
            reader.stream().unread(unused, 0);
        }
        match report {
            Report::Count => {
                if self.is_named {
                    self.print_name(b":");
                }
                self.cx.out.push(format!("{}\n", self.count));
            }
            Report::FilesWith if self.count > 0 => self.print_name(b"\n"),
            Report::FilesWithout if self.count == 0 => self.print_name(b"\n"),
            _ if self.has_withheld && binary == Binary::Announce => {
                self.cx.warn(format!("{}: binary file matches", self.name)).await;
            }
            _ => {}
        }
        self.cx.out.drain().await?;
        Ok(self.count > 0)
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
            self.take(&block[found], !inverts);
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
        let at = regex.earliest_end(lines::trim(block, b'\n'), from)?;
        let start = memrchr(b'\n', &block[from..at]).map_or(from, |index| from + index + 1);
        Some(start..memchr(b'\n', &block[at..]).map_or(block.len(), |length| at + length + 1))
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
        if self.has_nul {
            (self.has_withheld, self.most, self.after_left) = (true, 0, 0);
        } else if self.settings.report == Report::Lines {
            while let Some((position, line)) = self.earlier.pop_front() {
                self.print(position, &line, false);
            }
            self.print(self.position, line, true);
            self.after_left = self.settings.after;
        }
    }

    fn print(&mut self, position: Position, line: &[u8], is_selected: bool) {
        let settings = self.settings;
        if let Some(separator) = settings.separator {
            let follows = self.printed_to.replace(position.offset + line.len() as u64) == Some(position.offset);
            if std::mem::replace(self.has_printed, true) && !follows {
                self.paint("36", separator);
                self.cx.out.push("\n");
            }
        }
        let (line, mark) = (lines::trim(line, settings.end), if is_selected { b":" } else { b"-" });
        if !settings.only_matching && !self.print_head(position, line, mark) {
            return;
        }
        let (mut from, mut done) = (0, 0);
        while (settings.only_matching || settings.colors)
            && is_selected != settings.inverts
            && sandkeep_runtime::poll().is_ok()
            && let Some(found) = settings.regex.find_at(line, from)
        {
            from = found.end;
            let part = &line[found.clone()];
            if part.is_empty() {
                from += settings.regex.step_length(&line[from..]);
            } else if !settings.only_matching {
                self.cx.out.push(&line[std::mem::replace(&mut done, from)..found.start]);
                self.paint("01;31", part);
            } else if self.print_head(Position { offset: position.offset + found.start as u64, ..position }, part, mark)
            {
                self.paint("01;31", part);
                self.cx.out.push([settings.end]);
            }
        }
        if !settings.only_matching {
            let mut out = self.cx.out.buffer();
            out.extend_from_slice(&line[done..]);
            out.push(settings.end);
        }
    }

    /// Prints what goes before `text`, unless that is binary and must be withheld.
    #[inline]
    fn print_head(&mut self, position: Position, text: &[u8], mark: &[u8]) -> bool {
        if self.settings.binary != Binary::Text && !self.settings.is_bytewise && !text.is_ascii() && !text.is_utf8() {
            self.has_withheld = true;
            return false;
        }
        if self.is_named {
            self.print_name(mark);
        }
        for (is_shown, value) in [(self.settings.numbers, position.number), (self.settings.offsets, position.offset)] {
            if is_shown {
                self.paint("32", value.to_string().as_bytes());
                self.paint("36", mark);
            }
        }
        true
    }

    fn print_name(&self, mark: &[u8]) {
        self.paint("35", self.name);
        match mark {
            _ if self.settings.ends_names_with_nul => self.cx.out.push([0]),
            b"\n" => self.cx.out.push(mark),
            _ => self.paint("36", mark),
        }
    }

    fn paint(&self, color: &str, text: &[u8]) {
        if self.settings.colors {
            self.cx.out.push([b"\x1b[", color.as_bytes(), b"m\x1b[K", text, b"\x1b[m\x1b[K"].concat());
        } else {
            self.cx.out.push(text);
        }
    }
}

//! How `grep` prints lines and names.

use bstr::{BStr, ByteSlice};
use sandkeep_command::Writer;

use super::search::{Binary, Line, Position, Printer, Settings};
use crate::lines;

/// What is printed with a line.
pub struct Layout<'a> {
    pub separator: Option<&'a [u8]>,
    pub only_matching: bool,
    pub offsets: bool,
    pub ends_names_with_nul: bool,
    pub colors: bool,
    /// Whether every byte is a character, so that only a NUL makes a file binary.
    pub is_bytewise: bool,
}

/// Prints what is found in one file.
pub struct FilePrinter<'a> {
    pub out: &'a Writer,
    pub settings: &'a Settings,
    pub layout: &'a Layout<'a>,
    pub name: &'a BStr,
    pub is_named: bool,
    /// Whether any file has had a line printed.
    pub has_printed: &'a mut bool,
    /// Whether a line was left out because it is not text.
    pub has_withheld: bool,
}

impl Printer for FilePrinter<'_> {
    #[inline]
    fn print(&mut self, Line { position, text, is_selected, follows }: Line) {
        let (settings, layout) = (self.settings, self.layout);
        if let Some(separator) = layout.separator
            && std::mem::replace(self.has_printed, true)
            && !follows
        {
            self.paint("36", separator);
            self.out.push("\n");
        }
        let (line, mark) = (lines::trim(text, settings.end), if is_selected { b":" } else { b"-" });
        if !layout.only_matching && !self.print_head(position, line, mark) {
            return;
        }
        let (mut from, mut done) = (0, 0);
        while (layout.only_matching || layout.colors)
            && is_selected != settings.inverts
            && sandkeep_runtime::poll().is_ok()
            && let Some(found) = settings.regex.find_at(line, from)
        {
            from = found.end;
            let part = &line[found.clone()];
            if part.is_empty() {
                from += settings.regex.step_length(&line[from..]);
            } else if !layout.only_matching {
                self.out.push(&line[std::mem::replace(&mut done, from)..found.start]);
                self.paint("01;31", part);
            } else if self.print_head(Position { offset: position.offset + found.start as u64, ..position }, part, mark)
            {
                self.paint("01;31", part);
                self.out.push([settings.end]);
            }
        }
        if !layout.only_matching {
            let mut out = self.out.buffer();
            out.extend_from_slice(&line[done..]);
            out.push(settings.end);
        }
    }
}

impl FilePrinter<'_> {
    /// Prints what goes before `text`, unless that is binary and must be withheld.
    #[inline]
    fn print_head(&mut self, position: Position, text: &[u8], mark: &[u8]) -> bool {
        if self.settings.binary != Binary::Text && !self.layout.is_bytewise && !text.is_ascii() && !text.is_utf8() {
            self.has_withheld = true;
            return false;
        }
        if self.is_named {
            self.print_name(mark);
        }
        for (is_shown, value) in [(self.settings.numbers, position.number), (self.layout.offsets, position.offset)] {
            if is_shown {
                self.paint("32", itoa::Buffer::new().format(value).as_bytes());
                self.paint("36", mark);
            }
        }
        true
    }

    pub fn print_name(&self, mark: &[u8]) {
        self.paint("35", self.name);
        match mark {
            _ if self.layout.ends_names_with_nul => self.out.push([0]),
            b"\n" => self.out.push(mark),
            _ => self.paint("36", mark),
        }
    }

    fn paint(&self, color: &str, text: &[u8]) {
        if self.layout.colors {
            self.out.push([b"\x1b[", color.as_bytes(), b"m\x1b[K", text, b"\x1b[m\x1b[K"].concat());
        } else {
            self.out.push(text);
        }
    }
}

//! The format of `diff -y`.

use bstr::ByteSlice;
use sandkeep_command::{Args, Result, Writer};
use unicode_width::UnicodeWidthChar;

use crate::lines;

const GUTTER: usize = 3;
const TAB: usize = 8;
const WIDEST: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub struct Columns {
    half: usize,
    second: usize,
    uses_tabs: bool,
    hides_common: bool,
    shows_common_once: bool,
}

impl Columns {
    pub fn new(width: usize, args: &Args) -> Self {
        let (width, uses_tabs) = (width.min(WIDEST), !args.has("t"));
        let step = if uses_tabs { TAB } else { 1 };
        let second = (width + step + GUTTER) / (2 * step) * step;
        let half = second.saturating_sub(GUTTER).min(width.saturating_sub(second));
        let (hides_common, shows_common_once) = (args.has("suppress-common-lines"), args.has("left-column"));
        Self { half, second: if half > 0 { second } else { width }, uses_tabs, hides_common, shows_common_once }
    }

    pub async fn print(self, old: &[&[u8]], new: &[&[u8]], is_common: bool, out: &Writer) -> Result {
        for row in (0..old.len().max(new.len())).filter(|_| !(is_common && self.hides_common)) {
            let (left, right) = (old.get(row), new.get(row).filter(|_| !(is_common && self.shows_common_once)));
            let ends = [left, right].map(|line| line.map(|line| line.ends_with(b"\n")));
            let mark = match (is_common, ends) {
                (true, [None, _]) => b')',
                (true, [_, None]) => b'(',
                (true, _) => b' ',
                (_, [None, _]) => b'>',
                (_, [_, None]) => b'<',
                (_, [Some(true), Some(false)]) => b'/',
                (_, [Some(false), Some(true)]) => b'\\',
                _ => b'|',
            };
            let mut text = Vec::new();
            let mut column = left.map_or(0, |line| self.add_half(line, &mut text));
            if mark != b' ' {
                column = self.pad(column, (self.half + self.second - 1) / 2, &mut text) + 1;
                text.push(mark);
            }
            if let Some(line) = right.filter(|line| **line != b"\n") {
                self.pad(column, self.second, &mut text);
                self.add_half(line, &mut text);
            }
            text.extend(ends.contains(&Some(true)).then_some(b'\n'));
            out.write(text).await?;
        }
        Ok(())
    }

    fn pad(self, mut column: usize, target: usize, out: &mut Vec<u8>) -> usize {
        while column < target {
            let stop = (column + 1).next_multiple_of(TAB);
            let is_tab = self.uses_tabs && stop <= target;
            out.push(if is_tab { b'\t' } else { b' ' });
            column = if is_tab { stop } else { column + 1 };
        }
        target
    }

    /// Adds as much of a line as fits, and gives its width.
    fn add_half(self, line: &[u8], out: &mut Vec<u8>) -> usize {
        let mut column = 0;
        for (start, end, next) in lines::trim(line, b'\n').char_indices() {
            let after =
                if next == '\t' { (column + 1usize).next_multiple_of(TAB) } else { column + next.width().unwrap_or(0) };
            if next == '\t' && !self.uses_tabs {
                column = self.pad(column, after.min(self.half), out);
            } else if after + usize::from(next == '\t') > self.half {
                break;
            } else {
                out.extend_from_slice(&line[start..end]);
                column = after;
            }
        }
        column
    }
}

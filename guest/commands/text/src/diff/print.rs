//! The formats in which changes are printed.

use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::{Context, Result, bail};
use sandkeep_pattern::Regex;

use super::changes::{Change, Text, expand_tabs};
use super::side_by_side::Columns;
use crate::lines;

const BOLD: &str = "\x1b[1m";
const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const CYAN: &str = "\x1b[36m";
const PLAIN: &str = "\x1b[0m";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Normal,
    Unified,
    Context,
    Ed,
    Rcs,
    SideBySide(Columns),
    Custom,
}

pub struct Printer<'a> {
    pub cx: &'a Context,
    pub texts: [Text<'a>; 2],
    pub context: usize,
    pub colors: bool,
    pub heading: Option<&'a Regex>,
}

/// `first,last`, or one number for one line, or that of the line before for none.
fn numbers(range: &Range<usize>) -> String {
    if range.len() > 1 { format!("{},{}", range.start + 1, range.end) } else { range.end.to_string() }
}

fn letter([old, new]: &[Range<usize>; 2]) -> char {
    match (old.is_empty(), new.is_empty()) {
        (true, _) => 'a',
        (_, true) => 'd',
        _ => 'c',
    }
}

impl Printer<'_> {
    pub async fn print(&self, format: Format, changes: &[Change], [old, new]: [String; 2]) -> Result {
        let mut heeded: Vec<_> = changes.iter().filter(|change| !change.is_ignored).collect();
        match format {
            Format::Unified => self.cx.out.push(format!(
                "{}\n{}\n",
                self.paint(BOLD, format!("--- {old}")),
                self.paint(BOLD, format!("+++ {new}"))
            )),
            Format::Context => self.cx.out.push(format!(
                "{}\n{}\n",
                self.paint(BOLD, format!("*** {old}")),
                self.paint(BOLD, format!("--- {new}"))
            )),
            Format::SideBySide(_) | Format::Custom => return self.print_whole(format, &heeded).await,
            _ => {
                if format == Format::Ed {
                    heeded.reverse();
                }
                for change in heeded {
                    self.print_change(format, &change.ranges).await?;
                }
                return Ok(());
            }
        }
        let hunks = changes.chunk_by(|first, next| {
            let reach = if next.is_ignored { self.context } else { self.context.saturating_mul(2).saturating_add(1) };
            next.ranges[0].start - first.ranges[0].end < reach
        });
        let (mut searched, mut heading) = (0, String::new());
        for hunk in hunks.filter(|hunk| hunk.iter().any(|change| !change.is_ignored)) {
            let spans = [0, 1].map(|side| {
                let end = hunk[hunk.len() - 1].ranges[side].end.saturating_add(self.context);
                hunk[0].ranges[side].start.saturating_sub(self.context)..end.min(self.texts[side].len())
            });
            let earlier = &self.texts[0][std::mem::replace(&mut searched, spans[0].start)..spans[0].start];
            if let Some(line) =
                self.heading.and_then(|regex| earlier.iter().rfind(|line| regex.is_match(lines::trim(line, b'\n'))))
            {
                let line = line.trim_ascii();
                heading = format!(" {}", line[..line.len().min(40)].trim_ascii_end().as_bstr());
            }
            if format == Format::Unified {
                self.print_unified(hunk, spans, &heading).await?;
            } else {
                self.print_context(hunk, spans, &heading).await?;
            }
        }
        Ok(())
    }

    fn paint(&self, color: &str, text: String) -> String {
        if self.colors { format!("{color}{text}{PLAIN}") } else { text }
    }

    async fn lines(&self, mark: &str, side: usize, range: Range<usize>) -> Result {
        let (out, expands) = (&self.cx.out, self.cx.args.has("t"));
        let mark =
            if self.cx.args.has("T") && !mark.is_empty() { format!("{}\t", mark.trim_end()) } else { mark.into() };
        let is_colored = self.colors && !matches!(mark.as_str(), "" | " " | "\t");
        let (color, reset) = if is_colored { ([RED, GREEN][side], PLAIN) } else { ("", "") };
        for line in &self.texts[side][range] {
            let text = lines::trim(line, b'\n');
            out.push(color);
            out.push(&mark);
            if expands {
                out.push(expand_tabs(text))
            } else {
                out.push(text)
            }
            out.push(reset);
            out.push(&line[text.len()..]);
            if text.len() == line.len() && !mark.is_empty() {
                out.push("\n\\ No newline at end of file\n");
            }
            out.drain().await?;
        }
        Ok(())
    }

    async fn print_change(&self, format: Format, ranges: &[Range<usize>; 2]) -> Result {
        let (out, [old, new], letter) = (&self.cx.out, ranges.clone(), letter(ranges));
        if format == Format::Normal {
            out.push(self.paint(CYAN, format!("{}{letter}{}", numbers(&old), numbers(&new))) + "\n");
            self.lines("< ", 0, old).await?;
            out.push(if letter == 'c' { "---\n" } else { "" });
            return self.lines("> ", 1, new).await;
        }
        if format == Format::Ed {
            out.push(format!("{}{letter}\n", numbers(&old)));
            let mut is_inserting = letter != 'd';
            for number in new {
                out.push(if is_inserting { "" } else { "a\n" });
                // A lone dot would end the insertion, so it is written doubled and then mended.
                is_inserting = self.texts[1][number] != b".\n";
                if is_inserting { self.lines("", 1, number..number + 1).await? } else { out.push("..\n.\ns/.//\n") }
            }
            return out.write(if is_inserting { ".\n" } else { "" }).await;
        }
        out.push(if letter == 'a' { String::new() } else { format!("d{} {}\n", old.start + 1, old.len()) });
        out.push(if letter == 'd' { String::new() } else { format!("a{} {}\n", old.end, new.len()) });
        self.lines("", 1, new).await
    }

    async fn print_unified(&self, hunk: &[Change], spans: [Range<usize>; 2], heading: &str) -> Result {
        let [old, new] = spans.each_ref().map(|span| match span.len() {
            0 => format!("{},0", span.start),
            1 => span.end.to_string(),
            length => format!("{},{length}", span.start + 1),
        });
        self.cx.out.push(self.paint(CYAN, format!("@@ -{old} +{new} @@")) + heading + "\n");
        let mut at = spans[0].start;
        for [old, new] in hunk.iter().map(|change| change.ranges.clone()) {
            self.lines(" ", 0, std::mem::replace(&mut at, old.end)..old.start).await?;
            self.lines("-", 0, old).await?;
            self.lines("+", 1, new).await?;
        }
        self.lines(" ", 0, at..spans[0].end).await
    }

    async fn print_context(&self, hunk: &[Change], spans: [Range<usize>; 2], heading: &str) -> Result {
        self.cx.out.push(format!("***************{heading}\n"));
        for (side, (rule, mark)) in [("****", "- "), ("----", "+ ")].into_iter().enumerate() {
            self.cx.out.push(self.paint(CYAN, format!("{} {} {rule}", &rule[1..], numbers(&spans[side]))) + "\n");
            if hunk.iter().all(|change| change.ranges[side].is_empty()) {
                continue;
            }
            let mut at = spans[side].start;
            for Change { ranges, .. } in hunk {
                self.lines("  ", side, std::mem::replace(&mut at, ranges[side].end)..ranges[side].start).await?;
                self.lines(if letter(ranges) == 'c' { "! " } else { mark }, side, ranges[side].clone()).await?;
            }
            self.lines("  ", side, at..spans[side].end).await?;
        }
        Ok(())
    }

    /// Prints a format that shows the common lines too.
    async fn print_whole(&self, format: Format, changes: &[&Change]) -> Result {
        let (ends, mut at) = (self.texts.each_ref().map(|text| text.len()..text.len()), [0, 0]);
        for ranges in changes.iter().map(|change| &change.ranges).chain([&ends]) {
            let common = [0, 1].map(|side| std::mem::replace(&mut at[side], ranges[side].end)..ranges[side].start);
            for (ranges, is_common) in [(&common, true), (ranges, false)] {
                match format {
                    _ if ranges.iter().all(Range::is_empty) => {}
                    Format::SideBySide(columns) => {
                        let [old, new] = [0, 1].map(|side| &self.texts[side][ranges[side].clone()]);
                        columns.print(old, new, is_common, &self.cx.out).await?;
                    }
                    _ => self.print_group(ranges, is_common)?,
                }
                self.cx.out.drain().await?;
            }
        }
        Ok(())
    }

    fn print_group(&self, ranges: &[Range<usize>; 2], is_common: bool) -> Result {
        let given =
            |kind: &str, part: &str| self.cx.args.value(&format!("{kind}-{part}-format")).map(|text| text.to_vec());
        let or_changed =
            |kind, default: &str| given(kind, "group").or(given("changed", "group")).unwrap_or(default.into());
        let format = match letter(ranges) {
            _ if is_common => given("unchanged", "group").unwrap_or("%=".into()),
            'a' => or_changed("new", "%>"),
            'd' => or_changed("old", "%<"),
            _ => given("changed", "group").unwrap_or([or_changed("old", "%<"), or_changed("new", "%>")].concat()),
        };
        self.fill(&format, &mut |directive| {
            let Some(index) = b"<>=".find_byte(*directive.first().unwrap_or(&0)) else { return Ok(0) };
            let format = given(["old", "new", "unchanged"][index], "line");
            let format =
                format.or(self.cx.args.value("line-format").map(|text| text.to_vec())).unwrap_or("%l\n".into());
            for number in ranges[index % 2].clone().filter(|_| is_common == (index == 2)) {
                let line = self.texts[index % 2][number];
                self.fill(&format, &mut |directive| {
                    match directive {
                        [b'L', ..] => self.cx.out.push(line),
                        [b'l', ..] => self.cx.out.push(lines::trim(line, b'\n')),
                        [b'd', b'n', ..] => self.cx.out.push((number + 1).to_string()),
                        _ => return Ok(0),
                    }
                    Ok(1 + usize::from(directive[0] == b'd'))
                })?;
            }
            Ok(1)
        })
    }

    /// Prints a format. `directive` prints what follows a `%` and gives its length, or 0 if it is not known.
    fn fill(&self, mut format: &[u8], directive: &mut dyn FnMut(&[u8]) -> Result<usize>) -> Result {
        loop {
            format = match format {
                [] => return Ok(()),
                [b'%', b'c', b'\'', byte, b'\'', rest @ ..] | [b'%', byte @ b'%', rest @ ..] => {
                    self.cx.out.push([*byte]);
                    rest
                }
                [b'%', rest @ ..] => match directive(rest)? {
                    0 => bail!("unsupported directive in format: '{}'", format.as_bstr()),
                    length => &rest[length..],
                },
                [byte, rest @ ..] => {
                    self.cx.out.push([*byte]);
                    rest
                }
            };
        }
    }
}

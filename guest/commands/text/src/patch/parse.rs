//! Reading diffs in the unified, context and normal formats.

use sandkeep_command::Result;

use super::header::{Header, file_name};
use crate::lines;
use crate::operands::leading_number;

pub struct Hunk<'a> {
    /// The index of its first line in the old text and the new.
    pub starts: [isize; 2],
    pub sides: [Vec<&'a [u8]>; 2],
    /// How many lines of context it begins and ends with.
    pub context: [usize; 2],
    pub source: &'a [u8],
}

#[derive(Default)]
pub struct FilePatch<'a> {
    pub header: Header,
    /// The lines with the names, as the diff has them.
    pub name_lines: &'a [u8],
    pub hunks: Vec<Hunk<'a>>,
}

impl FilePatch<'_> {
    pub fn reverse(&mut self) {
        self.header.names.reverse();
        self.header.modes.reverse();
        for hunk in &mut self.hunks {
            hunk.starts.reverse();
            hunk.sides.reverse();
        }
    }
}

/// The first line of each side as the diff numbers it, and the side's lines with their marks.
type Body<'a> = ([usize; 2], [Vec<(u8, &'a [u8])>; 2]);

struct Parser<'a>(&'a [u8]);

/// `first[,second]`, and the rest.
fn pair(text: &[u8]) -> Option<(usize, Option<usize>, &[u8])> {
    let (first, rest) = leading_number(text)?;
    let second = rest.strip_prefix(b",").and_then(leading_number);
    Some((first, second.map(|second| second.0), second.map_or(rest, |second| second.1)))
}

pub fn parse(text: &[u8]) -> Result<Vec<FilePatch<'_>>> {
    let (mut parser, mut patches) = (Parser(text), vec![FilePatch::default()]);
    while let (start @ [_, ..], Some(line)) = (parser.0, parser.line()) {
        sandkeep_runtime::poll()?;
        let body = match (line.get(..4), parser.0.get(..4)) {
            _ if let Some(names) = line.strip_prefix(b"diff --git ") => {
                let mut header = Header::git(names);
                while lines::split(parser.0, b'\n').next().is_some_and(|line| header.add_git_line(line)) {
                    parser.line();
                }
                patches.push(parser.file(header));
                continue;
            }
            _ if Parser(start).is_at_names() => {
                parser.0 = start;
                patches.push(parser.file(Header::default()));
                continue;
            }
            (Some(b"@@ -"), _) => parser.unified(line),
            (Some(b"****"), Some(b"*** ")) => parser.context(),
            (Some([b'0'..=b'9', ..]), _) if matches!(parser.0.first(), Some(b'<' | b'>')) => parser.normal(line),
            _ => continue,
        };
        let line_number = || lines::count(&text[..text.len() - parser.0.len()], b'\n');
        let (firsts, sides) = body.ok_or_else(|| format!("**** malformed patch at line {}", line_number()))?;
        let shared = || sides[0].iter().zip(&sides[1]).take_while(|(old, new)| old.0 == b' ' && new.0 == b' ').count();
        let from_end =
            sides[0].iter().rev().zip(sides[1].iter().rev()).take_while(|(old, new)| old.0 == b' ' && new.0 == b' ');
        let context = [shared(), from_end.count().min(sides[0].len().min(sides[1].len()) - shared())];
        let starts = [0, 1].map(|side| firsts[side].min(1 << 30) as isize - isize::from(!sides[side].is_empty()));
        let sides = sides.map(|lines| lines.into_iter().map(|line| line.1).collect());
        let source = &start[..start.len() - parser.0.len()];
        if let Some(patch) = patches.last_mut() {
            patch.hunks.push(Hunk { starts, sides, context, source });
        }
    }
    patches.retain(|patch| !patch.hunks.is_empty() || patch.header.has_effect());
    Ok(patches)
}

impl<'a> Parser<'a> {
    fn line(&mut self) -> Option<&'a [u8]> {
        let line = lines::split(self.0, b'\n').next()?;
        self.0 = &self.0[line.len()..];
        Some(line)
    }

    fn is_at_names(&self) -> bool {
        let mut marks = lines::split(self.0, b'\n').map(|line| line.get(..4).unwrap_or_default());
        matches!((marks.next(), marks.next()), (Some(b"--- "), Some(b"+++ ")) | (Some(b"*** "), Some(b"--- ")))
    }

    /// Starts a file's patch, with the names on the next two lines if they have any.
    fn file(&mut self, mut header: Header) -> FilePatch<'a> {
        let start = self.0;
        if self.is_at_names() {
            header.names = [(); 2].map(|()| self.line().and_then(file_name));
        }
        FilePatch { header, name_lines: &start[..start.len() - self.0.len()], hunks: Vec::new() }
    }

    /// A line that starts with one of `marks`, or is empty, without its first `width` bytes.
    fn marked(&mut self, marks: &[u8], width: usize) -> Option<(u8, &'a [u8])> {
        let mark = *self.0.first().filter(|mark| marks.contains(mark) && !(width > 1 && self.0.starts_with(b"---")))?;
        let line = self.line()?;
        let (mark, line) = if mark == b'\n' { (b' ', line) } else { (mark, line.get(width..)?) };
        Some((mark, if self.0.starts_with(b"\\") && self.line().is_some() { lines::trim(line, b'\n') } else { line }))
    }

    fn unified(&mut self, header: &[u8]) -> Option<Body<'a>> {
        let (old_first, old_count, rest) = pair(&header[4..])?;
        let (new_first, new_count, _) = pair(rest.strip_prefix(b" +")?)?;
        let [mut old, mut new] = [Vec::new(), Vec::new()];
        while old.len() < old_count.unwrap_or(1) || new.len() < new_count.unwrap_or(1) {
            let line = self.marked(b" +-\n", 1)?;
            old.extend((line.0 != b'+').then_some(line));
            new.extend((line.0 != b'-').then_some(line));
        }
        Some(([old_first, new_first], [old, new]))
    }

    fn context(&mut self) -> Option<Body<'a>> {
        let mut side = || {
            let first = pair(self.line()?.get(4..)?)?.0;
            Some((first, std::iter::from_fn(|| self.marked(b" +-!", 2)).collect::<Vec<_>>()))
        };
        let ((old_first, old), (new_first, new)) = (side()?, side()?);
        let or_context = |own: &Vec<_>, other: &Vec<(u8, &'a [u8])>| {
            if own.is_empty() { other.iter().filter(|line| line.0 == b' ').copied().collect() } else { own.clone() }
        };
        Some(([old_first, new_first], [or_context(&old, &new), or_context(&new, &old)]))
    }

    fn normal(&mut self, header: &[u8]) -> Option<Body<'a>> {
        let (old_first, _, rest) = pair(header)?;
        let new_first = pair(rest.get(1..).filter(|_| b"acd".contains(&rest[0]))?)?.0;
        let old = std::iter::from_fn(|| self.marked(b"<", 2)).collect();
        self.0 = self.0.strip_prefix(b"---\n").unwrap_or(self.0);
        Some(([old_first, new_first], [old, std::iter::from_fn(|| self.marked(b">", 2)).collect()]))
    }
}

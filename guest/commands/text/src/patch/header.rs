//! What a diff says of a file before its hunks: names, and in git's format modes and renames.

use bstr::{BString, ByteSlice};

use crate::lines::span;

const PERMISSIONS: u32 = 0o777;
const REGULAR_FILE: u32 = 0o100_000;

/// Each pair is of the old side and the new.
#[derive(Default)]
pub struct Header {
    /// A file that is missing on one side has no name there.
    pub names: [Option<BString>; 2],
    pub modes: [Option<u32>; 2],
    pub renames: bool,
    /// The kind of change, if it is one that cannot be applied.
    pub unsupported: Option<&'static str>,
}

impl Header {
    /// Starts from what follows `diff --git `.
    pub fn git(names: &[u8]) -> Self {
        let names = names.trim_ascii();
        let is_space = |at: &usize| names.get(*at) == Some(&b' ');
        // Names can hold spaces. They are of one length, unless the file is renamed.
        let prefixed = names.find(" b/").or(names.find(" \"b/"));
        let gap = prefixed.or(Some(names.len() / 2).filter(is_space)).or(names.find_byte(b' '));
        let names = gap.map(|gap| [&names[..gap], &names[gap + 1..]].map(|name| Some(unquote(name))));
        Self { names: names.unwrap_or_default(), ..Self::default() }
    }

    /// Takes in a line of git's extended header, and says whether it is one.
    pub fn add_git_line(&mut self, line: &[u8]) -> bool {
        let words: Vec<_> = line.trim_ascii_end().splitn_str(4, " ").collect();
        match words[..] {
            [b"old", b"mode", mode] => self.set_mode(0, mode),
            [b"new", b"mode", mode] => self.set_mode(1, mode),
            [change @ (b"new" | b"deleted"), b"file", b"mode", mode] => {
                let side = usize::from(change == b"new");
                self.set_mode(side, mode);
                self.names[1 - side] = None;
            }
            [b"index", _, b"120000" | b"160000"] => self.unsupported = Some("diffs of links and submodules"),
            [b"rename", b"from" | b"to", ..] => self.renames = true,
            [b"copy", b"from" | b"to", ..] => self.unsupported = Some("copies"),
            [b"GIT", b"binary", b"patch"] | [b"Binary", b"files", ..] => self.unsupported = Some("binary diffs"),
            [b"index" | b"similarity" | b"dissimilarity", ..] => {}
            _ => return false,
        }
        true
    }

    fn set_mode(&mut self, side: usize, digits: &[u8]) {
        match u32::from_str_radix(&digits.to_str_lossy(), 8) {
            Ok(mode) if mode & !PERMISSIONS == REGULAR_FILE => self.modes[side] = Some(mode & PERMISSIONS),
            _ => self.unsupported = Some("diffs of links and submodules"),
        }
    }

    /// Whether it changes something even if no hunk follows.
    pub fn has_effect(&self) -> bool {
        self.renames || self.unsupported.is_some() || self.modes != [None; 2]
    }

    /// Whether the file is missing on this side alone.
    pub fn lacks(&self, side: usize) -> bool {
        self.names[side].is_none() && self.names[1 - side].is_some()
    }
}

/// The name on a line that begins with `--- `, `+++ ` or `*** `. `diff -N` dates a missing file at the start of 1970.
pub fn file_name(line: &[u8]) -> Option<BString> {
    let (name, time) = line[4..].split_once_str("\t").unwrap_or((&line[4..], b""));
    let is_missing = time.starts_with(b"1970-01-01 00:00:00")
        || jiff::Timestamp::strptime("%F %T%.f %z", time.trim_ascii()).is_ok_and(|time| time.is_zero());
    Some(unquote(name.trim_ascii())).filter(|name| name != "/dev/null" && !is_missing)
}

/// Undoes C's quoting, in which git writes a name that is not plain ASCII.
fn unquote(name: &[u8]) -> BString {
    let [b'"', quoted @ .., b'"'] = name else { return name.into() };
    let (mut plain, mut rest) = (BString::default(), quoted);
    while let Some((before, after)) = rest.split_once_str("\\") {
        plain.extend_from_slice(before);
        let digits = span(&after[..after.len().min(3)], |digit| matches!(digit, b'0'..=b'7')).0;
        plain.extend(match (digits, after.first()) {
            ([], letter) => letter.map(|&letter| b"abtnvfr".find_byte(letter).map_or(letter, |index| 7 + index as u8)),
            _ => Some(digits.iter().fold(0, |value, digit| value << 3 | (digit - b'0'))),
        });
        rest = after.get(digits.len().max(1)..).unwrap_or_default();
    }
    plain.extend_from_slice(rest);
    plain
}

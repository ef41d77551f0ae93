//! The shell's wildcard patterns.

mod parse;
mod walk;

use std::ops::Range;

use self::walk::Walk;
use crate::set::Set;

/// How to read a glob.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GlobOptions {
    /// Whether `?(a|b)`, `*(a|b)`, `+(a|b)`, `@(a|b)` and `!(a|b)` are groups.
    pub extglob: bool,
    /// Whether upper and lower case are alike.
    pub ignore_case: bool,
    /// Whether each byte is a character, as in the locale `C`.
    pub is_bytewise: bool,
}

#[derive(Clone, Debug)]
enum Part {
    Bytes(Vec<u8>),
    Any,
    Set(Box<Set>),
    Star,
    /// The character before the parenthesis, and the alternatives.
    Group(u8, Vec<Vec<Part>>),
}

/// A wildcard pattern. A backslash quotes the next character, and what is malformed stands for itself. Slashes and
/// leading dots are ordinary: pathname expansion matches one name at a time, and asks [`Glob::names_leading_dot`].
#[derive(Clone, Debug)]
pub struct Glob {
    parts: Vec<Part>,
    is_bytewise: bool,
}

impl Glob {
    /// Reads a pattern. This is cheap enough to do for every match.
    pub fn new(pattern: &[u8], options: GlobOptions) -> Self {
        Self { parts: parse::parse(pattern, options, 0), is_bytewise: options.is_bytewise }
    }

    /// Adds `text` to a pattern so that it stands for itself, in brackets and groups too.
    pub fn escape_into(text: &[u8], pattern: &mut Vec<u8>) {
        for &byte in text {
            if b"\\*?[]()|!@+^-".contains(&byte) {
                pattern.push(b'\\');
            }
            pattern.push(byte);
        }
    }

    /// The text that the pattern matches, if it has no wildcard. With `ignore_case`, a letter counts as one.
    pub fn literal(&self) -> Option<&[u8]> {
        match self.parts.as_slice() {
            [] => Some(b""),
            [Part::Bytes(bytes)] => Some(bytes),
            _ => None,
        }
    }

    /// Whether the pattern can begin with a dot that is spelled out, as it must to match a hidden file.
    pub fn names_leading_dot(&self) -> bool {
        fn leads(parts: &[Part]) -> bool {
            for part in parts {
                match part {
                    Part::Bytes(bytes) => return bytes.starts_with(b"."),
                    Part::Group(kind, choices) if *kind != b'!' && choices.iter().any(|parts| leads(parts)) => {
                        return true;
                    }
                    Part::Group(b'?' | b'*', _) => {}
                    _ => break,
                }
            }
            false
        }
        leads(&self.parts)
    }

    /// Whether the pattern matches all of `text`.
    pub fn is_match(&self, text: &[u8]) -> bool {
        match self.parts.as_slice() {
            [Part::Star] => true,
            [Part::Bytes(all)] => text == all,
            [Part::Bytes(start), Part::Star] => text.starts_with(start),
            [Part::Star, Part::Bytes(end)] => text.ends_with(end),
            [Part::Star, Part::Bytes(middle), Part::Star] => memchr::memmem::find(text, middle).is_some(),
            _ => self.longest_prefix(text) == Some(text.len()),
        }
    }

    fn lengths(&self, text: &[u8], backward: bool) -> Vec<usize> {
        Walk { text, backward, is_bytewise: self.is_bytewise }.sequence(&self.parts, vec![0])
    }

    /// The length of the shortest start of `text` that matches.
    pub fn shortest_prefix(&self, text: &[u8]) -> Option<usize> {
        if let [Part::Star, Part::Bytes(end)] = self.parts.as_slice() {
            return memchr::memmem::find(text, end).map(|index| index + end.len());
        }
        self.lengths(text, false).first().copied()
    }

    /// The length of the longest start of `text` that matches.
    pub fn longest_prefix(&self, text: &[u8]) -> Option<usize> {
        match self.parts.as_slice() {
            [Part::Star, Part::Bytes(end)] => memchr::memmem::rfind(text, end).map(|index| index + end.len()),
            [part @ (Part::Bytes(_) | Part::Any | Part::Set(_)), rest @ ..] => {
                let walk = Walk { text, backward: false, is_bytewise: self.is_bytewise };
                let at = walk.step(part, 0)?;
                if rest.is_empty() { Some(at) } else { walk.sequence(rest, vec![at]).pop() }
            }
            _ => self.lengths(text, false).pop(),
        }
    }

    /// The length of the shortest end of `text` that matches.
    pub fn shortest_suffix(&self, text: &[u8]) -> Option<usize> {
        if let [Part::Bytes(start), Part::Star] = self.parts.as_slice() {
            return memchr::memmem::rfind(text, start).map(|index| text.len() - index);
        }
        self.lengths(text, true).first().copied()
    }

    /// The length of the longest end of `text` that matches.
    pub fn longest_suffix(&self, text: &[u8]) -> Option<usize> {
        if let [Part::Bytes(start), Part::Star] = self.parts.as_slice() {
            return memchr::memmem::find(text, start).map(|index| text.len() - index);
        }
        self.lengths(text, true).pop()
    }

    /// The longest of the first matches that start at `from` or later, as `${x/pattern/}` needs. It may be empty.
    pub fn find_at(&self, text: &[u8], mut from: usize) -> Option<Range<usize>> {
        loop {
            if let Some(Part::Bytes(start)) = self.parts.first() {
                from += memchr::memmem::find(text.get(from..)?, start)?;
            }
            let rest = text.get(from..)?;
            if let Some(length) = self.longest_prefix(rest) {
                return Some(from..from + length);
            }
            if matches!(self.parts.first(), Some(Part::Star)) || sandkeep_runtime::poll().is_err() {
                return None;
            }
            from += crate::character::first_of(rest, self.is_bytewise).1.max(1);
        }
    }
}

//! Where the nodes of a document lie in its text.
//!
//! The parser's events say little of where indicators, anchors and comments stand, so those are found here. A form that
//! this does not know, such as a key after `?`, gives `None`.

use saphyr_parser::Marker;

use crate::node::{Content, Node, Style};
use crate::read::{Document, Stream};

/// The offsets of a node.
pub(crate) struct Place {
    /// Where its anchor and tag end, or else the indicator before it.
    pub properties_end: usize,
    pub start: usize,
    pub end: usize,
    /// The members of a collection that is laid out by indentation.
    pub members: Vec<Member>,
}

/// The offsets of an entry or an item.
pub(crate) struct Member {
    /// Where its key or its dash begins.
    pub start: usize,
    pub value: Place,
    /// Where its last line ends, after any comment.
    pub end: usize,
}

impl Stream {
    pub(crate) fn outline(&self, document: &Document) -> Option<Place> {
        let mut at = self.skip_blanks(document.range.start);
        while self.text[at..].starts_with('%') {
            at = self.skip_blanks(self.line_end(at));
        }
        let rest = self.text[at..].strip_prefix("---").filter(|rest| rest.starts_with([' ', '\n']));
        self.place(&document.root, rest.map_or(at, |rest| self.text.len() - rest.len()))
    }

    pub(crate) fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |length| at + length)
    }

    pub(crate) fn column(&self, at: usize) -> usize {
        at - self.text[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// Passes over white space and comments.
    fn skip_blanks(&self, mut at: usize) -> usize {
        loop {
            at = self.text.len() - self.text[at..].trim_ascii_start().len();
            if !self.text[at..].starts_with('#') {
                return at;
            }
            at = self.line_end(at);
        }
    }

    fn offset(&self, marker: Marker) -> usize {
        let start = self.line_starts.get(marker.line().saturating_sub(1)).copied().unwrap_or(self.text.len());
        let column = marker.col().saturating_sub(self.shifted_lines.contains(&marker.line()).into());
        self.text[start..].char_indices().nth(column).map_or(self.text.len(), |(length, _)| start + length)
    }

    fn quoted_end(&self, start: usize) -> Option<usize> {
        let (bytes, mut at) = (self.text.as_bytes(), start + 1);
        loop {
            match (*bytes.get(start)?, bytes.get(at..)?) {
                (b'"', [b'\\', _, ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
                (quote, [next, ..]) if quote == *next => return Some(at + 1).filter(|_| quote.is_ascii()),
                _ => at += 1,
            }
        }
    }

    /// The place of a node that follows the offset `after`.
    fn place(&self, node: &Node, after: usize) -> Option<Place> {
        let (mut properties_end, mut start) = (after, self.skip_blanks(after));
        while self.text[start..].starts_with(['&', '!']) {
            properties_end =
                self.text[start..].find([' ', '\t', '\n']).map_or(self.text.len(), |length| start + length);
            start = self.skip_blanks(properties_end);
        }
        let mut members = Vec::new();
        let end = match (node.style, &node.content) {
            _ if node.is_alias => self.offset(node.end),
            (Style::Plain | Style::New, _) if node.text().is_empty() => {
                start = properties_end;
                start
            }
            (Style::Plain | Style::New, _) => self.offset(node.end),
            (Style::SingleQuoted | Style::DoubleQuoted, _) => self.quoted_end(start)?,
            (Style::Flow, _) => self.offset(node.end) + 1,
            (Style::Block, Content::Scalar(..)) => self.text[..self.offset(node.end)].trim_ascii_end().len(),
            (Style::Block, _) => {
                members = self.members(node, start)?;
                members.last()?.end
            }
        };
        self.text.get(start..end).map(|_| Place { properties_end, start, end, members })
    }

    fn members(&self, node: &Node, mut at: usize) -> Option<Vec<Member>> {
        let pairs: Vec<_> = match &node.content {
            Content::Sequence(items) => items.iter().map(|item| (None, item)).collect(),
            _ => node.written_entries().iter().map(|(key, value)| (Some(key), value)).collect(),
        };
        let mut members = Vec::with_capacity(pairs.len());
        for (key, value) in pairs {
            let start = self.skip_blanks(at);
            let (indicator, mark) = match key {
                Some(key) => (self.skip_blanks(self.place(key, start)?.end), ':'),
                None => (start, '-'),
            };
            if !self.text[indicator..].starts_with(mark) || self.text[start..].starts_with("? ") {
                return None;
            }
            let value = self.place(value, indicator + 1)?;
            at = self.line_end(value.end);
            members.push(Member { start, value, end: at });
        }
        Some(members)
    }
}

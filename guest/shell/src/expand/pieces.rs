//! An expanded word that remembers which of its bytes were quoted, and its splitting into fields.

use bstr::{BString, ByteSlice};
use sandkeep_pattern::Glob;

use crate::interpreter::{Interpreter, Result};
use crate::state::options::NOGLOB;

/// What a word is expanded for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Fields,
    Pattern,
    Text,
}

/// Where some bytes came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    /// Unquoted source text: a pattern, but not split.
    Literal,
    /// Quoted. Even an empty one makes a field.
    Quoted,
    /// An unquoted expansion: a pattern, and split.
    Expanded,
    /// The end of a field, between the items of a list.
    Break,
}

/// A word so far.
pub struct Pieces {
    pub text: Vec<u8>,
    /// Where each span ends.
    spans: Vec<(usize, Span)>,
    pub purpose: Purpose,
    /// Whether a `"$@"` in the double quotes at hand had no items, so that the quotes alone make no field.
    pub list_was_empty: bool,
    /// Whether a tilde is expanded after the next equals sign.
    pub tilde_follows_sign: bool,
    pub tilde_follows_colon: bool,
}

impl Pieces {
    pub fn new(purpose: Purpose) -> Self {
        let (text, spans) = Default::default();
        Self { text, spans, purpose, list_was_empty: false, tilde_follows_sign: false, tilde_follows_colon: false }
    }

    pub fn push(&mut self, bytes: &[u8], span: Span) {
        self.text.extend_from_slice(bytes);
        match self.spans.last_mut() {
            _ if self.purpose == Purpose::Text => {}
            Some((end, last)) if *last == span => *end = self.text.len(),
            _ => self.spans.push((self.text.len(), span)),
        }
    }

    /// Adds bytes that leave no mark if there are none.
    pub fn push_value(&mut self, bytes: &[u8], span: Span) {
        if !bytes.is_empty() {
            self.push(bytes, span);
        }
    }

    pub fn spans(&self) -> impl Iterator<Item = (&[u8], Span)> {
        self.spans.iter().scan(0, |start, &(end, span)| Some((&self.text[std::mem::replace(start, end)..end], span)))
    }

    /// Whether the source spells out `@(…)` or its like. bash would refuse that without `extglob`; here it is meant.
    pub fn has_literal_group(&self) -> bool {
        self.spans().any(|(bytes, span)| span == Span::Literal && bytes.contains(&b'('))
    }

    /// The text, with its quoted parts written by `escape`.
    pub fn pattern(&self, escape: impl Fn(&[u8], &mut Vec<u8>)) -> Vec<u8> {
        let mut pattern = Vec::with_capacity(self.text.len());
        for (bytes, span) in self.spans() {
            if span == Span::Quoted { escape(bytes, &mut pattern) } else { pattern.extend_from_slice(bytes) }
        }
        pattern
    }

    /// The text as an extended regular expression. Inside brackets a backslash would be a member, so none is added.
    pub fn regex(&self) -> Vec<u8> {
        let mut pattern = Vec::new();
        let (mut members_start, mut in_class, mut escaped) = (None, false, false);
        for (bytes, span) in self.spans() {
            for &byte in bytes {
                match (members_start, byte) {
                    (None, _) if span == Span::Quoted => {
                        pattern.extend(b"\\.[]()*+?{}|^$".contains(&byte).then_some(b'\\'));
                    }
                    (None, _) if std::mem::take(&mut escaped) => {}
                    (None, b'\\') => escaped = true,
                    (None, b'[') => members_start = Some(pattern.len() + 1),
                    (Some(start), b'^') if start == pattern.len() => members_start = Some(start + 1),
                    (Some(start), b':') if pattern.len() > start && pattern.ends_with(b"[") => in_class = true,
                    (Some(start), b']') if pattern.len() > start && !std::mem::take(&mut in_class) => {
                        members_start = None
                    }
                    _ => {}
                }
                pattern.push(byte);
            }
        }
        pattern
    }
}

/// A field that is being built.
#[derive(Default)]
struct Field {
    text: Vec<u8>,
    /// The field as a glob, if the word may be one.
    pattern: Vec<u8>,
    exists: bool,
}

impl Field {
    fn push(&mut self, bytes: &[u8], span: Span, may_glob: bool) {
        self.exists = true;
        self.text.extend_from_slice(bytes);
        match span {
            _ if !may_glob => {}
            Span::Quoted => Glob::escape_into(bytes, &mut self.pattern),
            _ => self.pattern.extend_from_slice(bytes),
        }
    }
}

impl Interpreter {
    /// Splits at `IFS`, expands pathnames, and adds the fields.
    pub(super) fn split_fields(&mut self, pieces: Pieces, fields: &mut Vec<BString>) -> Result {
        if let [(_, Span::Quoted)] = pieces.spans.as_slice() {
            fields.push(pieces.text.into());
            return Ok(());
        }
        let may_glob = !self.options.has(NOGLOB)
            && pieces
                .spans()
                .any(|(bytes, span)| span != Span::Quoted && bytes.iter().any(|byte| b"*?[(".contains(byte)));
        let has_group = may_glob && pieces.has_literal_group();
        let separators = self.separators();
        let mut finish = |field: &mut Field| {
            sandkeep_runtime::poll()?;
            let Field { text, pattern, .. } = std::mem::take(field);
            if pattern.find_byteset(b"*?[(").is_some() {
                return self.expand_pathnames(text.into(), &pattern, has_group, fields);
            }
            fields.push(text.into());
            Ok(())
        };
        let mut field = Field::default();
        // Blanks and one other separator next to them end just one field.
        let mut ended_by_blank = false;
        for (mut bytes, span) in pieces.spans() {
            match span {
                Span::Break if field.exists => finish(&mut field)?,
                Span::Break => {}
                Span::Literal | Span::Quoted => field.push(bytes, span, may_glob),
                Span::Expanded => {
                    while !bytes.is_empty() {
                        let (start, length) = separators.find(bytes).unwrap_or((bytes.len(), 0));
                        if start > 0 {
                            field.push(&bytes[..start], span, may_glob);
                        }
                        if length > 0 {
                            let (is_blank, existed) = (separators.is_blank(bytes[start]), field.exists);
                            if existed || (!is_blank && !ended_by_blank) {
                                finish(&mut field)?;
                            }
                            ended_by_blank = is_blank && (existed || ended_by_blank);
                        }
                        bytes = &bytes[start + length..];
                    }
                }
            }
        }
        if field.exists { finish(&mut field) } else { Ok(()) }
    }
}

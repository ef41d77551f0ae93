//! From text to trees.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, Tag};

use crate::node::{Content, Entry, Kind, MAX_DEPTH, Node, Style};
use crate::scalar::resolve;

/// How many values the aliases of a text may stand for, besides one for each of its bytes.
const MAX_ALIASED_VALUES: usize = 1_000_000;

/// So many bytes of a scalar count as one more value.
const BYTES_PER_VALUE: usize = 32;

/// The choices in which readers of YAML differ.
#[derive(Clone, Copy)]
pub struct Rules {
    /// Whether the key `<<` merges other mappings in.
    pub merges: bool,
    /// Whether a tag such as `!Ref` is an error, and not passed over.
    pub refuses_tags: bool,
}

/// Why a text cannot be read, and where.
pub struct Error {
    /// What is wrong.
    pub reason: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at line {}, column {}", self.reason, self.line, self.column)
    }
}

fn error(at: &Marker, reason: impl Into<String>) -> Error {
    Error { reason: reason.into(), line: at.line(), column: at.col() + 1 }
}

/// One document of a text.
pub struct Document {
    /// Its value.
    pub root: Rc<Node>,
    /// Its part of the text, from its `---` to the next document's.
    pub(crate) range: Range<usize>,
}

/// A text and its documents.
pub struct Stream {
    /// The documents, of which an empty text has none.
    pub documents: Vec<Document>,
    /// The text, with LF for CRLF.
    pub(crate) text: String,
    pub(crate) line_starts: Vec<usize>,
    /// The numbers of the lines that the parser got with one more space before them.
    pub(crate) shifted_lines: BTreeSet<usize>,
    pub(crate) rules: Rules,
}

/// A node, with the measures that it would have if each alias were written out.
#[derive(Clone)]
struct Measured {
    node: Rc<Node>,
    values: usize,
    depth: usize,
}

/// A collection that has begun.
struct Open {
    is_mapping: bool,
    anchor: usize,
    tag: Option<String>,
    /// Items, or keys and values in turn, and where each begins.
    members: Vec<(Rc<Node>, Marker)>,
    start: Marker,
    values: usize,
    depth: usize,
}

struct Composer {
    rules: Rules,
    open: Vec<Open>,
    anchors: BTreeMap<usize, Measured>,
    aliased_values_left: usize,
}

/// Reads every document of a text.
///
/// # Errors
/// If the text is not YAML, repeats a key, has a key that is not a scalar, or passes a limit; or if the run must end.
pub fn read(text: &str, rules: Rules) -> Result<Stream, Error> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let line_starts: Vec<_> = [0].into_iter().chain(text.match_indices(['\n', '\r']).map(|(at, _)| at + 1)).collect();
    let mut stream = Stream { documents: Vec::new(), text, line_starts, shifted_lines: BTreeSet::new(), rules };
    stream.documents = match stream.compose() {
        Err(failure) if failure.reason == "invalid indentation" => {
            stream.shift_closing_brackets();
            stream.compose()?
        }
        composed => composed?,
    };
    Ok(stream)
}

impl Stream {
    /// The text as the parser gets it.
    fn shifted_text(&self) -> Cow<'_, str> {
        if self.shifted_lines.is_empty() {
            return Cow::Borrowed(&self.text);
        }
        let lines = self.text.split_inclusive(['\n', '\r']).zip(1..);
        lines.flat_map(|(line, number)| [if self.shifted_lines.contains(&number) { " " } else { "" }, line]).collect()
    }

    /// People put a closing bracket right below the key of its collection. Other readers take that, and the parser wants
    /// it one column further in. In a block scalar a bracket is text, and stays where it is.
    fn shift_closing_brackets(&mut self) {
        let closes = |start: usize| self.text[start..].trim_start_matches(' ').starts_with([']', '}']);
        self.shifted_lines =
            self.line_starts.iter().zip(1..).filter(|line| closes(*line.0)).map(|line| line.1).collect();
        let text = self.shifted_text().into_owned();
        for (event, span) in
            Parser::new_from_str(&text).map_while(|event| sandkeep_runtime::poll().ok().and(event.ok()))
        {
            if let Event::Scalar(_, ScalarStyle::Literal | ScalarStyle::Folded, ..) = event {
                (span.start.line()..=span.end.line()).for_each(|number| _ = self.shifted_lines.remove(&number));
            }
        }
    }

    fn compose(&self) -> Result<Vec<Document>, Error> {
        let (rules, length) = (self.rules, self.text.len());
        let mut composer = Composer {
            rules,
            open: Vec::new(),
            anchors: BTreeMap::new(),
            aliased_values_left: MAX_ALIASED_VALUES + length,
        };
        let (mut documents, mut start, text) = (Vec::<Document>::new(), 0, self.shifted_text());
        for event in Parser::new_from_str(&text) {
            let (event, span) = event.map_err(|failure| error(failure.marker(), failure.info()))?;
            sandkeep_runtime::poll().map_err(|_| error(&span.start, "interrupted"))?;
            if let (Event::DocumentStart(_), Some(previous)) = (&event, documents.last_mut()) {
                start = self.line_starts.get(span.start.line() - 1).copied().unwrap_or(length);
                previous.range.end = start;
            }
            documents.extend(composer.take(event, span)?.map(|root| Document { root, range: start..length }));
        }
        Ok(documents)
    }
}

impl Composer {
    /// Takes an event, and gives the root that it completes.
    fn take(&mut self, event: Event, span: Span) -> Result<Option<Rc<Node>>, Error> {
        let is_mapping = matches!(event, Event::MappingStart(..));
        let (measured, anchor, start) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let values = 1 + text.len() / BYTES_PER_VALUE;
                let node = Rc::new(self.scalar(text.into_owned(), style, tag.as_deref(), span)?);
                (Measured { node, values, depth: 0 }, anchor, span.start)
            }
            Event::Alias(anchor) => (self.alias(anchor, span)?, 0, span.start),
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                let (tag, start) = (self.foreign_tag(tag.as_deref(), span)?, span.start);
                self.open.push(Open { is_mapping, anchor, tag, members: Vec::new(), start, values: 1, depth: 0 });
                return self.check_depth(0, span).map(|()| None);
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(open) = self.open.pop() else { return Ok(None) };
                let (anchor, start, values, depth) = (open.anchor, open.start, open.values, open.depth + 1);
                (Measured { node: Rc::new(self.collection(open, span)?), values, depth }, anchor, start)
            }
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, measured.clone());
        }
        let Some(parent) = self.open.last_mut() else { return Ok(Some(measured.node)) };
        (parent.values, parent.depth) = (parent.values + measured.values, parent.depth.max(measured.depth));
        parent.members.push((measured.node, start));
        Ok(None)
    }

    fn check_depth(&self, more: usize, span: Span) -> Result<(), Error> {
        if self.open.len() + more > MAX_DEPTH {
            return Err(error(&span.start, format!("the document nests deeper than {MAX_DEPTH} levels")));
        }
        Ok(())
    }

    fn foreign_tag(&self, tag: Option<&Tag>, span: Span) -> Result<Option<String>, Error> {
        match tag.filter(|tag| !tag.is_yaml_core_schema()) {
            Some(tag) if self.rules.refuses_tags => Err(error(&span.start, format!("unknown tag {tag}"))),
            tag => Ok(tag.filter(|tag| tag.handle == "!").map(Tag::to_string)),
        }
    }

    fn scalar(&self, text: String, style: ScalarStyle, tag: Option<&Tag>, span: Span) -> Result<Node, Error> {
        let mut style = match style {
            ScalarStyle::Plain => Style::Plain,
            ScalarStyle::SingleQuoted => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted => Style::DoubleQuoted,
            ScalarStyle::Literal | ScalarStyle::Folded => Style::Block,
        };
        let kind =
            match (tag.map(|tag| if tag.is_yaml_core_schema() { tag.suffix.as_str() } else { "" }), resolve(&text)) {
                (None, kind) if style == Style::Plain => kind,
                (Some("null"), kind @ Kind::Null)
                | (Some("bool"), kind @ Kind::Bool(_))
                | (Some("int" | "float"), kind @ Kind::Number(_))
                | (Some("timestamp"), kind @ Kind::Timestamp) => kind,
                (Some(wanted @ ("null" | "bool" | "int" | "float")), _) => {
                    return Err(error(&span.start, format!("'{text}' is not a !!{wanted}")));
                }
                _ => Kind::Text,
            };
        if style == Style::Plain && kind != resolve(&text) && tag.is_some_and(Tag::is_yaml_core_schema) {
            // Written again, it needs quotes in place of its tag.
            style = Style::New;
        }
        Ok(Node { style, tag: self.foreign_tag(tag, span)?, end: span.end, ..Content::Scalar(kind, text).into() })
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<Measured, Error> {
        let Some(target) = self.anchors.get(&anchor) else {
            return Err(error(&span.start, "an alias stands within the value that it names"));
        };
        self.check_depth(target.depth, span)?;
        let Some(left) = self.aliased_values_left.checked_sub(target.values) else {
            return Err(error(&span.start, format!("aliases expand to more than {MAX_ALIASED_VALUES} values")));
        };
        self.aliased_values_left = left;
        Ok(Measured { node: Rc::new(Node { is_alias: true, end: span.end, ..Node::clone(&target.node) }), ..*target })
    }

    fn collection(&self, open: Open, span: Span) -> Result<Node, Error> {
        let (content, unmerged) = match open.is_mapping {
            true => self.mapping(&open.members)?,
            false => (Content::Sequence(open.members.into_iter().map(|member| member.0).collect()), None),
        };
        // Of the tokens that end a collection, only a bracket or a brace has a length.
        let style = if span.is_empty() { Style::Block } else { Style::Flow };
        Ok(Node { style, tag: open.tag, end: span.start, unmerged, ..content.into() })
    }

    fn mapping(&self, members: &[(Rc<Node>, Marker)]) -> Result<(Content, Option<Vec<Entry>>), Error> {
        let is_merge = |key: &Node| self.rules.merges && key.text() == "<<" && key.style == Style::Plain;
        let (pairs, mut keys) = (members.as_chunks::<2>().0, BTreeSet::new());
        for [(key, at), _] in pairs {
            if !matches!(key.content, Content::Scalar(..)) {
                return Err(error(at, "a key is not a scalar; quote text that begins with { or ["));
            } else if !is_merge(key) && !keys.insert(key.text()) {
                return Err(error(at, format!("the key '{}' is repeated", key.text())));
            }
        }
        let written: Vec<Entry> = pairs.iter().map(|[key, value]| (key.0.clone(), value.0.clone())).collect();
        if keys.len() == pairs.len() {
            return Ok((Content::Mapping(written), None));
        }
        let mut entries = Vec::new();
        for [(key, at), (value, _)] in pairs {
            let sources = match &value.content {
                _ if !is_merge(key) => {
                    entries.push((key.clone(), value.clone()));
                    continue;
                }
                Content::Sequence(items) => items.as_slice(),
                _ => std::slice::from_ref(value),
            };
            for source in sources {
                let Content::Mapping(merged) = &source.content else {
                    return Err(error(at, "<< merges only mappings"));
                };
                entries.extend(merged.iter().filter(|entry| keys.insert(entry.0.text())).cloned());
            }
        }
        Ok((Content::Mapping(entries), Some(written)))
    }
}

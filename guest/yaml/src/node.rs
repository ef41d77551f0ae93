//! The tree of a document.

use std::collections::BTreeMap;
use std::rc::Rc;

use saphyr_parser::Marker;

/// How deeply a tree may nest. It bounds every recursion over one.
pub const MAX_DEPTH: usize = 250;

/// Up to this, a double holds every integer.
const MAX_EXACT_INTEGER: f64 = 9_007_199_254_740_991.0;

/// What a scalar's text stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// A number, as the nearest double.
    Number(f64),
    /// A date without quotes, which some readers take as text and others as a time.
    Timestamp,
    /// Text.
    Text,
}

/// A key, which is a scalar, and its value.
pub type Entry = (Rc<Node>, Rc<Node>);

/// What a node holds.
#[derive(Clone)]
pub enum Content {
    /// A kind, and its text without quotes or escapes.
    Scalar(Kind, String),
    /// Items.
    Sequence(Vec<Rc<Node>>),
    /// Entries, with those that `<<` has merged in.
    Mapping(Vec<Entry>),
}

/// How a node was written.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Style {
    /// It was not read from YAML.
    #[default]
    New,
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// Over several lines: a scalar after `|` or `>`, or a collection that is laid out by indentation.
    Block,
    /// In brackets or braces.
    Flow,
}

/// A value, and how it was written.
#[derive(Clone)]
pub struct Node {
    /// What it holds.
    pub content: Content,
    pub(crate) style: Style,
    /// A tag that is not one of YAML's own, such as `!Ref`.
    pub(crate) tag: Option<String>,
    pub(crate) is_alias: bool,
    /// Where a scalar or an alias ends, or where a closing bracket stands.
    pub(crate) end: Marker,
    /// The entries of a mapping as they stand in the text, if one of them is `<<`.
    pub(crate) unmerged: Option<Vec<Entry>>,
}

impl From<Content> for Node {
    fn from(content: Content) -> Self {
        Self { content, style: Style::New, tag: None, is_alias: false, end: Marker::default(), unmerged: None }
    }
}

impl Node {
    /// A new scalar.
    pub fn scalar(kind: Kind, text: impl Into<String>) -> Rc<Self> {
        Rc::new(Content::Scalar(kind, text.into()).into())
    }

    /// A scalar's text, and nothing for a collection.
    pub fn text(&self) -> &str {
        if let Content::Scalar(_, text) = &self.content { text } else { "" }
    }

    /// The entries of a mapping as they stand in the text.
    pub(crate) fn written_entries(&self) -> &[Entry] {
        match (&self.unmerged, &self.content) {
            (Some(entries), _) | (None, Content::Mapping(entries)) => entries,
            _ => &[],
        }
    }

    /// Whether this is a collection with something in it.
    pub(crate) fn has_members(&self) -> bool {
        match &self.content {
            Content::Scalar(..) => false,
            Content::Sequence(items) => !items.is_empty(),
            Content::Mapping(entries) => !entries.is_empty(),
        }
    }

    /// Whether both hold the same data, however it is written. The order of keys counts if `is_ordered`.
    pub(crate) fn is_same(&self, other: &Self, is_ordered: bool) -> bool {
        match (&self.content, &other.content) {
            _ if std::ptr::eq(self, other) => true,
            (Content::Scalar(kind, text), Content::Scalar(other_kind, other_text)) => match (*kind, *other_kind) {
                (Kind::Text | Kind::Timestamp, Kind::Text | Kind::Timestamp) => text == other_text,
                (Kind::Number(left), Kind::Number(right)) if left.is_nan() => right.is_nan(),
                (Kind::Number(left), Kind::Number(right)) if left.abs() > MAX_EXACT_INTEGER => {
                    let is_digits = |text: &str| text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
                    left == right && (text == other_text || !is_digits(text) || !is_digits(other_text))
                }
                (left, right) => left == right,
            },
            (Content::Sequence(left), Content::Sequence(right)) => {
                left.len() == right.len() && left.iter().zip(right).all(|pair| pair.0.is_same(pair.1, is_ordered))
            }
            (Content::Mapping(left), Content::Mapping(right)) if left.len() != right.len() => false,
            (Content::Mapping(left), Content::Mapping(right)) if is_ordered => left
                .iter()
                .zip(right)
                .all(|(left, right)| left.0.text() == right.0.text() && left.1.is_same(&right.1, true)),
            (Content::Mapping(left), Content::Mapping(right)) => {
                let positions = positions_by_key(right);
                left.iter()
                    .all(|(key, value)| positions.get(key.text()).is_some_and(|&at| value.is_same(&right[at].1, false)))
            }
            _ => false,
        }
    }
}

/// Where each key stands among `entries`.
pub(crate) fn positions_by_key(entries: &[Entry]) -> BTreeMap<&str, usize> {
    entries.iter().enumerate().map(|(position, entry)| (entry.0.text(), position)).collect()
}

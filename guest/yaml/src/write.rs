//! From a tree to text. Lines are never folded.

use std::fmt::Write;

use crate::node::{Content, Kind, Node, Style};
use crate::scalar::{can_be_plain, is_special_in_old_yaml, needs_escape, resolve};

/// A key that is longer must follow `?`.
const MAX_IMPLICIT_KEY_BYTES: usize = 1000;

/// Whose habits of quoting to follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    /// The command's: double quotes around text that looks like another kind, and else single ones.
    Yq,
    /// The module `yaml`'s: double quotes, and only where YAML 1.2 needs them.
    Yaml,
    /// The module `js-yaml`'s: single quotes.
    JsYaml,
}

/// How to write.
#[derive(Clone, Copy)]
pub struct Layout {
    /// Whose habits to follow.
    pub flavor: Flavor,
    /// The spaces for each level, of which there must be one at least.
    pub indent: usize,
    /// Whether the items under a key are indented.
    pub indents_sequences: bool,
    /// The quote to use where one is needed, if not the flavor's.
    pub quote: Option<char>,
    /// Whether all text but keys is quoted.
    pub forces_quotes: bool,
}

impl Layout {
    /// A flavor's own defaults.
    pub const fn of(flavor: Flavor) -> Self {
        Self { flavor, indent: 2, indents_sequences: true, quote: None, forces_quotes: false }
    }
}

/// What a value follows. The number is that indicator's or key's column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum After {
    Nothing,
    Key(usize),
    Dash(usize),
}

/// Where a scalar stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Key,
    Value,
    InFlow,
}

pub(crate) struct Writer {
    pub out: String,
    pub layout: Layout,
}

/// A document's text, without `---`.
pub fn write(root: &Node, layout: Layout) -> String {
    let mut writer = Writer { out: String::new(), layout };
    writer.value(root, After::Nothing, true);
    writer.out + "\n"
}

impl Writer {
    pub fn new_line(&mut self, column: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', column));
    }

    /// Writes a value with what parts it from the indicator before it. Text of several lines becomes a block only if
    /// `owns_line`, which says that no comment follows.
    pub fn value(&mut self, node: &Node, after: After, owns_line: bool) {
        let mut gap = if after == After::Nothing { "" } else { " " };
        if let Some(tag) = &node.tag {
            self.out.extend([gap, tag]);
            gap = " ";
        }
        if node.has_members() && node.style != Style::Flow {
            return self.block_collection(node, after);
        }
        let column = self.layout.indent + if let After::Key(column) | After::Dash(column) = after { column } else { 0 };
        match &node.content {
            Content::Scalar(Kind::Null, text) if text.is_empty() && after != After::Nothing => {}
            Content::Scalar(Kind::Text, text) if owns_line && self.suits_block(node) => {
                self.out.push_str(gap);
                self.block_scalar(text, column);
            }
            _ => {
                self.out.push_str(gap);
                self.inline(node, Role::Value);
            }
        }
    }

    fn block_collection(&mut self, node: &Node, after: After) {
        let is_sequence = matches!(node.content, Content::Sequence(_));
        let column = match after {
            After::Nothing => 0,
            After::Key(column) if is_sequence && !self.layout.indents_sequences => column,
            After::Key(column) => column + self.layout.indent,
            After::Dash(column) => column + "- ".len(),
        };
        let mut is_on_line = node.tag.is_none() && !matches!(after, After::Key(_));
        let mut begin = |writer: &mut Self| match std::mem::take(&mut is_on_line) {
            true => writer.out.extend((after != After::Nothing).then_some(' ')),
            false => writer.new_line(column),
        };
        match &node.content {
            Content::Sequence(items) => items.iter().for_each(|item| {
                begin(self);
                self.member(None, item, column);
            }),
            Content::Mapping(entries) => entries.iter().for_each(|(key, value)| {
                begin(self);
                self.member(Some(key), value, column);
            }),
            Content::Scalar(..) => {}
        }
    }

    /// Writes an entry, or with no key an item, that begins at `column`.
    pub fn member(&mut self, key: Option<&Node>, value: &Node, column: usize) {
        let Some(key) = key else {
            self.out.push('-');
            return self.value(value, After::Dash(column), true);
        };
        let start = self.out.len();
        self.inline(key, Role::Key);
        if self.out.len() - start > MAX_IMPLICIT_KEY_BYTES {
            self.out.insert_str(start, "? ");
            self.new_line(column);
        }
        self.out.push(':');
        self.value(value, After::Key(column), true);
    }

    /// Writes a node on one line.
    pub fn inline(&mut self, node: &Node, role: Role) {
        let tagged = |writer: &mut Self, node: &Node| {
            writer.out.extend(node.tag.iter().flat_map(|tag| [tag.as_str(), " "]));
            writer.inline(node, Role::InFlow);
        };
        match &node.content {
            Content::Scalar(Kind::Null, text) if text.is_empty() => self.out.push_str("null"),
            Content::Scalar(Kind::Text, text) => self.text(text, node, role),
            Content::Scalar(_, text) => self.out.push_str(text),
            Content::Sequence(items) => {
                self.out.push('[');
                for (position, item) in items.iter().enumerate() {
                    self.out.push_str(if position > 0 { ", " } else { "" });
                    tagged(self, item);
                }
                self.out.push(']');
            }
            Content::Mapping(entries) => {
                self.out.push('{');
                for (position, (key, value)) in entries.iter().enumerate() {
                    self.out.push_str(if position > 0 { ", " } else { "" });
                    self.inline(key, Role::InFlow);
                    self.out.push_str(": ");
                    tagged(self, value);
                }
                self.out.push('}');
            }
        }
    }

    fn suits_block(&self, node: &Node) -> bool {
        let text = node.text();
        text.contains('\n')
            && !self.layout.forces_quotes
            && matches!(node.style, Style::New | Style::Block)
            && !text.starts_with([' ', '\t', '\n'])
            && !text.chars().any(|character| needs_escape(character) && !matches!(character, '\n' | '\t'))
            && !text.split('\n').any(|line| line.ends_with([' ', '\t']))
    }

    fn block_scalar(&mut self, text: &str, column: usize) {
        let (header, lines) = match text.strip_suffix('\n') {
            None => ("|-", text),
            Some(lines) if lines.ends_with('\n') => ("|+", lines),
            Some(lines) => ("|", lines),
        };
        self.out.push_str(header);
        for line in lines.split('\n') {
            self.new_line(if line.is_empty() { 0 } else { column });
            self.out.push_str(line);
        }
    }

    /// Whether a reader would take the text, without quotes, for something else.
    fn is_ambiguous(&self, text: &str) -> bool {
        match self.layout.flavor {
            Flavor::Yaml => !matches!(resolve(text), Kind::Text | Kind::Timestamp),
            Flavor::JsYaml if matches!(text, "y" | "Y" | "n" | "N") => true,
            Flavor::Yq | Flavor::JsYaml => resolve(text) != Kind::Text || is_special_in_old_yaml(text),
        }
    }

    fn text(&mut self, text: &str, node: &Node, role: Role) {
        let is_ambiguous = node.style != Style::Plain && self.is_ambiguous(text);
        let is_forced = self.layout.forces_quotes && role != Role::Key;
        let quote = match (node.style, self.layout.flavor) {
            _ if text.chars().any(needs_escape) => '"',
            (Style::DoubleQuoted, _) => '"',
            (Style::SingleQuoted, _) => '\'',
            _ if !is_ambiguous && !is_forced && can_be_plain(text, role == Role::InFlow) => {
                return self.out.push_str(text);
            }
            _ if let Some(chosen) = self.layout.quote => chosen,
            (_, Flavor::Yq) if is_ambiguous => '"',
            (_, Flavor::Yaml) if !text.contains('"') || text.contains('\'') => '"',
            _ => '\'',
        };
        self.out.push(quote);
        for character in text.chars() {
            match (quote, character) {
                ('\'', '\'') => self.out.push_str("''"),
                ('"', '"' | '\\') => self.out.extend(['\\', character]),
                (_, '\n') => self.out.push_str("\\n"),
                (_, '\r') => self.out.push_str("\\r"),
                (_, '\t') => self.out.push_str("\\t"),
                (_, ..='\u{ff}') if needs_escape(character) => _ = write!(self.out, "\\x{:02X}", u32::from(character)),
                _ if needs_escape(character) => _ = write!(self.out, "\\u{:04X}", u32::from(character)),
                _ => self.out.push(character),
            }
        }
        self.out.push(quote);
    }
}

//! The syntax of Rust's `regex` crate, which `rg` has. `regex-syntax` reads it.

use regex_automata::util::look::Look;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::Error;
use super::parse::Parser;
use super::tree::{Node, UNBOUNDED};
use crate::set::Set;

/// How deeply a pattern may nest, as `regex-syntax` counts.
const MAX_NESTING: u32 = 200;

/// What `rg` must know of a pattern before it compiles it.
#[derive(Default)]
pub struct RustSyntax {
    /// The names of groups, and their numbers.
    pub names: Vec<(String, usize)>,
    /// Whether it spells out a capital letter.
    pub has_capital: bool,
    /// Whether it spells out a newline outside brackets.
    pub has_newline: bool,
    /// Whether one of its classes may hold a newline.
    pub may_match_newline: bool,
}

fn builder() -> ParserBuilder {
    let mut builder = ParserBuilder::new();
    builder.utf8(false).nest_limit(MAX_NESTING);
    builder
}

impl RustSyntax {
    /// The facts of a pattern.
    ///
    /// # Errors
    /// A message that shows where the pattern is wrong.
    pub fn of(pattern: &str) -> Result<Self, String> {
        let tree = builder().build().parse(pattern).map_err(|error| {
            let message = error.to_string();
            if message.ends_with("not supported") { message + "; -P has them" } else { message }
        })?;
        let (mut facts, mut pending) = (Self { may_match_newline: false, ..Self::guessed(pattern) }, vec![&tree]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                HirKind::Literal(bytes) => facts.has_newline |= bytes.0.contains(&b'\n'),
                HirKind::Class(Class::Unicode(class)) => {
                    facts.may_match_newline |= class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'));
                }
                HirKind::Class(Class::Bytes(_)) => facts.may_match_newline = true,
                HirKind::Capture(group) => {
                    facts.names.extend(group.name.as_ref().map(|name| (name.to_string(), group.index as usize)))
                }
                _ => {}
            }
            pending.extend(node.kind().subs());
        }
        Ok(facts)
    }

    /// The facts of a plain string.
    pub fn literal(text: &str) -> Self {
        Self { has_capital: text.chars().any(char::is_uppercase), has_newline: text.contains('\n'), ..Self::default() }
    }

    /// What can be told of a pattern without parsing it.
    pub fn guessed(mut pattern: &str) -> Self {
        let mut has_capital = false;
        while let Some(next) = pattern.chars().next() {
            has_capital |= next.is_uppercase();
            let closed_by = |close| pattern.find(close).map_or(pattern.len(), |at| at + 1);
            pattern = &pattern[match pattern.as_bytes() {
                [b'\\', b'p' | b'P' | b'x' | b'u', b'{', ..] => closed_by('}'),
                [b'(', b'?', b'P', b'<', ..] => closed_by('>'),
                [b'\\', ..] => pattern.ceil_char_boundary(2),
                _ => next.len_utf8(),
            }..];
        }
        Self { has_capital, may_match_newline: true, ..Self::default() }
    }
}

impl Parser<'_> {
    /// Parses all that is left.
    pub fn rust(&mut self) -> Result<Node, Error> {
        const INVALID: Error = Error("the pattern is not valid");
        let pattern = str::from_utf8(self.rest).map_err(|_| INVALID)?;
        let mut builder = builder();
        builder.case_insensitive(self.switches.ignore_case).multi_line(self.switches.multiline);
        let tree = builder.build().parse(pattern).map_err(|_| INVALID)?;
        self.groups += tree.properties().explicit_captures_len();
        Ok(self.translate(&tree))
    }

    fn translate(&self, tree: &Hir) -> Node {
        let all = |trees: &[Hir]| trees.iter().map(|tree| self.translate(tree)).collect();
        match tree.kind() {
            HirKind::Empty => Node::EMPTY,
            HirKind::Literal(bytes) => Node::Bytes(bytes.0.to_vec()),
            HirKind::Class(Class::Unicode(class)) => {
                let mut set = Set::default();
                set.add_class(class);
                self.set(set)
            }
            HirKind::Class(Class::Bytes(class)) => {
                let mut set = Set::default();
                class.iter().for_each(|range| set.add(range.start().into(), range.end().into()));
                self.set(set.bytewise(true))
            }
            HirKind::Look(look) => match Look::from_repr(look.as_repr()) {
                Some(Look::Start) => self.edge(true, false),
                Some(Look::End) => self.edge(false, false),
                other => other.map_or(Node::EMPTY, Node::Look),
            },
            HirKind::Repetition(repetition) => Node::Repeat {
                body: Box::new(self.translate(&repetition.sub)),
                min: repetition.min,
                max: repetition.max.unwrap_or(UNBOUNDED),
                greedy: repetition.greedy,
            },
            HirKind::Capture(group) => {
                // A group that can never match may have been dropped, and then the last has no place.
                let (number, body) = (self.earlier_groups + group.index as usize, self.translate(&group.sub));
                if number <= self.groups { Node::Group(number, Box::new(body)) } else { body }
            }
            HirKind::Concat(trees) => Node::sequence(all(trees)),
            HirKind::Alternation(trees) => Node::choice(all(trees)),
        }
    }
}

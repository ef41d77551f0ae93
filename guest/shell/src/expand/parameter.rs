//! Parameter expansion: finding what a parameter holds, and adding it to a word.

use std::rc::Rc;

use bstr::ByteSlice;

use super::{Context, Pieces, Purpose, Span};
use crate::interpreter::{Interpreter, Result};
use crate::state::options::NOUNSET;
use crate::state::{Attributes, DYNAMIC_NAMES, Key, MAX_REFERENCES, Place, Text, Value, text};
use crate::syntax::{Operation, Parameter, Part, Word, name_length};

/// What a parameter names.
pub enum Source {
    /// `@`, or with `true` `*`.
    Arguments(bool),
    Special(String),
    Variable(Place<'static>),
}

/// What a parameter holds.
pub enum Content {
    Unset,
    One(Text),
    /// Items, and whether they were asked for with `*`.
    Many(Vec<Text>, bool),
}

impl Content {
    pub fn map(self, mut change: impl FnMut(&Text) -> Result<Text>) -> Result<Self> {
        Ok(match self {
            Self::Unset => Self::Unset,
            Self::One(value) => Self::One(change(&value)?),
            Self::Many(items, star) => Self::Many(items.iter().map(change).collect::<Result<_>>()?, star),
        })
    }
}

fn owned(place: Place) -> Source {
    Source::Variable(Place { name: place.name.into_owned().into(), level: place.level, key: place.key })
}

fn joined(items: &[Text], separator: &[u8]) -> Content {
    Content::One(text(bstr::join(separator, items.iter().map(|item| &**item))))
}

fn special_source(name: &str) -> Source {
    if matches!(name, "@" | "*") { Source::Arguments(name == "*") } else { Source::Special(name.into()) }
}

impl Interpreter {
    /// Adds `$name`.
    pub(super) fn push_variable(&mut self, name: &str, context: Context, pieces: &mut Pieces) -> Result {
        let content = match self.variables.get(name) {
            None if matches!(name, "@" | "*") => self.content(&special_source(name)),
            Some(variable) if variable.attributes.has(Attributes::REFERENCE) => {
                let source = owned(self.place(name)?);
                self.content(&source)
            }
            _ => self.scalar(name)?.map_or(Content::Unset, Content::One),
        };
        if matches!(content, Content::Unset) && self.options.has(NOUNSET) {
            let sign = if name_length(name.as_bytes()) == 0 { "$" } else { "" };
            return self.fatal(format_args!("{sign}{name}: unbound variable"));
        }
        self.push_content(&content, context, pieces);
        Ok(())
    }

    fn push_content(&self, content: &Content, context: Context, pieces: &mut Pieces) {
        let (items, star) = match content {
            Content::Unset => return,
            Content::One(value) => return pieces.push_value(value, context.span()),
            Content::Many(items, star) => (items, *star),
        };
        let separators = self.separators();
        let joiner = match (pieces.purpose, context) {
            (Purpose::Fields, Context::Quoted) => star.then_some(separators.first()),
            (Purpose::Fields, _) => Some(separators.first()).filter(|first| !first.is_empty()),
            _ => Some(if star { separators.first() } else { b" " }),
        };
        pieces.list_was_empty |= items.is_empty() && !star;
        for (index, item) in items.iter().enumerate() {
            match joiner {
                _ if index == 0 => {}
                Some(joiner) => pieces.push_value(joiner, context.span()),
                None => pieces.push(b"", Span::Break),
            }
            if context == Context::Quoted {
                pieces.push(item, Span::Quoted)
            } else {
                pieces.push_value(item, Span::Expanded)
            }
        }
    }

    /// Expands and evaluates a subscript of the variable at `place`.
    pub async fn key(&mut self, place: &Place<'_>, subscript: &Word) -> Result<Key> {
        match subscript.source.as_slice() {
            all @ (b"@" | b"*") => Ok(Key::All(all == b"*")),
            _ if self.is_associative(place) => self.expand_verbatim(&subscript.parts).await.map(Key::Name),
            _ => self.evaluate(&subscript.parts).await.map(Key::Index),
        }
    }

    pub(super) fn content(&mut self, source: &Source) -> Content {
        match source {
            Source::Arguments(star) => Content::Many(self.arguments.iter().cloned().collect(), *star),
            Source::Special(name) => self.special_parameter(name).map_or(Content::Unset, Content::One),
            Source::Variable(place @ Place { key: Key::All(star), .. }) => {
                Content::Many(self.whole(place).values(), *star)
            }
            Source::Variable(place) => self.read(place).map_or(Content::Unset, Content::One),
        }
    }

    fn exists(&mut self, source: &Source) -> bool {
        matches!(source, Source::Variable(place) if self.variable(place).is_some())
    }

    /// All that the variable at `place` holds.
    pub(super) fn whole(&mut self, place: &Place) -> Value {
        self.variable(place).unwrap_or_default().value
    }

    async fn source(&mut self, parameter: &Parameter) -> Result<Source> {
        let name = &parameter.name;
        let source = if name_length(name.as_bytes()) == 0 {
            special_source(name)
        } else if parameter.indirect && parameter.subscript.is_none() && self.is_reference(name) {
            // The last reference of a chain holds the name that the chain stands for.
            let next =
                |name: &String| Some(self.variables.value(name)?.to_string()).filter(|next| self.is_reference(next));
            let last = std::iter::successors(Some(name.clone()), next).take(MAX_REFERENCES).last().unwrap_or_default();
            return Ok(owned(self.direct_place(&last)));
        } else {
            let mut place = self.place(name)?;
            if let Some(subscript) = &parameter.subscript {
                place.key = self.key(&place, subscript).await?;
            }
            owned(place)
        };
        if !parameter.indirect {
            return Ok(source);
        }
        let target = match (self.content(&source), &source) {
            (Content::One(target), _) => target,
            (Content::Many(items, _), _) if !items.is_empty() => {
                text(bstr::join(" ", items.iter().map(|item| &**item)))
            }
            (_, Source::Variable(place)) if self.variable(place).is_none() => {
                return self.discard(format_args!("{name}: invalid indirect expansion"));
            }
            _ => return Ok(Source::Special(String::new())),
        };
        match target.as_slice() {
            [b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!'] => Ok(special_source(&target.to_str_lossy())),
            [_, ..] if target.iter().all(u8::is_ascii_digit) => Ok(special_source(&target.to_str_lossy())),
            _ => match self.parse_place(&target)? {
                Some(place) => Ok(owned(place)),
                None => self.discard(format_args!("{target}: invalid variable name")),
            },
        }
    }

    /// Whether `name` was declared with `-n`.
    pub fn is_reference(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|variable| variable.attributes.has(Attributes::REFERENCE))
    }

    /// Adds `${…}`.
    pub(super) async fn expand_parameter(
        &mut self,
        parameter: &Parameter,
        context: Context,
        pieces: &mut Pieces,
    ) -> Result {
        let source = self.source(parameter).await?;
        let count = |count: usize| Content::One(text(count.to_string()));
        let content = match (&parameter.operation, &source) {
            (Operation::Names(false), _) => Content::Many(self.names_with_prefix(&parameter.name), false),
            (Operation::Names(true), _) => joined(&self.names_with_prefix(&parameter.name), self.separators().first()),
            (Operation::Keys, Source::Variable(place @ Place { key: Key::All(true), .. }))
                if context != Context::Quoted && self.separators().first().is_empty() =>
            {
                joined(&self.whole(place).keys(), b" ")
            }
            (Operation::Keys, Source::Variable(place)) => {
                Content::Many(self.whole(place).keys(), place.key == Key::All(true))
            }
            (Operation::Length, Source::Arguments(_)) => count(self.arguments.len()),
            (Operation::Length, Source::Variable(place @ Place { key: Key::All(_), .. })) => {
                if self.options.has(NOUNSET) && !self.variable(place).is_some_and(|variable| variable.is_assigned()) {
                    return self.discard(format_args!("{}: unbound variable", shown(parameter)));
                }
                count(self.whole(place).len())
            }
            (
                Operation::Slice { offset, length },
                Source::Arguments(_) | Source::Variable(Place { key: Key::All(_), .. }),
            ) => Box::pin(self.slice_list(&source, offset, length.as_deref())).await?,
            (Operation::Fallback { sign, colon, word }, _) => {
                match Box::pin(self.fall_back(parameter, &source, (*sign, *colon, word), context, pieces)).await? {
                    Some(content) => content,
                    None => return Ok(()),
                }
            }
            (operation, _) => match (self.content(&source), operation) {
                (Content::Unset, Operation::Length) if parameter.subscript.is_some() && self.exists(&source) => {
                    count(0)
                }
                (Content::Unset, _) if self.options.has(NOUNSET) => {
                    return self.fatal(format_args!("{}: unbound variable", shown(parameter)));
                }
                (content, Operation::None) => content,
                (Content::One(value), Operation::Length) => {
                    count(if self.counts_bytes(&value) { value.len() } else { value.chars().count() })
                }
                (_, Operation::Length) => count(0),
                (content, operation) => Box::pin(self.operate(operation, &source, content)).await?,
            },
        };
        self.push_content(&content, context, pieces);
        Ok(())
    }

    /// `${name-word}` and its like. It gives what to add, unless it has added the word.
    async fn fall_back(
        &mut self,
        parameter: &Parameter,
        source: &Source,
        (sign, colon, word): (u8, bool, &[Part]),
        context: Context,
        pieces: &mut Pieces,
    ) -> Result<Option<Content>> {
        let content = self.content(source);
        let is_missing = match &content {
            Content::Unset => true,
            Content::One(value) => colon && value.is_empty(),
            Content::Many(items, star) => {
                let joins_to_nothing = *star && context == Context::Quoted && self.separators().first().is_empty();
                items.is_empty()
                    || (colon && (items.len() == 1 || joins_to_nothing) && items.iter().all(|item| item.is_empty()))
            }
        };
        let inner = if context == Context::Quoted { Context::Quoted } else { Context::Operand };
        match (sign, is_missing, source) {
            (b'+', false, _) | (b'-', true, _) => {
                let list_was_empty = pieces.list_was_empty;
                self.expand_parts(word, inner, pieces).await?;
                pieces.list_was_empty = list_was_empty;
                Ok(None)
            }
            (b'=', true, Source::Variable(place)) => {
                let value = self.expand_for(word, inner, Purpose::Text).await?.text;
                self.write(place, value.into(), false)?;
                Ok(Some(self.content(source)))
            }
            (b'=', true, _) => self.discard(format_args!("${}: cannot assign in this way", parameter.name)),
            (b'?', true, _) => {
                let message = match (word, colon) {
                    ([], true) => "parameter null or not set".into(),
                    ([], false) => "parameter not set".into(),
                    _ => self.expand_text(word).await?,
                };
                self.fatal(format_args!("{}: {message}", shown(parameter)))
            }
            _ => Ok(Some(content)),
        }
    }

    /// The names of the variables that are set and start with `prefix`.
    pub fn names_with_prefix(&self, prefix: &str) -> Vec<Text> {
        let set = self.variables.listed(None).into_iter().filter(|(_, variable)| variable.is_assigned());
        let mut names: Vec<Rc<str>> = set.map(|(name, _)| name).chain(DYNAMIC_NAMES.map(Rc::from)).collect();
        names.sort();
        names.dedup();
        names.iter().filter(|name| name.starts_with(prefix)).map(|name| text(&**name)).collect()
    }
}

fn shown(parameter: &Parameter) -> String {
    let subscript = parameter.subscript.as_ref().map(|word| format!("[{}]", word.source)).unwrap_or_default();
    format!("{}{}{subscript}", if parameter.indirect { "!" } else { "" }, parameter.name)
}

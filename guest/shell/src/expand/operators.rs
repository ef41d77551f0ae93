//! What `${…}` does to a value: trimming, replacing, slicing and transforming.

use bstr::{BString, ByteSlice};
use sandkeep_pattern::{Glob, GlobOptions, character_length};

use super::parameter::{Content, Source};
use super::{Context, Purpose, Span};
use crate::escapes::{self, Dialect};
use crate::interpreter::{Interpreter, Result};
use crate::quoting;
use crate::state::options::{EXTGLOB, NOCASEMATCH, PATSUB_REPLACEMENT};
use crate::state::{Key, Text, Value, text};
use crate::syntax::{Operation, Part, ReplaceScope};

/// Raises (`^`), lowers (`,`) or swaps (`~`) the case of the first or of all characters, where they match `only`.
pub fn change_case(value: &[u8], sign: u8, all: bool, only: Option<&Glob>) -> BString {
    let mut result = Vec::with_capacity(value.len());
    for (start, end, character) in value.char_indices() {
        let bytes = &value[start..end];
        let raises = sign == b'^' || (sign == b'~' && character.is_lowercase());
        let changed = if raises { single(character.to_uppercase()) } else { single(character.to_lowercase()) };
        let applies = (all || start == 0) && only.is_none_or(|glob| glob.is_match(bytes));
        match changed.filter(|changed| applies && *changed != character) {
            Some(changed) => result.extend_from_slice(changed.encode_utf8(&mut [0; 4]).as_bytes()),
            None => result.extend_from_slice(bytes),
        }
    }
    result.into()
}

fn single(mut characters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if characters.len() == 1 { characters.next() } else { None }
}

/// Replaces matches with `segments`, between which the matched text goes.
fn replace(value: &[u8], glob: &Glob, scope: ReplaceScope, segments: &[Vec<u8>]) -> Result<Text> {
    let (mut result, mut done) = (Vec::new(), 0);
    loop {
        sandkeep_runtime::poll()?;
        let found = match scope {
            ReplaceScope::Prefix => glob.longest_prefix(value).map(|length| 0..length),
            ReplaceScope::Suffix => glob.longest_suffix(value).map(|length| value.len() - length..value.len()),
            _ if glob.literal() == Some(b"") => None,
            _ => glob.find_at(value, done),
        };
        let Some(found) = found else { break };
        result.extend_from_slice(&value[done..found.start]);
        for (index, segment) in segments.iter().enumerate() {
            result.extend_from_slice(if index > 0 { &value[found.clone()] } else { b"" });
            result.extend_from_slice(segment);
        }
        done = found.end;
        if found.is_empty() && done < value.len() {
            done += character_length(&value[done..]);
            result.extend_from_slice(&value[found.end..done]);
        }
        if scope != ReplaceScope::All || done == value.len() {
            break;
        }
    }
    result.extend_from_slice(&value[done..]);
    Ok(text(result))
}

impl Interpreter {
    async fn glob(&mut self, pattern: &[Part], extglob: bool) -> Result<Glob> {
        let pattern = self.expand_for(pattern, Context::Word, Purpose::Pattern).await?.pattern(Glob::escape_into);
        Ok(Glob::new(&pattern, GlobOptions { extglob, ignore_case: false, is_bytewise: self.is_bytewise() }))
    }

    /// The pattern of `${name/…}`, whose anchor may come from an expansion.
    async fn anchored_glob(&mut self, pattern: &[Part], scope: ReplaceScope) -> Result<(Glob, ReplaceScope)> {
        let pieces = self.expand_for(pattern, Context::Word, Purpose::Pattern).await?;
        let (scope, start) = match (scope, pieces.spans().next()) {
            (ReplaceScope::First, Some(([b'#', ..], Span::Expanded))) => (ReplaceScope::Prefix, 1),
            (ReplaceScope::First, Some(([b'%', ..], Span::Expanded))) => (ReplaceScope::Suffix, 1),
            _ => (scope, 0),
        };
        let options = GlobOptions {
            extglob: self.options.has(EXTGLOB),
            ignore_case: self.options.has(NOCASEMATCH),
            is_bytewise: self.is_bytewise(),
        };
        Ok((Glob::new(&pieces.pattern(Glob::escape_into)[start..], options), scope))
    }

    /// A replacement's text, split at each unquoted `&`.
    async fn replacement(&mut self, parts: &[Part]) -> Result<Vec<Vec<u8>>> {
        let pieces = self.expand_for(parts, Context::Word, Purpose::Pattern).await?;
        let (mut segments, mut segment) = (Vec::new(), Vec::new());
        for (bytes, span) in pieces.spans() {
            let is_special = span != Span::Quoted && self.options.has(PATSUB_REPLACEMENT);
            let mut bytes = bytes.iter().copied().peekable();
            while let Some(byte) = bytes.next() {
                match byte {
                    b'&' if is_special => segments.push(std::mem::take(&mut segment)),
                    b'\\' if is_special => segment.push(bytes.next_if(|next| b"&\\".contains(next)).unwrap_or(byte)),
                    _ => segment.push(byte),
                }
            }
        }
        segments.push(segment);
        Ok(segments)
    }

    pub(super) async fn operate(
        &mut self,
        operation: &Operation,
        source: &Source,
        content: Content,
    ) -> Result<Content> {
        match operation {
            Operation::Transform(letter) => self.transform(*letter, source, content),
            _ if matches!(content, Content::Unset) => Ok(content),
            Operation::Trim { suffix, longest, pattern } => {
                let glob = self.glob(pattern, self.options.has(EXTGLOB)).await?;
                content.map(|value| {
                    sandkeep_runtime::poll()?;
                    let length = match (suffix, longest) {
                        (false, false) => glob.shortest_prefix(value),
                        (false, true) => glob.longest_prefix(value),
                        (true, false) => glob.shortest_suffix(value),
                        (true, true) => glob.longest_suffix(value),
                    };
                    let rest =
                        |length: usize| text(if *suffix { &value[..value.len() - length] } else { &value[length..] });
                    Ok(length.map_or_else(|| value.clone(), rest))
                })
            }
            Operation::Replace { scope, pattern, replacement } => {
                let (glob, scope) = self.anchored_glob(pattern, *scope).await?;
                let segments = self.replacement(replacement).await?;
                content.map(|value| replace(value, &glob, scope, &segments))
            }
            Operation::Case { sign, all, pattern } => {
                let glob = if pattern.is_empty() { None } else { Some(self.glob(pattern, true).await?) };
                content.map(|value| Ok(text(change_case(value, *sign, *all, glob.as_ref()))))
            }
            Operation::Slice { offset, length } => {
                let (offset, length) = self.bounds(offset, length.as_deref()).await?;
                content.map(|value| self.slice_text(value, offset, length))
            }
            _ => Ok(content),
        }
    }

    async fn bounds(&mut self, offset: &[Part], length: Option<&[Part]>) -> Result<(i64, Option<i64>)> {
        let offset = self.evaluate(offset).await?;
        Ok((offset, if let Some(length) = length { Some(self.evaluate(length).await?) } else { None }))
    }

    fn slice_text(&mut self, value: &[u8], offset: i64, length: Option<i64>) -> Result<Text> {
        // A slice that is counted from the start needs no look at what follows it.
        let reach = length.filter(|length| *length >= 0 && offset >= 0).map(|length| offset.saturating_add(length));
        let head = reach.and_then(|reach| value.get(..usize::try_from(reach).ok()?)).filter(|head| head.is_ascii());
        let value = head.unwrap_or(value);
        let is_bytes = head.is_some() || self.counts_bytes(value);
        let count = if is_bytes { value.len() } else { value.chars().count() } as i64;
        let start = if offset < 0 { count + offset } else { offset };
        if !(0..=count).contains(&start) {
            return Ok(Text::default());
        }
        let end = match length {
            Some(length @ ..0) if count + length < start => {
                return self.discard(format_args!("{length}: substring expression < 0"));
            }
            Some(length @ ..0) => count + length,
            _ => start.saturating_add(length.unwrap_or(count)).min(count),
        };
        let index = |position: i64| match position as usize {
            position if is_bytes => position,
            position => value.char_indices().nth(position).map_or(value.len(), |(index, ..)| index),
        };
        Ok(text(&value[index(start)..index(end)]))
    }

    /// `${@:offset:length}` and `${name[@]:offset:length}`.
    pub(super) async fn slice_list(
        &mut self,
        source: &Source,
        offset: &[Part],
        length: Option<&[Part]>,
    ) -> Result<Content> {
        let (offset, length) = self.bounds(offset, length).await?;
        let (value, star) = match source {
            Source::Variable(place) => (self.whole(place), place.key == Key::All(true)),
            _ => (Value::Unset, matches!(source, Source::Arguments(true))),
        };
        if let Value::Scalar(value) = &value {
            return self.slice_text(value, offset, length).map(Content::One);
        }
        let is_arguments = matches!(source, Source::Arguments(_));
        // Both the arguments and the values of an associative array are counted from one.
        let end = if is_arguments {
            self.arguments.len() as i64 + 1
        } else {
            value.end().saturating_add(matches!(value, Value::Associative(_)).into())
        };
        let start = if offset < 0 { end + offset } else { offset };
        if !(0..=end).contains(&start) {
            return Ok(Content::Many(Vec::new(), star));
        }
        let count = match length {
            Some(length @ ..0) => return self.discard(format_args!("{length}: substring expression < 0")),
            _ => length.and_then(|length| usize::try_from(length).ok()).unwrap_or(usize::MAX),
        };
        let items = match &value {
            Value::Indexed(items) => items.range(start..).take(count).map(|(_, item)| item.clone()).collect(),
            _ if is_arguments => {
                let all = std::iter::once(&self.script_name).chain(self.arguments.iter());
                all.skip(start as usize).take(count).cloned().collect()
            }
            _ => value.values().into_iter().skip((start as usize).saturating_sub(1)).take(count).collect(),
        };
        Ok(Content::Many(items, star))
    }

    fn transform(&mut self, letter: u8, source: &Source, content: Content) -> Result<Content> {
        let (name, variable) = match source {
            Source::Variable(place) => (&*place.name, self.variable(place)),
            _ => ("", None),
        };
        let words = |line: String, star: bool| Content::Many(line.splitn(3, ' ').map(text).collect(), star);
        match (letter, content, variable) {
            (b'a', content @ Content::Many(..), variable)
                if variable.as_ref().is_none_or(|found| found.value.len() > 0) =>
            {
                let letters = text(variable.unwrap_or_default().letters());
                content.map(|_| Ok(letters.clone()))
            }
            (b'a', _, variable) => Ok(Content::One(text(variable.unwrap_or_default().letters()))),
            (b'A', Content::Many(_, star), Some(variable)) if variable.value.is_array() => {
                Ok(words(variable.declaration(name, quoting::single), star))
            }
            (b'A', Content::Many(items, star), None) if !items.is_empty() => {
                let items: Vec<_> = items.iter().map(|item| quoting::single(item)).collect();
                Ok(words(format!("set -- {}", items.join(" ")), star))
            }
            (b'A', content, Some(variable)) => {
                let value = if let Content::One(value) = &content { Some(value) } else { variable.value.first() };
                let value = value.map(|value| format!("={}", quoting::single(value)));
                Ok(match (variable.letters().as_str(), value) {
                    ("", None) => Content::Unset,
                    ("", Some(value)) => Content::One(text(format!("{name}{value}"))),
                    (letters, value) => {
                        Content::One(text(format!("declare -{letters} {name}{}", value.unwrap_or_default())))
                    }
                })
            }
            (b'A', ..) => Ok(Content::Unset),
            (b'K' | b'k', Content::Many(items, star), Some(variable)) if variable.value.is_array() => {
                let pairs = variable.value.keys().into_iter().zip(items);
                if letter == b'k' {
                    return Ok(Content::Many(pairs.flat_map(|(key, value)| [key, value]).collect(), star));
                }
                let line: String =
                    pairs.map(|(key, value)| format!("{} {} ", quoting::key(&key), quoting::double(&value))).collect();
                Ok(Content::One(text(if matches!(variable.value, Value::Indexed(_)) {
                    line.trim_end()
                } else {
                    &line
                })))
            }
            (_, content, _) => content.map(|value| {
                Ok(match letter {
                    b'E' => text(escapes::decode_string(value, Dialect::DollarQuotes)),
                    b'P' => text(self.expand_prompt(value)?),
                    b'U' | b'u' => text(change_case(value, b'^', letter == b'U', None)),
                    b'L' => text(change_case(value, b',', true, None)),
                    _ => text(quoting::single(value)),
                })
            }),
        }
    }
}

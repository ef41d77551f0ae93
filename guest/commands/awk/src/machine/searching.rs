//! The built-in functions that take a regular expression.

use std::ops::Range;

use sandkeep_command::short_bytes;
use sandkeep_pattern::{Captures, Regex};

use super::Machine;
use super::builtins::Arguments;
use super::operands::Place;
use crate::array::{Key, SharedArray};
use crate::bytecode::{Target, slot};
use crate::fault::{Result, fail};
use crate::patterns::matches;
use crate::splitter::{Splitter, unquote};
use crate::text::{Text, check_length};
use crate::value::Value;

/// Adds the replacement of `sub` or `gsub`, in which `&` is the match.
fn expand(mut replacement: &[u8], matched: &[u8], output: &mut Vec<u8>) -> Result {
    loop {
        let (piece, used): (&[u8], usize) = match replacement {
            [] => return Ok(()),
            [b'\\', b'\\', b'\\', b'&', ..] => (b"\\&", 4),
            [b'\\', b'\\', b'\\', b'\\', ..] => (b"\\\\", 4),
            [b'\\', b'\\', b'&', ..] => (b"\\", 2),
            [b'\\', b'&', ..] => (b"&", 2),
            [b'&', ..] => (matched, 1),
            [_, rest @ ..] => {
                let length = 1 + rest.iter().take_while(|byte| !b"\\&".contains(byte)).count();
                (&replacement[..length], length)
            }
        };
        check_length(output.len() + piece.len())?;
        short_bytes::extend(output, piece);
        replacement = &replacement[used..];
    }
}

/// Adds the replacement of `gensub`, in which `\1` is a group.
fn expand_groups(mut replacement: &[u8], text: &[u8], captures: &Captures, output: &mut Vec<u8>) -> Result {
    let group = |number: u8| captures.get(number.into()).map_or(&[][..], |span| &text[span]);
    loop {
        let (piece, rest) = match replacement {
            [] => return Ok(()),
            [b'\\', digit @ b'0'..=b'9', rest @ ..] => (group(digit - b'0'), rest),
            [b'&', rest @ ..] => (group(0), rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (std::slice::from_ref(byte), rest),
        };
        check_length(output.len() + piece.len())?;
        short_bytes::extend(output, piece);
        replacement = rest;
    }
}

/// Copies `text` to `output` with each of `spans` replaced, and counts them.
fn rewrite(
    text: &[u8],
    spans: impl Iterator<Item = Range<usize>>,
    output: &mut Vec<u8>,
    mut replace: impl FnMut(Range<usize>, &mut Vec<u8>) -> Result,
) -> Result<usize> {
    let (mut copied, mut count) = (0, 0);
    output.clear();
    for span in spans {
        short_bytes::extend_by_part(output, text, copied..span.start);
        (copied, count) = (span.end, count + 1);
        replace(span, output)?;
    }
    short_bytes::extend(output, &text[copied..]);
    Ok(count)
}

impl Machine<'_> {
    fn regex_at(&mut self, arguments: Arguments, position: usize) -> Result<Regex> {
        let source = self.text_at(arguments, position);
        self.patterns.get(&source)
    }

    /// The array that a function is to fill, emptied.
    fn emptied_array_at(&self, arguments: Arguments, position: usize) -> Option<SharedArray> {
        let array = self.argument_at(arguments, position)?.as_array()?;
        array.borrow_mut().clear();
        Some(array.clone())
    }

    /// `sub` and `gsub`.
    pub(super) fn substitute(&mut self, target: Target, all: bool) -> Result {
        let place = self.place(target)?;
        let (replacement, source, subject) = (self.pop_text(), self.pop_text(), self.load(&place)?);
        let (regex, text) = (self.patterns.get_at(self.counter, &source)?, self.text(&subject));
        let mut spans = matches(&regex, &text).take(if all { usize::MAX } else { 1 }).peekable();
        let is_plain = !replacement.iter().any(|byte| matches!(byte, b'&' | b'\\'));
        let count = match spans.peek() {
            None => 0,
            Some(_) if is_plain => rewrite(&text, spans, &mut self.scratch, |_, output| {
                check_length(output.len() + replacement.len()).map(|()| short_bytes::extend(output, &replacement))
            })?,
            Some(_) => {
                rewrite(&text, spans, &mut self.scratch, |span, output| expand(&replacement, &text[span], output))?
            }
        };
        self.charge(text.len());
        if count > 0 {
            self.charge(self.scratch.len());
            let changed = self.scratch[..].into();
            self.store(
                &place,
                if let Value::Regex(_) = subject { Value::Regex(changed) } else { Value::String(changed) },
            )?;
        } else if let Place::Field(index @ 1..) = place {
            self.record.reach(index)?;
        }
        self.stack.push(count.into());
        Ok(())
    }

    /// `gensub`.
    pub(super) fn replace(&mut self, arguments: Arguments) -> Result<Value> {
        let (regex, replacement) = (self.regex_at(arguments, 0)?, self.text_at(arguments, 1));
        let subject = self.argument_at(arguments, 3).cloned().map_or_else(|| self.record.get(0), Ok)?;
        let text = self.text(&subject);
        let (skipped, taken) = match self.text_at(arguments, 2).first() {
            Some(b'g' | b'G') => (0, usize::MAX),
            _ => ((self.number_at(arguments, 2).unwrap_or(1.0) as usize).saturating_sub(1), 1),
        };
        let mut captures = Captures::default();
        rewrite(&text, matches(&regex, &text).skip(skipped).take(taken), &mut self.scratch, |span, output| {
            regex.captures_into(&text, span.start, 9, &mut captures);
            expand_groups(&replacement, &text, &captures, output)
        })?;
        self.charge(text.len() + self.scratch.len());
        Ok(Value::String(self.scratch[..].into()))
    }

    /// `match`.
    pub(super) fn find_match(&mut self, arguments: Arguments) -> Result<Value> {
        let (text, regex) = (self.text_at(arguments, 0), self.regex_at(arguments, 1)?);
        let encoding = self.modes.encoding.narrowed(&text);
        let measure = |span: Range<usize>| -> [Value; 2] {
            [(encoding.count(&text[..span.start]) + 1).into(), encoding.count(&text[span]).into()]
        };
        let found = regex.find_at(&text, 0);
        if let Some(array) = self.emptied_array_at(arguments, 2)
            && let Some(captures) = found.as_ref().and_then(|found| regex.captures_at(&text, found.start))
        {
            let (mut array, separator) = (array.borrow_mut(), self.text(&self.stack[slot::SUBSEP]));
            for (group, span) in (0u32..).zip(captures.iter()).filter_map(|(group, span)| Some((group, span?))) {
                array.set(Key::Index(group), Value::Input(text[span.clone()].into()));
                for (name, value) in ["start", "length"].into_iter().zip(measure(span)) {
                    array.set(Key::Name(&[group.to_string().as_bytes(), &separator, name.as_bytes()].concat()), value);
                }
            }
        }
        [self.stack[slot::RSTART], self.stack[slot::RLENGTH]] = found.map_or([0.0, -1.0].map(Value::Number), measure);
        self.charge(text.len());
        Ok(self.stack[slot::RSTART].clone())
    }

    /// `split` and `patsplit`.
    pub(super) fn split(&mut self, arguments: Arguments, by_content: bool) -> Result<usize> {
        let separator =
            self.argument_at(arguments, 2).unwrap_or(&self.stack[if by_content { slot::FPAT } else { slot::FS }]);
        let (is_regex, source) = (matches!(separator, Value::Regex(_)), self.text(separator));
        let splitter = match arguments.count {
            _ if by_content => Splitter::Content(self.patterns.get(&source)?),
            2 if self.modes.csv => Splitter::Csv,
            _ if is_regex && !source.is_empty() => Splitter::Separator(self.patterns.get(&source)?),
            _ => Splitter::separator(&source, false, self.modes.encoding, &mut self.patterns)?,
        };
        let (text, mut fields) = (self.text_at(arguments, 0), std::mem::take(&mut self.parts));
        fields.reset();
        splitter.split(&text, &mut fields, usize::MAX);
        self.charge(text.len() + 8 * fields.spans.len());
        let Some(parts) = self.emptied_array_at(arguments, 1) else { fail!("split: second argument is not an array") };
        if let Some(separators) = self.emptied_array_at(arguments, 3) {
            if SharedArray::ptr_eq(&parts, &separators) {
                fail!("split: cannot use the same array for second and fourth args");
            }
            let ends = std::iter::once(0).chain(fields.spans.iter().map(|span| span.end));
            let starts = fields.spans.iter().map(|span| span.start).chain([text.len()]);
            for (index, (from, to)) in ends.zip(starts).enumerate() {
                let is_outer = index == 0 || index == fields.spans.len();
                if from < to || !is_outer || (by_content && !text.is_empty()) {
                    separators.borrow_mut().set(Key::Index(index as u32), Value::Input(text[from..to].into()));
                }
            }
        }
        parts.borrow_mut().fill(fields.spans.iter().map(|span| match splitter {
            Splitter::Csv if let Some(content) = unquote(&text[span.clone()]) => Value::Input(content.into()),
            _ => Value::Input(Text::part(&text, span.clone())),
        }));
        self.parts = fields;
        Ok(self.parts.spans.len())
    }
}

//! Words: quoting and substitutions.

use std::rc::Rc;

use super::parser::{Parser, Result, SyntaxError, is_metacharacter};
use super::{List, Part, Word, name_length};
use crate::escapes::{self, Dialect};

/// Where a word stands, which decides what ends it and which quotes count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Among a command's arguments.
    Plain,
    /// After `=~`, where parentheses and `|` are part of the word.
    Regex,
    /// The whole text, blanks and all.
    Whole,
    Subscript,
    /// Inside `${…}`, up to one of these bytes.
    Operand(&'static [u8]),
    /// The fallback of a `${…}` that stands in double quotes.
    QuotedOperand,
    DoubleQuotes,
    Document,
    /// An expression, up to one of these bytes.
    Arithmetic(&'static [u8]),
}

impl Mode {
    fn is_quoted(self) -> bool {
        matches!(self, Self::QuotedOperand | Self::DoubleQuotes | Self::Document | Self::Arithmetic(_))
    }

    fn ends_at(self, byte: u8) -> bool {
        match self {
            Self::Plain => is_metacharacter(byte),
            Self::Regex => is_metacharacter(byte) && !matches!(byte, b'(' | b'|'),
            Self::Whole | Self::Document => false,
            Self::Subscript => byte == b']',
            Self::Operand(ends) | Self::Arithmetic(ends) => ends.contains(&byte),
            Self::QuotedOperand => byte == b'}',
            Self::DoubleQuotes => byte == b'"',
        }
    }

    /// The byte that the word still needs if the text ends.
    fn closer(self) -> Option<u8> {
        match self {
            Self::Plain | Self::Regex | Self::Whole | Self::Document => None,
            Self::Subscript => Some(b']'),
            Self::Operand(ends) | Self::Arithmetic(ends) => ends.last().copied(),
            Self::QuotedOperand => Some(b'}'),
            Self::DoubleQuotes => Some(b'"'),
        }
    }

    /// The byte that closes what `byte` opens. Until it comes, nothing ends the word.
    fn opens(self, byte: u8) -> Option<u8> {
        match (self, byte) {
            (Self::Plain | Self::Regex | Self::Arithmetic(_), b'(') => Some(b')'),
            (Self::Subscript | Self::Arithmetic(b"]"), b'[') => Some(b']'),
            (Self::Arithmetic(b":}"), b'?') => Some(b':'),
            (Self::QuotedOperand, b'\'') => Some(b'\''),
            _ => None,
        }
    }

    fn escapes(self, byte: u8) -> bool {
        match byte {
            b'$' | b'`' | b'\\' => true,
            b'"' => self != Self::Document,
            b'}' if self == Self::QuotedOperand => true,
            _ => !self.is_quoted(),
        }
    }
}

fn push_literal(parts: &mut Vec<Part>, byte: u8) {
    match parts.last_mut() {
        Some(Part::Literal(text)) => text.push(byte),
        _ => parts.push(Part::Literal(vec![byte])),
    }
}

impl Parser {
    /// The next word of a command, if one comes before the next operator.
    pub(super) fn word(&mut self) -> Result<Option<Word>> {
        self.skip_blanks();
        let word = self.word_in(Mode::Plain)?;
        Ok((!word.source.is_empty()).then_some(word))
    }

    pub(super) fn required_word(&mut self) -> Result<Word> {
        self.word()?.ok_or_else(|| self.unexpected())
    }

    /// Reads all the text as one unquoted word.
    pub fn whole_word(&mut self) -> Result<Word> {
        self.word_in(Mode::Whole)
    }

    /// Reads all the text as the body of a here-document.
    pub fn document(&mut self) -> Result<Vec<Part>> {
        Ok(vec![Part::DoubleQuoted(self.parts(Mode::Document)?)])
    }

    /// `[…]`, if that comes next.
    pub(super) fn subscript(&mut self) -> Result<Option<Word>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let word = self.word_in(Mode::Subscript)?;
        self.position += 1;
        Ok(Some(word))
    }

    pub(super) fn word_in(&mut self, mode: Mode) -> Result<Word> {
        let start = self.position;
        let mut braces = Vec::new();
        let parts = self.nested(|parser| parser.scan(mode, &mut braces))?;
        if braces.len() < 2 {
            braces.clear();
        }
        Ok(Word { parts, source: self.read_since(start).into(), braces, declares: false })
    }

    pub(super) fn parts(&mut self, mode: Mode) -> Result<Vec<Part>> {
        self.nested(|parser| parser.scan(mode, &mut Vec::new()))
    }

    fn unclosed(&mut self, start: usize, closer: u8) -> SyntaxError {
        self.position = start;
        self.error(format!("unexpected EOF while looking for matching `{}'", char::from(closer)))
    }

    fn scan(&mut self, mode: Mode, braces: &mut Vec<usize>) -> Result<Vec<Part>> {
        let start = self.position;
        let (mut parts, mut open) = (Vec::new(), Vec::new());
        while let Some(byte) = self.peek() {
            self.spend(1)?;
            if matches!(mode, Mode::Plain | Mode::Operand(_)) && open.is_empty() && (self.at("<(") || self.at(">(")) {
                self.position += 1;
                parts.push(Part::Process { writes: byte == b'>', body: Rc::new(self.substitution()?) });
                continue;
            }
            let starts_pattern_group =
                byte == b'(' && matches!(parts.last(), Some(Part::Literal(text)) if self.may_start_group(text));
            if open.is_empty() && mode.ends_at(byte) && !starts_pattern_group {
                return Ok(parts);
            }
            self.position += 1;
            match byte {
                b'\\' => match self.peek() {
                    Some(b'\n') => self.position += 1,
                    Some(next) if mode.escapes(next) => {
                        let length = bstr::decode_utf8(self.rest()).1;
                        parts.push(Part::Quoted(self.rest()[..length].to_vec()));
                        self.position += length;
                    }
                    _ => parts.push(Part::Quoted(vec![byte])),
                },
                b'\'' if !mode.is_quoted() => parts.push(Part::Quoted(self.raw_until(b'\'', false)?)),
                b'"' if mode != Mode::Document => parts.push(self.double_quoted()?),
                b'`' => parts.push(self.backquoted(mode)?),
                b'$' => match self.dollar(mode)? {
                    Some(part) => parts.push(part),
                    None => push_literal(&mut parts, byte),
                },
                _ => {
                    if open.last() == Some(&byte) {
                        open.pop();
                    } else {
                        open.extend(mode.opens(byte));
                    }
                    if mode == Mode::Plain && (byte == b'{' || (matches!(byte, b',' | b'}') && !braces.is_empty())) {
                        braces.push(self.position - 1 - start);
                    }
                    push_literal(&mut parts, byte);
                }
            }
        }
        match open.pop().or(mode.closer()) {
            Some(closer) => Err(self.unclosed(start.saturating_sub(1), closer)),
            None => Ok(parts),
        }
    }

    /// Whether the parenthesis at hand, after `text`, opens an extended pattern and not a function's definition.
    fn may_start_group(&self, text: &[u8]) -> bool {
        matches!(text.last(), Some(b'?' | b'*' | b'+' | b'@' | b'!')) && !self.at("() {")
    }

    /// The text up to `closer`, which is skipped.
    fn raw_until(&mut self, closer: u8, has_escapes: bool) -> Result<Vec<u8>> {
        let start = self.position;
        while let Some(byte) = self.peek() {
            self.spend(1)?;
            if byte == closer {
                let text = self.read_since(start).to_vec();
                self.position += 1;
                return Ok(text);
            }
            self.position += if has_escapes && byte == b'\\' { 2 } else { 1 };
        }
        Err(self.unclosed(start - 1, closer))
    }

    fn double_quoted(&mut self) -> Result<Part> {
        let parts = self.parts(Mode::DoubleQuotes)?;
        self.position += 1;
        Ok(Part::DoubleQuoted(parts))
    }

    fn backquoted(&mut self, mode: Mode) -> Result<Part> {
        let mut bytes = self.raw_until(b'`', true)?.into_iter().peekable();
        let is_escaped =
            |next: &u8| matches!(next, b'$' | b'`' | b'\\') || (*next == b'"' && mode == Mode::DoubleQuotes);
        let mut text = Vec::new();
        while let Some(byte) = bytes.next() {
            text.push(if byte == b'\\' { bytes.next_if(is_escaped).unwrap_or(byte) } else { byte });
        }
        Ok(Part::Backquoted(text))
    }

    /// Commands in parentheses, from the opening one.
    fn substitution(&mut self) -> Result<List> {
        let start = self.position;
        self.position += 1;
        let outer = std::mem::take(&mut self.pending);
        self.substitutions += 1;
        let list = self.list();
        self.substitutions -= 1;
        self.stray_documents += self.pending.len();
        self.pending.splice(..0, outer);
        let list = list?;
        if self.peek().is_none() {
            return Err(self.unclosed(start, b')'));
        }
        self.expect(")").map(|()| list)
    }

    /// What follows a dollar sign, unless the sign stands for itself.
    fn dollar(&mut self, mode: Mode) -> Result<Option<Part>> {
        while self.eat("\\\n") {}
        let has_dollar_quotes = !matches!(mode, Mode::DoubleQuotes | Mode::Document);
        if self.at("((")
            && let Some(expression) = self.double_parentheses()?
        {
            return Ok(Some(Part::Arithmetic(expression.parts)));
        }
        Ok(Some(match self.peek() {
            Some(b'(') => Part::Command(self.substitution()?),
            Some(b'{') => self.parameter(mode.is_quoted())?,
            Some(b'[') => {
                self.position += 1;
                let parts = self.parts(Mode::Arithmetic(b"]"))?;
                self.position += 1;
                Part::Arithmetic(parts)
            }
            Some(b'\'') if has_dollar_quotes => {
                self.position += 1;
                Part::Quoted(escapes::decode_string(&self.raw_until(b'\'', true)?, Dialect::DollarQuotes))
            }
            Some(b'"') if has_dollar_quotes => {
                self.position += 1;
                self.double_quoted()?
            }
            Some(byte) if is_special_parameter(byte) || byte.is_ascii_digit() => Part::Variable(self.take_name(1)),
            _ => match name_length(self.rest()) {
                0 => return Ok(None),
                length => Part::Variable(self.take_name(length)),
            },
        }))
    }

    pub(super) fn take_name(&mut self, length: usize) -> String {
        self.position += length;
        String::from_utf8_lossy(self.read_since(self.position - length)).into_owned()
    }
}

pub(super) fn is_special_parameter(byte: u8) -> bool {
    matches!(byte, b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!')
}

//! Simple commands: assignments, words, redirections and here-documents.

use std::rc::Rc;

use bstr::ByteSlice;

use super::parser::{Parser, PendingDocument, Result};
use super::word::Mode;
use super::{
    Assignment, Command, Descriptor, Element, Kind, Operation, Part, Redirect, Word, assignment_sign, name_length,
    split_reference,
};

const REDIRECT_OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];

impl Parser {
    pub(super) fn simple_command(&mut self, line: u32) -> Result<Command> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::<Word>::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
                continue;
            }
            if words.is_empty()
                && let Some(assignment) = self.assignment()?
            {
                assignments.push(assignment);
                continue;
            }
            let left = self.rest().len();
            let follows_alias = self.after_blank_alias.take_if(|after| left <= *after).is_some();
            if (words.is_empty() || follows_alias) && self.expand_aliases()? {
                continue;
            }
            let Some(word) = self.argument(&words)? else { break };
            words.push(word);
        }
        self.after_blank_alias = None;
        if assignments.is_empty() && redirects.is_empty() {
            if words.is_empty() {
                return Err(self.unexpected());
            }
            if words.len() == 1 && self.eat("(") {
                self.expect(")")?;
                return Ok(Command { kind: self.function_body(words.remove(0).source)?, redirects, line });
            }
        }
        Ok(Command { kind: Kind::Simple { assignments, words }, redirects, line })
    }

    /// The word after `earlier`. Some commands take array literals.
    fn argument(&mut self, earlier: &[Word]) -> Result<Option<Word>> {
        let command = earlier.first().and_then(Word::literal).unwrap_or_default();
        let start = self.position;
        let Some(mut word) = self.word()? else { return Ok(None) };
        let declares = matches!(command, b"declare" | b"typeset" | b"local" | b"export" | b"readonly" | b"alias");
        let Some(sign) = assignment_sign(&word.source) else { return Ok(Some(word)) };
        word.declares = declares;
        if sign + 1 == word.source.len() && self.at("(") {
            if declares {
                let mut flags = earlier.iter().skip(1).map_while(|word| word.literal()?.strip_prefix(b"-"));
                let kind = if flags.any(|letters| letters.contains(&b'A')) { Part::Table } else { Part::Array };
                word.parts.push(kind(self.array()?));
            } else if matches!(command, b"eval" | b"let") {
                word.parts.extend(self.word_in(Mode::Regex)?.parts);
            }
            word.source = self.read_since(start).into();
        }
        Ok(Some(word))
    }

    /// `[subscript]` if there is one, then `=` or `+=`. The flag tells which.
    fn assignment_head(&mut self, name_length: usize) -> Result<Option<(Option<Word>, bool)>> {
        self.attempt(|parser| {
            parser.position += name_length;
            let subscript = parser.subscript()?;
            let append = parser.eat("+");
            Ok(parser.eat("=").then_some((subscript, append)))
        })
    }

    fn assignment(&mut self) -> Result<Option<Assignment>> {
        let length = name_length(self.rest());
        if length == 0 || !matches!(self.peek_at(length), Some(b'=' | b'+' | b'[')) {
            return Ok(None);
        }
        let name = self.rest()[..length].to_str_lossy().into_owned();
        let Some((subscript, append)) = self.assignment_head(length)? else { return Ok(None) };
        let start = self.position;
        let value = if self.at("(") {
            Word { parts: vec![Part::Array(self.array()?)], source: self.read_since(start).into(), ..Word::default() }
        } else {
            self.word_in(Mode::Plain)?
        };
        Ok(Some(Assignment { name, subscript, append, value }))
    }

    /// An array literal, from its opening parenthesis.
    pub fn array(&mut self) -> Result<Vec<Element>> {
        self.position += 1;
        let mut elements = Vec::new();
        loop {
            self.skip_newlines();
            if self.eat(")") {
                return Ok(elements);
            }
            let head = if self.at("[") { self.assignment_head(0)? } else { None };
            elements.push(match head {
                Some((key, append)) => Element { key, append, value: self.word_in(Mode::Plain)? },
                None => Element { key: None, append: false, value: self.required_word()? },
            });
        }
    }

    pub(super) fn redirect(&mut self) -> Result<Option<Redirect>> {
        self.skip_blanks();
        let rest = self.rest();
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let name = self.token().strip_prefix(b"{").and_then(|inner| inner.strip_suffix(b"}")).unwrap_or_default();
        let (descriptor, length) = match rest[..digits].to_str_lossy().parse::<i32>() {
            Ok(number) => (Descriptor::Number(number.unsigned_abs()), digits),
            Err(_) if split_reference(name).is_some() => {
                (Descriptor::Variable(name.to_str_lossy().into()), name.len() + 2)
            }
            Err(_) => (Descriptor::Default, 0),
        };
        let rest = &rest[length..];
        let Some(operator) = REDIRECT_OPERATORS.into_iter().find(|operator| rest.starts_with(operator.as_bytes()))
        else {
            return Ok(None);
        };
        if (operator.len() == 1 && rest.get(1) == Some(&b'(')) || (length > 0 && operator.starts_with('&')) {
            return Ok(None);
        }
        self.position += length + operator.len();
        let target = self.required_word()?;
        let body = matches!(operator, "<<" | "<<-").then(Rc::default);
        if let Some(body) = &body {
            let (delimiter, quoted) = unquote_delimiter(&target.source);
            self.pending.push(PendingDocument {
                delimiter,
                quoted,
                strip_tabs: operator == "<<-",
                body: Rc::clone(body),
            });
        }
        Ok(Some(Redirect { descriptor, operator, target, body }))
    }

    /// Reads the bodies of the here-documents that the last line began.
    pub(super) fn read_documents(&mut self) {
        for document in std::mem::take(&mut self.pending) {
            let line = self.line();
            let text = self.document_text(&document);
            self.reread_budget = self.reread_budget.saturating_sub(text.len());
            let parts = if document.quoted {
                vec![Part::Quoted(text.clone())]
            } else {
                let mut parser = Self::new(&text, line);
                (parser.nesting, parser.reread_budget) = (self.nesting + 1, self.reread_budget);
                parser.aliases = self.aliases.clone();
                let mut parts = parser.document().unwrap_or_else(|error| vec![Part::Invalid(error.message)]);
                join_arguments_with_spaces(&mut parts);
                self.reread_budget = parser.reread_budget;
                parts
            };
            _ = document.body.set(Word { parts, source: text.into(), ..Word::default() });
        }
    }

    fn document_text(&mut self, document: &PendingDocument) -> Vec<u8> {
        let mut text = Vec::new();
        while self.peek().is_some() {
            while document.strip_tabs && self.eat("\t") {}
            // Inside `$(…)`, the closing parenthesis may follow the delimiter on its line.
            let after = self.rest().strip_prefix(document.delimiter.as_slice()).unwrap_or_default();
            if self.substitutions > 0 && after.starts_with(b")") {
                self.position += document.delimiter.len();
                break;
            }
            let start = text.len();
            loop {
                let line = self.rest().split(|byte| *byte == b'\n').next().unwrap_or_default();
                let continued = line.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
                text.extend_from_slice(line);
                self.position += line.len();
                if !self.eat("\n") || document.quoted || !continued {
                    break;
                }
                text.pop();
            }
            if text[start..] == document.delimiter {
                text.truncate(start);
                break;
            }
            text.push(b'\n');
        }
        text
    }
}

/// A here-document's delimiter without its quotes, and whether it had any.
pub(super) fn unquote_delimiter(source: &[u8]) -> (Vec<u8>, bool) {
    let (mut delimiter, mut open) = (Vec::new(), None);
    let mut bytes = source.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, open) {
            (b'\'' | b'"', None) => open = Some(byte),
            _ if open == Some(byte) => open = None,
            (b'\\', None) => delimiter.extend(bytes.next()),
            _ => delimiter.push(byte),
        }
    }
    let quoted = delimiter != source;
    (delimiter, quoted)
}

/// In a here-document bash joins `$*` and its slices as it does `$@`, whatever `IFS` is.
fn join_arguments_with_spaces(parts: &mut [Part]) {
    for part in parts {
        match part {
            Part::DoubleQuoted(inner) => join_arguments_with_spaces(inner),
            Part::Variable(name) if name == "*" => *name = "@".into(),
            Part::Parameter(parameter) => match &mut parameter.operation {
                Operation::Fallback { sign: b'-' | b'+', word, .. } => join_arguments_with_spaces(word),
                Operation::None | Operation::Slice { .. } if parameter.name == "*" => parameter.name = "@".into(),
                _ => {}
            },
            _ => {}
        }
    }
}

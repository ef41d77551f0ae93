//! Reading a script.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use sandkeep_command::Args;
use sandkeep_pattern::{Flavor, Newlines, Options, Regex};

use super::script::{Action, Address, Instruction, Script};
use super::substitute::Substitution;
use super::text::{characters, unescape};
use crate::lines::{self, is_blank, is_space, span};
use crate::operands::leading_number;

type Result<T = ()> = std::result::Result<T, String>;

/// A script's parts, joined by newlines.
#[derive(Default)]
pub struct Source {
    text: Vec<u8>,
    /// Where each part starts, and the file that it came from.
    parts: Vec<(usize, Option<String>)>,
}

struct Parser<'a> {
    rest: &'a [u8],
    args: &'a Args,
    is_bytewise: bool,
    script: Script,
    open_blocks: Vec<usize>,
    labels: BTreeMap<&'a [u8], usize>,
    branches: Vec<(usize, &'a [u8])>,
}

impl Source {
    pub fn add(&mut self, text: &[u8], file: Option<String>) {
        self.text.extend((!self.parts.is_empty()).then_some(b'\n'));
        self.text.extend_from_slice(text);
        self.parts.push((self.text.len() - text.len(), file));
    }

    pub fn parse(&self, args: &Args, is_bytewise: bool) -> Result<Script> {
        let script = Script { is_quiet: self.text == b"#n" || self.text.starts_with(b"#n\n"), ..Script::default() };
        let (open_blocks, labels, branches) = Default::default();
        let mut parser = Parser { rest: &self.text, args, is_bytewise, script, open_blocks, labels, branches };
        parser
            .commands()
            .map_err(|message| format!("{}: {message}", self.place(self.text.len() - parser.rest.len())))?;
        let Parser { mut script, labels, branches, .. } = parser;
        let end = script.instructions.len();
        for (index, label) in branches {
            let found = if label.is_empty() { Some(&end) } else { labels.get(label) };
            match (&mut script.instructions[index].action, found) {
                (Action::Branch(_, target), Some(found)) => *target = *found,
                _ => script.missing_label = Some(label.into()),
            }
        }
        Ok(script)
    }

    fn place(&self, at: usize) -> String {
        let parts = &self.parts[..self.parts.partition_point(|part| part.0 < at).max(1)];
        match &parts[parts.len() - 1] {
            (start, Some(file)) => format!("file {file} line {}", 1 + lines::count(&self.text[*start..at], b'\n')),
            (start, None) => {
                format!("-e expression #{}, char {}", parts.iter().filter(|part| part.1.is_none()).count(), at - start)
            }
        }
    }
}

fn intern(names: &mut Vec<BString>, name: BString) -> usize {
    names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    })
}

/// The length of the bracket expression with which `text` starts.
fn bracket_length(text: &[u8]) -> Option<usize> {
    let mut at = 1 + usize::from(text.get(1) == Some(&b'^'));
    at += usize::from(text.get(at) == Some(&b']'));
    loop {
        at += match text.get(at..)? {
            [] | [b'\n', ..] => return None,
            [b']', ..] => return Some(at + 1),
            [b'[', kind @ (b':' | b'.' | b'='), rest @ ..] => 4 + rest.find([*kind, b']'])?,
            _ => 1,
        };
    }
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.rest) = span(self.rest, test);
        taken
    }

    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// Takes `byte` if it comes next, blanks aside.
    fn eat(&mut self, byte: u8) -> bool {
        self.take_while(is_blank);
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        self.take_while(is_blank);
        let number;
        (number, self.rest) = leading_number(self.rest)?;
        Some(number)
    }

    fn commands(&mut self) -> Result {
        loop {
            self.take_while(|byte| is_space(byte) || *byte == b';');
            if self.rest.is_empty() {
                return if self.open_blocks.is_empty() { Ok(()) } else { Err("unmatched `{'".into()) };
            }
            let (first, mut last) = (self.address()?, None);
            if matches!(first, Some(Address::Following(_) | Address::Multiple(_))) {
                return Err("invalid usage of +N or ~N as first address".into());
            }
            if first.is_some() && self.eat(b',') {
                last = Some(self.address()?.ok_or("unexpected `,'")?);
            }
            let is_negated = self.eat(b'!');
            self.take_while(is_blank);
            let letter = self.next().filter(|letter| !b"\n;".contains(letter)).ok_or("missing command")?;
            match (letter, &first, &last) {
                (b'#', Some(_), _) => return Err("comments don't accept any addresses".into()),
                (b':' | b'}', Some(_), _) => return Err(format!("{} doesn't want any addresses", char::from(letter))),
                (b'q' | b'Q', _, Some(_)) => return Err("command only uses one address".into()),
                (_, Some(Address::Line(0)), Some(Address::Match(_))) | (b'r', Some(Address::Line(0)), None) => {}
                (_, Some(Address::Line(0)), _) => return Err("invalid usage of line address 0".into()),
                _ => {}
            }
            if let Some(action) = self.action(letter)? {
                self.script.instructions.push(Instruction { first, last, is_negated, action });
            }
        }
    }

    fn address(&mut self) -> Result<Option<Address>> {
        Ok(Some(if let Some(line) = self.number() {
            match self.eat(b'~').then(|| self.number()).flatten() {
                Some(step @ 1..) => Address::Step { first: line as u64, step: step as u64 },
                _ => Address::Line(line as u64),
            }
        } else if self.eat(b'$') {
            Address::Last
        } else if self.eat(b'+') {
            Address::Following(self.number().unwrap_or(0) as u64)
        } else if self.eat(b'~') {
            Address::Multiple(self.number().unwrap_or(0) as u64)
        } else if self.rest.starts_with(b"/") || self.eat(b'\\') {
            let pattern = self.next().and_then(|end| self.delimited(end, true)).ok_or("unterminated address regex")?;
            let flags = self.take_while(|byte| b"IM ".contains(byte));
            Address::Match(self.regex(&pattern, flags.contains(&b'I'), flags.contains(&b'M'))?)
        } else {
            return Ok(None);
        }))
    }

    /// The text up to `end`, in which `end` and newlines have lost their backslashes.
    fn delimited(&mut self, end: u8, is_pattern: bool) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            if is_pattern && end != b'[' && self.rest.starts_with(b"[") {
                text.extend(self.rest.split_off(..bracket_length(self.rest)?)?);
                continue;
            }
            match self.next().filter(|byte| *byte != b'\n')? {
                byte if byte == end => return Some(text),
                b'\\' => match self.next()? {
                    byte if byte == b'\n' || byte == end && (is_pattern || byte != b'&') => text.push(byte),
                    byte => text.extend([b'\\', byte]),
                },
                byte => text.push(byte),
            }
        }
    }

    fn regex(&self, pattern: &[u8], ignore_case: bool, is_multiline: bool) -> Result<Option<Regex>> {
        if pattern.is_empty() {
            return if ignore_case || is_multiline {
                Err("cannot specify modifiers on empty regexp".into())
            } else {
                Ok(None)
            };
        }
        let flavor = if self.args.has("E") { Flavor::SedExtended } else { Flavor::Basic };
        let newlines = match (is_multiline, self.args.has("z")) {
            (false, _) => Newlines::Ordinary,
            (true, false) => Newlines::Anchor,
            (true, true) => Newlines::Excluded,
        };
        let options = Options { newlines, is_bytewise: self.is_bytewise, ..flavor.ignoring_case(ignore_case) };
        Ok(Some(Regex::new(&unescape(pattern, true), options).map_err(|error| error.0)?))
    }

    fn end_command(&mut self) -> Result {
        self.take_while(|byte| is_space(byte) && *byte != b'\n');
        if matches!(self.rest.first(), None | Some(b'\n' | b';' | b'}' | b'#')) {
            return Ok(());
        }
        self.next();
        Err("extra characters after command".into())
    }

    fn label(&mut self) -> &'a [u8] {
        self.take_while(is_blank);
        self.take_while(|byte| !is_space(byte) && !b";}".contains(byte))
    }

    /// The rest of the line, for a command that reaches outside the input.
    fn outside_operand(&mut self) -> Result<&'a [u8]> {
        if self.args.has("sandbox") {
            return Err("e/r/w commands disabled in sandbox mode".into());
        }
        self.take_while(is_blank);
        Ok(self.take_while(|byte| *byte != b'\n'))
    }

    fn file_name(&mut self) -> Result<BString> {
        match self.outside_operand()? {
            b"" => Err("missing filename in r/R/w/W commands".into()),
            name => Ok(name.into()),
        }
    }

    fn output(&mut self) -> Result<usize> {
        self.file_name().map(|name| intern(&mut self.script.outputs, name))
    }

    fn text(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        if self.eat(b'\\') {
            match self.next() {
                None => return Ok(text),
                first => text.extend(first.filter(|first| *first != b'\n')),
            }
        } else if self.rest.is_empty() {
            return Err("expected \\ after `a', `c' or `i'".into());
        }
        while let Some(byte) = self.next().filter(|byte| *byte != b'\n') {
            text.push(byte);
            text.extend((byte == b'\\').then(|| self.next()).flatten());
        }
        Ok([unescape(&text, false), vec![b'\n']].concat())
    }

    fn action(&mut self, letter: u8) -> Result<Option<Action>> {
        let here = self.script.instructions.len();
        let action = match letter {
            b'#' | b':' | b'v' | b'}' => return self.marker(letter, here).map(|()| None),
            b'{' => {
                self.open_blocks.push(here);
                return Ok(Some(Action::Block(here)));
            }
            b'b' | b't' | b'T' => {
                let label = self.label();
                self.branches.push((here, label));
                return Ok(Some(Action::Branch(letter, here)));
            }
            b'a' | b'i' | b'c' => return Ok(Some(Action::Text(letter, self.text()?))),
            b'q' | b'Q' => Action::Quit(letter, self.number().unwrap_or(0) as u8),
            b'l' => Action::List(self.number()),
            b'r' => Action::ReadFile(self.file_name()?),
            b'R' => Action::ReadLine(self.file_name().map(|name| intern(&mut self.script.inputs, name))?),
            b'w' | b'W' => Action::Write(letter, self.output()?),
            b'e' => Action::Execute(self.outside_operand()?.to_vec()),
            b's' => Action::Substitute(Box::new(self.substitution()?)),
            b'y' => self.translation()?,
            _ if b"=dDFgGhHnNpPxz".contains(&letter) => Action::Plain(letter),
            _ => return Err(format!("unknown command: `{}'", [letter].as_bstr())),
        };
        self.end_command()?;
        Ok(Some(action))
    }

    /// Reads what does nothing when the script runs.
    fn marker(&mut self, letter: u8, here: usize) -> Result {
        match letter {
            b'#' => _ = self.take_while(|byte| *byte != b'\n'),
            b'v' => _ = self.label(),
            b':' => match self.label() {
                b"" => return Err("\":\" lacks a label".into()),
                label => _ = self.labels.insert(label, here),
            },
            _ => {
                self.script.instructions[self.open_blocks.pop().ok_or("unexpected `}'")?].action = Action::Block(here);
                self.end_command()?;
            }
        }
        Ok(())
    }

    fn two_parts(&mut self, is_pattern: bool) -> Option<(Vec<u8>, Vec<u8>)> {
        let end = self.next()?;
        Some((self.delimited(end, is_pattern)?, self.delimited(end, false)?))
    }

    fn substitution(&mut self) -> Result<Substitution> {
        let (pattern, replacement) = self.two_parts(true).ok_or("unterminated `s' command")?;
        let (mut it, mut ignore_case, mut is_multiline) = (Substitution::new(&replacement), false, false);
        loop {
            if let Some(number) = self.number() {
                if number == 0 {
                    return Err("number option to `s' command may not be zero".into());
                } else if it.occurrence.replace(number).is_some() {
                    return Err("multiple number options to `s' command".into());
                }
                continue;
            }
            if matches!(self.rest, [] | [b'\n' | b';' | b'}' | b'#', ..] | [b'\r', b'\n', ..]) {
                break;
            }
            match self.next() {
                Some(b'g') if it.is_global => return Err("multiple `g' options to `s' command".into()),
                Some(b'p') if it.prints => return Err("multiple `p' options to `s' command".into()),
                Some(b'g') => it.is_global = true,
                Some(b'p') => it.prints = true,
                Some(b'i' | b'I') => ignore_case = true,
                Some(b'm' | b'M') => is_multiline = true,
                Some(b'e') if !self.args.has("sandbox") => it.executes = true,
                Some(b'w') => it.output = Some(self.output()?),
                _ => return Err("unknown option to `s'".into()),
            }
        }
        it.regex = self.regex(&pattern, ignore_case, is_multiline)?;
        if it.regex.as_ref().is_some_and(|regex| regex.groups() < it.last_group) {
            return Err(format!("invalid reference \\{} on `s' command's RHS", it.last_group));
        }
        Ok(it)
    }

    fn translation(&mut self) -> Result<Action> {
        let (from, to) = self.two_parts(false).ok_or("unterminated `y' command")?;
        let [from, to] =
            [from, to].map(|text| characters(&unescape(&text, false)).map(<[u8]>::to_vec).collect::<Vec<_>>());
        if from.len() != to.len() {
            return Err("strings for `y' command are different lengths".into());
        }
        let mut pairs: Vec<_> = from.into_iter().zip(to).collect();
        pairs.sort_by(|left, right| left.0.cmp(&right.0));
        pairs.dedup_by(|next, kept| next.0 == kept.0);
        Ok(Action::Translate(pairs))
    }
}

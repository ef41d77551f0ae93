//! Running a script.

use std::borrow::Cow;

use bstr::BString;
use sandkeep_command::{Context, Reader, Result, Stream, Writer};
use sandkeep_pattern::{Captures, Regex};
use sandkeep_runtime::fs::OpenOptions;

use super::script::{Action, Address, Instruction, Script};
use super::streams::{Input, Output, Space};
use super::substitute::Substitution;
use super::text;
use crate::ends::{Unit, pass};
use crate::{lines, operands};

/// Going over this many bytes of the pattern space counts as a unit of work.
const BYTES_PER_UNIT: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum RangeState {
    Waiting,
    /// It began at this line.
    Open(u64),
    Closed,
}

/// How a cycle ends.
#[derive(PartialEq)]
enum Ending {
    Print,
    Delete,
    /// The next cycle starts with what is left of the pattern space.
    Restart,
}

/// What is written at the end of the cycle.
enum Appended<'a> {
    Text(Cow<'a, [u8]>),
    File(&'a BString),
}

pub struct Machine<'a> {
    cx: &'a Context,
    script: &'a Script,
    end: u8,
    is_quiet: bool,
    list_width: usize,
    input: Input<'a>,
    out: Output,
    inputs: Vec<Option<Reader>>,
    outputs: Vec<Output>,
    pattern: Space,
    hold: Space,
    spare: Vec<u8>,
    captures: Captures,
    ranges: Vec<RangeState>,
    appended: Vec<Appended<'a>>,
    last_regex: Option<&'a Regex>,
    has_replaced: bool,
    pub has_quit: bool,
}

impl<'a> Machine<'a> {
    /// Creates the files that the script writes to, or reports why it cannot.
    pub async fn new(cx: &'a Context, script: &'a Script) -> Result<Option<Self>> {
        let (end, mut outputs) = (lines::terminator(cx), Vec::new());
        for name in &script.outputs {
            outputs.push(match cx.process.open(name, OpenOptions::REPLACE) {
                Ok(_) if name == "/dev/stdout" => Output::new(cx.out.clone(), end),
                Ok(stream) => Output::new(Writer::new(stream), end),
                Err(errno) => {
                    cx.warn(format!("couldn't open file {name}: {errno}")).await;
                    cx.set_status(super::FATAL);
                    return Ok(None);
                }
            });
        }
        Ok(Some(Self {
            cx,
            script,
            end,
            is_quiet: script.is_quiet || cx.args.has("n"),
            list_width: operands::count(cx, "l", "line length", 0)?.unwrap_or(70),
            input: Input::new(cx, &[]),
            out: Output::new(cx.out.clone(), end),
            inputs: Vec::new(),
            outputs,
            pattern: Space::default(),
            hold: Space::default(),
            spare: Vec::new(),
            captures: Captures::default(),
            ranges: Vec::new(),
            appended: Vec::new(),
            last_regex: None,
            has_replaced: false,
            has_quit: false,
        }))
    }

    /// Runs the script over an input, and writes to `writer` if there is one.
    pub async fn run(&mut self, input: Input<'a>, writer: Option<Writer>) -> Result {
        self.input = input;
        if let Some(writer) = writer {
            self.out = Output::new(writer, self.end);
        }
        self.hold.text.clear();
        self.inputs = self.script.inputs.iter().map(|name| self.cx.open(name).ok()).collect();
        let starts_open = |it: &Instruction| matches!((&it.first, &it.last), (Some(Address::Line(0)), Some(_)));
        let ranges = self
            .script
            .instructions
            .iter()
            .map(|it| if starts_open(it) { RangeState::Open(0) } else { RangeState::Waiting });
        self.ranges = ranges.collect();
        let mut ending = Ending::Delete;
        while !self.has_quit {
            if ending != Ending::Restart {
                if self.input.is_at_end().await? {
                    break;
                }
                self.pattern.text.clear();
                self.has_replaced = false;
                self.input.append_line(self.end, &mut self.pattern).await?;
            }
            ending = self.cycle().await?;
            if ending == Ending::Print && !self.is_quiet {
                self.out.space(&self.pattern);
            }
            if !self.appended.is_empty() && ending != Ending::Restart {
                self.write_appended().await?;
            }
            self.out.writer.drain().await?;
        }
        self.out.writer.flush().await
    }

    pub async fn flush(&self) -> Result {
        for output in &self.outputs {
            output.writer.flush().await?;
        }
        Ok(())
    }

    async fn write_appended(&mut self) -> Result {
        for appended in std::mem::take(&mut self.appended) {
            match appended {
                Appended::Text(text) => self.out.raw(&text),
                Appended::File(name) => self.copy_file(name).await?,
            }
        }
        Ok(())
    }

    async fn copy_file(&mut self, name: &BString) -> Result {
        self.flush().await?;
        self.out.raw(b"");
        let Ok(mut reader) = self.cx.open(name) else { return Ok(()) };
        pass(&mut reader, Unit(None), u64::MAX, Some(&self.out.writer)).await
    }

    #[inline]
    fn regex(&mut self, regex: &'a Option<Regex>) -> Result<&'a Regex> {
        self.last_regex = regex.as_ref().or(self.last_regex);
        self.last_regex.ok_or_else(|| "no previous regular expression".into())
    }

    #[inline]
    fn matches(&mut self, address: &'a Address, is_last: bool) -> Result<bool> {
        let line = self.input.number;
        Ok(match *address {
            Address::Line(wanted) => line == wanted,
            Address::Step { first, step } => line >= first && (line - first).is_multiple_of(step),
            Address::Last => is_last,
            Address::Match(ref regex) => self.regex(regex)?.is_match(&self.pattern.text),
            Address::Following(_) | Address::Multiple(_) => true,
        })
    }

    fn is_in_range(&mut self, index: usize, first: &'a Address, last: &'a Address, is_last: bool) -> Result<bool> {
        let (line, state) = (self.input.number, self.ranges[index]);
        let start = match (state, first) {
            (RangeState::Open(start), _) => start,
            // A range from a line number opens late if that line never reached this command.
            (RangeState::Waiting, &Address::Line(first)) if line >= first => line,
            _ if self.matches(first, is_last)? => line,
            _ => return Ok(false),
        };
        let is_new = state != RangeState::Open(start);
        let (closes, is_inside) = match *last {
            Address::Line(last) => (line >= last, line <= last || is_new && self.matches(first, is_last)?),
            Address::Following(count) => (line - start >= count, true),
            Address::Multiple(step) => (step == 0 || line / step > start / step, true),
            Address::Match(_) if is_new => (false, true),
            _ => (self.matches(last, is_last)?, true),
        };
        self.ranges[index] = if closes { RangeState::Closed } else { RangeState::Open(start) };
        Ok(is_inside)
    }

    async fn cycle(&mut self) -> Result<Ending> {
        let (script, mut next) = (self.script, 0);
        while let Some(Instruction { first, last, is_negated, action }) = script.instructions.get(next) {
            let index = next;
            next += 1;
            // Gathering a whole file, as `:a;N;$!ba` does, never goes over what it has gathered.
            let is_cheap = matches!(action, Action::Block(_) | Action::Branch(..) | Action::Plain(b'N'))
                && ![first, last].iter().any(|address| matches!(address, Some(Address::Match(_))));
            sandkeep_runtime::spend(1 + if is_cheap { 0 } else { self.pattern.text.len() / BYTES_PER_UNIT }).await;
            let asks_last = matches!(first, Some(Address::Last)) || matches!(last, Some(Address::Last));
            let is_last = asks_last && self.input.is_at_end().await?;
            let is_selected = match (first, last) {
                (None, _) => true,
                (Some(Address::Line(0)), None) => self.input.number == 1,
                (Some(only), None) => self.matches(only, is_last)?,
                (Some(first), Some(last)) => self.is_in_range(index, first, last, is_last)?,
            };
            match *action {
                Action::Block(after) if is_selected == *is_negated => next = after,
                _ if is_selected == *is_negated => {}
                Action::Block(_) => {}
                Action::Branch(letter, target) => {
                    if letter == b'b' || std::mem::take(&mut self.has_replaced) == (letter == b't') {
                        next = target;
                        self.out.writer.drain().await?;
                    }
                }
                Action::Substitute(ref substitution) => {
                    let regex = self.regex(&substitution.regex)?;
                    if substitution.apply(regex, &self.pattern.text, &mut self.captures, &mut self.spare) {
                        std::mem::swap(&mut self.pattern.text, &mut self.spare);
                        self.has_replaced = true;
                        if substitution.prints || substitution.executes || substitution.output.is_some() {
                            self.finish_substitution(substitution).await?;
                        }
                    }
                }
                Action::Plain(b'd') => return Ok(Ending::Delete),
                Action::Plain(b'D') => {
                    let Some(length) = memchr::memchr(self.end, &self.pattern.text) else { return Ok(Ending::Delete) };
                    self.pattern.text.drain(..=length);
                    return Ok(Ending::Restart);
                }
                Action::Plain(letter @ (b'n' | b'N')) => {
                    if self.input.is_at_end().await? {
                        return Ok(if letter == b'N' && self.cx.args.has("posix") {
                            Ending::Delete
                        } else {
                            Ending::Print
                        });
                    }
                    self.read_next(letter == b'N').await?;
                }
                Action::Plain(letter) => self.plain(letter),
                Action::Text(b'a', ref text) => self.appended.push(Appended::Text(text.into())),
                Action::Text(letter, ref text) => {
                    let is_put_off = letter == b'c' && matches!(self.ranges[index], RangeState::Open(_));
                    if !is_put_off && !text.is_empty() {
                        self.out.line(lines::trim(text, b'\n'), false);
                    }
                    if letter == b'c' {
                        return Ok(Ending::Delete);
                    }
                }
                Action::Quit(letter, status) => return Ok(self.quit(letter, status)),
                Action::ReadFile(ref name) if matches!((first, last), (Some(Address::Line(0)), None)) => {
                    self.copy_file(name).await?;
                }
                _ => self.rare(action).await?,
            }
        }
        Ok(Ending::Print)
    }

    fn quit(&mut self, letter: u8, status: u8) -> Ending {
        self.has_quit = true;
        self.cx.set_status(if self.cx.status() == 0 { status } else { self.cx.status() });
        if letter == b'Q' {
            self.appended.clear();
            return Ending::Delete;
        }
        self.appended.push(Appended::Text(Cow::Borrowed(b"")));
        Ending::Print
    }

    async fn read_next(&mut self, appends: bool) -> Result {
        if appends {
            self.pattern.text.push(self.end);
        } else {
            if !self.is_quiet {
                self.out.space(&self.pattern);
            }
            self.pattern.text.clear();
        }
        self.write_appended().await?;
        self.has_replaced = false;
        self.input.append_line(self.end, &mut self.pattern).await
    }

    fn plain(&mut self, letter: u8) {
        let (pattern, hold) = (&mut self.pattern, &mut self.hold);
        match letter {
            b'=' => self.out.line(self.input.number.to_string().as_bytes(), false),
            b'F' => self.out.line(&self.input.name, false),
            b'p' => self.out.space(pattern),
            b'P' => self.out.first_line(pattern),
            b'x' => std::mem::swap(pattern, hold),
            b'z' => pattern.text.clear(),
            _ => {
                let (from, to) = if matches!(letter, b'g' | b'G') { (hold, pattern) } else { (pattern, hold) };
                if letter.is_ascii_uppercase() {
                    to.text.push(self.end);
                } else {
                    to.text.clear();
                }
                to.lacks_terminator = from.lacks_terminator;
                to.text.extend_from_slice(&from.text);
            }
        }
    }

    async fn rare(&mut self, action: &'a Action) -> Result {
        match *action {
            Action::List(width) => {
                self.out.raw(&text::list(&self.pattern.text, width.unwrap_or(self.list_width), self.end))
            }
            Action::ReadFile(ref name) => self.appended.push(Appended::File(name)),
            Action::ReadLine(index) => {
                if let Some(reader) = &mut self.inputs[index]
                    && let Some(line) = reader.line(self.end).await?
                {
                    self.appended.push(Appended::Text(line.to_vec().into()));
                }
            }
            Action::Write(letter, index) => {
                let output = &mut self.outputs[index];
                if letter == b'w' {
                    output.space(&self.pattern)
                } else {
                    output.first_line(&self.pattern)
                }
                output.writer.drain().await?;
            }
            Action::Execute(ref command) if command.is_empty() => self.execute_pattern().await?,
            Action::Execute(ref command) => {
                let printed = self.shell(command).await?;
                self.out.raw(&printed);
            }
            Action::Translate(ref pairs) => {
                self.spare.clear();
                for character in text::characters(&self.pattern.text) {
                    let found = pairs.binary_search_by(|pair| pair.0.as_slice().cmp(character));
                    self.spare.extend_from_slice(found.map_or(character, |index| &pairs[index].1));
                }
                std::mem::swap(&mut self.pattern.text, &mut self.spare);
            }
            _ => {}
        }
        Ok(())
    }

    async fn finish_substitution(&mut self, substitution: &Substitution) -> Result {
        if substitution.executes {
            self.execute_pattern().await?;
        }
        if substitution.prints {
            self.out.space(&self.pattern);
        }
        let Some(index) = substitution.output else { return Ok(()) };
        self.outputs[index].space(&self.pattern);
        self.outputs[index].writer.drain().await
    }

    async fn execute_pattern(&mut self) -> Result {
        self.pattern.text = lines::trim(&self.shell(&self.pattern.text).await?, self.end).to_vec();
        Ok(())
    }

    /// What a shell command prints.
    async fn shell(&self, command: &[u8]) -> Result<Vec<u8>> {
        self.flush().await?;
        let (mut process, printed) = (self.cx.process.clone(), Stream::capture());
        process.descriptors.set(1, printed.clone());
        process.shell(command).await;
        Ok(printed.take_captured())
    }
}

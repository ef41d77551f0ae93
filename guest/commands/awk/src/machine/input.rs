//! The main input, and `getline`.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use sandkeep_command::{Process, Reader, Stream};
use sandkeep_runtime::fs::{self, FileKind};
use sandkeep_runtime::{Errno, Task, spawn};

use super::calls::Phase;
use super::{Machine, Step, Wait};
use crate::bytecode::{Label, slot};
use crate::fault::{Result, fail};
use crate::source::{Next, Source};
use crate::syntax::ast::Origin;
use crate::value::Value;

/// A file or a command that `getline` reads.
pub(super) struct Input {
    pub source: Source,
    pub command: Option<Task<u8>>,
}

/// How far the main input is with a file.
#[derive(Default)]
pub(super) enum Stage {
    #[default]
    Between,
    /// The BEGINFILE rules are running, and may still skip a file that could not be opened.
    Opened(std::result::Result<Source, Errno>),
    Reading(Source),
    /// The ENDFILE rules are due.
    Read,
    /// The ENDFILE rules have begun.
    Closing,
}

/// All that is being read.
#[derive(Default)]
pub(super) struct Inputs {
    pub stage: Stage,
    /// The last index of `ARGV` that was looked at.
    argument: usize,
    has_had_file: bool,
    pub named: BTreeMap<Vec<u8>, Input>,
}

/// The result of an attempt to read.
enum Outcome {
    /// The record, if it was asked for and not loaded as `$0`.
    Record(Option<Value>),
    End,
    Failed,
    /// The instruction will run again, after this wait or after a rule for the file.
    Interrupted(Option<Wait>),
}

#[inline]
fn increment(counter: &mut Value) {
    match counter {
        Value::Number(number) => *number += 1.0,
        other => *other = Value::Number(other.number() + 1.0),
    }
}

impl Machine<'_> {
    #[inline]
    pub(super) fn next_record(&mut self) -> Step {
        match self.read_main(false)? {
            Outcome::Interrupted(wait) => return Ok(wait),
            Outcome::Record(_) => self.counter = self.program.main_loop + 1,
            Outcome::End | Outcome::Failed => self.start_end_rules(),
        }
        Ok(self.is_due().then_some(Wait::Yield))
    }

    /// Takes a record from the main input or a named one, unless it has none at hand.
    #[inline(always)]
    fn take_record(&mut self, name: Option<&[u8]>, into_variable: bool) -> Option<Outcome> {
        let source = match (name, &mut self.inputs.stage) {
            (Some(name), _) => &mut self.inputs.named.get_mut(name)?.source,
            (None, Stage::Reading(source)) => source,
            (None, _) => return None,
        };
        let (line, terminator) = match source.next(&self.terminator) {
            Next::Record(line, terminator) => (line, terminator),
            Next::End => return Some(Outcome::End),
            Next::Pending => {
                self.counter -= 1;
                return Some(Outcome::Interrupted(Some(name.map_or(Wait::MainInput, |name| Wait::Input(name.into())))));
            }
        };
        self.longest_string = self.longest_string.max(line.len());
        if self.program.reads_terminator {
            self.stack[slot::RT] = Value::String(terminator.into());
        }
        if name.is_none() {
            increment(&mut self.stack[slot::NR]);
            increment(&mut self.stack[slot::FNR]);
        }
        if into_variable {
            return Some(Outcome::Record(Some(Value::Input(line.into()))));
        }
        self.record.load(line);
        Some(Outcome::Record(None))
    }

    #[inline(always)]
    fn read_main(&mut self, into_variable: bool) -> Result<Outcome> {
        loop {
            match self.take_record(None, into_variable) {
                Some(Outcome::End) => self.inputs.stage = Stage::Read,
                Some(outcome) => return Ok(outcome),
                None => {}
            }
            if let Some(outcome) = self.advance_stage()? {
                return Ok(outcome);
            }
        }
    }

    /// Takes one step from the end of a file to the first record of the next.
    #[inline(never)]
    fn advance_stage(&mut self) -> Result<Option<Outcome>> {
        if self.phase == Phase::End {
            return Ok(Some(Outcome::End));
        }
        let mut rule = None;
        match std::mem::take(&mut self.inputs.stage) {
            Stage::Between if self.is_due() => {
                return self.retry(Wait::Yield).map(|wait| Some(Outcome::Interrupted(wait)));
            }
            Stage::Between => {
                if !self.take_argument()? {
                    return Ok(Some(Outcome::End));
                }
                rule = self.program.begin_file.filter(|_| matches!(self.inputs.stage, Stage::Opened(_)));
            }
            Stage::Opened(Ok(source)) | Stage::Reading(source) => self.inputs.stage = Stage::Reading(source),
            Stage::Opened(Err(errno)) => {
                let name = self.text(&self.stack[slot::FILENAME]);
                if errno != Errno::IsDirectory {
                    fail!("cannot open file `{}' for reading: {errno}", name.as_bstr());
                }
                let warning = format!("command line argument `{}' is a directory: skipped", name.as_bstr());
                let wait = self.warn(&warning);
                return self.retry(wait).map(|wait| Some(Outcome::Interrupted(wait)));
            }
            Stage::Read => (self.inputs.stage, rule) = (Stage::Closing, self.program.end_file),
            Stage::Closing => self.finish_in_place()?,
        }
        rule.map(|rule| self.start_file_rule(rule).map(Outcome::Interrupted)).transpose()
    }

    /// Acts on the next element of `ARGV`, and says whether there was anything left to do.
    fn take_argument(&mut self) -> Result<bool> {
        let name = if (self.inputs.argument as f64 + 1.0) < self.stack[slot::ARGC].number() {
            self.inputs.argument = self.inputs.argument.saturating_add(1);
            self.stack[slot::ARGIND] = self.inputs.argument.into();
            match self.setting(slot::ARGV, self.inputs.argument.to_string().as_bytes()) {
                Some(name) if !name.is_empty() && !self.assign_argument(&name)? => name,
                _ => return Ok(true),
            }
        } else if self.inputs.has_had_file {
            return Ok(false);
        } else {
            "-".into()
        };
        self.inputs.has_had_file = true;
        self.stack[slot::ERRNO] = "".into();
        let mut opened = self.open(&name);
        if self.modes.in_place && opened.is_ok() && *name != *b"-" {
            opened = self.start_in_place(&name).and(opened);
        }
        self.inputs.stage = Stage::Opened(opened);
        self.stack[slot::FILENAME] = Value::Input(name);
        self.stack[slot::FNR] = Value::Number(0.0);
        Ok(true)
    }

    fn open(&mut self, name: &[u8]) -> std::result::Result<Source, Errno> {
        let is_directory =
            *name != *b"-" && fs::stat(&self.cx.path(name)).is_ok_and(|found| found.kind == FileKind::Directory);
        let opened = if is_directory { Err(Errno::IsDirectory) } else { self.cx.open(name) };
        opened.map(Source::new).inspect_err(|errno| self.stack[slot::ERRNO] = errno.to_string().as_str().into())
    }

    pub(super) fn next_file(&mut self) -> Result {
        if let (Phase::FileRule(_), Stage::Opened(opened)) = (self.phase, &self.inputs.stage) {
            self.inputs.stage = if opened.is_ok() { Stage::Read } else { Stage::Between };
            self.end_file_rule();
            return Ok(());
        }
        self.inputs.stage = Stage::Read;
        self.abandon_record("nextfile")
    }

    /// The process in which a command runs. Its environment is `ENVIRON` as it is now.
    pub(super) fn child_process(&self) -> Process {
        let names = self.stack[slot::ENVIRON].as_array().map(|array| array.borrow().keys()).unwrap_or_default();
        let variable = |name: &[u8]| Some((BString::from(name), BString::from(&*self.setting(slot::ENVIRON, name)?)));
        let env = names.iter().filter_map(|name| variable(name)).collect();
        Process { env: std::rc::Rc::new(env), ..self.cx.process.clone() }
    }

    fn read_named(&mut self, origin: Origin, into_variable: bool) -> Result<Outcome> {
        let name = self.top_text();
        if name.is_empty() {
            fail!("expression for `getline' redirection has null string value");
        }
        if !self.inputs.named.contains_key(&*name) {
            let input = if origin == Origin::File {
                let Ok(source) = self.open(&name) else { return Ok(Outcome::Failed) };
                Input { source, command: None }
            } else if self.outputs.is_flushed() {
                let ((reader, writer), mut process) = (Stream::pipe(), self.child_process());
                process.descriptors.set(1, writer);
                self.check_command_count()?;
                Input { source: Source::new(Reader::new(reader)), command: Some(spawn(process.shell(&*name))) }
            } else {
                return self.retry(Wait::FlushAll).map(Outcome::Interrupted);
            };
            self.inputs.named.insert(name.to_vec(), input);
        }
        Ok(self.take_record(Some(&name), into_variable).unwrap_or(Outcome::Failed))
    }

    pub(super) fn getline(&mut self, origin: Origin, into_variable: bool, otherwise: Label) -> Step {
        let outcome = match (origin, self.phase) {
            (Origin::Main, Phase::FileRule(_)) => {
                fail!("non-redirected `getline' invalid inside a BEGINFILE or ENDFILE rule")
            }
            (Origin::Main, _) => self.read_main(into_variable),
            _ => self.read_named(origin, into_variable),
        }?;
        let (status, line) = match outcome {
            Outcome::Interrupted(wait) => return Ok(wait),
            Outcome::Record(line) => (1.0, line),
            Outcome::End => (0.0, None),
            Outcome::Failed => (-1.0, None),
        };
        self.release(self.stack.len() - usize::from(origin != Origin::Main));
        self.stack.push(Value::Number(status));
        match line {
            Some(line) => self.stack.push(line),
            None => self.jump(otherwise),
        }
        Ok(None)
    }
}

//! `print`, `printf` and their redirections.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use sandkeep_command::{Context, Stream, Writer};
use sandkeep_runtime::fs::{self, OpenOptions};
use sandkeep_runtime::{Errno, Task, spawn};

use super::{Machine, Step, Wait};
use crate::bytecode::slot;
use crate::fault::{Result, fail};
use crate::syntax::ast::Redirection;
use crate::value::{Scalar, Value};

/// How many files and commands may be open when another command starts.
const MAX_OPEN_COMMANDS: usize = 4096;

/// A file or a command that is written to.
#[derive(Clone)]
pub(super) struct Sink {
    pub writer: Writer,
    /// Whether it is flushed after every `print`, as standard error is.
    is_unbuffered: bool,
}

/// A redirection that is open.
pub(super) struct Output {
    pub sink: Sink,
    pub command: Option<Task<u8>>,
    /// How many were opened before it.
    pub serial: u64,
}

/// A file that is being edited in place. Its new content is held back until all the old has been read.
struct Edit {
    path: String,
    captured: Stream,
}

/// All that is being written.
pub(super) struct Outputs {
    /// Where `print` writes without a redirection.
    pub standard: Writer,
    /// Where the next redirected `print` writes.
    selected: Option<Sink>,
    pub named: BTreeMap<Vec<u8>, Output>,
    next_serial: u64,
    /// Whether anything may have been printed since all was flushed.
    pub is_dirty: bool,
    edit: Option<Edit>,
}

impl Outputs {
    pub fn new(cx: &Context) -> Self {
        let standard = cx.out.clone();
        Self { standard, selected: None, named: BTreeMap::new(), next_serial: 0, is_dirty: false, edit: None }
    }

    pub fn is_flushed(&self) -> bool {
        !self.is_dirty
    }
}

impl Machine<'_> {
    /// The wait that prints a warning.
    pub(super) fn warn(&self, message: &str) -> Wait {
        let writer = Writer::new(self.cx.process.descriptors.get(2));
        writer.push(format!("{}: warning: {message}\n", self.cx.name));
        Wait::Flush(writer)
    }

    pub(super) fn check_command_count(&self) -> Result {
        if self.inputs.named.len() + self.outputs.named.len() >= MAX_OPEN_COMMANDS {
            fail!("too many open files and pipes ({MAX_OPEN_COMMANDS}): close() those that are finished");
        }
        Ok(())
    }

    pub(super) fn redirect(&mut self, redirection: Redirection) -> Step {
        let name = self.top_text();
        if !self.outputs.named.contains_key(&*name) {
            if redirection == Redirection::Pipe && !self.outputs.is_flushed() {
                return self.retry(Wait::FlushAll);
            }
            let output = self.open_output(&name, redirection)?;
            self.outputs.named.insert(name.to_vec(), output);
        }
        self.outputs.selected = self.outputs.named.get(&*name).map(|output| output.sink.clone());
        self.stack.pop();
        Ok(None)
    }

    fn open_output(&mut self, name: &[u8], redirection: Redirection) -> Result<Output> {
        let mut command = None;
        let writer = match (redirection, name) {
            (_, b"") => fail!("expression for redirection has null string value"),
            (Redirection::Pipe, _) => {
                self.check_command_count()?;
                let ((reader, writer), mut process) = (Stream::pipe(), self.child_process());
                process.descriptors.set(0, reader);
                command = Some(spawn(process.shell(name)));
                Ok(Writer::new(writer))
            }
            (_, b"-" | b"/dev/stdout" | b"/dev/fd/1") => Ok(self.cx.out.clone()),
            (Redirection::Append, _) => self.cx.process.open_appending(name).map(Writer::new),
            (Redirection::Replace, _) => self.cx.process.open(name, OpenOptions::REPLACE).map(Writer::new),
        };
        let writer = writer.map_err(|errno| format!("cannot redirect to `{}': {errno}", name.as_bstr()))?;
        self.outputs.next_serial += 1;
        let is_unbuffered = matches!(name, b"/dev/stderr" | b"/dev/fd/2");
        Ok(Output { sink: Sink { writer, is_unbuffered }, command, serial: self.outputs.next_serial })
    }

    pub(super) fn print(&mut self, count: u32, formatted: bool, redirected: bool) -> Step {
        if count == 0 {
            self.record.prepare(0)?;
        }
        let first = self.stack.len() - count as usize;
        let selected = if redirected { self.outputs.selected.take() } else { None };
        let writer = selected.as_ref().map_or(&self.outputs.standard, |sink| &sink.writer);
        match &self.stack[first..] {
            [format, arguments @ ..] if formatted => {
                let (mut buffer, format) = (writer.buffer(), self.text(format));
                let length = buffer.len();
                self.formatter().write(&format, arguments, &mut buffer).inspect_err(|_| buffer.truncate(length))?;
            }
            items => self.write_line(items, &mut writer.buffer()),
        }
        let is_due = writer.is_full() || selected.as_ref().is_some_and(|sink| sink.is_unbuffered);
        let wait = is_due.then(|| Wait::Flush(writer.clone()));
        self.outputs.is_dirty = true;
        self.release(first);
        Ok(wait)
    }

    fn write_line(&self, items: &[Value], buffer: &mut Vec<u8>) {
        let number_format = self.text(&self.stack[slot::OFMT]);
        let mut write = |scalar: Scalar, format: &[u8]| {
            scalar.with_bytes(format, |text| sandkeep_command::short_bytes::extend(buffer, text));
        };
        if items.is_empty() {
            write(self.record.scalar(0), &self.fraction_format);
        }
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                write(self.stack[slot::OFS].scalar(), &self.fraction_format);
            }
            write(item.scalar(), &number_format);
        }
        write(self.stack[slot::ORS].scalar(), &self.fraction_format);
    }

    /// `fflush`, which pushes its status.
    pub(super) fn flush(&mut self, name: &[u8]) -> Wait {
        let (status, wait) = match self.outputs.named.get(name) {
            Some(output) => (0.0, Wait::Flush(output.sink.writer.clone())),
            None if matches!(name, b"" | b"/dev/stdout" | b"/dev/stderr") => (0.0, Wait::FlushAll),
            None => (-1.0, self.warn(&format!("fflush: `{}' is not an open file or pipe", name.as_bstr()))),
        };
        self.stack.push(Value::Number(status));
        wait
    }

    pub(super) fn start_in_place(&mut self, name: &[u8]) -> std::result::Result<(), Errno> {
        let (path, captured) = (self.cx.path(name), Stream::capture());
        let suffix = self.program.global_slots.get("INPLACE_SUFFIX");
        let suffix = suffix.map(|&index| self.text(&self.stack[index as usize])).unwrap_or_default();
        if !suffix.is_empty() {
            fs::write(&format!("{path}{}", suffix.as_bstr()), &fs::read(&path)?)?;
        }
        self.outputs.standard = Writer::new(captured.clone());
        self.outputs.edit = Some(Edit { path, captured });
        Ok(())
    }

    pub(super) fn finish_in_place(&mut self) -> Result {
        let Some(Edit { path, captured }) = self.outputs.edit.take() else { return Ok(()) };
        let mut content = captured.take_captured();
        content.append(&mut std::mem::replace(&mut self.outputs.standard, self.cx.out.clone()).buffer());
        fs::write(&path, &content).map_err(|errno| format!("cannot write `{path}': {errno}").into())
    }
}

//! Runs the filter on each input, and prints what it gives.

use bstr::ByteSlice;
use jaq_core::Exn;
use sandkeep_command::{CHUNK_BYTES, Context, Error, Result, bail};

use crate::inputs::Inputs;
use crate::json::Printer;
use crate::language::{Language, ModuleFinder, Program};
use crate::machine::Machine;
use crate::options::{Options, read_file};
use crate::value::{Value, fail};

const STATUS_FALSE: u8 = 1;
const STATUS_UNREADABLE: u8 = 2;
const STATUS_NOT_COMPILED: u8 = 3;
const STATUS_NO_OUTPUT: u8 = 4;
const STATUS_ERROR: u8 = 5;

/// The command.
pub async fn run(cx: &Context) -> Result {
    let options = Options::parse(cx).await?;
    if let Some(information) = &options.information {
        return cx.out.write(information).await;
    }
    let mut origin = cx.process.cwd.to_string();
    let source = match (&options.filter, options.from_file) {
        (Some(name), true) => {
            origin = cx.path(name).rsplit_once('/').map_or(origin, |split| split.0.into());
            read_file(cx, name).await?
        }
        (None, true) => bail!("-f needs the name of a file"),
        (filter, false) => filter.clone().map_or(b".".into(), Vec::from),
    };
    let finder = ModuleFinder { process: cx.process.clone(), folders: options.library_folders.clone(), origin };
    let program = match Program::compile(&source.to_str_lossy(), &options.variables(), &finder, Language::Jq) {
        Ok(program) => program,
        Err(message) => {
            cx.warn(format!("error: {message}\njq: 1 compile error")).await;
            cx.set_status(STATUS_NOT_COMPILED);
            return Ok(());
        }
    };
    let mut inputs = Inputs::new(&options, cx.process.clone(), cx.out.clone());
    if program.reads_inputs {
        inputs.drain_pipes().await?;
    }
    let machine = Machine::new(program, finder, inputs);
    let status = if options.exit_status { STATUS_NO_OUTPUT } else { 0 };
    let mut session = Session { cx, options, machine };
    cx.set_status(status);
    session.run_all().await
}

/// One run of the command.
struct Session<'a> {
    cx: &'a Context,
    options: Options,
    machine: Machine,
}

impl Session<'_> {
    async fn run_all(&mut self) -> Result {
        if self.options.null_input {
            self.run_one(Value::Null).await?;
        }
        while !self.options.null_input
            && let Some(input) = self.machine.inputs.get_mut().next().await
        {
            self.pass_on_diagnostics().await;
            match input {
                Ok(value) => {
                    if !self.run_one(value).await? {
                        break;
                    }
                }
                Err(message) if self.options.dialect.sequence => {
                    self.cx.warn(format!("ignoring parse error: {message}")).await
                }
                Err(message) => {
                    self.cx.warn(format!("parse error: {message}")).await;
                    self.cx.set_status(STATUS_ERROR);
                    break;
                }
            }
        }
        self.pass_on_diagnostics().await;
        if self.machine.inputs.get_mut().has_failed {
            self.cx.set_status(STATUS_UNREADABLE);
        }
        Ok(())
    }

    async fn pass_on_diagnostics(&self) {
        let mut text = self.machine.diagnostics.take();
        text.extend_from_slice(std::mem::take(&mut self.machine.inputs.borrow_mut().complaints).as_bytes());
        if !text.is_empty() {
            self.cx.write_error(text).await;
        }
    }

    /// Runs the filter on one input, and says whether to go on. As in jq, the last input decides the status.
    async fn run_one(&self, input: Value) -> Result<bool> {
        if !self.options.exit_status {
            self.cx.set_status(0);
        }
        sandkeep_runtime::tick().await;
        for output in self.machine.run(input) {
            self.pass_on_diagnostics().await;
            match output.and_then(|value| self.printable(value)) {
                Ok(value) => self.print(&value).await?,
                Err(exception) => return self.end_with(exception).await,
            }
            sandkeep_runtime::tick().await;
        }
        Ok(true)
    }

    fn printable<'a>(&self, value: Value) -> std::result::Result<Value, Exn<'a, Value>> {
        if self.options.nul_output && value.as_str().is_some_and(|text| text.contains('\0')) {
            fail::<()>("Cannot dump a string containing NUL with --raw-output0 option")?;
        }
        Ok(value)
    }

    async fn end_with(&self, exception: Exn<'_, Value>) -> Result<bool> {
        if sandkeep_runtime::is_stopping() {
            return Err(Error::Stopped);
        }
        let error = match exception.get_err() {
            Ok(failure) => failure.into_val(),
            Err(halt) => {
                self.cx.set_status(halt.get_halt().map_or(STATUS_ERROR, |status| status as u8));
                return Ok(false);
            }
        };
        let place = self.machine.inputs.borrow_mut().place();
        let remark = if error.as_str().is_some() { "" } else { " (not a string)" };
        self.cx.warn(format!("error (at {place}){remark}: {}", &*error.to_text())).await;
        self.cx.set_status(STATUS_ERROR);
        Ok(true)
    }

    async fn print(&self, value: &Value) -> Result {
        let (options, out) = (&self.options, &self.cx.out);
        if options.exit_status {
            self.cx.set_status(if value.is_truthy() { 0 } else { STATUS_FALSE });
        }
        match value.as_str().filter(|_| options.raw_output) {
            Some(text) if !options.style.ascii_only => out.push(text),
            raw => {
                if options.dialect.sequence && raw.is_none() {
                    out.push("\x1e");
                }
                let mut printer = Printer::new(value, &options.style);
                while !printer.write(&mut out.buffer(), CHUNK_BYTES) {
                    out.flush().await?;
                }
            }
        }
        if options.nul_output {
            out.push("\0");
        } else if !options.join_output {
            out.push("\n");
        }
        if options.unbuffered { out.flush().await } else { out.drain().await }
    }
}

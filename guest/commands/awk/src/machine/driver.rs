//! The asynchronous loop that waits for the machine.

use bstr::ByteSlice;
use sandkeep_command::{Error, Result};
use sandkeep_runtime::Errno;

use super::input::{Input, Stage};
use super::output::Output;
use super::{FUEL_PER_TURN, Machine, Wait};
use crate::bytecode::{Instruction, slot};
use crate::fault::Fault;
use crate::value::Value;

async fn close_output(Output { sink, command, .. }: Output) -> Result<u8> {
    let flushed = sink.writer.flush().await;
    drop(sink);
    match (command, flushed) {
        (Some(command), Ok(()) | Err(Error::Io(Errno::BrokenPipe))) => Ok(command.await),
        (_, flushed) => flushed.map(|()| 0),
    }
}

async fn close_input(Input { source, command }: Input) -> u8 {
    drop(source);
    if let Some(command) = command { command.await } else { 0 }
}

impl Machine<'_> {
    /// Runs the program to its end, and closes what it has opened.
    pub async fn run(mut self) -> Result {
        let mut result = self.drive().await;
        if result.is_ok() {
            result = self.finish_in_place().map_err(Error::from);
        }
        // As in gawk, the newest pipe ends first, and all end before the rest of standard output is written.
        let mut outputs: Vec<Output> = std::mem::take(&mut self.outputs.named).into_values().collect();
        outputs.sort_by_key(|output| (output.command.is_none(), std::cmp::Reverse(output.serial)));
        for output in outputs {
            result = result.and(close_output(output).await.map(drop));
        }
        for input in std::mem::take(&mut self.inputs.named).into_values() {
            close_input(input).await;
        }
        result
    }

    async fn drive(&mut self) -> Result {
        loop {
            match self.execute().map_err(|fault| self.locate_fault(&fault))? {
                Wait::Yield => {
                    self.fuel = FUEL_PER_TURN;
                    sandkeep_runtime::yield_now().await;
                }
                Wait::MainInput => {
                    if let Stage::Reading(source) = &mut self.inputs.stage {
                        source.fill().await?;
                    }
                }
                Wait::Input(name) => {
                    if let Some(input) = self.inputs.named.get_mut(&*name) {
                        input.source.fill().await?;
                    }
                }
                Wait::Flush(writer) => writer.flush().await?,
                Wait::FlushAll => self.flush_all().await?,
                Wait::Close(name) => {
                    let status = self.close(&name).await?;
                    self.stack.push(Value::Number(status));
                }
                Wait::System(command) => {
                    self.flush_all().await?;
                    // A task of its own keeps scripts that run each other from deepening the stack.
                    let status = sandkeep_runtime::spawn(self.child_process().shell(command.as_bstr())).await;
                    self.stack.push(usize::from(status).into());
                }
                Wait::Done => return Ok(()),
            }
        }
    }

    fn locate_fault(&self, fault: &Fault) -> Error {
        let index = self.counter.saturating_sub(1);
        let record = match self.stack[slot::FNR].number() {
            0.0 => String::new(),
            number => format!("(FILENAME={} FNR={number}) ", self.text(&self.stack[slot::FILENAME]).as_bstr()),
        };
        match self.program.code[index] {
            Instruction::NextRecord => format!("fatal: {fault}"),
            _ => format!("line {}: {record}fatal: {fault}", self.program.lines[index]),
        }
        .into()
    }

    async fn flush_all(&mut self) -> Result {
        self.outputs.is_dirty = false;
        self.cx.out.flush().await?;
        for output in self.outputs.named.values() {
            match output.sink.writer.flush().await {
                // A command need not read what it is sent.
                Err(Error::Io(Errno::BrokenPipe)) if output.command.is_some() => {}
                other => other?,
            }
        }
        Ok(())
    }

    async fn close(&mut self, name: &[u8]) -> Result<f64> {
        let mut status = None;
        if let Some(output) = self.outputs.named.remove(name) {
            if output.command.is_some() {
                self.cx.out.flush().await?;
            }
            status = Some(close_output(output).await?);
        } else if let Some(input) = self.inputs.named.remove(name) {
            status = Some(close_input(input).await);
        } else {
            self.stack[slot::ERRNO] = "close of redirection that was never opened".into();
        }
        Ok(status.map_or(-1.0, f64::from))
    }
}

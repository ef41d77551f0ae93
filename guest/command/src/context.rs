//! What a running command has at hand.

use std::cell::Cell;
use std::fmt::Display;

use bstr::{BString, ByteSlice};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::OpenOptions;

use crate::{Args, Command, Process, Reader, Result, Writer};

/// A running command's arguments, output and process.
pub struct Context {
    /// The command's name.
    pub name: &'static str,
    /// Its parsed arguments.
    pub args: Args,
    /// Its standard output. This is flushed before the command waits for input, reports, launches or ends.
    pub out: Writer,
    /// Its descriptors, directory and environment.
    pub process: Process,
    status: Cell<u8>,
    failure_status: u8,
}

impl Context {
    pub(crate) fn new(command: &Command, process: Process) -> Self {
        Self {
            name: command.name,
            args: Args::default(),
            out: Writer::new(process.descriptors.get(1)),
            process,
            status: Cell::new(0),
            failure_status: command.failure_status,
        }
    }

    /// The status with which the command will end, unless it returns an error.
    pub fn status(&self) -> u8 {
        self.status.get()
    }

    /// Sets the status with which the command will end.
    pub fn set_status(&self, status: u8) {
        self.status.set(status);
    }

    /// Writes to standard error as it is, after what has been written to standard output.
    pub async fn write_error(&self, text: impl AsRef<[u8]>) {
        // A failed flush is kept by the writer, and there is nowhere to report a failed report.
        _ = self.out.flush().await;
        _ = self.process.descriptors.get(2).write(text.as_ref()).await;
    }

    /// Prints `name: message` on standard error.
    pub async fn warn(&self, message: impl Display) {
        self.write_error(format!("{}: {message}\n", self.name)).await;
    }

    /// Prints `name: message` and sets the failure status, for an error after which the command goes on.
    pub async fn fail(&self, message: impl Display) {
        self.warn(message).await;
        self.set_status(self.failure_status);
    }

    /// Makes an operand an absolute path.
    pub fn path(&self, operand: impl AsRef<[u8]>) -> String {
        self.process.path(operand.as_ref())
    }

    /// Reads standard input.
    pub fn stdin(&self) -> Reader {
        Reader::new(self.process.descriptors.get(0)).flushing(&self.out)
    }

    /// Opens a file for reading, or standard input for `-`.
    pub fn open(&self, operand: impl AsRef<[u8]>) -> std::result::Result<Reader, Errno> {
        match operand.as_ref() {
            b"-" => Ok(self.stdin()),
            path => Ok(Reader::new(self.process.open(path, OpenOptions::READ)?).flushing(&self.out)),
        }
    }

    /// Opens as [`Context::open`] does, and on failure calls [`Context::fail`] with `operand: reason`.
    pub async fn open_or_report(&self, operand: impl AsRef<[u8]>) -> Option<Reader> {
        match self.open(&operand) {
            Ok(reader) => Some(reader),
            Err(errno) => {
                self.fail(format!("{}: {errno}", operand.as_ref().as_bstr())).await;
                None
            }
        }
    }

    /// Reads a whole file, or standard input for `-`. Failure to open it is the error `operand: reason`.
    pub async fn read_all(&self, operand: impl AsRef<[u8]>) -> Result<Vec<u8>> {
        let mut reader = self.open(&operand).map_err(|errno| format!("{}: {errno}", operand.as_ref().as_bstr()))?;
        reader.read_to_end().await
    }

    /// Runs another command in a copy of this process, and gives its exit status.
    pub async fn launch(&self, argv: Vec<BString>) -> Result<u8> {
        self.out.flush().await?;
        Ok(self.process.clone().launch(argv).await)
    }
}

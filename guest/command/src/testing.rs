//! Runs one command in the native stand-in for the host, with no shell.

use std::rc::Rc;

use bstr::BString;
use sandkeep_runtime::native;

use crate::{BoxFuture, Command, Descriptors, Launcher, Process};

/// What a command printed, and how it ended.
#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    /// Its standard output.
    pub stdout: BString,
    /// Its standard error.
    pub stderr: BString,
    /// Its exit status.
    pub status: u8,
}

/// Prints the words that it is asked to run, one command a line.
struct Echo;

impl Launcher for Echo {
    fn launch(&self, argv: Vec<BString>, process: Process) -> BoxFuture<'static, u8> {
        let line = [bstr::join(" ", argv), vec![b'\n']].concat();
        Box::pin(async move { process.descriptors.get(1).write(&line).await.is_err().into() })
    }
}

/// A process in `/workspace` with the run's standard streams, whose launcher only prints what it would run.
pub fn process() -> Process {
    Process {
        descriptors: Descriptors::standard(),
        cwd: "/workspace".into(),
        env: Rc::default(),
        umask: Process::DEFAULT_UMASK,
        launcher: Rc::new(Echo),
    }
}

/// Runs `command` in a [`process`]. Files last until [`native::reset`].
///
/// # Panics
/// If the command stalls or never ends.
pub fn run(command: &Command, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    let (command, arguments) = (*command, arguments.iter().map(|&argument| argument.into()).collect());
    native::with_host(|host| host.stdin = stdin.as_ref().to_vec());
    let status = native::run(async move { command.run(arguments, process()).await }).expect("the command ends");
    native::with_host(|host| Ran {
        stdout: std::mem::take(&mut host.stdout).into(),
        stderr: std::mem::take(&mut host.stderr).into(),
        status,
    })
}

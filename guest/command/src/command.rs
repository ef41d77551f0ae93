//! A command's declaration, and how it is run.

use std::fmt::Write;
use std::pin::Pin;

use bstr::BString;
use sandkeep_runtime::Errno;

use crate::{Args, Context, Error, Flag, Process, Result, Syntax};

/// A future that may borrow.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

type Body = for<'a> fn(&'a Context) -> BoxFuture<'a, Result>;

/// The status of a process that `SIGPIPE` has ended.
const BROKEN_PIPE_STATUS: u8 = 141;

/// A command: its name, flags, help and code.
#[derive(Clone, Copy)]
pub struct Command {
    /// What a script calls it.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    usage: &'static str,
    flags: &'static [Flag],
    syntax: Syntax,
    rewrite: fn(&mut Vec<BString>),
    pub(crate) failure_status: u8,
    body: Body,
}

impl Command {
    /// Declares a command that has no flags. `usage` is what follows the name in the usage line.
    pub const fn new(name: &'static str, usage: &'static str, summary: &'static str, body: Body) -> Self {
        Self { name, usage, summary, flags: &[], syntax: Syntax::Gnu, rewrite: |_| {}, failure_status: 1, body }
    }

    /// Declares its flags.
    pub const fn flags(self, flags: &'static [Flag]) -> Self {
        Self { flags, ..self }
    }

    /// Says where flags may stand. The default is [`Syntax::Gnu`].
    pub const fn syntax(self, syntax: Syntax) -> Self {
        Self { syntax, ..self }
    }

    /// Gives a function that puts unusual spellings, such as `tail +5`, into the declared form before they are parsed.
    pub const fn rewriting(self, rewrite: fn(&mut Vec<BString>)) -> Self {
        Self { rewrite, ..self }
    }

    /// Sets the status for errors. The default is 1.
    pub const fn failure_status(self, failure_status: u8) -> Self {
        Self { failure_status, ..self }
    }

    /// The text of `--help`.
    pub fn help(&self) -> String {
        let mut text = format!("Usage: {} {}\n{}.\n", self.name, self.usage, self.summary);
        let width = self.flags.iter().map(|flag| flag.0.len()).max().unwrap_or(0);
        for (spellings, help) in self.flags {
            _ = writeln!(text, "  {spellings:width$}  {help}");
        }
        text
    }

    /// Runs the command with the arguments that follow its name, and gives its exit status.
    pub async fn run(&self, mut arguments: Vec<BString>, process: Process) -> u8 {
        (self.rewrite)(&mut arguments);
        let mut cx = Context::new(self, process);
        let result = match Args::parse(self.flags, self.syntax, arguments) {
            Ok(args) if args.wants_help => cx.out.write(self.help()).await,
            Ok(args) if args.wants_version => cx.out.write(format!("{} (sandkeep)\n", self.name)).await,
            Ok(args) => {
                cx.args = args;
                (self.body)(&cx).await
            }
            Err(Error::Message(message)) => {
                Err(format!("{message}\nTry '{} --help' for the options supported here.", self.name).into())
            }
            Err(error) => Err(error),
        };
        match result.and(cx.out.flush().await) {
            Ok(()) => {}
            Err(Error::Io(Errno::BrokenPipe)) => return BROKEN_PIPE_STATUS,
            Err(Error::Io(errno)) => cx.fail(errno).await,
            Err(Error::Message(message)) => cx.fail(message).await,
            Err(Error::Stopped) => std::future::pending().await,
        }
        cx.status()
    }
}

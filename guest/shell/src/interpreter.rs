//! One shell process: its state, how control leaves a command, and how it reports.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Display;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use futures_lite::future::BoxedLocal;
use sandkeep_command::{Descriptors, Environment, Stream};
use sandkeep_runtime::{Errno, Stopped, fs, monotonic_ms};

use crate::state::options::Options;
use crate::state::{Attributes, Control, Jobs, Random, Run, Text, Variable, Variables, signals, text};
use crate::syntax::{Aliases, Command};

/// How deeply commands, expansions, expressions and shells may nest while they run.
const MAX_DEPTH: u32 = 4000;

/// The stack that is left to the innermost command.
const STACK_RESERVE_BYTES: usize = 1 << 20;

/// Where programs are looked for when `PATH` is not inherited.
pub const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Why control leaves a command early. Any message has been printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Break(u32),
    Continue(u32),
    Return(u8),
    Exit(u8),
    /// An error that skips the rest of the line of commands.
    Discard,
    /// The builtin that is running ends with this status.
    Failed(u8),
}

impl From<Stopped> for Flow {
    fn from(_: Stopped) -> Self {
        Self::Exit(1)
    }
}

/// The result of anything that runs.
pub type Result<T = ()> = std::result::Result<T, Flow>;

/// A shell function.
#[derive(Clone)]
pub struct Function {
    pub body: Rc<Command>,
    /// The file that defined it.
    pub source: Text,
    pub attributes: Attributes,
}

/// Functions by name.
pub type Functions = BTreeMap<BString, Function>;

/// A running function, sourced file or script.
#[derive(Clone)]
pub struct Frame {
    pub name: Text,
    pub source: Text,
    pub call_line: u32,
}

/// What a subshell does not inherit, so its clone is empty.
#[derive(Default)]
pub struct Own {
    pub control: Rc<Control>,
    pub jobs: Jobs,
    pub random: Random,
    /// What the running builtin has printed.
    pub output: Vec<u8>,
    /// The descriptors of process substitutions, which close after their command.
    pub substitutions: Vec<u32>,
    /// Which arguments of the running builtin were written as array literals.
    pub array_arguments: Vec<BString>,
    /// Set by `exec`, so that its redirections stay.
    pub keeps_redirects: bool,
    /// The process substitution that `exec` has kept open, which would never end if `wait` waited for it.
    pub kept_substitution: Option<u32>,
    /// The depth at which the one simple command of a job runs.
    pub lone_depth: Option<u32>,
    /// A bit for each trap that is running.
    pub running_traps: u64,
    /// The status with which the `EXIT` trap began.
    pub exit_status: Option<u8>,
    /// Whether `exit` ends the shell, and not an error.
    pub called_exit: bool,
    /// Whether the shell ended before its last command.
    pub ended_early: bool,
    /// The status of the last command substitution of the command at hand.
    pub substitution_status: Option<u8>,
    /// Writes that synchronous code began and that wait for room in a pipe.
    writes: VecDeque<BoxedLocal<()>>,
}

impl Clone for Own {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// A shell process.
#[derive(Clone)]
pub struct Interpreter {
    pub run: Rc<Run>,
    pub own: Own,
    pub variables: Variables,
    pub functions: Rc<Functions>,
    pub aliases: Rc<Aliases>,
    pub descriptors: Descriptors,
    pub cwd: Rc<str>,
    /// What `pushd` has saved, the newest first.
    pub saved_directories: Vec<Rc<str>>,
    pub options: Options,
    pub traps: Rc<BTreeMap<u8, Text>>,
    /// The parent's traps, which `trap` lists in a subshell until it sets one.
    pub parent_traps: Option<Rc<BTreeMap<u8, Text>>>,
    /// What `hash` remembers: a path and its hits by name.
    pub hashed: Rc<BTreeMap<BString, (String, u32)>>,
    /// The arrays and read-only variables of earlier runs, each of which this run may declare anew.
    pub redeclarable: Rc<BTreeSet<Rc<str>>>,
    pub umask: u32,
    pub script_name: Text,
    pub arguments: Rc<VecDeque<Text>>,
    /// Whether this is `bash -c`.
    pub runs_string: bool,
    pub frames: Vec<Frame>,
    pub status: u8,
    pub pipe_status: Vec<u8>,
    pub last_argument: Text,
    pub last_job: Option<u32>,
    pub current_command: Option<Rc<Command>>,
    pub line: u32,
    pub shell_pid: u32,
    pub started_ms: i64,
    /// How far `getopts` has come within an argument.
    pub option_offset: usize,
    pub depth: u32,
    pub loops: u32,
    pub subshell_level: u32,
    /// How often `set -x` repeats the first character of its prompt.
    pub trace_level: usize,
    /// Whether the status is being tested, so that `set -e` and the `ERR` trap do not apply.
    pub is_tested: bool,
    /// Whether a pipe or a redirection gave standard input, which background jobs then inherit.
    pub has_own_input: bool,
}

/// Whether the stack has room for another level. Levels differ in size, and other languages may lie below them.
#[inline]
fn has_stack_room() -> bool {
    // The guest's stack grows down to address zero, so an address on it is also the room that is left.
    let marker = 0_u8;
    !cfg!(target_arch = "wasm32") || std::hint::black_box(&raw const marker).addr() > STACK_RESERVE_BYTES
}

/// The variables of a shell that starts with `environment`.
pub fn initial_variables(environment: &Environment, cwd: &str) -> Variables {
    const DEFAULTS: [(&str, &str); 10] = [
        ("BASH", "/usr/bin/bash"),
        ("BASH_VERSION", "5.2.15(1)-release"),
        ("HOSTNAME", "sandbox"),
        ("HOSTTYPE", "x86_64"),
        ("MACHTYPE", "x86_64-pc-linux-gnu"),
        ("OPTERR", "1"),
        ("OSTYPE", "linux-gnu"),
        ("PATH", DEFAULT_PATH),
        ("PS4", "+ "),
        ("SHELL", "/bin/bash"),
    ];
    let mut variables = Variables::default();
    let mut set = |name: &str, value: &[u8], attributes| variables.insert(0, name, Variable::scalar(value, attributes));
    DEFAULTS.iter().for_each(|(name, value)| set(name, value.as_bytes(), Attributes::NONE));
    for (name, value) in environment.iter().filter(|(name, _)| !name.starts_with(b"BASH_FUNC_")) {
        if !matches!(name.as_slice(), b"_" | b"SHELLOPTS" | b"BASHOPTS") {
            set(&name.to_str_lossy(), value, Attributes::EXPORTED);
        }
    }
    let level = environment.get(b"SHLVL".as_bstr()).and_then(|level| level.to_str().ok()?.parse::<u16>().ok());
    set("SHLVL", (u32::from(level.unwrap_or(0)) + 1).to_string().as_bytes(), Attributes::EXPORTED);
    set("IFS", b" \t\n", Attributes::NONE);
    set("OPTIND", b"1", Attributes::INTEGER);
    set("PWD", cwd.as_bytes(), Attributes::EXPORTED);
    variables.update(0, "OLDPWD", |variable| variable.attributes = Attributes::EXPORTED);
    variables
}

impl Interpreter {
    /// A new shell process.
    pub fn new(run: Rc<Run>, variables: Variables, descriptors: Descriptors, cwd: Rc<str>) -> Self {
        let control = run.begin();
        Self {
            shell_pid: control.pid,
            own: Own { control, ..Own::default() },
            run,
            variables,
            functions: Rc::default(),
            aliases: Rc::default(),
            descriptors,
            cwd,
            saved_directories: Vec::new(),
            options: Options::default(),
            traps: Rc::default(),
            parent_traps: None,
            hashed: Rc::default(),
            umask: 0o022,
            script_name: text("bash"),
            arguments: Rc::default(),
            runs_string: false,
            frames: Vec::new(),
            status: 0,
            pipe_status: Vec::new(),
            last_argument: text("bash"),
            redeclarable: Rc::default(),
            last_job: None,
            current_command: None,
            line: 0,
            started_ms: monotonic_ms() as i64,
            option_offset: 0,
            depth: 0,
            loops: 0,
            subshell_level: 0,
            trace_level: 1,
            is_tested: false,
            has_own_input: false,
        }
    }

    /// Makes a path absolute.
    pub fn path(&self, path: &[u8]) -> String {
        fs::resolve(&self.cwd, &path.to_str_lossy())
    }

    /// Fails if `depth` is past the limit. `culprit` is what recurs.
    pub fn check_depth(depth: u32, culprit: &[u8]) -> std::result::Result<(), String> {
        if depth < MAX_DEPTH && has_stack_room() {
            return Ok(());
        }
        Err(format!("{}: maximum nesting level exceeded ({depth}); is the recursion endless?", culprit.as_bstr()))
    }

    /// Goes one level deeper. The caller takes one off `depth` afterwards.
    #[inline]
    pub fn descend(&mut self) -> Result {
        let culprit = self.frames.last().map_or(&self.script_name, |frame| &frame.name);
        Self::check_depth(self.depth, culprit).or_else(|message| self.abort(message))?;
        self.depth += 1;
        Ok(())
    }

    /// Ends every shell of the run.
    pub fn abort<T>(&self, message: String) -> Result<T> {
        self.run.abort(message);
        Err(Flow::Exit(1))
    }

    /// Adds to the running builtin's standard output.
    pub fn print(&mut self, bytes: impl AsRef<[u8]>) {
        self.own.output.extend_from_slice(bytes.as_ref());
    }

    /// Adds a line to the running builtin's standard output.
    pub fn print_line(&mut self, bytes: impl AsRef<[u8]>) {
        self.print(bytes);
        self.print("\n");
    }

    /// Writes from synchronous code. What a full pipe does not take is left to [`Interpreter::finish_writes`].
    pub fn write_soon(&mut self, stream: Stream, bytes: Vec<u8>) {
        let mut write: BoxedLocal<()> = Box::pin(async move { _ = stream.write(&bytes).await });
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        if !self.own.writes.is_empty() || write.as_mut().poll(&mut context).is_pending() {
            self.own.writes.push_back(write);
        }
    }

    /// Waits for what [`Interpreter::write_soon`] began.
    pub async fn finish_writes(&mut self) {
        while let Some(write) = self.own.writes.pop_front() {
            write.await;
        }
    }

    /// Writes what the running builtin has printed.
    pub async fn flush(&mut self) -> std::result::Result<(), Errno> {
        self.finish_writes().await;
        let output = std::mem::take(&mut self.own.output);
        if output.is_empty() { Ok(()) } else { self.descriptors.get(1).write(&output).await }
    }

    /// Writes to standard error as it is, after what has been printed.
    pub fn write_error(&mut self, bytes: impl Into<Vec<u8>>) {
        let output = std::mem::take(&mut self.own.output);
        if !output.is_empty() {
            self.write_soon(self.descriptors.get(1), output);
        }
        self.write_soon(self.descriptors.get(2), bytes.into());
    }

    /// Prints `bash: line N: message` on standard error.
    pub fn complain(&mut self, message: impl Display) {
        let source = self.frames.last().map_or(&self.script_name, |frame| &frame.source);
        let place = if self.line == 0 { String::new() } else { format!("{source}: line {}: ", self.line) };
        self.write_error(format!("{place}{message}\n"));
    }

    /// Complains, and skips the rest of the line of commands.
    pub fn discard<T>(&mut self, message: impl Display) -> Result<T> {
        self.complain(message);
        Err(Flow::Discard)
    }

    /// Complains, and ends the running builtin.
    pub fn fail<T>(&mut self, status: u8, message: impl Display) -> Result<T> {
        self.complain(message);
        Err(Flow::Failed(status))
    }

    /// Complains of a missing parameter, and ends the shell.
    pub fn fatal<T>(&mut self, message: impl Display) -> Result<T> {
        self.complain(message);
        let is_outermost = self.runs_string && self.subshell_level == 0;
        Err(Flow::Exit(if is_outermost && !self.options.has(crate::state::options::ERREXIT) { 127 } else { 1 }))
    }

    /// Whether the locale makes every byte of `bytes` a character.
    pub fn counts_bytes(&self, bytes: &[u8]) -> bool {
        bytes.is_ascii() || self.is_bytewise()
    }

    /// Whether the locale is `C` or `POSIX`, in which each byte is a character.
    pub fn is_bytewise(&self) -> bool {
        let setting = |name: &&str| self.variables.value(name).filter(|value| !value.is_empty());
        ["LC_ALL", "LC_CTYPE", "LANG"].iter().find_map(setting).is_some_and(|name| **name == "C" || **name == "POSIX")
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        self.run.end(&self.own.control, 128 + signals::KILL);
    }
}

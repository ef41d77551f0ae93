//! Finding and starting programs: commands, shells and scripts.

mod advice;
mod invocation;

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_command::{BoxFuture, Command, Environment, Launcher, Process};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, File, FileKind, OpenOptions};

use crate::builtins::{self, Builtin, Role};
use crate::commands::COMMANDS;
use crate::execute::Body;
use crate::interpreter::{DEFAULT_PATH, Function, Interpreter, Result, initial_variables};
use crate::state::{Attributes, Control, Run, text};
use crate::syntax::{Parser, print};
use crate::tool::Tools;

/// How many levels of nesting a launch counts as, for the stack that it takes.
const LAUNCH_DEPTH: u32 = 8;

/// How many scripts may name one another as their interpreter.
const MAX_INTERPRETERS: usize = 4;

/// Something that can be started.
pub enum Program {
    Command(&'static Command),
    Builtin(&'static Builtin),
    Shell,
    Script,
}

impl Run {
    /// Every command, the shell's own first.
    pub fn all_commands(&self) -> impl Iterator<Item = &'static Command> + use<> {
        COMMANDS.iter().chain(self.commands.iter().copied().flatten())
    }

    /// The program that an absolute path in `/bin` or `/usr/bin` stands for. These are in no directory listing.
    pub fn installed(&self, path: &str) -> Option<Program> {
        let name = path.strip_prefix("/usr").unwrap_or(path).strip_prefix("/bin/")?;
        if matches!(name, "bash" | "sh") {
            return Some(Program::Shell);
        }
        let builtin =
            builtins::find(name.as_bytes()).filter(|builtin| matches!(builtin.role, Role::Both | Role::Program));
        builtin
            .map(Program::Builtin)
            .or_else(|| self.all_commands().find(|command| command.name == name).map(Program::Command))
    }

    fn program_at(&self, path: &str, cwd: &str) -> std::result::Result<Program, Errno> {
        let path = fs::resolve(cwd, path);
        self.installed(&path).map(Ok).unwrap_or_else(|| match fs::stat(&path)? {
            found if found.kind == FileKind::Directory => Err(Errno::IsDirectory),
            found if found.mode & 0o111 == 0 => Err(Errno::AccessDenied),
            _ => Ok(Program::Script),
        })
    }

    /// Each place where `name` could be, in the order of `search_path`, with what is there.
    pub fn candidates<'a>(
        &'a self,
        name: &'a [u8],
        search_path: &'a [u8],
        cwd: &'a str,
    ) -> impl Iterator<Item = (String, std::result::Result<Program, Errno>)> + 'a {
        let is_path = name.contains(&b'/') || name.is_empty();
        if is_path { &b""[..] } else { search_path }.split_str(":").map(move |directory| {
            let (directory, name) = (directory.to_str_lossy(), name.to_str_lossy());
            let path = if is_path {
                name.into()
            } else {
                fs::resolve(if directory.is_empty() { "." } else { &directory }, &name)
            };
            let program = self.program_at(&path, cwd);
            (path, program)
        })
    }

    /// The program called `name`, and its path.
    pub fn locate(&self, name: &[u8], search_path: &[u8], cwd: &str) -> std::result::Result<(String, Program), Errno> {
        let mut failure = Errno::NotFound;
        for (path, program) in self.candidates(name, search_path, cwd) {
            match program {
                Ok(program) => return Ok((path, program)),
                Err(errno) if errno == Errno::AccessDenied || name.contains(&b'/') => failure = errno,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    /// The status and the message for a program that cannot be started.
    fn refusal(&self, name: &[u8], errno: Errno) -> (u8, String) {
        let shown = name.as_bstr();
        if errno != Errno::NotFound {
            return (126, format!("{shown}: {errno}"));
        }
        let reason = if name.contains(&b'/') { errno.text() } else { "command not found" };
        let advice = advice::instead_of(&name.to_str_lossy(), self).map(|advice| format!(". {advice}"));
        (127, format!("{shown}: {reason}{}", advice.unwrap_or_default()))
    }
}

/// Launches what a command of a run asks for.
#[derive(Clone)]
struct Children {
    run: Rc<Run>,
    depth: u32,
    /// The job that does nothing but run this program, and so passes its signals on if the program is a shell.
    job: Option<Rc<Control>>,
}

impl Launcher for Children {
    fn launch(&self, argv: Vec<BString>, process: Process) -> BoxFuture<'static, u8> {
        let deeper = Self { depth: self.depth + LAUNCH_DEPTH, ..self.clone() };
        Box::pin(async move {
            sandkeep_runtime::tick().await;
            let search_path =
                process.env.get(b"PATH".as_bstr()).map_or(DEFAULT_PATH.as_bytes(), |path| path.as_slice());
            let name = argv.first().map_or(&b""[..], |name| name.as_slice());
            match deeper.run.locate(name, search_path, &process.cwd) {
                Ok(found) => deeper.start(found, argv, process).await,
                Err(errno) => report(&process, deeper.run.refusal(name, errno)).await,
            }
        })
    }

    fn interrupt(&self, signal: u8) -> bool {
        let shell = self.job.as_ref().and_then(|job| job.successor.take());
        shell.filter(|shell| shell.status.get().is_none()).map(|shell| shell.interrupt(signal)).is_some()
    }
}

async fn report(process: &Process, (status, message): (u8, String)) -> u8 {
    _ = process.descriptors.get(2).write(format!("bash: {message}\n").as_bytes()).await;
    status
}

impl Children {
    async fn start(
        &self,
        (mut path, mut program): (String, Program),
        mut argv: Vec<BString>,
        mut process: Process,
    ) -> u8 {
        if let Err(message) = Interpreter::check_depth(self.depth, &argv[0]) {
            self.run.abort(message);
            return 1;
        }
        for _ in 0..=MAX_INTERPRETERS {
            match program {
                Program::Command(command) => {
                    // `env` is replaced by what it launches, and `timeout` sends it signals of its own.
                    let job = match command.name {
                        "env" => self.job.clone(),
                        "timeout" => Some(Rc::default()),
                        _ => None,
                    };
                    process.launcher = Rc::new(Self { job, ..self.clone() });
                    return command.run(argv.split_off(1), process).await;
                }
                Program::Builtin(builtin) => {
                    argv[0] = builtin.name.into();
                    return self.shell(process).live(Body::Builtin(builtin, &argv)).await;
                }
                Program::Shell => return Box::pin(self.shell(process).run_invocation(&argv)).await,
                Program::Script => {}
            }
            let mut words = interpreter_line(&process.path(path.as_bytes()));
            (program, argv[0]) = match self.run.locate(&words[0], DEFAULT_PATH.as_bytes(), &process.cwd) {
                Ok((next, found)) => (found, std::mem::replace(&mut path, next).into()),
                Err(errno) => {
                    let (status, message) = self.run.refusal(&words[0], errno);
                    return report(&process, (status, format!("{path}: bad interpreter: {message}"))).await;
                }
            };
            words.append(&mut argv);
            argv = words;
        }
        report(&process, (126, format!("{path}: bad interpreter: {}", Errno::Loop))).await
    }

    /// A new shell in `process`, with the functions that its environment holds.
    fn shell(&self, Process { descriptors, cwd, env, umask, .. }: Process) -> Box<Interpreter> {
        let mut shell = Box::new(Interpreter::new(self.run.clone(), initial_variables(&env, &cwd), descriptors, cwd));
        shell.depth = self.depth;
        if let Some(job) = &self.job {
            job.successor.replace(Some(shell.own.control.clone()));
        }
        shell.umask = umask;
        for (name, value) in env.iter() {
            if let Some(name) = name.strip_prefix(b"BASH_FUNC_").and_then(|name| name.strip_suffix(b"%%"))
                && let Some((name, body)) = Parser::new(&[name, b" ", value].concat(), 1).definition()
            {
                let function = Function { body, source: text("environment"), attributes: Attributes::EXPORTED };
                Rc::make_mut(&mut shell.functions).insert(name, function);
            }
        }
        shell
    }
}

/// The words that a script's `#!` line puts before its path. There is at least one.
fn interpreter_line(path: &str) -> Vec<BString> {
    let mut head = [0; 256];
    let length = File::open(path, OpenOptions::READ).and_then(|file| file.read_at(0, &mut head)).unwrap_or(0);
    let line = head[..length].strip_prefix(b"#!").and_then(|rest| rest.lines().next()).unwrap_or_default().trim_ascii();
    match line.find_byteset(b" \t").map(|index| line.split_at(index)) {
        Some((program, _)) if program.ends_with(b"/env") => {
            line.fields_with(char::is_whitespace).filter(|word| *word != b"-S").map(BString::from).collect()
        }
        Some((program, argument)) => vec![program.into(), argument.trim_ascii().into()],
        None => vec![if line.is_empty() { "/bin/bash".into() } else { line.into() }],
    }
}

/// Launches for a process that no shell started. Each launch is a run of its own, and waits for its jobs.
pub struct Entrance {
    pub commands: &'static [&'static [Command]],
    pub tools: Rc<Tools>,
}

impl Launcher for Entrance {
    fn launch(&self, argv: Vec<BString>, process: Process) -> BoxFuture<'static, u8> {
        let run = Run::new(self.commands, self.tools.clone());
        Box::pin(async move {
            let status = Children { run: run.clone(), depth: 0, job: None }.launch(argv, process.clone()).await;
            run.settle(status != 0).await;
            match run.failure.take() {
                Some(message) => report(&process, (1, message)).await,
                None => status,
            }
        })
    }
}

impl Interpreter {
    fn children(&self) -> Children {
        Children { run: self.run.clone(), depth: self.depth + LAUNCH_DEPTH, job: None }
    }

    /// What a program inherits from this shell.
    pub fn process(&mut self) -> Process {
        let mut env = self.variables.environment();
        for (name, function) in
            self.functions.iter().filter(|(_, function)| function.attributes.has(Attributes::EXPORTED))
        {
            let source = print::function(b"", &function.body);
            Rc::make_mut(&mut env).insert(format!("BASH_FUNC_{name}%%").into(), source.trim_ascii_start().into());
        }
        self.process_with(env)
    }

    /// This shell's process, with another environment.
    pub fn process_with(&self, env: Rc<Environment>) -> Process {
        Process {
            umask: self.umask,
            descriptors: self.descriptors.clone(),
            cwd: self.cwd.clone(),
            env,
            launcher: Rc::new(self.children()),
        }
    }

    /// The value of `PATH`.
    pub fn search_path(&self) -> crate::state::Text {
        self.variables.value("PATH").cloned().unwrap_or_default()
    }

    /// Runs the program at `path`, whatever `argv[0]` calls it.
    pub async fn start_at(&self, path: &str, argv: Vec<BString>, process: Process) -> u8 {
        match self.run.program_at(path, &self.cwd) {
            Ok(program) => Box::pin(self.children().start((path.into(), program), argv, process)).await,
            Err(errno) => report(&process, self.run.refusal(path.as_bytes(), errno)).await,
        }
    }

    /// Finds and runs the program `argv[0]`.
    pub async fn run_program(&mut self, argv: &[BString]) -> Result<u8> {
        let found = self.run.locate(&argv[0], &self.search_path(), &self.cwd);
        let handler = self.functions.get(b"command_not_found_handle".as_bstr());
        match (found, handler) {
            (Ok(found), _) => {
                if !argv[0].contains(&b'/') && self.subshell_level == 0 {
                    Rc::make_mut(&mut self.hashed).entry(argv[0].clone()).or_insert_with(|| (found.0.clone(), 0)).1 +=
                        1;
                }
                self.finish_writes().await;
                let process = self.process();
                let job = (self.own.lone_depth == Some(self.depth)).then(|| self.own.control.clone());
                Ok(Box::pin(Children { job, ..self.children() }.start(found, argv.to_vec(), process)).await)
            }
            (Err(Errno::NotFound), Some(handler)) if !argv[0].contains(&b'/') => {
                let argv = [&["command_not_found_handle".into()], argv].concat();
                match Box::pin(self.fork().call_function(handler.clone(), &argv)).await {
                    Ok(status) | Err(crate::interpreter::Flow::Exit(status)) => Ok(status),
                    Err(_) => Ok(1),
                }
            }
            (Err(errno), _) => {
                let (status, message) = self.run.refusal(&argv[0], errno);
                self.complain(message);
                Ok(status)
            }
        }
    }
}

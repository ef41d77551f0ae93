//! Simple commands: finding what a name means, and calling it.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_command::BoxFuture;
use sandkeep_runtime::Errno;

use crate::builtins::{self, Builtin, Code, Role};
use crate::interpreter::{Flow, Frame, Function, Interpreter, Result};
use crate::state::options::POSIX;
use crate::state::{Attributes, ScopeKind, signals, text};
use crate::syntax::{Assignment, Command, Word};

impl Interpreter {
    pub(super) async fn run_simple(
        &mut self,
        command: &Rc<Command>,
        assignments: &[Assignment],
        words: &[Word],
    ) -> Result<u8> {
        self.announce(command).await?;
        self.own.substitution_status = None;
        self.own.array_arguments.clear();
        let mut argv = self.expand_words(words).await?;

        let level = self.variables.top();
        let result = if argv.is_empty() || self.is_posix_special(&argv) {
            for assignment in assignments {
                match self.run_assignment(assignment).await {
                    Err(Flow::Discard) if self.options.has(POSIX) => return Err(Flow::Exit(1)),
                    result => result?,
                }
            }
            self.run_expanded(command, &argv, level).await
        } else if assignments.is_empty() {
            self.run_expanded(command, &argv, level).await
        } else {
            Box::pin(self.run_with_assignments(command, assignments, &argv)).await
        };
        let last = argv.pop().unwrap_or_default();
        match Rc::get_mut(&mut self.last_argument) {
            Some(slot) => *slot = last,
            None => self.last_argument = last.into(),
        }
        result
    }

    /// Whether POSIX's rules for special builtins apply: assignments last, and errors end the shell.
    fn is_posix_special(&self, argv: &[BString]) -> bool {
        self.options.has(POSIX)
            && argv.first().and_then(|name| builtins::find(name)).is_some_and(|found| found.role == Role::Special)
    }

    async fn run_with_assignments(
        &mut self,
        command: &Command,
        assignments: &[Assignment],
        argv: &[BString],
    ) -> Result<u8> {
        let level = self.variables.top();
        self.variables.push(ScopeKind::Temporary);
        let mut result = Ok(0);
        for assignment in assignments {
            if result.is_ok() {
                result = self.assign_temporarily(assignment).await.map(|()| 0);
            }
        }
        if result.is_ok() {
            result = self.run_expanded(command, argv, level).await;
        }
        if !matches!(result, Err(Flow::Exit(_))) {
            self.variables.unwind(level);
        }
        result
    }

    /// Applies the redirections, which do not see the scopes above `level`, and calls the command.
    fn run_expanded<'a>(
        &'a mut self,
        command: &'a Command,
        argv: &'a [BString],
        level: usize,
    ) -> BoxFuture<'a, Result<u8>> {
        self.trace_words(argv);
        if command.redirects.is_empty() {
            return self.call(argv, true);
        }
        Box::pin(async move {
            if argv.first().is_some_and(|name| self.names_program(name)) {
                return self.run_redirected_program(command, argv, level).await;
            }
            let temporary = self.variables.lift(level);
            let saved = self.redirect(&command.redirects).await;
            self.variables.put_back(temporary);
            let Some(saved) = saved? else {
                return if self.is_posix_special(argv) { Err(Flow::Exit(1)) } else { Ok(1) };
            };
            self.own.keeps_redirects = false;
            let result = self.call(argv, true).await;
            let is_exec =
                argv.iter().find(|word| *word != "command" && *word != "builtin").is_some_and(|name| name == "exec");
            if !(is_exec && self.own.keeps_redirects) {
                self.restore(saved);
            }
            result
        })
    }

    fn names_program(&self, name: &BString) -> bool {
        !self.functions.contains_key(name) && builtins::find(name).is_none_or(|found| found.role == Role::Program)
    }

    /// bash expands a program's redirections in the program's process, so nothing that they assign lasts, and an error
    /// in them ends only that process.
    async fn run_redirected_program(&mut self, command: &Command, argv: &[BString], level: usize) -> Result<u8> {
        let (variables, descriptors) = (self.variables.clone(), self.descriptors.clone());
        self.variables.lift(level);
        let redirected = self.redirect(&command.redirects).await.map(|saved| saved.is_some());
        self.variables = variables;
        let result = match redirected {
            Ok(true) => self.call(argv, true).await,
            Err(Flow::Exit(status)) => Ok(status),
            _ => Ok(1),
        };
        self.descriptors = descriptors;
        result
    }

    /// Runs a function, a builtin or a program.
    pub fn call<'a>(&'a mut self, argv: &'a [BString], finds_functions: bool) -> BoxFuture<'a, Result<u8>> {
        let Some(name) = argv.first() else {
            return Box::pin(std::future::ready(Ok(self.own.substitution_status.unwrap_or(0))));
        };
        if let Some(function) = self.functions.get(name).filter(|_| finds_functions && !self.is_posix_special(argv)) {
            let function = function.clone();
            return Box::pin(self.call_function(function, argv));
        }
        match builtins::find(name) {
            Some(builtin) => Box::pin(self.run_builtin(builtin, argv)),
            None => Box::pin(self.run_program(argv)),
        }
    }

    /// Runs a builtin, and writes what it has printed.
    pub async fn run_builtin(&mut self, builtin: &Builtin, argv: &[BString]) -> Result<u8> {
        let result = match builtin.code {
            _ if argv.get(1).is_some_and(|first| first == "--help") && builtin.has_help_flag() => {
                self.print(builtin.help());
                Ok(2)
            }
            Code::Now(run) => run(self, argv),
            Code::Later(run) => run(self, argv).await,
        };
        match (self.flush().await, result) {
            (Err(Errno::BrokenPipe), _) if !self.traps.contains_key(&signals::PIPE) => {
                Err(Flow::Exit(128 + signals::PIPE))
            }
            (Err(errno), _) => {
                self.complain(format_args!("{}: write error: {errno}", builtin.name));
                Ok(1)
            }
            (_, Err(Flow::Failed(2))) if self.is_posix_special(argv) => Err(Flow::Exit(2)),
            (_, Err(Flow::Failed(status))) => Ok(status),
            (_, Err(Flow::Discard)) => Ok(1),
            (_, result) => result,
        }
    }

    pub async fn call_function(&mut self, function: Function, argv: &[BString]) -> Result<u8> {
        let limit = self.variables.value("FUNCNEST").and_then(|limit| limit.to_str().ok()?.parse::<usize>().ok());
        if let Some(limit) = limit.filter(|limit| (1..=self.frames.len()).contains(limit)) {
            return self.discard(format_args!("{}: maximum function nesting level exceeded ({limit})", argv[0]));
        }
        self.frames.push(Frame { name: text(argv[0].clone()), source: function.source, call_line: self.line });
        self.variables.push(ScopeKind::Function);
        let arguments = std::mem::replace(&mut self.arguments, Rc::new(argv[1..].iter().cloned().map(text).collect()));
        let loops = std::mem::take(&mut self.loops);
        let suspended = self.suspend_traps(function.attributes.has(Attributes::TRACED));
        let result = match self.announce_call().await {
            Ok(()) => self.run_command(&function.body).await,
            Err(flow) => Err(flow),
        };
        let result = self.finish_call(result).await;
        // The `EXIT` trap runs where the shell ends, with that function's variables.
        if !matches!(result, Err(Flow::Exit(_))) {
            self.resume_traps(suspended);
            (self.loops, self.arguments) = (loops, arguments);
            if let Some(saved) = self.variables.pop() {
                self.options.restore(saved);
            }
            self.line = self.frames.pop().map_or(self.line, |frame| frame.call_line);
        }
        result
    }

    /// Takes a `return`, and runs the `RETURN` trap.
    pub async fn finish_call(&mut self, result: Result<u8>) -> Result<u8> {
        let (Ok(status) | Err(Flow::Return(status))) = result else { return result };
        if !self.traps.contains_key(&signals::RETURN) {
            return Ok(status);
        }
        match self.run_trap(signals::RETURN).await {
            Err(Flow::Return(status)) => Ok(status),
            result => result.map(|()| status),
        }
    }
}

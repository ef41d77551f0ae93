//! The life of a shell process: forking, running beside others, and ending.

use std::rc::Rc;

use bstr::BString;
use futures_lite::future::{BoxedLocal, or};
use sandkeep_command::{BoxFuture, Descriptors, Stream};
use sandkeep_runtime::{Task, spawn};

use crate::builtins::Builtin;
use crate::interpreter::{Flow, Interpreter, Result};
use crate::state::options::{ERRTRACE, FUNCTRACE};
use crate::state::{Job, Run, Value, signals, text};
use crate::syntax::{Chain, Command, Kind, List, Pipeline};

/// How many background jobs, process substitutions and stages of pipelines may be running at once.
pub const MAX_TASKS: usize = 4096;

/// What a shell process runs.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    List(&'a List),
    Chain(&'a Chain),
    Command(&'a Rc<Command>),
    Source(&'a [u8]),
    /// A script's text, and its lines of commands with the places where they end.
    Script(&'a [u8], &'a [(List, usize)]),
    /// A lone input redirection, whose file is printed.
    Input(&'a Command),
    Builtin(&'static Builtin, &'a [BString]),
}

/// Counts a task for as long as it lives.
struct Counted(Rc<Run>);

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.tasks.set(self.0.tasks.get() - 1);
        self.0.notify();
    }
}

impl Interpreter {
    /// A subshell.
    pub fn fork(&self) -> Box<Self> {
        let mut child = Box::new(self.clone());
        child.own.control = self.run.begin();
        child.subshell_level += 1;
        child.own.jobs.inherited = self.own.jobs.visible().clone();
        if !self.traps.is_empty() {
            child.parent_traps.get_or_insert_with(|| self.traps.clone());
            Rc::make_mut(&mut child.traps).retain(|signal, action| match *signal {
                signals::ERR => self.options.has(ERRTRACE),
                signals::DEBUG | signals::RETURN => self.options.has(FUNCTRACE),
                _ => action.is_empty(),
            });
            child.publish_traps();
        }
        child
    }

    /// Runs `body` as the whole life of this process, `EXIT` trap included, and gives its status.
    pub fn live<'a>(&'a mut self, body: Body<'a>) -> BoxFuture<'a, u8> {
        Box::pin(async move {
            let (depth, control) = (self.depth, self.own.control.clone());
            let mut ending = or(async { Err(control.killed().await) }, async { Ok(self.run_body(body).await) }).await;
            self.own.ended_early = !matches!(ending, Ok(Ok(_)));
            let status_of = |ending| match ending {
                Ok(Ok(status) | Err(Flow::Exit(status) | Flow::Return(status) | Flow::Failed(status))) => status,
                Ok(Err(Flow::Discard)) => 1,
                Ok(Err(Flow::Break(_) | Flow::Continue(_))) => 0,
                Err(signal) => 128 + signal,
            };
            if let Err(signal) = ending
                && signal != signals::KILL
                && self.traps.contains_key(&signal)
            {
                (self.depth, self.is_tested) = (depth, false);
                or(async { _ = control.killed().await }, async { _ = self.run_trap(signal).await }).await;
            }
            if self.traps.contains_key(&signals::EXIT) && ending != Err(signals::KILL) {
                (self.status, self.depth, self.is_tested, self.line) = (status_of(ending), depth, false, 1);
                self.own.exit_status = Some(self.status);
                if ending.is_ok() && !self.own.called_exit && self.subshell_level == 0 {
                    self.variables.unwind(0);
                }
                let trap =
                    or(async { Err(control.killed().await) }, async { Ok(self.run_trap(signals::EXIT).await) }).await;
                ending = match trap {
                    Ok(Err(exit @ Flow::Exit(_))) => Ok(Err(exit)),
                    Ok(_) => ending,
                    Err(signal) => Err(signal),
                };
            }
            self.finish_writes().await;
            if ending.is_ok() && !self.own.jobs.table.is_empty() {
                self.own.jobs.table = Rc::default();
            }
            self.descriptors = Descriptors::default();
            self.run.end(&control, status_of(ending));
            status_of(ending)
        })
    }

    fn run_body<'a>(&'a mut self, body: Body<'a>) -> BoxFuture<'a, Result<u8>> {
        match body {
            Body::List(list) => self.run_list(list),
            Body::Chain(chain) => match chain.as_slice() {
                [(_, Pipeline { negated: false, timing: None, commands })] if commands.len() == 1 => {
                    self.run_body(Body::Command(&commands[0]))
                }
                _ => Box::pin(self.run_chain(chain)),
            },
            // The process is already the subshell that the parentheses ask for, so signals for it reach its traps.
            Body::Command(command) => match &command.kind {
                Kind::Subshell(list) => Box::pin(async move {
                    self.loops = 0;
                    if self.redirect(&command.redirects).await?.is_some() { self.run_list(list).await } else { Ok(1) }
                }),
                _ => {
                    self.own.lone_depth = Some(self.depth + 1);
                    self.run_command(command)
                }
            },
            Body::Source(source) => self.run_source(source, self.line.max(1)),
            Body::Script(source, lines) => Box::pin(self.run_script(source, lines)),
            Body::Input(command) => Box::pin(self.print_input(command)),
            Body::Builtin(builtin, arguments) => Box::pin(self.run_builtin(builtin, arguments)),
        }
    }

    async fn print_input(&mut self, command: &Command) -> Result<u8> {
        if self.redirect(&command.redirects).await?.is_none() {
            return Ok(1);
        }
        let (input, output) = (self.descriptors.get(0), self.descriptors.get(1));
        loop {
            match input.read().await {
                Ok(chunk) if chunk.is_empty() => return Ok(0),
                Ok(chunk) if output.write(&chunk).await.is_ok() => {}
                _ => return Ok(1),
            }
        }
    }

    /// Runs the life of a child beside this shell.
    pub async fn start(&mut self, life: BoxedLocal<u8>) -> Result<Task<u8>> {
        // Children that only need a turn to finish do not pile up.
        if self.run.tasks.get() % 256 == 255 {
            sandkeep_runtime::yield_now().await;
        }
        if self.run.tasks.get() >= MAX_TASKS {
            return self.abort(format!("more than {MAX_TASKS} jobs are running at once; use wait, or xargs -P"));
        }
        self.run.tasks.set(self.run.tasks.get() + 1);
        let counted = Counted(self.run.clone());
        Ok(spawn(async move {
            let _counted = counted;
            life.await
        }))
    }

    fn fork_job(&mut self, chain: Option<Rc<Chain>>) -> Box<Self> {
        let mut child = self.fork();
        child.loops = 0;
        // A job that kept the table would make every later job copy it.
        child.own.jobs.inherited = Rc::default();
        child.own.control.is_expendable.set(true);
        self.last_job = Some(child.own.control.pid);
        self.own.jobs.add(Job { control: child.own.control.clone(), chain });
        child
    }

    pub(super) async fn run_in_background(&mut self, chain: &Rc<Chain>) -> Result<u8> {
        let mut child = self.fork_job(Some(chain.clone()));
        if !self.has_own_input {
            child.descriptors.set(0, Stream::null());
        }
        let chain = chain.clone();
        self.start(Box::pin(async move { child.live(Body::Chain(&chain)).await })).await?.detach();
        Ok(0)
    }

    pub(super) async fn run_coprocess(&mut self, name: &str, body: &Rc<Command>) -> Result<u8> {
        let ((its_input, our_output), (our_input, its_output)) = (Stream::pipe(), Stream::pipe());
        let mut child = self.fork_job(None);
        child.descriptors.set(0, its_input);
        child.descriptors.set(1, its_output);
        let numbers = [our_input, our_output].map(|stream| {
            let number = self.free_descriptor(60);
            self.descriptors.set(number, stream);
            number.to_string()
        });
        self.variables.overwrite(name, Value::list(numbers));
        self.variables.overwrite(&format!("{name}_PID"), Value::Scalar(text(child.own.control.pid.to_string())));
        let body = body.clone();
        self.start(Box::pin(async move { child.live(Body::Command(&body)).await })).await?.detach();
        Ok(0)
    }
}

//! Running a tree: lists, chains and the rules of `set -e`.

mod assignment;
mod compound;
mod condition;
mod pipeline;
mod redirect;
mod simple;
mod subshell;
mod trace;
mod traps;

use std::rc::Rc;

use sandkeep_command::BoxFuture;

pub use self::redirect::MAX_DESCRIPTORS;
pub use self::subshell::{Body, MAX_TASKS};
use crate::interpreter::{Flow, Interpreter, Result};
use crate::state::options::{ERREXIT, EXPAND_ALIASES, NOEXEC, POSIX, VERBOSE};
use crate::state::signals;
use crate::syntax::{Chain, Command, Item, Joint, Kind, List, Parser, Pipeline};

impl Interpreter {
    /// A parser that expands this shell's aliases.
    pub fn parser(&self, source: &[u8], line: u32) -> Parser {
        let mut parser = Parser::new(source, line);
        parser.aliases = self.expands_aliases().then(|| self.aliases.clone());
        parser
    }

    fn expands_aliases(&self) -> bool {
        self.options.has(EXPAND_ALIASES) && !self.aliases.is_empty()
    }

    /// Parses and runs one line of commands after another, as `eval` does.
    pub fn run_source<'a>(&'a mut self, source: &[u8], line: u32) -> BoxFuture<'a, Result<u8>> {
        let mut parser = Parser::new(source, line);
        Box::pin(async move {
            let mut status = 0;
            loop {
                parser.aliases = self.expands_aliases().then(|| self.aliases.clone());
                let start = parser.position;
                match parser.next_line() {
                    Ok(Some(list)) => status = self.run_line(&list, parser.read_since(start)).await?,
                    Ok(None) => return Ok(status),
                    Err(error) => {
                        self.line = error.line;
                        self.complain(error.message);
                        return if self.options.has(POSIX) { Err(Flow::Exit(2)) } else { Ok(2) };
                    }
                }
            }
        })
    }

    /// Runs a script whose lines of commands have been parsed, each with the place where it ends.
    async fn run_script(&mut self, source: &[u8], lines: &[(List, usize)]) -> Result<u8> {
        let mut done = 0;
        for (list, end) in lines {
            if self.expands_aliases() {
                break;
            }
            self.run_line(list, &source[std::mem::replace(&mut done, *end)..*end]).await?;
        }
        let (before, rest) = source.split_at(done);
        if matches!(self.parser(rest, 1).next_line(), Ok(None)) {
            return Ok(self.status);
        }
        self.run_source(rest, memchr::memchr_iter(b'\n', before).count() as u32 + 1).await
    }

    async fn run_line(&mut self, list: &List, source: &[u8]) -> Result<u8> {
        if self.options.has(VERBOSE) {
            self.write_error([source, if source.ends_with(b"\n") { b"" } else { b"\n" }].concat());
        }
        match self.run_list(list).await {
            Err(Flow::Discard) if self.subshell_level > 0 || self.options.has(ERREXIT) => Err(Flow::Exit(1)),
            Err(Flow::Discard) => {
                self.status = 1;
                Ok(1)
            }
            result => result,
        }
    }

    /// Runs commands in turn, and gives the last one's status.
    pub fn run_list<'a>(&'a mut self, list: &'a [Item]) -> BoxFuture<'a, Result<u8>> {
        Box::pin(async move {
            let mut status = 0;
            for item in list {
                status = match item.background {
                    _ if self.options.has(NOEXEC) => 0,
                    true => Box::pin(self.run_in_background(&item.chain)).await?,
                    false => self.run_chain(&item.chain).await?,
                };
                self.status = status;
            }
            Ok(status)
        })
    }

    /// Runs a list whose failure is an answer and not an error.
    async fn holds(&mut self, list: &[Item]) -> Result<bool> {
        let was_tested = std::mem::replace(&mut self.is_tested, true);
        let result = self.run_list(list).await;
        self.is_tested = was_tested;
        Ok(result? == 0)
    }

    async fn run_chain(&mut self, chain: &Chain) -> Result<u8> {
        for (index, (joint, pipeline)) in chain.iter().enumerate() {
            if index > 0 && (self.status == 0) != (*joint == Joint::And) {
                continue;
            }
            let was_tested = self.is_tested;
            self.is_tested |= pipeline.negated || index + 1 < chain.len();
            let result = self.run_pipeline(pipeline).await;
            self.is_tested = was_tested;
            self.status = result?;
            if self.own.control.pending.get() != 0 {
                self.run_pending_traps().await?;
            }
        }
        Ok(self.status)
    }

    async fn run_pipeline(&mut self, pipeline: &Pipeline) -> Result<u8> {
        let started_ms = pipeline.timing.map(|timing| (timing, sandkeep_runtime::monotonic_ms()));
        // A trap that a command sets does not apply to that command.
        let had_trap = self.traps.contains_key(&signals::ERR);
        let (status, is_checked) = match pipeline.commands.as_slice() {
            [] => (0, false),
            [command] => {
                let status = self.run_command(command).await?;
                let is_checked = matches!(
                    command.kind,
                    Kind::Simple { .. } | Kind::Subshell(_) | Kind::Arithmetic(_) | Kind::Condition(_)
                );
                if is_checked {
                    self.pipe_status.clear();
                    self.pipe_status.push(status);
                    self.line = command.line;
                }
                (status, is_checked)
            }
            commands => (Box::pin(self.run_stages(commands)).await?, true),
        };
        if let Some((timing, started_ms)) = started_ms {
            self.report_time(timing, started_ms);
        }
        if is_checked && status != 0 {
            self.after_failure(status, had_trap).await?;
        }
        Ok(if pipeline.negated { u8::from(status == 0) } else { status })
    }

    /// Applies the `ERR` trap and `set -e`.
    async fn after_failure(&mut self, status: u8, runs_trap: bool) -> Result {
        if self.is_tested {
            return Ok(());
        }
        self.status = status;
        if runs_trap {
            self.run_trap(signals::ERR).await?;
        }
        if self.options.has(ERREXIT) { Err(Flow::Exit(status)) } else { Ok(()) }
    }

    /// Runs one command with its redirections.
    pub fn run_command<'a>(&'a mut self, command: &'a Rc<Command>) -> BoxFuture<'a, Result<u8>> {
        Box::pin(async move {
            sandkeep_runtime::tick().await;
            if self.run.failure.borrow().is_some() {
                return Err(Flow::Exit(1));
            }
            self.descend()?;
            self.line = command.line;
            let substitutions = self.own.substitutions.len();
            let result = match &command.kind {
                Kind::Simple { assignments, words } => self.run_simple(command, assignments, words).await,
                _ if command.redirects.is_empty() => self.run_compound(command).await,
                _ => Box::pin(self.run_redirected(command)).await,
            };
            self.depth -= 1;
            self.finish_writes().await;
            if self.own.substitutions.len() > substitutions {
                Box::pin(self.close_substitutions(substitutions)).await;
            }
            result
        })
    }

    async fn run_redirected(&mut self, command: &Rc<Command>) -> Result<u8> {
        let Some(saved) = self.redirect(&command.redirects).await? else {
            if !matches!(command.kind, Kind::Subshell(_) | Kind::Arithmetic(_) | Kind::Condition(_)) {
                self.after_failure(1, true).await?;
            }
            return Ok(1);
        };
        let had_own_input = self.has_own_input;
        self.has_own_input |= saved.iter().any(|(number, _)| *number == 0);
        let result = self.run_compound(command).await;
        self.has_own_input = had_own_input;
        self.restore(saved);
        result
    }

    async fn close_substitutions(&mut self, kept: usize) {
        /// Enough turns for a short pipeline in `>(…)` to see the end of its input and print.
        const TURNS: usize = 8;
        for number in self.own.substitutions.split_off(kept) {
            self.descriptors.set(number, None);
        }
        for _ in 0..TURNS {
            if self.run.tasks.get() > 0 {
                sandkeep_runtime::yield_now().await;
            }
        }
    }
}

//! Compound commands.

use std::ops::ControlFlow;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_command::BoxFuture;

use super::Body;
use crate::interpreter::{Flow, Function, Interpreter, Result};
use crate::state::options::XTRACE;
use crate::state::{Attributes, Value, text};
use crate::syntax::{Arm, Command, Iteration, Kind, List, Word, as_name};

/// What a loop does after its body or its condition has ended in this way.
fn after_pass(result: Result<u8>) -> ControlFlow<Result<u8>, u8> {
    match result {
        Ok(status) => ControlFlow::Continue(status),
        Err(Flow::Continue(1)) => ControlFlow::Continue(0),
        Err(Flow::Break(1)) => ControlFlow::Break(Ok(0)),
        Err(Flow::Break(0)) => ControlFlow::Break(Ok(1)),
        Err(Flow::Continue(count)) => ControlFlow::Break(Err(Flow::Continue(count - 1))),
        Err(Flow::Break(count)) => ControlFlow::Break(Err(Flow::Break(count - 1))),
        error => ControlFlow::Break(error),
    }
}

impl Interpreter {
    pub(super) fn run_compound<'a>(&'a mut self, command: &'a Rc<Command>) -> BoxFuture<'a, Result<u8>> {
        match &command.kind {
            Kind::Simple { .. } => self.run_command(command),
            Kind::Group(list) => self.run_list(list),
            Kind::Subshell(list) => Box::pin(async move {
                let mut child = self.fork();
                child.loops = 0;
                let status = child.live(Body::List(list)).await;
                if self.own.running_traps == 0 {
                    self.current_command = Some(command.clone());
                }
                Ok(status)
            }),
            Kind::If { branches, otherwise } => Box::pin(async move {
                for (condition, body) in branches {
                    if self.holds(condition).await? {
                        return self.run_list(body).await;
                    }
                }
                self.run_list(otherwise.as_deref().unwrap_or_default()).await
            }),
            Kind::While { .. } | Kind::For(_) | Kind::Select(_) | Kind::Counting { .. } => {
                Box::pin(self.run_loop(command))
            }
            Kind::Case { subject, arms } => Box::pin(self.run_case(command, subject, arms)),
            Kind::Arithmetic(expression) => Box::pin(async move {
                Ok(u8::from(self.run_expression(command, expression).await?.is_none_or(|value| value == 0)))
            }),
            Kind::Condition(condition) => Box::pin(async move {
                self.announce(command).await?;
                self.run_condition(condition, false).await
            }),
            Kind::Function { name, body } => Box::pin(async move { Ok(self.define(name, body)) }),
            Kind::Coprocess { name, body } => Box::pin(self.run_coprocess(name, body)),
        }
    }

    fn define(&mut self, name: &BString, body: &Rc<Command>) -> u8 {
        let attributes = self.functions.get(name).map(|function| function.attributes).unwrap_or_default();
        if name.find_byteset(b"$`'\"\\").is_some() {
            self.complain(format_args!("`{name}': not a valid identifier"));
            return 1;
        }
        if attributes.has(Attributes::READONLY) {
            self.complain(format_args!("{name}: readonly function"));
            return 1;
        }
        let source = self.frames.last().map_or(&self.script_name, |frame| &frame.source).clone();
        Rc::make_mut(&mut self.functions).insert(name.clone(), Function { body: body.clone(), source, attributes });
        0
    }

    /// The value of `((expression))`; `None` after an error in it.
    async fn run_expression(&mut self, command: &Rc<Command>, expression: &Word) -> Result<Option<i64>> {
        self.line = command.line;
        self.announce(command).await?;
        let result = match expression.literal().filter(|_| !self.options.has(XTRACE)) {
            Some(text) => self.arithmetic(text),
            None => {
                let text = self.expand_expression(&expression.parts).await?;
                self.trace(|| format!("(( {text} ))"));
                self.arithmetic(&text)
            }
        };
        if result == Err(Flow::Discard) { Ok(None) } else { result.map(Some) }
    }

    async fn run_loop(&mut self, command: &Rc<Command>) -> Result<u8> {
        self.loops += 1;
        let result = match &command.kind {
            Kind::While { until, condition, body } => self.run_while(*until, condition, body).await,
            Kind::For(iteration) | Kind::Select(iteration) => self.run_iteration(command, iteration).await,
            Kind::Counting { clauses, body } => self.run_counting(command, clauses, body).await,
            _ => Ok(0),
        };
        self.loops = self.loops.saturating_sub(1);
        result
    }

    async fn run_while(&mut self, until: bool, condition: &List, body: &List) -> Result<u8> {
        let mut status = 0;
        loop {
            sandkeep_runtime::tick().await;
            let result = match self.holds(condition).await {
                Ok(holds) if holds == until => return Ok(status),
                Ok(_) => self.run_list(body).await,
                Err(flow) => Err(flow),
            };
            match after_pass(result) {
                ControlFlow::Continue(last) => status = last,
                ControlFlow::Break(result) => return result,
            }
        }
    }

    async fn run_counting(&mut self, command: &Rc<Command>, clauses: &[Word; 3], body: &List) -> Result<u8> {
        let [first, condition, step] = clauses;
        let (mut status, mut clause) = (0, first);
        loop {
            sandkeep_runtime::tick().await;
            if self.run_expression(command, clause).await?.is_none() {
                return Ok(1);
            }
            match self.run_expression(command, condition).await? {
                None => return Ok(1),
                Some(0) if !condition.source.trim_ascii().is_empty() => return Ok(status),
                Some(_) => clause = step,
            }
            match after_pass(self.run_list(body).await) {
                ControlFlow::Continue(last) => status = last,
                ControlFlow::Break(result) => return result,
            }
        }
    }

    async fn run_iteration(&mut self, command: &Rc<Command>, iteration: &Iteration) -> Result<u8> {
        let Some(name) = as_name(&iteration.name) else {
            self.complain(format_args!("`{}': not a valid identifier", iteration.name));
            return Ok(1);
        };
        let items = match &iteration.words {
            Some(words) => self.expand_words(words).await?,
            None => self.arguments.iter().map(|argument| BString::clone(argument)).collect(),
        };
        let is_menu = matches!(command.kind, Kind::Select(_)) && !items.is_empty();
        let (mut status, mut index) = (0, 0);
        loop {
            sandkeep_runtime::tick().await;
            let item =
                if is_menu { Box::pin(self.choose(&items, index == 0)).await? } else { items.get(index).cloned() };
            let Some(item) = item else { return Ok(if is_menu { 1 } else { status }) };
            index += 1;
            self.line = command.line;
            self.announce(command).await?;
            self.trace(|| {
                let words =
                    iteration.words.as_ref().map(|words| bstr::join(" ", words.iter().map(|word| &word.source)));
                format!("for {name} in {}", words.unwrap_or_else(|| "\"$@\"".into()).as_bstr())
            });
            if self.is_reference(name) {
                self.variables.overwrite(name, Value::Scalar(text(item)));
            } else if self.assign(name, item).is_err() {
                return Ok(1);
            }
            match after_pass(self.run_list(&iteration.body).await) {
                ControlFlow::Continue(last) => status = last,
                ControlFlow::Break(result) => return result,
            }
        }
    }

    /// Asks `select`'s question; `None` at the end of the input.
    async fn choose(&mut self, items: &[BString], mut shows_menu: bool) -> Result<Option<BString>> {
        loop {
            let menu = items
                .iter()
                .zip(1..)
                .filter(|_| shows_menu)
                .map(|(item, number): (_, u32)| format!("{number}) {item}\n"));
            let prompt = self.variables.value("PS3").map_or("#? ".into(), ToString::to_string);
            self.write_error(menu.chain([prompt]).collect::<String>());
            let line = self.descriptors.get(0).read_until(Some(b'\n'), usize::MAX).await.unwrap_or_default();
            let Some(reply) = line.strip_suffix(b"\n") else {
                self.write_soon(self.descriptors.get(1), "\n".into());
                return Ok(None);
            };
            self.assign("REPLY", reply)?;
            shows_menu = reply.is_empty();
            if !shows_menu {
                let index = reply.to_str_lossy().trim().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
                return Ok(Some(index.and_then(|index| items.get(index)).cloned().unwrap_or_default()));
            }
        }
    }

    async fn run_case(&mut self, command: &Rc<Command>, subject: &Word, arms: &[Arm]) -> Result<u8> {
        self.announce(command).await?;
        self.trace(|| format!("case {} in", subject.source));
        let subject = self.expand_text(&subject.parts).await?;
        let (mut status, mut falls_through) = (0, false);
        for arm in arms {
            let mut matches = falls_through;
            for pattern in &arm.patterns {
                matches = matches || self.expand_match(pattern, false).await?.0.is_match(&subject);
            }
            if matches {
                status = self.run_list(&arm.body).await?;
                if arm.terminator == ";;" {
                    break;
                }
                falls_through = arm.terminator == ";&";
            }
        }
        Ok(status)
    }
}

//! The shell of a sandbox, and what lasts from run to run.

use std::cell::RefCell;
use std::rc::Rc;

use futures_lite::future::BoxedLocal;
use sandkeep_command::{Command, Descriptors, Environment, Process};
use sandkeep_runtime::protocol::{Outcome, Script, ScriptError, Setup};

use crate::execute::Body;
use crate::interpreter::{DEFAULT_PATH, Functions, Interpreter, initial_variables};
use crate::launch::Entrance;
use crate::portable;
use crate::state::{Attributes, Run, Value, Variable, Variables, text};
use crate::syntax::Parser;
use crate::tool::Tools;

/// The home directory, unless the setup names one.
pub(crate) const DEFAULT_HOME: &str = "/workspace";

/// What lasts from run to run.
#[derive(Clone)]
pub(crate) struct Lasting {
    pub variables: Variables,
    pub functions: Rc<Functions>,
    pub cwd: Rc<str>,
}

/// What the setup gives.
struct Start {
    environment: Rc<Environment>,
    cwd: Rc<str>,
    tools: Rc<[String]>,
}

impl Start {
    fn new(setup: &Setup) -> Self {
        let defaults = [("HOME", DEFAULT_HOME), ("LANG", "C.UTF-8"), ("PATH", DEFAULT_PATH), ("USER", "user")];
        let given = setup.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let environment = defaults.into_iter().chain(given).map(|(name, value)| (name.into(), value.into())).collect();
        Self { environment: Rc::new(environment), cwd: setup.cwd.as_str().into(), tools: setup.tools.as_slice().into() }
    }

    fn state(&self) -> Lasting {
        let variables = initial_variables(&self.environment, &self.cwd);
        Lasting { variables, functions: Rc::default(), cwd: self.cwd.clone() }
    }
}

/// A sandbox's shell. Its variables, functions and working directory last from run to run.
pub struct Shell {
    commands: &'static [&'static [Command]],
    start: RefCell<Rc<Start>>,
    /// Nothing until the first run has ended.
    lasting: Rc<RefCell<Option<Lasting>>>,
}

/// A run's interpreter, which hands back what lasts however the run ends.
struct Session {
    interpreter: Interpreter,
    lasting: Rc<RefCell<Option<Lasting>>>,
    /// The directory to go back to, if the run had one of its own.
    outer_cwd: Option<Rc<str>>,
}

impl Drop for Session {
    fn drop(&mut self) {
        let Interpreter { variables, functions, cwd, .. } = &mut self.interpreter;
        variables.unwind(0);
        if let Some(outer) = self.outer_cwd.take() {
            variables.overwrite("PWD", Value::Scalar(text(&*outer)));
            *cwd = outer;
        }
        let lasting = Lasting { variables: std::mem::take(variables), functions: functions.clone(), cwd: cwd.clone() };
        self.lasting.replace(Some(lasting));
    }
}

fn failure(exit_code: u8, code: &str, message: String, place: Option<(u32, u32)>) -> Outcome {
    let (line, column) = place.unzip();
    Outcome { exit_code, error: Some(ScriptError { code: code.into(), message, line, column }), ..Outcome::default() }
}

impl Shell {
    /// A shell that can run `commands`.
    pub fn new(commands: &'static [&'static [Command]], setup: &Setup) -> Self {
        Self { commands, start: RefCell::new(Rc::new(Start::new(setup))), lasting: Rc::default() }
    }

    /// Takes a new setup. The variables and the directory follow it where scripts have not changed them.
    pub fn configure(&self, setup: &Setup) {
        let old = self.start.replace(Rc::new(Start::new(setup)));
        let mut lasting = self.lasting.borrow_mut();
        if let Some(lasting) = lasting.as_mut() {
            let changes = portable::Changes::between(&old.state(), lasting);
            *lasting = changes.apply(self.start.borrow().state());
        }
    }

    /// Runs a script. The future may be dropped at any point.
    pub fn run(&self, script: Script) -> BoxedLocal<Outcome> {
        let (commands, start, lasting) = (self.commands, self.start.borrow().clone(), self.lasting.clone());
        Box::pin(async move {
            let source = script.source.as_bytes();
            let mut parser = Parser::new(source, 1);
            let mut lines = Vec::new();
            loop {
                match parser.next_line() {
                    Ok(Some(list)) => lines.push((list, parser.position)),
                    Ok(None) => break,
                    // What an alias will make of the text cannot be known yet.
                    Err(_) if script.source.contains("expand_aliases") && script.source.contains("alias ") => break,
                    Err(error) => return failure(2, "SYNTAX_ERROR", error.message, Some((error.line, error.column))),
                }
                sandkeep_runtime::tick().await;
            }
            let Lasting { variables, functions, cwd } = lasting.take().unwrap_or_else(|| start.state());
            let run = Run::new(commands, Tools::new(start.tools.clone()));
            let mut interpreter = Interpreter::new(run.clone(), variables, Descriptors::standard(), cwd);
            interpreter.functions = functions;
            interpreter.redeclarable = Rc::new(interpreter.variables.rigid_names());
            interpreter.variables.overwrite("OPTIND", Value::Scalar(text("1")));
            let outer_cwd = script.cwd.map(|cwd| {
                interpreter.variables.insert(0, "PWD", Variable::scalar(cwd.as_str(), Attributes::EXPORTED));
                std::mem::replace(&mut interpreter.cwd, cwd.into())
            });
            let mut session = Session { interpreter, lasting, outer_cwd };
            let exit_code = session.interpreter.live(Body::Script(source, &lines)).await;
            run.settle(exit_code != 0 && session.interpreter.own.ended_early).await;
            match run.failure.take() {
                Some(message) => failure(1, "SCRIPT_ERROR", message, None),
                None => Outcome { exit_code, ..Outcome::default() },
            }
        })
    }

    /// A process with the run's standard streams and the setup's environment, which can launch commands.
    pub fn process(&self, cwd: Option<&str>) -> Process {
        let start = self.start.borrow();
        Process {
            umask: Process::DEFAULT_UMASK,
            descriptors: Descriptors::standard(),
            cwd: cwd.map_or_else(|| start.cwd.clone(), Rc::from),
            env: start.environment.clone(),
            launcher: Rc::new(Entrance { commands: self.commands, tools: Tools::new(start.tools.clone()) }),
        }
    }

    /// What scripts have changed, as JSON that every later release reads; `None` if no script has run.
    pub fn export(&self) -> Option<String> {
        Some(portable::Changes::between(&self.start.borrow().state(), self.lasting.borrow().as_ref()?).to_json())
    }

    /// Takes over what [`Shell::export`] gave, and describes whatever could not be carried.
    pub fn import(&self, json: &str) -> Vec<String> {
        let (changes, lost) = portable::Changes::from_json(json);
        self.lasting.replace(Some(changes.apply(self.start.borrow().state())));
        lost
    }
}

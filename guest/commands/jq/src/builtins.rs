//! The builtins that are written in Rust. Those whose names begin with `!` are what constructs are compiled to.

mod collections;
mod control;
mod dates;
mod dialect;
mod folding;
mod formats;
mod math;
mod outside;
mod paths;
mod regex;
mod strings;

use std::collections::HashMap;
use std::sync::LazyLock;

use foldhash::fast::FixedState;
use jaq_core::box_iter::box_once;
use jaq_core::native::Fun;
use jaq_core::{Bind, Ctx, Cv, Native, PathsPtr, RunPtr, Vars};

use crate::language::{Library, Outputs};
use crate::machine::{Jq, Machine, Values};
use crate::value::{Outcome, Value};
pub use folding::States;
pub use regex::RegexCache;

/// A builtin's arguments and input.
type Call<'a> = Cv<'a, Jq>;

/// A builtin.
#[derive(Clone, Copy)]
pub struct Builtin {
    name: &'static str,
    /// A letter for each parameter: `$` for a value, `f` for a filter.
    pub parameters: &'static str,
    /// How many values it gives for one value of each parameter.
    pub outputs: Outputs,
    /// Whether it is a plain function of values. jq goes through the outputs of such a function's last argument in the
    /// outermost loop, so its arguments are passed in reverse, and it finds the first on top.
    pub is_function: bool,
    run: RunPtr<Jq>,
    /// How it runs in a path expression, if it can.
    pub paths: Option<PathsPtr<Jq>>,
}

/// A plain function of values.
const fn function(name: &'static str, parameters: &'static str, run: RunPtr<Jq>) -> Builtin {
    Builtin { is_function: true, ..filter(name, parameters, Outputs::One, run) }
}

/// Any other builtin. It finds its last argument on top.
const fn filter(name: &'static str, parameters: &'static str, outputs: Outputs, run: RunPtr<Jq>) -> Builtin {
    Builtin { name, parameters, outputs, is_function: false, run, paths: None }
}

impl Builtin {
    const fn with_paths(self, paths: PathsPtr<Jq>) -> Self {
        Self { paths: Some(paths), ..self }
    }

    /// Runs a builtin whose parameters are all values.
    pub fn call<'a>(&self, machine: &'a Machine, arguments: Vec<Value>, input: Value) -> Values<'a> {
        (self.run)((Ctx::<Jq>::new(machine, Vars::new(arguments)), input))
    }

    /// The builtin as jaq's compiler takes it. Arguments beyond its parameters are values.
    pub fn for_jaq(&self, arity: usize) -> Fun<Jq> {
        let bind = |at| if self.parameters.as_bytes().get(at) == Some(&b'f') { Bind::Fun(()) } else { Bind::Var(()) };
        let native = Native::<Jq>::new(self.run);
        (
            self.name,
            (0..arity).map(bind).collect(),
            if let Some(paths) = self.paths { native.with_paths(paths) } else { native },
        )
    }
}

const TABLES: [&[Builtin]; 10] = [
    collections::BUILTINS,
    control::BUILTINS,
    dates::BUILTINS,
    folding::BUILTINS,
    formats::BUILTINS,
    math::BUILTINS,
    outside::BUILTINS,
    paths::BUILTINS,
    regex::BUILTINS,
    strings::BUILTINS,
];

/// The builtin with this name and number of arguments.
pub fn find(name: &str, arity: usize) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<HashMap<&str, Vec<&Builtin>, FixedState>> = LazyLock::new(|| {
        let mut by_name = HashMap::<_, Vec<_>, _>::default();
        TABLES.into_iter().flatten().for_each(|builtin| by_name.entry(builtin.name).or_default().push(builtin));
        by_name
    });
    let takes_any_number = matches!(name, "!object" | "!formula");
    BY_NAME.get(name)?.iter().copied().find(|builtin| builtin.parameters.len() == arity || takes_any_number)
}

/// `builtins`
fn list() -> Value {
    let natives = TABLES.into_iter().flatten().map(|builtin| (builtin.name, builtin.parameters.len()));
    let all = natives.chain(Library::get().signatures()).chain([("env", 0), ("map", 1), ("select", 1)]);
    all.filter(|(name, _)| !name.starts_with(['!', '_']))
        .map(|(name, arity)| format!("{name}/{arity}").into())
        .collect()
}

#[inline(never)]
fn one<'a>(outcome: Outcome) -> Values<'a> {
    box_once(outcome.map_err(Into::into))
}

#[inline(never)]
fn nullary(call: Call<'_>, function: fn(Value) -> Outcome) -> Values<'_> {
    one(function(call.1))
}

#[inline(never)]
fn unary((mut arguments, input): Call<'_>, function: fn(Value, Value) -> Outcome) -> Values<'_> {
    one(function(input, arguments.pop_var()))
}

/// Runs the filter argument that is on top.
fn run_argument((mut arguments, input): Call<'_>) -> Values<'_> {
    let (filter, scope) = arguments.pop_fun();
    filter.run((scope, input))
}

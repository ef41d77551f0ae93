//! What joins jaq's interpreter to our values and to the running command.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use jaq_core::box_iter::{BoxIter, box_once};
use jaq_core::data::HasLut;
use jaq_core::path::Opt;
use jaq_core::{Ctx, DataT, Exn, Lut, ValT, ValX, ValXs, Vars};

use crate::builtins::{RegexCache, States};
use crate::inputs::Inputs;
use crate::language::{ModuleFinder, Program, constant};
use crate::value::{Object, Outcome, Value, fail, parse_number};

/// How much of the guest's 4 MiB stack a filter's recursion may take.
const STACK_BYTES: usize = 2 << 20;

/// The types with which jaq is instantiated.
pub struct Jq;

impl DataT for Jq {
    type V<'a> = Value;
    type Data<'a> = &'a Machine;
}

/// The outputs of a filter. The first error ends them.
pub type Values<'a> = ValXs<'a, Value>;

/// A program, and all that its builtins can reach.
pub struct Machine {
    pub program: Program,
    pub finder: ModuleFinder,
    pub inputs: RefCell<Inputs>,
    /// What the filter has written to standard error, which cannot be waited for while it runs.
    pub diagnostics: RefCell<Vec<u8>>,
    pub regexes: RegexCache,
    pub states: States,
    /// How many times a `label` has been entered.
    pub labels: Cell<u64>,
    /// Where the stack stood when the filter was started.
    pub stack_base: Cell<usize>,
}

impl<'a> HasLut<'a, Jq> for &'a Machine {
    fn lut(&self) -> &'a Lut<Jq> {
        &self.program.filter.lut
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Counts a unit of work. Once the run must end this gives a halt, which `try` cannot catch.
#[inline]
pub fn poll<'a>() -> ValX<'a, (), Value> {
    sandkeep_runtime::poll().map_err(|_| Exn::halt(0))
}

impl Machine {
    /// A machine that has not run yet.
    pub fn new(program: Program, finder: ModuleFinder, inputs: Inputs) -> Self {
        let (diagnostics, regexes, states, labels, stack_base) = Default::default();
        Self { program, finder, inputs: RefCell::new(inputs), diagnostics, regexes, states, labels, stack_base }
    }

    /// Runs the program on one input.
    pub fn run(&self, input: Value) -> Values<'_> {
        self.stack_base.set(stack_position());
        self.program.filter.id.run((Ctx::<Jq>::new(self, Vars::default()), input))
    }

    /// Fails if recursion has gone too deep.
    pub fn check_stack(&self) -> Outcome<()> {
        if self.stack_base.get().abs_diff(stack_position()) > STACK_BYTES {
            return fail("Recursion is too deep; use reduce, foreach, until or a call in tail position");
        }
        Ok(())
    }
}

impl From<isize> for Value {
    fn from(integer: isize) -> Self {
        constant(integer)
    }
}

impl From<Range<Option<Self>>> for Value {
    fn from(range: Range<Option<Self>>) -> Self {
        Self::slice_key(range.start.unwrap_or_default(), range.end.unwrap_or_default())
    }
}

/// jaq needs these for its own assignments, to which no filter is compiled.
fn no_update<'a>() -> ValX<'a, Value> {
    Ok(fail("Invalid assignment")?)
}

impl ValT for Value {
    fn from_num(digits: &str) -> Outcome {
        parse_number(digits.as_bytes()).map_or_else(|| fail("Invalid numeric literal"), Ok)
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(entries: I) -> Outcome {
        let entries = entries.into_iter().map(|(key, value)| Ok((key.into_key()?, value)));
        entries.collect::<Outcome<Object>>().map(Self::from)
    }

    fn key_values(self) -> BoxIter<'static, Outcome<(Self, Self)>> {
        match self.child_count() {
            Ok(count) => {
                Box::new((0..count).map_while(move |at| Some(Ok((self.key_at(at), self.child_at(at)?.clone())))))
            }
            Err(failure) => box_once(Err(failure)),
        }
    }

    fn values(self) -> BoxIter<'static, Outcome> {
        Box::new(self.key_values().map(|entry| Ok(entry?.1)))
    }

    fn index(self, key: &Self) -> Outcome {
        self.get(key)
    }

    fn range(self, range: Range<Option<&Self>>) -> Outcome {
        self.get(&(range.start.cloned()..range.end.cloned()).into())
    }

    fn map_values<'a, I: Iterator<Item = ValX<'a, Self>>>(self, _: Opt, _: impl Fn(Self) -> I) -> ValX<'a, Self> {
        no_update()
    }

    fn map_index<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        _: &Self,
        _: Opt,
        _: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        no_update()
    }

    fn map_range<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        _: Range<Option<&Self>>,
        _: Opt,
        _: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        no_update()
    }

    fn as_bool(&self) -> bool {
        self.is_truthy()
    }

    fn into_string(self) -> Self {
        Self::String(self.to_text())
    }
}

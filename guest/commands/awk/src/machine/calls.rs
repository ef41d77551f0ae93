//! Calls, and the statements that leave them.

use bstr::ByteSlice;

use super::{Machine, Step, Wait};
use crate::builtin::{Builtin, Passing};
use crate::bytecode::{Instruction, Operand, Routine};
use crate::fault::{Result, fail};
use crate::value::Value;

/// How deeply calls may nest.
const MAX_CALL_DEPTH: usize = 200_000;

/// How many values the calls in progress may hold together.
const MAX_STACK_VALUES: usize = 2_000_000;

/// What a call must restore.
pub(super) struct Frame {
    return_to: usize,
    base: usize,
    listing_count: usize,
}

/// Which rules are running.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// The BEGIN rules or the main ones.
    Main,
    /// BEGINFILE or ENDFILE rules, called from this depth.
    FileRule(usize),
    End,
}

impl Machine<'_> {
    /// Calls a routine with the uppermost values.
    pub(super) fn call(&mut self, routine: Routine, count: u32) -> Step {
        if self.frames.len() >= MAX_CALL_DEPTH || self.stack.len() >= MAX_STACK_VALUES {
            fail!("function calls are nested too deeply ({} levels): is a recursion endless?", self.frames.len());
        }
        self.frames.push(Frame { return_to: self.counter, base: self.base, listing_count: self.listings.len() });
        self.base = self.stack.len() - count as usize;
        if routine.parameter_count != count as usize {
            self.stack.resize(self.base + routine.parameter_count, Value::Untyped);
        }
        self.jump(routine.start);
        Ok(self.is_due().then_some(Wait::Yield))
    }

    pub(super) fn function_named(&self, name: &[u8]) -> Option<Routine> {
        self.program.function_numbers.get(name.to_str().ok()?).map(|&number| self.program.functions[number as usize])
    }

    pub(super) fn call_by_name(&mut self, count: u32) -> Step {
        let name = self.pop_text();
        if let Some(routine) = self.function_named(&name) {
            return self.call(routine, count);
        }
        let name = name.to_str_lossy();
        let Some(builtin) = Builtin::named(&name) else { fail!("function `{name}' not defined") };
        if matches!(builtin, Builtin::Substitute | Builtin::SubstituteAll | Builtin::SortKeys | Builtin::SortValues) {
            fail!("calling `{name}' indirectly is not supported");
        }
        builtin.check_count(count as usize)?;
        for (position, index) in (self.stack.len() - count as usize..self.stack.len()).enumerate() {
            match builtin.passing(position) {
                Passing::Array => drop(self.array_at(index)?),
                Passing::Scalar | Passing::Regex => _ = self.scalar_variable(index)?,
                Passing::Either => {}
            }
        }
        self.builtin(builtin, count as usize)
    }

    /// Returns from the running routine.
    pub(super) fn leave(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        self.stack.truncate(self.base);
        self.listings.truncate(frame.listing_count);
        (self.counter, self.base) = (frame.return_to, frame.base);
    }

    /// Runs BEGINFILE or ENDFILE rules, and then the current instruction again.
    pub(super) fn start_file_rule(&mut self, routine: Routine) -> Step {
        self.phase = Phase::FileRule(self.frames.len());
        self.counter -= 1;
        self.call(routine, 0)
    }

    pub(super) fn end_file_rule(&mut self) {
        if let Phase::FileRule(depth) = std::mem::replace(&mut self.phase, Phase::Main) {
            while self.frames.len() > depth {
                self.leave();
            }
        }
    }

    /// Leaves every call and loop, and goes on at `counter`.
    fn unwind(&mut self, counter: usize) {
        self.frames.clear();
        self.listings.clear();
        self.stack.truncate(self.program.globals.len());
        self.counter = counter;
    }

    pub(super) fn abandon_record(&mut self, keyword: &str) -> Result {
        let outermost = self.frames.first().map_or(self.counter, |frame| frame.return_to);
        if self.phase != Phase::Main || outermost <= self.program.main_loop {
            fail!("`{keyword}' cannot be called from a BEGIN, END, BEGINFILE or ENDFILE rule");
        }
        debug_assert!(matches!(self.program.code[self.program.main_loop], Instruction::NextRecord));
        self.unwind(self.program.main_loop);
        Ok(())
    }

    pub(super) fn start_end_rules(&mut self) {
        self.phase = Phase::End;
        self.unwind(self.program.end);
    }

    pub(super) fn exit(&mut self, status: Option<Operand>) -> Step {
        if let Some(status) = status {
            self.cx.set_status(self.number(status)? as i64 as u8);
        }
        if self.phase == Phase::End {
            return Ok(Some(Wait::Done));
        }
        self.start_end_rules();
        Ok(None)
    }
}

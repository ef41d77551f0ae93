//! Compiling calls and `getline`.

use super::{Compiler, Section};
use crate::builtin::{Builtin, Passing};
use crate::bytecode::{Instruction, Keep, Operand, Target};
use crate::fault::{Result, fail};
use crate::syntax::ast::{Expression, Origin};
use crate::value::Value;

impl Compiler<'_> {
    fn argument(&mut self, argument: &Expression, passing: Passing) -> Result {
        match (passing, argument.ungrouped()) {
            (Passing::Regex, _) => self.regex_operand(argument).map(|regex| self.push_operand(regex)),
            (Passing::Array, array) => self.array_target(array).map(|array| self.emit(Instruction::PushArray(array))),
            (Passing::Either, place @ (Expression::Variable(_) | Expression::Element(..))) => {
                match self.target(place)? {
                    Target::Watched(_) => self.push(place),
                    target => {
                        self.emit(Instruction::PushArgument(target));
                        Ok(())
                    }
                }
            }
            _ => self.push(argument),
        }
    }

    /// Compiles the arguments, and gives the instruction that finishes the call.
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[Expression]) -> Result<Instruction> {
        match (builtin, arguments) {
            (Builtin::Length, []) => return self.builtin(builtin, &[Expression::record()]),
            (Builtin::Substitute | Builtin::SubstituteAll, [regex, replacement, subject @ ..]) => {
                self.argument(regex, Passing::Regex)?;
                self.push(replacement)?;
                let target = self.substitution_target(subject.first().unwrap_or(&Expression::record()))?;
                return Ok(Instruction::Substitute { target, all: builtin == Builtin::SubstituteAll });
            }
            _ => {}
        }
        for (position, argument) in arguments.iter().enumerate() {
            self.argument(argument, builtin.passing(position))?;
        }
        let call = Instruction::Builtin { builtin, count: arguments.len() as u32 };
        if !matches!(builtin, Builtin::SortKeys | Builtin::SortValues) {
            return Ok(call);
        }
        self.emit(call);
        self.emit(Instruction::SortListing);
        Ok(Instruction::StoreListing { keys: builtin == Builtin::SortKeys })
    }

    fn substitution_target(&mut self, subject: &Expression) -> Result<Target> {
        match subject.ungrouped() {
            place if place.is_assignable() => self.target(place),
            constant @ (Expression::String(_) | Expression::Number(_)) => {
                let (target, value) = (Target::Variable(self.constant(Value::Unassigned)), self.operand(constant)?);
                self.emit(Instruction::Store { target, value, keep: Keep::Nothing });
                Ok(target)
            }
            _ => fail!("the third parameter of sub or gsub is not a changeable object"),
        }
    }

    pub(super) fn call(&mut self, name: &str, arguments: &[Expression]) -> Result<Instruction> {
        arguments.iter().try_for_each(|argument| self.argument(argument, Passing::Either))?;
        let count = arguments.len() as u32;
        if let Some(&function) = self.program.function_numbers.get(name) {
            return Ok(Instruction::Call { function, count });
        }
        // As in gawk, an undefined function is an error only once it is called.
        self.push(&Expression::String(name.into()))?;
        Ok(Instruction::CallByName { count })
    }

    pub(super) fn indirect_call(&mut self, name: &Expression, arguments: &[Expression]) -> Result<Instruction> {
        arguments.iter().try_for_each(|argument| self.argument(argument, Passing::Either))?;
        self.push(name)?;
        Ok(Instruction::CallByName { count: arguments.len() as u32 })
    }

    pub(super) fn getline(
        &mut self,
        origin: Origin,
        name: Option<&Expression>,
        target: Option<&Expression>,
    ) -> Result<Operand> {
        if origin == Origin::Main && matches!(self.section, Section::BeginFile | Section::EndFile) {
            fail!("non-redirected `getline' invalid inside a BEGINFILE or ENDFILE rule");
        }
        name.map_or(Ok(()), |name| self.push(name))?;
        let otherwise = self.label();
        self.emit(Instruction::Getline { origin, into_variable: target.is_some(), otherwise });
        target.map_or(Ok(()), |target| self.store_top(target))?;
        self.place(otherwise);
        Ok(Operand::Stack)
    }
}

//! Compiling expressions.

use super::Compiler;
use crate::builtin::Builtin;
use crate::bytecode::{Instruction, Keep, Label, Operand, Target, slot};
use crate::fault::{Result, fail};
use crate::syntax::ast::Expression;
use crate::value::Value;

fn field_number(index: &Expression) -> Option<u32> {
    if let Expression::Number(number @ 0.0..1e9) = *index.ungrouped() { Some(number as u32) } else { None }
}

/// Whether an expression is an operand that needs no instruction.
fn is_direct(expression: &Expression) -> bool {
    match expression.ungrouped() {
        Expression::Number(_) | Expression::String(_) | Expression::Variable(_) => true,
        Expression::Field(index) => field_number(index).is_some(),
        _ => false,
    }
}

/// Whether an expression is sure to assign to nothing, and not to ask which keys an array has.
fn is_inert(expression: &Expression) -> bool {
    match expression {
        Expression::Number(_) | Expression::String(_) | Expression::Variable(_) | Expression::Regex(_) => true,
        Expression::Field(inner) | Expression::Not(inner) => is_inert(inner),
        Expression::Element(array, keys) => is_inert(array) && keys.iter().all(is_inert),
        Expression::Group(items)
        | Expression::Concatenate(items)
        | Expression::Builtin(
            Builtin::Substring | Builtin::Format | Builtin::ToLower | Builtin::ToUpper | Builtin::Integer,
            items,
        ) => items.iter().all(is_inert),
        Expression::Conditional(condition, then, otherwise) => [condition, then, otherwise].iter().all(|e| is_inert(e)),
        Expression::Compare(_, left, right) | Expression::Arithmetic(_, left, right) => {
            is_inert(left) && is_inert(right)
        }
        _ => false,
    }
}

impl Compiler<'_> {
    /// Compiles an expression and says where its value will be.
    pub(super) fn operand(&mut self, expression: &Expression) -> Result<Operand> {
        let instruction = match expression.ungrouped() {
            Expression::Number(number) => return Ok(self.constant(Value::Number(*number))),
            Expression::String(text) => return Ok(self.constant(Value::String(text[..].into()))),
            Expression::TypedRegex(source) => return self.regex(source),
            Expression::Variable(name) => return self.variable(name),
            Expression::Field(index) => match field_number(index) {
                Some(number) => return Ok(Operand::Field(number)),
                None => Instruction::PushField(self.operand(index)?),
            },
            Expression::Element(array, keys) => {
                Instruction::PushElement { array: self.array(array)?, key: self.key(keys)? }
            }
            Expression::Group(_) => fail!("syntax error: a list in parentheses must be followed by `in'"),
            Expression::Assign(target, value) => self.assignment(target, value, Keep::New)?,
            Expression::Update { target, operator, value, gives_old } => {
                let (target, value) = self.target_and_value(target, value)?;
                let keep = if *gives_old { Keep::Old } else { Keep::New };
                Instruction::Update { target, operator: *operator, value, keep }
            }
            Expression::Concatenate(parts) => {
                Instruction::Concatenate { count: self.push_all(parts)?, is_subscript: false }
            }
            Expression::Arithmetic(operator, left, right) => Instruction::Arithmetic {
                operator: *operator,
                left: self.before(left, right)?,
                right: self.operand(right)?,
            },
            Expression::Builtin(builtin, arguments) => self.builtin(*builtin, arguments)?,
            Expression::Call(name, arguments) => self.call(name, arguments)?,
            Expression::IndirectCall(name, arguments) => self.indirect_call(name, arguments)?,
            Expression::Getline { origin, name, target } => {
                return self.getline(*origin, name.as_deref(), target.as_deref());
            }
            Expression::Conditional(condition, then, otherwise) => return self.choice(condition, then, otherwise),
            test => return self.choice(test, &Expression::Number(1.0), &Expression::Number(0.0)),
        };
        self.emit(instruction);
        Ok(Operand::Stack)
    }

    pub(super) fn push(&mut self, expression: &Expression) -> Result {
        self.operand(expression).map(|operand| self.push_operand(operand))
    }

    pub(super) fn push_operand(&mut self, operand: Operand) {
        if operand != Operand::Stack {
            self.emit(Instruction::Push(operand));
        }
    }

    pub(super) fn push_all(&mut self, expressions: &[Expression]) -> Result<u32> {
        expressions.iter().try_for_each(|expression| self.push(expression))?;
        Ok(expressions.len() as u32)
    }

    /// Compiles an operand, saving its value on the stack if evaluating `later` might change it.
    fn before(&mut self, first: &Expression, later: &Expression) -> Result<Operand> {
        if is_direct(first) && is_inert(later) {
            self.operand(first)
        } else {
            self.push(first).map(|()| Operand::Stack)
        }
    }

    /// Compiles an expression whose value is not needed.
    pub(super) fn discard(&mut self, expression: &Expression) -> Result {
        let instruction = match expression.ungrouped() {
            Expression::Assign(target, value) => self.assignment(target, value, Keep::Nothing)?,
            Expression::Update { target, operator, value, .. } => {
                let (target, value) = self.target_and_value(target, value)?;
                Instruction::Update { target, operator: *operator, value, keep: Keep::Nothing }
            }
            other => self.push(other).map(|()| Instruction::Pop)?,
        };
        self.emit(instruction);
        Ok(())
    }

    fn choice(&mut self, condition: &Expression, then: &Expression, otherwise: &Expression) -> Result<Operand> {
        let (alternative, after) = (self.label(), self.label());
        self.branch(condition, false, alternative)?;
        self.push(then)?;
        self.emit(Instruction::Jump(after));
        self.place(alternative);
        self.push(otherwise)?;
        self.place(after);
        Ok(Operand::Stack)
    }

    /// Compiles a jump that is taken if the truth of `condition` is `when`.
    pub(super) fn branch(&mut self, condition: &Expression, when: bool, to: Label) -> Result {
        let instruction = match condition.ungrouped() {
            Expression::Not(inner) => return self.branch(inner, !when, to),
            both @ (Expression::And(left, right) | Expression::Or(left, right)) => {
                let (decisive, after) = (matches!(both, Expression::Or(..)), self.label());
                self.branch(left, decisive, if decisive == when { to } else { after })?;
                self.branch(right, when, to)?;
                self.place(after);
                return Ok(());
            }
            Expression::Compare(relation, left, right) => {
                let (left, right) = (self.before(left, right)?, self.operand(right)?);
                Instruction::BranchOnRelation { relation: *relation, left, right, when, to }
            }
            Expression::Regex(source) => {
                Instruction::BranchOnMatch { subject: Operand::Field(0), regex: self.regex(source)?, when, to }
            }
            Expression::Match(subject, regex) => {
                let (subject, regex) = (self.before(subject, regex)?, self.regex_operand(regex)?);
                Instruction::BranchOnMatch { subject, regex, when, to }
            }
            Expression::In(keys, array) => {
                Instruction::BranchOnKey { array: self.array(array)?, key: self.key(keys)?, when, to }
            }
            other => Instruction::BranchOnTruth { value: self.operand(other)?, when, to },
        };
        self.emit(instruction);
        Ok(())
    }

    pub(super) fn regex(&mut self, source: &[u8]) -> Result<Operand> {
        self.patterns.get(source)?;
        Ok(self.constant(Value::Regex(source.into())))
    }

    /// Compiles an expression that stands where a regular expression is expected.
    pub(super) fn regex_operand(&mut self, expression: &Expression) -> Result<Operand> {
        if let Expression::Regex(source) = expression.ungrouped() {
            self.regex(source)
        } else {
            self.operand(expression)
        }
    }

    pub(super) fn array(&mut self, expression: &Expression) -> Result<Operand> {
        match self.array_target(expression)? {
            Target::Variable(variable) => Ok(variable),
            element => {
                self.emit(Instruction::PushArray(element));
                Ok(Operand::Stack)
            }
        }
    }

    pub(super) fn array_target(&mut self, expression: &Expression) -> Result<Target> {
        match self.target(expression) {
            Ok(Target::Watched(_) | Target::Field(_)) => fail!("attempt to use a scalar value as an array"),
            Err(_) if !expression.is_assignable() => fail!("attempt to use a scalar value as an array"),
            target => target,
        }
    }

    pub(super) fn key(&mut self, keys: &[Expression]) -> Result<Operand> {
        if let [key] = keys {
            return self.operand(key);
        }
        let count = self.push_all(keys)?;
        self.emit(Instruction::Concatenate { count, is_subscript: true });
        Ok(Operand::Stack)
    }

    pub(super) fn target(&mut self, expression: &Expression) -> Result<Target> {
        Ok(match expression {
            Expression::Variable(name) => match self.variable(name)? {
                Operand::FieldCount => Target::Watched(slot::NF as u32),
                Operand::Global(index) if (index as usize) < slot::FIRST_UNWATCHED => Target::Watched(index),
                variable => Target::Variable(variable),
            },
            Expression::Field(index) => Target::Field(self.operand(index)?),
            Expression::Element(array, keys) => Target::Element { array: self.array(array)?, key: self.key(keys)? },
            _ => fail!("syntax error: expected a variable, a field or an array element"),
        })
    }

    /// Compiles a target after its value, as gawk evaluates them, and leaves the value uppermost.
    pub(super) fn target_under(&mut self, target: &Expression, value: Operand) -> Result<Target> {
        let target = self.target(target)?;
        let depth = match target {
            Target::Element { array, key } => u32::from(array == Operand::Stack) + u32::from(key == Operand::Stack),
            Target::Field(index) => u32::from(index == Operand::Stack),
            Target::Variable(_) | Target::Watched(_) => 0,
        };
        if value == Operand::Stack && depth > 0 {
            self.emit(Instruction::Raise(depth));
        }
        Ok(target)
    }

    fn target_and_value(&mut self, target: &Expression, value: &Expression) -> Result<(Target, Operand)> {
        let value = self.before(value, target)?;
        Ok((self.target_under(target, value)?, value))
    }

    fn assignment(&mut self, target: &Expression, value: &Expression, keep: Keep) -> Result<Instruction> {
        // Without this, building a string piece by piece would take quadratic time.
        if let Expression::Concatenate(parts) = value
            && keep == Keep::Nothing
            && parts[0] == *target
            && parts.iter().all(is_inert)
        {
            let target = self.target(target)?;
            return Ok(Instruction::Append { target, count: self.push_all(&parts[1..])? });
        }
        let (target, value) = self.target_and_value(target, value)?;
        Ok(Instruction::Store { target, value, keep })
    }
}

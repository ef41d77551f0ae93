//! The loop over instructions, and the instructions that compute.

use std::cmp::Ordering;

use sandkeep_command::short_bytes;

use super::operands::{Location, field_index};
use super::{Machine, Wait};
use crate::bytecode::{Instruction, Keep, Label, Operand, Target, slot};
use crate::fault::{Result, fail};
use crate::syntax::ast::{Operator, Relation};
use crate::text::{Text, check_length};
use crate::value::{Scalar, Value};

#[inline(always)]
fn calculate(operator: Operator, left: f64, right: f64) -> Result<f64> {
    Ok(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide if right == 0.0 => fail!("division by zero attempted"),
        Operator::Divide => left / right,
        Operator::Modulo if right == 0.0 => fail!("division by zero attempted in `%'"),
        Operator::Modulo => remainder(left, right),
        Operator::Power => power(left, right),
    })
}

fn remainder(left: f64, right: f64) -> f64 {
    let (dividend, divisor) = (left as u32, right as u32);
    if dividend > 0 && divisor > 0 && left == f64::from(dividend) && right == f64::from(divisor) {
        return (dividend % divisor).into();
    }
    let (dividend, divisor) = (left as i64, right as i64);
    let is_natural = |number: f64, integer: i64| number > 0.0 && number < 1e18 && number == integer as f64;
    if is_natural(left, dividend) && is_natural(right, divisor) { (dividend % divisor) as f64 } else { left % right }
}

/// An integer exponent multiplies repeatedly, which rounds as gawk does.
fn power(base: f64, exponent: f64) -> f64 {
    if exponent == f64::from(exponent as i32) { base.powi(exponent as i32) } else { base.powf(exponent) }
}

#[inline(always)]
fn holds<T: PartialOrd>(relation: Relation, left: T, right: T) -> bool {
    match relation {
        Relation::Less => left < right,
        Relation::LessOrEqual => left <= right,
        Relation::Equal => left == right,
        Relation::NotEqual => left != right,
        Relation::GreaterOrEqual => left >= right,
        Relation::Greater => left > right,
    }
}

/// Applies an operator to a scalar in place, and gives its old and new values.
#[inline(always)]
fn apply(value: &mut Value, operator: Operator, right: f64) -> Result<(f64, f64)> {
    let old = value.number();
    let new = calculate(operator, old, right)?;
    match value {
        Value::Number(number) => *number = new,
        other => *other = Value::Number(new),
    }
    Ok((old, new))
}

/// Gives the new length.
fn append_to(value: &mut Value, suffix: &[u8], fraction_format: &[u8]) -> Result<usize> {
    let mut text = match std::mem::take(value) {
        Value::String(text) | Value::Input(text) => text,
        other => other.text(fraction_format),
    };
    let length = text.len() + suffix.len();
    check_length(length)?;
    text.append(suffix);
    *value = Value::String(text);
    Ok(length)
}

impl Machine<'_> {
    /// Runs until there is something to wait for.
    pub(super) fn execute(&mut self) -> Result<Wait> {
        let code = &self.program.code[..];
        loop {
            let instruction = &code[self.counter];
            self.counter += 1;
            // Gives the driver its turn if an instruction that may have to wait does.
            macro_rules! step {
                ($step:expr) => {
                    if let Some(wait) = $step? {
                        return Ok(wait);
                    }
                };
            }
            match *instruction {
                Instruction::Push(operand) => self.push_operand(operand)?,
                Instruction::Pop => self.pop().discard(),
                Instruction::Raise(depth) => {
                    let (top, lower) = (self.stack.len() - 1, self.stack.len() - 1 - depth as usize);
                    (lower..top).for_each(|index| self.stack.swap(index, index + 1));
                }
                Instruction::PushField(index) => {
                    let index = field_index(self.number(index)?)?;
                    self.push_field(index)?;
                }
                Instruction::PushElement { array, key } => {
                    let value = self.with_element(array, key, |element| element.clone())?;
                    self.stack.push(value);
                }
                Instruction::PushArray(target) => self.push_array(target)?,
                Instruction::PushArgument(target) => self.argument(target).map(|value| self.stack.push(value))?,
                Instruction::Store { target, value, keep } => self.assign(target, value, keep)?,
                Instruction::Update { target, operator, value, keep } => self.update(target, operator, value, keep)?,
                Instruction::Append { target, count } => self.append(target, count)?,
                Instruction::Arithmetic { operator, left, right } => {
                    let right = self.number(right)?;
                    let result = calculate(operator, self.number(left)?, right)?;
                    self.push_number(result);
                }
                Instruction::Concatenate { count, is_subscript } => self.concatenate(count, is_subscript)?,
                Instruction::Jump(to) => self.jump(to),
                Instruction::Repeat(to) => {
                    self.jump(to);
                    if self.is_due() {
                        return Ok(Wait::Yield);
                    }
                }
                Instruction::BranchOnTruth { value, when, to } => {
                    let mut top = self.stack.len();
                    let value = self.locate(value, &mut top)?;
                    self.branch(self.scalar(value).is_true() == when, to, top);
                }
                Instruction::BranchOnRelation { relation, left, right, when, to } => {
                    let mut top = self.stack.len();
                    let (right, left) = (self.locate(right, &mut top)?, self.locate(left, &mut top)?);
                    let is_true = match (left, right) {
                        (Location::Stack(left), Location::Stack(right))
                            if let (Value::Number(left), Value::Number(right)) =
                                (&self.stack[left], &self.stack[right]) =>
                        {
                            holds(relation, left, right)
                        }
                        _ => self.relate(relation, left, right),
                    };
                    self.branch(is_true == when, to, top);
                }
                Instruction::BranchOnMatch { subject, regex, when, to } => {
                    let mut top = self.stack.len();
                    let is_match = self.test(subject, regex, &mut top)?;
                    self.branch(is_match == when, to, top);
                }
                Instruction::BranchOnKey { array, key, when, to } => {
                    if self.with_key(array, key, |array, key| array.borrow().get(key).is_some())? == when {
                        self.jump(to);
                    }
                }
                Instruction::Delete { array, key } => self.delete(array, key)?,
                Instruction::DeleteNested { array, count } => self.delete_nested(array, count as usize)?,
                Instruction::Clear(array) => self.array(array)?.borrow_mut().clear(),
                Instruction::ListKeys(array) => self.list_keys(array)?,
                Instruction::SortListing => step!(self.sort_listing()),
                Instruction::NextKey(otherwise) => self.next_key(otherwise),
                Instruction::DropListing => drop(self.listings.pop()),
                Instruction::StoreListing { keys } => self.store_listing(keys)?,
                Instruction::Builtin { builtin, count } => step!(self.builtin(builtin, count as usize)),
                Instruction::Substitute { target, all } => self.substitute(target, all)?,
                Instruction::Call { function, count } => {
                    step!(self.call(self.program.functions[function as usize], count))
                }
                Instruction::CallByName { count } => step!(self.call_by_name(count)),
                Instruction::Return(value) => {
                    let value = self.value(value)?;
                    self.leave();
                    self.stack.push(value);
                }
                Instruction::Redirect(redirection) => step!(self.redirect(redirection)),
                Instruction::Print { count, formatted, redirected } => step!(self.print(count, formatted, redirected)),
                Instruction::Getline { origin, into_variable, otherwise } => {
                    step!(self.getline(origin, into_variable, otherwise));
                }
                Instruction::NextRecord => step!(self.next_record()),
                Instruction::Next => self.abandon_record("next")?,
                Instruction::NextFile => self.next_file()?,
                Instruction::EndFileRule => self.end_file_rule(),
                Instruction::Exit(status) => step!(self.exit(status)),
                Instruction::Halt => return Ok(Wait::Done),
            }
        }
    }

    #[inline(never)]
    fn relate(&self, relation: Relation, left: Location, right: Location) -> bool {
        let ignore_case = self.patterns.ignores_case();
        match (self.scalar(left), self.scalar(right), left) {
            (_, Scalar::Number(right), Location::Field(index)) if let Some(left) = self.record.plain_number(index) => {
                holds(relation, left, right)
            }
            (Scalar::Input(left) | Scalar::String(left), Scalar::String(right), _)
                if matches!(relation, Relation::Equal | Relation::NotEqual) && !ignore_case =>
            {
                short_bytes::are_equal(left, right) == (relation == Relation::Equal)
            }
            (left, right, _) => match left.compare(right, &self.fraction_format, ignore_case) {
                Some(ordering) => holds(relation, ordering, Ordering::Equal),
                None => relation == Relation::NotEqual,
            },
        }
    }

    /// Whether `subject` matches `regex`.
    #[inline(never)]
    fn test(&mut self, subject: Operand, regex: Operand, top: &mut usize) -> Result<bool> {
        let (source, subject) = (self.locate(regex, top)?, self.locate(subject, top)?);
        let source = match source {
            Location::Stack(index) => self.stack[index].scalar(),
            Location::Field(index) => self.record.scalar(index),
        };
        let regex = source.with_bytes(&self.fraction_format, |source| self.patterns.get_at(self.counter, source))?;
        let (is_match, length) =
            self.scalar(subject).with_bytes(&self.fraction_format, |text| (regex.is_match(text), text.len()));
        self.charge(length);
        Ok(is_match)
    }

    #[inline(never)]
    fn delete(&mut self, array: Operand, key: Operand) -> Result {
        self.with_key(array, key, |array, key| array.borrow_mut().remove(key))
    }

    /// Unlike any other use of `a[i][j]`, this does not make a missing `a[i]`.
    #[inline(never)]
    fn delete_nested(&mut self, array: Operand, count: usize) -> Result {
        let subscripts = self.stack.split_off(self.stack.len() - count);
        let mut array = self.array(array)?;
        for subscript in &subscripts[..count - 1] {
            let element = array.borrow().get(self.text(subscript)[..].into()).cloned();
            array = match element {
                None => return Ok(()),
                Some(Value::Array(inner)) => inner,
                Some(_) => fail!("attempt to use a scalar element as an array"),
            };
        }
        array.borrow_mut().remove(self.text(&subscripts[count - 1])[..].into());
        Ok(())
    }

    #[inline(never)]
    fn concatenate(&mut self, count: u32, is_subscript: bool) -> Result {
        let separator = if is_subscript { self.text(&self.stack[slot::SUBSEP]) } else { Text::default() };
        self.join(count, &separator)?;
        self.stack.push(Value::String(self.scratch[..].into()));
        Ok(())
    }

    #[inline(always)]
    fn branch(&mut self, is_taken: bool, to: Label, top: usize) {
        self.release(top);
        if is_taken {
            self.jump(to);
        }
    }

    #[inline(always)]
    fn assign(&mut self, target: Target, value: Operand, keep: Keep) -> Result {
        let value = self.value(value)?;
        let kept = (keep != Keep::Nothing).then(|| value.clone());
        match target {
            Target::Variable(variable) => *self.scalar_variable(self.index_of(variable))? = value,
            Target::Element { array, key } => self.with_element(array, key, |element| *element = value)?,
            other => self.place(other).and_then(|place| self.store(&place, value))?,
        }
        if let Some(kept) = kept {
            self.stack.push(kept);
        }
        Ok(())
    }

    #[inline(always)]
    fn update(&mut self, target: Target, operator: Operator, value: Operand, keep: Keep) -> Result {
        let right = self.number(value)?;
        let (old, new) = match target {
            Target::Variable(variable) => apply(self.scalar_variable(self.index_of(variable))?, operator, right)?,
            Target::Element { array, key } => {
                self.with_element(array, key, |element| apply(element, operator, right))??
            }
            other => self.modify(other, |value| apply(value, operator, right))?,
        };
        if keep != Keep::Nothing {
            self.push_number(if keep == Keep::Old { old } else { new });
        }
        Ok(())
    }

    #[inline(never)]
    fn modify<T>(&mut self, target: Target, change: impl FnOnce(&mut Value) -> Result<T>) -> Result<T> {
        let place = self.place(target)?;
        let mut value = self.load(&place)?;
        let result = change(&mut value)?;
        self.store(&place, value).map(|()| result)
    }

    /// Takes the uppermost values and joins them in `scratch`.
    fn join(&mut self, count: u32, separator: &[u8]) -> Result {
        let first = self.stack.len() - count as usize;
        self.scratch.clear();
        for (index, part) in self.stack[first..].iter().enumerate() {
            if index > 0 && !separator.is_empty() {
                short_bytes::extend(&mut self.scratch, separator);
            }
            let text = part.text(&self.fraction_format);
            check_length(self.scratch.len() + text.len())?;
            text.add_to(&mut self.scratch);
        }
        self.release(first);
        self.charge(self.scratch.len());
        Ok(())
    }

    #[inline(never)]
    fn append(&mut self, target: Target, count: u32) -> Result {
        self.join(count, b"")?;
        let (suffix, format) = (std::mem::take(&mut self.scratch), self.fraction_format.clone());
        let change = |value: &mut Value| append_to(value, &suffix, &format);
        let length = match target {
            Target::Variable(variable) => change(self.scalar_variable(self.index_of(variable))?),
            Target::Element { array, key } => self.with_element(array, key, change)?,
            other => self.modify(other, change),
        }?;
        self.longest_string = self.longest_string.max(length);
        self.scratch = suffix;
        Ok(())
    }
}

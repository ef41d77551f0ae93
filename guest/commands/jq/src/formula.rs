//! Runs the parts of a filter that give one value at most, such as `select(.total > 5) | [.id, .total]`.
//!
//! jaq makes several iterators on the heap for each step, which such a part does not need.

use jaq_core::ops::{Cmp, Math};
use jaq_core::{Exn, ValX};

use crate::builtins::Builtin;
use crate::machine::{Machine, poll};
use crate::value::Value;

/// A part of a filter that gives one value at most.
pub struct Formula {
    /// How many values of variables it takes.
    pub variable_count: usize,
    pub root: Expression,
}

/// A formula, or a part of one.
pub enum Expression {
    Input,
    Empty,
    Constant(Value),
    Variable(usize),
    /// `.[key]`
    Index(Box<Self>),
    Negate(Box<Self>),
    Binary(Box<Self>, Operator, Box<Self>),
    If(Box<Self>, Box<Self>, Box<Self>),
    Try(Box<Self>, Box<Self>),
    Array(Vec<Self>),
    /// `[.[] | step]`
    Map(Box<Self>),
    /// A builtin whose parameters are all values.
    Call(&'static Builtin, Vec<Self>),
}

/// What joins two expressions.
#[derive(Clone, Copy)]
pub enum Operator {
    Pipe,
    Alternative,
    And,
    Or,
    Math(Math),
    Compare(Cmp),
}

/// A value, nothing, or an exception.
type Output<'a> = ValX<'a, Option<Value>, Value>;

/// The value of an output. If there is none, the enclosing expression gives none.
macro_rules! value {
    ($output:expr) => {
        match $output? {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

/// What a running formula can reach.
pub struct Scope<'a> {
    pub machine: &'a Machine,
    pub variables: Vec<Value>,
}

impl<'a> Scope<'a> {
    /// Runs an expression. The last part that needs the input gets to own it, and so can change it in place.
    pub fn run(&self, expression: &Expression, input: Value) -> Output<'a> {
        Ok(Some(match expression {
            Expression::Input => input,
            Expression::Empty => return Ok(None),
            Expression::Constant(value) => value.clone(),
            Expression::Variable(position) => self.variables[*position].clone(),
            Expression::Index(key) => input.get(&value!(self.run_shared(key, &input)))?,
            Expression::Negate(operand) => (-value!(self.run(operand, input)))?,
            Expression::Binary(left, operator, right) => return self.binary(left, *operator, right, input),
            Expression::If(condition, yes, no) => {
                let is_true = value!(self.run_shared(condition, &input)).is_truthy();
                return self.run(if is_true { yes } else { no }, input);
            }
            Expression::Try(body, handler) => {
                return self.run(body, input).or_else(|exception| self.run(handler, exception.get_err()?.into_val()));
            }
            Expression::Array(items) => {
                let mut elements = Vec::with_capacity(items.len());
                for item in items {
                    elements.extend(self.run_shared(item, &input)?);
                }
                elements.into()
            }
            Expression::Map(step) => {
                let mut elements = Vec::new();
                for child in input.children()? {
                    poll()?;
                    elements.extend(self.run_shared(step, child)?);
                }
                elements.into()
            }
            Expression::Call(builtin, arguments) => {
                let mut values = Vec::with_capacity(arguments.len());
                for argument in arguments {
                    values.push(value!(self.run_shared(argument, &input)));
                }
                return builtin.call(self.machine, values, input).next().transpose();
            }
        }))
    }

    /// Runs an expression on an input that is needed again. Constants and fields need no copy of it.
    fn run_shared(&self, expression: &Expression, input: &Value) -> Output<'a> {
        match expression {
            Expression::Constant(value) => Ok(Some(value.clone())),
            Expression::Index(key) if let Expression::Constant(key) = &**key => {
                input.get(key).map(Some).map_err(Exn::from)
            }
            _ => self.run(expression, input.clone()),
        }
    }

    fn binary(&self, left: &Expression, operator: Operator, right: &Expression, input: Value) -> Output<'a> {
        Ok(Some(match operator {
            Operator::Pipe => return self.run(right, value!(self.run(left, input))),
            Operator::Alternative => match self.run_shared(left, &input)? {
                Some(value) if value.is_truthy() => value,
                _ => return self.run(right, input),
            },
            Operator::And => {
                (value!(self.run_shared(left, &input)).is_truthy() && value!(self.run(right, input)).is_truthy()).into()
            }
            Operator::Or => {
                (value!(self.run_shared(left, &input)).is_truthy() || value!(self.run(right, input)).is_truthy()).into()
            }
            // As in jq, the right side runs first.
            Operator::Math(math) => {
                let right = value!(self.run_shared(right, &input));
                math.run(value!(self.run(left, input)), right)?
            }
            Operator::Compare(order) => {
                let right = value!(self.run_shared(right, &input));
                order.run(&value!(self.run(left, input)), &right).into()
            }
        }))
    }
}

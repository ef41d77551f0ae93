//! Finds the parts of a program that can run as [`Formula`]s.

use jaq_core::load::Arena;
use jaq_core::load::parse::BinaryOp;

use super::node::{Outputs, Term};
use super::{Library, constant};
use crate::builtins;
use crate::formula::{Expression, Formula, Operator};

/// Calling a formula costs about as much as one of jaq's operations, so it must stand for more.
const FEWEST_OPERATIONS: usize = 2;

/// The formulas of one program.
pub struct Formulas<'s> {
    pub arena: &'s Arena,
    pub library: &'s Library,
    pub found: Vec<Formula>,
}

impl<'s> Formulas<'s> {
    /// Replaces the largest such parts of `term` by `!formula(term; $variables…; position)`. The term stays for where
    /// its paths are wanted.
    pub fn extract(&mut self, term: &mut Term<'s>) {
        let mut translation = Translation { library: self.library, variables: Vec::new(), operations: 0 };
        let Some(root) = translation.expression(term) else { return self.extract_from_parts(term) };
        let Translation { variables, operations, .. } = translation;
        if operations < FEWEST_OPERATIONS {
            return;
        }
        let mut arguments = vec![std::mem::take(term)];
        arguments.extend(variables.iter().rev().map(|&name| Term::Var(name)));
        arguments.push(Term::Num(self.arena.alloc(self.found.len().to_string())));
        self.found.push(Formula { variable_count: variables.len(), root });
        *term = Term::Call("!formula", arguments);
    }

    fn extract_from_parts(&mut self, term: &mut Term<'s>) {
        let parts: Vec<&mut Term<'s>> = match term {
            // The first argument of these is only ever asked for its paths.
            Term::Call("!assign" | "!replace" | "!modify" | "path" | "del", arguments) => {
                arguments.iter_mut().skip(1).collect()
            }
            Term::Call(_, arguments) => arguments.iter_mut().collect(),
            Term::Arr(Some(inner)) | Term::Neg(inner) => vec![&mut **inner],
            Term::BinOp(left, _, right) | Term::TryCatch(left, Some(right)) => vec![&mut **left, &mut **right],
            Term::Fold(_, source, _, arguments) => arguments.iter_mut().chain([&mut **source]).collect(),
            Term::IfThenElse(branches, otherwise) => {
                let branches = branches.iter_mut().flat_map(|(condition, branch)| [condition, branch]);
                branches.chain(otherwise.as_deref_mut()).collect()
            }
            Term::Def(definitions, body) => {
                definitions.iter_mut().map(|definition| &mut definition.body).chain([&mut **body]).collect()
            }
            _ => Vec::new(),
        };
        for part in parts {
            self.extract(part);
        }
    }
}

/// An attempt to make one formula.
struct Translation<'s> {
    library: &'s Library,
    /// The variables that it uses, which jaq hands it.
    variables: Vec<&'s str>,
    operations: usize,
}

impl<'s> Translation<'s> {
    /// The term as an expression, unless it may give several values or needs jaq to bind or call something.
    fn expression(&mut self, term: &Term<'s>) -> Option<Expression> {
        match term {
            Term::Id => Some(Expression::Input),
            Term::Num(integer) => Some(Expression::Constant(constant(integer.parse().ok()?))),
            Term::Var(name) => {
                if !self.variables.contains(name) {
                    self.variables.push(name);
                }
                self.variables.iter().position(|known| known == name).map(Expression::Variable)
            }
            _ => {
                self.operations += 1;
                self.operation(term)
            }
        }
    }

    fn boxed(&mut self, term: &Term<'s>) -> Option<Box<Expression>> {
        self.expression(term).map(Box::new)
    }

    fn operation(&mut self, term: &Term<'s>) -> Option<Expression> {
        Some(match term {
            Term::Neg(operand) => Expression::Negate(self.boxed(operand)?),
            Term::BinOp(left, operator, right) => {
                let operator = match operator {
                    BinaryOp::Pipe(None) => Operator::Pipe,
                    BinaryOp::Alt => Operator::Alternative,
                    BinaryOp::And => Operator::And,
                    BinaryOp::Or => Operator::Or,
                    BinaryOp::Math(math) => Operator::Math(*math),
                    BinaryOp::Cmp(order) => Operator::Compare(*order),
                    _ => return None,
                };
                Expression::Binary(self.boxed(left)?, operator, self.boxed(right)?)
            }
            Term::IfThenElse(branches, Some(otherwise)) => {
                let [(condition, branch)] = branches.as_slice() else { return None };
                Expression::If(self.boxed(condition)?, self.boxed(branch)?, self.boxed(otherwise)?)
            }
            Term::TryCatch(body, Some(handler)) => Expression::Try(self.boxed(body)?, self.boxed(handler)?),
            Term::Arr(Some(items)) => match &**items {
                Term::BinOp(each, BinaryOp::Pipe(None), step) if matches!(**each, Term::Call("!each", _)) => {
                    Expression::Map(self.boxed(step)?)
                }
                _ => Expression::Array(self.items(items)?),
            },
            Term::Call(name, arguments) => self.call(name, arguments)?,
            _ => return None,
        })
    }

    /// The items of `a, b, c`.
    fn items(&mut self, term: &Term<'s>) -> Option<Vec<Expression>> {
        let (mut pending, mut items) = (vec![term], Vec::new());
        while let Some(term) = pending.pop() {
            match term {
                Term::BinOp(left, BinaryOp::Comma, right) => pending.extend([&**right, &**left]),
                item => items.push(self.expression(item)?),
            }
        }
        Some(items)
    }

    fn call(&mut self, name: &str, arguments: &[Term<'s>]) -> Option<Expression> {
        match (name, arguments) {
            ("empty", []) => return Some(Expression::Empty),
            ("first", [only]) => return self.expression(only),
            ("!index", [key]) => return self.boxed(key).map(Expression::Index),
            _ => {}
        }
        let builtin = builtins::find(name, arguments.len())?;
        let is_hidden = self.library.find(name, arguments.len()).is_some();
        if is_hidden || builtin.outputs == Outputs::Many || builtin.parameters.contains('f') {
            return None;
        }
        let arguments = arguments.iter().map(|argument| self.expression(argument)).collect::<Option<_>>()?;
        Some(Expression::Call(builtin, arguments))
    }
}

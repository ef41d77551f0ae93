//! Parsing expressions, by precedence climbing.

use super::ast::{Expression, Operator, Origin, Relation};
use super::lexer::Token;
use super::parser::Parser;
use crate::builtin::Builtin;
use crate::fault::Result;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Conditional,
    Or,
    And,
    In,
    Match,
    Relation,
    Pipe,
    Concatenation,
    Sum,
    Product,
    Power,
}

fn operator(symbol: &str) -> Option<Operator> {
    Some(match symbol {
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" => Operator::Divide,
        "%" => Operator::Modulo,
        "^" | "**" => Operator::Power,
        _ => return None,
    })
}

fn relation(symbol: &str) -> Option<Relation> {
    Some(match symbol {
        "<" => Relation::Less,
        "<=" => Relation::LessOrEqual,
        "==" => Relation::Equal,
        "!=" => Relation::NotEqual,
        ">=" => Relation::GreaterOrEqual,
        ">" => Relation::Greater,
        _ => return None,
    })
}

fn increment(symbol: &str, target: Expression, gives_old: bool) -> Expression {
    let operator = if symbol == "++" { Operator::Add } else { Operator::Subtract };
    Expression::Update { target: target.into(), operator, value: Expression::Number(1.0).into(), gives_old }
}

fn prefixed(symbol: &str, operand: Expression) -> Expression {
    let sign = if symbol == "-" { -1.0 } else { 1.0 };
    match operand {
        _ if symbol == "!" => Expression::Not(operand.into()),
        Expression::Number(number) => Expression::Number(number * sign),
        _ => Expression::Arithmetic(Operator::Multiply, operand.into(), Expression::Number(sign).into()),
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expression> {
        self.binary(Level::Conditional)
    }

    /// One or more expressions, separated by commas.
    pub(super) fn list(&mut self) -> Result<Vec<Expression>> {
        let mut items = vec![self.expression()?];
        while self.accept(",")? {
            self.skip_newlines()?;
            items.push(self.expression()?);
        }
        Ok(items)
    }

    fn enclosed_list(&mut self, open: &str, close: &str, may_be_empty: bool) -> Result<Vec<Expression>> {
        self.expect(open)?;
        let in_print = std::mem::take(&mut self.in_print);
        let items = if may_be_empty && self.symbol() == close { Vec::new() } else { self.list()? };
        self.in_print = in_print;
        self.expect(close)?;
        Ok(items)
    }

    /// The level of the infix operator that stands here.
    fn level(&self) -> Result<Option<Level>> {
        Ok(Some(match self.lexer.token {
            Token::End => return Ok(None),
            Token::Symbol(symbol) => match symbol {
                "?" => Level::Conditional,
                "||" => Level::Or,
                "&&" => Level::And,
                "in" => Level::In,
                "~" | "!~" => Level::Match,
                ">" | "|" if self.in_print => return Ok(None),
                "<" | "<=" | "==" | "!=" | ">=" | ">" => Level::Relation,
                "|" if self.peek()? == Token::Symbol("getline") => Level::Pipe,
                "$" | "(" | "!" | "++" | "--" | "@" | "getline" => Level::Concatenation,
                "+" | "-" => Level::Sum,
                "*" | "/" | "%" => Level::Product,
                "^" | "**" => Level::Power,
                _ => return Ok(None),
            },
            _ => Level::Concatenation,
        }))
    }

    fn binary(&mut self, lowest: Level) -> Result<Expression> {
        let depth = self.depth;
        self.descend()?;
        let mut left = self.unary()?;
        while let Some(level) = self.level()?.filter(|&level| level >= lowest) {
            self.descend()?;
            left =
                if level == Level::Concatenation { self.concatenation(left) } else { self.infix(left.into(), level) }?;
        }
        self.depth = depth;
        Ok(left)
    }

    fn concatenation(&mut self, first: Expression) -> Result<Expression> {
        let mut parts = vec![first];
        while self.level()? == Some(Level::Concatenation) {
            parts.push(self.binary(Level::Sum)?);
        }
        Ok(Expression::Concatenate(parts))
    }

    fn operand(&mut self, lowest: Level) -> Result<Box<Expression>> {
        self.binary(lowest).map(Box::new)
    }

    fn infix(&mut self, left: Box<Expression>, level: Level) -> Result<Expression> {
        let symbol = self.symbol();
        self.lexer.advance()?;
        if level <= Level::And {
            self.skip_newlines()?;
        }
        if let Some(relation) = relation(symbol) {
            return Ok(Expression::Compare(relation, left, self.operand(Level::Pipe)?));
        }
        if let Some(operator) = operator(symbol) {
            let right = self.operand(if level == Level::Sum { Level::Product } else { Level::Power })?;
            return Ok(Expression::Arithmetic(operator, left, right));
        }
        Ok(match level {
            Level::Conditional => {
                let then = self.operand(Level::Conditional)?;
                self.skip_newlines()?;
                self.expect(":")?;
                self.skip_newlines()?;
                Expression::Conditional(left, then, self.operand(Level::Conditional)?)
            }
            Level::Or => Expression::Or(left, self.operand(Level::And)?),
            Level::And => Expression::And(left, self.operand(Level::In)?),
            Level::In => {
                let keys = if let Expression::Group(keys) = *left { keys } else { vec![*left] };
                Expression::In(keys, self.variable()?.into())
            }
            Level::Match => {
                let test = Expression::Match(left, self.operand(Level::Relation)?);
                if symbol == "~" { test } else { Expression::Not(test.into()) }
            }
            _ => self.getline(Some(left))?,
        })
    }

    /// An assignment is recognised here, at its target, so that `a && b = c` assigns to `b`.
    fn unary(&mut self) -> Result<Expression> {
        if let symbol @ ("!" | "-" | "+") = self.symbol() {
            self.lexer.advance()?;
            return Ok(prefixed(symbol, self.binary(Level::Power)?));
        }
        let target = self.primary()?;
        let symbol = self.symbol();
        let operator = symbol.strip_suffix('=').and_then(operator);
        if !target.is_assignable() || (operator.is_none() && !["=", "++", "--"].contains(&symbol)) {
            return Ok(target);
        }
        self.lexer.advance()?;
        if !symbol.ends_with('=') {
            return Ok(increment(symbol, target, true));
        }
        let (target, value) = (target.into(), self.operand(Level::Conditional)?);
        Ok(match operator {
            Some(operator) => Expression::Update { target, operator, value, gives_old: false },
            None => Expression::Assign(target, value),
        })
    }

    fn primary(&mut self) -> Result<Expression> {
        let depth = self.depth;
        self.descend()?;
        let expression = match self.lexer.token {
            Token::Number(number) => self.lexer.advance().map(|_| Expression::Number(number)),
            Token::String(ref mut text) => {
                let text = std::mem::take(text);
                self.lexer.advance().map(|_| Expression::String(text))
            }
            Token::Name(_) => self.variable(),
            Token::FunctionName(_) => Ok(Expression::Call(self.name()?, self.enclosed_list("(", ")", true)?)),
            Token::Builtin(builtin) => self.builtin(builtin),
            Token::Symbol("/" | "/=") => self.lexer.regex().map(Expression::Regex),
            Token::Symbol("(") => self.enclosed_list("(", ")", false).map(Expression::Group),
            Token::Symbol("getline") => self.getline(None),
            Token::Symbol(symbol @ ("$" | "++" | "--" | "-" | "+" | "!")) => self.prefix(symbol),
            Token::Symbol("@") => self.after_at_sign(),
            _ => self.expected("an expression"),
        };
        self.depth = depth;
        expression
    }

    /// A prefix operator that binds tighter than any other, as all do after `$`.
    fn prefix(&mut self, symbol: &str) -> Result<Expression> {
        self.lexer.advance()?;
        let operand = self.primary()?;
        match symbol {
            "$" => Ok(Expression::Field(operand.into())),
            "++" | "--" if operand.is_assignable() => Ok(increment(symbol, operand, false)),
            "++" | "--" => self.expected(&format!("a variable after `{symbol}'")),
            _ => Ok(prefixed(symbol, operand)),
        }
    }

    fn variable(&mut self) -> Result<Expression> {
        let mut variable = Expression::Variable(self.name()?);
        while self.symbol() == "[" {
            self.descend()?;
            variable = Expression::Element(variable.into(), self.enclosed_list("[", "]", false)?);
        }
        Ok(variable)
    }

    fn builtin(&mut self, builtin: Builtin) -> Result<Expression> {
        self.lexer.advance()?;
        let is_bare = builtin == Builtin::Length && self.symbol() != "(";
        let arguments = if is_bare { Vec::new() } else { self.enclosed_list("(", ")", true)? };
        match builtin.check_count(arguments.len()) {
            Ok(()) => Ok(Expression::Builtin(builtin, arguments)),
            Err(fault) => self.lexer.error(&fault.to_string()),
        }
    }

    fn after_at_sign(&mut self) -> Result<Expression> {
        self.lexer.advance()?;
        match &self.lexer.token {
            Token::Symbol("/" | "/=") => self.lexer.regex().map(Expression::TypedRegex),
            Token::Name(name) => self.lexer.error(&format!("`@{name}' is not supported")),
            _ => {
                let name = Expression::Variable(self.name()?);
                Ok(Expression::IndirectCall(name.into(), self.enclosed_list("(", ")", true)?))
            }
        }
    }

    fn getline(&mut self, command: Option<Box<Expression>>) -> Result<Expression> {
        self.expect("getline")?;
        let has_target = matches!(self.lexer.token, Token::Name(_) | Token::Symbol("$"));
        let target = if has_target { Some(self.primary()?.into()) } else { None };
        let (origin, name) = match command {
            Some(_) => (Origin::Command, command),
            None if self.accept("<")? => (Origin::File, Some(self.operand(Level::Sum)?)),
            None => (Origin::Main, None),
        };
        Ok(Expression::Getline { origin, name, target })
    }
}

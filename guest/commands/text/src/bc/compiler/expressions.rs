//! Compiling bc's expressions.

use super::{Compiler, Result};
use crate::bc::instruction::{Instruction, Place};
use crate::bc::lexer::Token;

/// How tightly operators bind. As in GNU bc, `!` is looser than a comparison, and that looser than an assignment.
const RELATION: u8 = 3;
const SUM: u8 = 4;
const POWER: u8 = 6;
const NEGATION: u8 = 7;

impl Compiler<'_> {
    /// Compiles an expression, and says whether it is an assignment, whose value is not printed.
    pub(super) fn expression(&mut self, lowest: u8) -> Result<bool> {
        let mut is_assignment = self.nested(Self::operand)?;
        loop {
            let operator = self.symbol();
            let level = match operator {
                "||" => 1,
                "&&" => 2,
                "<" | "<=" | "==" | "!=" | ">=" | ">" => RELATION,
                "+" | "-" => SUM,
                "*" | "/" | "%" => 5,
                "^" => POWER,
                _ => return Ok(is_assignment),
            };
            if level < lowest {
                return Ok(is_assignment);
            }
            self.accept(operator);
            is_assignment = false;
            if level >= RELATION {
                self.nested(|this| this.expression((level + 1).min(POWER)))?;
                self.emit(Instruction::Binary(operator));
                continue;
            }
            // The right side is skipped, and the left stays as the value, once that decides the result.
            self.emit(Instruction::Duplicate);
            self.code.extend((operator == "||").then_some(Instruction::Unary("!")));
            let skip = self.emit(Instruction::JumpIfZero(0));
            self.emit(Instruction::Pop);
            self.expression(level + 1)?;
            self.land(skip);
            self.code.extend([Instruction::Unary("!"), Instruction::Unary("!")]);
        }
    }

    fn operand(&mut self) -> Result<bool> {
        let symbol = self.symbol();
        match self.rest {
            [Token::Number(digits), rest @ ..] => {
                self.rest = rest;
                self.emit(Instruction::Number(digits.clone()));
            }
            [Token::Symbol("("), ..] => self.parenthesised()?,
            [Token::Symbol("-" | "!"), rest @ ..] => {
                self.rest = rest;
                self.expression(if symbol == "-" { NEGATION } else { RELATION })?;
                self.emit(Instruction::Unary(symbol));
            }
            [Token::Symbol("++" | "--"), rest @ ..] => {
                self.rest = rest;
                let place = self.place()?;
                self.increment(place, symbol);
            }
            [Token::Symbol("read"), Token::Symbol("("), Token::Symbol(")"), rest @ ..] => {
                self.rest = rest;
                self.emit(Instruction::Read);
            }
            [Token::Symbol("length" | "sqrt"), ..] => self.function_of_one(symbol)?,
            [Token::Name(name), Token::Symbol("("), ..] if &**name == "scale" => self.function_of_one("scale")?,
            [Token::Name(_), Token::Symbol("("), ..] => self.call()?,
            _ => return self.place_and_suffix(),
        }
        Ok(false)
    }

    fn function_of_one(&mut self, name: &'static str) -> Result {
        self.rest = &self.rest[1..];
        self.parenthesised().map(|()| _ = self.emit(Instruction::Unary(name)))
    }

    fn call(&mut self) -> Result {
        let (name, mut arguments) = (self.name()?, Vec::new());
        self.expect("(")?;
        while !self.accept(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            if let [Token::Name(array), Token::Symbol("["), Token::Symbol("]"), rest @ ..] = self.rest {
                self.rest = rest;
                arguments.push(Some(array.clone()));
            } else {
                self.expression(0)?;
                arguments.push(None);
            }
        }
        self.emit(Instruction::Call { name, arguments });
        Ok(())
    }

    fn place(&mut self) -> Result<Place> {
        let name = self.name()?;
        if !self.accept("[") {
            return Ok(Place::Variable(name));
        }
        self.expression(0)?;
        self.expect("]").map(|()| Place::Element(name))
    }

    /// Loads a place, and keeps an element's index for the store that follows.
    fn load_to_change(&mut self, place: &Place) {
        self.code.extend(matches!(place, Place::Element(_)).then_some(Instruction::Duplicate));
        self.emit(Instruction::Load(place.clone()));
    }

    fn increment(&mut self, place: Place, symbol: &'static str) {
        self.load_to_change(&place);
        self.constant(b'1');
        self.code.extend([Instruction::Binary(&symbol[..1]), Instruction::Store(place)]);
    }

    fn place_and_suffix(&mut self) -> Result<bool> {
        let (place, symbol) = (self.place()?, self.symbol());
        if self.accept("++") || self.accept("--") {
            self.increment(place, symbol);
            self.constant(b'1');
            self.emit(Instruction::Binary(if symbol == "++" { "-" } else { "+" }));
            return Ok(false);
        }
        if !["=", "+=", "-=", "*=", "/=", "%=", "^="].contains(&symbol) {
            self.emit(Instruction::Load(place));
            return Ok(false);
        }
        self.accept(symbol);
        if symbol != "=" {
            self.load_to_change(&place);
        }
        self.expression(SUM)?;
        self.code.extend((symbol != "=").then(|| Instruction::Binary(&symbol[..1])));
        self.emit(Instruction::Store(place));
        Ok(true)
    }
}

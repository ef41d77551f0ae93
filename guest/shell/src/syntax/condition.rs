//! The inside of `[[ ]]`.

use super::parser::{Parser, Result};
use super::word::Mode;
use super::{Condition, Joint, Word};

/// Whether `text` is an operator of `test` that takes one operand.
pub fn is_unary_test(text: &[u8]) -> bool {
    matches!(text, [b'-', letter] if b"abcdefghknoprstuvwxzGLNORS".contains(letter))
}

/// Whether `text` is an operator of `test` that stands between two operands.
pub fn is_binary_test(text: &[u8]) -> bool {
    match text {
        [b'-', name @ ..] => matches!(name, b"eq" | b"ne" | b"lt" | b"le" | b"gt" | b"ge" | b"nt" | b"ot" | b"ef"),
        _ => matches!(text, b"=" | b"==" | b"!=" | b"<" | b">"),
    }
}

impl Parser {
    /// What follows `[[`, through `]]`.
    pub(super) fn condition(&mut self) -> Result<Condition> {
        let condition = self.joined(Joint::Or)?;
        self.expect_keyword("]]")?;
        Ok(condition)
    }

    fn joined(&mut self, joint: Joint) -> Result<Condition> {
        let mut terms = Vec::new();
        while terms.is_empty() || self.eat(if joint == Joint::Or { "||" } else { "&&" }) {
            terms.push(if joint == Joint::Or { self.joined(Joint::And)? } else { self.nested(Self::term)? });
            self.skip_newlines();
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Condition::Joined(joint, terms) })
    }

    fn operand(&mut self) -> Result<Word> {
        self.skip_blanks();
        if self.token() == b"]]" { Err(self.unexpected()) } else { self.required_word() }
    }

    fn term(&mut self) -> Result<Condition> {
        self.skip_newlines();
        if self.eat_keyword("!") {
            return Ok(Condition::Not(Box::new(self.nested(Self::term)?)));
        }
        if self.eat("(") {
            let inner = self.joined(Joint::Or)?;
            self.expect(")")?;
            return Ok(Condition::Group(Box::new(inner)));
        }
        let left = self.operand()?;
        if is_unary_test(&left.source) {
            return Ok(Condition::Unary(left.source[1], self.operand()?));
        }
        self.skip_blanks();
        let operator = if self.at("<") || self.at(">") { &self.rest()[..1] } else { self.token() }.to_vec();
        if operator != b"=~" && !is_binary_test(&operator) {
            return Ok(Condition::Unary(b'n', left));
        }
        self.position += operator.len();
        self.skip_blanks();
        let is_regex = operator == b"=~" && self.token() != b"]]";
        let right = if is_regex { self.word_in(Mode::Regex)? } else { self.operand()? };
        if right.source.is_empty() {
            return Err(self.unexpected());
        }
        Ok(Condition::Binary(Box::new(left), operator.into(), Box::new(right)))
    }
}

//! `${…}`.

use bstr::ByteSlice;

use super::parser::{Parser, Result};
use super::word::{Mode, is_special_parameter};
use super::{Operation, Parameter, Part, ReplaceScope, name_length};

const TO_BRACE: Mode = Mode::Operand(b"}");

/// The length of the name of a variable, a positional parameter or a special one at the start of `text`.
fn parameter_length(text: &[u8]) -> usize {
    match text.first() {
        Some(byte) if is_special_parameter(*byte) => 1,
        Some(b'0'..=b'9') => text.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        _ => name_length(text),
    }
}

impl Parser {
    /// Reads from the opening brace. What makes no sense is an error only when it is expanded.
    pub(super) fn parameter(&mut self, quoted: bool) -> Result<Part> {
        let start = self.position;
        self.position += 1;
        Ok(match self.parameter_body(quoted)?.filter(|_| self.eat("}")) {
            Some(Parameter { name, subscript: None, indirect: false, operation: Operation::None }) => {
                Part::Variable(name)
            }
            Some(parameter) => Part::Parameter(Box::new(parameter)),
            None => {
                self.parts(TO_BRACE)?;
                self.position += 1;
                Part::Invalid(format!("${}: bad substitution", self.read_since(start).as_bstr()))
            }
        })
    }

    fn parameter_body(&mut self, quoted: bool) -> Result<Option<Parameter>> {
        // `#` and `!` are also parameters, as in `${#}`, `${##1}` and `${!-x}`.
        let next = self.rest().get(1..).unwrap_or_default();
        let names_parameter = match next {
            [b'#' | b'?' | b'-', after, ..] if self.at("#") => *after == b'}',
            [b'-', ..] => false,
            _ => parameter_length(next) > 0,
        };
        let measures = names_parameter && self.eat("#");
        let mut indirect = names_parameter && !measures && self.eat("!");
        let name = match parameter_length(self.rest()) {
            0 => return Ok(None),
            length => self.take_name(length),
        };
        let is_variable = name_length(name.as_bytes()) > 0;
        let subscript = if is_variable { self.subscript()? } else { None };
        let operation = match subscript.as_ref().map(|word| word.source.as_slice()) {
            Some(b"") => return Ok(None),
            _ if measures => Operation::Length,
            Some(b"@" | b"*") if indirect && self.at("}") => Operation::Keys,
            None if indirect && is_variable && (self.at("*}") || self.at("@}")) => {
                Operation::Names(self.take_name(1) == "*")
            }
            _ => match self.operation(quoted)? {
                Some(operation) => operation,
                None => return Ok(None),
            },
        };
        indirect &= !matches!(operation, Operation::Keys | Operation::Names(_));
        Ok(Some(Parameter { name, subscript, indirect, operation }))
    }

    fn operation(&mut self, quoted: bool) -> Result<Option<Operation>> {
        let colon = self.at(":") && matches!(self.peek_at(1), Some(b'-' | b'=' | b'?' | b'+')) && self.eat(":");
        let sign = match self.peek() {
            Some(b'}') => return Ok(Some(Operation::None)),
            Some(sign) if b"-=?+#%/:^,~@".contains(&sign) => sign,
            _ => return Ok(None),
        };
        self.position += 1;
        let doubled = b"#%/^,~".contains(&sign) && self.peek() == Some(sign);
        self.position += usize::from(doubled);
        Ok(Some(match sign {
            b'#' | b'%' => Operation::Trim { suffix: sign == b'%', longest: doubled, pattern: self.parts(TO_BRACE)? },
            b'^' | b',' | b'~' => Operation::Case { sign, all: doubled, pattern: self.parts(TO_BRACE)? },
            b'/' => self.replacement(doubled)?,
            b':' if self.at("}") => return Ok(None),
            b':' => {
                let offset = self.parts(Mode::Arithmetic(b":}"))?;
                let length = if self.eat(":") { Some(self.parts(Mode::Arithmetic(b"}"))?) } else { None };
                Operation::Slice { offset, length }
            }
            b'@' => match self.peek() {
                Some(letter) if b"QEPAKakULu".contains(&letter) => {
                    self.position += 1;
                    Operation::Transform(letter)
                }
                _ => return Ok(None),
            },
            _ => {
                let word = self.parts(if quoted { Mode::QuotedOperand } else { TO_BRACE })?;
                Operation::Fallback { sign, colon, word }
            }
        }))
    }

    fn replacement(&mut self, all: bool) -> Result<Operation> {
        let scope = match () {
            () if all => ReplaceScope::All,
            () if self.eat("#") => ReplaceScope::Prefix,
            () if self.eat("%") => ReplaceScope::Suffix,
            () => ReplaceScope::First,
        };
        let mut pattern = if all && self.eat("/") { vec![Part::Quoted(vec![b'/'])] } else { Vec::new() };
        pattern.extend(self.parts(Mode::Operand(b"/}"))?);
        let replacement = if self.eat("/") { self.parts(TO_BRACE)? } else { Vec::new() };
        Ok(Operation::Replace { scope, pattern, replacement })
    }
}

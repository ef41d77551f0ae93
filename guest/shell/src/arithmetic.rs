//! Integer expressions. They are evaluated as they are read, because expansion has just made their text.

use bstr::ByteSlice;

use crate::interpreter::{Interpreter, Result};
use crate::state::Place;
use crate::state::options::NOUNSET;
use crate::syntax::{closing_bracket, name_length};

/// How deeply parentheses, signs and variables that hold expressions may nest.
const MAX_NESTING: u32 = 1024;

const POWER_PRECEDENCE: u8 = 11;

impl Interpreter {
    /// Evaluates an expression.
    pub fn arithmetic(&mut self, text: &[u8]) -> Result<i64> {
        evaluate(self, text, 0)
    }
}

/// The value of a short decimal number, which is what most variables hold.
fn plain_number(text: &[u8]) -> Option<i64> {
    let is_plain =
        text.len() < 18 && text.iter().all(u8::is_ascii_digit) && (text.len() == 1 || !text.starts_with(b"0"));
    is_plain.then(|| text.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0')))
}

fn evaluate(shell: &mut Interpreter, text: &[u8], nesting: u32) -> Result<i64> {
    if let Some(value) = plain_number(text) {
        return Ok(value);
    }
    sandkeep_runtime::poll()?;
    let mut evaluator = Evaluator { shell, text, position: 0, skipping: false, nesting };
    if evaluator.rest().is_empty() {
        return Ok(0);
    }
    let value = evaluator.sequence()?;
    match evaluator.rest() {
        [] => Ok(value),
        [b'=', ..] | [_, b'=', ..] => evaluator.error("attempted assignment to non-variable"),
        [b'.', ..] => evaluator.error("syntax error: invalid arithmetic operator; use awk, bc or jq for fractions"),
        _ => evaluator.error("syntax error in expression"),
    }
}

/// The binary operator at the start of `text`: its length and its precedence.
fn binary_operator(text: &[u8]) -> Option<(usize, u8)> {
    Some(match text {
        [b'|', b'|', ..] => (2, 1),
        [b'&', b'&', ..] => (2, 2),
        [b'=' | b'!', b'=', ..] => (2, 6),
        [b'<' | b'>', b'=', ..] => (2, 7),
        _ if assignment_operator(text).is_some() => return None,
        [b'<', b'<', ..] | [b'>', b'>', ..] => (2, 8),
        [b'*', b'*', ..] => (2, POWER_PRECEDENCE),
        [b'|', ..] => (1, 3),
        [b'^', ..] => (1, 4),
        [b'&', ..] => (1, 5),
        [b'<' | b'>', ..] => (1, 7),
        [b'+' | b'-', ..] => (1, 9),
        [b'*' | b'/' | b'%', ..] => (1, 10),
        _ => return None,
    })
}

/// What comes before the `=` of the assignment operator at the start of `text`.
fn assignment_operator(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'=', b'=', ..] => None,
        [b'=', ..] => Some(&[]),
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => Some(&text[..1]),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => Some(&text[..2]),
        _ => None,
    }
}

struct Evaluator<'a> {
    shell: &'a mut Interpreter,
    text: &'a [u8],
    position: usize,
    /// Whether this is the side of `&&`, `||` or `?:` that is only read.
    skipping: bool,
    nesting: u32,
}

impl<'a> Evaluator<'a> {
    /// The text from the next token on.
    fn rest(&mut self) -> &'a [u8] {
        while matches!(self.text.get(self.position), Some(b' ' | b'\t' | b'\n')) {
            self.position += 1;
        }
        &self.text[self.position..]
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest().first() == Some(&byte);
        self.position += usize::from(found);
        found
    }

    fn error<T>(&mut self, message: &str) -> Result<T> {
        let (text, token) = (self.text.trim_ascii_start().as_bstr(), self.rest().as_bstr());
        self.shell.discard(format_args!("{text}: {message} (error token is \"{token}\")"))
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<i64>) -> Result<i64> {
        if self.nesting >= MAX_NESTING {
            return self.error("expression recursion level exceeded");
        }
        self.shell.descend()?;
        self.nesting += 1;
        let value = read(self);
        self.nesting -= 1;
        self.shell.depth -= 1;
        value
    }

    fn only_if(&mut self, wanted: bool, read: impl FnOnce(&mut Self) -> Result<i64>) -> Result<i64> {
        let before = self.skipping;
        self.skipping |= !wanted;
        let value = self.nested(read);
        self.skipping = before;
        value
    }

    fn sequence(&mut self) -> Result<i64> {
        let mut value = self.assignment()?;
        while self.eat(b',') {
            value = self.assignment()?;
        }
        Ok(value)
    }

    /// Takes `name` or `name[subscript]`, if that comes next.
    fn reference(&mut self) -> Option<&'a [u8]> {
        let rest = self.rest();
        let mut length = Some(name_length(rest)).filter(|length| *length > 0)?;
        if rest.get(length) == Some(&b'[') {
            length += closing_bracket(&rest[length..])? + 1;
        }
        self.position += length;
        Some(&rest[..length])
    }

    fn place(&mut self, reference: &'a [u8]) -> Result<Option<Place<'a>>> {
        if self.skipping {
            return Ok(None);
        }
        match self.shell.parse_place(reference)? {
            None => self.error("bad array subscript"),
            place => Ok(place),
        }
    }

    fn load(&mut self, place: Option<&Place>) -> Result<i64> {
        let Some(place) = place else { return Ok(0) };
        match self.shell.read(place) {
            Some(text) => {
                plain_number(&text).map_or_else(|| self.nested(|this| evaluate(this.shell, &text, this.nesting)), Ok)
            }
            None if self.shell.options.has(NOUNSET)
                && !self.shell.variable(place).is_some_and(|found| found.is_assigned()) =>
            {
                self.shell.fatal(format_args!("{}: unbound variable", place.name))
            }
            None => Ok(0),
        }
    }

    fn store(&mut self, place: Option<&Place>, value: i64) -> Result<i64> {
        place.map_or(Ok(()), |place| self.shell.write(place, value.to_string().into(), false)).map(|()| value)
    }

    fn assignment(&mut self) -> Result<i64> {
        let start = self.position;
        let Some((reference, operator)) = self.reference().zip(assignment_operator(self.rest())) else {
            self.position = start;
            return self.conditional();
        };
        self.position += operator.len() + 1;
        if operator.is_empty() {
            let value = self.nested(Self::assignment)?;
            let place = self.place(reference)?;
            return self.store(place.as_ref(), value);
        }
        let place = self.place(reference)?;
        let (left, right) = (self.load(place.as_ref())?, self.nested(Self::assignment)?);
        let value = self.apply(operator, left, right)?;
        self.store(place.as_ref(), value)
    }

    fn conditional(&mut self) -> Result<i64> {
        let condition = self.binary(1)?;
        if !self.eat(b'?') {
            return Ok(condition);
        }
        let first = self.only_if(condition != 0, Self::sequence)?;
        if !self.eat(b':') {
            return self.error("`:' expected for conditional expression");
        }
        let second = self.only_if(condition == 0, Self::conditional)?;
        Ok(if condition != 0 { first } else { second })
    }

    fn binary(&mut self, lowest: u8) -> Result<i64> {
        let mut left = self.unary()?;
        while let Some((length, precedence)) = binary_operator(self.rest()).filter(|(_, found)| *found >= lowest) {
            let operator = &self.rest()[..length];
            self.position += length;
            let start = self.position;
            let is_settled = (operator == b"&&" && left == 0) || (operator == b"||" && left != 0);
            let right = self.only_if(!is_settled, |this| this.binary((precedence + 1).min(POWER_PRECEDENCE)))?;
            // An error names the right operand.
            let end = std::mem::replace(&mut self.position, start);
            left = self.apply(operator, left, right)?;
            self.position = end;
        }
        Ok(left)
    }

    fn apply(&mut self, operator: &[u8], left: i64, right: i64) -> Result<i64> {
        Ok(match operator {
            _ if self.skipping => 0,
            b"+" => left.wrapping_add(right),
            b"-" => left.wrapping_sub(right),
            b"*" => left.wrapping_mul(right),
            b"/" | b"%" if right == 0 => return self.error("division by 0"),
            b"/" => left.wrapping_div(right),
            b"%" => left.wrapping_rem(right),
            b"**" if right < 0 => return self.error("exponent less than 0"),
            b"**" => (0..64 - right.leading_zeros()).rev().fold(1_i64, |power, bit| {
                power.wrapping_mul(power).wrapping_mul(if right >> bit & 1 == 1 { left } else { 1 })
            }),
            b"<<" => left.wrapping_shl(right as u32),
            b">>" => left.wrapping_shr(right as u32),
            b"&" => left & right,
            b"|" => left | right,
            b"^" => left ^ right,
            b"<" => (left < right).into(),
            b">" => (left > right).into(),
            b"<=" => (left <= right).into(),
            b">=" => (left >= right).into(),
            b"==" => (left == right).into(),
            b"!=" => (left != right).into(),
            b"&&" => (left != 0 && right != 0).into(),
            _ => (left != 0 || right != 0).into(),
        })
    }

    /// Takes `++` or `--`, and gives what it adds.
    fn step(&mut self) -> Option<i64> {
        let step = match self.rest() {
            [b'+', b'+', ..] => 1,
            [b'-', b'-', ..] => -1,
            _ => return None,
        };
        self.position += 2;
        Some(step)
    }

    fn unary(&mut self) -> Result<i64> {
        let start = self.position;
        let before = self.step();
        if let Some(reference) = self.reference() {
            let place = self.place(reference)?;
            let value = self.load(place.as_ref())?;
            let Some(step) = before.or_else(|| self.step()) else { return Ok(value) };
            let changed = self.store(place.as_ref(), value.wrapping_add(step))?;
            return Ok(if before.is_some() { changed } else { value });
        }
        self.position = start;
        match self.rest().first() {
            Some(b'0'..=b'9') => self.number(),
            _ if self.eat(b'(') => {
                let value = self.nested(Self::sequence)?;
                if self.eat(b')') { Ok(value) } else { self.error("missing `)'") }
            }
            _ if self.eat(b'!') => Ok((self.nested(Self::unary)? == 0).into()),
            _ if self.eat(b'~') => Ok(!self.nested(Self::unary)?),
            _ if self.eat(b'-') => Ok(self.nested(Self::unary)?.wrapping_neg()),
            _ if self.eat(b'+') => self.nested(Self::unary),
            _ => self.error("syntax error: operand expected"),
        }
    }

    fn number(&mut self) -> Result<i64> {
        let rest = self.rest();
        let token =
            &rest[..rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"#@_".contains(byte)).count()];
        if let Some(value) = plain_number(token) {
            self.position += token.len();
            return Ok(value);
        }
        let (base, digits) = match (token, token.split_once_str("#")) {
            ([b'0', b'x' | b'X', digits @ ..], None) => (16, digits),
            ([b'0', digits @ ..], None) => (8, digits),
            (_, None) => (10, token),
            ([b'0', ..], _) => return self.error("invalid number"),
            (_, Some((_, []))) => return self.error("invalid integer constant"),
            (_, Some((base, digits))) => match base.to_str_lossy().parse() {
                Ok(base @ 2..=64) => (base, digits),
                _ => return self.error("invalid arithmetic base"),
            },
        };
        let mut value = 0_i64;
        for &byte in digits {
            let digit = match byte {
                b'0'..=b'9' => byte - b'0',
                b'a'..=b'z' => byte - b'a' + 10,
                b'A'..=b'Z' => byte - b'A' + if base <= 36 { 10 } else { 36 },
                b'@' => 62,
                b'_' => 63,
                _ => return self.error("invalid number"),
            };
            if digit >= base {
                return self.error("value too great for base");
            }
            value = value.wrapping_mul(base.into()).wrapping_add(digit.into());
        }
        self.position += token.len();
        Ok(value)
    }
}

//! The built-in functions of numbers and strings.

use bstr::ByteSlice;

use super::{Machine, Step, Wait};
use crate::builtin::Builtin;
use crate::fault::{Result, fail};
use crate::number;
use crate::text::{Encoding, Text};
use crate::value::{Scalar, Value};

/// The state of `rand`.
pub(super) struct Random {
    seed: f64,
    generator: fastrand::Rng,
}

impl Random {
    pub fn new(seed: f64) -> Self {
        Self { seed: seed.trunc(), generator: fastrand::Rng::with_seed(seed as i64 as u64) }
    }
}

/// A call's arguments, which stay on the stack until it ends.
#[derive(Clone, Copy)]
pub(super) struct Arguments {
    pub first: usize,
    pub count: usize,
}

/// A double holds 53 bits. A wider result keeps those that follow its trailing zeros.
fn from_bits(bits: u64) -> f64 {
    let zeros = bits.trailing_zeros() % 64;
    (((bits >> zeros) & ((1 << 53) - 1)) << zeros) as f64
}

fn bitwise(builtin: Builtin, arguments: &[Value]) -> Result<f64> {
    if let Some(position) = arguments.iter().position(|argument| argument.number() < 0.0) {
        fail!("{}: argument {} is negative", builtin.name(), position + 1);
    }
    let combine = |left: u64, right: u64| match builtin {
        Builtin::And => left & right,
        Builtin::Or => left | right,
        Builtin::Xor => left ^ right,
        Builtin::ShiftLeft => left.unbounded_shl(right.min(64) as u32),
        _ => left.unbounded_shr(right.min(64) as u32),
    };
    let bits = arguments.iter().map(|argument| argument.number() as u64).reduce(combine).unwrap_or(0);
    Ok(from_bits(if builtin == Builtin::Complement { !bits } else { bits }))
}

impl Machine<'_> {
    pub(super) fn argument_at(&self, arguments: Arguments, position: usize) -> Option<&Value> {
        self.stack.get(arguments.first + position)
    }

    /// An argument's string value, which is empty if it was not given.
    #[inline(always)]
    pub(super) fn text_at(&self, arguments: Arguments, position: usize) -> Text {
        match self.argument_at(arguments, position) {
            Some(value) => self.text(value),
            None => Text::default(),
        }
    }

    #[inline(always)]
    pub(super) fn number_at(&self, arguments: Arguments, position: usize) -> Option<f64> {
        Some(self.argument_at(arguments, position)?.number())
    }

    /// Replaces the uppermost values with a function's result.
    pub(super) fn builtin(&mut self, builtin: Builtin, count: usize) -> Step {
        let arguments = Arguments { first: self.stack.len() - count, count };
        let result = match builtin {
            Builtin::Close | Builtin::System | Builtin::Flush => {
                let name = self.text_at(arguments, 0);
                self.release(arguments.first);
                return Ok(Some(match builtin {
                    Builtin::Close => Wait::Close(name),
                    Builtin::System => Wait::System(name),
                    _ => self.flush(&name),
                }));
            }
            Builtin::Length => match self.stack.last().filter(|_| count > 0).and_then(Value::as_array) {
                Some(array) => array.borrow().count().into(),
                None => {
                    let (text, encoding) = self.measured_text(arguments);
                    text.count(encoding).into()
                }
            },
            Builtin::Substring => self.substring(arguments),
            Builtin::Index => self.index(arguments).into(),
            Builtin::ToLower | Builtin::ToUpper => {
                let text = self.text_at(arguments, 0);
                self.charge(text.len());
                Value::String(text.in_case(builtin == Builtin::ToUpper, self.modes.encoding))
            }
            Builtin::Format => {
                let mut output = std::mem::take(&mut self.scratch);
                output.clear();
                self.formatter().write(&self.text_at(arguments, 0), &self.stack[arguments.first + 1..], &mut output)?;
                self.charge(output.len());
                self.scratch = output;
                Value::String(self.scratch[..].into())
            }
            Builtin::IsArray => self.stack[arguments.first].as_array().is_some().into(),
            Builtin::TypeOf => self.stack[arguments.first].type_name().into(),
            Builtin::Split | Builtin::SplitByContent => {
                self.split(arguments, builtin == Builtin::SplitByContent)?.into()
            }
            Builtin::Match => self.find_match(arguments)?,
            Builtin::Replace => self.replace(arguments)?,
            Builtin::SortKeys | Builtin::SortValues => self.start_sort(arguments, builtin == Builtin::SortKeys)?,
            Builtin::FormatTime => self.format_time(arguments)?,
            Builtin::MakeTime => Value::Number(self.make_time(arguments).unwrap_or(-1.0)),
            _ => Value::Number(self.numeric_builtin(builtin, arguments)?),
        };
        self.release(arguments.first);
        match result {
            Value::Number(number) => self.push_number(number),
            other => self.stack.push(other),
        }
        Ok(None)
    }

    fn numeric_builtin(&mut self, builtin: Builtin, arguments: Arguments) -> Result<f64> {
        let first = self.number_at(arguments, 0);
        let number = first.unwrap_or(0.0);
        Ok(match builtin {
            Builtin::Integer => number.trunc(),
            Builtin::SquareRoot if number < 0.0 => -f64::NAN,
            Builtin::SquareRoot => number.sqrt(),
            Builtin::Exponential => number.exp(),
            Builtin::Logarithm if number < 0.0 => f64::NAN,
            Builtin::Logarithm => number.ln(),
            Builtin::Sine => number.sin(),
            Builtin::Cosine => number.cos(),
            Builtin::Arctangent => number.atan2(self.number_at(arguments, 1).unwrap_or(0.0)),
            Builtin::Random => self.random.generator.f64(),
            Builtin::Seed => {
                std::mem::replace(&mut self.random, Random::new(first.unwrap_or_else(super::time::now))).seed
            }
            Builtin::Now => super::time::now(),
            Builtin::ToNumber => match self.stack[arguments.first].scalar() {
                scalar @ (Scalar::String(text) | Scalar::Input(text))
                    if scalar.as_number().is_none() && text.trim_ascii().starts_with(b"0") =>
                {
                    number::parse_constant(text.trim_ascii()).0
                }
                _ => number,
            },
            _ => bitwise(builtin, &self.stack[arguments.first..])?,
        })
    }

    /// The first argument, and the simplest encoding in which to count its characters.
    #[inline(always)]
    fn measured_text(&self, arguments: Arguments) -> (Text, Encoding) {
        let text = self.text_at(arguments, 0);
        let encoding = self.modes.encoding.narrowed(&text);
        (text, encoding)
    }

    fn substring(&mut self, arguments: Arguments) -> Value {
        let (text, encoding) = self.measured_text(arguments);
        let skipped = (self.number_at(arguments, 1).unwrap_or(1.0) as usize).saturating_sub(1);
        let rest = &text[text.offset(skipped, encoding)..];
        let length = encoding.offset(rest, self.number_at(arguments, 2).map_or(usize::MAX, |length| length as usize));
        self.charge(length);
        Value::String(rest[..length].into())
    }

    fn index(&mut self, arguments: Arguments) -> usize {
        let ((mut text, encoding), mut needle) = (self.measured_text(arguments), self.text_at(arguments, 1));
        if self.patterns.ignores_case() {
            [text, needle] = [text, needle].map(|text| self.modes.encoding.change_case(&text, false).into());
        }
        self.charge(text.len());
        text.find(&*needle).map_or(0, |offset| encoding.count(&text[..offset]) + 1)
    }
}

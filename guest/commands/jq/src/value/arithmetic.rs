//! The operators `+`, `-`, `*`, `/` and `%`.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};
use std::rc::Rc;

use super::{MAX_DEPTH, Object, Outcome, Value, fail};

/// Subtracting more elements than this is faster with a sorted copy of them.
const MOST_SEARCHED: usize = 16;

impl Value {
    fn numbers(&self, other: &Self, complaint: &str) -> Outcome<(f64, f64)> {
        self.as_number().zip(other.as_number()).map_or_else(|| self.refuse_with(other, complaint), Ok)
    }
}

impl Add for Value {
    type Output = Outcome;

    fn add(self, other: Self) -> Outcome {
        Ok(match (self, other) {
            (Self::Null, value) | (value, Self::Null) => value,
            (Self::String(left), Self::String(right)) => Self::String(left.append(&right)),
            (Self::Array(mut left), Self::Array(right)) => {
                Rc::make_mut(&mut left).extend_from_slice(&right);
                Self::Array(left)
            }
            (Self::Object(mut left), Self::Object(right)) => {
                let entries = Rc::make_mut(&mut left);
                right.iter().for_each(|(key, value)| entries.insert(key.clone(), value.clone()));
                Self::Object(left)
            }
            (left, right) => left.numbers(&right, "cannot be added").map(|(left, right)| left + right)?.into(),
        })
    }
}

impl Sub for Value {
    type Output = Outcome;

    fn sub(self, other: Self) -> Outcome {
        let (Some(elements), Some(unwanted)) = (self.as_array(), other.as_array()) else {
            return self.numbers(&other, "cannot be subtracted").map(|(left, right)| (left - right).into());
        };
        if unwanted.len() <= MOST_SEARCHED {
            return Ok(elements.iter().filter(|element| !unwanted.contains(element)).cloned().collect());
        }
        let order = Self::sorted_positions(unwanted);
        let is_kept = |element: &&Self| order.binary_search_by(|&at| unwanted[at].compare(element)).is_err();
        Ok(elements.iter().filter(is_kept).cloned().collect())
    }
}

impl Mul for Value {
    type Output = Outcome;

    fn mul(self, other: Self) -> Outcome {
        if let Some((text, times)) = self.as_str().zip(other.as_number()).or(other.as_str().zip(self.as_number())) {
            return repeat(text, times);
        }
        match (self, other) {
            (Self::Object(mut left), Self::Object(right)) => merge(&mut left, &right, 0).map(|()| Self::Object(left)),
            (left, right) => left.numbers(&right, "cannot be multiplied").map(|(left, right)| (left * right).into()),
        }
    }
}

fn repeat(text: &str, times: f64) -> Outcome {
    if times < 0.0 || times.is_nan() {
        return Ok(Value::Null);
    }
    if times.trunc() * text.len() as f64 >= f64::from(i32::MAX) {
        return fail("Repeat string result too long");
    }
    Ok(if text.is_empty() { text.into() } else { text.repeat(times as usize).into() })
}

fn merge(target: &mut Rc<Object>, source: &Object, depth: usize) -> Outcome<()> {
    if depth > MAX_DEPTH {
        return fail("Object merge too deep");
    }
    let target = Rc::make_mut(target);
    for (key, value) in source.iter() {
        match (target.slot(key.clone()), value) {
            (Value::Object(inner), Value::Object(source)) => merge(inner, source, depth + 1)?,
            (slot, _) => *slot = value.clone(),
        }
    }
    Ok(())
}

impl Div for Value {
    type Output = Outcome;

    fn div(self, other: Self) -> Outcome {
        match (self.as_str(), other.as_str()) {
            (Some(""), Some(_)) => Ok(Vec::<Self>::new().into()),
            (Some(text), Some("")) => Ok(text.split_inclusive(|_| true).map(Self::from).collect()),
            (Some(text), Some(separator)) => Ok(text.split(separator).map(Self::from).collect()),
            _ => match self.numbers(&other, "cannot be divided")? {
                (_, 0.0) => self.refuse_with(&other, "cannot be divided because the divisor is zero"),
                (dividend, divisor) => Ok((dividend / divisor).into()),
            },
        }
    }
}

impl Rem for Value {
    type Output = Outcome;

    fn rem(self, other: Self) -> Outcome {
        let (dividend, divisor) = self.numbers(&other, "cannot be divided (remainder)")?;
        match divisor as i64 {
            _ if dividend.is_nan() || divisor.is_nan() => Ok(f64::NAN.into()),
            0 => self.refuse_with(&other, "cannot be divided (remainder) because the divisor is zero"),
            divisor => Ok(((dividend as i64).wrapping_rem(divisor) as f64).into()),
        }
    }
}

impl Neg for Value {
    type Output = Outcome;

    fn neg(self) -> Outcome {
        match self {
            Self::Number(number) => Ok((-number).into()),
            Self::Literal(literal) => Ok(literal.negated()),
            other => other.refuse("cannot be negated"),
        }
    }
}

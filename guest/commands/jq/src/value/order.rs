//! The order of values.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::rc::Rc;

use super::Value;

impl Value {
    /// jq's order, in which NaN is below every number, itself included.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) if let Some(order) = left.partial_cmp(right) => order,
            _ => compare(self, other, Less),
        }
    }

    /// A total order for sorting, in which NaN equals itself.
    pub fn sort_order(&self, other: &Self) -> Ordering {
        compare(self, other, Equal)
    }

    /// Whether these are the same scalar or share their content.
    pub fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(left), Self::Array(right)) => Rc::ptr_eq(left, right),
            (Self::Object(left), Self::Object(right)) => Rc::ptr_eq(left, right),
            (Self::String(left), Self::String(right)) => std::ptr::eq::<str>(&**left, &**right),
            _ => self == other,
        }
    }

    /// The place of the value's kind in the order, where false and true are two kinds.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(truth) => 1 + u8::from(*truth),
            Self::Number(_) | Self::Literal(_) => 3,
            Self::String(_) => 4,
            Self::Array(_) => 5,
            Self::Object(_) => 6,
        }
    }
}

/// What is left to compare of two containers.
enum Rest<'a> {
    Elements(&'a [Value], &'a [Value]),
    Fields(&'a Value, &'a Value),
}

/// Compares without recursion. `nans` is the order of two NaNs.
fn compare<'a>(mut left: &'a Value, mut right: &'a Value, nans: Ordering) -> Ordering {
    let mut pending = Vec::new();
    // The innermost arrays stay out of `pending`, so that flat arrays compare without an allocation.
    let mut elements: (&[Value], &[Value]) = (&[], &[]);
    loop {
        let order = match (left, right) {
            (Value::String(left), Value::String(right)) => str::cmp(left, right),
            (Value::Array(_), Value::Array(_)) | (Value::Object(_), Value::Object(_)) => {
                if let (lefts @ [_, ..], rights) | (lefts, rights @ [_, ..]) = std::mem::take(&mut elements) {
                    pending.push(Rest::Elements(lefts, rights));
                }
                match (left, right) {
                    _ if left.is_identical(right) => Equal,
                    (Value::Object(left), Value::Object(right)) => {
                        let (left, right) = (left.sorted(), right.sorted());
                        pending.extend(left.iter().zip(&right).rev().map(|(a, b)| Rest::Fields(a.1, b.1)));
                        left.iter().map(|entry| &**entry.0).cmp(right.iter().map(|entry| &**entry.0))
                    }
                    _ => {
                        elements = (left.as_array().unwrap_or_default(), right.as_array().unwrap_or_default());
                        Equal
                    }
                }
            }
            (Value::Literal(left), Value::Literal(right)) if left.number == right.number => left.break_tie(right),
            _ => match (left.as_number(), right.as_number()) {
                (Some(left), Some(right)) if left.is_nan() && right.is_nan() => nans,
                (Some(left), Some(right)) => {
                    left.partial_cmp(&right).unwrap_or(if left.is_nan() { Less } else { Greater })
                }
                _ => left.rank().cmp(&right.rank()),
            },
        };
        if order != Equal {
            return order;
        }
        (left, right) = loop {
            match elements {
                ([left, lefts @ ..], [right, rights @ ..]) => {
                    elements = (lefts, rights);
                    break (left, right);
                }
                ([], [_, ..]) => return Less,
                ([_, ..], []) => return Greater,
                ([], []) => match pending.pop() {
                    Some(Rest::Elements(lefts, rights)) => elements = (lefts, rights),
                    Some(Rest::Fields(left, right)) => break (left, right),
                    None => return Equal,
                },
            }
        };
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::String(left), Self::String(right)) => left == right,
            (Self::Object(left), Self::Object(right)) if left.len() != right.len() => false,
            _ => self.compare(other) == Equal,
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.compare(other))
    }
}

impl Value {
    /// The positions of `values` in sorted order. Equal values keep their order.
    pub fn sorted_positions(values: &[Self]) -> Vec<usize> {
        // Two literals can differ and yet both equal one double. The standard sorts may panic on such an order, and a
        // plain merge cannot.
        let mut positions: Vec<usize> = (0..values.len()).collect();
        let mut merged = Vec::with_capacity(values.len());
        let mut width = 1;
        while width < values.len() {
            for runs in positions.chunks(2 * width) {
                let (mut left, mut right) = runs.split_at(width.min(runs.len()));
                while let ([first, lefts @ ..], [second, rights @ ..]) = (left, right) {
                    if values[*first].sort_order(&values[*second]) == Greater {
                        merged.push(*second);
                        right = rights;
                    } else {
                        merged.push(*first);
                        left = lefts;
                    }
                }
                merged.extend(left.iter().chain(right));
            }
            std::mem::swap(&mut positions, &mut merged);
            merged.clear();
            width *= 2;
        }
        positions
    }
}

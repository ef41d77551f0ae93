//! Rules, and whether they hold. There is no negation, so a missing field or a wrong type can never make one hold.

use std::cmp::Ordering;

use serde_json::Value;

use crate::{Effort, Expression, host::Host, path::Root, value::Found};

#[derive(Debug)]
pub(crate) enum Rule {
    Field { path: Vec<String>, test: Test },
    AllOf(Vec<Rule>),
    AnyOf(Vec<Rule>),
}

#[derive(Debug)]
pub(crate) enum Test {
    /// Holds where the value is on this side of the bound, or on it if `inclusive`.
    Bound {
        side: Ordering,
        inclusive: bool,
        bound: f64,
    },
    In(Vec<Value>),
    NotIn(Vec<Value>),
    StartsWith(String),
    EndsWith(String),
    Contains(Value),
    Matches(Expression),
    MinLength(usize),
    MaxLength(usize),
    PathWithin(Vec<Root>),
    UrlHost(Vec<Host>),
    Exists,
    Absent,
    Every(Vec<Rule>),
    Some(Vec<Rule>),
    /// What `maxTotal` asks of the field that it sums.
    Numeric,
}

pub(crate) fn all_hold(rules: &[Rule], input: Found<'_>, effort: &Effort) -> bool {
    !effort.is_spent() && rules.iter().all(|rule| rule.holds(input, effort))
}

impl Rule {
    pub(crate) fn holds(&self, input: Found<'_>, effort: &Effort) -> bool {
        match self {
            Self::Field { path, test } => test.holds(input.at(path), effort),
            Self::AllOf(rules) => all_hold(rules, input, effort),
            Self::AnyOf(rules) => rules.iter().any(|rule| rule.holds(input, effort)),
        }
    }
}

impl Test {
    fn holds(&self, found: Found<'_>, effort: &Effort) -> bool {
        let equals = |operand: &Value| found.equals(Found::of_operand(operand));
        match (self, found) {
            (Self::Bound { side, inclusive, bound }, _) => {
                found.compare(*bound).is_some_and(|order| order == *side || (*inclusive && order.is_eq()))
            }
            (Self::In(allowed), _) => allowed.iter().any(|operand| equals(operand) == Some(true)),
            (Self::NotIn(refused), _) if refused.iter().all(Value::is_null) => found.is_present(),
            // Without the test of type, ["admin"] would pass for not being "admin".
            (Self::NotIn(refused), _) => refused.iter().filter_map(equals).max() == Some(false),
            (Self::StartsWith(prefix), Found::Text(text)) => text.starts_with(prefix),
            (Self::EndsWith(suffix), Found::Text(text)) => text.ends_with(suffix),
            (Self::Contains(Value::String(part)), Found::Text(text)) => text.contains(part),
            (Self::Contains(part), Found::Array(items)) => {
                items.iter().any(|item| Found::of(item).equals(Found::of_operand(part)) == Some(true))
            }
            (Self::Matches(expression), Found::Text(text)) => expression.is_match(text, effort) == Some(true),
            (Self::MinLength(least), _) => found.length().is_some_and(|length| length >= *least),
            (Self::MaxLength(most), _) => found.length().is_some_and(|length| length <= *most),
            (Self::PathWithin(roots), Found::Text(path)) => roots.iter().any(|root| root.contains(path)),
            (Self::UrlHost(hosts), Found::Text(url)) => Host::any_serves(hosts, url),
            (Self::Exists, _) => found.is_present(),
            (Self::Every(rules), Found::Array(items)) => {
                items.iter().all(|item| all_hold(rules, Found::of(item), effort))
            }
            (Self::Some(rules), Found::Array(items)) => {
                items.iter().any(|item| all_hold(rules, Found::of(item), effort))
            }
            (Self::Absent, Found::Missing) | (Self::Numeric, Found::Number(_) | Found::BigInt(..)) => true,
            _ => false,
        }
    }
}

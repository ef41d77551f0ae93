//! Rules, and whether they hold. There is no negation, so a missing field or a wrong type can never make one hold.

use std::cmp::Ordering;

use serde_json::Value;

use crate::{Effort, Expression, host::Host, path::Root, truth::Truth, value::Found};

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
    judge_all(rules, input, effort) == Truth::Holds
}

fn judge_all(rules: &[Rule], input: Found<'_>, effort: &Effort) -> Truth {
    if effort.is_spent() {
        return Truth::Unknown;
    }
    Truth::all(rules.iter().map(|rule| rule.judge(input, effort)))
}

impl Rule {
    pub(crate) fn holds(&self, input: Found<'_>, effort: &Effort) -> bool {
        self.judge(input, effort) == Truth::Holds
    }

    pub(crate) fn judge(&self, input: Found<'_>, effort: &Effort) -> Truth {
        match self {
            Self::Field { path, test } => test.judge(input.at(path), effort),
            Self::AllOf(rules) => judge_all(rules, input, effort),
            Self::AnyOf(rules) => Truth::any(rules.iter().map(|rule| rule.judge(input, effort))),
        }
    }
}

impl Test {
    fn judge(&self, found: Found<'_>, effort: &Effort) -> Truth {
        match (self, found) {
            (Self::Bound { side, inclusive, bound }, _) => match found.compare(*bound) {
                Some(Ordering::Equal) => Truth::from(*inclusive),
                Some(order) => Truth::from(order == *side),
                None => Truth::Unknown,
            },
            (Self::In(allowed), _) => is_listed(found, allowed).into(),
            (Self::NotIn(refused), _) => is_listed(found, refused).map(|is_refused| !is_refused).into(),

            (Self::StartsWith(prefix), Found::Text(text)) => text.starts_with(prefix).into(),
            (Self::EndsWith(suffix), Found::Text(text)) => text.ends_with(suffix).into(),
            (Self::Contains(Value::String(part)), Found::Text(text)) => text.contains(part).into(),
            (Self::Matches(expression), Found::Text(text)) => expression.is_match(text, effort).into(),
            (Self::PathWithin(roots), Found::Text(path)) => Truth::any(roots.iter().map(|root| root.judge(path))),
            (Self::UrlHost(hosts), Found::Text(url)) => Host::any_serves(hosts, url).into(),

            (Self::MinLength(least), _) => found.length().map(|length| length >= *least).into(),
            (Self::MaxLength(most), _) => found.length().map(|length| length <= *most).into(),

            (Self::Contains(part), Found::Array(items)) => {
                Truth::any(items.iter().map(|item| is_listed(Found::of(item), std::slice::from_ref(part)).into()))
            }
            (Self::Every(rules), Found::Array(items)) => {
                Truth::all(items.iter().map(|item| judge_all(rules, Found::of(item), effort)))
            }
            (Self::Some(rules), Found::Array(items)) => {
                Truth::any(items.iter().map(|item| judge_all(rules, Found::of(item), effort)))
            }

            (Self::Exists, Found::Missing | Found::Null) => Truth::Fails,
            (Self::Exists, _) if found.is_present() => Truth::Holds,
            (Self::Absent, Found::Missing) => Truth::Holds,
            (Self::Absent, _) if found.is_present() => Truth::Fails,
            (Self::Numeric, Found::Number(_) | Found::BigInt(..)) => Truth::Holds,

            _ => Truth::Unknown,
        }
    }
}

/// Whether a value is one of `listed`. It is `None` if none of them has its type: otherwise `["admin"]` would pass for
/// not being `"admin"`.
fn is_listed(found: Found<'_>, listed: &[Value]) -> Option<bool> {
    let mut has_its_type = false;
    for operand in listed {
        match found.equals(Found::of_operand(operand)) {
            Some(true) => return Some(true),
            Some(false) => has_its_type = true,
            None => {}
        }
    }
    // `null` has no type of its own, so any value that is there can be told from it.
    let is_told_from_null = found.is_present() && listed.iter().all(Value::is_null);
    if has_its_type || is_told_from_null { Some(false) } else { None }
}

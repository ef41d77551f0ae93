//! From a rule's JSON to a [`Rule`]. Anything unknown is an error: a rule that is skipped would allow too much.

use std::cmp::Ordering;

use serde_json::{Map, Value};

use crate::{
    Expression,
    host::Host,
    path::Root,
    rule::{Rule, Test},
};

const MAX_PATH_KEYS: usize = 32;

pub(crate) fn parse_path(text: &str) -> Result<Vec<String>, String> {
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let keys: Vec<String> = text.split('.').map(str::to_owned).collect();
    let is_malformed = |key: &String| key.is_empty() || key == "*" || key.ends_with(']');
    if keys.len() > MAX_PATH_KEYS || keys.iter().any(is_malformed) {
        return Err(format!("{text:?} is not a path. Write customer.name or items.0.price, or use every or some"));
    }
    Ok(keys)
}

pub(crate) fn parse_rules(rules: &[Value]) -> Result<Vec<Rule>, String> {
    rules.iter().map(parse_rule).collect()
}

fn parse_rule(json: &Value) -> Result<Rule, String> {
    let (Some(members), Some(op)) = (json.as_object(), json.get("op").and_then(Value::as_str)) else {
        return Err(format!("{json} is not a rule. Write one such as param('amount').lte(100)"));
    };
    let keys: &[&str] = match op {
        "allOf" | "anyOf" => &["op", "rules"],
        "every" | "some" => &["param", "op", "rules"],
        "exists" | "absent" => &["param", "op"],
        _ => &["param", "op", "value"],
    };
    if members.len() != keys.len() || !keys.iter().all(|key| members.contains_key(*key)) {
        return Err(format!("a rule with the operator {op} must have exactly {}", keys.join(", ")));
    }
    match op {
        "allOf" => return inner_rules(op, members).map(Rule::AllOf),
        "anyOf" => return inner_rules(op, members).map(Rule::AnyOf),
        _ => {}
    }
    let param = json["param"].as_str().ok_or("a rule's param must be a string")?;
    let test = match op {
        "every" => inner_rules(op, members).map(Test::Every),
        "some" => inner_rules(op, members).map(Test::Some),
        _ => parse_test(op, &json["value"]),
    };
    Ok(Rule::Field { path: parse_path(param)?, test: test.map_err(|reason| format!("param({param:?}): {reason}"))? })
}

fn inner_rules(op: &str, members: &Map<String, Value>) -> Result<Vec<Rule>, String> {
    match members.get("rules").and_then(Value::as_array) {
        Some(rules) if !rules.is_empty() => parse_rules(rules),
        _ => Err(format!("{op} needs at least one rule")),
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

fn parse_test(op: &str, operand: &Value) -> Result<Test, String> {
    let needs = |what: &str| format!("{op} needs {what}, not {operand}");
    let bound = |side, inclusive| {
        operand.as_f64().map(|bound| Test::Bound { side, inclusive, bound }).ok_or_else(|| needs("a number"))
    };
    let text = || operand.as_str().map(str::to_owned).ok_or_else(|| needs("a string"));
    let scalar = || Some(operand.clone()).filter(is_scalar).ok_or_else(|| needs("a string, number, boolean or null"));
    let scalars = || {
        let values = operand.as_array().filter(|values| values.iter().all(is_scalar));
        values.cloned().ok_or_else(|| needs("an array of strings, numbers, booleans or null"))
    };
    let length =
        || operand.as_u64().and_then(|length| usize::try_from(length).ok()).ok_or_else(|| needs("a whole number"));
    let texts = || {
        let values = operand.as_array().map_or(std::slice::from_ref(operand), Vec::as_slice);
        values.iter().map(Value::as_str).collect::<Option<Vec<_>>>().ok_or_else(|| needs("one or more strings"))
    };
    match op {
        "lt" => bound(Ordering::Less, false),
        "lte" => bound(Ordering::Less, true),
        "gt" => bound(Ordering::Greater, false),
        "gte" => bound(Ordering::Greater, true),
        "eq" => Ok(Test::In(vec![scalar()?])),
        "ne" => Ok(Test::NotIn(vec![scalar()?])),
        "in" => scalars().map(Test::In),
        "notIn" => scalars().map(Test::NotIn),
        "startsWith" => text().map(Test::StartsWith),
        "endsWith" => text().map(Test::EndsWith),
        "contains" => scalar().map(Test::Contains),
        "matches" => Expression::new(&text()?).map(Test::Matches).map_err(|error| error.to_string()),
        "minLength" => length().map(Test::MinLength),
        "maxLength" => length().map(Test::MaxLength),
        "pathWithin" => texts()?.into_iter().map(Root::parse).collect::<Result<_, _>>().map(Test::PathWithin),
        "urlHost" => texts()?.into_iter().map(Host::parse).collect::<Result<_, _>>().map(Test::UrlHost),
        "exists" => Ok(Test::Exists),
        "absent" => Ok(Test::Absent),
        _ => Err(format!("there is no operator {op:?}")),
    }
}

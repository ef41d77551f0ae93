//! Rules and their violations in words, for a model to correct itself by.

use std::{cmp::Ordering, fmt::Display};

use serde_json::Value;

use crate::{
    Effort,
    rule::{Rule, Test, all_hold},
    value::Found,
};

const MAX_SHOWN_CHARACTERS: usize = 120;
const MAX_LISTED_VALUES: usize = 40;

/// The path from the input to the value that a rule's own path starts at.
type Base<'a> = &'a str;

fn field_name(base: Base<'_>, path: &[String]) -> String {
    let keys = [base].into_iter().chain(path.iter().map(String::as_str));
    keys.filter(|key| !key.is_empty()).collect::<Vec<_>>().join(".")
}

fn subject(name: &str) -> &str {
    if name.is_empty() { "the input" } else { name }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn listed<T: Display>(values: &[T], separator: &str) -> String {
    let mut texts: Vec<String> = values.iter().take(MAX_LISTED_VALUES).map(T::to_string).collect();
    if values.len() > texts.len() {
        texts.push(format!("{} more", values.len() - texts.len()));
    }
    texts.join(separator)
}

fn number(value: f64) -> String {
    if value == 0.0 || (1e-7..1e21).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

fn joined(rules: &[Rule], base: Base<'_>, word: &str) -> String {
    let texts: Vec<String> = rules.iter().map(|rule| describe(rule, base)).collect();
    format!("({})", texts.join(word))
}

pub(crate) fn describe(rule: &Rule, base: Base<'_>) -> String {
    match rule {
        Rule::AllOf(rules) => joined(rules, base, " and "),
        Rule::AnyOf(rules) => joined(rules, base, " or "),
        Rule::Field { path, test } => describe_test(test, subject(&field_name(base, path))),
    }
}

fn describe_test(test: &Test, name: &str) -> String {
    match test {
        Test::Bound { side, inclusive, bound } => {
            let sign = if *side == Ordering::Less { '<' } else { '>' };
            format!("{name} {sign}{} {}", if *inclusive { "=" } else { "" }, number(*bound))
        }
        Test::In(values) if values.len() == 1 => format!("{name} == {}", values[0]),
        Test::NotIn(values) if values.len() == 1 => format!("{name} != {}", values[0]),
        Test::In(values) => format!("{name} in [{}]", listed(values, ", ")),
        Test::NotIn(values) => format!("{name} not in [{}]", listed(values, ", ")),
        Test::StartsWith(prefix) => format!("{name} starts with {}", quoted(prefix)),
        Test::EndsWith(suffix) => format!("{name} ends with {}", quoted(suffix)),
        Test::Contains(part) => format!("{name} contains {part}"),
        Test::Matches(expression) => format!("{name} matches /{}/", expression.source()),
        Test::MinLength(least) => format!("{name}.length >= {least}"),
        Test::MaxLength(most) => format!("{name}.length <= {most}"),
        Test::PathWithin(roots) => format!("{name} is a path within {}", listed(roots, " or ")),
        Test::UrlHost(hosts) => format!("{name} is an http(s) URL on {}", listed(hosts, " or ")),
        Test::Exists => format!("{name} is given"),
        Test::Absent => format!("{name} is left out"),
        Test::Every(rules) => format!("every item of {name} has {}", joined(rules, "item", " and ")),
        Test::Some(rules) => format!("some item of {name} has {}", joined(rules, "item", " and ")),
        Test::Numeric => format!("{name} is a number"),
    }
}

fn describe_found(found: Found<'_>) -> String {
    match found {
        Found::Missing => "missing".to_owned(),
        Found::Unreadable => "not a readable value".to_owned(),
        Found::Null => "null".to_owned(),
        Found::Boolean(truth) => truth.to_string(),
        Found::Number(value) => number(value),
        Found::BigInt(Some(whole), _) => format!("the BigInt {whole}"),
        Found::BigInt(None, _) => "a huge BigInt".to_owned(),
        Found::Text(text) => match text.char_indices().nth(MAX_SHOWN_CHARACTERS) {
            Some((end, _)) => format!("the string {}… of length {}", quoted(&text[..end]), text.chars().count()),
            None => format!("the string {}", quoted(text)),
        },
        Found::Bytes(length) => format!("{length} bytes"),
        Found::Array(items) => format!("an array of length {}", items.len()),
        Found::Object(_) => "an object".to_owned(),
    }
}

/// Adds what each field that makes `rule` fail holds.
fn collect_facts(rule: &Rule, input: Found<'_>, base: Base<'_>, effort: &Effort, facts: &mut Vec<String>) {
    match rule {
        _ if rule.holds(input, effort) => {}
        Rule::AllOf(rules) | Rule::AnyOf(rules) => {
            rules.iter().for_each(|rule| collect_facts(rule, input, base, effort, facts))
        }
        Rule::Field { path, test } => {
            let (name, found) = (field_name(base, path), input.at(path));
            if let (Test::Every(rules), Found::Array(items)) = (test, found)
                && let Some(index) = items.iter().position(|item| !all_hold(rules, Found::of(item), effort))
            {
                let item_name = format!("{name}[{index}]");
                return rules
                    .iter()
                    .for_each(|rule| collect_facts(rule, Found::of(&items[index]), &item_name, effort, facts));
            }
            let fact = format!("{} is {}", subject(&name), describe_found(found));
            if !facts.contains(&fact) {
                facts.push(fact);
            }
        }
    }
}

fn sentences(rule: &Rule, input: Found<'_>, effort: &Effort) -> Vec<String> {
    match rule {
        _ if rule.holds(input, effort) => Vec::new(),
        Rule::AllOf(rules) => rules.iter().flat_map(|rule| sentences(rule, input, effort)).collect(),
        _ => {
            let mut facts = Vec::new();
            collect_facts(rule, input, "", effort, &mut facts);
            vec![format!("{}, which breaks the rule {}", facts.join(" and "), describe(rule, ""))]
        }
    }
}

/// A sentence for each of `rules` that the input breaks.
pub(crate) fn violations(rules: &[Rule], input: Found<'_>) -> Vec<String> {
    let explain = |rule: &Rule| {
        let effort = Effort::reduced();
        let found = sentences(rule, input, &effort);
        if found.is_empty() || !effort.is_spent() {
            return found;
        }
        vec![format!("the input is too long to be checked against the rule {}", describe(rule, ""))]
    };
    rules.iter().flat_map(explain).collect()
}

//! Between YAML's nodes and jq's values.

use std::collections::HashMap;
use std::rc::Rc;

use foldhash::fast::FixedState;
use sandkeep_yaml::{Content, Kind, Node, Rules, Stream};

use crate::value::{Literal, Object, Value, parse_number};

/// The node from which each value came, by the value's address. A value that a filter passes on keeps its address, and
/// so its quotes, brackets and tag. The value is held too, so that no other gets that address.
#[derive(Default)]
pub struct Origins(HashMap<usize, (Value, Rc<Node>), FixedState>);

fn address(value: &Value) -> Option<usize> {
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => None,
        Value::Literal(literal) if literal.is_shared_zero() => None,
        Value::Literal(literal) => Some(Rc::as_ptr(literal).addr()),
        Value::String(text) => Some(text.as_ptr().addr()),
        Value::Array(array) => Some(Rc::as_ptr(array).addr()),
        Value::Object(object) => Some(Rc::as_ptr(object).addr()),
    }
}

fn remember(value: Value, node: &Rc<Node>, origins: &mut Option<Origins>) -> Value {
    if let Some((origins, address)) = origins.as_mut().zip(address(&value)) {
        origins.0.insert(address, (value.clone(), node.clone()));
    }
    value
}

/// The documents of a text.
pub fn read(text: &str) -> Result<Stream, String> {
    sandkeep_yaml::read(text, Rules { merges: true, refuses_tags: false }).map_err(|error| error.to_string())
}

/// A number that keeps its digits. One that JSON spells in another way, such as `0644`, gets an address of its own.
fn number(number: f64, written: &str) -> Value {
    let value = parse_number(written.as_bytes()).unwrap_or(Value::Number(number));
    match value {
        Value::Number(_) if number.is_finite() && *value.to_text() != *written => {
            Value::Literal(Rc::new(Literal { number, text: value.to_string().into() }))
        }
        _ => value,
    }
}

/// A node's value.
pub fn to_value(node: &Rc<Node>, origins: &mut Option<Origins>) -> Value {
    let value = match &node.content {
        Content::Scalar(Kind::Null, _) => Value::Null,
        Content::Scalar(Kind::Bool(truth), _) => (*truth).into(),
        Content::Scalar(Kind::Number(value), written) => number(*value, written),
        Content::Scalar(Kind::Text | Kind::Timestamp, text) => text.as_str().into(),
        Content::Sequence(items) => items.iter().map(|item| to_value(item, origins)).collect(),
        Content::Mapping(entries) => {
            let entry = |(key, value): &sandkeep_yaml::Entry| {
                (remember(key.text().into(), key, origins).to_text(), to_value(value, origins))
            };
            entries.iter().map(entry).collect::<Object>().into()
        }
    };
    remember(value, node, origins)
}

/// A value's node. The value must not nest too deeply.
pub fn to_node(value: &Value, origins: Option<&Origins>) -> Rc<Node> {
    let origin = |value: &Value| Some(origins?.0.get(&address(value)?)?.1.clone());
    // A key such as 200 was read as text, and must be written as text where it has become a value.
    let is_faithful = |node: &Rc<Node>| {
        value.as_str().is_none() || matches!(node.content, Content::Scalar(Kind::Text | Kind::Timestamp, _))
    };
    if let Some(node) = origin(value).filter(is_faithful) {
        return node;
    }
    match value {
        Value::Null => Node::scalar(Kind::Null, "null"),
        Value::Bool(truth) => Node::scalar(Kind::Bool(*truth), truth.to_string()),
        Value::Number(number) if number.is_nan() => Node::scalar(Kind::Number(*number), ".nan"),
        Value::Number(number) if number.is_infinite() => {
            Node::scalar(Kind::Number(*number), if *number > 0.0 { ".inf" } else { "-.inf" })
        }
        Value::Number(number) => Node::scalar(Kind::Number(*number), value.to_string()),
        Value::Literal(literal) => Node::scalar(Kind::Number(literal.number), &*literal.text),
        Value::String(text) => Node::scalar(Kind::Text, &**text),
        Value::Array(items) => {
            Rc::new(Content::Sequence(items.iter().map(|item| to_node(item, origins)).collect()).into())
        }
        Value::Object(object) => {
            let entries = object.iter().map(|(key, value)| {
                let key = origin(&Value::String(key.clone())).unwrap_or_else(|| Node::scalar(Kind::Text, &**key));
                (key, to_node(value, origins))
            });
            Rc::new(Content::Mapping(entries.collect()).into())
        }
    }
}

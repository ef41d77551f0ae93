//! Builtins on strings, and conversions to and from them.

use super::{Builtin, function, nullary, unary};
use crate::json::parse_one;
use crate::value::{Outcome, Value, fail, parse_number};

pub const BUILTINS: &[Builtin] = &[
    function("tostring", "", |call| nullary(call, |input| Ok(Value::String(input.to_text())))),
    function("tojson", "", |call| nullary(call, |input| Ok(input.to_string().into()))),
    function("fromjson", "", |call| nullary(call, from_json)),
    function("tonumber", "", |call| nullary(call, to_number)),
    function("toboolean", "", |call| nullary(call, to_boolean)),
    function("utf8bytelength", "", |call| {
        nullary(call, |input| {
            input
                .as_str()
                .map_or_else(|| input.refuse("only strings have UTF-8 byte length"), |text| Ok(text.len().into()))
        })
    }),
    function("startswith", "$", |call| unary(call, |input, start| Ok(without_start(&input, &start)?.is_some().into()))),
    function("endswith", "$", |call| unary(call, |input, end| Ok(without_end(&input, &end)?.is_some().into()))),
    function("ltrimstr", "$", |call| {
        unary(call, |input, start| Ok(without_start(&input, &start)?.map_or(input.clone(), Value::from)))
    }),
    function("rtrimstr", "$", |call| {
        unary(call, |input, end| Ok(without_end(&input, &end)?.map_or(input.clone(), Value::from)))
    }),
    function("trim", "", |call| nullary(call, |input| Ok(text(&input, "trim")?.trim().into()))),
    function("ltrim", "", |call| nullary(call, |input| Ok(text(&input, "trim")?.trim_start().into()))),
    function("rtrim", "", |call| nullary(call, |input| Ok(text(&input, "trim")?.trim_end().into()))),
    function("ascii_downcase", "", |call| {
        nullary(call, |input| Ok(text(&input, "explode")?.to_ascii_lowercase().into()))
    }),
    function("ascii_upcase", "", |call| {
        nullary(call, |input| Ok(text(&input, "explode")?.to_ascii_uppercase().into()))
    }),
    function("explode", "", |call| {
        nullary(call, |input| {
            Ok(text(&input, "explode")?.chars().map(|character| (character as usize).into()).collect())
        })
    }),
    function("implode", "", |call| nullary(call, implode)),
    function("split", "$", |call| unary(call, split)),
    function("join", "$", |call| unary(call, join)),
    function("indices", "$", |call| unary(call, indices)),
];

fn text<'a>(input: &'a Value, builtin: &str) -> Outcome<&'a str> {
    input.as_str().map_or_else(|| fail(format_args!("{builtin} input must be a string")), Ok)
}

fn texts<'a>(input: &'a Value, argument: &'a Value, message: &str) -> Outcome<(&'a str, &'a str)> {
    input.as_str().zip(argument.as_str()).map_or_else(|| fail(message), Ok)
}

fn without_start<'a>(input: &'a Value, start: &'a Value) -> Outcome<Option<&'a str>> {
    texts(input, start, "startswith() requires string inputs").map(|(text, start)| text.strip_prefix(start))
}

fn without_end<'a>(input: &'a Value, end: &'a Value) -> Outcome<Option<&'a str>> {
    texts(input, end, "endswith() requires string inputs").map(|(text, end)| text.strip_suffix(end))
}

fn from_json(input: Value) -> Outcome {
    let Some(text) = input.as_str() else { return input.refuse("only strings can be parsed") };
    parse_one(text.as_bytes()).or_else(|message| fail(format_args!("{message} (while parsing '{text}')")))
}

fn to_number(input: Value) -> Outcome {
    if input.as_number().is_some() {
        return Ok(input);
    }
    let number = input.as_str().and_then(|text| parse_number(text.as_bytes()));
    number.map_or_else(|| input.refuse("cannot be parsed as a number"), Ok)
}

fn to_boolean(input: Value) -> Outcome {
    match (&input, input.as_str()) {
        (Value::Bool(_), _) => Ok(input),
        (_, Some(word @ ("true" | "false"))) => Ok((word == "true").into()),
        _ => input.refuse("cannot be parsed as a boolean"),
    }
}

fn implode(input: Value) -> Outcome {
    let Some(codes) = input.as_array() else { return fail("implode input must be an array") };
    let character = |code: &Value| match code.as_number().filter(|code| !code.is_nan()) {
        Some(code) => {
            Ok(u32::try_from(code as i64).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER))
        }
        None => code.refuse("can't be imploded, unicode codepoint needs to be numeric"),
    };
    codes.iter().map(character).collect::<Outcome<String>>().map(Value::from)
}

fn split(input: Value, separator: Value) -> Outcome {
    texts(&input, &separator, "split input and separator must be strings")?;
    input / separator
}

fn join(input: Value, separator: Value) -> Outcome {
    let mut joined = String::new();
    let mut append = |piece: &Value| match piece {
        Value::Null => Ok(()),
        Value::String(text) => {
            joined.push_str(text);
            Ok(())
        }
        _ => Value::from(joined.as_str()).refuse_with(piece, "cannot be added"),
    };
    for (at, element) in input.children()?.enumerate() {
        if at > 0 {
            append(&separator)?;
        }
        match element {
            Value::Bool(_) | Value::Number(_) | Value::Literal(_) => append(&element.to_string().into())?,
            _ => append(element)?,
        }
    }
    Ok(joined.into())
}

fn indices(input: Value, part: Value) -> Outcome {
    match (&input, &part) {
        (Value::String(text), Value::String(part)) => {
            // Occurrences may overlap, and are counted in characters.
            let (mut found, mut rest, mut characters) = (Vec::<Value>::new(), &**text, 0);
            while let Some(at) = rest.find(&**part).filter(|_| !part.is_empty()) {
                characters += rest[..at].chars().count() + 1;
                found.push((characters - 1).into());
                rest = &rest[rest.ceil_char_boundary(at + 1)..];
            }
            Ok(found.into())
        }
        (Value::Array(_), _) if part.as_array().is_none() => input.get(&vec![part].into()),
        _ => input.get(&part),
    }
}

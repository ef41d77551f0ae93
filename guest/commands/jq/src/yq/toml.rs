//! TOML as values. Dates become text.

use toml::de::{DeTable, DeValue};

use crate::value::{Object, Value, parse_number};

type Result<T> = std::result::Result<T, String>;

/// The value of a document.
pub fn read(text: &str) -> Result<Value> {
    let table = DeTable::parse(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("{} at line {}", error.message(), 1 + before.matches('\n').count())
    })?;
    read_table(table.get_ref())
}

fn read_table(table: &DeTable) -> Result<Value> {
    let entries = table.iter().map(|(key, value)| Ok(((**key.get_ref()).into(), read_value(value.get_ref())?)));
    entries.collect::<Result<Object>>().map(Value::from)
}

fn read_value(value: &DeValue) -> Result<Value> {
    let number = |text: &str| parse_number(text.as_bytes()).ok_or_else(|| format!("{text} is not a number"));
    match value {
        DeValue::String(text) => Ok((**text).into()),
        DeValue::Integer(integer) => match i128::from_str_radix(integer.as_str(), integer.radix()) {
            Ok(integer) => number(&integer.to_string()),
            Err(_) => Err(format!("{} is too large", integer.as_str())),
        },
        DeValue::Float(float) => number(float.as_str()),
        DeValue::Boolean(truth) => Ok((*truth).into()),
        DeValue::Datetime(time) => Ok(time.to_string().into()),
        DeValue::Array(items) => items.iter().map(|item| read_value(item.get_ref())).collect(),
        DeValue::Table(table) => read_table(table),
    }
}

/// The text of an object.
pub fn write(value: &Value) -> Result<String> {
    let Value::Object(object) = value else { return Err("only an object can be written as TOML".into()) };
    let mut out = String::new();
    write_table(object, "", &mut out).map(|()| out)
}

fn key_text(key: &str) -> String {
    let is_bare = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { key.into() } else { Value::from(key).to_string() }
}

/// The objects of a value that is written under headers of its own.
fn sections(value: &Value) -> Option<Vec<&Object>> {
    let members = value.as_array().unwrap_or(std::slice::from_ref(value));
    let objects = members.iter().map(|member| if let Value::Object(object) = member { Some(&**object) } else { None });
    objects.collect::<Option<Vec<_>>>().filter(|objects| !objects.is_empty())
}

fn write_table(object: &Object, prefix: &str, out: &mut String) -> Result<()> {
    for (key, value) in object.iter().filter(|entry| sections(entry.1).is_none()) {
        out.extend([&key_text(key), " = ", &inline(value, key)?, "\n"]);
    }
    for (key, value) in object.iter() {
        let (path, is_list) = ([prefix, &key_text(key)].concat(), value.as_array().is_some());
        for section in sections(value).unwrap_or_default() {
            if is_list || section.len() == 0 || section.iter().any(|entry| sections(entry.1).is_none()) {
                let (open, close) = if is_list { ("[[", "]]\n") } else { ("[", "]\n") };
                out.extend([if out.is_empty() { "" } else { "\n" }, open, &path, close]);
            }
            write_table(section, &format!("{path}."), out)?;
        }
    }
    Ok(())
}

/// The text of a value, somewhere under `key`, on one line. JSON's strings and numbers are TOML's too.
fn inline(value: &Value, key: &str) -> Result<String> {
    Ok(match value {
        Value::Null => return Err(format!("TOML has no null, which '{key}' holds")),
        Value::Number(number) if !number.is_finite() => number.to_string().to_lowercase(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| inline(item, key)).collect::<Result<Vec<_>>>()?.join(", "))
        }
        Value::Object(object) => {
            let entries = object.iter().map(|(key, value)| Ok(format!("{} = {}", key_text(key), inline(value, key)?)));
            format!("{{ {} }}", entries.collect::<Result<Vec<_>>>()?.join(", "))
        }
        _ => value.to_string(),
    })
}

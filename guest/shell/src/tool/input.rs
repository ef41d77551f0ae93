//! From a tool's command line to its input.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::schema::{Schema, quoted};

/// A call's command line.
pub struct Request<'a> {
    json: Option<&'a str>,
    /// Each key with its values, in order. A bare flag has none.
    flags: Vec<(String, Vec<Option<&'a str>>)>,
}

impl<'a> Request<'a> {
    /// Whether there is anything but `--json` on the command line.
    pub fn needs_schema(arguments: &[&str]) -> bool {
        !matches!(arguments, [] | ["--json", _]) && !matches!(arguments, [only] if only.starts_with("--json="))
    }

    pub fn parse(tool: &str, arguments: &[&'a str], schema: &Schema) -> Result<Self, String> {
        let mut request = Self { json: None, flags: Vec::new() };
        let mut rest = arguments.iter().copied().peekable();
        while let Some(argument) = rest.next() {
            let Some(flag) = argument.strip_prefix("--").filter(|flag| !flag.is_empty()) else {
                let form = if argument.starts_with('{') { " --json '{…}'".into() } else { schema.usage() };
                return Err(format!("`{argument}' has no flag. Write: tool {tool}{form}"));
            };
            let (flag, attached) = flag.split_once('=').map_or((flag, None), |(flag, value)| (flag, Some(value)));
            if flag == "json" {
                if request
                    .json
                    .replace(
                        attached
                            .or_else(|| rest.next())
                            .ok_or("--json needs a value: '{…}', or - for standard input")?,
                    )
                    .is_some()
                {
                    return Err("--json is given twice".into());
                }
                continue;
            }
            let negated =
                flag.strip_prefix("no-").map(|flag| schema.key(flag)).filter(|key| schema.property(key).is_switch());
            let (key, value) = match negated.filter(|_| attached.is_none() && !schema.has(flag)) {
                Some(key) => (key, Some("false")),
                None => {
                    let key = schema.key(flag);
                    // A value may look like a flag only where the schema leaves no doubt that one is needed.
                    let needs_value = !schema.property(&key).may_be_boolean();
                    let is_flag = |next: &str| {
                        next.strip_prefix("--").is_some_and(|next| {
                            let name = next.split('=').next().unwrap_or(next);
                            if needs_value {
                                name == "json" || schema.has(&schema.key(name))
                            } else {
                                name.starts_with(char::is_alphabetic)
                            }
                        })
                    };
                    let value = attached.or_else(|| rest.next_if(|next| !is_flag(next)));
                    if needs_value && value.is_none() {
                        return Err(format!("--{flag} needs a value. Write: tool {tool}{}", schema.usage()));
                    }
                    (key, value)
                }
            };
            match request.flags.iter_mut().find(|(known, _)| *known == key) {
                Some((_, values)) => values.push(value),
                None => request.flags.push((key, vec![value])),
            }
        }
        Ok(request)
    }

    /// Whether the input comes from standard input.
    pub fn reads_input(&self) -> bool {
        self.json == Some("-")
    }

    /// The input as JSON. Flags add to the object of `--json`, and replace its keys.
    pub fn into_json(self, schema: &Schema, piped: &[u8]) -> Result<String, String> {
        let json = if self.reads_input() { piped } else { self.json.unwrap_or("{}").as_bytes() };
        let malformed = |error: serde_json::Error| format!("--json needs one JSON object: {error}");
        if self.flags.is_empty() {
            return Ok(serde_json::from_slice::<&RawValue>(json).map_err(malformed)?.get().into());
        }
        let mut base: BTreeMap<String, &RawValue> = serde_json::from_slice(json).map_err(malformed)?;
        self.flags.iter().for_each(|(key, _)| _ = base.remove(key));
        let mut members: Vec<String> =
            base.iter().map(|(key, value)| format!("{}:{}", quoted(key), value.get())).collect();
        for (key, values) in &self.flags {
            let values: Vec<&str> = values.iter().map(|value| value.unwrap_or("true")).collect();
            let json = schema.property(key).convert_all(&values).map_err(|problem| format!("--{key} {problem}"))?;
            members.push(format!("{}:{json}", quoted(key)));
        }
        Ok(format!("{{{}}}", members.join(",")))
    }
}

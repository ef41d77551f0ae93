//! What a JSON Schema says about the type of a flag. Judging the value is left to the gate.

use serde_json::Value;
use serde_json::value::RawValue;

use super::numbers::{self, MAX_SAFE_INTEGER};

/// How many parts of a schema are visited for one value. References can lead in circles.
const MAX_BRANCHES: usize = 512;

/// The parts of a schema that describe one value: itself, what it refers to, and its alternatives.
pub struct Schema<'a> {
    root: &'a Value,
    branches: Vec<&'a Value>,
}

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn is_json(text: &str, opener: char) -> bool {
    text.trim_start().starts_with(opener) && serde_json::from_str::<&RawValue>(text).is_ok()
}

impl<'a> Schema<'a> {
    pub fn new(schema: Option<&'a Value>) -> Self {
        Self::gather(schema.unwrap_or(&Value::Null), schema.into_iter().collect())
    }

    fn gather(root: &'a Value, mut branches: Vec<&'a Value>) -> Self {
        let mut index = 0;
        while let Some(&branch) = branches.get(index).filter(|_| index < MAX_BRANCHES) {
            let referred = branch["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
            let alternatives =
                ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| branch[key].as_array()).flatten();
            for next in referred.into_iter().chain(alternatives) {
                if !branches.iter().any(|known| std::ptr::eq(*known, next)) {
                    branches.push(next);
                }
            }
            index += 1;
        }
        Self { root, branches }
    }

    fn below(&self, pick: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        Self::gather(self.root, self.branches.iter().filter_map(|branch| pick(branch)).collect())
    }

    fn keys(&self) -> impl Iterator<Item = &'a String> {
        self.branches
            .iter()
            .filter_map(|&branch| branch["properties"].as_object())
            .flat_map(|properties| properties.keys())
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys().any(|known| known == key)
    }

    /// The property that a flag names: `--per-page` finds `per_page` or `perPage`, unless there is `per-page`.
    pub fn key(&self, flag: &str) -> String {
        let squeezed = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let is_alike = |known: &&String| flag.contains('-') && !self.has(flag) && squeezed(known) == squeezed(flag);
        self.keys().find(is_alike).map_or(flag, String::as_str).into()
    }

    pub fn property(&self, key: &str) -> Self {
        let is_named = self.has(key);
        self.below(|branch| if is_named { branch["properties"].get(key) } else { branch.get("additionalProperties") })
    }

    fn constants(&self) -> impl Iterator<Item = &'a Value> {
        self.branches
            .iter()
            .flat_map(|&branch| branch["enum"].as_array().into_iter().flatten().chain(branch.get("const")))
    }

    /// The types that are allowed; none if the schema does not say.
    fn types(&self) -> Vec<&'a str> {
        let mut types: Vec<&str> = self.constants().map(type_of).collect();
        for &branch in &self.branches {
            let named = branch["type"].as_array().map_or(std::slice::from_ref(&branch["type"]), Vec::as_slice);
            types.extend(
                named.iter().filter_map(Value::as_str).map(|name| if name == "integer" { "number" } else { name }),
            );
            types.extend((branch["nullable"] == true).then_some("null"));
        }
        types.sort_unstable();
        types.dedup();
        types
    }

    pub fn is_switch(&self) -> bool {
        self.types().contains(&"boolean")
    }

    /// Whether the flag may stand bare.
    pub fn may_be_boolean(&self) -> bool {
        self.types().is_empty() || self.is_switch()
    }

    /// The JSON for a flag that was given once or more.
    pub fn convert_all(&self, texts: &[&str]) -> Result<String, String> {
        let types = self.types();
        let has_arrays = types.contains(&"array");
        match texts {
            [text] if !has_arrays || is_json(text, '[') || (types.contains(&"null") && *text == "null") => {
                self.convert(text)
            }
            [text] if types.iter().any(|name| !matches!(*name, "array" | "null")) => self.convert(text),
            _ if has_arrays || types.is_empty() => {
                let item = |(index, text): (usize, &&str)| {
                    let tuple = |branch: &'a Value| branch["prefixItems"].get(index).or(branch["items"].get(index));
                    self.below(|branch| tuple(branch).or(branch.get("items"))).convert(text)
                };
                Ok(format!("[{}]", texts.iter().enumerate().map(item).collect::<Result<Vec<_>, _>>()?.join(",")))
            }
            _ => Err("is given more than once, but takes one value".into()),
        }
    }

    /// The JSON for one value. What fits no allowed type stays text, for the gate to refuse.
    fn convert(&self, text: &str) -> Result<String, String> {
        let types = self.types();
        let allows = |name: &str| types.is_empty() || types.contains(&name);
        let is_structure = (allows("array") && is_json(text, '[')) || (allows("object") && is_json(text, '{'));
        let is_literal = match text {
            _ if self.constants().any(|constant| constant == text) => false,
            "null" => allows("null"),
            "true" | "false" => allows("boolean"),
            _ if is_structure => !allows("string") || numbers::long_integers(text).is_empty(),
            _ => allows("number") && numbers::is_exact(text),
        };
        if is_literal {
            return Ok(text.into());
        }
        match text.parse::<f64>() {
            Ok(number) if allows("number") && !allows("string") && number.is_finite() => {
                if number.abs() > MAX_SAFE_INTEGER && !text.contains(['.', 'e', 'E']) {
                    return Err(format!("{text} has more digits than a number can hold"));
                }
                Ok(number.to_string())
            }
            _ => Ok(quoted(text)),
        }
    }

    /// The flags, as they follow a tool's name in a usage line.
    pub fn usage(&self) -> String {
        let mut keys: Vec<&String> = Vec::new();
        for key in self.keys() {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        let flag = |key: &&String| {
            let mut required = self.branches.iter().filter_map(|branch| branch["required"].as_array()).flatten();
            let types: Vec<_> = self.property(key).types().into_iter().filter(|name| *name != "null").collect();
            let flag = match types.as_slice() {
                ["boolean"] => format!("--{key}"),
                ["array"] => format!("--{key} ITEM..."),
                ["object"] => format!("--{key} JSON"),
                [name] => format!("--{key} {}", name.to_uppercase()),
                _ => format!("--{key} VALUE"),
            };
            if required.any(|name| name == key.as_str()) { format!(" {flag}") } else { format!(" [{flag}]") }
        };
        if keys.is_empty() { " --KEY VALUE".into() } else { keys.iter().map(flag).collect() }
    }
}

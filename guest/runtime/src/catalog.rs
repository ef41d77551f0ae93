//! What scripts can learn about the granted tools.

use std::cmp::Reverse;

use sandkeep_protocol::{CallError, RequestKind};
use serde::{Deserialize, Serialize};

use crate::requests::request;

/// A granted tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// The name that it was registered under.
    pub name: String,
    /// Its description, which may be empty.
    pub description: String,
    /// Its TypeScript signature, with its description and the rules in force.
    pub declaration: String,
    /// A shorter declaration for a list of matches, if the whole one is long.
    #[serde(default)]
    pub brief: Option<String>,
    /// The JSON Schema of its input, where one is known.
    #[serde(default)]
    pub input_schema: Option<serde_json::Value>,
}

/// Describes every granted tool, or only the one with this name.
pub async fn fetch(name: Option<&str>) -> Result<Vec<Entry>, CallError> {
    let list = request(RequestKind::Catalog(name.map(str::to_owned))).await?;
    serde_json::from_str(list.json())
        .map_err(|error| CallError::new("TOOL_FAILED", format!("unreadable tool list: {error}")))
}

/// The entries that mention any word of `query`, the best match first. A word in the name counts most.
pub fn search<'a>(entries: &'a [Entry], query: &str) -> Vec<&'a Entry> {
    let query = query.to_lowercase();
    let words: Vec<&str> = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let score = |entry: &Entry| -> usize {
        let fields = [(4, &entry.name), (2, &entry.description), (1, &entry.declaration)];
        let fields = fields.map(|(weight, text)| (weight, text.to_lowercase()));
        let weigh = |word: &&str| {
            let stem = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
            fields.iter().find(|(_, text)| text.contains(stem)).map_or(0, |(weight, _)| *weight)
        };
        words.iter().map(weigh).sum()
    };
    let mut scored: Vec<_> =
        entries.iter().map(|entry| (score(entry), entry)).filter(|(score, _)| *score > 0).collect();
    scored.sort_by_key(|(score, _)| Reverse(*score));
    scored.into_iter().map(|(_, entry)| entry).collect()
}

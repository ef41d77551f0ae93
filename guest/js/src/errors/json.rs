//! Why a text is not JSON, in V8's words, which quote the text around the fault.

use serde_json::value::RawValue;

/// The longest text that is quoted whole, in characters.
const SHORT_TEXT: usize = 40;

/// How many characters are quoted on each side of a fault.
const CONTEXT: usize = 10;

fn unexpected_token(before: &str, after: &str) -> String {
    let Some(token) = after.chars().next() else { return "Unexpected end of JSON input".into() };
    let is_short = before.chars().chain(after.chars()).nth(SHORT_TEXT).is_none();
    let start = before.char_indices().nth_back(CONTEXT - 1).map(|(index, _)| index).filter(|_| !is_short);
    let end = after.char_indices().nth(CONTEXT).map(|(index, _)| index).filter(|_| !is_short);
    let [opening, closing] = [start, end].map(|cut| if cut.is_some() { "..." } else { "" });
    let (before, after) = (&before[start.unwrap_or(0)..], &after[..end.unwrap_or(after.len())]);
    format!("Unexpected token '{token}', {opening}\"{before}{after}\"{closing} is not valid JSON")
}

/// The message for a text that `JSON.parse` has refused, unless the engine's own is as good.
pub fn explain_json(text: String) -> Option<String> {
    if matches!(&*text, "undefined" | "NaN" | "Infinity" | "[object Object]") {
        return Some(format!("\"{text}\" is not valid JSON"));
    }
    let error = serde_json::from_str::<&RawValue>(&text).err()?;
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = if error.is_eof() { text.len() } else { (line_start + error.column()).saturating_sub(1) };
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let reason = error.to_string();
    let complaint = match (reason.split(" at line").next()?, before.trim_end().chars().next_back()) {
        ("EOF while parsing a string", _) => "Unterminated string in",
        ("key must be a string" | "EOF while parsing an object", Some('{')) => "Expected property name or '}' in",
        ("key must be a string" | "EOF while parsing an object", Some(',')) => {
            "Expected double-quoted property name in"
        }
        ("trailing characters", _) => "Unexpected non-whitespace character after",
        ("expected value" | "expected ident" | "EOF while parsing a value", _) => {
            return Some(unexpected_token(before, after));
        }
        _ => return None,
    };
    let (position, line) = (before.encode_utf16().count(), before.matches('\n').count() + 1);
    let column = before.rsplit('\n').next()?.encode_utf16().count() + 1;
    Some(format!("{complaint} JSON at position {position} (line {line} column {column})"))
}

//! Writing a value so that the shell reads it back. The result is always valid UTF-8.

use std::fmt::Write;

use bstr::ByteSlice;

/// `$'…'`, if the text has characters that cannot be shown.
fn dollar_quoted(text: &[u8]) -> Option<String> {
    if text.to_str().is_ok_and(|text| !text.contains(char::is_control)) {
        return None;
    }
    let mut quoted = String::from("$'");
    for (start, end, character) in text.char_indices() {
        let bytes = &text[start..end];
        match "\x07\x08\x1b\x0c\n\r\t\x0b\\'".find(character) {
            Some(index) => quoted.extend(['\\', char::from(b"abEfnrtv\\'"[index])]),
            None if character.is_control() || !bytes.is_utf8() => {
                bytes.iter().for_each(|byte| _ = write!(quoted, "\\{byte:03o}"));
            }
            None => quoted.push(character),
        }
    }
    Some(quoted + "'")
}

/// Whether `character` means something to the shell after `previous`.
fn is_special(previous: Option<char>, character: char) -> bool {
    " \t\n'\"\\|&;()<>!{}*[?]^$`".contains(character)
        || matches!((previous, character), (None, '#') | (None | Some('=' | ':'), '~'))
}

fn has_special(text: &[u8]) -> bool {
    with_previous(text).any(|(previous, character)| is_special(previous, character))
}

fn with_previous(text: &[u8]) -> impl Iterator<Item = (Option<char>, char)> {
    text.chars().scan(None, |previous, character| Some((previous.replace(character), character)))
}

/// In single quotes, control characters and all, as `alias` and `trap` show a value.
pub fn plain_single(text: &[u8]) -> String {
    match text.to_str() {
        Ok("'") => "\\'".into(),
        Ok(text) => format!("'{}'", text.replace('\'', "'\\''")),
        Err(_) => single(text),
    }
}

/// In single quotes, as `${name@Q}` gives.
pub fn single(text: &[u8]) -> String {
    dollar_quoted(text).unwrap_or_else(|| plain_single(text))
}

/// In double quotes, as `declare -p` shows a value.
pub fn double(text: &[u8]) -> String {
    dollar_quoted(text).unwrap_or_else(|| format!("\"{}\"", escaped(text, |_, character| "\"\\$`".contains(character))))
}

/// With backslashes, as `printf %q` gives.
pub fn backslashed(text: &[u8]) -> String {
    match dollar_quoted(text) {
        Some(quoted) => quoted,
        None if text.is_empty() => "''".into(),
        None => escaped(text, |previous, character| character == ',' || is_special(previous, character)),
    }
}

/// In quotes only where they are needed, as `set -x` shows a word.
pub fn as_needed(text: &[u8]) -> String {
    if text.is_empty() || has_special(text) {
        return plain_single(text);
    }
    dollar_quoted(text).unwrap_or_else(|| text.to_str_lossy().into())
}

/// As `set` shows a value.
pub fn listed(text: &[u8]) -> String {
    dollar_quoted(text).unwrap_or_else(|| if text.is_empty() { String::new() } else { as_needed(text) })
}

/// As `declare -p` shows the key of an associative array.
pub fn key(text: &[u8]) -> String {
    if has_special(text) || text == b"@" { double(text) } else { listed(text) }
}

fn escaped(text: &[u8], needs_backslash: impl Fn(Option<char>, char) -> bool) -> String {
    let mut result = String::new();
    for (previous, character) in with_previous(text) {
        result.extend(needs_backslash(previous, character).then_some('\\'));
        result.push(character);
    }
    result
}

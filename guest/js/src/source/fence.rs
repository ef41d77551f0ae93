//! Markdown fences. What is not code is blanked out, so that the code keeps its lines and columns.

const LANGUAGES: [&str; 8] = ["", "js", "javascript", "ts", "typescript", "mjs", "cjs", "node"];

fn blank(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|character| if character == '\n' { '\n' } else { ' ' })
}

/// Splits a fence's backticks or tildes from what follows them.
fn split_marker(text: &str) -> Option<(&str, &str)> {
    let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let length = text.len() - text.trim_start_matches(mark).len();
    (length >= 3).then(|| text.split_at(length))
}

fn is_language(word: &str) -> bool {
    LANGUAGES.iter().any(|language| language.eq_ignore_ascii_case(word))
}

/// The code of a script that begins with a fence.
pub fn around_everything(source: &str) -> Option<String> {
    let (marker, rest) = split_marker(source.trim_start())?;
    if rest.lines().skip(1).any(|line| line.trim() == marker) {
        return among_prose(source);
    }
    // The closing fence is on a line with code, or missing.
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    let code = if is_language(word) { &rest[word.len()..] } else { rest };
    let opening = &source[..source.len() - code.len()];
    Some(blank(opening).chain(code.trim_end().strip_suffix(marker).unwrap_or(code).chars()).collect())
}

/// The language of a script that begins with a fence, if that is not JavaScript.
pub fn other_language(source: &str) -> Option<&str> {
    split_marker(source.trim_start())?.1.split(char::is_whitespace).next().filter(|word| !is_language(word))
}

/// The code in the fenced blocks of a text, if it has any that are JavaScript.
pub fn among_prose(source: &str) -> Option<String> {
    let mut code = String::new();
    let mut open: Option<(&str, bool)> = None;
    let mut found = false;
    for line in source.split_inclusive('\n') {
        match (open, split_marker(line.trim())) {
            (None, Some((marker, rest))) => {
                let is_code = is_language(rest.split_whitespace().next().unwrap_or_default());
                found |= is_code;
                open = Some((marker, is_code));
            }
            (Some((opening, _)), Some((marker, ""))) if marker.starts_with(opening) => open = None,
            (Some((_, true)), _) => {
                code.push_str(line);
                continue;
            }
            _ => {}
        }
        code.push('\n');
    }
    found.then_some(code)
}

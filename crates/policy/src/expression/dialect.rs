//! Translates JavaScript's regular expressions to Rust's. The two differ in small ways that would matter to a policy:
//! `\d` takes any script's digits in Rust.

use std::str::Chars;

const DIGITS: &str = "0-9";
const WORD: &str = "0-9A-Za-z_";
const SPACES: &str = r"\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}";
const NOT_LINE_END: &str = r"[^\n\r\x{2028}\x{2029}]";

/// What an escape or a character stands for.
enum Atom {
    Character(char),
    Class(String),
}

impl Atom {
    fn text(self) -> String {
        match self {
            Self::Character(character) => format!(r"\x{{{:X}}}", u32::from(character)),
            Self::Class(class) => class,
        }
    }
}

fn skip(rest: &mut Chars<'_>, prefix: &str) -> bool {
    rest.as_str().strip_prefix(prefix).map(|after| *rest = after.chars()).is_some()
}

fn take_until<'a>(rest: &mut Chars<'a>, end: char) -> Result<&'a str, String> {
    let (taken, after) = rest.as_str().split_once(end).ok_or_else(|| format!("a {end} is missing"))?;
    *rest = after.chars();
    Ok(taken)
}

pub(super) fn translate(source: &str) -> Result<String, String> {
    let mut result = String::new();
    let mut rest = source.chars();
    // For each open group, whether `.` matches a line end in it.
    let mut dot_all = Vec::new();
    while let Some(character) = rest.next() {
        let is_dot_all = dot_all.last() == Some(&true);
        match character {
            '\\' if skip(&mut rest, "b") => result.push_str(r"(?-u:\b)"),
            '\\' if skip(&mut rest, "B") => result.push_str(r"(?-u:\B)"),
            '\\' => result.push_str(&escape(&mut rest)?.text()),
            '[' => result.push_str(&class(&mut rest)?),
            '.' => result.push_str(if is_dot_all { "(?s:.)" } else { NOT_LINE_END }),
            '(' => {
                let flags = group_flags(&mut rest)?;
                let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
                dot_all.push(on.contains('s') || (is_dot_all && !off.contains('s')));
                result.push_str(&format!("(?{}{flags}:", if on.contains('m') { "R" } else { "" }));
            }
            ')' => {
                dot_all.pop();
                result.push(')');
            }
            '{' if starts_count(rest.as_str()) => result.push_str(&format!("{{{}}}", take_until(&mut rest, '}')?)),
            '{' | '}' | ']' => result.push_str(&Atom::Character(character).text()),
            _ => result.push(character),
        }
    }
    Ok(result)
}

fn starts_count(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.trim_start_matches(|next: char| next.is_ascii_digit() || next == ',').starts_with('}')
}

/// Reads what follows `(`, and gives the flags that the group sets.
fn group_flags<'a>(rest: &mut Chars<'a>) -> Result<&'a str, String> {
    if !skip(rest, "?") {
        return Ok("");
    }
    if ["=", "!", "<=", "<!"].iter().any(|start| rest.as_str().starts_with(start)) {
        return Err("lookahead and lookbehind cannot run in linear time".to_owned());
    }
    if skip(rest, "<") {
        return take_until(rest, '>').map(|_| "");
    }
    let flags = take_until(rest, ':').ok().filter(|flags| flags.chars().all(|flag| "ims-".contains(flag)));
    flags.ok_or_else(|| "flags are written as a group, such as (?i:text)".to_owned())
}

/// Reads what follows `[`.
fn class(rest: &mut Chars<'_>) -> Result<String, String> {
    let is_negated = skip(rest, "^");
    let mut members = String::new();
    while !skip(rest, "]") {
        let first = class_atom(rest)?;
        let is_range = !rest.as_str().starts_with("-]") && skip(rest, "-");
        let last = is_range.then(|| class_atom(rest)).transpose()?;
        // Beside a class such as \w, a dash is only a dash.
        let dash = if matches!((&first, &last), (Atom::Character(_), Some(Atom::Character(_)))) { "-" } else { r"\-" };
        members.push_str(&first.text());
        members.extend(last.map(|last| dash.to_owned() + &last.text()));
    }
    Ok(match (members.is_empty(), is_negated) {
        (true, true) => "(?s:.)".to_owned(),
        (true, false) => r"[^\s\S]".to_owned(),
        (false, true) => format!("[^{members}]"),
        (false, false) => format!("[{members}]"),
    })
}

fn class_atom(rest: &mut Chars<'_>) -> Result<Atom, String> {
    match rest.next().ok_or("a ] is missing")? {
        '\\' if skip(rest, "b") => Ok(Atom::Character('\u{8}')),
        '\\' => escape(rest),
        character => Ok(Atom::Character(character)),
    }
}

fn hexadecimal(rest: &mut Chars<'_>, length: usize) -> Option<u32> {
    u32::from_str_radix(&rest.take(length).collect::<String>(), 16).ok()
}

/// Reads what follows `\u`.
fn code_point(rest: &mut Chars<'_>) -> Option<u32> {
    if skip(rest, "{") {
        return u32::from_str_radix(take_until(rest, '}').ok()?, 16).ok();
    }
    let unit = hexadecimal(rest, 4)?;
    if !(0xD800..0xDC00).contains(&unit) || !skip(rest, r"\u") {
        return Some(unit);
    }
    let pair = [unit as u16, hexadecimal(rest, 4)? as u16];
    char::decode_utf16(pair).next()?.ok().map(u32::from)
}

/// Reads what follows `\`.
fn escape(rest: &mut Chars<'_>) -> Result<Atom, String> {
    let letter = rest.next().ok_or("it ends in a backslash")?;
    let class = |members| Ok(Atom::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" })));
    let code = match letter {
        'd' | 'D' => return class(DIGITS),
        'w' | 'W' => return class(WORD),
        's' | 'S' => return class(SPACES),
        'p' | 'P' if skip(rest, "{") => return Ok(Atom::Class(format!(r"\{letter}{{{}}}", take_until(rest, '}')?))),
        '1'..='9' | 'k' => return Err("backreferences cannot run in linear time".to_owned()),
        '0' if !rest.as_str().starts_with(|next: char| next.is_ascii_digit()) => Some(0),
        't' => Some(9),
        'n' => Some(10),
        'v' => Some(11),
        'f' => Some(12),
        'r' => Some(13),
        'c' => rest.next().filter(char::is_ascii_alphabetic).map(|control| u32::from(control) % 32),
        'x' => hexadecimal(rest, 2),
        'u' => code_point(rest),
        _ if letter.is_ascii_alphanumeric() => None,
        _ => Some(u32::from(letter)),
    };
    code.and_then(char::from_u32).map(Atom::Character).ok_or_else(|| format!(r"the escape \{letter} is not supported"))
}

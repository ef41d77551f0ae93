//! What text without quotes stands for, by YAML 1.2's core schema, and which text can go without them.

use crate::node::Kind;

/// The kind of a scalar that has neither quotes nor a tag.
pub fn resolve(text: &str) -> Kind {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" => Kind::Bool(true),
        "false" | "False" | "FALSE" => Kind::Bool(false),
        _ if is_timestamp(text) => Kind::Timestamp,
        _ => number(text).map_or(Kind::Text, Kind::Number),
    }
}

fn number(text: &str) -> Option<f64> {
    let in_radix = |digits: &str, radix| {
        let add = |value: f64, digit: char| Some(value * f64::from(radix) + f64::from(digit.to_digit(radix)?));
        digits.chars().try_fold(0.0, add).filter(|_| !digits.is_empty())
    };
    match text {
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY),
        _ if let Some(digits) = text.strip_prefix("0x") => in_radix(digits, 16),
        _ if let Some(digits) = text.strip_prefix("0o") => in_radix(digits, 8),
        _ if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) => text.parse().ok(),
        _ => None,
    }
}

/// Whether `text` begins as `shape` does, in which `0` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn is_timestamp(text: &str) -> bool {
    const DATE: &str = "0000-00-00";
    has_shape(text, DATE)
        && (text.len() == DATE.len()
            || text[DATE.len()..].strip_prefix(['T', 't', ' ']).is_some_and(|time| {
                has_shape(time, "00:00:00")
                    && time.bytes().all(|byte| byte.is_ascii_digit() || b":.+- Z".contains(&byte))
            }))
}

/// Whether a reader of YAML 1.1, as PyYAML is, would take the text for something else: `no`, `1_000` or `22:22`.
pub fn is_special_in_old_yaml(text: &str) -> bool {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_numeric = |text: &str, marks: &[u8]| {
        text.starts_with(|first: char| first.is_ascii_digit())
            && text.bytes().all(|byte| byte.is_ascii_digit() || marks.contains(&byte))
    };
    let is_base_60 = || digits.split(':').skip(1).all(|part| part.parse::<f64>().is_ok_and(|part| part < 60.0));
    matches!(text, "yes" | "Yes" | "YES" | "no" | "No" | "NO" | "on" | "On" | "ON" | "off" | "Off" | "OFF" | "<<")
        || (is_numeric(digits, b"_.:") && digits.matches('.').count() < 2 && is_base_60())
        || digits.strip_prefix("0b").is_some_and(|bits| is_numeric(bits, b"_"))
}

/// Whether a character can be written only as an escape, in double quotes.
pub fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether YAML's syntax lets text that needs no escape stand without quotes.
pub fn can_be_plain(text: &str, is_in_flow: bool) -> bool {
    let starts_well = match text.as_bytes() {
        []
        | [b'-' | b'?' | b':']
        | [b'-' | b'?' | b':', b' ', ..]
        | [b'-', b'-', b'-', ..]
        | [b'.', b'.', b'.', ..] => false,
        [first, ..] => !b" ,[]{}#&*!|>'\"%@`".contains(first),
    };
    let has_syntax = text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || (is_in_flow && text.contains([',', '[', ']', '{', '}']));
    starts_well && !has_syntax
}

//! File names quoted as `ls` and `stat` do.

use crate::directive::escape_letter;

pub const STYLES: &[&str] = &["literal", "shell", "shell-always", "shell-escape", "shell-escape-always", "c", "escape"];

fn escaped(name: &str, special: char) -> String {
    let escape = |letter: char| match u8::try_from(letter).ok().and_then(escape_letter) {
        Some(escape) => format!("\\{escape}"),
        None if letter == '\\' || letter == special => format!("\\{letter}"),
        None if letter.is_control() => letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        None => letter.into(),
    };
    name.chars().map(escape).collect()
}

/// Quotes in one of the [`STYLES`].
pub fn quote(name: &str, style: &str) -> String {
    let special = |letter: char| letter.is_control() || " !\"$&'()*;<=>?[\\^`|".contains(letter);
    match style {
        "literal" => name.into(),
        "c" => format!("\"{}\"", escaped(name, '"')),
        "escape" => escaped(name, ' '),
        "shell" | "shell-escape" if !name.contains(special) && !name.starts_with(['#', '~']) => name.into(),
        _ if name.contains('\'') && !name.contains(|letter| special(letter) && !" '".contains(letter)) => {
            format!("\"{name}\"")
        }
        _ => {
            let (mut quoted, mut in_escapes) = (String::from("'"), false);
            for letter in name.chars() {
                let escapes = letter.is_control() && style.contains("escape");
                if escapes != std::mem::replace(&mut in_escapes, escapes) {
                    quoted += if escapes { "'$'" } else { "''" };
                }
                match letter {
                    _ if escapes => quoted += &escaped(&letter.to_string(), '\''),
                    '\'' => quoted += "'\\''",
                    _ => quoted.push(letter),
                }
            }
            quoted + "'"
        }
    }
}

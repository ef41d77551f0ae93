//! Patterns in Oniguruma's Perl syntax, which jq uses, spelled so that `fancy-regex` reads them alike.

use crate::value::{Outcome, fail};

const SHORTHANDS: [&str; 6] = [r"\w", r"\W", r"\d", r"\D", r"\s", r"\S"];

const SHARP_S: &str = "(?:ss|ß)";

/// The letters that mean the same to both after a backslash, in brackets or not.
const SHARED_ESCAPES: &str = "abcdDefnrsStwWx";

/// Those that do so outside brackets only.
const OUTER_ESCAPES: &str = "ABGKNORz";

/// What the POSIX classes hold beyond ASCII.
const CLASSES: [(&str, &str); 11] = [
    ("alpha", r"\p{Alphabetic}"),
    ("alnum", r"\p{Alphabetic}\d"),
    ("blank", r"\p{Zs}\t"),
    ("cntrl", r"\p{Cc}"),
    ("digit", r"\d"),
    ("graph", r"\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}"),
    ("lower", r"\p{Lowercase}"),
    ("print", r"\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}\p{Z}"),
    ("punct", r"\p{P}\p{S}"),
    ("space", r"\s"),
    ("upper", r"\p{Uppercase}"),
];

/// What a translation depends on. Each makes the search slower, so it is asked for only where the text needs it.
#[derive(Clone, Copy, PartialEq)]
pub struct Needs {
    /// Whether `$` must also match before a line break at the end.
    pub before_last_break: bool,
    /// Whether the POSIX classes must hold more than ASCII.
    pub unicode_classes: bool,
    /// Whether `ß` and `ss` must match each other, as they do where case is ignored.
    pub sharp_s: bool,
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    needs: Needs,
    in_class: bool,
}

/// The pattern for `fancy-regex`.
pub fn translate(pattern: &str, needs: Needs) -> Outcome<String> {
    let mut translator = Translator { rest: pattern, out: String::new(), needs, in_class: false };
    while let Some(character) = translator.take() {
        match character {
            '\\' => translator.escape()?,
            _ if translator.in_class => translator.member(character),
            _ => translator.atom(character)?,
        }
    }
    Ok(translator.out)
}

impl<'a> Translator<'a> {
    fn take(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn accept(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn literal(&mut self, character: char) {
        if character.is_alphanumeric() {
            self.out.push(character);
        } else {
            self.out.push_str(&format!(r"\x{{{:x}}}", u32::from(character)));
        }
    }

    /// A character outside brackets.
    fn atom(&mut self, character: char) -> Outcome<()> {
        match character {
            '[' => {
                self.in_class = true;
                self.out.push('[');
                if self.accept("^") {
                    self.out.push('^');
                }
                if self.accept("]") {
                    self.out.push_str(r"\]");
                }
            }
            '{' => return self.interval(),
            '$' if self.needs.before_last_break => self.out.push_str(r"(?:$|(?=\n\z))"),
            '<' if let Some((name, after)) = self.group_name() => {
                self.out.extend(["<", name, ">"]);
                self.rest = after;
            }
            'ß' | 'ẞ' if self.needs.sharp_s => self.out.push_str(SHARP_S),
            's' | 'S' if self.needs.sharp_s && self.accept_second_s() => self.out.push_str(SHARP_S),
            _ => self.out.push(character),
        }
        Ok(())
    }

    /// The name that `<` opens, if it opens one, and what follows it.
    fn group_name(&self) -> Option<(&'a str, &'a str)> {
        let is_opened = ["(?", "(?P", r"\k", r"\g"].iter().any(|before| self.out.ends_with(before));
        self.rest.split_once('>').filter(|_| is_opened && !self.rest.starts_with(['=', '!']))
    }

    /// Takes an `s`, unless a repetition applies to it alone.
    fn accept_second_s(&mut self) -> bool {
        let is_repeated = self.rest.get(1..).is_some_and(|after| after.starts_with(['*', '+', '?', '{']));
        !is_repeated && (self.accept("s") || self.accept("S"))
    }

    /// What follows `{`, which stands for itself unless a count begins there.
    fn interval(&mut self) -> Outcome<()> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (counts, after) = self.rest.split_once('}').unwrap_or_default();
        let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
        if least.is_empty() || !is_digits(least) || !is_digits(most) {
            self.out.push_str(r"\{");
            return Ok(());
        }
        self.out.extend(["{", counts, "}"]);
        self.rest = after;
        // A fixed count is the same when it is lazy or possessive, and fancy-regex would read a second repetition.
        if least == most {
            _ = self.accept("?") || self.accept("+");
        } else if after.starts_with('+') {
            return fail(format_args!("Regex failure: {{{counts}}}+ is not supported; write (?>…{{{counts}}})"));
        }
        Ok(())
    }

    /// A character in brackets, where there are no nested sets and no operators on sets.
    fn member(&mut self, character: char) {
        match character {
            ']' => {
                self.in_class = false;
                self.out.push(']');
            }
            '[' if let Some((name, after)) = self.rest.strip_prefix(':').and_then(|rest| rest.split_once(":]")) => {
                let (negation, plain) = name.strip_prefix('^').map_or(("", name), |plain| ("^", plain));
                match CLASSES.iter().find(|class| class.0 == plain).filter(|_| self.needs.unicode_classes) {
                    Some((_, members)) => self.out.extend(["[", negation, members, "]"]),
                    None if plain == "word" => self.out.push_str(if negation.is_empty() { r"\w" } else { r"\W" }),
                    None => self.out.extend(["[:", name, ":]"]),
                }
                self.rest = after;
            }
            // A hyphen stands for itself first in the brackets, beside a class such as `\w`, and as the end of a range.
            '-' if ["-", "[", "[^"].iter().any(|before| self.out.ends_with(before))
                || SHORTHANDS.iter().any(|class| self.out.ends_with(class) || self.rest.starts_with(class)) =>
            {
                self.literal('-');
            }
            '[' | '&' | '~' => self.literal(character),
            _ => self.out.push(character),
        }
    }

    /// What follows a backslash. A letter that has no meaning, as `h`, `u` and `v` have none, stands for itself.
    fn escape(&mut self) -> Outcome<()> {
        let Some(character) = self.take() else { return fail("Regex failure: end pattern at escape") };
        let is_outside = !self.in_class;
        match character {
            'Q' if is_outside => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|character| self.literal(character));
            }
            'p' | 'P' | 'x' if self.rest.starts_with('{') => {
                let length = self.rest.find('}').map_or(self.rest.len(), |end| end + 1);
                self.out.extend(['\\', character]);
                self.out.push_str(&self.rest[..length]);
                self.rest = &self.rest[length..];
            }
            'x' => return self.encoded_bytes(),
            'o' if let Some((digits, after)) = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) => {
                let Some(coded) = u32::from_str_radix(digits, 8).ok().and_then(char::from_u32) else {
                    return fail("Regex failure: invalid code point value");
                };
                self.rest = after;
                self.literal(coded);
            }
            'Z' if is_outside => self.out.push_str(r"(?=\n?\z)"),
            'X' | 'y' | 'Y' if is_outside => {
                return fail(format_args!(r"Regex failure: \{character} is not supported"));
            }
            'k' | 'g' if is_outside && self.rest.starts_with(['<', '\'']) => self.out.extend(['\\', character]),
            '0'..='9' => self.out.extend(['\\', character]),
            _ if SHARED_ESCAPES.contains(character) || (is_outside && OUTER_ESCAPES.contains(character)) => {
                self.out.extend(['\\', character]);
            }
            _ => self.literal(character),
        }
        Ok(())
    }

    /// What follows `\x`: a byte, which with the next such escapes makes a character in UTF-8.
    fn encoded_bytes(&mut self) -> Outcome<()> {
        let mut bytes = Vec::new();
        loop {
            let length = self.rest.bytes().take(2).take_while(u8::is_ascii_hexdigit).count();
            bytes.push(u8::from_str_radix(&self.rest[..length], 16).unwrap_or(0));
            self.rest = &self.rest[length..];
            match str::from_utf8(&bytes) {
                Ok(text) => {
                    text.chars().for_each(|character| self.literal(character));
                    return Ok(());
                }
                Err(error) if error.error_len().is_none() && self.accept(r"\x") => {}
                Err(_) => return fail(r"Regex failure: \xHH is a byte of UTF-8; write \x{HH} for a character"),
            }
        }
    }
}

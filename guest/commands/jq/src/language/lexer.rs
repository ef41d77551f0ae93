//! The tokens of a filter.

/// Longer symbols come before those that they begin with.
const SYMBOLS: [&str; 34] = [
    "//=", "|=", "+=", "-=", "*=", "/=", "%=", "==", "!=", "<=", ">=", "//", "..", ".", "|", ",", ":", ";", "(", ")",
    "[", "]", "{", "}", "=", "<", ">", "+", "-", "*", "/", "%", "?", "\"",
];

/// The words that cannot name a filter.
pub const KEYWORDS: [&str; 18] = [
    "as", "def", "if", "then", "elif", "else", "end", "and", "or", "reduce", "foreach", "try", "catch", "label",
    "break", "import", "include", "module",
];

/// What a token is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `name` or `module::name`.
    Word,
    /// `$name`.
    Variable,
    /// `.name`.
    Field,
    /// `@name`.
    Format,
    Number,
    /// An operator, a bracket, or the quote that begins a string.
    Symbol,
    Invalid,
    End,
}

/// A token, and where it begins.
#[derive(Clone, Copy)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub start: usize,
}

impl<'s> Token<'s> {
    /// The first token of `source` at or after `position`.
    pub fn at(source: &'s str, position: usize) -> Self {
        let rest = skip_blanks(&source[position..]);
        let bytes = rest.as_bytes();
        let (kind, length) = match bytes {
            [] => (Kind::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
            [b'.', name @ ..] if name_length(name) > 0 => (Kind::Field, 1 + name_length(name)),
            [b'@', name @ ..] if name_length(name) > 0 => (Kind::Format, 1 + name_length(name)),
            [b'$', name @ ..] if name_length(name) > 0 => (Kind::Variable, 1 + qualified_length(name)),
            _ if name_length(bytes) > 0 => (Kind::Word, qualified_length(bytes)),
            _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                Some(symbol) => (Kind::Symbol, symbol.len()),
                None => (Kind::Invalid, rest.ceil_char_boundary(1)),
            },
        };
        Self { kind, text: &rest[..length], start: source.len() - rest.len() }
    }

    /// The token as `yq` reads it, where a field goes on through hyphens and may be XML's `+@name` or `+content`.
    pub fn widened(self, source: &'s str) -> Self {
        let rest = &source[self.start..];
        let mut length = match self.kind {
            Kind::Field => self.text.len(),
            _ if rest.starts_with(".+@") => 3 + name_length(&rest.as_bytes()[3..]),
            _ if rest.starts_with(".+content") => ".+content".len(),
            _ => return self,
        };
        while let [b'-', name @ ..] = &rest.as_bytes()[length..]
            && name_length(name) > 0
        {
            length += 1 + name_length(name);
        }
        Self { kind: Kind::Field, text: &rest[..length], ..self }
    }

    /// Where the token ends.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Skips spaces and comments. A backslash at the end of a line continues a comment.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t', '\r', '\n']);
        let mut in_comment = text.starts_with('#');
        if !in_comment {
            return text;
        }
        while in_comment {
            let line;
            (line, text) = text.split_once('\n').unwrap_or((text, ""));
            let line = line.strip_suffix('\r').unwrap_or(line);
            in_comment = line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
        }
    }
}

fn name_length(bytes: &[u8]) -> usize {
    if bytes.first().is_some_and(u8::is_ascii_digit) {
        return 0;
    }
    bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()
}

fn qualified_length(bytes: &[u8]) -> usize {
    let mut length = name_length(bytes);
    while let Some(more @ 1..) = bytes[length..].strip_prefix(b"::").map(name_length) {
        length += 2 + more;
    }
    length
}

fn number_length(bytes: &[u8]) -> usize {
    let after_digits = |start: usize| start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let whole = after_digits(0);
    let mantissa = if bytes.get(whole) == Some(&b'.') { after_digits(whole + 1) } else { whole };
    match bytes[mantissa..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => after_digits(mantissa + 2),
        _ => mantissa,
    }
}

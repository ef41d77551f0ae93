//! bc's tokens, collected a line at a time.

use std::rc::Rc;

use bstr::ByteSlice;

const KEYWORDS: &[&str] = &[
    "auto", "break", "continue", "define", "else", "for", "halt", "if", "length", "limits", "print", "quit", "read",
    "return", "sqrt", "void", "warranty", "while",
];

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "++", "--", "+=", "-=", "*=", "/=", "%=", "^=", "==", "!=", "<=", ">=", "&&", "||", "+", "-", "*", "/", "%", "^",
    "=", "<", ">", "!", "(", ")", "[", "]", "{", "}", ",", ";", "\n",
];

#[derive(Clone, PartialEq)]
pub enum Token {
    /// Its digits, whose value depends on `ibase` when they are evaluated.
    Number(Rc<[u8]>),
    String(Rc<[u8]>),
    Name(Rc<str>),
    Symbol(&'static str),
    Illegal(char),
}

/// The tokens of a line, or of the lines that belong together.
#[derive(Default)]
pub struct Lexer {
    tokens: Vec<Token>,
    /// Text that ends within a string or a comment, or with a backslash.
    pending: Vec<u8>,
    /// What a line must contain for `pending` to be worth reading again.
    awaited: &'static str,
    open_braces: isize,
}

impl Lexer {
    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty() && self.pending.is_empty()
    }

    pub fn may_be_complete(&self) -> bool {
        self.pending.is_empty() && self.open_braces <= 0
    }

    pub fn feed(&mut self, line: &[u8]) {
        self.pending.extend_from_slice(line);
        if line.ends_with(b"\\\n") || !line.contains_str(self.awaited) {
            return;
        }
        let text = std::mem::take(&mut self.pending);
        let mut rest = &text[..];
        self.awaited = "";
        while let Some(length) = self.scan(rest) {
            rest = &rest[length..];
        }
        self.pending = rest.to_vec();
    }

    /// Reads one token or gap, if a whole one is there, and gives its length.
    fn scan(&mut self, rest: &[u8]) -> Option<usize> {
        let mut closed_by = |opener: usize, closer: &'static str| {
            let end = rest[opener..].find(closer).map(|index| opener + index + closer.len());
            self.awaited = if end.is_none() { closer } else { "" };
            end
        };
        let (token, length) = match rest {
            [] => return None,
            [b' ' | b'\t', ..] => return Some(1),
            [b'\\', b'\n', ..] => return Some(2),
            [b'#', ..] => return Some(rest.find_byte(b'\n').unwrap_or(rest.len())),
            [b'/', b'*', ..] => return closed_by(2, "*/"),
            [b'"', ..] => closed_by(1, "\"").map(|end| (Token::String(rest[1..end - 1].into()), end))?,
            [b'0'..=b'9' | b'A'..=b'Z' | b'.', ..] => number(rest),
            [b'a'..=b'z', ..] => {
                let length = rest.iter().take_while(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')).count();
                let word = rest[..length].to_str_lossy();
                let keyword = KEYWORDS.iter().find(|&&keyword| keyword == word);
                (keyword.map_or_else(|| Token::Name(word.into()), |keyword| Token::Symbol(keyword)), length)
            }
            _ => match SYMBOLS.iter().find(|symbol| rest.starts_with_str(symbol)) {
                Some(symbol) => (Token::Symbol(symbol), symbol.len()),
                None => (Token::Illegal(rest.chars().next()?), 1),
            },
        };
        self.open_braces += isize::from(token == Token::Symbol("{")) - isize::from(token == Token::Symbol("}"));
        self.tokens.push(token);
        Some(length)
    }
}

/// Reads a number, which may be wrapped as bc prints it. A lone point is the variable `last`.
fn number(text: &[u8]) -> (Token, usize) {
    let (mut digits, mut has_point, mut rest) = (Vec::new(), false, text);
    loop {
        match rest {
            [b'\\', b'\n', after @ ..] => rest = after,
            [digit @ (b'0'..=b'9' | b'A'..=b'Z' | b'.'), after @ ..] if !(has_point && *digit == b'.') => {
                has_point |= *digit == b'.';
                digits.push(*digit);
                rest = after;
            }
            _ => break,
        }
    }
    (if digits == b"." { Token::Name("last".into()) } else { Token::Number(digits.into()) }, text.len() - rest.len())
}

//! Tokens, read one at a time, because only the parser knows whether a slash begins a regular expression.

use bstr::ByteSlice;

use super::escapes::unescape;
use crate::builtin::Builtin;
use crate::fault::Result;
use crate::number;

const KEYWORDS: &[&str] = &[
    "BEGIN",
    "BEGINFILE",
    "END",
    "ENDFILE",
    "break",
    "case",
    "continue",
    "default",
    "delete",
    "do",
    "else",
    "exit",
    "for",
    "func",
    "function",
    "getline",
    "if",
    "in",
    "next",
    "nextfile",
    "print",
    "printf",
    "return",
    "switch",
    "while",
];

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "**=", "**", "+=", "-=", "*=", "/=", "%=", "^=", "==", "!=", "<=", ">=", "!~", "++", "--", "&&", "||", ">>", "|&",
    "{", "}", "(", ")", "[", "]", ";", ",", "+", "-", "*", "/", "%", "^", "!", "<", ">", "|", "?", ":", "~", "$", "=",
    "@", "\n",
];

/// A token.
#[derive(Clone, PartialEq)]
pub enum Token {
    Number(f64),
    String(Vec<u8>),
    Name(String),
    /// A name that `(` follows at once.
    FunctionName(String),
    Builtin(Builtin),
    /// A keyword, an operator or a newline.
    Symbol(&'static str),
    End,
}

/// A position in the program and the token that stands there.
#[derive(Clone)]
pub struct Lexer<'a> {
    source: &'a [u8],
    start: usize,
    position: usize,
    pub line: u32,
    pub token: Token,
}

fn word_length(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count()
}

/// Whether `text` has the form of a variable's name.
pub fn is_identifier(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit()) && word_length(text) == text.len()
}

impl<'a> Lexer<'a> {
    /// Stands before the first token.
    pub fn new(source: &'a [u8]) -> Self {
        Self { source, start: 0, position: 0, line: 1, token: Token::End }
    }

    /// An error that shows the line and points at the current token.
    pub fn error<T>(&self, message: &str) -> Result<T> {
        let start = self.start.min(self.source.trim_ascii_end().len());
        let before = self.source[..start].rsplit_str("\n").next().unwrap_or_default();
        let before = before[before.len().saturating_sub(120)..].as_bstr();
        let after = self.source[start..].lines().next().unwrap_or_default();
        let after = after[..after.len().min(80)].as_bstr();
        let indent = " ".repeat(before.chars().count());
        Err(format!("line {}: {message}\n  {before}{after}\n  {indent}^", self.line).into())
    }

    /// Moves to the next token, and gives the one that it leaves.
    pub fn advance(&mut self) -> Result<Token> {
        self.skip_blanks();
        self.line += self.source[self.start..self.position].iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.start = self.position;
        let (token, length) = self.scan(&self.source[self.start..])?;
        self.position += length;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn skip_blanks(&mut self) {
        loop {
            self.position += match &self.source[self.position..] {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                rest @ [b'#', ..] => rest.find_byte(b'\n').unwrap_or(rest.len()),
                _ => return,
            };
        }
    }

    fn scan(&self, rest: &[u8]) -> Result<(Token, usize)> {
        Ok(match rest {
            [] => (Token::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let (value, length) = number::parse_constant(rest);
                (Token::Number(value), length)
            }
            [b'"', body @ ..] => {
                let mut length = 0;
                loop {
                    match body.get(length) {
                        None | Some(b'\n') => return self.error("unterminated string"),
                        Some(b'"') => break (Token::String(unescape(&body[..length])), length + 2),
                        Some(b'\\') => length += 2,
                        Some(_) => length += 1,
                    }
                }
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let length = word_length(rest);
                let word = rest[..length].to_str_lossy();
                let token = match (KEYWORDS.iter().find(|&&keyword| keyword == word), Builtin::named(&word)) {
                    (Some(keyword), _) => Token::Symbol(keyword),
                    (_, Some(builtin)) => Token::Builtin(builtin),
                    _ if rest.get(length) == Some(&b'(') => Token::FunctionName(word.into()),
                    _ => Token::Name(word.into()),
                };
                (token, length)
            }
            _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(symbol.as_bytes())) {
                Some(&"|&") => return self.error("two-way pipes (`|&') are not supported"),
                Some(symbol) => (Token::Symbol(symbol), symbol.len()),
                None => {
                    let character = rest.chars().next().unwrap_or_default();
                    return self.error(&format!("syntax error: invalid char '{character}' in expression"));
                }
            },
        })
    }

    /// Reads the current token, a slash, again as a regular expression, and moves past it.
    pub fn regex(&mut self) -> Result<Vec<u8>> {
        let mut pattern = Vec::new();
        let mut rest = &self.source[self.start + 1..];
        let mut in_brackets = false;
        loop {
            let length = match rest {
                [] | [b'\n', ..] => return self.error("unterminated regexp"),
                [b'/', ..] if !in_brackets => break,
                [b'\\', b'\n', after @ ..] => {
                    rest = after;
                    0
                }
                [b'\\', b'/', ..] => {
                    rest = &rest[1..];
                    1
                }
                [b'\\', _, ..] => 2,
                [b'[', b':', ..] if in_brackets => rest[..rest.len().min(12)].find(":]").map_or(1, |end| end + 2),
                [b'[', after @ ..] if !in_brackets => {
                    in_brackets = true;
                    let negation = usize::from(after.starts_with(b"^"));
                    1 + negation + usize::from(after[negation..].starts_with(b"]"))
                }
                [byte, ..] => {
                    in_brackets &= *byte != b']';
                    1
                }
            };
            pattern.extend_from_slice(&rest[..length]);
            rest = &rest[length..];
        }
        self.position = self.source.len() - rest.len() + 1;
        self.advance()?;
        Ok(pattern)
    }
}

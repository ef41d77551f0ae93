//! `test` and `[`, and the operators that `[[ ]]` shares with them.

use std::cmp::Ordering;

use bstr::BString;
use sandkeep_runtime::fs::{self, FileKind, Metadata};

use super::integer;
use crate::interpreter::{Interpreter, Result};
use crate::state::options::Family;
use crate::syntax::{as_name, is_binary_test, is_unary_test};

/// How deeply parentheses and `!` may nest.
const MAX_NESTING: usize = 200;

/// What an operator such as `-lt` asks of the order of two numbers.
pub fn compare_numbers(operator: &[u8]) -> Option<fn(Ordering) -> bool> {
    Some(match operator {
        b"-eq" => Ordering::is_eq,
        b"-ne" => Ordering::is_ne,
        b"-lt" => Ordering::is_lt,
        b"-le" => Ordering::is_le,
        b"-gt" => Ordering::is_gt,
        b"-ge" => Ordering::is_ge,
        _ => return None,
    })
}

impl Interpreter {
    /// Whether `-letter operand` holds.
    pub fn unary_test(&mut self, letter: u8, operand: &[u8]) -> Result<bool> {
        Ok(match letter {
            b'n' => !operand.is_empty(),
            b'z' => operand.is_empty(),
            b'v' => self.is_set(operand)?,
            b'R' => {
                as_name(operand).is_some_and(|name| self.is_reference(name) && self.variables.value(name).is_some())
            }
            b'o' => Family::Set.find(operand).is_some_and(|switch| self.options.has(switch)),
            b't' => false,
            _ => self.file_test(letter, &self.path(operand)),
        })
    }

    fn file_test(&self, letter: u8, path: &str) -> bool {
        if let Some(stream) = self.device(path) {
            let kind = if stream.is_pipe() {
                b'p'
            } else if stream.as_file().is_some_and(|file| file.stat().is_ok()) {
                b'f'
            } else {
                b'c'
            };
            return letter == kind || b"aerw".contains(&letter);
        }
        let found = if matches!(letter, b'h' | b'L') { fs::link_stat(path) } else { fs::stat(path) };
        let Ok(Metadata { kind, size, mode, .. }) = found else {
            return match path.trim_end_matches('/') {
                "/bin" | "/usr" | "/usr/bin" | "/dev" => b"aedrx".contains(&letter),
                _ => self.run.installed(path).is_some() && b"aefrsx".contains(&letter),
            };
        };
        match letter {
            b'a' | b'e' | b'G' | b'O' => true,
            b'f' => kind == FileKind::File,
            b'd' => kind == FileKind::Directory,
            b'h' | b'L' => kind == FileKind::Symlink,
            b's' => size > 0 || kind == FileKind::Directory,
            b'r' => mode & 0o400 != 0,
            b'w' => mode & 0o200 != 0 && fs::check_writable(path).is_ok(),
            b'x' => mode & 0o111 != 0,
            b'u' => mode & 0o4000 != 0,
            b'g' => mode & 0o2000 != 0,
            b'k' => mode & 0o1000 != 0,
            _ => false,
        }
    }

    /// Whether a comparison of two strings or two files holds.
    pub fn binary_test(&self, left: &[u8], operator: &[u8], right: &[u8]) -> bool {
        let file = |name: &[u8]| fs::stat(&self.path(name)).ok();
        let modified = |name: &[u8]| file(name).map(|found| found.modified_ms);
        match operator {
            b"!=" => left != right,
            b"<" => left < right,
            b">" => left > right,
            b"-nt" => modified(left) > modified(right),
            b"-ot" => modified(left) < modified(right),
            b"-ef" => file(left).zip(file(right)).is_some_and(|(left, right)| left.inode == right.inode),
            _ => left == right,
        }
    }
}

pub fn test(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let words = match &argv[1..] {
        words if argv[0] != "[" => words,
        [words @ .., last] if last == "]" => words,
        _ => return shell.fail(2, "[: missing `]'"),
    };
    Tester { shell, name: &argv[0], words }.by_count(words).map(|holds| u8::from(!holds))
}

struct Tester<'a> {
    shell: &'a mut Interpreter,
    name: &'a BString,
    /// What the grammar has not read yet.
    words: &'a [BString],
}

impl<'a> Tester<'a> {
    fn error<T>(&mut self, message: impl std::fmt::Display) -> Result<T> {
        self.shell.fail(2, format_args!("{}: {message}", self.name))
    }

    /// Up to four words are read by their number, as POSIX says, and more by the grammar.
    fn by_count(&mut self, words: &'a [BString]) -> Result<bool> {
        match words {
            [] => Ok(false),
            [word] => Ok(!word.is_empty()),
            [left, operator, right] if is_binary_test(operator) => self.binary(left, operator, right),
            [left, operator, right] if operator == "-a" => Ok(!left.is_empty() && !right.is_empty()),
            [left, operator, right] if operator == "-o" => Ok(!left.is_empty() || !right.is_empty()),
            [not, rest @ ..] if not == "!" && rest.len() < 4 => self.by_count(rest).map(|holds| !holds),
            [operator, operand] if is_unary_test(operator) => self.shell.unary_test(operator[1], operand),
            [word, _] => self.error(format_args!("{word}: unary operator expected")),
            [open, inner @ .., close] if open == "(" && close == ")" && inner.len() < 3 => self.by_count(inner),
            [_, word, _] => self.error(format_args!("{word}: binary operator expected")),
            _ => {
                self.words = words;
                let holds = self.any(0)?;
                if self.words.is_empty() { Ok(holds) } else { self.error("too many arguments") }
            }
        }
    }

    fn binary(&mut self, left: &BString, operator: &BString, right: &BString) -> Result<bool> {
        let Some(holds) = compare_numbers(operator) else { return Ok(self.shell.binary_test(left, operator, right)) };
        let mut number = |word: &BString| {
            integer(word).map_or_else(|| self.error(format_args!("{word}: integer expression expected")), Ok)
        };
        Ok(holds(number(left)?.cmp(&number(right)?)))
    }

    fn eat(&mut self, word: &str) -> bool {
        self.words.first().is_some_and(|first| first == word) && self.words.split_off_first().is_some()
    }

    fn any(&mut self, nesting: usize) -> Result<bool> {
        let (mut earlier, mut current) = (false, self.term(nesting)?);
        loop {
            if self.eat("-a") {
                current &= self.term(nesting)?;
            } else if self.eat("-o") {
                earlier |= std::mem::replace(&mut current, self.term(nesting)?);
            } else {
                return Ok(earlier || current);
            }
        }
    }

    fn term(&mut self, nesting: usize) -> Result<bool> {
        if nesting > MAX_NESTING {
            return self.error(format_args!("nested more than {MAX_NESTING} levels deep"));
        }
        if self.eat("!") {
            return self.term(nesting + 1).map(|holds| !holds);
        }
        if self.eat("(") {
            let holds = self.any(nesting + 1)?;
            return if self.eat(")") { Ok(holds) } else { self.error("`)' expected") };
        }
        let length = match self.words {
            [] => return self.error("argument expected"),
            [_, operator, _, ..] if is_binary_test(operator) => 3,
            [operator, _, ..] if is_unary_test(operator) => 2,
            _ => 1,
        };
        let words = self.words.split_off(..length).unwrap_or_default();
        self.by_count(words)
    }
}

//! A builtin's flags, which are single letters and come before its operands.

use bstr::BString;

use crate::interpreter::{Flow, Interpreter, Result};

/// A parsed command line.
pub struct Flags<'a> {
    /// Each flag's sign, letter and value.
    given: Vec<(u8, u8, &'a [u8])>,
    pub operands: &'a [BString],
}

/// Complains of a builtin's command line, and shows its usage.
pub fn misuse<T>(shell: &mut Interpreter, name: &BString, message: impl std::fmt::Display) -> Result<T> {
    let usage = super::find(name).map_or("", |builtin| builtin.usage);
    shell.complain(format_args!("{name}: {message}\n{name}: usage: {name} {usage}"));
    Err(Flow::Failed(2))
}

impl<'a> Flags<'a> {
    /// In `letters`, a colon follows each that takes a value, and a leading `+` lets flags start with `+`.
    pub fn parse(shell: &mut Interpreter, argv: &'a [BString], letters: &str) -> Result<Self> {
        let (mut given, mut rest) = (Vec::new(), &argv[1..]);
        while let [argument, after @ ..] = rest {
            let [sign @ (b'-' | b'+'), cluster @ ..] = argument.as_slice() else { break };
            if cluster.is_empty() || (*sign == b'+' && !letters.starts_with('+')) {
                break;
            }
            rest = after;
            if argument == "--" {
                break;
            }
            for (index, &letter) in cluster.iter().enumerate() {
                let Some(found) = letters.find(char::from(letter)).filter(|_| letter.is_ascii_alphabetic()) else {
                    let shown = if letter == b'-' { argument.to_string() } else { format!("-{}", char::from(letter)) };
                    return misuse(shell, &argv[0], format_args!("{shown}: invalid option"));
                };
                if !letters[found + 1..].starts_with(':') {
                    given.push((*sign, letter, &b""[..]));
                    continue;
                }
                let value = match &cluster[index + 1..] {
                    [] => rest.split_off_first().map(|value| value.as_slice()),
                    attached => Some(attached),
                };
                let Some(value) = value else {
                    return misuse(
                        shell,
                        &argv[0],
                        format_args!("-{}: option requires an argument", char::from(letter)),
                    );
                };
                given.push((*sign, letter, value));
                break;
            }
        }
        Ok(Self { given, operands: rest })
    }

    pub fn has(&self, letter: u8) -> bool {
        self.value(letter).is_some()
    }

    /// The flag's last value.
    pub fn value(&self, letter: u8) -> Option<&'a [u8]> {
        self.given.iter().rfind(|given| (given.0, given.1) == (b'-', letter)).map(|given| given.2)
    }

    /// The letters that were given with `sign`, in order.
    pub fn letters(&self, sign: u8) -> String {
        self.given.iter().filter(|given| given.0 == sign).map(|given| char::from(given.1)).collect()
    }
}

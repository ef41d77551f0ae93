//! `umask`, `ulimit` and `times`.

use bstr::{BString, ByteSlice};

use super::flags::Flags;
use crate::execute::{MAX_DESCRIPTORS, MAX_TASKS};
use crate::interpreter::{Interpreter, Result};

/// Applies clauses such as `u=rwx,go-w` to the bits that are allowed.
fn apply_clauses(clauses: &str, mut allowed: u32) -> Option<u32> {
    let bits = |letters: &str, known: &str, values: &[u32]| {
        letters.chars().try_fold(0, |bits, letter| Some(bits | values[known.find(letter)?]))
    };
    for clause in clauses.split(',') {
        let (who, change) = clause.split_at(clause.find(['+', '-', '='])?);
        let who = bits(if who.is_empty() { "a" } else { who }, "ugoa", &[0o700, 0o070, 0o007, 0o777])?;
        let rights = bits(&change[1..], "rwx", &[0o444, 0o222, 0o111])? & who;
        allowed = match &change[..1] {
            "+" => allowed | rights,
            "-" => allowed & !rights,
            _ => allowed & !who | rights,
        };
    }
    Some(allowed)
}

pub fn umask(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "pS")?;
    if let Some(mode) = flags.operands.first().map(|mode| mode.to_str_lossy()) {
        let octal = u32::from_str_radix(&mode, 8).ok().filter(|mask| *mask <= 0o7777);
        let Some(mask) = octal.or_else(|| apply_clauses(&mode, !shell.umask).map(|allowed| !allowed)) else {
            return shell.fail(1, format_args!("umask: {mode}: invalid mode"));
        };
        shell.umask = mask & 0o777;
    }
    let rights = |shift: u32| {
        [(4, 'r'), (2, 'w'), (1, 'x')]
            .iter()
            .filter(|(bit, _)| shell.umask >> shift & bit == 0)
            .map(|(_, letter)| letter)
            .collect::<String>()
    };
    let (command, mask) = match flags.has(b'S') {
        true => ("umask -S ", format!("u={},g={},o={}", rights(6), rights(3), rights(0))),
        false if flags.operands.is_empty() => ("umask ", format!("{:04o}", shell.umask)),
        false => return Ok(0),
    };
    shell.print_line(format!("{}{mask}", if flags.has(b'p') { command } else { "" }));
    Ok(0)
}

/// Shows limits. The application sets them, so a script can only confirm one.
pub fn ulimit(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "HScdfmnstuv")?;
    let limit = match flags.letters(b'-').chars().rfind(char::is_ascii_lowercase) {
        Some('c') => "0".into(),
        Some('n') => MAX_DESCRIPTORS.to_string(),
        Some('u') => MAX_TASKS.to_string(),
        _ => "unlimited".into(),
    };
    match flags.operands.first() {
        None => shell.print_line(limit),
        Some(wanted) if *wanted == *limit => {}
        Some(_) => return shell.fail(1, "ulimit: cannot modify limit: the application sets the limits here"),
    }
    Ok(0)
}

pub fn times(shell: &mut Interpreter, _: &[BString]) -> Result<u8> {
    shell.print("0m0.000s 0m0.000s\n".repeat(2));
    Ok(0)
}

//! `alias` and `unalias`.

use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::flags::{Flags, misuse};
use crate::interpreter::{Interpreter, Result};
use crate::quoting;

/// The command that would define an alias.
pub fn definition(name: &[u8], value: &[u8]) -> String {
    format!("alias {}={}", name.as_bstr(), quoting::plain_single(value))
}

pub fn alias(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "p")?;
    if flags.has(b'p') || flags.operands.is_empty() {
        shell.aliases.clone().iter().for_each(|(name, value)| shell.print_line(definition(name, value)));
    }
    let mut status = 0;
    for operand in flags.operands {
        match (operand.split_once_str("="), shell.aliases.get(operand)) {
            (Some((name, _)), _) if name.is_empty() || name.find_byteset(b" \t\n/$`\\'\";&|<>()").is_some() => {
                shell.complain(format_args!("alias: `{}': invalid alias name", name.as_bstr()));
                status = 1;
            }
            (Some((name, value)), _) => _ = Rc::make_mut(&mut shell.aliases).insert(name.into(), value.into()),
            (None, Some(value)) => shell.print_line(definition(operand, value)),
            (None, None) => {
                shell.complain(format_args!("alias: {operand}: not found"));
                status = 1;
            }
        }
    }
    Ok(status)
}

pub fn unalias(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "a")?;
    if flags.has(b'a') {
        shell.aliases = Rc::default();
        return Ok(0);
    }
    if flags.operands.is_empty() {
        return misuse(shell, &argv[0], "a name is required");
    }
    let mut status = 0;
    for name in flags.operands {
        if Rc::make_mut(&mut shell.aliases).remove(name).is_none() {
            shell.complain(format_args!("unalias: {name}: not found"));
            status = 1;
        }
    }
    Ok(status)
}

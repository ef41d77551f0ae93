//! `trap`.

use std::rc::Rc;

use bstr::BString;

use super::flags::{Flags, misuse};
use super::integer;
use crate::interpreter::{Interpreter, Result};
use crate::quoting;
use crate::state::{signals, text};

fn show(shell: &mut Interpreter, signal: u8) {
    if let Some(action) = shell.parent_traps.as_ref().unwrap_or(&shell.traps).get(&signal) {
        shell.print_line(format!("trap -- {} {}", quoting::plain_single(action), signals::name(signal)));
    }
}

pub fn trap(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "lp")?;
    let (action, names) = match flags.operands {
        _ if flags.has(b'l') => {
            shell.print(signals::table());
            return Ok(0);
        }
        [] => {
            (signals::EXIT..=signals::RETURN).for_each(|signal| show(shell, signal));
            return Ok(0);
        }
        names if flags.has(b'p') => (None, names),
        names @ [first, rest @ ..]
            if signals::parse(first).is_some() && (rest.is_empty() || integer(first).is_some()) =>
        {
            (None, names)
        }
        [_] => return misuse(shell, &argv[0], "a signal is required"),
        [action, names @ ..] => ((action != "-").then(|| text(action.clone())), names),
    };
    let mut status = 0;
    for name in names {
        match (signals::parse(name), &action) {
            (None, _) => {
                shell.complain(format_args!("trap: {name}: invalid signal specification"));
                status = 1;
            }
            (Some(signal), _) if flags.has(b'p') => show(shell, signal),
            (Some(signal), Some(action)) => _ = Rc::make_mut(&mut shell.traps).insert(signal, action.clone()),
            (Some(signal), None) => _ = Rc::make_mut(&mut shell.traps).remove(&signal),
        }
    }
    shell.parent_traps.take_if(|_| !flags.has(b'p'));
    shell.publish_traps();
    Ok(status)
}

//! `set`, `shopt` and `shift`.

use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::control::operands;
use super::flags::{Flags, misuse};
use super::{declare, integer};
use crate::interpreter::{Flow, Interpreter, Result};
use crate::state::options::{Family, SHIFT_VERBOSE, Switch, VERBOSE, XTRACE};
use crate::state::text;

impl Interpreter {
    /// Turns an option on or off, for `command`.
    pub fn set_option(&mut self, command: &str, switch: Switch, on: bool) -> Result {
        if on && switch.is_unsupported() {
            return self.fail(2, format_args!("{command}: {}: this option is not supported here", switch.name()));
        }
        self.options.set(switch, on);
        Ok(())
    }

    /// Turns an option on or off by its name, for `command`.
    pub fn set_named_option(&mut self, command: &str, family: Family, name: &[u8], on: bool) -> Result {
        match family.find(name) {
            Some(switch) => self.set_option(command, switch, on),
            None => self.fail(2, format_args!("{command}: {}: invalid option name", name.as_bstr())),
        }
    }
}

fn show(shell: &mut Interpreter, family: Family, switch: Switch, as_command: bool) {
    let (name, on) = (switch.name(), shell.options.has(switch));
    shell.print_line(match family {
        _ if !as_command => format!("{name:15}\t{}", if on { "on" } else { "off" }),
        Family::Set => format!("set {}o {name}", if on { '-' } else { '+' }),
        Family::Shopt => format!("shopt -{} {name}", if on { 's' } else { 'u' }),
    });
}

pub fn set(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    if argv.len() == 1 {
        declare::list_all(shell);
    }
    let mut rest = argv[1..].iter().peekable();
    let mut replaces = false;
    while let Some(argument) = rest.next_if(|argument| matches!(argument.first(), Some(b'-' | b'+'))) {
        replaces = argument == "--";
        if argument == "-" {
            [XTRACE, VERBOSE].into_iter().for_each(|switch| shell.options.set(switch, false));
        }
        if replaces || argument == "-" {
            break;
        }
        let on = argument[0] == b'-';
        for &letter in &argument[1..] {
            if let Some(switch) = Switch::from_letter(letter) {
                shell.set_option("set", switch, on)?;
            } else if letter != b'o' {
                return misuse(shell, &argv[0], format_args!("-{}: invalid option", char::from(letter)));
            } else if let Some(name) = rest.next_if(|name| !matches!(name.first(), Some(b'-' | b'+'))) {
                shell.set_named_option("set", Family::Set, name, on)?;
            } else {
                Family::Set.all().for_each(|switch| show(shell, Family::Set, switch, !on));
            }
        }
    }
    if replaces || rest.peek().is_some() {
        shell.arguments = Rc::new(rest.cloned().map(text).collect());
    }
    Ok(0)
}

pub fn shopt(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "opqsu")?;
    let family = if flags.has(b'o') { Family::Set } else { Family::Shopt };
    let wanted = match (flags.has(b's'), flags.has(b'u')) {
        (true, true) => return shell.fail(1, "shopt: cannot set and unset shell options simultaneously"),
        (on, off) => (on || off).then_some(on),
    };
    for switch in family.all().filter(|_| flags.operands.is_empty() && !flags.has(b'q')) {
        if wanted.is_none_or(|on| shell.options.has(switch) == on) {
            show(shell, family, switch, flags.has(b'p'));
        }
    }
    let mut status = 0;
    for name in flags.operands {
        let succeeds = match (family.find(name), wanted) {
            (Some(switch), None) => {
                if !flags.has(b'q') {
                    show(shell, family, switch, flags.has(b'p'));
                }
                shell.options.has(switch)
            }
            _ => shell.set_named_option("shopt", family, name, wanted == Some(true)).is_ok(),
        };
        status |= u8::from(!succeeds);
    }
    Ok(status)
}

pub fn shift(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let count = match operands(argv) {
        [] => 1,
        [count] => match integer(count) {
            Some(count @ 0..) => usize::try_from(count).unwrap_or(usize::MAX),
            Some(_) => return shell.fail(1, format_args!("shift: {count}: shift count out of range")),
            None => return shell.fail(1, format_args!("shift: {count}: numeric argument required")),
        },
        _ => return shell.discard::<u8>("shift: too many arguments").or(Err(Flow::Exit(1))),
    };
    if count > shell.arguments.len() {
        return if shell.options.has(SHIFT_VERBOSE) { shell.fail(1, "shift: shift count out of range") } else { Ok(1) };
    }
    Rc::make_mut(&mut shell.arguments).drain(..count);
    Ok(0)
}

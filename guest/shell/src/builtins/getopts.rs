//! `getopts`.

use bstr::{BString, ByteSlice};

use super::control::operands;
use super::flags::misuse;
use super::integer;
use crate::interpreter::{Interpreter, Result};
use crate::syntax::as_name;

pub fn getopts(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let [letters, name, given @ ..] = operands(argv) else { return misuse(shell, &argv[0], "not enough arguments") };
    let positional = shell.arguments.clone();
    let count = if given.is_empty() { positional.len() } else { given.len() };
    let argument = |number: usize| {
        if given.is_empty() { positional.get(number - 1).map(|found| &**found) } else { given.get(number - 1) }
    };
    let number = shell.variables.value("OPTIND").and_then(|number| usize::try_from(integer(number)?).ok());
    let mut number = number.unwrap_or(1).clamp(1, count + 1);
    let (mut offset, mut value, mut found, mut status) = (0, None::<BString>, b'?', 0);
    match argument(number).filter(|word| word.len() > 1 && word.starts_with(b"-")) {
        None => status = 1,
        Some(word) if word == "--" => (status, number) = (1, number + 1),
        Some(word) => {
            offset = if (1..word.len()).contains(&shell.option_offset) { shell.option_offset } else { 1 };
            let (letter, rest) = (word[offset], &word[offset + 1..]);
            let declared = letters.find_byte(letter).filter(|_| letter != b':');
            let takes_value = declared.is_some_and(|index| letters.get(index + 1) == Some(&b':'));
            (offset, number) = if rest.is_empty() || takes_value { (0, number + 1) } else { (offset + 1, number) };
            if takes_value {
                value = if rest.is_empty() { argument(number).cloned() } else { Some(rest.into()) };
                number += usize::from(rest.is_empty() && value.is_some());
            }
            if declared.is_some() && takes_value == value.is_some() {
                found = letter;
            } else if letters.starts_with(b":") {
                (found, value) = (if takes_value { b':' } else { b'?' }, Some(vec![letter].into()));
            } else if shell.variables.value("OPTERR").is_none_or(|setting| **setting != "0") {
                let problem = if takes_value { "option requires an argument" } else { "illegal option" };
                shell.write_error(format!("{}: {problem} -- {}\n", shell.script_name, char::from(letter)));
            }
        }
    }
    shell.assign("OPTIND", number.to_string())?;
    shell.option_offset = offset;
    let place = shell.place("OPTARG")?;
    match value {
        Some(value) => shell.write(&place, value, false)?,
        None => shell.unset(&place)?,
    }
    let Some(name) = as_name(name) else {
        return shell.fail(1, format_args!("getopts: `{name}': not a valid identifier"));
    };
    shell.assign(name, vec![found]).map(|()| status)
}

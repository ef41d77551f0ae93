//! Listing what there is: `help` and `compgen`.

use bstr::{BString, ByteSlice};
use sandkeep_pattern::{Glob, GlobOptions};
use sandkeep_runtime::fs;

use super::flags::Flags;
use super::{BUILTINS, Role};
use crate::interpreter::{Interpreter, Result};
use crate::state::Attributes;
use crate::state::options::{Family, NOGLOB, NULLGLOB};
use crate::syntax::{Parser, RESERVED_WORDS};

fn builtin_names() -> Vec<&'static str> {
    BUILTINS.iter().filter(|builtin| builtin.role != Role::Program).map(|builtin| builtin.name).collect()
}

fn program_names(shell: &Interpreter) -> Vec<&'static str> {
    let own = BUILTINS.iter().filter(|builtin| builtin.role == Role::Program).map(|builtin| builtin.name);
    let mut names: Vec<_> =
        shell.run.all_commands().map(|command| command.name).chain(own).chain(["bash", "sh"]).collect();
    names.sort_unstable();
    names
}

pub fn help(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "dms")?;
    if flags.operands.is_empty() {
        shell.print_line(
            "This shell runs the language of bash 5.2. `help NAME` or `NAME --help` lists a command's flags.",
        );
        shell.print_line("`tool --list` lists the tools, which are the only way out of the sandbox.\n");
        shell.print_line(format!("Commands: {}\n", program_names(shell).join(" ")));
        shell.print_line(format!("Builtins: {}", builtin_names().join(" ")));
    }
    let mut status = 0;
    for name in flags.operands {
        let text = match (super::find(name), shell.run.all_commands().find(|command| name == command.name)) {
            _ if name == "tool" => crate::tool::USAGE.into(),
            (Some(builtin), _) if flags.has(b'd') => format!("{name} - {}.\n", builtin.summary),
            (Some(builtin), _) if flags.has(b's') => format!("{name}: {name} {}\n", builtin.usage),
            (Some(builtin), _) => builtin.help(),
            (None, Some(command)) => command.help(),
            _ if RESERVED_WORDS.iter().any(|word| name == word) => {
                format!("{name}: a reserved word, as in bash 5.2.\n")
            }
            _ => {
                shell.complain(format_args!("help: no help topics match `{name}'. Try `help'."));
                status = 1;
                continue;
            }
        };
        shell.print(text);
    }
    Ok(status)
}

/// The names of one kind. Only the files depend on `word`, whose directory they lie in.
fn names_of(shell: &Interpreter, action: &[u8], word: &[u8]) -> Option<Vec<BString>> {
    fn all<T: AsRef<[u8]>>(names: impl IntoIterator<Item = T>) -> Vec<BString> {
        names.into_iter().map(|name| name.as_ref().into()).collect()
    }
    let variables = shell.variables.listed(None).into_iter().filter(|(_, variable)| variable.is_assigned());
    Some(match action {
        b"a" | b"alias" => all(shell.aliases.keys()),
        b"b" | b"builtin" => all(builtin_names()),
        b"k" | b"keyword" => all(RESERVED_WORDS),
        b"function" => all(shell.functions.keys()),
        b"c" | b"command" => {
            let kinds = ["alias", "keyword", "function", "builtin"].map(|kind| names_of(shell, kind.as_bytes(), word));
            kinds.into_iter().flatten().flatten().chain(all(program_names(shell))).collect()
        }
        b"v" | b"variable" => all(shell.names_with_prefix("").iter().map(|name| name.as_slice())),
        b"e" | b"export" => all(variables
            .filter(|(_, found)| found.attributes.has(Attributes::EXPORTED))
            .map(|(name, _)| name.to_string())),
        b"arrayvar" => all(variables.filter(|(_, found)| found.value.is_array()).map(|(name, _)| name.to_string())),
        b"setopt" => all(Family::Set.all().map(|switch| switch.name())),
        b"shopt" => all(Family::Shopt.all().map(|switch| switch.name())),
        b"f" | b"file" | b"d" | b"directory" => {
            let directory = &word[..word.rfind_byte(b'/').map_or(0, |index| index + 1)];
            let entries = fs::read_dir(&shell.path(&[directory, b"."].concat())).unwrap_or_default();
            let paths = entries.iter().map(|entry| [directory, entry.name.as_bytes()].concat());
            all(paths.filter(|path| action[0] == b'f' || shell.is_directory(path)))
        }
        _ => return None,
    })
}

pub async fn compgen(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "abcdefkvA:G:P:S:W:X:")?;
    let word = flags.operands.first().cloned().unwrap_or_default();
    let letters = flags.letters(b'-');
    let mut names = Vec::new();
    for action in letters.as_bytes().chunks(1).filter(|letter| letter[0].is_ascii_lowercase()).chain(flags.value(b'A'))
    {
        match names_of(shell, action, &word) {
            Some(more) => names.extend(more),
            None => return shell.fail(2, format_args!("compgen: {}: invalid action name", action.as_bstr())),
        }
    }
    for (letter, option) in [(b'G', NULLGLOB), (b'W', NOGLOB)] {
        let Some(source) = flags.value(letter) else { continue };
        let parsed = Parser::new(source, shell.line).whole_word().or_else(|error| shell.fail(1, error.message))?;
        let (options, before) = (shell.options, names.len());
        shell.options.set(option, true);
        let result = shell.expand_list(&parsed, &mut names).await;
        shell.options = options;
        result?;
        if letter == b'G' && names.last().is_some_and(|last| fs::link_stat(&shell.path(last)).is_err()) {
            names.truncate(before);
        }
    }
    names.retain(|name| name.starts_with(&word));
    if let Some(filter) = flags.value(b'X') {
        let kept = filter.strip_prefix(b"!");
        let glob = Glob::new(kept.unwrap_or(filter), GlobOptions { extglob: true, ..GlobOptions::default() });
        names.retain(|name| glob.is_match(name) == kept.is_some());
    }
    for name in &names {
        shell.print_line([flags.value(b'P').unwrap_or_default(), name, flags.value(b'S').unwrap_or_default()].concat());
    }
    Ok(u8::from(names.is_empty() && !letters.is_empty()))
}

//! What a name means: `type`, `command`, `builtin`, `hash` and `which`.

use std::rc::Rc;

use bstr::BString;
use sandkeep_runtime::Errno;

use super::flags::Flags;
use super::{Role, aliases};
use crate::interpreter::{DEFAULT_PATH, Interpreter, Result};
use crate::state::options::EXPAND_ALIASES;
use crate::syntax::{RESERVED_WORDS, print};

/// One meaning of a name.
struct Meaning {
    /// The word of `type -t`.
    kind: &'static str,
    /// The line of `command -v`.
    brief: String,
    /// What follows "NAME is".
    full: String,
}

fn paths(shell: &Interpreter, name: &[u8], search_path: &[u8]) -> Vec<String> {
    shell
        .run
        .candidates(name, search_path, &shell.cwd)
        .filter(|(_, program)| program.is_ok())
        .map(|(path, _)| path)
        .collect()
}

/// Every meaning of `name`, the one that holds first.
fn meanings(shell: &Interpreter, name: &BString, search_path: &[u8]) -> Vec<Meaning> {
    let mut meanings = Vec::new();
    let mut add = |kind, brief: Option<String>, full: String| {
        meanings.push(Meaning { kind, brief: brief.unwrap_or_else(|| name.to_string()), full })
    };
    if let Some(value) = shell.aliases.get(name).filter(|_| shell.options.has(EXPAND_ALIASES)) {
        add("alias", Some(aliases::definition(name, value)), format!("aliased to `{value}'"));
    }
    if RESERVED_WORDS.iter().any(|word| name == word) {
        add("keyword", None, "a shell keyword".into());
    }
    if let Some(function) = shell.functions.get(name) {
        add("function", None, format!("a function\n{}", print::function(name, &function.body)));
    }
    if super::find(name).is_some_and(|builtin| builtin.role != Role::Program) {
        add("builtin", None, "a shell builtin".into());
    }
    let mut found = paths(shell, name, search_path);
    if found.is_empty() && !name.contains(&b'/') {
        let mut candidates = shell.run.candidates(name, search_path, &shell.cwd);
        found.extend(candidates.find(|(_, program)| matches!(program, Err(Errno::AccessDenied))).map(|(path, _)| path));
    }
    for path in found {
        add("file", Some(path.clone()), path);
    }
    meanings
}

pub fn type_(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "afptP")?;
    let wants_path = flags.has(b'p') || flags.has(b'P');
    let mut status = 0;
    for name in flags.operands {
        let mut meanings = meanings(shell, name, &shell.search_path());
        meanings.retain(|found| {
            (found.kind == "file" || !flags.has(b'P')) && (found.kind != "function" || !flags.has(b'f'))
        });
        if meanings.is_empty() {
            status = 1;
            if !wants_path && !flags.has(b't') {
                shell.complain(format_args!("type: {name}: not found"));
            }
        }
        for Meaning { kind, brief, full } in meanings.into_iter().take(if flags.has(b'a') { usize::MAX } else { 1 }) {
            match () {
                () if flags.has(b't') => shell.print_line(kind),
                () if !wants_path => shell.print_line(format!("{name} is {full}")),
                () if kind == "file" => shell.print_line(brief),
                () => {}
            }
        }
    }
    Ok(status)
}

pub async fn command(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "pvV")?;
    let Some(first) = flags.operands.first() else { return Ok(0) };
    let search_path = if flags.has(b'p') { crate::state::text(DEFAULT_PATH) } else { shell.search_path() };
    if !flags.has(b'v') && !flags.has(b'V') {
        let standard = (flags.has(b'p') && super::find(first).is_none()).then(|| paths(shell, first, &search_path));
        let Some(path) = standard.as_ref().and_then(|paths| paths.first()) else {
            return call(shell, flags.operands).await;
        };
        let process = shell.process();
        return Ok(shell.start_at(path, flags.operands.to_vec(), process).await);
    }
    let mut any_found = false;
    for name in flags.operands {
        let meaning = meanings(shell, name, &search_path).into_iter().next();
        any_found |= meaning.is_some();
        match (meaning, flags.has(b'V')) {
            (Some(meaning), true) => shell.print_line(format!("{name} is {}", meaning.full)),
            (Some(meaning), false) => shell.print_line(meaning.brief),
            (None, true) => shell.complain(format_args!("command: {name}: not found")),
            (None, false) => {}
        }
    }
    Ok(u8::from(!any_found))
}

/// Runs a builtin or a program, one level deeper.
async fn call(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    shell.descend()?;
    let result = shell.call(argv, false).await;
    shell.depth -= 1;
    result
}

pub async fn builtin(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    match Flags::parse(shell, argv, "")?.operands {
        [] => Ok(0),
        [name, ..] if super::find(name).is_none() => {
            shell.fail(1, format_args!("builtin: {name}: not a shell builtin"))
        }
        argv => call(shell, argv).await,
    }
}

pub fn hash(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "drt")?;
    if flags.has(b'r') {
        shell.hashed = Rc::default();
    } else if flags.operands.is_empty() {
        let rows: String = shell.hashed.values().map(|(path, hits)| format!("{hits:4}\t{path}\n")).collect();
        shell.print(if rows.is_empty() { "hash: hash table empty\n".into() } else { format!("hits\tcommand\n{rows}") });
    }
    let mut status = 0;
    for name in flags.operands {
        let found = if flags.has(b'd') {
            Rc::make_mut(&mut shell.hashed).remove(name).is_some()
        } else if flags.has(b't') {
            shell.hashed.get(name).cloned().map(|(path, _)| shell.print_line(path)).is_some()
        } else if super::find(name).is_some() || shell.functions.contains_key(name) {
            true
        } else {
            let path = paths(shell, name, &shell.search_path()).into_iter().next();
            path.map(|path| Rc::make_mut(&mut shell.hashed).insert(name.clone(), (path, 0))).is_some()
        };
        if !found {
            shell.complain(format_args!("hash: {name}: not found"));
            status = 1;
        }
    }
    Ok(status)
}

pub fn which(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "as")?;
    let shown = if flags.has(b's') {
        0
    } else if flags.has(b'a') {
        usize::MAX
    } else {
        1
    };
    let mut status = u8::from(flags.operands.is_empty());
    for name in flags.operands {
        let paths = paths(shell, name, &shell.search_path());
        status |= u8::from(paths.is_empty());
        paths.iter().take(shown).for_each(|path| shell.print_line(path));
    }
    Ok(status)
}

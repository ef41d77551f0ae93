//! `cd`, `pwd` and the directory stack.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, FileKind};

use super::flags::{Flags, misuse};
use crate::interpreter::{Interpreter, Result};
use crate::state::options::PHYSICAL;

impl Interpreter {
    /// The directory stack, the working directory first.
    pub fn directories(&self) -> Vec<Rc<str>> {
        std::iter::once(&self.cwd).chain(&self.saved_directories).cloned().collect()
    }

    /// The place in the stack that `N`, `+N` or `-N` names.
    pub fn directory_index(&self, text: &[u8]) -> Option<usize> {
        let number = text.strip_prefix(b"-").unwrap_or(text).to_str().ok()?.parse().ok()?;
        let from_bottom = self.saved_directories.len().checked_sub(number)?;
        Some(if text.starts_with(b"-") { from_bottom } else { number })
    }

    /// `path` with `~` for the home directory.
    pub fn abbreviated(&self, path: &str) -> String {
        let home = self.variables.value("HOME").filter(|home| home.len() > 1);
        match home.and_then(|home| path.strip_prefix(home.to_str().ok()?)) {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("~{rest}"),
            _ => path.into(),
        }
    }
}

/// Where an absolute path leads, with `..` taking off the name before it unless `is_physical`.
fn destination(path: &str, cwd: &str, is_physical: bool) -> std::result::Result<String, Errno> {
    let check =
        |path: String| if fs::stat(&path)?.kind == FileKind::Directory { Ok(path) } else { Err(Errno::NotDirectory) };
    if is_physical {
        return check(fs::real_path(path)?);
    }
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            // There is a way up from the working directory even after it has been removed.
            let left = format!("/{}", names.join("/"));
            if !format!("{cwd}/").starts_with(&format!("{left}/")) {
                check(left)?;
            }
            names.pop();
        } else {
            names.push(name);
        }
    }
    check(format!("/{}", names.join("/")))
}

/// Changes to `name`, and says whether `CDPATH` found it.
fn change(shell: &mut Interpreter, command: &BString, name: &[u8], is_physical: bool) -> Result<bool> {
    let is_anchored = matches!(name.split_str("/").next(), Some(b"" | b"." | b".."));
    let bases = shell.variables.value("CDPATH").filter(|_| !is_anchored).cloned().unwrap_or_default();
    let reach =
        |path: &[u8]| destination(&shell.path(if path.is_empty() { b"." } else { path }), &shell.cwd, is_physical);
    let searched =
        bases.split_str(":").filter(|base| !base.is_empty()).find_map(|base| reach(&[base, b"/", name].concat()).ok());
    let was_searched = searched.is_some();
    let found = searched.map_or_else(|| reach(name), Ok);
    let path = found.or_else(|errno| shell.fail(1, format_args!("{command}: {}: {errno}", name.as_bstr())))?;
    let old = std::mem::replace(&mut shell.cwd, path.as_str().into());
    let old = shell.variables.value("PWD").map_or_else(|| old.as_bytes().into(), |old| BString::clone(old));
    shell.assign("OLDPWD", old)?;
    shell.assign("PWD", path).map(|()| was_searched)
}

fn is_physical(shell: &Interpreter, flags: &Flags) -> bool {
    flags.letters(b'-').chars().rfind(|letter| *letter != 'e').map_or(shell.options.has(PHYSICAL), |last| last == 'P')
}

pub fn cd(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "LPe")?;
    let mut variable = |name: &str| match shell.variables.value(name) {
        Some(value) => Ok(BString::clone(value)),
        None => shell.fail(1, format_args!("cd: {name} not set")),
    };
    let (name, goes_back) = match flags.operands {
        [] => (variable("HOME")?, false),
        [name] if name == "-" => (variable("OLDPWD")?, true),
        [name] => (name.clone(), false),
        _ => return shell.fail(1, "cd: too many arguments"),
    };
    if change(shell, &argv[0], &name, is_physical(shell, &flags))? || goes_back {
        shell.print_line(shell.cwd.clone().as_bytes());
    }
    Ok(0)
}

pub fn pwd(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "LP")?;
    let path = if is_physical(shell, &flags) { fs::real_path(&shell.cwd) } else { Ok(shell.cwd.to_string()) };
    let path = path.or_else(|errno| shell.fail(1, format_args!("pwd: {errno}")))?;
    shell.print_line(path);
    Ok(0)
}

/// The command line of a command of the stack, where `-1` is no flag.
struct StackRequest<'a> {
    letters: Vec<u8>,
    index: Option<usize>,
    directory: Option<&'a BString>,
}

fn stack_request<'a>(shell: &mut Interpreter, argv: &'a [BString], letters: &[u8]) -> Result<StackRequest<'a>> {
    let command = &argv[0];
    let mut request = StackRequest { letters: Vec::new(), index: None, directory: None };
    let mut reads_flags = true;
    for argument in &argv[1..] {
        match argument.as_slice() {
            b"--" if reads_flags => reads_flags = false,
            [b'-', letter] if reads_flags && letters.contains(letter) => request.letters.push(*letter),
            [b'-' | b'+', b'0'..=b'9', ..] if reads_flags => match shell.directory_index(argument) {
                None => {
                    return shell.fail(1, format_args!("{command}: {argument}: directory stack index out of range"));
                }
                index => request.index = index,
            },
            [b'-', _, ..] if reads_flags => return misuse(shell, command, format_args!("{argument}: invalid option")),
            _ if command != "pushd" => return misuse(shell, command, format_args!("{argument}: invalid argument")),
            _ if request.directory.is_some() => return shell.fail(1, "pushd: too many arguments"),
            _ => request.directory = Some(argument),
        }
    }
    Ok(request)
}

pub fn dirs(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let StackRequest { letters, index, .. } = stack_request(shell, argv, b"clpv")?;
    if letters.contains(&b'c') {
        shell.saved_directories.clear();
        return Ok(0);
    }
    let stack = shell.directories();
    let shown =
        stack.iter().enumerate().filter(|(place, _)| index.is_none_or(|index| index == *place)).map(|(place, path)| {
            let path = if letters.contains(&b'l') { path.to_string() } else { shell.abbreviated(path) };
            if letters.contains(&b'v') { format!("{place:2}  {path}") } else { path }
        });
    let line = shown.collect::<Vec<_>>().join(if letters.find_byteset(b"pv").is_some() { "\n" } else { " " });
    shell.print_line(line);
    Ok(0)
}

/// Makes `stack` the directory stack, changing to its first entry unless `stays`, and prints it.
fn install(shell: &mut Interpreter, command: &BString, mut stack: Vec<Rc<str>>, stays: bool) -> Result<u8> {
    let first = stack.remove(0);
    if !stays {
        change(shell, command, first.as_bytes(), shell.options.has(PHYSICAL))?;
    }
    shell.saved_directories = stack;
    dirs(shell, &["dirs".into()])
}

pub fn pushd(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let StackRequest { letters, index, directory } = stack_request(shell, argv, b"n")?;
    let (mut stack, stays) = (shell.directories(), !letters.is_empty());
    match (directory, index) {
        (Some(name), _) => {
            let name = shell.variables.value("OLDPWD").filter(|_| name == "-").map_or(name, |old| old);
            stack.insert(usize::from(stays), name.to_str_lossy().into());
        }
        (None, Some(index)) => stack.rotate_left(index),
        (None, None) if stack.len() > 1 => stack.swap(0, 1),
        (None, None) => return shell.fail(1, "pushd: no other directory"),
    }
    install(shell, &argv[0], stack, stays)
}

pub fn popd(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let StackRequest { letters, index, .. } = stack_request(shell, argv, b"n")?;
    let mut stack = shell.directories();
    if stack.len() == 1 {
        return shell.fail(1, "popd: directory stack empty");
    }
    let index = index.unwrap_or(0).max(usize::from(!letters.is_empty()));
    stack.remove(index);
    install(shell, &argv[0], stack, index > 0)
}

//! Builtins that run other code or leave it.

use std::collections::VecDeque;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use sandkeep_runtime::fs::{self, FileKind};

use super::flags::{Flags, misuse};
use super::integer;
use crate::interpreter::{Flow, Frame, Interpreter, Result};
use crate::state::options::{EXECFAIL, FUNCTRACE, POSIX, SOURCEPATH};
use crate::state::{Text, signals, text};

/// The operands of a builtin that takes no flags, so that `-1` is one.
pub fn operands(argv: &[BString]) -> &[BString] {
    &argv[if argv.get(1).is_some_and(|first| first == "--") { 2 } else { 1 }..]
}

/// `break` and `continue`.
pub fn leave_loop(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let name = &argv[0];
    if shell.loops == 0 {
        return shell.fail(0, format_args!("{name}: only meaningful in a `for', `while', or `until' loop"));
    }
    let count = match operands(argv) {
        [] => 1,
        [count] => integer(count).ok_or_else(|| {
            shell.complain(format_args!("{name}: {count}: numeric argument required"));
            Flow::Exit(128)
        })?,
        _ => return shell.discard::<u8>(format_args!("{name}: too many arguments")).or(Err(Flow::Exit(1))),
    };
    if count < 1 {
        shell.complain(format_args!("{name}: {count}: loop count out of range"));
        return Err(Flow::Break(0));
    }
    let count = count.min(shell.loops.into()) as u32;
    Err(if name == "break" { Flow::Break(count) } else { Flow::Continue(count) })
}

/// `exit` and `return`.
pub fn exit(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let name = &argv[0];
    let status = match operands(argv) {
        [] => shell.own.exit_status.filter(|_| name == "exit").unwrap_or(shell.status),
        [status, rest @ ..] => match integer(status) {
            Some(status) if rest.is_empty() => status as u8,
            Some(_) => return shell.discard::<u8>(format_args!("{name}: too many arguments")).or(Err(Flow::Exit(1))),
            None => {
                shell.complain(format_args!("{name}: {status}: numeric argument required"));
                2
            }
        },
    };
    if name == "exit" {
        shell.own.called_exit = true;
        return Err(Flow::Exit(status));
    }
    if shell.frames.last().is_none_or(|frame| frame.call_line == 0) {
        return shell.fail(2, "return: can only `return' from a function or sourced script");
    }
    Err(Flow::Return(status))
}

pub async fn eval(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let source = bstr::join(" ", Flags::parse(shell, argv, "")?.operands);
    shell.trace_level += 1;
    let result = shell.run_source(&source, shell.line).await;
    shell.trace_level -= 1;
    result
}

pub async fn source(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let [name, arguments @ ..] = Flags::parse(shell, argv, "")?.operands else {
        return misuse(shell, &argv[0], "filename argument required");
    };
    let search_path = if shell.options.has(SOURCEPATH) { shell.search_path() } else { Rc::default() };
    let mut candidates = search_path.split_str(":").filter(|directory| !directory.is_empty() && !name.contains(&b'/'));
    let found = candidates.find_map(|directory| {
        let path = BString::from([directory, b"/", name].concat());
        fs::stat(&shell.path(&path)).is_ok_and(|found| found.kind == FileKind::File).then_some(path)
    });
    let path = found.unwrap_or_else(|| name.clone());
    let script = shell.read_script(&path).await.map_err(|message| {
        shell.complain(message);
        if shell.options.has(POSIX) { Flow::Exit(1) } else { Flow::Failed(1) }
    })?;
    let given: Rc<VecDeque<Text>> = Rc::new(arguments.iter().cloned().map(text).collect());
    let outer = (!arguments.is_empty()).then(|| std::mem::replace(&mut shell.arguments, Rc::clone(&given)));
    let hides_debug = !shell.options.has(FUNCTRACE) && shell.traps.contains_key(&signals::DEBUG);
    let suspended = hides_debug.then(|| Rc::make_mut(&mut shell.traps).remove_entry(&signals::DEBUG)).flatten();
    shell.frames.push(Frame { name: text("source"), source: text(path), call_line: shell.line.max(1) });
    shell.trace_level += 1;
    let result = shell.run_source(&script, 1).await;
    shell.trace_level -= 1;
    shell.line = shell.frames.pop().map_or(shell.line, |frame| frame.call_line);
    shell.resume_traps(suspended.into_iter().collect());
    // Outside a function, what the file has put in place with `set` stays.
    let is_own = |argument| given.iter().any(|own| Rc::ptr_eq(own, argument));
    if let Some(outer) =
        outer.filter(|_| shell.variables.function_level().is_some() || shell.arguments.back().is_none_or(is_own))
    {
        shell.arguments = outer;
    }
    shell.finish_call(result).await
}

pub async fn exec(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "cla:")?;
    let Some(name) = flags.operands.first() else {
        shell.own.keeps_redirects = true;
        if !shell.own.substitutions.is_empty() {
            shell.own.kept_substitution = shell.last_job;
        }
        return Ok(0);
    };
    let Ok((path, _)) = shell.run.locate(name, &shell.search_path(), &shell.cwd) else {
        let status = shell.run_program(flags.operands).await?;
        return if shell.options.has(EXECFAIL) { Ok(status) } else { Err(Flow::Exit(status)) };
    };
    shell.traps = Rc::default();
    shell.publish_traps();
    let process = if flags.has(b'c') { shell.process_with(Rc::default()) } else { shell.process() };
    let mut argv = flags.operands.to_vec();
    argv[0] = flags.value(b'a').unwrap_or(name).into();
    Err(Flow::Exit(shell.start_at(&path, argv, process).await))
}

pub fn let_(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    if operands(argv).is_empty() {
        return shell.fail(1, "let: expression expected");
    }
    operands(argv).iter().try_fold(0, |_, expression| Ok(u8::from(shell.arithmetic(expression)? == 0)))
}

pub fn caller(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let depth = match operands(argv).first() {
        Some(depth) => match depth.to_str_lossy().parse::<usize>() {
            Ok(depth) => Some(depth),
            Err(_) => return misuse(shell, &argv[0], format_args!("{depth}: invalid number")),
        },
        None => None,
    };
    let mut frames = shell.frames.iter().rev().skip(depth.unwrap_or(0));
    let line = match (frames.next(), frames.next(), depth) {
        (Some(frame), Some(outer), Some(_)) => format!("{} {} {}", frame.call_line, outer.name, outer.source),
        (Some(frame), Some(outer), None) => format!("{} {}", frame.call_line, outer.source),
        (Some(frame), None, None) => format!("{} NULL", frame.call_line),
        _ => return Ok(1),
    };
    shell.print_line(line);
    Ok(0)
}

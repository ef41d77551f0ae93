//! `wait`, `jobs`, `kill` and `disown`.

use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::flags::{Flags, misuse};
use super::integer;
use crate::interpreter::{Interpreter, Result};
use crate::state::{Control, Job, signals};
use crate::syntax::print;

fn command_text(job: &Job) -> BString {
    job.chain.as_deref().map_or_else(|| "coproc".into(), print::chain)
}

/// The number of the job that `%…` or a process number names.
fn job_number(shell: &Interpreter, name: &[u8]) -> Option<u32> {
    let mut jobs = shell.own.jobs.visible().iter().rev();
    let found = match name {
        b"%" | b"%%" | b"%+" => jobs.next(),
        b"%-" => jobs.clone().nth(1).or(jobs.next()),
        [b'%', b'?', text @ ..] => jobs.find(|(_, job)| command_text(job).contains_str(text)),
        [b'%', text @ ..] => match integer(text) {
            Some(wanted) => jobs.find(|(number, _)| i64::from(**number) == wanted),
            None => jobs.find(|(_, job)| command_text(job).starts_with(text)),
        },
        _ => integer(name).and_then(|pid| jobs.find(|(_, job)| i64::from(job.control.pid) == pid)),
    };
    found.map(|(number, _)| *number)
}

/// The child that `wait` is asked about.
fn child(shell: &mut Interpreter, name: &BString) -> Result<Rc<Control>> {
    let jobs = &shell.own.jobs;
    let listed = job_number(shell, name).and_then(|number| Some(&jobs.table.get(&number)?.control));
    match (listed.or_else(|| jobs.unlisted.get(&u32::try_from(integer(name)?).ok()?)), integer(name)) {
        (Some(control), _) => Ok(control.clone()),
        (None, Some(pid)) => shell.fail(127, format_args!("wait: pid {pid} is not a child of this shell")),
        (None, None) if name.starts_with(b"%") => shell.fail(127, format_args!("wait: {name}: no such job")),
        (None, None) => shell.fail(1, format_args!("wait: `{name}': not a pid or valid job spec")),
    }
}

/// Waits until one of `children` has ended, and takes it off the table. A trapped signal ends the builtin.
async fn first_of(shell: &mut Interpreter, children: &[Rc<Control>]) -> Result<(u32, u8)> {
    let own = shell.own.control.clone();
    let check = || match children.iter().find_map(|child| Some((child, child.status.get()?))) {
        Some(found) => Some(Ok(found)),
        None => {
            Some(own.pending.get()).filter(|pending| *pending != 0).map(|pending| Err(pending.trailing_zeros() as u8))
        }
    };
    let (child, status) =
        shell.run.until(check).await.map_err(|signal| crate::interpreter::Flow::Failed(128 + signal))?;
    if let Some(number) =
        shell.own.jobs.table.iter().find(|(_, job)| job.control.pid == child.pid).map(|(number, _)| *number)
    {
        shell.own.jobs.retire(number);
    }
    Ok((child.pid, status))
}

pub async fn wait(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "fnp:")?;
    let all = |shell: &Interpreter| shell.own.jobs.table.values().map(|job| job.control.clone()).collect::<Vec<_>>();
    let (mut pid, mut status) = (None, 0);
    if flags.has(b'n') {
        let named = flags.operands.iter().filter_map(|name| child(shell, name).ok()).collect();
        let children = if flags.operands.is_empty() { all(shell) } else { named };
        if children.is_empty() {
            return Ok(127);
        }
        (pid, status) = first_of(shell, &children).await.map(|(pid, status)| (Some(pid), status))?;
    } else if flags.operands.is_empty() {
        let is_closed = shell.own.substitutions.is_empty() && shell.own.kept_substitution != shell.last_job;
        let substitution = shell.last_job.filter(|_| is_closed).and_then(|pid| shell.own.jobs.unlisted.get(&pid));
        for child in substitution.cloned().into_iter().chain(all(shell)) {
            first_of(shell, &[child]).await?;
        }
        shell.own.jobs.unlisted.retain(|_, control| control.status.get().is_none());
    } else {
        for name in flags.operands {
            (pid, status) = match child(shell, name) {
                Ok(child) => first_of(shell, &[child]).await.map(|(pid, status)| (Some(pid), status))?,
                Err(_) => (None, if integer(name).is_some() || name.starts_with(b"%") { 127 } else { 1 }),
            };
        }
    }
    if let Some((name, pid)) = flags.value(b'p').zip(pid) {
        shell.assign_reference("wait", name, pid.to_string().into())?;
    }
    Ok(status)
}

/// The jobs that the operands name, or else all.
fn chosen(shell: &mut Interpreter, command: &BString, names: &[BString]) -> Result<Vec<u32>> {
    if names.is_empty() {
        return Ok(shell.own.jobs.visible().keys().copied().collect());
    }
    let number = |name: &BString| {
        job_number(shell, name).map_or_else(|| shell.fail(1, format_args!("{command}: {name}: no such job")), Ok)
    };
    names.iter().map(number).collect()
}

pub fn jobs(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "lnprs")?;
    let latest: Vec<u32> = shell.own.jobs.visible().keys().rev().take(2).copied().collect();
    for number in chosen(shell, &argv[0], flags.operands)? {
        let Some(job) = shell.own.jobs.visible().get(&number).cloned() else { continue };
        let (pid, status) = (job.control.pid, job.control.status.get());
        if flags.has(b's') || (status.is_some() && (flags.has(b'r') || shell.own.jobs.table.is_empty())) {
            continue;
        }
        if flags.has(b'p') {
            shell.print_line(pid.to_string());
            continue;
        }
        let mark = latest.iter().position(|latest| *latest == number).map_or(' ', |place| ['+', '-'][place]);
        let (state, ending) = match status {
            None => ("Running".into(), " &"),
            Some(0) => ("Done".into(), ""),
            Some(status) if status == 128 + signals::TERM => ("Terminated".into(), ""),
            Some(status) => (format!("Exit {status}"), ""),
        };
        let pid = if flags.has(b'l') { format!("{pid:5}") } else { String::new() };
        shell.print_line(format!("[{number}]{mark} {pid} {state:24}{}{ending}", command_text(&job)));
        if status.is_some() {
            shell.own.jobs.retire(number);
        }
    }
    Ok(0)
}

pub fn disown(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let flags = Flags::parse(shell, argv, "ahr")?;
    let current = ["%+".into()];
    let is_current = flags.operands.is_empty() && !flags.has(b'a') && !flags.has(b'r');
    for number in chosen(shell, &argv[0], if is_current { &current } else { flags.operands })? {
        if !flags.has(b'h') {
            Rc::make_mut(&mut shell.own.jobs.table).remove(&number);
        }
    }
    Ok(0)
}

pub fn no_job_control(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    shell.fail(1, format_args!("{}: no job control", argv[0]))
}

fn list_signals(shell: &mut Interpreter, names: &[BString]) -> Result<u8> {
    if names.is_empty() {
        shell.print(signals::table());
    }
    for name in names {
        let number = integer(name).map(|number| if number > 128 { number - 128 } else { number });
        let line = match number {
            Some(number) => {
                signals::parse(number.to_string().as_bytes()).map(|signal| signals::short_name(signal).to_owned())
            }
            None => signals::parse(name).map(|signal| signal.to_string()),
        };
        let Some(line) = line else { return shell.fail(1, format_args!("kill: {name}: invalid signal specification")) };
        shell.print_line(line);
    }
    Ok(0)
}

pub async fn kill(shell: &mut Interpreter, argv: &[BString]) -> Result<u8> {
    let (name, targets) = match &argv[1..] {
        [flag, names @ ..] if flag == "-l" || flag == "-L" => return list_signals(shell, names),
        [flag, name, targets @ ..] if flag == "-s" || flag == "-n" => (&name[..], targets),
        [flag, targets @ ..] if flag.starts_with(b"-") && flag != "--" => (&flag[1..], targets),
        targets => (&b"TERM"[..], targets),
    };
    let Some(signal) = signals::parse(name).filter(|signal| *signal <= signals::LAST) else {
        return shell.fail(1, format_args!("kill: {}: invalid signal specification", name.as_bstr()));
    };
    if signals::suspends(signal) {
        return shell.fail(1, format_args!("kill: {}: jobs cannot be suspended here", signals::name(signal)));
    }
    let targets = targets.strip_prefix(&["--".into()]).unwrap_or(targets);
    if targets.is_empty() {
        return misuse(shell, &argv[0], "a process or a job is required");
    }
    // A job that has just been started gets to set its traps, and one that is signalled gets to end.
    sandkeep_runtime::yield_now().await;
    let mut any_reached = false;
    for target in targets {
        let job = job_number(shell, target).and_then(|number| shell.own.jobs.visible().get(&number));
        let pid = job.map(|job| job.control.pid).or_else(|| u32::try_from(integer(target)?.unsigned_abs()).ok());
        let reached = if pid == Some(0) {
            shell.run.all()
        } else {
            pid.and_then(|pid| shell.run.find(pid)).into_iter().collect()
        };
        reached.iter().for_each(|control| control.signal(signal));
        any_reached |= !reached.is_empty();
        match pid {
            Some(pid) if reached.is_empty() => shell.complain(format_args!("kill: ({pid}) - No such process")),
            None if target.starts_with(b"%") => shell.complain(format_args!("kill: {target}: no such job")),
            None => shell.complain(format_args!("kill: {target}: arguments must be process or job IDs")),
            Some(_) => {}
        }
    }
    shell.run.notify();
    sandkeep_runtime::yield_now().await;
    Ok(u8::from(!any_reached))
}

//! `find`

mod action;
mod expression;
mod primary;
mod printf;
mod test;

use sandkeep_command::{Command, Context, Result, Syntax};

use self::expression::{Instruction, Program};
use crate::node::Node;
use crate::report::operands;
use crate::walk::{Follow, Visit, Walk};

pub const FIND: Command =
    Command::new("find", "[-H|-L|-P] [PATH]... [EXPRESSION]", "Search for files", |cx| Box::pin(run(cx)))
        .syntax(Syntax::Raw)
        .flags(&[
            ("( ) ! -not -a -o ,", "combine tests and actions"),
            ("-maxdepth -mindepth -depth", "which levels to visit, and in which order"),
            ("-name -iname -path -ipath -lname", "match a glob"),
            ("-regex -iregex -regextype", "match the whole path with a regular expression"),
            ("-type -xtype -empty -size -perm", "test the kind, the size or the mode"),
            ("-mtime -mmin -newer -newermt", "test the time of the last change"),
            ("-links -inum -samefile -user -group", "test the identity or the owner"),
            ("-readable -writable -executable", "test what can be done with it"),
            ("-print -print0 -printf -ls", "print; with f after the dash, to a file"),
            ("-exec -execdir -ok", "run a command, which ends in ; or in {} +"),
            ("-delete -prune -quit", "remove it, do not enter it, or stop"),
        ]);

/// What an expression makes of the walk.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    Continue,
    Prune,
    Quit,
}

async fn run(cx: &Context) -> Result {
    let arguments = operands(cx);
    let (mut rest, mut follow) = (&arguments[..], Follow::Never);
    while let Some((first, tail)) = rest.split_first() {
        match first.as_str() {
            "-P" => follow = Follow::Never,
            "-H" => follow = Follow::Operands,
            "-L" => follow = Follow::Always,
            "--" | "-O0" | "-O1" | "-O2" | "-O3" => {}
            _ => break,
        }
        rest = tail;
    }
    let is_path = |word: &&String| !((word.starts_with('-') && word.len() > 1) || *word == "(" || *word == "!");
    let (starts, expression) = rest.split_at(rest.iter().take_while(is_path).count());
    let program = Program::parse(cx, expression, follow)?;
    for start in starts.iter().map(String::as_str).chain(starts.is_empty().then_some(".")) {
        if search(cx, &program, start).await? == Course::Quit {
            break;
        }
    }
    for instruction in &program.code {
        if let Instruction::Act(action) = instruction {
            action.finish(cx).await?;
        }
    }
    Ok(())
}

async fn search(cx: &Context, program: &Program, start: &str) -> Result<Course> {
    let mut walk = Walk::new(cx, start, program.follow);
    while let Some(visit) = walk.next().await {
        let node = match visit {
            Visit::Enter(node) if node.depth >= program.max_depth => {
                walk.skip();
                node
            }
            Visit::Enter(node) if !(program.contents_first && node.is_directory()) => node,
            Visit::Leave(node) if program.contents_first => node,
            Visit::Failed(shown, errno) => {
                cx.fail(format!("'{shown}': {errno}")).await;
                continue;
            }
            _ => continue,
        };
        if node.depth >= program.min_depth {
            match evaluate(cx, program, &node, start).await? {
                Course::Continue => {}
                Course::Prune => walk.skip(),
                Course::Quit => return Ok(Course::Quit),
            }
        }
    }
    Ok(Course::Continue)
}

async fn evaluate(cx: &Context, program: &Program, node: &Node, start: &str) -> Result<Course> {
    let (mut next, mut value, mut course) = (0, true, Course::Continue);
    sandkeep_runtime::spend(program.code.len()).await;
    while let Some(instruction) = program.code.get(next) {
        next += 1;
        match instruction {
            Instruction::Test(test) => value = test.holds(node),
            Instruction::Act(action) => value = action.run(cx, node, start, &program.clock).await?,
            Instruction::Not => value = !value,
            Instruction::JumpIf(wanted, target) if value == *wanted => next = *target,
            Instruction::JumpIf(..) => {}
            Instruction::Prune => (value, course) = (true, Course::Prune),
            Instruction::Quit => return Ok(Course::Quit),
        }
    }
    Ok(course)
}

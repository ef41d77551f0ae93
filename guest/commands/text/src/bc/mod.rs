//! `bc`. Each complete line is compiled to instructions and run before the next is read.

mod compiler;
mod decimal;
mod instruction;
mod lexer;
mod library;
mod machine;
mod printer;

use std::fmt::Display;

use sandkeep_command::{Command, Context, Reader, Result};

use compiler::{Problem, Unit};
use lexer::Lexer;
use machine::{Flow, Machine};

pub const BC: Command =
    Command::new("bc", "[OPTION]... [FILE]...", "Calculate with numbers of any precision", |cx| Box::pin(run(cx)))
        .flags(&[
            ("-l, --mathlib", "define s, c, a, l, e and j, and set scale to 20"),
            ("-q, --quiet", "print no welcome, as is the default"),
        ]);

async fn run(cx: &Context) -> Result {
    let mut machine = Machine::new(cx);
    for name in &cx.args.operands {
        let mut file = cx.open(name).map_err(|_| format!("File {name} is unavailable."))?;
        if interpret(cx, &mut machine, Some(&mut file), name).await? == Flow::Halt {
            return Ok(());
        }
    }
    interpret(cx, &mut machine, None, "(standard_in)").await.map(drop)
}

/// Runs a file, or standard input. An error costs only the line that it is in.
async fn interpret(
    cx: &Context,
    machine: &mut Machine<'_>,
    mut file: Option<&mut Reader>,
    name: impl Display,
) -> Result<Flow> {
    let (mut lexer, mut line_number) = (Lexer::default(), 0);
    while let Some(line) = file.as_deref_mut().unwrap_or(&mut machine.stdin).line(b'\n').await? {
        line_number += 1;
        lexer.feed(line);
        sandkeep_runtime::tick().await;
        if !lexer.may_be_complete() {
            continue;
        }
        match compiler::compile(lexer.tokens()) {
            Ok(Unit { definitions, code }) => {
                machine.define(definitions);
                if machine.run(code).await? == Flow::Halt {
                    return Ok(Flow::Halt);
                }
            }
            Err(Problem::Incomplete) => continue,
            Err(Problem::Quit) => return Ok(Flow::Halt),
            Err(Problem::Invalid(message)) => cx.write_error(format!("{name} {line_number}: {message}\n")).await,
        }
        lexer = Lexer::default();
    }
    if !lexer.is_empty() {
        cx.write_error(format!(
            "{name} {line_number}: syntax error: the input ends early, or lacks its last newline\n"
        ))
        .await;
    }
    Ok(Flow::Continue)
}

//! The awk command: POSIX awk with gawk's common extensions.
//!
//! A program is parsed (`syntax`), compiled (`compile`) to instructions (`bytecode`), and run (`machine`).

#![forbid(unsafe_code)]

mod array;
mod builtin;
mod bytecode;
mod command_line;
mod compile;
mod fault;
mod format;
mod machine;
mod number;
mod patterns;
mod record;
mod source;
mod splitter;
mod syntax;
mod text;
mod value;

use sandkeep_command::{Command, Syntax};

/// The version of gawk whose behaviour this follows.
const VERSION: &str = "5.4.1";

const USAGE: &str = "[OPTION]... PROGRAM [FILE | NAME=VALUE]...";

const fn awk(name: &'static str) -> Command {
    Command::new(name, USAGE, "Run an awk program on each record", |cx| Box::pin(command_line::run(cx)))
        .flags(command_line::FLAGS)
        .syntax(Syntax::FlagsFirst)
        .failure_status(2)
}

/// Every command of this crate.
pub static COMMANDS: &[Command] = &[awk("awk"), awk("gawk"), awk("mawk"), awk("nawk")];

//! A bash interpreter whose every wait is an `await`.
//!
//! `syntax` parses a script to a tree, `execute` walks it, and `expand` turns its words into arguments. A subshell is a
//! copy of the `interpreter`, which shares its `state` until either side writes. A name is a function, one of the
//! `builtins`, or a program that `launch` finds: a [`sandkeep_command::Command`] or a script.

#![forbid(unsafe_code)]

mod arithmetic;
mod builtins;
mod commands;
mod escapes;
mod execute;
mod expand;
mod interpreter;
mod launch;
mod portable;
mod quoting;
mod shell;
mod state;
mod syntax;
mod tool;

pub use shell::Shell;

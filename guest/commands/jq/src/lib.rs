//! The commands jq and yq.
//!
//! `jaq-core` compiles and runs filters. All that it leaves to its user follows jq 1.8: the values (`value`), their
//! text (`json`) and the builtins (`builtins`). `language` turns a filter into jaq's terms, and `machine` joins the two.

#![forbid(unsafe_code)]

mod builtins;
mod formula;
mod inputs;
mod json;
mod language;
mod machine;
mod options;
mod run;
mod value;
mod yq;

use sandkeep_command::{Command, Syntax};

const JQ: Command =
    Command::new("jq", "[OPTION]... FILTER [FILE]...", "Transform JSON with a filter", |cx| Box::pin(run::run(cx)))
        .flags(options::FLAGS)
        .syntax(Syntax::Raw)
        .failure_status(2);

/// Every command of this crate.
pub static COMMANDS: &[Command] = &[JQ, yq::YQ];

/// Parses the builtins that are written in jq, which the first run would otherwise do.
pub fn prepare() {
    language::Library::get();
}

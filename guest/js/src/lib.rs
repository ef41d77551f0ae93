//! JavaScript and TypeScript, on QuickJS.
//!
//! A script is reshaped into a function (`source`) and called in the sandbox's one lasting `realm`. A `run` holds what
//! it waits for, and hands out events until its work has drained. The globals and modules that it sees are JavaScript
//! files (`modules`), over a few Rust functions each (`natives`).

mod collation;
mod dates;
mod errors;
mod event_loop;
mod json;
mod modules;
mod natives;
mod node;
mod quickjs;
mod random;
mod realm;
mod run;
mod script;
mod source;
mod state;
mod streams;
mod toolbox;
mod values;

use futures_lite::future::BoxedLocal;
use sandkeep_command::{Command, Process};
use sandkeep_runtime::protocol::{Outcome, Setup};

pub use state::{export, import};

/// The shell commands that run JavaScript.
pub static COMMANDS: &[Command] = &[node::NODE];

/// Does at build time what would otherwise be done on first use: compiles the built-in modules, and makes the realm.
pub fn initialize() {
    modules::compile_all();
    realm::Realm::main().preload();
}

/// Says which tools there are.
pub fn configure(setup: &Setup) {
    toolbox::configure(setup);
}

/// Runs a script until its work has drained. Dropping the future ends all that the script has started.
pub fn run(source: String, process: Process) -> BoxedLocal<Outcome> {
    Box::pin(script::run(source, process))
}

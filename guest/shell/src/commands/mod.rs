//! The programs whose job is to launch others.

mod env;
mod passthrough;
mod time;
mod timeout;
mod xargs;

use sandkeep_command::Command;

/// Every command of this module.
pub const COMMANDS: &[Command] = &[
    env::ENV,
    env::PRINTENV,
    passthrough::NICE,
    passthrough::NOHUP,
    passthrough::STDBUF,
    time::TIME,
    timeout::TIMEOUT,
    xargs::XARGS,
];

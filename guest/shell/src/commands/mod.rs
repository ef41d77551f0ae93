//! The programs whose job is to launch others, and `attach`.

mod attach;
mod env;
mod passthrough;
mod time;
mod timeout;
mod xargs;

use sandkeep_command::Command;

/// Every command of this module.
pub static COMMANDS: &[Command] = &[
    attach::ATTACH,
    env::ENV,
    env::PRINTENV,
    passthrough::NICE,
    passthrough::NOHUP,
    passthrough::STDBUF,
    time::TIME,
    timeout::TIMEOUT,
    xargs::XARGS,
];

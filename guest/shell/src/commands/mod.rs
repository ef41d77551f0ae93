//! The programs whose job is to launch others.

mod env;
mod time;
mod timeout;
mod xargs;

use sandkeep_command::Command;

/// Every command of this module.
pub const COMMANDS: &[Command] = &[env::ENV, env::PRINTENV, time::TIME, timeout::TIMEOUT, xargs::XARGS];

//! The programs whose job is to launch others.

mod env;
mod timeout;
mod xargs;

use sandkeep_command::Command;

/// Every command of this module.
pub const COMMANDS: &[Command] = &[env::ENV, env::PRINTENV, timeout::TIMEOUT, xargs::XARGS];

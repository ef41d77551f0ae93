//! The awk command.

#![forbid(unsafe_code)]

use sandkeep_command::Command;

/// Every command of this crate.
pub const COMMANDS: &[Command] = &[];

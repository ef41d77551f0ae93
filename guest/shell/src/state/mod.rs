//! What a shell knows: variables, options, traps and jobs.

mod access;
mod dynamic;
pub mod options;
mod processes;
pub mod signals;
mod table;
mod variables;

pub use access::{Key, MAX_REFERENCES, Place};
pub use dynamic::{DYNAMIC_NAMES, Random};
pub use processes::{Control, Job, Jobs, Run};
pub use table::Table;
pub use variables::{Attributes, ScopeKind, Text, Value, Variable, Variables, text};

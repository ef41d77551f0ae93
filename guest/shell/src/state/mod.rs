//! What a shell knows: variables, options, signals and jobs.

mod access;
mod dynamic;
pub mod options;
mod processes;
pub mod signals;
mod table;
mod value;
mod variables;

pub use access::{Key, MAX_REFERENCES, Place};
pub use dynamic::{DYNAMIC_NAMES, Random};
pub use processes::{Control, Job, Jobs, Run};
pub use table::Table;
pub use value::{Text, Value, text};
pub use variables::{Attributes, ScopeKind, Variable, Variables};

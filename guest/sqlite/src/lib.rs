//! SQLite, over the sandbox's files, for `node:sqlite` and the `sqlite3` command.
//!
//! A connection may outlive its run. Statements poll, and fail with `SQLITE_INTERRUPT` once the run must end. A
//! database's file changes only by whole transactions, wherever the run is cut off: see `vfs`.
//!
//! SQLite is built for one thread, as the guest has. Outside WebAssembly, only one thread of a process may use it.

#![allow(unsafe_code, reason = "SQLite is C")]

mod connection;
mod error;
mod functions;
mod local_time;
mod series;
mod statement;
mod value;
mod vfs;

pub use connection::{Connection, Options, is_complete, is_keyword, version};
pub use error::{Error, Result};
pub use functions::{Call, Function, Phase, with_functions};
pub use statement::{Column, Row, Statement};
pub use value::Value;

//! Reads xlsx, xls and ods, for the `xlsx` module and the `xlsx2csv` command.

#![forbid(unsafe_code)]

mod command;
mod dates;
mod open_document;
mod package;
mod sheet;
mod workbook;

pub use package::pack;
pub use sheet::{Area, Cell, Sheet, Value};
pub use ssfmt::{FormatOptions, NumberFormat};
pub use workbook::Workbook;

/// The commands of this crate.
pub static COMMANDS: &[sandkeep_command::Command] = &[command::XLSX2CSV];

/// A failure is a message for the script.
pub type Result<T> = std::result::Result<T, String>;

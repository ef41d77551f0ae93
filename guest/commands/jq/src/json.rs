//! JSON text.

mod assembler;
mod reader;
mod strings;
mod writer;

pub use reader::{Dialect, JsonReader, parse_all, parse_one};
pub use strings::unescape;
pub use writer::{Palette, Printer, Style, beginning};

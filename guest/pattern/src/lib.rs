//! Regular expressions and globs, on bytes that are mostly UTF-8.
//!
//! ```
//! use sandkeep_pattern::{Flavor, Glob, GlobOptions, Regex};
//!
//! let regex = Regex::new(b"(ab|abcd)e?", Flavor::Extended).unwrap();
//! assert_eq!(regex.find_at(b"xabcd", 0), Some(1..5));
//! assert_eq!(regex.captures_at(b"xabe", 0).unwrap().get(1), Some(1..3));
//!
//! let glob = Glob::new(b"*/", GlobOptions::default());
//! assert_eq!(glob.longest_prefix(b"a/b/c"), Some(4));
//! ```
//!
//! A search that can take more than linear time polls. Once the run must end it finds nothing, and the caller's next
//! tick does not return.

#![forbid(unsafe_code)]

mod character;
mod glob;
mod regex;
mod set;

pub use character::character_length;
pub use glob::{Glob, GlobOptions};
pub use regex::{Captures, Error, Extent, Flavor, Newlines, Options, Regex, RustSyntax};

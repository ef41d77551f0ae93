//! Reading, writing and editing YAML, for `yq` and for JavaScript.
//!
//! `saphyr-parser` turns text into events. [`read`] makes a tree of them, [`write`] makes text of a tree, and
//! [`Stream::revise`] changes only those parts of a document's text in which a new tree differs, so that comments stay.

#![forbid(unsafe_code)]

mod node;
mod outline;
mod read;
mod revise;
mod scalar;
mod write;

pub use node::{Content, Entry, Kind, MAX_DEPTH, Node};
pub use read::{Document, Error, Rules, Stream, read};
pub use write::{Flavor, Layout, write};

//! The tests of `find`.

use std::cmp::Ordering;

use sandkeep_pattern::{Glob, Regex};
use sandkeep_runtime::fs;

use crate::node::{Node, is_empty_directory};

pub enum Test {
    Constant(bool),
    Name(Glob),
    Path(Glob),
    Target(Glob),
    Regex(Regex),
    /// Any of these letters.
    Type(String),
    /// As `Type`, but following links or not, whichever the walk does not.
    OtherType(String, bool),
    Empty,
    /// Compares with a count of units of so many bytes, rounded up.
    Size(Ordering, u64, u64),
    Links(Ordering, u64),
    Inode(Ordering, u64),
    /// All of the bits after `-`, any after `/`, or else exactly these.
    Mode(Option<char>, u32),
    /// After the first time, and not after the second.
    Changed(i64, i64),
    Writable,
    Executable,
}

impl Test {
    pub fn holds(&self, node: &Node) -> bool {
        let metadata = &node.metadata;
        match self {
            Self::Constant(value) => *value,
            Self::Name(glob) => glob.is_match(node.name().as_bytes()),
            Self::Path(glob) => glob.is_match(node.shown.as_bytes()),
            Self::Target(glob) => node.target().is_some_and(|target| glob.is_match(target.as_bytes())),
            Self::Regex(regex) => regex.is_match(node.shown.as_bytes()),
            Self::Type(letters) => letters.contains(node.type_letter()),
            Self::OtherType(letters, true) => {
                letters.contains(node.followed().map_or('l', |behind| behind.type_letter()))
            }
            Self::OtherType(letters, false) => {
                letters.contains(fs::read_link(&node.path).map_or(node.type_letter(), |_| 'l'))
            }
            Self::Empty if node.is_directory() => is_empty_directory(&node.path),
            Self::Empty => node.type_letter() == 'f' && metadata.size == 0,
            Self::Size(ordering, count, unit_bytes) => metadata.size.div_ceil(*unit_bytes).cmp(count) == *ordering,
            Self::Links(ordering, count) => u64::from(metadata.links).cmp(count) == *ordering,
            Self::Inode(ordering, number) => metadata.inode.cmp(number) == *ordering,
            Self::Mode(Some('-'), bits) => node.permissions() & bits == *bits,
            Self::Mode(Some(_), bits) => node.permissions() & bits != 0 || *bits == 0,
            Self::Mode(None, bits) => node.permissions() == *bits,
            Self::Changed(after, until) => *after < metadata.modified_ms && metadata.modified_ms <= *until,
            Self::Writable => fs::check_writable(&node.path).is_ok(),
            Self::Executable => node.followed().is_ok_and(|behind| behind.permissions() & 0o111 != 0),
        }
    }
}

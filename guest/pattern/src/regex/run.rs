//! Searching for a run of characters from one set, such as `[0-9]+` or `[,$]`: the commonest pattern to replace or to
//! split at, and one whose matches are too short to repay a general engine's start.

use std::ops::Range;
use std::rc::Rc;

use super::tree::Node;
use crate::set::Set;

/// One member of a set or more.
pub(super) struct Run {
    set: Rc<Set>,
    max: u32,
}

impl Run {
    /// The run that a tree matches, if it is no more than that.
    pub fn of(tree: &Node) -> Option<Self> {
        match tree {
            Node::Set(set) => Some(Self { set: set.clone(), max: 1 }),
            Node::Repeat { body, min: 1, max, greedy: true } => Some(Self { set: body.as_set()?, max: *max }),
            _ => None,
        }
    }

    /// The first match that starts at `from` or later.
    #[inline]
    pub fn find(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let (table, mut start) = (self.set.first_bytes(), from);
        // An ASCII byte that can begin a member is one.
        let step = |at: usize| match *text.get(at)? {
            byte @ ..128 => table[usize::from(byte)].then_some(1),
            _ => self.set.step(&text[at..]),
        };
        let mut end = loop {
            start += text.get(start..)?.iter().position(|&byte| table[usize::from(byte)])?;
            match step(start) {
                Some(length) => break start + length,
                None => start += 1,
            }
        };
        for _ in 1..self.max {
            let Some(length) = step(end) else { break };
            end += length;
        }
        Some(start..end)
    }
}

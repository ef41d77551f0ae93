//! A depth-first walk in byte order, without recursion.

use sandkeep_command::Context;
use sandkeep_runtime::fs::{self, DirEntry};
use sandkeep_runtime::{Errno, spend};

use crate::node::Node;
use crate::path::join;
use crate::report::last_flag;

/// A request to the host costs about this many units of work.
const REQUEST_UNITS: usize = 8;

/// Which symbolic links to follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Follow {
    Never,
    Operands,
    Always,
}

impl Follow {
    /// What the last of `-P`, `-H` and `-L` says.
    pub fn from_flags(cx: &Context, default: Self) -> Self {
        match last_flag(cx, &["P", "H", "L"]) {
            "P" => Self::Never,
            "H" => Self::Operands,
            "L" => Self::Always,
            _ => default,
        }
    }
}

pub enum Visit {
    /// Any file; a directory before what it holds.
    Enter(Node),
    /// A directory after what it holds.
    Leave(Node),
    /// A path that cannot be looked at or listed. A link back to a directory that is being walked is `ELOOP`.
    Failed(String, Errno),
}

pub struct Walk {
    start: Option<Result<Node, (String, Errno)>>,
    /// The directories that have been entered, each with the entries still to visit once it has been listed.
    open: Vec<(Node, Option<std::vec::IntoIter<DirEntry>>)>,
    follow: Follow,
}

impl Walk {
    pub fn new(cx: &Context, operand: &str, follow: Follow) -> Self {
        let start = Node::new(cx, operand, false).map_err(|errno| (operand.to_owned(), errno));
        Self { start: Some(start), open: Vec::new(), follow }
    }

    /// Passes over what the node just entered holds. No `Leave` comes for it.
    pub fn skip(&mut self) {
        self.open.pop_if(|(_, entries)| entries.is_none());
    }

    pub async fn next(&mut self) -> Option<Visit> {
        spend(REQUEST_UNITS).await;
        let found = match self.start.take() {
            Some(start) => start,
            None => {
                let (directory, entries) = self.open.last_mut()?;
                if entries.is_none() {
                    match fs::read_dir(&directory.path) {
                        Ok(listed) => *entries = Some(listed.into_iter()),
                        Err(errno) => {
                            *entries = Some(Default::default());
                            return Some(Visit::Failed(directory.shown.clone(), errno));
                        }
                    }
                }
                let Some(entry) = entries.as_mut()?.next() else { return Some(Visit::Leave(self.open.pop()?.0)) };
                directory.child(&entry.name).map_err(|errno| (join(&directory.shown, &entry.name), errno))
            }
        };
        Some(found.map_or_else(|(shown, errno)| Visit::Failed(shown, errno), |node| self.enter(node)))
    }

    fn enter(&mut self, mut node: Node) -> Visit {
        if self.follow == Follow::Always || (self.follow == Follow::Operands && node.depth == 0) {
            node = match node.followed() {
                Ok(target) if !self.open.iter().any(|(open, _)| open.is_same_file(&target)) => target,
                Ok(_) | Err(Errno::Loop) => return Visit::Failed(node.shown, Errno::Loop),
                Err(_) => node,
            };
        }
        if node.is_directory() {
            self.open.push((node.clone(), None));
        }
        Visit::Enter(node)
    }
}

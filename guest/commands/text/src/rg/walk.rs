//! The files that `rg` searches, in the order of their paths.

use std::rc::Rc;

use bstr::BString;
use sandkeep_command::{Context, Result, bail, choose};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, FileKind};

use super::selection::{Directory, Selection};
use crate::operands;

/// A file to search.
pub struct Found {
    pub name: String,
    /// Whether it was named on the command line, and so is searched whatever it is.
    pub is_operand: bool,
}

/// A path that is still to be visited.
struct Pending {
    name: String,
    depth: usize,
    is_directory: bool,
    parent: Option<Rc<Directory>>,
}

pub struct Walk<'a> {
    cx: &'a Context,
    selection: Selection,
    /// The next comes last.
    pending: Vec<Pending>,
    /// The inodes of the directories above the path last visited, if links are followed.
    ancestors: Vec<u64>,
    max_depth: usize,
    max_bytes: Option<u64>,
    /// Whether the working directory is searched for want of operands; names then lack the `./`.
    is_implicit: bool,
    has_many_files: bool,
    /// Whether all files must be found and put in another order first, and whether that is by time.
    reorders: Option<bool>,
}

impl<'a> Walk<'a> {
    pub fn new(cx: &'a Context, operands: Vec<BString>, selection: Selection) -> Result<Self> {
        let is_implicit = operands.is_empty();
        let names = operands.iter().rev().map(ToString::to_string).chain(is_implicit.then(|| ".".into()));
        let is_directory = |name: &str| fs::stat(&cx.path(name)).is_ok_and(|found| found.kind == FileKind::Directory);
        let pending: Vec<_> =
            names.map(|name| Pending { is_directory: is_directory(&name), name, depth: 0, parent: None }).collect();
        let max_bytes = match cx.args.value("max-filesize") {
            Some(text) if let Some(bytes) = operands::size(text) => Some(bytes),
            Some(text) => bail!("invalid size: '{text}'"),
            None => None,
        };
        let mut reorders = None;
        if let Some(given) = cx.args.last_of(&["sort", "sortr"]) {
            let key = choose("--sort", given.value.clone().unwrap_or_default(), &["path", "modified", "none"])?;
            reorders = (key == "modified" || given.name == "sortr").then_some(key == "modified");
        }
        Ok(Self {
            cx,
            selection,
            has_many_files: pending.len() > 1 || pending.iter().any(|operand| operand.is_directory),
            pending,
            ancestors: Vec::new(),
            max_depth: cx.args.number("d", "depth")?.unwrap_or(usize::MAX),
            max_bytes,
            is_implicit,
            reorders,
        })
    }

    pub fn is_implicit(&self) -> bool {
        self.is_implicit
    }

    /// Whether there is a directory or more than one operand, so that names are printed.
    pub fn has_many_files(&self) -> bool {
        self.has_many_files
    }

    pub async fn report(&self, message: String) {
        if self.cx.args.has("no-messages") { self.cx.set_status(2) } else { self.cx.fail(message).await }
    }

    pub async fn next(&mut self) -> Option<Found> {
        if let Some(is_by_time) = self.reorders.take() {
            let mut files = Vec::new();
            while let Some(file) = self.next_file().await {
                files.push(file);
            }
            if is_by_time {
                files.sort_by_cached_key(|file| {
                    fs::stat(&self.cx.path(&file.name)).map_or(0, |found| found.modified_ms)
                });
            }
            if self.cx.args.last_of(&["sort", "sortr"]).is_some_and(|given| given.name == "sort") {
                files.reverse();
            }
            self.pending = files;
        }
        self.next_file().await.map(|file| Found { name: file.name, is_operand: file.depth == 0 })
    }

    async fn next_file(&mut self) -> Option<Pending> {
        loop {
            sandkeep_runtime::tick().await;
            let next = self.pending.pop()?;
            if !next.is_directory {
                return Some(next);
            }
            if next.depth < self.max_depth
                && let Err(errno) = self.enter(&next).await
            {
                self.report(format!("{}: {errno}", next.name)).await;
            }
        }
    }

    async fn enter(&mut self, Pending { name, depth, parent, .. }: &Pending) -> std::result::Result<(), Errno> {
        let (path, parent) = match parent {
            Some(parent) => {
                (format!("{}/{}", parent.path, name.rsplit('/').next().unwrap_or(name)), Some(parent.clone()))
            }
            None => {
                let path = fs::real_path(&self.cx.path(name))?.trim_end_matches('/').to_owned();
                let above = self.selection.above(&path);
                (path, above)
            }
        };
        let follows = self.cx.args.has("L");
        if follows {
            let inode = fs::stat(&self.cx.path(name))?.inode;
            self.ancestors.truncate(*depth);
            if self.ancestors.contains(&inode) {
                return Err(Errno::Loop);
            }
            self.ancestors.push(inode);
        }
        let entries = fs::read_dir(&self.cx.path(name))?;
        let directory =
            self.selection.enter(parent, path, |wanted| entries.iter().any(|entry| entry.name == wanted), true);
        let prefix =
            if self.is_implicit && *depth == 0 { String::new() } else { format!("{}/", name.trim_end_matches('/')) };
        for entry in entries.into_iter().rev() {
            sandkeep_runtime::tick().await;
            let name = [prefix.as_str(), &entry.name].concat();
            let look = || fs::stat(&self.cx.path(&name));
            let kind = match entry.kind {
                FileKind::Symlink if follows => look().map_or(FileKind::File, |target| target.kind),
                FileKind::Symlink => continue,
                kind => kind,
            };
            let is_directory = kind == FileKind::Directory;
            if self.selection.takes(&directory, &entry.name, &name, is_directory)
                && (is_directory || self.max_bytes.is_none_or(|most| look().is_ok_and(|found| found.size <= most)))
            {
                self.pending.push(Pending { name, depth: depth + 1, is_directory, parent: Some(directory.clone()) });
            }
        }
        Ok(())
    }
}

//! Where a script may change things, and where folders are mounted.

use std::collections::BTreeSet;
use std::sync::Arc;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FileKind;

use crate::overlay::Origin;
use crate::resolve::{Follow, Step, check_path, end};
use crate::tree::{Body, Entry, ROOT};
use crate::{Actor, Options, Session, Vfs};

/// The names in a path of the options, with `.` and `..` taken as text.
pub(crate) fn names(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            name => names.push(name),
        }
    }
    names
}

fn names_of(steps: &[Step]) -> Vec<&str> {
    steps.iter().map(|step| step.name.as_str()).collect()
}

impl Options {
    /// The innermost mount that is at or above the path with these names.
    pub(crate) fn mount_around(&self, location: &[&str]) -> Option<&str> {
        let around = self.mounts.iter().map(String::as_str).filter(|mount| location.starts_with(&names(mount)));
        around.max_by_key(|mount| names(mount).len())
    }

    pub(crate) fn check(&self) -> Result<(), Errno> {
        let mut paths = self.writable.iter().chain(&self.mounts);
        paths.try_for_each(|path| if path.starts_with('/') { check_path(path) } else { Err(Errno::Invalid) })
    }

    fn allows(&self, location: &[&str]) -> bool {
        self.writable.iter().any(|root| location.starts_with(&names(root)))
    }
}

impl Vfs {
    /// Finds the files that have a name outside `writable` and could be changed through another name or a handle.
    /// A script cannot bring that about, but the owner and new rules can.
    pub(crate) fn seal(&mut self) {
        let reachable = |id| self.tree.inode(id).is_ok_and(|inode| inode.names > 1) || self.is_open(id);
        let (mut sealed, mut location) = (BTreeSet::new(), Vec::new());
        let mut pending = vec![(0, None, ROOT, FileKind::Directory)];
        while let Some((depth, name, id, kind)) = pending.pop() {
            location.truncate(depth);
            location.extend(name);
            if self.options.allows(&location) {
                continue;
            }
            if kind != FileKind::Directory && reachable(id) {
                sealed.insert(id);
            }
            pending.extend(self.tree.children(id).filter_map(|(name, entry)| match entry {
                Entry::Node(id, kind) => Some((location.len(), Some(name), id, kind)),
                Entry::Whiteout => None,
            }));
        }
        self.sealed = Arc::new(sealed);
    }
}

impl Session<'_> {
    /// Succeeds if the actor may change what the steps lead to: a file's content, or a directory's entries.
    pub fn check_writable(&self, steps: &[Step]) -> Result<(), Errno> {
        let sealed = end(steps).id().is_some_and(|id| self.vfs.sealed.contains(&id));
        let allowed = self.actor == Actor::Owner || (!sealed && self.vfs.options.allows(&names_of(steps)));
        if allowed { Ok(()) } else { Err(Errno::AccessDenied) }
    }

    /// Succeeds if the actor may take away the entry that the steps lead to. No mount point can go or move.
    pub fn check_removable(&self, steps: &[Step]) -> Result<(), Errno> {
        self.check_writable(steps.split_last().ok_or(Errno::Busy)?.1)?;
        let location = names_of(steps);
        let holds_mount = self.vfs.options.mounts.iter().any(|mount| names(mount).starts_with(&location));
        if holds_mount { Err(Errno::Busy) } else { Ok(()) }
    }

    /// Makes each host folder show through the directory at its path.
    pub fn attach_mounts(&mut self) -> Result<(), Errno> {
        let options = self.vfs.options.clone();
        let mut mounts: Vec<_> = options.mounts.iter().map(|mount| (names(mount), mount)).collect();
        mounts.sort();
        for (location, mount) in mounts {
            let path = format!("/{}", location.join("/"));
            self.make_dirs(&path)?;
            let steps = self.find(&path, Follow::Always)?;
            if names_of(&steps) != location {
                return Err(Errno::NotDirectory);
            }
            let id = self.lift(&steps)?;
            let origin = Origin { mount: mount.as_str().into(), path: "".into() };
            self.vfs.tree.update(id, |inode| inode.body = Body::Directory(Some(origin)))?;
        }
        Ok(())
    }
}

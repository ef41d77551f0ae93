//! Operations that create, move and remove names.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FileKind;

use crate::Session;
use crate::resolve::{Follow, Place, Resolved, Step, check_path, end};
use crate::tree::{Body, Entry, Id, Inode};

impl Session<'_> {
    /// Sets an entry of the directory that the steps lead to, and frees what thereby loses its last name.
    fn set_name(&mut self, directory: &[Step], name: &str, entry: Option<Entry>) -> Result<(), Errno> {
        let (parent, now_ms) = (self.lift(directory)?, self.now_ms());
        let old = self.vfs.tree.entry(parent, name);
        self.vfs.tree.set_entry(parent, name, entry)?;
        self.vfs.tree.update(parent, |inode| inode.modified_ms = now_ms)?;
        match old {
            Some(Entry::Node(id, _)) => self.vfs.release(id),
            _ => Ok(()),
        }
    }

    fn unlink(&mut self, steps: &[Step]) -> Result<(), Errno> {
        let (last, directory) = steps.split_last().ok_or(Errno::Busy)?;
        self.note_removal(steps)?;
        let on_host = last.place.id().is_none() || self.look_beneath(end(directory), &last.name)?.is_some();
        self.set_name(directory, &last.name, on_host.then_some(Entry::Whiteout))
    }

    /// The name that a new entry of this kind would get.
    fn free_name<'a>(&self, found: &'a Resolved, kind: FileKind) -> Result<&'a str, Errno> {
        let name = found.missing.as_deref().ok_or(Errno::Exists)?;
        if found.wants_directory && kind != FileKind::Directory {
            return Err(Errno::NotFound);
        }
        self.check_writable(&found.steps)?;
        Ok(name)
    }

    pub fn create(&mut self, found: &Resolved, body: Body) -> Result<Id, Errno> {
        let kind = body.kind();
        let (name, now_ms) = (self.free_name(found, kind)?, self.now_ms());
        let id = self.vfs.tree.add(body, now_ms);
        self.set_name(&found.steps, name, Some(Entry::Node(id, kind)))?;
        Ok(id)
    }

    pub fn make_dir(&mut self, path: &str) -> Result<(), Errno> {
        let found = self.resolve(path, Follow::Never)?;
        self.create(&found, Body::Directory(None)).map(drop)
    }

    pub fn make_dirs(&mut self, path: &str) -> Result<(), Errno> {
        check_path(path)?;
        if self.find(path, Follow::Always).is_err_and(|errno| errno == Errno::NotFound) {
            for length in path.match_indices('/').map(|(index, _)| index + 1).chain([path.len()]) {
                self.make_dir(&path[..length])
                    .or_else(|errno| if errno == Errno::Exists { Ok(()) } else { Err(errno) })?;
            }
        }
        if end(&self.find(path, Follow::Always)?).kind() == FileKind::Directory { Ok(()) } else { Err(Errno::Exists) }
    }

    pub fn symlink(&mut self, target: &str, path: &str) -> Result<(), Errno> {
        check_path(target)?;
        let found = self.resolve(path, Follow::Never)?;
        self.create(&found, Body::Symlink(target.into())).map(drop)
    }

    pub fn link(&mut self, existing: &str, path: &str) -> Result<(), Errno> {
        let source = self.find(existing, Follow::BeforeSlash)?;
        let found = self.resolve(path, Follow::Never)?;
        let (name, kind) = (self.free_name(&found, FileKind::File)?, end(&source).kind());
        if kind == FileKind::Directory {
            return Err(Errno::NotPermitted);
        }
        self.check_writable(&source)?;
        self.note_baseline(&source)?;
        let id = self.lift(&source)?;
        self.set_name(&found.steps, name, Some(Entry::Node(id, kind)))
    }

    pub fn remove_file(&mut self, path: &str) -> Result<(), Errno> {
        let steps = self.find(path, Follow::Never)?;
        if end(&steps).kind() == FileKind::Directory {
            return Err(Errno::IsDirectory);
        }
        self.check_removable(&steps)?;
        self.unlink(&steps)
    }

    /// The steps to an entry that is about to be taken away.
    fn find_removable(&mut self, path: &str) -> Result<Vec<Step>, Errno> {
        let found = self.resolve(path, Follow::Never)?;
        if found.ends_in_dots {
            return Err(if path.trim_end_matches('/').ends_with("..") { Errno::NotEmpty } else { Errno::Invalid });
        }
        let steps = found.existing()?;
        self.check_removable(&steps)?;
        Ok(steps)
    }

    fn check_empty(&mut self, directory: &Place) -> Result<(), Errno> {
        let filled = |id| self.vfs.tree.children(id).any(|(_, entry)| entry != Entry::Whiteout);
        if directory.id().is_some_and(filled) || !self.list(directory)?.is_empty() {
            return Err(Errno::NotEmpty);
        }
        Ok(())
    }

    pub fn remove_dir(&mut self, path: &str) -> Result<(), Errno> {
        let steps = self.find_removable(path)?;
        self.check_empty(end(&steps))?;
        self.unlink(&steps)
    }

    pub fn remove_all(&mut self, path: &str) -> Result<(), Errno> {
        let steps = self.find_removable(path)?;
        self.note_whole_folder(&steps)?;
        self.unlink(&steps)
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Result<(), Errno> {
        let (source, target) = (self.resolve(from, Follow::Never)?, self.resolve(to, Follow::Never)?);
        if source.ends_in_dots || target.ends_in_dots {
            return Err(Errno::Busy);
        }
        let source = source.existing()?;
        let kind = end(&source).kind();
        if target.wants_directory && kind != FileKind::Directory {
            return Err(Errno::NotDirectory);
        }
        let within =
            target.steps.len() >= source.len() && source.iter().zip(&target.steps).all(|(a, b)| a.name == b.name);
        let same_inode = end(&source).id().is_some_and(|id| end(&target.steps).id() == Some(id));
        if target.missing.is_none() && (same_inode || (within && target.steps.len() == source.len())) {
            return Ok(());
        }
        self.check_removable(&source)?;
        if within {
            return Err(Errno::Invalid);
        }
        let (directory, name) = match &target.missing {
            Some(name) => (&target.steps[..], name),
            None => {
                self.check_removable(&target.steps)?;
                let (old, directory) = target.steps.split_last().ok_or(Errno::Busy)?;
                match (kind, old.place.kind()) {
                    (FileKind::Directory, _) => self.check_empty(&old.place)?,
                    (_, FileKind::Directory) => return Err(Errno::IsDirectory),
                    _ => {}
                }
                (directory, &old.name)
            }
        };
        self.check_writable(directory)?;
        self.note_baseline(&target.steps)?;
        self.note_whole_folder(&source)?;
        let id = self.lift(&source)?;
        self.set_name(directory, name, Some(Entry::Node(id, kind)))?;
        self.unlink(&source)
    }

    /// Changes the attributes of what a path leads to.
    pub fn set_attributes(&mut self, path: &str, change: impl FnOnce(&mut Inode)) -> Result<(), Errno> {
        let steps = self.find(path, Follow::Always)?;
        self.check_writable(&steps)?;
        let id = self.lift(&steps)?;
        self.vfs.tree.update(id, change)
    }
}

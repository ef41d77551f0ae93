//! Inodes, the entries that name them, and what both cost.

use std::sync::Arc;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FileKind;

use crate::ENTRY_BYTES;
use crate::content::Content;
use crate::held::Held;
use crate::overlay::Origin;
use crate::shared_map::SharedMap;

/// An inode's key. None is used twice.
pub type Id = u64;

pub const ROOT: Id = 1;

#[derive(Clone, Debug)]
pub enum Body {
    File(Content),
    /// A file whose content is still the host's.
    MountedFile(Origin),
    /// A directory, and the host folder that shows through it.
    Directory(Option<Origin>),
    Symlink(Box<str>),
}

impl Body {
    pub fn kind(&self) -> FileKind {
        match self {
            Self::File(_) | Self::MountedFile(_) => FileKind::File,
            Self::Directory(_) => FileKind::Directory,
            Self::Symlink(_) => FileKind::Symlink,
        }
    }

    pub fn cost(&self) -> u64 {
        match self {
            Self::File(content) => content.len(),
            Self::MountedFile(origin) | Self::Directory(Some(origin)) => origin.path.len() as u64,
            Self::Directory(None) => 0,
            Self::Symlink(target) => target.len() as u64,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Inode {
    pub body: Body,
    pub mode: u32,
    pub modified_ms: i64,
    /// What `stat` reports. It is not the id where the inode began in a mount.
    pub number: u64,
    pub names: u32,
    pub subdirectories: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Node(Id, FileKind),
    /// Hides the host's entry of the same name.
    Whiteout,
}

#[derive(Clone, Debug)]
enum Undo {
    Inode(Id, Option<Arc<Inode>>),
    Entry(Id, Arc<str>, Option<Entry>),
}

/// The state to which a failed change returns.
pub struct Checkpoint {
    next_id: Id,
    pub used_bytes: u64,
}

/// Every change but [`Tree::edit_content`] is logged until it is committed or rolled back.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    inodes: SharedMap<Id, Arc<Inode>>,
    entries: SharedMap<(Id, Arc<str>), (Entry, Held)>,
    pub next_id: Id,
    used_bytes: u64,
    log: Vec<Undo>,
}

impl Tree {
    pub fn used_bytes(&self) -> u64 {
        self.used_bytes
    }

    pub fn inode(&self, id: Id) -> Result<&Inode, Errno> {
        self.inodes.get(|key| key.cmp(&id)).map(Arc::as_ref).ok_or(Errno::Io)
    }

    pub fn inodes(&self) -> impl Iterator<Item = (Id, &Inode)> {
        self.inodes.iter().map(|(id, inode)| (*id, inode.as_ref()))
    }

    pub fn entry(&self, parent: Id, name: &str) -> Option<Entry> {
        self.entries.get(|key| (key.0, &*key.1).cmp(&(parent, name))).map(|(entry, _)| *entry)
    }

    pub fn entries(&self) -> impl Iterator<Item = (Id, &str, Entry)> {
        self.entries.iter().map(|((parent, name), (entry, _))| (*parent, &**name, *entry))
    }

    /// A directory's entries in byte order.
    pub fn children(&self, parent: Id) -> impl Iterator<Item = (&str, Entry)> {
        (self.entries.iter_from(move |key| (key.0, &*key.1).cmp(&(parent, ""))))
            .take_while(move |(key, _)| key.0 == parent)
            .map(|((_, name), (entry, _))| (&**name, *entry))
    }

    fn swap_inode(&mut self, id: Id, inode: Option<Arc<Inode>>) -> Option<Arc<Inode>> {
        self.used_bytes += inode.as_ref().map_or(0, |inode| inode.body.cost());
        let old = self.inodes.set(id, inode);
        self.used_bytes -= old.as_ref().map_or(0, |inode| inode.body.cost());
        old
    }

    /// The length of the path that an entry's inode holds, if it is a symbolic link or began in a mount.
    fn path_bytes(&self, entry: Entry) -> u64 {
        let Entry::Node(id, _) = entry else { return 0 };
        self.inode(id).map_or(0, |inode| if matches!(inode.body, Body::File(_)) { 0 } else { inode.body.cost() })
    }

    fn swap_entry(&mut self, parent: Id, name: Arc<str>, entry: Option<Entry>) -> Option<Entry> {
        let cost = ENTRY_BYTES + name.len() as u64;
        let held = entry.map(|entry| (entry, Held::new(cost + self.path_bytes(entry))));
        let old = self.entries.set((parent, name), held).map(|(entry, _)| entry);
        self.used_bytes += entry.map_or(0, |_| cost);
        self.used_bytes -= old.map_or(0, |_| cost);
        old
    }

    pub fn set_inode(&mut self, id: Id, inode: Option<Inode>) {
        let old = self.swap_inode(id, inode.map(Arc::new));
        self.log.push(Undo::Inode(id, old));
    }

    /// Adds an inode that has no name yet.
    pub fn add(&mut self, body: Body, modified_ms: i64) -> Id {
        let id = self.next_id.max(ROOT);
        self.next_id = id + 1;
        let mode = match body.kind() {
            FileKind::File => 0o644,
            FileKind::Directory => 0o755,
            FileKind::Symlink => 0o777,
        };
        self.set_inode(id, Some(Inode { body, mode, modified_ms, number: id, names: 0, subdirectories: 0 }));
        id
    }

    pub fn update(&mut self, id: Id, change: impl FnOnce(&mut Inode)) -> Result<(), Errno> {
        let mut inode = self.inode(id)?.clone();
        change(&mut inode);
        self.set_inode(id, Some(inode));
        Ok(())
    }

    /// Sets or removes an entry, and keeps the counts of names and subdirectories.
    pub fn set_entry(&mut self, parent: Id, name: &str, entry: Option<Entry>) -> Result<(), Errno> {
        let name = Arc::<str>::from(name);
        let old = self.swap_entry(parent, name.clone(), entry);
        self.log.push(Undo::Entry(parent, name, old));
        for (entry, step) in [(old, -1), (entry, 1)] {
            let Some(Entry::Node(id, kind)) = entry else { continue };
            self.update(id, |inode| inode.names = inode.names.saturating_add_signed(step))?;
            if kind == FileKind::Directory {
                self.update(parent, |inode| inode.subdirectories = inode.subdirectories.saturating_add_signed(step))?;
            }
        }
        Ok(())
    }

    /// Changes a file in place, so that an append copies nothing. It cannot be rolled back.
    pub fn edit_content(&mut self, id: Id, now_ms: i64, edit: impl FnOnce(&mut Content)) -> Result<(), Errno> {
        let inode = Arc::make_mut(self.inodes.get_mut(|key| key.cmp(&id)).ok_or(Errno::Io)?);
        let Body::File(content) = &mut inode.body else { return Err(Errno::Io) };
        self.used_bytes -= content.len();
        edit(content);
        self.used_bytes += content.len();
        inode.modified_ms = now_ms;
        Ok(())
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { next_id: self.next_id, used_bytes: self.used_bytes }
    }

    pub fn commit(&mut self) {
        self.log.clear();
        self.log.shrink_to(16);
    }

    pub fn roll_back(&mut self, checkpoint: &Checkpoint) {
        for undo in std::mem::take(&mut self.log).into_iter().rev() {
            match undo {
                Undo::Inode(id, inode) => _ = self.swap_inode(id, inode),
                Undo::Entry(parent, name, entry) => _ = self.swap_entry(parent, name, entry),
            }
        }
        self.next_id = checkpoint.next_id;
    }
}

//! Open files, and every change to a file's content.

use std::collections::BTreeMap;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{APPEND, FileKind, Handle, Metadata, OpenOptions};
use sandkeep_protocol::rewrites::Rewrites;

use crate::content::Content;
use crate::overlay::Origin;
use crate::resolve::{Follow, Place, end};
use crate::tree::{Body, Entry, Id};
use crate::{Session, Vfs};

/// The numbers of open files. The standard streams have those below.
pub const HANDLES: std::ops::Range<Handle> = 3..3 + 1024;

#[derive(Clone, Debug)]
pub enum OpenFile {
    Node {
        id: Id,
        write: bool,
    },
    /// An unchanged file of the host, open for reading.
    Mounted(Origin),
}

impl Vfs {
    pub(crate) fn is_open(&self, wanted: Id) -> bool {
        self.handles.values().any(|file| matches!(file, OpenFile::Node { id, .. } if *id == wanted))
    }

    /// Frees an inode if it has no name and is not open, and then likewise all that it held.
    pub(crate) fn release(&mut self, id: Id) -> Result<(), Errno> {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            if !self.tree.inode(id).is_ok_and(|inode| inode.names == 0) || self.is_open(id) {
                continue;
            }
            let children: Vec<_> = self.tree.children(id).map(|(name, entry)| (name.to_owned(), entry)).collect();
            for (name, entry) in children {
                self.tree.set_entry(id, &name, None)?;
                if let Entry::Node(child, _) = entry {
                    pending.push(child);
                }
            }
            self.tree.set_inode(id, None);
        }
        Ok(())
    }

    pub(crate) fn close(&mut self, handle: Handle) -> Result<(), Errno> {
        match self.handles.remove(&handle).ok_or(Errno::BadDescriptor)? {
            OpenFile::Node { id, .. } => self.release(id),
            OpenFile::Mounted(_) => Ok(()),
        }
    }
}

impl Session<'_> {
    /// Finds or creates the file for `open`, and gives it `replacement` as its content.
    fn prepare(&mut self, path: &str, options: OpenOptions, replacement: Option<&[u8]>) -> Result<OpenFile, Errno> {
        let exclusive = options.create && options.exclusive;
        let found = self.resolve(path, if exclusive { Follow::Never } else { Follow::Always })?;
        if options.create && found.wants_directory {
            return Err(Errno::IsDirectory);
        }
        let id = if exclusive || (options.create && found.missing.is_some()) {
            self.create(&found, Body::File(Content::default()))?
        } else {
            let steps = found.existing()?;
            let changes = options.write || replacement.is_some();
            if end(&steps).kind() == FileKind::Directory {
                return Err(Errno::IsDirectory);
            }
            if changes {
                self.check_writable(&steps)?;
                self.note_baseline(&steps)?;
            }
            if let Some(origin) = self.origin(end(&steps))?.filter(|_| replacement.is_none()) {
                self.read_mounted(&origin, 0, &mut [])?;
            }
            match end(&steps) {
                Place::Mounted(origin, _) if !changes => return Ok(OpenFile::Mounted(origin.clone())),
                _ => self.lift(&steps)?,
            }
        };
        if let Some(data) = replacement {
            self.check_room(id, data.len() as u64)?;
            self.set_content(id, Content::new(data))?;
        }
        Ok(OpenFile::Node { id, write: options.write })
    }

    fn set_content(&mut self, id: Id, content: Content) -> Result<(), Errno> {
        let now_ms = self.now_ms();
        self.vfs.tree.update(id, |inode| (inode.body, inode.modified_ms) = (Body::File(content), now_ms))
    }

    /// Succeeds if the quota lets a file have this length. It is asked before anything is allocated.
    fn check_room(&self, id: Id, length: u64) -> Result<(), Errno> {
        let others = self.vfs.tree.used_bytes() - self.vfs.tree.inode(id)?.body.cost();
        if others.checked_add(length).is_some_and(|total| total <= self.ceiling) { Ok(()) } else { Err(Errno::NoSpace) }
    }

    pub fn open(&mut self, path: &str, options: OpenOptions) -> Result<Handle, Errno> {
        let mut taken = self.vfs.handles.keys();
        let handle = HANDLES.clone().find(|handle| taken.next() != Some(handle)).ok_or(Errno::TooManyOpen)?;
        let file = self.prepare(path, options, options.truncate.then_some(&[]))?;
        self.check_quota()?;
        self.vfs.handles.insert(handle, file);
        Ok(handle)
    }

    pub fn write_file(&mut self, path: &str, data: &[u8]) -> Result<(), Errno> {
        self.prepare(path, OpenOptions::REPLACE, Some(data)).map(drop)
    }

    pub fn read_file(&mut self, path: &str) -> Result<Vec<u8>, Errno> {
        let file = self.prepare(path, OpenOptions::READ, None)?;
        let (size, mut data) = (self.stat_open(&file)?.size, Vec::new());
        data.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX)).map_err(|_| Errno::NoSpace)?;
        match self.source(&file)? {
            Source::Memory(content) => content.pieces().for_each(|piece| data.extend_from_slice(piece)),
            Source::Host(origin) => self.stream_mounted(&origin, size, |piece| data.extend_from_slice(piece))?,
        }
        Ok(data)
    }

    pub fn file(&self, handle: Handle) -> Result<OpenFile, Errno> {
        self.vfs.handles.get(&handle).cloned().ok_or(Errno::BadDescriptor)
    }

    fn source(&self, file: &OpenFile) -> Result<Source<'_>, Errno> {
        match file {
            OpenFile::Mounted(origin) => Ok(Source::Host(origin.clone())),
            OpenFile::Node { id, .. } => match &self.vfs.tree.inode(*id)?.body {
                Body::File(content) => Ok(Source::Memory(content)),
                Body::MountedFile(origin) => Ok(Source::Host(origin.clone())),
                Body::Directory(_) | Body::Symlink(_) => Err(Errno::Io),
            },
        }
    }

    pub fn stat_open(&mut self, file: &OpenFile) -> Result<Metadata, Errno> {
        match file {
            OpenFile::Node { id, .. } => self.describe(&Place::Node(*id, FileKind::File)),
            OpenFile::Mounted(origin) => self.stat_mounted(origin),
        }
    }

    pub fn read(&mut self, handle: Handle, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        match self.source(&self.file(handle)?)? {
            Source::Memory(content) => Ok(content.read(offset, buffer)),
            Source::Host(origin) => self.read_mounted(&origin, offset, buffer),
        }
    }

    /// Readies an open file for an edit that takes its length from `old` to `resize(old)`, by copying mounted content up.
    fn ready_for_edit(&mut self, handle: Handle, resize: impl FnOnce(u64) -> u64) -> Result<Id, Errno> {
        let file @ OpenFile::Node { id, write: true } = self.file(handle)? else { return Err(Errno::BadDescriptor) };
        if self.vfs.sealed.contains(&id) {
            return Err(Errno::AccessDenied);
        }
        match self.source(&file)? {
            Source::Memory(content) => self.check_room(id, resize(content.len()))?,
            Source::Host(origin) => {
                let old = self.stat_mounted(&origin)?.size;
                let (new, mut content) = (resize(old), Content::default());
                self.check_room(id, new)?;
                self.stream_mounted(&origin, old.min(new), |piece| content.append(piece))?;
                self.set_content(id, content)?;
            }
        }
        Ok(id)
    }

    /// This cannot be undone, so it comes after all that can fail.
    fn edit(&mut self, id: Id, edit: impl FnOnce(&mut Content)) -> Result<(), Errno> {
        let now_ms = self.now_ms();
        self.vfs.tree.edit_content(id, now_ms, edit)
    }

    pub fn write(&mut self, handle: Handle, offset: u64, data: &[u8]) -> Result<(), Errno> {
        if data.is_empty() && matches!(self.file(handle)?, OpenFile::Node { write: true, .. }) {
            return Ok(());
        }
        let start = |length| if offset == APPEND { length } else { offset };
        let resize = |length: u64| length.max(start(length).saturating_add(data.len() as u64));
        let id = self.ready_for_edit(handle, resize)?;
        self.edit(id, |content| content.write(start(content.len()), data))
    }

    pub fn truncate(&mut self, handle: Handle, length: u64) -> Result<(), Errno> {
        let id = self.ready_for_edit(handle, |_| length)?;
        self.edit(id, |content| content.resize(length))
    }

    pub fn rewrite(&mut self, rewrites: &[u8]) -> Result<(), Errno> {
        let mut files = BTreeMap::new();
        for rewrite in Rewrites::read(rewrites).ok_or(Errno::Invalid)? {
            let id = self.ready_for_edit(rewrite.handle, |_| rewrite.length)?;
            if files.insert(id, rewrite).is_some() {
                return Err(Errno::Invalid);
            }
        }
        let mut total = self.vfs.tree.used_bytes();
        for (&id, rewrite) in &files {
            total = (total - self.vfs.tree.inode(id)?.body.cost()).saturating_add(rewrite.length);
        }
        if total > self.ceiling {
            return Err(Errno::NoSpace);
        }
        for (id, rewrite) in files {
            self.edit(id, |content| {
                rewrite.pieces().for_each(|(offset, data)| content.write(offset, data));
                content.resize(rewrite.length);
            })?;
        }
        Ok(())
    }
}

/// Where a file's bytes are.
enum Source<'a> {
    Memory(&'a Content),
    Host(Origin),
}

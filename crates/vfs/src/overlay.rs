//! Host folders as they show through the tree. Looking at them stores nothing; a change lifts an entry into the tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{DirEntry, FileKind, Metadata};

use crate::resolve::{Place, Step, is_name};
use crate::tree::{Body, Entry, Id, ROOT};
use crate::{MountRequest, MountResponse, Session};

/// The most that one request to a mount reads.
const READ_BYTES: usize = 1 << 20;

/// A path in a mounted folder.
#[derive(Clone, Debug)]
pub struct Origin {
    pub mount: Arc<str>,
    /// Relative, and empty for the folder itself.
    pub path: Box<str>,
}

impl Origin {
    pub fn child(&self, name: &str) -> Self {
        let path = if self.path.is_empty() { name.into() } else { format!("{}/{name}", self.path).into() };
        Self { mount: self.mount.clone(), path }
    }

    /// An inode number: the FNV-1a hash of the path, above every id and exact as a JavaScript number.
    fn number(&self) -> u64 {
        let bytes = self.mount.bytes().chain([0]).chain(self.path.bytes());
        let hash =
            bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        1 << 52 | hash & ((1 << 52) - 1)
    }
}

/// Takes "it is gone from the host" as an answer and not as a failure.
fn unless_gone<T>(result: Result<T, Errno>) -> Result<Option<T>, Errno> {
    match result {
        Err(Errno::NotFound | Errno::NotDirectory) => Ok(None),
        result => result.map(Some),
    }
}

impl Session<'_> {
    fn ask(&mut self, origin: &Origin, request: MountRequest) -> Result<MountResponse, Errno> {
        if !self.vfs.options.mounts.iter().any(|mount| **mount == *origin.mount) {
            return Err(Errno::NotFound);
        }
        self.outside.mounted(&origin.mount, &origin.path, request)
    }

    pub fn stat_mounted(&mut self, origin: &Origin) -> Result<Metadata, Errno> {
        match self.ask(origin, MountRequest::Stat)? {
            MountResponse::Metadata(metadata) => Ok(Metadata { inode: origin.number(), ..metadata }),
            _ => Err(Errno::Io),
        }
    }

    /// Reads as [`crate::Vfs::read`] does. With an empty buffer it learns whether the file can be read.
    pub fn read_mounted(&mut self, origin: &Origin, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        let mut filled = 0;
        loop {
            let length = (buffer.len() - filled).min(READ_BYTES);
            let request = MountRequest::Read { offset: offset.saturating_add(filled as u64), length: length as u32 };
            let MountResponse::Bytes(bytes) = self.ask(origin, request)? else { return Err(Errno::Io) };
            buffer.get_mut(filled..filled + bytes.len()).ok_or(Errno::Io)?.copy_from_slice(&bytes);
            filled += bytes.len();
            if bytes.len() < length || filled == buffer.len() {
                return Ok(filled);
            }
        }
    }

    /// Passes on the first `length` bytes of a file piece by piece, or fewer if it has shrunk.
    pub fn stream_mounted(&mut self, origin: &Origin, length: u64, mut take: impl FnMut(&[u8])) -> Result<(), Errno> {
        let mut buffer = vec![0; length.min(READ_BYTES as u64) as usize];
        for offset in (0..length).step_by(READ_BYTES) {
            let wanted = (length - offset).min(READ_BYTES as u64) as usize;
            let filled = self.read_mounted(origin, offset, &mut buffer[..wanted])?;
            take(&buffer[..filled]);
            if filled < wanted {
                break;
            }
        }
        Ok(())
    }

    /// The host's file or folder behind a place.
    pub fn origin(&self, place: &Place) -> Result<Option<Origin>, Errno> {
        Ok(match place {
            Place::Mounted(origin, _) => Some(origin.clone()),
            Place::Node(id, _) => match &self.vfs.tree.inode(*id)?.body {
                Body::Directory(origin) => origin.clone(),
                Body::MountedFile(origin) => Some(origin.clone()),
                Body::File(_) | Body::Symlink(_) => None,
            },
        })
    }

    /// What the host has under this name, whatever the tree puts over it.
    pub fn look_beneath(&mut self, directory: &Place, name: &str) -> Result<Option<Place>, Errno> {
        let Some(origin) = self.origin(directory)?.map(|origin| origin.child(name)) else { return Ok(None) };
        Ok(unless_gone(self.stat_mounted(&origin))?.map(|metadata| Place::Mounted(origin, metadata)))
    }

    pub fn look_up(&mut self, directory: &Place, name: &str) -> Result<Option<Place>, Errno> {
        match directory.id().and_then(|parent| self.vfs.tree.entry(parent, name)) {
            Some(Entry::Node(id, kind)) => Ok(Some(Place::Node(id, kind))),
            Some(Entry::Whiteout) => Ok(None),
            None => self.look_beneath(directory, name),
        }
    }

    pub fn list(&mut self, directory: &Place) -> Result<Vec<DirEntry>, Errno> {
        if directory.kind() != FileKind::Directory {
            return Err(Errno::NotDirectory);
        }
        let Some(origin) = self.origin(directory)? else {
            let children = directory.id().into_iter().flat_map(|id| self.vfs.tree.children(id));
            let entries = children.filter_map(|(name, entry)| match entry {
                Entry::Node(_, kind) => Some(DirEntry { name: name.into(), kind }),
                Entry::Whiteout => None,
            });
            return Ok(entries.collect());
        };
        let mut merged = match unless_gone(self.ask(&origin, MountRequest::List))? {
            Some(MountResponse::Entries(entries)) => {
                entries.into_iter().filter(|entry| is_name(&entry.name)).map(|entry| (entry.name, entry.kind)).collect()
            }
            Some(_) => return Err(Errno::Io),
            None => BTreeMap::new(),
        };
        for (name, entry) in directory.id().into_iter().flat_map(|id| self.vfs.tree.children(id)) {
            match entry {
                Entry::Node(_, kind) => merged.insert(name.to_owned(), kind),
                Entry::Whiteout => merged.remove(name),
            };
        }
        Ok(merged.into_iter().map(|(name, kind)| DirEntry { name, kind }).collect())
    }

    pub fn link_target(&mut self, place: &Place) -> Result<String, Errno> {
        match place {
            _ if place.kind() != FileKind::Symlink => Err(Errno::Invalid),
            Place::Node(id, _) => match &self.vfs.tree.inode(*id)?.body {
                Body::Symlink(target) => Ok(target.to_string()),
                _ => Err(Errno::Io),
            },
            Place::Mounted(origin, _) => match self.ask(origin, MountRequest::ReadLink)? {
                MountResponse::Target(target) => Ok(target),
                _ => Err(Errno::Io),
            },
        }
    }

    pub fn describe(&mut self, place: &Place) -> Result<Metadata, Errno> {
        let inode = match place {
            Place::Mounted(_, metadata) => return Ok(*metadata),
            Place::Node(id, _) => self.vfs.tree.inode(*id)?,
        };
        let mut metadata = Metadata {
            kind: inode.body.kind(),
            size: inode.body.cost(),
            mode: inode.mode,
            modified_ms: inode.modified_ms,
            inode: inode.number,
            links: inode.names,
        };
        if metadata.kind == FileKind::Directory {
            (metadata.size, metadata.links) = (crate::DIRECTORY_SIZE, inode.subdirectories.saturating_add(2));
        } else if let Some(origin) = self.origin(place)? {
            metadata.size = unless_gone(self.stat_mounted(&origin))?.map_or(0, |host| host.size);
        }
        Ok(metadata)
    }

    /// Gives every step an inode, so that the last can be changed. No content is copied.
    pub fn lift(&mut self, steps: &[Step]) -> Result<Id, Errno> {
        let mut parent = ROOT;
        for Step { name, place } in steps {
            parent = match (place, place.id().is_none().then(|| self.vfs.tree.entry(parent, name)).flatten()) {
                // The second case is a step that the operation's other path has lifted already.
                (&Place::Node(id, _), _) | (_, Some(Entry::Node(id, _))) => id,
                (Place::Mounted(origin, metadata), _) => {
                    let body = match metadata.kind {
                        FileKind::File => Body::MountedFile(origin.clone()),
                        FileKind::Directory => Body::Directory(Some(origin.clone())),
                        FileKind::Symlink => Body::Symlink(self.link_target(place)?.into()),
                    };
                    let tree = &mut self.vfs.tree;
                    let id = tree.add(body, metadata.modified_ms);
                    tree.update(id, |inode| (inode.mode, inode.number) = (metadata.mode & 0o7777, metadata.inode))?;
                    tree.set_entry(parent, name, Some(Entry::Node(id, metadata.kind)))?;
                    id
                }
            };
        }
        Ok(parent)
    }
}

//! The form in which a filesystem is saved. Every later release reads it, so a type here never changes: a new form
//! is a new variant of [`Stored`].

use std::sync::Arc;

use sandkeep_protocol::fs::FileKind;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};

use crate::content::Content;
use crate::handles::{HANDLES, OpenFile};
use crate::overlay::Origin;
use crate::resolve::{check_path, is_name};
use crate::tree::{Body, Entry, Inode, ROOT, Tree};
use crate::{Options, Vfs};

/// `B` is a piece of content: borrowed to save, owned to load.
#[derive(Serialize, Deserialize)]
enum Stored<B> {
    Version1 {
        storage_bytes: u64,
        writable: Vec<String>,
        mounts: Vec<String>,
        next_id: u64,
        inodes: Vec<StoredInode<B>>,
        entries: Vec<StoredEntry>,
        handles: Vec<(u32, StoredHandle)>,
    },
}

#[derive(Serialize, Deserialize)]
struct StoredInode<B> {
    id: u64,
    number: u64,
    mode: u32,
    modified_ms: i64,
    body: StoredBody<B>,
}

#[derive(Serialize, Deserialize)]
enum StoredBody<B> {
    File(Vec<B>),
    MountedFile(StoredOrigin),
    Directory(Option<StoredOrigin>),
    Symlink(String),
}

#[derive(Serialize, Deserialize)]
struct StoredOrigin {
    mount: String,
    path: String,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    parent: u64,
    name: String,
    /// None for a whiteout.
    id: Option<u64>,
}

#[derive(Serialize, Deserialize)]
enum StoredHandle {
    Node { id: u64, write: bool },
    Mounted(StoredOrigin),
}

/// The result of loading: what is wrong, if something is.
type Loaded<T> = Result<T, &'static str>;

fn require(condition: bool, otherwise: &'static str) -> Loaded<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl StoredOrigin {
    fn new(origin: &Origin) -> Self {
        Self { mount: origin.mount.to_string(), path: origin.path.to_string() }
    }

    fn load(self) -> Loaded<Origin> {
        require(self.path.is_empty() || self.path.split('/').all(is_name), "a mounted path is malformed")?;
        Ok(Origin { mount: self.mount.into(), path: self.path.into() })
    }
}

impl<'a> StoredInode<&'a Bytes> {
    fn new((id, inode): (u64, &'a Inode)) -> Self {
        let body = match &inode.body {
            Body::File(content) => StoredBody::File(content.pieces().map(Bytes::new).collect()),
            Body::MountedFile(origin) => StoredBody::MountedFile(StoredOrigin::new(origin)),
            Body::Directory(origin) => StoredBody::Directory(origin.as_ref().map(StoredOrigin::new)),
            Body::Symlink(target) => StoredBody::Symlink(target.to_string()),
        };
        Self { id, number: inode.number, mode: inode.mode, modified_ms: inode.modified_ms, body }
    }
}

impl StoredInode<ByteBuf> {
    fn load(self) -> Loaded<Inode> {
        let body = match self.body {
            StoredBody::File(pieces) => {
                let mut content = Content::default();
                pieces.into_iter().for_each(|piece| content.append(&piece));
                Body::File(content)
            }
            StoredBody::MountedFile(origin) => Body::MountedFile(origin.load()?),
            StoredBody::Directory(origin) => Body::Directory(origin.map(StoredOrigin::load).transpose()?),
            StoredBody::Symlink(target) => {
                require(check_path(&target).is_ok(), "a symbolic link is malformed")?;
                Body::Symlink(target.into())
            }
        };
        let Self { number, mode, modified_ms, .. } = self;
        Ok(Inode { body, mode: mode & 0o7777, modified_ms, number, names: 0, subdirectories: 0 })
    }
}

fn kind_of(tree: &Tree, id: u64) -> Loaded<FileKind> {
    tree.inode(id).map(|inode| inode.body.kind()).map_err(|_| "an inode is missing")
}

/// Checks that the directories form one tree, and that every file has a name or is open.
fn check_shape(vfs: &Vfs) -> Loaded<()> {
    require(kind_of(&vfs.tree, ROOT)? == FileKind::Directory, "the root is no directory")?;
    let mut directories = 0_usize;
    for (id, inode) in vfs.tree.inodes() {
        if inode.body.kind() == FileKind::Directory {
            require(inode.names == u32::from(id != ROOT), "a directory has the wrong number of names")?;
            directories += 1;
        } else {
            require(inode.names > 0 || vfs.is_open(id), "a file has no name")?;
        }
    }
    let mut pending = vec![ROOT];
    while let Some(id) = pending.pop() {
        directories -= 1;
        pending.extend(vfs.tree.children(id).filter_map(|(_, entry)| match entry {
            Entry::Node(child, FileKind::Directory) => Some(child),
            _ => None,
        }));
    }
    require(directories == 0, "directories form a cycle")
}

impl Stored<ByteBuf> {
    fn load(self) -> Loaded<Vfs> {
        let Self::Version1 { storage_bytes, writable, mounts, next_id, inodes, entries, handles } = self;
        let options = Options { storage_bytes, writable, mounts };
        require(options.check().is_ok() && next_id < 1 << 52, "its options are malformed")?;
        let mut vfs = Vfs { options: Arc::new(options), ..Vfs::blank() };
        let tree = &mut vfs.tree;
        tree.next_id = next_id;
        for inode in inodes {
            require(inode.id < next_id && tree.inode(inode.id).is_err(), "an inode's id is out of place")?;
            tree.set_inode(inode.id, Some(inode.load()?));
            tree.commit();
        }
        for StoredEntry { parent, name, id } in entries {
            let fits = kind_of(tree, parent)? == FileKind::Directory && tree.entry(parent, &name).is_none();
            require(fits && is_name(&name), "an entry is out of place")?;
            let entry = id.map_or(Ok(Entry::Whiteout), |id| kind_of(tree, id).map(|kind| Entry::Node(id, kind)))?;
            require(tree.set_entry(parent, &name, Some(entry)).is_ok(), "an entry names nothing")?;
            tree.commit();
        }
        for (handle, file) in handles {
            let file = match file {
                StoredHandle::Mounted(origin) => OpenFile::Mounted(origin.load()?),
                StoredHandle::Node { id, write } => {
                    require(kind_of(tree, id)? == FileKind::File, "what is open is no file")?;
                    OpenFile::Node { id, write }
                }
            };
            require(
                HANDLES.contains(&handle) && vfs.handles.insert(handle, file).is_none(),
                "a handle is out of place",
            )?;
        }
        check_shape(&vfs)?;
        vfs.seal();
        Ok(vfs)
    }
}

impl Serialize for Vfs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Options { storage_bytes, writable, mounts } = self.options().clone();
        let entries = self.tree.entries().map(|(parent, name, entry)| {
            let id = if let Entry::Node(id, _) = entry { Some(id) } else { None };
            StoredEntry { parent, name: name.into(), id }
        });
        let handles = self.handles.iter().map(|(handle, file)| match file {
            &OpenFile::Node { id, write } => (*handle, StoredHandle::Node { id, write }),
            OpenFile::Mounted(origin) => (*handle, StoredHandle::Mounted(StoredOrigin::new(origin))),
        });
        let stored = Stored::Version1 {
            storage_bytes,
            writable,
            mounts,
            next_id: self.tree.next_id,
            inodes: self.tree.inodes().map(StoredInode::new).collect(),
            entries: entries.collect(),
            handles: handles.collect(),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Vfs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let loaded = Stored::<ByteBuf>::deserialize(deserializer)?.load();
        loaded.map_err(|fault| serde::de::Error::custom(format!("the saved filesystem is damaged: {fault}")))
    }
}

//! The form in which a filesystem is saved: with its open files, and with references in place of mounted content.
//!
//! These types are stored by name, and every later release reads them. A new field needs `#[serde(default)]`, and no
//! name ever changes. `C` is how the caller stores a file's content.

use std::sync::Arc;

use sandkeep_protocol::fs::FileKind;
use serde::{Deserialize, Serialize};

pub use crate::baselines::Baseline;
use crate::baselines::Baselines;
use crate::content::Content;
use crate::handles::{HANDLES, OpenFile};
use crate::overlay::Origin;
use crate::resolve::{check_path, is_name};
use crate::tree::{Body, Entry, Inode, ROOT, Tree};
use crate::{Chunk, Options, Vfs};

/// A filesystem.
#[derive(Serialize, Deserialize)]
pub struct StoredFiles<C> {
    /// Its files, directories and symbolic links.
    pub inodes: Vec<StoredInode<C>>,
    /// Their names.
    pub entries: Vec<StoredEntry>,
    /// Its open files, by their handles.
    pub handles: Vec<(u32, StoredHandle)>,
    /// Its rules.
    pub options: StoredOptions,
    /// The id that the next inode gets.
    pub next_id: u64,
    /// What its changes to mounted folders go back to, by path; `None` if that is unknown.
    #[serde(default)]
    pub baselines: Option<Vec<(String, Baseline)>>,
}

/// [`Options`], as they are stored.
#[derive(Serialize, Deserialize)]
pub struct StoredOptions {
    /// The quota.
    pub storage_bytes: u64,
    /// Where a script may change things.
    pub writable: Vec<String>,
    /// Where folders are mounted.
    pub mounts: Vec<String>,
}

/// A file, a directory or a symbolic link.
#[derive(Serialize, Deserialize)]
pub struct StoredInode<C> {
    /// What entries and handles call it.
    pub id: u64,
    /// What `stat` reports as its inode.
    pub number: u64,
    /// Its permission bits.
    pub mode: u32,
    /// When it last changed, in milliseconds since 1970.
    pub modified_ms: i64,
    /// What it is.
    pub body: StoredBody<C>,
}

/// What an inode holds.
#[derive(Serialize, Deserialize)]
pub enum StoredBody<C> {
    /// A file's content.
    File(C),
    /// A file whose content is still the host's.
    MountedFile(StoredOrigin),
    /// A directory, and the host's folder that shows through it.
    Directory(Option<StoredOrigin>),
    /// A symbolic link's target.
    Symlink(String),
}

/// A place in a mounted folder.
#[derive(Serialize, Deserialize)]
pub struct StoredOrigin {
    /// Where the folder is mounted.
    pub mount: String,
    /// The path within it.
    pub path: String,
}

/// A name in a directory.
#[derive(Serialize, Deserialize)]
pub struct StoredEntry {
    /// The directory's inode.
    pub parent: u64,
    /// The name.
    pub name: String,
    /// The inode that it names; `None` hides a mounted folder's entry of that name.
    pub id: Option<u64>,
}

/// An open file.
#[derive(Serialize, Deserialize)]
pub enum StoredHandle {
    /// One of the filesystem's own.
    Node {
        /// Its inode.
        id: u64,
        /// Whether it may be written.
        write: bool,
    },
    /// An unchanged file of a mounted folder.
    Mounted(StoredOrigin),
}

/// The result of loading: what is wrong, if something is.
pub type Loaded<T> = Result<T, &'static str>;

fn require(condition: bool, otherwise: &'static str) -> Loaded<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl From<&Options> for StoredOptions {
    fn from(options: &Options) -> Self {
        let Options { storage_bytes, writable, mounts } = options.clone();
        Self { storage_bytes, writable, mounts }
    }
}

impl From<StoredOptions> for Options {
    fn from(StoredOptions { storage_bytes, writable, mounts }: StoredOptions) -> Self {
        Self { storage_bytes, writable, mounts }
    }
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

impl<C> StoredInode<C> {
    fn new(id: u64, inode: &Inode, store_content: impl FnOnce(u64, &[Chunk]) -> C) -> Self {
        let body = match &inode.body {
            Body::File(content) => StoredBody::File(store_content(id, content.chunks())),
            Body::MountedFile(origin) => StoredBody::MountedFile(StoredOrigin::new(origin)),
            Body::Directory(origin) => StoredBody::Directory(origin.as_ref().map(StoredOrigin::new)),
            Body::Symlink(target) => StoredBody::Symlink(target.to_string()),
        };
        Self { id, number: inode.number, mode: inode.mode, modified_ms: inode.modified_ms, body }
    }

    fn load(self, load_content: impl FnOnce(u64, C) -> Loaded<Vec<Chunk>>) -> Loaded<Inode> {
        let Self { id, number, mode, modified_ms, body } = self;
        let body = match body {
            StoredBody::File(content) => Body::File(Content::from_chunks(load_content(id, content)?)),
            StoredBody::MountedFile(origin) => Body::MountedFile(origin.load()?),
            StoredBody::Directory(origin) => Body::Directory(origin.map(StoredOrigin::load).transpose()?),
            StoredBody::Symlink(target) => {
                require(check_path(&target).is_ok(), "a symbolic link is malformed")?;
                Body::Symlink(target.into())
            }
        };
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

impl<C> StoredFiles<C> {
    /// Makes the filesystem. `load_content` gives the chunks of the file with an inode's id.
    ///
    /// # Errors
    /// What is wrong, if this describes no filesystem, or if `load_content` fails.
    pub fn load(self, mut load_content: impl FnMut(u64, C) -> Loaded<Vec<Chunk>>) -> Loaded<Vfs> {
        let Self { inodes, entries, handles, options, next_id, baselines } = self;
        let options = Options::from(options);
        require(options.check().is_ok() && next_id < 1 << 52, "its options are malformed")?;
        let mut vfs = Vfs { options: Arc::new(options), ..Vfs::blank() };
        match baselines {
            Some(baselines) => baselines.into_iter().for_each(|(path, baseline)| vfs.baselines.set(&path, baseline)),
            None => vfs.baselines = Baselines::unknown(),
        }
        let tree = &mut vfs.tree;
        tree.next_id = next_id;
        for inode in inodes {
            require(inode.id < next_id && tree.inode(inode.id).is_err(), "an inode's id is out of place")?;
            tree.set_inode(inode.id, Some(inode.load(&mut load_content)?));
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

impl Vfs {
    /// The form to save. `store_content` gets each file's chunks, with its inode's id.
    pub fn store<C>(&self, mut store_content: impl FnMut(u64, &[Chunk]) -> C) -> StoredFiles<C> {
        let entries = self.tree.entries().map(|(parent, name, entry)| {
            let id = if let Entry::Node(id, _) = entry { Some(id) } else { None };
            StoredEntry { parent, name: name.into(), id }
        });
        let handles = self.handles.iter().map(|(handle, file)| match file {
            &OpenFile::Node { id, write } => (*handle, StoredHandle::Node { id, write }),
            OpenFile::Mounted(origin) => (*handle, StoredHandle::Mounted(StoredOrigin::new(origin))),
        });
        StoredFiles {
            inodes: self.tree.inodes().map(|(id, inode)| StoredInode::new(id, inode, &mut store_content)).collect(),
            entries: entries.collect(),
            handles: handles.collect(),
            options: self.options().into(),
            next_id: self.tree.next_id,
            baselines: Some(self.baselines.iter().map(|(path, baseline)| (path.into(), baseline)).collect()),
        }
    }

    /// The chunks of the file whose inode has this id, if there is one.
    pub fn chunks_of(&self, id: u64) -> Option<&[Chunk]> {
        match &self.tree.inode(id).ok()?.body {
            Body::File(content) => Some(content.chunks()),
            _ => None,
        }
    }
}

//! The sandbox's filesystem: quotas, mounts under an overlay, cheap copies.
//!
//! Every request is taken as hostile. An operation either succeeds or changes nothing, and none recurses.

#![forbid(unsafe_code)]

mod baselines;
mod changes;
mod chunk;
mod content;
mod handles;
mod held;
mod host_folders;
mod names;
mod outside;
mod overlay;
mod patch;
mod resolve;
mod rules;
mod shared_map;
mod spelling;
pub mod stored;
#[cfg(feature = "system-folders")]
mod system_folder;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use changes::{Change, CompareError};
pub use chunk::{CHUNK_BYTES, Chunk};
pub use held::held_bytes;
pub use host_folders::{Folder, FolderStat, HostFolders, MountError};
pub use outside::{MountRequest, MountResponse, Outside, Sources};
use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle};
#[cfg(feature = "system-folders")]
pub use system_folder::open_system_folder;

use crate::baselines::Baselines;
use crate::handles::OpenFile;
use crate::resolve::{Follow, end, path_of};
use crate::tree::{Body, Id, Tree};

/// What the quota charges for each name in a directory, besides the name's own bytes.
pub const ENTRY_BYTES: u64 = 256;

/// The size that `stat` reports for a directory.
const DIRECTORY_SIZE: u64 = 4096;

/// No quota counts for more, so that a file's list of chunks can always be allocated.
const MAX_STORAGE_BYTES: u64 = 1 << 40;

/// The rules of a filesystem.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The most that all files may hold, with their names and entries.
    pub storage_bytes: u64,
    /// The absolute paths at and under which a script may change things.
    pub writable: Vec<String>,
    /// The absolute paths at which host folders appear.
    pub mounts: Vec<String>,
}

/// Who asks for an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// A script, which changes only what is writable.
    Script,
    /// The application, which may change anything. The quota binds it too.
    Owner,
}

/// A filesystem in memory. A clone is independent and shares all content until either side changes it.
#[derive(Clone, Debug)]
pub struct Vfs {
    options: Arc<Options>,
    tree: Tree,
    handles: BTreeMap<Handle, OpenFile>,
    /// The files that a script may not change under any name: see [`Vfs::seal`].
    sealed: Arc<BTreeSet<Id>>,
    baselines: Baselines,
}

/// One operation in progress.
struct Session<'a> {
    vfs: &'a mut Vfs,
    outside: &'a mut dyn Outside,
    actor: Actor,
    /// The most that may be in use afterwards: the quota, or what was in use before if that is more.
    ceiling: u64,
    now_ms: Option<i64>,
}

impl Session<'_> {
    /// Reads the clock at most once.
    fn now_ms(&mut self) -> i64 {
        *self.now_ms.get_or_insert_with(|| self.outside.now_ms())
    }

    fn check_quota(&self) -> Result<(), Errno> {
        if self.vfs.tree.used_bytes() <= self.ceiling { Ok(()) } else { Err(Errno::NoSpace) }
    }

    fn query(&mut self, path: &str, follow: Follow) -> Result<resolve::Place, Errno> {
        Ok(end(&self.find(path, follow)?).clone())
    }

    fn apply(&mut self, request: FsRequest) -> Result<FsResponse, Errno> {
        use Follow::{Always, BeforeSlash};
        use FsResponse::{Entries, Metadata, Path};
        let done = |()| FsResponse::Done;
        match request {
            FsRequest::Open(path, options) => self.open(path, options).map(FsResponse::Handle),
            FsRequest::Close(handle) => self.vfs.close(handle).map(done),
            FsRequest::Stat(path) => self.query(path, Always).and_then(|place| self.describe(&place)).map(Metadata),
            FsRequest::LinkStat(path) => {
                self.query(path, BeforeSlash).and_then(|place| self.describe(&place)).map(Metadata)
            }
            FsRequest::HandleStat(handle) => self.stat_open(&self.file(handle)?).map(Metadata),
            FsRequest::ReadDir(path) => self.query(path, Always).and_then(|place| self.list(&place)).map(Entries),
            FsRequest::MakeDir(path) => self.make_dir(path).map(done),
            FsRequest::RemoveFile(path) => self.remove_file(path).map(done),
            FsRequest::RemoveDir(path) => self.remove_dir(path).map(done),
            FsRequest::Rename(from, to) => self.rename(from, to).map(done),
            FsRequest::Symlink(target, path) => self.symlink(target, path).map(done),
            FsRequest::Link(existing, path) => self.link(existing, path).map(done),
            FsRequest::ReadLink(path) => {
                self.query(path, BeforeSlash).and_then(|place| self.link_target(&place)).map(Path)
            }
            FsRequest::RealPath(path) => Ok(Path(path_of(&self.find(path, Always)?))),
            FsRequest::SetMode(path, mode) => self.set_attributes(path, |inode| inode.mode = mode & 0o7777).map(done),
            FsRequest::SetModified(path, time) => self.set_attributes(path, |inode| inode.modified_ms = time).map(done),
            FsRequest::Truncate(handle, length) => self.truncate(handle, length).map(done),
            FsRequest::CheckWritable(path) => {
                self.find(path, Always).and_then(|steps| self.check_writable(&steps)).map(done)
            }
            // Attachments belong to a run, of which a filesystem knows nothing.
            FsRequest::Attach(_) | FsRequest::AttachImage(..) => Err(Errno::Invalid),
            FsRequest::WriteFile(path, data) => self.write_file(path, data).map(done),
            FsRequest::Rewrite(rewrites) => self.rewrite(rewrites).map(done),
        }
    }
}

impl Vfs {
    /// A filesystem that lacks even its root.
    fn blank() -> Self {
        Self {
            options: Arc::default(),
            tree: Tree::default(),
            handles: BTreeMap::new(),
            sealed: Arc::default(),
            baselines: Baselines::default(),
        }
    }

    /// Carries out `action`, and undoes all that it did if it fails or passes the quota.
    fn transact<T>(
        &mut self,
        actor: Actor,
        outside: &mut dyn Outside,
        action: impl FnOnce(&mut Session) -> Result<T, Errno>,
    ) -> Result<T, Errno> {
        let checkpoint = self.tree.checkpoint();
        let ceiling = self.options.storage_bytes.min(MAX_STORAGE_BYTES).max(checkpoint.used_bytes);
        let mut session = Session { vfs: self, outside, actor, ceiling, now_ms: None };
        let result = action(&mut session).and_then(|value| session.check_quota().map(|()| value));
        match result {
            Ok(_) => self.tree.commit(),
            Err(_) => self.tree.roll_back(&checkpoint),
        }
        result
    }

    /// Creates a filesystem that holds the mounts and nothing else.
    pub fn new(options: Options, outside: &mut dyn Outside) -> Result<Self, Errno> {
        let mut vfs = Self::blank();
        vfs.tree.add(Body::Directory(None), outside.now_ms());
        vfs.tree.commit();
        vfs.set_options(options, outside)?;
        Ok(vfs)
    }

    /// The rules in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Replaces the rules. A quota below what is in use loses nothing and only refuses growth. Of a mount that is
    /// no longer named, only what was changed remains.
    pub fn set_options(&mut self, options: Options, outside: &mut dyn Outside) -> Result<(), Errno> {
        options.check()?;
        let mut changed = Self { options: Arc::new(options), ..self.clone() };
        if changed.options.mounts != self.options.mounts {
            changed.transact(Actor::Owner, outside, |session| {
                session.ceiling = u64::MAX;
                session.attach_mounts()
            })?;
        }
        if changed.options.writable != self.options.writable {
            changed.seal();
        }
        *self = changed;
        Ok(())
    }

    /// What counts against the quota: content, names, and [`ENTRY_BYTES`] for each name.
    pub fn used_bytes(&self) -> u64 {
        self.tree.used_bytes()
    }

    /// Carries out one operation.
    pub fn apply(&mut self, actor: Actor, request: FsRequest, outside: &mut dyn Outside) -> Result<FsResponse, Errno> {
        let response = self.transact(actor, outside, |session| session.apply(request))?;
        match request {
            _ if actor == Actor::Script => {}
            FsRequest::Link(..) | FsRequest::Rename(..) => self.seal(),
            FsRequest::RemoveFile(_) if !self.sealed.is_empty() => self.seal(),
            _ => {}
        }
        Ok(response)
    }

    /// Fills `buffer` from `offset` on, and says how far. It falls short only at the end of the file.
    pub fn read(
        &mut self,
        handle: Handle,
        offset: u64,
        buffer: &mut [u8],
        outside: &mut dyn Outside,
    ) -> Result<usize, Errno> {
        self.transact(Actor::Script, outside, |session| session.read(handle, offset, buffer))
    }

    /// Writes all of `data` at `offset`, or none of it.
    pub fn write(&mut self, handle: Handle, offset: u64, data: &[u8], outside: &mut dyn Outside) -> Result<(), Errno> {
        self.transact(Actor::Script, outside, |session| session.write(handle, offset, data))
    }

    /// Closes every open file, as at the end of a run.
    pub fn close_all(&mut self) {
        while let Some(&handle) = self.handles.keys().next() {
            // The handle is gone even if this fails.
            _ = self.close(handle);
        }
        self.tree.commit();
    }

    /// Creates a directory and its missing parents, as the owner.
    pub fn make_dirs(&mut self, path: &str, outside: &mut dyn Outside) -> Result<(), Errno> {
        self.transact(Actor::Owner, outside, |session| session.make_dirs(path))
    }

    /// Creates or replaces a file, and its missing parents, as the owner.
    pub fn put(&mut self, path: &str, data: &[u8], outside: &mut dyn Outside) -> Result<(), Errno> {
        self.transact(Actor::Owner, outside, |session| {
            if let Some(slash) = path.rfind('/') {
                session.make_dirs(&path[..=slash])?;
            }
            session.write_file(path, data)
        })
    }

    /// Reads a whole file, without taking a handle.
    pub fn read_file(&mut self, path: &str, outside: &mut dyn Outside) -> Result<Vec<u8>, Errno> {
        self.transact(Actor::Owner, outside, |session| session.read_file(path))
    }

    /// Removes a file, or a directory with all that it holds, as the owner.
    pub fn remove_all(&mut self, path: &str, outside: &mut dyn Outside) -> Result<(), Errno> {
        self.transact(Actor::Owner, outside, |session| session.remove_all(path))?;
        if !self.sealed.is_empty() {
            self.seal();
        }
        Ok(())
    }
}

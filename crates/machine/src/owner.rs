//! The application's own use of the files: `sandbox.fs`.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FileKind, FsRequest, FsResponse};
use sandkeep_vfs::{Actor, HostFolders, MountRequest, MountResponse, Outside, Vfs};

use crate::clock::real_time_ms;
use crate::{Comparison, Reply, Response, Runtime};

/// A change that the application makes. Paths are absolute.
#[derive(Clone, Debug)]
pub enum FileChange {
    /// Creates or replaces a file, and its missing parents.
    Write(String, Vec<u8>),
    /// Creates one directory.
    MakeDir(String),
    /// Creates a directory and its missing parents.
    MakeDirs(String),
    /// Removes a file or a symbolic link.
    Remove(String),
    /// Removes anything, with all that it holds.
    RemoveAll(String),
    /// Sets the permission bits.
    SetMode(String, u32),
}

impl FileChange {
    pub(crate) fn held_bytes(&self) -> usize {
        if let Self::Write(path, content) = self { path.len() + content.len() } else { 0 }
    }

    pub(crate) fn apply(&self, files: &mut Vfs, outside: &mut dyn Outside) -> Result<(), Errno> {
        match self {
            Self::Write(path, content) => files.put(path, content, outside),
            Self::MakeDir(path) => files.apply(Actor::Owner, FsRequest::MakeDir(path), outside).map(drop),
            Self::MakeDirs(path) => files.make_dirs(path, outside),
            Self::Remove(path) => files.apply(Actor::Owner, FsRequest::RemoveFile(path), outside).map(drop),
            Self::RemoveAll(path) => files.remove_all(path, outside),
            Self::SetMode(path, mode) => files.apply(Actor::Owner, FsRequest::SetMode(path, *mode), outside).map(drop),
        }
    }
}

/// A question that the application asks. Paths are absolute.
#[derive(Clone, Debug)]
pub enum FileQuery {
    /// A file's content.
    Read(String),
    /// A directory's entries.
    List(String),
    /// What a path leads to.
    Stat(String),
    /// How the mounted files under a folder differ from their source.
    Compare(Comparison, String),
    /// All the files.
    Copy,
}

impl FileQuery {
    /// Answers from a copy of the files, which costs nothing, and past the door: no journal records a look.
    pub(crate) fn answer<R: Runtime>(self, files: &Vfs, folders: &HostFolders, reply: Reply) {
        let (mut files, outside) = (files.clone(), &mut Direct(folders));
        let response = match self {
            Self::Read(path) => files.read_file(&path, outside).map(Response::Bytes),
            Self::List(path) => files.apply(Actor::Owner, FsRequest::ReadDir(&path), outside).map(Response::File),
            Self::Stat(path) => files.apply(Actor::Owner, FsRequest::Stat(&path), outside).map(Response::File),
            Self::Compare(comparison, folder) => return comparison.start::<R>(folder, files, folders.clone(), reply),
            Self::Copy => Ok(Response::Files(Box::new(files))),
        };
        reply.finish(response.map_err(Into::into));
    }
}

/// What a path leads to, if anything.
pub(crate) fn kind_of(files: &mut Vfs, path: &str, outside: &mut dyn Outside) -> Option<FileKind> {
    match files.apply(Actor::Owner, FsRequest::Stat(path), outside) {
        Ok(FsResponse::Metadata(metadata)) => Some(metadata.kind),
        _ => None,
    }
}

/// The real clock and folders, past the door.
pub(crate) struct Direct<'a>(pub &'a HostFolders);

impl Outside for Direct<'_> {
    fn now_ms(&mut self) -> i64 {
        real_time_ms()
    }

    fn mounted(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        self.0.serve(mount, path, request)
    }

    fn exact_link(&mut self, mount: &str, path: &str) -> Option<String> {
        self.0.exact_link(mount, path)
    }

    fn peek(&mut self, mount: &str, path: &str, request: MountRequest) -> Option<MountResponse> {
        self.0.peek(mount, path, request)
    }
}

//! The real folders behind mounts. They are only ever read.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{DirEntry, FileKind, Metadata};

use crate::resolve::is_name;
use crate::spelling::Spellings;
use crate::{DIRECTORY_SIZE, MountRequest, MountResponse, Sources};

/// A folder that cannot be mounted.
#[derive(Debug, thiserror::Error)]
#[error("cannot mount the folder {} at {mount}: {source}", folder.display())]
pub struct MountError {
    /// The path in the sandbox.
    pub mount: String,
    /// The path on the host.
    pub folder: PathBuf,
    /// What the operating system said.
    pub source: io::Error,
}

/// Open host folders, which answer for [`crate::Outside::mounted`].
#[derive(Clone, Debug, Default)]
pub struct HostFolders {
    folders: Arc<BTreeMap<String, Mounted>>,
    sources: Option<Arc<dyn Sources>>,
}

#[derive(Debug)]
struct Mounted {
    folder: Box<dyn Folder>,
    spellings: Spellings,
}

/// An open folder of the host.
///
/// Each path is relative to it, and is `.` or made of plain names. No method may reach outside the folder, whatever links
/// lie on the way, and none follows a link at the path's end. FIFOs, sockets and devices are empty files that cannot be
/// read. Scripts are told only an error's kind.
pub trait Folder: std::fmt::Debug + Send + Sync {
    /// The folder's absolute path as it was given and as it really is. An absolute link may use either.
    fn roots(&self) -> &[PathBuf];

    /// What is at a path.
    fn stat(&self, path: &Path) -> io::Result<FolderStat>;

    /// What a directory holds, in any order.
    fn list(&self, path: &Path) -> io::Result<Vec<DirEntry>>;

    /// A link's target, exactly as it is written.
    fn link_text(&self, path: &Path) -> io::Result<PathBuf>;

    /// `length` bytes of a regular file from `offset` on, unless it ends first.
    fn read(&self, path: &Path, offset: u64, length: u32) -> io::Result<Vec<u8>>;
}

/// What a [`Folder`] says about a path.
#[derive(Clone, Copy, Debug)]
pub struct FolderStat {
    /// What is there.
    pub kind: FileKind,
    /// The length of a regular file, and otherwise zero.
    pub size: u64,
    /// The permission bits, where the system has them.
    pub mode: Option<u32>,
    /// The time of the last change, in milliseconds since 1970.
    pub modified_ms: i64,
}

impl HostFolders {
    /// Opens each folder, given with its path in the sandbox as [`crate::Options::mounts`] spells it.
    pub fn open(
        mounts: &[(String, PathBuf)],
        open_folder: fn(&Path) -> io::Result<Box<dyn Folder>>,
    ) -> Result<Self, MountError> {
        let folders = mounts.iter().map(|(mount, path)| match open_folder(path) {
            Ok(folder) => Ok((mount.clone(), Mounted { folder, spellings: Spellings::default() })),
            Err(source) => Err(MountError { mount: mount.clone(), folder: path.clone(), source }),
        });
        Ok(Self { folders: Arc::new(folders.collect::<Result<_, _>>()?), sources: None })
    }

    /// Lets `sources` answer for every other mount.
    pub fn with_sources(self, sources: Option<Arc<dyn Sources>>) -> Self {
        Self { sources, ..self }
    }

    /// Answers for [`crate::Outside::exact_link`].
    pub fn exact_link(&self, mount: &str, path: &str) -> Option<String> {
        let Mounted { folder, .. } = self.folders.get(mount)?;
        let text = folder.link_text(Path::new(path)).ok()?.into_os_string().into_string().ok()?;
        Some(text.replace(MAIN_SEPARATOR, "/"))
    }

    /// Answers for [`crate::Outside::peek`].
    pub fn peek(&self, mount: &str, path: &str, request: MountRequest) -> Option<MountResponse> {
        self.folders.get(mount)?;
        self.serve(mount, path, request).ok()
    }

    /// Answers a question about `path` in the folder mounted at `mount`.
    pub fn serve(&self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        if !path.is_empty() && !path.split('/').all(is_name) {
            return Err(Errno::AccessDenied);
        }
        let Some(Mounted { folder, spellings }) = self.folders.get(mount) else {
            return self.sources.as_ref().ok_or(Errno::NotFound)?.serve(mount, path, request);
        };
        // Every other request is for a path that has been found, one name after another.
        let spelled = |metadata| spellings.check(&**folder, path).map(|()| metadata);
        let path = Path::new(if path.is_empty() { "." } else { path });
        let response = match request {
            MountRequest::Stat => stat(&**folder, path).and_then(spelled).map(MountResponse::Metadata),
            MountRequest::List => list(&**folder, path).map(MountResponse::Entries),
            MountRequest::ReadLink => read_link(&**folder, path).map(MountResponse::Target),
            MountRequest::Read { offset, length } => folder.read(path, offset, length).map(MountResponse::Bytes),
        };
        response.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::InvalidFilename => Errno::NotFound,
            ErrorKind::PermissionDenied => Errno::AccessDenied,
            ErrorKind::NotADirectory => Errno::NotDirectory,
            ErrorKind::IsADirectory => Errno::IsDirectory,
            ErrorKind::InvalidInput => Errno::Invalid,
            _ => Errno::Io,
        })
    }
}

fn stat(folder: &dyn Folder, path: &Path) -> io::Result<Metadata> {
    let FolderStat { kind, size, mode, modified_ms } = folder.stat(path)?;
    let (size, links) = match kind {
        FileKind::File => (size, 1),
        FileKind::Directory => (DIRECTORY_SIZE, 2),
        FileKind::Symlink => (read_link(folder, path).map_or(0, |target| target.len() as u64), 1),
    };
    let usual_mode = if kind == FileKind::File { 0o644 } else { 0o755 };
    Ok(Metadata { kind, size, mode: mode.unwrap_or(usual_mode) & 0o7777, modified_ms, inode: 0, links })
}

fn list(folder: &dyn Folder, path: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries = folder.list(path)?;
    entries.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(entries)
}

/// Gives a link's target as a relative path, and refuses even the text of one that leaves the folder.
fn read_link(folder: &dyn Folder, path: &Path) -> io::Result<String> {
    let mut depth = path.components().count().saturating_sub(1);
    let mut target = folder.link_text(path)?;
    if target.has_root() {
        let inside = folder.roots().iter().find_map(|root| target.strip_prefix(root).ok());
        target = Path::new(&"../".repeat(depth)).join(inside.ok_or(ErrorKind::PermissionDenied)?);
    }
    let mut names = Vec::new();
    for component in target.components() {
        depth = match component {
            Component::Normal(_) => depth + 1,
            Component::CurDir => depth,
            Component::ParentDir if depth > 0 => depth - 1,
            _ => return Err(ErrorKind::PermissionDenied.into()),
        };
        names.push(component.as_os_str().to_string_lossy());
    }
    Ok(if names.is_empty() { ".".into() } else { names.join("/") })
}

//! The real folders behind mounts. They are only ever read, through handles that cannot reach outside them.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use cap_std::fs::{Dir, FileType, OpenOptions};
use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{DirEntry, FileKind, Metadata};

use crate::resolve::is_name;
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
    folders: Arc<BTreeMap<String, Folder>>,
    sources: Option<Arc<dyn Sources>>,
}

#[derive(Debug)]
struct Folder {
    directory: Dir,
    /// The folder's absolute path as it was given and as it really is. An absolute link may use either.
    roots: [PathBuf; 2],
}

impl HostFolders {
    /// Opens each folder, given with its path in the sandbox as [`crate::Options::mounts`] spells it.
    pub fn open(mounts: &[(String, PathBuf)]) -> Result<Self, MountError> {
        let folders = mounts.iter().map(|(mount, path)| match Folder::open(path) {
            Ok(folder) => Ok((mount.clone(), folder)),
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
        self.folders.get(mount)?.directory.read_link_contents(path).ok()?.into_os_string().into_string().ok()
    }

    /// Answers a question about `path` in the folder mounted at `mount`.
    pub fn serve(&self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        if !path.is_empty() && !path.split('/').all(is_name) {
            return Err(Errno::AccessDenied);
        }
        let Some(folder) = self.folders.get(mount) else {
            return self.sources.as_ref().ok_or(Errno::NotFound)?.serve(mount, path, request);
        };
        let path = Path::new(if path.is_empty() { "." } else { path });
        let response = match request {
            MountRequest::Stat => folder.stat(path).map(MountResponse::Metadata),
            MountRequest::List => folder.list(path).map(MountResponse::Entries),
            MountRequest::ReadLink => folder.read_link(path).map(MountResponse::Target),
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

/// FIFOs, sockets and devices appear as empty files that cannot be read.
fn kind_of(file_type: FileType) -> FileKind {
    match file_type {
        _ if file_type.is_symlink() => FileKind::Symlink,
        _ if file_type.is_dir() => FileKind::Directory,
        _ => FileKind::File,
    }
}

impl Folder {
    fn open(path: &Path) -> io::Result<Self> {
        let roots = [std::path::absolute(path)?, path.canonicalize()?];
        Ok(Self { directory: Dir::open_ambient_dir(&roots[1], cap_std::ambient_authority())?, roots })
    }

    fn stat(&self, path: &Path) -> io::Result<Metadata> {
        let host = self.directory.symlink_metadata(path)?;
        let kind = kind_of(host.file_type());
        let (size, links) = match kind {
            FileKind::File => (if host.is_file() { host.len() } else { 0 }, 1),
            FileKind::Directory => (DIRECTORY_SIZE, 2),
            FileKind::Symlink => (self.read_link(path).map_or(0, |target| target.len() as u64), 1),
        };
        #[cfg(unix)]
        let mode = cap_std::fs::MetadataExt::mode(&host) & 0o7777;
        #[cfg(not(unix))]
        let mode = if kind == FileKind::File { 0o644 } else { 0o755 };
        let age = host.modified().ok().and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
        let modified_ms = age.and_then(|age| age.as_millis().try_into().ok()).unwrap_or(0);
        Ok(Metadata { kind, size, mode, modified_ms, inode: 0, links })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<DirEntry>> {
        let entries = self.directory.read_dir(path)?.map(|entry| {
            let entry = entry?;
            Ok(DirEntry { name: entry.file_name().to_string_lossy().into_owned(), kind: kind_of(entry.file_type()?) })
        });
        let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(entries)
    }

    /// Gives a link's target as a relative path, and refuses even the text of one that leaves the folder.
    fn read_link(&self, path: &Path) -> io::Result<String> {
        let mut depth = path.components().count().saturating_sub(1);
        let mut target = self.directory.read_link_contents(path)?;
        if target.has_root() {
            let inside = self.roots.iter().find_map(|root| target.strip_prefix(root).ok());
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

    fn read(&self, path: &Path, offset: u64, length: u32) -> io::Result<Vec<u8>> {
        let regular_size = |host: cap_std::fs::Metadata| match host.is_file() {
            true => Ok(host.len()),
            false => Err(io::Error::from(ErrorKind::PermissionDenied)),
        };
        // Merely opening a device can have effects. The flags and the second look cover a swap in between.
        regular_size(self.directory.symlink_metadata(path)?)?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
        let mut file = self.directory.open_with(path, options.read(true))?;
        let length = regular_size(file.metadata()?)?.saturating_sub(offset).min(length.into());
        let mut bytes = Vec::with_capacity(length as usize);
        if length > 0 {
            file.seek(SeekFrom::Start(offset))?;
            file.into_std().take(length).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }
}

//! A folder of the operating system, through a handle that cannot reach outside it.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use cap_std::fs::{Dir, FileType, OpenOptions};
use sandkeep_protocol::fs::{DirEntry, FileKind};

use crate::{Folder, FolderStat};

#[derive(Debug)]
struct SystemFolder {
    directory: Dir,
    roots: [PathBuf; 2],
}

/// Opens a folder of the operating system.
pub fn open_system_folder(path: &Path) -> io::Result<Box<dyn Folder>> {
    let roots = [std::path::absolute(path)?, path.canonicalize()?];
    Ok(Box::new(SystemFolder { directory: Dir::open_ambient_dir(&roots[1], cap_std::ambient_authority())?, roots }))
}

fn kind_of(file_type: FileType) -> FileKind {
    match file_type {
        _ if file_type.is_symlink() => FileKind::Symlink,
        _ if file_type.is_dir() => FileKind::Directory,
        _ => FileKind::File,
    }
}

impl Folder for SystemFolder {
    fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    fn stat(&self, path: &Path) -> io::Result<FolderStat> {
        let host = self.directory.symlink_metadata(path)?;
        let size = if host.is_file() { host.len() } else { 0 };
        #[cfg(unix)]
        let mode = Some(cap_std::fs::MetadataExt::mode(&host));
        #[cfg(not(unix))]
        let mode = None;
        let age = host.modified().ok().and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
        let modified_ms = age.and_then(|age| age.as_millis().try_into().ok()).unwrap_or(0);
        Ok(FolderStat { kind: kind_of(host.file_type()), size, mode, modified_ms })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<DirEntry>> {
        let entries = self.directory.read_dir(path)?.map(|entry| {
            let entry = entry?;
            Ok(DirEntry { name: entry.file_name().to_string_lossy().into_owned(), kind: kind_of(entry.file_type()?) })
        });
        entries.collect()
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        self.directory.read_link_contents(path)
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

//! Files, which live on the host. Every path is absolute: see [`resolve`].

pub use sandkeep_protocol::fs::{APPEND, DirEntry, FileKind, Metadata, OpenOptions};
use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle, MAX_ATTACHMENTS, STDERR, STDIN, STDOUT};
pub use sandkeep_protocol::rewrites::Rewrites;

use crate::{Errno, sys};

/// An open file, which closes when it is dropped. It must not outlive its run.
#[derive(Debug)]
pub struct File(Handle);

impl File {
    /// The run's standard input.
    pub const STDIN: Self = Self(STDIN);
    /// The run's standard output.
    pub const STDOUT: Self = Self(STDOUT);
    /// The run's standard error.
    pub const STDERR: Self = Self(STDERR);

    /// Opens a file. A directory gives `EISDIR`.
    pub fn open(path: &str, options: OpenOptions) -> Result<Self, Errno> {
        match sys::request(FsRequest::Open(path, options))? {
            FsResponse::Handle(handle) => Ok(Self(handle)),
            _ => Err(Errno::Io),
        }
    }

    /// Whether this is the run's own standard output or error.
    pub fn is_printed(&self) -> bool {
        matches!(self.0, STDOUT | STDERR)
    }

    /// Fills `buffer` from `offset` on, and says how far. It falls short only at the end of the file.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        sys::read(self.0, offset, buffer)
    }

    /// As [`File::read_at`], into `length` bytes of new memory, which need not be cleared first.
    pub fn read_new(&self, offset: u64, length: usize) -> Result<Vec<u8>, Errno> {
        sys::read_new(self.0, offset, length)
    }

    /// Writes all of `data` at `offset`, which may be [`APPEND`], or none of it.
    pub fn write_at(&self, offset: u64, data: &[u8]) -> Result<(), Errno> {
        sys::write(self.0, offset, data)
    }

    /// Describes the file. The standard streams give `EBADF`.
    pub fn stat(&self) -> Result<Metadata, Errno> {
        metadata(FsRequest::HandleStat(self.0))
    }

    /// Cuts the file to `length`, or pads it with zeros.
    pub fn truncate(&self, length: u64) -> Result<(), Errno> {
        done(FsRequest::Truncate(self.0, length))
    }

    /// The number by which [`Rewrites`] name it.
    pub fn handle(&self) -> Handle {
        self.0
    }
}

impl Drop for File {
    fn drop(&mut self) {
        if self.0 > STDERR {
            // Closing fails only in a run that is ending, whose handles the host closes itself.
            _ = done(FsRequest::Close(self.0));
        }
    }
}

fn done(request: FsRequest) -> Result<(), Errno> {
    sys::request(request).map(drop)
}

fn metadata(request: FsRequest) -> Result<Metadata, Errno> {
    match sys::request(request)? {
        FsResponse::Metadata(metadata) => Ok(metadata),
        _ => Err(Errno::Io),
    }
}

fn text(request: FsRequest) -> Result<String, Errno> {
    match sys::request(request)? {
        FsResponse::Path(path) => Ok(path),
        _ => Err(Errno::Io),
    }
}

/// Makes `path` absolute. The empty path stays empty, and so names nothing.
pub fn resolve(cwd: &str, path: &str) -> String {
    if path.is_empty() || path.starts_with('/') {
        return path.to_owned();
    }
    format!("{}/{path}", cwd.trim_end_matches('/'))
}

/// Reads a whole file.
pub fn read(path: &str) -> Result<Vec<u8>, Errno> {
    let file = File::open(path, OpenOptions::READ)?;
    file.read_new(0, usize::try_from(file.stat()?.size).unwrap_or(usize::MAX).min(isize::MAX as usize))
}

/// Creates or replaces a file as a whole. If that fails, the old content stays.
pub fn write(path: &str, data: &[u8]) -> Result<(), Errno> {
    done(FsRequest::WriteFile(path, data))
}

/// Changes open files: all of them or none, even if the run is cut off.
pub fn rewrite(rewrites: &Rewrites) -> Result<(), Errno> {
    done(FsRequest::Rewrite(rewrites.bytes()))
}

/// Adds a file, as it is now, to the run's attachments. [`attach_failure`] explains an error.
pub fn attach(path: &str) -> Result<(), Errno> {
    done(FsRequest::Attach(path))
}

/// Attaches an image, and gives the path under which the host keeps it.
pub fn attach_image(media_type: &str, bytes: &[u8]) -> Result<String, Errno> {
    text(FsRequest::AttachImage(media_type, bytes))
}

/// Why something could not be attached.
pub fn attach_failure(errno: Errno) -> String {
    let bytes = crate::terms().max_payload_bytes;
    match errno {
        Errno::NoSpace => {
            format!("A run can attach {MAX_ATTACHMENTS} files, of {bytes} bytes in all (maxPayloadBytes)")
        }
        errno => errno.to_string(),
    }
}

/// Describes what a path leads to.
pub fn stat(path: &str) -> Result<Metadata, Errno> {
    metadata(FsRequest::Stat(path))
}

/// Describes a path without following a symbolic link at its end.
pub fn link_stat(path: &str) -> Result<Metadata, Errno> {
    metadata(FsRequest::LinkStat(path))
}

/// Lists a directory in byte order, without `.` and `..`.
pub fn read_dir(path: &str) -> Result<Vec<DirEntry>, Errno> {
    match sys::request(FsRequest::ReadDir(path))? {
        FsResponse::Entries(entries) => Ok(entries),
        _ => Err(Errno::Io),
    }
}

/// Creates one directory.
pub fn make_dir(path: &str) -> Result<(), Errno> {
    done(FsRequest::MakeDir(path))
}

/// Removes a file or a symbolic link.
pub fn remove_file(path: &str) -> Result<(), Errno> {
    done(FsRequest::RemoveFile(path))
}

/// Removes an empty directory.
pub fn remove_dir(path: &str) -> Result<(), Errno> {
    done(FsRequest::RemoveDir(path))
}

/// Moves `from` to `to`.
pub fn rename(from: &str, to: &str) -> Result<(), Errno> {
    done(FsRequest::Rename(from, to))
}

/// Makes `path` a symbolic link that holds `target`, which may be relative.
pub fn symlink(target: &str, path: &str) -> Result<(), Errno> {
    done(FsRequest::Symlink(target, path))
}

/// Makes `path` another name of `existing`.
pub fn link(existing: &str, path: &str) -> Result<(), Errno> {
    done(FsRequest::Link(existing, path))
}

/// Gives the text of a symbolic link.
pub fn read_link(path: &str) -> Result<String, Errno> {
    text(FsRequest::ReadLink(path))
}

/// Resolves `.`, `..` and symbolic links in a path that exists.
pub fn real_path(path: &str) -> Result<String, Errno> {
    text(FsRequest::RealPath(path))
}

/// Sets the permission bits.
pub fn set_mode(path: &str, mode: u32) -> Result<(), Errno> {
    done(FsRequest::SetMode(path, mode))
}

/// Sets the time of the last change, in milliseconds since 1970.
pub fn set_modified(path: &str, time_ms: i64) -> Result<(), Errno> {
    done(FsRequest::SetModified(path, time_ms))
}

/// Succeeds if a script may change what `path` leads to.
pub fn check_writable(path: &str) -> Result<(), Errno> {
    done(FsRequest::CheckWritable(path))
}

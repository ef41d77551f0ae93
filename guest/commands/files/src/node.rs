//! A file that has been looked at, and the facts that listings give of it.

use sandkeep_command::Context;
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, FileKind, Metadata};

use crate::path::{base_name, join};

/// The name of the only user and the only group, who own every file.
pub const USER: &str = "user";
/// Their number.
pub const USER_ID: u64 = 1000;
/// The unit in which files appear to take space.
pub const BLOCK_BYTES: u64 = 4096;

/// The type bits of a character device, which only the guest's own devices have in their mode.
const DEVICE: u32 = 0o020_000;

#[derive(Clone)]
pub struct Node {
    /// The path as the user knows it.
    pub shown: String,
    /// The absolute path.
    pub path: String,
    /// How far below an operand it lies.
    pub depth: usize,
    pub metadata: Metadata,
}

impl Node {
    /// Looks at an operand, which may be a device.
    pub fn new(cx: &Context, shown: &str, follow: bool) -> Result<Self, Errno> {
        let path = cx.path(shown);
        let metadata = match cx.process.device(&path) {
            Some(stream) => stream.as_file().and_then(|file| file.stat().ok()).unwrap_or_else(|| Metadata {
                kind: FileKind::File,
                size: 0,
                mode: DEVICE | 0o666,
                modified_ms: sandkeep_runtime::now_ms(),
                inode: 0,
                links: 1,
            }),
            None if follow => fs::stat(&path)?,
            None => fs::link_stat(&path)?,
        };
        Ok(Self { shown: shown.into(), path, depth: 0, metadata })
    }

    /// Looks at an entry of this directory, without following a link.
    pub fn child(&self, name: &str) -> Result<Self, Errno> {
        let path = join(&self.path, name);
        Ok(Self { shown: join(&self.shown, name), metadata: fs::link_stat(&path)?, path, depth: self.depth + 1 })
    }

    /// The same name, with the facts of what it leads to.
    pub fn followed(&self) -> Result<Self, Errno> {
        Ok(Self { metadata: if self.is_symlink() { fs::stat(&self.path)? } else { self.metadata }, ..self.clone() })
    }

    pub fn name(&self) -> &str {
        base_name(&self.shown)
    }

    pub fn is_directory(&self) -> bool {
        self.metadata.kind == FileKind::Directory
    }

    pub fn is_symlink(&self) -> bool {
        self.metadata.kind == FileKind::Symlink
    }

    pub fn is_device(&self) -> bool {
        self.metadata.mode & DEVICE != 0
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.metadata.inode == other.metadata.inode && !self.is_device()
    }

    /// What a symbolic link holds.
    pub fn target(&self) -> Option<String> {
        self.is_symlink().then(|| fs::read_link(&self.path).ok()).flatten()
    }

    /// The letter by which `find -type` knows it.
    pub fn type_letter(&self) -> char {
        match self.metadata.kind {
            _ if self.is_device() => 'c',
            FileKind::File => 'f',
            FileKind::Directory => 'd',
            FileKind::Symlink => 'l',
        }
    }

    pub fn permissions(&self) -> u32 {
        self.metadata.mode & 0o7777
    }

    /// As in `drwxr-xr-x`.
    pub fn mode_text(&self) -> String {
        let letter = self.type_letter();
        format!("{}{}", if letter == 'f' { '-' } else { letter }, crate::mode::text(self.permissions()))
    }

    /// The space that it would take on a disk.
    pub fn disk_bytes(&self) -> u64 {
        if self.is_symlink() { 0 } else { self.metadata.size.next_multiple_of(BLOCK_BYTES) }
    }

    /// The mark that `ls -F` appends.
    pub fn indicator(&self) -> &'static str {
        match self.metadata.kind {
            FileKind::Directory => "/",
            FileKind::Symlink => "@",
            FileKind::File if self.metadata.mode & 0o111 != 0 => "*",
            FileKind::File => "",
        }
    }
}

/// Whether a directory holds nothing.
pub fn is_empty_directory(path: &str) -> bool {
    fs::read_dir(path).is_ok_and(|entries| entries.is_empty())
}

//! File operations. Every path is absolute; the host resolves `.`, `..` and symbolic links.

use serde::{Deserialize, Serialize};

/// An open file. All of a run's handles close when it ends.
pub type Handle = u32;

/// The run's standard input, which is read at an offset like a file.
pub const STDIN: Handle = 0;
/// The run's standard output.
pub const STDOUT: Handle = 1;
/// The run's standard error.
pub const STDERR: Handle = 2;

/// The offset that makes a write go to the end of the file.
pub const APPEND: u64 = u64::MAX;

/// How many files one run may attach.
pub const MAX_ATTACHMENTS: usize = 100;

/// How to open a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenOptions {
    /// Allow writing. Reading is always allowed.
    pub write: bool,
    /// Create the file if it is missing.
    pub create: bool,
    /// Fail if the file exists.
    pub exclusive: bool,
    /// Empty the file.
    pub truncate: bool,
}

impl OpenOptions {
    /// As `<` opens.
    pub const READ: Self = Self { write: false, create: false, exclusive: false, truncate: false };
    /// As `>>` and `<>` open.
    pub const UPDATE: Self = Self { write: true, create: true, ..Self::READ };
    /// As `>` opens.
    pub const REPLACE: Self = Self { truncate: true, ..Self::UPDATE };
    /// A file that must not exist yet.
    pub const CREATE_NEW: Self = Self { exclusive: true, ..Self::UPDATE };
}

/// A file operation. Reads and writes at an offset have imports of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FsRequest<'a> {
    /// Opens a file. A directory gives `EISDIR`.
    Open(&'a str, OpenOptions),
    /// Closes a handle.
    Close(Handle),
    /// Describes what a path leads to.
    Stat(&'a str),
    /// Describes a path without following a symbolic link at its end.
    LinkStat(&'a str),
    /// Describes an open file.
    HandleStat(Handle),
    /// Lists a directory in byte order, without `.` and `..`.
    ReadDir(&'a str),
    /// Creates one directory.
    MakeDir(&'a str),
    /// Removes a file or a symbolic link.
    RemoveFile(&'a str),
    /// Removes an empty directory.
    RemoveDir(&'a str),
    /// Moves the first path to the second.
    Rename(&'a str, &'a str),
    /// Makes the second path a symbolic link that holds the first, which may be relative.
    Symlink(&'a str, &'a str),
    /// Makes the second path another name of the first.
    Link(&'a str, &'a str),
    /// Gives the text of a symbolic link.
    ReadLink(&'a str),
    /// Resolves a path that exists.
    RealPath(&'a str),
    /// Sets the permission bits.
    SetMode(&'a str, u32),
    /// Sets the time of the last change, in milliseconds since 1970.
    SetModified(&'a str, i64),
    /// Cuts an open file to a length, or pads it with zeros.
    Truncate(Handle, u64),
    /// Succeeds if a script may change what the path leads to.
    CheckWritable(&'a str),
    /// Adds a file, as it is now, to the run's attachments. Past their limit it gives `ENOSPC`.
    Attach(&'a str),
    /// Attaches an image of this media type, and gives the path under which the host keeps it.
    AttachImage(&'a str, #[serde(with = "serde_bytes")] &'a [u8]),
    /// Creates or replaces a file as a whole. If that fails, the old content stays.
    WriteFile(&'a str, #[serde(with = "serde_bytes")] &'a [u8]),
    /// Makes the [`Rewrites`](crate::rewrites::Rewrites) that these bytes hold: all of them, or none.
    Rewrite(#[serde(with = "serde_bytes")] &'a [u8]),
}

/// What an [`FsRequest`] gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FsResponse {
    /// Success, with nothing more to say.
    Done,
    /// From `Open`.
    Handle(Handle),
    /// From the three stat requests.
    Metadata(Metadata),
    /// From `ReadDir`.
    Entries(Vec<DirEntry>),
    /// From `ReadLink`, `RealPath` and `AttachImage`.
    Path(String),
}

/// What a directory entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    /// A regular file.
    File,
    /// A directory.
    Directory,
    /// A symbolic link.
    Symlink,
}

/// What is known of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metadata {
    /// What it is.
    pub kind: FileKind,
    /// Its length in bytes.
    pub size: u64,
    /// Its permission bits.
    pub mode: u32,
    /// When it last changed, in milliseconds since 1970.
    pub modified_ms: i64,
    /// The same for all names of one file.
    pub inode: u64,
    /// How many names it has.
    pub links: u32,
}

/// One name in a directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DirEntry {
    /// The name, without the directory's path.
    pub name: String,
    /// What it is; a symbolic link is not followed.
    pub kind: FileKind,
}

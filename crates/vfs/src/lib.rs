//! The sandbox's filesystem: quotas, mounts under an overlay, cheap copies.

#![forbid(unsafe_code)]

mod outside;

pub use outside::{MountRequest, MountResponse, Outside};
use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle};
use serde::{Deserialize, Serialize};

/// The rules of a filesystem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vfs {}

#[allow(unused_variables, reason = "the interface alone")]
impl Vfs {
    /// Creates a filesystem that holds the mounts and nothing else.
    pub fn new(options: Options, outside: &mut dyn Outside) -> Result<Self, Errno> {
        Err(Errno::Io)
    }

    /// Carries out one operation.
    pub fn apply(&mut self, actor: Actor, request: FsRequest, outside: &mut dyn Outside) -> Result<FsResponse, Errno> {
        Err(Errno::Io)
    }

    /// Fills `buffer` from `offset` on, and says how far. It falls short only at the end of the file.
    pub fn read(
        &mut self,
        handle: Handle,
        offset: u64,
        buffer: &mut [u8],
        outside: &mut dyn Outside,
    ) -> Result<usize, Errno> {
        Err(Errno::Io)
    }

    /// Writes all of `data` at `offset`, or none of it.
    pub fn write(&mut self, handle: Handle, offset: u64, data: &[u8], outside: &mut dyn Outside) -> Result<(), Errno> {
        Err(Errno::Io)
    }

    /// Creates a directory and its missing parents, as the owner.
    pub fn make_dirs(&mut self, path: &str, outside: &mut dyn Outside) -> Result<(), Errno> {
        Err(Errno::Io)
    }

    /// Creates or replaces a file, and its missing parents, as the owner.
    pub fn put(&mut self, path: &str, data: &[u8], outside: &mut dyn Outside) -> Result<(), Errno> {
        Err(Errno::Io)
    }
}

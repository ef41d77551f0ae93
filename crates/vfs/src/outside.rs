//! All that the filesystem takes from the world, so that a recording can tap it.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{DirEntry, Metadata};
use serde::{Deserialize, Serialize};

/// The clock and the mounted folders.
pub trait Outside {
    /// The time, in milliseconds since 1970.
    fn now_ms(&mut self) -> i64;

    /// Asks the folder that is mounted at the sandbox path `mount` about `path`, which is relative to it and empty
    /// for the folder itself.
    fn mounted(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno>;

    /// The target of a mounted link exactly as it is written, for a patch. Scripts get it tidied, and not at all if it
    /// leads out of the mount.
    fn exact_link(&mut self, _mount: &str, _path: &str) -> Option<String> {
        None
    }

    /// Answers as [`Self::mounted`] does, where no script learns the answer. Gives nothing on a failure, and for a
    /// source, which is asked only for what scripts need.
    fn peek(&mut self, _mount: &str, _path: &str, _request: MountRequest) -> Option<MountResponse> {
        None
    }
}

/// What answers for the mounts that are no folders of the host.
pub trait Sources: std::fmt::Debug + Send + Sync {
    /// Answers as [`Outside::mounted`] does. It may wait for long.
    fn serve(&self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno>;
}

/// A question about a path in a mounted folder. None follows a symbolic link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MountRequest {
    /// What is there?
    Stat,
    /// What does this directory hold?
    List,
    /// Where does this symbolic link point?
    ReadLink,
    /// What are these bytes of the file?
    Read {
        /// Where to begin.
        offset: u64,
        /// How many to read, unless the file ends first.
        length: u32,
    },
}

/// The answer to a [`MountRequest`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MountResponse {
    /// To `Stat`.
    Metadata(Metadata),
    /// To `List`.
    Entries(Vec<DirEntry>),
    /// To `ReadLink`.
    Target(String),
    /// To `Read`.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
}

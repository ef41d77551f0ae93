//! Why a command ends early.

use sandkeep_runtime::{Errno, Stopped};

/// Why a command ends early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Printed after the command's name; the command ends with its failure status.
    Message(String),
    /// A read or write failed. `EPIPE` ends the command quietly with status 141, as `SIGPIPE` would.
    Io(Errno),
    /// The run is ending.
    Stopped,
}

/// The result of a command or a part of one.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Returns early with an [`Error::Message`], formatted as by `format!`.
#[macro_export]
macro_rules! bail {
    ($($argument:tt)*) => {
        return Err($crate::Error::Message(format!($($argument)*)))
    };
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Message(message.into())
    }
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        Self::Io(errno)
    }
}

impl From<Stopped> for Error {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

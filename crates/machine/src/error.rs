//! Why the host refused or failed.

/// A refusal of the API, or a failed file operation. A script's failure is not one: it is in the report.
#[derive(Clone, Debug)]
pub struct Error {
    /// A `SandkeepErrorCode`, or an errno's name.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
}

impl Error {
    /// An error with this code.
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl From<sandkeep_protocol::Errno> for Error {
    fn from(errno: sandkeep_protocol::Errno) -> Self {
        Self::new(errno.code(), errno.text())
    }
}

//! File errors.

use serde::{Deserialize, Serialize};

macro_rules! errnos {
    ($($variant:ident $code:literal $text:literal,)*) => {
        /// Why a file operation failed. It displays as the GNU tools word it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Errno {
            $(#[doc = $code] $variant,)*
        }

        impl Errno {
            /// Every error, at the index of its discriminant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The POSIX name, such as `ENOENT`.
            pub fn code(self) -> &'static str {
                match self { $(Self::$variant => $code,)* }
            }

            /// The C library's wording, such as "No such file or directory".
            pub fn text(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}

errnos! {
    NotFound "ENOENT" "No such file or directory",
    AccessDenied "EACCES" "Permission denied",
    Exists "EEXIST" "File exists",
    NotDirectory "ENOTDIR" "Not a directory",
    IsDirectory "EISDIR" "Is a directory",
    NotEmpty "ENOTEMPTY" "Directory not empty",
    NoSpace "ENOSPC" "No space left on device",
    Loop "ELOOP" "Too many levels of symbolic links",
    NameTooLong "ENAMETOOLONG" "File name too long",
    Invalid "EINVAL" "Invalid argument",
    BadDescriptor "EBADF" "Bad file descriptor",
    TooManyOpen "EMFILE" "Too many open files",
    NotPermitted "EPERM" "Operation not permitted",
    Busy "EBUSY" "Device or resource busy",
    BrokenPipe "EPIPE" "Broken pipe",
    Io "EIO" "Input/output error",
    Canceled "ECANCELED" "Operation canceled",
}

impl std::fmt::Display for Errno {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.text())
    }
}

impl std::error::Error for Errno {}

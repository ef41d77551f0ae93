//! SQLite's failures.

use std::ffi::{CStr, c_char, c_int};

use libsqlite3_sys as ffi;

/// Why a call failed.
#[derive(Clone, Debug)]
pub struct Error {
    /// SQLite's extended result code.
    pub code: i32,
    /// What went wrong.
    pub message: String,
    /// Where in the SQL, in bytes.
    pub offset: Option<usize>,
}

/// The result of a call of SQLite.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Copies a text of SQLite's.
///
/// # Safety
/// `text` must be null, or end in NUL.
pub(crate) unsafe fn copy_text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

impl Error {
    pub(crate) fn from_code(code: c_int) -> Self {
        let error = Self { code, message: String::new(), offset: None };
        Self { message: error.code_text(), ..error }
    }

    /// A call that is not allowed in the present state.
    pub fn misuse(message: &str) -> Self {
        Self { code: ffi::SQLITE_MISUSE, message: message.to_owned(), offset: None }
    }

    /// What its code means.
    pub fn code_text(&self) -> String {
        // SAFETY: the call gives a constant text for any code.
        unsafe { copy_text(ffi::sqlite3_errstr(self.code)) }.unwrap_or_default()
    }

    /// Whether the call was not allowed in the present state.
    pub fn is_misuse(&self) -> bool {
        self.code == ffi::SQLITE_MISUSE
    }

    /// Whether another connection has the database locked.
    pub fn is_busy(&self) -> bool {
        self.code & 0xff == ffi::SQLITE_BUSY
    }

    /// Whether a row broke a rule of its table. Other rows may still succeed.
    pub fn is_about_row(&self) -> bool {
        [ffi::SQLITE_CONSTRAINT, ffi::SQLITE_MISMATCH].contains(&(self.code & 0xff))
    }
}

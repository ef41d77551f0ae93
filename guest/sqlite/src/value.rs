//! SQL's values.

use std::borrow::Cow;
use std::ffi::{c_int, c_void};

use libsqlite3_sys as ffi;

/// A value of one of SQLite's five types.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// `NULL`.
    Null,
    /// `INTEGER`.
    Integer(i64),
    /// `REAL`.
    Real(f64),
    /// `TEXT`, which SQLite does not check to be UTF-8.
    Text(Cow<'a, [u8]>),
    /// `BLOB`.
    Blob(Cow<'a, [u8]>),
}

/// # Safety
/// `start` must be null, or point to `length` bytes that last for `'a`.
pub(crate) unsafe fn borrow<'a>(start: *const c_void, length: c_int) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length as usize) } }
}

impl Value<'_> {
    /// # Safety
    /// `raw` must be alive, and stay unchanged while the result is.
    pub(crate) unsafe fn from_raw(raw: *mut ffi::sqlite3_value) -> Self {
        // SAFETY: the caller's promise. Each length is asked for after the conversion that it describes.
        unsafe {
            match ffi::sqlite3_value_type(raw) {
                ffi::SQLITE_INTEGER => Self::Integer(ffi::sqlite3_value_int64(raw)),
                ffi::SQLITE_FLOAT => Self::Real(ffi::sqlite3_value_double(raw)),
                ffi::SQLITE_TEXT => {
                    Self::Text(borrow(ffi::sqlite3_value_text(raw).cast(), ffi::sqlite3_value_bytes(raw)).into())
                }
                ffi::SQLITE_BLOB => {
                    Self::Blob(borrow(ffi::sqlite3_value_blob(raw), ffi::sqlite3_value_bytes(raw)).into())
                }
                _ => Self::Null,
            }
        }
    }
}

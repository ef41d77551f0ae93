//! Locks on files, which the system releases when their process ends.

use std::fs::{File, TryLockError};

use napi_derive::napi;

use crate::Result;

/// Collecting it releases it.
#[napi]
pub struct FileLock {
    file: Option<File>,
}

#[napi]
impl FileLock {
    #[napi(catch_unwind)]
    pub fn release(&mut self) {
        // A child process that is just being started shares the descriptor, so closing it would not be enough.
        _ = self.file.take().map(|file| file.unlock());
    }
}

/// Locks a file, which is created if it is missing. Gives `null` if another holds the lock.
#[napi(catch_unwind)]
pub fn try_lock_file(path: String) -> Result<Option<FileLock>> {
    let failed = |error| napi::Error::new("EIO", format!("Cannot lock {path}: {error}"));
    let file = File::options().write(true).create(true).truncate(false).open(&path).map_err(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(FileLock { file: Some(file) })),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(failed(error)),
    }
}

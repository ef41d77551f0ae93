//! An open file, as SQLite calls it.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

use libsqlite3_sys::{self as ffi, SQLITE_BUSY, SQLITE_OK, sqlite3_file as Raw};
use sandkeep_runtime::Errno;

use super::database::Database;
use super::joint;
use super::locks::{Hold, Holds};
use super::storage::{BLOCK_BYTES, Storage};

/// The slot of a write-ahead log's index that its writer holds.
const WRITER_SLOT: c_int = 0;

pub enum Content {
    Database(Rc<RefCell<Database>>),
    Other(Box<dyn Storage>),
}

#[repr(C)]
pub struct OpenFile {
    base: Raw,
    content: Content,
    is_writable: bool,
    lock: c_int,
    /// Its slots, once it uses the index of a write-ahead log.
    holds: Option<Holds>,
}

impl OpenFile {
    pub fn new(content: Content, is_writable: bool) -> Self {
        Self { base: Raw { pMethods: &METHODS }, content, is_writable, lock: ffi::SQLITE_LOCK_NONE, holds: None }
    }

    fn with_storage<T>(&mut self, action: impl FnOnce(&mut dyn Storage) -> T) -> T {
        match &mut self.content {
            Content::Database(database) => action(&mut *database.borrow_mut()),
            Content::Other(storage) => action(&mut **storage),
        }
    }

    fn database(&self) -> Option<Rc<RefCell<Database>>> {
        if let Content::Database(database) = &self.content { Some(database.clone()) } else { None }
    }

    fn commit(&self) -> c_int {
        match self.database() {
            Some(database) if !joint::hold(&database) => code(database.borrow_mut().commit(), ffi::SQLITE_IOERR_FSYNC),
            _ => SQLITE_OK,
        }
    }

    fn change_lock(&mut self, wanted: c_int) -> c_int {
        let Some(database) = self.database() else { return SQLITE_OK };
        let database = &mut *database.borrow_mut();
        if wanted == ffi::SQLITE_LOCK_EXCLUSIVE && !self.is_writable {
            return ffi::SQLITE_READONLY;
        }
        if !database.locks.change(self.lock, wanted) {
            return SQLITE_BUSY;
        }
        if std::mem::replace(&mut self.lock, wanted) == ffi::SQLITE_LOCK_EXCLUSIVE {
            database.discard();
        }
        SQLITE_OK
    }

    fn leave_wal_index(&mut self) {
        if let (Some(database), Some(holds)) = (self.database(), self.holds.take()) {
            database.borrow_mut().wal_index.leave(holds);
        }
    }
}

fn code(result: Result<(), Errno>, failure: c_int) -> c_int {
    match result {
        Ok(()) => SQLITE_OK,
        Err(Errno::NoSpace) => ffi::SQLITE_FULL,
        Err(Errno::AccessDenied) => ffi::SQLITE_READONLY,
        Err(_) => failure,
    }
}

/// # Safety
/// `raw` must be a file that `open` has filled, which nothing else is using.
unsafe fn opened<'a>(raw: *mut Raw) -> &'a mut OpenFile {
    // SAFETY: the caller's promise.
    unsafe { &mut *raw.cast() }
}

unsafe extern "C" fn close(raw: *mut Raw) -> c_int {
    // SAFETY: SQLite gives an open file, and does not use it again.
    let mut file = unsafe { raw.cast::<OpenFile>().read() };
    file.leave_wal_index();
    file.change_lock(ffi::SQLITE_LOCK_NONE)
}

unsafe extern "C" fn read(raw: *mut Raw, buffer: *mut c_void, length: c_int, offset: i64) -> c_int {
    // SAFETY: SQLite gives an open file and `length` bytes.
    let (file, buffer) = unsafe { (opened(raw), std::slice::from_raw_parts_mut(buffer.cast(), length as usize)) };
    match file.with_storage(|storage| storage.read(offset as u64, buffer)) {
        Ok(count) if count < buffer.len() => {
            buffer[count..].fill(0);
            ffi::SQLITE_IOERR_SHORT_READ
        }
        result => code(result.map(drop), ffi::SQLITE_IOERR_READ),
    }
}

unsafe extern "C" fn write(raw: *mut Raw, data: *const c_void, length: c_int, offset: i64) -> c_int {
    // SAFETY: SQLite gives an open file and `length` bytes.
    let (file, data) = unsafe { (opened(raw), std::slice::from_raw_parts(data.cast(), length as usize)) };
    code(file.with_storage(|storage| storage.write(offset as u64, data)), ffi::SQLITE_IOERR_WRITE)
}

unsafe extern "C" fn truncate(raw: *mut Raw, length: i64) -> c_int {
    // SAFETY: SQLite gives an open file.
    code(unsafe { opened(raw) }.with_storage(|storage| storage.truncate(length as u64)), ffi::SQLITE_IOERR_TRUNCATE)
}

unsafe extern "C" fn sync(raw: *mut Raw, _: c_int) -> c_int {
    // SAFETY: SQLite gives an open file.
    unsafe { opened(raw) }.commit()
}

unsafe extern "C" fn size(raw: *mut Raw, size: *mut i64) -> c_int {
    // SAFETY: SQLite gives an open file, and a place for its size.
    let (file, size) = unsafe { (opened(raw), &mut *size) };
    code(file.with_storage(|storage| storage.length()).map(|length| *size = length as i64), ffi::SQLITE_IOERR_FSTAT)
}

unsafe extern "C" fn lock(raw: *mut Raw, level: c_int) -> c_int {
    // SAFETY: SQLite gives an open file.
    let file = unsafe { opened(raw) };
    // A reader may be about to roll back another program's journal, and that sync must not be held.
    if file.lock == ffi::SQLITE_LOCK_NONE {
        joint::forget();
    }
    if level > file.lock { file.change_lock(level) } else { SQLITE_OK }
}

unsafe extern "C" fn unlock(raw: *mut Raw, level: c_int) -> c_int {
    // SAFETY: SQLite gives an open file.
    let file = unsafe { opened(raw) };
    if level < file.lock { file.change_lock(level) } else { SQLITE_OK }
}

unsafe extern "C" fn has_writer(raw: *mut Raw, answer: *mut c_int) -> c_int {
    // SAFETY: SQLite gives an open file, and a place for the answer.
    unsafe { *answer = opened(raw).database().is_some_and(|database| database.borrow().locks.has_writer()).into() };
    SQLITE_OK
}

unsafe extern "C" fn control(raw: *mut Raw, operation: c_int, argument: *mut c_void) -> c_int {
    // SAFETY: SQLite gives an open file.
    let file = unsafe { opened(raw) };
    match (operation, file.database()) {
        // This comes at each commit, even with `PRAGMA synchronous = OFF`.
        (ffi::SQLITE_FCNTL_SYNC, _) => return file.commit(),
        // Every database of the commit has been synced by now.
        (ffi::SQLITE_FCNTL_COMMIT_PHASETWO, _) => return joint::finish(),
        (ffi::SQLITE_FCNTL_CKPT_DONE, Some(database)) => database.borrow_mut().end_checkpoint(),
        // SAFETY: this operation comes with a place for the answer.
        (ffi::SQLITE_FCNTL_HAS_MOVED, Some(database)) => unsafe {
            *argument.cast::<c_int>() = database.borrow().stored.has_moved().into();
        },
        _ => return ffi::SQLITE_NOTFOUND,
    }
    SQLITE_OK
}

extern "C" fn sector_size(_: *mut Raw) -> c_int {
    BLOCK_BYTES as c_int
}

extern "C" fn characteristics(_: *mut Raw) -> c_int {
    ffi::SQLITE_IOCAP_POWERSAFE_OVERWRITE
}

unsafe extern "C" fn map_index(
    raw: *mut Raw,
    index: c_int,
    bytes: c_int,
    extends: c_int,
    region: *mut *mut c_void,
) -> c_int {
    // SAFETY: SQLite gives an open file, and a place for the address.
    let (file, region) = unsafe { (opened(raw), &mut *region) };
    let Some(database) = file.database() else { return ffi::SQLITE_IOERR_SHMMAP };
    let wal_index = &mut database.borrow_mut().wal_index;
    if file.holds.is_none() {
        file.holds = Some(Holds::default());
        wal_index.join();
    }
    *region =
        wal_index.region(index as usize, bytes as usize, extends != 0).map_or(std::ptr::null_mut(), <*mut u64>::cast);
    SQLITE_OK
}

unsafe extern "C" fn lock_index(raw: *mut Raw, first: c_int, count: c_int, flags: c_int) -> c_int {
    // SAFETY: SQLite gives an open file.
    let file = unsafe { opened(raw) };
    let (Some(database), Some(holds)) = (file.database(), &mut file.holds) else { return ffi::SQLITE_IOERR_SHMLOCK };
    let database = &mut *database.borrow_mut();
    let wanted = match flags {
        _ if flags & ffi::SQLITE_SHM_UNLOCK != 0 => Hold::Not,
        _ if flags & ffi::SQLITE_SHM_SHARED != 0 => Hold::Shared,
        _ => Hold::Exclusive,
    };
    // The log is known by its path, where another database's may be by now.
    if first == WRITER_SLOT && wanted == Hold::Exclusive && database.stored.has_moved() {
        return ffi::SQLITE_READONLY_DBMOVED;
    }
    if database.wal_index.change(holds, first as usize..(first + count) as usize, wanted) {
        SQLITE_OK
    } else {
        SQLITE_BUSY
    }
}

extern "C" fn barrier(_: *mut Raw) {}

unsafe extern "C" fn unmap_index(raw: *mut Raw, _: c_int) -> c_int {
    // SAFETY: SQLite gives an open file.
    unsafe { opened(raw) }.leave_wal_index();
    SQLITE_OK
}

static METHODS: ffi::sqlite3_io_methods = ffi::sqlite3_io_methods {
    iVersion: 2,
    xClose: Some(close),
    xRead: Some(read),
    xWrite: Some(write),
    xTruncate: Some(truncate),
    xSync: Some(sync),
    xFileSize: Some(size),
    xLock: Some(lock),
    xUnlock: Some(unlock),
    xCheckReservedLock: Some(has_writer),
    xFileControl: Some(control),
    xSectorSize: Some(sector_size),
    xDeviceCharacteristics: Some(characteristics),
    xShmMap: Some(map_index),
    xShmLock: Some(lock_index),
    xShmBarrier: Some(barrier),
    xShmUnmap: Some(unmap_index),
    xFetch: None,
    xUnfetch: None,
};

//! SQLite's operating system: the sandbox's files, clock and randomness.
//!
//! A run can be cut off between any two calls of the host, and the application may then take the database's file
//! alone. So the file is never half changed: [`database`] holds a transaction's writes back and makes them in one call.
//! Rollback journals are then needed only while their transaction runs, and stay in memory with all temporary files.
//! A journal that another program has left is honoured, and a write-ahead log is a real file.

mod database;
mod file;
pub(crate) mod joint;
mod locks;
mod storage;

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};
use std::rc::Rc;

use libsqlite3_sys::{self as ffi, SQLITE_OK, sqlite3_vfs as Vfs};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, File, FileKind, OpenOptions};

use database::Database;
use file::{Content, OpenFile};
use storage::{Scratch, Stored};

const MAX_PATH_BYTES: c_int = 4096;

/// The start of 1970, in milliseconds of Julian days.
const UNIX_EPOCH_MS: i64 = 210_866_760_000_000;

thread_local! {
    static DIRECTORY: RefCell<Option<Rc<str>>> = const { RefCell::new(None) };
}

/// Says where relative paths start.
#[inline]
pub(crate) fn set_directory(directory: &Rc<str>) {
    DIRECTORY.set(Some(directory.clone()));
}

/// # Safety
/// `name` must end in NUL.
unsafe fn path_of(name: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned()
}

/// Opens a database, and says whether it can be written.
fn open_database(path: String, flags: c_int) -> Result<(Content, bool), Errno> {
    let metadata = match fs::stat(&path) {
        Err(Errno::NotFound) if flags & ffi::SQLITE_OPEN_CREATE != 0 => {
            File::open(&path, OpenOptions::UPDATE)?.stat()?
        }
        found => found?,
    };
    if metadata.kind != FileKind::File {
        return Err(Errno::IsDirectory);
    }
    let is_writable = flags & ffi::SQLITE_OPEN_READWRITE != 0 && fs::check_writable(&path).is_ok();
    Ok((Content::Database(Database::open(path, metadata.inode)), is_writable))
}

unsafe extern "C" fn open(
    _: *mut Vfs,
    name: *const c_char,
    place: *mut ffi::sqlite3_file,
    flags: c_int,
    granted: *mut c_int,
) -> c_int {
    let has = |flag| flags & flag != 0;
    // SAFETY: SQLite gives a name that is null or ends in NUL.
    let opened = match (!name.is_null()).then(|| unsafe { path_of(name) }) {
        Some(path) if has(ffi::SQLITE_OPEN_MAIN_DB) => open_database(path, flags),
        Some(path) if has(ffi::SQLITE_OPEN_SUPER_JOURNAL) && has(ffi::SQLITE_OPEN_CREATE) => {
            joint::set_journal(path);
            Ok((Content::Other(Box::<Scratch>::default()), true))
        }
        Some(path) if has(ffi::SQLITE_OPEN_WAL) || !has(ffi::SQLITE_OPEN_CREATE) => {
            Ok((Content::Other(Box::new(Stored::new(path, None))), true))
        }
        _ => Ok((Content::Other(Box::<Scratch>::default()), true)),
    };
    // SAFETY: SQLite gives room for an `OpenFile`, and null or a place for the flags.
    unsafe {
        (*place).pMethods = std::ptr::null();
        let Ok((content, is_writable)) = opened else { return ffi::SQLITE_CANTOPEN };
        place.cast::<OpenFile>().write(OpenFile::new(content, is_writable));
        if let Some(granted) = granted.as_mut() {
            let read_only = flags & !(ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE) | ffi::SQLITE_OPEN_READONLY;
            *granted = if is_writable { flags } else { read_only };
        }
    }
    SQLITE_OK
}

unsafe extern "C" fn delete(_: *mut Vfs, name: *const c_char, syncs_folder: c_int) -> c_int {
    // SAFETY: SQLite gives a name that ends in NUL.
    let path = unsafe { path_of(name) };
    // A rollback deletes the super-journal too, but has no need to make that last.
    if syncs_folder != 0 && joint::is_journal(&path) {
        return joint::finish();
    }
    match fs::link_stat(&path).and_then(|_| fs::remove_file(&path)) {
        Ok(()) | Err(Errno::NotFound) => SQLITE_OK,
        Err(_) => ffi::SQLITE_IOERR_DELETE,
    }
}

unsafe extern "C" fn access(_: *mut Vfs, name: *const c_char, question: c_int, answer: *mut c_int) -> c_int {
    // SAFETY: SQLite gives a name that ends in NUL.
    let path = unsafe { path_of(name) };
    let is_so = match fs::stat(&path) {
        _ if joint::is_journal(&path) => true,
        Err(Errno::Canceled) => return ffi::SQLITE_IOERR_ACCESS,
        Err(_) => false,
        Ok(_) if question == ffi::SQLITE_ACCESS_READWRITE => fs::check_writable(&path).is_ok(),
        // SQLite counts an empty journal as none.
        Ok(metadata) => metadata.size > 0,
    };
    // SAFETY: SQLite gives a place for the answer.
    unsafe { *answer = is_so.into() };
    SQLITE_OK
}

fn real_path(name: &str) -> Option<String> {
    let path = DIRECTORY.with_borrow(|directory| fs::resolve(directory.as_deref().unwrap_or("/"), name));
    fs::real_path(&path).ok().or_else(|| {
        let (folder, name) = path.rsplit_once('/')?;
        Some(fs::resolve(&fs::real_path(&format!("{folder}/")).ok()?, name))
    })
}

unsafe extern "C" fn full_path(_: *mut Vfs, name: *const c_char, room: c_int, buffer: *mut c_char) -> c_int {
    // SAFETY: SQLite gives a name that ends in NUL, and `room` bytes.
    unsafe {
        let Some(path) = real_path(&path_of(name)).filter(|path| path.len() < room as usize) else {
            return ffi::SQLITE_CANTOPEN;
        };
        buffer.copy_from_nonoverlapping(path.as_ptr().cast(), path.len());
        buffer.add(path.len()).write(0);
    }
    SQLITE_OK
}

unsafe extern "C" fn randomness(_: *mut Vfs, length: c_int, buffer: *mut c_char) -> c_int {
    // SAFETY: SQLite gives `length` bytes.
    sandkeep_runtime::fill_random(unsafe { std::slice::from_raw_parts_mut(buffer.cast(), length as usize) });
    length
}

/// No other connection can run meanwhile, so waiting for one would gain nothing.
extern "C" fn sleep(_: *mut Vfs, microseconds: c_int) -> c_int {
    microseconds
}

extern "C" fn last_error(_: *mut Vfs, _: c_int, _: *mut c_char) -> c_int {
    0
}

unsafe extern "C" fn now(_: *mut Vfs, time_ms: *mut i64) -> c_int {
    // SAFETY: SQLite gives a place for the time.
    unsafe { *time_ms = UNIX_EPOCH_MS + sandkeep_runtime::now_ms() };
    SQLITE_OK
}

/// SQLite calls this when it is first used.
#[unsafe(no_mangle)]
extern "C" fn sqlite3_os_init() -> c_int {
    let vfs = Vfs {
        iVersion: 2,
        szOsFile: size_of::<OpenFile>() as c_int,
        mxPathname: MAX_PATH_BYTES,
        zName: c"sandkeep".as_ptr(),
        xOpen: Some(open),
        xDelete: Some(delete),
        xAccess: Some(access),
        xFullPathname: Some(full_path),
        xRandomness: Some(randomness),
        xSleep: Some(sleep),
        xGetLastError: Some(last_error),
        xCurrentTimeInt64: Some(now),
        // SAFETY: the other fields are optional pointers.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: it is never freed.
    unsafe { ffi::sqlite3_vfs_register(Box::leak(Box::new(vfs)), 1) }
}

#[unsafe(no_mangle)]
extern "C" fn sqlite3_os_end() -> c_int {
    SQLITE_OK
}

//! Commits that change several attached databases.
//!
//! SQLite syncs one database after another, and counts on journals to undo the first if the last is never reached. Ours
//! do not outlast a run. So each database's changes wait until all have been synced, and then reach the files in one step.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

use libsqlite3_sys as ffi;
use sandkeep_runtime::Errno;

use super::database::Database;

/// Such a commit, under way.
#[derive(Default)]
struct Joint {
    synced: Vec<Rc<RefCell<Database>>>,
    /// The path of its super-journal. SQLite commits by deleting that, and rolls back only while it exists.
    journal: Option<String>,
}

thread_local! {
    static JOINT: RefCell<Option<Joint>> = const { RefCell::new(None) };
}

/// Has a connection say when its commits begin, and when they have been given up.
///
/// # Safety
/// The connection must be open.
pub(crate) unsafe fn watch(connection: *mut ffi::sqlite3) {
    // SAFETY: the caller's promise. The hooks end with the connection.
    unsafe {
        ffi::sqlite3_commit_hook(connection, Some(before_commit), connection.cast());
        ffi::sqlite3_rollback_hook(connection, Some(after_rollback), std::ptr::null_mut());
    }
}

unsafe extern "C" fn before_commit(connection: *mut c_void) -> c_int {
    let connection = connection.cast();
    // SAFETY: `watch` gave the connection, and the names are its own.
    let written = unsafe {
        let names = (0..).map(|index| ffi::sqlite3_db_name(connection, index)).take_while(|name| !name.is_null());
        names.filter(|&name| ffi::sqlite3_txn_state(connection, name) == ffi::SQLITE_TXN_WRITE).count()
    };
    JOINT.set((written > 1).then(Joint::default));
    0
}

extern "C" fn after_rollback(_: *mut c_void) {
    forget();
}

/// Notes that no commit is under way. The end of one that has written no file goes unseen until then.
pub fn forget() {
    JOINT.set(None);
}

/// Takes over a database's sync, if a joint commit is under way, and says whether it did.
pub fn hold(database: &Rc<RefCell<Database>>) -> bool {
    JOINT.with_borrow_mut(|joint| {
        let Some(Joint { synced, .. }) = joint else { return false };
        if !synced.iter().any(|other| Rc::ptr_eq(other, database)) {
            synced.push(database.clone());
        }
        true
    })
}

/// Notes that a super-journal has been made.
pub fn set_journal(path: String) {
    JOINT.with_borrow_mut(|joint| joint.get_or_insert_default().journal = Some(path));
}

/// Whether this is the super-journal of the commit under way.
pub fn is_journal(path: &str) -> bool {
    JOINT.with_borrow(|joint| joint.as_ref().is_some_and(|joint| joint.journal.as_deref() == Some(path)))
}

/// Makes the changes that are held, if any are, or else forgets them all. Gives SQLite's result code.
pub fn finish() -> c_int {
    let Some(Joint { synced, journal }) = JOINT.take() else { return ffi::SQLITE_OK };
    let mut borrowed: Vec<_> = synced.iter().map(|database| database.borrow_mut()).collect();
    let mut databases: Vec<_> = borrowed.iter_mut().map(|database| &mut **database).collect();
    let Err(errno) = Database::commit_all(&mut databases) else { return ffi::SQLITE_OK };
    databases.into_iter().for_each(Database::discard);
    if let Some(path) = journal {
        set_journal(path);
    }
    // Only after these two kinds of failure does SQLite distrust its cache.
    if errno == Errno::NoSpace { ffi::SQLITE_FULL } else { ffi::SQLITE_IOERR_FSYNC }
}

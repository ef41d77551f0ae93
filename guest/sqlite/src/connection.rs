//! Connections, and what becomes of them when a run ends.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{self, null_mut};
use std::rc::{Rc, Weak};

use jiff::tz::TimeZone;
use libsqlite3_sys as ffi;

use crate::error::copy_text;
use crate::{Error, Result, Statement, local_time, series, vfs};

/// How many of SQLite's instructions run between two questions to the host.
const INSTRUCTIONS_PER_POLL: c_int = 4096;

thread_local! {
    static CONNECTIONS: RefCell<Vec<Weak<Inner>>> = const { RefCell::new(Vec::new()) };
}

/// How to open a database. The default is as the `sqlite3` command has it.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Refuses every change, and a file that is missing.
    pub is_read_only: bool,
    /// Enforces foreign keys.
    pub has_foreign_keys: bool,
    /// Takes `"text"` for a name even where there is no such column.
    pub refuses_double_quoted_strings: bool,
}

pub(crate) struct Inner {
    /// Null once it is closed.
    raw: Cell<*mut ffi::sqlite3>,
    /// The folder from which its SQL names files.
    directory: Rc<str>,
    /// The zone that `'localtime'` means.
    zone: TimeZone,
    /// How many calls and rows of it are alive. It cannot be closed under them.
    uses: Cell<usize>,
    pub(crate) statements: RefCell<BTreeSet<*mut ffi::sqlite3_stmt>>,
    was_used_in_run: Cell<bool>,
    was_in_transaction_before_run: Cell<bool>,
}

/// Keeps a connection open.
pub(crate) struct Use<'a>(&'a Inner);

impl Use<'_> {
    pub(crate) fn raw(&self) -> *mut ffi::sqlite3 {
        self.0.raw.get()
    }

    /// The failure of the last call.
    pub(crate) fn error(&self) -> Error {
        // SAFETY: the connection is open, and its message is copied at once.
        unsafe {
            Error {
                code: ffi::sqlite3_extended_errcode(self.raw()),
                message: copy_text(ffi::sqlite3_errmsg(self.raw())).unwrap_or_default(),
                offset: ffi::sqlite3_error_offset(self.raw()).try_into().ok(),
            }
        }
    }

    #[inline]
    pub(crate) fn check(&self, code: c_int) -> Result {
        if code == ffi::SQLITE_OK { Ok(()) } else { Err(self.error()) }
    }

    /// Makes the connection's folder the one from which files are named, and its zone the local one.
    pub(crate) fn make_current(&self) {
        vfs::set_directory(&self.0.directory);
        local_time::set_zone(&self.0.zone);
    }
}

impl Drop for Use<'_> {
    fn drop(&mut self) {
        self.0.uses.set(self.0.uses.get() - 1);
    }
}

impl Inner {
    #[inline]
    pub(crate) fn enter(&self) -> Result<Use<'_>> {
        if self.raw.get().is_null() {
            return Err(Error::misuse("database is not open"));
        }
        self.was_used_in_run.set(true);
        self.uses.set(self.uses.get() + 1);
        Ok(Use(self))
    }

    fn close(&self) {
        // SAFETY: nothing is running, and a `Statement` touches its pointer only while the connection is open.
        crate::functions::without_functions(|| unsafe {
            let raw = self.raw.replace(null_mut());
            self.statements.take().into_iter().for_each(|statement| _ = ffi::sqlite3_finalize(statement));
            ffi::sqlite3_close(raw);
        });
    }

    /// A run that fails leaves no lock and no transaction of its own, as a process would not.
    fn end_run(&self, has_failed: bool) {
        let raw = self.raw.get();
        if raw.is_null() || !self.was_used_in_run.take() {
            return;
        }
        // SAFETY: the connection is open, and none of its statements is running.
        unsafe {
            let is_in_transaction = || ffi::sqlite3_get_autocommit(raw) == 0;
            if has_failed && !self.was_in_transaction_before_run.get() {
                self.statements.borrow().iter().for_each(|&statement| _ = ffi::sqlite3_reset(statement));
                if is_in_transaction() {
                    ffi::sqlite3_exec(raw, c"ROLLBACK".as_ptr(), None, null_mut(), null_mut());
                }
            }
            self.was_in_transaction_before_run.set(is_in_transaction());
            checkpoint(null_mut(), raw, ptr::null(), 0);
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.close();
    }
}

fn end_run(has_failed: bool) {
    let connections: Vec<_> = CONNECTIONS.with_borrow(|all| all.iter().filter_map(Weak::upgrade).collect());
    connections.iter().for_each(|connection| connection.end_run(has_failed));
    // SAFETY: this only makes SQLite take a new seed when it next needs one, so that forks do not share a sequence.
    unsafe { ffi::sqlite3_randomness(0, null_mut()) };
}

extern "C" fn should_stop(_: *mut c_void) -> c_int {
    sandkeep_runtime::poll_now().is_err().into()
}

/// Moves what a write-ahead log holds into its database, unless a reader is in the way. That follows each commit, since
/// scripts seldom close a database, and the application expects to find the rows in its one file.
unsafe extern "C" fn checkpoint(_: *mut c_void, raw: *mut ffi::sqlite3, schema: *const c_char, _: c_int) -> c_int {
    // SAFETY: the callers give an open connection, and a name or null.
    unsafe { ffi::sqlite3_wal_checkpoint_v2(raw, schema, ffi::SQLITE_CHECKPOINT_TRUNCATE, null_mut(), null_mut()) };
    ffi::SQLITE_OK
}

pub(crate) fn terminated(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|_| Error::misuse("SQL and names cannot hold a NUL character"))
}

/// An open database. It closes, and rolls back, when it and its statements have been dropped.
pub struct Connection(pub(crate) Rc<Inner>);

impl Connection {
    /// Opens a file, a `file:` URI or `:memory:`. Relative paths, here and in `ATTACH`, start at `directory`.
    pub fn open(name: &str, directory: &str, zone: TimeZone, options: Options) -> Result<Self> {
        let (name, directory) = (terminated(name)?, directory.into());
        vfs::set_directory(&directory);
        let access = if options.is_read_only {
            ffi::SQLITE_OPEN_READONLY
        } else {
            ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE
        };
        let mut raw = null_mut();
        // SAFETY: the name ends in NUL. What the call gives is closed by `Inner`, even if it has failed.
        let code = unsafe { ffi::sqlite3_open_v2(name.as_ptr(), &mut raw, access | ffi::SQLITE_OPEN_URI, ptr::null()) };
        let connection = Self(Rc::new(Inner {
            raw: Cell::new(raw),
            directory,
            zone,
            uses: Cell::new(0),
            statements: RefCell::default(),
            was_used_in_run: Cell::new(true),
            was_in_transaction_before_run: Cell::new(false),
        }));
        connection.0.enter()?.check(code)?;
        connection.configure(ffi::SQLITE_DBCONFIG_ENABLE_FKEY, options.has_foreign_keys)?;
        connection.configure(ffi::SQLITE_DBCONFIG_DQS_DML, !options.refuses_double_quoted_strings)?;
        connection.configure(ffi::SQLITE_DBCONFIG_DQS_DDL, !options.refuses_double_quoted_strings)?;
        // SAFETY: the connection is open, and the callbacks need no data.
        unsafe {
            ffi::sqlite3_progress_handler(raw, INSTRUCTIONS_PER_POLL, Some(should_stop), null_mut());
            ffi::sqlite3_wal_hook(raw, Some(checkpoint), null_mut());
            vfs::joint::watch(raw);
            series::register(raw);
        }
        CONNECTIONS.with_borrow_mut(|all| {
            all.retain(|other| other.upgrade().is_some_and(|other| !other.raw.get().is_null()));
            all.push(Rc::downgrade(&connection.0));
        });
        local_time::install();
        sandkeep_runtime::after_each_run(end_run);
        Ok(connection)
    }

    fn configure(&self, setting: c_int, is_on: bool) -> Result {
        let open = self.0.enter()?;
        // SAFETY: each setting that is passed here takes a number and an optional pointer.
        open.check(unsafe { ffi::sqlite3_db_config(open.raw(), setting, c_int::from(is_on), null_mut::<c_int>()) })
    }

    /// Refuses, or allows, SQL that can damage the file.
    pub fn set_defensive(&self, is_on: bool) -> Result {
        self.configure(ffi::SQLITE_DBCONFIG_DEFENSIVE, is_on)
    }

    /// Closes it now, with its statements.
    pub fn close(&self) -> Result {
        if self.0.uses.get() > 0 {
            return Err(Error::misuse("database cannot be closed while a statement is running"));
        }
        self.0.close();
        Ok(())
    }

    /// Compiles the first statement, if there is one, and gives the SQL after it.
    pub fn prepare_first<'a>(&self, sql: &'a CStr) -> Result<(Option<Statement>, &'a CStr)> {
        let open = self.0.enter()?;
        let (mut raw, mut rest) = (null_mut(), sql.as_ptr());
        // SAFETY: the SQL ends in NUL, and the call points `rest` into it.
        let length = unsafe {
            open.check(ffi::sqlite3_prepare_v2(open.raw(), sql.as_ptr(), -1, &mut raw, &mut rest))?;
            rest.offset_from_unsigned(sql.as_ptr())
        };
        Ok(((!raw.is_null()).then(|| Statement::new(self.0.clone(), raw)), &sql[length..]))
    }

    /// Compiles one statement.
    pub fn prepare(&self, sql: impl Into<Vec<u8>>) -> Result<Statement> {
        let sql = terminated(sql)?;
        let (statement, rest) = self.prepare_first(&sql)?;
        if !matches!(self.prepare_first(rest), Ok((None, _))) {
            return Err(Error::misuse("only one statement can be prepared at a time; exec() runs several"));
        }
        statement.ok_or_else(|| Error::misuse("there is no statement in the SQL"))
    }

    /// Runs statements, and drops their rows.
    pub fn execute(&self, sql: impl Into<Vec<u8>>) -> Result {
        let sql = terminated(sql)?;
        let mut rest = sql.as_c_str();
        while !rest.is_empty() {
            sandkeep_runtime::poll().map_err(|_| Error::from_code(ffi::SQLITE_INTERRUPT))?;
            let statement;
            (statement, rest) = self.prepare_first(rest)?;
            statement.map(|mut statement| statement.run()).transpose()?;
        }
        Ok(())
    }

    /// Whether a transaction has been begun and not ended.
    pub fn is_in_transaction(&self) -> Result<bool> {
        // SAFETY: the connection is open.
        self.0.enter().map(|open| unsafe { ffi::sqlite3_get_autocommit(open.raw()) } == 0)
    }

    /// How many rows the last statement changed, how many all have, and the id of the last that was inserted.
    pub fn changes(&self) -> Result<[i64; 3]> {
        let open = self.0.enter()?;
        let raw = open.raw();
        // SAFETY: the connection is open.
        Ok(unsafe {
            [ffi::sqlite3_changes64(raw), ffi::sqlite3_total_changes64(raw), ffi::sqlite3_last_insert_rowid(raw)]
        })
    }

    /// The path of a schema's file, if it has one, and whether it can only be read.
    pub fn location(&self, schema: &str) -> Result<(Option<String>, bool)> {
        let (open, schema) = (self.0.enter()?, terminated(schema)?);
        // SAFETY: the connection is open, and the path is copied at once.
        unsafe {
            let path = copy_text(ffi::sqlite3_db_filename(open.raw(), schema.as_ptr())).filter(|path| !path.is_empty());
            Ok((path, ffi::sqlite3_db_readonly(open.raw(), schema.as_ptr()) == 1))
        }
    }

    /// Replaces a schema of `target` with a copy of one of this connection's, and gives its number of pages.
    pub fn copy_to(&self, schema: &str, target: &Self, target_schema: &str) -> Result<i32> {
        let (from, to) = (self.0.enter()?, target.0.enter()?);
        let (schema, target_schema) = (terminated(schema)?, terminated(target_schema)?);
        // SAFETY: both connections are open, and the backup is finished once.
        unsafe {
            let backup = ffi::sqlite3_backup_init(to.raw(), target_schema.as_ptr(), from.raw(), schema.as_ptr());
            if backup.is_null() {
                return Err(to.error());
            }
            let code = ffi::sqlite3_backup_step(backup, -1);
            let pages = ffi::sqlite3_backup_pagecount(backup);
            ffi::sqlite3_backup_finish(backup);
            if code == ffi::SQLITE_DONE { Ok(pages) } else { Err(Error::from_code(code)) }
        }
    }

    /// A schema as the bytes of its file.
    pub fn serialize(&self, schema: &str) -> Result<Vec<u8>> {
        let (open, schema, mut length) = (self.0.enter()?, terminated(schema)?, 0);
        // SAFETY: the call gives null, or `length` bytes that are ours to free.
        unsafe {
            let start = ffi::sqlite3_serialize(open.raw(), schema.as_ptr(), &mut length, 0);
            if start.is_null() && length != 0 {
                return Err(Error::misuse("there is no such database, or it cannot be read"));
            }
            let bytes = crate::value::borrow(start.cast(), length as c_int).to_vec();
            ffi::sqlite3_free(start.cast());
            Ok(bytes)
        }
    }

    /// Makes a schema a database in memory, with a copy of a file's bytes.
    pub fn deserialize(&self, schema: &str, bytes: &[u8]) -> Result {
        let (open, schema, length) = (self.0.enter()?, terminated(schema)?, bytes.len() as i64);
        // SAFETY: the copy has room for the bytes, and SQLite frees it even if it fails. No statement is under way.
        unsafe {
            if self.0.statements.borrow().iter().any(|&statement| ffi::sqlite3_stmt_busy(statement) != 0) {
                return Err(Error::from_code(ffi::SQLITE_BUSY));
            }
            let copy = ffi::sqlite3_malloc64(bytes.len().max(1) as u64).cast::<u8>();
            if copy.is_null() {
                return Err(Error::from_code(ffi::SQLITE_NOMEM));
            }
            let content = std::slice::from_raw_parts_mut(copy, bytes.len());
            content.copy_from_slice(bytes);
            // These two bytes of the header ask for a write-ahead log, which a database in memory cannot have.
            if let Some(versions @ [2, 2]) = content.get_mut(18..20) {
                versions.fill(1);
            }
            let flags = ffi::SQLITE_DESERIALIZE_FREEONCLOSE | ffi::SQLITE_DESERIALIZE_RESIZEABLE;
            open.check(ffi::sqlite3_deserialize(open.raw(), schema.as_ptr(), copy, length, length, flags as _))
        }
    }
}

/// Whether `sql` ends with a whole statement.
pub fn is_complete(sql: &[u8]) -> bool {
    // SAFETY: the text ends in NUL.
    terminated(sql).ok().is_none_or(|sql| unsafe { ffi::sqlite3_complete(sql.as_ptr()) } != 0)
}

/// Whether a word means something in SQL.
pub fn is_keyword(word: &str) -> bool {
    // SAFETY: the call reads the word's bytes.
    unsafe { ffi::sqlite3_keyword_check(word.as_ptr().cast(), word.len() as c_int) != 0 }
}

/// SQLite's version, and the date and hash of its source.
pub fn version() -> String {
    format!("{} {}", ffi::SQLITE_VERSION.to_string_lossy(), ffi::SQLITE_SOURCE_ID.to_string_lossy())
}

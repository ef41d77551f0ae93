//! Prepared statements and their rows.

use std::ffi::c_int;
use std::rc::Rc;

use libsqlite3_sys as ffi;

use crate::connection::{Inner, Use};
use crate::error::copy_text;
use crate::functions::without_functions;
use crate::value::borrow;
use crate::{Error, Result, Value};

/// A compiled statement. Once its connection is closed, every method fails.
pub struct Statement {
    connection: Rc<Inner>,
    raw: *mut ffi::sqlite3_stmt,
}

/// Where a column of a result comes from. An expression has only a name.
pub struct Column {
    /// Its name in the result.
    pub name: String,
    /// Its schema, table, name in that table and declared type.
    pub origin: [Option<String>; 4],
}

/// The row at which a statement stands.
pub struct Row<'a> {
    _open: Use<'a>,
    raw: *mut ffi::sqlite3_stmt,
}

impl Row<'_> {
    /// How many values it has.
    pub fn width(&self) -> usize {
        // SAFETY: the statement is alive.
        unsafe { ffi::sqlite3_column_count(self.raw) as usize }
    }

    /// The names of its columns.
    pub fn names(&self) -> Vec<String> {
        // SAFETY: the statement is alive, and each name is copied at once.
        let name = |index| unsafe { copy_text(ffi::sqlite3_column_name(self.raw, index as c_int)) };
        (0..self.width()).map(|index| name(index).unwrap_or_default()).collect()
    }

    /// A value, counted from 0.
    #[inline]
    pub fn value(&mut self, index: usize) -> Value<'_> {
        // SAFETY: nothing can move or convert the row while it is borrowed. With one thread, its values need no lock.
        unsafe { Value::from_raw(ffi::sqlite3_column_value(self.raw, index as c_int)) }
    }

    /// A value as SQLite writes it. `NULL` is empty.
    pub fn text(&mut self, index: usize) -> &[u8] {
        let index = index as c_int;
        // SAFETY: nothing can move or convert the row while it is borrowed.
        unsafe { borrow(ffi::sqlite3_column_text(self.raw, index).cast(), ffi::sqlite3_column_bytes(self.raw, index)) }
    }
}

impl Statement {
    pub(crate) fn new(connection: Rc<Inner>, raw: *mut ffi::sqlite3_stmt) -> Self {
        connection.statements.borrow_mut().insert(raw);
        Self { connection, raw }
    }

    #[inline]
    fn enter(&self) -> Result<Use<'_>> {
        self.connection.enter().map_err(|_| Error::misuse("statement has been finalized"))
    }

    /// Its SQL, as written or with the values that are bound.
    pub fn sql(&self, is_expanded: bool) -> Result<String> {
        let _open = self.enter()?;
        // SAFETY: the statement is alive. The expanded text is ours to free.
        let sql = unsafe {
            let expanded = is_expanded.then(|| ffi::sqlite3_expanded_sql(self.raw));
            let sql = copy_text(expanded.map_or_else(|| ffi::sqlite3_sql(self.raw), <*mut _>::cast_const));
            expanded.inspect(|text| ffi::sqlite3_free(text.cast()));
            sql
        };
        sql.ok_or_else(|| Error::from_code(ffi::SQLITE_TOOBIG))
    }

    /// Whether it is an `EXPLAIN QUERY PLAN`.
    pub fn is_query_plan(&self) -> bool {
        // SAFETY: the statement is alive.
        self.enter().is_ok_and(|_| unsafe { ffi::sqlite3_stmt_isexplain(self.raw) } == 2)
    }

    /// Whether it has given a row, and has been neither finished nor reset.
    pub fn is_under_way(&self) -> Result<bool> {
        // SAFETY: the statement is alive.
        self.enter().map(|_| unsafe { ffi::sqlite3_stmt_busy(self.raw) } != 0)
    }

    /// The columns of its result.
    pub fn columns(&self) -> Result<Vec<Column>> {
        let (_open, raw) = (self.enter()?, self.raw);
        let getters = [
            ffi::sqlite3_column_database_name,
            ffi::sqlite3_column_table_name,
            ffi::sqlite3_column_origin_name,
            ffi::sqlite3_column_decltype,
        ];
        // SAFETY: the statement is alive, and each text is copied at once.
        unsafe {
            let column = |index| Column {
                name: copy_text(ffi::sqlite3_column_name(raw, index)).unwrap_or_default(),
                origin: getters.map(|get| copy_text(get(raw, index))),
            };
            Ok((0..ffi::sqlite3_column_count(raw)).map(column).collect())
        }
    }

    /// The name of each parameter that has one, with its prefix.
    pub fn parameters(&self) -> Result<Vec<Option<String>>> {
        let _open = self.enter()?;
        // SAFETY: the statement is alive, and each name is copied at once.
        unsafe {
            let name = |index| copy_text(ffi::sqlite3_bind_parameter_name(self.raw, index));
            Ok((1..=ffi::sqlite3_bind_parameter_count(self.raw)).map(name).collect())
        }
    }

    /// Takes it back to its start, which commits what it has done outside a transaction.
    pub fn reset(&mut self) -> Result {
        let open = self.enter()?;
        // SAFETY: the statement is alive, and not running.
        open.check(without_functions(|| unsafe { ffi::sqlite3_reset(self.raw) }))
    }

    /// Takes it back to its start, and makes every parameter `NULL`.
    pub fn clear(&mut self) -> Result {
        // This would repeat the failure of the last step.
        _ = self.reset();
        // SAFETY: the statement is alive, and not running.
        self.enter().map(|_| _ = unsafe { ffi::sqlite3_clear_bindings(self.raw) })
    }

    /// Sets a parameter, counted from 1.
    pub fn bind(&mut self, index: usize, value: &Value) -> Result {
        let (open, raw, index, copy) = (self.enter()?, self.raw, index as c_int, ffi::SQLITE_TRANSIENT());
        // SAFETY: the statement is alive, and SQLite copies the bytes.
        open.check(unsafe {
            match value {
                Value::Null => ffi::sqlite3_bind_null(raw, index),
                Value::Integer(number) => ffi::sqlite3_bind_int64(raw, index, *number),
                Value::Real(number) => ffi::sqlite3_bind_double(raw, index, *number),
                Value::Text(text) => {
                    ffi::sqlite3_bind_text(raw, index, text.as_ptr().cast(), text.len() as c_int, copy)
                }
                Value::Blob(blob) => {
                    ffi::sqlite3_bind_blob(raw, index, blob.as_ptr().cast(), blob.len() as c_int, copy)
                }
            }
        })
    }

    /// Goes on to its next row. At its end, or a failure, it is back at its start.
    #[inline]
    pub fn step(&mut self) -> Result<Option<Row<'_>>> {
        let open = self.enter()?;
        open.make_current();
        // SAFETY: the statement is alive, and is not running already, since it is borrowed exclusively.
        let ending = match unsafe { ffi::sqlite3_step(self.raw) } {
            ffi::SQLITE_ROW => return Ok(Some(Row { _open: open, raw: self.raw })),
            ffi::SQLITE_DONE => Ok(None),
            _ => Err(open.error()),
        };
        // SAFETY: as above.
        unsafe { ffi::sqlite3_reset(self.raw) };
        ending
    }

    /// Runs it to its end, and drops its rows.
    pub fn run(&mut self) -> Result {
        while self.step()?.is_some() {}
        Ok(())
    }

    /// Runs it with texts as its first parameters and `NULL` as the others, without copying them.
    pub fn run_with_texts<'a>(&mut self, texts: impl Iterator<Item = &'a [u8]>) -> Result {
        let raw = self.raw;
        // SAFETY: the statement is alive, and the texts are unbound before this returns.
        let bind = |(index, text): (c_int, &[u8])| unsafe {
            ffi::sqlite3_bind_text(raw, index, text.as_ptr().cast(), text.len() as c_int, ffi::SQLITE_STATIC())
        };
        let bound = self.enter().and_then(|open| (1..).zip(texts).try_for_each(|text| open.check(bind(text))));
        let result = bound.and_then(|()| self.run());
        // SAFETY: the statement is alive, and not running.
        self.enter().map(|_| unsafe { ffi::sqlite3_clear_bindings(raw) })?;
        result
    }
}

impl Drop for Statement {
    fn drop(&mut self) {
        let is_alive = self.connection.statements.borrow_mut().remove(&self.raw);
        if is_alive {
            // SAFETY: closing the connection has not finalized it, since that empties the set.
            without_functions(|| unsafe { ffi::sqlite3_finalize(self.raw) });
        }
    }
}

//! The table `generate_series(start, stop, step)`, which SQLite's own command has and its library lacks.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use libsqlite3_sys::{self as ffi, SQLITE_OK, sqlite3_vtab as Table, sqlite3_vtab_cursor as Base};

/// The defaults of `start`, `stop` and `step`, which are the columns from 1 on.
const DEFAULTS: [i64; 3] = [0, u32::MAX as i64, 1];

#[repr(C)]
#[derive(Default)]
struct Cursor {
    base: Base,
    arguments: [i64; 3],
    value: Option<i64>,
}

impl Cursor {
    fn go_to(&mut self, value: Option<i64>) {
        let [_, stop, step] = self.arguments;
        self.value = value.filter(|&value| if step < 0 { value >= stop } else { value <= stop });
    }
}

unsafe extern "C" fn connect(
    raw: *mut ffi::sqlite3,
    _: *mut c_void,
    _: c_int,
    _: *const *const c_char,
    table: *mut *mut Table,
    _: *mut *mut c_char,
) -> c_int {
    // SAFETY: SQLite gives an open connection, and a place for the table.
    unsafe {
        let code =
            ffi::sqlite3_declare_vtab(raw, c"CREATE TABLE x(value, start HIDDEN, stop HIDDEN, step HIDDEN)".as_ptr());
        if code == SQLITE_OK {
            *table = Box::into_raw(Box::default());
        }
        code
    }
}

unsafe extern "C" fn disconnect(table: *mut Table) -> c_int {
    // SAFETY: `connect` made it.
    drop(unsafe { Box::from_raw(table) });
    SQLITE_OK
}

/// Asks for the arguments that are given, in order, and notes them as the bits of the plan's number.
unsafe extern "C" fn plan(_: *mut Table, plan: *mut ffi::sqlite3_index_info) -> c_int {
    // SAFETY: SQLite gives a plan with `nConstraint` items in each of the two arrays.
    unsafe {
        let plan = &mut *plan;
        for column in 1..=3 {
            let constraints = (0..plan.nConstraint as usize).map(|index| (index, *plan.aConstraint.add(index)));
            let given = constraints
                .filter(|(_, it)| it.iColumn == column && c_int::from(it.op) == ffi::SQLITE_INDEX_CONSTRAINT_EQ);
            match given.max_by_key(|(_, constraint)| constraint.usable) {
                Some((_, constraint)) if constraint.usable == 0 => return ffi::SQLITE_CONSTRAINT,
                Some((index, _)) => {
                    plan.idxNum |= 1 << (column - 1);
                    let usage = &mut *plan.aConstraintUsage.add(index);
                    (usage.argvIndex, usage.omit) = (plan.idxNum.count_ones() as c_int, 1);
                }
                None if column == 1 => return ffi::SQLITE_CONSTRAINT,
                None => {}
            }
        }
        (plan.estimatedCost, plan.estimatedRows) = (2.0, 1000);
    }
    SQLITE_OK
}

unsafe extern "C" fn open(_: *mut Table, cursor: *mut *mut Base) -> c_int {
    // SAFETY: SQLite gives a place for the cursor.
    unsafe { *cursor = Box::into_raw(Box::<Cursor>::default()).cast() };
    SQLITE_OK
}

unsafe extern "C" fn close(cursor: *mut Base) -> c_int {
    // SAFETY: `open` made it.
    drop(unsafe { Box::from_raw(cursor.cast::<Cursor>()) });
    SQLITE_OK
}

unsafe extern "C" fn start(
    cursor: *mut Base,
    given: c_int,
    _: *const c_char,
    _: c_int,
    values: *mut *mut ffi::sqlite3_value,
) -> c_int {
    // SAFETY: `open` made the cursor, and there is a value for each bit that `plan` set.
    unsafe {
        let cursor = &mut *cursor.cast::<Cursor>();
        (cursor.arguments, cursor.value) = (DEFAULTS, None);
        for (position, index) in (0..3).filter(|index| given >> index & 1 == 1).enumerate() {
            let value = *values.add(position);
            if ffi::sqlite3_value_type(value) == ffi::SQLITE_NULL {
                return SQLITE_OK;
            }
            cursor.arguments[index] = ffi::sqlite3_value_int64(value);
        }
        if cursor.arguments[2] == 0 {
            cursor.arguments[2] = 1;
        }
        cursor.go_to(Some(cursor.arguments[0]));
    }
    SQLITE_OK
}

unsafe extern "C" fn next(cursor: *mut Base) -> c_int {
    // SAFETY: `open` made it.
    let cursor = unsafe { &mut *cursor.cast::<Cursor>() };
    cursor.go_to(cursor.value.and_then(|value| value.checked_add(cursor.arguments[2])));
    SQLITE_OK
}

unsafe extern "C" fn is_at_end(cursor: *mut Base) -> c_int {
    // SAFETY: `open` made it.
    unsafe { &*cursor.cast::<Cursor>() }.value.is_none().into()
}

unsafe extern "C" fn column(cursor: *mut Base, context: *mut ffi::sqlite3_context, index: c_int) -> c_int {
    // SAFETY: `open` made the cursor, and SQLite gives a context for the result.
    unsafe {
        let cursor = &*cursor.cast::<Cursor>();
        let value = if index == 0 { cursor.value.unwrap_or(0) } else { cursor.arguments[index as usize - 1] };
        ffi::sqlite3_result_int64(context, value);
    }
    SQLITE_OK
}

unsafe extern "C" fn row_id(cursor: *mut Base, id: *mut i64) -> c_int {
    // SAFETY: `open` made the cursor, and SQLite gives a place for the id.
    unsafe { *id = (*cursor.cast::<Cursor>()).value.unwrap_or(0) };
    SQLITE_OK
}

static MODULE: ffi::sqlite3_module = ffi::sqlite3_module {
    xConnect: Some(connect),
    xDisconnect: Some(disconnect),
    xBestIndex: Some(plan),
    xOpen: Some(open),
    xClose: Some(close),
    xFilter: Some(start),
    xNext: Some(next),
    xEof: Some(is_at_end),
    xColumn: Some(column),
    xRowid: Some(row_id),
    // SAFETY: the other fields are a version and optional functions.
    ..unsafe { std::mem::zeroed() }
};

/// # Safety
/// The connection must be open.
pub(crate) unsafe fn register(raw: *mut ffi::sqlite3) {
    // SAFETY: the caller's promise, and the module is static.
    unsafe { ffi::sqlite3_create_module_v2(raw, c"generate_series".as_ptr(), &MODULE, null_mut(), None) };
}

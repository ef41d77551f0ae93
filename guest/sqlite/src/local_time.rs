//! The zone of the modifiers `'localtime'` and `'utc'`. SQLite would ask the C library, which knows only UTC here.

use std::cell::RefCell;
use std::ffi::c_int;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use libsqlite3_sys as ffi;

thread_local! {
    static ZONE: RefCell<TimeZone> = const { RefCell::new(TimeZone::UTC) };
}

/// The start of C's `struct tm`, which is all that SQLite reads of it.
#[repr(C)]
struct CivilTime {
    second: c_int,
    minute: c_int,
    hour: c_int,
    day: c_int,
    months_since_january: c_int,
    years_since_1900: c_int,
}

/// Sets the zone for the SQL that runs next.
#[inline]
pub(crate) fn set_zone(zone: &TimeZone) {
    ZONE.set(zone.clone());
}

/// Makes SQLite ask [`convert`]. This control is its only hook for that.
pub(crate) fn install() {
    const WITH_OWN_FUNCTION: c_int = 2;
    let convert: unsafe extern "C" fn(*const i64, *mut CivilTime) -> c_int = convert;
    // SAFETY: the control takes this number, and then a function from a `time_t`, which has 64 bits, to a `struct tm`.
    unsafe { ffi::sqlite3_test_control(ffi::SQLITE_TESTCTRL_LOCALTIME_FAULT, WITH_OWN_FUNCTION, convert) };
}

unsafe extern "C" fn convert(seconds: *const i64, civil: *mut CivilTime) -> c_int {
    // SAFETY: SQLite gives a time.
    let Ok(time) = Timestamp::from_second(unsafe { *seconds }) else { return ffi::SQLITE_ERROR };
    let local = ZONE.with_borrow(|zone| zone.to_datetime(time));
    let fields = CivilTime {
        second: local.second().into(),
        minute: local.minute().into(),
        hour: local.hour().into(),
        day: local.day().into(),
        months_since_january: c_int::from(local.month()) - 1,
        years_since_1900: c_int::from(local.year()) - 1900,
    };
    // SAFETY: SQLite gives a place for a `struct tm`, which starts with these fields.
    unsafe { civil.write(fields) };
    ffi::SQLITE_OK
}

//! What `Date` leaves to us: the local time zone, which `TZ` names, and the reading of text.

mod parse;
mod tokens;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use sandkeep_command::time::local_zone;

use crate::realm::Realm;
use crate::run::Run;

/// The calendar repeats every 400 years, which brings any date that JavaScript has within jiff's range.
const CYCLE_SECONDS: i64 = 146_097 * 86_400;

/// Whether `TZ` counts. A stored run of the first edition is replayed in UTC, as it ran.
pub fn follows_tz() -> bool {
    !crate::values::is_first_edition()
}

/// Changes the run's zone, as an assignment to `process.env.TZ` does.
pub fn set_zone(run: &Run, name: &str) {
    run.zone.replace(Some(local_zone(Some(name))));
}

fn offset_in(zone: &TimeZone, time_ms: f64, is_local: bool) -> Offset {
    let second = (time_ms / 1000.0).floor() as i64;
    // Far dates go to the second cycle from 1970, past the zone's changes of rules.
    let cycles = second / CYCLE_SECONDS;
    let near = second - (cycles - cycles.signum()) * CYCLE_SECONDS;
    let time = Timestamp::from_second(near).unwrap_or_default();
    if !is_local {
        return zone.to_offset(time);
    }
    // A local time that the clocks skipped or repeated is read with the offset from before the change.
    match zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(time)).offset() {
        AmbiguousOffset::Unambiguous { offset } => offset,
        AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
    }
}

/// The offset of the run's zone from UTC in milliseconds, at a time that is in UTC or is local.
pub extern "C" fn zone_offset_ms(time_ms: f64, is_local: bool) -> i32 {
    if !follows_tz() {
        return 0;
    }
    let realm = Realm::current();
    let Some(run) = &*realm.run.borrow() else { return 0 };
    let mut zone = run.zone.borrow_mut();
    let zone = zone.get_or_insert_with(|| local_zone(run.process.variable("TZ").as_deref()));
    offset_in(zone, time_ms, is_local).seconds() * 1000
}

/// `Date.parse`.
pub fn parse(text: &[u8]) -> f64 {
    parse::read(text).map_or(f64::NAN, |(time_ms, offset_ms)| {
        time_ms - offset_ms.unwrap_or_else(|| zone_offset_ms(time_ms, true).into())
    })
}

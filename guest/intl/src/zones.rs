//! Offsets of IANA time zones.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rquickjs::{Ctx, Function, Result};

/// The calendar repeats every 400 years, which brings any date that JavaScript has within jiff's range.
const CYCLE_SECONDS: i64 = 146_097 * 86_400;

/// Gives a function from a time in milliseconds to the zone's offset in seconds.
pub(crate) fn offsets(ctx: Ctx<'_>, name: String) -> Result<Option<Function<'_>>> {
    let Ok(zone) = TimeZone::get(&name) else { return Ok(None) };
    let offset = move |time_ms: f64| {
        let second = (time_ms / 1000.0).floor() as i64;
        let near =
            if second / CYCLE_SECONDS == 0 { second } else { second % CYCLE_SECONDS + second.signum() * CYCLE_SECONDS };
        zone.to_offset(Timestamp::from_second(near).unwrap_or_default()).seconds()
    };
    Function::new(ctx, offset).map(Some)
}

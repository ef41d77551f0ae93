//! A time in a zone, in any year that C's `localtime` takes.
//!
//! `jiff`'s timestamps end on 30 December 9999, a day before the date that data uses for "never". The calendar and the
//! zones' rules for the future repeat every 400 years, so a distant time is kept as a nearer one and a count of cycles.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, Zoned};

/// After this many years the calendar repeats, weekdays included.
pub const CYCLE_YEARS: i64 = 400;
const CYCLE_SECONDS: i64 = 146_097 * 86_400;

/// So many cycles on either side of 1970 are well within `jiff`'s range.
const NEAR_CYCLES: i64 = 18;

/// A time in a zone.
#[derive(Clone, Debug)]
pub struct Moment {
    near: Zoned,
    cycles: i64,
}

impl From<Zoned> for Moment {
    fn from(near: Zoned) -> Self {
        Self { near, cycles: 0 }
    }
}

fn excess(cycles: i64) -> i64 {
    cycles - cycles.clamp(-NEAR_CYCLES, NEAR_CYCLES)
}

impl Moment {
    /// How many cycles to take off `year` to bring it within `jiff`'s range.
    pub fn cycles_in(year: i64) -> i64 {
        excess((year - 1970) / CYCLE_YEARS)
    }

    /// The time so long after the start of 1970, unless its year does not fit in 32 bits.
    pub fn at(seconds: i64, nanoseconds: i32, zone: TimeZone) -> Option<Self> {
        let cycles = excess(seconds / CYCLE_SECONDS);
        let near = Timestamp::new(seconds - cycles * CYCLE_SECONDS, nanoseconds).ok()?.to_zoned(zone);
        Some(Self { near, cycles }).filter(|moment| i32::try_from(moment.year()).is_ok())
    }

    /// The time that lies `cycles` cycles and `duration` after `start`.
    pub fn after(start: Timestamp, cycles: i64, duration: SignedDuration, zone: TimeZone) -> Option<Self> {
        let shift = SignedDuration::from_secs(cycles.checked_mul(CYCLE_SECONDS)?);
        let since_1970 = start.as_duration().checked_add(shift)?.checked_add(duration)?;
        Self::at(since_1970.as_secs(), since_1970.subsec_nanos(), zone)
    }

    /// The time at which the zone's clocks show a year, a month from 1, a day, an hour, a minute and a second. A field
    /// beyond its range carries over, so that month 13 is January of the next year.
    pub fn from_fields(fields: [i32; 6], zone: TimeZone) -> Option<Self> {
        let [year, month, day, hour, minute, second] = fields.map(i64::from);
        let months = year * 12 + month - 1;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) as i8 + 1);
        let cycles = Self::cycles_in(year);
        let first = DateTime::from(Date::new((year - cycles * CYCLE_YEARS) as i16, month, 1).ok()?);
        let elapsed = SignedDuration::from_secs((((day - 1) * 24 + hour) * 60 + minute) * 60 + second);
        let clock = Self::after(TimeZone::UTC.to_timestamp(first).ok()?, cycles, elapsed, TimeZone::UTC)?;
        Some(Self { near: clock.near.datetime().to_zoned(zone).ok()?, cycles: clock.cycles })
    }

    /// A time that is like this one in all but its year and its distance from 1970.
    pub fn near(&self) -> &Zoned {
        &self.near
    }

    /// The year.
    pub fn year(&self) -> i64 {
        i64::from(self.near.year()) + self.cycles * CYCLE_YEARS
    }

    /// The year to which the week belongs in ISO 8601.
    pub fn week_year(&self) -> i64 {
        i64::from(self.near.date().iso_week_date().year()) + self.cycles * CYCLE_YEARS
    }

    /// The seconds since 1970, rounded down.
    pub fn seconds(&self) -> i64 {
        let near = self.near.timestamp();
        near.as_second() - i64::from(near.subsec_nanosecond() < 0) + self.cycles * CYCLE_SECONDS
    }

    /// The milliseconds since 1970, as far as they fit.
    pub fn milliseconds(&self) -> i64 {
        self.seconds().saturating_mul(1000).saturating_add((self.near.subsec_nanosecond() / 1_000_000).into())
    }
}

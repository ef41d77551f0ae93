//! Dates as spreadsheets count them: days, in which 1 is the first of January 1900, and 1900 is a leap year.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};

use crate::Value;

const DAY_MS: f64 = 86_400_000.0;
/// The day that never was: 29 February 1900.
const FALSE_LEAP_DAY: f64 = 60.0;
/// Day 0 of the workbooks that count from 1904, as old ones from a Mac do.
const START_OF_1904: f64 = 1462.0;
/// Day 0, for the days after the false one.
const ORIGIN: DateTime = date(1899, 12, 30).at(0, 0, 0, 0);

/// A workbook's own count as one from 1900. Less than a day is a time, which has no epoch.
pub fn from_epoch(days: f64, is_1904: bool) -> f64 {
    if is_1904 && days >= 1.0 { days + START_OF_1904 } else { days }
}

/// Reads a date, a time or a duration in ISO 8601.
pub fn from_iso(text: &str) -> Option<Value> {
    let days_in = |duration: SignedDuration| duration.as_millis_f64() / DAY_MS;
    let text = text.trim_end_matches('Z');
    if let Ok(moment) = text.parse::<DateTime>() {
        let days = days_in(moment.duration_since(ORIGIN));
        return Some(Value::Date(if (2.0..FALSE_LEAP_DAY + 1.0).contains(&days) { days - 1.0 } else { days }));
    }
    let time = || text.parse::<Time>().map(|time| time.duration_since(Time::midnight()));
    let days = days_in(text.parse::<SignedDuration>().or_else(|_| time()).ok()?);
    Some(if (0.0..1.0).contains(&days) { Value::Date(days) } else { Value::Duration(days) })
}

/// The moment that a count stands for, to the millisecond.
pub fn moment(days: f64) -> Option<DateTime> {
    let days = if (1.0..FALSE_LEAP_DAY).contains(&days) { days + 1.0 } else { days };
    ORIGIN.checked_add(SignedDuration::from_millis((days * DAY_MS).round() as i64)).ok()
}

/// The number format for a date whose own is not known.
pub fn usual_format(value: Value) -> Option<&'static str> {
    match value {
        Value::Date(days) if (0.0..1.0).contains(&days) => Some("hh:mm:ss"),
        Value::Date(days) if days.fract() == 0.0 => Some("yyyy-mm-dd"),
        Value::Date(_) => Some("yyyy-mm-dd hh:mm:ss"),
        Value::Duration(_) => Some("[h]:mm:ss"),
        _ => None,
    }
}

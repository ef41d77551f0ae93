//! `systime`, `strftime` and `mktime`.

use bstr::ByteSlice;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use sandkeep_command::time::{self, Dialect};

use super::Machine;
use super::builtins::Arguments;
use crate::bytecode::slot;
use crate::fault::{Result, fail};
use crate::value::Value;

/// The seconds since 1970.
pub(super) fn now() -> f64 {
    sandkeep_runtime::now_ms().div_euclid(1000) as f64
}

impl Machine<'_> {
    /// UTC if the argument at `position` is true, and otherwise the zone that `TZ` names.
    fn zone(&self, arguments: Arguments, position: usize) -> TimeZone {
        if self.argument_at(arguments, position).is_some_and(|flag| flag.scalar().is_true()) {
            return time::gmt();
        }
        time::local_zone(self.setting(slot::ENVIRON, b"TZ").as_ref().and_then(|name| name.to_str().ok()))
    }

    pub(super) fn format_time(&self, arguments: Arguments) -> Result<Value> {
        let format = match arguments.count {
            0 => self.setting(slot::PROCINFO, b"strftime").unwrap_or_default(),
            _ => self.text_at(arguments, 0),
        };
        let seconds = self.number_at(arguments, 1).unwrap_or_else(now);
        let Ok(instant) = Timestamp::from_second(seconds as i64) else {
            fail!("strftime: {seconds} seconds is beyond the year 9999")
        };
        Ok(Value::String(time::format(&*format, &instant.to_zoned(self.zone(arguments, 2)), Dialect::C).into()))
    }

    /// Values out of their range carry over, so that month 13 is January of the next year.
    pub(super) fn make_time(&self, arguments: Arguments) -> Option<f64> {
        let text = self.text_at(arguments, 0);
        let numbers: Vec<i64> =
            text.to_str_lossy().split_whitespace().map_while(|word| word.parse::<i32>().ok()).map(i64::from).collect();
        let [year, month, day, hour, minute, second, ..] = numbers[..] else { return None };
        let months = year * 12 + month - 1;
        let first = Date::new(months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as i8 + 1, 1).ok()?;
        let elapsed = SignedDuration::from_secs((((day - 1) * 24 + hour) * 60 + minute) * 60 + second);
        let time = first.at(0, 0, 0, 0).checked_add(elapsed).ok()?;
        Some(self.zone(arguments, 1).to_timestamp(time).ok()?.as_second() as f64)
    }
}

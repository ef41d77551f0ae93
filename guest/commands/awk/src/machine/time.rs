//! `systime`, `strftime` and `mktime`.

use bstr::ByteSlice;
use jiff::SignedDuration;
use jiff::tz::TimeZone;
use sandkeep_command::time::{self, Dialect, Moment};

use super::Machine;
use super::builtins::Arguments;
use crate::bytecode::slot;
use crate::fault::{Result, fail};
use crate::value::Value;

/// The seconds since 1970.
pub(super) fn now() -> f64 {
    sandkeep_runtime::now_ms().div_euclid(1000) as f64
}

/// How many seconds later the clocks show the same time, if daylight saving is taken to be on or off as `is_saving` says.
/// As in glibc, the offset is that of the nearest such season, and an hour apart where the zone has none.
fn saving_correction(moment: &Moment, is_saving: bool) -> i32 {
    let time = moment.near();
    let weeks = (0..=52).flat_map(|week| [-week, week]);
    let nearby = weeks.filter_map(|week| time.timestamp().checked_add(SignedDuration::from_hours(week * 7 * 24)).ok());
    match nearby.map(|at| time.time_zone().to_offset_info(at)).find(|info| info.dst().is_dst() == is_saving) {
        Some(season) => time.offset().seconds() - season.offset().seconds(),
        None if is_saving => -3600,
        None => 3600,
    }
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
        let Some(moment) = Moment::at(seconds as i64, 0, self.zone(arguments, 2)) else {
            fail!("strftime: {seconds} seconds is out of range")
        };
        Ok(Value::String(time::format(&*format, &moment, Dialect::C).into()))
    }

    /// Values out of their range carry over, so that month 13 is January of the next year.
    pub(super) fn make_time(&self, arguments: Arguments) -> Option<f64> {
        let text = self.text_at(arguments, 0);
        let numbers: Vec<i32> = text.to_str_lossy().split_whitespace().map_while(|word| word.parse().ok()).collect();
        let moment = Moment::from_fields(*numbers.first_chunk()?, self.zone(arguments, 1))?;
        let correction = numbers.get(6).filter(|flag| **flag >= 0).map(|flag| saving_correction(&moment, *flag > 0));
        Some((moment.seconds() + i64::from(correction.unwrap_or(0))) as f64)
    }
}

//! Times: the zone, the formats of `date`, and its phrases.

mod phrase;
mod tokens;

use bstr::ByteVec;
use jiff::tz::TimeZone;
pub use phrase::parse;
use sandkeep_command::time::{self, Dialect, Moment, zone};
use sandkeep_command::{Context, Result, choose};

/// The format that shows all that is known of a file's time.
pub const FULL_ISO: &str = "%Y-%m-%d %H:%M:%S.%N %z";

/// Half of a mean year, after which a listing gives the year in place of the time of day.
const RECENT_MS: i64 = 15_778_476_000;

/// Formats a time as `date` does.
pub fn format(pattern: &str, time: &Moment) -> String {
    time::format(pattern, time, Dialect::Date).into_string_lossy()
}

/// The present, and the zone in which a command shows times.
pub struct Clock {
    zone: TimeZone,
    pub now_ms: i64,
}

impl Clock {
    /// In the zone that `TZ` names, or UTC.
    pub fn new(cx: &Context) -> Result<Self> {
        let name = cx.process.variable("TZ").unwrap_or_default();
        Ok(Self { zone: zone(&name).ok_or_else(|| format!("unknown time zone '{name}' in TZ"))?, ..Self::utc() })
    }

    pub fn utc() -> Self {
        Self { zone: TimeZone::UTC, now_ms: sandkeep_runtime::now_ms() }
    }

    pub fn now(&self) -> Moment {
        self.at(self.now_ms)
    }

    pub fn at(&self, time_ms: i64) -> Moment {
        let nanoseconds = time_ms.rem_euclid(1000) as i32 * 1_000_000;
        Moment::at(time_ms.div_euclid(1000), nanoseconds, self.zone.clone()).expect("its year has at most nine digits")
    }

    pub fn format(&self, pattern: &str, time_ms: i64) -> String {
        format(pattern, &self.at(time_ms))
    }

    /// Formats as a listing does, with one pattern for old times and one for recent ones.
    pub fn format_by_age(&self, [old, recent]: [&str; 2], time_ms: i64) -> String {
        self.format(if (self.now_ms - RECENT_MS..=self.now_ms).contains(&time_ms) { recent } else { old }, time_ms)
    }
}

/// The patterns of `ls -l`.
pub const LISTING: [&str; 2] = ["%b %e  %Y", "%b %e %H:%M"];

/// The patterns for old and recent times that `--time-style` names.
pub fn style(name: &str) -> Result<[&str; 2]> {
    if let Some(pattern) = name.strip_prefix('+') {
        return Ok(pattern.split_once('\n').unwrap_or((pattern, pattern)).into());
    }
    Ok(match choose("--time-style", name, &["full-iso", "long-iso", "iso", "locale"])? {
        "full-iso" => [FULL_ISO; 2],
        "long-iso" => ["%Y-%m-%d %H:%M"; 2],
        "iso" => ["%Y-%m-%d ", "%m-%d %H:%M"],
        _ => LISTING,
    })
}

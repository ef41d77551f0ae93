//! Time zones by name, and `strftime` in the C locale.
//!
//! `jiff` has a formatter too, but its directives, flags and widths are not those of C or of `date`.

mod moment;

use jiff::tz::TimeZone;
pub use moment::{CYCLE_YEARS, Moment};

/// No field is wider, so that a pattern cannot ask for all memory.
const MAX_WIDTH: usize = 1024;

const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The zone with this IANA name or POSIX rule, as `TZ` gives it. The empty name is UTC.
pub fn zone(name: &str) -> Option<TimeZone> {
    match name.trim_start_matches(':') {
        "" | "UTC" => Some(TimeZone::UTC),
        name => TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok(),
    }
}

/// The zone of C's `localtime`, given `TZ`: UTC if that is unset or unknown.
pub fn local_zone(name: Option<&str>) -> TimeZone {
    name.and_then(zone).unwrap_or(TimeZone::UTC)
}

/// The zone of C's `gmtime`: UTC, under the name GMT.
pub fn gmt() -> TimeZone {
    thread_local! {
        static GMT: TimeZone = TimeZone::posix("GMT0").unwrap_or(TimeZone::UTC);
    }
    GMT.with(TimeZone::clone)
}

/// Whose `strftime` is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// The C library's, which bash, awk and jq use.
    C,
    /// That of `date`, which adds `%N`, `%q`, `%:z` and the flag `+`, and pads years to four digits.
    Date,
}

/// What stands between a `%` and its letter.
#[derive(Clone, Copy, Default)]
struct Style {
    /// The last of the flags `-`, `_`, `0` and `+`.
    padding: Option<u8>,
    is_upper: bool,
    swaps_case: bool,
    width: Option<usize>,
    colons: usize,
}

/// Formats a time. A directive that means nothing is copied, so UTF-8 gives UTF-8.
pub fn format(pattern: impl AsRef<[u8]>, time: &Moment, dialect: Dialect) -> Vec<u8> {
    let mut formatter = Formatter { time, dialect, out: Vec::with_capacity(32) };
    formatter.pattern(pattern.as_ref());
    formatter.out
}

struct Formatter<'a> {
    time: &'a Moment,
    dialect: Dialect,
    out: Vec<u8>,
}

impl Formatter<'_> {
    fn pattern(&mut self, mut rest: &[u8]) {
        while let Some(&byte) = rest.split_off_first() {
            match (byte == b'%').then(|| self.directive(rest)).flatten() {
                Some(after) => rest = after,
                None => self.out.push(byte),
            }
        }
    }

    /// Writes the directive that follows a `%`, if there is one, and gives what follows it.
    fn directive<'p>(&mut self, mut rest: &'p [u8]) -> Option<&'p [u8]> {
        let (is_date, mut style) = (self.dialect == Dialect::Date, Style::default());
        loop {
            match *rest.first()? {
                b'+' if !is_date => return None,
                flag @ (b'-' | b'_' | b'0' | b'+') => style.padding = Some(flag),
                b'^' => style.is_upper = true,
                b'#' => style.swaps_case = true,
                _ => break,
            }
            rest = &rest[1..];
        }
        while let [digit @ b'0'..=b'9', tail @ ..] = rest {
            style.width = Some((style.width.unwrap_or(0) * 10 + usize::from(digit - b'0')).min(MAX_WIDTH));
            rest = tail;
        }
        if let [b'E' | b'O', tail @ ..] = rest {
            rest = tail;
        }
        style.colons = rest.iter().take_while(|byte| is_date && **byte == b':').count();
        let (&letter, after) = rest[style.colons..].split_first()?;
        match (letter, style.colons) {
            (b'z', ..=3) => self.offset(style),
            (b'N', 0) if is_date => self.fraction(style.width.unwrap_or(9)),
            (b'F', 0) => {
                let is_signed = is_date && style.padding.is_none() && self.time.year() > 9999;
                self.out.extend(is_signed.then_some(b'+'));
                self.numeric(b'Y', Style { width: style.width.map(|width| width.saturating_sub(6)), ..style })?;
                self.pattern(b"-%m-%d");
            }
            (_, 0) => self.numeric(letter, style).or_else(|| self.textual(letter, style))?,
            _ => return None,
        }
        Some(after)
    }

    fn numeric(&mut self, letter: u8, style: Style) -> Option<()> {
        let (time, year, is_date) = (self.time.near(), self.time.year(), self.dialect == Dialect::Date);
        let (year_digits, century_digits) = if is_date { (4, 2) } else { (1, 1) };
        let weekday = || i64::from(time.weekday().to_sunday_zero_offset());
        let week = |days_into_week: i64| (i64::from(time.day_of_year()) + 6 - days_into_week) / 7;
        let (value, digits): (i64, _) = match letter {
            b'Y' => (year, year_digits),
            b'G' => (self.time.week_year(), year_digits),
            b'C' => (year / 100, century_digits),
            b'y' => (year.rem_euclid(100), 2),
            b'g' => (self.time.week_year().rem_euclid(100), 2),
            b'q' if is_date => (((time.month() + 2) / 3).into(), 1),
            b'm' => (time.month().into(), 2),
            b'U' => (week(weekday()), 2),
            b'W' => (week((weekday() + 6) % 7), 2),
            b'V' => (time.date().iso_week_date().week().into(), 2),
            b'j' => (time.day_of_year().into(), 3),
            b'd' | b'e' => (time.day().into(), 2),
            b'u' => ((weekday() + 6) % 7 + 1, 1),
            b'w' => (weekday(), 1),
            b'H' | b'k' => (time.hour().into(), 2),
            b'I' | b'l' => (((time.hour() + 11) % 12 + 1).into(), 2),
            b'M' => (time.minute().into(), 2),
            b'S' => (time.second().into(), 2),
            b's' => (self.time.seconds(), 1),
            _ => return None,
        };
        let padding = style.padding.unwrap_or(if matches!(letter, b'e' | b'k' | b'l') { b'_' } else { b'0' });
        let width = style.width.map_or(digits, |width| if is_date { width } else { width.max(digits) });
        self.number(if value < 0 { "-" } else { "" }, value.unsigned_abs(), padding, width);
        Some(())
    }

    /// `width` counts the sign too.
    fn number(&mut self, sign: &str, magnitude: u64, padding: u8, width: usize) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(magnitude);
        let missing = width.saturating_sub(sign.len() + digits.len());
        let (spaces, zeros) = match padding {
            b'-' => (0, 0),
            b'_' => (missing, 0),
            _ => (0, missing),
        };
        self.out.extend(std::iter::repeat_n(b' ', spaces).chain(sign.bytes()));
        self.out.extend(std::iter::repeat_n(b'0', zeros).chain(digits.bytes()));
    }

    fn fraction(&mut self, digits: usize) {
        let start = self.out.len();
        self.number("", self.time.near().subsec_nanosecond().unsigned_abs().into(), b'0', 9);
        self.out.resize(start + digits, b'0');
    }

    /// `+hhmm`, `+hh:mm`, `+hh:mm:ss`, or with three colons as much of that as is needed.
    fn offset(&mut self, style: Style) {
        let offset = self.time.near().offset().seconds();
        let (sign, size) = (if offset < 0 { "-" } else { "+" }, u64::from(offset.unsigned_abs()));
        let (hours, smaller) = (size / 3600, [size / 60 % 60, size % 60]);
        let (leading, digits, parts) = match style.colons {
            0 => (hours * 100 + smaller[0], 5, 0),
            3 => (hours, 3, smaller.iter().rposition(|part| *part != 0).map_or(0, |last| last + 1)),
            colons => (hours, 3, colons),
        };
        let width = style.width.map_or(digits, |width| width.saturating_sub(3 * parts));
        self.number(sign, leading, style.padding.unwrap_or(b'0'), width);
        for &part in &smaller[..parts] {
            self.out.push(b':');
            self.number("", part, b'0', 2);
        }
    }

    fn textual(&mut self, letter: u8, style: Style) -> Option<()> {
        let (time, start) = (self.time.near(), self.out.len());
        let weekday = WEEKDAYS[time.weekday().to_sunday_zero_offset() as usize];
        let month = MONTHS[time.month() as usize - 1];
        match letter {
            b'a' => self.out.extend(weekday[..3].bytes()),
            b'A' => self.out.extend(weekday.bytes()),
            b'b' | b'h' => self.out.extend(month[..3].bytes()),
            b'B' => self.out.extend(month.bytes()),
            b'p' | b'P' => self.out.extend(if time.hour() < 12 { b"AM" } else { b"PM" }),
            b'Z' => self.out.extend(time.time_zone().to_offset_info(time.timestamp()).abbreviation().bytes()),
            b'c' => self.pattern(b"%a %b %e %T %-Y"),
            b'D' | b'x' => self.pattern(b"%m/%d/%y"),
            b'r' => self.pattern(b"%I:%M:%S %p"),
            b'R' => self.pattern(b"%H:%M"),
            b'T' | b'X' => self.pattern(b"%H:%M:%S"),
            b'n' => self.out.push(b'\n'),
            b't' => self.out.push(b'\t'),
            b'%' => self.out.push(b'%'),
            _ => return None,
        }
        let text = &mut self.out[start..];
        if letter == b'P' || (style.swaps_case && matches!(letter, b'p' | b'Z')) {
            text.make_ascii_lowercase();
        } else if style.is_upper || (style.swaps_case && letter != b'c') {
            text.make_ascii_uppercase();
        }
        let missing = style.width.filter(|_| style.padding != Some(b'-')).unwrap_or(0).saturating_sub(text.len());
        let fill = if matches!(style.padding, Some(b'0' | b'+')) { b'0' } else { b' ' };
        self.out.splice(start..start, std::iter::repeat_n(fill, missing));
        Some(())
    }
}

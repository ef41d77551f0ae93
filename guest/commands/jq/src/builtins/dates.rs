//! Dates and times.

use jiff::Span;
use jiff::civil::{Date, Weekday};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;
use sandkeep_command::time::{self, Dialect, Moment};

use super::{Builtin, Call, function, nullary, one, unary};
use crate::value::{Outcome, Value, fail};

pub const BUILTINS: &[Builtin] = &[
    function("now", "", |_| one(Ok((sandkeep_runtime::now_ms() as f64 / 1000.0).into()))),
    function("gmtime", "", |call| one(break_down(&call.1, TimeZone::UTC, "gmtime"))),
    function("localtime", "", |call| one(break_down(&call.1, local_zone(&call), "localtime"))),
    function("mktime", "", |call| nullary(call, make_time)),
    function("strftime", "$", |call| unary(call, |input, layout| format(&input, &layout, time::gmt(), "strftime"))),
    function("strflocaltime", "$", |mut call| {
        let zone = local_zone(&call);
        one(format(&call.1, &call.0.pop_var(), zone, "strflocaltime"))
    }),
    function("strptime", "$", |call| unary(call, parse)),
];

/// The zone that `TZ` names.
fn local_zone(call: &Call) -> TimeZone {
    time::local_zone(call.0.data().finder.process.variable("TZ").as_deref())
}

fn at_second(seconds: f64, zone: TimeZone) -> Outcome<Moment> {
    match Moment::at(seconds as i64, 0, zone) {
        Some(time) if !seconds.is_nan() => Ok(time),
        _ => fail("error converting number of seconds since epoch to datetime"),
    }
}

fn numbers(fields: [i64; 8]) -> Vec<Value> {
    fields.map(|field| (field as f64).into()).into()
}

fn fields(moment: &Moment) -> [i64; 8] {
    let time = moment.near();
    let weekday = time.weekday().to_sunday_zero_offset();
    let [month, day, hour, minute, second, weekday] =
        [time.month() - 1, time.day(), time.hour(), time.minute(), time.second(), weekday].map(i64::from);
    [moment.year(), month, day, hour, minute, second, weekday, (time.day_of_year() - 1).into()]
}

fn break_down(input: &Value, zone: TimeZone, builtin: &str) -> Outcome {
    let Some(seconds) = input.as_number() else { return fail(format_args!("{builtin}() requires numeric inputs")) };
    let time = at_second(seconds, zone)?;
    let mut broken = numbers(fields(&time));
    broken[5] = (f64::from(time.near().second()) + (seconds - seconds.floor())).into();
    Ok(broken.into())
}

/// The time that a broken-down time stands for. A field beyond its range carries over, and a missing one is zero.
fn assemble(input: &Value, zone: TimeZone) -> Option<Moment> {
    let mut fields = [0; 8];
    for (field, value) in fields.iter_mut().zip(input.as_array()?) {
        *field = value.as_number().filter(|number| !number.is_nan())? as i32;
    }
    let [year, month, day, hour, minute, second, ..] = fields;
    Moment::from_fields([year, month.checked_add(1)?, day, hour, minute, second], zone)
}

fn make_time(input: Value) -> Outcome {
    match assemble(&input, TimeZone::UTC) {
        Some(time) => Ok((time.seconds() as f64).into()),
        None if input.as_array().is_none() => fail("mktime requires array inputs"),
        None => fail("mktime requires parsed datetime inputs"),
    }
}

fn format(input: &Value, layout: &Value, zone: TimeZone, builtin: &str) -> Outcome {
    let time = match input.as_number() {
        Some(seconds) => Some(at_second(seconds, zone)?),
        None => assemble(input, zone),
    };
    let Some(time) = time else { return fail(format_args!("{builtin}/1 requires parsed datetime inputs")) };
    let Some(layout) = layout.as_str() else { return fail(format_args!("{builtin}/1 requires a string format")) };
    Ok(time::format(layout, &time, Dialect::C).as_slice().into())
}

/// Replaces some of a layout's conversions.
fn rewrite(layout: &str, replacement: impl Fn(char) -> Option<&'static str>) -> String {
    let (mut rewritten, mut characters) = (String::new(), layout.chars());
    while let Some(character) = characters.next() {
        let conversion = if character == '%' { characters.next() } else { None };
        match conversion.and_then(&replacement) {
            Some(text) => rewritten.push_str(text),
            None => rewritten.extend([character].into_iter().chain(conversion)),
        }
    }
    rewritten
}

fn parse(input: Value, layout: Value) -> Outcome {
    let Some((text, layout)) = input.as_str().zip(layout.as_str()) else {
        return fail("strptime/1 requires string inputs and arguments");
    };
    match parse_fields(text, layout).filter(|(_, rest)| rest.chars().next().is_none_or(char::is_whitespace)) {
        Some((fields, rest)) => {
            Ok(numbers(fields).into_iter().chain((!rest.is_empty()).then(|| rest.into())).collect())
        }
        None => fail(format_args!("date \"{text}\" does not match format \"{layout}\"")),
    }
}

/// The fields of a time, and the text after it.
fn parse_fields<'t>(mut text: &'t str, layout: &str) -> Option<([i64; 8], &'t str)> {
    // A zone is read and has no effect. jiff is stricter about zones than C, so the layout is cut at each.
    let layout = rewrite(layout, |conversion| match conversion {
        'z' => Some("\0z"),
        'Z' => Some("\0Z"),
        'c' => Some("%a %b %e %H:%M:\0S%S %Y"),
        'x' => Some("%m/%d/%y"),
        'T' | 'X' => Some("%H:%M:\0S%S"),
        'r' => Some("%I:%M:%S %p"),
        // jiff reads a leap second as 59, and takes no count of seconds that reaches the last day of 9999.
        'S' if !layout.contains("%p") => Some("\0S%S"),
        's' => Some("\0s"),
        // C takes names in full or abbreviated for either conversion.
        'a' | 'A' => Some("\0a%a"),
        'b' | 'B' | 'h' => Some("\0b%b"),
        'f' => Some("\0?"),
        _ => None,
    });
    let (mut pieces, mut is_leap_second, mut counted) = (Vec::new(), false, None);
    for (at, piece) in layout.split('\0').enumerate() {
        let (kind, mut piece) = if at == 0 {
            ("", piece.to_owned())
        } else {
            piece.split_at_checked(1).map(|(kind, rest)| (kind, rest.to_owned()))?
        };
        match kind {
            "z" => text = skip_offset(text.trim_start())?,
            "Z" => text = text.trim_start().trim_start_matches(|character: char| !character.is_whitespace()),
            "a" | "b" if text.bytes().take_while(u8::is_ascii_alphabetic).count() > 3 => {
                piece.get_mut(..2)?.make_ascii_uppercase();
            }
            "S" => is_leap_second = text.starts_with("60"),
            "s" => {
                let digits;
                (digits, text) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
                counted = Some(Moment::at(digits.parse().ok()?, 0, TimeZone::UTC)?);
            }
            "?" => return None,
            _ => {}
        }
        let (time, length) = BrokenDownTime::parse_prefix(&piece, text).ok()?;
        text = text.get(length..)?;
        pieces.push(time);
    }
    if let Some(time) = counted {
        return Some((fields(&time), text));
    }
    let field = |read: fn(&BrokenDownTime) -> Option<i8>| pieces.iter().find_map(read);
    let year = pieces.iter().find_map(BrokenDownTime::year);
    let (mut month, mut day) = (field(BrokenDownTime::month), field(BrokenDownTime::day));
    let new_year = Date::new(year.unwrap_or(1900), 1, 1).ok()?;
    if let Some(ordinal) = pieces.iter().find_map(BrokenDownTime::day_of_year) {
        let date = new_year.with().day_of_year(ordinal).build().ok()?;
        (month, day) = (month.or(Some(date.month())), day.or(Some(date.day())));
    }
    if let Some(days) = days_into_year(&pieces, new_year) {
        let date = new_year.checked_add(Span::new().days(days)).ok().filter(|date| date.year() == new_year.year())?;
        (month, day) = (month.or(Some(date.month())), day.or(Some(date.day())));
    }
    let has_date = year.is_some() || month.is_some() || day.is_some();
    let (month, day) = (month.unwrap_or(1), day.unwrap_or(0));
    let date = new_year.with().month(month).build().ok()?.checked_add(Span::new().days(day - 1)).ok()?;
    let (weekday, ordinal) = match has_date {
        true => (date.weekday().to_sunday_zero_offset().into(), (date - new_year).get_days().into()),
        false => (8, 367),
    };
    let [hour, minute, second] = [BrokenDownTime::hour, BrokenDownTime::minute, BrokenDownTime::second]
        .map(|read| i64::from(field(read).unwrap_or(0)));
    let second = second + i64::from(is_leap_second);
    Some(([new_year.year().into(), (month - 1).into(), day.into(), hour, minute, second, weekday, ordinal], text))
}

/// How far into the year the day lies, if a weekday and the number of its week were read.
fn days_into_year(pieces: &[BrokenDownTime], new_year: Date) -> Option<i32> {
    let weekday = pieces.iter().find_map(BrokenDownTime::weekday)?;
    let (week, first_day) = match pieces.iter().find_map(BrokenDownTime::sunday_based_week) {
        Some(week) => (week, Weekday::Sunday),
        None => (pieces.iter().find_map(BrokenDownTime::monday_based_week)?, Weekday::Monday),
    };
    Some(i32::from(first_day.since(new_year.weekday()) + weekday.since(first_day)) + 7 * (i32::from(week) - 1))
}

/// Skips `Z`, `+hh`, `+hhmm` or `+hh:mm`.
fn skip_offset(text: &str) -> Option<&str> {
    fn two_digits(text: &str) -> Option<&str> {
        text.split_at_checked(2).filter(|split| split.0.bytes().all(|byte| byte.is_ascii_digit())).map(|split| split.1)
    }
    text.strip_prefix('Z').or_else(|| {
        let rest = two_digits(text.strip_prefix(['+', '-'])?)?;
        two_digits(rest.strip_prefix(':').unwrap_or(rest)).or(Some(rest))
    })
}

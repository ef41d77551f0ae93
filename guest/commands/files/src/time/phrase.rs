//! The phrases of `date -d`: a date, a time, a zone, a weekday and relative items, in any order.

use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp};
use sandkeep_command::time::{CYCLE_YEARS, Moment};

use super::tokens::Token::{self, DayShift, Direction, Mark, Meridian, Month, Ordinal, Plain, Signed, Weekday, Zone};
use super::tokens::{Number, Unit, tokens};

const MAX_PHRASE_BYTES: usize = 1024;

#[derive(Default)]
struct Phrase {
    year: Option<Number>,
    month_and_day: Option<(i64, i64)>,
    time: Option<Time>,
    zone_minutes: Option<i64>,
    /// Which one, and the day.
    weekday: Option<(i64, i64)>,
    is_relative: bool,
    months: i64,
    days: i64,
    duration: SignedDuration,
}

/// Reads a phrase, with `now` as the present and its zone as the local one.
pub fn parse(text: &str, now: &Moment) -> Option<Moment> {
    let local = now.near().time_zone().clone();
    let (text, base) = match text.trim_start().strip_prefix("TZ=\"").and_then(|rest| rest.split_once('"')) {
        Some((name, rest)) => (rest, Moment::at(now.seconds(), now.near().subsec_nanosecond(), super::zone(name)?)?),
        None => (text, now.clone()),
    };
    match &tokens(text.get(..text.len().min(MAX_PHRASE_BYTES)).filter(|head| *head == text)?)?[..] {
        [Mark('@'), Plain(seconds) | Signed(seconds)] => Moment::at(seconds.value, seconds.nanoseconds, local),
        mut rest => {
            let mut phrase = Phrase::default();
            while !rest.is_empty() {
                rest = phrase.item(rest)?;
            }
            let (start, cycles) = phrase.resolve(&base)?;
            Moment::after(start, cycles, phrase.duration, local)
        }
    }
}

/// Fills a slot, which a phrase may do only once.
fn once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
    slot.replace(value).is_none().then_some(())
}

fn whole(value: i64) -> Number {
    Number { value, is_negative: value < 0, digits: 0, nanoseconds: 0 }
}

/// Reads `+hh`, `+hhmm` or `+hh:mm` as minutes.
fn offset(tokens: &[Token]) -> Option<(i64, &[Token])> {
    match tokens {
        [Signed(hours), Mark(':'), Plain(minutes), rest @ ..] => {
            Some((hours.value * 60 + if hours.is_negative { -minutes.value } else { minutes.value }, rest))
        }
        [Signed(hours), rest @ ..] if hours.digits <= 2 => Some((hours.value * 60, rest)),
        [Signed(both), rest @ ..] => Some((both.value / 100 * 60 + both.value % 100, rest)),
        _ => None,
    }
}

impl Phrase {
    /// Takes one item off the front.
    fn item<'a>(&mut self, tokens: &'a [Token]) -> Option<&'a [Token]> {
        match tokens {
            [Plain(count) | Signed(count), Token::Unit(unit), rest @ ..] => self.shift(*count, *unit, rest),
            [Ordinal(count), Token::Unit(unit), rest @ ..] => self.shift(whole(*count), *unit, rest),
            [Token::Unit(unit), rest @ ..] => self.shift(whole(1), *unit, rest),
            [DayShift(days), rest @ ..] => self.shift(whole(*days), Unit::Days(1), rest),
            [Plain(hour), Mark(':'), Plain(minute), Mark(':'), Plain(second), rest @ ..] => {
                self.time(hour.value, minute.value, *second, rest)
            }
            [Plain(hour), Mark(':'), Plain(minute), rest @ ..] => self.time(hour.value, minute.value, whole(0), rest),
            [Plain(hour), Meridian(_), ..] => self.time(hour.value, 0, whole(0), &tokens[1..]),
            [Mark('T'), Plain(time), rest @ ..] if time.digits == 6 => self.time(
                time.value / 10_000,
                time.value / 100 % 100,
                Number { value: time.value % 100, ..*time },
                rest,
            ),
            [Mark('T'), Plain(_), Mark(':'), ..] if self.month_and_day.is_some() => Some(&tokens[1..]),
            [Zone(zone), rest @ ..] => {
                let (more, rest) =
                    offset(rest).filter(|(_, after)| !matches!(after, [Token::Unit(_), ..])).unwrap_or((0, rest));
                once(&mut self.zone_minutes, zone + more).map(|()| rest)
            }
            [Weekday(day), Mark(','), rest @ ..] | [Weekday(day), rest @ ..] => {
                once(&mut self.weekday, (0, *day)).map(|()| rest)
            }
            [Ordinal(which) | Plain(Number { value: which, .. }), Weekday(day), rest @ ..] => {
                once(&mut self.weekday, (*which, *day)).map(|()| rest)
            }
            _ => self.date(tokens),
        }
    }

    fn date<'a>(&mut self, tokens: &'a [Token]) -> Option<&'a [Token]> {
        let (year, month, day, rest) = match tokens {
            [Plain(year), Signed(month), Signed(day), rest @ ..] => (Some(year), -month.value, -day.value, rest),
            [Plain(first), Mark('/'), Plain(second), Mark('/'), Plain(third), rest @ ..] => match first.digits {
                4.. => (Some(first), second.value, third.value, rest),
                _ => (Some(third), first.value, second.value, rest),
            },
            [Plain(month), Mark('/'), Plain(day), rest @ ..] => (None, month.value, day.value, rest),
            [Plain(day), Month(month), Plain(year) | Signed(year), rest @ ..]
                if !matches!(rest, [Mark(':') | Token::Unit(_), ..]) =>
            {
                (Some(year), *month, day.value, rest)
            }
            [Month(month), Signed(day), Signed(year), rest @ ..] => (Some(year), *month, -day.value, rest),
            [Month(month), Plain(day), Mark(','), Plain(year), rest @ ..] => (Some(year), *month, day.value, rest),
            [Plain(day), Month(month), rest @ ..] | [Month(month), Plain(day), rest @ ..] => {
                (None, *month, day.value, rest)
            }
            [Plain(number), rest @ ..] if number.nanoseconds == 0 => return self.bare_number(*number).map(|()| rest),
            _ => return None,
        };
        self.year = year.map(|year| Number { value: year.value.abs(), ..*year });
        once(&mut self.month_and_day, (month, day)).map(|()| rest)
    }

    /// A number by itself is a year, `YYYYMMDD`, `hhmm` or an hour.
    fn bare_number(&mut self, number @ Number { value, digits, .. }: Number) -> Option<()> {
        if self.month_and_day.is_some()
            && self.year.is_none()
            && !self.is_relative
            && (self.time.is_some() || digits > 2)
        {
            once(&mut self.year, number)
        } else if digits > 4 {
            self.year = Some(Number { value: value / 10_000, digits: digits - 4, ..number });
            once(&mut self.month_and_day, (value / 100 % 100, value % 100))
        } else {
            let (hour, minute) = if digits > 2 { (value / 100, value % 100) } else { (value, 0) };
            self.time(hour, minute, whole(0), &[]).map(drop)
        }
    }

    fn time<'a>(&mut self, mut hour: i64, minute: i64, second: Number, mut rest: &'a [Token]) -> Option<&'a [Token]> {
        if let [Meridian(hours), after @ ..] = rest {
            (hour, rest) = ((1..=12).contains(&hour).then_some(hour % 12 + hours)?, after);
        } else if let Some((minutes, after)) = offset(rest) {
            once(&mut self.zone_minutes, minutes)?;
            rest = after;
        }
        let time = Time::new(
            hour.try_into().ok()?,
            minute.try_into().ok()?,
            second.value.try_into().ok()?,
            second.nanoseconds,
        );
        once(&mut self.time, time.ok()?).map(|()| rest)
    }

    fn shift<'a>(&mut self, count: Number, unit: Unit, rest: &'a [Token]) -> Option<&'a [Token]> {
        let (sign, rest) = if let [Direction(sign), rest @ ..] = rest { (*sign, rest) } else { (1, rest) };
        match unit {
            _ if count.nanoseconds != 0 && unit != Unit::Seconds(1) => return None,
            Unit::Months(months) => self.months += sign * count.value * months,
            Unit::Days(days) => self.days += sign * count.value * days,
            Unit::Seconds(seconds) => {
                let duration = SignedDuration::new(count.value * seconds, count.nanoseconds);
                self.duration = self.duration.checked_add(duration * sign as i32)?;
            }
        }
        self.is_relative = true;
        Some(rest)
    }

    /// The time before `duration` is added, less some cycles of the calendar, and their number.
    fn resolve(&self, present: &Moment) -> Option<(Timestamp, i64)> {
        let now = present.near();
        let keeps_time = self.is_relative && self.month_and_day.is_none() && self.weekday.is_none();
        let time = self.time.unwrap_or(if keeps_time { now.time() } else { Time::midnight() });
        let year = match self.year {
            Some(Number { value, digits: 2, .. }) => value + if value < 69 { 2000 } else { 1900 },
            year => year.map_or(present.year(), |year| year.value),
        };
        let cycles = Moment::cycles_in(year + self.months / 12 + self.days / 365);
        let year = year - cycles * CYCLE_YEARS;
        let (month, day) = self.month_and_day.unwrap_or((now.month().into(), now.day().into()));
        let mut date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        let zone = match self.zone_minutes {
            Some(minutes @ -1440..=1440) => TimeZone::fixed(Offset::from_seconds(minutes as i32 * 60).ok()?),
            Some(_) => return None,
            None => now.time_zone().clone(),
        };
        if matches!(zone.to_ambiguous_timestamp(date.to_datetime(time)).offset(), AmbiguousOffset::Gap { .. }) {
            return None;
        }
        if let (Some((which, day)), None) = (self.weekday, self.month_and_day) {
            let ahead = (day - i64::from(date.weekday().to_sunday_zero_offset())).rem_euclid(7);
            let weeks = which - i64::from(which > 0 && ahead != 0);
            date = date.checked_add(Span::new().try_days(ahead + 7 * weeks).ok()?).ok()?;
        }
        // A day that the new month lacks runs over into the next.
        let month = date.first_of_month().checked_add(Span::new().try_months(self.months).ok()?).ok()?;
        let date = month.checked_add(Span::new().try_days(i64::from(date.day()) - 1 + self.days).ok()?).ok()?;
        let start = match keeps_time && self.time.is_none() && self.zone_minutes.is_none() && date == now.date() {
            // The clock's reading is ambiguous in the hour that is repeated, and the present is not.
            true => now.timestamp(),
            false => zone.to_timestamp(date.to_datetime(time)).ok()?,
        };
        Some((start, cycles))
    }
}

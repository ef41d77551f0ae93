//! Reads a date as Node does. The standard fixes only ISO 8601, so the rest follows what Node 24 accepts.
//!
//! As much of the text as fits is read as ISO 8601, and the remainder loosely: a number belongs to the time or the
//! zone if one of those waits for it, and otherwise to the day.

use super::tokens::{Token, Tokens};

/// Up to `N` numbers, in the order in which they were written.
struct Fields<const N: usize> {
    values: [i64; N],
    count: usize,
}

impl<const N: usize> Fields<N> {
    fn new(default: i64) -> Self {
        Self { values: [default; N], count: 0 }
    }

    fn push(&mut self, value: i64) -> Option<()> {
        *self.values.get_mut(self.count)? = value;
        self.count += 1;
        Some(())
    }
}

/// An offset from UTC. It has no minutes between the `+05:` and the `30`.
#[derive(Clone, Copy)]
struct Zone {
    sign: i64,
    hours: i64,
    minutes: Option<i64>,
}

impl Zone {
    fn of_hours(hours: i64) -> Self {
        Self { sign: hours.signum(), hours: hours.abs(), minutes: Some(0) }
    }
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    day: Fields<3>,
    named_month: Option<i64>,
    /// Hours, minutes, seconds and milliseconds.
    time: Fields<4>,
    half_day: Option<i64>,
    zone: Option<Zone>,
    is_iso: bool,
    has_number: bool,
}

fn sign_of(token: Token) -> Option<i64> {
    match token {
        Token::Sign(b'+') => Some(1),
        Token::Sign(b'-') => Some(-1),
        _ => None,
    }
}

/// Days from 1970 to the first of a month. Unlike jiff's, these years may have six digits.
fn days_to_month(year: i64, month: i64) -> Option<i64> {
    let first = jiff::civil::Date::new(2000 + year.rem_euclid(400) as i16, month as i8, 1).ok()?;
    let since_1970 = first.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24;
    Some(since_1970 + (year.div_euclid(400) - 5) * 146_097)
}

impl Reader<'_> {
    /// Reads `YYYY-MM-DD`, or its beginning. Fails with the first token that does not fit.
    fn iso_day(&mut self) -> Result<(), Token> {
        let first = self.tokens.next;
        let year = if let Some(sign) = sign_of(first) {
            self.tokens.take();
            sign * self.tokens.take_field(6, 0..=999_999).filter(|&year| year > 0 || sign > 0).ok_or(first)?
        } else {
            self.tokens.take_field(4, 0..=9999).ok_or_else(|| self.tokens.take())?
        };
        self.day.push(year);
        for most in [12, 31] {
            if !self.tokens.skip(b'-') {
                break;
            }
            let field = self.tokens.take_field(2, 1..=most).ok_or_else(|| self.tokens.take())?;
            self.day.push(field);
        }
        if matches!(self.tokens.next, Token::TimeFollows | Token::End) { Ok(()) } else { Err(self.tokens.take()) }
    }

    /// Reads all that follows the `T`.
    fn iso_time(&mut self) -> Option<()> {
        let tokens = &mut self.tokens;
        self.time.push(tokens.take_field(2, 0..=24)?);
        tokens.skip(b':').then_some(())?;
        self.time.push(tokens.take_field(2, 0..=59)?);
        if tokens.skip(b':') {
            self.time.push(tokens.take_field(2, 0..=59)?);
            if tokens.skip(b'.') {
                let is_fraction = matches!(tokens.next, Token::Number { value: 1.., .. });
                (self.time.values[0] < 24 || !is_fraction).then_some(())?;
                self.time.push(tokens.take_milliseconds()?);
            }
        }
        if tokens.next == Token::Zulu {
            tokens.take();
            self.zone = Some(Zone::of_hours(0));
        } else if let Some(sign) = sign_of(tokens.next) {
            tokens.take();
            let (hours, minutes) = match tokens.take_field(4, 0..=2359) {
                Some(both) => (both / 100, both % 100),
                None => {
                    let hours = tokens.take_field(2, 0..=23)?;
                    tokens.skip(b':').then_some(())?;
                    (hours, tokens.take_field(2, 0..=59)?)
                }
            };
            (minutes < 60).then_some(())?;
            self.zone = Some(Zone { sign, hours, minutes: Some(minutes) });
        }
        (tokens.next == Token::End).then_some(())
    }

    fn time_takes(&self, number: i64) -> bool {
        matches!((self.time.count, number), (1 | 2, ..60) | (3, ..1000))
    }

    fn end_time(&mut self, last: i64) {
        self.time.push(last);
        self.time.count = self.time.values.len();
    }

    fn number(&mut self, value: i64) -> Option<()> {
        self.has_number = true;
        if self.tokens.skip(b':') {
            if self.tokens.skip(b':') {
                (self.time.count == 0).then_some(())?;
                self.time.push(value);
                return self.time.push(0);
            }
            self.tokens.skip(b'.');
            return self.time.push(value);
        }
        if self.tokens.skip(b'.') && self.time_takes(value) {
            self.time.push(value);
            let milliseconds = self.tokens.take_milliseconds()?;
            self.end_time(milliseconds);
        } else if let Some(zone) = self.zone.as_mut().filter(|zone| zone.minutes.is_none() && value < 60) {
            zone.minutes = Some(value);
        } else if self.time_takes(value) {
            self.end_time(value);
            let next = self.tokens.next;
            (matches!(next, Token::End | Token::Space | Token::Zulu) || sign_of(next).is_some()).then_some(())?;
        } else {
            self.day.push(value)?;
            self.tokens.skip(b'-');
        }
        Some(())
    }

    /// Reads what follows the sign of `+5`, `+0530` or `+05:`.
    fn offset(&mut self, sign: i64) -> Option<()> {
        self.has_number = true;
        let (mut value, mut digits) = (0, 0);
        if let Token::Number { value: written, digits: length } = self.tokens.next {
            (value, digits) = (written, length);
            self.tokens.take();
        }
        let (hours, minutes) = match digits {
            _ if self.tokens.next == Token::Sign(b':') => (value, None),
            1 | 2 => (value, Some(0)),
            3 | 4 => (value / 100, Some(value % 100)),
            _ => return None,
        };
        self.zone = Some(Zone { sign, hours, minutes });
        Some(())
    }

    fn loose(&mut self, token: Token) -> Option<()> {
        let has_time = self.time.count > 0;
        let is_utc = self.zone.is_some_and(|zone| zone.hours == 0 && zone.minutes == Some(0));
        match token {
            Token::Number { value, .. } => self.number(value)?,
            Token::HalfDay(hours) if has_time => self.half_day = Some(hours),
            Token::Month(month) => {
                self.named_month = Some(month);
                self.tokens.skip(b'-');
            }
            Token::Zone(hours) if self.has_number => self.zone = Some(Zone::of_hours(hours)),
            Token::Zulu if self.has_number => self.zone = Some(Zone::of_hours(0)),
            // Other words, such as a weekday, may only come before the first number, and apart from it.
            Token::HalfDay(_) | Token::Zone(_) | Token::Zulu | Token::TimeFollows | Token::Word => {
                (!self.has_number && !matches!(self.tokens.next, Token::Number { .. })).then_some(())?;
            }
            Token::Sign(b'+' | b'-') if is_utc || has_time => self.offset(sign_of(token)?)?,
            Token::Sign(b'+' | b'-' | b')') if self.has_number => return None,
            Token::Sign(_) | Token::Space | Token::Noise | Token::End => {}
        }
        Some(())
    }

    fn days(&self) -> Option<i64> {
        let [first, second, third] = self.day.values;
        let starts_with_year = self.is_iso || !(1..=31).contains(&first);
        let (year, month, day) = match (self.named_month, starts_with_year) {
            (None, true) => (first, second, third),
            (None, false) => (third, first, second),
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
        };
        let year = match year {
            0..50 if !self.is_iso => year + 2000,
            50..100 if !self.is_iso => year + 1900,
            _ => year,
        };
        (self.day.count > 0 && (1..=12).contains(&month) && (1..=31).contains(&day)).then_some(())?;
        Some(days_to_month(year, month)? + day - 1)
    }

    fn milliseconds(&self) -> Option<i64> {
        let [mut hours, minutes, seconds, milliseconds] = self.time.values;
        if let Some(added) = self.half_day {
            hours = (hours <= 12).then_some(hours % 12 + added)?;
        }
        let within_hour = (minutes * 60 + seconds) * 1000 + milliseconds;
        let is_valid = minutes < 60 && seconds < 60 && milliseconds < 1000;
        (is_valid && (hours < 24 || (hours, within_hour) == (24, 0))).then_some(hours * 3_600_000 + within_hour)
    }
}

/// The time on the clock in milliseconds from 1970, and that clock's offset from UTC unless it is the local one.
pub fn read(text: &[u8]) -> Option<(f64, Option<f64>)> {
    let mut reader = Reader {
        tokens: Tokens::new(text),
        day: Fields::new(1),
        named_month: None,
        time: Fields::new(0),
        half_day: None,
        zone: None,
        is_iso: false,
        has_number: false,
    };
    match reader.iso_day() {
        Ok(()) => {
            reader.is_iso = true;
            // A day alone is in UTC, but a time without a zone is local.
            match reader.tokens.take() {
                Token::End => reader.zone = Some(Zone::of_hours(0)),
                _ => reader.iso_time()?,
            }
        }
        Err(mut token) => {
            reader.has_number = reader.day.count > 0;
            while token != Token::End {
                reader.loose(token)?;
                token = reader.tokens.take();
            }
        }
    }
    let time_ms = reader.days()? as f64 * 86_400_000.0 + reader.milliseconds()? as f64;
    let offset_ms = |zone: Zone| (zone.sign * (zone.hours * 60 + zone.minutes.unwrap_or(0)) * 60_000) as f64;
    Some((time_ms, reader.zone.map(offset_ms)))
}

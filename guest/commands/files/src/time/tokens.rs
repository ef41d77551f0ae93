//! The words and numbers of a date phrase.

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    /// With its sign.
    pub value: i64,
    /// Whether it has a minus sign, which zero can have too.
    pub is_negative: bool,
    pub digits: usize,
    /// The fraction, with the same sign.
    pub nanoseconds: i32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Months(i64),
    Days(i64),
    Seconds(i64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Plain(Number),
    Signed(Number),
    Mark(char),
    Month(i64),
    /// Counted from Sunday.
    Weekday(i64),
    /// The hours that `am` or `pm` adds.
    Meridian(i64),
    /// Minutes east of Greenwich.
    Zone(i64),
    Unit(Unit),
    /// `last`, `this`, `next`, `third` and the like.
    Ordinal(i64),
    /// `yesterday`, `today` and the like.
    DayShift(i64),
    /// The factor of `ago` or `hence`.
    Direction(i64),
}

const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "sunday monday tuesday wednesday thursday friday saturday";
const ORDINALS: &str = "last this first - third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth";

fn zone_minutes(word: &str) -> Option<i64> {
    let hours = match word {
        "ist" => return Some(330),
        "nst" => return Some(-210),
        "ndt" => return Some(-150),
        "hst" => -10,
        "akst" => -9,
        "pst" | "akdt" => -8,
        "mst" | "pdt" => -7,
        "cst" | "mdt" => -6,
        "est" | "cdt" => -5,
        "ast" | "edt" => -4,
        "adt" | "art" | "brt" => -3,
        "z" | "ut" | "utc" | "gmt" | "wet" => 0,
        "bst" | "west" | "cet" | "met" | "mez" | "wat" => 1,
        "cest" | "mest" | "mesz" | "eet" | "cat" | "sast" => 2,
        "eest" | "eat" | "msk" => 3,
        "sgt" => 8,
        "jst" | "kst" => 9,
        "nzst" => 12,
        "nzdt" => 13,
        _ => return None,
    };
    Some(hours * 60)
}

fn word(word: &str) -> Option<Token> {
    let abbreviated = word.len() == 3 || matches!(word, "sept" | "tues" | "wednes" | "thur" | "thurs");
    let among = |names: &str| names.split(' ').position(|name| name == word || (abbreviated && name.starts_with(word)));
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "year" => Token::Unit(Unit::Months(12)),
        "month" => Token::Unit(Unit::Months(1)),
        "fortnight" => Token::Unit(Unit::Days(14)),
        "week" => Token::Unit(Unit::Days(7)),
        "day" => Token::Unit(Unit::Days(1)),
        "hour" => Token::Unit(Unit::Seconds(3600)),
        "minute" | "min" => Token::Unit(Unit::Seconds(60)),
        "second" | "sec" => Token::Unit(Unit::Seconds(1)),
        _ => match word {
            "am" => Token::Meridian(0),
            "pm" => Token::Meridian(12),
            "ago" => Token::Direction(-1),
            "hence" => Token::Direction(1),
            "yesterday" => Token::DayShift(-1),
            "today" | "now" => Token::DayShift(0),
            "tomorrow" => Token::DayShift(1),
            "next" => Token::Ordinal(1),
            "t" => Token::Mark('T'),
            _ => (among(MONTHS).map(|index| Token::Month(index as i64 + 1)))
                .or(among(WEEKDAYS).map(|index| Token::Weekday(index as i64)))
                .or(ORDINALS.split(' ').position(|name| name == word).map(|index| Token::Ordinal(index as i64 - 1)))
                .or(zone_minutes(word).map(Token::Zone))?,
        },
    })
}

fn take<'a>(rest: &mut &'a str, wanted: fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|letter| !wanted(letter)).unwrap_or(rest.len()));
    taken
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

fn number(rest: &mut &str, sign: i32) -> Option<Number> {
    let (digits, mut nanoseconds) = (take(rest, is_digit), 0);
    if let Some(fraction) = rest.strip_prefix(['.', ',']).filter(|fraction| fraction.starts_with(is_digit)) {
        *rest = fraction;
        nanoseconds = format!("{:0<9.9}", take(rest, is_digit)).parse().ok()?;
    }
    // The bound keeps products with units from overflowing.
    let value = digits.parse::<i64>().ok().filter(|value| *value < 1 << 46)?;
    Some(Number {
        value: value * i64::from(sign),
        is_negative: sign < 0,
        digits: digits.len(),
        nanoseconds: nanoseconds * sign,
    })
}

/// Splits a phrase. Text in parentheses is a comment.
pub fn tokens(mut rest: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        if is_digit(first) {
            tokens.push(Token::Plain(number(&mut rest, 1)?));
        } else if first.is_ascii_alphabetic() {
            let letters = take(&mut rest, |letter| letter.is_ascii_alphabetic() || letter == '.');
            tokens.push(word(&letters.replace('.', "").to_ascii_lowercase())?);
        } else {
            rest = rest[first.len_utf8()..].trim_start();
            match first {
                '+' | '-' if rest.starts_with(is_digit) => {
                    tokens.push(Token::Signed(number(&mut rest, if first == '-' { -1 } else { 1 })?));
                }
                '(' => rest = rest.split_once(')').map_or("", |(_, after)| after),
                _ if first.is_whitespace() || first == '+' || first == '-' => {}
                _ => tokens.push(Token::Mark(first)),
            }
        }
    }
    Some(tokens)
}

//! Numbers as people and spreadsheets write them.

/// The most digits that a double is sure to keep.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// From this many digits on, `+4930123` is a telephone number.
const TELEPHONE_DIGITS: usize = 7;

const CURRENCIES: [char; 12] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '₫', '฿', '₴'];
/// What stands between thousands, whatever the decimal mark.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What a number's spelling says about the file's decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// `1200`.
    Nothing,
    /// `80.25` or `1,200,000`, which cannot be read with the other mark.
    Proof,
    /// `1.200`, which with the other mark is 1200.
    DoubtfulFraction,
    /// `1,200`, which with the other mark is 1.2.
    DoubtfulThousands,
}

/// A cell that can be read as a number.
#[derive(Clone, Copy)]
pub struct Number {
    pub value: f64,
    pub currency: Option<char>,
    pub evidence: Evidence,
    /// Whether it would lose something as a number, as `007`, `1e5` and long identifiers do.
    pub is_code: bool,
}

/// Why a cell cannot be read as a number.
#[derive(Clone, Copy, PartialEq)]
pub enum NoNumber {
    Text,
    /// It would be one with the other decimal mark.
    OtherMark,
}

/// The decimal mark that is not `mark`.
fn other_mark(mark: u8) -> u8 {
    if mark == b'.' { b',' } else { b'.' }
}

/// Reads a cell whose decimal mark is `mark`.
#[inline]
pub fn read(cell: &str, mark: u8) -> Result<Number, NoNumber> {
    match read_plain(cell.as_bytes(), mark) {
        Some(number) => Ok(number),
        None if is_plainly_text(cell.as_bytes()) => Err(NoNumber::Text),
        None => read_formatted(cell, mark).ok_or_else(|| {
            let has_other_mark = cell.contains(['.', ',']) && read_formatted(cell, other_mark(mark)).is_some();
            if has_other_mark { NoNumber::OtherMark } else { NoNumber::Text }
        }),
    }
}

/// Whether a cell has a letter, or is a date or a time. Those fill whole columns, so they leave before the slow work.
#[inline]
fn is_plainly_text(cell: &[u8]) -> bool {
    let has_digit_at = |index: usize| cell.get(index).is_some_and(u8::is_ascii_digit);
    cell.iter().enumerate().any(|(index, byte)| match byte {
        b'-' | b'/' | b':' => index > 0 && has_digit_at(index - 1) && has_digit_at(index + 1),
        b'e' | b'E' => false,
        _ => byte.is_ascii_alphabetic(),
    })
}

fn fraction_evidence(whole: &[u8], fraction_digits: usize) -> Evidence {
    match fraction_digits {
        0 => Evidence::Nothing,
        3 if (1..=3).contains(&whole.len()) && whole != b"0" => Evidence::DoubtfulFraction,
        _ => Evidence::Proof,
    }
}

/// The quick way for such as `-80.25`.
#[inline]
fn read_plain(cell: &[u8], mark: u8) -> Option<Number> {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    if unsigned.len() > EXACT_DIGITS {
        return None;
    }
    let (mut digits, mut point) = (0_i64, None);
    for (index, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            _ if byte == mark && point.is_none() && index + 1 < unsigned.len() => point = Some(index),
            _ => return None,
        }
    }
    let whole = &unsigned[..point.unwrap_or(unsigned.len())];
    let fraction_digits = unsigned.len().saturating_sub(whole.len() + 1);
    // Both numbers are exact, so their quotient is rounded correctly.
    let size = digits as f64 / POWERS_OF_TEN[fraction_digits];
    (!whole.is_empty()).then(|| Number {
        value: if unsigned.len() < cell.len() { -size } else { size },
        currency: None,
        evidence: fraction_evidence(whole, fraction_digits),
        is_code: whole.len() > 1 && whole[0] == b'0',
    })
}

/// What stands around the digits.
#[derive(Default)]
struct Ornaments {
    sign: Option<char>,
    currency: Option<char>,
}

/// Takes off spaces, one sign (as in `-5`, `5-` or `(5)`) and one currency symbol.
fn strip_ornaments(mut cell: &str) -> (&str, Ornaments) {
    let mut found = Ornaments::default();
    loop {
        cell = cell.trim();
        let inside = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negated = inside.or_else(|| cell.strip_prefix(['-', '−'])).or_else(|| cell.strip_suffix('-'));
        let priced = cell.strip_prefix(CURRENCIES).or_else(|| cell.strip_suffix(CURRENCIES));
        if let (None, Some(rest)) = (found.sign, negated) {
            (cell, found.sign) = (rest, Some('-'));
        } else if let (None, Some(rest)) = (found.sign, cell.strip_prefix('+')) {
            (cell, found.sign) = (rest, Some('+'));
        } else if let (None, Some(rest)) = (found.currency, priced) {
            (found.currency, cell) = (cell.chars().find(|symbol| CURRENCIES.contains(symbol)), rest);
        } else {
            return (cell, found);
        }
    }
}

/// Whether text is one or more ASCII digits.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether these are groups of thousands, as in `1,234,567` or India's `12,34,567`.
fn are_thousands(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else { return false };
    let is_even = |length: usize| first.len() <= length && middle.iter().all(|group| group.len() == length);
    groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (is_even(3) || is_even(2))
}

fn read_formatted(cell: &str, mark: u8) -> Option<Number> {
    let (bare, Ornaments { sign, currency }) = strip_ornaments(cell);
    let (mantissa, exponent) = bare.split_once(['e', 'E']).map_or((bare, None), |(left, right)| (left, Some(right)));
    let (whole, fraction) = mantissa.split_once(char::from(mark)).map_or((mantissa, None), |(w, f)| (w, Some(f)));
    let is_exponent = |text: &str| is_digits(text.strip_prefix(['-', '+']).unwrap_or(text));
    if !fraction.is_none_or(is_digits) || !exponent.is_none_or(is_exponent) {
        return None;
    }
    let mut evidence = fraction_evidence(whole.as_bytes(), fraction.map_or(0, str::len));
    let mut is_telephone = sign == Some('+') && whole.len() >= TELEPHONE_DIGITS;
    let mut digits = whole.to_owned();
    if let Some(separator) = whole.chars().find(|character| !character.is_ascii_digit()) {
        let is_mark = separator == char::from(other_mark(mark));
        let groups: Vec<_> = (is_mark || SPACERS.contains(&separator)).then(|| whole.split(separator).collect())?;
        if !are_thousands(&groups) {
            return None;
        }
        evidence = match (is_mark, fraction, groups.len()) {
            (false, None, _) => Evidence::Nothing,
            (true, None, 2) => Evidence::DoubtfulThousands,
            _ => Evidence::Proof,
        };
        is_telephone = separator == ' ' && groups.len() > 2;
        digits = groups.concat();
    } else if whole.is_empty() && fraction.is_none() {
        return None;
    }
    let is_bare = fraction.is_none() && currency.is_none();
    let is_code = (digits.len() > 1 && digits.starts_with('0'))
        || digits.len() > EXACT_DIGITS
        || (is_bare && (is_telephone || exponent.is_some_and(is_digits)));
    let size: f64 = format!("0{digits}.{}e{}", fraction.unwrap_or("0"), exponent.unwrap_or("0")).parse().ok()?;
    let value = if sign == Some('-') { -size } else { size };
    Some(Number { value, currency, evidence, is_code: is_code || size.is_infinite() })
}

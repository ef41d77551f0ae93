//! The numbers of `printf %f`, `%e` and `%g`.
//!
//! bash holds them with a 64-bit mantissa, more than an `f64` has. So the digits are kept as they were written, and a
//! tie is broken by the side on which that mantissa would fall.

use std::cmp::Ordering;

/// The largest power of ten that bash's numbers reach.
const MAX_EXPONENT: i64 = 4933;

/// A number that is not negative: `0.digits` times ten to the `exponent`.
#[derive(Clone)]
pub struct LongDouble {
    /// ASCII, with no zero at either end. Zero has none.
    digits: Vec<u8>,
    exponent: i64,
}

impl LongDouble {
    /// Reads the number at the start of `text`, and says how long it is. Too large a number gives `None`.
    pub fn parse(text: &[u8]) -> (Option<Self>, usize) {
        let run = |start: usize| {
            text.get(start..).unwrap_or_default().iter().take_while(|byte| byte.is_ascii_digit()).count()
        };
        let whole = run(0);
        let mut length = whole + if text.get(whole) == Some(&b'.') { 1 + run(whole + 1) } else { 0 };
        let mut digits: Vec<u8> = text[..length].iter().copied().filter(u8::is_ascii_digit).collect();
        let mut exponent = whole as i64;
        if digits.is_empty() {
            length = 0;
        } else if matches!(text.get(length), Some(b'e' | b'E')) {
            let start = length + 1 + usize::from(matches!(text.get(length + 1), Some(b'+' | b'-')));
            let written = text
                .get(length + 1..start + run(start))
                .and_then(|power| str::from_utf8(power).ok()?.parse::<i32>().ok());
            if let Some(power) = written {
                (exponent, length) = (exponent + i64::from(power), start + run(start));
            }
        }
        exponent -= digits.drain(..digits.iter().take_while(|digit| **digit == b'0').count()).len() as i64;
        let number = Self { digits, exponent }.trimmed();
        (Some(number).filter(|number| number.exponent <= MAX_EXPONENT), length)
    }

    fn trimmed(mut self) -> Self {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        Self { exponent: if self.digits.is_empty() { 1 } else { self.exponent }, ..self }
    }

    /// How the nearest number with a 64-bit mantissa compares with this one.
    fn binary_error(&self) -> Option<Ordering> {
        let mut remainder: u128 = str::from_utf8(&self.digits).ok()?.parse().ok().filter(|value| *value < 1 << 120)?;
        let mut divisor = 5_u128
            .checked_pow(u32::try_from(self.digits.len() as i64 - self.exponent).ok()?)
            .filter(|value| *value < 1 << 120)?;
        while divisor <= remainder {
            divisor *= 2;
        }
        while remainder * 2 < divisor {
            remainder *= 2;
        }
        remainder = (0..64).fold(remainder, |remainder, _| remainder * 2 % divisor);
        Some(if remainder == 0 { Ordering::Equal } else { (remainder * 2).cmp(&divisor) })
    }

    /// Rounds to `kept` significant digits.
    fn rounded(&self, kept: i64) -> Self {
        let Ok(kept) = usize::try_from(kept) else { return Self { digits: Vec::new(), exponent: 1 } };
        let Some((head, [next, rest @ ..])) = self.digits.split_at_checked(kept) else { return self.clone() };
        let side = if *next == b'5' && rest.is_empty() {
            self.binary_error().unwrap_or(Ordering::Equal)
        } else {
            (2 * next).cmp(&(b'4' + b'5'))
        };
        let mut number = Self { digits: head.to_vec(), exponent: self.exponent };
        if side.is_gt() || (side.is_eq() && head.last().is_some_and(|last| last % 2 == 1)) {
            while number.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match number.digits.last_mut() {
                Some(last) => *last += 1,
                None => number = Self { digits: vec![b'1'], exponent: self.exponent + 1 },
            }
        }
        number.trimmed()
    }

    /// The digits with a point after the first `point` of them, and `precision` more.
    fn with_point(&self, point: i64, precision: usize, always_point: bool) -> String {
        let digit = |index: i64| {
            usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or('0', |digit| char::from(*digit))
        };
        let whole = (point.min(1) - 1..point).map(digit);
        whole
            .chain((precision > 0 || always_point).then_some('.'))
            .chain((point..point + precision as i64).map(digit))
            .collect()
    }

    /// Formats as `%f`, `%e` or `%g`. `alternate` is the flag `#`.
    pub fn format(&self, letter: u8, precision: usize, alternate: bool) -> String {
        match letter {
            b'f' => {
                let number = self.rounded(self.exponent + precision as i64);
                number.with_point(number.exponent, precision, alternate)
            }
            b'e' => {
                let number = self.rounded(1 + precision as i64);
                format!("{}e{:+03}", number.with_point(1, precision, alternate), number.exponent - 1)
            }
            _ => {
                let most = precision.max(1) as i64;
                let number = self.rounded(most);
                let shown = if alternate { most } else { number.digits.len() as i64 };
                let (letter, point) =
                    if (-3..=most).contains(&number.exponent) { (b'f', number.exponent) } else { (b'e', 1) };
                number.format(letter, (shown - point).max(0) as usize, alternate)
            }
        }
    }
}

//! How one conversion of `printf` lays out its argument.

use crate::bytes;
use crate::number::POWERS_OF_TEN;

/// A double has no more decimals than this that are not zero, and Rust's formatter refuses a huge precision.
const MOST_DECIMALS: usize = 1100;

/// A conversion's flags, width and precision.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub left: bool,
    pub zeros: bool,
    pub alternate: bool,
    pub positive_sign: &'static str,
    pub width: usize,
    pub precision: Option<usize>,
}

/// `magnitude` times ten to the power of `decimals`, exactly rounded with ties to even, if integers can do that.
fn scaled(magnitude: f64, decimals: usize) -> Option<u64> {
    // The product of two doubles is off by far less than a millionth here, which matters only beside a tie.
    let estimate = magnitude * POWERS_OF_TEN.get(decimals)?;
    let fraction = estimate - f64::from(estimate as i32);
    if estimate < 1e9 && (fraction - 0.5).abs() > 1e-6 {
        return Some(estimate as u64 + u64::from(fraction > 0.5));
    }
    let shift = 1075u64.checked_sub(magnitude.to_bits() >> 52).filter(|shift| (1..120).contains(shift))?;
    let significand = magnitude.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let product = u128::from(significand) * u128::from(*POWERS_OF_TEN.get(decimals)? as u64);
    ((product + (1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift).try_into().ok()
}

impl Layout {
    /// Writes `prefix` and `body`, which is `length` characters long, in the width.
    #[inline]
    pub fn pad(self, prefix: &str, body: &[u8], length: usize, output: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(prefix.len() + length);
        let fill = |byte, wanted: bool, output: &mut Vec<u8>| {
            if wanted && padding > 0 {
                bytes::fill(output, byte, padding);
            }
        };
        fill(b' ', !self.left && !self.zeros, output);
        if !prefix.is_empty() {
            bytes::extend(output, prefix.as_bytes());
        }
        fill(b'0', !self.left && self.zeros, output);
        bytes::extend(output, body);
        fill(b' ', self.left, output);
    }

    /// Writes an everyday number by integer arithmetic, which is several times faster, or gives `None`.
    fn write_small(self, letter: u8, number: f64, output: &mut Vec<u8>) -> Option<()> {
        let (magnitude, precision) = (number.abs(), self.precision.unwrap_or(6));
        let (mut digits, mut decimals) = match letter {
            _ if self.alternate => return None,
            b'd' | b'i' if self.precision.is_none() && magnitude < 1e18 => (magnitude as u64, 0),
            b'f' => (scaled(magnitude, precision)?, precision),
            b'g' if magnitude >= 1e-4 => {
                let exponent = POWERS_OF_TEN.iter().take_while(|&&power| power <= magnitude * 1e4).count();
                let decimals = (precision + 4).checked_sub(exponent).filter(|_| precision > 0)?;
                // The exponent is right only if the result has as many digits as were asked for.
                let digits = scaled(magnitude, decimals)
                    .filter(|digits| digits.checked_ilog10() == Some(precision as u32 - 1))?;
                (Some(digits).filter(|_| precision < 12)?, decimals)
            }
            _ => return None,
        };
        while letter == b'g' && decimals > 0 && digits % 10 == 0 {
            (digits, decimals) = (digits / 10, decimals - 1);
        }
        let is_negative = number.is_sign_negative() && (digits > 0 || letter == b'f');
        let (mut body, mut length) = ([b'.'; 24], 0);
        while digits > 0 || length <= decimals {
            length += 1 + usize::from(length == decimals && decimals > 0);
            body[body.len() - length] = b'0' + (digits % 10) as u8;
            digits /= 10;
        }
        self.pad(if is_negative { "-" } else { self.positive_sign }, &body[body.len() - length..], length, output);
        Some(())
    }

    /// Writes a number as the conversion `letter` does.
    pub fn write_number(mut self, letter: u8, number: f64, output: &mut Vec<u8>) {
        if self.write_small(letter, number, output).is_some() {
            return;
        }
        let sign = if number.is_sign_negative() { "-" } else { self.positive_sign };
        let (mut prefix, mut body): (String, String) = match letter.to_ascii_lowercase() {
            _ if !number.is_finite() => {
                self.zeros = false;
                (if sign == "-" { "-" } else { "+" }.into(), if number.is_nan() { "nan" } else { "inf" }.into())
            }
            b'd' | b'i' => {
                let magnitude = number.abs().trunc();
                let digits = if magnitude < 1e18 { (magnitude as u64).to_string() } else { format!("{magnitude:.0}") };
                (if number <= -1.0 { "-" } else { self.positive_sign }.into(), self.widen(digits, number))
            }
            b'o' | b'u' | b'x' if (i64::MIN as f64..u64::MAX as f64).contains(&number) => self.unsigned(letter, number),
            b'f' => (sign.into(), self.fixed(number.abs(), self.precision.unwrap_or(6))),
            b'e' => {
                let (mantissa, exponent) = self.scientific(number.abs(), self.precision.unwrap_or(6));
                (sign.into(), format!("{mantissa}e{exponent:+03}"))
            }
            b'a' => (format!("{sign}0x"), self.hexadecimal(number.abs())),
            b'x' => return self.write_number(b'g', number, output),
            _ => (sign.into(), self.general(number.abs())),
        };
        if letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.pad(&prefix, body.as_bytes(), body.len(), output);
    }

    /// Gives an integer as many digits as the precision asks for. Only a `number` that is exactly zero can have none.
    fn widen(&mut self, digits: String, number: f64) -> String {
        let Some(precision) = self.precision else { return digits };
        self.zeros = false;
        let digits = if number == 0.0 { "" } else { &digits };
        "0".repeat(precision.saturating_sub(digits.len())) + digits
    }

    fn unsigned(&mut self, letter: u8, number: f64) -> (String, String) {
        let value = if number < 0.0 { number as i64 as u64 } else { number as u64 };
        let digits = match letter {
            b'o' => format!("{value:o}"),
            b'u' => value.to_string(),
            _ => format!("{value:x}"),
        };
        let digits = self.widen(digits, number);
        let prefix = match letter {
            b'o' if self.alternate && !digits.starts_with('0') => "0",
            b'x' | b'X' if self.alternate && number != 0.0 => "0x",
            _ => "",
        };
        (prefix.into(), digits)
    }

    /// Completes digits that were formatted with at most [`MOST_DECIMALS`].
    fn complete(self, mut digits: String, decimals: usize) -> String {
        digits.extend(std::iter::repeat_n('0', decimals.saturating_sub(MOST_DECIMALS)));
        digits.extend((self.alternate && decimals == 0).then_some('.'));
        digits
    }

    fn fixed(self, magnitude: f64, decimals: usize) -> String {
        self.complete(format!("{magnitude:.*}", decimals.min(MOST_DECIMALS)), decimals)
    }

    fn scientific(self, magnitude: f64, decimals: usize) -> (String, i64) {
        let text = format!("{magnitude:.*e}", decimals.min(MOST_DECIMALS));
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        (self.complete(mantissa.into(), decimals), exponent.parse().unwrap_or(0))
    }

    fn general(self, magnitude: f64) -> String {
        let decimals = self.precision.unwrap_or(6).saturating_sub(1);
        let (mantissa, exponent) = self.scientific(magnitude, decimals);
        let is_fixed = (-4..=decimals as i64).contains(&exponent);
        let mut digits = if is_fixed { self.fixed(magnitude, (decimals as i64 - exponent) as usize) } else { mantissa };
        if !self.alternate && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        if is_fixed { digits } else { format!("{digits}e{exponent:+03}") }
    }

    fn hexadecimal(self, magnitude: f64) -> String {
        const FRACTION_DIGITS: usize = 13;
        let (biased, fraction) = ((magnitude.to_bits() >> 52) as i64, magnitude.to_bits() & ((1 << 52) - 1));
        let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
        let kept = self.precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
        let significand = (fraction | u64::from(biased > 0) << 52) as f64;
        let rounded = (significand / 16f64.powi((FRACTION_DIGITS - kept) as i32)).round_ties_even() as u64;
        let digits = format!("{rounded:0width$x}", width = kept + 1);
        let (whole, fraction) = digits.split_at(1);
        let fraction = match self.precision {
            Some(precision) => fraction.to_owned() + &"0".repeat(precision - kept),
            None => fraction.trim_end_matches('0').into(),
        };
        let point = if fraction.is_empty() && !self.alternate { "" } else { "." };
        format!("{whole}{point}{fraction}p{exponent:+}")
    }
}

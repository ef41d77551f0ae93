//! The conversions of doubles: `%f`, `%e`, `%g` and `%a`.

use super::Layout;

const DEFAULT_PRECISION: usize = 6;

/// A double has no more decimals than this that are not zero, and Rust's formatter refuses a huge precision.
const MOST_DECIMALS: usize = 1100;

/// The powers of ten, from 1 on, whose product with a significand fits 128 bits with room to spare.
const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// `magnitude` times ten to the power of `decimals`, exactly rounded with ties to even, if integers can do that.
fn scaled(magnitude: f64, decimals: usize) -> Option<u64> {
    let power = *POWERS_OF_TEN.get(decimals)?;
    // The product of two doubles is off by far less than a millionth here, which matters only beside a tie.
    let estimate = magnitude * power;
    let fraction = estimate - f64::from(estimate as i32);
    if estimate < 1e9 && (fraction - 0.5).abs() > 1e-6 {
        return Some(estimate as u64 + u64::from(fraction > 0.5));
    }
    // The magnitude is its significand, shifted right.
    let shift = 1075u64.checked_sub(magnitude.to_bits() >> 52).filter(|shift| (1..120).contains(shift))?;
    let significand = magnitude.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let product = u128::from(significand) * u128::from(power as u64);
    let (just_under_half, is_odd) = ((1 << (shift - 1)) - 1, product >> shift & 1);
    ((product + just_under_half + is_odd) >> shift).try_into().ok()
}

/// The digits that `%g` shows of an everyday number, and how many of them follow the point.
fn significant_digits(magnitude: f64, precision: usize) -> Option<(u64, usize)> {
    if magnitude < 1e-4 || !(1..12).contains(&precision) {
        return None;
    }
    let exponent = POWERS_OF_TEN.iter().take_while(|&&power| power <= magnitude * 1e4).count();
    let mut decimals = (precision + 4).checked_sub(exponent)?;
    // The exponent is right only if the result has as many digits as were asked for.
    let mut digits =
        scaled(magnitude, decimals).filter(|digits| digits.checked_ilog10() == Some(precision as u32 - 1))?;
    while decimals > 0 && digits % 10 == 0 {
        (digits, decimals) = (digits / 10, decimals - 1);
    }
    Some((digits, decimals))
}

impl Layout {
    /// Writes as `%f`, `%e`, `%g`, `%a` or one of their capitals does.
    pub fn write_float(mut self, letter: u8, number: f64, out: &mut Vec<u8>) {
        let (magnitude, precision) = (number.abs(), self.precision.unwrap_or(DEFAULT_PRECISION));
        let is_negative = number.is_sign_negative();
        // Integer arithmetic is several times faster, where it will do.
        let everyday = match letter {
            _ if self.is_alternate => None,
            b'f' => scaled(magnitude, precision).map(|digits| (digits, precision)),
            b'g' => significant_digits(magnitude, precision),
            _ => None,
        };
        if let Some((digits, decimals)) = everyday {
            return self.write_scaled(is_negative, digits, decimals, out);
        }
        let mut prefix = self.sign(is_negative).to_owned();
        let mut body = match letter.to_ascii_lowercase() {
            _ if !number.is_finite() => {
                self.uses_zeros = false;
                if number.is_nan() { "nan" } else { "inf" }.into()
            }
            b'f' => self.fixed(magnitude, precision),
            b'e' => {
                let (mantissa, exponent) = self.scientific(magnitude, precision);
                format!("{mantissa}e{exponent:+03}")
            }
            b'a' => {
                prefix += "0x";
                self.hexadecimal(magnitude)
            }
            _ => self.general(magnitude),
        };
        if letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.pad_number(&prefix, body.as_bytes(), out);
    }

    /// Writes `digits` with a point before the last `decimals` of them, which are at most 15.
    pub fn write_scaled(self, is_negative: bool, mut digits: u64, decimals: usize, out: &mut Vec<u8>) {
        // It is filled from the end. The point is the one place that is passed over.
        let (mut body, mut length) = ([b'.'; 24], 0);
        while digits > 0 || length <= decimals {
            length += 1 + usize::from(length == decimals && decimals > 0);
            body[body.len() - length] = b'0' + (digits % 10) as u8;
            digits /= 10;
        }
        self.pad_number(self.sign(is_negative), &body[body.len() - length..], out);
    }

    /// Completes digits that were formatted with at most [`MOST_DECIMALS`].
    fn complete(self, mut digits: String, decimals: usize) -> String {
        digits.extend(std::iter::repeat_n('0', decimals.saturating_sub(MOST_DECIMALS)));
        digits.extend((self.is_alternate && decimals == 0).then_some('.'));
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
        let decimals = self.precision.unwrap_or(DEFAULT_PRECISION).saturating_sub(1);
        let (mantissa, exponent) = self.scientific(magnitude, decimals);
        let is_fixed = (-4..=decimals as i64).contains(&exponent);
        let mut digits = if is_fixed { self.fixed(magnitude, (decimals as i64 - exponent) as usize) } else { mantissa };
        if !self.is_alternate && digits.contains('.') {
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
        let point = if fraction.is_empty() && !self.is_alternate { "" } else { "." };
        format!("{whole}{point}{fraction}p{exponent:+}")
    }
}

//! Decimal numbers of any length, with bc's rules for how many decimals a result keeps.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use sandkeep_command::{Result, bail};

/// The most digits that a number may have. One operation on a longer one could not be interrupted in time.
pub const MAX_DIGITS: u32 = 200_000;

/// `digits` divided by ten to the power of `scale`.
#[derive(Clone, Default)]
pub struct Decimal {
    pub digits: BigInt,
    pub scale: u32,
}

pub fn power_of_ten(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

pub fn check_digits(count: f64) -> Result {
    if count > f64::from(MAX_DIGITS) {
        bail!("a number would have more than {MAX_DIGITS} digits");
    }
    Ok(())
}

impl From<u32> for Decimal {
    fn from(integer: u32) -> Self {
        Self { digits: integer.into(), scale: 0 }
    }
}

impl Decimal {
    /// Reads a constant. A digit that is too large for the base counts as the largest, unless it stands alone.
    pub fn parse(text: &[u8], base: u32) -> Result<Self> {
        check_digits(text.len() as f64)?;
        let mut parts = text.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let base = if whole.len() == 1 && fraction.is_empty() { 36 } else { base };
        let value = |byte: &u8| char::from(*byte).to_digit(36).unwrap_or(0).min(base - 1) as u8;
        let values: Vec<u8> = whole.iter().chain(fraction).map(value).collect();
        let mut digits = BigInt::from_radix_be(num_bigint::Sign::Plus, &values, base).unwrap_or_default();
        let scale = fraction.len() as u32;
        if base != 10 && scale > 0 {
            digits = digits * power_of_ten(scale) / BigInt::from(base).pow(scale);
        }
        Ok(Self { digits, scale })
    }

    /// Its digits at another scale, cut off and not rounded.
    pub fn digits_at(&self, scale: u32) -> BigInt {
        match scale.cmp(&self.scale) {
            Ordering::Equal => self.digits.clone(),
            Ordering::Greater => &self.digits * power_of_ten(scale - self.scale),
            Ordering::Less => &self.digits / power_of_ten(self.scale - scale),
        }
    }

    pub fn with_scale(&self, scale: u32) -> Self {
        Self { digits: self.digits_at(scale), scale }
    }

    /// Its integer part, or the nearest value that fits.
    pub fn integer(&self) -> i64 {
        self.digits_at(0).to_i64().unwrap_or(if self.digits.is_negative() { i64::MIN } else { i64::MAX })
    }

    /// About how many digits it has.
    pub fn size(&self) -> f64 {
        (self.digits.bits() as f64 * std::f64::consts::LOG10_2).max(self.scale.into())
    }

    pub fn length(&self) -> u32 {
        (self.digits.magnitude().to_string().len() as u32).max(self.scale)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        self.digits_at(scale).cmp(&other.digits_at(scale))
    }

    pub fn negated(self) -> Self {
        Self { digits: -self.digits, ..self }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let scale = self.scale.max(other.scale);
        Self { digits: self.digits_at(scale) + other.digits_at(scale), scale }
    }

    pub fn times(&self, other: &Self, scale: u32) -> Self {
        let exact = Self { digits: &self.digits * &other.digits, scale: self.scale + other.scale };
        exact.with_scale(exact.scale.min(scale.max(self.scale).max(other.scale)))
    }

    pub fn divided(&self, other: &Self, scale: u32) -> Result<Self> {
        if other.digits.is_zero() {
            bail!("Divide by zero");
        }
        Ok(Self { digits: self.digits_at(scale + other.scale) / &other.digits, scale })
    }

    pub fn remainder(&self, other: &Self, scale: u32) -> Result<Self> {
        let quotient = self.divided(other, scale).map_err(|_| "Modulo by zero")?;
        Ok(self.plus(&quotient.times(other, scale + other.scale).negated()))
    }

    pub fn raised(&self, exponent: i64, scale: u32) -> Result<Self> {
        let Ok(times) = u32::try_from(exponent.unsigned_abs()) else { bail!("exponent too large in raise") };
        let magnitude = self.digits.abs().to_f64().filter(|float| float.is_finite()).map_or(self.size(), f64::log10);
        check_digits(magnitude.max(self.scale.into()) * f64::from(times))?;
        let exact = Self { digits: self.digits.pow(times), scale: self.scale * times };
        match exponent {
            ..0 => Self::from(1).divided(&exact, scale),
            _ => Ok(exact.with_scale(exact.scale.min(scale.max(self.scale)))),
        }
    }

    pub fn square_root(&self, scale: u32) -> Result<Self> {
        if self.digits.is_negative() {
            bail!("Square root of a negative number");
        }
        let is_trivial = self.digits.is_zero() || self.compare(&1.into()).is_eq();
        let scale = if is_trivial { 0 } else { scale.max(self.scale) };
        Ok(Self { digits: self.digits_at(2 * scale).sqrt(), scale })
    }
}

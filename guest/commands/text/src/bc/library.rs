//! The functions of `bc -l`. Each is computed with spare digits, and then cut off at the scale.

use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use sandkeep_command::{Result, bail};
use sandkeep_runtime::poll_now;

use super::decimal::{Decimal, check_digits, power_of_ten};

const SPARE_DIGITS: u32 = 25;

/// Arithmetic on integers that stand for themselves divided by `one`.
struct Fixed {
    one: BigInt,
}

/// Calls a function, if the library has one of that name.
pub fn call(name: &str, arguments: &[Decimal], scale: u32) -> Option<Result<Decimal>> {
    ["s", "c", "a", "l", "e", "j"].contains(&name).then(|| match (name, arguments) {
        ("j", [order, x]) => evaluate(name, x, order.integer(), scale),
        ("s" | "c" | "a" | "l" | "e", [x]) => evaluate(name, x, 0, scale),
        _ => bail!("Parameter number mismatch"),
    })
}

fn evaluate(name: &str, x: &Decimal, order: i64, scale: u32) -> Result<Decimal> {
    if name == "l" && !x.digits.is_positive() {
        return Ok(Decimal { digits: 1 - power_of_ten(scale), scale: 0 }.with_scale(scale));
    }
    // The digits before the point, or those that cancel in a series, must be computed too.
    let growth = match name {
        "e" => x.integer().max(0) as f64 / 2.0,
        "j" => (x.integer() as f64).abs() / 2.0,
        _ => 0.0,
    };
    let extra = growth + x.size();
    check_digits(f64::from(scale) + extra)?;
    let working = scale + extra as u32 + SPARE_DIGITS;
    let (fixed, x) = (Fixed { one: power_of_ten(working) }, x.digits_at(working));
    let digits = match name {
        "s" => fixed.wave(&x, 1),
        "c" => fixed.wave(&x, 0),
        "a" => fixed.arctangent(&x),
        "l" => fixed.logarithm(x),
        "e" => fixed.exponential(&x),
        _ => fixed.bessel(order, &x),
    }?;
    Ok(Decimal { digits, scale: working }.with_scale(scale))
}

impl Fixed {
    fn times(&self, left: &BigInt, right: &BigInt) -> Result<BigInt> {
        poll_now()?;
        Ok(left * right / &self.one)
    }

    fn divided(&self, left: &BigInt, right: &BigInt) -> BigInt {
        left * &self.one / right
    }

    fn root(&self, x: &BigInt) -> Result<BigInt> {
        poll_now()?;
        Ok((x * &self.one).sqrt())
    }

    /// Sums terms of which the nth is the one before, times `factor`, times the fraction `ratio(n)`.
    fn series(&self, first: BigInt, factor: &BigInt, ratio: impl Fn(u64) -> (u64, u64)) -> Result<BigInt> {
        let (mut sum, mut term, mut index) = (BigInt::zero(), first, 0);
        while !term.is_zero() {
            sum += &term;
            index += 1;
            let (above, below) = ratio(index);
            term = self.times(&term, factor)? * above / below;
        }
        Ok(sum)
    }

    fn exponential(&self, x: &BigInt) -> Result<BigInt> {
        if x / &self.one < -BigInt::from(self.one.bits()) {
            return Ok(BigInt::zero());
        }
        let halvings = (x / &self.one).bits() + 4;
        let small = self.series(self.one.clone(), &(x / (BigInt::from(1) << halvings)), |n| (1, n))?;
        (0..halvings).try_fold(small, |value, _| self.times(&value, &value))
    }

    /// The series of the arctangent, or with a `sign` of 1 that of its hyperbolic kin.
    fn odd_powers(&self, x: BigInt, sign: i32) -> Result<BigInt> {
        let factor = self.times(&x, &x)? * sign;
        self.series(x, &factor, |n| (2 * n - 1, 2 * n + 1))
    }

    fn logarithm(&self, mut x: BigInt) -> Result<BigInt> {
        let mut doublings = 1;
        while (&x - &self.one).abs() * 64 > self.one {
            x = self.root(&x)?;
            doublings += 1;
        }
        Ok(self.odd_powers(self.divided(&(&x - &self.one), &(&x + &self.one)), 1)? << doublings)
    }

    fn arctangent(&self, x: &BigInt) -> Result<BigInt> {
        const HALVINGS: u32 = 5;
        let halve = |x: BigInt, _| -> Result<BigInt> {
            Ok(self.divided(&x, &(&self.one + self.root(&(&self.one + self.times(&x, &x)?))?)))
        };
        Ok(self.odd_powers((0..HALVINGS).try_fold(x.clone(), halve)?, -1)? << HALVINGS)
    }

    /// The sine if `power` is 1, and the cosine if it is 0.
    fn wave(&self, x: &BigInt, power: u64) -> Result<BigInt> {
        let x = x % (self.arctangent(&self.one)? * 8);
        let factor = -self.times(&x, &x)?;
        self.series(if power == 1 { x } else { self.one.clone() }, &factor, |n| {
            (1, (2 * n + power - 1) * (2 * n + power))
        })
    }

    fn bessel(&self, order: i64, x: &BigInt) -> Result<BigInt> {
        let (half, order): (BigInt, u64) = (if order < 0 { -x / 2 } else { x / 2 }, order.unsigned_abs());
        let mut first = self.one.clone();
        for index in 1..=order {
            first = self.times(&first, &half)? / index;
            if first.is_zero() {
                break;
            }
        }
        self.series(first, &-self.times(&half, &half)?, |n| (1, n * (n + order)))
    }
}

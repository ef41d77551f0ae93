//! The mathematical builtins, which are those of C.

use super::{Builtin, Call, function, nullary, one};
use crate::machine::Values;
use crate::value::{Outcome, Value};

pub const BUILTINS: &[Builtin] = &[
    function("infinite", "", |_| one(Ok(f64::INFINITY.into()))),
    function("nan", "", |_| one(Ok(f64::NAN.into()))),
    function("isinfinite", "", |call| test(call, f64::is_infinite)),
    function("isnan", "", |call| test(call, f64::is_nan)),
    function("isnormal", "", |call| test(call, f64::is_normal)),
    function("floor", "", |call| of_input(call, f64::floor)),
    function("ceil", "", |call| of_input(call, f64::ceil)),
    function("round", "", |call| of_input(call, f64::round)),
    function("trunc", "", |call| of_input(call, f64::trunc)),
    function("rint", "", |call| of_input(call, f64::round_ties_even)),
    function("nearbyint", "", |call| of_input(call, f64::round_ties_even)),
    function("fabs", "", |call| of_input(call, f64::abs)),
    function("sqrt", "", |call| of_input(call, f64::sqrt)),
    function("cbrt", "", |call| of_input(call, libm::cbrt)),
    function("exp", "", |call| of_input(call, f64::exp)),
    function("exp2", "", |call| of_input(call, f64::exp2)),
    function("exp10", "", |call| of_input(call, libm::exp10)),
    function("expm1", "", |call| of_input(call, libm::expm1)),
    function("log", "", |call| of_input(call, f64::ln)),
    function("log2", "", |call| of_input(call, f64::log2)),
    function("log10", "", |call| of_input(call, f64::log10)),
    function("log1p", "", |call| of_input(call, libm::log1p)),
    function("sin", "", |call| of_input(call, f64::sin)),
    function("cos", "", |call| of_input(call, f64::cos)),
    function("tan", "", |call| of_input(call, f64::tan)),
    function("asin", "", |call| of_input(call, f64::asin)),
    function("acos", "", |call| of_input(call, f64::acos)),
    function("atan", "", |call| of_input(call, f64::atan)),
    function("sinh", "", |call| of_input(call, libm::sinh)),
    function("cosh", "", |call| of_input(call, libm::cosh)),
    function("tanh", "", |call| of_input(call, libm::tanh)),
    function("asinh", "", |call| of_input(call, libm::asinh)),
    function("acosh", "", |call| of_input(call, libm::acosh)),
    function("atanh", "", |call| of_input(call, libm::atanh)),
    function("erf", "", |call| of_input(call, libm::erf)),
    function("erfc", "", |call| of_input(call, libm::erfc)),
    function("j0", "", |call| of_input(call, libm::j0)),
    function("j1", "", |call| of_input(call, libm::j1)),
    function("y0", "", |call| of_input(call, libm::y0)),
    function("y1", "", |call| of_input(call, libm::y1)),
    function("lgamma", "", |call| of_input(call, libm::lgamma)),
    function("tgamma", "", |call| of_input(call, libm::tgamma)),
    function("gamma", "", |call| of_input(call, libm::lgamma)),
    function("logb", "", |call| of_input(call, exponent)),
    function("significand", "", |call| of_input(call, significand)),
    function("pow", "$$", |call| of_two(call, f64::powf)),
    function("atan2", "$$", |call| of_two(call, f64::atan2)),
    function("hypot", "$$", |call| of_two(call, libm::hypot)),
    function("fmod", "$$", |call| of_two(call, libm::fmod)),
    function("remainder", "$$", |call| of_two(call, libm::remainder)),
    function("fdim", "$$", |call| of_two(call, libm::fdim)),
    function("fmax", "$$", |call| of_two(call, libm::fmax)),
    function("fmin", "$$", |call| of_two(call, libm::fmin)),
    function("copysign", "$$", |call| of_two(call, libm::copysign)),
    function("nextafter", "$$", |call| of_two(call, libm::nextafter)),
    function("drem", "$$", |call| of_two(call, libm::remainder)),
    function("nexttoward", "$$", |call| of_two(call, libm::nextafter)),
    function("ldexp", "$$", |call| of_two(call, scale)),
    function("scalb", "$$", |call| of_two(call, scale)),
    function("scalbln", "$$", |call| of_two(call, scale)),
    function("jn", "$$", |call| of_two(call, |order, x| libm::jn(order as i32, x))),
    function("yn", "$$", |call| of_two(call, |order, x| libm::yn(order as i32, x))),
    function("fma", "$$$", |mut call| one(arguments(&mut call).map(|[x, y, z]| libm::fma(x, y, z).into()))),
    function("frexp", "", |call| nullary(call, |input| Ok(pair(libm::frexp(number(&input)?))))),
    function("modf", "", |call| nullary(call, |input| Ok(pair(libm::modf(number(&input)?))))),
    function("lgamma_r", "", |call| nullary(call, |input| Ok(pair(libm::lgamma_r(number(&input)?))))),
];

fn number(value: &Value) -> Outcome<f64> {
    value.as_number().map_or_else(|| value.refuse("number required"), Ok)
}

fn arguments<const N: usize>(call: &mut Call) -> Outcome<[f64; N]> {
    let mut numbers = [0.0; N];
    for slot in &mut numbers {
        *slot = number(&call.0.pop_var())?;
    }
    Ok(numbers)
}

fn test(call: Call<'_>, test: fn(f64) -> bool) -> Values<'_> {
    one(Ok(call.1.as_number().is_some_and(test).into()))
}

#[inline(never)]
fn of_input(call: Call<'_>, function: fn(f64) -> f64) -> Values<'_> {
    one(number(&call.1).map(|x| function(x).into()))
}

#[inline(never)]
fn of_two(mut call: Call<'_>, function: fn(f64, f64) -> f64) -> Values<'_> {
    one(arguments(&mut call).map(|[x, y]| function(x, y).into()))
}

fn pair((first, second): (f64, impl Into<f64>)) -> Value {
    [first, second.into()].into_iter().map(Value::from).collect()
}

fn scale(x: f64, exponent: f64) -> f64 {
    libm::scalbn(x, exponent as i32)
}

fn exponent(x: f64) -> f64 {
    if x == 0.0 || !x.is_finite() { x.abs().ln() } else { libm::ilogb(x).into() }
}

fn significand(x: f64) -> f64 {
    libm::frexp(x).0 * 2.0
}

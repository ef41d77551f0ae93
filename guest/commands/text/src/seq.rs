//! `seq`, which counts in exact decimals.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Args, Command, Context, Flag, Result, Syntax, bail};

use crate::float;
use crate::number_format::NumberFormat;

const FLAGS: &[Flag] = &[
    ("-f, --format=FORMAT", "print each with a printf format: %f, %e or %g"),
    ("-s, --separator=TEXT", "what separates the numbers (a newline)"),
    ("-w, --equal-width", "pad with zeros"),
];

pub const SEQ: Command =
    Command::new("seq", "[OPTION]... [FIRST [STEP]] LAST", "Print a sequence of numbers", |cx| Box::pin(run(cx)))
        .flags(FLAGS)
        .syntax(Syntax::FlagsFirst)
        .rewriting(end_flags_at_negative);

/// The number `digits` / 10^`decimals`, and how many digits were written before its point.
#[derive(Clone, Copy)]
struct FixedPoint {
    digits: i128,
    decimals: u32,
    whole_width: usize,
}

impl FixedPoint {
    const ONE: Self = Self { digits: 1, decimals: 0, whole_width: 1 };

    fn parse(text: &BString) -> Result<Self> {
        let lower = text.to_str_lossy().trim_start().trim_start_matches('+').to_lowercase();
        let value = match float::leading(lower.as_bytes()) {
            Some((value, b"")) if !value.is_nan() => value,
            _ => bail!("invalid floating point argument: '{text}'"),
        };
        if lower.contains(['x', 'i']) {
            return Ok(Self { digits: value as i128, decimals: 0, whole_width: 1 });
        }
        let exact = || {
            let (number, power) = lower.split_once('e').unwrap_or((&lower, "0"));
            let ((whole, fraction), power) =
                (number.split_once('.').unwrap_or((number, "")), power.parse::<i16>().ok()?);
            let decimals = fraction.len() as i32 - i32::from(power);
            let digits = [whole, fraction]
                .concat()
                .parse::<i128>()
                .ok()?
                .checked_mul(10i128.checked_pow((-decimals).max(0) as u32)?)?;
            let whole_width =
                whole.len().saturating_add_signed(power.into()).max(1 + usize::from(whole.starts_with('-')));
            Some(Self { digits, decimals: decimals.max(0) as u32, whole_width })
        };
        exact().filter(|exact| exact.decimals < 38).ok_or_else(|| format!("'{text}' has more than 38 digits").into())
    }

    /// Its digits with so many decimals, or the nearest that fit.
    fn scaled(self, decimals: u32) -> i128 {
        self.digits.saturating_mul(10i128.pow(decimals - self.decimals))
    }
}

/// Puts `--` before a first operand that is a negative number.
fn end_flags_at_negative(words: &mut Vec<BString>) {
    let is_negative = |word: &BString| matches!(word.as_slice(), [b'-', b'.' | b'0'..=b'9', ..]);
    let are_flags = |words: &[BString]| {
        Args::parse(FLAGS, Syntax::FlagsFirst, words.to_vec()).is_ok_and(|args| args.flag_words == words)
    };
    if let Some(at) = words.iter().position(is_negative).filter(|&at| are_flags(&words[..at])) {
        words.insert(at, "--".into());
    }
}

async fn run(cx: &Context) -> Result {
    let args = &cx.args;
    let (first, step, last) =
        match args.counted_operands(0, 3)?.iter().map(FixedPoint::parse).collect::<Result<Vec<_>>>()?[..] {
            [last] => (FixedPoint::ONE, FixedPoint::ONE, last),
            [first, last] => (first, FixedPoint::ONE, last),
            [_, step, _] if step.digits == 0 => bail!("invalid Zero increment value: '{}'", args.operands[1]),
            [first, step, last] => (first, step, last),
            _ => bail!("missing operand"),
        };
    let format = args.value("f").map(|text| NumberFormat::parse(text, b"efgEFG")).transpose()?;
    if format.is_some() && args.has("w") {
        bail!("format string may not be specified when printing equal width strings");
    }
    let decimals = first.decimals.max(step.decimals);
    let width = if args.has("w") { first.whole_width.max(last.whole_width) } else { 1 };
    let (start, stride) = (first.scaled(decimals), step.scaled(decimals));
    if [start, stride].iter().any(|digits| matches!(*digits, i128::MIN | i128::MAX)) {
        bail!("the first number or the step needs more than 38 digits");
    }
    // Digits of the limit beyond those printed are dropped toward the start.
    let (limit, excess) =
        (last.scaled(decimals.max(last.decimals)), 10i128.pow(last.decimals.saturating_sub(decimals)));
    let limit = limit.div_euclid(excess) + i128::from(stride < 0 && limit % excess != 0);
    let values = std::iter::successors(Some(start), |value| value.checked_add(stride));
    let (separator, mut is_first) = (args.value("s").map_or(&b"\n"[..], |text| text), true);
    for value in values.take_while(|&value| if stride > 0 { value <= limit } else { value >= limit }) {
        if !std::mem::take(&mut is_first) {
            cx.out.push(separator);
        }
        match &format {
            Some(format) => format.write_float(value as f64 / 10f64.powi(decimals as i32), &mut cx.out.buffer()),
            None => write_decimal(value, decimals as usize, width, &mut cx.out.buffer()),
        }
        if cx.out.is_full() {
            cx.out.flush().await?;
        }
    }
    cx.out.write(if is_first { "" } else { "\n" }).await
}

#[inline]
fn write_decimal(value: i128, decimals: usize, whole_width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(value.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(value.unsigned_abs()),
    };
    out.extend((value < 0).then_some(b'-'));
    let wanted = (whole_width - usize::from(value < 0)).max(1) + decimals;
    out.resize(out.len() + wanted.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits.as_bytes());
    if decimals > 0 {
        out.insert(out.len() - decimals, b'.');
    }
}

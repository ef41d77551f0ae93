//! `numfmt`.

use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, bail, choose};

use crate::lines::{self, is_blank, span};
use crate::number_format::NumberFormat;
use crate::{operands, selection};

pub const NUMFMT: Command =
    Command::new("numfmt", "[OPTION]... [NUMBER]...", "Convert numbers to and from forms such as 1.5K", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("--from=UNIT", "read suffixes: none, auto, si, iec or iec-i"),
        ("--to=UNIT", "write suffixes: none, si, iec or iec-i"),
        ("--from-unit=NUM", "multiply by NUM"),
        ("--to-unit=NUM", "divide by NUM"),
        ("--round=METHOD", "up, down, from-zero (the default), towards-zero or nearest"),
        ("--suffix=TEXT", "accept TEXT after a number, and print it"),
        ("--padding=NUM", "pad to this width; on the right if it is negative"),
        ("--format=FORMAT", "a printf format with one %f"),
        ("--field=LIST", "convert these fields (1)"),
        ("-d, --delimiter=CHAR", "what separates fields (blanks)"),
        ("--header[=NUM]", "copy the first NUM lines (1)"),
        ("--invalid=MODE", "abort, fail, warn or ignore"),
        ("--grouping", "no effect in this locale"),
        ("-z, --zero-terminated", "lines end with NUL"),
    ]);

const UNITS: &[u8] = b"KMGTPEZY";
const INVALID_STATUS: u8 = 2;

struct Converter<'a> {
    from: &'static str,
    to: &'static str,
    units: [f64; 2],
    round: fn(f64) -> f64,
    suffix: &'a [u8],
    format: NumberFormat,
    padding: isize,
    fields: Vec<Range<usize>>,
}

impl<'a> Converter<'a> {
    fn new(cx: &'a Context) -> Result<Self> {
        let choice = |flag: &str, choices: &[&'static str]| {
            cx.args.value(flag).map_or(Ok(choices[0]), |value| choose(&format!("--{flag}"), value, choices))
        };
        let unit = |flag| match cx.args.value(flag) {
            None => Ok(1.0),
            Some(text) => read(text, "auto")
                .ok()
                .map(|read| read.0)
                .filter(|size| *size >= 1.0)
                .ok_or_else(|| format!("invalid unit size: '{text}'")),
        };
        let fields = cx.args.value("field").map_or(&b"1"[..], |list| if list == "-" { b"1-" } else { list });
        Ok(Self {
            from: choice("from", &["none", "auto", "si", "iec", "iec-i"])?,
            to: choice("to", &["none", "si", "iec", "iec-i"])?,
            units: [unit("from-unit")?, unit("to-unit")?],
            round: match choice("round", &["from-zero", "up", "down", "towards-zero", "nearest"])? {
                "up" => f64::ceil,
                "down" => f64::floor,
                "towards-zero" => f64::trunc,
                "nearest" => f64::round,
                _ => |value| value.abs().ceil().copysign(value),
            },
            suffix: cx.args.value("suffix").map_or(b"", |text| text),
            format: NumberFormat::parse(cx.args.value("format").map_or(b"%f", |text| text), b"f")?,
            padding: cx.args.number::<i16>("padding", "padding value")?.unwrap_or(0).into(),
            fields: selection::parse(fields.as_bstr(), "field")?,
        })
    }

    fn round(&self, value: f64, decimals: usize) -> f64 {
        let scale = 10f64.powi(decimals.min(18) as i32);
        let scaled = value * scale;
        // A product that misses a whole number only by binary rounding must not be rounded away from it.
        let is_whole = (scaled - scaled.round()).abs() <= scaled.abs() * f64::EPSILON;
        (if is_whole { scaled.round() } else { (self.round)(scaled) }) / scale
    }

    /// Adds a field, converted. With `keeps_width` it is padded to the width that it had.
    fn convert(&self, field: &[u8], keeps_width: bool, out: &mut Vec<u8>) -> std::result::Result<(), String> {
        let text = span(field.strip_suffix(self.suffix).unwrap_or(field), is_blank).1;
        let (value, decimals) = read(text, self.from)?;
        let mut value = value * self.units[0] / self.units[1];
        let mut shown = if self.to == "none" {
            let decimals = self.format.layout.precision.unwrap_or(decimals.min(18));
            if value.abs() >= 1e19 {
                return Err(format!("value too large to be printed: '{}' (consider using --to)", text.as_bstr()));
            }
            match text.to_str_lossy().parse::<i128>() {
                Ok(exact) if decimals == 0 && self.units == [1.0; 2] => exact.to_string(),
                _ => format!("{:.decimals$}", self.round(value, decimals)),
            }
        } else {
            let (base, mut power) = (if self.to == "si" { 1000.0 } else { 1024.0 }, 0);
            while value.abs() >= base && power < UNITS.len() {
                (value, power) = (value / base, power + 1);
            }
            value = self.round(
                value,
                self.format.layout.precision.map_or((value.abs() < 10.0).into(), |wanted| wanted.min(power * 3)),
            );
            if value.abs() >= base && power < UNITS.len() {
                (value, power) = (value / base, power + 1);
            }
            let decimals = self.format.layout.precision.unwrap_or((power > 0 && value.abs() < 10.0).into());
            let unit = UNITS[power.saturating_sub(1)..power].as_bstr();
            format!("{value:.decimals$}{unit}{}", if power > 0 && self.to == "iec-i" { "i" } else { "" })
        };
        shown += &self.suffix.to_str_lossy();
        let width = if self.padding == 0 && self.format.layout.width == 0 && keeps_width {
            field.len()
        } else {
            self.padding.unsigned_abs()
        };
        let padding = " ".repeat(width.saturating_sub(shown.len()));
        self.format.write_spelled(&if self.padding < 0 { shown + &padding } else { padding + &shown }, out);
        Ok(())
    }
}

/// A number's value, and how many decimals it was written with.
fn read(text: &[u8], from: &str) -> std::result::Result<(f64, usize), String> {
    let (shown, (number, suffix)) = (text.as_bstr(), span(text, |byte| matches!(byte, b'-' | b'.' | b'0'..=b'9')));
    let value: f64 = number.to_str_lossy().parse().map_err(|_| format!("invalid number: '{shown}'"))?;
    let Some((unit, rest)) = span(suffix, is_blank).1.split_first() else {
        return Ok((value, number.split_once_str(".").map_or(0, |parts| parts.1.len())));
    };
    let (power, base) = match (UNITS.find_byte(*unit), from, rest) {
        (Some(_), "none", _) => return Err(format!("rejecting suffix in input: '{shown}' (consider using --from)")),
        (Some(_), "iec-i", b"") => return Err(format!("missing 'i' suffix in input: '{shown}' (e.g Ki/Mi/Gi)")),
        (Some(power), "auto" | "si", b"") => (power, 1000f64),
        (Some(power), "iec", b"") | (Some(power), "auto" | "iec-i", b"i") => (power, 1024.0),
        _ => return Err(format!("invalid suffix in input: '{shown}'")),
    };
    Ok((value * base.powi(power as i32 + 1), 0))
}

async fn run(cx: &Context) -> Result {
    let (converter, end) = (Converter::new(cx)?, lines::terminator(cx));
    let on_invalid = cx
        .args
        .value("invalid")
        .map_or(Ok("abort"), |mode| choose("--invalid", mode, &["abort", "fail", "warn", "ignore"]))?;
    let delimiter = match cx.args.value("d") {
        Some(text) if text.len() > 1 => bail!("the delimiter must be a single character"),
        text => text.map(|text| text.first().copied().unwrap_or(0)),
    };
    let mut headers = operands::count(cx, "header", "header value", 1)?.unwrap_or(cx.args.has("header").into());
    let mut reader = cx.stdin();
    if !cx.args.operands.is_empty() {
        let text = [bstr::join([end], &cx.args.operands), vec![end]].concat();
        (reader, headers) = (sandkeep_command::Reader::new(sandkeep_command::Stream::from_bytes(text)), 0);
    }
    crate::ends::pass(&mut reader, crate::ends::Unit(Some(end)), headers as u64, Some(&cx.out)).await?;
    while let Some(line) = reader.line(end).await? {
        let mut rest = lines::trim(line, end);
        let terminator = &line[rest.len()..];
        for index in 0.. {
            let blanks = if delimiter.is_none() { span(rest, is_blank).0.len() } else { 0 };
            let length =
                span(&rest[blanks..], |byte| delimiter.map_or(!is_blank(byte), |delimiter| delimiter != *byte)).0.len();
            let (field, after) = rest.split_at(blanks + length);
            let keeps_width = delimiter.is_none() && (blanks > 0 || index > 0);
            let is_chosen = converter.fields.iter().any(|range| range.contains(&index));
            let outcome = is_chosen.then(|| converter.convert(field, keeps_width, &mut cx.out.buffer()));
            if let Some(Err(message)) = outcome.as_ref().filter(|_| on_invalid != "ignore") {
                cx.warn(message).await;
                cx.set_status(if on_invalid == "warn" { 0 } else { INVALID_STATUS });
                if on_invalid == "abort" {
                    return Ok(());
                }
            }
            cx.out.push(if outcome == Some(Ok(())) { b"" } else { field });
            let Some(after) = after.get(1..) else { break };
            cx.out.push([delimiter.unwrap_or(b' ')]);
            rest = after;
        }
        cx.out.write(terminator).await?;
    }
    Ok(())
}

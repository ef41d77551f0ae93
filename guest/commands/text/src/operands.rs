//! Reading counts, and checking operands.

use bstr::{BStr, BString, ByteSlice};
use sandkeep_command::{Args, Context, Result, Writer, bail};
use sandkeep_runtime::fs::OpenOptions;

use crate::lines::span;

/// Splits off leading digits. Their value stops at the greatest that there is.
pub fn leading_number(text: &[u8]) -> Option<(usize, &[u8])> {
    let (digits, rest) = span(text, u8::is_ascii_digit);
    let value =
        digits.iter().fold(0usize, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()));
    (!digits.is_empty()).then_some((value, rest))
}

/// A count that may have a suffix, as in `512`, `4K`, `4KiB` or `4kB`.
pub fn size(text: &[u8]) -> Option<u64> {
    let (digits, suffix) = span(text.trim_ascii_start(), u8::is_ascii_digit);
    let unit = match suffix {
        [] if digits.is_empty() => return None,
        [] => 1,
        [b'b'] => 512,
        [letter, rest @ ..] => {
            let power = b"KMGTPEZY".find_byte(letter.to_ascii_uppercase())? as u32 + 1;
            match rest {
                b"" | b"iB" => 1024u64.saturating_pow(power),
                b"B" => 1000u64.saturating_pow(power),
                _ => return None,
            }
        }
    };
    Some(if digits.is_empty() { unit } else { digits.to_str().ok()?.parse::<u64>().ok()?.saturating_mul(unit) })
}

/// A flag's value as a count of at least `least`. `what` completes the message "invalid …".
pub fn count(cx: &Context, flag: &str, what: &str, least: usize) -> Result<Option<usize>> {
    let Some(text) = cx.args.value(flag) else { return Ok(None) };
    match leading_number(text.strip_prefix(b"+").unwrap_or(text).trim_ascii_start()) {
        Some((count, b"")) if count >= least => Ok(Some(count)),
        _ => bail!("invalid {what}: '{text}'"),
    }
}

/// The operands, or the names in the file that `--files0-from` gives.
pub async fn listed(cx: &Context) -> Result<Vec<BString>> {
    let Some(list) = cx.args.value("files0-from") else {
        return Ok(cx.args.operands_or_stdin().into_iter().map(BString::from).collect());
    };
    cx.args.counted_operands(0, 0)?;
    Ok(crate::lines::split(&cx.read_all(list).await?, 0).map(|name| crate::lines::trim(name, 0).into()).collect())
}

/// The byte that `-t` names, which may be written `\0`. The empty text stands for `if_empty`.
pub fn separator(args: &Args, if_empty: Option<u8>) -> Result<Option<u8>> {
    if args.values("t").any(|text| Some(text) != args.value("t")) {
        bail!("incompatible tabs");
    }
    match args.value("t").map(|text| text.as_bytes()) {
        None => Ok(None),
        Some(b"") => if_empty.map(Some).ok_or("empty tab".into()),
        Some(b"\\0") => Ok(Some(0)),
        Some(&[byte]) => Ok(Some(byte)),
        Some(text) => bail!("multi-character tab '{}'", text.as_bstr()),
    }
}

/// Creates the file to write to, or gives standard output if there is no name. It must be flushed.
pub fn output(cx: &Context, name: Option<&BStr>) -> Result<Writer> {
    let Some(name) = name else { return Ok(cx.out.clone()) };
    Ok(Writer::new(cx.process.open(name, OpenOptions::REPLACE).map_err(|errno| format!("{name}: {errno}"))?))
}

//! `tr`, which works on bytes.

use bstr::{BStr, ByteSlice};
use sandkeep_command::{Command, Context, Result, Syntax, bail};

use crate::lines;

pub const TR: Command =
    Command::new("tr", "[OPTION]... SET1 [SET2]", "Translate, squeeze or delete bytes", |cx| Box::pin(run(cx)))
        .syntax(Syntax::FlagsFirst)
        .flags(&[
            ("-c, -C, --complement", "use the bytes that are not in SET1"),
            ("-d, --delete", "delete the bytes of SET1"),
            ("-s, --squeeze-repeats", "print one of each run of a byte of the last set"),
            ("-t, --truncate-set1", "cut SET1 to the length of SET2"),
        ]);

/// Repeats longer than this are cut to it, which only a first set as long could tell.
const LONGEST_REPEAT: usize = 1 << 16;

#[derive(Default)]
struct Set {
    bytes: Vec<u8>,
    /// Where a `[x*]` stands, and its byte.
    filler: Option<(usize, u8)>,
    /// Where `[:upper:]` and `[:lower:]` start.
    case_classes: Vec<usize>,
    has_other_class: bool,
}

async fn run(cx: &Context) -> Result {
    let (deletes, squeezes, complements) = (cx.args.has("d"), cx.args.has("s"), cx.args.has("c"));
    let sets =
        cx.args.counted_operands(if deletes == squeezes { 2 } else { 1 }, if deletes && !squeezes { 1 } else { 2 })?;
    let mut first = parse(sets[0].as_bstr())?;
    let mut second = sets.get(1).map(|text| parse(text.as_bstr())).transpose()?;
    if first.filler.is_some() {
        bail!("the [c*] repeat construct may not appear in string1");
    }
    if complements {
        first.bytes = (0..=255).filter(|byte| !first.bytes.contains(byte)).collect();
    }
    let mut map: [u8; 256] = std::array::from_fn(|byte| byte as u8);
    if let Some(second) = second.as_mut().filter(|_| !deletes) {
        if let Some((at, byte)) = second.filler {
            second.bytes.splice(at..at, vec![byte; first.bytes.len().saturating_sub(second.bytes.len())]);
        }
        if second.has_other_class {
            bail!("when translating, the only character classes that may appear in string2 are 'upper' and 'lower'");
        }
        if !complements
            && second.case_classes.iter().any(|at| *at < first.bytes.len() && !first.case_classes.contains(at))
        {
            bail!("misaligned [:upper:] and/or [:lower:] construct");
        }
        if first.bytes.len() > second.bytes.len()
            && !cx.args.has("t")
            && second.case_classes.last().is_some_and(|at| at + 26 == second.bytes.len())
        {
            bail!(
                "when translating with string1 longer than string2, the latter string must not end with a character class"
            );
        }
        let padding = second.bytes.last().filter(|_| !cx.args.has("t"));
        if second.bytes.is_empty() && !first.bytes.is_empty() && !cx.args.has("t") {
            bail!("when not truncating set1, string2 must be non-empty");
        }
        for (&from, &to) in first.bytes.iter().zip(second.bytes.iter().chain(padding.into_iter().cycle())) {
            map[usize::from(from)] = to;
        }
    }
    let members = |set: &Set, wanted: bool| {
        let mut members = [false; 256];
        set.bytes.iter().for_each(|&byte| members[usize::from(byte)] = wanted);
        members
    };
    let (deleted, squeezed) = (members(&first, deletes), members(second.as_ref().unwrap_or(&first), squeezes));
    let (mut reader, mut last) = (cx.stdin(), None);
    while let Some(chunk) = reader.chunk().await? {
        if deletes || squeezes {
            let kept = chunk.iter().filter(|&&byte| !deleted[usize::from(byte)]).map(|&byte| map[usize::from(byte)]);
            cx.out
                .buffer()
                .extend(kept.filter(|&byte| last.replace(byte) != Some(byte) || !squeezed[usize::from(byte)]));
        } else {
            cx.out.buffer().extend(chunk.iter().map(|&byte| map[usize::from(byte)]));
        }
        cx.out.drain().await?;
    }
    Ok(())
}

fn class(name: &[u8]) -> Result<fn(&u8) -> bool> {
    Ok(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => lines::is_blank,
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => lines::is_space,
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => bail!("invalid character class '{}'", name.as_bstr()),
    })
}

/// The first byte of a set, with its escape undone, and the rest.
fn next_byte(text: &[u8]) -> Option<(u8, &[u8])> {
    Some(match text {
        [b'\\', first @ b'0'..=b'7', ..] => {
            let digits = lines::span(&text[1..], |byte| matches!(byte, b'0'..=b'7')).0;
            let digits = &digits[..digits.len().min(if *first < b'4' { 3 } else { 2 })];
            (digits.iter().fold(0, |value, digit| value * 8 + (digit - b'0')), &text[1 + digits.len()..])
        }
        [b'\\', letter, rest @ ..] => (b"abtnvfr".find_byte(*letter).map_or(*letter, |index| 7 + index as u8), rest),
        _ => (*text.first()?, &text[1..]),
    })
}

fn parse(text: &BStr) -> Result<Set> {
    let (mut set, mut text) = (Set::default(), text.as_bytes());
    while let Some((low, rest)) = next_byte(text) {
        let bracketed = text.strip_prefix(b"[").and_then(next_byte);
        text = if let Some((byte, [b'*', rest @ ..])) = bracketed
            && let (digits, [b']', rest @ ..]) = lines::span(rest, u8::is_ascii_digit)
        {
            match usize::from_str_radix(&digits.to_str_lossy(), if digits.starts_with(b"0") { 8 } else { 10 }) {
                Ok(count @ 1..) => set.bytes.extend(std::iter::repeat_n(byte, count.min(LONGEST_REPEAT))),
                Err(_) if !digits.is_empty() => bail!("invalid repeat count '{}' in [c*n] construct", digits.as_bstr()),
                _ if set.filler.is_some() => bail!("only one [c*] repeat construct may appear in string2"),
                _ => set.filler = Some((set.bytes.len(), byte)),
            }
            rest
        } else if let Some((name, rest)) = text.strip_prefix(b"[:").and_then(|rest| rest.split_once_str(":]")) {
            if matches!(name, b"upper" | b"lower") {
                set.case_classes.push(set.bytes.len());
            } else {
                set.has_other_class = true;
            }
            set.bytes.extend((0..128).filter(class(name)?));
            rest
        } else if let Some((byte, [b'=', b']', rest @ ..])) = text.strip_prefix(b"[=").and_then(next_byte) {
            set.bytes.push(byte);
            rest
        } else {
            let (high, rest) = rest.strip_prefix(b"-").and_then(next_byte).unwrap_or((low, rest));
            if high < low {
                let (low, high) = (low.escape_ascii(), high.escape_ascii());
                bail!("range-endpoints of '{low}-{high}' are in reverse collating sequence order");
            }
            set.bytes.extend(low..=high);
            rest
        };
    }
    Ok(set)
}

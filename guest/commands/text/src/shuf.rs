//! `shuf`.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result, bail};

use crate::{lines, operands};

pub const SHUF: Command =
    Command::new("shuf", "[OPTION]... [FILE]", "Print lines in random order", |cx| Box::pin(run(cx))).flags(&[
        ("-e, --echo", "the operands are the lines"),
        ("-i, --input-range=LOW-HIGH", "these numbers are the lines"),
        ("-n, --head-count=COUNT", "print at most COUNT lines"),
        ("-o, --output=FILE", "write to FILE, which may be the input"),
        ("--random-source=FILE", "take the seed from FILE"),
        ("-r, --repeat", "a line may come more than once"),
        ("-z, --zero-terminated", "lines end with NUL"),
    ]);

const SEED_BYTES: usize = 64;

async fn run(cx: &Context) -> Result {
    let (end, repeats, range) = (lines::terminator(cx), cx.args.has("r"), cx.args.value("i"));
    let wanted = operands::count(cx, "n", "line count", 0)?.map_or(u64::MAX, |count| count as u64);
    let text;
    let items: Vec<&[u8]> = match (cx.args.has("e"), range) {
        (true, Some(_)) => bail!("cannot combine -e and -i options"),
        (true, None) => cx.args.operands.iter().map(|operand| operand.as_slice()).collect(),
        (false, Some(_)) => cx.args.counted_operands(0, 0).map(|_| Vec::new())?,
        (false, None) => {
            text = cx.read_all(cx.args.counted_operands(0, 1)?.first().map_or(&b"-"[..], |name| name)).await?;
            lines::split(&text, end).map(|line| lines::trim(line, end)).collect()
        }
    };
    let (mut low, mut count) = (0, items.len() as u64);
    if let Some(range) = range {
        let bounds = || {
            let (low, high) = range.to_str().ok()?.split_once('-')?;
            let low = low.parse::<u64>().ok()?;
            Some((low, high.parse::<u64>().ok()?.checked_add(1)?.checked_sub(low)?))
        };
        (low, count) = bounds().ok_or_else(|| format!("invalid input range: '{range}'"))?;
    }
    if repeats && count == 0 && wanted > 0 {
        bail!("no lines to repeat");
    }
    let mut seed = vec![0; SEED_BYTES];
    match cx.args.value("random-source") {
        Some(name) => seed = lines::open(cx, name)?.stream().read_until(None, SEED_BYTES).await?,
        None => sandkeep_runtime::fill_random(&mut seed),
    }
    let (mut random, out) = (DefaultHasher::new(), operands::output(cx, cx.args.value("o"))?);
    random.write(&seed);
    // A shuffle in place that stores only the places whose item has moved, so that a huge range costs nothing.
    let mut moved = BTreeMap::new();
    for turn in 0..if repeats { wanted } else { wanted.min(count) } {
        random.write_u64(turn);
        let first = if repeats { 0 } else { turn };
        let mut index = first + ((u128::from(random.finish()) * u128::from(count - first)) >> 64) as u64;
        if !repeats {
            let displaced = moved.remove(&turn).unwrap_or(turn);
            index = if index == turn { displaced } else { moved.insert(index, displaced).unwrap_or(index) };
        }
        if range.is_some() {
            out.push((low + index).to_string())
        } else {
            out.push(items[index as usize])
        }
        out.write([end]).await?;
    }
    out.flush().await
}

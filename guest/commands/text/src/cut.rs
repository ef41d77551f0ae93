//! `cut`.

use std::ops::Range;

use sandkeep_command::{Command, Context, Result, bail};

use crate::{lines, selection};

pub const CUT: Command = Command::new("cut", "OPTION... [FILE]...", "Print parts of each line", |cx| Box::pin(run(cx)))
    .flags(&[
        ("-b, --bytes=LIST", "these bytes, as in 1,3-5,7-"),
        ("-c, --characters=LIST", "same as -b"),
        ("-f, --fields=LIST", "these fields"),
        ("-d, --delimiter=CHAR", "what separates fields (a tab)"),
        ("-s, --only-delimited", "leave out lines that have no delimiter"),
        ("-n", "ignored"),
        ("--complement", "all but the listed parts"),
        ("--output-delimiter=TEXT", "what to put between the parts"),
        ("-z, --zero-terminated", "lines end with NUL"),
    ]);

async fn run(cx: &Context) -> Result {
    let lists: Vec<_> = ["b", "c", "f"].into_iter().flat_map(|flag| cx.args.values(flag)).collect();
    let (by_field, only_delimited, end) = (cx.args.has("f"), cx.args.has("s"), lines::terminator(cx));
    let mut ranges = match lists[..] {
        [] => bail!("you must specify a list of bytes, characters, or fields"),
        [list] => selection::parse(list, if by_field { "field" } else { "byte/character position" })?,
        _ => bail!("only one list may be specified"),
    };
    if cx.args.has("complement") {
        ranges = selection::complement(&ranges);
    }
    let delimiter = match cx.args.value("d") {
        Some(_) if !by_field => bail!("an input delimiter may be specified only when operating on fields"),
        Some(text) if text.len() > 1 => bail!("the delimiter must be a single character"),
        Some(text) => text.first().copied().unwrap_or(0),
        None if only_delimited && !by_field => {
            bail!("suppressing non-delimited lines makes sense only when operating on fields")
        }
        None => b'\t',
    };
    let joiner = match cx.args.value("output-delimiter") {
        Some(text) if text.is_empty() => vec![0],
        Some(text) => text.to_vec(),
        None => Vec::from_iter(by_field.then_some(delimiter)),
    };
    if by_field && delimiter == end {
        // The whole input is then one line.
        for name in cx.args.operands_or_stdin() {
            let Some(mut reader) = cx.open_or_report(name).await else { continue };
            let all = reader.read_to_end().await?;
            if !all.is_empty() {
                add_fields(lines::trim(&all, end), delimiter, &ranges, &joiner, &mut cx.out.buffer());
                cx.out.write([end]).await?;
            }
        }
        return Ok(());
    }
    lines::filter_operands(cx, end, &mut |line, out| {
        let line = lines::trim(line, end);
        if !by_field {
            for (index, range) in ranges.iter().take_while(|range| range.start < line.len()).enumerate() {
                out.extend_from_slice(if index > 0 { &joiner } else { &[] });
                out.extend_from_slice(&line[range.start..range.end.min(line.len())]);
            }
        } else if line.contains(&delimiter) {
            add_fields(line, delimiter, &ranges, &joiner, out);
        } else if only_delimited {
            return Ok(());
        } else {
            out.extend_from_slice(line);
        }
        out.push(end);
        Ok(())
    })
    .await
}

#[inline]
fn add_fields(line: &[u8], delimiter: u8, mut ranges: &[Range<usize>], joiner: &[u8], out: &mut Vec<u8>) {
    let mut is_first = true;
    for (index, field) in line.split(|&byte| byte == delimiter).enumerate() {
        let [range, later @ ..] = ranges else { return };
        if index >= range.start {
            if !std::mem::take(&mut is_first) {
                out.extend_from_slice(joiner);
            }
            out.extend_from_slice(field);
        }
        if index + 1 == range.end {
            if later.is_empty() {
                return;
            }
            ranges = later;
        }
    }
}

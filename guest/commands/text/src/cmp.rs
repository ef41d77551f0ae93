//! `cmp`.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Result, bail};

use crate::ends::{Unit, pass};
use crate::{lines, operands};

pub const CMP: Command =
    Command::new("cmp", "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]", "Compare files byte by byte", |cx| {
        Box::pin(run(cx))
    })
    .failure_status(2)
    .flags(&[
        ("-b, --print-bytes", "show the bytes that differ"),
        ("-i, --ignore-initial=SKIP[:SKIP2]", "skip this many bytes"),
        ("-l, --verbose", "list every difference"),
        ("-n, --bytes=LIMIT", "compare at most this many bytes"),
        ("-s, --quiet, --silent", "print nothing"),
    ]);

fn size(text: Option<&[u8]>, default: u64) -> Result<u64> {
    text.map_or(Ok(default), |text| {
        operands::size(text).ok_or_else(|| format!("invalid count '{}'", text.as_bstr()).into())
    })
}

fn shown(byte: u8) -> String {
    let mut text = Vec::new();
    crate::cat::show(byte, &mut text);
    text.as_bstr().to_string()
}

async fn run(cx: &Context) -> Result {
    let (given, stdin) = (cx.args.counted_operands(1, 4)?, BString::from("-"));
    let (names, lists, is_quiet) = ([&given[0], given.get(1).unwrap_or(&stdin)], cx.args.has("l"), cx.args.has("s"));
    if lists && is_quiet {
        bail!("options -l and -s are incompatible");
    }
    let limit = size(cx.args.value("n").map(|text| text.as_bytes()), u64::MAX)?;
    let mut readers = match names.map(|name| lines::open(cx, name)) {
        [Ok(left), Ok(right)] => [left, right],
        [Err(error), _] | [_, Err(error)] => {
            cx.set_status(2);
            return if is_quiet { Ok(()) } else { Err(error) };
        }
    };
    let (mut longest, skips) =
        (limit.min(i64::MAX as u64), cx.args.value("i").map(|text| text.split_once_str(":").unwrap_or((text, text))));
    for (side, reader) in readers.iter_mut().enumerate() {
        let skip =
            size(given.get(2 + side).map(|text| text.as_slice()).or(skips.map(|skips| [skips.0, skips.1][side])), 0)?;
        pass(reader, Unit(None), skip, None).await?;
        longest = reader
            .stream()
            .as_file()
            .and_then(|file| file.stat().ok())
            .map_or(longest, |file| longest.min(file.size.saturating_sub(skip)));
    }
    let (width, mut offset, mut newlines, mut is_at_line_start) = (longest.to_string().len(), 0u64, 0, true);
    while offset < limit && (names[0] != "-" || names[1] != "-") {
        let ended = [readers[0].is_at_end().await?, readers[1].is_at_end().await?];
        if ended[0] != ended[1] {
            let place = match offset {
                0 => "which is empty".into(),
                _ if lists => format!("after byte {offset}"),
                _ if is_at_line_start => format!("after byte {offset}, line {newlines}"),
                _ => format!("after byte {offset}, in line {}", newlines + 1),
            };
            if !is_quiet {
                cx.warn(format!("EOF on {} {place}", names[usize::from(ended[1])])).await;
            }
            cx.set_status(1);
        }
        if ended.contains(&true) {
            break;
        }
        let length = (readers[0].buffered().len().min(readers[1].buffered().len()) as u64).min(limit - offset);
        let [left, right] = readers.each_mut().map(|reader| reader.consume(length as usize));
        for index in (0..if left == right { 0 } else { left.len() }).filter(|&index| left[index] != right[index]) {
            let (byte, old, new) = (offset + index as u64 + 1, left[index], right[index]);
            cx.set_status(1);
            if !lists {
                let line = newlines + lines::count(&left[..index], b'\n') as u64 + 1;
                let bytes = if cx.args.has("b") {
                    format!(" is {old:3o} {} {new:3o} {}", shown(old), shown(new))
                } else {
                    String::new()
                };
                let message = format!("{} {} differ: byte {byte}, line {line}{bytes}\n", names[0], names[1]);
                return cx.out.write(if is_quiet { "" } else { &message }).await;
            } else if cx.args.has("b") {
                cx.out.write(format!("{byte:width$} {old:3o} {:4} {new:3o} {}\n", shown(old), shown(new))).await?;
            } else {
                cx.out.write(format!("{byte:width$} {old:3o} {new:3o}\n")).await?;
            }
        }
        offset += length;
        newlines += lines::count(left, b'\n') as u64;
        is_at_line_start = left.ends_with(b"\n");
    }
    Ok(())
}

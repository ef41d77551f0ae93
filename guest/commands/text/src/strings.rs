//! `strings`.

use sandkeep_command::{Command, Context, Result, choose};

use crate::{lines, operands};

pub const STRINGS: Command =
    Command::new("strings", "[OPTION]... [FILE]...", "Print the runs of printable ASCII in files", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-a, --all", "ignored: the whole file is always read"),
        ("-f, --print-file-name", "print the file's name before each"),
        ("-n, -NUM, --bytes=NUM", "the least length (4)"),
        ("-t, --radix=RADIX", "print offsets: o, d or x"),
        ("-o", "same as -t o"),
        ("-w, --include-all-whitespace", "newlines are printable too"),
        ("-s, --output-separator=TEXT", "what follows each (a newline)"),
    ]);

async fn run(cx: &Context) -> Result {
    let least = operands::count(cx, "n", "minimum string length", 1)?.unwrap_or(4);
    let radix = cx.args.value("t").map(|radix| choose("--radix", radix, &["o", "d", "x"])).transpose()?;
    let (separator, takes_newlines) = (cx.args.value("s").map_or(&b"\n"[..], |text| text), cx.args.has("w"));
    for name in cx.args.operands_or_stdin() {
        let Some(mut reader) = cx.open_or_report(name).await else { continue };
        let (mut run, mut start, mut offset, mut has_more) = (Vec::new(), 0u64, 0, true);
        while has_more {
            let chunk = reader.chunk().await?;
            has_more = chunk.is_some();
            for byte in chunk.unwrap_or(b"\0") {
                offset += 1;
                if matches!(byte, b'\t' | b' '..=b'~') || takes_newlines && lines::is_space(byte) {
                    run.push(*byte);
                    continue;
                }
                if run.len() >= least {
                    if cx.args.has("f") {
                        cx.out.push(if name == "-" { "{standard input}: ".into() } else { format!("{name}: ") });
                    }
                    cx.out.push(match radix.or(cx.args.has("o").then_some("o")) {
                        Some("o") => format!("{start:7o} "),
                        Some("d") => format!("{start:7} "),
                        Some(_) => format!("{start:7x} "),
                        None => String::new(),
                    });
                    cx.out.write([&run, separator].concat()).await?;
                }
                run.clear();
                start = offset;
            }
        }
    }
    Ok(())
}

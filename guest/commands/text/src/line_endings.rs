//! `dos2unix` and `unix2dos`.

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Flag, Result, bail};

use crate::lines;

const USAGE: &str = "[OPTION]... [FILE]...";
const BOM: &[u8] = "\u{feff}".as_bytes();

const FLAGS: &[Flag] = &[
    ("-n, --newfile", "the operands are pairs of an input and an output"),
    ("-O, --to-stdout", "print the result, and leave the files"),
    ("-b, --keep-bom", "keep a byte order mark"),
    ("-r, --remove-bom", "remove a byte order mark"),
    ("-f, --force", "convert binary files too"),
    ("-q, --quiet", "do not name the files"),
];

pub const DOS2UNIX: Command =
    Command::new("dos2unix", USAGE, "Turn CRLF into LF, in place", |cx| Box::pin(run(cx, false))).flags(FLAGS);

pub const UNIX2DOS: Command =
    Command::new("unix2dos", USAGE, "Turn LF into CRLF, in place", |cx| Box::pin(run(cx, true))).flags(FLAGS);

fn convert(block: &[u8], to_dos: bool, out: &mut Vec<u8>) {
    for line in lines::split(block, b'\n') {
        match line.strip_suffix(b"\n") {
            Some(text) => out.extend(lines::trim(text, b'\r').iter().chain(if to_dos { &b"\r\n"[..] } else { b"\n" })),
            None => out.extend_from_slice(line),
        }
    }
}

async fn run(cx: &Context, to_dos: bool) -> Result {
    let keeps_bom = cx.args.last_of(&["b", "r"]).map_or(to_dos, |given| given.name == "b");
    let start = |text: &[u8]| if text.starts_with(BOM) && !keeps_bom { BOM.len() } else { 0 };
    if cx.args.operands.is_empty() || cx.args.has("O") {
        for name in cx.args.operands_or_stdin() {
            let Some(mut reader) = cx.open_or_report(name).await else { continue };
            let mut is_first = true;
            while let Some(block) = reader.lines(b'\n').await? {
                convert(
                    &block[if std::mem::take(&mut is_first) { start(block) } else { 0 }..],
                    to_dos,
                    &mut cx.out.buffer(),
                );
                cx.out.drain().await?;
            }
        }
        return Ok(());
    }
    let step = 1 + usize::from(cx.args.has("n"));
    for names in cx.args.operands.chunks(step) {
        let input = &names[0];
        let Some(mut reader) = cx.open_or_report(input).await else { continue };
        let text = reader.read_to_end().await?;
        let Some(output) = names.get(step - 1) else { bail!("target of file {input} not specified in new-file mode") };
        if text.find_byte(0).is_some() && !cx.args.has("f") {
            cx.warn(format!("Skipping binary file {input}")).await;
            continue;
        }
        let mut converted = Vec::new();
        convert(&text[start(&text)..], to_dos, &mut converted);
        cx.process.write_file(&cx.path(output), &converted).map_err(|errno| format!("{output}: {errno}"))?;
        if !cx.args.has("q") {
            cx.warn(format!("converting file {input} to {} format...", if to_dos { "DOS" } else { "Unix" })).await;
        }
    }
    Ok(())
}

//! `hexdump`

use sandkeep_command::{Command, Context, Result};

use super::Rows;
use super::layout::Layout;
use crate::report::operands_or;
use crate::size::offset_flag;

pub const HEXDUMP: Command =
    Command::new("hexdump", "[OPTION]... [FILE]...", "Dump bytes in a chosen layout", |cx| Box::pin(run(cx))).flags(&[
        ("-C, --canonical", "hexadecimal bytes beside their text"),
        ("-b, --one-byte-octal", "bytes in octal"),
        ("-c, --one-byte-char", "bytes as characters"),
        ("-d, --two-bytes-decimal", "pairs in decimal"),
        ("-o, --two-bytes-octal", "pairs in octal"),
        ("-x, --two-bytes-hex", "pairs in hexadecimal"),
        ("-e, --format=FORMAT", "a layout such as '16/1 \"%02x\" \"\\n\"'"),
        ("-n, --length=N", "read only N bytes"),
        ("-s, --skip=N", "pass over N bytes"),
        ("-v, --no-squeezing", "print repeated lines too"),
    ]);

fn plain(fields: &str) -> Vec<String> {
    vec![r#""%07_Ax\n""#.into(), format!(r#""%07_ax " {fields} "\n""#)]
}

async fn run(cx: &Context) -> Result {
    let canonical = [r#""%08_Ax\n""#, r#""%08_ax  " 8/1 "%02x " "  " 8/1 "%02x ""#, r#""  |" 16/1 "%_p" "|\n""#];
    let formats = cx.args.flags.iter().flat_map(|given| match given.name {
        "C" => canonical.map(String::from).into(),
        "b" => plain(r#"16/1 "%03o ""#),
        "c" => plain(r#"16/1 "%3_c ""#),
        "d" => plain(r#"8/2 "  %05u ""#),
        "o" => plain(r#"8/2 " %06o ""#),
        "x" => plain(r#"8/2 "   %04x ""#),
        "e" => given.value.iter().map(ToString::to_string).collect(),
        _ => Vec::new(),
    });
    let formats: Vec<_> = formats.collect();
    let layout = Layout::new(&if formats.is_empty() { plain(r#"8/2 "%04x ""#) } else { formats })?;
    let mut rows =
        Rows::new(cx, operands_or(cx, "-"), offset_flag(cx, "s")?.unwrap_or(0), offset_flag(cx, "n")?).await?;
    while let Some((offset, row)) = rows.next_distinct(layout.row_bytes).await? {
        layout.print_row(&cx.out, offset, &row).await?;
    }
    if rows.offset > 0 {
        layout.print_end(&cx.out, rows.offset);
    }
    Ok(())
}

//! `fold`, which counts a byte as a column.

use sandkeep_command::{Command, Context, Result};

use crate::{lines, operands};

pub const FOLD: Command = Command::new("fold", "[OPTION]... [FILE]...", "Break long lines", |cx| Box::pin(run(cx)))
    .flags(&[
        ("-b, --bytes", "count tabs, backspaces and carriage returns as one column"),
        ("-s, --spaces", "break after blanks"),
        ("-w, -NUM, --width=WIDTH", "the greatest width (80)"),
    ]);

async fn run(cx: &Context) -> Result {
    let width = operands::count(cx, "w", "number of columns", 1)?.unwrap_or(80);
    let (counts_bytes, breaks_at_blanks) = (cx.args.has("b"), cx.args.has("s"));
    let advance = |column: usize, byte: &u8| match byte {
        8 if !counts_bytes => column.saturating_sub(1),
        b'\r' if !counts_bytes => 0,
        b'\t' if !counts_bytes => column + 8 - column % 8,
        _ => column + 1,
    };
    lines::filter_operands(cx, b'\n', &mut |line, out| {
        let (mut start, mut column) = (0, 0);
        for (at, byte) in lines::trim(line, b'\n').iter().enumerate() {
            while advance(column, byte) > width && at > start {
                let blank = breaks_at_blanks.then(|| line[start..at].iter().rposition(lines::is_blank)).flatten();
                let cut = blank.map_or(at, |index| start + index + 1);
                out.extend_from_slice(&line[std::mem::replace(&mut start, cut)..cut]);
                out.push(b'\n');
                column = line[cut..at].iter().fold(0, advance);
            }
            column = advance(column, byte);
        }
        out.extend_from_slice(&line[start..]);
        Ok(())
    })
    .await
}

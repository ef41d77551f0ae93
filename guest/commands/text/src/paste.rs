//! `paste`.

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result};

use crate::lines;

pub const PASTE: Command =
    Command::new("paste", "[OPTION]... [FILE]...", "Put files' lines side by side", |cx| Box::pin(run(cx))).flags(&[
        ("-d, --delimiters=LIST", "use these bytes in turn, instead of a tab"),
        ("-s, --serial", "make one line of each file"),
        ("-z, --zero-terminated", "lines end with NUL"),
    ]);

fn delimiters(mut list: &[u8]) -> Result<Vec<Option<u8>>> {
    let mut delimiters = Vec::new();
    while let Some(&byte) = list.split_off_first() {
        delimiters.push(match byte {
            b'\\' => match *list.split_off_first().ok_or("delimiter list ends with an unescaped backslash")? {
                b'0' => None,
                letter => Some(b"btnvfr".find_byte(letter).map_or(letter, |index| 8 + index as u8)),
            },
            _ => Some(byte),
        });
    }
    Ok(delimiters)
}

async fn run(cx: &Context) -> Result {
    let (delimiters, end) = (delimiters(cx.args.value("d").map_or(b"\t", |list| list))?, lines::terminator(cx));
    let before = |column: usize| delimiters[column.checked_sub(1)?.checked_rem(delimiters.len())?];
    let names = cx.args.operands_or_stdin();
    if cx.args.has("s") {
        for name in names {
            let Some(mut reader) = cx.open_or_report(name).await else { continue };
            let mut columns = 0..;
            while let Some(block) = reader.lines(end).await? {
                for (line, column) in lines::split(block, end).zip(&mut columns) {
                    cx.out.buffer().extend(before(column).iter().chain(lines::trim(line, end)));
                }
                cx.out.drain().await?;
            }
            cx.out.push([end]);
        }
        return Ok(());
    }
    // Every `-` takes its turn at the one reader of standard input.
    let (mut readers, mut sources) = (vec![cx.stdin()], Vec::new());
    for name in names {
        sources.push(Some(if name == "-" { 0 } else { readers.len() }));
        readers.extend((name != "-").then(|| lines::open(cx, name)).transpose()?);
    }
    let mut row = Vec::new();
    loop {
        row.clear();
        for (column, source) in sources.iter_mut().enumerate() {
            row.extend(before(column));
            let Some(index) = *source else { continue };
            match readers[index].line(end).await? {
                Some(line) => row.extend_from_slice(lines::trim(line, end)),
                None => *source = None,
            }
        }
        if sources.iter().all(Option::is_none) {
            return Ok(());
        }
        row.push(end);
        cx.out.write(&row).await?;
    }
}

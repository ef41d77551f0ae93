//! `wc`.

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Reader, Result};
use sandkeep_runtime::Errno;
use unicode_width::UnicodeWidthChar;

use crate::{lines, operands};

pub const WC: Command =
    Command::new("wc", "[OPTION]... [FILE]...", "Count lines, words and bytes", |cx| Box::pin(run(cx))).flags(&[
        ("-l, --lines", "count newlines"),
        ("-w, --words", "count words"),
        ("-m, --chars", "count characters"),
        ("-c, --bytes", "count bytes"),
        ("-L, --max-line-length", "measure the widest line"),
        ("--files0-from=FILE", "read NUL-terminated file names from FILE"),
    ]);

#[derive(Default)]
struct Counts {
    lines: u64,
    words: u64,
    characters: u64,
    bytes: u64,
    widest: u64,
    column: u64,
    is_in_word: bool,
}

async fn run(cx: &Context) -> Result {
    let mut shown = ["l", "w", "m", "c", "L"].map(|flag| cx.args.has(flag));
    if shown == [false; 5] {
        shown = [true, true, false, true, false];
    }
    let names = operands::listed(cx).await?;
    let is_single = names.len() == 1 && shown.iter().filter(|shown| **shown).count() == 1;
    let width =
        if is_single || cx.args.value("files0-from").is_some_and(|list| list == "-") { 1 } else { width(cx, &names) };
    let print = |counts: [u64; 5], name: Option<&[u8]>| {
        let columns = counts.iter().zip(shown).filter(|(_, shown)| *shown).map(|(count, _)| format!("{count:width$}"));
        cx.out.push(bstr::join(" ", columns.map(String::into_bytes).chain(name.map(<[u8]>::to_vec))));
        cx.out.push("\n");
    };
    let mut total = [0; 5];
    for name in &names {
        let counts = match cx.open(name) {
            Ok(mut reader) => {
                let mut counts = count(&mut reader, shown[1] || shown[2] || shown[4]).await?;
                if cx.process.is_bytewise() {
                    counts[2] = counts[3];
                }
                counts
            }
            Err(errno) => {
                cx.fail(format!("{name}: {errno}")).await;
                if errno != Errno::IsDirectory {
                    continue;
                }
                [0; 5]
            }
        };
        total = std::array::from_fn(|at| if at == 4 { total[at].max(counts[at]) } else { total[at] + counts[at] });
        print(counts, (!cx.args.operands.is_empty() || cx.args.has("files0-from")).then_some(name));
        cx.out.drain().await?;
    }
    if names.len() > 1 {
        print(total, Some(b"total"));
    }
    Ok(())
}

/// The columns are as wide as the files' total size, and at least 7 where a size is not known.
fn width(cx: &Context, names: &[bstr::BString]) -> usize {
    let (mut total, mut least) = (0, 1);
    for name in names {
        match cx.open(name).map(|reader| reader.stream().as_file().and_then(|file| file.stat().ok())) {
            Ok(Some(metadata)) => total += metadata.size,
            Ok(None) | Err(Errno::IsDirectory) => least = 7,
            Err(_) => {}
        }
    }
    total.to_string().len().max(least)
}

async fn count(reader: &mut Reader, decodes: bool) -> Result<[u64; 5]> {
    let mut counts = Counts::default();
    loop {
        let has_more = reader.read_more().await?;
        let buffered = reader.buffered();
        // A character that a chunk cuts in two waits for the next chunk.
        let cut = match bstr::decode_last_utf8(buffered) {
            (None, length) if has_more => length,
            _ => 0,
        };
        let chunk = reader.consume(buffered.len() - cut);
        counts.bytes += chunk.len() as u64;
        counts.lines += lines::count(chunk, b'\n') as u64;
        if decodes && chunk.is_ascii() {
            chunk.iter().for_each(|&byte| counts.add(byte.into()));
        } else if decodes {
            ByteSlice::utf8_chunks(chunk).flat_map(|part| part.valid().chars()).for_each(|next| counts.add(next));
        }
        if !has_more {
            return Ok([counts.lines, counts.words, counts.characters, counts.bytes, counts.widest.max(counts.column)]);
        }
    }
}

impl Counts {
    #[inline(always)]
    fn add(&mut self, next: char) {
        self.characters += 1;
        let is_word = match next {
            ' '..='~' => {
                self.column += 1;
                next != ' '
            }
            '\n' | '\r' | '\x0c' => {
                self.widest = self.widest.max(std::mem::take(&mut self.column));
                false
            }
            '\t' => {
                self.column += 8 - self.column % 8;
                false
            }
            '\x0b' => false,
            _ if next.is_control() => return,
            _ => {
                self.column += next.width().unwrap_or(0) as u64;
                !next.is_whitespace()
            }
        };
        self.words += u64::from(is_word && !self.is_in_word);
        self.is_in_word = is_word;
    }
}

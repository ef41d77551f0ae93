//! `tac` and `rev`.

use std::ops::Range;

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Result};
use sandkeep_pattern::{Flavor, Newlines, Options, Regex};

use crate::lines;

pub const TAC: Command =
    Command::new("tac", "[OPTION]... [FILE]...", "Print lines in reverse order", |cx| Box::pin(tac(cx))).flags(&[
        ("-b, --before", "a separator belongs to the line after it"),
        ("-r, --regex", "the separator is a regular expression"),
        ("-s, --separator=TEXT", "what separates lines (a newline)"),
    ]);

pub const REV: Command =
    Command::new("rev", "[FILE]...", "Reverse the characters of each line", |cx| Box::pin(rev(cx)));

async fn tac(cx: &Context) -> Result {
    let separator = cx.args.value("s").map_or(&b"\n"[..], |text| if text.is_empty() { b"\0" } else { text });
    // Anchors match at each line, but that mode would also keep `[^x]` from matching a newline.
    let newlines = if separator.contains_str("[^") { Newlines::Ordinary } else { Newlines::Anchor };
    let options = Options { newlines, ..Flavor::Basic.into() };
    let regex =
        cx.args.has("r").then(|| Regex::new(&basic_syntax(separator), options)).transpose().map_err(|error| error.0)?;
    let (finder, is_before) = (memchr::memmem::FinderRev::new(separator), cx.args.has("b"));
    for name in cx.args.operands_or_stdin() {
        let Some(mut reader) = cx.open_or_report(name).await else { continue };
        let text = reader.read_to_end().await?;
        let (mut printed, mut searched) = (text.len(), text.len());
        loop {
            let found = match &regex {
                Some(regex) => last_match(regex, &text[..searched])?,
                None => finder.rfind(&text[..searched]).map(|start| start..start + separator.len()),
            };
            let cut = found.as_ref().map_or(0, |found| if is_before { found.start } else { found.end });
            cx.out.write(&text[cut..std::mem::replace(&mut printed, cut)]).await?;
            let Some(found) = found else { break };
            searched = found.start.min(searched - 1);
        }
    }
    Ok(())
}

/// The match that starts last. It is looked for in a tail that doubles, so that the time follows its distance.
fn last_match(regex: &Regex, text: &[u8]) -> Result<Option<Range<usize>>> {
    let (mut last, mut length) = (None, 0);
    while last.is_none() && length < text.len() {
        length = (2 * length + 1).min(text.len());
        let mut from = text.len() - length;
        while let Some(found) = regex.find_at(text, from).filter(|found| found.start < text.len()) {
            sandkeep_runtime::poll()?;
            from = found.start + 1;
            last = Some(found);
        }
    }
    Ok(last)
}

/// `tac` reads basic expressions in which `+` and `?` need no backslash.
fn basic_syntax(mut pattern: &[u8]) -> Vec<u8> {
    let mut basic = Vec::new();
    while let Some(&byte) = pattern.split_off_first() {
        match byte {
            b'+' | b'?' => basic.extend([b'\\', byte]),
            b'[' => basic.extend(
                [byte]
                    .iter()
                    .chain(pattern.find_byte(b']').and_then(|end| pattern.split_off(..end)).unwrap_or_default()),
            ),
            b'\\' => match pattern.split_off_first() {
                Some(plain @ (b'+' | b'?')) => basic.push(*plain),
                other => basic.extend([byte].iter().chain(other)),
            },
            _ => basic.push(byte),
        }
    }
    basic
}

async fn rev(cx: &Context) -> Result {
    lines::filter_operands(cx, b'\n', &mut |line, out| {
        let text = lines::trim(line, b'\n');
        if text.is_ascii() {
            out.extend(text.iter().rev());
        } else {
            text.char_indices().rev().for_each(|(start, end, _)| out.extend_from_slice(&text[start..end]));
        }
        out.extend_from_slice(&line[text.len()..]);
        Ok(())
    })
    .await
}

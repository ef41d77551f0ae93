//! Going through input line by line.

use sandkeep_command::{Context, Reader, Result};

/// The byte that ends a line: NUL with `-z`, else a newline.
pub fn terminator(cx: &Context) -> u8 {
    if cx.args.has("z") { 0 } else { b'\n' }
}

/// The lines of a block, each with its terminator, which the last may lack.
#[inline]
pub fn split(mut block: &[u8], end: u8) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let line;
        (line, block) = block.split_at(memchr::memchr(end, block).map_or(block.len(), |index| index + 1));
        (!line.is_empty()).then_some(line)
    })
}

/// A line without its terminator.
#[inline]
pub fn trim(line: &[u8], end: u8) -> &[u8] {
    line.strip_suffix(&[end]).unwrap_or(line)
}

/// How many terminators a block has.
#[inline]
pub fn count(block: &[u8], end: u8) -> usize {
    memchr::memchr_iter(end, block).count()
}

/// Whether a byte is a space or a tab.
#[inline]
pub fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Whether a byte is white space to the C library, for which a vertical tab is too.
#[inline]
pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Splits off the longest start whose bytes all pass `test`.
#[inline]
pub fn span(text: &[u8], test: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !test(byte)).unwrap_or(text.len()))
}

/// Adds what a line, given with its terminator, turns into to the output.
pub type Filter<'a> = &'a mut dyn FnMut(&[u8], &mut Vec<u8>) -> Result;

/// Passes every line of every operand through `filter`.
pub async fn filter_operands(cx: &Context, end: u8, filter: Filter<'_>) -> Result {
    for name in cx.args.operands_or_stdin() {
        let Some(mut reader) = cx.open_or_report(name).await else { continue };
        while let Some(block) = reader.lines(end).await? {
            for line in split(block, end) {
                filter(line, &mut cx.out.buffer())?;
                if cx.out.is_full() {
                    cx.out.flush().await?;
                }
            }
        }
    }
    Ok(())
}

/// Opens an operand without which the command cannot go on.
pub fn open(cx: &Context, name: &[u8]) -> Result<Reader> {
    Ok(cx.open(name).map_err(|errno| format!("{}: {errno}", bstr::BStr::new(name)))?)
}

/// Replaces `line` with the next line, without its terminator, and says whether there was one.
pub async fn read_into(reader: &mut Reader, end: u8, line: &mut Vec<u8>) -> Result<bool> {
    line.clear();
    Ok(reader.line(end).await?.map(|next| line.extend_from_slice(trim(next, end))).is_some())
}

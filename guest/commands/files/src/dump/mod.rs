//! `od`, `hexdump` and `xxd`, and the input that they share.

mod hexdump;
mod layout;
mod od;
mod xxd;

use std::collections::VecDeque;

pub use hexdump::HEXDUMP;
pub use od::OD;
use sandkeep_command::{Context, Reader, Result};
pub use xxd::XXD;

use crate::directive::escape_letter;

/// No row is longer, so that a flag cannot ask for all memory.
const MAX_ROW_BYTES: usize = 1 << 16;

/// Files read as one, row by row.
struct Rows<'a> {
    cx: &'a Context,
    names: VecDeque<String>,
    reader: Option<Reader>,
    /// Where the next row begins.
    offset: u64,
    /// How much may still be read.
    limit: u64,
    previous: Vec<u8>,
    repeating: bool,
}

impl<'a> Rows<'a> {
    /// Passes over `skip` bytes, or as many as there are.
    async fn new(cx: &'a Context, names: Vec<String>, skip: u64, limit: Option<u64>) -> Result<Self> {
        let limit = limit.unwrap_or(u64::MAX);
        let mut rows =
            Self { cx, names: names.into(), reader: None, offset: 0, limit, previous: Vec::new(), repeating: false };
        while rows.offset < skip && rows.open_next().await {
            if let Some(reader) = &rows.reader {
                rows.offset += reader.stream().skip(skip - rows.offset).await?;
            }
        }
        Ok(rows)
    }

    async fn open_next(&mut self) -> bool {
        let Some(name) = self.names.pop_front() else { return false };
        self.reader = self.cx.open_or_report(name).await;
        true
    }

    /// The next row with its offset. Only the last is short.
    async fn next(&mut self, width: usize) -> Result<Option<(u64, Vec<u8>)>> {
        let (wanted, mut row) = (self.limit.min(width as u64) as usize, Vec::new());
        sandkeep_runtime::spend(width).await;
        while row.len() < wanted {
            if let Some(reader) = &mut self.reader
                && !reader.is_at_end().await?
            {
                row.extend(reader.consume(reader.buffered().len().min(wanted - row.len())));
            } else if !self.open_next().await {
                break;
            }
        }
        let start = self.offset;
        (self.offset, self.limit) = (start + row.len() as u64, self.limit - row.len() as u64);
        Ok((!row.is_empty()).then_some((start, row)))
    }

    /// As `next`, but unless `-v` is given, a line with `*` stands for rows that repeat the one before.
    async fn next_distinct(&mut self, width: usize) -> Result<Option<(u64, Vec<u8>)>> {
        while let Some((offset, row)) = self.next(width).await? {
            if row != self.previous || self.cx.args.has("v") {
                self.previous.clone_from(&row);
                self.repeating = false;
                return Ok(Some((offset, row)));
            } else if !std::mem::replace(&mut self.repeating, true) {
                self.cx.out.write("*\n").await?;
            }
        }
        Ok(None)
    }
}

/// The number in `size` bytes, of which missing ones are zero.
fn integer(bytes: &[u8], size: usize, signed: bool, big_endian: bool) -> i128 {
    let byte = |index: usize| bytes.get(if big_endian { index } else { size - 1 - index }).copied().unwrap_or(0);
    let value = (0..size).fold(0, |value, index| value << 8 | i128::from(byte(index)));
    if signed && value >> (8 * size - 1) == 1 { value - (1 << (8 * size)) } else { value }
}

/// A byte as itself, a C escape or three octal digits.
fn character(byte: u8) -> String {
    match (byte, escape_letter(byte)) {
        (0, _) => "\\0".into(),
        (_, Some(letter)) => format!("\\{letter}"),
        (b' '..=b'~', _) => char::from(byte).into(),
        _ => format!("{byte:03o}"),
    }
}

/// A byte as itself or a dot.
fn printable(byte: u8) -> u8 {
    if matches!(byte, b' '..=b'~') { byte } else { b'.' }
}

//! Lists of positions, such as `1,3-5,7-`.

use std::ops::Range;

use bstr::{BStr, ByteSlice};
use sandkeep_command::{Result, bail};

use crate::operands::leading_number;

/// The ranges of a list, counted from 0, in order, and with those that overlap joined.
pub fn parse(list: &BStr, what: &str) -> Result<Vec<Range<usize>>> {
    let position = |text: &[u8], default| match leading_number(text) {
        None if text.is_empty() => Ok(default),
        Some((0, b"")) => Err(format!("{what}s are numbered from 1")),
        Some((position, b"")) => Ok(position),
        _ => Err(format!("invalid {what} value '{}'", text.as_bstr())),
    };
    let mut ranges = Vec::new();
    for item in list.split(|byte| b", \t".contains(byte)) {
        let (first, last) = match item {
            b"" => bail!("{what}s are numbered from 1"),
            b"-" => bail!("invalid range with no endpoint: -"),
            _ => item.split_once_str("-").unwrap_or((item, item)),
        };
        let range = position(first, 1)? - 1..position(last, usize::MAX)?;
        if range.is_empty() {
            bail!("invalid decreasing range");
        }
        ranges.push(range);
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    Ok(ranges)
}

/// The positions that `ranges` leave out.
pub fn complement(ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([usize::MAX]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|range| !range.is_empty()).collect()
}

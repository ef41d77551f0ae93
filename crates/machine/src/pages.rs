//! The pages in which a guest's memory differs from a new instance's: the exact part of a snapshot, and all that is
//! kept of an instance that is packed away.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::{Build, Memory};

const PAGE_BYTES: usize = 4096;
const WORD_BYTES: usize = 8;
const PAGE_WORDS: usize = PAGE_BYTES / WORD_BYTES;
const MASK_BYTES: usize = PAGE_WORDS / 8;
const ZEROS: [u8; PAGE_BYTES] = [0; PAGE_BYTES];

/// How much memory one segment covers. It is a multiple of every system's page size.
const SEGMENT_BYTES: u64 = 2 << 20;

/// The changed pages of the mutable part of a memory. Clones share them.
#[derive(Clone, Debug)]
pub(crate) struct Pages {
    /// The size of the whole memory.
    pub memory_bytes: u64,
    pub segments: Vec<Segment>,
}

/// A row of changed pages. Each is its index, a bit for each of its words that differs, and the new values of those.
/// Unlike whole pages, these compress well.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    bytes: Arc<[u8]>,
    /// The row's length, if `bytes` are compressed.
    expanded_bytes: Option<usize>,
}

/// Where the pages that can change begin.
pub(crate) fn first_mutable(build: &Build) -> u64 {
    u64::from(build.mutable_start) / PAGE_BYTES as u64 * PAGE_BYTES as u64
}

/// The addresses that each segment covers.
pub(crate) fn segment_ranges(start: u64, end: u64) -> impl Iterator<Item = Range<u64>> {
    (start / SEGMENT_BYTES..end.div_ceil(SEGMENT_BYTES))
        .map(move |index| start.max(index * SEGMENT_BYTES)..end.min((index + 1) * SEGMENT_BYTES))
}

impl Pages {
    pub fn from_rows<'a>(memory_bytes: u64, rows: impl Iterator<Item = Cow<'a, [u8]>>) -> Self {
        Self { memory_bytes, segments: rows.map(|row| Segment::new(&row)).collect() }
    }

    pub fn rows(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        self.segments.iter().map(Segment::row)
    }

    pub fn is_compressed(&self) -> bool {
        self.segments.iter().all(|segment| segment.expanded_bytes.is_some())
    }

    pub fn held_bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.bytes.len() as u64).sum()
    }
}

/// Adds the changed pages of `bytes` to `row`. They lie at `offset` in the mutable part of a memory. `initial` is that
/// part of a new instance, which has zeros past its end.
pub(crate) fn compare(bytes: &[u8], offset: u64, initial: &[u8], row: &mut Vec<u8>) {
    let first = (offset / PAGE_BYTES as u64) as usize;
    let originals = initial.chunks(PAGE_BYTES).skip(first).chain(std::iter::repeat(&ZEROS[..]));
    for (index, (page, original)) in (first as u32..).zip(bytes.chunks(PAGE_BYTES).zip(originals)) {
        if page != original {
            push_page(index, page, original, row);
        }
    }
}

fn push_page(index: u32, page: &[u8], original: &[u8], row: &mut Vec<u8>) {
    let (mut mask, mut changed, mut count) = ([0; MASK_BYTES], [[0; WORD_BYTES]; PAGE_WORDS], 0);
    let groups = page.as_chunks::<{ 8 * WORD_BYTES }>().0.iter().zip(original.as_chunks::<{ 8 * WORD_BYTES }>().0);
    for (bits, (new, old)) in mask.iter_mut().zip(groups).filter(|(_, (new, old))| new != old) {
        for (at, (new, old)) in new.as_chunks().0.iter().zip(old.as_chunks::<WORD_BYTES>().0).enumerate() {
            changed[count] = *new;
            count += usize::from(new != old);
            *bits |= u8::from(new != old) << at;
        }
    }
    row.extend(index.to_le_bytes());
    row.extend(mask);
    row.extend(changed[..count].as_flattened());
}

impl Segment {
    pub fn new(row: &[u8]) -> Self {
        Self { bytes: row.into(), expanded_bytes: None }
    }

    /// Like [`Self::new`], but smaller and slower.
    pub fn compressed(row: &[u8]) -> Self {
        match zstd::bulk::compress(row, 1) {
            Ok(bytes) => Self { bytes: bytes.into(), expanded_bytes: Some(row.len()) },
            Err(_) => Self::new(row),
        }
    }

    pub fn to_compressed(&self) -> Self {
        Self::compressed(&self.row())
    }

    fn row(&self) -> Cow<'_, [u8]> {
        match self.expanded_bytes {
            Some(length) => zstd::bulk::decompress(&self.bytes, length).expect("this process compressed it").into(),
            None => Cow::Borrowed(&self.bytes),
        }
    }

    /// Changes a new instance's memory, already grown to size. `None` if the pages do not fit it.
    pub fn apply(&self, memory: &mut (impl Memory + ?Sized), start: u64) -> Option<()> {
        let row = self.row();
        let mut rest = &row[..];
        while let Some((index, after)) = rest.split_first_chunk() {
            let (mask, words) = after.split_first_chunk()?;
            let address = start + u64::from(u32::from_le_bytes(*index)) * PAGE_BYTES as u64;
            if address + PAGE_BYTES as u64 > memory.size() {
                return None;
            }
            rest = memory.edit(address, PAGE_BYTES, |page| change_page(page, mask, words))?;
        }
        Some(())
    }
}

/// Writes one of the `new_words` for each bit of the mask, and gives the rest. `None` if there are too few.
fn change_page<'a>(page: &mut [u8], mask: &[u8; MASK_BYTES], mut new_words: &'a [u8]) -> Option<&'a [u8]> {
    let groups = page.as_chunks_mut::<WORD_BYTES>().0.chunks_mut(64);
    for (bits, words) in mask.as_chunks().0.iter().zip(groups) {
        let mut bits = u64::from_le_bytes(*bits);
        while bits != 0 {
            let (word, after) = new_words.split_first_chunk()?;
            words[bits.trailing_zeros() as usize] = *word;
            new_words = after;
            bits &= bits - 1;
        }
    }
    Some(new_words)
}

//! The lines being sorted.

use std::cmp::Ordering;
use std::ops::Range;

use sandkeep_runtime::spend;

use super::Ties;
use super::key::Keys;

/// The most entries that are sorted between two polls.
const ENTRIES_PER_POLL: usize = 1 << 17;

/// Runs up to this long are sorted by comparing their lines.
const SHORT_RUN: usize = 8;

/// Byte strings, end to end.
struct Strings {
    bytes: Vec<u8>,
    bounds: Vec<usize>,
}

impl Strings {
    #[inline]
    fn get(&self, index: usize) -> &[u8] {
        self.bounds.get(index + 1).map_or(&[], |&end| &self.bytes[self.bounds[index]..end])
    }
}

pub struct Table {
    lines: Strings,
    /// Empty if there are no keys.
    keys: Strings,
    ties: Ties,
}

/// A line, and the part of it by which it is being sorted.
#[derive(Clone, Copy)]
struct Entry {
    window: u64,
    index: usize,
}

/// What decides the order within a run of lines that are equal so far.
#[derive(Clone, Copy)]
enum Stage {
    Key { depth: usize },
    Line { depth: usize },
    Position,
}

/// Seven bytes from `depth` on, then how many are left, where 8 stands for more than these.
#[inline]
fn window(text: &[u8], depth: usize) -> u64 {
    let rest = &text[depth..];
    if let Some(bytes) = rest.first_chunk() {
        return u64::from_be_bytes(*bytes) & !255 | 8;
    }
    rest.iter().enumerate().fold(rest.len() as u64, |window, (at, &byte)| window | u64::from(byte) << (56 - 8 * at))
}

impl Table {
    pub fn new(ties: Ties) -> Self {
        let empty = || Strings { bytes: Vec::new(), bounds: vec![0] };
        Self { lines: empty(), keys: empty(), ties }
    }

    pub fn len(&self) -> usize {
        self.lines.bounds.len() - 1
    }

    pub fn reserve(&mut self, bytes: u64) {
        self.lines.bytes.reserve(bytes.min(1 << 30) as usize);
    }

    #[inline]
    pub fn push(&mut self, line: &[u8], keys: &Keys) {
        self.lines.bytes.extend_from_slice(line);
        self.lines.bounds.push(self.lines.bytes.len());
        if !keys.is_empty() {
            keys.encode(line, &mut self.keys.bytes);
            self.keys.bounds.push(self.keys.bytes.len());
        }
    }

    #[inline]
    pub fn line(&self, index: usize) -> &[u8] {
        self.lines.get(index)
    }

    pub fn compare(&self, left: usize, right: usize) -> Ordering {
        self.keys.get(left).cmp(self.keys.get(right)).then_with(|| self.ties.compare(self.line(left), self.line(right)))
    }

    /// The lines' indexes in order. They are sorted by seven bytes at a time, so most comparisons are of integers.
    pub async fn sort(&self) -> Vec<usize> {
        let mut entries: Vec<_> = (0..self.len()).map(|index| Entry { window: 0, index }).collect();
        let after_keys = if self.ties == Ties::AsGiven { Stage::Position } else { Stage::Line { depth: 0 } };
        let flip = if self.ties == Ties::Descending { u64::MAX } else { 0 };
        let mut runs =
            vec![(0..entries.len(), if self.keys.bytes.is_empty() { after_keys } else { Stage::Key { depth: 0 } })];
        while let Some((range, stage)) = runs.pop() {
            let run = &mut entries[range.clone()];
            for entry in run.iter_mut() {
                entry.window = match stage {
                    Stage::Key { depth } => window(self.keys.get(entry.index), depth),
                    Stage::Line { depth } => window(self.line(entry.index), depth) ^ flip,
                    Stage::Position => entry.index as u64,
                };
            }
            sort_by_window(run).await;
            let mut end = range.start;
            for equal in run.chunk_by_mut(|left, right| left.window == right.window) {
                end += equal.len();
                let next = match stage {
                    _ if equal.len() == 1 => continue,
                    Stage::Key { depth } if equal[0].window & 8 != 0 => Stage::Key { depth: depth + 7 },
                    Stage::Key { .. } => after_keys,
                    Stage::Line { depth } if (equal[0].window ^ flip) & 8 != 0 => Stage::Line { depth: depth + 7 },
                    Stage::Line { .. } | Stage::Position => continue,
                };
                if equal.len() > SHORT_RUN {
                    runs.push((end - equal.len()..end, next));
                } else {
                    equal.sort_unstable_by(|left, right| {
                        self.compare(left.index, right.index).then(left.index.cmp(&right.index))
                    });
                    spend(1).await;
                }
            }
        }
        entries.into_iter().map(|entry| entry.index).collect()
    }

    /// The lines' indexes, taking the least of the files' next lines each time.
    pub async fn merge(&self, mut files: Vec<Range<usize>>) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.len());
        while let Some(least) = files
            .iter_mut()
            .filter(|file| file.start < file.end)
            .min_by(|left, right| self.compare(left.start, right.start))
        {
            order.extend(least.next());
            spend(1 + files.len() / 8).await;
        }
        order
    }
}

async fn sort_by_window(entries: &mut [Entry]) {
    let (mut next, mut later) = (Some(entries), Vec::new());
    while let Some(part) = next.take().or_else(|| later.pop()) {
        spend(1 + part.len() / 8).await;
        if part.len() <= ENTRIES_PER_POLL {
            part.sort_unstable_by_key(|entry| entry.window);
        } else if !part.is_sorted_by_key(|entry| entry.window) {
            let (low, _, high) = part.select_nth_unstable_by_key(part.len() / 2, |entry| entry.window);
            later.extend([low, high]);
        }
    }
}

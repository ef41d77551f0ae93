//! The exact part of a snapshot: the pages in which a guest's memory differs from a new instance's.

use serde::{Deserialize, Serialize};

const PAGE_BYTES: usize = 4096;
const ZEROS: [u8; PAGE_BYTES] = [0; PAGE_BYTES];

/// The changed pages of the mutable part of a memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pages {
    /// The size of the whole memory.
    pub memory_bytes: u64,
    indexes: Vec<u32>,
    /// Each changed page, XORed with its original: mostly zeros, which compress to nothing.
    #[serde(with = "serde_bytes")]
    differences: Vec<u8>,
}

/// Where the pages that can change begin.
pub(crate) fn first_mutable(layout: &sandkeep_engine::Layout) -> usize {
    layout.mutable_start as usize / PAGE_BYTES * PAGE_BYTES
}

impl Pages {
    /// Compares `memory[start..]` with `pristine`, past whose end a new instance has zeros.
    pub fn capture(memory: &[u8], start: usize, pristine: &[u8]) -> Self {
        let mut pages = Self { memory_bytes: memory.len() as u64, indexes: Vec::new(), differences: Vec::new() };
        let originals = pristine.chunks(PAGE_BYTES).chain(std::iter::repeat(&ZEROS[..]));
        for (index, (page, original)) in (0..).zip(memory[start..].chunks(PAGE_BYTES).zip(originals)) {
            if page != original {
                pages.indexes.push(index);
                pages.differences.extend(page.iter().zip(original).map(|(new, old)| new ^ old));
            }
        }
        pages
    }

    /// Changes a new instance's memory, already grown to size. `None` if the pages do not fit it.
    pub fn apply(&self, memory: &mut [u8], start: usize) -> Option<()> {
        for (&index, difference) in self.indexes.iter().zip(self.differences.chunks(PAGE_BYTES)) {
            let page = memory.get_mut(start + index as usize * PAGE_BYTES..)?.get_mut(..PAGE_BYTES)?;
            page.iter_mut().zip(difference).for_each(|(byte, difference)| *byte ^= difference);
        }
        Some(())
    }
}

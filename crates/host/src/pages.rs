//! The exact part of a snapshot: the pages in which a guest's memory differs from a new instance's.

use serde::{Deserialize, Serialize};

const PAGE_BYTES: usize = 4096;
const WORD_BYTES: usize = 8;
const PAGE_WORDS: usize = PAGE_BYTES / WORD_BYTES;
const MASK_BYTES: usize = PAGE_WORDS / 8;
const ZEROS: [u8; PAGE_BYTES] = [0; PAGE_BYTES];

/// The changed pages of the mutable part of a memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pages {
    /// The size of the whole memory.
    pub memory_bytes: u64,
    indexes: Vec<u32>,
    /// For each changed page, one bit for each of its words: whether that differs.
    #[serde(with = "serde_bytes")]
    masks: Vec<u8>,
    /// The new value of each word that differs. Unlike a whole page, these compress well.
    #[serde(with = "serde_bytes")]
    words: Vec<u8>,
}

/// Where the pages that can change begin.
pub(crate) fn first_mutable(layout: &sandkeep_engine::Layout) -> usize {
    layout.mutable_start as usize / PAGE_BYTES * PAGE_BYTES
}

impl Pages {
    /// Compares `memory[start..]` with `pristine`, past whose end a new instance has zeros.
    pub fn capture(memory: &[u8], start: usize, pristine: &[u8]) -> Self {
        let mut pages =
            Self { memory_bytes: memory.len() as u64, indexes: Vec::new(), masks: Vec::new(), words: Vec::new() };
        let originals = pristine.chunks(PAGE_BYTES).chain(std::iter::repeat(&ZEROS[..]));
        for (index, (page, original)) in (0..).zip(memory[start..].chunks(PAGE_BYTES).zip(originals)) {
            if page != original {
                pages.push(index, page, original);
            }
        }
        pages
    }

    fn push(&mut self, index: u32, page: &[u8], original: &[u8]) {
        let (mut mask, mut changed, mut count) = ([0; MASK_BYTES], [[0; WORD_BYTES]; PAGE_WORDS], 0);
        for (at, (new, old)) in page.as_chunks().0.iter().zip(original.as_chunks::<WORD_BYTES>().0).enumerate() {
            changed[count] = *new;
            count += usize::from(new != old);
            mask[at / 8] |= u8::from(new != old) << (at % 8);
        }
        self.indexes.push(index);
        self.masks.extend(mask);
        self.words.extend(changed[..count].as_flattened());
    }

    /// Changes a new instance's memory, already grown to size. `None` if the pages do not fit it.
    pub fn apply(&self, memory: &mut [u8], start: usize) -> Option<()> {
        let mut words = self.words.as_chunks::<WORD_BYTES>().0.iter();
        for (&index, mask) in self.indexes.iter().zip(self.masks.as_chunks::<MASK_BYTES>().0) {
            let page = memory.get_mut(start + index as usize * PAGE_BYTES..)?.get_mut(..PAGE_BYTES)?;
            for (at, word) in page.as_chunks_mut().0.iter_mut().enumerate() {
                if mask[at / 8] >> (at % 8) & 1 == 1 {
                    *word = *words.next()?;
                }
            }
        }
        Some(())
    }
}

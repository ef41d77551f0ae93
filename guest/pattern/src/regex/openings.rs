//! Skipping to the first of a few strings with which every match begins, as in `TODO|FIXME`, or `error` in any case.
//!
//! `regex-automata` has vector code for this, but not for WebAssembly, where it looks at each byte in turn. `memmem` has,
//! so a pass for each string is several times faster.

use std::cell::RefCell;
use std::collections::BTreeSet;

use memchr::memmem::Finder;
use regex_syntax::hir::Hir;
use regex_syntax::hir::literal::Extractor;

/// More passes than these gain little.
const MOST_STRINGS: usize = 6;
/// Shorter strings are found too often to skip much.
const SHORTEST_BYTES: usize = 3;
/// The first window that is searched. A shorter text is not worth the passes.
const FIRST_WINDOW_BYTES: usize = 256;
/// The largest, which stays in the processor's cache.
const LAST_WINDOW_BYTES: usize = 8192;

/// The strings, one of which begins each match.
pub(super) struct Openings {
    finders: Vec<Finder<'static>>,
    longest_bytes: usize,
    /// Room for a window in lower case, if the strings are few only in that.
    lowered: Option<RefCell<Vec<u8>>>,
}

impl Openings {
    /// Those of a pattern, if it has a few.
    pub fn of(pattern: &Hir) -> Option<Self> {
        let prefixes = Extractor::new().extract(pattern);
        // The library already gives a single string to `memmem`.
        let spelled = prefixes.literals().filter(|spelled| spelled.len() > 1)?;
        let is_lowered = spelled.len() > MOST_STRINGS;
        let searched = |string: &[u8]| if is_lowered { string.to_ascii_lowercase() } else { string.to_vec() };
        let strings: BTreeSet<_> = spelled.iter().map(|string| searched(string.as_bytes())).collect();
        if strings.len() > MOST_STRINGS || prefixes.min_literal_len()? < SHORTEST_BYTES {
            return None;
        }
        Some(Self {
            finders: strings.iter().map(|string| Finder::new(string).into_owned()).collect(),
            longest_bytes: prefixes.max_literal_len()?,
            lowered: is_lowered.then(RefCell::default),
        })
    }

    /// Where the first string begins.
    fn find(&self, window: &[u8]) -> Option<usize> {
        let first_in = |window: &[u8]| self.finders.iter().filter_map(|finder| finder.find(window)).min();
        let Some(lowered) = &self.lowered else { return first_in(window) };
        let mut lowered = lowered.borrow_mut();
        lowered.clear();
        lowered.extend(window.iter().map(u8::to_ascii_lowercase));
        first_in(&lowered)
    }

    /// A place, at or after `from`, before which no match begins; `None` if none begins at all. The window doubles, so
    /// that a string which is missing is not looked for far beyond one that is near.
    pub fn skip(&self, text: &[u8], mut from: usize) -> Option<usize> {
        if text.len() - from < FIRST_WINDOW_BYTES {
            return Some(from);
        }
        let mut window_bytes = FIRST_WINDOW_BYTES;
        while from < text.len() {
            // A string that begins in the window may end beyond it. One that begins beyond it may not be the first.
            let reach = (window_bytes + self.longest_bytes - 1).min(text.len() - from);
            if let Some(first) = self.find(&text[from..][..reach]).filter(|&first| first < window_bytes) {
                return Some(from + first);
            }
            from += window_bytes;
            window_bytes = (2 * window_bytes).min(LAST_WINDOW_BYTES);
        }
        None
    }
}

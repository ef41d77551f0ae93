//! Skipping to the first of a few strings with which every match begins, as in `TODO|FIXME`.
//!
//! `regex-automata` has vector code for this, but not for WebAssembly, where it looks at each byte in turn. `memmem` has,
//! so a pass for each string is several times faster.

use memchr::memmem::Finder;
use regex_syntax::hir::Hir;
use regex_syntax::hir::literal::Extractor;

/// The library already gives a single string to `memmem`, and more passes than these gain little.
const STRING_COUNTS: std::ops::RangeInclusive<usize> = 2..=6;
/// Shorter strings are found too often to skip much.
const SHORTEST_BYTES: usize = 3;
/// The first window that is searched. A shorter text is not worth the passes.
const FIRST_WINDOW_BYTES: usize = 256;

/// The strings, one of which begins each match.
pub(super) struct Openings(Vec<Finder<'static>>);

impl Openings {
    /// Those of a pattern, if it has a few.
    pub fn of(pattern: &Hir) -> Option<Self> {
        let prefixes = Extractor::new().extract(pattern);
        let strings = prefixes.literals()?;
        if !STRING_COUNTS.contains(&strings.len()) || prefixes.min_literal_len()? < SHORTEST_BYTES {
            return None;
        }
        Some(Self(strings.iter().map(|string| Finder::new(string.as_bytes()).into_owned()).collect()))
    }

    /// A place, at or after `from`, before which no match begins; `None` if none begins at all. The window doubles, so
    /// that a string which is missing is not looked for far beyond one that is near.
    pub fn skip(&self, text: &[u8], mut from: usize) -> Option<usize> {
        if text.len() - from < FIRST_WINDOW_BYTES {
            return Some(from);
        }
        let mut window_bytes = FIRST_WINDOW_BYTES;
        while from < text.len() {
            let rest = &text[from..];
            let in_window = |finder: &Finder| {
                // A string that begins in the window may end beyond it.
                let reach = window_bytes.saturating_add(finder.needle().len() - 1);
                finder.find(&rest[..reach.min(rest.len())])
            };
            if let Some(first) = self.0.iter().filter_map(in_window).min() {
                return Some(from + first);
            }
            from = from.saturating_add(window_bytes);
            window_bytes = window_bytes.saturating_mul(2);
        }
        None
    }
}

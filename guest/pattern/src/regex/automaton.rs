//! Searching in linear time, with `regex-automata`.

use std::cell::{OnceCell, RefCell};

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::look::Look;
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::{self, Capture, Hir, Repetition};

use super::Slot;
use super::openings::Openings;
use super::tree::{Node, UNBOUNDED};

const MAX_AUTOMATON_BYTES: usize = 64 << 20;
const MAX_STATE_CACHE_BYTES: usize = 8 << 20;

struct Searcher(Regex, RefCell<Cache>);

pub(super) struct Automaton {
    first: Searcher,
    openings: Option<Openings>,
    /// Goes on past the first match, so that from a known start it finds the longest.
    longest: OnceCell<Option<Searcher>>,
}

/// The tree in the library's terms, unless it needs a backtracker.
fn translate(node: &Node) -> Option<Hir> {
    let children = || node.children().iter().map(translate).collect::<Option<Vec<_>>>();
    Some(match *node {
        Node::Bytes(ref bytes) => Hir::literal(bytes.as_slice()),
        Node::Set(ref set) => Hir::class(set.to_library_class()),
        Node::Look(look) => Hir::look(hir::Look::from_repr(Look::as_repr(look))?),
        Node::Group(index, ref body) => {
            Hir::capture(Capture { index: index as u32, name: None, sub: Box::new(translate(body)?) })
        }
        Node::Sequence(_) => Hir::concat(children()?),
        Node::Choice(_) => Hir::alternation(children()?),
        Node::Repeat { ref body, min, max, greedy } => {
            let max = (max != UNBOUNDED).then_some(max);
            Hir::repetition(Repetition { min, max, greedy, sub: Box::new(translate(body)?) })
        }
        Node::BackReference { .. } | Node::Around { .. } | Node::Atomic(_) | Node::ResetStart => return None,
    })
}

impl Searcher {
    fn new(pattern: &Hir, kind: MatchKind) -> Option<Self> {
        let config = Regex::config()
            .match_kind(kind)
            .utf8_empty(false)
            .auto_prefilter(kind == MatchKind::LeftmostFirst)
            .nfa_size_limit(Some(MAX_AUTOMATON_BYTES))
            .hybrid_cache_capacity(MAX_STATE_CACHE_BYTES);
        let regex = Regex::builder().configure(config).build_from_hir(pattern).ok()?;
        let cache = RefCell::new(regex.create_cache());
        Some(Self(regex, cache))
    }

    #[inline]
    fn search(&self, input: &Input, slots: &mut [Slot]) -> bool {
        self.0.search_slots_with(&mut self.1.borrow_mut(), input, slots).is_some()
    }

    #[inline]
    fn end(&self, input: &Input) -> Option<usize> {
        self.0.search_half_with(&mut self.1.borrow_mut(), input).map(|end| end.offset())
    }
}

impl Automaton {
    /// Builds one, unless the pattern needs a backtracker or is too large.
    pub fn new(tree: &Node) -> Option<Self> {
        let pattern = translate(tree)?;
        let first = Searcher::new(&pattern, MatchKind::LeftmostFirst)?;
        Some(Self { first, openings: Openings::of(&pattern), longest: OnceCell::new() })
    }

    /// The part of `text`, from `from` on, in which a match may begin.
    #[inline]
    fn input<'a>(&self, text: &'a [u8], from: usize) -> Option<Input<'a>> {
        let start = self.openings.as_ref().map_or(Some(from), |openings| openings.skip(text, from))?;
        Some(Input::new(text).range(start..))
    }

    #[inline]
    pub fn earliest_end(&self, text: &[u8], from: usize) -> Option<usize> {
        self.first.end(&self.input(text, from)?.earliest(true))
    }

    #[inline]
    pub fn search(&self, tree: &Node, longest: bool, text: &[u8], from: usize, slots: &mut [Slot]) -> bool {
        let found = self.input(text, from).is_some_and(|input| self.first.search(&input, slots));
        if found
            && longest
            && let Some(first) = super::span(slots).filter(|first| first.end < text.len())
            && let Some(searcher) = self.longest.get_or_init(|| Searcher::new(&translate(tree)?, MatchKind::All))
            && let input = Input::new(text).range(first.start..).anchored(Anchored::Yes)
            && let Some(end) = searcher.end(&input).filter(|&end| end > first.end)
        {
            slots.fill(None);
            return searcher.search(&input.range(first.start..end), slots);
        }
        found
    }
}

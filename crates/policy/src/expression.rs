//! JavaScript's regular expressions, on an engine whose work is bounded.
//!
//! A lazy DFA reads each byte once, and builds its states as it meets them. Most expressions need few, whatever the
//! text. For some, such as `a.{50}b`, a crafted text needs a new one for each byte, which is a thousand times slower.
//! So the building is limited, by counting how often the states fill their cache.

mod dialect;

use std::{cell::RefCell, error::Error as _};

use regex_automata::{
    Input,
    hybrid::dfa::{Cache, DFA},
    nfa::thompson::{self, WhichCaptures},
};

use crate::{Effort, Error, effort::MAX_CACHE_FILLS};

const MAX_COMPILED_BYTES: usize = 4 << 20;
const CACHE_BYTES: usize = 2 << 20;

/// A regular expression with JavaScript's meaning under the `u` flag, without lookaround or backreferences.
#[derive(Debug)]
pub struct Expression {
    source: String,
    automaton: Box<(DFA, RefCell<Cache>)>,
}

fn compile(translated: String) -> Result<DFA, String> {
    let limits = thompson::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES)).which_captures(WhichCaptures::None);
    let nfa = thompson::Compiler::new().configure(limits).build(&translated).map_err(|error| {
        // A syntax error's lines before the last quote the translation, which the author has never seen.
        let text = error.source().map_or_else(|| "it is too large".to_owned(), ToString::to_string);
        text.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })?;
    let caching = DFA::config()
        .cache_capacity(CACHE_BYTES)
        .skip_cache_capacity_check(true)
        .minimum_cache_clear_count(Some(MAX_CACHE_FILLS));
    DFA::builder().configure(caching).build_from_nfa(nfa).map_err(|error| error.to_string())
}

impl Expression {
    /// Compiles an expression. Flags are written as a group: `(?i:…)`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] if it is malformed, too large, or cannot run in linear time.
    pub fn new(source: &str) -> Result<Self, Error> {
        let dfa = dialect::translate(source)
            .and_then(compile)
            .map_err(|reason| Error::InvalidOption(format!("/{source}/ cannot be used: {reason}")))?;
        let cache = RefCell::new(dfa.create_cache());
        Ok(Self { source: source.to_owned(), automaton: Box::new((dfa, cache)) })
    }

    /// Whether it matches anywhere in `text`, or `None` if finding out takes more than `effort`.
    pub fn is_match(&self, text: &str, effort: &Effort) -> Option<bool> {
        if effort.is_spent() {
            return None;
        }
        let (dfa, cache) = &*self.automaton;
        let mut cache = cache.borrow_mut();
        let found = dfa.try_search_fwd(&mut cache, &Input::new(text).earliest(true));
        if cache.clear_count() > 0 {
            effort.spend_fills(cache.clear_count());
            cache.reset(dfa);
        }
        found.ok().filter(|_| effort.has_fills()).map(|end| end.is_some())
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }
}

//! Regular expressions.
//!
//! Every flavor is parsed into one tree. A plain string is then searched for with `memmem`. Anything else starts on a
//! backtracker, which takes microseconds to set up, and moves to `regex-automata`, which takes linear time, once it
//! has used up an allowance of work. Only back-references, look-around and the like always stay on the backtracker.
//!
//! To say where a match and its groups lie, the automaton needs several passes. So such searches earn the backtracker
//! more allowance for the text that they cover, and a pattern that seldom goes back stays there.

mod automaton;
mod backtrack;
mod bracket;
mod openings;
mod parse;
mod perl;
mod program;
mod run;
mod rust;
mod tree;

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;

use self::automaton::Automaton;
use self::backtrack::{Backtracker, GaveUp};
use self::program::Program;
use self::run::Run;
pub use self::rust::RustSyntax;
use self::tree::Node;

/// The backtracker's steps that cost about as much as building an automaton.
const BACKTRACKING_ALLOWANCE: usize = 30_000;
/// The backtracker's steps that cost about as much as the automaton's passes: for each search, and for each byte of a
/// match whose groups are wanted.
const STEPS_PER_SEARCH: usize = 16;
const STEPS_PER_CAPTURED_BYTE: usize = 2;
const CACHED_PATTERNS: usize = 32;
const LONGEST_CACHED_PATTERN_BYTES: usize = 512;

/// A pattern's syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    /// POSIX basic with the GNU extensions, as `grep`, `sed` and `expr` read it.
    Basic,
    /// POSIX extended with the GNU extensions, as bash's `=~` reads it.
    Extended,
    /// Extended as `grep -E` reads it: a misplaced `*` is ignored and a misplaced `{` is itself.
    Egrep,
    /// Extended as `sed -E` reads it: an unmatched `)` is an error.
    SedExtended,
    /// Extended as gawk reads it: string escapes work, also in brackets, and `\y` is a word's edge.
    Awk,
    /// Perl's, in which the first alternative that matches wins. In those above the longest match does.
    Perl,
    /// That of Rust's `regex` crate, in which the first wins too.
    Rust,
    /// A plain string.
    Fixed,
}

/// What a newline in the text means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Newlines {
    /// It is a character like any other.
    Ordinary,
    /// Neither `.` nor `[^a]` matches it.
    Excluded,
    /// `^` and `$` match beside it, and neither `.` nor `[^a]` matches it.
    Anchor,
    /// It separates texts, so that many lines can be searched at once. Nothing matches it.
    Separate,
}

/// What a match must cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Any part of the text.
    Any,
    /// A part with no word character on either side.
    Word,
    /// The whole text.
    Whole,
}

/// How to read a pattern. A [`Flavor`] converts into the plainest options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Its syntax.
    pub flavor: Flavor,
    /// Whether upper and lower case are alike.
    pub ignore_case: bool,
    /// What a newline in the text means.
    pub newlines: Newlines,
    /// What a match must cover.
    pub extent: Extent,
    /// Whether each byte is a character, as in the locale `C`.
    pub is_bytewise: bool,
    /// Whether the text goes on from an earlier one, so that `^` does not match at its start.
    pub is_continued: bool,
}

impl From<Flavor> for Options {
    fn from(flavor: Flavor) -> Self {
        Self {
            flavor,
            ignore_case: false,
            newlines: Newlines::Ordinary,
            extent: Extent::Any,
            is_bytewise: false,
            is_continued: false,
        }
    }
}

impl Flavor {
    /// The plainest options, with upper and lower case alike or not.
    pub fn ignoring_case(self, ignore_case: bool) -> Options {
        Options { ignore_case, ..self.into() }
    }
}

/// What is wrong with a pattern, in the GNU tools' words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub &'static str);

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0)
    }
}

impl std::error::Error for Error {}

/// Where a group starts or ends.
type Slot = Option<NonMaxUsize>;

/// Where a match and its groups lie.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Captures(Vec<Slot>);

impl Captures {
    /// Where a group lies, if it took part. Group 0 is the whole match.
    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        span(self.0.get(group * 2..)?)
    }

    /// Every group, from 0 on.
    pub fn iter(&self) -> impl Iterator<Item = Option<Range<usize>>> {
        self.0.chunks(2).map(span)
    }
}

#[inline]
fn span(slots: &[Slot]) -> Option<Range<usize>> {
    Some((*slots.first()?)?.get()..(*slots.get(1)?)?.get())
}

/// A compiled pattern. Clones are cheap.
#[derive(Clone)]
pub struct Regex {
    engine: Rc<Engine>,
    is_bytewise: bool,
}

enum Engine {
    Literal(Box<Finder<'static>>),
    General(Box<General>),
}

struct General {
    tree: Node,
    groups: usize,
    /// Whether a longer match than the first may exist, and would win.
    longest: bool,
    run: Option<Run>,
    backtracker: Backtracker,
    allowance: Cell<usize>,
    automaton: OnceCell<Option<Automaton>>,
}

thread_local! {
    /// The patterns last compiled, the latest first.
    static CACHE: RefCell<Vec<(Vec<u8>, Options, Regex)>> = const { RefCell::new(Vec::new()) };
}

impl Regex {
    /// Compiles a pattern, or takes it from a small cache.
    pub fn new(pattern: &[u8], options: impl Into<Options>) -> Result<Self, Error> {
        let options = options.into();
        CACHE.with_borrow_mut(|cache| {
            if let Some(index) = cache.iter().position(|entry| entry.0 == pattern && entry.1 == options) {
                cache[..=index].rotate_right(1);
                return Ok(cache[0].2.clone());
            }
            let regex = Self::compile(&[pattern], options)?;
            if pattern.len() <= LONGEST_CACHED_PATTERN_BYTES {
                cache.truncate(CACHED_PATTERNS - 1);
                cache.insert(0, (pattern.to_vec(), options, regex.clone()));
            }
            Ok(regex)
        })
    }

    /// Compiles a pattern that matches wherever one of `patterns` does.
    pub fn any_of(patterns: &[&[u8]], options: Options) -> Result<Self, Error> {
        if let [pattern] = patterns { Self::new(pattern, options) } else { Self::compile(patterns, options) }
    }

    fn compile(patterns: &[&[u8]], options: Options) -> Result<Self, Error> {
        let (tree, groups) = parse::parse(patterns, options)?;
        let using = |engine| Self { engine: Rc::new(engine), is_bytewise: options.is_bytewise };
        if let Node::Bytes(bytes) = &tree {
            return Ok(using(Engine::Literal(Box::new(Finder::new(bytes).into_owned()))));
        }
        let longest = !matches!(options.flavor, Flavor::Perl | Flavor::Rust) && tree.may_match_short();
        let backtracker = Backtracker::new(Program::compile(&tree, groups)?, options.is_bytewise);
        let allowance = Cell::new(BACKTRACKING_ALLOWANCE);
        let run = Run::of(&tree);
        let general = General { tree, groups, longest, run, backtracker, allowance, automaton: OnceCell::new() };
        Ok(using(Engine::General(Box::new(general))))
    }

    /// How far to step past an empty match at the start of `text`: one character, and at least one byte.
    #[inline]
    pub fn step_length(&self, text: &[u8]) -> usize {
        if self.is_bytewise { 1 } else { crate::character_length(text) }
    }

    /// How many parenthesised groups the pattern has.
    pub fn groups(&self) -> usize {
        if let Engine::General(general) = &*self.engine { general.groups } else { 0 }
    }

    /// The text that the pattern matches, if it is a plain string.
    pub fn literal(&self) -> Option<&[u8]> {
        if let Engine::Literal(finder) = &*self.engine { Some(finder.needle()) } else { None }
    }

    /// Whether the pattern matches anywhere in `text`.
    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        self.earliest_end(text, 0).is_some()
    }

    /// The end of some match, with none that lies wholly before that match. This is the fastest search.
    #[inline]
    pub fn earliest_end(&self, text: &[u8], from: usize) -> Option<usize> {
        let rest = text.get(from..)?;
        match &*self.engine {
            Engine::Literal(finder) => Some(from + finder.find(rest)? + finder.needle().len()),
            Engine::General(general) => {
                let mut slots = [None; 2];
                match general.backtrack(text, from, false, &mut slots) {
                    Ok(found) => span(&slots).filter(|_| found).map(|span| span.end),
                    Err(automaton) => automaton.earliest_end(text, from),
                }
            }
        }
    }

    /// The first match that starts at `from` or later. `^` and `\b` see the text before `from`.
    #[inline]
    pub fn find_at(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let mut slots = [None; 2];
        if self.search(text, from, &mut slots) { span(&slots) } else { None }
    }

    /// As [`Regex::find_at`], with the groups.
    pub fn captures_at(&self, text: &[u8], from: usize) -> Option<Captures> {
        let mut captures = Captures::default();
        self.captures_into(text, from, self.groups(), &mut captures).then_some(captures)
    }

    /// As [`Regex::captures_at`], but only up to `last_group`, and without allocating each time.
    #[inline]
    pub fn captures_into(&self, text: &[u8], from: usize, last_group: usize, captures: &mut Captures) -> bool {
        captures.0.clear();
        captures.0.resize(2 * last_group.min(self.groups()) + 2, None);
        self.search(text, from, &mut captures.0)
    }

    #[inline]
    fn search(&self, text: &[u8], from: usize, slots: &mut [Slot]) -> bool {
        let Some(rest) = text.get(from..) else { return false };
        match &*self.engine {
            Engine::Literal(finder) => finder.find(rest).is_some_and(|index| {
                slots[0] = NonMaxUsize::new(from + index);
                slots[1] = NonMaxUsize::new(from + index + finder.needle().len());
                true
            }),
            Engine::General(general) => match &general.run {
                Some(run) => run.find(text, from).is_some_and(|found| {
                    slots[0] = NonMaxUsize::new(found.start);
                    slots[1] = NonMaxUsize::new(found.end);
                    true
                }),
                None => general.search(text, from, slots),
            },
        }
    }
}

impl General {
    fn search(&self, text: &[u8], from: usize, slots: &mut [Slot]) -> bool {
        let found = match self.backtrack(text, from, self.longest, slots) {
            Ok(found) => found,
            Err(automaton) => return automaton.search(&self.tree, self.longest, text, from, slots),
        };
        let captured = span(slots).filter(|_| found && slots.len() > 2).map_or(0, |span| span.len());
        let earned = STEPS_PER_SEARCH.saturating_add(captured.saturating_mul(STEPS_PER_CAPTURED_BYTE));
        self.allowance.update(|left| left.saturating_add(earned).min(BACKTRACKING_ALLOWANCE));
        found
    }

    /// Searches with the backtracker, or gives the automaton that has taken over.
    #[inline]
    fn backtrack(&self, text: &[u8], from: usize, longest: bool, slots: &mut [Slot]) -> Result<bool, &Automaton> {
        loop {
            let allowance = match self.automaton.get() {
                Some(Some(automaton)) => return Err(automaton),
                Some(None) => None,
                None => Some(&self.allowance),
            };
            match self.backtracker.search(text, from, longest, allowance, slots) {
                Ok(found) => return Ok(found),
                Err(GaveUp) if allowance.is_none() => return Ok(false),
                Err(GaveUp) => _ = self.automaton.get_or_init(|| Automaton::new(&self.tree)),
            }
        }
    }
}

impl std::fmt::Debug for Regex {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &*self.engine {
            Engine::Literal(finder) => bstr::BStr::new(finder.needle()).fmt(formatter),
            Engine::General(general) => general.tree.fmt(formatter),
        }
    }
}

//! Regular expressions, in the dialect of Oniguruma.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{Regex, RegexBuilder};
use jaq_core::box_iter::box_once;
use jaq_core::{Ctx, ValX};

use super::dialect::{Needs, translate};
use super::{Builtin, Call, filter, function};
use crate::language::Outputs::Many;
use crate::machine::{Jq, Values, poll};
use crate::value::{Object, Outcome, Text, Value, fail};

// Each finds the pattern on top of the flags, as `Search::new` expects.
pub const BUILTINS: &[Builtin] = &[
    function("test", "$$", |(mut arguments, input)| {
        let found = Search::new(&mut arguments, input)
            .and_then(|search| search.regex.is_match(&*search.subject).or_else(failure));
        box_once(found.map(Value::from).map_err(Into::into))
    }),
    Builtin { outputs: Many, ..function("match", "$$", |call| each_match(call, Search::describe)) },
    Builtin {
        outputs: Many,
        ..function("capture", "$$", |call| each_match(call, |search, groups| search.named(groups)))
    },
    Builtin {
        outputs: Many,
        ..function("_scan", "$$", |call| each_match(call, |search, groups| search.scanned(groups)))
    },
    function("_split", "$$", |call| box_once(split(call))),
    filter("_sub", "$$f", Many, |call| match substitute(call) {
        Ok(results) => Box::new(results.into_iter().map(Ok)),
        Err(error) => box_once(Err(error)),
    }),
];

const MOST_CACHED: usize = 32;

/// All that decides how a pattern is compiled.
#[derive(PartialEq)]
struct Recipe {
    pattern: Text,
    flags: Text,
    needs: Needs,
}

/// The patterns that a run of jq has compiled lately.
#[derive(Default)]
pub struct RegexCache(RefCell<Vec<(Recipe, Rc<Regex>)>>);

impl RegexCache {
    fn get(&self, recipe: Recipe) -> Outcome<Rc<Regex>> {
        let mut cache = self.0.borrow_mut();
        if let Some((_, regex)) = cache.iter().find(|entry| entry.0 == recipe) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(recipe.compile()?);
        cache.truncate(MOST_CACHED - 1);
        cache.insert(0, (recipe, regex.clone()));
        Ok(regex)
    }
}

impl Recipe {
    fn compile(&self) -> Outcome<Regex> {
        if self.flags.contains('l') {
            return fail("the regex flag l (longest match) is not supported");
        }
        if !self.flags.chars().all(|flag| "gimnpsx".contains(flag)) {
            return fail(format_args!("{} is not a valid modifier string", &*self.flags));
        }
        let mut builder = RegexBuilder::new(&translate(&self.pattern, self.needs)?);
        builder
            .oniguruma_mode(true)
            .case_insensitive(self.flags.contains('i'))
            .ignore_whitespace(self.flags.contains('x'));
        builder.dot_matches_new_line(self.flags.contains(['m', 'p'])).find_not_empty(self.flags.contains('n'));
        builder.build().or_else(failure)
    }
}

fn failure<T>(error: fancy_regex::Error) -> Outcome<T> {
    fail(format_args!("Regex failure: {error}"))
}

/// Where a match and each of its groups lie, in bytes.
struct Groups {
    whole: Range<usize>,
    inner: Vec<Option<Range<usize>>>,
}

/// The matches of a pattern in a string.
struct Search {
    regex: Rc<Regex>,
    subject: Text,
    is_global: bool,
    /// Where the next match is looked for.
    next: Option<usize>,
    /// The last place whose offset was counted, in bytes and in characters.
    counted: (usize, usize),
}

impl Search {
    fn new(arguments: &mut Ctx<Jq>, input: Value) -> Outcome<Self> {
        let (pattern, flags) = (arguments.pop_var(), arguments.pop_var());
        let Value::String(subject) = input else { return input.refuse("cannot be matched, as it is not a string") };
        let Value::String(pattern) = pattern else { return pattern.refuse("is not a string") };
        let flags = match flags {
            Value::Null => "".into(),
            Value::String(flags) => flags,
            _ => return flags.refuse("is not a string"),
        };
        let is_global = flags.contains('g');
        let before_last_break = subject.ends_with('\n') && pattern.contains('$');
        let unicode_classes = pattern.contains("[:") && !subject.is_ascii();
        let sharp_s = flags.contains('i') && [&pattern, &subject].iter().any(|text| text.contains(['ß', 'ẞ']));
        let needs = Needs { before_last_break, unicode_classes, sharp_s };
        let regex = arguments.data().regexes.get(Recipe { pattern, flags, needs })?;
        Ok(Self { regex, subject, is_global, next: Some(0), counted: (0, 0) })
    }

    fn next<'a>(&mut self) -> ValX<'a, Option<Groups>, Value> {
        poll()?;
        let Some(start) = self.next.take() else { return Ok(None) };
        let Some(captures) = self.regex.captures_from_pos(&*self.subject, start).or_else(failure)? else {
            return Ok(None);
        };
        let mut ranges = captures.iter().map(|group| Some(group?.range()));
        let whole = ranges.next().flatten().unwrap_or_default();
        if self.is_global {
            let after_empty = || Some(whole.end + self.subject[whole.end..].chars().next()?.len_utf8());
            self.next = if whole.is_empty() { after_empty() } else { Some(whole.end) };
        }
        Ok(Some(Groups { whole, inner: ranges.collect() }))
    }

    fn text(&self, range: Option<&Range<usize>>) -> Value {
        range.and_then(|range| self.subject.get(range.clone())).map_or(Value::Null, Value::from)
    }

    /// The offset in characters of an offset in bytes.
    fn characters_before(&mut self, offset: usize) -> usize {
        let (bytes, characters) = self.counted;
        let between = self.subject[bytes.min(offset)..bytes.max(offset)].chars().count();
        self.counted = (offset, if offset < bytes { characters - between } else { characters + between });
        self.counted.1
    }

    /// The offset, the length and the text of a match or a group.
    fn locate(&mut self, range: Option<&Range<usize>>) -> [(&'static str, Value); 3] {
        let offset = range.map_or(Value::Number(-1.0), |range| self.characters_before(range.start).into());
        let text = self.text(range);
        [("offset", offset), ("length", text.as_str().unwrap_or_default().chars().count().into()), ("string", text)]
    }

    /// What `match` gives.
    fn describe(&mut self, groups: &Groups) -> Value {
        let regex = self.regex.clone();
        let [offset, length, text] = self.locate(Some(&groups.whole));
        let captures = groups.inner.iter().zip(regex.capture_names().skip(1)).map(|(range, name)| {
            let [offset, length, text] = self.locate(range.as_ref());
            let name = ("name", name.map_or(Value::Null, Value::from));
            let is_empty = range.as_ref().is_none_or(Range::is_empty);
            Value::object(if is_empty { [offset, text, length, name] } else { [offset, length, text, name] })
        });
        Value::object([offset, length, text, ("captures", captures.collect())])
    }

    /// What `capture` gives.
    fn named(&self, groups: &Groups) -> Value {
        let named = groups.inner.iter().zip(self.regex.capture_names().skip(1));
        named.filter_map(|(range, name)| Some((name?.into(), self.text(range.as_ref())))).collect::<Object>().into()
    }

    /// What `scan` gives.
    fn scanned(&self, groups: &Groups) -> Value {
        if groups.inner.is_empty() {
            return self.text(Some(&groups.whole));
        }
        groups.inner.iter().map(|range| self.text(range.as_ref())).collect()
    }
}

fn each_match((mut arguments, input): Call<'_>, output: fn(&mut Search, &Groups) -> Value) -> Values<'_> {
    let mut search = match Search::new(&mut arguments, input) {
        Ok(search) => search,
        Err(failure) => return box_once(Err(failure.into())),
    };
    let is_global = search.is_global;
    let mut next = move || Some(search.next().transpose()?.map(|groups| output(&mut search, &groups)));
    // jaq moves values past a stream that is known to be short, and must share them otherwise.
    if is_global { Box::new(std::iter::from_fn(next)) } else { Box::new(next().into_iter()) }
}

fn split((mut arguments, input): Call<'_>) -> ValX<'_, Value> {
    let mut search = Search::new(&mut arguments, input)?;
    let (mut pieces, mut end) = (Vec::new(), 0);
    while let Some(Groups { whole, .. }) = search.next()? {
        pieces.push(search.text(Some(&(end..whole.start))));
        end = whole.end;
    }
    pieces.push(search.subject[end..].into());
    Ok(pieces.into())
}

/// The nth result has the nth output of the replacement at each match.
fn substitute((mut arguments, input): Call<'_>) -> ValX<'_, Vec<Value>, Value> {
    let (replacement, scope) = arguments.pop_fun();
    let mut search = Search::new(&mut arguments, input.clone())?;
    let (mut results, mut end) = (Vec::<Value>::new(), 0);
    while let Some(groups) = search.next()? {
        let gap = search.text(Some(&(end..groups.whole.start)));
        for (at, inserted) in replacement.run((scope.clone(), search.named(&groups))).enumerate() {
            results.resize(results.len().max(at + 1), Value::Null);
            results[at] = (std::mem::take(&mut results[at]) + (gap.clone() + inserted?)?)?;
        }
        end = groups.whole.end;
    }
    if results.is_empty() {
        return Ok(vec![input]);
    }
    results.into_iter().map(|result| Ok((result + search.subject[end..].into())?)).collect()
}

//! The names of the tools, and their spellings in JavaScript. Nothing is indexed, so many tools cost nothing up front.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeSet;

use oxc::syntax::identifier::{is_identifier_name, is_identifier_part, is_identifier_start};
use oxc::syntax::keyword::is_reserved_keyword;
use sandkeep_runtime::protocol::Setup;

/// What the host has registered.
#[derive(Default)]
pub struct Toolbox {
    names: Vec<String>,
    /// Whether a handler serves other names too.
    pub has_handler: bool,
}

thread_local! {
    static TOOLBOX: RefCell<Toolbox> = RefCell::default();
}

/// Stores the names.
pub fn configure(setup: &Setup) {
    TOOLBOX.set(Toolbox { names: setup.tools.clone(), has_handler: setup.has_handler });
}

/// Gives access to the names.
pub fn with<T>(action: impl FnOnce(&Toolbox) -> T) -> T {
    TOOLBOX.with_borrow(action)
}

fn segments(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '/'])
}

/// A segment of a name as an identifier.
pub fn identifier(segment: &str) -> Cow<'_, str> {
    if is_reserved_keyword(segment) || matches!(segment, "arguments" | "eval") {
        return format!("{segment}_").into();
    }
    if is_identifier_name(segment) {
        return segment.into();
    }
    let name: String = segment.chars().map(|it| if is_identifier_part(it) { it } else { '_' }).collect();
    if name.starts_with(is_identifier_start) { name.into() } else { format!("_{name}").into() }
}

/// The segments of `name` that follow `path`, if it begins with that in either spelling.
fn below<'a>(name: &'a str, path: &str) -> Option<impl Iterator<Item = &'a str>> {
    let mut rest = segments(name);
    let is_spelling =
        |actual: &str, wanted: &str| actual == wanted || (wanted.contains('_') && identifier(actual) == wanted);
    let matches = path.is_empty() || segments(path).all(|wanted| rest.next().is_some_and(|it| is_spelling(it, wanted)));
    matches.then_some(rest)
}

impl Toolbox {
    /// The registered name of the tool at `path`.
    pub fn find(&self, path: &str) -> Option<&str> {
        let spelled = || self.names.iter().find(|name| below(name, path).is_some_and(|mut rest| rest.next().is_none()));
        self.names.iter().find(|name| *name == path).or_else(spelled).map(String::as_str)
    }

    /// Whether `path` is a tool or a namespace.
    pub fn contains(&self, path: &str) -> bool {
        self.names.iter().any(|name| below(name, path).is_some())
    }

    /// The members of the namespace at `path`, in the order of registration.
    pub fn members(&self, path: &str) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.names.iter().filter_map(|name| below(name, path)?.next()).filter(|member| seen.insert(*member)).collect()
    }

    /// The global name of each tool, with repeats.
    pub fn globals(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.names.iter().filter_map(|name| segments(name).next()).map(identifier)
    }

    /// The tool that a line of code calls by its bare name, although a global has that name's first part.
    pub fn called_without_prefix(&self, line: &str, is_reserved: impl Fn(&str) -> bool) -> Option<String> {
        let hidden = self.names.iter().filter(|name| segments(name).next().is_some_and(&is_reserved));
        hidden.map(|name| segments(name).map(identifier).collect::<Vec<_>>().join(".")).find(|path| {
            let is_bare = |index: usize| !line[..index].ends_with(|last| last == '.' || is_identifier_part(last));
            line.match_indices(&format!("{path}(")).any(|(index, _)| is_bare(index))
        })
    }

    /// How to call the tools that `missing` may have been meant as, the nearest first.
    pub fn nearest(&self, missing: &str, is_reserved: impl Fn(&str) -> bool) -> Vec<String> {
        let simplify = |name: &str| name.chars().filter(|it| it.is_alphanumeric()).collect::<String>().to_lowercase();
        let missing = simplify(missing);
        let distance = |name: &String| {
            let parts = [Some(name.as_str()), segments(name).next(), segments(name).last()];
            parts.into_iter().flatten().map(|part| strsim::osa_distance(&simplify(part), &missing)).min()
        };
        let tolerance = (missing.len() / 4).min(3);
        let mut near: Vec<_> =
            self.names.iter().filter_map(|name| Some((distance(name).filter(|it| *it <= tolerance)?, name))).collect();
        near.sort_by_key(|(distance, _)| *distance);
        let spell = |(_, name): &(usize, &String)| {
            let parts: Vec<_> = segments(name).map(identifier).collect();
            format!("{}{}", if is_reserved(&parts[0]) { "tools." } else { "" }, parts.join("."))
        };
        near.iter().take(3).map(spell).collect()
    }
}

//! Globs over paths, as `.gitignore` and `rg -g` have them.

use sandkeep_pattern::{Glob, GlobOptions};

/// The most globs that the braces of one may stand for.
const MAX_ALTERNATIVES: usize = 1024;

enum Part {
    Name(Glob),
    /// `**`: any number of directories.
    Directories,
}

struct Rule {
    parts: Vec<Part>,
    is_negated: bool,
    needs_directory: bool,
}

/// Globs, of which the last that matches decides.
#[derive(Default)]
pub struct Rules(Vec<Rule>);

/// The globs that `a.{b,c}` stands for.
pub fn expand_braces(pattern: &str) -> Vec<String> {
    let (mut pending, mut expanded) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = pending.pop() {
        let unescaped =
            |mark| pattern.match_indices(mark).map(|found| found.0).filter(|&at| !pattern[..at].ends_with('\\'));
        let close = unescaped('}').next();
        match close.and_then(|close| Some((unescaped('{').take_while(|&open| open < close).last()?, close))) {
            Some((open, close))
                if pending.len() + expanded.len() < MAX_ALTERNATIVES && sandkeep_runtime::poll().is_ok() =>
            {
                let (before, after) = (&pattern[..open], &pattern[close + 1..]);
                pending.extend(pattern[open + 1..close].split(',').map(|choice| [before, choice, after].concat()));
            }
            _ => expanded.push(pattern),
        }
    }
    expanded
}

impl Rules {
    /// The rules on the lines of a file.
    pub fn of_file(content: &[u8]) -> Self {
        let mut rules = Self::default();
        for line in String::from_utf8_lossy(content).trim_start_matches('\u{feff}').lines() {
            rules.add(if line.ends_with("\\ ") { line } else { line.trim_end() }, false);
        }
        rules
    }

    /// Adds a rule. One with no slash but at its end matches at any depth.
    pub fn add(&mut self, line: &str, ignore_case: bool) {
        if line.is_empty() || line.starts_with('#') {
            return;
        }
        let (is_negated, line) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
        let (needs_directory, line) = line.strip_suffix('/').map_or((false, line), |rest| (true, rest));
        let options = GlobOptions { ignore_case, ..GlobOptions::default() };
        let part =
            |name: &str| if name == "**" { Part::Directories } else { Part::Name(Glob::new(name.as_bytes(), options)) };
        for pattern in expand_braces(line) {
            let mut parts = Vec::from_iter((!line.contains('/')).then_some(Part::Directories));
            parts.extend(pattern.trim_start_matches('/').split('/').map(part));
            // `a/**` is all that lies in `a`, and not `a` itself.
            parts.extend(matches!(parts.last(), Some(Part::Directories)).then(|| part("*")));
            self.0.push(Rule { parts, is_negated, needs_directory });
        }
    }

    /// Whether some rule lacks `!`.
    pub fn has_plain_rule(&self) -> bool {
        self.0.iter().any(|rule| !rule.is_negated)
    }

    /// If a rule matches the path with these names, whether the last that does lacks `!`.
    pub fn verdict(&self, names: &[&str], is_directory: bool) -> Option<bool> {
        let fits = |rule: &&Rule| (is_directory || !rule.needs_directory) && matches(&rule.parts, names);
        self.0.iter().rfind(fits).map(|rule| !rule.is_negated)
    }
}

/// Goes back only to the latest `**`, which is enough, and rules out exponential time.
fn matches(parts: &[Part], names: &[&str]) -> bool {
    if let ([Part::Directories, Part::Name(glob)], Some(name)) = (parts, names.last()) {
        return glob.is_match(name.as_bytes());
    }
    let (mut part, mut name, mut retry) = (0, 0, None);
    while name < names.len() {
        (part, name) = match (parts.get(part), retry) {
            (Some(Part::Directories), _) => *retry.insert((part + 1, name)),
            (Some(Part::Name(glob)), _) if glob.is_match(names[name].as_bytes()) => (part + 1, name + 1),
            (_, Some((after, skipped))) => *retry.insert((after, skipped + 1)),
            (_, None) => return false,
        };
    }
    part == parts.len()
}

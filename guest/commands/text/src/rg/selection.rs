//! Which of a directory's files `rg` searches: by `-g` first, then by ignore files, by type, and by being hidden.

use std::rc::Rc;

use bstr::ByteSlice;
use sandkeep_command::{Context, Result};
use sandkeep_pattern::Glob;
use sandkeep_runtime::fs;

use super::flags::is_on;
use super::globs::Rules;
use super::types::Types;

/// The files that hold rules, the strongest first.
const IGNORE_FILES: [&str; 4] = [".rgignore", ".ignore", ".gitignore", ".git/info/exclude"];

/// From this one on, they are git's.
const FIRST_OF_GIT: usize = 2;

/// A directory, with the rules of its own ignore files and of those above it.
pub struct Directory {
    /// The absolute path, with no slash at its end.
    pub path: String,
    parent: Option<Rc<Directory>>,
    depth: usize,
    rules: [Rules; IGNORE_FILES.len()],
    /// The depth of the repository that it lies in.
    repository: Option<usize>,
}

pub struct Selection {
    globs: Rules,
    /// The globs of types, and whether each is wanted.
    types: Vec<(Glob, bool)>,
    given_rules: Vec<Rules>,
    reads: [bool; IGNORE_FILES.len()],
    reads_parents: bool,
    needs_repository: bool,
    takes_hidden: bool,
    cwd: String,
}

impl Selection {
    pub fn new(cx: &Context, known: &Types) -> Result<Self> {
        let (args, mut globs, mut types, mut given_rules) = (&cx.args, Rules::default(), Vec::new(), Vec::new());
        for (flag, value) in
            args.flags.iter().filter_map(|given| Some((given.name, given.value.as_ref()?.to_str_lossy())))
        {
            match flag {
                "g" | "iglob" => globs.add(&value, flag == "iglob"),
                "t" | "T" => types.extend(known.globs(&value)?.into_iter().map(|glob| (glob, flag == "t"))),
                "ignore-file" => {
                    let content = fs::read(&cx.path(&*value)).map_err(|errno| format!("{value}: {errno}"))?;
                    given_rules.push(Rules::of_file(&content));
                }
                _ => {}
            }
        }
        let unrestricted = args.flags.iter().filter(|given| given.name == "u").count();
        let reads = |flag| unrestricted == 0 && !args.has("no-ignore") && !args.has(flag);
        Ok(Self {
            globs,
            types,
            given_rules,
            reads: std::array::from_fn(|kind| {
                reads(if kind < FIRST_OF_GIT { "no-ignore-dot" } else { "no-ignore-vcs" })
            }),
            reads_parents: reads("no-ignore-parent"),
            needs_repository: !args.has("no-require-git"),
            takes_hidden: is_on(cx, ".", "no-hidden") || unrestricted > 1,
            cwd: format!("{}/", cx.process.cwd.trim_end_matches('/')),
        })
    }

    /// The directories above a path that has no links in it.
    pub fn above(&self, path: &str) -> Option<Rc<Directory>> {
        path.match_indices('/').fold(None, |parent, (slash, _)| {
            let exists = |name: &str| fs::link_stat(&format!("{}/{name}", &path[..slash])).is_ok();
            Some(self.enter(parent, path[..slash].to_owned(), exists, self.reads_parents))
        })
    }

    /// The directory at `path`, in which `exists` says what names there are.
    pub fn enter(
        &self,
        parent: Option<Rc<Directory>>,
        path: String,
        exists: impl Fn(&str) -> bool,
        reads: bool,
    ) -> Rc<Directory> {
        let depth = path.matches('/').count();
        let repository = exists(".git").then_some(depth).or(parent.as_ref().and_then(|parent| parent.repository));
        let rules = std::array::from_fn(|kind| {
            let name = IGNORE_FILES[kind];
            let is_there = reads && self.reads[kind] && exists(name.split('/').next().unwrap_or(name));
            let content = is_there.then(|| fs::read(&format!("{path}/{name}")).ok()).flatten();
            content.map(|content| Rules::of_file(&content)).unwrap_or_default()
        });
        Rc::new(Directory { path, parent, depth, rules, repository })
    }

    /// Whether to search an entry of `directory`, which is shown by the path `shown`.
    pub fn takes(&self, directory: &Directory, name: &str, shown: &str, is_directory: bool) -> bool {
        let relative: Vec<_> =
            shown.strip_prefix(&self.cwd).unwrap_or(shown).split('/').filter(|name| *name != ".").collect();
        match self.globs.verdict(&relative, is_directory) {
            Some(is_wanted) => return is_wanted,
            None if !is_directory && self.globs.has_plain_rule() => return false,
            None => {}
        }
        let given = || self.given_rules.iter().rev().find_map(|rules| rules.verdict(&relative, is_directory));
        let is_ignored = self.is_ignored(directory, name, is_directory).or_else(given);
        let is_of_type = self.types.iter().rfind(|(glob, _)| !is_directory && glob.is_match(name.as_bytes()));
        match (is_ignored, is_of_type) {
            (Some(true), _) => false,
            (_, Some((_, is_wanted))) => *is_wanted,
            _ if !is_directory && self.types.iter().any(|(_, is_wanted)| *is_wanted) => false,
            _ => is_ignored.is_some() || self.takes_hidden || !name.starts_with('.'),
        }
    }

    /// What the ignore files say. Among those of one name, the nearest decides.
    fn is_ignored(&self, directory: &Directory, name: &str, is_directory: bool) -> Option<bool> {
        let names: Vec<_> = directory.path.split('/').skip(1).chain([name]).collect();
        let highest_of_git = if self.needs_repository { directory.repository.unwrap_or(usize::MAX) } else { 0 };
        (0..IGNORE_FILES.len()).find_map(|kind| {
            std::iter::successors(Some(directory), |directory| directory.parent.as_deref())
                .take_while(|above| kind < FIRST_OF_GIT || above.depth >= highest_of_git)
                .find_map(|above| above.rules[kind].verdict(&names[above.depth..], is_directory))
        })
    }
}

//! Pathname expansion.

use bstr::{BString, ByteSlice};
use sandkeep_pattern::{Glob, GlobOptions};
use sandkeep_runtime::fs::{self, DirEntry, FileKind};

use crate::interpreter::{Interpreter, Result};
use crate::state::options::{DOTGLOB, EXTGLOB, FAILGLOB, GLOBSKIPDOTS, GLOBSTAR, NOCASEGLOB, NULLGLOB};

/// Splits at `separator`, except inside brackets.
fn split_outside_brackets(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut open = 0_usize;
    text.split(move |byte| {
        open = (open + usize::from(*byte == b'[')).saturating_sub(usize::from(*byte == b']'));
        *byte == separator && open == 0
    })
}

impl Interpreter {
    /// Adds the paths that `pattern` matches, or else `word`.
    pub(super) fn expand_pathnames(
        &mut self,
        word: BString,
        pattern: &[u8],
        has_group: bool,
        fields: &mut Vec<BString>,
    ) -> Result {
        let options = GlobOptions {
            extglob: has_group || self.options.has(EXTGLOB),
            ignore_case: false,
            is_bytewise: self.is_bytewise(),
        };
        let components: Vec<&[u8]> = pattern.split_str("/").collect();
        if components.iter().all(|component| Glob::new(component, options).literal().is_some()) {
            fields.push(word);
            return Ok(());
        }
        let ignored = self.variables.value("GLOBIGNORE").filter(|patterns| !patterns.is_empty()).cloned();
        let mut paths = self.matching_paths(&components, options, ignored.is_some() || self.options.has(DOTGLOB))?;
        for ignored in ignored.iter().flat_map(|patterns| split_outside_brackets(patterns, b':')) {
            let globs: Vec<_> = ignored.split_str("/").map(|component| Glob::new(component, options)).collect();
            paths.retain(|path| {
                let names: Vec<_> = path.split('/').collect();
                names.len() != globs.len()
                    || !globs.iter().zip(names).all(|(glob, name)| glob.is_match(name.as_bytes()))
            });
        }
        if paths.is_empty() && self.options.has(FAILGLOB) {
            return self.discard(format_args!("no match: {word}"));
        }
        if paths.is_empty() && !self.options.has(NULLGLOB) {
            fields.push(word);
        }
        fields.extend(paths.into_iter().map(BString::from));
        Ok(())
    }

    fn entries(&self, directory: &str) -> Result<Vec<DirEntry>> {
        sandkeep_runtime::poll_now()?;
        Ok(fs::read_dir(&self.path(if directory.is_empty() { b"." } else { directory.as_bytes() })).unwrap_or_default())
    }

    fn matching_paths(&self, components: &[&[u8]], options: GlobOptions, shows_hidden: bool) -> Result<Vec<String>> {
        // Every path but the finished ones is empty or ends in a slash.
        let mut paths = vec![String::new()];
        for (index, component) in components.iter().enumerate() {
            let is_last = index + 1 == components.len();
            let ending = if is_last { "" } else { "/" };
            if *component == b"**" && self.options.has(GLOBSTAR) {
                let keeps_links = is_last || components[index + 1..].iter().all(|rest| rest.is_empty());
                paths = self.descendants(paths, is_last, keeps_links, shows_hidden)?;
            } else if let Some(name) = Glob::new(component, options).literal() {
                paths.iter_mut().for_each(|path| path.extend([&name.to_str_lossy(), ending]));
            } else {
                let glob = Glob::new(component, GlobOptions { ignore_case: self.options.has(NOCASEGLOB), ..options });
                let names_dot = glob.names_leading_dot();
                let dots = if names_dot && !self.options.has(GLOBSKIPDOTS) { &[".", ".."][..] } else { &[] };
                for directory in std::mem::take(&mut paths) {
                    let entries = self.entries(&directory)?;
                    let names = entries.iter().filter(|entry| is_last || entry.kind != FileKind::File);
                    let names = names.map(|entry| entry.name.as_str()).chain(dots.iter().copied());
                    let names = names.filter(|name| shows_hidden || names_dot || !name.starts_with('.'));
                    let names = names.filter(|name| glob.is_match(name.as_bytes()));
                    paths.extend(names.map(|name| format!("{directory}{name}{ending}")));
                }
            }
        }
        let last = components.last().copied().unwrap_or_default();
        if last == b"**" || Glob::new(last, options).literal().is_some() {
            paths.retain(|path| match path.strip_suffix('/') {
                Some(directory) => self.is_directory(directory.as_bytes()),
                None => fs::link_stat(&self.path(path.as_bytes())).is_ok(),
            });
        }
        paths.sort();
        Ok(paths)
    }

    /// Whether `path` leads to a directory.
    pub fn is_directory(&self, path: &[u8]) -> bool {
        fs::stat(&self.path(path)).is_ok_and(|found| found.kind == FileKind::Directory)
    }

    /// What `**` matches. It does not go through symbolic links.
    fn descendants(
        &self,
        roots: Vec<String>,
        is_last: bool,
        keeps_links: bool,
        shows_hidden: bool,
    ) -> Result<Vec<String>> {
        let (mut found, mut waiting) = (roots.clone(), roots);
        while let Some(directory) = waiting.pop() {
            for DirEntry { name, kind } in self.entries(&directory)? {
                if name.starts_with('.') && !shows_hidden {
                    continue;
                }
                if kind == FileKind::Directory {
                    waiting.push(format!("{directory}{name}/"));
                }
                if is_last || kind == FileKind::Directory || (kind == FileKind::Symlink && keeps_links) {
                    found.push(format!("{directory}{name}{}", if is_last { "" } else { "/" }));
                }
            }
        }
        found.sort();
        found.dedup();
        Ok(found)
    }
}

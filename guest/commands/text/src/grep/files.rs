//! Which files `grep` searches.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Context, Reader, Result, Stream, choose};
use sandkeep_pattern::{Glob, GlobOptions};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, FileKind};

pub struct Files<'a> {
    cx: &'a Context,
    /// The names yet to visit, the next one last, and how deep each lies.
    pending: Vec<(BString, usize)>,
    /// The inodes of the directories above the name last visited.
    ancestors: Vec<u64>,
    directories: &'static str,
    /// Globs, and whether each includes.
    file_rules: Vec<(Glob, bool)>,
    skipped_directories: Vec<Glob>,
    /// Whether the working directory is searched for want of operands; names then lack the `./`.
    is_implicit: bool,
}

/// A name found in a directory is judged by its last part, and an operand by any of its endings.
fn matches(glob: &Glob, name: &[u8], depth: usize) -> bool {
    let endings = name.rfind_iter("/").map(|slash| &name[slash + 1..]).chain([name]);
    endings.take(if depth > 0 { 1 } else { usize::MAX }).any(|ending| glob.is_match(ending))
}

impl<'a> Files<'a> {
    pub async fn new(cx: &'a Context, names: &[BString]) -> Result<Self> {
        let glob = |text: &[u8]| Glob::new(text, GlobOptions::default());
        let (mut directories, mut file_rules, mut skipped_directories) = ("read", Vec::new(), Vec::new());
        for given in &cx.args.flags {
            let value = given.value.as_ref().map_or(b"".as_bstr(), |value| value.as_bstr());
            match given.name {
                "r" | "R" => directories = "recurse",
                "d" => directories = choose("--directories", value, &["read", "recurse", "skip"])?,
                "include" | "exclude" => file_rules.push((glob(value), given.name == "include")),
                "exclude-from" => file_rules.extend(cx.read_all(value).await?.lines().map(|line| (glob(line), false))),
                "exclude-dir" => skipped_directories.push(glob(value.trim_end_with(|last| last == '/'))),
                _ => {}
            }
        }
        let is_implicit = names.is_empty() && directories == "recurse";
        let mut pending: Vec<_> = names.iter().rev().map(|name| (name.clone(), 0)).collect();
        pending.extend(names.is_empty().then(|| (if is_implicit { "." } else { "-" }.into(), 0)));
        Ok(Self { cx, pending, ancestors: Vec::new(), directories, file_rules, skipped_directories, is_implicit })
    }

    pub async fn report(&self, message: String) {
        if self.cx.args.has("s") { self.cx.set_status(2) } else { self.cx.fail(message).await }
    }

    /// The next file: its name, its reader, and whether it was found in a directory.
    pub async fn next(&mut self) -> Option<(BString, Reader, bool)> {
        loop {
            sandkeep_runtime::tick().await;
            let (name, depth) = self.pending.pop()?;
            if name == "-" && depth == 0 {
                let label = self.cx.args.value("label").map_or("(standard input)".into(), BString::from);
                return Some((label, self.cx.stdin(), false));
            }
            let failure = match self.cx.open(self.cx.path(&name)) {
                Ok(reader) if self.is_wanted(&name, depth) => return Some((name, reader, depth > 0)),
                Err(Errno::IsDirectory) if self.directories == "recurse" => self.enter(&name, depth).await.err(),
                Err(Errno::IsDirectory) if self.directories == "skip" => None,
                other => other.err(),
            };
            if let Some(errno) = failure {
                self.report(format!("{name}: {errno}")).await;
            }
            if failure == Some(Errno::IsDirectory) {
                return Some((name, Reader::new(Stream::null()), false));
            }
        }
    }

    /// The last rule that matches decides. If none does, the opposite of the first holds.
    fn is_wanted(&self, name: &[u8], depth: usize) -> bool {
        let last = self.file_rules.iter().rfind(|(glob, _)| matches(glob, name, depth));
        last.map_or(self.file_rules.first().is_none_or(|first| !first.1), |last| last.1)
    }

    async fn enter(&mut self, name: &BString, depth: usize) -> std::result::Result<(), Errno> {
        let (path, is_implicit) = (self.cx.path(name), self.is_implicit && depth == 0);
        if !is_implicit && self.skipped_directories.iter().any(|glob| matches(glob, name, depth)) {
            return Ok(());
        }
        let inode = fs::stat(&path)?.inode;
        self.ancestors.truncate(depth);
        if self.ancestors.contains(&inode) {
            self.cx.warn(format!("{name}: warning: recursive directory loop")).await;
            return Ok(());
        }
        self.ancestors.push(inode);
        let prefix = if is_implicit { Vec::new() } else { [name.trim_end_with(|last| last == '/'), b"/"].concat() };
        for entry in fs::read_dir(&path)?.into_iter().rev() {
            if entry.kind != FileKind::Symlink || self.cx.args.has("R") {
                self.pending.push(([&prefix, entry.name.as_bytes()].concat().into(), depth + 1));
            }
        }
        Ok(())
    }
}

//! Paths as text, and their canonical forms.

use sandkeep_runtime::fs::{self, FileKind};
use sandkeep_runtime::{Errno, tick};

const MAX_SYMLINKS: u32 = 40;

/// Without trailing slashes, unless it is all slashes.
pub fn trim_slashes(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" if !path.is_empty() => "/",
        trimmed => trimmed,
    }
}

pub fn base_name(path: &str) -> &str {
    match trim_slashes(path) {
        "/" => "/",
        trimmed => trimmed.rsplit('/').next().unwrap_or_default(),
    }
}

pub fn directory_name(path: &str) -> &str {
    trim_slashes(path).rfind('/').map_or(".", |slash| trim_slashes(&path[..=slash]))
}

pub fn join(directory: &str, name: &str) -> String {
    if directory.ends_with('/') { format!("{directory}{name}") } else { format!("{directory}/{name}") }
}

fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

/// The path's directories from the outermost on, and then the path itself.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let trimmed = trim_slashes(path);
    let parents = trimmed.match_indices('/').map(|(slash, _)| &trimmed[..slash]);
    parents.filter(|parent| !parent.is_empty() && !parent.ends_with('/')).chain([path])
}

/// Whether a canonical path is `directory` or lies under it.
pub fn is_within(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The way from one canonical path to another.
pub fn relative(from: &str, to: &str) -> String {
    let shared = names(from).zip(names(to)).take_while(|(left, right)| left == right).count();
    let way: Vec<_> = names(from).skip(shared).map(|_| "..").chain(names(to).skip(shared)).collect();
    if way.is_empty() { ".".into() } else { way.join("/") }
}

/// Which names of a path have to exist.
#[derive(Clone, Copy, PartialEq)]
pub enum MustExist {
    All,
    AllButLast,
    None,
}

/// Takes `.`, `..` and, if `follow` is set, symbolic links out of an absolute path.
pub async fn canonical(path: &str, must_exist: MustExist, follow: bool) -> Result<String, Errno> {
    if path.is_empty() {
        return Err(Errno::NotFound);
    }
    let mut pending: Vec<_> = names(path).rev().map(str::to_owned).collect();
    let (mut result, mut symlinks) = (String::new(), 0);
    while let Some(name) = pending.pop() {
        tick().await;
        if name == ".." {
            result.truncate(result.rfind('/').unwrap_or(0));
        }
        if name == "." || name == ".." {
            continue;
        }
        let parent_length = result.len();
        result.extend(["/", &name]);
        let last = pending.is_empty();
        let kind = if follow { fs::link_stat(&result) } else { fs::stat(&result) }.map(|metadata| metadata.kind);
        match kind {
            Ok(FileKind::Symlink) if symlinks < MAX_SYMLINKS => {
                symlinks += 1;
                let target = fs::read_link(&result)?;
                result.truncate(if target.starts_with('/') { 0 } else { parent_length });
                pending.extend(names(&target).rev().map(str::to_owned));
            }
            _ if must_exist == MustExist::None => {}
            Ok(FileKind::Symlink) => return Err(Errno::Loop),
            Ok(FileKind::File) if !last || path.ends_with('/') => return Err(Errno::NotDirectory),
            Err(Errno::NotFound) if (last || !follow) && must_exist == MustExist::AllButLast => {}
            kind => _ = kind?,
        }
    }
    Ok(if result.is_empty() { "/".into() } else { result })
}

//! Makes a folder answer only to the names that it lists.
//!
//! macOS and Windows open a file under many spellings: another case, another Unicode form, a trailing dot, a short name.
//! So do their folders when a Linux container mounts them. The overlay tells files apart by name, so each spelling would
//! be a file of its own, through which a script could read what had been removed or covered.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::Folder;

/// How many directories' names are remembered. A path passes through several, again and again.
const KEPT_LISTINGS: usize = 64;

/// What is known of how one folder spells its names.
#[derive(Debug, Default)]
pub(crate) struct Spellings {
    /// Found out from the first name that has a letter.
    ignores_case: OnceLock<bool>,
    /// Each directory with the sorted hashes of its names, the one last used first.
    listings: Mutex<VecDeque<(PathBuf, Vec<u64>)>>,
    hasher: RandomState,
}

/// Whether only its case could make a name stand for another.
fn is_plain(name: &str) -> bool {
    name.is_ascii() && !name.contains(['\\', ':', '~']) && !name.ends_with(['.', ' '])
}

impl Spellings {
    /// Given a path that `folder` has found, says that it is missing unless its last name is listed just so.
    pub fn check(&self, folder: &dyn Folder, path: &str) -> io::Result<()> {
        let (directory, name) = path.rsplit_once('/').unwrap_or((".", path));
        let is_certain = name.is_empty() || (is_plain(name) && !self.may_differ_in_case(folder, directory, name));
        if is_certain || self.is_listed(folder, Path::new(directory), name)? {
            Ok(())
        } else {
            Err(ErrorKind::NotFound.into())
        }
    }

    fn may_differ_in_case(&self, folder: &dyn Folder, directory: &str, name: &str) -> bool {
        let finds_other_case = || {
            let has_lower = name.bytes().any(|byte| byte.is_ascii_lowercase());
            let other = if has_lower { name.to_ascii_uppercase() } else { name.to_ascii_lowercase() };
            let found = folder.stat(Path::new(&format!("{directory}/{other}")));
            !found.is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        name.bytes().any(|byte| byte.is_ascii_alphabetic()) && *self.ignores_case.get_or_init(finds_other_case)
    }

    fn is_listed(&self, folder: &dyn Folder, directory: &Path, name: &str) -> io::Result<bool> {
        let has_name = |hashes: &Vec<u64>| hashes.binary_search(&self.hasher.hash_one(name)).is_ok();
        let listings = || self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = {
            let mut listings = listings();
            listings.iter().position(|(path, _)| path == directory).and_then(|index| listings.remove(index))
        };
        // A name that is not remembered may be newer than the listing.
        let hashes = match kept.map(|(_, hashes)| hashes).filter(has_name) {
            Some(hashes) => hashes,
            None => {
                let mut hashes: Vec<_> =
                    folder.list(directory)?.iter().map(|entry| self.hasher.hash_one(entry.name.as_str())).collect();
                hashes.sort_unstable();
                hashes
            }
        };
        let is_listed = has_name(&hashes);
        let mut listings = listings();
        listings.push_front((directory.into(), hashes));
        listings.truncate(KEPT_LISTINGS);
        Ok(is_listed)
    }
}

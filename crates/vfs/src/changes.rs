//! How the files under a mount differ from their source. Only what has been touched is looked at.

use std::collections::BTreeSet;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FileKind;

use crate::overlay::Origin;
use crate::resolve::{Place, end};
use crate::rules::names;
use crate::tree::Body;
use crate::{Actor, Outside, Session, Vfs};

/// How much of two files is compared at a time.
const COMPARED_BYTES: usize = 1 << 20;

/// Why files could not be compared with their source.
#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    /// The folder is neither in a mount nor above one.
    #[error("nothing is mounted at, above or under it")]
    NotMounted,
    /// The file at this path could not be read.
    #[error("{0}: {1}")]
    Unreadable(String, Errno),
    /// The patch would pass this many bytes.
    #[error("the patch would be larger than {0} bytes")]
    TooLarge(u64),
    /// The patch would undo what somebody else has done to the files at these paths.
    #[error("the patch would undo changes that were made outside the sandbox")]
    ChangedByAnother(Vec<String>),
}

/// What git knows of a file besides its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Plain,
    Executable,
    Symlink,
}

/// A file or a symbolic link, as the source or the sandbox has it.
#[derive(Debug)]
pub(crate) struct Version {
    pub place: Place,
    pub mode: Mode,
    pub size: u64,
}

/// A file that differs from its source.
#[derive(Debug)]
pub struct Change {
    /// Its path, from the folder that was asked about.
    pub path: String,
    pub(crate) before: Option<Version>,
    pub(crate) after: Option<Version>,
}

impl Change {
    /// `added`, `changed` or `removed`.
    pub fn kind(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        }
    }
}

/// What the source and the sandbox have at one path.
struct Pair {
    path: String,
    before: Option<Place>,
    after: Option<Place>,
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

fn directory(place: &Option<Place>) -> Option<&Place> {
    place.as_ref().filter(|place| place.kind() == FileKind::Directory)
}

impl Session<'_> {
    /// Goes down from a place by these names, and follows no link.
    fn descend(&mut self, from: &Place, location: &[&str]) -> Result<Option<Place>, Errno> {
        let mut place = Some(from.clone());
        for name in location {
            place = match directory(&place) {
                Some(parent) => self.look_up(parent, name)?,
                None => None,
            };
        }
        Ok(place)
    }

    /// The pair at `location`, which is at or under `mount`.
    fn pair_at(&mut self, mount: &str, location: &[&str], path: String) -> Result<Pair, Errno> {
        let origin = Origin { mount: mount.into(), path: "".into() };
        let source = Place::Mounted(origin.clone(), self.stat_mounted(&origin)?);
        let before = self.descend(&source, &location[names(mount).len()..])?;
        Ok(Pair { path, before, after: self.descend(end(&[]), location)? })
    }

    /// Whether the sandbox still shows the source's own file or folder at `after`.
    fn shows_source(&self, before: &Place, after: &Place) -> Result<bool, Errno> {
        let (Some(source), Some(shown)) = (self.origin(before)?, self.origin(after)?) else { return Ok(false) };
        Ok(source.mount == shown.mount && source.path == shown.path)
    }

    /// The names in a pair of directories under which the two may differ.
    fn names_to_compare(&mut self, pair: &Pair) -> Result<BTreeSet<String>, Errno> {
        let (before, after) = (directory(&pair.before), directory(&pair.after));
        if let (Some(before), Some(after)) = (before, after)
            && self.shows_source(before, after)?
        {
            let touched = after.id().into_iter().flat_map(|id| self.vfs.tree.children(id));
            return Ok(touched.map(|(name, _)| name.to_owned()).collect());
        }
        // A moved folder looks empty once a patch has moved it in the source too. That must not read as a removal.
        if let Some(after) = after.filter(|_| before.is_some())
            && let Some(origin) = self.origin(after)?
        {
            self.stat_mounted(&origin)?;
        }
        let mut all = BTreeSet::new();
        for place in [before, after].into_iter().flatten() {
            all.extend(self.list(place)?.into_iter().map(|entry| entry.name));
        }
        Ok(all)
    }

    fn version(&mut self, place: &Option<Place>) -> Result<Option<Version>, Errno> {
        let Some(place) = place.as_ref().filter(|place| place.kind() != FileKind::Directory) else { return Ok(None) };
        let metadata = self.describe(place)?;
        let mode = match metadata.kind {
            FileKind::Symlink => Mode::Symlink,
            _ if metadata.mode & 0o100 != 0 => Mode::Executable,
            _ => Mode::Plain,
        };
        Ok(Some(Version { place: place.clone(), mode, size: metadata.size }))
    }

    fn read_version(&mut self, version: &Version, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        if let Some(origin) = self.origin(&version.place)? {
            return self.read_mounted(&origin, offset, buffer);
        }
        match &self.vfs.tree.inode(version.place.id().ok_or(Errno::Io)?)?.body {
            Body::File(content) => Ok(content.read(offset, buffer)),
            _ => Err(Errno::Io),
        }
    }

    /// The bytes of a file, or the target of a link.
    pub(crate) fn content(&mut self, version: &Version) -> Result<Vec<u8>, Errno> {
        if version.mode == Mode::Symlink {
            let exact = self.origin(&version.place)?.and_then(|at| self.outside.exact_link(&at.mount, &at.path));
            return exact.map_or_else(|| self.link_target(&version.place), Ok).map(String::into_bytes);
        }
        // A source's size can be out of date, so the file is read to its end.
        let mut bytes = Vec::new();
        loop {
            let (start, wanted) = (bytes.len(), (version.size as usize + 1).max(bytes.len()));
            bytes.resize(start + wanted, 0);
            let length = self.read_version(version, start as u64, &mut bytes[start..])?;
            bytes.truncate(start + length);
            if length < wanted {
                return Ok(bytes);
            }
        }
    }

    fn are_alike(&mut self, before: &Version, after: &Version) -> Result<bool, Errno> {
        if before.mode != after.mode || before.size != after.size {
            return Ok(false);
        }
        if self.shows_source(&before.place, &after.place)? {
            return Ok(true);
        }
        if before.mode == Mode::Symlink {
            return Ok(self.link_target(&before.place)? == self.link_target(&after.place)?);
        }
        let length = before.size.min(COMPARED_BYTES as u64) as usize;
        let (mut old, mut new) = (vec![0; length], vec![0; length]);
        for offset in (0..before.size).step_by(COMPARED_BYTES) {
            let old_length = self.read_version(before, offset, &mut old)?;
            let new_length = self.read_version(after, offset, &mut new)?;
            if old[..old_length] != new[..new_length] {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Gives the change at a pair's own path, and adds the pairs beneath it to `pending`.
    fn compare(&mut self, pair: &Pair, pending: &mut Vec<Pair>) -> Result<Option<Change>, Errno> {
        for name in self.names_to_compare(pair)? {
            let mut child = |place| directory(place).map_or(Ok(None), |parent| self.look_up(parent, &name));
            let (before, after) = (child(&pair.before)?, child(&pair.after)?);
            let origin = after.as_ref().map(|place| self.origin(place)).transpose()?.flatten();
            // A mount inside this one is compared with its own source.
            if !origin.is_some_and(|origin| origin.path.is_empty() && self.is_mounted(&origin)) {
                pending.push(Pair { path: join(&pair.path, &name), before, after });
            }
        }
        let (before, after) = (self.version(&pair.before)?, self.version(&pair.after)?);
        let is_alike = match (&before, &after) {
            (Some(before), Some(after)) => self.are_alike(before, after)?,
            (before, after) => before.is_none() && after.is_none(),
        };
        Ok((!is_alike).then(|| Change { path: pair.path.clone(), before, after }))
    }

    fn is_mounted(&self, origin: &Origin) -> bool {
        self.vfs.options.mounts.iter().any(|mount| **mount == *origin.mount)
    }

    /// The pairs from which a comparison of `folder` starts: its own, and that of each mount under it.
    fn first_pairs(&mut self, folder: &str) -> Result<Vec<Pair>, CompareError> {
        let (options, location) = (self.vfs.options.clone(), names(folder));
        let unreadable = |errno| CompareError::Unreadable(folder.into(), errno);
        let mut pairs = Vec::new();
        if let Some(mount) = options.mount_around(&location) {
            let pair = self.pair_at(mount, &location, String::new()).map_err(unreadable)?;
            let places = || [&pair.before, &pair.after].into_iter().flatten();
            if places().next().is_none() {
                return Err(unreadable(Errno::NotFound));
            }
            if places().any(|place| place.kind() != FileKind::Directory) {
                return Err(unreadable(Errno::NotDirectory));
            }
            pairs.push(pair);
        }
        for mount in &options.mounts {
            let inner = names(mount);
            if let Some(rest) = inner.strip_prefix(&location[..]).filter(|rest| !rest.is_empty()) {
                pairs.push(self.pair_at(mount, &inner, rest.join("/")).map_err(unreadable)?);
            }
        }
        if pairs.is_empty() { Err(CompareError::NotMounted) } else { Ok(pairs) }
    }

    pub(crate) fn changes(&mut self, folder: &str) -> Result<Vec<Change>, CompareError> {
        let (mut pending, mut changes) = (self.first_pairs(folder)?, Vec::new());
        while let Some(pair) = pending.pop() {
            let change = self.compare(&pair, &mut pending);
            changes.extend(change.map_err(|errno| CompareError::Unreadable(pair.path, errno))?);
        }
        changes.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(changes)
    }
}

impl Vfs {
    /// A session that only looks, and so has nothing to undo.
    pub(crate) fn looking<'a>(&'a mut self, outside: &'a mut dyn Outside) -> Session<'a> {
        Session { vfs: self, outside, actor: Actor::Owner, ceiling: 0, now_ms: None }
    }

    /// The mounted files under `folder` that differ from their source in bytes, in kind, or in whether their owner
    /// may execute them. They are sorted by path.
    pub fn changes(&mut self, folder: &str, outside: &mut dyn Outside) -> Result<Vec<Change>, CompareError> {
        self.looking(outside).changes(folder)
    }
}

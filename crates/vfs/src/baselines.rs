//! Which version of a host's file the sandbox's own goes back to, so that a patch undoes nobody else's edit.
//!
//! Nothing here is ever shown to a script. So it looks at folders with [`Outside::peek`], which no journal hears of.

use std::sync::Arc;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FileKind, Metadata};
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::content::Content;
use crate::held::Held;
use crate::overlay::Origin;
use crate::resolve::{Place, Step, end, path_of};
use crate::rules::names;
use crate::shared_map::SharedMap;
use crate::tree::{Body, Entry};
use crate::{MountRequest, MountResponse, Outside, Session};

/// A longer file is known by its start and its length, so that replacing or removing it stays quick.
const DIGESTED_BYTES: usize = 16 << 20;

/// With this many baselines, a file that is only removed is known by its length, so that removing a tree does not read it.
const MANY_BASELINES: usize = 1000;

const PIECE_BYTES: usize = 256 << 10;

/// About what a baseline takes beside its path.
const BASELINE_BYTES: u64 = 96;

/// What the host had at a path when the sandbox last agreed with it. It is stored, so no name may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Baseline {
    /// A file.
    File {
        /// Its length.
        size: u64,
        /// When it last changed. This only spares reading it again: another checkout has other times.
        modified_ms: i64,
        /// The SHA-1 of its first bytes, if they were read.
        #[serde(with = "serde_bytes")]
        digest: Option<[u8; 20]>,
    },
    /// A folder that was moved or removed in one step, with whatever it holds.
    Folder,
}

impl Baseline {
    /// Whether it has the digest of the file that has this length and time.
    fn has_digest_of(self, file_size: u64, file_modified_ms: i64) -> bool {
        matches!(self, Self::File { size, modified_ms, digest: Some(_) } if (size, modified_ms) == (file_size, file_modified_ms))
    }
}

/// Baselines by their paths in the sandbox. Only what the host has gets one, so a script cannot make them without end.
#[derive(Clone, Debug, Default)]
pub struct Baselines {
    by_path: SharedMap<Arc<str>, (Baseline, Held)>,
    count: usize,
}

impl Baselines {
    /// For files whose history is unknown, which are all taken to go back to what the host has now.
    pub fn unknown() -> Self {
        let mut baselines = Self::default();
        baselines.set("", Baseline::Folder);
        baselines
    }

    fn get(&self, path: &str) -> Option<Baseline> {
        self.by_path.get(|key| (**key).cmp(path)).map(|(baseline, _)| *baseline)
    }

    pub fn set(&mut self, path: &str, baseline: Baseline) {
        let held = Held::new(BASELINE_BYTES + path.len() as u64);
        self.count += usize::from(self.by_path.set(path.into(), Some((baseline, held))).is_none());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Baseline)> {
        self.by_path.iter().map(|(path, (baseline, _))| (&**path, *baseline))
    }
}

fn key_of(origin: &Origin) -> String {
    format!("{}/{}", origin.mount, origin.path)
}

fn digest_of<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> [u8; 20] {
    let (mut hash, mut left) = (Sha1::new(), DIGESTED_BYTES);
    for piece in pieces {
        let taken = piece.len().min(left);
        hash.update(&piece[..taken]);
        left -= taken;
    }
    hash.finalize().into()
}

fn peek_at(outside: &mut dyn Outside, origin: &Origin) -> Option<Metadata> {
    match outside.peek(&origin.mount, &origin.path, MountRequest::Stat)? {
        MountResponse::Metadata(metadata) => Some(metadata),
        _ => None,
    }
}

fn digest_on_host(outside: &mut dyn Outside, origin: &Origin, size: u64) -> Option<[u8; 20]> {
    let (mut hash, digested) = (Sha1::new(), size.min(DIGESTED_BYTES as u64));
    for offset in (0..digested).step_by(PIECE_BYTES) {
        let request = MountRequest::Read { offset, length: (digested - offset).min(PIECE_BYTES as u64) as u32 };
        let MountResponse::Bytes(bytes) = outside.peek(&origin.mount, &origin.path, request)? else { return None };
        hash.update(bytes);
    }
    Some(hash.finalize().into())
}

/// Takes the host's file as the baseline, unless the sandbox has its `own` content, and that differs.
fn note_version(baselines: &mut Baselines, outside: &mut dyn Outside, origin: &Origin, own: Option<&Content>) {
    let Some(Metadata { kind: FileKind::File, size, modified_ms, .. }) = peek_at(outside, origin) else { return };
    let key = key_of(origin);
    let is_noted = baselines.get(&key).is_some_and(|baseline| baseline.has_digest_of(size, modified_ms));
    if is_noted || own.is_some_and(|own| own.len() != size) {
        return;
    }
    let Some(digest) = digest_on_host(outside, origin, size) else { return };
    if own.is_none_or(|own| digest_of(own.pieces()) == digest) {
        baselines.set(&key, Baseline::File { size, modified_ms, digest: Some(digest) });
    }
}

impl Session<'_> {
    /// The place on the host that a patch would change for the entry at the end of these steps.
    fn patched_place(&self, steps: &[Step]) -> Option<Origin> {
        if self.vfs.options.mounts.is_empty() {
            return None;
        }
        let path = path_of(steps);
        let location = names(&path);
        let mount = self.vfs.options.mount_around(&location)?;
        Some(Origin { mount: mount.into(), path: location[names(mount).len()..].join("/").into() })
    }

    fn note_file(&mut self, place: &Place, patched: Option<Origin>) -> Result<(), Errno> {
        if let Some(origin) = self.origin(place)? {
            note_version(&mut self.vfs.baselines, self.outside, &origin, None);
        } else if let (Some(patched), Some(id)) = (patched, place.id())
            && let Body::File(content) = &self.vfs.tree.inode(id)?.body
        {
            // They agree once a patch has been applied.
            note_version(&mut self.vfs.baselines, self.outside, &patched, Some(content));
        }
        Ok(())
    }

    /// Call this before the file at the end of these steps is changed or replaced. Anything else there is ignored.
    pub fn note_baseline(&mut self, steps: &[Step]) -> Result<(), Errno> {
        if end(steps).kind() == FileKind::File { self.note_file(end(steps), self.patched_place(steps)) } else { Ok(()) }
    }

    /// Like [`Self::note_baseline`], before the file loses its name.
    pub fn note_removal(&mut self, steps: &[Step]) -> Result<(), Errno> {
        match end(steps) {
            &Place::Mounted(ref origin, Metadata { kind: FileKind::File, size, modified_ms, .. })
                if self.vfs.baselines.count >= MANY_BASELINES && peek_at(self.outside, origin).is_some() =>
            {
                self.vfs.baselines.set(&key_of(origin), Baseline::File { size, modified_ms, digest: None });
                Ok(())
            }
            _ => self.note_baseline(steps),
        }
    }

    /// Call this before a folder is moved or removed with all that it holds. Anything else there is ignored.
    pub fn note_whole_folder(&mut self, steps: &[Step]) -> Result<(), Errno> {
        let Some(patched) = self.patched_place(steps).filter(|_| end(steps).kind() == FileKind::Directory) else {
            return Ok(());
        };
        if !peek_at(self.outside, &patched).is_some_and(|metadata| metadata.kind == FileKind::Directory) {
            return Ok(());
        }
        self.vfs.baselines.set(&key_of(&patched), Baseline::Folder);
        let mut pending = Vec::from_iter(end(steps).id().map(|id| (Place::Node(id, FileKind::Directory), patched)));
        while let Some((place, patched)) = pending.pop() {
            for (name, entry) in place.id().into_iter().flat_map(|id| self.vfs.tree.children(id)) {
                if let Entry::Node(id, kind) = entry {
                    pending.push((Place::Node(id, kind), patched.child(name)));
                }
            }
            if place.kind() == FileKind::File {
                self.note_file(&place, Some(patched))?;
            }
        }
        Ok(())
    }

    /// Whether the host's file, which has these bytes now, was made or changed without the sandbox knowing.
    pub fn is_changed_by_another(&mut self, origin: &Origin, bytes: &[u8]) -> bool {
        let key = key_of(origin);
        if let Some(Baseline::File { size, digest, .. }) = self.vfs.baselines.get(&key) {
            return size != bytes.len() as u64 || digest.is_some_and(|digest| digest != digest_of([bytes]));
        }
        let mut folders = key.match_indices('/').map(|(length, _)| self.vfs.baselines.get(&key[..length]));
        // A source has no baselines.
        !folders.any(|baseline| baseline == Some(Baseline::Folder)) && peek_at(self.outside, origin).is_some()
    }
}

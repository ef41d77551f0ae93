//! The files that the host itself leaves in `/tmp`: long outputs, and returned images. Only the latest are kept.

use std::cmp::Reverse;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FileKind, FsRequest, FsResponse};
use sandkeep_vfs::{Actor, Vfs};

use crate::door::Door;
use crate::run::Run;

const FOLDER: &str = "/tmp";
pub(crate) const OUTPUT_PREFIX: &str = "/tmp/sandkeep-output-";
pub(crate) const IMAGE_PREFIX: &str = "/tmp/sandkeep-image-";

/// How many files of earlier runs stay when a run adds one, and how much they may hold.
const MAX_OLD_FILES: usize = 7;
const MAX_OLD_BYTES: u64 = 16 << 20;

/// They also take no more than one part in this many of the storage.
const STORAGE_PARTS: u64 = 8;

/// Writes a file, after removing the oldest of earlier runs.
pub(crate) fn store(run: &Run, files: &mut Vfs, door: &mut Door, path: &str, content: &[u8]) -> Result<(), Errno> {
    // A stored run of the first edition may go on to read any of them.
    if run.edition > 1 {
        remove_oldest(run, files, door);
    }
    files.put(path, content, door)
}

fn remove_oldest(run: &Run, files: &mut Vfs, door: &mut Door) {
    let Ok(FsResponse::Entries(entries)) = files.apply(Actor::Owner, FsRequest::ReadDir(FOLDER), door) else { return };
    let mut old = Vec::new();
    for entry in entries.into_iter().filter(|entry| entry.kind == FileKind::File) {
        let path = format!("{FOLDER}/{}", entry.name);
        if (path.starts_with(OUTPUT_PREFIX) || path.starts_with(IMAGE_PREFIX))
            && run.attachments.iter().all(|attachment| attachment.path != path)
            && let Ok(FsResponse::Metadata(metadata)) = files.apply(Actor::Owner, FsRequest::Stat(&path), door)
        {
            old.push((path, metadata));
        }
    }
    // Within a millisecond, the longer name or else the later one has the higher number.
    old.sort_by_cached_key(|(path, metadata)| Reverse((metadata.modified_ms, path.len(), path.clone())));
    let (mut count, mut room) = (0, MAX_OLD_BYTES.min(files.options().storage_bytes / STORAGE_PARTS));
    for (path, metadata) in old {
        if count < MAX_OLD_FILES && metadata.size <= room {
            (count, room) = (count + 1, room - metadata.size);
        } else {
            _ = files.apply(Actor::Owner, FsRequest::RemoveFile(&path), door);
        }
    }
}

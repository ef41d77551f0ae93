//! What must hold of any filesystem, however it came about.

use std::collections::BTreeMap;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FileKind, FsRequest, FsResponse, Metadata};
use sandkeep_vfs::stored::StoredFiles;
use sandkeep_vfs::{Actor, Chunk, MountRequest, MountResponse, Outside, Vfs};

/// An outside with a clock that stands still, and no mounted folder.
pub struct Clock;

impl Outside for Clock {
    fn now_ms(&mut self) -> i64 {
        0
    }

    fn mounted(&mut self, _: &str, _: &str, _: MountRequest) -> Result<MountResponse, Errno> {
        Err(Errno::NotFound)
    }
}

/// The stored form, which is equal exactly for equal filesystems.
pub fn stored(files: &Vfs) -> Vec<u8> {
    postcard::to_stdvec(&files.store(|_, chunks| chunks.to_vec())).expect("a filesystem can be stored")
}

/// Reads what [`stored`] gave.
pub fn load(bytes: &[u8]) -> Option<Vfs> {
    postcard::from_bytes::<StoredFiles<Vec<Chunk>>>(bytes).ok()?.load(|_, chunks| Ok(chunks)).ok()
}

/// Loading counts the quota from nothing, so it shows any drift in the running count.
pub fn check_reload(files: &Vfs, bytes: &[u8]) {
    let loaded = load(bytes).expect("what was stored loads");
    assert_eq!(loaded.used_bytes(), files.used_bytes(), "the quota's count has drifted");
    assert!(stored(&loaded) == bytes, "loading changed the filesystem");
}

/// The attributes and the content or target of every path that `wanted` lets through, as the owner sees them.
pub fn view(
    files: &Vfs,
    outside: &mut dyn Outside,
    wanted: impl Fn(&str) -> bool,
) -> BTreeMap<String, (Metadata, Vec<u8>)> {
    let (mut files, mut seen, mut pending) = (files.clone(), BTreeMap::new(), vec!["/".to_owned()]);
    while let Some(path) = pending.pop() {
        let mut ask = |request| files.apply(Actor::Owner, request, outside).ok();
        let found = if wanted(&path) { ask(FsRequest::LinkStat(&path)) } else { None };
        let Some(FsResponse::Metadata(metadata)) = found else { continue };
        let content = match metadata.kind {
            FileKind::File => files.read_file(&path, outside).unwrap_or_default(),
            FileKind::Symlink => format!("{:?}", ask(FsRequest::ReadLink(&path))).into_bytes(),
            FileKind::Directory => {
                let Some(FsResponse::Entries(entries)) = ask(FsRequest::ReadDir(&path)) else { continue };
                pending.extend(entries.iter().map(|entry| format!("{}/{}", path.trim_end_matches('/'), entry.name)));
                entries.iter().flat_map(|entry| entry.name.bytes().chain([0])).collect()
            }
        };
        // A script may remove a file's other name, where that one is writable.
        seen.insert(path, (Metadata { links: 0, ..metadata }, content));
    }
    seen
}

//! Mounts of a folder that finds its files as Windows does.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FsRequest::RemoveFile;
use sandkeep_protocol::fs::{DirEntry, FileKind};
use sandkeep_vfs::{Folder, FolderStat, HostFolders, Vfs};

use crate::{Sandbox, World, options};

const FILES: [&str; 4] = [".env", "é", "1", "sub/Makefile"];

static LISTINGS: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug)]
struct Lenient;

impl Folder for Lenient {
    fn roots(&self) -> &[PathBuf] {
        &[]
    }

    fn stat(&self, path: &Path) -> io::Result<FolderStat> {
        let path = path.to_str().unwrap().to_lowercase().replace('\\', "/").replace("e\u{301}", "é");
        let kind = match path.trim_start_matches("./").trim_end_matches(['.', ' ']) {
            "" | "sub" => FileKind::Directory,
            path if FILES.iter().any(|file| file.to_lowercase() == path) => FileKind::File,
            _ => return Err(ErrorKind::NotFound.into()),
        };
        Ok(FolderStat { kind, size: 1, mode: None, modified_ms: 0 })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<DirEntry>> {
        LISTINGS.fetch_add(1, SeqCst);
        let names: &[&str] = if path == Path::new("sub") { &["Makefile"] } else { &[".env", "é", "1", "sub"] };
        let entry = |name: &&str| Ok(DirEntry { name: (*name).into(), kind: self.stat(&path.join(name))?.kind });
        names.iter().map(entry).collect()
    }

    fn link_text(&self, _: &Path) -> io::Result<PathBuf> {
        Err(ErrorKind::InvalidInput.into())
    }

    fn read(&self, _: &Path, offset: u64, length: u32) -> io::Result<Vec<u8>> {
        Ok(if offset == 0 && length > 0 { b"x".into() } else { Vec::new() })
    }
}

#[test]
fn a_removed_file_has_no_other_name() {
    let mut world = World(HostFolders::open(&[("/data".into(), PathBuf::new())], |_| Ok(Box::new(Lenient))).unwrap());
    let mut sandbox = Sandbox { vfs: Vfs::new(options(10_000, &["/"], &["/data"]), &mut world).unwrap(), world };
    for path in FILES.map(|file| format!("/data/{file}")) {
        assert_eq!(sandbox.text(&path), Ok("x".into()), "{path}");
        sandbox.must(RemoveFile(&path));
    }
    assert_eq!(LISTINGS.load(SeqCst), 2, "each directory is listed once");
    for name in [".env", ".ENV", ".env.", "1 ", "É", "e\u{301}", "sub/makefile", "SUB/Makefile", "sub\\Makefile"] {
        assert_eq!(sandbox.text(&format!("/data/{name}")), Err(Errno::NotFound), "{name}");
    }
}

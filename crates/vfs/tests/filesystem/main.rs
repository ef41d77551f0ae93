//! The filesystem, through its public interface.

mod model;
#[cfg(unix)]
mod mounts;
mod posix;
mod rules;
mod spellings;
mod stored;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{FsRequest, FsResponse, Handle, Metadata, OpenOptions};
use sandkeep_vfs::stored::StoredFiles;
use sandkeep_vfs::{Actor, Chunk, HostFolders, MountRequest, MountResponse, Options, Outside, Vfs};

#[derive(Clone, Default)]
struct World(HostFolders);

impl Outside for World {
    fn now_ms(&mut self) -> i64 {
        1000
    }

    fn mounted(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        self.0.serve(mount, path, request)
    }
}

#[derive(Clone)]
struct Sandbox {
    vfs: Vfs,
    world: World,
}

fn options(storage_bytes: u64, writable: &[&str], mounts: &[&str]) -> Options {
    let owned = |paths: &[&str]| paths.iter().map(|path| path.to_string()).collect();
    Options { storage_bytes, writable: owned(writable), mounts: owned(mounts) }
}

fn save(vfs: &Vfs) -> Vec<u8> {
    postcard::to_stdvec(&vfs.store(|_, chunks| chunks.to_vec())).unwrap()
}

fn load(bytes: &[u8]) -> Option<Vfs> {
    postcard::from_bytes::<StoredFiles<Vec<Chunk>>>(bytes).ok()?.load(|_, chunks| Ok(chunks)).ok()
}

impl Sandbox {
    fn new(storage_bytes: u64, writable: &[&str]) -> Self {
        let mut world = World::default();
        Self { vfs: Vfs::new(options(storage_bytes, writable, &[]), &mut world).unwrap(), world }
    }

    fn ask(&mut self, request: FsRequest) -> Result<FsResponse, Errno> {
        self.vfs.apply(Actor::Script, request, &mut self.world)
    }

    #[track_caller]
    fn must(&mut self, request: FsRequest) {
        self.ask(request).unwrap();
    }

    #[track_caller]
    fn refuses(&mut self, errno: Errno, requests: &[FsRequest]) {
        let before = save(&self.vfs);
        for request in requests {
            assert_eq!(self.ask(*request), Err(errno), "{request:?}");
            assert!(before == save(&self.vfs), "{request:?} changed something");
        }
    }

    fn put(&mut self, path: &str, content: &str) {
        self.vfs.put(path, content.as_bytes(), &mut self.world).unwrap();
    }

    fn text(&mut self, path: &str) -> Result<String, Errno> {
        self.vfs.read_file(path, &mut self.world).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    fn open(&mut self, path: &str, options: OpenOptions) -> Handle {
        let Ok(FsResponse::Handle(handle)) = self.ask(FsRequest::Open(path, options)) else { panic!("open {path}") };
        handle
    }

    fn write(&mut self, handle: Handle, offset: u64, data: &[u8]) -> Result<(), Errno> {
        self.vfs.write(handle, offset, data, &mut self.world)
    }

    fn read(&mut self, handle: Handle, offset: u64, length: usize) -> Vec<u8> {
        let mut buffer = vec![0; length];
        let length = self.vfs.read(handle, offset, &mut buffer, &mut self.world).unwrap();
        buffer[..length].to_vec()
    }

    fn stat(&mut self, path: &str) -> Metadata {
        let Ok(FsResponse::Metadata(metadata)) = self.ask(FsRequest::Stat(path)) else { panic!("stat {path}") };
        metadata
    }

    fn list(&mut self, path: &str) -> Vec<String> {
        let Ok(FsResponse::Entries(entries)) = self.ask(FsRequest::ReadDir(path)) else { panic!("list {path}") };
        entries.into_iter().map(|entry| entry.name).collect()
    }
}

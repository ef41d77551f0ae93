use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FsRequest::*;
use sandkeep_protocol::fs::{APPEND, OpenOptions};
use sandkeep_vfs::{HostFolders, MountRequest, Vfs, open_system_folder};

use crate::{Sandbox, World, options};

/// A temporary folder with `secret`, and `shared`, which is mounted at `/data`.
struct Host(PathBuf);

impl Host {
    fn new(test: &str, writable: &[&str]) -> (Self, Sandbox) {
        let host = Self(std::env::temp_dir().join(format!("sandkeep-{test}-{}", std::process::id())));
        fs::create_dir_all(host.path("shared/d")).unwrap();
        for (path, content) in [("secret", "secret"), ("shared/a", "one"), ("shared/d/b", "two")] {
            fs::write(host.path(path), content).unwrap();
        }
        let mut world = World(HostFolders::open(&[("/data".into(), host.path("shared"))], open_system_folder).unwrap());
        (host, Sandbox { vfs: Vfs::new(options(10_000, writable, &["/data"]), &mut world).unwrap(), world })
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

#[test]
fn changes_stay_in_the_overlay() {
    let (host, mut sandbox) = Host::new("overlay", &["/"]);
    let handle = sandbox.open("/data/a", OpenOptions::UPDATE);
    sandbox.write(handle, APPEND, b"!").unwrap();
    sandbox.refuses(Errno::NotEmpty, &[RemoveDir("/data/d")]);
    sandbox.must(Rename("/data/d", "/moved"));
    sandbox.must(MakeDir("/data/d"));
    sandbox.vfs = crate::load(&crate::save(&sandbox.vfs)).unwrap();
    assert_eq!((sandbox.text("/data/a"), sandbox.text("/moved/b")), (Ok("one!".into()), Ok("two".into())));
    assert!(sandbox.list("/data/d").is_empty());
    [RemoveFile("/moved/b"), RemoveDir("/moved"), RemoveFile("/data/a")]
        .into_iter()
        .for_each(|request| sandbox.must(request));
    assert_eq!(sandbox.list("/data"), ["d"]);
    assert_eq!(fs::read(host.path("shared/a")).unwrap(), b"one");
    assert!(host.path("shared/d/b").exists());
    sandbox.refuses(Errno::Busy, &[Rename("/data", "/elsewhere")]);
}

#[test]
fn content_is_live_and_free_until_changed() {
    let (host, mut sandbox) = Host::new("lazy", &["/data"]);
    let used = sandbox.vfs.used_bytes();
    fs::write(host.path("shared/big"), vec![7; 3 << 20]).unwrap();
    let reader = sandbox.open("/data/big", OpenOptions::READ);
    assert_eq!((sandbox.read(reader, 1, 4 << 20).len(), sandbox.vfs.used_bytes()), ((3 << 20) - 1, used));
    sandbox.must(Rename("/data/big", "/data/d/big"));
    let writer = sandbox.open("/data/d/big", OpenOptions::UPDATE);
    assert_eq!(sandbox.write(writer, 0, b"x"), Err(Errno::NoSpace));
    fs::write(host.path("shared/big"), "small").unwrap();
    assert_eq!((sandbox.read(reader, 1 << 20, 9), sandbox.stat("/data/d/big").size), (vec![], 5));
    sandbox.vfs.set_options(options(10_000, &[], &[]), &mut sandbox.world).unwrap();
    assert_eq!(sandbox.text("/data/a"), Err(Errno::NotFound));
}

#[test]
fn nothing_leads_out() {
    let (host, mut sandbox) = Host::new("escape", &[]);
    let links = [
        ("in", "../a".into()),
        ("whole", host.path("shared/a")),
        ("out", "../../secret".into()),
        ("root", host.0.clone()),
    ];
    links.iter().for_each(|(name, target)| symlink(target, host.path("shared/d").join(name)).unwrap());
    assert_eq!((sandbox.text("/data/d/in"), sandbox.text("/data/d/whole")), (Ok("one".into()), Ok("one".into())));
    let requests = [Stat("/data/d/out"), ReadLink("/data/d/out"), ReadDir("/data/d/root"), Stat("/data/d/root/secret")];
    sandbox.refuses(Errno::AccessDenied, &requests);
    sandbox.refuses(Errno::AccessDenied, &[WriteFile("/data/a", b""), RemoveFile("/data/a")]);
    sandbox.refuses(Errno::NotFound, &[Stat("/data/../secret")]);
    for path in ["../secret", "d/root/secret", "d/out", host.path("secret").to_str().unwrap()] {
        let read = MountRequest::Read { offset: 0, length: 9 };
        assert_eq!(sandbox.world.0.serve("/data", path, read), Err(Errno::AccessDenied), "{path}");
    }
}

#[test]
fn a_fifo_is_refused_and_does_not_block() {
    let (host, mut sandbox) = Host::new("fifo", &["/"]);
    assert!(std::process::Command::new("mkfifo").arg(host.path("shared/fifo")).status().unwrap().success());
    sandbox.refuses(
        Errno::AccessDenied,
        &[Open("/data/fifo", OpenOptions::READ), Open("/data/fifo", OpenOptions::UPDATE)],
    );
    assert_eq!(sandbox.list("/data"), ["a", "d", "fifo"]);
}

#[test]
fn a_missing_folder_is_named() {
    let error = HostFolders::open(&[("/data".into(), "no-such-folder".into())], open_system_folder).unwrap_err();
    assert!(error.to_string().contains("no-such-folder at /data"));
}

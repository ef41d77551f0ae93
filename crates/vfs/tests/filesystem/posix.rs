use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FsRequest::*;
use sandkeep_protocol::fs::{APPEND, FsResponse, OpenOptions};
use sandkeep_protocol::rewrites::Rewrites;
use sandkeep_vfs::ENTRY_BYTES;

use crate::Sandbox;

fn sample() -> Sandbox {
    let mut sandbox = Sandbox::new(1 << 30, &["/"]);
    sandbox.put("/d/sub/x", "x");
    sandbox.put("/f", "file");
    for request in
        [MakeDir("/empty"), Symlink("d/sub", "/link"), Symlink("gone", "/dangling"), Symlink("loop", "/loop")]
    {
        sandbox.must(request);
    }
    sandbox
}

#[test]
fn errors_are_those_of_linux() {
    let (long_name, long_path) = (format!("/{}", "n".repeat(256)), "/".repeat(4097));
    let mut sandbox = sample();
    sandbox.refuses(
        Errno::NotFound,
        &[Stat(""), Stat("/dangling"), Stat("/no/../f"), MakeDir("/no/d"), Symlink("", "/s")],
    );
    sandbox.refuses(
        Errno::Invalid,
        &[Stat("/a\0"), Stat("f"), ReadLink("/f"), Rename("/d", "/link/in"), RemoveDir("/empty/.")],
    );
    sandbox.refuses(
        Errno::NotDirectory,
        &[Stat("/f/"), Stat("/f/.."), ReadDir("/f"), RemoveDir("/f"), RemoveDir("/link/")],
    );
    sandbox.refuses(Errno::NotDirectory, &[Rename("/d", "/f"), Rename("/f", "/new/"), RemoveFile("/f/")]);
    sandbox.refuses(
        Errno::IsDirectory,
        &[Open("/d", OpenOptions::READ), WriteFile("/new/", b""), RemoveFile("/d"), Rename("/f", "/d")],
    );
    sandbox.refuses(
        Errno::Exists,
        &[MakeDir("/"), MakeDir("/dangling"), Open("/dangling", OpenOptions::CREATE_NEW), Link("/f", "/d")],
    );
    sandbox.refuses(Errno::NotEmpty, &[RemoveDir("/d"), Rename("/empty", "/d"), Rename("/d/sub", "/d")]);
    sandbox.refuses(Errno::NameTooLong, &[MakeDir(&long_name), Stat(&long_path)]);
    sandbox.refuses(Errno::Busy, &[RemoveDir("/"), Rename("/", "/x"), Rename("/d/.", "/x")]);
    sandbox.refuses(Errno::Loop, &[Stat("/loop"), WriteFile("/loop", b"")]);
    sandbox.refuses(Errno::NotPermitted, &[Link("/d", "/e")]);
    sandbox.refuses(Errno::BadDescriptor, &[Close(3), HandleStat(0), Truncate(9, 0)]);
}

#[test]
fn links_resolve_physically() {
    let mut sandbox = sample();
    assert_eq!(sandbox.ask(RealPath("/../link/../sub/./x")), Ok(FsResponse::Path("/d/sub/x".into())));
    sandbox.must(WriteFile("/dangling", b"new"));
    assert_eq!(sandbox.text("/gone").unwrap(), "new");
    sandbox.must(Link("/f", "/g"));
    sandbox.must(WriteFile("/g", b"both"));
    sandbox.must(Rename("/f", "/g"));
    assert_eq!(
        (sandbox.text("/f").unwrap().as_str(), sandbox.stat("/g").links, sandbox.stat("/d").links),
        ("both", 2, 3)
    );
}

#[test]
fn an_open_file_outlives_its_name_and_stays_charged() {
    let mut sandbox = Sandbox::new(1 << 20, &["/"]);
    let handle = sandbox.open("/f", OpenOptions::REPLACE);
    sandbox.write(handle, 2, b"ab").unwrap();
    assert_eq!(sandbox.vfs.used_bytes(), ENTRY_BYTES + 1 + 4);
    sandbox.must(RemoveFile("/f"));
    sandbox.write(handle, APPEND, b"c").unwrap();
    assert_eq!((sandbox.read(handle, 0, 9), sandbox.vfs.used_bytes()), (b"\0\0abc".to_vec(), 5));
    sandbox.vfs.close_all();
    assert_eq!(sandbox.vfs.used_bytes(), 0);
}

#[test]
fn wild_offsets_allocate_nothing() {
    let mut sandbox = sample();
    let handle = sandbox.open("/f", OpenOptions::UPDATE);
    for offset in [1 << 60, u64::MAX - 1] {
        assert_eq!(sandbox.write(handle, offset, b"abc"), Err(Errno::NoSpace));
        assert_eq!(sandbox.read(handle, offset, 4), b"");
        sandbox.refuses(Errno::NoSpace, &[Truncate(handle, offset)]);
    }
}

#[test]
fn handles_are_limited_and_reused() {
    let mut sandbox = sample();
    assert!((3..1027).all(|handle| sandbox.open("/f", OpenOptions::READ) == handle));
    sandbox.refuses(Errno::TooManyOpen, &[Open("/new", OpenOptions::REPLACE)]);
    sandbox.must(Close(70));
    assert_eq!(sandbox.open("/f", OpenOptions::READ), 70);
    assert_eq!(sandbox.write(70, 0, b"x"), Err(Errno::BadDescriptor));
}

#[test]
fn a_tree_deeper_than_any_path_is_saved_and_removed() {
    let mut sandbox = Sandbox::new(1 << 30, &["/"]);
    sandbox.must(MakeDir("/a"));
    for _ in 0..10_000 {
        [MakeDir("/b"), Rename("/a", "/b/a"), Rename("/b", "/a")].into_iter().for_each(|request| sandbox.must(request));
    }
    sandbox.vfs = crate::load(&crate::save(&sandbox.vfs)).unwrap();
    sandbox.vfs.remove_all("/a", &mut sandbox.world).unwrap();
    assert_eq!(sandbox.vfs.used_bytes(), 0);
}

#[test]
fn a_rewrite_happens_whole_or_not_at_all() {
    let mut sandbox = sample();
    let [first, second] = ["/f", "/d/sub/x"].map(|path| sandbox.open(path, OpenOptions::UPDATE));
    let encode = |files: &[(u32, u64)]| {
        let mut rewrites = Rewrites::default();
        for &(handle, length) in files {
            rewrites.add(handle, length, [(0, &b"p"[..]), (5, b"up")].into_iter());
        }
        rewrites.bytes().to_vec()
    };
    let both = encode(&[(first, 8), (second, 7)]);
    let (too_short, twice) = (encode(&[(first, 8), (second, 6)]), encode(&[(first, 8), (first, 8)]));
    sandbox.refuses(Errno::Invalid, &[Rewrite(&too_short), Rewrite(&twice), Rewrite(&both[..both.len() - 1])]);
    sandbox.refuses(Errno::BadDescriptor, &[Rewrite(&encode(&[(first, 8), (99, 8)]))]);
    let (huge, each_fits) = (encode(&[(first, 8), (second, 1 << 60)]), encode(&[(first, 3 << 28), (second, 3 << 28)]));
    sandbox.refuses(Errno::NoSpace, &[Rewrite(&huge), Rewrite(&each_fits)]);
    assert_eq!(sandbox.read(first, 0, 9), b"file");
    sandbox.must(Rewrite(&both));
    assert_eq!(sandbox.read(second, 0, 9), b"p\0\0\0\0up");
    assert_eq!(sandbox.read(first, 0, 9), b"pile\0up\0");
}

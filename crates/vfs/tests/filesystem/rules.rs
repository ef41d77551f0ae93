use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FsRequest::*;
use sandkeep_protocol::fs::OpenOptions;

use crate::{Sandbox, options};

#[test]
fn nothing_gets_round_writable() {
    let mut sandbox = Sandbox::new(1 << 20, &["/work/", "/later"]);
    ["/etc/secret", "/work/mine", "/workshop/file"].iter().for_each(|path| sandbox.put(path, "old"));
    sandbox.must(Symlink("/etc", "/work/link"));
    sandbox.must(Symlink("../etc/new", "/work/dangling"));
    let requests = [
        WriteFile("/work/../etc/secret", b""),
        WriteFile("/work/link/secret", b""),
        WriteFile("/work/dangling", b""),
        Open("/workshop/file", OpenOptions::UPDATE),
        Open("/etc/secret", OpenOptions { truncate: true, ..OpenOptions::READ }),
        Link("/etc/secret", "/work/hard"),
        Link("/work/mine", "/etc/hard"),
        Rename("/etc/secret", "/work/moved"),
        Rename("/work/mine", "/etc/secret"),
        Rename("/work", "/later"),
        RemoveFile("/work/link/secret"),
        SetMode("/work/link", 0),
        SetModified("/etc/secret", 0),
        MakeDir("/later"),
        CheckWritable("/"),
    ];
    sandbox.refuses(Errno::AccessDenied, &requests);
    sandbox.must(CheckWritable("/work"));
    sandbox.must(RemoveFile("/work/link"));
}

#[test]
fn narrower_rules_bind_older_links_and_handles() {
    let mut sandbox = Sandbox::new(1 << 20, &["/"]);
    ["/a/linked", "/a/open", "/b/free"].iter().for_each(|path| sandbox.put(path, "old"));
    sandbox.must(Link("/a/linked", "/b/linked"));
    let handle = sandbox.open("/a/open", OpenOptions::UPDATE);
    sandbox.vfs.set_options(options(1 << 20, &["/b"], &[]), &mut sandbox.world).unwrap();
    sandbox.refuses(Errno::AccessDenied, &[WriteFile("/b/linked", b""), Truncate(handle, 0)]);
    sandbox.must(WriteFile("/b/free", b""));
}

#[test]
fn a_lower_quota_only_refuses_growth() {
    let mut sandbox = Sandbox::new(1 << 20, &["/"]);
    sandbox.put("/f", "content");
    sandbox.vfs.set_options(options(1, &["/"], &[]), &mut sandbox.world).unwrap();
    sandbox.refuses(Errno::NoSpace, &[WriteFile("/f", b"contents"), MakeDir("/d"), Open("/g", OpenOptions::REPLACE)]);
    sandbox.must(WriteFile("/f", b"less"));
    sandbox.must(Rename("/f", "/g"));
    assert_eq!(sandbox.text("/g").unwrap(), "less");
}

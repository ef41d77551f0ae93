use sandkeep_protocol::fs::FsRequest::*;
use sandkeep_protocol::fs::OpenOptions;
use sandkeep_vfs::Vfs;

use crate::Sandbox;

/// The first stored form of a root with the file `/f`, which holds `hi` and is open for writing.
const VERSION_1: &[u8] = &[
    0, 0xe8, 7, 1, 1, b'/', 0, 3, // the form, the options and the next id
    2, 1, 1, 0xed, 3, 0xd0, 15, 2, 0, 2, 2, 0xa4, 3, 0xd0, 15, 0, 1, 2, b'h', b'i', // inodes
    1, 1, 1, b'f', 1, 2, // entries
    1, 3, 0, 2, 1, // handles
];

#[test]
fn the_first_form_still_opens() {
    let mut sandbox = Sandbox::new(0, &[]);
    sandbox.vfs = postcard::from_bytes(VERSION_1).unwrap();
    sandbox.write(3, 2, b"!").unwrap();
    assert_eq!((sandbox.text("/f").unwrap().as_str(), sandbox.vfs.options().storage_bytes), ("hi!", 1000));
}

#[test]
fn damage_is_refused_or_harmless() {
    let mut sandbox = Sandbox::new(1 << 20, &["/"]);
    sandbox.put("/a/b/c", "text");
    sandbox.must(Symlink("a/b", "/s"));
    sandbox.must(Link("/s/c", "/h"));
    sandbox.open("/h", OpenOptions::UPDATE);
    let saved = postcard::to_stdvec(&sandbox.vfs).unwrap();
    let mut refused = 0;
    for (index, value) in (0..saved.len()).flat_map(|index| [0, 1, 2, 3, 4, 5, 47, 255].map(|value| (index, value))) {
        let mut bytes = saved.clone();
        bytes[index] = value;
        let Ok(vfs) = postcard::from_bytes::<Vfs>(&bytes) else {
            refused += 1;
            continue;
        };
        sandbox.vfs = vfs;
        sandbox.vfs.close_all();
        for name in sandbox.list("/") {
            sandbox.vfs.remove_all(&format!("/{name}"), &mut sandbox.world).unwrap();
        }
        assert_eq!(sandbox.vfs.used_bytes(), 0, "byte {index} as {value}");
    }
    assert!(refused > 100);
}

use sandkeep_protocol::fs::FsRequest::*;
use sandkeep_protocol::fs::OpenOptions;

use crate::Sandbox;

#[test]
fn damage_is_refused_or_harmless() {
    let mut sandbox = Sandbox::new(1 << 20, &["/"]);
    sandbox.put("/a/b/c", "text");
    sandbox.must(Symlink("a/b", "/s"));
    sandbox.must(Link("/s/c", "/h"));
    sandbox.open("/h", OpenOptions::UPDATE);
    let saved = crate::save(&sandbox.vfs);
    let mut refused = 0;
    for (index, value) in (0..saved.len()).flat_map(|index| [0, 1, 2, 3, 4, 5, 47, 255].map(|value| (index, value))) {
        let mut bytes = saved.clone();
        bytes[index] = value;
        let Some(vfs) = crate::load(&bytes) else {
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

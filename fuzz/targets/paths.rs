//! Sequences of file operations by a script and by the owner, over a real folder that is mounted twice.

#![no_main]

use std::collections::HashMap;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use sandkeep_fuzz::bounds::within;
use sandkeep_fuzz::files::{check_reload, stored, view};
use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::{APPEND, FsRequest, OpenOptions};
use sandkeep_vfs::{Actor, HostFolders, MountRequest, MountResponse, Options, Outside, Vfs, open_system_folder};

/// Marks all that lies beside the mounted folder. No input can write it: content is one repeated byte.
const SECRET: &str = "SECRET";
const MOUNTS: [&str; 2] = ["/m", "/w/m"];
const WRITABLE: [&[&str]; 4] = [&["/w"], &["/w/a", "/m/d"], &["/"], &["/w/m", "/r/f"]];
const QUOTAS: [u64; 4] = [150_000, 3000, 6000, 0];
const NAMES: [&str; 16] = ["w", "r", "m", "a", "b", "d", "f", ".", "..", "", "in", "abs", "out", "far", "up", "beside"];

/// The folder never changes, so each answer of the real thing is kept.
struct World {
    folders: HostFolders,
    answers: HashMap<String, Result<MountResponse, Errno>>,
    now_ms: i64,
}

fn set_up() -> std::io::Result<World> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/mounted");
    let (shown, beside) = (root.join("shown"), root.join("beside"));
    _ = std::fs::remove_dir_all(&root);
    std::fs::create_dir_all(shown.join("d"))?;
    std::fs::create_dir_all(beside.join(SECRET))?;
    std::fs::write(beside.join("f"), SECRET)?;
    std::fs::write(shown.join("f"), "first")?;
    std::fs::write(shown.join("d/f"), "second")?;
    symlink("d/f", shown.join("in"))?;
    symlink(shown.join("d"), shown.join("abs"))?;
    symlink("../beside", shown.join("out"))?;
    symlink(beside.join("f"), shown.join("far"))?;
    symlink("..", shown.join("d/up"))?;
    symlink("up/../beside/f", shown.join("d/out"))?;
    let folders = HostFolders::open(&MOUNTS.map(|mount| (mount.into(), shown.clone())), open_system_folder)
        .map_err(std::io::Error::other)?;
    Ok(World { folders, answers: HashMap::new(), now_ms: 0 })
}

static WORLD: LazyLock<Mutex<World>> = LazyLock::new(|| Mutex::new(set_up().expect("the folder can be made")));

impl Outside for World {
    fn now_ms(&mut self) -> i64 {
        self.now_ms += 1;
        self.now_ms
    }

    fn mounted(&mut self, mount: &str, path: &str, request: MountRequest) -> Result<MountResponse, Errno> {
        let serve = || {
            let answer = self.folders.serve(mount, path, request);
            let text = match &answer {
                Ok(MountResponse::Bytes(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
                other => format!("{other:?}"),
            };
            assert!(!text.contains(SECRET), "{request:?} of {path} shows what lies outside the mount");
            answer
        };
        self.answers.entry(format!("{path}\0{request:?}")).or_insert_with(serve).clone()
    }
}

fn path(input: &mut Unstructured) -> Result<String> {
    let shape: u8 = input.arbitrary()?;
    let mut path = String::new();
    for _ in 0..=shape % 5 {
        path.push('/');
        match input.arbitrary::<u8>()? {
            255 => path.push_str(input.arbitrary()?),
            254 => path.push_str(&"n".repeat(input.int_in_range(254..=256)?)),
            253 => path.push_str(&"./".repeat(input.int_in_range(2040..=2048)?)),
            index => path.push_str(NAMES[usize::from(index) % NAMES.len()]),
        }
    }
    Ok(if shape >= 200 { path.split_off(1) } else { path })
}

fn offset(input: &mut Unstructured) -> Result<u64> {
    let base = *input.choose(&[0, 0, 1000, 65_530, 131_070, 1 << 40, u64::MAX - 20, APPEND])?;
    Ok(base.saturating_add(input.int_in_range(0..=15)?))
}

fn options(input: &mut Unstructured) -> Result<Options> {
    Ok(Options {
        storage_bytes: *input.choose(&QUOTAS)?,
        writable: input.choose(&WRITABLE)?.iter().map(|&path| path.into()).collect(),
        mounts: MOUNTS[..2 - input.int_in_range(0..=2)?].iter().map(|&path| path.into()).collect(),
    })
}

/// Does one operation, and says whether it succeeded.
fn operate(files: &mut Vfs, actor: Actor, world: &mut World, input: &mut Unstructured) -> Result<bool> {
    let choice = input.int_in_range(0..=if actor == Actor::Script { 18 } else { 22 })?;
    let (handle, data) = (input.int_in_range(2..=6)?, vec![input.arbitrary()?; *input.choose(&[0, 1, 9, 700])?]);
    let first = if choice < 5 { String::new() } else { path(input)? };
    let second = if (6..9).contains(&choice) { path(input)? } else { String::new() };
    let request = match choice {
        0 => return Ok(files.write(handle, offset(input)?, &data, world).is_ok()),
        1 => return Ok(files.read(handle, offset(input)?, &mut data.clone(), world).is_ok()),
        2 => FsRequest::Truncate(handle, offset(input)?),
        3 => FsRequest::Close(handle),
        4 => FsRequest::HandleStat(handle),
        5 => {
            let [write, create, exclusive, truncate] = input.arbitrary()?;
            // Only scripts hold handles.
            let request = FsRequest::Open(&first, OpenOptions { write, create, exclusive, truncate });
            return Ok(files.apply(Actor::Script, request, world).is_ok());
        }
        6 => FsRequest::Rename(&first, &second),
        7 => FsRequest::Symlink(&first, &second),
        8 => FsRequest::Link(&first, &second),
        9 => FsRequest::WriteFile(&first, &data),
        10 => FsRequest::MakeDir(&first),
        11 => FsRequest::RemoveFile(&first),
        12 => FsRequest::RemoveDir(&first),
        13 => FsRequest::SetMode(&first, input.arbitrary()?),
        14 => FsRequest::SetModified(&first, input.arbitrary()?),
        15 => FsRequest::ReadDir(&first),
        16 => FsRequest::RealPath(&first),
        17 => FsRequest::ReadLink(&first),
        18 => {
            *input.choose(&[FsRequest::Stat(&first), FsRequest::LinkStat(&first), FsRequest::CheckWritable(&first)])?
        }
        19 => return Ok(files.put(&first, &data, world).is_ok()),
        20 => return Ok(files.make_dirs(&first, world).is_ok()),
        21 => return Ok(files.remove_all(&first, world).is_ok()),
        _ => return Ok(files.set_options(options(input)?, world).is_ok()),
    };
    Ok(files.apply(actor, request, world).is_ok())
}

fn run(world: &mut World, mut input: Unstructured) -> Result<()> {
    let mut files = Vfs::new(Options { storage_bytes: u64::MAX, ..Options::default() }, world).unwrap();
    for path in ["/w/a/f", "/w/f", "/r/f", "/r/d/f"] {
        files.put(path, path.as_bytes(), world).unwrap();
    }
    files.set_options(options(&mut input)?, world).unwrap();
    let mut before = stored(&files);
    while !input.is_empty() {
        let fork = files.clone();
        let actor = if input.arbitrary::<u8>()? < 192 { Actor::Script } else { Actor::Owner };
        let succeeded = operate(&mut files, actor, world, &mut input)?;
        let after = stored(&files);
        if after == before {
            assert_eq!(files.used_bytes(), fork.used_bytes(), "the quota's count has drifted");
            continue;
        }
        assert!(succeeded, "an operation failed, and changed something");
        assert!(stored(&fork) == before, "a change reached a fork");
        check_reload(&files, &after);
        let rules = fork.options();
        if files.options() == rules {
            assert!(files.used_bytes() <= rules.storage_bytes.max(fork.used_bytes()), "the quota was passed");
        }
        if actor == Actor::Script {
            let is_protected = |path: &str| !rules.writable.iter().any(|root| Path::new(path).starts_with(root));
            let [old, new] = [&fork, &files].map(|files| view(files, world, is_protected));
            let changed = old.keys().chain(new.keys()).find(|path| old.get(*path) != new.get(*path));
            assert_eq!(changed, None, "a script made a change under {rules:?}");
        }
        before = after;
    }
    files.close_all();
    check_reload(&files, &stored(&files));
    Ok(())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let world = &mut *WORLD.lock().unwrap();
    if world.answers.len() > 10_000 {
        world.answers.clear();
    }
    _ = within(16 << 20, || run(world, Unstructured::new(input)));
});

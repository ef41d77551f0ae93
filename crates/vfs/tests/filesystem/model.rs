//! Random operations against a plain map, with clones taken on the way.

use std::collections::BTreeMap;

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FsRequest::*;
use sandkeep_protocol::fs::OpenOptions;
use sandkeep_vfs::ENTRY_BYTES;

use crate::Sandbox;

type Model = BTreeMap<String, Vec<u8>>;

const QUOTA: u64 = 700_000;

fn cost(model: &Model) -> u64 {
    model.iter().map(|(path, content)| ENTRY_BYTES + (path.len() - 1 + content.len()) as u64).sum()
}

fn assert_same(sandbox: &mut Sandbox, model: &Model) {
    assert!(sandbox.list("/").iter().eq(model.keys().map(|path| &path[1..])));
    for (path, content) in model {
        assert!(sandbox.vfs.read_file(path, &mut sandbox.world).unwrap() == *content, "{path}");
    }
}

/// Applies one operation to both. The model ignores the quota.
fn step(random: &mut fastrand::Rng, sandbox: &mut Sandbox, model: &mut Model) -> Result<(), Errno> {
    let large = random.bool();
    let [path, other] = [(); 2].map(|()| format!("/{}", random.u32(..if large { 6 } else { 600 })));
    let [offset, length] = [(); 2]
        .map(|()| if large { 65_536 * random.usize(..3) + random.usize(..3) * 32_767 } else { random.usize(..9) });
    let data = vec![random.u8(1..); length];
    let (choice, Some(mut content)) = (random.u8(..5), model.remove(&path)) else {
        model.insert(path.clone(), data.clone());
        return sandbox.ask(WriteFile(&path, &data)).map(drop);
    };
    if choice == 0 {
        return sandbox.ask(RemoveFile(&path)).map(drop);
    } else if choice == 1 {
        model.insert(other.clone(), content);
        return sandbox.ask(Rename(&path, &other)).map(drop);
    }
    let handle = sandbox.open(&path, OpenOptions::UPDATE);
    let seen = &content[offset.min(content.len())..(offset + length).min(content.len())];
    assert!(sandbox.read(handle, offset as u64, length) == seen);
    let result = if choice == 2 || length == 0 {
        content = [&content[..offset.min(content.len())], &vec![0; offset.saturating_sub(content.len())]].concat();
        sandbox.ask(Truncate(handle, offset as u64)).map(drop)
    } else {
        content.extend(vec![0; (offset + length).saturating_sub(content.len())]);
        content[offset..offset + length].copy_from_slice(&data);
        sandbox.write(handle, offset as u64, &data)
    };
    sandbox.must(Close(handle));
    model.insert(path, content);
    result
}

#[test]
fn the_quota_is_exact_and_clones_are_independent() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut worlds = vec![(Sandbox::new(QUOTA, &["/"]), Model::new())];
    let mut refusals = 0;
    for round in 1..3000 {
        let index = random.usize(..worlds.len());
        if round % 700 == 0 {
            worlds.push(worlds[index].clone());
        }
        let (sandbox, model) = &mut worlds[index];
        let mut changed = model.clone();
        let result = step(&mut random, sandbox, &mut changed);
        if cost(&changed) <= QUOTA {
            assert_eq!(result, Ok(()));
            *model = changed;
        } else {
            assert_eq!(result, Err(Errno::NoSpace));
            refusals += 1;
        }
        assert_eq!(sandbox.vfs.used_bytes(), cost(model));
    }
    assert!(refusals > 10);
    for (sandbox, model) in &mut worlds {
        assert_same(sandbox, model);
        sandbox.vfs = crate::load(&crate::save(&sandbox.vfs)).unwrap();
        assert_same(sandbox, model);
        assert_eq!(sandbox.vfs.used_bytes(), cost(model));
    }
}

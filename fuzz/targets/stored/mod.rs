//! What the snapshot and recording targets share: the real guest, and the samples as seeds.
//!
//! An input's first byte says what the rest is: `E` a whole envelope, `X` a body that claims to come from this guest
//! build, and anything else a body as it is.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sandkeep_fuzz::bounds::{in_proportion, within};
use sandkeep_host::{Guest, Precompiled};
use sandkeep_protocol::Setup;
use sandkeep_vfs::Vfs;
use serde::de::DeserializeOwned;

/// A stored run names its own limits, so it is cut off here.
const PATIENCE: Duration = Duration::from_millis(250);

#[repr(C, align(65536))]
struct PageAligned<T: ?Sized>(T);

static CODE: &PageAligned<[u8]> = &PageAligned(*include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.cwasm")));
static LAYOUT: &[u8] = include_bytes!(concat!(env!("SANDKEEP_PRECOMPILED"), "/guest.layout"));

// SAFETY: the bytes are the precompiler's output, and are aligned above.
pub static GUEST: Guest = Guest::new(unsafe { Precompiled::new(&CODE.0, &[], LAYOUT) });

/// The committed samples that have this extension.
pub fn samples(extension: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../__test__/durable/samples/v1");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == extension).map(|path| std::fs::read(path).unwrap()).collect()
}

/// Adds a seed to the folder that `scripts/fuzz.mjs` names. Only Rust can take the samples apart.
pub fn add_seed(kind: u8, content: &[u8]) {
    let Some(folder) = std::env::var_os("SANDKEEP_SEEDS").map(PathBuf::from) else { return };
    let name = format!("{}{}", char::from(kind), content.len());
    std::fs::write(folder.join(name), [&[kind], content].concat()).unwrap();
}

/// Adds a body as seeds, with one memory page at most, since the pages would draw nearly every mutation. Gives what
/// is left of it, and its files.
pub fn add_body<T: DeserializeOwned>(body: &[u8]) -> (T, Vfs) {
    type Base = (Setup, Vfs, u64, u64, Vec<String>);
    type Pages = (u64, Vec<u32>, Vec<u8>, Vec<u8>);
    let ((build, base, pages), rest) = postcard::take_from_bytes::<([u8; 16], Base, Option<Pages>)>(body).unwrap();
    let one_page = pages.map(|(size, ..)| (size, vec![0_u32], [vec![1_u8], vec![0; 63]].concat(), vec![0_u8; 8]));
    let slim = [&postcard::to_stdvec(&(build, &base, one_page)).unwrap(), rest].concat();
    add_seed(b'B', &slim);
    add_seed(b'X', &slim);
    (postcard::from_bytes(&slim).unwrap(), base.1)
}

/// Decodes a body in memory that is in proportion to its size.
pub fn decode<T: DeserializeOwned>(kind: u8, body: &[u8]) -> Option<T> {
    let mut body = body.to_vec();
    if kind == b'X' {
        *body.first_chunk_mut()? = GUEST.build().expect("the guest loads");
    }
    within(in_proportion(&body), || postcard::from_bytes(&body).ok())
}

/// Runs the host until `work` ends.
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(work)
}

/// Runs the host for a while. Only a guest that computes or waits can be cut off: a hang of the host is a finding.
pub fn drive(work: impl Future) {
    within(1 << 30, || finish(async { _ = tokio::time::timeout(PATIENCE, work).await }));
}

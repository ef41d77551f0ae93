//! What the snapshot and recording targets share: the real guest, and the samples as seeds.
//!
//! An input's first byte says what the rest is: `E` a whole envelope, `X` a body that claims to come from this guest
//! build, and anything else a body as it is.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sandkeep_fuzz::bounds::{in_proportion, within};
use sandkeep_host::{Guest, Precompiled};
use sandkeep_machine::{Engine, Error};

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
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../__test__/durable/samples/v1-released");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == extension).map(|path| std::fs::read(path).unwrap()).collect()
}

/// Adds a seed to the folder that `scripts/fuzz.mjs` names. Only Rust can take the samples apart.
pub fn add_seed(kind: u8, content: &[u8]) {
    let Some(folder) = std::env::var_os("SANDKEEP_SEEDS").map(PathBuf::from) else { return };
    let name = format!("{}{}", char::from(kind), content.len());
    std::fs::write(folder.join(name), [&[kind], content].concat()).unwrap();
}

/// How a body says in MessagePack that it has no exact part.
const NOT_EXACT: &[u8] = b"\xa5build\xc0\xa5pages\xc0";

/// Gives a body this guest build, and a page in which one word differs. The pages of a sample would draw nearly every
/// mutation.
fn make_exact(body: &[u8]) -> Option<Vec<u8>> {
    let at = body.windows(NOT_EXACT.len()).position(|window| window == NOT_EXACT)?;
    let build = GUEST.load().expect("the guest loads").id;
    let pages = b"\xa5pages\x82\xacmemory_bytes\x00\xa8segments\x91\xc4\x4c\x00\x00\x00\x00\x01";
    Some([&body[..at], b"\xa5build\xc4\x10", &build, pages, &[0; 63 + 8], &body[at + NOT_EXACT.len()..]].concat())
}

/// Adds a body as seeds.
pub fn add_body(body: &[u8]) {
    add_seed(b'B', body);
    add_seed(b'X', body);
}

/// Decodes a body in memory that is in proportion to its size.
pub fn decode<T>(kind: u8, body: &[u8], read: fn(&[u8]) -> Result<T, Error>) -> Option<T> {
    let body = if kind == b'X' { make_exact(body)? } else { body.to_vec() };
    within(in_proportion(&body), || read(&body).ok())
}

/// Runs the host until `work` ends.
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(work)
}

/// Runs the host for a while. Only a guest that computes or waits can be cut off: a hang of the host is a finding.
pub fn drive(work: impl Future) {
    within(1 << 30, || finish(async { _ = tokio::time::timeout(PATIENCE, work).await }));
}

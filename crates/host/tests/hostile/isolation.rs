//! What one sandbox can learn of another.

use sandkeep_protocol::Errno;
use sandkeep_protocol::fs::FsRequest;

use crate::imports::{failure, with_open_file};
use crate::program::Op::*;
use crate::program::{END, FREE, PAGE, Program};
use crate::stage::Stage;

/// Past the size from which a heap gets huge pages, and the size up to which a slot is reset by copying.
const GROWN_PAGES: u32 = 100;
const GROWN_END: u32 = END + GROWN_PAGES * PAGE;

#[test]
fn a_new_instance_shows_nothing_of_the_last() {
    let mut stage = Stage::new();
    let probe = with_open_file().then(&[FileRead(3, 0, FREE, 1), Note, Load(64), Note, Grow(GROWN_PAGES)]);
    let probe = probe.then(&[OrOfBytes(FREE, GROWN_END), Note, OrOfBytes(4096, 1 << 16), Note]).finish();
    let clean = [0, i32::from_le_bytes(*b"0123"), 0, 0];
    // More rounds than the pool has slots. Some soil a few pages and some all, and some end in a trap.
    for round in 0..40 {
        let length = if round % 2 == 0 { GROWN_END - FREE } else { 9000 };
        let soil = [Grow(GROWN_PAGES), Fill(FREE, 0xaa, length), Fill(GROWN_END - 1, 0xaa, 1), Fill(64, 0xaa, 60_000)];
        let soiling = with_open_file().then(&soil).then(&[FileWrite(3, 0, FREE, 1)]);
        stage.renew();
        let soiled = stage.run(&if round % 3 == 0 { soiling } else { soiling.finish() });
        assert_eq!(soiled.report.state_reset, round % 3 == 0);
        stage.renew();
        assert_eq!(stage.run(&probe).notes(), clean);
    }
}

#[test]
fn memory_that_the_last_instance_had_grown_is_out_of_reach() {
    let mut stage = Stage::new();
    stage.run(&Program::of(&[Grow(GROWN_PAGES), Fill(END, 0xaa, PAGE)]).finish());
    stage.renew();
    let seen = stage.run(&Program::of(&[Load(END), Note]).finish());
    assert_eq!((seen.report.state_reset, seen.notes()), (true, vec![]));
}

#[test]
fn live_sandboxes_share_no_memory_file_or_randomness_within_the_pool_or_beyond_it() {
    let mut stage = Stage::new();
    let program = Program::of(&[OrOfBytes(FREE, END), Note, FileRead(3, 0, FREE, 1), Note]);
    let program = program.then(&[RandomGet(FREE, 4), Load(FREE), Note]).file(FsRequest::MakeDir("/tmp/mine"));
    let program = program.then(&[ReceiveInto(FREE + 8), Load(FREE + 8), Note]).finish();
    let (mut live, mut draws) = (Vec::new(), std::collections::HashSet::new());
    for _ in 0..40 {
        let notes = stage.run(&program).notes();
        assert_eq!([notes[0], notes[1], notes[3]], [0, failure(Errno::BadDescriptor), 0]);
        draws.insert(notes[2]);
        live.push(stage.replace());
    }
    assert!(draws.len() >= 39);
}

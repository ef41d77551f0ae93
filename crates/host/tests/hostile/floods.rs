//! Too much of everything, from a guest that does not stop when it is told to.

use sandkeep_machine::{CallOutcome, CallStatus, Limits, limit_process_memory, process_stats};
use sandkeep_protocol::fs::{APPEND, FsRequest, OpenOptions, STDERR, STDOUT};
use sandkeep_protocol::{Errno, Request, RequestKind, State};

use crate::imports::{failure, with_open_file};
use crate::program::Op::*;
use crate::program::{END, FREE, PAGE, Program, WAITING, call, encode};
use crate::stage::{KIB, LIMITS, MIB, Stage};

fn calls(ids: std::ops::Range<u32>) -> Vec<Request> {
    ids.map(|id| call(id, "{}")).collect()
}

/// Makes one call in each step, whose input is a number of this many digits.
fn large_calls(count: u8, digits: u32) -> Program {
    let head = [&[1, 0, 0, 1, b'a'][..], &encode(&digits)].concat();
    let length = head.len() as u32 + digits + 2;
    let first = Program::default().with_padded((&head, b'1', digits, &[0, 0]), Return);
    (1..count).fold(first, |program, id| program.then(&[Fill(END + 1, id, 1), Return(END, length)]))
}

#[test]
fn no_more_calls_are_dispatched_than_the_limit() {
    let mut stage = Stage::new();
    let seen = stage.run(&Program::default().step(calls(0..101), WAITING));
    assert_eq!((seen.code(), seen.dispatched.len()), ("CALL_LIMIT", 0));

    let seen = stage.run(&(0..200).fold(Program::default(), |program, id| program.step(calls(id..id + 1), WAITING)));
    assert_eq!((seen.code(), seen.dispatched.len()), ("CALL_LIMIT", 100));
}

#[test]
fn requests_for_the_catalog_are_counted_too() {
    let requests = |ids: std::ops::Range<u32>| ids.map(|id| Request { id, kind: RequestKind::Catalog(None) }).collect();
    let program = Program::default().step(requests(0..1200), State::Busy).step(requests(1200..1201), State::Busy);
    assert_eq!(Stage::new().run(&program).code(), "CALL_LIMIT");
}

#[test]
fn a_guest_that_announces_too_many_requests_is_halted_within_its_step() {
    let mut stage = Stage::new();
    for past in [RequestsMade(101, 101), RequestsMade(1201, 0)] {
        let program = Program::of(&[RequestsMade(1200, 100), ShouldStop, Note, past, Note]);
        let seen = stage.run(&program.step(Vec::new(), State::Stopped));
        assert_eq!((seen.code(), seen.notes(), seen.report.state_reset), ("CALL_LIMIT", vec![0], false));
    }
}

#[test]
fn calls_past_the_concurrent_limit_wait() {
    let mut stage = Stage::new();
    stage.gate = |_| None;
    let seen = stage.run(&Program::default().step(calls(0..100), State::Busy).finish());
    assert_eq!(seen.dispatched.len() as u64, LIMITS.max_concurrent_calls);
}

#[test]
fn inputs_count_together_whether_or_not_they_are_refused() {
    let mut stage = Stage::new();
    for (max_payload_bytes, dispatched, refused) in [(MIB, 8, 0), (KIB, 0, 8)] {
        stage.limits.max_payload_bytes = max_payload_bytes;
        let seen = stage.run(&large_calls(100, 1_000_000));
        assert_eq!((seen.code(), seen.dispatched.len(), seen.refused.len()), ("CALL_LIMIT", dispatched, refused));
    }
}

#[test]
fn inputs_in_flight_and_inputs_that_wait_for_approval_are_bounded() {
    let mut stage = Stage::with_limits(Limits { memory_bytes: 64 * MIB, max_payload_bytes: MIB, ..LIMITS });
    stage.limits.max_concurrent_calls = 100;
    // Each of these weighs 8 MiB, so eight fill the room.
    let input = format!("[{}0]", "0,".repeat((1 << 18) - 1));
    let one = encode(&call(0, &input));
    let mut program = Program::of(&[Grow(100), Fill(END, 10, 1)]);
    let (address, length) = program.store(&one);
    for id in 0..10 {
        let at = END + 1 + u32::from(id) * length;
        program = program.then(&[Copy(at, address, length), Fill(at, id, 1)]);
    }
    let ending_in = |state: &State| {
        let tail = encode(state);
        let copied = program.clone().with(&tail, |address, bytes| Copy(END + 1 + 10 * length, address, bytes));
        copied.then(&[Return(END, 1 + 10 * length + tail.len() as u32)]).finish()
    };

    stage.gate = |_| None;
    assert_eq!(stage.run(&ending_in(&State::Busy)).dispatched.len(), 8);

    stage.gate = |_| Some(CallOutcome::Ask("".into()));
    let statuses: Vec<_> = stage.run(&ending_in(&WAITING)).report.calls.iter().map(|call| call.status).collect();
    assert_eq!(statuses, [&[CallStatus::Pending; 8][..], &[CallStatus::Denied; 2]].concat());
    stage.renew();
}

#[test]
fn a_guest_that_ignores_should_stop_is_trapped() {
    let mut stage = Stage::with_limits(Limits { cpu_ms: 10, ..LIMITS });
    let in_the_stop = Program::default().step(Vec::new(), WAITING).then(&[Back(0)]);
    for (program, code) in [(Program::of(&[ShouldStop, Back(1)]), "CPU_LIMIT"), (in_the_stop, "STALLED")] {
        let seen = stage.run(&program);
        assert_eq!((seen.code(), seen.report.state_reset), (code, true));
    }
}

#[test]
fn a_halted_guest_can_affect_nothing() {
    let mut stage = Stage::new();
    let halted = with_open_file().then(&[FileWrite(STDOUT, 0, FREE, PAGE + 1), FileWrite(3, 0, FREE, 1)]);
    let halted = halted.file(FsRequest::WriteFile("/tmp/late", b"x"));
    let in_the_stop = halted.clone().step(calls(0..1), State::Busy).file(FsRequest::MakeDir("/tmp/late"));
    for program in [halted.finish(), in_the_stop.step(calls(1..2), State::Stopped)] {
        let seen = stage.run(&program);
        assert_eq!((seen.code(), seen.dispatched.len(), seen.changes), ("OUTPUT_LIMIT", 0, 1));
        assert_eq!((stage.read("/tmp/file"), stage.read("/tmp/late")), (Ok(Vec::new()), Err("ENOENT")));
    }
}

#[test]
fn a_flood_of_imports_leaves_nothing_behind() {
    let mut program = Program::default();
    let (text, length) = program.store(&(1_u64 << 52).to_le_bytes());
    for operation in [ShouldStop, ReceiveInto(FREE), ClockTimeGet(0, FREE), RandomGet(FREE, 16), FdWrite(text, 1, FREE)]
    {
        program = program.then(&[operation]).times(100_000);
    }
    program = program.then(&[FileWrite(STDERR, 0, text, length - 8)]).times(100_000);
    let seen = Stage::new().run(&program.file(FsRequest::WriteFile("/tmp/a", b"x")).times(100_000).finish());
    assert_eq!((seen.code(), seen.changes), ("ok", 1));
    assert!(seen.peak_bytes < 512 * KIB, "{}", seen.peak_bytes);
}

#[test]
fn a_flood_of_opens_ends_at_the_last_handle() {
    let program = with_open_file().times(100_000).then(&[FileWrite(1026, 0, FREE, 1), Note]);
    let seen = Stage::new().run(&program.then(&[FileWrite(1027, 0, FREE, 1), Note]).finish());
    assert_eq!(seen.notes(), [0, failure(Errno::BadDescriptor)]);
    assert!(seen.peak_bytes < 256 * KIB, "{}", seen.peak_bytes);
}

#[test]
fn files_hold_little_more_than_their_quota() {
    let mut stage = Stage::new();
    let names = || (0..8000).map(|number| format!("/tmp/{number}"));
    let tiny = names().fold(Program::default(), |program, name| program.file(FsRequest::WriteFile(&name, b"x")));
    let appended = with_open_file().then(&[FileWrite(3, APPEND, FREE, 7)]).times(200_000);
    let nameless = (3..100).fold(Program::default(), |program, handle| {
        let open = program.file(FsRequest::Open("/tmp/a", OpenOptions::UPDATE)).file(FsRequest::RemoveFile("/tmp/a"));
        open.then(&[FileWrite(handle, 0, FREE, PAGE)])
    });
    for program in [tiny, appended, nameless] {
        let seen = stage.run(&program.finish());
        assert!((LIMITS.storage_bytes / 2..2 * LIMITS.storage_bytes).contains(&seen.peak_bytes), "{}", seen.peak_bytes);
        stage.renew();
    }
}

#[test]
fn a_flood_of_changes_is_reported_in_part() {
    let mut program = Program::default();
    for number in 0..10_100 {
        program = program.file(FsRequest::MakeDir(&format!("/tmp/{number}")));
    }
    let seen = Stage::with_limits(Limits { storage_bytes: 4 * MIB, ..LIMITS }).run(&program.finish());
    assert_eq!(seen.changes, 10_001);
}

#[test]
fn changes_between_the_streams_are_counted() {
    let mut stage = Stage::with_limits(Limits { max_output_bytes: 2 * MIB, ..LIMITS });
    let seen = stage.run(&Program::of(&[FileWrite(STDOUT, 0, FREE, 1), FileWrite(STDERR, 0, FREE, 1), Back(2)]));
    assert_eq!((seen.code(), seen.report.stdout.len(), seen.report.stderr.len()), ("OUTPUT_LIMIT", 500_001, 500_000));
}

#[test]
fn the_cap_on_the_process_counts_files_with_memory() {
    let mut stage = Stage::new();
    stage.run(&Program::default().finish());
    let most = process_stats().memory_bytes + 512 * KIB;
    limit_process_memory(most);
    let filling = with_open_file().then(&[FileWrite(3, APPEND, FREE, PAGE)]).times(100).finish();
    for program in [filling.clone(), filling, Program::of(&[Grow(4)]).finish()] {
        assert_eq!(stage.run(&program).code(), "MEMORY_LIMIT");
        assert!(process_stats().memory_bytes <= most);
    }
    let freeing = Program::default().file(FsRequest::RemoveFile("/tmp/file")).then(&[Grow(4)]);
    assert_eq!(stage.run(&freeing.finish()).code(), "ok");
}

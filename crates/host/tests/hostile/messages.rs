//! Lies in what a step hands back.

use sandkeep_machine::{
    CallOutcome, CallStatus, Engine, Limits, Message, Reply, Response, Sandbox, Snapshot, SnapshotRequest,
};
use sandkeep_protocol::{CALL_CODES, Outcome, Output, PortableState, Request, RequestKind, ScriptError, State};

use crate::guests::{compile, puppet_text};
use crate::heap::peak_of;
use crate::program::Op::*;
use crate::program::{INPUT, Program, WAITING, call, encode};
use crate::stage::{KIB, LIMITS, MIB, RUNTIME, Stage, config};

const HUGE: u32 = 7 << 20;

fn ending(outcome: Outcome) -> Program {
    Program::default().step(Vec::new(), State::Finished(outcome))
}

/// A step that names this many lost variables, each in one byte.
fn many_losses(count: u32) -> Program {
    let head = [&[0, 5][..], &encode(&count)].concat();
    Program::default().with_padded((&head, 0, count, &[]), Return)
}

#[test]
fn a_malformed_message_traps_and_dispatches_nothing() {
    let whole = encode(&Output { requests: vec![call(0, "{}")], state: State::Waiting { wake_at_ms: Some(1) } });
    let mut stage = Stage::new();
    let others: [&[u8]; 4] = [&[0, 9], &[0, 1, 2], &[1, 0, 7], &[1, 0, 0, 1, 0xff, 0, 0]];
    for message in (0..whole.len()).map(|length| &whole[..length]).chain(others) {
        let seen = stage.run(&Program::default().with(message, Return).finish());
        seen.assert_trapped("The engine failed");
        assert!(seen.dispatched.is_empty());
    }
}

#[test]
fn a_length_that_lies_allocates_nothing() {
    let mut stage = Stage::with_limits(Limits { max_tool_calls: u64::MAX, ..LIMITS });
    for before in [&[][..], &[1, 0, 0], &[0, 2], &[0, 4, 1], &[0, 5]] {
        let seen = stage.run(&Program::default().with(&[before, &encode(&(1_u64 << 40))].concat(), Return));
        seen.assert_trapped("The engine failed");
        assert!(seen.peak_bytes < 64 * KIB, "{seen:?}");
    }
}

#[test]
fn a_list_of_tiny_items_is_counted_before_it_is_decoded() {
    let mut stage = Stage::new();
    let seen = stage.run(&many_losses(HUGE));
    seen.assert_trapped("wrong state");
    assert!(seen.peak_bytes < 64 * KIB, "{seen:?}");

    let seen = stage.run(&Program::default().with_padded((&encode(&(HUGE / 4)), 0, HUGE, &[0]), Return));
    assert_eq!((seen.code(), seen.dispatched.len()), ("CALL_LIMIT", 0));
    assert!(seen.peak_bytes < 64 * KIB, "{seen:?}");
}

fn snapshot(reply: Reply) -> Message {
    Message::Snapshot(Box::new(SnapshotRequest { key: vec![7; 32], state: String::new(), known_parts: None }), reply)
}

#[test]
fn what_an_import_of_variables_lost_is_named_within_bounds() {
    let mut stage = Stage::new();
    let variables = PortableState { javascript: Some("{}".into()), shell: None };
    stage.run(&Program::default().finish().step(Vec::new(), State::Exported(variables)));
    let Ok(Response::Bytes(bytes)) = stage.ask(snapshot) else {
        panic!("there is no snapshot");
    };
    let other_build = compile(&puppet_text(&many_losses(HUGE))).unwrap();
    other_build.load().unwrap();
    let snapshot = Snapshot::open(&bytes, &[7; 32]).unwrap();
    let (restored, peak_bytes) = peak_of(|| RUNTIME.block_on(Sandbox::restore(other_build, snapshot, config())));
    let Ok(Response::Restored(_, lost, None)) = restored else { panic!("it was not restored") };
    assert_eq!((lost.len(), lost.last()), (1001, Some(&format!("{} more", HUGE - 1000))));
    assert!(peak_bytes < MIB);
}

#[test]
fn outside_a_run_the_guest_reaches_no_file_and_no_tool() {
    let mut stage = Stage::new();
    let export = Program::default().finish().file(sandkeep_protocol::fs::FsRequest::WriteFile("/tmp/late", b"x"));
    stage.run(&export.step(vec![call(0, "{}")], State::Exported(PortableState::default())));
    assert!(stage.ask(snapshot).is_ok());
    assert_eq!(stage.read("/tmp/late"), Err("ENOENT"));
}

#[test]
fn forged_and_repeated_request_ids_trap() {
    let mut stage = Stage::new();
    for ids in [&[1][..], &[u32::MAX], &[0, 0], &[0, 2], &[1, 0]] {
        let seen = stage.run(&Program::default().step(ids.iter().map(|&id| call(id, "{}")).collect(), WAITING));
        seen.assert_trapped("out of order");
        assert!(seen.dispatched.is_empty());
    }
    let seen = stage.run(&Program::default().step(vec![call(0, "1")], WAITING).step(vec![call(0, "2")], WAITING));
    seen.assert_trapped("out of order");
    assert_eq!(seen.dispatched.iter().map(|dispatch| dispatch.input.json()).collect::<Vec<_>>(), ["1"]);
}

#[test]
fn a_guest_whose_call_waits_for_approval_takes_no_step() {
    let mut stage = Stage::new();
    stage.gate = |_| Some(CallOutcome::Ask("1".into()));
    let seen = stage.run(&Program::default().step(vec![call(0, "1")], WAITING).then(&[Note]).finish());
    assert_eq!((seen.report.paused, seen.notes(), seen.report.calls[0].status), (true, vec![], CallStatus::Pending));
    stage.renew();
}

#[test]
fn a_bad_input_is_refused_before_the_gate_and_reported() {
    let mut stage = Stage::new();
    let deep = "[".repeat(257) + &"]".repeat(257);
    let large = format!("\"{}\"", "x".repeat(LIMITS.max_payload_bytes as usize));
    let digits = format!(r#""\u0000n{}""#, "9".repeat(10_001));
    let long_name = Request { id: 0, kind: RequestKind::Call { tool: "é".repeat(1000), input: "".into() } };
    let inputs = ["{", " ", "1 2", "NaN", "\"\n\"", r#""\u0000o""#, r#""\u0000\u006e1""#, &deep, &large, &digits];
    for (request, code) in
        inputs.iter().map(|input| (call(0, input), "INVALID_INPUT")).chain([(long_name, "UNKNOWN_TOOL")])
    {
        // The next step's input is `Continue` with one answer: to request 0, and an error.
        let seen = stage.run(&Program::default().step(vec![request], WAITING).then(&[Load(INPUT), Note]).finish());
        assert_eq!((seen.dispatched.len(), seen.notes()), (0, vec![i32::from_le_bytes([1, 1, 0, 1])]));
        assert_eq!((&*seen.refused[0].error.code, seen.report.calls[0].status), (code, CallStatus::Denied));
    }
}

#[test]
fn a_bad_value_fails_the_run() {
    let mut stage = Stage::new();
    for value in ["{".into(), r#""\u0000nx""#.into(), "[".repeat(257) + &"]".repeat(257)] {
        let seen = stage.run(&ending(Outcome { value: String::into(value), ..Outcome::default() }));
        assert_eq!((seen.code(), seen.report.value.json()), ("SCRIPT_ERROR", ""));
    }
}

#[test]
fn an_oversized_text_costs_one_copy() {
    let mut stage = Stage::new();
    let cases: [(&[u8], &[u8], &str); 4] = [
        (&[0, 2], &[0, 0, 0], "OUTPUT_LIMIT"),
        (&[0, 2, 0, 0, 0, 1, 0], &[0, 0], "SCRIPT_ERROR"),
        (&[1, 0, 0, 1, b'a'], &[0, 0], "ok"),
        (&[1, 0, 1, 1], &[0], "ok"),
    ];
    for (before, after, code) in cases {
        let head = [before, &encode(&HUGE)].concat();
        let seen = stage.run(&Program::default().with_padded((&head, b'1', HUGE, after), Return).finish());
        assert_eq!((seen.code(), seen.dispatched.len()), (code, 0));
        assert!(seen.peak_bytes < u64::from(HUGE) + 512 * KIB, "{}", seen.peak_bytes);
        stage.renew();
    }
}

#[test]
fn the_guest_cannot_claim_a_code_of_the_hosts() {
    let mut stage = Stage::new();
    let mut code_for = |code: &str| {
        let error = Some(ScriptError { code: code.into(), message: "x".into(), line: None, column: None });
        let seen = stage.run(&ending(Outcome { error, ..Outcome::default() }));
        assert_eq!(seen.report.exit_code, 1);
        seen.code().to_owned()
    };
    for forged in ["CPU_LIMIT", "TIMEOUT", "MEMORY_LIMIT", "OUTPUT_LIMIT", "CALL_LIMIT", "STALLED", "ABORTED", "ok", ""]
    {
        assert_eq!(code_for(forged), "SCRIPT_ERROR");
    }
    for own in CALL_CODES.into_iter().chain(["SYNTAX_ERROR"]) {
        assert_eq!(code_for(own), own);
    }
}

#[test]
fn an_error_may_lie_anywhere() {
    let mut stage = Stage::new();
    for (line, column) in [(0, 0), (1, u32::MAX), (u32::MAX, 1)] {
        let error = Some(ScriptError { line: Some(line), column: Some(column), ..ScriptError::default() });
        let output = stage.run(&ending(Outcome { error, ..Outcome::default() })).report.output;
        assert!(output.contains(&format!("at line {line}, column {column}")), "{output}");
    }
}

#[test]
fn a_state_that_does_not_belong_in_a_run_traps() {
    let mut stage = Stage::new();
    for state in [State::Stopped, State::Exported(PortableState::default()), State::Imported(Vec::new())] {
        let seen = stage.run(&Program::default().step(vec![call(0, "{}")], state));
        seen.assert_trapped("wrong state");
        assert!(seen.dispatched.is_empty());
    }
}

#[test]
fn requests_that_come_with_the_end_are_dropped() {
    let seen = Stage::new().run(&Program::default().step(vec![call(0, "{}")], State::Finished(Outcome::default())));
    assert_eq!((seen.code(), seen.dispatched.len(), seen.report.calls.len()), ("ok", 0, 0));
}

#[test]
fn no_way_of_waiting_outlasts_the_run() {
    let mut stage = Stage::with_limits(Limits { timeout_ms: 30, ..LIMITS });
    for state in [State::Busy, State::Waiting { wake_at_ms: Some(0) }, State::Waiting { wake_at_ms: Some(u64::MAX) }] {
        assert_eq!(stage.run(&Program::default().step(Vec::new(), state).then(&[Back(1)])).code(), "TIMEOUT");
    }
    stage.limits = LIMITS;
    let seen = stage.run(&Program::default().step(Vec::new(), WAITING).then(&[Back(1)]));
    assert_eq!((seen.code(), seen.report.state_reset), ("STALLED", true));
}

//! Seeded programs that mix sound operations with damaged ones. The stage checks each run.

use std::collections::BTreeSet;

use fastrand::Rng;
use sandkeep_machine::{CallOutcome, Limits};
use sandkeep_protocol::fs::{APPEND, FsRequest, OpenOptions};
use sandkeep_protocol::{CallError, Outcome, Output, Request, RequestKind, ScriptError, State};

use crate::program::Op::*;
use crate::program::{END, FREE, PAGE, Program, WAITING, call, encode};
use crate::stage::{LIMITS, Stage};

const PATHS: [&str; 10] =
    ["/tmp/a", "/tmp/b", "/tmp/a/b", "/tmp/a/../b/", "/tmp", "/kept", "/", "/tmp/../kept", "a", ""];
const VALUES: [&str; 7] =
    ["", "{}", r#"["\u0000r0-0","\u0000n-1"]"#, r#""\u0000r0-9""#, r#""\ud800é""#, "1e999", "[1,"];

struct Writer {
    rng: Rng,
    next_request: u32,
}

impl Writer {
    fn pick<T: std::marker::Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Mostly `usual`, since a wild number tends to end the run.
    fn or_wild(&mut self, usual: u32) -> u32 {
        let any = self.rng.u32(..);
        if self.rng.u8(..60) > 0 { usual } else { self.pick(&[0, END - 1, END, 1 << 31, u32::MAX, any]) }
    }

    fn range(&mut self) -> (u32, u32) {
        let length = self.pick(&[0, 1, 8, 5000, PAGE / 2]);
        (self.or_wild(FREE), self.or_wild(length))
    }

    fn offset(&mut self) -> u64 {
        self.pick(&[0, 1, 65_535, 65_536, 200_000, 1 << 40, APPEND - 1, APPEND])
    }

    fn damaged(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        let at = self.rng.usize(..bytes.len());
        match self.rng.u8(..40) {
            0 => bytes.truncate(at),
            1 | 2 => bytes[at] = self.rng.u8(..),
            3 => bytes.insert(at, 0xff),
            _ => {}
        }
        bytes
    }

    fn file_request(&mut self) -> Vec<u8> {
        use FsRequest::*;
        let (path, other, handle, offset) = (self.pick(&PATHS), self.pick(&PATHS), self.rng.u32(..6), self.offset());
        let [write, create, exclusive, truncate] = [(); 4].map(|()| self.rng.bool());
        let request = self.pick(&[
            Open(path, OpenOptions { write, create, exclusive, truncate }),
            Open(path, OpenOptions::UPDATE),
            Close(handle),
            Stat(path),
            LinkStat(path),
            HandleStat(handle),
            ReadDir(path),
            MakeDir(path),
            RemoveFile(path),
            RemoveDir(path),
            Rename(path, other),
            Symlink(path, other),
            Link(path, other),
            ReadLink(path),
            RealPath(path),
            SetMode(path, offset as u32),
            SetModified(path, offset.cast_signed()),
            Truncate(handle, offset),
            CheckWritable(path),
            WriteFile(path, b"changed"),
        ]);
        self.damaged(encode(&request))
    }

    fn output(&mut self) -> Vec<u8> {
        let mut requests = Vec::new();
        for _ in 0..self.rng.u8(..5) {
            let (id, input) = (self.or_wild(self.next_request), self.pick(&VALUES));
            let is_call = self.rng.u8(..5) > 0;
            requests.push(if is_call { call(id, input) } else { Request { id, kind: RequestKind::Catalog(None) } });
            self.next_request += 1;
        }
        let error = ScriptError { line: Some(self.or_wild(1)), column: Some(self.or_wild(1)), ..Default::default() };
        let outcome = Outcome { value: self.pick(&VALUES).into(), exit_code: self.pick(&[0, 0, 255]), error: None };
        let state = match self.rng.u8(..20) {
            0 => State::Stopped,
            1 => State::Finished(outcome),
            2 => State::Finished(Outcome { error: Some(error), ..outcome }),
            3..8 => WAITING,
            _ => State::Busy,
        };
        self.damaged(encode(&Output { requests, state }))
    }

    fn extend(&mut self, program: Program) -> Program {
        let ((address, length), handle, offset) = (self.range(), self.rng.u32(..6), self.offset());
        let operation = match self.rng.u8(..24) {
            0..8 => return program.with(&self.file_request(), FileRequest),
            8..12 => return program.with(&self.output(), Return),
            12..15 => FileWrite(handle, offset, address, length),
            15 | 16 => FileRead(handle, offset, address, length),
            17 => ReceiveInto(address),
            18 => ClockTimeGet(self.or_wild(handle % 2), address),
            19 => RandomGet(address, length),
            20 => FdWrite(64 + 32, length, address),
            21 => Grow(self.or_wild(1)),
            22 => RequestsMade(self.or_wild(0), self.or_wild(0)),
            _ => EnvironSizesGet(address, address),
        };
        program.then(&[operation])
    }
}

#[test]
fn random_programs_break_no_promise() {
    let runs = std::env::var("SANDKEEP_HOSTILE_RUNS").map_or(3000, |runs| runs.parse().unwrap());
    // A damaged message can ask for a long sleep.
    let mut stage = Stage::with_limits(Limits { max_tool_calls: 12, timeout_ms: 200, ..LIMITS });
    stage.gate = |dispatch| match dispatch.request % 3 {
        0 => Some(CallOutcome::Failed(CallError::new("TOOL_FAILED", "no"))),
        _ => Some(CallOutcome::Returned(dispatch.input.clone())),
    };
    let mut codes = BTreeSet::new();
    for seed in 0..runs {
        let mut writer = Writer { rng: Rng::with_seed(seed), next_request: 0 };
        let program = (0..40).fold(Program::default(), |program, _| writer.extend(program));
        codes.insert(stage.run(&program.finish()).code().to_owned());
        assert_eq!(stage.read("/kept").as_deref(), Ok(&b"whole"[..]), "seed {seed}");
        if seed % 20 == 19 {
            stage.renew();
        }
    }
    for code in ["ok", "SCRIPT_ERROR", "EXIT_STATUS", "CALL_LIMIT", "MEMORY_LIMIT", "OUTPUT_LIMIT", "STALLED"] {
        assert!(codes.contains(code), "no program ended with {code}");
    }
}

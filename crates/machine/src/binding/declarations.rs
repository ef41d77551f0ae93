//! Generates `src/native-types.ts`, which is committed so that TypeScript compiles without Rust.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use sandkeep_policy::{AlternativeJson, Finding, PatternJson};
use ts_rs::TS;

use super::documents::{
    EntryKind, EntryStats, FileOperation, ListedEntry, ReportDetails, ReportedError, Settlement, SourceErrorCode,
    SourceQuestion, SourceReply, SourceRequest,
};
use super::events::{
    BytesResponse, CallDecision, ForkResponse, JsonResponse, LastEvent, NativeAttachment, NativeReport, OpenedSnapshot,
    OpeningResponse, PartsResponse, ReplayResponse, RestoreResponse, RunEvent, RunResponse,
};
use crate::compare::ChangedFile;
use crate::sandbox::Features;
use crate::{
    CallReport, CallStatus, Config, Decision, Limits, ProcessStats, Resumption, SandboxState, SandboxStats, Stats,
    WriteOperation,
};

const FILE: &str = "src/native-types.ts";

const HEAD: &str = "\
// What crosses between TypeScript and either host. Do not edit: `cargo test -p sandkeep-machine` writes this file from
// the types in `crates/machine` and `crates/policy`.

import type { NativeSandbox } from './native'
import type { Bytes, CallErrorCode, RunError } from './result'
import type { Packet } from './values'
";

fn declare<T: TS>() -> String {
    let config = ts_rs::Config::new().with_large_int("number");
    format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config))
}

macro_rules! declare_all {
    ($($type:ty),* $(,)?) => { [$(declare::<$type>()),*].concat() };
}

fn format_with_prettier(root: &Path, text: &str) -> String {
    let mut prettier = Command::new("node");
    prettier.current_dir(root).args(["node_modules/prettier/bin/prettier.cjs", "--stdin-filepath", FILE]);
    let mut running = prettier.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("node is installed");
    running.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = running.wait_with_output().unwrap();
    assert!(output.status.success(), "prettier failed. Has `npm ci` been run?");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_committed_types_are_current() {
    let given = declare_all![Config, Features, Limits, Resumption, Decision, Settlement, FileOperation];
    let events = declare_all![RunEvent, CallDecision, WriteOperation, LastEvent];
    let responses = declare_all![
        RunResponse,
        ReplayResponse,
        BytesResponse,
        JsonResponse,
        ForkResponse,
        RestoreResponse,
        PartsResponse,
        OpeningResponse,
        OpenedSnapshot,
    ];
    let reports =
        declare_all![NativeReport, NativeAttachment, ReportDetails, ReportedError, CallReport, CallStatus, Stats];
    let files = declare_all![EntryKind, ListedEntry, EntryStats, ChangedFile];
    let sources = declare_all![SourceQuestion, SourceRequest, SourceReply, SourceErrorCode];
    let process = declare_all![ProcessStats, SandboxStats, SandboxState];
    let policy = declare_all![PatternJson, AlternativeJson, Finding];

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let text = [HEAD.into(), given, events, responses, reports, files, sources, process, policy].concat();
    let text = format_with_prettier(&root, &text);
    if std::fs::read_to_string(root.join(FILE)).ok().as_ref() != Some(&text) {
        std::fs::write(root.join(FILE), text).unwrap();
        panic!("The committed {FILE} was stale. It has been rewritten: commit it.");
    }
}

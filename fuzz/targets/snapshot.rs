//! Snapshots: opened, restored on the real guest, resumed and run. After `F` comes a stored filesystem.

#![no_main]

mod stored;

use std::sync::Arc;

use sandkeep_fuzz::bounds::{in_proportion, within};
use sandkeep_fuzz::files::{self, Clock};
use sandkeep_machine::{
    CallOutcome, CallStatus, Decision, Event, Limits, Message, Reply, Response, Resumption, RunRequest, Sandbox,
    Snapshot,
};
use sandkeep_protocol::fs::{APPEND, FsRequest, OpenOptions};
use sandkeep_protocol::{Language, Script};
use sandkeep_vfs::{Actor, Options, Vfs};
use serde_json::json;
use stored::{GUEST, add_body, add_seed, decode, drive, finish, samples};

const KEY: &[u8] = b"the key of the committed samples, which is no secret";

fn add_seeds() {
    for sample in samples("snapshot") {
        add_seed(b'E', &sample[..200]);
        let snapshot = Snapshot::open(&sample, KEY).unwrap();
        add_body(&snapshot.encode().unwrap());
        assert!(finish(use_snapshot(snapshot)).is_some(), "a seed does not run, so no mutation of it would get far");
    }
    let options = Options { storage_bytes: 1 << 20, writable: vec!["/".into()], mounts: Vec::new() };
    let mut files = Vfs::new(options, &mut Clock).unwrap();
    files.put("/a/b", b"text", &mut Clock).unwrap();
    for request in
        [FsRequest::Symlink("a", "/s"), FsRequest::Link("/a/b", "/h"), FsRequest::Open("/h", OpenOptions::UPDATE)]
    {
        files.apply(Actor::Script, request, &mut Clock).unwrap();
    }
    add_seed(b'F', &files::stored(&files));
}

/// Reads, changes and removes all that a loaded filesystem holds.
fn use_files(mut files: Vfs) {
    let check = |files: &Vfs| files::check_reload(files, &files::stored(files));
    check(&files);
    for handle in 3..6 {
        _ = files.write(handle, APPEND, b"more", &mut Clock);
    }
    for path in files::view(&files, &mut Clock, |_| true).keys().rev() {
        let moved = format!("{path}2");
        for request in [FsRequest::WriteFile(path, b"new"), FsRequest::MakeDir(&moved), FsRequest::Rename(path, &moved)]
        {
            _ = files.apply(Actor::Script, request, &mut Clock);
        }
        check(&files);
        _ = files.remove_all(path, &mut Clock);
    }
    files.close_all();
    check(&files);
}

/// Sends a message and waits for its end. Every tool returns its input.
async fn ask(sandbox: &Sandbox, message: impl FnOnce(Reply) -> Message) -> Option<Response> {
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    sandbox
        .send(message(Reply::new(1, Arc::new(move |_, batch| batch.into_iter().for_each(|it| _ = sender.send(it))))));
    loop {
        match events.recv().await? {
            Event::Dispatch(call) => {
                sandbox.send(Message::Settle(1, call.request, CallOutcome::Returned(call.input)));
            }
            Event::Done(result) => return result.ok(),
            _ => {}
        }
    }
}

/// Restores, resumes with every call approved, and gives the response to one more run.
async fn use_snapshot(snapshot: Snapshot) -> Option<Response> {
    let config = json!({
        "setup": { "tools": ["look", "pay"], "has_handler": false, "env": [], "cwd": "/workspace" },
        "storageBytes": 1 << 20,
        "writable": ["/workspace"],
        "mounts": [],
        "features": { "records": false, "mayPause": true, "reportsChanges": true },
    });
    let restored = Sandbox::restore(&GUEST, snapshot, serde_json::from_value(config).unwrap()).await;
    let Ok(Response::Restored(sandbox, _, paused)) = restored else { return None };
    if let Some(report) = paused {
        let pending = report.calls.iter().filter(|call| call.status == CallStatus::Pending);
        let decisions = pending.map(|call| Decision { id: call.id.clone(), approved: true }).collect();
        ask(&sandbox, |reply| Message::Resume(Resumption::Decide { decisions }, true, reply)).await;
    }
    let script = Script { language: Language::Shell, source: "declare -p; cat *".into(), cwd: None };
    let limits =
        Limits { cpu_ms: 100, timeout_ms: 100, memory_bytes: 64 << 20, max_payload_bytes: 99, ..Limits::default() };
    let limits = Limits { max_output_bytes: 10_000, max_context_bytes: 200, storage_bytes: 1 << 20, ..limits };
    ask(&sandbox, |reply| Message::Run(Box::new(RunRequest { script, stdin: Vec::new(), limits }), false, reply)).await
}

libfuzzer_sys::fuzz_target!(init: add_seeds(), |input: &[u8]| match input {
    [b'E', rest @ ..] => assert!(within(in_proportion(input), || Snapshot::open(rest, KEY).is_err()), "a forgery opened"),
    [b'F', body @ ..] => within(in_proportion(input), || files::load(body)).map_or((), |files| within(64 << 20, || use_files(files))),
    [kind, body @ ..] => decode(*kind, body, Snapshot::decode).map_or((), |snapshot| drive(use_snapshot(snapshot))),
    [] => {}
});

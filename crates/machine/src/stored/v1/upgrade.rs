//! Turns version 1 into version 2.

use std::borrow::Cow;

use sandkeep_vfs::stored::{
    StoredBody, StoredEntry, StoredFiles, StoredHandle, StoredInode, StoredOptions, StoredOrigin,
};

use crate::stored::{v1, v2};

fn each<Old: Into<New>, New>(items: Vec<Old>) -> Vec<New> {
    items.into_iter().map(Into::into).collect()
}

fn value(text: String) -> v2::Value<'static> {
    v2::Value { text: text.into(), bytes: None }
}

impl From<v1::Snapshot> for v2::Snapshot<'_> {
    fn from(v1::Snapshot { image, state }: v1::Snapshot) -> Self {
        Self { image: image.into(), state: state.into() }
    }
}

impl From<v1::Recording> for v2::Recording<'_> {
    fn from(v1::Recording { origin, journal }: v1::Recording) -> Self {
        Self { origin: origin.into(), journal: journal.into() }
    }
}

impl From<v1::Image> for v2::Image<'_> {
    fn from(v1::Image { base, variables, pause, .. }: v1::Image) -> Self {
        let variables = match variables {
            Ok(v1::Variables { javascript, shell }) => {
                v2::Variables::Exported { javascript: javascript.map(Cow::Owned), shell: shell.map(Cow::Owned) }
            }
            Err(reason) => v2::Variables::Lost { reason },
        };
        let pause = pause.map(|v1::Pause { run, history }| v2::Pause {
            run: run.into(),
            history: history.map(|(base, journal)| v2::History { base: base.into(), journal: journal.into() }),
        });
        Self { base: base.into(), variables, build: None, pages: None, pause }
    }
}

impl From<v1::Base> for v2::Base {
    fn from(v1::Base { setup, files, monotonic_ms, spilled, lost }: v1::Base) -> Self {
        let v1::Files::Version1 { options, next_id, inodes, entries, handles } = files;
        let entries = entries.into_iter().map(|v1::Name { parent, name, id }| StoredEntry { parent, name, id });
        let handles = handles.into_iter().map(|(number, handle)| match handle {
            v1::Handle::Node { id, write } => (number, StoredHandle::Node { id, write }),
            v1::Handle::Mounted(origin) => (number, StoredHandle::Mounted(origin.into())),
        });
        let files = StoredFiles {
            inodes: each(inodes),
            entries: entries.collect(),
            handles: handles.collect(),
            options: options.into(),
            next_id,
            baselines: None,
        };
        Self { files, setup: setup.into(), monotonic_ms, spilled, lost }
    }
}

impl From<v1::Setup> for v2::Setup {
    fn from(v1::Setup { tools, has_handler, env, cwd }: v1::Setup) -> Self {
        Self { tools, has_handler, env, cwd }
    }
}

impl From<v1::Options> for StoredOptions {
    fn from(v1::Options { storage_bytes, writable, mounts }: v1::Options) -> Self {
        Self { storage_bytes, writable, mounts }
    }
}

impl From<v1::Inode> for StoredInode<v2::Content> {
    fn from(v1::Inode { id, number, mode, modified_ms, body }: v1::Inode) -> Self {
        let body = match body {
            v1::Body::File(chunks) => {
                StoredBody::File(v2::Content::Pieces(chunks.into_iter().map(v2::Piece::Bytes).collect()))
            }
            v1::Body::MountedFile(origin) => StoredBody::MountedFile(origin.into()),
            v1::Body::Directory(origin) => StoredBody::Directory(origin.map(Into::into)),
            v1::Body::Symlink(target) => StoredBody::Symlink(target),
        };
        Self { id, number, mode, modified_ms, body }
    }
}

impl From<v1::Origin> for StoredOrigin {
    fn from(v1::Origin { mount, path }: v1::Origin) -> Self {
        Self { mount, path }
    }
}

impl From<v1::Run> for v2::Run<'_> {
    fn from(run: v1::Run) -> Self {
        let answer = |(request, result): (u32, Result<String, v1::CallError>)| v2::Answer {
            request,
            result: result.map(value).map_err(Into::into),
        };
        Self {
            script: run.script.into(),
            stdin: run.stdin.into(),
            limits: run.limits.into(),
            edition: 1,
            is_busy: !matches!(run.phase, v1::Phase::Waiting { .. }),
            wake_at_ms: if let v1::Phase::Waiting { wake_at_ms } = run.phase { wake_at_ms } else { None },
            calls: each(run.calls.all),
            answers: run.calls.answers.into_iter().map(answer).collect(),
            input_bytes: run.calls.input_bytes,
            printed: run.printed.into(),
            switches: run.switches,
            notes: Vec::new(),
            attachments: Vec::new(),
            cpu_ns: run.cpu_ns,
            elapsed_ns: run.elapsed_ns,
            bytes_processed: run.bytes_processed,
        }
    }
}

impl From<v1::Script> for v2::Script<'_> {
    fn from(v1::Script { language, source, cwd }: v1::Script) -> Self {
        let language = match language {
            v1::Language::JavaScript => v2::Language::JavaScript,
            v1::Language::Shell => v2::Language::Shell,
        };
        Self { language, source: source.into(), cwd }
    }
}

impl From<v1::Limits> for v2::Limits {
    fn from(limits: v1::Limits) -> Self {
        Self {
            cpu_ms: limits.cpu_ms,
            timeout_ms: limits.timeout_ms,
            memory_bytes: limits.memory_bytes,
            storage_bytes: limits.storage_bytes,
            max_output_bytes: limits.max_output_bytes,
            max_context_bytes: limits.max_context_bytes,
            max_tool_calls: limits.max_tool_calls,
            max_concurrent_calls: limits.max_concurrent_calls,
            max_payload_bytes: limits.max_payload_bytes,
        }
    }
}

impl From<v1::Call> for v2::Call<'_> {
    fn from(v1::Call { id, tool, input, status, shown, .. }: v1::Call) -> Self {
        let status = match status {
            Some(v1::CallStatus::Ok) => v2::CallStatus::Ok,
            Some(v1::CallStatus::Failed | v1::CallStatus::Unknown) => v2::CallStatus::Failed,
            Some(v1::CallStatus::Denied) | None => v2::CallStatus::Denied,
            Some(v1::CallStatus::Pending) => v2::CallStatus::Pending,
        };
        Self { id, tool, input: value(input), status, shown: shown.map(value) }
    }
}

impl From<v1::CallError> for v2::CallError {
    fn from(v1::CallError { code, message }: v1::CallError) -> Self {
        Self { code, message, details: String::new() }
    }
}

impl From<v1::Journal> for v2::Journal<'_> {
    fn from(v1::Journal { entries, ticks, mounted }: v1::Journal) -> Self {
        let mounted = mounted.into_iter().map(|(question, answer)| (question, answer.into()));
        Self { entries: each(entries), ticks, mounted: mounted.collect() }
    }
}

impl From<v1::Entry> for v2::Entry<'_> {
    fn from(entry: v1::Entry) -> Self {
        match entry {
            v1::Entry::Rules(setup, options) => Self::Rules { setup: setup.into(), options: options.into() },
            v1::Entry::Changed { imports, change, now_ms } => Self::Changed { imports, change: change.into(), now_ms },
            v1::Entry::Start { script, stdin, limits, circumstances } => Self::Start {
                script: script.into(),
                stdin: stdin.into(),
                limits: limits.into(),
                edition: 1,
                circumstances: circumstances.into(),
            },
            v1::Entry::Step => Self::Step,
            v1::Entry::Dispatched { request, tool, input } => Self::Dispatched { request, tool, input: value(input) },
            v1::Entry::Settled { request, outcome } => Self::Settled { request, outcome: outcome.into() },
            v1::Entry::Halted { imports, error: v1::ScriptError { code, message, line, column } } => {
                Self::Halted { imports, error: v2::ScriptError { code, message, line, column } }
            }
            v1::Entry::Trapped => Self::Trapped,
            v1::Entry::Paused { monotonic_ms, stats } => Self::Paused { monotonic_ms, stats: stats.into() },
            v1::Entry::Resumed { decisions, circumstances } => Self::Resumed {
                decisions: decisions.into_iter().map(|(id, approved)| v2::Decision { id, approved }).collect(),
                circumstances: circumstances.into(),
            },
            v1::Entry::Ended { ending: v1::Ending { printed, value, code, exit_code }, stats } => Self::Ended {
                ending: v2::Ending { printed, value, code, exit_code },
                stats: stats.into(),
                may_spill: true,
            },
        }
    }
}

impl From<v1::FileChange> for v2::FileChange<'_> {
    fn from(change: v1::FileChange) -> Self {
        match change {
            v1::FileChange::Write(path, content) => Self::Write { path, content: content.into() },
            v1::FileChange::MakeDir(path) => Self::MakeDir { path },
            v1::FileChange::MakeDirs(path) => Self::MakeDirs { path },
            v1::FileChange::Remove(path) => Self::Remove { path },
            v1::FileChange::RemoveAll(path) => Self::RemoveAll { path },
        }
    }
}

impl From<v1::Circumstances> for v2::Circumstances {
    fn from(v1::Circumstances { seed, nonce, wall_offset_ms }: v1::Circumstances) -> Self {
        Self { seed: seed.into(), nonce: nonce.into(), wall_offset_ms }
    }
}

impl From<v1::CallOutcome> for v2::CallOutcome<'_> {
    fn from(outcome: v1::CallOutcome) -> Self {
        match outcome {
            v1::CallOutcome::Returned(text) => Self::Returned(value(text)),
            v1::CallOutcome::Failed(error) => Self::Failed(error.into()),
            v1::CallOutcome::Ask(text) => Self::Ask(value(text)),
        }
    }
}

impl From<v1::Stats> for v2::Stats {
    fn from(v1::Stats { duration_ns, cpu_ns, memory_bytes, bytes_processed }: v1::Stats) -> Self {
        Self { duration_ns, cpu_ns, memory_bytes, bytes_processed }
    }
}

impl From<v1::Mounted> for v2::Mounted<'_> {
    fn from(mounted: v1::Mounted) -> Self {
        let response = match mounted {
            v1::Mounted::Response(Ok(response)) => response,
            v1::Mounted::Response(Err(index)) => {
                return Self::Failed(v1::ERRNOS.get(index as usize).copied().unwrap_or_default().into());
            }
            v1::Mounted::Digest(digest) => return Self::Digest(digest),
        };
        match response {
            v1::MountResponse::Metadata { kind, size, mode, modified_ms, inode, links } => {
                Self::Metadata(v2::Metadata { kind: kind.into(), size, mode, modified_ms, inode, links })
            }
            v1::MountResponse::Entries(entries) => {
                Self::Entries(entries.into_iter().map(|(name, kind)| (name, kind.into())).collect())
            }
            v1::MountResponse::Target(target) => Self::Target(target),
            v1::MountResponse::Bytes(bytes) => Self::Bytes(bytes.into()),
        }
    }
}

impl From<v1::FileKind> for v2::FileKind {
    fn from(kind: v1::FileKind) -> Self {
        match kind {
            v1::FileKind::File => Self::File,
            v1::FileKind::Directory => Self::Directory,
            v1::FileKind::Symlink => Self::Symlink,
        }
    }
}

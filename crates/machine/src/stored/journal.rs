//! Converts between a live journal and a stored one.

use std::sync::Arc;

use sandkeep_protocol::fs::{DirEntry, FileKind, Metadata};
use sandkeep_protocol::{Errno, ScriptError};
use sandkeep_vfs::stored::Loaded;
use sandkeep_vfs::{MountRequest, MountResponse};
use serde::Serialize;
use serde_bytes::ByteBuf;

use super::run::{load_value, store_value};
use super::v2;
use crate::clock::Tick;
use crate::input::Seeds;
use crate::journal::{Ending, Entry, Journal, Mounted, digest};
use crate::{CallOutcome, Decision, FileChange, Stats};

/// A question to a mounted folder. Journals hold the digest of its postcard, so a new variant goes at the end.
#[derive(Serialize)]
enum Question {
    Stat,
    List,
    ReadLink,
    Read { offset: u64, length: u32 },
}

/// The digest by which a journal knows a question to a mounted folder.
pub(crate) fn question(mount: &str, path: &str, request: MountRequest) -> u64 {
    let question = match request {
        MountRequest::Stat => Question::Stat,
        MountRequest::List => Question::List,
        MountRequest::ReadLink => Question::ReadLink,
        MountRequest::Read { offset, length } => Question::Read { offset, length },
    };
    digest(&postcard::to_stdvec(&(mount, path, question)).unwrap_or_default())
}

impl<'a> From<&'a Journal> for v2::Journal<'a> {
    fn from(Journal { entries, ticks, mounted }: &'a Journal) -> Self {
        let step = |ticks: &Vec<Tick>| ticks.iter().map(|tick| (tick.reads, tick.advance_ms)).collect();
        Self {
            entries: entries.iter().map(Into::into).collect(),
            ticks: ticks.iter().map(step).collect(),
            mounted: mounted.iter().map(|(question, answer)| (*question, answer.into())).collect(),
        }
    }
}

impl TryFrom<v2::Journal<'_>> for Journal {
    type Error = &'static str;

    fn try_from(v2::Journal { entries, ticks, mounted }: v2::Journal) -> Loaded<Self> {
        let step = |ticks: Vec<_>| ticks.into_iter().map(|(reads, advance_ms)| Tick { reads, advance_ms }).collect();
        let mounted = mounted.into_iter().map(|(question, answer)| Ok((question, load_mounted(answer)?)));
        Ok(Self {
            entries: entries.into_iter().map(Into::into).collect(),
            ticks: ticks.into_iter().map(step).collect(),
            mounted: mounted.collect::<Loaded<_>>()?,
        })
    }
}

impl<'a> From<&'a Entry> for v2::Entry<'a> {
    fn from(entry: &'a Entry) -> Self {
        match entry {
            Entry::Rules(setup, options) => Self::Rules { setup: setup.into(), options: options.into() },
            Entry::Changed { imports, change, now_ms } => {
                Self::Changed { imports: *imports, change: (&**change).into(), now_ms: *now_ms }
            }
            Entry::Start { script, stdin, limits, edition, seeds } => Self::Start {
                script: (&**script).into(),
                stdin: stdin.as_slice().into(),
                limits: (*limits).into(),
                edition: *edition,
                circumstances: (*seeds).into(),
            },
            Entry::Step => Self::Step,
            Entry::Dispatched { request, tool, input } => {
                Self::Dispatched { request: *request, tool: tool.as_deref().map(Into::into), input: store_value(input) }
            }
            Entry::Settled { request, outcome } => Self::Settled { request: *request, outcome: (&**outcome).into() },
            Entry::Noted(text) => Self::Noted { text: text.clone() },
            Entry::Halted { imports, error } => {
                let ScriptError { code, message, line, column } = error.clone();
                Self::Halted { imports: *imports, error: v2::ScriptError { code, message, line, column } }
            }
            Entry::Trapped => Self::Trapped,
            Entry::Paused { monotonic_ms, stats } => {
                Self::Paused { monotonic_ms: *monotonic_ms, stats: (*stats).into() }
            }
            Entry::Resumed { decisions, seeds } => Self::Resumed {
                decisions: decisions
                    .iter()
                    .cloned()
                    .map(|Decision { id, approved }| v2::Decision { id, approved })
                    .collect(),
                circumstances: (*seeds).into(),
            },
            Entry::Ended { ending, stats, may_spill } => {
                let Ending { printed, value, code, exit_code } = ending.clone();
                let ending = v2::Ending { printed, value, code, exit_code };
                Self::Ended { ending, stats: (*stats).into(), may_spill: *may_spill }
            }
        }
    }
}

impl From<v2::Entry<'_>> for Entry {
    fn from(entry: v2::Entry) -> Self {
        match entry {
            v2::Entry::Rules { setup, options } => Self::Rules(setup.into(), options.into()),
            v2::Entry::Changed { imports, change, now_ms } => {
                Self::Changed { imports, change: Arc::new(change.into()), now_ms }
            }
            v2::Entry::Start { script, stdin, limits, edition, circumstances } => Self::Start {
                script: Arc::new(script.into()),
                stdin: Arc::new(ByteBuf::from(stdin.0.into_owned())),
                limits: limits.into(),
                edition,
                seeds: circumstances.into(),
            },
            v2::Entry::Step => Self::Step,
            v2::Entry::Dispatched { request, tool, input } => {
                Self::Dispatched { request, tool: tool.map(Into::into), input: load_value(input) }
            }
            v2::Entry::Settled { request, outcome } => Self::Settled { request, outcome: Arc::new(outcome.into()) },
            v2::Entry::Noted { text } => Self::Noted(text),
            v2::Entry::Halted { imports, error: v2::ScriptError { code, message, line, column } } => {
                Self::Halted { imports, error: ScriptError { code, message, line, column } }
            }
            v2::Entry::Trapped => Self::Trapped,
            v2::Entry::Paused { monotonic_ms, stats } => Self::Paused { monotonic_ms, stats: stats.into() },
            v2::Entry::Resumed { decisions, circumstances } => Self::Resumed {
                decisions: decisions
                    .into_iter()
                    .map(|v2::Decision { id, approved }| Decision { id, approved })
                    .collect(),
                seeds: circumstances.into(),
            },
            v2::Entry::Ended { ending: v2::Ending { printed, value, code, exit_code }, stats, may_spill } => {
                Self::Ended { ending: Ending { printed, value, code, exit_code }, stats: stats.into(), may_spill }
            }
        }
    }
}

impl<'a> From<&'a FileChange> for v2::FileChange<'a> {
    fn from(change: &'a FileChange) -> Self {
        match change {
            FileChange::Write(path, content) => Self::Write { path: path.clone(), content: content.as_slice().into() },
            FileChange::MakeDir(path) => Self::MakeDir { path: path.clone() },
            FileChange::MakeDirs(path) => Self::MakeDirs { path: path.clone() },
            FileChange::Remove(path) => Self::Remove { path: path.clone() },
            FileChange::RemoveAll(path) => Self::RemoveAll { path: path.clone() },
            FileChange::SetMode(path, mode) => Self::SetMode { path: path.clone(), mode: *mode },
        }
    }
}

impl From<v2::FileChange<'_>> for FileChange {
    fn from(change: v2::FileChange) -> Self {
        match change {
            v2::FileChange::Write { path, content } => Self::Write(path, content.0.into_owned()),
            v2::FileChange::MakeDir { path } => Self::MakeDir(path),
            v2::FileChange::MakeDirs { path } => Self::MakeDirs(path),
            v2::FileChange::Remove { path } => Self::Remove(path),
            v2::FileChange::RemoveAll { path } => Self::RemoveAll(path),
            v2::FileChange::SetMode { path, mode } => Self::SetMode(path, mode),
        }
    }
}

impl From<Seeds> for v2::Circumstances {
    fn from(Seeds { seed, nonce, wall_offset_ms }: Seeds) -> Self {
        Self { seed: seed.into(), nonce: nonce.into(), wall_offset_ms }
    }
}

impl From<v2::Circumstances> for Seeds {
    fn from(v2::Circumstances { seed, nonce, wall_offset_ms }: v2::Circumstances) -> Self {
        Self { seed: seed.into_array(), nonce: nonce.into_array(), wall_offset_ms }
    }
}

impl<'a> From<&'a CallOutcome> for v2::CallOutcome<'a> {
    fn from(outcome: &'a CallOutcome) -> Self {
        match outcome {
            CallOutcome::Returned(value) => Self::Returned(store_value(value)),
            CallOutcome::Failed(error) => Self::Failed(error.into()),
            CallOutcome::Ask(shown) => Self::Ask(store_value(shown)),
        }
    }
}

impl From<v2::CallOutcome<'_>> for CallOutcome {
    fn from(outcome: v2::CallOutcome) -> Self {
        match outcome {
            v2::CallOutcome::Returned(value) => Self::Returned(load_value(value)),
            v2::CallOutcome::Failed(error) => Self::Failed(error.into()),
            v2::CallOutcome::Ask(shown) => Self::Ask(load_value(shown)),
        }
    }
}

impl From<Stats> for v2::Stats {
    fn from(Stats { duration_ns, cpu_ns, memory_bytes, bytes_processed }: Stats) -> Self {
        Self { duration_ns, cpu_ns, memory_bytes, bytes_processed }
    }
}

impl From<v2::Stats> for Stats {
    fn from(v2::Stats { duration_ns, cpu_ns, memory_bytes, bytes_processed }: v2::Stats) -> Self {
        Self { duration_ns, cpu_ns, memory_bytes, bytes_processed }
    }
}

impl<'a> From<&'a Mounted> for v2::Mounted<'a> {
    fn from(mounted: &'a Mounted) -> Self {
        let response = match mounted {
            Mounted::Response(response) => &**response,
            Mounted::Digest(digest) => return Self::Digest(*digest),
        };
        match response {
            &Ok(MountResponse::Metadata(Metadata { kind, size, mode, modified_ms, inode, links })) => {
                Self::Metadata(v2::Metadata { kind: kind.into(), size, mode, modified_ms, inode, links })
            }
            Ok(MountResponse::Entries(entries)) => {
                Self::Entries(entries.iter().map(|entry| (entry.name.clone(), entry.kind.into())).collect())
            }
            Ok(MountResponse::Target(target)) => Self::Target(target.clone()),
            Ok(MountResponse::Bytes(bytes)) => Self::Bytes(bytes.as_slice().into()),
            Err(errno) => Self::Failed(errno.code().into()),
        }
    }
}

fn load_mounted(mounted: v2::Mounted) -> Loaded<Mounted> {
    let response = match mounted {
        v2::Mounted::Metadata(v2::Metadata { kind, size, mode, modified_ms, inode, links }) => {
            Ok(MountResponse::Metadata(Metadata { kind: kind.into(), size, mode, modified_ms, inode, links }))
        }
        v2::Mounted::Entries(entries) => Ok(MountResponse::Entries(
            entries.into_iter().map(|(name, kind)| DirEntry { name, kind: kind.into() }).collect(),
        )),
        v2::Mounted::Target(target) => Ok(MountResponse::Target(target)),
        v2::Mounted::Bytes(bytes) => Ok(MountResponse::Bytes(bytes.0.into_owned())),
        v2::Mounted::Digest(digest) => return Ok(Mounted::Digest(digest)),
        v2::Mounted::Failed(code) => {
            Err(*Errno::ALL.iter().find(|errno| errno.code() == code).ok_or("a file error is unknown")?)
        }
    };
    Ok(Mounted::Response(Arc::new(response)))
}

impl From<FileKind> for v2::FileKind {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::File => Self::File,
            FileKind::Directory => Self::Directory,
            FileKind::Symlink => Self::Symlink,
        }
    }
}

impl From<v2::FileKind> for FileKind {
    fn from(kind: v2::FileKind) -> Self {
        match kind {
            v2::FileKind::File => Self::File,
            v2::FileKind::Directory => Self::Directory,
            v2::FileKind::Symlink => Self::Symlink,
        }
    }
}

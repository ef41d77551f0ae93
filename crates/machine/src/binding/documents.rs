//! What crosses as JSON, where the machine's own types do not serve as they are.

use sandkeep_protocol::fs::{DirEntry, FileKind, FsResponse, Metadata};
use sandkeep_protocol::{Errno, ScriptError};
use sandkeep_vfs::{MountRequest, MountResponse};
use serde::{Deserialize, Serialize};

use super::to_json;
use crate::{CallReport, Report, Stats};

/// What became of a call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Settlement {
    /// It has a value.
    Ok,
    /// It needs approval for an input.
    Ask,
    /// It failed with this code.
    #[serde(untagged)]
    Failed(#[cfg_attr(test, ts(type = "CallErrorCode"))] String),
}

/// The small parts of a run's result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct ReportDetails<'a> {
    paused: bool,
    exit_code: u8,
    error: Option<ReportedError<'a>>,
    calls: &'a [CallReport],
    truncated: bool,
    state_reset: bool,
    stats: Stats,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(super) struct ReportedError<'a> {
    #[cfg_attr(test, ts(type = "RunError['code']"))]
    code: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<u32>,
}

impl<'a> ReportDetails<'a> {
    pub fn of(report: &'a Report) -> Self {
        let Report { paused, exit_code, truncated, state_reset, stats, .. } = *report;
        let describe = |ScriptError { code, message, line, column }: &'a ScriptError| ReportedError {
            code,
            message,
            line: *line,
            column: *column,
        };
        let error = report.error.as_ref().map(describe);
        Self { paused, exit_code, error, calls: &report.calls, truncated, state_reset, stats }
    }
}

/// What the application does with a path.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum FileOperation {
    Read,
    List,
    Stat,
    Changes,
    Diff,
    Write,
    Chmod,
    MakeDir,
    MakeDirs,
    Remove,
    RemoveAll,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum EntryKind {
    File,
    Directory,
    Symlink,
}

impl From<FileKind> for EntryKind {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::File => Self::File,
            FileKind::Directory => Self::Directory,
            FileKind::Symlink => Self::Symlink,
        }
    }
}

impl From<EntryKind> for FileKind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::File => Self::File,
            EntryKind::Directory => Self::Directory,
            EntryKind::Symlink => Self::Symlink,
        }
    }
}

/// `list` answers with an array of these.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct ListedEntry {
    name: String,
    kind: EntryKind,
}

/// What `stat` answers with.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct EntryStats {
    kind: EntryKind,
    size: u64,
    mode: u32,
    modified_ms: i64,
}

pub(super) fn file_json(response: FsResponse) -> String {
    match response {
        FsResponse::Entries(entries) => {
            let listed = entries.into_iter().map(|DirEntry { name, kind }| ListedEntry { name, kind: kind.into() });
            to_json(&listed.collect::<Vec<_>>())
        }
        FsResponse::Metadata(Metadata { kind, size, mode, modified_ms, .. }) => {
            to_json(&EntryStats { kind: kind.into(), size, mode, modified_ms })
        }
        // The application asks for nothing else.
        _ => to_json(&()),
    }
}

/// A question about a path in a mounted source.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct SourceQuestion<'a> {
    pub id: u32,
    pub mount: &'a str,
    pub path: &'a str,
    pub request: SourceRequest,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum SourceRequest {
    Stat,
    List,
    ReadLink,
    Read { offset: u64, length: u32 },
}

impl From<MountRequest> for SourceRequest {
    fn from(request: MountRequest) -> Self {
        match request {
            MountRequest::Stat => Self::Stat,
            MountRequest::List => Self::List,
            MountRequest::ReadLink => Self::ReadLink,
            MountRequest::Read { offset, length } => Self::Read { offset, length },
        }
    }
}

/// What a source answers, unless that is bytes.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum SourceReply {
    File { size: u64 },
    Directory { size: u64 },
    Entries { entries: Vec<ListedEntry> },
    Failed { code: SourceErrorCode },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum SourceErrorCode {
    #[serde(rename = "ENOENT")]
    NotFound,
    #[serde(rename = "ENOTDIR")]
    NotDirectory,
    #[serde(rename = "EACCES")]
    AccessDenied,
    #[serde(rename = "ENOSPC")]
    NoSpace,
    #[serde(rename = "ECANCELED")]
    Canceled,
    #[serde(rename = "EIO")]
    Io,
}

impl SourceReply {
    pub fn into_answer(self) -> Result<MountResponse, Errno> {
        let metadata = |kind, size, mode, links| {
            MountResponse::Metadata(Metadata { kind, size, mode, modified_ms: 0, inode: 0, links })
        };
        match self {
            Self::File { size } => Ok(metadata(FileKind::File, size, 0o644, 1)),
            Self::Directory { size } => Ok(metadata(FileKind::Directory, size, 0o755, 2)),
            Self::Entries { entries } => {
                let entries =
                    entries.into_iter().map(|ListedEntry { name, kind }| DirEntry { name, kind: kind.into() });
                Ok(MountResponse::Entries(entries.collect()))
            }
            Self::Failed { code } => Err(match code {
                SourceErrorCode::NotFound => Errno::NotFound,
                SourceErrorCode::NotDirectory => Errno::NotDirectory,
                SourceErrorCode::AccessDenied => Errno::AccessDenied,
                SourceErrorCode::NoSpace => Errno::NoSpace,
                SourceErrorCode::Canceled => Errno::Canceled,
                SourceErrorCode::Io => Errno::Io,
            }),
        }
    }
}

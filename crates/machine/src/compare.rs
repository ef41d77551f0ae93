//! `sandbox.changes` and `sandbox.diff`.

use sandkeep_vfs::{CompareError, HostFolders, Vfs};
use serde::Serialize;

use crate::binding::to_json;
use crate::owner::Direct;
use crate::{Error, Reply, Response, Runtime};

/// What the application asks about the mounted files under a folder.
#[derive(Clone, Copy, Debug)]
pub enum Comparison {
    /// Which differ from their source, as a JSON array of paths and kinds.
    Changes,
    /// How they differ, as a patch.
    Diff,
}

/// `changes` answers with an array of these.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct ChangedFile<'a> {
    path: &'a str,
    #[cfg_attr(test, ts(type = "'added' | 'changed' | 'removed'"))]
    kind: &'a str,
}

/// The first few paths, for a message.
fn some_of(paths: &[String]) -> String {
    const MAX_NAMED: usize = 10;
    let named = Vec::from_iter(paths.iter().take(MAX_NAMED).map(|path| format!("{path:?}"))).join(", ");
    if paths.len() > MAX_NAMED { format!("{named} and {} more", paths.len() - MAX_NAMED) } else { named }
}

impl Comparison {
    /// Answers on another thread, from a copy of the files. It can take seconds, and the sandbox goes on meanwhile.
    pub(crate) fn start<R: Runtime>(self, folder: String, mut files: Vfs, folders: HostFolders, reply: Reply) {
        R::spawn_blocking(move || {
            let outside = &mut Direct(&folders);
            let response = match self {
                Self::Changes => files.changes(&folder, outside).map(|changes| {
                    let rows = changes.iter().map(|change| ChangedFile { path: &change.path, kind: change.kind() });
                    Response::Json(to_json(&rows.collect::<Vec<_>>()))
                }),
                Self::Diff => files.diff(&folder, outside).map(|patch| Response::Bytes(patch.into_bytes())),
            };
            reply.finish(response.map_err(|error| match error {
                CompareError::Unreadable(path, errno) => Error::new(errno.code(), format!("{errno} at {path:?}")),
                CompareError::NotMounted => Error::new("INVALID_OPTION", format!("{folder} has no source: {error}.")),
                CompareError::TooLarge(_) => Error::new("EFBIG", error.to_string()),
                CompareError::ChangedByAnother(ref paths) => {
                    Error::new("ESTALE", format!("{error}, to {}", some_of(paths)))
                }
            }));
        });
    }
}

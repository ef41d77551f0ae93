//! Host folders, which JavaScript reads. `src/portable/folders-node.ts` keeps each look-up inside its folder.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use sandkeep_protocol::fs::{DirEntry, FileKind};
use sandkeep_vfs::{Folder, FolderStat};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sys;
use crate::wire::{self, Parts, to_json};

#[derive(Serialize)]
#[serde(tag = "ask", rename_all = "camelCase")]
enum Question<'a> {
    Open { path: &'a Path },
    Close { folder: u64 },
    Stat { folder: u64, path: &'a Path },
    List { folder: u64, path: &'a Path },
    Link { folder: u64, path: &'a Path },
    Read { folder: u64, path: &'a Path, offset: u64, length: u32 },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stat {
    kind: FileKind,
    size: u64,
    mode: Option<u32>,
    modified_ms: i64,
}

#[derive(Debug, Deserialize)]
struct HostFolder {
    id: u64,
    roots: Vec<PathBuf>,
}

fn kind_of(code: &str) -> ErrorKind {
    match code {
        "ENOENT" => ErrorKind::NotFound,
        "ENAMETOOLONG" => ErrorKind::InvalidFilename,
        "EACCES" | "EPERM" => ErrorKind::PermissionDenied,
        "ENOTDIR" => ErrorKind::NotADirectory,
        "EISDIR" => ErrorKind::IsADirectory,
        "EINVAL" => ErrorKind::InvalidInput,
        _ => ErrorKind::Other,
    }
}

fn ask<Answer: DeserializeOwned>(question: &Question) -> io::Result<(Answer, Parts)> {
    sys::ask_about_folders(&to_json(question));
    let (answer, parts) = wire::take::<Result<Answer, (String, String)>>().expect("every question is answered");
    answer.map(|answer| (answer, parts)).map_err(|(code, message)| io::Error::new(kind_of(&code), message))
}

pub fn open(path: &Path) -> io::Result<Box<dyn Folder>> {
    Ok(Box::new(ask::<HostFolder>(&Question::Open { path })?.0))
}

impl Folder for HostFolder {
    fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    fn stat(&self, path: &Path) -> io::Result<FolderStat> {
        let (Stat { kind, size, mode, modified_ms }, _) = ask(&Question::Stat { folder: self.id, path })?;
        Ok(FolderStat { kind, size, mode, modified_ms })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<DirEntry>> {
        Ok(ask(&Question::List { folder: self.id, path })?.0)
    }

    fn link_text(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(ask(&Question::Link { folder: self.id, path })?.0)
    }

    fn read(&self, path: &Path, offset: u64, length: u32) -> io::Result<Vec<u8>> {
        Ok(ask::<()>(&Question::Read { folder: self.id, path, offset, length })?.1.bytes())
    }
}

impl Drop for HostFolder {
    fn drop(&mut self) {
        _ = ask::<()>(&Question::Close { folder: self.id });
    }
}

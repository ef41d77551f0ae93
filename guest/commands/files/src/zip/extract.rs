//! Extracting, printing and testing members. None is written outside the directory, by its name or through a link.

use std::io::Read;

use sandkeep_command::{CHUNK_BYTES, Context, Error, Result, Stream, bail};
use sandkeep_runtime::fs::{self, FileKind, OpenOptions};
use sandkeep_runtime::{Errno, spend};
use zip::CompressionMethod;
use zip::result::ZipError;

use super::BYTES_PER_UNIT;
use super::listing::Member;
use super::storage::Archive;
use crate::mkdir::make_dirs;
use crate::path::{MustExist, base_name, canonical, directory_name, is_within, join};
use crate::report::{Explain, flag_text};

const STATUS_WARNING: u8 = 1;
pub const STATUS_BAD_MEMBER: u8 = 2;
const STATUS_NO_PASSWORD: u8 = 5;
const STATUS_CANNOT_WRITE: u8 = 50;
const STATUS_UNSUPPORTED: u8 = 81;
const STATUS_WRONG_PASSWORD: u8 = 82;

const MAX_LINK_BYTES: u64 = 4096;

pub struct Extractor<'a> {
    cx: &'a Context,
    archive: &'a mut Archive,
    is_quiet: bool,
    /// Whether to replace files, once that is settled for all.
    replaces: Option<bool>,
    /// Directories with the times that they get once nothing more is put into them.
    directories: Vec<(String, i64)>,
    buffer: Vec<u8>,
}

impl<'a> Extractor<'a> {
    pub fn new(cx: &'a Context, archive: &'a mut Archive, quietness: usize) -> Self {
        let replaces = if cx.args.has("n") { Some(false) } else { cx.args.has("o").then_some(true) };
        let is_quiet = quietness > 0 || cx.args.has("p");
        Self { cx, archive, is_quiet, replaces, directories: Vec::new(), buffer: vec![0; CHUNK_BYTES] }
    }

    fn worsen(&self, status: u8) {
        self.cx.set_status(self.cx.status().max(status));
    }

    async fn say(&self, text: String) -> Result {
        if self.is_quiet { Ok(()) } else { self.cx.out.write(text).await }
    }

    pub async fn run(mut self, members: &[&Member]) -> Result {
        let (cx, mut root) = (self.cx, None);
        if !["t", "p", "c"].iter().any(|flag| cx.args.has(flag)) {
            let directory = flag_text(cx, "d").unwrap_or(".".into());
            make_dirs(cx, &directory, None).await?;
            root = Some(fs::real_path(&cx.path(&directory)).about(&directory)?);
        }
        for member in members {
            spend(8).await;
            let result = match &root {
                Some(root) => self.extract(member, root).await,
                None => self.read(member).await,
            };
            match result {
                Err(Error::Message(message)) => {
                    cx.warn(format!("{}: {message}", member.shown())).await;
                    self.worsen(STATUS_BAD_MEMBER);
                }
                Err(Error::Io(errno)) if errno != Errno::BrokenPipe => {
                    cx.warn(format!("{}: {errno}", member.shown())).await;
                    self.worsen(STATUS_CANNOT_WRITE);
                    if errno == Errno::NoSpace {
                        break;
                    }
                }
                other => other?,
            }
        }
        for (path, time_ms) in self.directories {
            _ = fs::set_modified(&path, time_ms);
        }
        Ok(())
    }

    /// Writes a member's content to `target`. No more is unpacked than the member says that it holds.
    async fn copy(&mut self, member: &Member, target: &Stream) -> Result {
        if !matches!(member.method, CompressionMethod::Stored | CompressionMethod::Deflated) {
            self.worsen(STATUS_UNSUPPORTED);
            bail!("its method is not supported: there is only storing and deflate, and no AES");
        }
        let opened = match self.cx.args.value("P").filter(|_| member.is_encrypted) {
            Some(password) => self.archive.by_index_decrypt(member.index, password),
            None => self.archive.by_index(member.index),
        };
        let mut content = opened.map_err(|error| {
            let (status, reason) = match error {
                ZipError::InvalidPassword => (STATUS_WRONG_PASSWORD, "incorrect password".into()),
                _ if member.is_encrypted && !self.cx.args.has("P") => {
                    (STATUS_NO_PASSWORD, "it needs a password: give -P".into())
                }
                error => (STATUS_BAD_MEMBER, error.to_string()),
            };
            self.cx.set_status(self.cx.status().max(status));
            reason
        })?;
        let mut left = member.size;
        loop {
            let length = content.read(&mut self.buffer).map_err(|error| format!("it is damaged: {error}"))?;
            let Some(rest) = left.checked_sub(length as u64) else {
                bail!("it holds more than the archive says (possible zip bomb)")
            };
            if length == 0 {
                return Ok(());
            }
            left = rest;
            target.write(&self.buffer[..length]).await?;
            spend(length / BYTES_PER_UNIT).await;
        }
    }

    fn verb(member: &Member) -> &'static str {
        if member.method == CompressionMethod::Stored { " extracting" } else { "  inflating" }
    }

    /// `-t`, `-p` and `-c`.
    async fn read(&mut self, member: &Member) -> Result {
        if self.cx.args.has("t") {
            self.copy(member, &Stream::null()).await?;
            return self.say(format!("    testing: {}   OK\n", padded(&member.shown()))).await;
        }
        self.say(format!("{}: {}  \n", Self::verb(member), padded(&member.shown()))).await?;
        self.cx.out.flush().await?;
        self.copy(member, &self.cx.process.descriptors.get(1)).await?;
        self.say("\n".into()).await
    }

    /// A member's path within the directory, which is empty if there is nothing to make.
    async fn relative_path(&self, member: &Member) -> String {
        let mut names = member.name.split('/').filter(|name| !matches!(*name, "" | "." | ".."));
        if self.cx.args.has("j") {
            return names.next_back().filter(|_| !member.is_directory()).unwrap_or_default().to_owned();
        }
        if member.name.starts_with('/') || member.name.split('/').any(|name| name == "..") {
            self.cx.warn(format!("warning: skipped the \"/\" or \"../\" in {}", member.shown())).await;
            self.worsen(STATUS_WARNING);
        }
        names.collect::<Vec<_>>().join("/")
    }

    async fn extract(&mut self, member: &Member, root: &str) -> Result {
        let relative = self.relative_path(member).await;
        if relative.is_empty() {
            return Ok(());
        }
        let shown = flag_text(self.cx, "d").map_or(relative.clone(), |directory| join(&directory, &relative));
        let path = join(root, &relative);
        let folder = if member.is_directory() { &path } else { directory_name(&path) };
        let (folder, exists) = match fs::real_path(folder) {
            Ok(real) => (real, true),
            Err(_) => (canonical(folder, MustExist::None, true).await?, false),
        };
        if !is_within(&folder, root) {
            bail!("cannot extract through a link that leaves the directory");
        } else if !exists {
            make_dirs(self.cx, &folder, None).await?;
        }
        if member.is_directory() {
            if !exists {
                member.mode.map_or(Ok(()), |mode| fs::set_mode(&folder, mode))?;
                self.directories.push((folder, member.modified_ms));
                self.say(format!("   creating: {shown}/\n")).await?;
            }
            return Ok(());
        }
        let path = join(&folder, base_name(&path));
        let old = fs::link_stat(&path).ok();
        if let Some(old) = old {
            if old.kind == FileKind::Directory {
                return Err(Errno::IsDirectory.into());
            } else if (self.cx.args.has("u") && old.modified_ms >= member.modified_ms)
                || !self.may_replace(&shown).await?
            {
                return Ok(());
            }
        }
        // A file that is there is replaced only by one that is whole.
        let draft = if old.is_some() { join(&folder, &format!(".unzip-{:08x}", member.crc)) } else { path.clone() };
        // A run that was stopped may have left one.
        _ = fs::remove_file(&draft);
        let line = self.create(member, &draft, &shown).await?;
        if old.is_some() {
            fs::rename(&draft, &path)?;
        }
        self.say(line).await
    }

    /// Makes a member's file, and gives the line that says so.
    async fn create(&mut self, member: &Member, path: &str, shown: &str) -> Result<String> {
        if member.is_symlink && member.size <= MAX_LINK_BYTES {
            let captured = Stream::capture();
            self.copy(member, &captured).await?;
            let target = String::from_utf8_lossy(&captured.take_captured()).into_owned();
            fs::symlink(&target, path)?;
            return Ok(format!("    linking: {}  -> {target} \n", padded(shown)));
        }
        let file = Stream::file(self.cx.process.open_file(path, OpenOptions::CREATE_NEW)?);
        self.copy(member, &file).await.inspect_err(|_| _ = fs::remove_file(path))?;
        fs::set_modified(path, member.modified_ms)?;
        member.mode.map_or(Ok(()), |mode| fs::set_mode(path, mode))?;
        Ok(format!("{}: {}  \n", Self::verb(member), padded(shown)))
    }

    async fn may_replace(&mut self, shown: &str) -> Result<bool> {
        if let Some(replaces) = self.replaces {
            return Ok(replaces);
        }
        self.cx.write_error(format!("replace {shown}? [y]es, [n]o, [A]ll, [N]one: ")).await;
        let answer = self.cx.stdin().line(b'\n').await?.and_then(|line| line.first().copied());
        if answer.is_none() {
            self.cx.write_error("\nThere is no answer, so no file is replaced; -o replaces them\n").await;
            self.worsen(STATUS_WARNING);
        }
        self.replaces = matches!(answer, None | Some(b'A' | b'N')).then_some(answer == Some(b'A'));
        Ok(matches!(answer, Some(b'y' | b'Y' | b'A')))
    }
}

/// A name in a column of 22 bytes.
fn padded(name: &str) -> String {
    format!("{name}{}", " ".repeat(22_usize.saturating_sub(name.len())))
}

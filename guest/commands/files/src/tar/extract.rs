//! Extraction. Without `-P`, no member is written outside the directory, by its name or through a link.

use sandkeep_command::{Context, Result, Stream, Writer, bail};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, File, FileKind, OpenOptions};
use tar::EntryType;

use super::member::Member;
use super::reading::Archive;
use super::settings::Settings;
use crate::mkdir::make_dirs;
use crate::path::{MustExist, base_name, canonical, directory_name, is_within, join};

pub struct Extractor<'a> {
    cx: &'a Context,
    settings: &'a Settings,
    /// Directories with the times that they get once nothing more is put into them.
    directories: Vec<(String, i64)>,
}

impl<'a> Extractor<'a> {
    pub fn new(cx: &'a Context, settings: &'a Settings) -> Self {
        Self { cx, settings, directories: Vec::new() }
    }

    /// The absolute path for a name in the archive.
    async fn place(&self, name: &str, directory: &str) -> Result<String> {
        let stored = self.settings.stored_name(name).unwrap_or_default();
        if self.cx.args.has("P") {
            return Ok(fs::resolve(directory, &stored));
        } else if stored.split('/').any(|part| part == "..") {
            bail!("{name}: Member name contains '..'");
        }
        let path =
            join(directory, stored.trim_matches('/')) + if stored.trim_matches('/').is_empty() { "." } else { "" };
        let parent = canonical(directory_name(&path), MustExist::None, true).await?;
        if !is_within(&parent, &fs::real_path(directory)?) {
            bail!("{name}: Cannot extract through a link that leaves the directory");
        }
        Ok(join(&parent, base_name(&path)))
    }

    pub async fn extract(&mut self, member: &Member, directory: &str, archive: &mut Archive) -> Result {
        let (args, name) = (&self.cx.args, &member.name);
        let cannot = |what: &'static str| move |errno: Errno| format!("{name}: Cannot {what}: {errno}");
        let path = self.place(name, directory).await?;
        let original =
            if member.kind == EntryType::Link { self.place(&member.link, directory).await? } else { String::new() };
        let old = fs::link_stat(&path).ok();
        let keeps_newer =
            args.has("keep-newer-files") && old.is_some_and(|old| old.modified_ms / 1000 >= member.modified_seconds);
        let old = old.map(|metadata| metadata.kind);
        match old {
            None if fs::stat(directory_name(&path)).is_err() => {
                _ = make_dirs(self.cx, directory_name(&path), None).await?
            }
            None => {}
            Some(FileKind::Directory) if member.kind == EntryType::Directory => {}
            Some(_) if args.has("skip-old-files") || keeps_newer || original == path => return Ok(()),
            Some(_) if args.has("k") => return Err(cannot("open")(Errno::Exists).into()),
            Some(FileKind::Directory) => fs::remove_dir(&path).map_err(cannot("open"))?,
            Some(_) => fs::remove_file(&path).map_err(cannot("open"))?,
        }
        let time_ms = (!args.has("m")).then(|| member.modified_seconds.saturating_mul(1000));
        match member.kind {
            EntryType::Symlink => {
                let target = self.settings.stored_target(&member.link);
                return Ok(fs::symlink(&target, &path).map_err(cannot("create symlink"))?);
            }
            EntryType::Link => return Ok(fs::link(&original, &path).map_err(cannot("hard link"))?),
            EntryType::Directory => {
                if old != Some(FileKind::Directory) {
                    fs::make_dir(&path).map_err(cannot("mkdir"))?;
                }
                self.directories.extend(time_ms.map(|time_ms| (path.clone(), time_ms)));
            }
            EntryType::Regular | EntryType::Continuous => {
                let file = File::open(&path, OpenOptions::CREATE_NEW).map_err(cannot("open"))?;
                archive.copy(&Writer::new(Stream::file(file))).await?;
                time_ms.map_or(Ok(()), |time_ms| fs::set_modified(&path, time_ms))?;
            }
            kind => bail!("{name}: Cannot extract a member of type '{}'", char::from(kind.as_byte())),
        }
        Ok(fs::set_mode(&path, member.mode).map_err(cannot("change mode"))?)
    }

    pub fn finish(self) {
        for (path, time_ms) in self.directories {
            // A later member may have put something else there.
            if fs::link_stat(&path).is_ok_and(|metadata| metadata.kind == FileKind::Directory) {
                _ = fs::set_modified(&path, time_ms);
            }
        }
    }
}

//! `cp`

use std::collections::BTreeMap;

use sandkeep_command::{Command, Context, Error, Result, bail, choose};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, OpenOptions};

use crate::destination::{self, announce, back_up, check_kinds, may_replace, pairs};
use crate::mkdir::make_dirs;

use crate::node::Node;
use crate::path::{MustExist, canonical, directory_name, is_within, join, prefixes, trim_slashes};
use crate::report::{Explain, carry_on, last_flag};
use crate::walk::{Follow, Visit, Walk};

pub const CP: Command =
    Command::new("cp", "[OPTION]... SOURCE... DEST", "Copy files and directories", |cx| Box::pin(run(cx))).flags(
        destination::flags![
            ("-r, -R, --recursive", "copy directories with all that they hold"),
            ("-a, --archive", "as -dR --preserve=all"),
            ("-p", "keep modes and times"),
            ("--preserve[=LIST]", "keep mode, timestamps, links or all"),
            ("--no-preserve=LIST", "do not keep these"),
            ("-d", "as -P --preserve=links"),
            ("-P, --no-dereference", "copy symbolic links as links"),
            ("-L, --dereference", "follow all symbolic links"),
            ("-H", "follow the symbolic links among the operands"),
            ("-f, --force", "remove a destination that cannot be opened"),
            ("--remove-destination", "remove each destination first"),
            ("-l, --link", "make hard links"),
            ("-s, --symbolic-link", "make symbolic links"),
            ("--parents", "repeat each source's whole path under the directory"),
            ("--attributes-only", "copy no content"),
            ("-x, --one-file-system", "no effect"),
            ("--reflink[=WHEN]", "no effect"),
            ("--sparse=WHEN", "no effect"),
            destination::ASK,
            destination::NO_CLOBBER,
            destination::UPDATE,
        ],
    );

struct Copier<'a> {
    cx: &'a Context,
    recursive: bool,
    follow: Follow,
    /// Unset, a new file gets its source's mode less the umask.
    keep_mode: Option<bool>,
    keep_times: bool,
    keep_links: bool,
    /// Where each file with several names was first copied to.
    copies: BTreeMap<u64, String>,
}

async fn run(cx: &Context) -> Result {
    let recursive = cx.args.has("r") || cx.args.has("a");
    let follow = if recursive && !cx.args.has("l") { Follow::Never } else { Follow::Always };
    let mut copier = Copier {
        cx,
        recursive,
        follow,
        keep_mode: None,
        keep_times: false,
        keep_links: false,
        copies: BTreeMap::new(),
    };
    for given in &cx.args.flags {
        copier.follow = match given.name {
            "a" | "d" | "P" => Follow::Never,
            "H" => Follow::Operands,
            "L" => Follow::Always,
            _ => copier.follow,
        };
        match (given.name, &given.value) {
            ("a", _) => copier.preserve("all", true)?,
            ("d", _) => copier.preserve("links", true)?,
            ("p" | "preserve", None) => copier.preserve("mode,timestamps", true)?,
            ("preserve" | "no-preserve", Some(list)) => copier.preserve(&list.to_string(), given.name == "preserve")?,
            _ => {}
        }
    }
    let mut sources = BTreeMap::new();
    for (source, target) in pairs(cx, true)? {
        let is_file = Node::new(cx, &source, true).is_ok_and(|node| !node.is_directory());
        if is_file
            && *sources.entry(target.clone()).or_insert(source.clone()) != source
            && last_flag(cx, &["n", "backup"]).is_empty()
        {
            cx.fail(format!("will not overwrite just-created '{target}' with '{source}'")).await;
            continue;
        }
        carry_on(cx, copier.copy_tree(&source, &target).await).await?;
    }
    Ok(())
}

/// Copies the bytes of one file or device into another.
pub async fn copy_content(cx: &Context, source: &str, target: &str) -> Result {
    let input = cx.process.open(source.as_bytes(), OpenOptions::READ).explain("cannot open", source)?;
    let output = match cx.process.open(target.as_bytes(), OpenOptions::REPLACE) {
        Err(Errno::IsDirectory) if target.ends_with('/') => Err(Errno::NotDirectory),
        output => output,
    };
    let output = output.explain("cannot create regular file", target)?;
    cx.out.flush().await?;
    loop {
        let chunk = input.read().await.explain("error reading", source)?;
        match output.write(&chunk).await {
            Err(Errno::BrokenPipe) => return Err(Error::Io(Errno::BrokenPipe)),
            result if result.is_err() || chunk.is_empty() => return result.explain("error writing", target),
            _ => {}
        }
    }
}

impl Copier<'_> {
    fn preserve(&mut self, list: &str, keep: bool) -> Result {
        for word in list.split(',') {
            match choose("--preserve", word, &["mode", "timestamps", "ownership", "links", "context", "xattr", "all"])?
            {
                "mode" => self.keep_mode = Some(keep),
                "timestamps" => self.keep_times = keep,
                "links" => self.keep_links = keep,
                "all" => (self.keep_mode, self.keep_times, self.keep_links) = (Some(keep), keep, keep),
                _ => {}
            }
        }
        Ok(())
    }

    async fn copy_tree(&mut self, source: &str, target: &str) -> Result {
        let cx = self.cx;
        let top = Node::new(cx, source, self.follow != Follow::Never).explain("cannot stat", source)?;
        if top.is_directory() && !self.recursive {
            bail!("-r not specified; omitting directory '{source}'");
        }
        if cx.args.has("parents") {
            let directory = target.strip_suffix(trim_slashes(source).trim_start_matches('/')).unwrap_or(target);
            for parent in prefixes(directory_name(source)) {
                let copy = join(directory, parent.trim_start_matches('/'));
                if make_dirs(cx, &copy, None).await? && cx.args.has("v") {
                    cx.out.push(format!("{parent} -> {copy}\n"));
                }
            }
        }
        let mut own_copy = None;
        if top.is_directory() {
            let real_source = fs::real_path(&top.path)?;
            let real_target =
                canonical(&cx.path(target), MustExist::None, true).await.explain("cannot stat", target)?;
            if real_source == real_target {
                bail!("'{source}' and '{target}' are the same file");
            }
            own_copy = is_within(&real_target, &real_source).then_some(real_target);
        }
        let place = |node: &Node| match node.depth {
            0 => target.to_owned(),
            _ => join(target, node.shown[source.len()..].trim_start_matches('/')),
        };
        let mut walk = Walk::new(cx, source, self.follow);
        while let Some(visit) = walk.next().await {
            let result = match visit {
                Visit::Enter(node) if own_copy.is_some() && fs::real_path(&node.path).ok() == own_copy => {
                    Err(format!("cannot copy a directory, '{source}', into itself, '{target}'").into())
                }
                Visit::Enter(node) => self.copy(&node, &place(&node)).await,
                Visit::Leave(node) => self.keep_attributes(&node, &place(&node), false),
                Visit::Failed(shown, errno) => Err(errno).explain("cannot stat", &shown),
            };
            if result.is_err() {
                walk.skip();
            }
            carry_on(cx, result).await?;
        }
        Ok(())
    }

    fn keep_attributes(&self, source: &Node, target: &str, is_new: bool) -> Result {
        let path = self.cx.path(target);
        if source.is_device() || self.cx.process.device(&path).is_some() {
            return Ok(());
        }
        let mode = match self.keep_mode {
            Some(true) => Some(source.permissions()),
            None if is_new => Some(source.permissions() & 0o777 & !self.cx.process.umask),
            _ => None,
        };
        mode.map_or(Ok(()), |mode| fs::set_mode(&path, mode)).explain("preserving permissions for", target)?;
        if self.keep_times {
            fs::set_modified(&path, source.metadata.modified_ms).explain("preserving times for", target)?;
        }
        Ok(())
    }

    async fn copy(&mut self, source: &Node, target: &str) -> Result {
        let (cx, path) = (self.cx, self.cx.path(target));
        let (mut old, mut backup) = (Node::new(cx, target, false).ok(), None);
        if source.is_directory() {
            if let Some(old) = old {
                return check_kinds(source, &old.followed().unwrap_or(old));
            }
            fs::make_dir(&path).explain("cannot create directory", target)?;
            self.keep_attributes(source, target, true)?;
            return announce(cx, "", &source.shown, target, None).await;
        }
        if source.is_symlink() && (self.follow == Follow::Always) {
            return Err(Errno::NotFound).explain("cannot stat", &source.shown);
        }
        let twin = self.copies.get(&source.metadata.inode).cloned();
        let links = cx.args.has("l") || cx.args.has("s");
        if let Some(existing) = old.as_ref().filter(|old| !old.is_device()) {
            let replaces = source.is_symlink() || twin.is_some() || cx.args.has("remove-destination");
            let behind = if replaces { Ok(existing.clone()) } else { existing.followed() };
            // A link that took the place of the file that it leads to would lose that file.
            let leads_there = !existing.is_symlink() && source.followed().is_ok_and(|end| end.is_same_file(existing));
            if leads_there || behind.as_ref().is_ok_and(|behind| behind.is_same_file(source)) {
                if cx.args.has("l") && !source.is_symlink() && existing.is_same_file(source) {
                    return Ok(());
                }
                bail!("'{}' and '{target}' are the same file", source.shown);
            }
            if !may_replace(cx, source, behind.as_ref().unwrap_or(existing)).await? {
                return Ok(());
            }
            check_kinds(source, existing)?;
            backup = back_up(cx, &source.shown, existing).await?;
            let forced = cx.args.has("f") && (links || (behind.is_ok() && fs::check_writable(&path).is_err()));
            if backup.is_some() {
                old = None;
            } else if replaces || forced {
                fs::remove_file(&path).explain("cannot remove", target)?;
                old = None;
            } else if behind.is_err() {
                bail!("not writing through dangling symlink '{target}'");
            }
        }
        if cx.args.has("s") {
            if !source.shown.starts_with('/') && fs::real_path(directory_name(&path)) != fs::real_path(&cx.process.cwd)
            {
                bail!("{target}: can make relative symbolic links only in current directory");
            }
            fs::symlink(&source.shown, &path).explain("cannot create symbolic link", target)?;
        } else if links || twin.is_some() {
            let real = if source.is_symlink() { source.path.clone() } else { fs::real_path(&source.path)? };
            fs::link(&twin.unwrap_or(real), &path).explain("cannot create hard link", target)?;
        } else if source.is_symlink() {
            let text = fs::read_link(&source.path).explain("cannot read symbolic link", &source.shown)?;
            fs::symlink(&text, &path).explain("cannot create symbolic link", target)?;
        } else {
            if cx.args.has("attributes-only") {
                cx.process.open_appending(target.as_bytes()).explain("cannot create regular file", target)?;
            } else {
                copy_content(cx, &source.shown, target).await?;
            }
            self.keep_attributes(source, target, old.is_none())?;
            if self.keep_links && source.metadata.links > 1 {
                self.copies.insert(source.metadata.inode, path);
            }
        }
        announce(cx, "", &source.shown, target, backup).await
    }
}

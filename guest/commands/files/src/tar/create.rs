//! Writing an archive in GNU's format.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use flate2::{Compression, GzBuilder};
use sandkeep_command::{Context, Result, Stream, Writer, bail};
use sandkeep_runtime::fs::{self, OpenOptions};
use tar::{EntryType, Header};

use super::member::{BLOCK_BYTES, Lister, Member};
use super::reading::Archive;
use super::settings::Settings;
use crate::gzip::OPERATING_SYSTEM;
use crate::gzip::streams::Sink;
use crate::node::{Node, USER, USER_ID};
use crate::path::trim_slashes;
use crate::report::carry_on;
use crate::time::{self, Clock};
use crate::walk::{Follow, Visit, Walk};

/// An archive is padded to whole records.
const RECORD_BYTES: u64 = 20 * BLOCK_BYTES as u64;

/// The suffixes for which `-a` would choose another compression than gzip.
const OTHER_COMPRESSIONS: &[&str] =
    &["Z", "taZ", "bz2", "tbz", "tbz2", "tz2", "lz", "lzma", "tlz", "lzo", "xz", "txz", "zst", "tzst"];

struct Creator<'a> {
    cx: &'a Context,
    settings: &'a Settings,
    sink: Sink,
    lister: Lister<'a>,
    /// What every header starts from.
    template: Header,
    owners: String,
    fixed_seconds: Option<i64>,
    archive_inode: Option<u64>,
    /// The first name of each file that has several.
    first_names: BTreeMap<u64, String>,
    /// The times of the members that an archive to update has already.
    stored: BTreeMap<String, i64>,
    warned: bool,
    /// What `--remove-files` removes once the archive is whole.
    added: Vec<Node>,
}

/// Opens the archive, and says where in it the writing begins.
async fn open(cx: &Context, settings: &Settings, stored: &mut BTreeMap<String, i64>) -> Result<(Stream, u64)> {
    let name = &settings.archive;
    let options = if settings.operation == "c" { OpenOptions::REPLACE } else { OpenOptions::UPDATE };
    if name == "-" {
        return if settings.operation == "c" {
            Ok((cx.process.descriptors.get(1), 0))
        } else {
            bail!("-r and -u need -f ARCHIVE")
        };
    }
    let stream = cx.process.open(name.as_bytes(), options).map_err(|errno| format!("{name}: Cannot open: {errno}"))?;
    if settings.operation == "c" {
        return Ok((stream, 0));
    }
    let mut archive = Archive::open(cx, settings).await?;
    while let Some(member) = archive.next().await? {
        stored.extend((settings.operation == "u").then_some((member.name, member.modified_seconds)));
    }
    stream.skip(archive.end()).await?;
    Ok((stream, archive.end()))
}

/// The name and number that `--owner` or `--group` gives.
fn owner(cx: &Context, flag: &str) -> (String, u64) {
    let text = cx.args.value(flag).map_or(USER.into(), ToString::to_string);
    let (name, number) = match (text.split_once(':'), text.parse()) {
        (Some((name, number)), _) => (name, number.parse().unwrap_or(USER_ID)),
        (_, Ok(0)) => ("root", 0),
        (_, Ok(number)) => ("", number),
        _ => (text.as_str(), if text == "root" { 0 } else { USER_ID }),
    };
    (if cx.args.has("numeric-owner") { String::new() } else { name.into() }, number)
}

pub async fn run(cx: &Context, settings: &Settings) -> Result {
    let (args, name) = (&cx.args, &settings.archive);
    let suffix = name.rsplit_once('.').map_or("", |(_, suffix)| suffix);
    if settings.names.is_empty() && !args.has("T") {
        bail!("Cowardly refusing to create an empty archive");
    } else if args.has("a") && OTHER_COMPRESSIONS.contains(&suffix) {
        bail!("{name}: only gzip is supported here");
    }
    let now = Clock::new(cx)?.now();
    let parse =
        |text: &bstr::BStr| time::parse(&text.to_str_lossy(), &now).ok_or_else(|| format!("Invalid date '{text}'"));
    let fixed_seconds = args.value("mtime").map(parse).transpose()?.map(|time| time.seconds());
    let (mut template, user, group) = (Header::new_gnu(), owner(cx, "owner"), owner(cx, "group"));
    template.set_uid(user.1);
    template.set_gid(group.1);
    template.set_username(&user.0).and(template.set_groupname(&group.0)).map_err(|error| error.to_string())?;
    let mut stored = BTreeMap::new();
    let (stream, start) = open(cx, settings, &mut stored).await?;
    let packs = args.has("z") || (args.has("a") && matches!(suffix, "gz" | "tgz" | "taz"));
    let encoder =
        packs.then(|| GzBuilder::new().operating_system(OPERATING_SYSTEM).write(Vec::new(), Compression::default()));
    let mut creator = Creator {
        cx,
        settings,
        archive_inode: stream.as_file().and_then(|file| Some(file.stat().ok()?.inode)),
        sink: Sink { bytes_in: start, ..Sink::new(Writer::new(stream), encoder) },
        lister: Lister::new(cx, settings.verbosity, name == "-")?,
        template,
        owners: [user, group].map(|(name, number)| if name.is_empty() { number.to_string() } else { name }).join("/"),
        fixed_seconds,
        first_names: BTreeMap::new(),
        stored,
        warned: false,
        added: Vec::new(),
    };
    for (directory, name) in &settings.names {
        creator.add_tree(directory, name).await?;
    }
    creator.sink.write(&[0; 2 * BLOCK_BYTES]).await?;
    creator.pad(RECORD_BYTES).await?;
    creator.sink.finish().await?;
    for node in creator.added.iter().rev().filter(|node| node.name() != ".") {
        let removed = if node.is_directory() { fs::remove_dir(&node.path) } else { fs::remove_file(&node.path) };
        carry_on(cx, removed.map_err(|errno| format!("{}: Cannot unlink: {errno}", node.shown).into())).await?;
    }
    Ok(())
}

impl Creator<'_> {
    async fn pad(&mut self, unit: u64) -> Result {
        self.sink.write(&vec![0; (self.sink.bytes_in.next_multiple_of(unit) - self.sink.bytes_in) as usize]).await
    }

    async fn add_tree(&mut self, directory: &str, operand: &str) -> Result {
        let (args, operand) = (&self.cx.args, trim_slashes(operand));
        let start = fs::resolve(directory, operand);
        let name_of =
            |path: &str| if start == "/" { path.to_owned() } else { format!("{operand}{}", &path[start.len()..]) };
        let mut walk = Walk::new(self.cx, &start, if args.has("h") { Follow::Always } else { Follow::Never });
        while let Some(visit) = walk.next().await {
            match visit {
                Visit::Enter(node) if self.settings.excluded.match_tail(&name_of(&node.shown)) => walk.skip(),
                Visit::Enter(node) => {
                    if args.has("no-recursion") {
                        walk.skip();
                    }
                    carry_on(self.cx, self.add(Node { shown: name_of(&node.shown), ..node }).await).await?;
                }
                Visit::Failed(path, errno) => self.cx.fail(format!("{}: Cannot stat: {errno}", name_of(&path))).await,
                Visit::Leave(_) => {}
            }
        }
        Ok(())
    }

    /// The name without what would make it reach outside the directory on extraction.
    async fn safe_name(&mut self, shown: &str) -> String {
        let after_dots = shown
            .rmatch_indices("..")
            .map(|(index, _)| shown.split_at(index + 2))
            .find(|(head, tail)| crate::path::base_name(head) == ".." && (tail.is_empty() || tail.starts_with('/')));
        let safe = if self.cx.args.has("P") {
            shown
        } else {
            after_dots.map_or(shown, |(_, tail)| tail).trim_start_matches('/')
        };
        if safe != shown && !std::mem::replace(&mut self.warned, true) {
            self.cx.warn(format!("Removing leading `{}' from member names", &shown[..shown.len() - safe.len()])).await;
        }
        self.settings.stored_name(safe).unwrap_or(".".into())
    }

    async fn add(&mut self, node: Node) -> Result {
        let (metadata, shown) = (node.metadata, &node.shown);
        if Some(metadata.inode) == self.archive_inode || node.is_device() {
            self.cx
                .warn(format!(
                    "{shown}: file is {}; not dumped",
                    if node.is_device() { "a device" } else { "the archive" }
                ))
                .await;
            return Ok(());
        }
        let slash = if node.is_directory() { "/" } else { "" };
        let name = self.safe_name(shown).await.trim_end_matches('/').to_owned() + slash;
        let (kind, link) = match self.first_names.get(&metadata.inode) {
            _ if node.is_directory() => (EntryType::Directory, String::new()),
            Some(first) => (EntryType::Link, first.clone()),
            None => match node.target() {
                Some(target) => (EntryType::Symlink, self.settings.stored_target(&target)),
                None => (EntryType::Regular, String::new()),
            },
        };
        let modified_seconds = self.fixed_seconds.unwrap_or(metadata.modified_ms / 1000);
        if self.stored.get(&name).is_some_and(|stored| *stored >= modified_seconds) {
            return Ok(());
        }
        let reader = kind
            .is_file()
            .then(|| self.cx.open(&node.path))
            .transpose()
            .map_err(|errno| format!("{shown}: Cannot open: {errno}"))?;
        let (size, mut mode) = (if kind.is_file() { metadata.size } else { 0 }, node.permissions());
        if let Some(change) = self.cx.args.value("mode") {
            mode = crate::mode::apply(&change.to_str_lossy(), mode, node.is_directory(), 0)?;
        }
        let member = Member {
            name: format!("{shown}{slash}"),
            kind,
            link,
            size,
            mode,
            modified_seconds,
            owners: self.owners.clone(),
        };
        self.lister.print(&member).await?;
        self.write_header(&member, &name).await?;
        let end = self.sink.bytes_in + size;
        if let Some(mut reader) = reader {
            while self.sink.bytes_in < end {
                // A mounted file that has shrunk is padded to the size in its header.
                let chunk = reader.chunk().await?.unwrap_or(&[0; BLOCK_BYTES]);
                self.sink.write(&chunk[..(chunk.len() as u64).min(end - self.sink.bytes_in) as usize]).await?;
            }
        }
        if metadata.links > 1 {
            self.first_names.entry(metadata.inode).or_insert(name);
        }
        self.added.extend(self.cx.args.has("remove-files").then_some(node));
        self.pad(BLOCK_BYTES as u64).await
    }

    async fn write_header(&mut self, member: &Member, name: &str) -> Result {
        for (kind, text) in [(EntryType::GNULongLink, member.link.as_str()), (EntryType::GNULongName, name)] {
            if text.len() > self.template.as_old().name.len() {
                let header = self.header(member, kind, "././@LongLink", text.len() as u64 + 1);
                self.sink.write(&[header.as_bytes(), text.as_bytes(), &[0]].concat()).await?;
                self.pad(BLOCK_BYTES as u64).await?;
            }
        }
        self.sink.write(self.header(member, member.kind, name, member.size).as_bytes()).await
    }

    fn header(&self, member: &Member, kind: EntryType, name: &str, size: u64) -> Header {
        let mut header = self.template.clone();
        // The crate's setters would tidy the names, and refuse some.
        let fields = header.as_old_mut();
        for (field, text) in [(&mut fields.name, name), (&mut fields.linkname, &member.link)] {
            field.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        }
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(member.mode);
        header.set_mtime(member.modified_seconds.max(0) as u64);
        header.set_cksum();
        // GNU tar writes six digits, a NUL and a space, where the crate writes seven digits and a NUL.
        let sum = &mut header.as_old_mut().cksum;
        sum.rotate_left(1);
        sum[7] = b' ';
        header
    }
}

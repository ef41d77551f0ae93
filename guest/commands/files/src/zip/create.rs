//! `zip`. The archive is written anew beside the old one, which it replaces only once it is whole.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufWriter, Write};

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Error, Reader, Result, Stream, bail};
use sandkeep_runtime::fs::{self, OpenOptions};
use sandkeep_runtime::{Errno, spend, tick};
use zip::write::{FullFileOptions, SimpleFileOptions};
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::listing::Member;
use super::storage::{Archive, Storage};
use super::{BYTES_PER_UNIT, operands_of, saving};
use crate::node::Node;
use crate::path::{base_name, directory_name, join};
use crate::report::Explain;
use crate::time::Clock;
use crate::walk::{Follow, Visit, Walk};
use crate::wildcards::Wildcards;

pub const ZIP: Command =
    Command::new("zip", "[OPTION]... ARCHIVE FILE... [-x GLOB...]", "Add files to a zip archive", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-r, --recurse-paths", "add what directories hold"),
        ("-j, --junk-paths", "store names without their directories"),
        ("-x, --exclude", "leave out what the globs that follow match"),
        ("-i, --include", "take only what the globs that follow match"),
        ("-@, --names-stdin", "read the files' names from standard input"),
        ("-u, --update", "replace a member only by a newer file"),
        ("-d, --delete", "remove the members that the globs match"),
        ("-m, --move", "remove the files once they are in the archive"),
        ("-y, --symlinks", "store symbolic links, and not what they lead to"),
        ("-D, --no-dir-entries", "store no members for directories"),
        ("-X, --no-extra", "store times only to two seconds, and without their zone"),
        ("-NUM", "from 0, store only, to 9, pack best (6)"),
        ("-q, --quiet", "print nothing but errors"),
    ])
    .failure_status(16);

const STATUS_NOTHING_TO_DO: u8 = 12;

/// So short a file is stored as it is if it has no repetition that would repay packing.
const SHORT_FILE_BYTES: usize = 64;

type Writer = ZipWriter<BufWriter<Storage>>;

/// The archive while it is written. It is removed unless it has been renamed.
struct Scratch(String);

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

struct Zip<'a> {
    cx: &'a Context,
    name: String,
    clock: Clock,
    level: i64,
}

fn explain(error: impl ToString) -> Error {
    error.to_string().into()
}

async fn run(cx: &Context) -> Result {
    let mut operands = operands_of(cx, None);
    let Some(given) = (!operands.is_empty()).then(|| operands.remove(0)) else { bail!("missing operand") };
    if cx.args.has("@") {
        operands.extend(
            cx.read_all("-").await?.lines().filter(|line| !line.is_empty()).map(|line| line.as_bstr().to_string()),
        );
    }
    let name = if given == "-" || base_name(&given).contains('.') { given } else { given + ".zip" };
    let level = cx.args.number::<i64>("NUM", "level")?.unwrap_or(6).min(9);
    let zip = Zip { cx, name, clock: Clock::new(cx)?, level };
    let (mut old, members) = zip.open_old()?;
    let (mut added, mut removed) = (Vec::new(), BTreeSet::new());
    if cx.args.has("d") {
        removed = zip.choose_removed(&operands, &members).await?;
    } else {
        added = zip.choose_added(&operands, &members).await?;
    }
    if added.is_empty() && removed.is_empty() {
        if !cx.args.has("u") {
            zip.say(format!("\nzip error: Nothing to do! ({})\n", zip.name), true).await?;
        }
        cx.set_status(STATUS_NOTHING_TO_DO);
        return Ok(());
    }
    zip.write(old.as_mut(), &members, &added, &removed).await?;
    for (_, node) in added.iter().rev().filter(|_| cx.args.has("m")) {
        match node.is_directory() {
            true => _ = fs::remove_dir(&node.path),
            false => fs::remove_file(&node.path).explain("cannot remove", &node.shown)?,
        }
    }
    Ok(())
}

impl Zip<'_> {
    /// Messages go to standard output, unless the archive does.
    async fn say(&self, text: String, is_error: bool) -> Result {
        match self.cx.args.has("q") && !is_error {
            true => {}
            false if self.name == "-" => self.cx.write_error(text).await,
            false => self.cx.out.write(text).await?,
        }
        Ok(())
    }

    async fn warn_unmatched(&self, name: &str) -> Result {
        self.say(format!("\tzip warning: name not matched: {name}\n"), false).await
    }

    fn open_old(&self) -> Result<(Option<Archive>, Vec<Member>)> {
        let file = match fs::File::open(&self.cx.path(&self.name), OpenOptions::READ) {
            Ok(file) if self.name != "-" => file,
            Ok(_) | Err(Errno::NotFound) => return Ok((None, Vec::new())),
            Err(errno) => return Err(errno).about(&self.name),
        };
        let invalid = |error| format!("{} is there already, and is not a zip archive: {error}", self.name);
        let mut archive = Storage::new(file).open().map_err(invalid)?;
        let members = Member::all(&mut archive, &self.clock).map_err(invalid)?;
        Ok((Some(archive), members))
    }

    async fn choose_removed(&self, patterns: &[String], members: &[Member]) -> Result<BTreeSet<usize>> {
        let (kept, mut removed) = (Wildcards::new(operands_of(self.cx, Some("x")), false), BTreeSet::new());
        for pattern in patterns {
            spend(members.len()).await;
            let glob = Wildcards::new([pattern], false);
            let found: Vec<_> =
                members.iter().filter(|member| glob.matches(&member.name) && !kept.matches(&member.name)).collect();
            if found.is_empty() {
                self.warn_unmatched(pattern).await?;
            }
            removed.extend(found.iter().map(|member| member.index));
        }
        Ok(removed)
    }

    /// The files to add, each with the name that it gets.
    async fn choose_added(&self, operands: &[String], members: &[Member]) -> Result<Vec<(String, Node)>> {
        let (cx, args) = (self.cx, &self.cx.args);
        let globs = |flag| Wildcards::new(operands_of(cx, Some(flag)).iter().map(|glob| stored_name(glob)), false);
        let (excluded, included, archive) = (globs("x"), globs("i"), Node::new(cx, &self.name, true).ok());
        let times: BTreeMap<_, _> = members.iter().map(|member| (member.name.as_str(), member.modified_ms)).collect();
        let (mut added, mut sources) = (Vec::new(), BTreeMap::new());
        for operand in operands {
            let source = if operand == "-" { "/dev/stdin" } else { operand };
            let mut walk = Walk::new(cx, source, if args.has("y") { Follow::Never } else { Follow::Always });
            while let Some(visit) = walk.next().await {
                let node = match visit {
                    Visit::Enter(node) if node.is_symlink() && !args.has("y") => {
                        self.warn_unmatched(&node.shown).await?;
                        continue;
                    }
                    Visit::Enter(node) => node,
                    Visit::Leave(_) => continue,
                    Visit::Failed(name, _) => {
                        self.warn_unmatched(&name).await?;
                        continue;
                    }
                };
                if node.is_directory() && !args.has("r") {
                    walk.skip();
                }
                let shown = if operand == "-" { "-" } else { &node.shown };
                let path =
                    stored_name(&if node.is_directory() { join(shown, "") } else { shown.to_owned() }).to_owned();
                let name = if args.has("j") { base_name(&path).to_owned() } else { path.clone() };
                let is_current = |time: &i64| args.has("u") && node.metadata.modified_ms / 1000 <= time / 1000;
                if path.is_empty()
                    || (node.is_directory() && (args.has("j") || args.has("D")))
                    || excluded.matches(&path)
                    || !(included.is_empty() || included.matches(&path))
                    || archive.as_ref().is_some_and(|archive| archive.is_same_file(&node))
                    || times.get(name.as_str()).is_some_and(is_current)
                {
                    continue;
                }
                match sources.insert(name.clone(), path.clone()) {
                    Some(other) if other != path => bail!("cannot repeat names in zip file: {other} and {path}"),
                    Some(_) => {}
                    None => added.push((name, node)),
                }
            }
        }
        Ok(added)
    }

    async fn write(
        &self,
        mut old: Option<&mut Archive>,
        members: &[Member],
        added: &[(String, Node)],
        removed: &BTreeSet<usize>,
    ) -> Result {
        let path = if self.name == "-" { "/tmp/archive".to_owned() } else { self.cx.path(&self.name) };
        let path = fs::real_path(&path).unwrap_or(path);
        let mut random = [0; 8];
        sandkeep_runtime::fill_random(&mut random);
        let scratch = Scratch(join(directory_name(&path), &format!("zi{:016x}", u64::from_le_bytes(random))));
        let storage = Storage::new(
            self.cx.process.open_file(&scratch.0, OpenOptions::CREATE_NEW).explain("cannot create", &self.name)?,
        );
        let mut writer = ZipWriter::new(BufWriter::new(storage.clone()));
        let (mut fresh, mut verbs): (BTreeMap<_, _>, _) =
            (added.iter().map(|(name, node)| (name, node)).collect(), Vec::new());
        for member in members {
            tick().await;
            if removed.contains(&member.index) {
                self.say(format!("deleting: {}\n", member.name), false).await?;
            } else if let Some(node) = fresh.remove(&member.name) {
                self.add(&mut writer, &member.name, node).await?;
                verbs.push(("updating", &member.name));
            } else if let Some(old) = &mut old {
                writer.raw_copy_file(old.by_index_raw(member.index).map_err(explain)?).map_err(explain)?;
            }
        }
        for (name, node) in added.iter().filter(|(name, _)| fresh.contains_key(name)) {
            self.add(&mut writer, name, node).await?;
            verbs.push(("  adding", name));
        }
        writer.finish().map_err(explain)?.flush().map_err(explain)?;
        if !self.cx.args.has("q") {
            self.report(&storage.open().map_err(explain)?, &verbs).await?;
        }
        if self.name != "-" {
            return fs::rename(&scratch.0, &path).explain("cannot replace", &self.name);
        }
        let mut reader = self.cx.open(&scratch.0)?;
        while let Some(chunk) = reader.chunk().await? {
            self.cx.out.write(chunk).await?;
        }
        Ok(())
    }

    async fn report(&self, archive: &Archive, verbs: &[(&str, &String)]) -> Result {
        for (verb, name) in verbs {
            let Some(Ok(entry)) = archive.index_for_name(name).map(|index| archive.by_index_data(index)) else {
                continue;
            };
            let method = if entry.compression() == CompressionMethod::Stored { "stored" } else { "deflated" };
            self.say(format!("{verb}: {name} ({method} {}%)\n", saving(entry.size(), entry.compressed_size())), false)
                .await?;
        }
        Ok(())
    }

    fn options(&self, node: &Node) -> Result<FullFileOptions<'static, 'static>> {
        let moment = self.clock.at(node.metadata.modified_ms);
        let time = moment.near();
        let [month, day, hour, minute, second] =
            [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::unsigned_abs);
        let local = DateTime::from_date_and_time(time.year().unsigned_abs(), month, day, hour, minute, second);
        let options = SimpleFileOptions::default()
            .system(System::Unix)
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(local.unwrap_or_default())
            .unix_permissions(node.permissions())
            .large_file(node.metadata.size >= u32::MAX.into());
        match u32::try_from(moment.seconds()) {
            Ok(seconds) if !self.cx.args.has("X") => {
                options.with_extended_timestamp(Some(seconds), None, None).map_err(explain)
            }
            _ => Ok(options.into_full_options()),
        }
    }

    async fn add(&self, writer: &mut Writer, name: &str, node: &Node) -> Result {
        tick().await;
        let mut options = self.options(node)?;
        if node.is_directory() {
            return writer.add_directory(name, options).map_err(explain);
        } else if let Some(target) = node.target() {
            return writer.add_symlink(name, target, options).map_err(explain);
        }
        let stream: Stream = self.cx.process.open(node.path.as_bytes(), OpenOptions::READ).about(&node.shown)?;
        let mut reader = Reader::new(stream);
        while reader.buffered().len() <= SHORT_FILE_BYTES && reader.read_more().await? {}
        if self.level > 0 && !name.ends_with(".zip") && may_shrink(reader.buffered()) {
            options = options.compression_method(CompressionMethod::Deflated).compression_level(Some(self.level));
        }
        writer.start_file(name, options).map_err(explain)?;
        while let Some(chunk) = reader.chunk().await? {
            writer.write_all(chunk).map_err(explain)?;
            spend(chunk.len() / BYTES_PER_UNIT).await;
        }
        Ok(())
    }
}

/// Whether a file that begins so is long, or repeats four bytes.
fn may_shrink(start: &[u8]) -> bool {
    start.len() > SHORT_FILE_BYTES || start.windows(4).enumerate().any(|(at, run)| start[at + 1..].contains_str(run))
}

/// A path without the `/` or `./` at its start.
fn stored_name(mut path: &str) -> &str {
    while let Some(rest) = path.strip_prefix('/').or_else(|| path.strip_prefix("./")) {
        path = rest;
    }
    path
}

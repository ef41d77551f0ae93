//! `gzip`, `gunzip` and `zcat`

pub mod streams;

use flate2::{Compression, GzBuilder};
use sandkeep_command::{Command, Context, Error, Flag, Result, Stream, Writer, bail};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, File, OpenOptions};

use self::streams::{Sink, Source};
use crate::node::Node;
use crate::report::{Explain, carry_on, flag_text, last_flag, operands_or};
use crate::walk::{Follow, Visit, Walk};

const FLAGS: &[Flag] = &[
    ("-c, --stdout, --to-stdout", "write to standard output, and keep the files"),
    ("-d, --decompress, --uncompress", "unpack"),
    ("-k, --keep", "keep the files"),
    ("-f, --force", "replace files and follow links; with -dc, copy what is not packed"),
    ("-t, --test", "check the files"),
    ("-l, --list", "list the sizes"),
    ("-r, --recursive", "go through directories"),
    ("-S, --suffix=SUFFIX", "use SUFFIX in place of .gz"),
    ("-n, --no-name", "store no name and no time"),
    ("-v, --verbose", "say what is done"),
    ("-q, --quiet", "print no warnings"),
    ("-NUM", "the level, from 1 to 9"),
    ("--fast", "as -1"),
    ("--best", "as -9"),
];

const fn command(name: &'static str, summary: &'static str) -> Command {
    Command::new(name, "[OPTION]... [FILE]...", summary, |cx| Box::pin(run(cx))).flags(FLAGS)
}

pub const GZIP: Command = command("gzip", "Pack files");
pub const GUNZIP: Command = command("gunzip", "Unpack files");
pub const ZCAT: Command = command("zcat", "Unpack files to standard output");

/// The header's code for Unix.
pub const OPERATING_SYSTEM: u8 = 3;

/// The bytes of a member that are not data, besides the name.
const FRAME_BYTES: u64 = 18;

struct Job<'a> {
    cx: &'a Context,
    unpacks: bool,
    /// Whether a file gives way to another.
    in_place: bool,
    suffix: String,
    level: Compression,
    /// How many files `-l` has listed, and their packed and unpacked sizes.
    listed: [u64; 3],
}

async fn run(cx: &Context) -> Result {
    let level = match last_flag(cx, &["NUM", "fast", "best"]) {
        "fast" => 1,
        "best" => 9,
        _ => cx.args.number("NUM", "level")?.unwrap_or(6),
    };
    if !(1..=9).contains(&level) {
        bail!("invalid level: -{level}");
    }
    let mut job = Job {
        cx,
        unpacks: cx.name != "gzip" || cx.args.last_of(&["d", "t", "l"]).is_some(),
        in_place: cx.name != "zcat" && cx.args.last_of(&["c", "t", "l"]).is_none(),
        suffix: flag_text(cx, "S").unwrap_or(".gz".into()),
        level: Compression::new(level),
        listed: [0; 3],
    };
    for mut name in operands_or(cx, "-") {
        if name == "-" {
            carry_on(cx, job.convert("-", None, cx.out.clone()).await.map(drop)).await?;
            continue;
        } else if job.unpacks && Node::new(cx, &name, false).is_err() && job.unpacked_name(&name).is_none() {
            name += &job.suffix;
        }
        let mut walk =
            Walk::new(cx, &name, if job.in_place && !cx.args.has("f") { Follow::Never } else { Follow::Operands });
        while let Some(visit) = walk.next().await {
            match visit {
                Visit::Enter(node) if !node.is_directory() => carry_on(cx, job.file(&node).await).await?,
                Visit::Enter(_) if !cx.args.has("r") => {
                    job.warn(format!("{name} is a directory -- ignored")).await;
                    break;
                }
                Visit::Failed(shown, errno) => cx.fail(format!("{shown}: {errno}")).await,
                _ => {}
            }
        }
    }
    if let [count @ (2..), packed, unpacked] = job.listed {
        job.print_sizes(packed, unpacked, count * FRAME_BYTES, "(totals)");
    }
    Ok(())
}

/// What packing saves.
fn ratio(packed: u64, unpacked: u64) -> String {
    format!("{:5.1}%", if unpacked == 0 { 0.0 } else { 100.0 * (unpacked as f64 - packed as f64) / unpacked as f64 })
}

impl Job<'_> {
    async fn warn(&self, message: String) {
        if !self.cx.args.has("q") {
            self.cx.warn(message).await;
        }
        if self.cx.status() == 0 {
            self.cx.set_status(2);
        }
    }

    fn unpacked_name(&self, name: &str) -> Option<String> {
        let suffixes = [(self.suffix.as_str(), ""), (".gz", ""), (".tgz", ".tar"), (".z", ""), ("-gz", "")];
        suffixes
            .into_iter()
            .find_map(|(old, new)| Some(name.strip_suffix(old).filter(|stem| !stem.is_empty())?.to_owned() + new))
    }

    fn print_sizes(&self, packed: u64, unpacked: u64, frame: u64, name: &str) {
        self.cx
            .out
            .push(format!("{packed:19} {unpacked:19} {} {name}\n", ratio(packed.saturating_sub(frame), unpacked)));
    }

    async fn file(&mut self, node: &Node) -> Result {
        let (cx, name) = (self.cx, &node.shown);
        let target = match (self.unpacks, self.unpacked_name(name)) {
            (true, None) if node.depth > 0 => return Ok(()),
            _ if !self.in_place => return self.convert(name, Some(node), cx.out.clone()).await.map(drop),
            _ if node.is_symlink() => return Err(Errno::Loop).about(name),
            _ if node.metadata.links > 1 && !cx.args.has("f") => {
                self.warn(format!("{name} has other links -- unchanged")).await;
                return Ok(());
            }
            (true, Some(target)) => target,
            (true, None) => {
                self.warn(format!("{name}: unknown suffix -- ignored")).await;
                return Ok(());
            }
            (false, Some(_)) if !cx.args.has("f") => {
                cx.warn(format!("{name} already has {} suffix -- unchanged", self.suffix)).await;
                return Ok(());
            }
            (false, _) => format!("{name}{}", self.suffix),
        };
        let path = cx.path(&target);
        if cx.args.has("f") && target != *name {
            // If this fails, so does creating the file, with the better message.
            _ = fs::remove_file(&path);
        }
        let file = match File::open(&path, OpenOptions::CREATE_NEW) {
            Err(Errno::Exists) => {
                self.warn(format!("{target} already exists; not overwritten")).await;
                return Ok(());
            }
            file => file.about(&target)?,
        };
        let saved = self
            .convert(name, Some(node), Writer::new(Stream::file(file)))
            .await
            .inspect_err(|_| _ = fs::remove_file(&path))?;
        fs::set_mode(&path, node.permissions())?;
        fs::set_modified(&path, node.metadata.modified_ms)?;
        if !cx.args.has("k") {
            fs::remove_file(&node.path).about(name)?;
        }
        if cx.args.has("v") {
            cx.write_error(format!(
                "{name}:\t{saved} -- {} {target}\n",
                if cx.args.has("k") { "created" } else { "replaced with" }
            ))
            .await;
        }
        Ok(())
    }

    /// Packs or unpacks one input, and gives the ratio.
    async fn convert(&mut self, name: &str, node: Option<&Node>, out: Writer) -> Result<String> {
        let mut reader = self.cx.open(name).about(name)?;
        if self.unpacks {
            let shown = if node.is_some() { name } else { "stdin" };
            let named =
                |error| if let Error::Message(message) = error { format!("{shown}: {message}").into() } else { error };
            return self.unpack(Source::new(reader).await?, shown, out).await.map_err(named);
        }
        let mut header = GzBuilder::new().operating_system(OPERATING_SYSTEM);
        let node = node.filter(|node| !self.cx.args.has("n") && !node.is_device());
        if let Some(node) = node {
            header = header.filename(node.name()).mtime((node.metadata.modified_ms / 1000).try_into().unwrap_or(0));
        }
        let mut sink = Sink::new(out, Some(header.write(Vec::new(), self.level)));
        while let Some(chunk) = reader.chunk().await? {
            sink.write(chunk).await?;
        }
        sink.finish().await?;
        Ok(ratio(sink.bytes_out - FRAME_BYTES - node.map_or(0, |node| node.name().len() as u64 + 1), sink.bytes_in))
    }

    async fn unpack(&mut self, mut source: Source, name: &str, out: Writer) -> Result<String> {
        let (cx, mut length) = (self.cx, 0);
        let writes = cx.args.last_of(&["t", "l"]).is_none();
        if !source.is_packed && (self.in_place || !writes || !cx.args.has("f")) {
            bail!("{}", if source.read().await?.is_empty() { "unexpected end of file" } else { "not in gzip format" });
        }
        while let piece @ [_, ..] = &source.read().await?[..] {
            length += piece.len() as u64;
            out.write(if writes { piece } else { &[] }).await?;
        }
        out.flush().await?;
        if source.has_garbage {
            self.warn(format!("{name}: decompression OK, trailing garbage ignored")).await;
        }
        let frame = FRAME_BYTES + source.name_bytes;
        if cx.args.has("l") {
            if self.listed[0] == 0 && !cx.args.has("q") {
                cx.out.push(format!("{:>19} {:>19}  ratio uncompressed_name\n", "compressed", "uncompressed"));
            }
            self.print_sizes(source.bytes_in, length, frame, &self.unpacked_name(name).unwrap_or(name.into()));
            self.listed = [self.listed[0] + 1, self.listed[1] + source.bytes_in, self.listed[2] + length];
        } else if cx.args.has("t") && cx.args.has("v") {
            cx.write_error(format!("{name}:\t OK\n")).await;
        }
        Ok(ratio(source.bytes_in.saturating_sub(frame), length))
    }
}

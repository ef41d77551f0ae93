//! `diff`.

mod align;
mod changes;
mod print;
mod side_by_side;

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Result, bail, choose, time};
use sandkeep_pattern::{Flavor, Glob, GlobOptions, Regex};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, FileKind};

use self::changes::{Likeness, Text};
use self::print::{Format, Printer};
use self::side_by_side::Columns;
use crate::operands;

pub const DIFF: Command =
    Command::new("diff", "[OPTION]... FILE1 FILE2", "Compare files or directories line by line", |cx| {
        Box::pin(run(cx))
    })
    .failure_status(2)
    .flags(&[
        ("--normal", "the default format"),
        ("-q, --brief", "say only whether the files differ"),
        ("-s, --report-identical-files", "say when they are the same"),
        ("-u", "the unified format, with 3 lines of context"),
        ("-NUM", "with -u or -c, NUM lines of context"),
        ("-U NUM", "the unified format, with NUM lines"),
        ("--unified[=NUM]", "same as -u or -U NUM"),
        ("-c", "the context format, with 3 lines"),
        ("-C NUM", "the context format, with NUM lines"),
        ("--context[=NUM]", "same as -c or -C NUM"),
        ("-e, --ed", "an ed script"),
        ("-n, --rcs", "the RCS format"),
        ("-y, --side-by-side", "two columns"),
        ("-W, --width=NUM", "with -y, the whole width (130)"),
        ("--left-column", "with -y, print common lines once"),
        ("--suppress-common-lines", "with -y, leave out common lines"),
        ("--old-line-format=FORMAT", "print removed lines so: %L, %l, %dn, %c'X' and %%"),
        ("--new-line-format=FORMAT", "print added lines so"),
        ("--unchanged-line-format=FORMAT", "print common lines so"),
        ("--line-format=FORMAT", "print all lines so"),
        ("--old-group-format=FORMAT", "print runs of removed lines so: %<, %>, %=, %c'X' and %%"),
        ("--new-group-format=FORMAT", "print runs of added lines so"),
        ("--unchanged-group-format=FORMAT", "print runs of common lines so"),
        ("--changed-group-format=FORMAT", "print runs of replaced lines so"),
        ("-p, --show-c-function", "name the function that each hunk is in"),
        ("-F, --show-function-line=REGEX", "show the last line before each hunk that matches"),
        ("-L, --label=TEXT", "use TEXT for a file's name and time"),
        ("-t, --expand-tabs", "print tabs as spaces"),
        ("-T, --initial-tab", "put a tab before each line"),
        ("-r, --recursive", "compare subdirectories"),
        ("-N, --new-file", "take a missing file as empty"),
        ("-x, --exclude=GLOB", "skip these names"),
        ("-X, --exclude-from=FILE", "skip the names that the globs in FILE match"),
        ("-i, --ignore-case", "take upper and lower case as alike"),
        ("-E, --ignore-tab-expansion", "take tabs as the spaces that they stand for"),
        ("-Z, --ignore-trailing-space", "ignore white space at the ends of lines"),
        ("-b, --ignore-space-change", "take all runs of white space as alike"),
        ("-w, --ignore-all-space", "ignore white space"),
        ("-B, --ignore-blank-lines", "ignore changes of blank lines"),
        ("-I, --ignore-matching-lines=REGEX", "ignore changes whose lines all match"),
        ("-a, --text", "read binary files as text"),
        ("--strip-trailing-cr", "read CRLF as LF"),
        ("-d, --minimal", "take any time to find the fewest changes"),
        ("--color[=WHEN]", "never, auto or always"),
    ]);

/// Directories nested deeper than this are taken for a loop of symbolic links.
const MAX_DEPTH: usize = 256;

struct Comparison<'a> {
    cx: &'a Context,
    format: Format,
    context: usize,
    colors: bool,
    likeness: Likeness,
    heading: Option<Regex>,
    excluded: Vec<Glob>,
}

fn regex(cx: &Context, flag: &str, extra: Option<&[u8]>) -> Result<Option<Regex>> {
    let patterns: Vec<_> = cx.args.values(flag).map(|pattern| pattern.as_bytes()).chain(extra).collect();
    let regex = (!patterns.is_empty()).then(|| Regex::any_of(&patterns, Flavor::Basic.into()));
    Ok(regex.transpose().map_err(|error| error.0)?)
}

async fn run(cx: &Context) -> Result {
    let names = cx.args.counted_operands(2, 2)?;
    let (mut format, mut context) = (None, 0);
    for given in &cx.args.flags {
        let wanted = match given.name {
            "normal" => Format::Normal,
            "u" | "U" | "unified" => Format::Unified,
            "c" | "C" | "context" => Format::Context,
            "e" => Format::Ed,
            "n" => Format::Rcs,
            "y" => Format::SideBySide(Columns::new(operands::count(cx, "W", "width", 1)?.unwrap_or(130), &cx.args)),
            name if name.ends_with("-format") => Format::Custom,
            _ => continue,
        };
        if format.replace(wanted).is_some_and(|old| old != wanted) {
            bail!("conflicting output style options");
        }
        if matches!(wanted, Format::Unified | Format::Context) {
            context = context.max(operands::count(cx, given.name, "context length", 0)?.unwrap_or(3));
        }
    }
    context = operands::count(cx, "NUM", "context length", 0)?.unwrap_or(context);
    if format.is_none() && cx.args.has("p") {
        (format, context) = (Some(Format::Context), 3);
    }
    let when = cx.args.value("color").map(|when| choose("--color", when, &["never", "auto", "always"]));
    let mut excluded: Vec<_> = cx.args.values("x").map(|glob| Glob::new(glob, GlobOptions::default())).collect();
    for name in cx.args.values("X") {
        excluded.extend(cx.read_all(name).await?.lines().map(|glob| Glob::new(glob, GlobOptions::default())));
    }
    let comparison = Comparison {
        cx,
        format: format.unwrap_or(Format::Normal),
        context,
        colors: when.transpose()? == Some("always"),
        likeness: Likeness::new(&cx.args, regex(cx, "I", None)?),
        heading: regex(cx, "F", cx.args.has("p").then_some(b"^[[:alpha:]$_]"))?,
        excluded,
    };
    let mut pair = [names[0].clone(), names[1].clone()];
    for side in [0, 1] {
        if comparison.is_directory(&names[side]) == Ok(true) && comparison.is_directory(&names[1 - side]) == Ok(false) {
            pair[side] = child(&names[side], names[1 - side].rsplit_str("/").next().unwrap_or_default());
        }
    }
    comparison.compare(pair, 0).await
}

fn child(directory: &[u8], name: &[u8]) -> BString {
    [directory.trim_end_with(|last| last == '/'), b"/", name].concat().into()
}

impl Comparison<'_> {
    fn is_directory(&self, name: &BString) -> std::result::Result<bool, Errno> {
        let path = self.cx.path(name);
        if name == "-" || self.cx.process.device(&path).is_some() {
            return Ok(false);
        }
        fs::stat(&path).map(|metadata| metadata.kind == FileKind::Directory)
    }

    fn differ(&self, message: impl AsRef<[u8]>) {
        self.cx.out.push(message);
        self.cx.set_status(self.cx.status().max(1));
    }

    async fn compare(&self, names: [BString; 2], depth: usize) -> Result {
        let (cx, [left, right]) = (self.cx, &names);
        let kinds = names.each_ref().map(|name| self.is_directory(name));
        // In a folder, a link that leads nowhere is an error and not an absent file.
        let is_dangling =
            |side: usize| depth > 0 && kinds[side].is_err() && fs::link_stat(&cx.path(&names[side])).is_ok();
        let is_absence_empty = cx.args.has("N") && !is_dangling(0) && !is_dangling(1);
        cx.out.drain().await?;
        let is_directory = match kinds {
            [Ok(first), Ok(second)] if first != second => {
                let [first, second] =
                    [first, second].map(|is_directory| if is_directory { "directory" } else { "regular file" });
                self.differ(format!("File {left} is a {first} while file {right} is a {second}\n"));
                return Ok(());
            }
            [Ok(is_directory), Ok(_)] => is_directory,
            [Ok(is_directory), Err(Errno::NotFound)] | [Err(Errno::NotFound), Ok(is_directory)] if is_absence_empty => {
                is_directory
            }
            _ => {
                for (name, errno) in names.iter().zip(kinds).filter_map(|(name, kind)| Some((name, kind.err()?))) {
                    cx.fail(format!("{name}: {errno}")).await;
                }
                return Ok(());
            }
        };
        if !is_directory {
            let mut contents = [Vec::new(), Vec::new()];
            for side in [0, 1].into_iter().filter(|&side| kinds[side].is_ok()) {
                contents[side] =
                    if side == 1 && left == right { contents[0].clone() } else { cx.read_all(&names[side]).await? };
            }
            return self.compare_files(&names, contents, depth > 0).await;
        }
        if depth > 0 && !cx.args.has("r") {
            return cx.out.write(format!("Common subdirectories: {left} and {right}\n")).await;
        } else if depth > MAX_DEPTH {
            bail!("{left}: recursive directory loop");
        }
        let mut entries = [BTreeSet::new(), BTreeSet::new()];
        for side in [0, 1].into_iter().filter(|&side| kinds[side].is_ok()) {
            match fs::read_dir(&cx.path(&names[side])) {
                Ok(listed) => entries[side].extend(listed.into_iter().map(|entry| entry.name)),
                Err(errno) => {
                    cx.fail(format!("{}: {errno}", names[side])).await;
                    return Ok(());
                }
            }
        }
        for name in entries[0].union(&entries[1]) {
            sandkeep_runtime::tick().await;
            match entries.iter().position(|entries| !entries.contains(name)) {
                _ if self.excluded.iter().any(|glob| glob.is_match(name.as_bytes())) => {}
                Some(side) if !cx.args.has("N") => self.differ(format!("Only in {}: {name}\n", names[1 - side])),
                _ => {
                    Box::pin(self.compare(names.each_ref().map(|parent| child(parent, name.as_bytes())), depth + 1))
                        .await?
                }
            }
        }
        Ok(())
    }

    async fn compare_files(&self, names: &[BString; 2], mut contents: [Vec<u8>; 2], is_nested: bool) -> Result {
        let args = &self.cx.args;
        let labels = [0, 1].map(|side| args.values("L").nth(side));
        let [left, right] = [0, 1].map(|side| labels[side].unwrap_or(names[side].as_bstr()));
        let is_binary =
            !args.has("a") && contents.iter().any(|content| content[..content.len().min(4096)].contains(&0));
        if args.has("strip-trailing-cr") && !is_binary {
            contents = contents.map(|content| content.replace("\r\n", "\n"));
        }
        let mut differs = contents[0] != contents[1];
        let prints_common = matches!(self.format, Format::SideBySide(_) | Format::Custom) && !args.has("q");
        if !is_binary && (prints_common || differs && !(args.has("q") && self.likeness.is_exact())) {
            let texts: [Text; 2] = contents.each_ref().map(|content| crate::lines::split(content, b'\n').collect());
            let changes = self.likeness.changes(&texts, self.context).await;
            differs = changes.iter().any(|change| !change.is_ignored);
            if prints_common || differs && !args.has("q") {
                if is_nested {
                    self.cx.out.push(format!("diff{} {left} {right}\n", self.switches()));
                }
                let titles =
                    [0, 1].map(|side| labels[side].map_or_else(|| self.title(&names[side]), |label| label.to_string()));
                let printer = Printer {
                    cx: self.cx,
                    texts,
                    context: self.context,
                    colors: self.colors,
                    heading: self.heading.as_ref(),
                };
                printer.print(self.format, &changes, titles).await?;
            }
        }
        match differs {
            true if args.has("q") => self.differ(format!("Files {left} and {right} differ\n")),
            true if is_binary => self.differ(format!("Binary files {left} and {right} differ\n")),
            true => self.differ(""),
            false if args.has("s") => self.cx.out.push(format!("Files {left} and {right} are identical\n")),
            false => {}
        }
        Ok(())
    }

    /// The flags as they were typed, each after a space.
    fn switches(&self) -> String {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"%+,-./:@_".contains(byte);
        let quote = |word: &BString| if word.iter().all(is_plain) { format!(" {word}") } else { format!(" '{word}'") };
        self.cx.args.flag_words.iter().map(quote).collect()
    }

    /// A file's name and time.
    fn title(&self, name: &BString) -> String {
        let time_ms = match fs::stat(&self.cx.path(name)) {
            Ok(metadata) => metadata.modified_ms,
            Err(_) if self.is_directory(name).is_ok() => sandkeep_runtime::now_ms(),
            Err(_) => 0,
        };
        let zone = time::local_zone(self.cx.process.variable("TZ").as_deref());
        let modified = time::Moment::at(time_ms.div_euclid(1000), time_ms.rem_euclid(1000) as i32 * 1_000_000, zone)
            .expect("its year has at most nine digits");
        let quote = if name.contains(&b' ') { "\"" } else { "" };
        format!("{quote}{name}{quote}\t{}", time::format("%F %T.%N %z", &modified, time::Dialect::Date).as_bstr())
    }
}

//! `grep`, `egrep` and `fgrep`.

mod files;
mod print;
pub mod search;

use bstr::ByteSlice;
use sandkeep_command::{Command, Context, Flag, Result, bail, choose};
use sandkeep_pattern::{Extent, Flavor, Newlines, Options, Regex};

use self::files::Files;
use self::print::{FilePrinter, Layout};
use self::search::{Binary, Outcome, Report, Search, Settings};
use crate::{lines, operands};

const USAGE: &str = "[OPTION]... PATTERNS [FILE]...";

const FLAGS: &[Flag] = &[
    ("-E, --extended-regexp", "extended regular expressions"),
    ("-F, --fixed-strings", "plain strings"),
    ("-G, --basic-regexp", "basic regular expressions (the default)"),
    ("-P, --perl-regexp", "Perl's regular expressions"),
    ("-e, --regexp=PATTERNS", "search for these"),
    ("-f, --file=FILE", "search for the patterns in FILE"),
    ("-i, -y, --ignore-case", "take upper and lower case as alike"),
    ("--no-ignore-case", "undo -i"),
    ("-w, --word-regexp", "match whole words"),
    ("-x, --line-regexp", "match whole lines"),
    ("-z, --null-data", "lines end with NUL"),
    ("-s, --no-messages", "say nothing of files that cannot be read"),
    ("-v, --invert-match", "select the lines that do not match"),
    ("-m, --max-count=NUM", "stop after NUM selected lines of a file"),
    ("-b, --byte-offset", "print byte offsets"),
    ("-n, --line-number", "print line numbers"),
    ("-H, --with-filename", "print file names"),
    ("-h, --no-filename", "do not print file names"),
    ("--label=NAME", "the name of standard input"),
    ("-o, --only-matching", "print only the parts that match"),
    ("-q, --quiet, --silent", "print nothing"),
    ("--binary-files=TYPE", "binary, text or without-match"),
    ("-a, --text", "read binary files as text"),
    ("-I", "skip binary files"),
    ("-d, --directories=ACTION", "read, recurse or skip"),
    ("-r, --recursive", "search directories"),
    ("-R, --dereference-recursive", "search directories, following symbolic links"),
    ("--include=GLOB", "search only these files"),
    ("--exclude=GLOB", "skip these files"),
    ("--exclude-from=FILE", "skip the files that the globs in FILE match"),
    ("--exclude-dir=GLOB", "skip these directories"),
    ("-L, --files-without-match", "print the names of files with no selected line"),
    ("-l, --files-with-matches", "print the names of files with a selected line"),
    ("-c, --count", "print the count of selected lines"),
    ("-Z, --null", "put NUL after file names"),
    ("-B, --before-context=NUM", "print NUM lines before each"),
    ("-A, --after-context=NUM", "print NUM lines after each"),
    ("-C, -NUM, --context=NUM", "print NUM lines on either side"),
    ("--group-separator=TEXT", "what to print between groups of lines (--)"),
    ("--no-group-separator", "print nothing between groups of lines"),
    ("--color, --colour[=WHEN]", "never, auto or always"),
    ("-D, --devices=ACTION", "ignored"),
    ("-U, --binary", "ignored"),
    ("--line-buffered", "ignored"),
];

pub const GREP: Command = Command::new("grep", USAGE, "Print lines that match", |cx| Box::pin(run(cx, Flavor::Basic)))
    .flags(FLAGS)
    .failure_status(2);

pub const EGREP: Command =
    Command::new("egrep", USAGE, "Run grep -E", |cx| Box::pin(run(cx, Flavor::Egrep))).flags(FLAGS).failure_status(2);

pub const FGREP: Command =
    Command::new("fgrep", USAGE, "Run grep -F", |cx| Box::pin(run(cx, Flavor::Fixed))).flags(FLAGS).failure_status(2);

async fn run(cx: &Context, flavor: Flavor) -> Result {
    let (regex, names, is_hopeless) = compile(cx, flavor).await?;
    let (settings, layout) = settings(cx, regex)?;
    if (settings.most == 0 || is_hopeless) && settings.report != Report::FilesWithout {
        cx.set_status(1);
        return Ok(());
    }
    let mut files = Files::new(cx, names).await?;
    let naming = cx.args.last_of(&["H", "h"]).map(|given| given.name == "H");
    let output = cx.process.descriptors.get(1);
    let (mut has_selected, mut has_printed) = (false, false);
    while let Some((name, mut reader, is_nested)) = files.next().await {
        if settings.report == Report::Lines && settings.most > 1 && reader.stream().is_same_file(&output) {
            files.report(format!("{name}: input file is also the output")).await;
            continue;
        }
        let is_named = naming.unwrap_or(is_nested || names.len() > 1);
        let (out, settings, layout, has_printed) = (&cx.out, &settings, &layout, &mut has_printed);
        let mut printer =
            FilePrinter { out, settings, layout, name: name.as_bstr(), is_named, has_printed, has_withheld: false };
        let outcome = Search::new(settings, &mut printer).run(out, &mut reader).await?;
        has_selected |= outcome.count > 0;
        summarise(cx, &printer, outcome).await?;
        if has_selected && settings.report == Report::Nothing {
            cx.set_status(0);
            return Ok(());
        }
    }
    if !has_selected && cx.status() == 0 {
        cx.set_status(1);
    }
    Ok(())
}

/// Prints what is said of a file as a whole.
async fn summarise(cx: &Context, printer: &FilePrinter<'_>, Outcome { count, has_withheld, .. }: Outcome) -> Result {
    match printer.settings.report {
        Report::Count => {
            if printer.is_named {
                printer.print_name(b":");
            }
            cx.out.push(format!("{count}\n"));
        }
        Report::FilesWith if count > 0 => printer.print_name(b"\n"),
        Report::FilesWithout if count == 0 => printer.print_name(b"\n"),
        _ if (has_withheld || printer.has_withheld) && printer.settings.binary == Binary::Announce => {
            cx.warn(format!("{}: binary file matches", printer.name)).await;
        }
        _ => {}
    }
    cx.out.drain().await
}

/// Gives the patterns as one, the operands that name files, and whether it is plain that no line can be selected.
async fn compile(cx: &Context, default: Flavor) -> Result<(Regex, &[bstr::BString], bool)> {
    let (args, mut names) = (&cx.args, cx.args.operands.as_slice());
    let mut text = Vec::new();
    for pattern in args.values("e") {
        text.extend(pattern.iter().chain(b"\n"));
    }
    for name in args.values("f") {
        text.extend(cx.read_all(name).await?);
        text.extend(text.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
    }
    if !args.has("e") && !args.has("f") {
        let Some(pattern) = names.split_off_first() else { bail!("missing pattern\nUsage: {} {USAGE}", cx.name) };
        text.extend(pattern.iter().chain(b"\n"));
    }
    let flavors = [("E", Flavor::Egrep), ("F", Flavor::Fixed), ("G", Flavor::Basic), ("P", Flavor::Perl)];
    let mut flavors = flavors.into_iter().filter(|(flag, _)| args.has(flag)).map(|(_, flavor)| flavor);
    let flavor = flavors.next().unwrap_or(default);
    if flavors.next().is_some() {
        bail!("conflicting matchers specified");
    }
    let options = Options {
        flavor,
        ignore_case: args.last_of(&["i", "no-ignore-case"]).is_some_and(|given| given.name == "i"),
        newlines: if args.has("z") { Newlines::Ordinary } else { Newlines::Separate },
        extent: match (args.has("x"), args.has("w")) {
            (true, _) => Extent::Whole,
            (_, true) => Extent::Word,
            _ => Extent::Any,
        },
        is_bytewise: cx.process.is_bytewise(),
        is_continued: false,
    };
    let patterns: Vec<_> = lines::split(&text, b'\n').map(|line| lines::trim(line, b'\n')).collect();
    let is_hopeless = if args.has("v") { text == b"\n" && options.extent == Extent::Any } else { text.is_empty() };
    Ok((Regex::any_of(&patterns, options).map_err(|error| error.0)?, names, is_hopeless))
}

fn settings(cx: &Context, regex: Regex) -> Result<(Settings, Layout<'_>)> {
    let args = &cx.args;
    let context = |flag| operands::count(cx, flag, "context length argument", 0);
    let (before, after) = (context("B")?.or(context("C")?), context("A")?.or(context("C")?));
    let report = match args.last_of(&["l", "L"]).map(|given| given.name) {
        _ if args.has("q") => Report::Nothing,
        Some("l") => Report::FilesWith,
        Some(_) => Report::FilesWithout,
        None if args.has("c") => Report::Count,
        None => Report::Lines,
    };
    let binary = match args
        .last_of(&["a", "I", "binary-files"])
        .map(|given| (given.name, given.value.as_ref().map(|value| value.as_slice())))
    {
        None | Some((_, Some(b"binary"))) => Binary::Announce,
        Some(("a", _) | (_, Some(b"text"))) => Binary::Text,
        Some(("I", _) | (_, Some(b"without-match"))) => Binary::Skip,
        Some(_) => bail!("unknown binary-files type"),
    };
    let when = args.value("color").map(|when| {
        choose("--color", when, &["never", "no", "none", "auto", "tty", "if-tty", "always", "yes", "force"])
    });
    let has_separator = (before.is_some() || after.is_some()) && !args.has("no-group-separator");
    let settings = Settings {
        regex,
        end: lines::terminator(cx),
        inverts: args.has("v"),
        report,
        binary,
        most: args.number::<i128>("m", "max count")?.and_then(|most| most.try_into().ok()).unwrap_or(u64::MAX),
        before: before.filter(|_| report == Report::Lines).unwrap_or(0),
        after: after.filter(|_| report == Report::Lines).unwrap_or(0),
        numbers: args.has("n"),
        spans_lines: false,
    };
    let layout = Layout {
        separator: has_separator.then(|| args.value("group-separator").map_or(&b"--"[..], |text| text)),
        only_matching: args.has("o"),
        offsets: args.has("b"),
        ends_names_with_nul: args.has("Z"),
        colors: matches!(when.transpose()?, Some("always" | "yes" | "force")),
        is_bytewise: cx.process.is_bytewise(),
    };
    Ok((settings, layout))
}

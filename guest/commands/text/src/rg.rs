//! `rg`, which follows ripgrep on one thread.

mod flags;
mod globs;
mod json;
mod print;
mod selection;
mod types;
mod walk;

use bstr::{BString, ByteSlice};
use encoding_rs::{Encoding, UTF_8};
use sandkeep_command::{Command, Context, Reader, Result, Stream, bail};
use sandkeep_pattern::{Extent, Flavor, Newlines, Options, Regex, RustSyntax};

use self::flags::is_on;
use self::json::{JsonPrinter, Stats};
use self::print::{FilePrinter, Layout};
use self::selection::Selection;
use self::types::Types;
use self::walk::{Found, Walk};
use crate::grep::search::{Binary, Outcome, Report, Search, Settings};
use crate::operands;

pub const RG: Command =
    Command::new("rg", "[OPTION]... PATTERN [PATH]...", "Search files and directories for lines that match", |cx| {
        Box::pin(run(cx))
    })
    .flags(flags::FLAGS)
    .failure_status(2);

async fn run(cx: &Context) -> Result {
    let types = Types::new(cx)?;
    if cx.args.has("type-list") {
        return cx.out.write(types.listing()).await;
    }
    let mut paths = cx.args.operands.as_slice();
    let patterns = if cx.args.has("files") { None } else { Some(patterns(cx, &mut paths).await?) };
    let searches_input = paths.is_empty() && patterns.is_some() && has_input(cx).await?;
    let mut walk =
        Walk::new(cx, if searches_input { vec!["-".into()] } else { paths.to_vec() }, Selection::new(cx, &types)?)?;
    let has_found = match patterns {
        Some(patterns) => search(cx, &patterns, &mut walk).await?,
        None => list(cx, &mut walk).await?,
    };
    if has_found && cx.args.has("q") {
        cx.set_status(0);
    } else if !has_found && cx.status() == 0 {
        cx.set_status(1);
    }
    Ok(())
}

/// Whether standard input is a pipe, a file or a here-document, and not the run's own empty one.
async fn has_input(cx: &Context) -> Result<bool> {
    let mut reader = cx.stdin();
    let is_file = reader.stream().as_file().is_some_and(|file| file.stat().is_ok());
    Ok(is_file || reader.stream().is_pipe() || reader.is_at_end().await.is_ok_and(|is_at_end| !is_at_end))
}

async fn patterns(cx: &Context, operands: &mut &[BString]) -> Result<Vec<BString>> {
    let mut patterns: Vec<_> = cx.args.values("e").map(BString::from).collect();
    for name in cx.args.values("f") {
        patterns.extend(cx.read_all(name).await?.lines().map(BString::from));
    }
    if !cx.args.has("e") && !cx.args.has("f") {
        let Some(pattern) = operands.split_off_first() else { bail!("at least one pattern is required") };
        patterns.push(pattern.clone());
    }
    Ok(patterns)
}

/// The patterns as one.
struct Pattern {
    regex: Regex,
    /// The names of its groups, and their numbers.
    names: Vec<(String, usize)>,
    /// Whether `-U` was given and a match can hold a newline.
    spans_lines: bool,
}

fn compile(cx: &Context, patterns: &[BString]) -> Result<Pattern> {
    let args = &cx.args;
    let mut flavor = if args.has("P") { Flavor::Perl } else { Flavor::Rust };
    if is_on(cx, "F", "no-fixed-strings") {
        flavor = Flavor::Fixed;
    }
    let (mut names, mut has_capital, mut may_span) = (Vec::new(), false, args.has("multiline-dotall"));
    for pattern in patterns {
        let text = pattern.to_str_lossy();
        let syntax = match RustSyntax::of(&text) {
            _ if flavor == Flavor::Fixed => RustSyntax::literal(&text),
            Ok(syntax) => syntax,
            Err(_) if flavor == Flavor::Perl => RustSyntax::guessed(&text),
            Err(message) => bail!("{message}"),
        };
        if syntax.has_newline && !args.has("U") {
            bail!("the literal \"\\n\" is not allowed in a regex; use -U to match across lines");
        }
        has_capital |= syntax.has_capital;
        may_span |= syntax.has_newline || syntax.may_match_newline;
        names.extend(syntax.names);
    }
    let is_multiline = args.has("U") && may_span;
    let options = Options {
        flavor,
        ignore_case: args
            .last_of(&["i", "s", "S"])
            .is_some_and(|given| given.name == "i" || (given.name == "S" && !has_capital)),
        newlines: if is_multiline { Newlines::Ordinary } else { Newlines::Separate },
        extent: match args.last_of(&["w", "x"]).map(|given| given.name) {
            Some("w") => Extent::Word,
            Some(_) if is_multiline => bail!("-x does not go with -U: write ^ and $ in the pattern"),
            Some(_) => Extent::Whole,
            None => Extent::Any,
        },
        is_bytewise: false,
        is_continued: false,
    };
    let switches = match (is_multiline && flavor != Flavor::Fixed, args.has("multiline-dotall")) {
        (false, _) => "",
        (true, false) => "(?m)",
        (true, true) => "(?ms)",
    };
    let patterns: Vec<_> = patterns.iter().map(|pattern| [switches.as_bytes(), pattern].concat()).collect();
    let patterns: Vec<_> = patterns.iter().map(Vec::as_slice).collect();
    Ok(Pattern { regex: Regex::any_of(&patterns, options).map_err(|error| error.0)?, names, spans_lines: is_multiline })
}

fn settings(cx: &Context, Pattern { regex, spans_lines, .. }: Pattern, layout: &Layout) -> Result<Settings> {
    let args = &cx.args;
    let report = match args.last_of(&["l", "files-without-match", "c", "count-matches"]).map(|given| given.name) {
        _ if layout.is_json => Report::Lines,
        _ if args.has("q") => Report::Nothing,
        Some("l") => Report::FilesWith,
        Some("files-without-match") => Report::FilesWithout,
        // Matches are counted by the printer.
        Some(_) if !layout.counts_matches => Report::Count,
        _ => Report::Lines,
    };
    let context = |flag| -> Result<usize> {
        let count = |flag| operands::count(cx, flag, "context length", 0);
        Ok(count(flag)?.or(count("C")?).filter(|_| report == Report::Lines && !layout.counts_matches).unwrap_or(0))
    };
    Ok(Settings {
        regex,
        end: b'\n',
        inverts: args.has("v"),
        report,
        binary: Binary::Announce,
        most: args.number("m", "max count")?.unwrap_or(u64::MAX),
        before: context("B")?,
        after: context("A")?,
        numbers: layout.numbers,
        spans_lines,
    })
}

/// A file's text in UTF-8, without its byte-order mark.
async fn decoded(mut reader: Reader) -> Result<Reader> {
    reader.is_at_end().await?;
    match Encoding::for_bom(reader.buffered()) {
        None => {}
        Some((encoding, length)) if encoding == UTF_8 => _ = reader.consume(length),
        Some((encoding, _)) => {
            let text = encoding.decode(&reader.read_to_end().await?).0.into_owned();
            return Ok(Reader::new(Stream::from_bytes(text.into_bytes())));
        }
    }
    Ok(reader)
}

async fn list(cx: &Context, walk: &mut Walk<'_>) -> Result<bool> {
    let mut has_found = false;
    while let Some(Found { name, .. }) = walk.next().await {
        has_found = true;
        if cx.args.has("q") {
            break;
        }
        cx.out.push(name);
        cx.out.write(if cx.args.has("0") { "\0" } else { "\n" }).await?;
    }
    Ok(has_found)
}

async fn search(cx: &Context, patterns: &[BString], walk: &mut Walk<'_>) -> Result<bool> {
    let pattern = compile(cx, patterns)?;
    let layout = Layout::new(cx, walk.has_many_files(), &pattern)?;
    let mut settings = settings(cx, pattern, &layout)?;
    let unrestricted = cx.args.flags.iter().filter(|given| given.name == "u").count();
    let (reads_binary, output) = (cx.args.has("binary") || unrestricted > 2, cx.process.descriptors.get(1));
    let (mut has_found, mut has_searched, mut has_printed) = (false, false, false);
    let mut totals = Stats::default();
    while let Some(Found { name, is_operand }) = walk.next().await {
        let is_input = is_operand && name == "-";
        let reader = match if is_input { Ok(cx.stdin()) } else { cx.open(cx.path(&name)) } {
            Ok(reader) if !is_operand && reader.stream().is_same_file(&output) => continue,
            Ok(reader) => reader,
            Err(errno) => {
                walk.report(format!("{name}: {errno}")).await;
                continue;
            }
        };
        has_searched = true;
        settings.binary = match cx.args.has("a") {
            true => Binary::Text,
            false if !is_operand && !reads_binary => Binary::Skip,
            false if layout.counts_matches => Binary::Text,
            false if layout.is_json => Binary::Note,
            false => Binary::Announce,
        };
        let (name, mut reader) = (if is_input { "<stdin>" } else { &name }, decoded(reader).await?);
        has_found |= if layout.is_json {
            let mut printer = JsonPrinter::new((!cx.args.has("q")).then_some(&cx.out), &settings, name);
            let outcome = Search::new(&settings, &mut printer).run(&cx.out, &mut reader).await?;
            printer.finish(outcome, &mut totals)
        } else {
            let mut printer = FilePrinter::new(&cx.out, &settings, &layout, name, &mut has_printed);
            let outcome = Search::new(&settings, &mut printer).run(&cx.out, &mut reader).await?;
            summarise(cx, &settings, &printer, outcome)
        };
        if has_found && settings.report == Report::Nothing {
            break;
        }
        cx.out.drain().await?;
    }
    if layout.is_json {
        cx.out.write(totals.summary()).await?;
    }
    if !has_searched && walk.is_implicit() {
        walk.report(
            "No files were searched: all are ignored, hidden or filtered out. -uu searches the first two".into(),
        )
        .await;
    }
    Ok(has_found)
}

/// Prints what is said of a file as a whole, and says whether the file counts as found.
fn summarise(cx: &Context, settings: &Settings, printer: &FilePrinter, outcome: Outcome) -> bool {
    let Outcome { count, nul_offset, has_withheld, .. } = outcome;
    match (settings.report, nul_offset) {
        (_, Some(_)) if settings.binary == Binary::Skip && !printer.has_printed_here() => return false,
        (Report::FilesWithout, _) if count > 0 => return false,
        (Report::FilesWithout, _) => {
            printer.print_name("\n");
            return true;
        }
        (Report::FilesWith, _) if count > 0 => printer.print_name("\n"),
        (Report::Count | Report::Lines, _) if printer.is_counting() && (count > 0 || cx.args.has("include-zero")) => {
            printer.print_count(count);
        }
        (Report::Lines, Some(offset)) if has_withheld || settings.binary == Binary::Skip => {
            let event =
                if has_withheld { "binary file matches" } else { "WARNING: stopped searching binary file after match" };
            printer.print_remark(&format!("{event} (found \"\\0\" byte around offset {offset})"));
        }
        _ => {}
    }
    count > 0 || printer.has_printed_here()
}

//! `unzip`: its command line, and which members it takes.

use sandkeep_command::{Command, Context, Result, bail};
use sandkeep_runtime::fs::{File, OpenOptions};

use super::extract::{Extractor, STATUS_BAD_MEMBER};
use super::listing::{self, Member};
use super::operands_of;
use super::storage::{Archive, Storage};
use crate::time::Clock;
use crate::wildcards::Wildcards;

pub const UNZIP: Command =
    Command::new("unzip", "[OPTION]... ARCHIVE [GLOB]... [-x GLOB...]", "List or extract a zip archive", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-l", "list the members"),
        ("-v", "list them with their packed sizes and sums"),
        ("-Z", "with -1, list only their names"),
        ("-1", "see -Z"),
        ("-t", "check them"),
        ("-p", "write their content to standard output"),
        ("-c", "as -p, with their names"),
        ("-d DIRECTORY", "extract them there"),
        ("-x", "leave out what the globs that follow match"),
        ("-o", "replace files without asking"),
        ("-n", "replace no file"),
        ("-u", "replace only older files"),
        ("-j", "extract without directories"),
        ("-C", "match globs with upper and lower case alike"),
        ("-P PASSWORD", "the password of an archive that has ZipCrypto"),
        ("-q", "print less; twice, less still"),
    ])
    .failure_status(10);

const STATUS_NO_ARCHIVE: u8 = 9;
const STATUS_NO_MATCH: u8 = 11;
const STATUS_BOMB: u8 = 12;

async fn give_up(cx: &Context, status: u8, message: String) -> Result {
    cx.warn(message).await;
    cx.set_status(status);
    Ok(())
}

async fn run(cx: &Context) -> Result {
    let (args, operands) = (&cx.args, operands_of(cx, None));
    let Some((given, patterns)) = operands.split_first() else { bail!("missing operand") };
    if args.has("Z") != args.has("1") {
        bail!("of zipinfo's forms there is only -Z1; -l and -v list more");
    }
    let open = |name: String| Some((File::open(&cx.path(&name), OpenOptions::READ).ok()?, name));
    let Some((file, name)) = ["", ".zip", ".ZIP"].into_iter().find_map(|suffix| open(format!("{given}{suffix}")))
    else {
        return give_up(cx, STATUS_NO_ARCHIVE, format!("cannot find or open {given}, {given}.zip or {given}.ZIP."))
            .await;
    };
    let quietness = args.flags.iter().filter(|given| given.name == "q").count();
    if quietness == 0 && !args.has("p") && !args.has("Z") {
        cx.out.push(format!("Archive:  {name}\n"));
    }
    let clock = Clock::new(cx)?;
    let read = |mut archive: Archive| Ok((Member::all(&mut archive, &clock)?, archive));
    let (members, mut archive) = match Storage::new(file).open().and_then(read) {
        Ok(opened) => opened,
        Err(error) => {
            return give_up(cx, STATUS_NO_ARCHIVE, format!("{name} is not a zip archive, or is cut short: {error}"))
                .await;
        }
    };
    let (chosen, unmatched) = choose(cx, &members, patterns).await;
    if args.has("Z") {
        for member in &chosen {
            cx.out.write(member.shown() + "\n").await?;
        }
    } else if args.has("l") || args.has("v") {
        listing::print(cx, &chosen, &clock, args.has("v"), quietness < 2).await?;
        cx.set_status(if chosen.is_empty() && !patterns.is_empty() { STATUS_NO_MATCH } else { 0 });
        return Ok(());
    } else if !matches!(archive.has_overlapping_files(), Ok(false)) {
        return give_up(cx, STATUS_BOMB, "invalid zip file with overlapped components (possible zip bomb)".into())
            .await;
    } else {
        Extractor::new(cx, &mut archive, quietness).run(&chosen).await?;
    }
    for pattern in unmatched {
        cx.write_error(format!("caution: filename not matched:  {pattern}\n")).await;
        cx.set_status(cx.status().max(STATUS_NO_MATCH));
    }
    match cx.status() {
        _ if !args.has("t") || quietness > 1 => Ok(()),
        0..STATUS_BAD_MEMBER => cx.out.write(format!("No errors detected in compressed data of {name}.\n")).await,
        _ => cx.out.write(format!("At least one error was detected in {name}.\n")).await,
    }
}

/// The members that the globs choose, and the globs that match none.
async fn choose<'a>(cx: &Context, members: &'a [Member], patterns: &'a [String]) -> (Vec<&'a Member>, Vec<&'a String>) {
    let ignore_case = cx.args.has("C");
    let excluded = Wildcards::new(operands_of(cx, Some("x")), ignore_case);
    let mut globs: Vec<_> =
        patterns.iter().map(|pattern| (pattern, Wildcards::new([pattern], ignore_case), false)).collect();
    let mut chosen = Vec::new();
    for member in members {
        sandkeep_runtime::spend(1 + globs.len()).await;
        let mut is_wanted = globs.is_empty();
        for (_, _, has_matched) in
            globs.iter_mut().filter(|(pattern, glob, _)| **pattern == member.name || glob.matches(&member.name))
        {
            (*has_matched, is_wanted) = (true, true);
        }
        chosen.extend((is_wanted && !excluded.matches(&member.name)).then_some(member));
    }
    (chosen, globs.into_iter().filter(|glob| !glob.2).map(|glob| glob.0).collect())
}

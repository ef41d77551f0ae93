//! `sort`. Each line's keys are encoded once, as bytes that compare in the wanted order.

mod encode;
mod key;
mod table;

use std::cmp::Ordering;

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Reader, Result, bail, choose};

use self::key::Keys;
use self::table::Table;
use crate::{lines, operands};

pub const SORT: Command =
    Command::new("sort", "[OPTION]... [FILE]...", "Sort lines", |cx| Box::pin(run(cx))).failure_status(2).flags(&[
        ("-b, --ignore-leading-blanks", "skip blanks before a key"),
        ("-d, --dictionary-order", "compare only blanks, letters and digits"),
        ("-f, --ignore-case", "take lower case as upper case"),
        ("-g, --general-numeric-sort", "compare as floating-point numbers"),
        ("-h, --human-numeric-sort", "compare as sizes such as 2K and 1G"),
        ("-i, --ignore-nonprinting", "compare only printable characters"),
        ("-M, --month-sort", "compare as JAN to DEC"),
        ("-n, --numeric-sort", "compare as decimal numbers"),
        ("-R, --random-sort", "shuffle, keeping equal keys together"),
        ("-r, --reverse", "reverse the order"),
        ("-V, --version-sort", "compare as version numbers"),
        ("--sort=WORD", "general-numeric, human-numeric, month, numeric, random or version"),
        ("-c", "check the order, and name the first line out of it"),
        ("-C", "check the order quietly"),
        ("--check[=HOW]", "diagnose-first, quiet or silent"),
        ("-k, --key=F[.C][OPTS][,F[.C][OPTS]]", "sort by this key"),
        ("-m, --merge", "merge files that are sorted"),
        ("-o, --output=FILE", "write to FILE, which may be an input"),
        ("-s, --stable", "keep lines with equal keys in their order"),
        ("-t, --field-separator=CHAR", "what separates fields"),
        ("-u, --unique", "print the first of the lines with equal keys"),
        ("-z, --zero-terminated", "lines end with NUL"),
        ("--files0-from=FILE", "read NUL-terminated file names from FILE"),
        ("-S, --buffer-size=SIZE", "ignored"),
        ("-T, --temporary-directory=DIR", "ignored"),
        ("--parallel=N", "ignored"),
        ("--batch-size=N", "ignored"),
    ]);

/// How lines with equal keys are ordered.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    AsGiven,
    Ascending,
    Descending,
}

impl Ties {
    fn compare(self, left: &[u8], right: &[u8]) -> Ordering {
        match self {
            Self::AsGiven => Ordering::Equal,
            Self::Ascending => left.cmp(right),
            Self::Descending => right.cmp(left),
        }
    }
}

fn open(cx: &Context, name: &BString) -> Result<Reader> {
    Ok(cx.open(name).map_err(|errno| format!("cannot read: {name}: {errno}"))?)
}

async fn run(cx: &Context) -> Result {
    let (keys, names, end) = (Keys::parse(&cx.args)?, operands::listed(cx).await?, lines::terminator(cx));
    let is_unique = cx.args.has("u");
    let ties = match () {
        () if !keys.is_empty() && (is_unique || cx.args.has("s")) => Ties::AsGiven,
        () if cx.args.has("r") => Ties::Descending,
        () => Ties::Ascending,
    };
    if cx.args.last_of(&["c", "C", "check"]).is_some() {
        return check(cx, &keys, ties, &names).await;
    }
    let (mut table, mut files) = (Table::new(ties), Vec::new());
    for name in &names {
        let (mut reader, first) = (open(cx, name)?, table.len());
        table.reserve(reader.stream().as_file().and_then(|file| file.stat().ok()).map_or(0, |file| file.size));
        while let Some(block) = reader.lines(end).await? {
            lines::split(block, end).for_each(|line| table.push(lines::trim(line, end), &keys));
        }
        files.push(first..table.len());
    }
    let order = if cx.args.has("m") { table.merge(files).await } else { table.sort().await };
    let (out, mut previous) = (operands::output(cx, cx.args.value("o"))?, None);
    for index in order {
        if is_unique && previous.replace(index).is_some_and(|previous| table.compare(previous, index).is_eq()) {
            continue;
        }
        out.push(table.line(index));
        out.write([end]).await?;
    }
    out.flush().await
}

async fn check(cx: &Context, keys: &Keys, ties: Ties, names: &[BString]) -> Result {
    let how = cx.args.value("check").map(|how| choose("--check", how, &["quiet", "silent", "diagnose-first"]));
    let is_quiet = how.transpose()?.is_some_and(|how| how != "diagnose-first") || cx.args.has("C");
    let name = match names {
        _ if cx.args.has("o") => bail!("options '-co' are incompatible"),
        [] => return Ok(()),
        [name] => name,
        [_, extra, ..] => bail!("extra operand '{extra}' not allowed with -c"),
    };
    let (mut reader, end) = (open(cx, name)?, lines::terminator(cx));
    let (mut previous, mut current) = <((Vec<u8>, Vec<u8>), (Vec<u8>, Vec<u8>))>::default();
    let mut number = 0u64;
    while lines::read_into(&mut reader, end, &mut current.1).await? {
        number += 1;
        current.0.clear();
        keys.encode(&current.1, &mut current.0);
        let order = previous.0.cmp(&current.0).then_with(|| ties.compare(&previous.1, &current.1));
        if number > 1 && (order.is_gt() || order.is_eq() && cx.args.has("u")) {
            if !is_quiet {
                cx.warn(format!("{name}:{number}: disorder: {}", current.1.as_bstr())).await;
            }
            cx.set_status(1);
            break;
        }
        std::mem::swap(&mut previous, &mut current);
    }
    Ok(())
}

//! `head` and `tail`.

use std::collections::VecDeque;

use bstr::{BStr, BString, ByteSlice};
use sandkeep_command::{CHUNK_BYTES, Command, Context, Flag, Reader, Result, Stream, Writer, bail};

use crate::{lines, operands};

const QUIET: Flag = ("-q, --quiet, --silent", "never print file names");
const VERBOSE: Flag = ("-v, --verbose", "always print file names");
const ZERO: Flag = ("-z, --zero-terminated", "lines end with NUL");

const HEAD_FLAGS: &[Flag] = &[
    ("-c, --bytes=[-]NUM", "print the first NUM bytes; with -, all but the last NUM"),
    ("-n, --lines=[-]NUM", "print the first NUM lines (10); with -, all but the last NUM"),
    ("-NUM", "same as -n NUM"),
    QUIET,
    VERBOSE,
    ZERO,
];

pub const HEAD: Command =
    Command::new("head", "[OPTION]... [FILE]...", "Print the start of files", |cx| Box::pin(run(cx, true)))
        .flags(HEAD_FLAGS)
        .rewriting(|words| modernize(words, b"-"));

const TAIL_FLAGS: &[Flag] = &[
    ("-c, --bytes=[+]NUM", "print the last NUM bytes; with +, all from byte NUM on"),
    ("-n, --lines=[+]NUM", "print the last NUM lines (10); with +, all from line NUM on"),
    ("-NUM", "same as -n NUM"),
    ("-f", "go on printing what is added to the files"),
    ("-F", "as -f, and go on with a file that takes the name of one"),
    ("--follow[=HOW]", "as -f, or as -F if HOW is name"),
    ("-s, --sleep-interval=SECONDS", "with -f, look this often (0.1)"),
    QUIET,
    VERBOSE,
    ZERO,
];

pub const TAIL: Command =
    Command::new("tail", "[OPTION]... [FILE]...", "Print the end of files", |cx| Box::pin(run(cx, false)))
        .flags(TAIL_FLAGS)
        .rewriting(|words| modernize(words, b"-+"));

/// What is counted: lines with this terminator, or else bytes.
#[derive(Clone, Copy)]
pub struct Unit(pub Option<u8>);

impl Unit {
    fn count(self, bytes: &[u8]) -> u64 {
        self.0.map_or(bytes.len(), |end| lines::count(bytes, end)) as u64
    }

    /// Takes up to `left` units from the start of `bytes`, and gives their length.
    pub fn take(self, bytes: &[u8], left: &mut u64) -> usize {
        let here = self.count(bytes);
        let wanted = *left;
        *left = wanted.saturating_sub(here);
        match self.0 {
            _ if wanted > here => bytes.len(),
            Some(end) if wanted > 0 => memchr::memchr_iter(end, bytes).nth(wanted as usize - 1).map_or(0, |at| at + 1),
            _ => wanted as usize,
        }
    }
}

/// Rewrites a first argument in an old form, such as `-5c` or `+5`, that begins with one of `signs`.
fn modernize(words: &mut [BString], signs: &[u8]) {
    if let Some([sign, rest @ ..]) = words.first().map(|word| word.as_slice())
        && signs.contains(sign)
        && let (digits @ [_, ..], [] | [b'c' | b'l']) = lines::span(rest, u8::is_ascii_digit)
    {
        let flag: &[u8] = if rest.ends_with(b"c") { b"-c" } else { b"-n" };
        words[0] = [flag, if *sign == b'+' { b"+" } else { b"" }, digits].concat().into();
    }
}

async fn run(cx: &Context, is_head: bool) -> Result {
    let args = &cx.args;
    let names = args.operands_or_stdin();
    let given = args.last_of(&["c", "n", "NUM"]);
    let text = given.and_then(|given| given.value.as_ref()).map_or(b"10".as_bstr(), |text| text.as_bstr());
    let unit = Unit(given.is_none_or(|given| given.name != "c").then_some(if args.has("z") { 0 } else { b'\n' }));
    let Some(count) = operands::size(if matches!(text.first(), Some(b'+' | b'-')) { &text[1..] } else { text }) else {
        bail!("invalid number of {}: '{text}'", if unit.0.is_some() { "lines" } else { "bytes" })
    };
    let is_named = args.last_of(&["q", "v"]).map_or(names.len() > 1, |given| given.name == "v");
    let (mut headings, mut followed) = (Headings { is_named, last: None }, Vec::new());
    for (index, name) in names.into_iter().enumerate() {
        let mut reader = match cx.open(name) {
            Ok(reader) => reader,
            Err(errno) => {
                cx.fail(format!("cannot open '{name}' for reading: {errno}")).await;
                continue;
            }
        };
        headings.show(cx, index, name);
        match (is_head, text.first()) {
            (true, Some(b'-')) => _ = hold_back(&mut reader, unit, count, Some(&cx.out)).await?,
            (true, _) => pass(&mut reader, unit, count, Some(&cx.out)).await?,
            (false, Some(b'+')) => {
                pass(&mut reader, unit, count.saturating_sub(1), None).await?;
                pass(&mut reader, Unit(None), u64::MAX, Some(&cx.out)).await?;
            }
            (false, _) => {
                if name != "-" && cx.process.device(&cx.path(name)).is_none() {
                    skip_to_near_end(reader.stream(), unit, count).await?;
                }
                for chunk in hold_back(&mut reader, unit, count, None).await? {
                    cx.out.write(chunk.0).await?;
                }
            }
        }
        if !is_head
            && args.last_of(&["f", "F", "follow"]).is_some()
            && name != "-"
            && reader.stream().as_file().is_some()
        {
            followed.push((index, name.to_owned(), reader));
        }
    }
    if followed.is_empty() { Ok(()) } else { follow(cx, followed, headings).await }
}

struct Headings {
    is_named: bool,
    last: Option<usize>,
}

impl Headings {
    fn show(&mut self, cx: &Context, index: usize, name: &BStr) {
        let last = self.last.replace(index);
        if self.is_named && last != self.last {
            let name = if name == "-" { b"standard input".as_bstr() } else { name };
            cx.out.push(format!("{}==> {name} <==\n", if last.is_some() { "\n" } else { "" }));
        }
    }
}

/// Reads `left` units and no more, and copies them to `out`.
pub async fn pass(reader: &mut Reader, unit: Unit, mut left: u64, out: Option<&Writer>) -> Result {
    while left > 0 && !reader.is_at_end().await? {
        let bytes = reader.consume(unit.take(reader.buffered(), &mut left));
        if let Some(out) = out {
            out.write(bytes).await?;
        }
    }
    Ok(())
}

/// Moves a file that has just been opened to a place from which more than `count` units are left, if it has one.
async fn skip_to_near_end(stream: &Stream, unit: Unit, count: u64) -> Result {
    let Some(file) = stream.as_file() else { return Ok(()) };
    let (mut start, mut seen, mut chunk) = (file.stat()?.size, 0, Vec::new());
    while let Some(earlier) = start.checked_sub(CHUNK_BYTES as u64) {
        chunk.resize(CHUNK_BYTES, 0);
        let length = file.read_at(earlier, &mut chunk)?;
        (start, seen) = (earlier, seen + unit.count(&chunk[..length]));
        sandkeep_runtime::spend(length / 256).await;
        if seen > count {
            stream.skip(start).await?;
            break;
        }
    }
    Ok(())
}

/// Gives the last `count` units, in chunks with their counts, and copies what comes before them to `out`.
async fn hold_back(
    reader: &mut Reader,
    unit: Unit,
    count: u64,
    out: Option<&Writer>,
) -> Result<VecDeque<(Vec<u8>, u64)>> {
    let (mut held, mut total, mut is_at_end) = (VecDeque::<(Vec<u8>, u64)>::new(), 0, false);
    while !is_at_end {
        if let Some(chunk) = reader.chunk().await? {
            held.push_back((chunk.to_vec(), unit.count(chunk)));
            total += held.back().map_or(0, |chunk| chunk.1);
        } else {
            is_at_end = true;
            if let Some((_, units)) =
                held.back_mut().filter(|last| unit.0.is_some() && last.0.last() != unit.0.as_ref())
            {
                *units += 1;
                total += 1;
            }
        }
        while let Some((chunk, units)) = held.pop_front_if(|first| total - first.1 > count) {
            total -= units;
            if let Some(out) = out {
                out.write(chunk).await?;
            }
        }
    }
    let mut extra = total.saturating_sub(count);
    for (chunk, _) in &mut held {
        let length = unit.take(chunk, &mut extra);
        let before = chunk.drain(..length);
        if let Some(out) = out {
            out.write(before).await?;
        }
    }
    Ok(held)
}

async fn follow(cx: &Context, mut files: Vec<(usize, BString, Reader)>, mut headings: Headings) -> Result {
    let seconds = cx.args.number::<f64>("s", "number of seconds")?.unwrap_or(0.1);
    let follows_names = cx.args.has("F") || cx.args.value("follow").is_some_and(|how| how == "name");
    loop {
        cx.out.flush().await?;
        sandkeep_runtime::sleep((seconds * 1000.0).max(1.0) as u64).await;
        for (index, name, reader) in &mut files {
            if reader.stream().rewind_if_cut() {
                cx.warn(format!("{name}: file truncated")).await;
            }
            loop {
                while let Some(chunk) = reader.chunk().await? {
                    headings.show(cx, *index, name.as_bstr());
                    cx.out.write(chunk).await?;
                }
                let Some(new) = follows_names.then(|| replacement(cx, name, reader)).flatten() else { break };
                cx.warn(format!("'{name}' has been replaced;  following new file")).await;
                *reader = new;
            }
        }
    }
}

/// The file that now has `name`, if that is no longer the one being read.
fn replacement(cx: &Context, name: &BString, old: &Reader) -> Option<Reader> {
    let new = cx.open(name).ok()?;
    let is_file = new.stream().as_file().is_some_and(|file| file.stat().is_ok());
    (is_file && !new.stream().is_same_file(old.stream())).then_some(new)
}

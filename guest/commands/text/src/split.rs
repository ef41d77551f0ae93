//! `split`.

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Reader, Result, Stream, Writer, bail};

use crate::ends::{Unit, pass};
use crate::{lines, operands};

pub const SPLIT: Command =
    Command::new("split", "[OPTION]... [FILE [PREFIX]]", "Cut a file into pieces named xaa, xab and so on", |cx| {
        Box::pin(run(cx))
    })
    .flags(&[
        ("-l, -NUM, --lines=NUM", "NUM lines in each (1000)"),
        ("-b, --bytes=SIZE", "SIZE bytes in each"),
        ("-C, --line-bytes=SIZE", "as many whole lines as fit in SIZE bytes"),
        ("-n, --number=CHUNKS", "N pieces; l/N keeps lines whole; r/N deals them out; K/N prints the Kth"),
        ("-a, --suffix-length=NUM", "the length of the suffixes (2)"),
        ("--additional-suffix=TEXT", "what follows the suffixes"),
        ("-d", "use decimal suffixes"),
        ("--numeric-suffixes[=FROM]", "use decimal suffixes, from FROM on"),
        ("-x", "use hexadecimal suffixes"),
        ("--hex-suffixes[=FROM]", "use hexadecimal suffixes, from FROM on"),
        ("-e, --elide-empty-files", "with -n, make no empty files"),
        ("--filter=COMMAND", "pipe each piece to COMMAND, with its name in $FILE"),
        ("-t, --separator=CHAR", "what ends a line"),
        ("-u, --unbuffered", "ignored"),
        ("--verbose", "name each file"),
    ]);

const LONGEST_NAME: usize = 255;

struct Pieces<'a> {
    cx: &'a Context,
    input: Stream,
    alphabet: &'static [u8],
    prefix: Vec<u8>,
    /// The next suffix, as indexes into the alphabet. It is empty once they are used up.
    digits: Vec<usize>,
    /// Whether suffixes grow longer instead of running out: after `yz` comes `zaaa`.
    widens: bool,
    /// With `--filter`, the piece being collected, and its name.
    filtered: Option<(Stream, BString)>,
    writer: Writer,
}

impl<'a> Pieces<'a> {
    fn new(cx: &'a Context, input: &Reader, count: Option<u64>) -> Result<Self> {
        let style = cx.args.last_of(&["d", "numeric-suffixes", "x", "hex-suffixes"]);
        let alphabet: &[u8] = match style.map(|given| given.name) {
            None => b"abcdefghijklmnopqrstuvwxyz",
            Some("d" | "numeric-suffixes") => b"0123456789",
            Some(_) => b"0123456789abcdef",
        };
        let (from, given) = (
            style.and_then(|given| given.value.as_ref()),
            operands::count(cx, "a", "suffix length", 0)?.filter(|length| *length > 0),
        );
        let needed = count.map_or(0, |count| (count - 1).max(1).ilog(alphabet.len() as u64) as usize + 1);
        let length = given.unwrap_or(needed.max(2)).min(LONGEST_NAME);
        if length < needed {
            bail!("the suffix length needs to be at least {needed}");
        }
        let start = from.map_or(&b""[..], |from| lines::span(from, |digit| *digit == b'0').1);
        let mut digits = vec![
            0;
            length
                .checked_sub(start.len())
                .ok_or("numerical suffix start value is too large for the suffix length")?
        ];
        for &digit in start {
            digits.push(alphabet.find_byte(digit).ok_or("invalid start value for numerical suffix")?);
        }
        let prefix = cx.args.operands.get(1).map_or(b"x".to_vec(), |prefix| prefix.to_vec());
        let widens = given.is_none() && from.is_none() && count.is_none();
        Ok(Self {
            cx,
            input: input.stream().clone(),
            alphabet,
            prefix,
            digits,
            widens,
            filtered: None,
            writer: Writer::new(Stream::null()),
        })
    }

    fn next_name(&mut self) -> Result<BString> {
        let last = self.alphabet.len() - 1;
        if *self.digits.first().ok_or("output file suffixes exhausted")? == last && self.widens {
            self.prefix.push(self.alphabet[last]);
            self.digits = vec![0; self.digits.len() + 1];
        }
        let suffix: Vec<_> = self.digits.iter().map(|&digit| self.alphabet[digit]).collect();
        match self.digits.iter().rposition(|&digit| digit < last) {
            Some(place) => {
                self.digits[place] += 1;
                self.digits[place + 1..].fill(0);
            }
            None => self.digits.clear(),
        }
        Ok([&self.prefix[..], &suffix, self.cx.args.value("additional-suffix").map_or(&b""[..], |text| text)]
            .concat()
            .into())
    }

    /// Ends the last piece and starts another.
    async fn start(&mut self) -> Result<&Writer> {
        self.finish().await?;
        let (cx, name) = (self.cx, self.next_name()?);
        if cx.args.has("verbose") {
            cx.out
                .write(if cx.args.has("filter") {
                    format!("executing with FILE={name}\n")
                } else {
                    format!("creating file '{name}'\n")
                })
                .await?;
        }
        self.writer = if cx.args.has("filter") {
            Writer::new(self.filtered.insert((Stream::capture(), name)).0.clone())
        } else if cx.open(&name).is_ok_and(|piece| piece.stream().is_same_file(&self.input)) {
            bail!("'{name}' would overwrite input; aborting")
        } else {
            operands::output(cx, Some(name.as_bstr()))?
        };
        Ok(&self.writer)
    }

    async fn finish(&mut self) -> Result {
        self.writer.flush().await?;
        let Some(((piece, name), command)) = self.filtered.take().zip(self.cx.args.value("filter")) else {
            return Ok(());
        };
        self.cx.out.flush().await?;
        let mut process = self.cx.process.clone();
        process.descriptors.set(0, Stream::from_bytes(piece.take_captured()));
        std::rc::Rc::make_mut(&mut process.env).insert("FILE".into(), name.clone());
        match process.shell(command).await {
            0 => Ok(()),
            status => bail!("with FILE={name}, exit {status} from command: {command}"),
        }
    }
}

async fn run(cx: &Context) -> Result {
    cx.args.counted_operands(0, 2)?;
    let end = operands::separator(&cx.args, None)?.unwrap_or(b'\n');
    let (way, text) = match ["l", "b", "C", "n"]
        .into_iter()
        .filter_map(|flag| Some((flag, cx.args.value(flag)?)))
        .collect::<Vec<_>>()[..]
    {
        [] => ("l", b"1000".as_bstr()),
        [way] => way,
        _ => bail!("cannot split in more than one way"),
    };
    let mut reader = lines::open(cx, cx.args.operands_or_stdin()[0])?;
    if way == "n" {
        return split_evenly(cx, reader, text, end).await;
    }
    let Some(size @ 1..) = operands::size(text) else {
        bail!("invalid number of {}: '{text}'", if way == "l" { "lines" } else { "bytes" })
    };
    let mut pieces = Pieces::new(cx, &reader, None)?;
    while !reader.is_at_end().await? {
        let length = if way == "C" { whole_lines(&mut reader, size, end).await? } else { size };
        pass(&mut reader, Unit((way == "l").then_some(end)), length, Some(pieces.start().await?)).await?;
    }
    pieces.finish().await
}

/// The length of the lines that fit in `size` bytes, or `size` if none does.
async fn whole_lines(reader: &mut Reader, size: u64, end: u8) -> Result<u64> {
    while (reader.buffered().len() as u64) < size {
        if !reader.read_more().await? {
            return Ok(size);
        }
    }
    Ok(memchr::memrchr(end, &reader.buffered()[..size as usize]).map_or(size, |index| index as u64 + 1))
}

async fn split_evenly(cx: &Context, mut reader: Reader, chunks: &[u8], end: u8) -> Result {
    let (kind, numbers) =
        if let [kind @ (b'l' | b'r'), b'/', rest @ ..] = chunks { (*kind, rest) } else { (0, chunks) };
    let (only, count) = match operands::leading_number(numbers) {
        Some((count @ 1.., b"")) => (None, count),
        Some((only @ 1.., [b'/', rest @ ..]))
            if let Some((count, b"")) = operands::leading_number(rest)
                && only <= count =>
        {
            (Some(only - 1), count)
        }
        _ => bail!("invalid number of chunks: '{}'", chunks.as_bstr()),
    };
    let text = &reader.read_to_end().await?;
    let (mut pieces, size, mut start) = (Pieces::new(cx, &reader, Some(count as u64))?, (text.len() / count).max(1), 0);
    let dealt: Vec<_> = if kind == b'r' { lines::split(text, end).collect() } else { Vec::new() };
    for index in 0..count {
        sandkeep_runtime::tick().await;
        let mut stop = if index + 1 == count { text.len() } else { (size * (index + 1)).min(text.len()) };
        if kind == b'l' && stop > start {
            stop = text[stop - 1..].find_byte(end).map_or(text.len(), |length| stop + length);
        }
        stop = stop.max(start);
        let range = std::mem::replace(&mut start, stop)..stop;
        let parts: Vec<_> =
            if kind == b'r' { dealt.iter().skip(index).step_by(count).copied().collect() } else { vec![&text[range]] };
        let writer = match only {
            Some(only) if only == index => &cx.out,
            None if !cx.args.has("e") || parts.iter().any(|part| !part.is_empty()) => pieces.start().await?,
            _ => continue,
        };
        for part in parts {
            writer.write(part).await?;
        }
    }
    pieces.finish().await
}

//! `xargs`.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;

use bstr::{BString, ByteSlice};
use sandkeep_command::{Command, Context, Reader, Result, Stream, Syntax, bail};
use sandkeep_runtime::{Task, spawn};

use crate::escapes::{self, Dialect};
use crate::quoting;

/// How long a command line grows, unless `-s` says otherwise.
const LINE_BYTES: usize = 128 * 1024;

/// How many commands run at once, however high `-P` is.
const MAX_PARALLEL: usize = 1024;

pub const XARGS: Command = Command::new(
    "xargs",
    "[OPTION]... [COMMAND [ARGUMENT]...]",
    "Run a command with arguments read from standard input",
    |cx| Box::pin(run(cx)),
)
.flags(&[
    ("-0, --null", "items end with NUL, and quotes are ordinary"),
    ("-a, --arg-file=FILE", "read the items from FILE"),
    ("-d, --delimiter=CHARACTER", "items end with CHARACTER, and quotes are ordinary"),
    ("-E END", "stop at the item END"),
    ("-e, --eof[=END]", "the same as -E"),
    ("-I TEXT", "run once a line, with the line in place of TEXT"),
    ("-i, --replace[=TEXT]", "the same as -I; TEXT is {} unless given"),
    ("-L LINES", "at most LINES lines a command"),
    ("-l, --max-lines[=LINES]", "the same as -L; LINES is 1 unless given"),
    ("-n, --max-args=COUNT", "at most COUNT items a command"),
    ("-P, --max-procs=COUNT", "run COUNT commands at once; 0 is as many as possible"),
    ("-r, --no-run-if-empty", "run nothing if there are no items"),
    ("-s, --max-chars=BYTES", "at most BYTES bytes a command line"),
    ("-t, --verbose", "print each command on standard error"),
    ("-x, --exit", "fail if a command line would pass -s"),
])
.syntax(Syntax::FlagsFirst);

/// The input, as items.
struct Items {
    reader: Reader,
    delimiter: Option<u8>,
    /// Whether blanks inside a line are ordinary.
    whole_lines: bool,
    end: Option<BString>,
    is_done: bool,
}

impl Items {
    /// The items of the next line, which goes on if it ends in a blank; `None` at the end.
    async fn next_line(&mut self) -> Result<Option<Vec<BString>>> {
        if let Some(delimiter) = self.delimiter {
            let line = self.reader.line(delimiter).await?;
            return Ok(line.map(|line| vec![line.strip_suffix(&[delimiter]).unwrap_or(line).into()]));
        }
        let (mut items, mut item) = (Vec::new(), None::<BString>);
        while !self.is_done {
            let Some(line) = self.reader.line(b'\n').await? else { break };
            let mut bytes = line.iter().copied();
            while let Some(byte) = bytes.next() {
                match byte {
                    b' ' | b'\t' if self.whole_lines && item.is_some() => item.get_or_insert_default().push(byte),
                    b' ' | b'\t' | b'\n' => items.extend(item.take()),
                    b'\\' => item.get_or_insert_default().extend(bytes.next()),
                    b'\'' | b'"' if !bytes.clone().any(|next| next == byte) => {
                        let kind = if byte == b'"' { "double" } else { "single" };
                        bail!(
                            "unmatched {kind} quote; by default quotes are special to xargs unless you use the -0 option"
                        );
                    }
                    b'\'' | b'"' => {
                        item.get_or_insert_default().extend(bytes.by_ref().take_while(|next| *next != byte))
                    }
                    _ => item.get_or_insert_default().push(byte),
                }
            }
            let goes_on = !self.whole_lines && (line.ends_with(b" \n") || line.ends_with(b"\t\n"));
            if item.is_none() && !items.is_empty() && !goes_on {
                break;
            }
        }
        items.extend(item);
        if let Some(index) = items.iter().position(|item| Some(item) == self.end.as_ref()) {
            items.truncate(index);
            self.is_done = true;
        }
        Ok((!items.is_empty()).then_some(items))
    }
}

/// The commands that are running.
struct Pool<'a> {
    cx: &'a Context,
    size: usize,
    running: Vec<Task<u8>>,
    any_started: bool,
    /// Whether a command has ended in a way that stops all that have not started.
    has_stopped: bool,
}

impl Pool<'_> {
    /// Waits until at most `most` commands are running.
    async fn drain(&mut self, most: usize) {
        while self.running.len() > most {
            let (index, status) = poll_fn(|context| {
                let mut polled = self.running.iter_mut().map(|task| Pin::new(task).poll(context)).enumerate();
                polled
                    .find(|(_, poll)| poll.is_ready())
                    .map_or(Poll::Pending, |(index, poll)| poll.map(|status| (index, status)))
            })
            .await;
            drop(self.running.remove(index));
            let own_status = match status {
                0 => continue,
                126 | 127 => status,
                141 => 125,
                255 => 124,
                _ => 123,
            };
            if status == 255 {
                self.cx.warn("a command exited with status 255; aborting").await;
            }
            if !self.has_stopped {
                self.cx.set_status(own_status);
            }
            self.has_stopped |= own_status != 123;
        }
    }

    async fn start(&mut self, argv: Vec<BString>) {
        self.drain(self.size - 1).await;
        if self.has_stopped {
            return;
        }
        if self.cx.args.has("t") {
            let words: Vec<_> = argv.iter().map(|word| quoting::as_needed(word)).collect();
            self.cx.write_error(words.join(" ") + "\n").await;
        }
        let mut process = self.cx.process.clone();
        if !self.cx.args.has("a") {
            process.descriptors.set(0, Stream::null());
        }
        self.any_started = true;
        self.running.push(spawn(process.launch(argv)));
    }
}

async fn run(cx: &Context) -> Result {
    let size = cx.args.number::<usize>("P", "number for -P")?.unwrap_or(1);
    let size = if size == 0 { MAX_PARALLEL } else { size.min(MAX_PARALLEL) };
    let mut pool = Pool { cx, size, running: Vec::new(), any_started: false, has_stopped: false };
    let result = feed(cx, &mut pool).await;
    pool.drain(0).await;
    result
}

async fn feed(cx: &Context, pool: &mut Pool<'_>) -> Result {
    let args = &cx.args;
    let (mut most_items, mut most_lines, mut placeholder) = (usize::MAX, usize::MAX, None);
    for given in &args.flags {
        let count = || match given.value.as_ref().map_or(Ok(1), |text| text.to_str_lossy().parse()) {
            Ok(count @ 1..) => Ok(count),
            _ => Err(format!("the value for -{} should be a number, at least 1", given.name)),
        };
        (most_items, most_lines, placeholder) = match given.name {
            "n" if placeholder.is_some() && count()? == 1 => continue,
            "n" => (count()?, usize::MAX, None),
            "L" | "l" => (usize::MAX, count()?, None),
            "I" | "i" => (usize::MAX, usize::MAX, Some(given.value.clone().unwrap_or_else(|| "{}".into()))),
            _ => continue,
        };
    }
    let delimiter = match args.last_of(&["0", "d"]).map(|given| given.value.as_ref()) {
        Some(Some(text)) => {
            let mut decoded = Vec::new();
            escapes::decode(text, Dialect::Format, &mut decoded);
            let [delimiter] = decoded[..] else { bail!("invalid input delimiter '{text}': it must be one character") };
            Some(delimiter)
        }
        other => other.map(|_| 0),
    };
    let file = args.value("a").unwrap_or(b"-".as_bstr());
    let reader = cx.open(file).map_err(|errno| format!("{file}: {errno}"))?;
    let end = args.last_of(&["E", "e"]).and_then(|given| given.value.clone()).filter(|end| !end.is_empty());
    let mut items = Items { reader, delimiter, whole_lines: placeholder.is_some(), end, is_done: false };
    let command = if args.operands.is_empty() { vec!["echo".into()] } else { args.operands.clone() };
    let command_bytes: usize = command.iter().map(|word| word.len() + 1).sum();
    let room =
        args.number::<usize>("s", "number for -s")?.map_or(LINE_BYTES, |most| most.saturating_sub(command_bytes));
    let (mut batch, mut bytes, mut lines) = (Vec::new(), 0, 0);
    let with = |batch: &mut Vec<BString>| command.iter().cloned().chain(batch.drain(..)).collect();
    while let Some(line) = items.next_line().await?.filter(|_| !pool.has_stopped) {
        for item in line {
            sandkeep_runtime::tick().await;
            if let Some(placeholder) = &placeholder {
                let arguments = command[1..].iter().map(|word| word.replace(placeholder, &item).into());
                pool.start(std::iter::once(command[0].clone()).chain(arguments).collect()).await;
                continue;
            }
            if args.has("s") && item.len() >= room
                || (args.has("x") && most_items != usize::MAX && bytes + item.len() >= room)
            {
                bail!("argument line too long");
            }
            if bytes + item.len() >= room && !batch.is_empty() {
                pool.start(with(&mut batch)).await;
                bytes = 0;
            }
            bytes += item.len() + 1;
            batch.push(item);
            if batch.len() == most_items {
                pool.start(with(&mut batch)).await;
                bytes = 0;
            }
        }
        lines += 1;
        if lines == most_lines {
            pool.start(with(&mut batch)).await;
            (bytes, lines) = (0, 0);
        }
    }
    if !batch.is_empty() || !(pool.any_started || args.has("r") || placeholder.is_some()) {
        pool.start(with(&mut batch)).await;
    }
    Ok(())
}

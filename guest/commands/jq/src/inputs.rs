//! The input files, read as one text and handed out a value at a time.

use std::collections::VecDeque;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use bstr::BString;
use sandkeep_command::{Error, Process, Reader, Stream, Writer};
use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::OpenOptions;

use crate::json::JsonReader;
use crate::options::Options;
use crate::value::Value;

/// A value, or why the text is not JSON.
pub type Input = Result<Value, String>;

/// Splits text into lines, for `-R`.
#[derive(Default)]
struct LineReader {
    buffer: Vec<u8>,
    start: usize,
    searched: usize,
    lines: usize,
}

impl LineReader {
    fn feed(&mut self, chunk: &[u8]) {
        self.buffer.drain(..self.start);
        self.searched -= std::mem::take(&mut self.start);
        self.buffer.extend_from_slice(chunk);
    }

    fn next_line(&mut self) -> Option<Value> {
        let found = memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|length| self.searched + length);
        self.searched = found.map_or(self.buffer.len(), |end| end + 1);
        let line = self.buffer[self.start..found?].into();
        self.start = self.searched;
        self.lines += 1;
        Some(line)
    }

    fn take_rest(&mut self) -> Value {
        let rest = self.buffer[self.start..].into();
        *self = Self { lines: self.lines, ..Self::default() };
        rest
    }
}

/// The inputs of a run of jq.
pub struct Inputs {
    process: Process,
    out: Writer,
    /// The files that are still to be read, and the content of those that have been drained.
    waiting: VecDeque<(BString, Option<Stream>)>,
    reader: Option<Reader>,
    /// The name of the file that was opened last.
    name: Option<Value>,
    /// The line breaks in the files before it.
    earlier_lines: usize,
    is_raw: bool,
    must_slurp: bool,
    is_finished: bool,
    json: JsonReader,
    lines: LineReader,
    /// Messages about files that could not be read, for standard error.
    pub complaints: String,
    /// Whether there has been such a file.
    pub has_failed: bool,
}

impl Inputs {
    /// The inputs that a command line asks for. `out` is flushed before each wait.
    pub fn new(options: &Options, process: Process, out: Writer) -> Self {
        let mut waiting: VecDeque<_> = options.files.iter().map(|name| (name.clone(), None)).collect();
        if waiting.is_empty() {
            waiting.push_back(("-".into(), None));
        }
        Self {
            process,
            out,
            waiting,
            reader: None,
            name: None,
            earlier_lines: 0,
            is_raw: options.raw_input,
            must_slurp: options.slurp,
            is_finished: false,
            json: JsonReader::new(options.dialect),
            lines: LineReader::default(),
            complaints: String::new(),
            has_failed: false,
        }
    }

    /// No inputs, for `yq`, which reads its own.
    pub fn none(process: Process, out: Writer) -> Self {
        Self { waiting: VecDeque::new(), ..Self::new(&Options::default(), process, out) }
    }

    /// Sets what `input_filename` gives.
    pub fn set_file_name(&mut self, name: &str) {
        self.name = Some(name.into());
    }

    /// `input_filename`
    pub fn file_name(&self) -> Value {
        self.name.clone().unwrap_or_default()
    }

    /// `input_line_number`
    pub fn line_number(&mut self) -> usize {
        if self.is_raw { self.lines.lines } else { self.json.lines_read() }.saturating_sub(self.earlier_lines)
    }

    /// Where the last input was, for messages.
    pub fn place(&mut self) -> String {
        self.name.clone().map_or("<unknown>".into(), |name| format!("{}:{}", &*name.to_text(), self.line_number()))
    }

    fn open(process: &Process, name: &[u8]) -> Result<Stream, Errno> {
        if name == b"-" { Ok(process.descriptors.get(0)) } else { process.open(name, OpenOptions::READ) }
    }

    /// Reads the inputs that are pipes to their ends, so that [`Inputs::next_without_waiting`] can be used.
    pub async fn drain_pipes(&mut self) -> sandkeep_command::Result {
        for (name, content) in &mut self.waiting {
            if let Some(pipe) = Self::open(&self.process, name).ok().filter(Stream::is_pipe) {
                *content = Some(Stream::from_bytes(Reader::new(pipe).read_to_end().await?));
            }
        }
        Ok(())
    }

    /// The next input, for a filter, which cannot wait. Reading a file only ever pauses to give other tasks a turn.
    pub fn next_without_waiting(&mut self) -> Option<Input> {
        let mut next = pin!(self.next());
        while !sandkeep_runtime::is_stopping() {
            if let Poll::Ready(input) = next.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                return input;
            }
        }
        None
    }

    /// The next input.
    pub async fn next(&mut self) -> Option<Input> {
        if !std::mem::take(&mut self.must_slurp) {
            return self.next_value().await;
        }
        if self.is_raw {
            while self.read_more().await {}
            return Some(Ok(self.lines.take_rest()));
        }
        let mut values = Vec::new();
        while let Some(input) = self.next_value().await {
            match input {
                Ok(value) => values.push(value),
                Err(message) => return Some(Err(message)),
            }
        }
        Some(Ok(values.into()))
    }

    async fn next_value(&mut self) -> Option<Input> {
        loop {
            let input = if self.is_raw { self.lines.next_line().map(Ok) } else { self.json.next() };
            if input.is_some() {
                return input;
            }
            if self.is_finished {
                return Some(self.lines.take_rest()).filter(|rest| rest.as_str() != Some("")).map(Ok);
            }
            self.read_more().await;
        }
    }

    /// Passes on the next chunk, and says whether there was one.
    async fn read_more(&mut self) -> bool {
        loop {
            let Some(reader) = &mut self.reader else {
                let Some((name, content)) = self.waiting.pop_front() else {
                    self.is_finished = true;
                    self.json.finish();
                    return false;
                };
                self.start_file(&name, content);
                continue;
            };
            match reader.chunk().await {
                Ok(Some(chunk)) if self.is_raw => self.lines.feed(chunk),
                Ok(Some(chunk)) => self.json.feed(chunk.to_vec()),
                ended => {
                    match ended {
                        // This comes from the flush before a wait. The writer gives it again at the command's end.
                        Err(Error::Io(Errno::BrokenPipe)) => {
                            (self.json, self.lines) = Default::default();
                            self.waiting.clear();
                        }
                        Err(Error::Io(errno)) => self.complain(&errno.to_string()),
                        _ => {}
                    }
                    self.reader = None;
                    continue;
                }
            }
            return true;
        }
    }

    fn start_file(&mut self, name: &BString, content: Option<Stream>) {
        match content.map_or_else(|| Self::open(&self.process, name), Ok) {
            Ok(stream) => {
                self.reader = Some(Reader::new(stream).flushing(&self.out));
                self.name = Some(if name == "-" { "<stdin>".into() } else { name.as_slice().into() });
                self.earlier_lines = if self.is_raw { self.lines.lines } else { self.json.lines_fed() };
            }
            Err(errno) => self.complain(&format!("Could not open file {name}: {errno}")),
        }
    }

    fn complain(&mut self, message: &str) {
        self.complaints.extend(["jq: error: ", message, "\n"]);
        self.has_failed = true;
    }
}

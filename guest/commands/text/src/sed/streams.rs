//! Where `sed` reads and writes.

use bstr::{BStr, BString};
use sandkeep_command::{Context, Reader, Result, Stream, Writer};
use sandkeep_runtime::Errno;

use crate::lines;

/// The pattern space or the hold space.
#[derive(Clone, Default)]
pub struct Space {
    pub text: Vec<u8>,
    pub lacks_terminator: bool,
}

/// Files read as one.
pub struct Input<'a> {
    cx: &'a Context,
    /// The files not yet opened, the next one last.
    pending: Vec<BString>,
    reader: Reader,
    /// The name of a file that has been opened to look ahead.
    opened: Option<BString>,
    pub name: BString,
    pub number: u64,
}

impl<'a> Input<'a> {
    pub fn new(cx: &'a Context, names: &[&BStr]) -> Self {
        let pending = names.iter().rev().map(|&name| name.into()).collect();
        Self { cx, pending, reader: Reader::new(Stream::null()), opened: None, name: "-".into(), number: 0 }
    }

    #[inline]
    pub async fn is_at_end(&mut self) -> Result<bool> {
        if self.reader.buffered().is_empty() { Box::pin(self.refill()).await } else { Ok(false) }
    }

    async fn refill(&mut self) -> Result<bool> {
        while self.reader.is_at_end().await? {
            let Some(name) = self.pending.pop() else { return Ok(true) };
            match self.cx.open(&name) {
                Ok(reader) => (self.reader, self.opened) = (reader, Some(name)),
                Err(errno) => {
                    let is_directory = errno == Errno::IsDirectory;
                    self.cx
                        .warn(format!("{} {name}: {errno}", if is_directory { "read error on" } else { "can't read" }))
                        .await;
                    self.cx.set_status(if is_directory { super::FATAL } else { super::BAD_INPUT });
                }
            }
        }
        Ok(false)
    }

    /// Adds the next line to `space`. The input must not be at its end.
    #[inline]
    pub async fn append_line(&mut self, end: u8, space: &mut Space) -> Result {
        if let Some(name) = self.opened.take() {
            self.name = name;
        }
        let line = match memchr::memchr(end, self.reader.buffered()) {
            Some(index) => self.reader.consume(index + 1),
            None => self.reader.line(end).await?.unwrap_or_default(),
        };
        space.text.extend_from_slice(lines::trim(line, end));
        space.lacks_terminator = line.last() != Some(&end);
        self.number += 1;
        Ok(())
    }
}

/// A terminator that the input lacked is written only if more follows.
pub struct Output {
    pub writer: Writer,
    end: u8,
    owes_terminator: bool,
}

impl Output {
    pub fn new(writer: Writer, end: u8) -> Self {
        Self { writer, end, owes_terminator: false }
    }

    #[inline]
    pub fn raw(&mut self, text: &[u8]) {
        let mut out = self.writer.buffer();
        if std::mem::take(&mut self.owes_terminator) {
            out.push(self.end);
        }
        out.extend_from_slice(text);
    }

    #[inline]
    pub fn line(&mut self, text: &[u8], lacks_terminator: bool) {
        self.raw(text);
        self.owes_terminator = lacks_terminator;
        if !lacks_terminator {
            self.writer.buffer().push(self.end);
        }
    }

    #[inline]
    pub fn space(&mut self, space: &Space) {
        self.line(&space.text, space.lacks_terminator);
    }

    pub fn first_line(&mut self, space: &Space) {
        match memchr::memchr(self.end, &space.text) {
            Some(length) => self.line(&space.text[..length], false),
            None => self.space(space),
        }
    }
}

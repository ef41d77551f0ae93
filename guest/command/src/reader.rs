//! Buffered reading.

use crate::{Result, Stream, Writer};

/// Reads a stream by chunks, lines or blocks of lines. What it has not handed out goes back to the stream when it is
/// dropped, so `{ head -n 1; sort; }` sorts all the rest.
pub struct Reader {
    stream: Stream,
    buffer: Vec<u8>,
    start: usize,
    flush_first: Option<Writer>,
}

impl Reader {
    /// Reads `stream`.
    pub fn new(stream: Stream) -> Self {
        Self { stream, buffer: Vec::new(), start: 0, flush_first: None }
    }

    /// Flushes `writer` before each wait for a pipe, so that a pipeline passes on what it has.
    pub fn flushing(mut self, writer: &Writer) -> Self {
        self.flush_first = self.stream.is_pipe().then(|| writer.clone());
        self
    }

    /// The stream that is read.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// What has been read and not consumed.
    #[inline]
    pub fn buffered(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Hands out the first `length` buffered bytes.
    #[inline]
    pub fn consume(&mut self, length: usize) -> &[u8] {
        self.start += length;
        &self.buffer[self.start - length..self.start]
    }

    /// Adds a chunk to what is buffered, and says whether there was one.
    pub async fn read_more(&mut self) -> Result<bool> {
        if let Some(writer) = &self.flush_first {
            writer.flush().await?;
        }
        let chunk = self.stream.read().await?;
        let any = !chunk.is_empty();
        if self.buffered().is_empty() {
            self.buffer = chunk;
        } else {
            self.buffer.drain(..self.start);
            self.buffer.extend_from_slice(&chunk);
        }
        self.start = 0;
        Ok(any)
    }

    /// The next bytes, however many are at hand; `None` at the end.
    pub async fn chunk(&mut self) -> Result<Option<&[u8]>> {
        Ok(if self.is_at_end().await? { None } else { Some(self.consume(self.buffered().len())) })
    }

    /// Whether nothing more can be read. If not, something is buffered.
    pub async fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.buffered().is_empty() && !self.read_more().await?)
    }

    /// The next line with its `delimiter`, which the last may lack; `None` at the end.
    #[inline]
    pub async fn line(&mut self, delimiter: u8) -> Result<Option<&[u8]>> {
        self.through(|bytes| memchr::memchr(delimiter, bytes)).await
    }

    /// As many whole lines as are at hand, at least one. This is the fast way through a large input.
    pub async fn lines(&mut self, delimiter: u8) -> Result<Option<&[u8]>> {
        self.through(|bytes| memchr::memrchr(delimiter, bytes)).await
    }

    /// Hands out bytes through the one that `find` picks, or all at the end. No byte is searched twice.
    #[inline]
    async fn through(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> Result<Option<&[u8]>> {
        let mut searched = 0;
        loop {
            if let Some(index) = find(&self.buffered()[searched..]) {
                return Ok(Some(self.consume(searched + index + 1)));
            }
            searched = self.buffered().len();
            if !self.read_more().await? {
                return Ok((searched > 0).then(|| self.consume(searched)));
            }
        }
    }

    /// All that is left.
    pub async fn read_to_end(&mut self) -> Result<Vec<u8>> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        while self.read_more().await? {}
        Ok(std::mem::take(&mut self.buffer))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if !self.buffered().is_empty() {
            self.stream.unread(std::mem::take(&mut self.buffer), self.start);
        }
    }
}

//! An open file, pipe or device.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use sandkeep_runtime::fs::{APPEND, File};
use sandkeep_runtime::{Errno, spend};

use crate::pipe;

/// How much is read at once, and how much a pipe or a writer holds.
pub const CHUNK_BYTES: usize = 64 * 1024;

/// The first read of a file is small, so that a small file dirties few pages. A recording holds the length of each read
/// of a mounted file, so neither size can change without a new edition.
const FIRST_READ_BYTES: usize = 4096;

/// Moving this many bytes counts as one unit of work.
const BYTES_PER_UNIT: usize = 256;

enum Kind {
    Closed,
    Null,
    Endless(fn(&mut [u8])),
    File { file: File, offset: Cell<u64>, appending: bool },
    PipeReader(pipe::End),
    PipeWriter(pipe::End),
    Capture(RefCell<Vec<u8>>),
}

struct Shared {
    kind: Kind,
    /// Bytes that were read and not used, and where the unused part begins.
    unread: RefCell<(Vec<u8>, usize)>,
}

/// An open file, pipe or device. Clones share one position, and it closes when the last is dropped.
/// Every read and write counts as work, so a loop around one needs no tick of its own.
#[derive(Clone)]
pub struct Stream(Rc<Shared>);

impl Stream {
    fn new(kind: Kind) -> Self {
        Self(Rc::new(Shared { kind, unread: RefCell::default() }))
    }

    /// A stream that gives `EBADF`.
    pub fn closed() -> Self {
        Self::new(Kind::Closed)
    }

    /// `/dev/null`.
    pub fn null() -> Self {
        Self::new(Kind::Null)
    }

    pub(crate) fn endless(fill: fn(&mut [u8])) -> Self {
        Self::new(Kind::Endless(fill))
    }

    /// A file, from its start.
    pub fn file(file: File) -> Self {
        Self::new(Kind::File { file, offset: Cell::new(0), appending: false })
    }

    /// A file that is written at its end.
    pub fn appending(file: File) -> Self {
        Self::new(Kind::File { file, offset: Cell::new(0), appending: true })
    }

    /// A stream that reads as `content`, as a here-document does.
    pub fn from_bytes(content: Vec<u8>) -> Self {
        let stream = Self::null();
        stream.unread(content, 0);
        stream
    }

    /// A stream that keeps what is written to it, for [`Stream::take_captured`].
    pub fn capture() -> Self {
        Self::new(Kind::Capture(RefCell::default()))
    }

    /// The reading and the writing end of a new pipe.
    pub fn pipe() -> (Self, Self) {
        let (reader, writer) = pipe::pipe();
        (Self::new(Kind::PipeReader(reader)), Self::new(Kind::PipeWriter(writer)))
    }

    /// Takes what has been written to a [`Stream::capture`].
    pub fn take_captured(&self) -> Vec<u8> {
        if let Kind::Capture(bytes) = &self.0.kind { bytes.take() } else { Vec::new() }
    }

    /// The file behind the stream, if there is one.
    pub fn as_file(&self) -> Option<&File> {
        if let Kind::File { file, .. } = &self.0.kind { Some(file) } else { None }
    }

    /// Whether both streams are open on one file.
    pub fn is_same_file(&self, other: &Self) -> bool {
        let inode = |stream: &Self| Some(stream.as_file()?.stat().ok()?.inode);
        inode(other).is_some_and(|other| inode(self) == Some(other))
    }

    /// Whether this is an end of a pipe.
    pub fn is_pipe(&self) -> bool {
        matches!(self.0.kind, Kind::PipeReader(_) | Kind::PipeWriter(_))
    }

    /// Reads the next chunk, which is empty only at the end.
    pub async fn read(&self) -> Result<Vec<u8>, Errno> {
        let (mut chunk, start) = self.take_chunk().await?;
        chunk.drain(..start);
        Ok(chunk)
    }

    /// The next bytes, and the index at which they begin.
    async fn take_chunk(&self) -> Result<(Vec<u8>, usize), Errno> {
        sandkeep_runtime::tick().await;
        let unread = self.0.unread.take();
        if unread.1 < unread.0.len() {
            return Ok(unread);
        }
        let chunk = match &self.0.kind {
            Kind::Null => Vec::new(),
            Kind::PipeReader(end) => end.read().await,
            Kind::Endless(fill) => {
                let mut chunk = vec![0; FIRST_READ_BYTES];
                fill(&mut chunk);
                chunk
            }
            Kind::File { file, offset, .. } => {
                let wanted = if offset.get() == 0 { FIRST_READ_BYTES } else { CHUNK_BYTES };
                let chunk = file.read_new(offset.get(), wanted)?;
                offset.set(offset.get() + chunk.len() as u64);
                chunk
            }
            Kind::Closed | Kind::PipeWriter(_) | Kind::Capture(_) => return Err(Errno::BadDescriptor),
        };
        // The chunk waits in the stream during the yield, so that it is not lost if this task is dropped there.
        let units = chunk.len() / BYTES_PER_UNIT;
        if units == 0 {
            return Ok((chunk, 0));
        }
        self.unread(chunk, 0);
        spend(units).await;
        match self.0.unread.take() {
            (chunk, start) if start < chunk.len() => Ok((chunk, start)),
            _ => Box::pin(self.take_chunk()).await,
        }
    }

    /// Passes over `count` bytes, and says how many there were. In a file this is a seek, which may go past the end.
    pub async fn skip(&self, count: u64) -> Result<u64, Errno> {
        if let Kind::File { file, offset, .. } = &self.0.kind
            && let Ok(metadata) = file.stat()
        {
            let (unread, start) = self.0.unread.take();
            let position = offset.get().saturating_sub((unread.len() - start) as u64);
            offset.set(position.saturating_add(count).min(APPEND - 1));
            return Ok(count.min(metadata.size.saturating_sub(position)));
        }
        let mut left = count;
        while let piece @ [_, ..] = &self.read_until(None, left.min(CHUNK_BYTES as u64) as usize).await?[..] {
            left -= piece.len() as u64;
        }
        Ok(count - left)
    }

    /// Goes back to the start of a file that has become shorter than what was read of it, and says whether it did.
    pub fn rewind_if_cut(&self) -> bool {
        let Kind::File { file, offset, .. } = &self.0.kind else { return false };
        let is_cut = file.stat().is_ok_and(|metadata| metadata.size < offset.get());
        if is_cut {
            offset.set(0);
        }
        is_cut
    }

    /// Puts `bytes[start..]` back, for the next reader.
    pub fn unread(&self, mut bytes: Vec<u8>, start: usize) {
        let (later, later_start) = self.0.unread.take();
        bytes.extend_from_slice(&later[later_start..]);
        self.0.unread.replace((bytes, start));
    }

    /// Reads up to and including `delimiter`, but at most `limit` bytes, and leaves the rest to the next reader.
    pub async fn read_until(&self, delimiter: Option<u8>, limit: usize) -> Result<Vec<u8>, Errno> {
        let mut line = Vec::new();
        while line.len() < limit {
            let (chunk, start) = self.take_chunk().await?;
            let window = &chunk[start..][..(chunk.len() - start).min(limit - line.len())];
            let found = delimiter.and_then(|delimiter| memchr::memchr(delimiter, window));
            let length = found.map_or(window.len(), |index| index + 1);
            line.extend_from_slice(&window[..length]);
            self.unread(chunk, start + length);
            if found.is_some() || length == 0 {
                break;
            }
        }
        Ok(line)
    }

    /// Writes all of `data`.
    pub async fn write(&self, data: &[u8]) -> Result<(), Errno> {
        let result = match &self.0.kind {
            Kind::Null | Kind::Endless(_) => Ok(()),
            Kind::PipeWriter(end) => end.write(data).await,
            Kind::Capture(bytes) => {
                bytes.borrow_mut().extend_from_slice(data);
                Ok(())
            }
            Kind::File { file, appending: true, .. } => file.write_at(APPEND, data),
            Kind::File { file, offset, .. } => {
                let (unread, start) = self.0.unread.take();
                offset.set(offset.get().saturating_sub((unread.len() - start) as u64));
                file.write_at(offset.get(), data).inspect(|()| offset.set(offset.get() + data.len() as u64))
            }
            Kind::Closed | Kind::PipeReader(_) => Err(Errno::BadDescriptor),
        };
        if result == Err(Errno::Canceled) {
            sandkeep_runtime::yield_now().await;
        }
        spend(1 + data.len() / BYTES_PER_UNIT).await;
        result
    }
}

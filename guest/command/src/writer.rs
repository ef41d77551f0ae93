//! Buffered writing.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use sandkeep_runtime::Errno;

use crate::{CHUNK_BYTES, Error, Result, Stream};

struct Shared {
    stream: Stream,
    buffer: RefCell<Vec<u8>>,
    failure: Cell<Option<Errno>>,
}

/// Collects small writes into chunks. Clones share one buffer. It must be flushed; dropping it loses what it holds.
/// Once a write has failed, every later flush fails in the same way.
#[derive(Clone)]
pub struct Writer(Rc<Shared>);

impl Writer {
    /// Writes to `stream`.
    pub fn new(stream: Stream) -> Self {
        Self(Rc::new(Shared { stream, buffer: RefCell::default(), failure: Cell::new(None) }))
    }

    /// The buffer, for synchronous code to add to. Call [`Writer::drain`] now and then.
    #[inline]
    pub fn buffer(&self) -> RefMut<'_, Vec<u8>> {
        self.0.buffer.borrow_mut()
    }

    /// Adds to the buffer. Call [`Writer::drain`] now and then.
    #[inline]
    pub fn push(&self, data: impl AsRef<[u8]>) {
        self.buffer().extend_from_slice(data.as_ref());
    }

    /// Whether the buffer holds a whole chunk.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.0.buffer.borrow().len() >= CHUNK_BYTES
    }

    /// Flushes if the buffer is full.
    #[inline]
    pub async fn drain(&self) -> Result {
        if self.is_full() { self.flush().await } else { Ok(()) }
    }

    /// Adds to the buffer, and flushes if it is full.
    #[inline]
    pub async fn write(&self, data: impl AsRef<[u8]>) -> Result {
        self.push(data);
        self.drain().await
    }

    /// Writes what the buffer holds.
    pub async fn flush(&self) -> Result {
        let mut bytes = self.0.buffer.take();
        if !bytes.is_empty() && self.0.failure.get().is_none() {
            self.0.failure.set(self.0.stream.write(&bytes).await.err());
        }
        bytes.clear();
        bytes.append(&mut self.buffer());
        self.0.buffer.replace(bytes);
        self.0.failure.get().map_or(Ok(()), |errno| Err(Error::Io(errno)))
    }
}

//! The standard streams, which are asynchronous, for JavaScript that cannot wait.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use sandkeep_command::Stream;
use sandkeep_runtime::Errno;

/// A stream operation gives up its turn at most this often, unless it really waits.
const MAX_YIELDS: usize = 4;

/// The result of an operation, if it does not have to wait for another task.
fn without_waiting<T>(operation: impl Future<Output = T>) -> Option<T> {
    let mut operation = pin!(operation);
    (0..=MAX_YIELDS).find_map(|_| match operation.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    })
}

/// Reads up to `most` bytes, fewer only at the end. Gives `None`, and takes nothing, if it would have to wait.
pub fn read_now(stream: &Stream, most: usize) -> Option<Result<Vec<u8>, Errno>> {
    let mut bytes = Vec::new();
    while bytes.len() < most {
        match without_waiting(stream.read()) {
            Some(Ok(chunk)) if chunk.is_empty() => break,
            Some(Ok(chunk)) => {
                let wanted = chunk.len().min(most - bytes.len());
                bytes.extend_from_slice(&chunk[..wanted]);
                stream.unread(chunk, wanted);
            }
            Some(Err(errno)) => return Some(Err(errno)),
            None => {
                stream.unread(bytes, 0);
                return None;
            }
        }
    }
    Some(Ok(bytes))
}

/// What a run prints. A file takes it at once; for a pipe it waits until the script next gives up its turn.
#[derive(Default)]
pub struct Output {
    waiting: RefCell<VecDeque<(u32, Stream, Vec<u8>)>>,
}

impl Output {
    /// Writes to the stream that has this number.
    pub fn write(&self, number: u32, stream: Stream, data: &[u8]) -> Result<(), Errno> {
        let mut waiting = self.waiting.borrow_mut();
        match waiting.back_mut() {
            None if !stream.is_pipe() => return without_waiting(stream.write(data)).unwrap_or(Err(Errno::Canceled)),
            Some((last, _, bytes)) if *last == number => bytes.extend_from_slice(data),
            _ => waiting.push_back((number, stream, data.to_vec())),
        }
        Ok(())
    }

    /// Writes what waits, as fast as its reader takes it.
    pub async fn flush(&self) -> Result<(), Errno> {
        for (_, stream, bytes) in self.waiting.take() {
            stream.write(&bytes).await?;
        }
        Ok(())
    }
}

//! A pipe with back-pressure.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use sandkeep_runtime::Errno;

use crate::CHUNK_BYTES;

#[derive(Default)]
struct Pipe {
    bytes: Vec<u8>,
    one_end_closed: bool,
    waiters: Vec<Waker>,
}

impl Pipe {
    fn wait<T>(&mut self, context: &Context) -> Poll<T> {
        if !self.waiters.last().is_some_and(|waiter| waiter.will_wake(context.waker())) {
            self.waiters.push(context.waker().clone());
        }
        Poll::Pending
    }

    fn wake(&mut self) {
        self.waiters.drain(..).for_each(Waker::wake);
    }
}

/// One end of a pipe, which closes when it is dropped.
pub(crate) struct End(Rc<RefCell<Pipe>>);

pub(crate) fn pipe() -> (End, End) {
    let pipe = Rc::<RefCell<Pipe>>::default();
    (End(pipe.clone()), End(pipe))
}

impl End {
    /// Takes all that the pipe holds. That is nothing only once the other end has closed.
    pub async fn read(&self) -> Vec<u8> {
        poll_fn(|context| {
            let mut pipe = self.0.borrow_mut();
            if pipe.bytes.is_empty() && !pipe.one_end_closed {
                return pipe.wait(context);
            }
            pipe.wake();
            Poll::Ready(std::mem::take(&mut pipe.bytes))
        })
        .await
    }

    /// Adds `data` a chunk at a time, each when the pipe holds less than a chunk.
    pub async fn write(&self, data: &[u8]) -> Result<(), Errno> {
        let mut chunks = data.chunks(CHUNK_BYTES).peekable();
        poll_fn(|context| {
            let mut pipe = self.0.borrow_mut();
            while let Some(chunk) = chunks.peek() {
                if pipe.one_end_closed {
                    return Poll::Ready(Err(Errno::BrokenPipe));
                }
                if pipe.bytes.len() >= CHUNK_BYTES {
                    return pipe.wait(context);
                }
                pipe.bytes.extend_from_slice(chunk);
                pipe.wake();
                chunks.next();
            }
            Poll::Ready(Ok(()))
        })
        .await
    }
}

impl Drop for End {
    fn drop(&mut self) {
        let mut pipe = self.0.borrow_mut();
        pipe.one_end_closed = true;
        pipe.wake();
    }
}

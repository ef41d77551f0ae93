//! A queue from any thread to one task, on any runtime. Sending takes no lock.

use std::sync::Arc;
use std::task::Poll;

use atomic_waker::AtomicWaker;
use concurrent_queue::{ConcurrentQueue, PopError};

struct Shared<T> {
    queue: ConcurrentQueue<T>,
    receiver: AtomicWaker,
}

/// Dropping it closes the channel. What has been sent can still be received.
pub(crate) struct Sender<T>(WeakSender<T>);

/// A sender that does not keep the channel open.
pub(crate) struct WeakSender<T>(Arc<Shared<T>>);

/// Dropping it closes the channel, and drops what has been sent.
pub(crate) struct Receiver<T>(Arc<Shared<T>>);

pub(crate) fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let shared = Arc::new(Shared { queue: ConcurrentQueue::unbounded(), receiver: AtomicWaker::new() });
    (Sender(WeakSender(shared.clone())), Receiver(shared))
}

impl<T> Sender<T> {
    /// Drops the item if the receiver is gone.
    pub fn send(&self, item: T) {
        self.0.send(item);
    }

    pub fn downgrade(&self) -> WeakSender<T> {
        WeakSender(self.0.0.clone())
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        let shared = &self.0.0;
        shared.queue.close();
        shared.receiver.wake();
    }
}

impl<T> WeakSender<T> {
    /// Says whether the channel was open. If not, the item is dropped.
    pub fn send(&self, item: T) -> bool {
        let was_open = self.0.queue.push(item).is_ok();
        self.0.receiver.wake();
        was_open
    }
}

impl<T> Receiver<T> {
    pub fn try_receive(&mut self) -> Result<T, PopError> {
        self.0.queue.pop()
    }

    /// The next item; `None` once the channel is closed and empty.
    pub fn receive(&mut self) -> impl Future<Output = Option<T>> {
        std::future::poll_fn(|context| {
            self.0.receiver.register(context.waker());
            match self.0.queue.pop() {
                Ok(item) => Poll::Ready(Some(item)),
                Err(PopError::Closed) => Poll::Ready(None),
                Err(PopError::Empty) => Poll::Pending,
            }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.queue.is_empty()
    }

    pub fn is_closed(&self) -> bool {
        self.0.queue.is_closed()
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.0.queue.close();
        self.0.queue.try_iter().for_each(drop);
        // A sender may outlive the task, and must not keep the task's memory.
        self.0.receiver.take();
    }
}

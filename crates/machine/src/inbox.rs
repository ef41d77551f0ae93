//! The messages that a sandbox has been sent and has not served.

use std::collections::VecDeque;
use std::time::Instant;

use concurrent_queue::PopError;
use futures_lite::future::or;

use crate::channel::Receiver;
use crate::{Message, Runtime};

/// What looking for a message gives.
pub(crate) enum Received {
    Message(Message),
    /// None has come in time.
    Nothing,
    /// The handle has been dropped, and all that it sent has been received.
    Closed,
}

#[derive(Default)]
pub(crate) struct Inbox {
    /// `None` in a replay, and until the sandbox has a task.
    receiver: Option<Receiver<Message>>,
    /// Messages that have been received, and must wait for the end of a step or of the run.
    deferred: VecDeque<Message>,
}

impl Inbox {
    pub fn connect(&mut self, receiver: Receiver<Message>) {
        self.receiver = Some(receiver);
    }

    pub fn try_receive(&mut self) -> Received {
        match self.receiver.as_mut().map(Receiver::try_receive) {
            Some(Ok(message)) => Received::Message(message),
            Some(Err(PopError::Empty)) | None => Received::Nothing,
            Some(Err(PopError::Closed)) => Received::Closed,
        }
    }

    /// Waits for a message, but not beyond `until`.
    pub async fn receive<R: Runtime>(&mut self, until: Option<Instant>) -> Received {
        let Some(receiver) = &mut self.receiver else { return Received::Closed };
        let message = async { receiver.receive().await.map_or(Received::Closed, Received::Message) };
        let Some(until) = until else { return message.await };
        let timeout = async {
            R::sleep_until(until).await;
            Received::Nothing
        };
        or(message, timeout).await
    }

    /// Whether receiving would not wait.
    pub fn is_ready(&self) -> bool {
        self.receiver.as_ref().is_none_or(|receiver| !receiver.is_empty() || receiver.is_closed())
    }

    /// Whether the handle has been dropped.
    pub fn is_closed(&self) -> bool {
        self.receiver.as_ref().is_none_or(Receiver::is_closed)
    }

    pub fn defer(&mut self, message: Message) {
        self.deferred.push_back(message);
    }

    pub fn next_deferred(&mut self) -> Option<Message> {
        self.deferred.pop_front()
    }

    pub fn take_deferred(&mut self) -> VecDeque<Message> {
        std::mem::take(&mut self.deferred)
    }

    /// About how much memory the deferred messages take.
    pub fn held_bytes(&self) -> u64 {
        self.deferred.iter().map(Message::held_bytes).sum()
    }
}

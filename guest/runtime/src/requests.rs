//! Requests to the host, and the tasks that wait for their answers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::{Rc, Weak};
use std::task::{Poll, Waker};

use sandkeep_protocol::value::Value;
use sandkeep_protocol::{Answer, CallError, Request, RequestKind};

use crate::sys;

#[derive(Default)]
struct Mailbox {
    result: Cell<Option<Result<Value, CallError>>>,
    waiter: Cell<Option<Waker>>,
}

#[derive(Default)]
struct Requests {
    next_id: u32,
    tool_calls: u32,
    unsent: Vec<Request>,
    open: BTreeMap<u32, Weak<Mailbox>>,
}

thread_local! {
    static REQUESTS: RefCell<Requests> = RefCell::default();
}

/// Calls a tool.
///
/// The call is queued at once, and dropping the future does not take it back.
pub fn call_tool(tool: String, input: Value) -> impl Future<Output = Result<Value, CallError>> {
    request(RequestKind::Call { tool, input })
}

pub(crate) fn request(kind: RequestKind) -> impl Future<Output = Result<Value, CallError>> {
    let mailbox = Rc::new(Mailbox::default());
    REQUESTS.with_borrow_mut(|requests| {
        let id = requests.next_id;
        requests.next_id += 1;
        requests.tool_calls += u32::from(matches!(kind, RequestKind::Call { .. }));
        // A loop that never waits never ends its step, so the host would not otherwise learn of its calls.
        sys::requests_made(requests.next_id, requests.tool_calls);
        requests.unsent.push(Request { id, kind });
        requests.open.insert(id, Rc::downgrade(&mailbox));
    });
    poll_fn(move |context| {
        mailbox.waiter.set(Some(context.waker().clone()));
        mailbox.result.take().map_or(Poll::Pending, Poll::Ready)
    })
}

pub(crate) fn deliver(answer: Answer) {
    let Some(mailbox) = REQUESTS.with_borrow_mut(|requests| requests.open.remove(&answer.id)?.upgrade()) else {
        return;
    };
    mailbox.result.set(Some(answer.result));
    if let Some(waiter) = mailbox.waiter.take() {
        waiter.wake();
    }
}

pub(crate) fn any_open() -> bool {
    REQUESTS.with_borrow(|requests| !requests.open.is_empty())
}

pub(crate) fn take_unsent() -> Vec<Request> {
    REQUESTS.with_borrow_mut(|requests| std::mem::take(&mut requests.unsent))
}

pub(crate) fn reset() {
    REQUESTS.take();
}

//! Tasks, and the queue of those that can run.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use futures_lite::future::BoxedLocal;

#[derive(Default)]
struct Tasks {
    /// A task's future is taken out while it runs.
    live: BTreeMap<u64, Option<BoxedLocal<()>>>,
    ready: VecDeque<Arc<Alarm>>,
    next_id: u64,
}

thread_local! {
    static TASKS: RefCell<Tasks> = RefCell::default();
}

struct Alarm {
    id: u64,
    queued: AtomicBool,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        if !self.queued.swap(true, Relaxed) {
            TASKS.with_borrow_mut(|tasks| tasks.ready.push_back(self));
        }
    }
}

struct Completion<T> {
    output: Cell<Option<T>>,
    done: Cell<bool>,
    waiter: Cell<Option<Waker>>,
}

/// A running task. Awaiting it gives its output; dropping it drops the task at once.
#[must_use = "dropping a task cancels it"]
pub struct Task<T> {
    id: Option<u64>,
    completion: Rc<Completion<T>>,
}

/// Queues `future` to run beside the caller.
pub fn spawn<T: 'static>(future: impl Future<Output = T> + 'static) -> Task<T> {
    let completion = Rc::new(Completion { output: Cell::new(None), done: Cell::new(false), waiter: Cell::new(None) });
    let shared = completion.clone();
    let future = Box::pin(async move {
        shared.output.set(Some(future.await));
        shared.done.set(true);
        if let Some(waiter) = shared.waiter.take() {
            waiter.wake();
        }
    });
    let id = TASKS.with_borrow_mut(|tasks| {
        tasks.next_id += 1;
        tasks.live.insert(tasks.next_id, Some(future));
        tasks.ready.push_back(Arc::new(Alarm { id: tasks.next_id, queued: AtomicBool::new(true) }));
        tasks.next_id
    });
    Task { id: Some(id), completion }
}

impl<T> Task<T> {
    /// Lets the task go on by itself, until it ends or the run does.
    pub fn detach(mut self) {
        self.id = None;
    }

    /// Whether the task has ended.
    pub fn is_finished(&self) -> bool {
        self.completion.done.get()
    }

    pub(crate) fn take_output(&self) -> Option<T> {
        self.completion.output.take()
    }
}

impl<T> Future for Task<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        self.completion.waiter.set(Some(context.waker().clone()));
        self.take_output().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        // The future is dropped outside the borrow, because it may hold tasks of its own.
        drop(self.id.and_then(|id| TASKS.with_borrow_mut(|tasks| tasks.live.remove(&id))));
    }
}

pub(crate) fn ready_count() -> usize {
    TASKS.with_borrow(|tasks| tasks.ready.len())
}

/// Gives the first ready task its turn.
pub(crate) fn run_next() {
    let next = TASKS.with_borrow_mut(|tasks| {
        let alarm = tasks.ready.pop_front()?;
        Some((tasks.live.get_mut(&alarm.id)?.take()?, alarm))
    });
    let Some((mut future, alarm)) = next else { return };
    let id = alarm.id;
    alarm.queued.store(false, Relaxed);
    let finished = future.as_mut().poll(&mut Context::from_waker(&alarm.into())).is_ready();
    let mut future = Some(future);
    TASKS.with_borrow_mut(|tasks| {
        if finished {
            tasks.live.remove(&id);
        } else if let Some(slot) = tasks.live.get_mut(&id) {
            *slot = future.take();
        }
    });
}

/// Drops every task, the youngest first, so that a long chain of tasks is not dropped by recursion.
pub(crate) fn drop_all() {
    while let Some(task) = TASKS.with_borrow_mut(|tasks| tasks.live.pop_last()) {
        drop(task);
    }
    TASKS.with_borrow_mut(|tasks| tasks.ready.clear());
}

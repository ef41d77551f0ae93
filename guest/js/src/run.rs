//! All that belongs to one run of a realm, and ends with it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::task::Waker;

use jiff::tz::TimeZone;
use rquickjs::{Ctx, Exception, Function, Object, Persistent, Result, Value};
use sandkeep_command::Process;
use sandkeep_runtime::Task;
use sandkeep_runtime::catalog::Entry;

use crate::quickjs;
use crate::realm::Realm;
use crate::source::Position;
use crate::streams::Output;

/// A value that is kept outside [`Realm::enter`].
pub type Kept = Persistent<Value<'static>>;

/// Makes the argument for an operation's callback.
pub type Completion = Box<dyn for<'js> FnOnce(&Ctx<'js>) -> Result<Value<'js>>>;

/// Boxes a [`Completion`].
pub fn completion(make: impl for<'js> FnOnce(&Ctx<'js>) -> Result<Value<'js>> + 'static) -> Completion {
    Box::new(make)
}

/// Something that a script waits for: a timer, a call, a shell script or input.
struct Operation {
    callback: Persistent<Function<'static>>,
    keeps_alive: bool,
    _task: Task<()>,
}

/// The operations that have finished, and the event loop that waits for them.
#[derive(Default)]
struct Inbox {
    finished: RefCell<VecDeque<(u32, Completion)>>,
    waiter: Cell<Option<Waker>>,
}

/// The rejected promises that have no handler, in order.
#[derive(Default)]
struct Rejections {
    by_age: BTreeMap<u64, (Kept, Kept)>,
    ages: BTreeMap<usize, u64>,
    count: u64,
}

/// One run.
pub struct Run {
    /// Its streams, directory and environment.
    pub process: Process,
    /// `process.argv`, after `node`.
    pub arguments: Vec<String>,
    /// What it prints.
    pub output: Output,
    /// The callbacks of `process.nextTick`.
    pub ticks: RefCell<VecDeque<Persistent<Function<'static>>>>,
    /// The object on which built-in modules keep what must not outlast the run.
    pub state: OnceCell<Persistent<Object<'static>>>,
    /// The status that `process.exit` was given.
    pub exit_code: Cell<Option<u8>>,
    /// The granted tools, once they have been asked for.
    pub catalog: OnceCell<Vec<Entry>>,
    /// The last thrown value that was no error, and so has no stack, with its script and position.
    pub thrown: RefCell<Option<(Kept, String, Position)>>,
    /// The zone of `Date`, once one has needed it.
    pub zone: RefCell<Option<TimeZone>>,
    operations: RefCell<BTreeMap<u32, Operation>>,
    alive: Cell<usize>,
    inbox: Rc<Inbox>,
    rejections: RefCell<Rejections>,
}

impl Run {
    /// A run that has started nothing yet.
    pub fn new(process: Process, arguments: Vec<String>) -> Self {
        Self {
            process,
            arguments,
            output: Output::default(),
            ticks: RefCell::default(),
            state: OnceCell::new(),
            exit_code: Cell::new(None),
            catalog: OnceCell::new(),
            thrown: RefCell::default(),
            zone: RefCell::default(),
            operations: RefCell::default(),
            alive: Cell::new(0),
            inbox: Rc::default(),
            rejections: RefCell::default(),
        }
    }

    /// The run whose code is running. Once it is ending this throws, so that nothing more is started or written.
    pub fn current(ctx: &Ctx) -> Result<Rc<Self>> {
        let realm = Realm::current();
        if realm.is_halted() {
            return Err(realm.halt(ctx));
        }
        let run = realm.run.borrow().clone();
        run.ok_or_else(|| Exception::throw_message(ctx, "No script is running"))
    }

    /// Starts an operation, whose result the event loop will hand to `callback`, and gives its number.
    pub fn start(&self, callback: Function, work: impl Future<Output = Completion> + 'static) -> u32 {
        let realm = Realm::current();
        let id = realm.operations.get().wrapping_add(1);
        realm.operations.set(id);
        let inbox = self.inbox.clone();
        let task = sandkeep_runtime::spawn(async move {
            let completion = work.await;
            inbox.finished.borrow_mut().push_back((id, completion));
            if let Some(waiter) = inbox.waiter.take() {
                waiter.wake();
            }
        });
        let callback = Persistent::save(&callback.ctx().clone(), callback);
        self.operations.borrow_mut().insert(id, Operation { callback, keeps_alive: true, _task: task });
        self.alive.set(self.alive.get() + 1);
        id
    }

    /// Ends an operation, and gives its callback if it had not ended yet.
    pub fn cancel(&self, id: u32) -> Option<Persistent<Function<'static>>> {
        self.keep_alive(id, false);
        let operation = self.operations.borrow_mut().remove(&id)?;
        Some(operation.callback)
    }

    /// Says whether the run must wait for an operation.
    pub fn keep_alive(&self, id: u32, keeps_alive: bool) {
        if let Some(operation) = self.operations.borrow_mut().get_mut(&id) {
            let kept_alive = std::mem::replace(&mut operation.keeps_alive, keeps_alive);
            self.alive.set(self.alive.get() + usize::from(keeps_alive) - usize::from(kept_alive));
        }
    }

    /// Whether there is an operation that the run must wait for.
    pub fn is_alive(&self) -> bool {
        self.alive.get() > 0
    }

    /// Whether there is any operation at all.
    pub fn has_operations(&self) -> bool {
        !self.operations.borrow().is_empty()
    }

    /// The next operation that has finished. If there is none, `waiter` is woken when there is.
    pub fn take_finished(&self, waiter: &Waker) -> Option<(Persistent<Function<'static>>, Completion)> {
        loop {
            let Some((id, completion)) = self.inbox.finished.borrow_mut().pop_front() else {
                self.inbox.waiter.set(Some(waiter.clone()));
                return None;
            };
            if let Some(callback) = self.cancel(id) {
                return Some((callback, completion));
            }
        }
    }

    /// Notes that a promise was rejected with no handler, or has got one since.
    pub fn track_rejection<'js>(&self, ctx: &Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
        let rejections = &mut *self.rejections.borrow_mut();
        let address = quickjs::address(&promise);
        if let Some(age) = rejections.ages.remove(&address) {
            rejections.by_age.remove(&age);
        }
        if !is_handled {
            rejections.count += 1;
            rejections.ages.insert(address, rejections.count);
            rejections.by_age.insert(rejections.count, (Persistent::save(ctx, promise), Persistent::save(ctx, reason)));
        }
    }

    /// The oldest rejected promise that has no handler, and its reason.
    pub fn take_rejection<'js>(&self, ctx: &Ctx<'js>) -> Result<Option<(Value<'js>, Value<'js>)>> {
        let rejections = &mut *self.rejections.borrow_mut();
        let Some((_, (promise, reason))) = rejections.by_age.pop_first() else { return Ok(None) };
        let promise = promise.restore(ctx)?;
        rejections.ages.remove(&quickjs::address(&promise));
        Ok(Some((promise, reason.restore(ctx)?)))
    }
}

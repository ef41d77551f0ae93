//! Hands a run its events, in Node's order, until its work has drained.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use rquickjs::promise::PromiseState;
use rquickjs::{Ctx, Error, Function, Persistent, Result, Value};
use sandkeep_runtime::Errno;

use crate::realm::Realm;
use crate::run::{Kept, Run};
use crate::{errors, quickjs, random};

/// How many jobs run before output is flushed and other tasks have a turn.
const JOBS_PER_BATCH: usize = 256;

/// The status of a process that `SIGPIPE` has ended.
const BROKEN_PIPE_STATUS: u8 = 141;

/// How a run ended.
pub enum Ending {
    /// Its work has drained, and this is what its main function returned.
    Returned(Kept),
    /// Nothing caught this.
    Threw(Kept),
    /// It called `process.exit`.
    Exited(u8),
    /// Its main function waits for a promise that nothing can settle.
    Stalled,
    /// The host has stopped it, and is about to drop it.
    Stopped,
}

/// A realm that is lent to a run. Dropping it ends all that the run has started.
pub struct EventLoop {
    /// The run. It holds values, so it is dropped before the realm.
    pub run: Rc<Run>,
    /// The realm.
    pub realm: Rc<Realm>,
}

impl EventLoop {
    /// Begins a run.
    pub fn new(realm: Rc<Realm>, run: Run) -> Self {
        let run = Rc::new(run);
        realm.run.replace(Some(run.clone()));
        realm.runs.set(realm.runs.get() + 1);
        random::reseed();
        Self { run, realm }
    }

    /// Calls `main`, which may return a promise, and then hands out events.
    pub async fn drive(&self, main: impl for<'js> FnOnce(&Ctx<'js>) -> Result<Value<'js>>) -> Ending {
        let started = self.attempt(|ctx| main(ctx).map(|value| Persistent::save(ctx, value)));
        let ending = match started {
            Ok(main) => self.hand_out_events(main).await.unwrap_or_else(|ending| ending),
            Err(ending) => ending,
        };
        self.flush().await.err().unwrap_or(ending)
    }

    /// Runs JavaScript, and says how the run ends if it fails.
    pub fn attempt<T>(&self, action: impl for<'js> FnOnce(&Ctx<'js>) -> Result<T>) -> std::result::Result<T, Ending> {
        let result =
            self.realm.enter(|ctx| action(ctx).map_err(|error| Persistent::save(ctx, errors::thrown(ctx, error))));
        // A promise's executor turns even the error that `process.exit` throws into a rejection.
        match self.run.exit_code.get() {
            _ if sandkeep_runtime::is_stopping() => Err(Ending::Stopped),
            Some(code) => Err(Ending::Exited(code)),
            None => result.map_err(Ending::Threw),
        }
    }

    /// Writes what waits for a pipe. Once the host has stopped the run, this never returns.
    async fn flush(&self) -> std::result::Result<(), Ending> {
        if sandkeep_runtime::is_stopping() {
            std::future::pending::<()>().await;
        }
        match self.run.output.flush().await {
            Err(Errno::BrokenPipe) => Err(Ending::Exited(BROKEN_PIPE_STATUS)),
            _ => Ok(()),
        }
    }

    async fn hand_out_events(&self, main: Kept) -> std::result::Result<Ending, Ending> {
        let mut in_jobs = false;
        loop {
            while !self.attempt(|ctx| self.run_jobs(ctx, &mut in_jobs))? {
                self.flush().await?;
                sandkeep_runtime::spend(JOBS_PER_BATCH).await;
            }
            self.flush().await?;
            let value = self.attempt(|ctx| settled_value(ctx, &main))?;
            if self.attempt(|ctx| self.offer_rejection(ctx))? {
                continue;
            }
            // A timer that does not keep the run alive may still be what the main function waits for.
            let must_wait = self.run.is_alive() || (value.is_none() && self.run.has_operations());
            if !must_wait {
                return Ok(value.map_or(Ending::Stalled, Ending::Returned));
            }
            sandkeep_runtime::tick().await;
            let next = |context: &mut std::task::Context| {
                self.run.take_finished(context.waker()).map_or(Poll::Pending, Poll::Ready)
            };
            let (callback, completion) = poll_fn(next).await;
            self.attempt(|ctx| {
                let called = completion(ctx).and_then(|argument| callback.restore(ctx)?.call((argument,)));
                called.or_else(|error| self.recover(ctx, error))
            })?;
        }
    }

    /// Runs a batch of ticks and promise jobs, and says whether none is left. Each queue is emptied in its turn.
    fn run_jobs(&self, ctx: &Ctx, in_jobs: &mut bool) -> Result<bool> {
        for _ in 0..JOBS_PER_BATCH {
            if self.realm.is_halted() {
                return Err(self.realm.halt(ctx));
            }
            let tick = if *in_jobs { None } else { self.run.ticks.borrow_mut().pop_front() };
            let result = match tick {
                Some(tick) => tick.restore(ctx)?.call(()),
                None => quickjs::run_job(ctx).map(|ran| *in_jobs = ran),
            };
            match result {
                Err(error) => self.recover(ctx, error)?,
                Ok(()) if !*in_jobs && self.run.ticks.borrow().is_empty() && !quickjs::has_jobs(ctx) => {
                    return Ok(true);
                }
                Ok(()) => {}
            }
        }
        Ok(false)
    }

    /// Calls the function that `modules/process.js` has left under this name, if it has, and gives its answer.
    fn notify<'js>(
        &self,
        ctx: &Ctx<'js>,
        hook: &str,
        arguments: (Value<'js>, Option<Value<'js>>),
    ) -> Result<Option<i32>> {
        let Some(state) = self.run.state.get() else { return Ok(None) };
        let hook: Option<Function> = state.clone().restore(ctx)?.get(hook)?;
        hook.map(|hook| hook.call(arguments)).transpose()
    }

    /// Offers an error to the listeners on `process`, and throws it again if there is none.
    fn offer<'js>(&self, ctx: &Ctx<'js>, error: Value<'js>, promise: Option<Value<'js>>) -> Result<()> {
        if !self.realm.is_halted() && self.notify(ctx, "onUncaught", (error.clone(), promise))? == Some(1) {
            return Ok(());
        }
        Err(ctx.throw(error))
    }

    fn recover(&self, ctx: &Ctx, error: Error) -> Result<()> {
        self.offer(ctx, errors::thrown(ctx, error), None)
    }

    /// Offers a rejection that nothing has handled to the listeners, and says whether there was one.
    fn offer_rejection(&self, ctx: &Ctx) -> Result<bool> {
        let Some((promise, reason)) = self.run.take_rejection(ctx)? else { return Ok(false) };
        self.offer(ctx, reason, Some(promise))?;
        Ok(true)
    }

    /// Tells the listeners on `process` that the work has drained, and gives `process.exitCode`.
    pub async fn finish(&self) -> std::result::Result<u8, Ending> {
        let code = self.attempt(|ctx| self.notify(ctx, "onExit", (Value::new_undefined(ctx.clone()), None)));
        self.flush().await?;
        Ok(code?.unwrap_or(0) as u8)
    }
}

/// What the main function returned, once that is known. Fails if it is a promise that was rejected.
fn settled_value(ctx: &Ctx, main: &Kept) -> Result<Option<Kept>> {
    let main = main.clone().restore(ctx)?;
    let value = match main.as_promise() {
        Some(promise) if promise.state() == PromiseState::Pending => None,
        Some(promise) => promise.result().transpose()?,
        None => Some(main),
    };
    Ok(value.map(|value| Persistent::save(ctx, value)))
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        self.realm.run.take();
        self.realm.discard_jobs();
    }
}

//! A QuickJS runtime with its one context: the sandbox's, or that of a `node` command.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use rquickjs::function::IntoArgs;
use rquickjs::{Context, Ctx, Error, FromJs, Function, Object, Persistent, Result, Runtime, Value};

use crate::run::Run;
use crate::source::{Names, Script};
use crate::{modules, quickjs};

/// The stack that scripts may use, of the guest's 4 MiB. The rest is for the Rust below and above them.
const STACK_BYTES: usize = 2 << 20;

/// More stack, for describing an error that was thrown at the limit.
const SPARE_STACK_BYTES: usize = 256 << 10;

/// The search for cycles writes to every object, so it waits until there is something to gain.
const FIRST_COLLECTION_BYTES: usize = 4 << 20;

/// How much code is kept for the positions of errors in functions from earlier runs.
const KEPT_SCRIPT_BYTES: usize = 1 << 20;

thread_local! {
    static MAIN: OnceCell<Rc<Realm>> = const { OnceCell::new() };
    static CURRENT: RefCell<Option<Rc<Realm>>> = const { RefCell::new(None) };
}

/// A global object, and what is known about the code that has run in it.
pub struct Realm {
    /// The top-level names.
    pub names: RefCell<Names>,
    /// The run that is going on.
    pub run: RefCell<Option<Rc<Run>>>,
    /// How many runs have begun.
    pub runs: Cell<u32>,
    /// The number of the last operation. An earlier run's timer must not share one with a later run's.
    pub operations: Cell<u32>,
    scripts: RefCell<VecDeque<Rc<Script>>>,
    script_bytes: Cell<usize>,
    halted: Cell<bool>,
    require: OnceCell<Persistent<Function<'static>>>,
    /// Last, since every value must be dropped before it.
    context: Context,
}

impl Realm {
    /// Makes a realm with all its globals.
    pub fn new() -> Result<Rc<Self>> {
        quickjs::functions::serve_dates();
        let runtime = Runtime::new()?;
        runtime.set_interrupt_handler(Some(Box::new(|| {
            let realm = Self::current();
            // Outside a run, as at build time, there is no host to ask.
            if realm.run.borrow().is_some() {
                _ = sandkeep_runtime::poll_now();
            }
            realm.is_halted()
        })));
        runtime.set_host_promise_rejection_tracker(Some(Box::new(|ctx, promise, reason, is_handled| {
            if let Some(run) = &*Self::current().run.borrow() {
                run.track_rejection(&ctx, promise, reason, is_handled);
            }
        })));
        let realm = Rc::new(Self {
            names: RefCell::default(),
            run: RefCell::default(),
            runs: Cell::new(0),
            operations: Cell::new(0),
            scripts: RefCell::default(),
            script_bytes: Cell::new(0),
            halted: Cell::new(false),
            require: OnceCell::new(),
            context: Context::full(&runtime)?,
        });
        quickjs::route_dynamic_imports(&realm.context);
        realm.enter(|ctx| {
            quickjs::collect_at(ctx, FIRST_COLLECTION_BYTES);
            let require = modules::install(ctx)?;
            realm.require.get_or_init(|| Persistent::save(ctx, require));
            let globals = ctx.globals().own_keys(rquickjs::Filter::new().string());
            let reserved = globals.chain([Ok("__proto__".to_owned())]).collect::<Result<_>>()?;
            realm.names.borrow_mut().reserved = reserved;
            Ok::<_, Error>(())
        })?;
        Ok(realm)
    }

    /// The realm in which the sandbox's scripts run.
    pub fn main() -> Rc<Self> {
        MAIN.with(|main| main.get_or_init(|| Self::new().expect("the built-in globals install")).clone())
    }

    /// The realm whose code is running.
    pub fn current() -> Rc<Self> {
        CURRENT.with_borrow(Clone::clone).expect("JavaScript runs only within `Realm::enter`")
    }

    /// Evaluates the modules that most scripts need.
    pub fn preload(self: &Rc<Self>) {
        self.enter(|ctx| {
            for name in modules::PRELOADED {
                self.module(ctx, name).expect("a built-in module evaluates");
            }
        });
    }

    /// Gives access to the realm's values.
    pub fn enter<T>(self: &Rc<Self>, action: impl for<'js> FnOnce(&Ctx<'js>) -> T) -> T {
        let outer = CURRENT.replace(Some(self.clone()));
        quickjs::mark_stack_top(&self.context);
        self.limit_stack(STACK_BYTES);
        let result = self.context.with(|ctx| action(&ctx));
        CURRENT.set(outer);
        result
    }

    /// With no stack, no function can be called or resumed, whatever has caught the error that was to end the run.
    fn limit_stack(&self, bytes: usize) {
        quickjs::limit_stack(&self.context, if self.halted.get() { 1 } else { bytes });
    }

    /// Runs `action`, even if the script has used up its stack.
    pub fn with_spare_stack<T>(&self, action: impl FnOnce() -> T) -> T {
        self.limit_stack(STACK_BYTES + SPARE_STACK_BYTES);
        let result = action();
        self.limit_stack(STACK_BYTES);
        result
    }

    /// Keeps all JavaScript from running, or lets it run again.
    fn set_halted(&self, halted: bool) {
        self.halted.set(halted);
        self.limit_stack(STACK_BYTES);
    }

    /// Whether the run is ending, by its own choice or the host's.
    pub fn is_halted(&self) -> bool {
        if sandkeep_runtime::is_stopping() {
            self.set_halted(true);
        }
        self.halted.get()
    }

    /// Halts, and throws an error that nothing can catch.
    pub fn halt(&self, ctx: &Ctx) -> Error {
        self.set_halted(true);
        match quickjs::new_error(ctx) {
            Ok(error) => {
                quickjs::make_uncatchable(&error);
                ctx.throw(error)
            }
            Err(error) => error,
        }
    }

    /// Leaves no promise job. QuickJS cannot drop one, but in a halted realm each fails before it calls anything.
    pub fn discard_jobs(self: &Rc<Self>) {
        self.set_halted(true);
        self.enter(|ctx| {
            while !matches!(quickjs::run_job(ctx), Ok(false)) {}
            ctx.catch();
        });
        self.set_halted(false);
    }

    /// The exports of a built-in module.
    pub fn module<'js>(&self, ctx: &Ctx<'js>, name: &str) -> Result<Object<'js>> {
        self.require.get().ok_or(Error::Unknown)?.clone().restore(ctx)?.call((name,))
    }

    /// Calls a function that a built-in module exports.
    pub fn call<'js, T: FromJs<'js>>(
        &self,
        ctx: &Ctx<'js>,
        (module, function): (&str, &str),
        arguments: impl IntoArgs<'js>,
    ) -> Result<T> {
        self.module(ctx, module)?.get::<_, Function>(function)?.call(arguments)
    }

    /// Compiles a script, and keeps it for the positions of errors.
    pub fn evaluate<'js>(&self, ctx: &Ctx<'js>, script: Rc<Script>) -> Result<Value<'js>> {
        self.script_bytes.set(self.script_bytes.get() + script.compiled().len());
        self.scripts.borrow_mut().push_back(script.clone());
        quickjs::evaluate(ctx, &script.name, script.compiled())
    }

    /// The latest script of this name, if it is still kept.
    pub fn script(&self, name: &str) -> Option<Rc<Script>> {
        self.scripts.borrow().iter().rfind(|script| script.name == name).cloned()
    }

    /// Forgets the script that has this name, and the oldest ones if there are many.
    pub fn forget_scripts(&self, name: Option<&str>) {
        let mut scripts = self.scripts.borrow_mut();
        let mut named = scripts.iter().rposition(|script| Some(script.name.as_str()) == name);
        while let Some(index) = named.take().or((self.script_bytes.get() > KEPT_SCRIPT_BYTES).then_some(0)) {
            let Some(script) = scripts.remove(index) else { break };
            self.script_bytes.set(self.script_bytes.get() - script.compiled().len());
        }
    }
}

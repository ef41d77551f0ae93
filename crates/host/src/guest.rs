//! The precompiled guest, loaded once for the process, and the ticker that interrupts it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;
use std::time::Duration;

use sandkeep_engine::Layout;
use wasmtime::{Engine, InstancePre, Module};

use crate::world::World;
use crate::{Error, imports};

/// How long a busy guest keeps a thread before others get a turn and its limits are checked.
const TICK: Duration = Duration::from_millis(2);

/// What `sandkeep-precompile` wrote.
#[derive(Clone, Copy)]
pub struct Precompiled {
    code: &'static [u8],
    layout: &'static [u8],
}

#[allow(unsafe_code, reason = "precompiled code is native code")]
impl Precompiled {
    /// Wraps the contents of `guest.cwasm` and `guest.layout`.
    ///
    /// # Safety
    /// `code` must be what the precompiler wrote, since it is run as native code, and must begin on a page boundary.
    pub const unsafe fn new(code: &'static [u8], layout: &'static [u8]) -> Self {
        Self { code, layout }
    }

    /// Runs the code where the loader mapped it, so that only the pages in use are ever read from disk.
    #[cfg(target_os = "linux")]
    fn load(self) -> wasmtime::Result<Module> {
        use rustix::mm::{MprotectFlags, mprotect};

        struct InPlace;

        impl wasmtime::CustomCodeMemory for InPlace {
            fn required_alignment(&self) -> usize {
                1
            }

            fn publish_executable(&self, text: *const u8, length: usize) -> wasmtime::Result<()> {
                // SAFETY: the range is the text section of the embedded code. It stays readable and never writable.
                Ok(unsafe { mprotect(text.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC) }?)
            }

            fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
                Ok(())
            }
        }

        let engine = Engine::new(sandkeep_engine::config().with_custom_code_memory(Some(Arc::new(InPlace))))?;
        // SAFETY: `new` vouches for the bytes, which are static and never change.
        unsafe { Module::deserialize_raw(&engine, self.code.into()) }
    }

    /// Copies the code, because a signed library's data cannot be made executable.
    #[cfg(not(target_os = "linux"))]
    fn load(self) -> wasmtime::Result<Module> {
        // SAFETY: `new` vouches for the bytes.
        unsafe { Module::deserialize(&Engine::new(&sandkeep_engine::config())?, self.code) }
    }
}

/// The guest's code, shared by every sandbox of the process. It is loaded on first use.
pub struct Guest {
    precompiled: Precompiled,
    loaded: OnceLock<Result<Loaded, Error>>,
}

pub(crate) struct Loaded {
    pub linked: InstancePre<World>,
    pub layout: Layout,
    /// The size of a new instance's memory, which no limit counts.
    pub initial_bytes: u64,
    /// The mutable part of a new instance's memory, against which changed pages are found.
    pub pristine: tokio::sync::OnceCell<Vec<u8>>,
    pub ticker: Ticker,
}

impl Guest {
    /// Does no work yet.
    pub const fn new(precompiled: Precompiled) -> Self {
        Self { precompiled, loaded: OnceLock::new() }
    }

    /// Loads the code now, if that has not happened, and gives the identity of its build.
    pub fn build(&self) -> Result<[u8; 16], Error> {
        Ok(self.loaded()?.layout.build)
    }

    pub(crate) fn loaded(&self) -> Result<&Loaded, Error> {
        let load = || -> wasmtime::Result<Loaded> {
            let module = self.precompiled.load()?;
            let memory = module.get_export("memory").and_then(|export| export.memory().cloned());
            Ok(Loaded {
                linked: imports::link(&module)?,
                layout: postcard::from_bytes(self.precompiled.layout)?,
                initial_bytes: memory.map_or(0, |memory| memory.minimum() * memory.page_size()),
                pristine: tokio::sync::OnceCell::new(),
                ticker: Ticker::start(module.engine().clone())?,
            })
        };
        let explain =
            |error| Error::new("UNSUPPORTED_PLATFORM", format!("The WebAssembly engine cannot start here: {error:#}"));
        self.loaded.get_or_init(|| load().map_err(explain)).as_ref().map_err(Clone::clone)
    }
}

/// Advances the engine's epoch while any guest runs, and sleeps otherwise.
pub(crate) struct Ticker {
    activity: Arc<Activity>,
    thread: Thread,
}

#[derive(Default)]
struct Activity {
    running: AtomicUsize,
    /// Keeps the thread awake between short steps, so that a step does not pay for waking it.
    recent: AtomicBool,
}

/// Keeps the ticker going until it is dropped.
pub(crate) struct Ticking<'a>(&'a Activity);

impl Ticker {
    fn start(engine: Engine) -> std::io::Result<Self> {
        let activity = Arc::new(Activity::default());
        let seen = activity.clone();
        let handle = std::thread::Builder::new().name("sandkeep-ticker".into()).spawn(move || {
            loop {
                while !seen.recent.swap(false, SeqCst) && seen.running.load(SeqCst) == 0 {
                    std::thread::park();
                }
                std::thread::sleep(TICK);
                engine.increment_epoch();
            }
        })?;
        Ok(Self { activity, thread: handle.thread().clone() })
    }

    pub fn keep_ticking(&self) -> Ticking<'_> {
        self.activity.running.fetch_add(1, SeqCst);
        self.activity.recent.store(true, SeqCst);
        self.thread.unpark();
        Ticking(&self.activity)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}

//! The way from tokio's threads back to one Node environment.

use std::sync::{Arc, LazyLock};

use napi::bindgen_prelude::{External, Function, Uint8ArraySlice, retain_current_module_for_unload_safety};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;
use parking_lot::Mutex;
use sandkeep_host::Tokio;
use sandkeep_machine::{Config, Engine, Error, Event, Opening, Reply, Response, Sandbox, Sink, Snapshot, binding};
use tokio::runtime::{Builder, Runtime};

use crate::embedded::GUEST;
use crate::events::Delivery;
use crate::sandbox::Handle;
use crate::sources::SourceLine;
use crate::{Result, parse, throw};

/// Guests run here, never on Node's event loop or libuv's pool. All environments of the process share it.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    retain_current_module_for_unload_safety();
    let mut builder = Builder::new_multi_thread();
    // One poll of a busy guest lasts a whole tick, so new work and timers take every other turn.
    builder.enable_time().global_queue_interval(2).event_interval(2).thread_name("sandkeep");
    // A sandbox that waits for a source holds a thread, and must not hold the last.
    builder.max_blocking_threads(1 << 16);
    builder.build().expect("tokio's threads start")
});

/// Loads the guest on a thread of its own, while JavaScript is still compiling the package.
#[napi(catch_unwind)]
#[allow(dead_code, reason = "napi registers it")]
pub fn warm_up() {
    retain_current_module_for_unload_safety();
    // A failure shows again, with its reason, in the first sandbox.
    _ = std::thread::Builder::new().spawn(|| {
        let _within = RUNTIME.enter();
        // Without a spare core, a rehearsal would only hold up the first real run.
        if RUNTIME.metrics().num_workers() > 1 {
            Sandbox::rehearse(&GUEST, Arc::new(|_, _| {}));
        } else {
            _ = GUEST.load();
        }
    });
}

fn read_config(json: &str, line: Option<&SourceLine>) -> Result<Config> {
    let mut config: Config = parse(json)?;
    config.sources = line.map(SourceLine::sources);
    Ok(config)
}

type Wake = ThreadsafeFunction<(), (), Vec<Delivery>, Status, false, true>;

/// The way into the host for one Node environment.
#[napi]
pub struct Bridge {
    sink: Sink,
    wake: Arc<Mutex<Wake>>,
}

#[napi]
impl Bridge {
    /// `receive` gets each batch of events. It must not throw.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        #[napi(ts_arg_type = "(events: NativeEvent[]) => void")] receive: Function<(), ()>,
    ) -> napi::Result<Self> {
        let queue = Arc::new(Mutex::new(Vec::new()));
        let drained = queue.clone();
        let builder = receive.build_threadsafe_function::<()>().weak::<true>();
        let wake = Arc::new(Mutex::new(builder.build_callback(move |_| Ok(std::mem::take(&mut *drained.lock())))?));
        let waker = wake.clone();
        let sink = Arc::new(move |ticket, events: Vec<Event>| {
            let mut queue = queue.lock();
            let is_first = queue.is_empty();
            queue.extend(events.into_iter().map(|event| Delivery { ticket, event }));
            drop(queue);
            if is_first {
                waker.lock().call((), ThreadsafeFunctionCallMode::NonBlocking);
            }
        });
        Ok(Self { sink, wake })
    }

    /// Holds the process open, or lets it go.
    #[napi(catch_unwind)]
    #[allow(deprecated, reason = "the alternative, a threadsafe function for each operation, costs more than a run")]
    pub fn keep_alive(&self, env: Env, wanted: bool) -> napi::Result<()> {
        let mut wake = self.wake.lock();
        if wanted { wake.refer(&env) } else { wake.unref(&env) }
    }

    /// Whether guests can run while the event loop does.
    #[napi(catch_unwind)]
    pub fn has_spare_core(&self) -> bool {
        RUNTIME.metrics().num_workers() > 1
    }

    pub(crate) fn reply(&self, ticket: u32) -> Reply {
        Reply::new(ticket, self.sink.clone())
    }

    /// Does work that takes long and never yields, on a thread that runs no guest.
    pub(crate) fn spawn_blocking(
        &self,
        ticket: u32,
        work: impl FnOnce() -> std::result::Result<Response, Error> + Send + 'static,
    ) {
        let reply = self.reply(ticket);
        RUNTIME.spawn_blocking(move || reply.finish(work()));
    }

    fn spawn(&self, ticket: u32, work: impl Future<Output = std::result::Result<Response, Error>> + Send + 'static) {
        let reply = self.reply(ticket);
        RUNTIME.spawn(async { reply.finish(work.await) });
    }

    /// The identity of the embedded guest build.
    #[napi(catch_unwind)]
    pub fn guest_build(&self) -> Result<String> {
        binding::guest_build(&GUEST).map_err(throw)
    }

    /// `config` is a `HostConfig`, as JSON.
    #[napi(catch_unwind)]
    pub fn create_sandbox(
        &self,
        env: Env,
        config: String,
        paths: Vec<String>,
        #[napi(ts_arg_type = "Uint8Array[]")] contents: Vec<Uint8ArraySlice>,
        line: Option<&SourceLine>,
        parent: Option<&Handle>,
    ) -> Result<Handle> {
        let _within = RUNTIME.enter();
        let config = read_config(&config, line)?;
        let files = paths.iter().zip(&contents).map(|(path, content)| (path.as_str(), &content[..]));
        let sandbox = match parent.and_then(|parent| parent.0.as_ref()) {
            None if line.is_none() => Sandbox::new(&GUEST, config, files),
            parent => {
                let files = files.map(|(path, content)| (path.into(), content.into())).collect();
                Sandbox::new_in_background(&GUEST, config, parent, files)
            }
        };
        Ok(Handle::new(&env, sandbox.map_err(throw)?))
    }

    /// Takes the next bytes of a snapshot. Unless they are the last, the response has the `opening` for the next call.
    #[napi(catch_unwind)]
    pub fn open_snapshot(
        &self,
        ticket: u32,
        #[napi(ts_arg_type = "Uint8Array[]")] pieces: Vec<Uint8ArraySlice>,
        key: &[u8],
        is_last: bool,
        #[napi(ts_arg_type = "object")] opening: Option<&External<Mutex<Option<Box<Opening>>>>>,
    ) {
        let bytes = pieces.iter().map(|piece| &piece[..]).collect::<Vec<_>>().concat();
        let opening = opening.and_then(|begun| begun.lock().take()).unwrap_or_else(|| Box::new(Opening::new(key)));
        self.spawn(ticket, async move { binding::open_snapshot::<Tokio>(opening, &bytes, is_last) });
    }

    #[napi(catch_unwind)]
    pub fn restore(
        &self,
        ticket: u32,
        #[napi(ts_arg_type = "object")] opened: &External<Mutex<Option<Box<Snapshot>>>>,
        config: String,
        line: Option<&SourceLine>,
    ) -> Result<()> {
        let snapshot =
            opened.lock().take().ok_or_else(|| napi::Error::new("INTERNAL", "The snapshot has been used."))?;
        self.spawn(ticket, Sandbox::restore(&GUEST, *snapshot, read_config(&config, line)?));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn replay(&self, ticket: u32, bytes: &[u8]) {
        self.spawn(ticket, binding::replay(&GUEST, bytes.to_vec()));
    }

    #[napi(catch_unwind)]
    pub fn timeline(&self, ticket: u32, bytes: &[u8]) {
        let bytes = bytes.to_vec();
        self.spawn(ticket, async move { binding::timeline(&bytes) });
    }
}

//! The guest's code, loaded once for the process.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use sandkeep_engine::{Layout, Reservation};
use sandkeep_machine::{Build, Engine, Error, Instance, Trap};
use tokio::sync::{OnceCell, Semaphore};
use wasmtime::{Enabled, InstancePre, PoolingAllocationConfig, Result};

use crate::instance::{NativeInstance, StoreData, to_trap};
use crate::native_code::{affordable_reservation, prepare_image};
use crate::ticker::Ticker;
use crate::wasi::WasiContext;
use crate::{Precompiled, Tokio, linker, signals};

/// How many instances come from wasmtime's pool, which resets a slot instead of mapping a new one. That halves the cost
/// of a short-lived sandbox. Further instances are mapped on demand.
const POOL_SLOTS: u32 = 32;

/// About what an instance takes beside a copy of the image: the pages that it changes, and its stacks.
const INSTANCE_BYTES: u64 = 256 << 10;

/// The guest's own stack, which is part of its initial memory and of no copy of the image.
const GUEST_STACK_BYTES: u64 = 4 << 20;

/// How much of a slot's changed memory is reset by copying, and stays resident.
const KEPT_RESIDENT_BYTES: usize = 1 << 20;

/// The guest's code, shared by every sandbox of the process. It is loaded on first use.
pub struct Guest {
    precompiled: Precompiled,
    loaded: OnceLock<Result<Loaded, Error>>,
}

type Linked = InstancePre<StoreData>;

struct Loaded {
    precompiled: Precompiled,
    /// In the pool's engine, where there is a pool.
    linked: Linked,
    /// The pool's free slots.
    slots: Option<Semaphore>,
    /// In the engine for instances beyond the pool, which needs its own copy of the code.
    overflow: Arc<OnceLock<Result<Linked>>>,
    build: Build,
    initial_memory: OnceCell<&'static [u8]>,
    ticker: Ticker,
}

impl Guest {
    /// Does no work yet.
    pub const fn new(precompiled: Precompiled) -> Self {
        Self { precompiled, loaded: OnceLock::new() }
    }

    fn loaded(&self) -> Result<&Loaded, Error> {
        let explain =
            |error| Error::new("UNSUPPORTED_PLATFORM", format!("The WebAssembly engine cannot start here: {error:#}"));
        self.loaded
            .get_or_init(|| signals::around_start(|| Loaded::new(self.precompiled)).map_err(explain))
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl Engine for Guest {
    type Runtime = Tokio;
    type Instance = NativeInstance;
    type Wasi = WasiContext;

    const MIN_STAY: Duration = Duration::ZERO;

    fn load(&self) -> Result<Build, Error> {
        Ok(self.loaded()?.build)
    }

    async fn instantiate(&'static self) -> Result<NativeInstance, Trap> {
        let loaded = self.loaded().map_err(|error| Trap::Other(error.message))?;
        loaded.instantiate().await.map_err(to_trap)
    }

    /// It is that of an instance which is kept for ever, since that takes less than a copy would.
    async fn initial_memory(&'static self, start: u64) -> Result<&'static [u8], Trap> {
        let loaded = self.loaded().map_err(|error| Trap::Other(error.message))?;
        let keep_instance = || async move {
            let spare: &'static mut NativeInstance = Box::leak(Box::new(self.instantiate().await?));
            Ok(&spare.memory()[start as usize..])
        };
        loaded.initial_memory.get_or_try_init(keep_instance).await.copied()
    }
}

fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_core_instances(POOL_SLOTS).total_memories(POOL_SLOTS).total_tables(POOL_SLOTS).total_stacks(POOL_SLOTS);
    pool.table_keep_resident(KEPT_RESIDENT_BYTES);
    // Without the kernel's list of changed pages, wasmtime would copy the start of the memory, which is idle stack.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Auto).linear_memory_keep_resident(KEPT_RESIDENT_BYTES);
    }
    pool
}

impl Loaded {
    fn new(precompiled: Precompiled) -> Result<Self> {
        let reservation = affordable_reservation();
        let mut config = sandkeep_engine::config(reservation);
        config.allocation_strategy(pool());
        // Where the system refuses the pool, or code in place, every instance is mapped on demand.
        let pooled = (reservation == Reservation::Full).then(|| precompiled.load_in_place(config).ok()).flatten();
        let slots = pooled.is_some().then(|| Semaphore::new(POOL_SLOTS as usize));
        let module = pooled.map_or_else(|| precompiled.load_copy(reservation), Ok)?;
        let is_image_shared = prepare_image(&module)?;
        let memory = module.get_export("memory").and_then(|export| export.memory().cloned());
        let initial_bytes = memory.map_or(0, |memory| memory.minimum() * memory.page_size());
        let copied_bytes = if is_image_shared { 0 } else { initial_bytes.saturating_sub(GUEST_STACK_BYTES) };
        let layout: Layout = postcard::from_bytes(precompiled.layout)?;

        let overflow = Arc::new(OnceLock::<Result<Linked>>::new());
        let (engine, other) = (module.engine().clone(), overflow.clone());
        let ticker = Ticker::start(move || {
            // The application may have replaced a handler where we cannot see it, as on another thread.
            signals::restore();
            engine.increment_epoch();
            if let Some(Ok(linked)) = other.get() {
                linked.module().engine().increment_epoch();
            }
        })?;
        Ok(Self {
            precompiled,
            linked: linker::link(&module)?,
            slots,
            overflow,
            build: Build {
                id: layout.build,
                mutable_start: layout.mutable_start,
                initial_bytes,
                instance_bytes: INSTANCE_BYTES + copied_bytes,
            },
            initial_memory: OnceCell::new(),
            ticker,
        })
    }

    async fn instantiate(&'static self) -> Result<NativeInstance> {
        let (linked, slot) = match self.slots.as_ref().map(Semaphore::try_acquire) {
            None => (&self.linked, None),
            Some(Ok(slot)) => (&self.linked, Some(slot)),
            Some(Err(_)) => (self.overflow()?, None),
        };
        NativeInstance::new(linked, slot, &self.ticker).await
    }

    /// The code for instances beyond the pool, which is loaded when the first is needed.
    fn overflow(&self) -> Result<&Linked> {
        let load = || {
            let module = self.precompiled.load_copy(Reservation::Full)?;
            prepare_image(&module)?;
            linker::link(&module)
        };
        self.overflow.get_or_init(load).as_ref().map_err(|error| wasmtime::format_err!("{error:#}"))
    }
}

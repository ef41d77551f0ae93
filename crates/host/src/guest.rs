//! The guest's code, loaded once for the process.

use std::sync::{Arc, OnceLock};

use sandkeep_engine::{Layout, Reservation};
use tokio::sync::{Semaphore, SemaphorePermit};
use wasmtime::{Enabled, InstancePre, PoolingAllocationConfig, Result};

use crate::native_code::{affordable_reservation, prepare_image};
use crate::ticker::Ticker;
use crate::world::World;
use crate::{Error, Precompiled, imports, signals};

/// How many instances come from wasmtime's pool, which resets a slot instead of mapping a new one. That halves the cost
/// of a short-lived sandbox. Further instances are mapped on demand.
const POOL_SLOTS: u32 = 32;

/// With more instances than this, idle ones are packed away early, which keeps slots free for those that have work.
const UNCROWDED_INSTANCES: usize = POOL_SLOTS as usize / 2;

/// With more than this, they are packed early too, unless waits have been short of late.
const FEW_INSTANCES: usize = 2;

/// How much of a slot's changed memory is reset by copying, and stays resident.
const KEPT_RESIDENT_BYTES: usize = 1 << 20;

/// The guest's code, shared by every sandbox of the process. It is loaded on first use.
pub struct Guest {
    precompiled: Precompiled,
    loaded: OnceLock<Result<Loaded, Error>>,
}

type Linked = InstancePre<World>;

pub(crate) struct Loaded {
    precompiled: Precompiled,
    /// In the pool's engine, where there is a pool.
    pub linked: Linked,
    /// The pool's free slots.
    slots: Option<Semaphore>,
    /// Each instance holds a clone, so this counts them.
    instances: Arc<()>,
    /// In the engine for instances beyond the pool, which needs its own copy of the code.
    overflow: Arc<OnceLock<Result<Linked>>>,
    pub layout: Layout,
    /// The size of a new instance's memory, which no limit counts.
    pub initial_bytes: u64,
    /// The mutable part of a new instance's memory, against which changed pages are found.
    pub pristine: tokio::sync::OnceCell<&'static [u8]>,
    pub ticker: Ticker,
}

/// What an instance must hold until its store is dropped.
pub(crate) struct Place {
    pub slot: Option<SemaphorePermit<'static>>,
    _counted: Arc<()>,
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
        let explain =
            |error| Error::new("UNSUPPORTED_PLATFORM", format!("The WebAssembly engine cannot start here: {error:#}"));
        self.loaded
            .get_or_init(|| signals::around_start(|| Loaded::new(self.precompiled)).map_err(explain))
            .as_ref()
            .map_err(Clone::clone)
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
        prepare_image(&module)?;
        let memory = module.get_export("memory").and_then(|export| export.memory().cloned());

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
            linked: imports::link(&module)?,
            slots,
            instances: Arc::default(),
            overflow,
            layout: postcard::from_bytes(precompiled.layout)?,
            initial_bytes: memory.map_or(0, |memory| memory.minimum() * memory.page_size()),
            pristine: tokio::sync::OnceCell::new(),
            ticker,
        })
    }

    pub fn is_crowded(&self) -> bool {
        Arc::strong_count(&self.instances) - 1 > UNCROWDED_INSTANCES
    }

    pub fn has_few_instances(&self) -> bool {
        Arc::strong_count(&self.instances) - 1 <= FEW_INSTANCES
    }

    /// What to make a new instance from, and its place.
    pub fn place(&'static self) -> Result<(&'static Linked, Place)> {
        let place = |slot| Place { slot, _counted: self.instances.clone() };
        match self.slots.as_ref().map(Semaphore::try_acquire) {
            Some(Err(_)) => {
                let load = || {
                    let module = self.precompiled.load_copy(Reservation::Full)?;
                    prepare_image(&module)?;
                    imports::link(&module)
                };
                let linked =
                    self.overflow.get_or_init(load).as_ref().map_err(|error| wasmtime::format_err!("{error:#}"))?;
                Ok((linked, place(None)))
            }
            slot => Ok((&self.linked, place(slot.and_then(Result::ok)))),
        }
    }
}

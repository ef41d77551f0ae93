//! One instance of the guest, in a wasmtime store of its own.

use std::pin::pin;

use cpu_time::ThreadTime;
use sandkeep_machine::{Instance, Trap, World};
use tokio::sync::SemaphorePermit;
use wasmtime::{InstancePre, Memory, Result, Store, TypedFunc, UpdateDeadline, format_err};

use crate::Guest;
use crate::native_code::{give_up, prefer_huge_pages};
use crate::ticker::Ticker;

const MAX_MEMORY_BYTES: usize = 4 << 30;

/// A heap gets huge pages only beyond this size.
const SMALL_HEAP_BYTES: usize = 2 << 20;

/// What the guest's imports reach.
#[derive(Default)]
pub(crate) struct StoreData {
    /// `None` between steps.
    pub world: Option<Box<World<Guest>>>,
    /// `None` while the instance is being made.
    pub memory: Option<Memory>,
}

/// An instance of the guest.
pub struct NativeInstance {
    store: Store<StoreData>,
    step: TypedFunc<u32, u64>,
    memory: Memory,
    ticker: &'static Ticker,
    /// Its place in the pool. Declared after the store, so that it is given back after that has been dropped.
    _slot: Option<SemaphorePermit<'static>>,
}

impl NativeInstance {
    pub(crate) async fn new(
        linked: &InstancePre<StoreData>,
        slot: Option<SemaphorePermit<'static>>,
        ticker: &'static Ticker,
    ) -> Result<Self> {
        let mut store = Store::new(linked.module().engine(), StoreData::default());
        store.limiter_async(|data| data);
        store.epoch_deadline_callback(|mut store| {
            if let Some(world) = &mut store.data_mut().world {
                world.tick()?;
            }
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store.set_epoch_deadline(1);
        let instance = linked.instantiate_async(&mut store).await?;
        let memory = instance.get_memory(&mut store, "memory").ok_or_else(|| format_err!("it exports no memory"))?;
        let step = instance.get_typed_func(&mut store, "step")?;
        store.data_mut().memory = Some(memory);
        // The advice costs a mapping, of which a process has too few to give one to each of thousands of instances.
        if slot.is_some() {
            let start = memory.data_size(&store) + SMALL_HEAP_BYTES;
            prefer_huge_pages(memory.data_ptr(&store).wrapping_add(start), MAX_MEMORY_BYTES.saturating_sub(start));
        }
        Ok(Self { store, step, memory, ticker, _slot: slot })
    }
}

impl Instance<Guest> for NativeInstance {
    type Memory = [u8];

    fn memory(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut self.store)
    }

    async fn step(&mut self, world: Box<World<Guest>>, input_bytes: u32) -> (Box<World<Guest>>, Result<u64, Trap>) {
        let _ticking = self.ticker.keep_ticking();
        let cpu_time = world.cpu_time().clone();
        self.store.data_mut().world = Some(world);
        // The next tick may be about to fall, and a short step should not lose its turn to that.
        self.store.set_epoch_deadline(2);
        let result = {
            let mut call = pin!(self.step.call_async(&mut self.store, input_bytes));
            // A guest moves between threads only where it yields, so each poll is timed on its own thread.
            let timed = std::future::poll_fn(|context| {
                let _entered = crate::signals::enter();
                let started = ThreadTime::now();
                let poll = call.as_mut().poll(context);
                cpu_time.add(started.elapsed());
                poll
            });
            timed.await
        };
        (self.store.data_mut().world.take().expect("nothing else takes the world"), result.map_err(to_trap))
    }

    async fn grow(&mut self, pages: u64) -> Result<(), Trap> {
        self.memory.grow_async(&mut self.store, pages).await.map(drop).map_err(to_trap)
    }

    fn give_up(&mut self, address: u64, length: usize) {
        give_up(&mut self.memory()[address as usize..][..length]);
    }
}

pub(crate) fn to_trap(error: wasmtime::Error) -> Trap {
    match error.downcast_ref() {
        Some(wasmtime::Trap::StackOverflow) => Trap::StackOverflow,
        Some(wasmtime::Trap::MemoryOutOfBounds) => Trap::OutOfBounds,
        _ => Trap::new(error.root_cause()),
    }
}

/// Between steps only the machine makes memory grow, and it has asked itself.
#[async_trait::async_trait]
impl wasmtime::ResourceLimiterAsync for StoreData {
    async fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        if let Some(world) = &mut self.world {
            world.allow_growth(current as u64, desired as u64).await?;
        }
        Ok(true)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(self.world.as_mut().map_or(error, |world| world.growth_failed().into()))
    }

    async fn table_growing(&mut self, current: usize, _: usize, _: Option<usize>) -> Result<bool> {
        Ok(current == 0)
    }
}

//! One instance of the guest, and the store that holds its world.

use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;

use cpu_time::ThreadTime;
use sandkeep_protocol::{Input, Output};
use sandkeep_vfs::Vfs;
use tokio::sync::SemaphorePermit;
use wasmtime::{InstancePre, Memory, Result, Store, Trap, TypedFunc, UpdateDeadline, ensure, format_err};

use crate::calls::Calls;
use crate::door::Door;
use crate::guest::Loaded;
use crate::imports::slice;
use crate::limits::Halt;
use crate::native_code::prefer_huge_pages;
use crate::pages::{Pages, first_mutable};
use crate::process::Share;
use crate::world::World;

const WASM_PAGE_BYTES: u64 = 65_536;
const MAX_MEMORY_BYTES: usize = 4 << 30;

/// A heap gets huge pages only beyond this size.
const SMALL_HEAP_BYTES: usize = 2 << 20;

/// A world, and the guest's instance in it. The instance is made on first use and can be thrown away.
pub(crate) struct Instance {
    pub guest: &'static Loaded,
    /// `None` only while it is being replaced.
    store: Option<Store<World>>,
    step: Option<TypedFunc<u32, u64>>,
    /// Declared after the store, so that it is dropped after it.
    slot: Option<SemaphorePermit<'static>>,
}

fn new_store(linked: &InstancePre<World>, world: World) -> Store<World> {
    let mut store = Store::new(linked.module().engine(), world);
    store.limiter(|world| world);
    store.epoch_deadline_callback(|mut store| {
        store.data_mut().on_tick()?;
        Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
    });
    store
}

impl Instance {
    pub fn new(guest: &'static Loaded, world: World) -> Self {
        Self { guest, store: Some(new_store(&guest.linked, world)), step: None, slot: None }
    }

    /// An instance whose world has these files, and reaches nobody.
    pub fn detached(guest: &'static Loaded, files: Vfs, door: &Door) -> Self {
        Self::new(guest, World::new(files, Door::new(door.folders.clone())))
    }

    fn store(&mut self) -> &mut Store<World> {
        self.store.as_mut().expect("the store is put back at once")
    }

    pub fn world(&mut self) -> &mut World {
        self.store().data_mut()
    }

    /// Whether the guest has been instantiated, and so may hold variables.
    pub fn is_live(&self) -> bool {
        self.step.is_some()
    }

    /// Throws the guest's instance away, and keeps the world.
    pub fn discard(&mut self) {
        self.replace_store(&self.guest.linked);
    }

    fn replace_store(&mut self, linked: &InstancePre<World>) {
        let world = self.store.take().map(|store| World { memory: None, share: Share::default(), ..store.into_data() });
        (self.store, self.step, self.slot) = (world.map(|world| new_store(linked, world)), None, None);
    }

    /// How far the memory has grown.
    pub fn grown_bytes(&mut self) -> u64 {
        let size = self.world().memory.map_or(0, |memory| memory.data_size(self.store()));
        (size as u64).saturating_sub(self.guest.initial_bytes)
    }

    /// Lets the memory grow to this many bytes beyond a new instance's.
    pub fn limit_memory(&mut self, bytes: u64) {
        self.world().meter.max_memory_bytes = self.guest.initial_bytes.saturating_add(bytes);
    }

    async fn instantiate(&mut self) -> Result<(TypedFunc<u32, u64>, Memory)> {
        if let Some(live) = self.step.clone().zip(self.world().memory) {
            return Ok(live);
        }
        let guest = self.guest;
        let (linked, slot) = guest.place()?;
        self.replace_store(linked);
        let is_pooled = slot.is_some();
        self.slot = slot;
        let store = self.store();
        store.set_epoch_deadline(1);
        let instance = linked.instantiate_async(&mut *store).await?;
        let memory = instance.get_memory(&mut *store, "memory").ok_or_else(|| format_err!("it exports no memory"))?;
        let step = instance.get_typed_func(&mut *store, "step")?;
        store.data_mut().memory = Some(memory);
        // The advice costs a mapping, of which a process has too few to give one to each of thousands of instances.
        if is_pooled {
            let start = memory.data_size(&*store) + SMALL_HEAP_BYTES;
            prefer_huge_pages(memory.data_ptr(&*store).wrapping_add(start), MAX_MEMORY_BYTES.saturating_sub(start));
        }
        self.step = Some(step.clone());
        Ok((step, memory))
    }

    /// Takes one step. After a failure the instance must be discarded.
    pub async fn step(&mut self, input: Input) -> Result<Output, Halt> {
        self.try_step(input).await.map_err(|error| {
            let last_words = std::mem::take(&mut self.world().last_words);
            let last_words = String::from_utf8_lossy(&last_words);
            match error.downcast_ref() {
                // The guest's own stack lies at the bottom of its memory, so overflowing it leaves the memory.
                Some(Trap::StackOverflow | Trap::MemoryOutOfBounds) => Halt::Recursion,
                _ if last_words.contains("memory allocation of") || last_words.contains("capacity overflow") => {
                    Halt::Memory
                }
                _ => Halt::Fault(format!("{} {}", error.root_cause(), last_words.trim())),
            }
        })
    }

    async fn try_step(&mut self, input: Input) -> Result<Output> {
        let (step, memory) = self.instantiate().await?;
        let _ticking = self.guest.ticker.keep_ticking();
        let store = self.store();
        store.data_mut().outgoing = postcard::to_stdvec(&input)?;
        drop(input);
        let length = u32::try_from(store.data().outgoing.len())?;
        let cpu_ns = store.data().meter.cpu_ns.clone();
        store.set_epoch_deadline(1);
        let location = {
            let mut call = pin!(step.call_async(&mut *store, length));
            // A guest moves between threads only where it yields, so each poll is timed on its own thread.
            let timed = std::future::poll_fn(|context| {
                let started = ThreadTime::now();
                let poll = call.as_mut().poll(context);
                cpu_ns.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
                poll
            });
            timed.await?
        };
        let (memory, world) = memory.data_and_store_mut(store);
        let message = slice(memory, (location >> 32) as u32, location as u32 as usize)?;
        // A decoded request is many times the size of an encoded one, so they are counted first.
        let (requests, _) = postcard::take_from_bytes::<u64>(message)?;
        if requests > world.run.as_ref().map_or(0, |run| Calls::capacity(&run.limits)) {
            world.halt(Halt::Calls);
            return Ok(Output { requests: Vec::new(), state: sandkeep_protocol::State::Busy });
        }
        Ok(postcard::from_bytes(message)?)
    }

    /// The pages that differ from a new instance's; `None` if there is no instance.
    pub async fn capture(&mut self) -> Result<Option<Pages>> {
        let Some(memory) = self.world().memory else { return Ok(None) };
        let (guest, start) = (self.guest, first_mutable(&self.guest.layout));
        let world = self.world();
        let mut spare = guest.pristine.get().is_none().then(|| Self::detached(guest, world.files.clone(), &world.door));
        let pristine = guest.pristine.get_or_try_init(async || {
            let spare = spare.as_mut().ok_or_else(|| format_err!("the pristine memory was lost"))?;
            spare.limit_memory(0);
            let (_, memory) = spare.instantiate().await?;
            wasmtime::error::Ok(memory.data(spare.store())[start..].to_vec())
        });
        let pristine = pristine.await?;
        Ok(Some(Pages::capture(memory.data(self.store()), start, pristine)))
    }

    /// Makes a new instance whose memory is what `pages` were captured from.
    pub async fn restore(&mut self, pages: &Pages) -> Result<()> {
        ensure!(!self.is_live(), "there is an instance already");
        let growth = pages.memory_bytes.saturating_sub(self.guest.initial_bytes);
        self.limit_memory(growth);
        let (_, memory) = self.instantiate().await?;
        memory.grow(self.store(), growth / WASM_PAGE_BYTES)?;
        let start = first_mutable(&self.guest.layout);
        pages.apply(memory.data_mut(self.store()), start).ok_or_else(|| format_err!("its pages lie outside its memory"))
    }
}

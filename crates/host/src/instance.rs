//! One instance of the guest, and the store that holds its world.

use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;

use cpu_time::ThreadTime;
use sandkeep_protocol::{Input, Output};
use sandkeep_vfs::Vfs;
use wasmtime::{InstancePre, Memory, Result, Store, Trap, TypedFunc, UpdateDeadline, ensure, format_err};

use crate::door::Door;
use crate::guest::{Loaded, Place};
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

/// An instance that has grown further is never packed, since that would take long and save little.
const MAX_PACKED_BYTES: u64 = 4 << 20;

/// All that remains of an instance while it is packed away.
struct Packed {
    pages: Pages,
    /// Kept, so that the process's cap cannot refuse to bring the instance back.
    share: Share,
}

/// A world, and the guest's instance in it. The instance is made on first use, and can be thrown or packed away.
pub(crate) struct Instance {
    pub guest: &'static Loaded,
    /// `None` only while it is being replaced.
    store: Option<Store<World>>,
    step: Option<TypedFunc<u32, u64>>,
    /// Declared after the store, so that it is dropped after it.
    place: Option<Place>,
    packed: Option<Packed>,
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
        Self { guest, store: Some(new_store(&guest.linked, world)), step: None, place: None, packed: None }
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

    /// Throws the guest's instance away, and keeps the world.
    pub fn discard(&mut self) {
        self.replace_store(&self.guest.linked);
        self.packed = None;
    }

    fn replace_store(&mut self, linked: &InstancePre<World>) {
        let world = self.store.take().map(|store| World { memory: None, share: Share::default(), ..store.into_data() });
        (self.store, self.step, self.place) = (world.map(|world| new_store(linked, world)), None, None);
    }

    /// How far the memory has grown.
    pub fn grown_bytes(&mut self) -> u64 {
        let live = self.world().memory.map(|memory| memory.data_size(self.store()) as u64);
        let size = live.or(self.packed.as_ref().map(|packed| packed.pages.memory_bytes));
        size.unwrap_or(0).saturating_sub(self.guest.initial_bytes)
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
        let (linked, place) = guest.place()?;
        self.replace_store(linked);
        let is_pooled = place.slot.is_some();
        self.place = Some(place);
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
        if let Some(packed) = self.packed.take() {
            Box::pin(self.unpack(packed)).await?;
        }
        let (step, memory) = self.instantiate().await?;
        let _ticking = self.guest.ticker.keep_ticking();
        let store = self.store();
        store.data_mut().outgoing = postcard::to_stdvec(&input)?;
        drop(input);
        let length = u32::try_from(store.data().outgoing.len())?;
        let cpu_ns = store.data().meter.cpu_ns.clone();
        // The next tick may be about to fall, and a short step should not lose its turn to that.
        store.set_epoch_deadline(2);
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
        Ok(crate::step_output::decode(message, world)?)
    }

    /// The pages that differ from a new instance's; `None` if there is no instance.
    pub async fn capture(&mut self) -> Result<Option<Pages>> {
        let Some(memory) = self.world().memory else {
            return Ok(self.packed.as_ref().map(|packed| packed.pages.clone()));
        };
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
        ensure!(self.step.is_none() && self.packed.is_none(), "there is an instance already");
        self.fill(pages).await
    }

    /// Whether there is an instance that is worth packing away.
    pub fn can_pack(&mut self) -> bool {
        self.step.is_some() && self.grown_bytes() <= MAX_PACKED_BYTES
    }

    /// Keeps only what the instance has changed, and frees the rest until the next step. The guest cannot tell.
    pub async fn pack(&mut self) {
        // An instance that cannot be packed stays as it is.
        let Ok(Some(pages)) = self.capture().await else { return };
        let share = std::mem::take(&mut self.world().share);
        self.discard();
        self.packed = Some(Packed { pages, share });
    }

    async fn unpack(&mut self, Packed { pages, share }: Packed) -> Result<()> {
        let limit = self.world().meter.max_memory_bytes;
        self.world().is_unpacking = true;
        let filled = self.fill(&pages).await;
        let world = self.world();
        (world.meter.max_memory_bytes, world.share, world.is_unpacking) = (limit, share, false);
        filled
    }

    async fn fill(&mut self, pages: &Pages) -> Result<()> {
        let growth = pages.memory_bytes.saturating_sub(self.guest.initial_bytes);
        self.limit_memory(growth);
        let (_, memory) = self.instantiate().await?;
        memory.grow(self.store(), growth / WASM_PAGE_BYTES)?;
        let start = first_mutable(&self.guest.layout);
        pages.apply(memory.data_mut(self.store()), start).ok_or_else(|| format_err!("its pages lie outside its memory"))
    }
}

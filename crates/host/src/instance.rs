//! One instance of the guest, and the store that holds its world.

use std::ops::Range;
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;

use cpu_time::ThreadTime;
use sandkeep_protocol::{Input, Output};
use sandkeep_vfs::{HostFolders, Options, Vfs};
use wasmtime::{InstancePre, Memory, Result, Store, Trap, TypedFunc, UpdateDeadline, ensure, format_err};

use crate::door::Door;
use crate::guest::{Loaded, Place};
use crate::imports::slice;
use crate::limits::Halt;
use crate::native_code::{give_up, prefer_huge_pages};
use crate::owner::Direct;
use crate::pages::{Pages, Segment, compare, first_mutable, segment_ranges};
use crate::room::INSTANCE_BYTES;
use crate::world::World;

const WASM_PAGE_BYTES: u64 = 65_536;
const MAX_MEMORY_BYTES: usize = 4 << 30;

/// A heap gets huge pages only beyond this size.
const SMALL_HEAP_BYTES: usize = 2 << 20;

/// An instance that has grown no further is packed and brought back in about a millisecond.
const SMALL_INSTANCE_BYTES: u64 = 4 << 20;

/// The far end of the guest's own stack, which lies at the bottom of its memory. The first page is left out, since a null
/// pointer leads there.
const STACK_END: Range<usize> = 4 << 10..64 << 10;

/// A world, and the guest's instance in it. The instance is made on first use, and can be thrown or packed away.
pub(crate) struct Instance {
    pub guest: &'static Loaded,
    /// `None` only while it is being replaced.
    store: Option<Store<World>>,
    step: Option<TypedFunc<u32, u64>>,
    /// Declared after the store, so that it is dropped after it.
    place: Option<Place>,
    /// All that remains of the instance while it is packed away.
    packed: Option<Pages>,
}

fn new_store(linked: &InstancePre<World>, world: World) -> Store<World> {
    let mut store = Store::new(linked.module().engine(), world);
    store.limiter_async(|world| world);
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
        let world = self.world();
        (world.room.guest_bytes, world.room.is_loose, world.outgoing) = (0, false, Vec::new());
    }

    fn replace_store(&mut self, linked: &InstancePre<World>) {
        let world = self.store.take().map(|store| World { memory: None, ..store.into_data() });
        (self.store, self.step, self.place) = (world.map(|world| new_store(linked, world)), None, None);
    }

    /// How far the memory has grown.
    pub fn grown_bytes(&mut self) -> u64 {
        let live = self.world().memory.map(|memory| memory.data_size(self.store()) as u64);
        let size = live.or(self.packed.as_ref().map(|packed| packed.memory_bytes));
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
        store.data_mut().room.guest_bytes = INSTANCE_BYTES;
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
                Some(Trap::StackOverflow) => Halt::Recursion,
                Some(Trap::MemoryOutOfBounds) if self.has_filled_its_stack() => Halt::Recursion,
                _ if last_words.contains("memory allocation of") || last_words.contains("capacity overflow") => {
                    Halt::Memory
                }
                _ => Halt::Fault(format!("{} {}", error.root_cause(), last_words.trim())),
            }
        })
    }

    /// Overflowing its own stack takes the guest out of its memory, and so does a stray pointer. Only the first leaves
    /// frames at the stack's end.
    fn has_filled_its_stack(&mut self) -> bool {
        let memory = self.world().memory;
        let stack_end = memory.and_then(|memory| memory.data(self.store()).get(STACK_END));
        stack_end.is_some_and(|bytes| bytes.iter().any(|byte| *byte != 0))
    }

    async fn try_step(&mut self, input: Input) -> Result<Output> {
        if let Some(pages) = self.packed.take() {
            Box::pin(self.unpack(pages)).await?;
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
                let _entered = crate::signals::enter();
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

    /// The mutable part of a new instance's memory. That instance is kept for ever, which takes less than a copy would.
    async fn pristine(guest: &'static Loaded) -> Result<&'static [u8]> {
        let make = || async move {
            let folders = HostFolders::default();
            let files = Vfs::new(Options::default(), &mut Direct(&folders))?;
            let mut spare = Self::new(guest, World::new(files, Door::new(folders)));
            spare.limit_memory(0);
            let (_, memory) = spare.instantiate().await?;
            let spare: &'static mut Self = Box::leak(Box::new(spare));
            // It keeps its slot, but is no part of the crowd.
            std::mem::forget(spare.place.take().and_then(|place| place.slot));
            wasmtime::error::Ok(&memory.data(spare.store())[first_mutable(&guest.layout)..])
        };
        guest.pristine.get_or_try_init(make).await.copied()
    }

    /// The pages that differ from a new instance's; `None` if there is no instance.
    pub async fn capture(&mut self) -> Result<Option<Pages>> {
        match self.world().memory {
            Some(memory) => self.compare(memory, |row, _| Segment::new(row)).await.map(Some),
            None => Ok(self.packed.clone()),
        }
    }

    /// `keep` gets each row of changed pages, with the memory that it stands for.
    async fn compare(&mut self, memory: Memory, keep: impl Fn(&[u8], &mut [u8]) -> Segment) -> Result<Pages> {
        let (pristine, start) = (Self::pristine(self.guest).await?, first_mutable(&self.guest.layout));
        let (end, mut row, mut segments) = (memory.data_size(self.store()), Vec::new(), Vec::new());
        for (index, range) in segment_ranges(start, end).enumerate() {
            take_turns(index).await;
            let bytes = memory.data_mut(self.store());
            row.clear();
            compare(bytes, range.clone(), start, pristine, &mut row);
            segments.extend((!row.is_empty()).then(|| keep(&row, &mut bytes[range])));
        }
        Ok(Pages { memory_bytes: end as u64, segments })
    }

    /// Puts what `pages` were captured from in the place of the instance. It stays packed away until its next step.
    pub fn restore(&mut self, pages: Pages) {
        self.discard();
        let room = &mut self.world().room;
        room.guest_bytes = pages.held_bytes();
        room.is_loose = room.guest_bytes > SMALL_INSTANCE_BYTES && !pages.is_compressed();
        self.packed = Some(pages);
    }

    /// Whether packing would free anything.
    pub fn can_pack(&mut self) -> bool {
        self.step.is_some() || self.world().room.is_loose
    }

    pub fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    pub fn is_small(&mut self) -> bool {
        self.grown_bytes() <= SMALL_INSTANCE_BYTES
    }

    /// Keeps only what the instance has changed, and frees the rest until the next step. The guest cannot tell.
    pub async fn pack(&mut self) {
        let Some(memory) = self.world().memory else { return self.compress_packed().await };
        let is_small = self.is_small();
        let keep = |row: &[u8], bytes: &mut [u8]| {
            // A large memory is freed as it is read, so that packing needs no room.
            if !is_small {
                give_up(bytes);
            }
            Segment::compressed(row)
        };
        // That can fail only before it has begun, and the instance then stays as it is.
        if let Ok(pages) = self.compare(memory, keep).await {
            self.restore(pages);
            self.world().weigh();
        }
    }

    async fn compress_packed(&mut self) {
        let Some(mut pages) = self.packed.take() else { return };
        for (index, segment) in pages.segments.iter_mut().enumerate() {
            take_turns(index).await;
            *segment = segment.to_compressed();
        }
        self.restore(pages);
        self.world().weigh();
    }

    async fn unpack(&mut self, pages: Pages) -> Result<()> {
        let world = self.world();
        let limits = (world.meter.max_memory_bytes, world.room.is_refusable);
        // Only a recording, which anyone can write, is refused the memory that it had.
        world.room.is_refusable &= world.door.playback.is_some();
        let filled = self.fill(pages).await;
        let world = self.world();
        (world.meter.max_memory_bytes, world.room.is_refusable) = limits;
        filled
    }

    async fn fill(&mut self, pages: Pages) -> Result<()> {
        let growth = pages.memory_bytes.saturating_sub(self.guest.initial_bytes);
        ensure!(growth < MAX_MEMORY_BYTES as u64, "its memory is too large");
        self.limit_memory(growth);
        let (_, memory) = self.instantiate().await?;
        memory.grow_async(self.store(), growth / WASM_PAGE_BYTES).await?;
        let start = first_mutable(&self.guest.layout);
        for (index, segment) in pages.segments.into_iter().enumerate() {
            take_turns(index).await;
            let applied = segment.apply(memory.data_mut(self.store()), start);
            applied.ok_or_else(|| format_err!("its pages lie outside its memory"))?;
        }
        Ok(())
    }
}

/// Lets other sandboxes run between the segments of a large memory.
async fn take_turns(segment: usize) {
    if segment >= 4 {
        tokio::task::yield_now().await;
    }
}

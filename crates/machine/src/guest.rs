//! A sandbox's guest: an instance that is made on first use, and can be thrown or packed away.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sandkeep_protocol::{Input, Output};

use crate::limits::Halt;
use crate::memory::read_checked;
use crate::pages::{Pages, Segment, compare, first_mutable, segment_ranges};
use crate::world::OwnedWorld;
use crate::{Build, Engine, Error, Instance, Memory, Runtime, Trap, World, step_output};

const WASM_PAGE_BYTES: u64 = 65_536;
const MAX_MEMORY_BYTES: u64 = 4 << 30;

/// An instance that has grown no further is packed and brought back in about a millisecond.
const SMALL_INSTANCE_BYTES: u64 = 4 << 20;

/// The far end of the guest's own stack, which lies at the bottom of its memory. The first page is left out, since a null
/// pointer leads there.
const STACK_END_ADDRESS: u32 = 4 << 10;
const STACK_END_BYTES: u32 = 60 << 10;

static INSTANCES: AtomicUsize = AtomicUsize::new(0);

/// How many instances the process's sandboxes have.
pub(crate) fn instance_count() -> usize {
    INSTANCES.load(Relaxed)
}

/// An instance that is part of [`instance_count`].
struct Counted<I>(I);

impl<I> Counted<I> {
    fn new(instance: I) -> Self {
        INSTANCES.fetch_add(1, Relaxed);
        Self(instance)
    }
}

impl<I> Drop for Counted<I> {
    fn drop(&mut self) {
        INSTANCES.fetch_sub(1, Relaxed);
    }
}

enum Body<E: Engine> {
    /// It has not run yet, or has been thrown away.
    Absent,
    Live(Counted<E::Instance>),
    /// Only what differs from a new instance remains.
    Packed(Pages),
}

pub(crate) struct Guest<E: Engine> {
    engine: &'static E,
    build: Build,
    body: Body<E>,
}

impl<E: Engine> Guest<E> {
    /// Loads the engine, if that has not happened. It makes no instance yet.
    pub fn new(engine: &'static E) -> Result<Self, Error> {
        Ok(Self { engine, build: engine.load()?, body: Body::Absent })
    }

    /// Another guest of the same build, which has not run.
    pub fn fresh(&self) -> Self {
        Self { engine: self.engine, build: self.build, body: Body::Absent }
    }

    pub fn build_id(&self) -> [u8; 16] {
        self.build.id
    }

    /// How far the memory has grown.
    pub fn grown_bytes(&mut self) -> u64 {
        let size = match &mut self.body {
            Body::Absent => 0,
            Body::Live(instance) => instance.0.memory().size(),
            Body::Packed(pages) => pages.memory_bytes,
        };
        size.saturating_sub(self.build.initial_bytes)
    }

    /// About what it takes when it is not packed away.
    pub fn unpacked_bytes(&mut self) -> u64 {
        self.build.instance_bytes + self.grown_bytes()
    }

    pub fn is_packed(&self) -> bool {
        matches!(self.body, Body::Packed(_))
    }

    pub fn is_small(&mut self) -> bool {
        self.grown_bytes() <= SMALL_INSTANCE_BYTES
    }

    /// Lets the memory grow to this many bytes beyond a new instance's.
    pub fn limit_memory(&self, world: &mut World<E>, bytes: u64) {
        world.meter.limit_memory(self.build.initial_bytes.saturating_add(bytes));
    }

    /// Throws the guest away, with its variables.
    pub fn discard(&mut self, world: &mut World<E>) {
        self.body = Body::Absent;
        world.room.note_no_guest();
        world.exchange.take_message();
    }

    /// Takes one step. After a failure the guest must be discarded.
    pub async fn step(&mut self, world: &mut OwnedWorld<E>, input: Input) -> Result<Output, Halt> {
        let stepped = self.try_step(world, input).await;
        stepped.map_err(|trap| self.explain(&trap, &world.exchange.take_panic_text()))
    }

    async fn try_step(&mut self, world: &mut OwnedWorld<E>, input: Input) -> Result<Output, Trap> {
        if !matches!(self.body, Body::Live(_)) {
            Box::pin(self.wake(world)).await?;
        }
        let Body::Live(Counted(instance)) = &mut self.body else { unreachable!("it has been woken") };
        let input_bytes = world.exchange.offer(&input)?;
        drop(input);
        let (lent, location) = instance.step(world.lend(), input_bytes).await;
        world.take_back(lent);
        let location = location?;
        let message = read_checked(instance.memory(), (location >> 32) as u32, location as u32)?;
        step_output::decode(&message, world).map_err(Trap::new)
    }

    /// What a trap means for the run. If the machine asked for it, the run has its reason already.
    fn explain(&mut self, trap: &Trap, panic_text: &str) -> Halt {
        match trap {
            Trap::StackOverflow => Halt::Recursion,
            Trap::OutOfBounds if self.has_filled_its_stack() => Halt::Recursion,
            Trap::Unsorted(_) if panic_text.is_empty() && self.has_filled_its_stack() => Halt::Recursion,
            _ => Halt::Fault(format!("{trap} {}", panic_text.trim())),
        }
    }

    /// Overflowing its own stack takes the guest out of its memory, and so does a stray pointer. Only the first leaves
    /// frames at the stack's end.
    fn has_filled_its_stack(&mut self) -> bool {
        let Body::Live(Counted(instance)) = &mut self.body else { return false };
        let stack_end = read_checked(instance.memory(), STACK_END_ADDRESS, STACK_END_BYTES);
        stack_end.is_ok_and(|bytes| bytes.iter().any(|byte| *byte != 0))
    }

    /// Makes an instance, and gives it the pages that were packed away.
    async fn wake(&mut self, world: &mut World<E>) -> Result<(), Trap> {
        let growth = self.grown_bytes();
        if growth >= MAX_MEMORY_BYTES {
            return Err(Trap::new("its memory is too large"));
        }
        let before = std::mem::replace(&mut self.body, Body::Absent);
        let mut instance = Counted::new(self.engine.instantiate().await?);
        world.room.note_new_instance(self.build.instance_bytes);
        if let Body::Packed(pages) = before {
            let added_pages = growth / WASM_PAGE_BYTES;
            world.take_room_to_unpack(added_pages * WASM_PAGE_BYTES).await?;
            instance.0.grow(added_pages).await.map_err(|_| world.growth_failed())?;
            for (index, segment) in pages.segments.into_iter().enumerate() {
                take_turns::<E>(index).await;
                let applied = segment.apply(instance.0.memory(), first_mutable(&self.build));
                applied.ok_or_else(|| Trap::new("its pages lie outside its memory"))?;
            }
        }
        self.body = Body::Live(instance);
        Ok(())
    }

    /// The pages that differ from a new instance's; `None` if the guest is absent.
    pub async fn capture(&mut self) -> Result<Option<Pages>, Trap> {
        Ok(match &mut self.body {
            Body::Absent => None,
            Body::Packed(pages) => Some(pages.clone()),
            Body::Live(Counted(instance)) => {
                Some(changed_pages(self.engine, self.build, instance, Copying::Quick).await?)
            }
        })
    }

    /// Puts what `pages` were captured from in the place of the guest. It stays packed away until its next step.
    pub fn restore(&mut self, world: &mut World<E>, pages: Pages) {
        self.discard(world);
        let bytes = pages.held_bytes();
        world.room.note_packed_guest(bytes, bytes > SMALL_INSTANCE_BYTES && !pages.is_compressed());
        self.body = Body::Packed(pages);
    }

    /// Keeps only what the instance has changed, and frees the rest until the next step. The guest cannot tell.
    pub async fn pack(&mut self, world: &mut World<E>) {
        let copying = if self.is_small() { Copying::Compressed } else { Copying::CompressedAndFreed };
        let pages = match &mut self.body {
            Body::Absent => return,
            Body::Live(Counted(instance)) => {
                // That can fail only before it has begun, and the instance then stays as it is.
                let Ok(pages) = changed_pages(self.engine, self.build, instance, copying).await else { return };
                pages
            }
            Body::Packed(pages) => {
                for (index, segment) in pages.segments.iter_mut().enumerate() {
                    take_turns::<E>(index).await;
                    *segment = segment.to_compressed();
                }
                pages.clone()
            }
        };
        self.restore(world, pages);
        world.update_account();
    }
}

/// How changed pages are copied out of an instance.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Copying {
    Quick,
    Compressed,
    /// The memory is freed as it is read, so that packing a large one needs no room.
    CompressedAndFreed,
}

async fn changed_pages<E: Engine>(
    engine: &'static E,
    build: Build,
    instance: &mut E::Instance,
    copying: Copying,
) -> Result<Pages, Trap> {
    let start = first_mutable(&build);
    let initial = engine.initial_memory(start).await?;
    let memory_bytes = instance.memory().size();
    let (mut row, mut segments) = (Vec::new(), Vec::new());
    for (index, range) in segment_ranges(start, memory_bytes).enumerate() {
        take_turns::<E>(index).await;
        let length = (range.end - range.start) as usize;
        row.clear();
        compare(&instance.memory().read(range.start, length), range.start - start, initial, &mut row);
        if row.is_empty() {
            continue;
        }
        if copying == Copying::CompressedAndFreed {
            instance.give_up(range.start, length);
        }
        segments.push(if copying == Copying::Quick { Segment::new(&row) } else { Segment::compressed(&row) });
    }
    Ok(Pages { memory_bytes, segments })
}

/// Lets other sandboxes run between the segments of a large memory.
async fn take_turns<E: Engine>(segment: usize) {
    if segment >= 4 {
        E::Runtime::yield_now().await;
    }
}

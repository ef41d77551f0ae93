//! The guest's instances, which JavaScript holds. Their memory is not this module's, so it is reached by copying.

use std::borrow::Cow;
use std::future::ready;
use std::sync::OnceLock;
use std::time::Duration;

use sandkeep_machine::{Build, Engine, Error, Instance, Memory, PlainWasi, Trap, World};
use serde::Deserialize;

use crate::executor::OneThread;
use crate::{step, sys, turns, wire};

pub const PAGE_BYTES: u64 = 65_536;

/// The guest's own stack. All the rest of its memory is copied into each instance.
const STACK_BYTES: u64 = 4 << 20;

/// JavaScript's WebAssembly.
pub struct Portable;

/// An instance. Dropping it leaves it to JavaScript's collector.
pub struct Guest(GuestMemory);

/// The memory of the instance with this id.
#[derive(Clone, Copy)]
pub struct GuestMemory(pub u32);

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Failure {
    StackOverflow,
    Trap { message: String },
    Other { message: String },
}

/// What an import has given, unless it has left a reason for failing.
pub fn checked<T>(value: T) -> Result<T, Trap> {
    match wire::take() {
        None => Ok(value),
        Some((Failure::StackOverflow, _)) => Err(Trap::StackOverflow),
        Some((Failure::Trap { message }, _)) => Err(Trap::Unsorted(message)),
        Some((Failure::Other { message }, _)) => Err(Trap::Other(message)),
    }
}

impl Guest {
    fn new() -> Result<Self, Trap> {
        checked(sys::guest_create()).map(|id| Self(GuestMemory(id)))
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        sys::guest_drop(self.0.0);
    }
}

impl GuestMemory {
    /// Gives how many pages it had before.
    pub fn grow(self, pages: u64) -> Result<u32, Trap> {
        checked(sys::guest_grow(self.0, pages.try_into().map_err(Trap::new)?))
    }
}

impl Memory for GuestMemory {
    fn size(&self) -> u64 {
        u64::from(sys::guest_pages(self.0)) * PAGE_BYTES
    }

    fn read(&self, address: u64, length: usize) -> Cow<'_, [u8]> {
        sys::read_guest(self.0, address as u32, length).into()
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        sys::write_guest(self.0, address as u32, bytes);
    }
}

impl Instance<Portable> for Guest {
    type Memory = GuestMemory;

    fn memory(&mut self) -> &mut GuestMemory {
        &mut self.0
    }

    async fn step(
        &mut self,
        world: Box<World<Portable>>,
        input_bytes: u32,
    ) -> (Box<World<Portable>>, Result<u64, Trap>) {
        step::take(self.0, world, input_bytes)
    }

    fn grow(&mut self, pages: u64) -> impl Future<Output = Result<(), Trap>> + Send {
        ready(self.0.grow(pages).map(drop))
    }
}

fn read_build() -> Result<Build, Trap> {
    sys::guest_layout();
    let layout = wire::take::<()>().map(|(_, mut parts)| parts.bytes()).unwrap_or_default();
    let (id, mutable_start) = postcard::from_bytes(&layout).map_err(|_| Trap::new("the guest has no layout"))?;
    let initial_bytes = Guest::new()?.0.size();
    Ok(Build { id, mutable_start, initial_bytes, instance_bytes: initial_bytes - STACK_BYTES })
}

/// Makes a value once, unless that fails.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Trap>) -> Result<&T, Trap> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl Engine for Portable {
    type Runtime = OneThread;
    type Instance = Guest;
    type Wasi = PlainWasi;

    const MIN_STAY: Duration = Duration::from_millis(100);

    fn can_guest_wait() -> bool {
        turns::can_all_others_go_on()
    }

    fn load(&self) -> Result<Build, Error> {
        static BUILD: OnceLock<Build> = OnceLock::new();
        let explain = |trap| Error::new("UNSUPPORTED_PLATFORM", format!("The guest cannot start here: {trap}"));
        once(&BUILD, read_build).copied().map_err(explain)
    }

    async fn instantiate(&'static self) -> Result<Guest, Trap> {
        Guest::new()
    }

    async fn initial_memory(&'static self, start: u64) -> Result<&'static [u8], Trap> {
        static MEMORY: OnceLock<Vec<u8>> = OnceLock::new();
        let copy = || Guest::new().map(|guest| guest.0.read(start, (guest.0.size() - start) as usize).into_owned());
        once(&MEMORY, copy).map(Vec::as_slice)
    }
}

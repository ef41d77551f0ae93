//! What a driver supplies: an [`Engine`] that runs WebAssembly, and a [`Runtime`] that runs tasks.
//!
//! In return it links the guest's imports to the methods of [`World`], and calls [`World::tick`] and
//! [`World::allow_growth`] while the guest computes.

use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, Instant};

use sandkeep_vfs::Folder;

use crate::{Error, Memory, Wasi, World};

/// Tasks and time, and what else the machine needs of the system.
pub trait Runtime: 'static {
    /// Starts a task.
    fn spawn(task: impl Future<Output = ()> + Send + 'static);

    /// Starts work that takes long and never waits, where it holds up no guest. With one thread, it can be done at once.
    fn spawn_blocking(work: impl FnOnce() + Send + 'static);

    /// Ends at `deadline` or soon after. Most of these are dropped long before, so that must leave nothing behind.
    fn sleep_until(deadline: Instant) -> impl Future<Output = ()> + Send;

    /// Lets other tasks run first.
    fn yield_now() -> impl Future<Output = ()> + Send;

    /// Lets other tasks and new messages come first, if this task has had a long turn. It follows every step.
    fn yield_if_due() -> impl Future<Output = ()> + Send;

    /// Opens a folder of the host, to be mounted.
    ///
    /// # Errors
    /// If it cannot be read, or the environment has no folders. The application gets the message.
    fn open_folder(path: &Path) -> std::io::Result<Box<dyn Folder>>;

    /// Keeps the thread awake until a message `has_arrived`, if that pays, but not beyond `until`.
    fn spin(_until: Instant, _has_arrived: impl Fn() -> bool) {}

    /// Makes the allocator give its free memory back to the system.
    fn return_free_memory() {}
}

/// One build of the guest, and the engine that runs it.
pub trait Engine: Sized + Sync + 'static {
    /// Where its sandboxes' tasks run.
    type Runtime: Runtime;

    /// An instance of the guest.
    type Instance: Instance<Self>;

    /// What serves WASI's clock and randomness. [`crate::PlainWasi`] does, for an engine that brings no WASI.
    type Wasi: Wasi;

    /// How long an instance stays in memory after it has begun to wait, unless the process is at its cap. The slower
    /// instances are to make, the longer that should be.
    const MIN_STAY: Duration;

    /// Whether the guest that is in the middle of a step can wait there now, while all other sandboxes go on.
    ///
    /// If not, the futures of [`World`] are ready when they are first polled. A run that finds the process at its cap
    /// then takes at once the room that other sandboxes have been told to make, where it would have waited for them.
    fn can_guest_wait() -> bool {
        true
    }

    /// Loads the guest, unless that has happened. The other methods are called only after it has succeeded.
    ///
    /// # Errors
    /// `UNSUPPORTED_PLATFORM`, if the engine cannot start.
    fn load(&self) -> Result<Build, Error>;

    /// Makes an instance, whose memory is what the guest's `initialize` left.
    fn instantiate(&'static self) -> impl Future<Output = Result<Self::Instance, Trap>> + Send;

    /// A new instance's memory, from `start` to its end. `start` is the same each time.
    fn initial_memory(&'static self, start: u64) -> impl Future<Output = Result<&'static [u8], Trap>> + Send;
}

/// What the machine needs to know about a build of the guest.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    /// A digest of the pre-initialised module. A snapshot's memory pages fit only the build that they came from.
    pub id: [u8; 16],
    /// Below this address lie the stack, which is dead between steps, and the constants.
    pub mutable_start: u32,
    /// The size of a new instance's memory, which no limit counts.
    pub initial_bytes: u64,
    /// About what a new instance adds to the process's memory. What instances share is no part of that.
    pub instance_bytes: u64,
}

/// An instance of the guest. Dropping it frees it, and after a trap only its memory is looked at.
pub trait Instance<E: Engine>: Send + 'static {
    /// How its memory is reached.
    type Memory: Memory + ?Sized;

    /// Its memory, between steps.
    fn memory(&mut self) -> &mut Self::Memory;

    /// Calls the guest's `step` export, and gives its result.
    ///
    /// The world is lent for the step, so that the guest's imports can reach it, and is given back however the step ends.
    /// All the time that the guest computes must be added to [`World::cpu_time`], at the latest before each tick.
    fn step(
        &mut self,
        world: Box<World<E>>,
        input_bytes: u32,
    ) -> impl Future<Output = (Box<World<E>>, Result<u64, Trap>)> + Send;

    /// Adds pages of 64 KiB to the memory, between steps. The machine has allowed them already.
    fn grow(&mut self, pages: u64) -> impl Future<Output = Result<(), Trap>> + Send;

    /// Says that a part of the memory will not be used again, so that it can be freed before the instance is.
    fn give_up(&mut self, _address: u64, _length: usize) {}
}

/// Why the guest did not get to the end of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trap {
    /// The engine's stack ran out.
    StackOverflow,
    /// The guest reached outside its memory.
    OutOfBounds,
    /// One of the guest's own, in the words of an engine that gives no kind.
    Unsorted(String),
    /// Anything else, in words. That includes each trap that the machine has asked for.
    Other(String),
}

impl Trap {
    /// A trap for this reason.
    pub fn new(reason: impl Display) -> Self {
        Self::Other(reason.to_string())
    }
}

impl Display for Trap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::StackOverflow => "wasm trap: call stack exhausted",
            Self::OutOfBounds => "wasm trap: out of bounds memory access",
            Self::Unsorted(reason) | Self::Other(reason) => reason,
        })
    }
}

impl std::error::Error for Trap {}

//! WASI's clock and randomness, from behind the door. Nothing else of WASI leads anywhere.

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::Rng;
use sandkeep_protocol::MAX_RANDOM_BYTES;

use crate::memory::write_checked;
use crate::{Clock, Memory, Trap};

/// What serves `clock_time_get` and `random_get`. One is made for each start or resumption of a run that uses them.
pub trait Wasi: Send + 'static {
    /// It must read `clock` once for each call, and take the low byte of one `u32` from `random` for each random byte.
    /// Otherwise recordings would not move between drivers.
    fn new(clock: Clock, random: ChaCha20Rng) -> Self;
}

/// The two functions, for an engine that brings no WASI of its own. Each gives WASI's error number, or zero.
pub struct PlainWasi {
    clock: Clock,
    random: ChaCha20Rng,
}

impl Wasi for PlainWasi {
    fn new(clock: Clock, random: ChaCha20Rng) -> Self {
        Self { clock, random }
    }
}

impl PlainWasi {
    /// Writes the time of the wall clock (0) or the monotonic one (1). There is no clock of computing time.
    ///
    /// # Errors
    /// If there is no such clock, or the address is wild.
    pub fn clock_time_get(&mut self, memory: &mut (impl Memory + ?Sized), clock: u32, time: u32) -> Result<u32, Trap> {
        const EBADF: u32 = 8;
        const EOVERFLOW: u32 = 61;
        let now = match clock {
            0 => self.clock.wall_time(),
            1 => self.clock.monotonic_time(),
            2 | 3 => return Ok(EBADF),
            _ => return Err(Trap::new("it asked for a clock that does not exist")),
        };
        let Ok(nanoseconds) = u64::try_from(now.as_nanos()) else { return Ok(EOVERFLOW) };
        write_checked(memory, time, &nanoseconds.to_le_bytes())?;
        Ok(0)
    }

    /// Fills a buffer with random bytes.
    ///
    /// # Errors
    /// If it is too long, or its address is wild.
    pub fn random_get(&mut self, memory: &mut (impl Memory + ?Sized), buffer: u32, length: u32) -> Result<u32, Trap> {
        if length as usize > MAX_RANDOM_BYTES {
            return Err(Trap::new("it asked for too many random bytes at once"));
        }
        let bytes: Vec<u8> = (0..length).map(|_| self.random.next_u32() as u8).collect();
        write_checked(memory, buffer, &bytes)?;
        Ok(0)
    }
}

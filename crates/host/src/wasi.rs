//! `wasmtime-wasi`, with the machine's clock and randomness behind it.

use std::time::Duration;

use sandkeep_machine::{ChaCha20Rng, Clock, Wasi};
use sandkeep_protocol::MAX_RANDOM_BYTES;
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::{HostMonotonicClock, HostWallClock, WasiCtx};

/// A WASI context, of which only the clocks and randomness are ever linked.
pub struct WasiContext(pub(crate) WasiP1Ctx);

impl Wasi for WasiContext {
    fn new(clock: Clock, random: ChaCha20Rng) -> Self {
        let mut builder = WasiCtx::builder();
        builder.wall_clock(WasiClock(clock.clone())).monotonic_clock(WasiClock(clock));
        builder.secure_random(random).max_random_size(MAX_RANDOM_BYTES as u64);
        Self(builder.build_p1())
    }
}

struct WasiClock(Clock);

impl HostWallClock for WasiClock {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        self.0.wall_time()
    }
}

impl HostMonotonicClock for WasiClock {
    fn resolution(&self) -> u64 {
        1_000_000
    }

    fn now(&self) -> u64 {
        self.0.monotonic_time().as_nanos() as u64
    }
}

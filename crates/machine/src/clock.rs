//! The guest's clocks, in whole milliseconds.
//!
//! The wall clock is the monotonic one plus an offset that is fixed when a run starts or resumes. So one number says
//! what both read, and the journal needs an entry only when that number changes: at most one a millisecond, however
//! often the guest looks.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

/// After `reads` more reads, the clock had advanced by `advance_ms`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tick {
    pub reads: u64,
    pub advance_ms: u64,
}

#[derive(Default)]
struct State {
    /// What the guest last saw.
    monotonic_ms: u64,
    wall_offset_ms: i64,
    /// In a live run: an instant, and what the monotonic clock read then.
    anchor: Option<(Instant, u64)>,
    stepping: bool,
    reads: u64,
    /// This step's ticks: those taken so far or, in a replay, those to come, the next one last.
    ticks: Vec<Tick>,
}

/// A handle to one sandbox's clocks.
#[derive(Clone, Default)]
pub struct Clock(Arc<Mutex<State>>);

/// The real time, in milliseconds since 1970.
pub(crate) fn real_time_ms() -> i64 {
    since_1970().as_millis() as i64
}

fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl State {
    fn live_ms(&self) -> Option<u64> {
        self.anchor.map(|(instant, base)| base.saturating_add(instant.elapsed().as_millis() as u64))
    }

    fn read(&mut self) -> u64 {
        if !self.stepping {
            return self.monotonic_ms;
        }
        let reads = self.reads;
        let tick = match self.live_ms() {
            Some(now) if now > self.monotonic_ms => {
                let tick = Tick { reads, advance_ms: now - self.monotonic_ms };
                self.ticks.push(tick);
                Some(tick)
            }
            Some(_) => None,
            None => self.ticks.pop_if(|tick| tick.reads <= reads),
        };
        self.reads = if tick.is_some() { 1 } else { reads + 1 };
        self.monotonic_ms = self.monotonic_ms.saturating_add(tick.map_or(0, |tick| tick.advance_ms));
        self.monotonic_ms
    }
}

impl Clock {
    /// What the guest last saw on the monotonic clock.
    pub(crate) fn seen_ms(&self) -> u64 {
        self.0.lock().monotonic_ms
    }

    /// Moves the monotonic clock forward to `monotonic_ms`.
    pub(crate) fn skip_to(&self, monotonic_ms: u64) {
        let mut state = self.0.lock();
        state.monotonic_ms = state.monotonic_ms.max(monotonic_ms);
    }

    /// Lets real time pass from now on, and gives the offset of the wall clock.
    pub(crate) fn start(&self) -> i64 {
        let (wall, now) = (since_1970(), Instant::now());
        // Both clocks turn over when the host's wall clock does, so the guest's never reads earlier than that.
        let last_turn = now.checked_sub(Duration::from_nanos((wall.subsec_nanos() % 1_000_000).into())).unwrap_or(now);
        let mut state = self.0.lock();
        state.anchor = Some((last_turn, state.monotonic_ms));
        (wall.as_millis() as i64).saturating_sub_unsigned(state.monotonic_ms)
    }

    /// Stops real time from passing, and gives what the monotonic clock would read.
    pub(crate) fn stop(&self) -> u64 {
        let mut state = self.0.lock();
        let now = state.live_ms().unwrap_or(state.monotonic_ms);
        state.anchor = None;
        now
    }

    pub(crate) fn set_wall_offset(&self, offset_ms: i64) {
        self.0.lock().wall_offset_ms = offset_ms;
    }

    /// When the running monotonic clock will read `monotonic_ms`; `None` if never.
    pub(crate) fn instant_of(&self, monotonic_ms: u64) -> Option<Instant> {
        let (instant, base) = self.0.lock().anchor?;
        instant.checked_add(Duration::from_millis(monotonic_ms.saturating_sub(base)))
    }

    /// Says how the clocks advance in a replay's next step.
    pub(crate) fn expect(&self, mut ticks: Vec<Tick>) {
        ticks.reverse();
        self.0.lock().ticks = ticks;
    }

    /// Begins a step. Outside one the clocks stand still.
    pub(crate) fn begin_step(&self) {
        let mut state = self.0.lock();
        (state.stepping, state.reads) = (true, 0);
    }

    /// Ends a step and gives its ticks. A replay that read less often than the recording makes up for it here.
    pub(crate) fn end_step(&self) -> Vec<Tick> {
        let mut state = self.0.lock();
        state.stepping = false;
        let ticks = std::mem::take(&mut state.ticks);
        if state.anchor.is_none() {
            state.monotonic_ms = ticks.iter().fold(state.monotonic_ms, |now, tick| now.saturating_add(tick.advance_ms));
        }
        ticks
    }

    /// Reads the wall clock for the guest.
    pub(crate) fn wall_ms(&self) -> i64 {
        let mut state = self.0.lock();
        let now = state.read();
        state.wall_offset_ms.saturating_add_unsigned(now)
    }

    /// Reads the wall clock for the guest, as the time since 1970.
    pub fn wall_time(&self) -> Duration {
        Duration::from_millis(self.wall_ms().max(0).cast_unsigned())
    }

    /// Reads the monotonic clock for the guest. Its nanoseconds fit 64 bits.
    pub fn monotonic_time(&self) -> Duration {
        Duration::from_nanos(self.0.lock().read().saturating_mul(1_000_000))
    }
}

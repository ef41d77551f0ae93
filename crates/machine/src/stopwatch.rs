//! The time that counts against a run's timeout.

use std::time::{Duration, Instant};

pub(crate) struct Stopwatch {
    counted: Duration,
    /// `None` while a call waits for approval.
    since: Option<Instant>,
}

impl Stopwatch {
    /// Starts with the time that was counted before a pause.
    pub fn start(counted: Duration) -> Self {
        Self { counted, since: Some(Instant::now()) }
    }

    pub fn read(&self) -> Duration {
        self.counted + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn hold(&mut self, held: bool) {
        *self = Self { counted: self.read(), since: (!held).then(Instant::now) };
    }

    /// When it will read `timeout_ms`; `None` while it is held.
    pub fn deadline(&self, timeout_ms: u64) -> Option<Instant> {
        self.since?.checked_add(Duration::from_millis(timeout_ms).saturating_sub(self.counted))
    }
}

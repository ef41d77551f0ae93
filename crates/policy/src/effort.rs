//! Rules run on the application's event loop, so there is a limit on what an input can make one of them do.

use std::{
    cell::{Cell, OnceCell},
    time::{Duration, Instant},
};

/// How often the states of regular expressions may fill their caches.
pub(crate) const MAX_CACHE_FILLS: usize = 8;

const MAX_TIME: Duration = Duration::from_secs(1);

/// The work that is left for one rule, over all the items of an input. Once it is spent, the rule does not hold.
#[derive(Debug)]
pub struct Effort {
    fills: Cell<usize>,
    time: Duration,
    /// Most rules test one value, and never look at the clock.
    start: OnceCell<Instant>,
}

impl Default for Effort {
    fn default() -> Self {
        Self { fills: Cell::new(MAX_CACHE_FILLS), time: MAX_TIME, start: OnceCell::new() }
    }
}

impl Effort {
    /// For explaining a denial: enough less than the default to run out wherever that did.
    pub(crate) fn reduced() -> Self {
        Self { fills: Cell::new(MAX_CACHE_FILLS / 2), time: MAX_TIME / 4, start: OnceCell::new() }
    }

    pub(crate) fn spend_fills(&self, fills: usize) {
        self.fills.set(self.fills.get().saturating_sub(fills));
    }

    pub(crate) fn has_fills(&self) -> bool {
        self.fills.get() > 0
    }

    pub(crate) fn is_spent(&self) -> bool {
        !self.has_fills() || self.start.get_or_init(Instant::now).elapsed() > self.time
    }
}

//! The thread that interrupts busy guests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::Thread;
use std::time::Duration;

/// How long a busy guest keeps a thread before others get a turn and its limits are checked.
const TICK: Duration = Duration::from_millis(2);

/// Ticks while any guest runs, and sleeps otherwise.
pub(crate) struct Ticker {
    activity: Arc<Activity>,
    thread: Thread,
}

#[derive(Default)]
struct Activity {
    running: AtomicUsize,
    /// Keeps the thread awake between short steps, so that a step does not pay for waking it.
    recent: AtomicBool,
}

/// Keeps the ticker going until it is dropped.
pub(crate) struct Ticking<'a>(&'a Activity);

impl Ticker {
    pub fn start(tick: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        let activity = Arc::new(Activity::default());
        let seen = activity.clone();
        let handle = std::thread::Builder::new().name("sandkeep-ticker".into()).spawn(move || {
            loop {
                while !seen.recent.swap(false, SeqCst) && seen.running.load(SeqCst) == 0 {
                    std::thread::park();
                }
                std::thread::sleep(TICK);
                tick();
            }
        })?;
        Ok(Self { activity, thread: handle.thread().clone() })
    }

    pub fn keep_ticking(&self) -> Ticking<'_> {
        self.activity.running.fetch_add(1, SeqCst);
        if !self.activity.recent.swap(true, SeqCst) {
            // No tick may have looked at the handlers for a long time.
            crate::signals::restore();
        }
        self.thread.unpark();
        Ticking(&self.activity)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}

//! How a sandbox waits: on its thread for a message that is about to come, and packed away for one that is not.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::Message;
use crate::instance::Instance;

/// How long a thread looks for a message before it sleeps. Waking it costs more than all the rest of a quick call.
const SPIN: Duration = Duration::from_micros(100);

/// How long an idle instance stays in memory at most.
const MAX_PATIENCE: Duration = Duration::from_secs(5);

/// Whether a thread is spinning. One event loop feeds all of them, so a second would gain nothing.
static SPINNING: AtomicBool = AtomicBool::new(false);

/// What a sandbox has learned from its waits.
#[derive(Default)]
pub(crate) struct Waiting {
    /// Whether the last message took too long for spinning to be of use.
    is_slow: bool,
    /// How long the instance stays in memory while the process is crowded. It grows each time that packing proves
    /// hasty, so that a busy run is packed only a few times.
    patience: Duration,
}

fn spin(inbox: &UnboundedReceiver<Message>, until: Instant) {
    let runtime = Handle::current().metrics();
    if runtime.num_workers() == 1 || SPINNING.swap(true, Relaxed) {
        return;
    }
    while inbox.is_empty() && !inbox.is_closed() && runtime.global_queue_depth() == 0 && Instant::now() < until {
        // The event loop may need this very core.
        std::thread::yield_now();
    }
    SPINNING.store(false, Relaxed);
}

/// The next message, unless `until` comes first. Notes it if the handle has been dropped.
async fn receive(instance: &mut Instance, until: Option<Instant>) -> Option<Message> {
    let world = instance.world();
    let Some(inbox) = &mut world.inbox else {
        world.abandon();
        return None;
    };
    let received = match until {
        Some(until) => tokio::time::timeout_at(until.into(), inbox.recv()).await.ok()?,
        None => inbox.recv().await,
    };
    if received.is_none() {
        world.abandon();
    }
    received
}

impl Waiting {
    /// Notes that a run has ended or paused. What comes next is usually a long way off.
    pub fn rest(&mut self) {
        self.patience = Duration::ZERO;
    }

    /// The next message; `None` if `until` comes first or the handle has been dropped.
    pub async fn for_message(&mut self, instance: &mut Instance, until: Option<Instant>) -> Option<Message> {
        let started = Instant::now();
        if let Some(inbox) = instance.world().inbox.as_ref().filter(|_| !self.is_slow) {
            spin(inbox, started + SPIN);
        }
        let message = self.sleep(instance, until).await;
        self.is_slow = started.elapsed() > 4 * SPIN;
        message
    }

    async fn sleep(&mut self, instance: &mut Instance, until: Option<Instant>) -> Option<Message> {
        if let Some(message) = instance.world().inbox.as_mut().and_then(|inbox| inbox.try_recv().ok()) {
            return Some(message);
        }
        let started = Instant::now();
        let patience = if instance.guest.is_crowded() { self.patience } else { MAX_PATIENCE };
        if !instance.can_pack() || until.is_some_and(|until| until <= started + patience) {
            return receive(instance, until).await;
        }
        if !patience.is_zero()
            && let Some(message) = receive(instance, Some(started + patience)).await
        {
            return Some(message);
        }
        if instance.world().inbox.as_ref().is_some_and(|inbox| !inbox.is_closed()) {
            Box::pin(instance.pack()).await;
        }
        let message = receive(instance, until).await;
        self.patience = (4 * started.elapsed()).clamp(Duration::from_millis(10), MAX_PATIENCE);
        message
    }
}

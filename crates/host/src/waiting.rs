//! How a sandbox waits: on its thread for a message that is about to come, and packed away for one that is not.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::Message;
use crate::account::Order;
use crate::instance::Instance;

/// How long a thread looks for a message before it sleeps. Waking it costs more than all the rest of a quick call.
const SPIN: Duration = Duration::from_micros(100);

const MAX_PENALTY: u32 = 63;

/// How long an idle instance stays in memory at most.
const MAX_PATIENCE: Duration = Duration::from_secs(5);

/// How long a run must wait before the process's cap has it packed a second time.
const REPACKING_DELAY: Duration = Duration::from_millis(250);

/// Packing an instance for a shorter wait than this costs more than it saves.
const SHORT_WAIT: Duration = Duration::from_millis(50);

/// Whether the last instance that was packed, in any sandbox, was packed in vain.
static WAITS_ARE_SHORT: AtomicBool = AtomicBool::new(false);

/// Whether a thread is spinning. One event loop feeds all of them, so a second would gain nothing.
static SPINNING: AtomicBool = AtomicBool::new(false);

/// What a sandbox has learned from its waits.
#[derive(Default)]
pub(crate) struct Waiting {
    /// How many waits go without spinning after a spin in vain. It doubles with each such spin and shrinks with each
    /// useful one, so that slow tools and busy machines are hardly ever tried.
    penalty: u32,
    spins_to_skip: u32,
    /// How long the instance stays in memory while the process is crowded. It grows each time that packing proves
    /// hasty, so that a busy run is packed only a few times.
    patience: Duration,
    /// Whether the run has been packed because of the process's cap.
    was_pressed: bool,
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
        (self.patience, self.was_pressed) = (Duration::ZERO, false);
    }

    /// From when on a run that begins to wait now may be packed to make room.
    pub fn packable_from(&self) -> Instant {
        Instant::now() + if self.was_pressed { REPACKING_DELAY } else { Duration::ZERO }
    }

    /// The next message; `None` if `until` comes first or the handle has been dropped.
    pub async fn for_message(&mut self, instance: &mut Instance, until: Option<Instant>) -> Option<Message> {
        if self.spins_to_skip > 0 {
            self.spins_to_skip -= 1;
            return self.sleep(instance, until).await;
        }
        let started = Instant::now();
        if let Some(inbox) = &instance.world().inbox {
            spin(inbox, started + SPIN);
        }
        let message = self.sleep(instance, until).await;
        if started.elapsed() > 4 * SPIN {
            self.penalty = (2 * self.penalty + 1).min(MAX_PENALTY);
            self.spins_to_skip = self.penalty;
        } else {
            self.penalty = self.penalty.saturating_sub(1);
        }
        message
    }

    /// How long this instance stays in memory if no message comes.
    fn patience_with(&self, instance: &mut Instance) -> Duration {
        if !instance.is_small() || instance.guest.has_few_instances() {
            MAX_PATIENCE
        } else if !instance.guest.is_crowded() && WAITS_ARE_SHORT.load(Relaxed) {
            self.patience.max(SHORT_WAIT)
        } else {
            self.patience
        }
    }

    async fn sleep(&mut self, instance: &mut Instance, until: Option<Instant>) -> Option<Message> {
        if let Some(message) = instance.world().inbox.as_mut().and_then(|inbox| inbox.try_recv().ok()) {
            return Some(message);
        }
        if !instance.can_pack() {
            return receive(instance, until).await;
        }
        let started = Instant::now();
        let patience = self.patience_with(instance);
        let is_pressed = |instance: &mut Instance| instance.world().room.member.has_order(Order::Pack);
        if !is_pressed(instance) {
            let earlier_end = until.filter(|until| *until <= started + patience);
            if earlier_end.is_some() || !patience.is_zero() {
                match receive(instance, earlier_end.or(Some(started + patience))).await {
                    None if earlier_end.is_none() => {}
                    Some(Message::Wake) if is_pressed(instance) => {}
                    message => return message,
                }
            }
        }
        self.was_pressed |= is_pressed(instance) && instance.world().run.is_some();
        if instance.world().inbox.as_ref().is_none_or(UnboundedReceiver::is_closed) {
            return receive(instance, until).await;
        }
        Box::pin(instance.pack()).await;
        instance.world().room.member.offer_to_pack(None);
        WAITS_ARE_SHORT.fetch_and(started.elapsed() < SHORT_WAIT, Relaxed);
        let message = receive(instance, until).await;
        WAITS_ARE_SHORT.store(started.elapsed() < SHORT_WAIT, Relaxed);
        self.patience = (4 * started.elapsed()).clamp(Duration::from_millis(10), MAX_PATIENCE);
        message
    }
}

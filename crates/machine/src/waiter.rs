//! How a sandbox waits: on its thread for a message that is about to come, and packed away for one that is not.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::account::Order;
use crate::guest::instance_count;
use crate::inbox::Received;
use crate::machine::Machine;
use crate::{Engine, Message, Runtime, World};

/// How long a thread looks for a message before it sleeps. Waking it costs more than all the rest of a quick call.
const SPIN: Duration = Duration::from_micros(100);

const MAX_PENALTY: u32 = 63;

/// How long an idle instance stays in memory at most.
const MAX_STAY: Duration = Duration::from_secs(5);

/// With more instances than this, small idle ones are packed away early. It is half of wasmtime's pool, whose other
/// slots then stay free for those that have work.
const UNCROWDED_INSTANCES: usize = 16;

/// With more than this, they are packed early too, unless waits have been short of late.
const FEW_INSTANCES: usize = 2;

/// How long a run must wait before the process's cap has it packed a second time.
const REPACKING_DELAY: Duration = Duration::from_millis(250);

/// Packing an instance for a shorter wait than this costs more than it saves.
const SHORT_WAIT: Duration = Duration::from_millis(50);

/// Whether the last instance that was packed, in any sandbox, was packed in vain.
static WAITS_ARE_SHORT: AtomicBool = AtomicBool::new(false);

/// What a sandbox has learned from its waits.
#[derive(Default)]
pub(crate) struct Waiter {
    /// How many waits go without spinning after a spin in vain. It doubles with each such spin and shrinks with each
    /// useful one, so that slow tools and busy machines are hardly ever tried.
    penalty: u32,
    spins_to_skip: u32,
    /// How long the instance stays in memory while the process is crowded. It grows each time that packing proves
    /// hasty, so that a busy run is packed only a few times.
    stay: Duration,
    was_packed_by_cap: bool,
}

/// The next message, unless `until` comes first or the handle has been dropped.
async fn receive<E: Engine>(world: &mut World<E>, until: Option<Instant>) -> Option<Message> {
    let received = world.inbox.receive::<E::Runtime>(until).await;
    world.open(received)
}

fn must_pack<E: Engine>(world: &World<E>) -> bool {
    world.room.member().has_order(Order::Pack)
}

impl Waiter {
    /// Notes that a run has ended or paused. What comes next is usually a long way off.
    pub fn rest(&mut self) {
        (self.stay, self.was_packed_by_cap) = (Duration::ZERO, false);
    }

    /// From when on a run that begins to wait now may be packed to make room.
    pub fn packable_from(&self) -> Instant {
        Instant::now() + if self.was_packed_by_cap { REPACKING_DELAY } else { Duration::ZERO }
    }

    /// The next message; `None` if `until` comes first or the handle has been dropped.
    pub async fn for_message<E: Engine>(
        &mut self,
        machine: &mut Machine<E>,
        until: Option<Instant>,
    ) -> Option<Message> {
        if self.spins_to_skip > 0 {
            self.spins_to_skip -= 1;
            return self.sleep(machine, until).await;
        }
        let started = Instant::now();
        E::Runtime::spin(started + SPIN, || machine.world.inbox.is_ready());
        let message = self.sleep(machine, until).await;
        if started.elapsed() > 4 * SPIN {
            self.penalty = (2 * self.penalty + 1).min(MAX_PENALTY);
            self.spins_to_skip = self.penalty;
        } else {
            self.penalty = self.penalty.saturating_sub(1);
        }
        message
    }

    /// How long an instance stays in memory if no message comes.
    fn stay_of(&self, is_small: bool) -> Duration {
        let instances = instance_count();
        if !is_small || instances <= FEW_INSTANCES {
            MAX_STAY
        } else if instances <= UNCROWDED_INSTANCES && WAITS_ARE_SHORT.load(Relaxed) {
            self.stay.max(SHORT_WAIT)
        } else {
            self.stay
        }
    }

    async fn sleep<E: Engine>(&mut self, machine: &mut Machine<E>, until: Option<Instant>) -> Option<Message> {
        let (guest, world) = (&mut machine.guest, &mut *machine.world);
        match world.inbox.try_receive() {
            Received::Message(Message::Wake) if must_pack(world) => {}
            Received::Message(message) => return Some(message),
            Received::Nothing | Received::Closed => {}
        }
        if !world.room.can_shrink() {
            return receive(world, until).await;
        }
        let started = Instant::now();
        if !must_pack(world) {
            let stay = self.stay_of(guest.is_small()).max(E::MIN_STAY);
            let ends_first = until.is_some_and(|until| until <= started + stay);
            if ends_first || !stay.is_zero() {
                match receive(world, if ends_first { until } else { Some(started + stay) }).await {
                    None if !ends_first => {}
                    Some(Message::Wake) if must_pack(world) => {}
                    message => return message,
                }
            }
        }
        self.was_packed_by_cap |= must_pack(world) && world.run.is_some();
        if world.inbox.is_closed() {
            return receive(world, until).await;
        }
        Box::pin(guest.pack(world)).await;
        world.room.member().offer_to_pack(None);
        WAITS_ARE_SHORT.fetch_and(started.elapsed() < SHORT_WAIT, Relaxed);
        let message = receive(world, until).await;
        WAITS_ARE_SHORT.store(started.elapsed() < SHORT_WAIT, Relaxed);
        self.stay = (4 * started.elapsed()).clamp(Duration::from_millis(10), MAX_STAY);
        message
    }
}

//! The register of live sandboxes: what each holds and does, for any thread to see.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use dashmap::DashMap;
use parking_lot::Mutex;
use serde::Serialize;

use crate::Message;
use crate::channel::{Sender, WeakSender};
use crate::process::recount;

/// Every sandbox that has a task, by its account's number.
pub(crate) static REGISTER: LazyLock<DashMap<u64, Arc<Account>>> = LazyLock::new(|| DashMap::with_shard_amount(16));

/// What a sandbox is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum SandboxState {
    /// It has no run.
    #[default]
    Idle,
    /// Its run computes, or waits for a tool or a timer.
    Running,
    /// Its run waits for decisions.
    Paused,
}

/// What a sandbox holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Holdings {
    /// Its guest's instance, or what is left of that when it is packed away.
    pub guest_bytes: u64,
    /// Whether packing would make the guest smaller.
    pub can_shrink: bool,
    pub file_bytes: u64,
    /// Its run's output and calls, its journals, and the memory with which they began.
    pub other_bytes: u64,
    /// How much of all this its run has added.
    pub taken_bytes: u64,
}

impl Holdings {
    pub fn total_bytes(&self) -> u64 {
        self.counted_bytes().saturating_add(self.file_bytes)
    }

    /// Files count themselves.
    pub fn counted_bytes(&self) -> u64 {
        self.guest_bytes + self.other_bytes
    }
}

/// What a sandbox has to do because the process is at its cap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Pack,
    /// End its run.
    End,
}

#[derive(Default)]
pub(crate) struct Standing {
    pub id: Option<String>,
    pub state: SandboxState,
    pub holdings: Holdings,
    pub order: Option<Order>,
    /// Whether its handle has been dropped, so that all it holds is about to be freed.
    pub is_closed: bool,
    /// From when on it may be told to pack; `None` while it is at work.
    packable_from: Option<Instant>,
    inbox: Option<WeakSender<Message>>,
}

impl Standing {
    pub fn can_pack(&self, now: Instant) -> bool {
        self.holdings.can_shrink && self.packable_from.is_some_and(|time| time <= now)
    }
}

/// One sandbox's entry.
pub(crate) struct Account {
    pub number: u64,
    pub standing: Mutex<Standing>,
}

impl Account {
    pub fn set_holdings(&self, holdings: Holdings) {
        // Under the lock, so that whoever sees the new holdings also sees the new count.
        let mut standing = self.standing.lock();
        let old = std::mem::replace(&mut standing.holdings, holdings);
        recount(old.counted_bytes(), holdings.counted_bytes());
    }

    /// Notes that a run has begun, paused or ended. An order for what came before lapses.
    pub fn set_state(&self, state: SandboxState) {
        let mut standing = self.standing.lock();
        (standing.state, standing.order) = (state, None);
    }

    /// Says from when on the sandbox can be packed or, with `None`, that it cannot be now.
    pub fn offer_to_pack(&self, from: Option<Instant>) {
        let mut standing = self.standing.lock();
        standing.packable_from = from;
        standing.order.take_if(|order| from.is_none() && *order == Order::Pack);
    }

    /// Gives an order and wakes the sandbox, unless it has gone on to something that the order does not fit.
    pub fn order(&self, order: Order) {
        let mut standing = self.standing.lock();
        let fits = match order {
            Order::Pack => standing.order.is_none() && standing.can_pack(Instant::now()),
            Order::End => standing.state == SandboxState::Running,
        };
        // The sandbox takes this lock to read its order, so it cannot look too early.
        if fits && standing.inbox.as_ref().is_some_and(|inbox| inbox.send(Message::Wake)) {
            standing.order = Some(order);
        }
    }

    pub fn has_order(&self, order: Order) -> bool {
        self.standing.lock().order == Some(order)
    }
}

/// An account, as the one who holds the memory has it. Dropping this gives all back.
pub(crate) struct Member(Arc<Account>);

impl Default for Member {
    fn default() -> Self {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(Account { number: NEXT_NUMBER.fetch_add(1, Relaxed), standing: Mutex::default() }))
    }
}

impl Member {
    /// Enters the account in the register. Until then its memory counts, but it gets no orders.
    pub fn register(&self, inbox: &Sender<Message>) -> Arc<Account> {
        self.standing.lock().inbox = Some(inbox.downgrade());
        REGISTER.insert(self.number, self.0.clone());
        self.0.clone()
    }
}

impl Deref for Member {
    type Target = Account;

    fn deref(&self) -> &Account {
        &self.0
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.set_holdings(Holdings::default());
        REGISTER.remove(&self.number);
    }
}

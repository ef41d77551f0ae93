//! The cap on all that the process's sandboxes hold together, and how room is made below it.
//!
//! Files count themselves, since forks share them. All else is in an [`Account`], a [`Reservation`] or [`Lent`].

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sandkeep_vfs::held_bytes;
use serde::Serialize;

use crate::account::{Account, Order, REGISTER, SandboxState};
use crate::native_code::return_free_memory;

/// How long a run that needs room sleeps before it looks again.
pub(crate) const NAP: Duration = Duration::from_millis(2);

/// Less than this is not worth waiting for.
pub(crate) const TRIFLE_BYTES: u64 = 2 << 20;

/// Once the sandboxes hold this much less than they did, the allocator is made to give its free memory back.
const RETURN_AFTER_BYTES: u64 = 32 << 20;

/// Zero until a cap or a default has been set.
static MAX_BYTES: AtomicU64 = AtomicU64::new(0);
static COUNTED_BYTES: AtomicU64 = AtomicU64::new(0);
static RESERVED_BYTES: AtomicU64 = AtomicU64::new(0);
/// The most that was held since free memory was last given back.
static HIGHEST_BYTES: AtomicU64 = AtomicU64::new(0);

/// Caps what all sandboxes hold together. What they hold already stays.
pub fn limit_process_memory(bytes: u64) {
    MAX_BYTES.store(bytes.max(1), Relaxed);
}

/// Sets the cap, unless there is one.
pub fn limit_process_memory_by_default(bytes: u64) {
    _ = MAX_BYTES.compare_exchange(0, bytes, Relaxed, Relaxed);
}

pub(crate) fn max_bytes() -> u64 {
    Some(MAX_BYTES.load(Relaxed)).filter(|bytes| *bytes > 0).unwrap_or(u64::MAX)
}

fn total_bytes() -> u64 {
    COUNTED_BYTES.load(Relaxed).saturating_add(held_bytes())
}

/// By how much `bytes` more would pass `ceiling`.
pub(crate) fn shortfall(bytes: u64, ceiling: u64) -> u64 {
    total_bytes().saturating_add(bytes).saturating_sub(ceiling)
}

/// Replaces a part of the count.
pub(crate) fn recount(old_bytes: u64, new_bytes: u64) {
    if old_bytes != new_bytes {
        COUNTED_BYTES.fetch_add(new_bytes.wrapping_sub(old_bytes), Relaxed);
    }
    let total = total_bytes();
    if total > HIGHEST_BYTES.load(Relaxed) {
        HIGHEST_BYTES.store(total, Relaxed);
    }
}

/// What a sandbox does after each piece of work: it has idle ones packed if the cap has been passed, and makes sure that
/// memory which has been freed is no longer the process's.
pub(crate) fn tidy() {
    let excess = shortfall(0, max_bytes());
    if excess > 0 {
        relieve(None, excess, None);
    }
    let total = total_bytes();
    if HIGHEST_BYTES.load(Relaxed).saturating_sub(total) >= RETURN_AFTER_BYTES {
        HIGHEST_BYTES.store(total, Relaxed);
        return_free_memory();
    }
}

/// Tries to free `shortfall` bytes for `asker`, and says whether that is worth waiting for.
///
/// Idle sandboxes are packed, the largest first. If that is of no use and the asker gives `greed`, the run that has taken
/// the most is ended, provided that it has taken more than that.
pub(crate) fn relieve(asker: Option<&Account>, shortfall: u64, greed: Option<u64>) -> bool {
    /// One decision at a time, so that two askers do not end two runs where one would do.
    static DECIDING: Mutex<()> = Mutex::new(());
    let _deciding = DECIDING.lock();

    let (now, mut coming_bytes, mut is_ending) = (Instant::now(), RESERVED_BYTES.load(Relaxed), false);
    let (mut packable, mut greediest, mut most_taken) = (Vec::new(), None, greed.unwrap_or(u64::MAX));
    for account in REGISTER.iter().filter(|account| asker.is_none_or(|asker| asker.number != account.number)) {
        let standing = account.standing.lock();
        let holdings = standing.holdings;
        match standing.order {
            _ if standing.is_closed => coming_bytes += holdings.total_bytes(),
            Some(Order::End) => is_ending = true,
            Some(Order::Pack) => coming_bytes += holdings.guest_bytes,
            None if standing.can_pack(now) => packable.push((holdings.guest_bytes, Arc::clone(&account))),
            None => {}
        }
        if standing.state == SandboxState::Running && holdings.taken_bytes > most_taken {
            (greediest, most_taken) = (Some(Arc::clone(&account)), holdings.taken_bytes);
        }
    }
    packable.sort_unstable_by_key(|(bytes, _)| *bytes);
    while coming_bytes < shortfall
        && let Some((bytes, account)) = packable.pop()
    {
        account.order(Order::Pack);
        coming_bytes += bytes;
    }
    if is_ending || coming_bytes >= shortfall.min(TRIFLE_BYTES) {
        return true;
    }
    greediest.inspect(|account| account.order(Order::End)).is_some()
}

/// Whether another sandbox has a large guest in memory, which can be packed once it rests or waits.
pub(crate) fn has_other_large_guest(asker: &Account) -> bool {
    REGISTER.iter().filter(|account| account.number != asker.number).any(|account| {
        let holdings = account.standing.lock().holdings;
        holdings.can_shrink && holdings.guest_bytes > 2 * TRIFLE_BYTES
    })
}

/// Room for a snapshot or a recording in the making. Dropping it gives it back.
pub(crate) struct Reservation {
    bytes: u64,
    _overdraft: Option<tokio::sync::MutexGuard<'static, ()>>,
}

impl Reservation {
    /// Waits for what room can be made without ending a run. It is never refused, since that could lose a sandbox, but
    /// only one at a time passes the cap.
    pub async fn take(bytes: u64) -> Self {
        static OVERDRAFT: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let missing = || shortfall(bytes, max_bytes());
        let mut overdraft = None;
        if bytes >= TRIFLE_BYTES && missing() > 0 {
            overdraft = Some(OVERDRAFT.lock().await);
            while missing() > 0 && relieve(None, missing(), None) {
                tokio::time::sleep(NAP).await;
            }
        }
        RESERVED_BYTES.fetch_add(bytes, Relaxed);
        recount(0, bytes);
        Self { bytes, _overdraft: overdraft.filter(|_| shortfall(0, max_bytes()) > 0) }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        RESERVED_BYTES.fetch_sub(self.bytes, Relaxed);
        recount(self.bytes, 0);
    }
}

/// Memory that has left a sandbox and is still the host's, such as the inputs in a result. It counts until this is dropped.
pub struct Lent(u64);

impl Lent {
    /// Counts this many bytes.
    pub fn new(bytes: u64) -> Self {
        recount(0, bytes);
        Self(bytes)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        recount(self.0, 0);
    }
}

/// What the process's sandboxes hold.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessStats {
    /// The cap; `None` if there is none.
    pub max_memory_bytes: Option<u64>,
    /// All that counts against it. Files that forks share count once.
    pub memory_bytes: u64,
    /// The sandboxes that have been given an id, the oldest first.
    pub sandboxes: Vec<SandboxStats>,
}

/// What one sandbox holds.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SandboxStats {
    /// What [`crate::Sandbox::set_id`] gave.
    pub id: String,
    /// What it is doing.
    pub state: SandboxState,
    /// Its guest, its run, its journals and all its files, shared or not.
    pub memory_bytes: u64,
}

/// Reads the register. The figures of a run that is computing can be one tick old.
pub fn process_stats() -> ProcessStats {
    let describe = |account: &Account| {
        let standing = account.standing.lock();
        let id = standing.id.clone().filter(|_| !standing.is_closed)?;
        Some((
            account.number,
            SandboxStats { id, state: standing.state, memory_bytes: standing.holdings.total_bytes() },
        ))
    };
    let mut sandboxes: Vec<_> = REGISTER.iter().filter_map(|account| describe(&account)).collect();
    sandboxes.sort_unstable_by_key(|(number, _)| *number);
    ProcessStats {
        max_memory_bytes: Some(max_bytes()).filter(|bytes| *bytes < u64::MAX),
        memory_bytes: total_bytes(),
        sandboxes: sandboxes.into_iter().map(|(_, stats)| stats).collect(),
    }
}

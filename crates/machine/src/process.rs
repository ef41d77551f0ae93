//! The cap on all that the process's sandboxes hold together, and how room is made below it.
//!
//! Files count themselves, since forks share them. All else is in an [`Account`], a [`Reservation`] or [`Lent`].

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sandkeep_vfs::held_bytes;
use serde::Serialize;

use crate::Runtime;
use crate::account::{Account, Order, REGISTER, SandboxState};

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

/// All that counts against the cap.
pub fn process_bytes() -> u64 {
    COUNTED_BYTES.load(Relaxed).saturating_add(held_bytes())
}

/// By how much `bytes` more would pass `ceiling`.
pub(crate) fn shortfall(bytes: u64, ceiling: u64) -> u64 {
    process_bytes().saturating_add(bytes).saturating_sub(ceiling)
}

/// Replaces a part of the count.
pub(crate) fn recount(old_bytes: u64, new_bytes: u64) {
    if old_bytes != new_bytes {
        COUNTED_BYTES.fetch_add(new_bytes.wrapping_sub(old_bytes), Relaxed);
    }
    let total = process_bytes();
    if total > HIGHEST_BYTES.load(Relaxed) {
        HIGHEST_BYTES.store(total, Relaxed);
    }
}

/// What a sandbox does after each piece of work: it has idle ones packed if the cap has been passed, and makes sure that
/// memory which has been freed is no longer the process's.
pub(crate) fn tidy<R: Runtime>() {
    if shortfall(0, max_bytes()) > 0 {
        relieve(None, 0, max_bytes(), None);
    }
    let total = process_bytes();
    if HIGHEST_BYTES.load(Relaxed).saturating_sub(total) >= RETURN_AFTER_BYTES {
        HIGHEST_BYTES.store(total, Relaxed);
        R::return_free_memory();
    }
}

/// Tries to make room below `ceiling` for `bytes` more, and says whether that is worth waiting for.
///
/// Idle sandboxes are packed, the largest first. If that is of no use and the asker says how much its own run has taken,
/// the run that has taken the most is ended, provided that it has taken more than the asker.
pub(crate) fn relieve(asker: Option<&Account>, bytes: u64, ceiling: u64, asker_taken_bytes: Option<u64>) -> bool {
    let promised = give_orders(asker, bytes, ceiling, TRIFLE_BYTES, asker_taken_bytes);
    promised.by_ending.is_some() || promised.bytes >= shortfall(bytes, ceiling).min(TRIFLE_BYTES)
}

/// Like [`relieve`], for an asker that cannot wait. It says whether all that is missing has been promised.
pub(crate) fn relieve_in_full(asker: &Account, bytes: u64, ceiling: u64, asker_taken_bytes: Option<u64>) -> bool {
    let promised = give_orders(Some(asker), bytes, ceiling, u64::MAX, asker_taken_bytes);
    promised.bytes + promised.by_ending.unwrap_or(0) >= shortfall(bytes, ceiling)
}

/// What other sandboxes are about to free.
struct Promised {
    /// By being packed or closed, or by finishing a snapshot.
    bytes: u64,
    /// By ending their runs; `None` if no run has been told to end.
    by_ending: Option<u64>,
}

/// Has sandboxes packed until `bytes` more would fit below `ceiling`. If that is not enough, and frees less than
/// `least_bytes`, it has a run ended.
fn give_orders(
    asker: Option<&Account>,
    bytes: u64,
    ceiling: u64,
    least_bytes: u64,
    asker_taken_bytes: Option<u64>,
) -> Promised {
    /// One decision at a time, so that two askers do not end two runs where one would do.
    static DECIDING: Mutex<()> = Mutex::new(());
    let _deciding = DECIDING.lock();

    let now = Instant::now();
    let mut promised = Promised { bytes: RESERVED_BYTES.load(Relaxed), by_ending: None };
    let mut packable = Vec::new();
    let mut greediest = None;
    let mut most_taken = asker_taken_bytes.unwrap_or(u64::MAX);
    for account in REGISTER.iter().filter(|account| asker.is_none_or(|asker| asker.number != account.number)) {
        let standing = account.standing.lock();
        let holdings = standing.holdings;
        match standing.order {
            _ if standing.is_closed => promised.bytes += holdings.total_bytes(),
            Some(Order::End) => *promised.by_ending.get_or_insert(0) += holdings.counted_bytes(),
            Some(Order::Pack) => promised.bytes += holdings.guest_bytes,
            None if standing.can_pack(now) => packable.push((holdings.guest_bytes, Arc::clone(&account))),
            None => {}
        }
        if standing.state == SandboxState::Running && holdings.taken_bytes > most_taken {
            greediest = Some((holdings.counted_bytes(), Arc::clone(&account)));
            most_taken = holdings.taken_bytes;
        }
    }
    // Only now, since what was freed during the search is no longer promised.
    let missing = shortfall(bytes, ceiling);
    packable.sort_unstable_by_key(|(bytes, _)| *bytes);
    while promised.bytes < missing
        && let Some((bytes, account)) = packable.pop()
    {
        account.order(Order::Pack);
        promised.bytes += bytes;
    }
    if promised.by_ending.is_none()
        && promised.bytes < missing.min(least_bytes)
        && let Some((bytes, account)) = greediest
    {
        account.order(Order::End);
        promised.by_ending = Some(bytes);
    }
    promised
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
    _overdraft: Option<async_lock::MutexGuard<'static, ()>>,
}

impl Reservation {
    /// Waits for what room can be made without ending a run. It is never refused, since that could lose a sandbox, but
    /// only one at a time passes the cap.
    pub async fn take<R: Runtime>(bytes: u64) -> Self {
        static OVERDRAFT: async_lock::Mutex<()> = async_lock::Mutex::new(());
        let missing = || shortfall(bytes, max_bytes());
        let mut overdraft = None;
        if bytes >= TRIFLE_BYTES && missing() > 0 {
            overdraft = Some(OVERDRAFT.lock().await);
            while missing() > 0 && relieve(None, bytes, max_bytes(), None) {
                R::sleep_until(Instant::now() + NAP).await;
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
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "HostProcessStats"))]
pub struct ProcessStats {
    /// The cap, if there is one.
    pub max_memory_bytes: Option<u64>,
    /// All that counts against it. Files that forks share count once.
    pub memory_bytes: u64,
    /// The sandboxes that have been given an id, the oldest first.
    pub sandboxes: Vec<SandboxStats>,
}

/// What one sandbox holds.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "HostSandboxStats"))]
pub struct SandboxStats {
    /// The id that it was given.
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
        memory_bytes: process_bytes(),
        sandboxes: sandboxes.into_iter().map(|(_, stats)| stats).collect(),
    }
}

//! The locks and the shared memory of one database. Only this guest can reach its file, so they live here.

use std::ffi::c_int;
use std::ops::Range;

use libsqlite3_sys::{
    SQLITE_LOCK_EXCLUSIVE, SQLITE_LOCK_NONE, SQLITE_LOCK_RESERVED, SQLITE_LOCK_SHARED, SQLITE_SHM_NLOCK,
};

const SLOTS: usize = SQLITE_SHM_NLOCK as usize;

/// The locks on the file.
#[derive(Default)]
pub struct Locks {
    readers: usize,
    /// The level of the one connection that is above a shared lock.
    writer: Option<c_int>,
}

impl Locks {
    pub fn has_writer(&self) -> bool {
        self.writer.is_some()
    }

    /// Moves a connection from the level `held` to `wanted`, and says whether the others allow it.
    pub fn change(&mut self, held: c_int, wanted: c_int) -> bool {
        let other_writer = self.writer.filter(|_| held < SQLITE_LOCK_RESERVED);
        let other_readers = self.readers - usize::from(held > SQLITE_LOCK_NONE);
        let is_allowed = match wanted {
            _ if wanted <= held => true,
            SQLITE_LOCK_SHARED => other_writer != Some(SQLITE_LOCK_EXCLUSIVE),
            SQLITE_LOCK_RESERVED => other_writer.is_none(),
            _ => other_writer.is_none() && other_readers == 0,
        };
        if is_allowed {
            self.readers = other_readers + usize::from(wanted > SQLITE_LOCK_NONE);
            self.writer = if wanted >= SQLITE_LOCK_RESERVED { Some(wanted) } else { other_writer };
        }
        is_allowed
    }
}

/// How a connection holds a slot of a [`WalIndex`].
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Hold {
    #[default]
    Not,
    Shared,
    Exclusive,
}

/// How a connection holds each slot.
pub type Holds = [Hold; SLOTS];

/// The index of a write-ahead log, which other systems keep in a `-shm` file. SQLite rebuilds it from the log.
#[derive(Default)]
pub struct WalIndex {
    /// Words, for their alignment.
    regions: Vec<Vec<u64>>,
    users: usize,
    holders: [usize; SLOTS],
    is_exclusive: [bool; SLOTS],
}

impl WalIndex {
    pub fn join(&mut self) {
        self.users += 1;
    }

    pub fn leave(&mut self, mut holds: Holds) {
        self.change(&mut holds, 0..SLOTS, Hold::Not);
        self.users -= 1;
        if self.users == 0 {
            self.regions.clear();
        }
    }

    /// The address of a region, which stays until the last user leaves. A missing one is made if `extends`.
    pub fn region(&mut self, index: usize, bytes: usize, extends: bool) -> Option<*mut u64> {
        if extends && self.regions.len() <= index {
            self.regions.resize_with(index + 1, || vec![0; bytes.div_ceil(size_of::<u64>())]);
        }
        self.regions.get_mut(index).map(Vec::as_mut_ptr)
    }

    /// Changes how a connection holds some slots, and says whether the others allow it.
    pub fn change(&mut self, holds: &mut Holds, slots: Range<usize>, wanted: Hold) -> bool {
        let others = |slot: usize| self.holders[slot] - usize::from(holds[slot] != Hold::Not);
        let is_free =
            |slot| wanted == Hold::Not || others(slot) == 0 || (wanted == Hold::Shared && !self.is_exclusive[slot]);
        if !slots.clone().all(is_free) {
            return false;
        }
        for slot in slots {
            let others = self.holders[slot] - usize::from(holds[slot] != Hold::Not);
            self.holders[slot] = others + usize::from(wanted != Hold::Not);
            if others == 0 {
                self.is_exclusive[slot] = wanted == Hold::Exclusive;
            }
            holds[slot] = wanted;
        }
        true
    }
}

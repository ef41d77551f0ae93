//! A database's file, as all its connections share it. Its changes wait in memory, and reach it in one step.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::{Rc, Weak};

use sandkeep_runtime::Errno;
use sandkeep_runtime::fs::{self, Rewrites};

use super::locks::{Locks, WalIndex};
use super::storage::{BLOCK_BYTES, Storage, Stored, parts};

const BLOCK: u64 = BLOCK_BYTES as u64;

/// When this many blocks have been written, those beyond the file's old end go to it early. They do no harm there,
/// since a database's header says where it ends.
const BLOCKS_PER_SPILL: usize = 4096;

thread_local! {
    static BY_INODE: RefCell<BTreeMap<u64, Weak<RefCell<Database>>>> = const { RefCell::new(BTreeMap::new()) };
}

/// What has been written and not committed.
struct Changes {
    blocks: BTreeMap<u64, Box<[u8; BLOCK_BYTES]>>,
    writes_since_spill: usize,
    old_length: u64,
    length: u64,
}

pub struct Database {
    pub stored: Stored,
    pub locks: Locks,
    pub wal_index: WalIndex,
    changes: Option<Changes>,
    /// SQLite does not ask whether the end of a checkpoint has succeeded, so the next call must fail in its place.
    owes_checkpoint: bool,
}

impl Database {
    pub fn open(path: String, inode: u64) -> Rc<RefCell<Self>> {
        BY_INODE.with_borrow_mut(|known| {
            known.retain(|_, database| database.strong_count() > 0);
            let stored = Stored::new(path, Some(inode));
            if let Some(database) = known.get(&inode).and_then(Weak::upgrade) {
                // The file may have been renamed since it was first opened.
                database.borrow_mut().stored = stored;
                return database;
            }
            let (locks, wal_index) = Default::default();
            let database =
                Rc::new(RefCell::new(Self { stored, locks, wal_index, changes: None, owes_checkpoint: false }));
            known.insert(inode, Rc::downgrade(&database));
            database
        })
    }

    /// Makes all changes, or none.
    pub fn commit(&mut self) -> Result<(), Errno> {
        Self::commit_all(&mut [self])
    }

    /// Makes all changes to all these databases, or none to any.
    pub fn commit_all(databases: &mut [&mut Self]) -> Result<(), Errno> {
        let mut rewrites = Rewrites::default();
        for Self { stored, changes, .. } in databases.iter_mut() {
            if let Some(Changes { blocks, length, .. }) = &*changes {
                let pieces = blocks.iter().map(|(index, block)| {
                    let offset = index * BLOCK;
                    (offset, &block[..(length - offset).min(BLOCK) as usize])
                });
                rewrites.add(stored.file(true)?.handle(), *length, pieces);
            }
        }
        if !rewrites.bytes().is_empty() {
            fs::rewrite(&rewrites)?;
        }
        for database in databases {
            (database.changes, database.owes_checkpoint) = (None, false);
        }
        Ok(())
    }

    pub fn end_checkpoint(&mut self) {
        self.owes_checkpoint = self.commit().is_err();
    }

    /// Forgets the changes of a writer that has given up.
    pub fn discard(&mut self) {
        if let Some(changes) = self.changes.take() {
            // Only a run that has been cut off cannot take back what was spilled.
            _ = self.stored.truncate(changes.old_length);
        }
        self.owes_checkpoint = false;
    }
}

impl Changes {
    fn spill(&mut self, stored: &mut Stored) -> Result<(), Errno> {
        self.writes_since_spill = 0;
        // An empty file has no header yet.
        while let Some(last) =
            self.blocks.last_entry().filter(|last| self.old_length > 0 && last.key() * BLOCK >= self.old_length)
        {
            stored.write(last.key() * BLOCK, &last.get()[..(self.length - last.key() * BLOCK).min(BLOCK) as usize])?;
            last.remove();
        }
        Ok(())
    }
}

impl Storage for Database {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        let Some(changes) = &self.changes else { return self.stored.read(offset, buffer) };
        let count = changes.length.saturating_sub(offset).min(buffer.len() as u64) as usize;
        for (index, within, whole) in parts(offset, count) {
            let part = &mut buffer[whole];
            if let Some(block) = changes.blocks.get(&index) {
                part.copy_from_slice(&block[within]);
            } else {
                let filled = self.stored.read(index * BLOCK + within.start as u64, part)?;
                part[filled..].fill(0);
            }
        }
        Ok(count)
    }

    fn write(&mut self, offset: u64, data: &[u8]) -> Result<(), Errno> {
        let length = self.length()?;
        let changes = self.changes.get_or_insert(Changes {
            blocks: BTreeMap::new(),
            writes_since_spill: 0,
            old_length: length,
            length,
        });
        changes.length = length.max(offset + data.len() as u64);
        for (index, within, whole) in parts(offset, data.len()) {
            if let Entry::Vacant(vacant) = changes.blocks.entry(index) {
                let mut block = Box::new([0; BLOCK_BYTES]);
                if within.len() < BLOCK_BYTES {
                    self.stored.read(index * BLOCK, &mut block[..])?;
                }
                vacant.insert(block);
            }
            changes.blocks.get_mut(&index).ok_or(Errno::Io)?[within].copy_from_slice(&data[whole]);
            changes.writes_since_spill += 1;
        }
        if changes.writes_since_spill >= BLOCKS_PER_SPILL { changes.spill(&mut self.stored) } else { Ok(()) }
    }

    fn truncate(&mut self, length: u64) -> Result<(), Errno> {
        if self.owes_checkpoint {
            self.commit()?;
        }
        let Some(changes) = &mut self.changes else { return self.stored.truncate(length) };
        changes.blocks.split_off(&length.div_ceil(BLOCK));
        changes.length = length;
        Ok(())
    }

    fn length(&mut self) -> Result<u64, Errno> {
        self.changes.as_ref().map_or_else(|| self.stored.length(), |changes| Ok(changes.length))
    }
}

//! Associative arrays.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};
use std::rc::Rc;

use hashbrown::HashTable;

use crate::fault::{Result, fail};
use crate::text::Text;
use crate::value::Value;

/// How deeply arrays may nest, since dropping them recurses.
const MAX_NESTING: u32 = 1000;

/// gawk lists string keys as a chained hash table of one of these sizes would.
const BUCKET_COUNTS: [u32; 8] = [13, 127, 1021, 8191, 16_381, 32_749, 65_497, 131_101];

/// Such a table moves to the next size just before it would hold this many keys for each bucket.
const KEYS_PER_BUCKET: usize = 11;

/// An array, as variables share it.
pub type SharedArray = Rc<RefCell<Array>>;

/// A subscript. Each has one form: one that spells a small natural number is an `Index`.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    Index(u32),
    Name(&'a [u8]),
}

impl<'a> From<&'a [u8]> for Key<'a> {
    #[inline(always)]
    fn from(text: &'a [u8]) -> Self {
        let digit = |value: i32, byte: &u8| value.checked_mul(10)?.checked_add(char::from(*byte).to_digit(10)? as i32);
        match text {
            b"0" => Self::Index(0),
            [b'1'..=b'9', ..] => {
                text.iter().try_fold(0, digit).map_or(Self::Name(text), |index| Self::Index(index as u32))
            }
            _ => Self::Name(text),
        }
    }
}

impl Key<'_> {
    #[inline]
    fn hash(self) -> u64 {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        match self {
            Self::Index(index) => hasher.write_u32(index),
            Self::Name(name) => hasher.write(name),
        }
        hasher.finish()
    }

    fn text(self) -> Text {
        match self {
            Self::Index(index) => itoa::Buffer::new().format(index).into(),
            Self::Name(name) => name.into(),
        }
    }
}

#[derive(Clone)]
enum OwnedKey {
    Index(u32),
    Name(Text),
}

#[derive(Clone)]
struct Entry {
    key: OwnedKey,
    /// How many entries were added before this one.
    serial: u64,
    value: Value,
}

impl Entry {
    #[inline]
    fn key(&self) -> Key<'_> {
        match &self.key {
            OwnedKey::Index(index) => Key::Index(*index),
            OwnedKey::Name(name) => Key::Name(name),
        }
    }

    #[inline]
    fn has(&self, key: Key) -> bool {
        match (&self.key, key) {
            (OwnedKey::Index(own), Key::Index(index)) => *own == index,
            (OwnedKey::Name(own), Key::Name(name)) => sandkeep_command::short_bytes::are_equal(own, name),
            _ => false,
        }
    }

    fn text(&self) -> Text {
        if let OwnedKey::Name(name) = &self.key { name.clone() } else { self.key().text() }
    }
}

/// An associative array. A run of indexes from 0 or 1 is kept in a vector, and all else in a hash table.
#[derive(Clone, Default)]
pub struct Array {
    /// No index below this vector's length is in `table`.
    run: Vec<Option<Value>>,
    run_count: usize,
    table: HashTable<Entry>,
    /// Whether the first key was an index. If so, indexes are listed in ascending order, after the other keys.
    began_with_index: bool,
    /// How many keys are listed by their hash.
    hashed_count: usize,
    next_serial: u64,
    /// The serial numbers before which gawk's table would have grown.
    growths: Vec<u64>,
    is_used: bool,
    nesting: u32,
}

impl Array {
    /// A new array that nothing has used as one, to be an element of `self`.
    pub fn child(&self) -> Result<SharedArray> {
        if self.nesting >= MAX_NESTING {
            fail!("arrays are nested more than {MAX_NESTING} deep");
        }
        Ok(Rc::new(RefCell::new(Self { nesting: self.nesting + 1, ..Self::default() })))
    }

    /// A copy of `self`, and of the arrays in it, to be an element of `parent`.
    pub fn copy_into(&self, parent: &Self) -> Result<SharedArray> {
        let shared = parent.child()?;
        let mut copy = Self { nesting: parent.nesting + 1, ..self.clone() };
        for value in copy.run.iter_mut().flatten().chain(copy.table.iter_mut().map(|entry| &mut entry.value)) {
            if let Value::Array(inner) = value {
                let inner = inner.borrow().copy_into(&shared.borrow())?;
                *value = Value::Array(inner);
            }
        }
        shared.replace(copy);
        Ok(shared)
    }

    /// Whether it has been used as an array. Until then it stands for an untyped variable that a function was given.
    #[inline]
    pub fn is_used(&self) -> bool {
        self.is_used
    }

    /// Settles that it is an array.
    #[inline]
    pub fn mark_used(&mut self) {
        self.is_used = true;
    }

    /// How many elements it has.
    pub fn count(&self) -> usize {
        self.run_count + self.table.len()
    }

    /// An element, if it exists.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&Value> {
        match key {
            Key::Index(index) if let Some(element) = self.run.get(index as usize) => element.as_ref(),
            _ => self.table.find(key.hash(), |entry| entry.has(key)).map(|entry| &entry.value),
        }
    }

    /// Lends an element to `visit`, adding it first if need be.
    #[inline]
    pub fn with_element<T>(&mut self, key: Key, visit: impl FnOnce(&mut Value) -> T) -> T {
        let found = match key {
            Key::Index(index) if (index as usize) < self.run.len() => self.run[index as usize].as_mut(),
            _ if self.table.is_empty() => None,
            _ => self.table.find_mut(key.hash(), |entry| entry.has(key)).map(|entry| &mut entry.value),
        };
        visit(match found {
            Some(element) => element,
            None => self.add(key),
        })
    }

    /// Sets an element.
    pub fn set(&mut self, key: Key, value: Value) {
        self.with_element(key, |element| *element = value);
    }

    /// Replaces the elements with `values`, numbered from 1.
    pub fn fill(&mut self, values: impl Iterator<Item = Value>) {
        self.clear();
        self.run.push(None);
        self.run.extend(values.map(Some));
        (self.run_count, self.began_with_index) = (self.run.len() - 1, true);
    }

    fn add(&mut self, key: Key) -> &mut Value {
        if self.count() == 0 {
            self.clear();
            self.began_with_index = matches!(key, Key::Index(_));
            if let Key::Index(1) = key {
                self.run.push(None);
            }
        }
        if let Key::Index(index) = key
            && self.began_with_index
        {
            if index as usize == self.run.len() {
                self.run.push(None);
            }
            if (index as usize) < self.run.len() {
                self.run_count += 1;
                return self.run[index as usize].insert(Value::Untyped);
            }
        } else {
            self.hashed_count += 1;
            let stage = self.growths.len();
            if stage + 1 < BUCKET_COUNTS.len() && self.hashed_count >= BUCKET_COUNTS[stage] as usize * KEYS_PER_BUCKET {
                self.growths.push(self.next_serial);
            }
        }
        self.add_to_table(key)
    }

    fn add_to_table(&mut self, key: Key) -> &mut Value {
        let owned = if let Key::Index(index) = key { OwnedKey::Index(index) } else { OwnedKey::Name(key.text()) };
        let entry = Entry { key: owned, serial: self.next_serial, value: Value::Untyped };
        self.next_serial += 1;
        &mut self.table.insert_unique(key.hash(), entry, |entry| entry.key().hash()).into_mut().value
    }

    fn is_hashed(&self, key: Key) -> bool {
        !(self.began_with_index && matches!(key, Key::Index(_)))
    }

    /// Deletes an element.
    pub fn remove(&mut self, key: Key) {
        if let Key::Index(index) = key
            && let Some(element) = self.run.get_mut(index as usize)
        {
            self.run_count -= usize::from(element.take().is_some());
            // A sliding window of indexes must not leave an ever longer run of holes behind it.
            if self.run.len() > 64 + 8 * self.run_count {
                self.run_count = 0;
                for (index, value) in (0..).zip(std::mem::take(&mut self.run)) {
                    value.into_iter().for_each(|value| *self.add_to_table(Key::Index(index)) = value);
                }
            }
        } else if let Ok(entry) = self.table.find_entry(key.hash(), |entry| entry.has(key)) {
            entry.remove();
            self.hashed_count -= usize::from(self.is_hashed(key));
        }
    }

    /// Deletes every element.
    pub fn clear(&mut self) {
        while let Some(element) = self.run.pop() {
            element.unwrap_or_default().discard();
        }
        if self.table.capacity() > 0 {
            self.table = HashTable::new();
        }
        self.growths.clear();
        (self.run_count, self.hashed_count) = (0, 0);
    }

    /// The keys, in the order in which gawk lists them.
    pub fn keys(&self) -> Vec<Text> {
        let (mut hashed, mut sparse): (Vec<&Entry>, Vec<&Entry>) =
            self.table.iter().partition(|entry| self.is_hashed(entry.key()));
        hashed.sort_unstable_by_key(|entry| entry.serial);
        let mut listed: Vec<(u32, Text)> =
            hashed.iter().map(|entry| entry.text()).map(|key| (sdbm(&key), key)).collect();
        // Each table takes the keys of the one before, then its own, and puts each at the head of its bucket.
        for (&end, buckets) in self.growths.iter().chain([&u64::MAX]).zip(BUCKET_COUNTS) {
            let present = &mut listed[..hashed.partition_point(|entry| entry.serial < end)];
            present.reverse();
            present.sort_by_key(|(hash, _)| hash % buckets);
        }
        sparse.sort_unstable_by_key(|entry| if let OwnedKey::Index(index) = entry.key { index } else { 0 });
        let run = (0..).zip(&self.run).filter(|(_, value)| value.is_some()).map(|(index, _)| Key::Index(index).text());
        listed.into_iter().map(|(_, key)| key).chain(run).chain(sparse.iter().map(|entry| entry.text())).collect()
    }
}

/// The sdbm hash, of signed bytes.
fn sdbm(key: &[u8]) -> u32 {
    key.iter().fold(0, |hash: u32, &byte| hash.wrapping_mul(65_599).wrapping_add(byte as i8 as u32))
}

//! Objects, which keep their keys in the order in which they were added.

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use sandkeep_command::short_bytes;

use super::{Text, Value, dismantle};

/// Up to this many entries, searching beats hashing.
const MOST_UNHASHED: usize = 24;

/// The entries of an object.
#[derive(Clone)]
pub struct Object(Entries);

#[derive(Clone)]
enum Entries {
    Few(Vec<(Text, Value)>),
    Many(Box<IndexMap<Text, Value, FixedState>>),
}

impl Default for Object {
    fn default() -> Self {
        Self(Entries::Few(Vec::new()))
    }
}

impl Object {
    /// The number of entries.
    pub fn len(&self) -> usize {
        match &self.0 {
            Entries::Few(entries) => entries.len(),
            Entries::Many(entries) => entries.len(),
        }
    }

    /// The entry at a position.
    pub fn entry_at(&self, position: usize) -> Option<(&Text, &Value)> {
        match &self.0 {
            Entries::Few(entries) => entries.get(position).map(|(key, value)| (key, value)),
            Entries::Many(entries) => entries.get_index(position),
        }
    }

    /// The entries, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Value)> {
        (0..self.len()).map_while(|position| self.entry_at(position))
    }

    /// The entries, in the order of their keys.
    pub fn sorted(&self) -> Vec<(&Text, &Value)> {
        let mut entries: Vec<_> = self.iter().collect();
        entries.sort_unstable_by(|left, right| str::cmp(left.0, right.0));
        entries
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &self.0 {
            Entries::Few(entries) => {
                let has_key = |entry: &&(Text, Value)| short_bytes::are_equal(entry.0.as_bytes(), key.as_bytes());
                entries.iter().find(has_key).map(|entry| &entry.1)
            }
            Entries::Many(entries) => entries.get(key),
        }
    }

    /// The value of a key, which is added as null if it is missing.
    pub fn slot(&mut self, key: Text) -> &mut Value {
        if let Entries::Few(entries) = &mut self.0
            && entries.len() >= MOST_UNHASHED
        {
            self.0 = Entries::Many(Box::new(entries.drain(..).collect()));
        }
        match &mut self.0 {
            Entries::Few(entries) => {
                let position = entries.iter().position(|entry| entry.0 == key).unwrap_or_else(|| {
                    entries.push((key, Value::Null));
                    entries.len() - 1
                });
                &mut entries[position].1
            }
            Entries::Many(entries) => entries.entry(key).or_default(),
        }
    }

    /// Sets a key, which keeps its position if it has one.
    pub fn insert(&mut self, key: Text, value: Value) {
        *self.slot(key) = value;
    }

    /// Removes keys, which must be sorted.
    pub fn remove_all(&mut self, keys: &[&str]) {
        let is_kept = |key: &str| keys.binary_search(&key).is_err();
        match (&mut self.0, keys) {
            (Entries::Few(entries), _) => entries.retain(|entry| is_kept(&entry.0)),
            (Entries::Many(entries), [key]) => drop(entries.shift_remove(*key)),
            (Entries::Many(entries), _) => entries.retain(|key, _| is_kept(key)),
        }
    }

    /// Removes every entry, and moves the values that hold others to `containers`.
    pub(super) fn empty_into(&mut self, containers: &mut Vec<Value>) {
        let keep = |(_, value): (Text, Value)| {
            if value.is_container() {
                containers.push(value);
            }
        };
        match &mut self.0 {
            Entries::Few(entries) => entries.drain(..).for_each(keep),
            Entries::Many(entries) => entries.drain(..).for_each(keep),
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        let mut containers = Vec::new();
        self.empty_into(&mut containers);
        dismantle(containers);
    }
}

/// Of entries with one key, the first gives the position and the last the value.
impl From<Vec<(Text, Value)>> for Object {
    fn from(entries: Vec<(Text, Value)>) -> Self {
        let is_new = |position: usize| entries[..position].iter().all(|earlier| earlier.0 != entries[position].0);
        if entries.len() <= MOST_UNHASHED && (1..entries.len()).all(is_new) {
            return Self(Entries::Few(entries));
        }
        Self(Entries::Many(Box::new(entries.into_iter().collect())))
    }
}

impl FromIterator<(Text, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (Text, Value)>>(entries: I) -> Self {
        Vec::from_iter(entries).into()
    }
}

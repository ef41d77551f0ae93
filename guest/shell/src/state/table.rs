//! An associative array that lists its keys in the order that bash does, because scripts print them unsorted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::Text;

const FIRST_BUCKET_COUNT: usize = 1024;

/// Keys are listed by their bucket in a hash table that quadruples when it is twice full, the newest first in each.
#[derive(Clone, Default, PartialEq)]
pub struct Table {
    entries: BTreeMap<BString, (u64, Text)>,
    growths: u32,
    serial: u64,
}

/// 32-bit FNV-1 over signed bytes.
fn hash(key: &[u8]) -> usize {
    key.iter().fold(2_166_136_261_u32, |hash, byte| hash.wrapping_mul(16_777_619) ^ (*byte as i8 as u32)) as usize
}

impl Table {
    fn bucket_count(&self) -> usize {
        FIRST_BUCKET_COUNT << (2 * self.growths)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, key: &[u8]) -> Option<&Text> {
        self.entries.get(key.as_bstr()).map(|(_, value)| value)
    }

    pub fn remove(&mut self, key: &[u8]) {
        self.entries.remove(key.as_bstr());
    }

    /// The value of `key`, which is added if it is missing.
    pub fn slot(&mut self, key: &[u8]) -> &mut Text {
        if self.len() >= 2 * self.bucket_count() && self.get(key).is_none() {
            let keys: Vec<BString> = self.ordered().into_iter().map(|(key, _)| key.clone()).collect();
            for key in keys {
                self.serial += 1;
                self.entries.entry(key).and_modify(|(serial, _)| *serial = self.serial);
            }
            self.growths += 1;
        }
        self.serial += 1;
        &mut self.entries.entry(key.into()).or_insert_with(|| (self.serial, Text::default())).1
    }

    pub fn ordered(&self) -> Vec<(&BString, &Text)> {
        let mask = self.bucket_count() - 1;
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_cached_key(|(key, (serial, _))| (hash(key) & mask, Reverse(*serial)));
        entries.into_iter().map(|(key, (_, value))| (key, value)).collect()
    }
}

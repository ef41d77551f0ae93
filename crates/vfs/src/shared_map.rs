//! An ordered map whose clones share their pages.

use std::cmp::Ordering;
use std::sync::Arc;

const PAGE_ITEMS: usize = 128;

type Page<K, V> = Arc<Vec<(K, V)>>;

/// Cloning takes constant time. The first change after it copies the list of pages, and each change at most one page.
///
/// A lookup takes a probe, which says how a key compares with the one sought, so that no key has to be built for it.
#[derive(Clone, Debug)]
pub struct SharedMap<K, V> {
    /// In order, and none of them empty.
    pages: Arc<Vec<Page<K, V>>>,
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        Self { pages: Arc::default() }
    }
}

impl<K: Clone + Ord, V: Clone> SharedMap<K, V> {
    /// The page for a key, and where in it the key is or belongs.
    fn locate(&self, probe: impl Fn(&K) -> Ordering) -> (usize, Result<usize, usize>) {
        let page = self.pages.partition_point(|page| probe(&page[0].0).is_le()).saturating_sub(1);
        (page, self.pages.get(page).map_or(Err(0), |items| items.binary_search_by(|(key, _)| probe(key))))
    }

    pub fn get(&self, probe: impl Fn(&K) -> Ordering) -> Option<&V> {
        let (page, slot) = self.locate(probe);
        slot.ok().map(|slot| &self.pages[page][slot].1)
    }

    pub fn get_mut(&mut self, probe: impl Fn(&K) -> Ordering) -> Option<&mut V> {
        let (page, slot) = self.locate(probe);
        slot.ok().map(|slot| &mut Arc::make_mut(&mut Arc::make_mut(&mut self.pages)[page])[slot].1)
    }

    /// Inserts, replaces or removes, and gives back what was there.
    pub fn set(&mut self, key: K, value: Option<V>) -> Option<V> {
        let (page, slot) = self.locate(|other| other.cmp(&key));
        let pages = Arc::make_mut(&mut self.pages);
        let Some(items) = pages.get_mut(page).map(Arc::make_mut) else {
            pages.extend(value.map(|value| Arc::new(vec![(key, value)])));
            return None;
        };
        match (slot, value) {
            (Ok(slot), Some(value)) => Some(std::mem::replace(&mut items[slot].1, value)),
            (Ok(slot), None) => {
                let (_, old) = items.remove(slot);
                if items.is_empty() {
                    pages.remove(page);
                } else if items.len() < items.capacity() / 4 {
                    items.shrink_to_fit();
                }
                Some(old)
            }
            (Err(slot), Some(value)) => {
                items.insert(slot, (key, value));
                if items.len() >= PAGE_ITEMS {
                    let upper = items.split_off(PAGE_ITEMS / 2);
                    items.shrink_to_fit();
                    pages.insert(page + 1, Arc::new(upper));
                }
                None
            }
            (Err(_), None) => None,
        }
    }

    /// The items in order, from the key sought on.
    pub fn iter_from(&self, probe: impl Fn(&K) -> Ordering) -> impl Iterator<Item = &(K, V)> {
        let (page, Ok(slot) | Err(slot)) = self.locate(probe);
        self.pages.iter().skip(page).flat_map(|items| items.iter()).skip(slot)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(K, V)> {
        self.pages.iter().flat_map(|items| items.iter())
    }
}

//! A map of bounded size, which forgets what was used longest ago.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

struct Kept<V> {
    value: V,
    weight: usize,
    used: u64,
}

pub struct Recent<K, V> {
    kept: HashMap<K, Kept<V>>,
    by_use: BTreeMap<u64, K>,
    clock: u64,
    weight: usize,
    limit: usize,
}

impl<K: Clone + Eq + Hash, V: Clone> Recent<K, V> {
    /// The weights that it keeps never add up to more than `limit`.
    pub fn new(limit: usize) -> Self {
        Self { kept: HashMap::new(), by_use: BTreeMap::new(), clock: 0, weight: 0, limit }
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        let kept = self.kept.get_mut(key)?;
        self.clock += 1;
        let before = std::mem::replace(&mut kept.used, self.clock);
        if let Some(key) = self.by_use.remove(&before) {
            self.by_use.insert(self.clock, key);
        }
        Some(kept.value.clone())
    }

    pub fn put(&mut self, key: K, value: V, weight: usize) {
        self.remove(&key);
        if weight > self.limit {
            return;
        }
        while self.weight + weight > self.limit
            && let Some((_, oldest)) = self.by_use.pop_first()
        {
            self.remove(&oldest);
        }
        self.clock += 1;
        self.weight += weight;
        self.by_use.insert(self.clock, key.clone());
        self.kept.insert(key, Kept { value, weight, used: self.clock });
    }

    fn remove(&mut self, key: &K) {
        if let Some(kept) = self.kept.remove(key) {
            self.weight -= kept.weight;
            self.by_use.remove(&kept.used);
        }
    }
}

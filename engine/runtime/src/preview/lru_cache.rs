//! A least-recently-used cache whose entries have weights, such as their bytes.

use std::hash::Hash;

pub struct LruCache<K, V> {
    entries: lru::LruCache<K, (V, usize)>,
    weight: usize,
    limit: usize,
}

impl<K: Eq + Hash, V: Clone> LruCache<K, V> {
    /// The weights that it keeps never add up to more than `limit`.
    pub fn new(limit: usize) -> Self {
        Self { entries: lru::LruCache::unbounded(), weight: 0, limit }
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        self.entries.get(key).map(|(value, _)| value.clone())
    }

    pub fn put(&mut self, key: K, value: V, weight: usize) {
        self.weight -= self.entries.pop(&key).map_or(0, |(_, replaced)| replaced);
        if weight > self.limit {
            return;
        }
        self.entries.put(key, (value, weight));
        self.weight += weight;
        while self.weight > self.limit
            && let Some((_, (_, evicted))) = self.entries.pop_lru()
        {
            self.weight -= evicted;
        }
    }
}

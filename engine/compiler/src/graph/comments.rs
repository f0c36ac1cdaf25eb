//! A graph file's comments, keyed by the item that they annotate, so that they follow it through
//! edits.

use super::Value;
use indexmap::IndexMap;

/// The comments on one item of a graph: a field, a map entry, an argument or a list item. Each
/// string includes its `//` or `/* */`, and an empty one is a blank line between comments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comments {
    /// On the lines before the item.
    pub above: Vec<String>,
    /// On the item's last line.
    pub behind: Vec<String>,
    /// On the line of its opening bracket.
    pub opening: Vec<String>,
    /// The comments of the items in its brackets, by name or else by position.
    pub inner: IndexMap<String, Comments>,
    /// On the lines before its closing bracket.
    pub closing: Vec<String>,
    /// A list's or draw's items as they were read, to match comments to items after an edit.
    pub items: Vec<Value>,
}

impl Comments {
    pub fn is_empty(&self) -> bool {
        self.above.is_empty() && self.behind.is_empty() && !self.has_any_inside()
    }

    pub fn has_any_inside(&self) -> bool {
        !(self.opening.is_empty() && self.inner.is_empty() && self.closing.is_empty())
    }

    /// All comments inside the item's brackets, in order.
    pub fn inside(&self) -> Vec<&String> {
        let inner = self.inner.values().flat_map(Self::all);
        self.opening.iter().chain(inner).chain(&self.closing).collect()
    }

    pub fn all(&self) -> Vec<&String> {
        self.above.iter().chain(self.inside()).chain(&self.behind).collect()
    }

    /// The comments of the nested item at `path`.
    pub fn at(&mut self, path: &[&str]) -> Option<&mut Self> {
        path.iter().try_fold(self, |outer, name| outer.inner.get_mut(*name))
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        // Comments already under the new name belong to a removed item.
        if let Some(stale) = self.inner.shift_remove(to) {
            self.closing.extend(stale.all().into_iter().cloned());
        }
        if let Some(moved) = self.inner.shift_remove(from) {
            self.inner.insert(to.to_owned(), moved);
        }
    }

    /// Records the items of each list in `value` that has comments.
    pub fn remember(&mut self, value: &Value) {
        if !self.inner.is_empty() {
            self.items = value.children().to_vec();
        }
        for (position, inner) in &mut self.inner {
            if let Some(item) = position.parse().ok().and_then(|at: usize| value.children().get(at))
            {
                inner.remember(item);
            }
        }
    }

    /// For each of a list's present `items`, the position that it had when it was read.
    pub fn former_positions(&self, items: &[Value]) -> Vec<Option<usize>> {
        let mut former = vec![None; items.len()];
        let mut is_free = vec![true; self.items.len()];
        for (at, (old, new)) in self.items.iter().zip(items).enumerate() {
            if old == new {
                (former[at], is_free[at]) = (Some(at), false);
            }
        }
        let commented = self.inner.keys().filter_map(|position| position.parse::<usize>().ok());
        let mut edited = Vec::new();
        for old in commented.filter(|&old| is_free.get(old) == Some(&true)) {
            match (0..items.len()).find(|&at| former[at].is_none() && items[at] == self.items[old])
            {
                Some(moved) => former[moved] = Some(old),
                None => edited.push(old),
            }
        }
        for old in edited.into_iter().filter(|_| items.len() == self.items.len()) {
            former[old].get_or_insert(old);
        }
        former
    }
}

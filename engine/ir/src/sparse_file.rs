//! The parts of a large file that have been read: at first its header, then what a window needs.

use crate::error::Result;
use crate::primitive::header::Header;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// Reading a gap this long costs less than another request.
const MAX_GAP: u64 = 32 << 10;
/// Joined ranges end here, so that a read stays within what a browser can allocate.
const MAX_JOINED: u64 = 64 << 20;

#[derive(Clone, Default)]
pub struct SparseFile {
    /// By offset. No part lies inside another, so the last to start before an offset reaches furthest.
    parts: BTreeMap<u64, Arc<Vec<u8>>>,
    held: usize,
    /// A hash of the file's stamp from before the first read, to notice a change before later ones.
    pub version: u64,
    /// Set for an image file of which nothing is read, as a cache holds what is made of it.
    pub known: Option<KnownFile>,
}

/// What an earlier read of an image file found.
#[derive(Clone, Copy)]
pub struct KnownFile {
    pub header: Header,
    /// A hash of its bytes.
    pub digest: u128,
}

impl SparseFile {
    pub fn of_version(version: u64) -> Self {
        Self { version, ..Self::default() }
    }

    /// The bytes from `offset` on, as far as one part holds them.
    pub fn from_offset(&self, offset: u64) -> &[u8] {
        let rest = |(start, part): (&u64, &'_ Arc<Vec<u8>>)| {
            usize::try_from(offset - start).ok().filter(|&skipped| skipped < part.len())
        };
        let part = self.parts.range(..=offset).next_back();
        part.and_then(|part| Some(&part.1[rest(part)?..])).unwrap_or_default()
    }

    pub fn held_bytes(&self) -> usize {
        self.held
    }

    /// Reads the ranges that are not held yet. `read` takes an offset and a length, and gives fewer
    /// bytes at the file's end.
    pub async fn fetch(
        &mut self,
        ranges: impl IntoIterator<Item = Range<u64>>,
        read: &impl AsyncFn(u64, usize) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let is_missing = |range: &Range<u64>| {
            (self.from_offset(range.start).len() as u64) < range.end - range.start
        };
        let mut missing: Vec<_> = ranges.into_iter().filter(is_missing).collect();
        missing.sort_unstable_by_key(|range| range.start);
        missing.dedup_by(|next, joined| {
            let is_near = next.start <= joined.end.saturating_add(MAX_GAP);
            let joins = next.end <= joined.end || is_near && next.end - joined.start <= MAX_JOINED;
            if joins {
                joined.end = joined.end.max(next.end);
            }
            joins
        });
        for Range { start, end } in missing {
            self.insert(
                start,
                read(start, usize::try_from(end - start).unwrap_or(usize::MAX)).await?,
            );
        }
        Ok(())
    }

    fn insert(&mut self, start: u64, bytes: Vec<u8>) {
        if bytes.len() <= self.from_offset(start).len() {
            return;
        }
        let end = start + bytes.len() as u64;
        let is_inside =
            |(&at, part): (&u64, &Arc<Vec<u8>>)| (at + part.len() as u64 <= end).then_some(at);
        for at in Vec::from_iter(self.parts.range(start..end).filter_map(is_inside)) {
            self.held -= self.parts.remove(&at).map_or(0, |part| part.len());
        }
        self.held += bytes.len();
        self.parts.insert(start, Arc::new(bytes));
    }
}

impl Hash for SparseFile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.version, &self.parts).hash(state);
    }
}

/// `len` bytes from `start` on, wherever a damaged header puts them.
pub fn span(start: u64, len: usize) -> Range<u64> {
    start..start.saturating_add(len as u64)
}

/// A whole file or a sparse one, for the parsers that go by offsets.
#[derive(Clone, Copy, Hash)]
pub enum FileView<'a> {
    Whole(&'a [u8]),
    Sparse(&'a SparseFile),
}

impl<'a> FileView<'a> {
    /// The bytes from `offset` on. Empty past the file's end, and where nothing has been read.
    pub fn from_offset(self, offset: u64) -> &'a [u8] {
        match self {
            Self::Whole(bytes) => {
                usize::try_from(offset).ok().and_then(|at| bytes.get(at..)).unwrap_or_default()
            }
            Self::Sparse(file) => file.from_offset(offset),
        }
    }

    pub fn held_bytes(self) -> usize {
        match self {
            Self::Whole(bytes) => bytes.len(),
            Self::Sparse(file) => file.held_bytes(),
        }
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for FileView<'a> {
    fn from(bytes: &'a T) -> Self {
        Self::Whole(bytes.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Key, Stream};

    #[test]
    fn every_fetched_range_stays_readable_in_one_piece() {
        let whole: Vec<u8> = (0..400_000u32).map(|at| (at % 251) as u8).collect();
        let part = |start: u64, len: usize| {
            let rest = FileView::from(&whole).from_offset(start);
            &rest[..len.min(rest.len())]
        };
        let read = async |start, len| Ok(part(start, len).to_vec());
        for seed in 0..50 {
            let mut random = Stream::new(Key::new(seed), 0, 0);
            let (mut file, mut asked) = (SparseFile::default(), Vec::new());
            for _ in 0..8 {
                let new =
                    [9, 90_000].map(|most| (random.below(410_000) as u64, random.below(most)));
                pollster::block_on(file.fetch(new.map(|(at, len)| span(at, len)), &read)).unwrap();
                asked.extend(new);
                assert!(
                    asked.iter().all(|&(at, len)| file.from_offset(at).starts_with(part(at, len)))
                );
            }
        }
    }
}

//! A number that changes when a data set does. Stopped runs store it, so how it is made must stay.

use crate::io::{Dataset, Entry};
use crate::random::Key;
use rayon::prelude::*;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

/// FNV-1a.
struct Digest(u64);

impl Digest {
    fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for &byte in (bytes.len() as u64).to_le_bytes().iter().chain(bytes) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }

    fn numbers(&mut self, numbers: impl IntoIterator<Item = u64>) {
        numbers.into_iter().for_each(|number| self.bytes(&number.to_le_bytes()));
    }

    fn floats(&mut self, floats: impl IntoIterator<Item = f32>) {
        self.numbers(floats.into_iter().map(|float| float.to_bits().into()));
    }

    /// Its length and when it was last changed, as reading all files would take as long as the run.
    fn file(&mut self, path: &Path) {
        let Ok(metadata) = path.metadata() else { return };
        let changed =
            metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        self.numbers([metadata.len(), changed.unwrap_or_default().as_nanos() as u64]);
    }
}

fn of_entry(dataset: &Dataset, index: usize, entry: &Entry) -> u64 {
    let mut digest = Digest::new();
    digest.bytes(entry.source().as_bytes());
    digest.numbers([entry.label as u64]);
    match &entry.member {
        Some(member) => digest.file(&member.archive),
        None => digest.file(&dataset.root.join(&entry.path)),
    }
    entry.mask.iter().for_each(|mask| digest.file(mask));
    digest.numbers(dataset.shares.iter().filter_map(|shares| shares.place_of(Key::new(0), index)));
    if let Some(labels) = &entry.labels {
        digest.numbers([labels.image_id as u64]);
        for instance in &labels.instances {
            let bounds = instance.outline.bounds();
            digest.numbers([instance.class.into(), instance.is_crowd.into()]);
            digest.floats(
                [bounds.min, bounds.max].concat().into_iter().chain([instance.outline.area()]),
            );
            for keypoint in &instance.keypoints {
                digest.floats(keypoint.point.into_iter().chain([keypoint.visibility.into()]));
            }
        }
    }
    digest.0
}

pub fn of(datasets: &[Arc<Dataset>]) -> u64 {
    let mut digest = Digest::new();
    for dataset in datasets {
        let entries = dataset.entries.par_iter().enumerate();
        let each: Vec<u64> =
            entries.map(|(index, entry)| of_entry(dataset, index, entry)).collect();
        digest.numbers(each);
        for category in &dataset.vocabulary.categories {
            digest.numbers([category.id as u64]);
            digest.bytes(category.name.as_bytes());
        }
    }
    digest.0
}

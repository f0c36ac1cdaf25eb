//! Hashes that change when a data set does. Stopped runs store them, so the algorithm must not
//! change.

use pasteup_data::{Dataset, Entry};
use pasteup_ir::random::Key;
use rayon::prelude::*;
use std::path::{MAIN_SEPARATOR, Path};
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

    fn file(&mut self, stamp: Stamp) {
        self.numbers(stamp.into_iter().flatten());
    }
}

/// A file's length and modification time. Hashing contents would take as long as the run.
type Stamp = Option<[u64; 2]>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    let changed = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Some([metadata.len(), changed.unwrap_or_default().as_nanos() as u64])
}

/// Caches the latest archive's stamp, since an archive's members are consecutive entries.
#[derive(Default)]
struct LatestArchive(Option<(Arc<Path>, Stamp)>);

impl LatestArchive {
    fn stamp(&mut self, archive: &Arc<Path>) -> Stamp {
        self.0.take_if(|(known, _)| !Arc::ptr_eq(known, archive));
        self.0.get_or_insert_with(|| (archive.clone(), stamp(archive))).1
    }
}

fn of_entry(dataset: &Dataset, index: usize, entry: &Entry, latest: &mut LatestArchive) -> u64 {
    let mut digest = Digest::new();
    digest.bytes(entry.path.to_string_lossy().replace(MAIN_SEPARATOR, "/").as_bytes());
    digest.numbers([entry.label as u64]);
    digest.file(match &entry.member {
        Some(member) => latest.stamp(&member.archive),
        None => stamp(&dataset.root.join(&entry.path)),
    });
    entry.mask.iter().for_each(|mask| digest.file(stamp(mask)));
    digest.numbers(
        dataset
            .weighted_sampler
            .iter()
            .filter_map(|weighted_sampler| weighted_sampler.place_of(Key::new(0), index)),
    );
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

/// Hashes only the samples' names, labels and weights, so a copy of a data set has the same hash.
pub fn of_listing(datasets: &[&Dataset]) -> u64 {
    let mut digest = Digest::new();
    for dataset in datasets {
        let each = dataset.entries.par_iter().enumerate().map(|(index, entry)| {
            let mut digest = Digest::new();
            digest.bytes(entry.path.as_os_str().as_encoded_bytes());
            digest.numbers([entry.label as u64]);
            digest.numbers(
                dataset.weighted_sampler.iter().filter_map(|of| of.place_of(Key::new(0), index)),
            );
            digest.0
        });
        digest.numbers(each.collect::<Vec<u64>>());
    }
    digest.0
}

pub fn of(datasets: &[&Dataset]) -> u64 {
    let mut digest = Digest::new();
    for dataset in datasets {
        let entries = dataset.entries.par_iter().enumerate();
        let each = entries.map_init(LatestArchive::default, |latest, (index, entry)| {
            of_entry(dataset, index, entry, latest)
        });
        digest.numbers(each.collect::<Vec<u64>>());
        for category in &dataset.vocabulary.categories {
            digest.numbers([category.id as u64]);
            digest.bytes(category.name.as_bytes());
        }
    }
    digest.0
}

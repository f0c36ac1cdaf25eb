//! The samples that a reader goes through.

use super::labels::FieldError;
use super::storage::Storage;
use super::watched::WatchedFile;
use super::{Labels, WeightedSampler};
use crate::files::unreadable;
use crate::labels::{Field, LabelError};
use pasteup_ir::annotation::Vocabulary;
use pasteup_ir::error::{Error, Hint, Result, fail};
use pasteup_ir::escape::{Escape, lossless};
use pasteup_ir::file::{File, StagingAllocator};
use pasteup_ir::primitive::MaskFormat;
use pasteup_ir::tensor::MAX_SAMPLE_BYTES;
use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Labels past this are ids rather than classes, and get no soft label.
const MAX_NUMBERED_CLASSES: i32 = 1 << 17;

#[derive(Clone, Debug)]
pub struct Entry {
    /// Relative to the data set's root.
    pub path: Box<Path>,
    /// The class of the whole image.
    pub label: i32,
    /// Its objects, in a data set that has them.
    pub labels: Option<Arc<Labels>>,
    /// The full path of its semantic mask.
    pub mask: Option<Box<Path>>,
    /// Where its bytes are, if `path` leads into an archive.
    pub member: Option<Box<Member>>,
    /// The file that its labels were read from at start-up.
    pub labels_from: Option<Arc<WatchedFile>>,
    /// Whether a label error affects it. It stays listed only until the weights are assigned.
    pub is_invalid: bool,
}

/// A file inside an archive.
#[derive(Clone, Debug)]
pub struct Member {
    /// The archive's full path.
    pub archive: Arc<Path>,
    pub start: u64,
    pub len: u64,
}

/// A reader's samples, of which there is at least one, and their classes.
#[derive(Debug)]
pub struct Dataset {
    pub root: PathBuf,
    pub entries: Vec<Entry>,
    /// The file that names the entries, unless they were found in the folder.
    pub list: Option<PathBuf>,
    pub vocabulary: Arc<Vocabulary>,
    /// How the entries' masks are read, if they have any.
    pub mask_format: Option<Arc<MaskFormat>>,
    /// Draws the entries by weight. With `None`, each is read once an epoch.
    pub weighted_sampler: Option<Arc<WeightedSampler>>,
    /// Warnings for the user about what was left out.
    pub notes: Vec<String>,
    /// All label errors, so that one scan can list them. The samples that they invalidate are left
    /// out.
    pub label_errors: Vec<LabelError>,
    /// Mistakes that are label errors only for a graph that uses their field.
    pub field_errors: Vec<FieldError>,
    /// The original indices of the invalid samples that were dropped, in ascending order.
    pub dropped: Vec<usize>,
}

impl Dataset {
    pub fn new(root: &Path, entries: Vec<Entry>, vocabulary: Vocabulary) -> Self {
        Self {
            root: root.to_owned(),
            entries,
            vocabulary: Arc::new(vocabulary),
            list: None,
            mask_format: None,
            weighted_sampler: None,
            notes: Vec::new(),
            label_errors: Vec::new(),
            field_errors: Vec::new(),
            dropped: Vec::new(),
        }
    }

    /// A data set whose classes are named by their numbers.
    pub fn of_numbered_classes(root: &Path, entries: Vec<Entry>) -> Self {
        let last = entries.iter().map(|entry| entry.label).max().unwrap_or(0);
        let names = (0..=last.min(MAX_NUMBERED_CLASSES - 1)).map(|class| class.to_string());
        Self::new(root, entries, Vocabulary::of_classes(names))
    }

    pub async fn read(
        &self,
        storage: &dyn Storage,
        entry: &Entry,
        with_mask: bool,
        staging_allocator: Option<&dyn StagingAllocator>,
    ) -> Result<Loaded> {
        let path = self.root.join(&entry.path);
        let file = match &entry.member {
            Some(member) => member.read(storage, path, staging_allocator).await.map(Arc::new),
            None => self.read_loose(storage, path, staging_allocator).await,
        };
        // Check after the read, so that no change can slip in between.
        if let Some(source) = &entry.labels_from {
            source.refuse_change(storage).await?;
        }
        let file = file?;
        let mask = match entry.mask.as_deref().filter(|_| with_mask) {
            Some(path) => Some(self.read_loose(storage, path.to_owned(), staging_allocator).await?),
            None => None,
        };
        Ok(Loaded { file, mask })
    }

    /// Reads one of the data set's files that is not in an archive.
    pub async fn read_loose(
        &self,
        storage: &dyn Storage,
        path: PathBuf,
        staging_allocator: Option<&dyn StagingAllocator>,
    ) -> Result<Arc<File>> {
        crate::windows::read_sample(storage, path, staging_allocator).await.map(Arc::new).map_err(|error| match &self.list {
            Some(list) => Error::failed(format!(
                "{error}; check its line in {}, which should be a path, a space and a whole number, \
                 with no quotes",
                list.escaped()
            )),
            None => Error::failed(format!("{error}; fix or remove it")),
        })
    }

    /// How many samples were listed, the invalid ones included.
    pub fn listed(&self) -> usize {
        self.entries.len() + self.dropped.len()
    }

    /// Each entry with its original index, from before invalid samples were dropped.
    pub fn places(&mut self) -> impl Iterator<Item = (&mut Entry, usize)> {
        let places = (0..).filter(|place| self.dropped.binary_search(place).is_err());
        self.entries.iter_mut().zip(places)
    }

    /// Removes the invalid entries; the others keep their weights. Fails if no sample is left.
    pub fn drop_invalid(&mut self) -> Result<()> {
        if self.entries.iter().all(|entry| entry.is_invalid) {
            let first = self.label_errors.first().map(|first| first.error.clone());
            let no_sample = "no sample is valid in all readers; `pasteup scan` lists the errors";
            return Err(first.unwrap_or_else(|| Error::failed(no_sample).with_hint(Hint::Scan)));
        }
        if let Some(weighted_sampler) = &self.weighted_sampler {
            let kept = weighted_sampler.keeping(|sample| !self.entries[sample].is_invalid)?;
            self.weighted_sampler = Some(Arc::new(kept));
        }
        let invalid = self.places().filter(|(entry, _)| entry.is_invalid);
        let places: Vec<usize> = invalid.map(|(_, place)| place).collect();
        self.dropped.extend(places);
        self.dropped.sort_unstable();
        self.entries.retain(|entry| !entry.is_invalid);
        Ok(())
    }

    /// Fails with the first label error, if there is one.
    pub fn refuse_label_errors(&self) -> Result<()> {
        match &self.label_errors[..] {
            [] => Ok(()),
            [only] => Err(only.error.clone()),
            [first, others @ ..] => {
                let more = format!(". `pasteup scan` lists {} more", others.len());
                Err(first.error.clone().followed_by(more).with_hint(Hint::Scan))
            }
        }
    }
}

impl Member {
    async fn read(
        &self,
        storage: &dyn Storage,
        path: PathBuf,
        staging_allocator: Option<&dyn StagingAllocator>,
    ) -> Result<File> {
        if self.len > MAX_SAMPLE_BYTES as u64 {
            return Err(unreadable(&path, &ErrorKind::FileTooLarge.into(), MAX_SAMPLE_BYTES));
        }
        match storage
            .read_part_staged(
                &self.archive,
                self.start,
                self.len as usize,
                &path,
                staging_allocator,
            )
            .await
        {
            Ok(bytes) if bytes.len() as u64 == self.len => Ok(File { path, bytes }),
            Ok(_) => fail!(
                "cannot read {}: the archive has become shorter; put it back as it was",
                path.escaped()
            ),
            Err(cause) => fail!("cannot read {}: {cause}; check the archive", path.escaped()),
        }
    }
}

/// The files of one sample.
pub struct Loaded {
    pub file: Arc<File>,
    pub mask: Option<Arc<File>>,
}

impl Entry {
    pub fn new(path: impl Into<Box<Path>>, label: i32) -> Self {
        Self {
            path: path.into(),
            label,
            labels: None,
            mask: None,
            member: None,
            labels_from: None,
            is_invalid: false,
        }
    }

    /// The class of the whole image, or else that of each non-crowd object.
    pub fn classes(&self) -> impl Iterator<Item = i64> {
        let objects = self.labels.iter().flat_map(|labels| &labels.instances);
        let objects = objects.filter(|object| !object.is_crowd).map(|object| object.class.into());
        objects.chain(self.labels.is_none().then_some(self.label.into()))
    }

    /// The path without its suffix, which in an archive starts at the first dot.
    pub fn stem(&self) -> PathBuf {
        match self.path.file_prefix().filter(|_| self.member.is_some()) {
            Some(key) => self.path.with_file_name(key),
            None => self.path.with_extension(""),
        }
    }

    /// The sample's name: its path with forward slashes on every system. Distinct paths give
    /// distinct names.
    pub fn source(&self) -> String {
        let path = self.path.as_os_str();
        if cfg!(windows) {
            path.to_string_lossy().replace('\\', "/")
        } else {
            lossless(path).into_owned()
        }
    }
}

impl Dataset {
    /// Promotes the samples' errors in the `used` fields to label errors, and drops those samples.
    pub fn invalidate_by(&mut self, used: &[Field]) -> Result<()> {
        let invalidates = |error: &mut FieldError| error.is_in(used) && error.place.is_some();
        let mut invalid = HashSet::new();
        for FieldError { place, label_error, .. } in self.field_errors.extract_if(.., invalidates) {
            invalid.extend(place);
            self.label_errors.push(label_error);
        }
        if invalid.is_empty() {
            return Ok(());
        }
        self.places().for_each(|(entry, place)| entry.is_invalid = invalid.contains(&place));
        self.drop_invalid()
    }

    /// Fails with the first error in a `used` field, if there is one.
    pub fn refuse_errors_in(&self, used: &[Field]) -> Result<()> {
        let first = self.field_errors.iter().find(|error| error.is_in(used));
        first.map_or(Ok(()), |first| Err(first.label_error.error.clone()))
    }

    pub fn note_on_unused_files(&self) -> Option<String> {
        let mut unused = self.field_errors.iter().filter(|error| error.field.is_none());
        let first = &unused.next()?.label_error.error;
        Some(match unused.count() {
            0 => first.to_string(),
            more => format!("{first}. `pasteup scan` lists {more} more"),
        })
    }
}

//! The samples that a reader goes through.

use super::labels::FieldError;
use super::storage::{Listed, Storage};
use super::watched::Watched;
use super::{Labels, WeightedSampler};
use pasteup_ir::annotation::Vocabulary;
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::{Escape, lossless};
use pasteup_ir::file::{File, StagingAllocator, has_suffix};
use pasteup_ir::primitive::MaskFormat;
use pasteup_ir::tensor::MAX_SAMPLE_BYTES;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file with one of these is a sample even if it is broken, so that the run names it.
pub const IMAGE_SUFFIXES: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "png", "bmp", "gif", "tif", "tiff", "webp"];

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
    /// The whole path of its semantic mask.
    pub mask: Option<Box<Path>>,
    /// Where its bytes are, if `path` leads into an archive.
    pub member: Option<Box<Member>>,
    /// The file that its labels were read from at start-up.
    pub labels_from: Option<Arc<Watched>>,
    /// Whether a label error has cost it labels. It only keeps its place until the weights are given out.
    pub is_invalid: bool,
}

/// A file inside an archive.
#[derive(Clone, Debug)]
pub struct Member {
    /// The archive's whole path.
    pub archive: Arc<Path>,
    pub start: u64,
    pub len: u64,
}

/// Never empty.
#[derive(Debug)]
pub struct Dataset {
    pub root: PathBuf,
    pub entries: Vec<Entry>,
    /// The file that names the entries, unless they were found in the folder.
    pub list: Option<PathBuf>,
    pub vocabulary: Arc<Vocabulary>,
    /// How the entries' masks are read, if they have any.
    pub mask_format: Option<Arc<MaskFormat>>,
    /// How often each entry is drawn, unless each is once an epoch.
    pub weighted_sampler: Option<Arc<WeightedSampler>>,
    /// What the user should know about what was left out.
    pub notes: Vec<String>,
    /// All are gathered, so that one scan can list them. The samples that they invalidate are left out.
    pub label_errors: Vec<LabelError>,
    /// Mistakes that are label errors only for a graph that uses their field.
    pub field_errors: Vec<FieldError>,
    /// The places that invalid samples had among all that were listed. They ascend.
    pub dropped: Vec<usize>,
}

/// A mistake that invalidates some samples of a data set, but not the rest.
#[derive(Debug)]
pub struct LabelError {
    pub file: PathBuf,
    /// It names the file.
    pub error: Error,
    /// The source of the sample that it invalidates, if the file has the labels of many.
    pub sample: Option<String>,
}

impl LabelError {
    pub fn new(file: PathBuf, error: Error) -> Self {
        Self { file, error, sample: None }
    }

    /// The error doesn't name the file yet.
    pub fn of(file: &Path, error: Error) -> Self {
        Self::new(file.to_owned(), error.about(file.escaped()))
    }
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

    /// One whose classes have no names but their numbers.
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
        // After the read, so that no change can slip in between.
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

    /// One of its files that is in no archive.
    pub async fn read_loose(
        &self,
        storage: &dyn Storage,
        path: PathBuf,
        staging_allocator: Option<&dyn StagingAllocator>,
    ) -> Result<Arc<File>> {
        read_staged(storage, path, MAX_SAMPLE_BYTES, staging_allocator).await.map(Arc::new).map_err(|error| match &self.list {
            Some(list) => Error::failed(format!(
                "{error}; check its line in {}, which should be a path, a space and a whole number, \
                 with no quotes",
                list.escaped()
            )),
            None => Error::failed(format!("{error}; mend or remove it")),
        })
    }

    /// How many samples were listed, the invalid ones included.
    pub fn listed(&self) -> usize {
        self.entries.len() + self.dropped.len()
    }

    /// Each entry, and its place among all that were listed.
    pub fn places(&mut self) -> impl Iterator<Item = (&mut Entry, usize)> {
        let places = (0..).filter(|place| self.dropped.binary_search(place).is_err());
        self.entries.iter_mut().zip(places)
    }

    /// The others keep their weights. Fails if no sample is left.
    pub fn drop_invalid(&mut self) -> Result<()> {
        if self.entries.iter().all(|entry| entry.is_invalid) {
            let first = self.label_errors.first().map(|first| first.error.clone());
            let no_sample = "no sample is sound in all readers; `pasteup scan` lists the flaws";
            return Err(first.unwrap_or_else(|| Error::failed(no_sample)));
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
                fail!("{}. `pasteup scan` lists {} more", first.error, others.len())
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

pub fn unreadable(file: &Path, cause: &io::Error, limit: usize) -> Error {
    let file = file.escaped();
    Error::failed(match (cause.kind(), limit.div_ceil(1 << 20)) {
        (ErrorKind::FileTooLarge, 2048) => format!("{file} is past the limit of 2 GiB a file"),
        (ErrorKind::FileTooLarge, mebibytes) => {
            format!(
                "{file} is past the limit of {mebibytes} MiB for such a file; mend or remove it"
            )
        }
        _ => format!("cannot read {file}: {cause}"),
    })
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

    /// The class of the whole image, or else that of each object that is no crowd.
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

    /// The path with forward slashes on every system. No two paths give the same.
    pub fn source(&self) -> String {
        let path = self.path.as_os_str();
        if cfg!(windows) {
            path.to_string_lossy().replace('\\', "/")
        } else {
            lossless(path).into_owned()
        }
    }
}

pub async fn read_file(storage: &dyn Storage, path: PathBuf) -> Result<File> {
    read_at_most(storage, path, MAX_SAMPLE_BYTES).await
}

pub async fn read_at_most(storage: &dyn Storage, path: PathBuf, limit: usize) -> Result<File> {
    read_staged(storage, path, limit, None).await
}

async fn read_staged(
    storage: &dyn Storage,
    path: PathBuf,
    limit: usize,
    staging_allocator: Option<&dyn StagingAllocator>,
) -> Result<File> {
    match storage.read_staged(&path, limit, staging_allocator).await {
        Ok(bytes) => Ok(File { path, bytes }),
        Err(cause) => Err(unreadable(&path, &cause, limit)),
    }
}

pub async fn exists(storage: &dyn Storage, file: &Path) -> bool {
    storage.read(file, 0).await.is_ok()
}

/// The first of these that exists.
pub async fn first_file(
    storage: &dyn Storage,
    files: impl IntoIterator<Item = PathBuf>,
) -> Option<PathBuf> {
    for file in files {
        if exists(storage, &file).await {
            return Some(file);
        }
    }
    None
}

pub async fn is_folder(storage: &dyn Storage, folder: &Path) -> bool {
    storage.list(folder).await.is_ok()
}

/// Whether a name is that of something that operating systems and archivers leave behind.
pub fn is_hidden(name: &OsStr) -> bool {
    const CLUTTER: [&str; 5] =
        ["__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"];
    name.as_encoded_bytes().starts_with(b".")
        || CLUTTER.iter().any(|clutter| name.eq_ignore_ascii_case(clutter))
}

/// A folder's contents in sorted order, without those that are hidden.
pub async fn visible(storage: &dyn Storage, folder: &Path) -> Result<Vec<Listed>> {
    let mut listed = storage.list(folder).await.map_err(|cause| {
        Error::failed(format!(
            "cannot list the folder {}: {cause}; check the path",
            folder.escaped()
        ))
    })?;
    listed.retain(|item| !is_hidden(&item.name));
    listed.sort_unstable();
    Ok(listed)
}

/// The files at any depth under `root/folder`, relative to `root`, in sorted order.
pub async fn files_under(
    storage: &dyn Storage,
    root: &Path,
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut pending = vec![(folder.to_owned(), true)];
    while let Some((path, is_folder)) = pending.pop() {
        if is_folder {
            let whole: PathBuf = root.join(&path).components().collect();
            let inside = visible(storage, &whole).await?;
            pending.extend(
                inside.into_iter().rev().map(|item| (path.join(item.name), item.is_folder)),
            );
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

/// Those of [`files_under`] a folder that are named as images.
pub async fn images_under(storage: &dyn Storage, root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_under(storage, root, Path::new("")).await?;
    files.retain(|file| has_suffix(file, IMAGE_SUFFIXES));
    Ok(files)
}

//! Indexes the samples in tar archives, from their headers and labels.

use super::Members;
use super::label::{self, Label, Place};
use crate::dataset::Member;
use crate::files::{IMAGE_SUFFIXES, is_hidden};
use crate::labels::LabelError;
use crate::left_out::of_other_format;
use crate::parallel_open::read_each_in_parallel;
use crate::tar::Archive;
use crate::watched::WatchedFile;
use crate::{Entry, Storage};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::file::has_suffix;
use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// How many archives are indexed at once. Their entries are in memory twice until they are
/// appended.
const ARCHIVES_AT_ONCE: usize = 128;
/// How many unrecognised extensions are kept for a message. Keys with dots can make any number.
const MAX_OTHER_MEMBERS: usize = 8;

#[derive(Default)]
struct Sample {
    /// The image, with its extension's rank among the wanted ones.
    image: Option<(usize, Entry)>,
    label: Option<Result<Label>>,
    /// The extensions of its files that are neither an image nor its label.
    others: Vec<String>,
}

#[derive(Default)]
pub struct Contents {
    /// The samples. One with a bad label is marked invalid.
    pub entries: Vec<Entry>,
    /// Each entry's label, if it has one.
    pub labels: Vec<Option<Label>>,
    pub label_errors: Vec<LabelError>,
    /// The extensions of some members that might be labels, but were not asked for.
    pub others: BTreeSet<String>,
    /// How many samples have no image.
    pub imageless: usize,
    /// A file of the first sample without an image, for messages.
    pub stray: Option<PathBuf>,
}

impl Contents {
    /// Indexes the archives, with the entries' paths relative to `root`. A damaged archive is a
    /// label error.
    pub async fn of(
        storage: &dyn Storage,
        archives: &[PathBuf],
        root: &Path,
        members: &Members<'_>,
    ) -> Result<Self> {
        let index = async |path: &PathBuf| {
            let damaged =
                |error| Self { label_errors: vec![LabelError::of(path, error)], ..Self::default() };
            Ok(index(storage, path, root, members).await.unwrap_or_else(damaged))
        };
        let mut all = Self::default();
        for group in archives.chunks(ARCHIVES_AT_ONCE) {
            let indexed = read_each_in_parallel(group.iter().collect(), &index).await?;
            indexed.into_iter().for_each(|next| all.append(next));
        }
        Ok(all)
    }

    fn append(&mut self, next: Self) {
        self.entries.extend(next.entries);
        self.labels.extend(next.labels);
        self.label_errors.extend(next.label_errors);
        self.add_others(next.others);
        self.imageless += next.imageless;
        self.stray = self.stray.take().or(next.stray);
    }

    fn add_others(&mut self, extensions: impl IntoIterator<Item = String>) {
        let room = MAX_OTHER_MEMBERS.saturating_sub(self.others.len());
        self.others.extend(extensions.into_iter().take(room));
    }

    /// The labels that are names, each once.
    pub fn names(&self) -> BTreeSet<&str> {
        let names = self.labels.iter().filter_map(|label| match label {
            Some(Label::Name(name)) => Some(&**name),
            Some(Label::Number(_)) | None => None,
        });
        names.collect()
    }
}

async fn index(
    storage: &dyn Storage,
    path: &Path,
    root: &Path,
    members: &Members<'_>,
) -> Result<Contents> {
    let (shared, place): (Arc<Path>, _) = (path.into(), path.strip_prefix(root).unwrap_or(path));
    let watched = WatchedFile::new(storage, path).await;
    let mut archive = Archive::new(storage, path);
    let mut samples: Vec<(Sample, PathBuf)> = Vec::new();
    let mut contents = Contents::default();
    let mut by_key: HashMap<PathBuf, usize> = HashMap::new();
    while let Some(file) = archive.next_file().await? {
        let Some((name, key, extension)) = split_name(&file.name) else { continue };
        let rank = members.image.iter().position(|one| one.eq_ignore_ascii_case(extension));
        let label_place = members.label.iter().find_map(|wanted| Place::of(wanted, extension));
        if file.is_broken_link {
            let cause =
                "it is a link to nothing in the archive; make that again with `tar --dereference`";
            let is_wanted = rank.is_some() || label_place.is_some();
            let error = is_wanted.then(|| LabelError::of(&path.join(&name), Error::failed(cause)));
            contents.label_errors.extend(error);
            continue;
        }
        // A repeated file name starts another sample, as in concatenated archives.
        let repeats = |sample: &Sample| match &sample.image {
            Some((own, _)) => Some(*own) == rank || label_place.is_some() && sample.label.is_some(),
            None => false,
        };
        let at = by_key.entry(key).or_insert(samples.len());
        if samples.get(*at).is_none_or(|(sample, _)| repeats(sample)) {
            *at = samples.len();
            samples.push((Sample::default(), place.join(&name)));
        }
        let (sample, _) = &mut samples[*at];
        if let Some(label_place) = label_place {
            if sample.label.is_none() {
                let label = label::read(&mut archive, &file, label_place).await;
                let label_error = label
                    .as_ref()
                    .err()
                    .map(|error| LabelError::of(&path.join(&name), error.clone()));
                contents.label_errors.extend(label_error);
                sample.label = Some(label);
            }
        } else if rank.is_none() && !has_suffix(&name, IMAGE_SUFFIXES) {
            sample.others.push(extension.to_owned());
        }
        if let Some(rank) = rank
            && sample.image.as_ref().is_none_or(|(own, _)| rank < *own)
        {
            let member = Member { archive: shared.clone(), start: file.start, len: file.len };
            let (member, labels_from) = (Some(Box::new(member)), watched.clone());
            sample.image =
                Some((rank, Entry { member, labels_from, ..Entry::new(place.join(name), 0) }));
        }
    }
    for (Sample { image, label, others }, first_file) in samples {
        let Some((_, entry)) = image else {
            let named = |extension| {
                root.join(&first_file)
                    .with_file_name(first_file.file_prefix().unwrap_or_default())
                    .with_extension(extension)
            };
            if let Some(label_error) = others.iter().find_map(|own| of_other_format(&named(own))) {
                contents.label_errors.push(label_error);
                continue;
            }
            contents.imageless += 1;
            contents.stray.get_or_insert(first_file);
            continue;
        };
        contents.add_others(others);
        contents.entries.push(Entry { is_invalid: matches!(label, Some(Err(_))), ..entry });
        contents.labels.push(label.and_then(Result::ok));
    }
    Ok(contents)
}

/// A file's path, which can't lead out of its archive, its sample's key and its extension. `None` for
/// one that is hidden or has no extension.
fn split_name(name: &str) -> Option<(PathBuf, PathBuf, &str)> {
    let parts = Path::new(name).components().filter(|part| matches!(part, Component::Normal(_)));
    let path: PathBuf = parts.collect();
    let (stem, extension) = Path::new(name).file_name()?.to_str()?.split_once('.')?;
    let key = path.with_file_name(stem);
    (!path.iter().any(is_hidden)).then_some((path, key, extension))
}

//! WebDataset: tar archives in which the files of one sample have the same name up to its first dot.

use super::dataset::{Flaw, IMAGE_SUFFIXES, Member, files_under, is_folder, is_hidden};
use super::labels::{number_in, text_of, whole_label};
use super::many::open_each;
use super::tar::{Archive, Stored};
use super::{Dataset, Entry, Storage, pattern};
use crate::error::{Error, Result, fail};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// A longer file is not one number.
const LONGEST_LABEL: u64 = 64;
/// Their entries are in memory twice until they are appended.
const ARCHIVES_AT_ONCE: usize = 128;

/// What may follow the first dot in the names of a sample's files. Earlier ones are preferred.
struct Extensions<'a> {
    image: Vec<&'a str>,
    label: Vec<&'a str>,
}

impl<'a> Extensions<'a> {
    fn new(sets: &'a [String]) -> Self {
        let set = |index: usize, usual: &[&'a str]| match sets.get(index) {
            Some(set) => set.split(';').map(|one| one.trim().trim_start_matches('.')).collect(),
            None => usual.to_vec(),
        };
        Self { image: set(0, IMAGE_SUFFIXES), label: set(1, &["cls"]) }
    }
}

#[derive(Default)]
struct Sample {
    /// With the place of its extension among those that are wanted.
    image: Option<(usize, Entry)>,
    label: Option<Result<i32>>,
}

/// What some archives hold.
#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    has_labels: bool,
    /// The places of the entries that have no label.
    unlabelled: Vec<usize>,
    flaws: Vec<Flaw>,
    /// How many samples have no image.
    imageless: usize,
    /// A file of the first of them.
    stray: Option<PathBuf>,
}

impl Contents {
    fn append(&mut self, next: Self) {
        self.unlabelled.extend(next.unlabelled.iter().map(|at| self.entries.len() + at));
        self.entries.extend(next.entries);
        self.flaws.extend(next.flaws);
        self.has_labels |= next.has_labels;
        self.imageless += next.imageless;
        self.stray = self.stray.take().or(next.stray);
    }
}

pub async fn open(storage: &dyn Storage, paths: &[PathBuf], ext: &[String]) -> Result<Dataset> {
    let archives = find_archives(storage, paths).await?;
    let (root, extensions) = (common_folder(&archives), Extensions::new(ext));
    let index = async |path: PathBuf| {
        let contents = index(storage, &path, &root, &extensions).await;
        let damaged =
            |error| Contents { flaws: vec![Flaw::of(&path, error)], ..Contents::default() };
        Ok(contents.unwrap_or_else(damaged))
    };
    let mut all = Contents::default();
    for group in archives.chunks(ARCHIVES_AT_ONCE) {
        open_each(group.to_vec(), &index).await?.into_iter().for_each(|next| all.append(next));
    }

    let Contents { mut entries, has_labels, unlabelled, mut flaws, imageless, stray } = all;
    let stray = stray.map(|file| root.join(file));
    flaws.extend(unlabelled.into_iter().filter(|_| has_labels).map(|at| {
        let cause = format!(
            "it has no .{} file, though other samples have; add one, or remove the image",
            extensions.label.join(" or .")
        );
        entries[at].is_spoiled = true;
        Flaw::of(&root.join(&entries[at].path), Error::failed(cause))
    }));
    if let Some(first) = flaws.first().filter(|_| entries.is_empty()) {
        return Err(first.error.clone());
    }
    if let Some(set) = ext.get(1).filter(|_| !has_labels) {
        fail!("no sample has a label in a file called *.{set}; check `ext`");
    }
    let wanted = extensions.image.join(", ");
    let notes = match (stray, entries.is_empty()) {
        (None, true) => fail!("the archives hold no files; check `paths`"),
        (Some(stray), true) => fail!(
            "no name in the archives has one of {wanted} after its first dot; set `ext` to what \
             the images have. One of the files is {}",
            stray.display()
        ),
        (Some(stray), false) => vec![format!(
            "{imageless} samples have no image, and are left out, such as that of {}",
            stray.display()
        )],
        (None, false) => Vec::new(),
    };
    Ok(Dataset { notes, flaws, ..Dataset::of_numbered_classes(&root, entries) })
}

async fn find_archives(storage: &dyn Storage, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    // Those that are compressed count, so that they are refused rather than missed.
    let is_archive = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let endings = [".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst", ".tar.lz4"];
        endings.iter().any(|ending| name.ends_with(ending))
    };
    let mut archives = Vec::new();
    for path in paths {
        let before = archives.len();
        let named = pattern::expand(storage, path).await;
        for named in named.map_err(|error| error.about(path.display()))? {
            if is_folder(storage, &named).await {
                let files = files_under(storage, &named, Path::new("")).await?;
                archives.extend(files.into_iter().filter(is_archive).map(|file| named.join(file)));
            } else {
                archives.push(named);
            }
        }
        if archives.len() == before {
            fail!("there is no .tar file at {}; check `paths`", path.display());
        }
    }
    Ok(archives)
}

fn common_folder(files: &[PathBuf]) -> PathBuf {
    let mut folders = files.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    let common = folders.find(|folder| files.iter().all(|file| file.starts_with(folder)));
    common.unwrap_or(Path::new("")).to_owned()
}

async fn index(
    storage: &dyn Storage,
    path: &Path,
    root: &Path,
    extensions: &Extensions<'_>,
) -> Result<Contents> {
    let (shared, place): (Arc<Path>, _) = (path.into(), path.strip_prefix(root).unwrap_or(path));
    let mut archive = Archive::new(storage, path);
    let mut samples: Vec<(Sample, PathBuf)> = Vec::new();
    let mut contents = Contents::default();
    let mut by_key: HashMap<PathBuf, usize> = HashMap::new();
    while let Some(file) = archive.next_file().await? {
        let Some((name, key, extension)) = split_name(&file.name) else { continue };
        let rank_in = |set: &[&str]| set.iter().position(|one| one.eq_ignore_ascii_case(extension));
        let (rank, is_label) = (rank_in(&extensions.image), rank_in(&extensions.label).is_some());
        // The same file again starts another sample, as when archives were joined.
        let repeats = |sample: &Sample| match &sample.image {
            Some((own, _)) => Some(*own) == rank || is_label && sample.label.is_some(),
            None => false,
        };
        let at = by_key.entry(key).or_insert(samples.len());
        if samples.get(*at).is_none_or(|(sample, _)| repeats(sample)) {
            *at = samples.len();
            samples.push((Sample::default(), place.join(&name)));
        }
        let (sample, _) = &mut samples[*at];
        if is_label && sample.label.is_none() {
            let label = read_label(&mut archive, &file).await;
            let flaw = |error: &Error| Flaw::of(&path.join(&name), error.clone());
            contents.flaws.extend(label.as_ref().err().map(flaw));
            sample.label = Some(label);
        }
        if let Some(rank) = rank
            && sample.image.as_ref().is_none_or(|(own, _)| rank < *own)
        {
            let member = Member { archive: shared.clone(), start: file.start, len: file.len };
            let entry = Entry { member: Some(Box::new(member)), ..Entry::new(place.join(name), 0) };
            sample.image = Some((rank, entry));
        }
    }
    for (Sample { image, label }, first_file) in samples {
        let Some((_, entry)) = image else {
            contents.imageless += 1;
            contents.stray.get_or_insert(first_file);
            continue;
        };
        contents.has_labels |= label.is_some();
        if label.is_none() {
            contents.unlabelled.push(contents.entries.len());
        }
        let is_spoiled = matches!(label, Some(Err(_)));
        let label = label.and_then(Result::ok).unwrap_or(0);
        contents.entries.push(Entry { label, is_spoiled, ..entry });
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

async fn read_label(archive: &mut Archive<'_>, file: &Stored) -> Result<i32> {
    let len = file.len.min(LONGEST_LABEL) as usize;
    let Some(bytes) = archive.bytes_at(file.start, len).await?.get(..len) else {
        fail!("the archive is cut short here; copy or download it again")
    };
    let number = text_of(bytes).ok().and_then(|text| number_in(&text));
    match number.filter(|_| file.len <= LONGEST_LABEL) {
        Some(number) => whole_label(number),
        None => fail!(
            "it holds {:?}, not the number of a class; write that as text, as in 7",
            String::from_utf8_lossy(bytes)
        ),
    }
}

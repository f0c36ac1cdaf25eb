//! WebDataset: tar archives in which the files of one sample have the same name up to its first dot.

mod index;
mod label;

use super::classes::{ClassList, ClassSource, follow_splits};
use super::files::{IMAGE_SUFFIXES, files_under, is_folder};
use super::labels::{Field, FieldError, LabelError};
use super::splits::{Split, earlier_splits, guessed_splits, shards_by_split};
use super::{Dataset, Entry, Storage, pattern};
use index::Contents;
use label::Label;
use pasteup_ir::annotation::Vocabulary;
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::Escape;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// The size limit of another split that is indexed only to count its classes, as more takes too
/// long.
const MAX_COUNTED_BYTES: u64 = 1 << 30;

/// The extensions of a sample's image and label files, in order of preference.
pub struct Members<'a> {
    image: Vec<&'a str>,
    /// A label extension may continue with a JSON field, as in `json.class`.
    label: Vec<&'a str>,
    /// The argument that names the label, if one does.
    label_argument: Option<&'static str>,
}

impl<'a> Members<'a> {
    pub fn new(ext: &'a [String], label: Option<&'a str>) -> Self {
        let choices =
            |set: &'a str| set.split(';').map(|one| one.trim().trim_start_matches('.')).collect();
        let given = label.map(|label| ("label", label)).or(ext.get(1).map(|set| ("ext", &**set)));
        Self {
            image: ext.first().map_or(IMAGE_SUFFIXES.to_vec(), |set| choices(set)),
            label: given.map_or(vec!["cls"], |(_, set)| choices(set)),
            label_argument: given.map(|(argument, _)| argument),
        }
    }
}

pub async fn open(
    storage: &dyn Storage,
    paths: &[PathBuf],
    members: &Members<'_>,
    classes: Option<ClassList>,
) -> Result<Dataset> {
    let archives = find_archives(storage, paths).await?;
    let root = common_folder(&archives);
    let mut contents = Contents::of(storage, &archives, &root, members).await?;
    if contents.entries.is_empty() {
        return Err(without_images(&contents, &root, members));
    }
    let has_labels = contents.labels.iter().any(Option::is_some)
        || contents.entries.iter().any(|entry| entry.is_invalid);
    let unused =
        if has_labels { None } else { unused_labels(&contents, &root, &archives[0], members)? };
    let names = class_names(&contents, classes.as_ref());
    if has_labels {
        give_labels(&mut contents, names.as_deref(), &root, members);
    }
    let Contents { entries, label_errors, imageless, stray, .. } = contents;
    let notes = Vec::from_iter(stray.map(|stray| {
        let stray = root.join(stray);
        format!(
            "{imageless} samples have no image, and are left out, such as that of {}",
            stray.escaped()
        )
    }));
    let (dataset, known) = match names {
        Some(names) => {
            (Dataset::new(&root, entries, Vocabulary::of_classes(names)), ClassSource::Names)
        }
        None => (Dataset::of_numbered_classes(&root, entries), ClassSource::Numbers),
    };
    let mut dataset =
        Dataset { notes, label_errors, field_errors: Vec::from_iter(unused), ..dataset };
    match classes {
        Some(list) => list.apply(&mut dataset, known)?,
        None if has_labels => {
            follow_training(storage, &mut dataset, known, &archives, members).await?
        }
        None => {}
    }
    Ok(dataset)
}

fn without_images(contents: &Contents, root: &Path, members: &Members<'_>) -> Error {
    match (contents.label_errors.first(), &contents.stray) {
        (Some(first), _) => first.error.clone(),
        (None, None) => Error::failed("the archives hold no files; check `paths`"),
        (None, Some(stray)) => Error::failed(format!(
            "no name in the archives has one of {} after its first dot; set `ext` to what the \
             images have. One of the files is {}",
            members.image.join(", "),
            root.join(stray).escaped()
        )),
    }
}

/// For samples without labels: an error for graphs that use classes, if other members or the folder
/// names may hold them.
fn unused_labels(
    contents: &Contents,
    root: &Path,
    archive: &Path,
    members: &Members<'_>,
) -> Result<Option<FieldError>> {
    let (wanted, others) = (members.label.join(" or *."), Vec::from_iter(&contents.others));
    if let Some(argument) = members.label_argument {
        fail!(
            "no sample has a label in a file called *.{wanted}; check `{argument}`. Besides an \
             image, they have {others:?}"
        );
    }
    let clue = match two_folders(&contents.entries, root) {
        _ if !others.is_empty() => format!(
            "have {others:?}; set `label` to the member with the class, or to a field of its JSON, \
             as in \"json.class\""
        ),
        Some([one, other]) => format!(
            "lie in folders such as {one:?} and {other:?}; if those are the classes, unpack the \
             archives for FileReader or add .cls files, and if not, take no labels"
        ),
        None => return Ok(None),
    };
    let cause = format!("its samples have no .cls file, so all labels would be 0, but they {clue}");
    Ok(Some(FieldError::of_data_set(Field::Class, LabelError::of(archive, Error::failed(cause)))))
}

/// The first two folders inside the archives that hold images.
fn two_folders<'a>(entries: &'a [Entry], root: &Path) -> Option<[&'a Path; 2]> {
    let mut folders = entries.iter().filter_map(|entry| {
        let archive = entry.member.as_ref()?.archive.strip_prefix(root).ok()?;
        entry.path.strip_prefix(archive).ok()?.parent()
    });
    let first = folders.next()?;
    Some([first, folders.find(|&folder| folder != first)?])
}

/// The sorted names of the classes, or `None` if the labels are numbers. Among numbers, a name is a
/// mistake that must not renumber the rest, unless the user lists it.
fn class_names(contents: &Contents, listed: Option<&ClassList>) -> Option<Vec<String>> {
    let names = contents.names();
    let numbers = contents.labels.iter().filter_map(|label| match label {
        Some(Label::Number(number)) => Some(*number),
        Some(Label::Name(_)) | None => None,
    });
    let numbers: BTreeSet<i32> = numbers.collect();
    let is_listed =
        listed.is_some_and(|list| list.names.iter().any(|name| names.contains(&**name)));
    (!names.is_empty() && (numbers.is_empty() || is_listed)).then(|| {
        let all = names.iter().map(ToString::to_string).chain(numbers.iter().map(i32::to_string));
        Vec::from_iter(BTreeSet::from_iter(all))
    })
}

/// Sets each entry's label to its number, or its index in `names`. An entry with neither is marked
/// invalid.
fn give_labels(
    contents: &mut Contents,
    names: Option<&[String]>,
    root: &Path,
    members: &Members<'_>,
) {
    let place = |names: &[String], name: &str| names.partition_point(|own| **own < *name) as i32;
    let all = contents.entries.iter_mut().zip(std::mem::take(&mut contents.labels));
    for (entry, label) in all.filter(|(entry, _)| !entry.is_invalid) {
        let number = match (label, names) {
            (Some(Label::Number(number)), None) => Ok(number),
            (Some(Label::Number(number)), Some(names)) => Ok(place(names, &number.to_string())),
            (Some(Label::Name(name)), Some(names)) => Ok(place(names, &name)),
            (Some(Label::Name(name)), None) => {
                let cause = format!(
                    "it holds {name:?}, not the number of a class as other samples do; fix it, or \
                     list all classes in `classes`"
                );
                Err((entry.stem().with_extension(members.label[0]), cause))
            }
            (None, _) => {
                let cause = format!(
                    "it has no .{} file, though other samples have; add one, or remove the image",
                    members.label.join(" or .")
                );
                Err((entry.path.to_path_buf(), cause))
            }
        };
        match number {
            Ok(number) => entry.label = number,
            Err((file, cause)) => {
                entry.is_invalid = true;
                contents.label_errors.push(LabelError::of(&root.join(file), Error::failed(cause)));
            }
        }
    }
}

/// Numbers or counts the classes by all archives of the training split, which is a folder or a set
/// of shards named after it.
async fn follow_training(
    storage: &dyn Storage,
    dataset: &mut Dataset,
    known: ClassSource,
    archives: &[PathBuf],
    members: &Members<'_>,
) -> Result<()> {
    let mut folders = earlier_splits(storage, &dataset.root).await;
    let shards = shards_by_split(storage, &archives[0]).await;
    if shards.is_empty() && dataset.root.file_name().and_then(Split::in_name).is_some() {
        folders.push(dataset.root.clone());
    }
    let mut splits = Vec::new();
    for folder in folders {
        splits.extend(find_archives(storage, &[folder]).await);
    }
    splits.extend(shards);
    // The reader's own split comes last, and adds nothing unless only some of its shards are read.
    let own: HashSet<&PathBuf> = archives.iter().collect();
    splits.pop_if(|last| last.len() == own.len() && last.iter().all(|shard| own.contains(shard)));
    // Numbers mean the same in all of a split's shards.
    splits.pop_if(|last| known == ClassSource::Numbers && last.contains(&archives[0]));
    if known == ClassSource::Numbers && is_too_large(storage, &splits.concat()).await {
        let cause = Error::failed(format!(
            "it may lack the last classes of the split of {}, which is too large to go through for \
             them, so `class_weights` could be too short; list all in `classes` or `classes_file`",
            splits[0][0].escaped()
        ));
        let label_error = LabelError::of(&archives[0], cause);
        dataset.field_errors.push(FieldError::of_data_set(Field::ClassCount, label_error));
        return Ok(());
    }
    let guessed = match known {
        ClassSource::Numbers => Vec::new(),
        _ => {
            guessed_archives(storage, splits.first().map_or(&archives[0], |first| &first[0])).await
        }
    };
    let (guesses, splits) = (guessed.len(), [guessed, splits].concat());
    let classes_in = async |split: usize| {
        let root = Path::new("");
        let mut contents = Contents::of(storage, &splits[split], root, members).await?;
        if known == ClassSource::Names {
            let names = class_names(&contents, None).unwrap_or_default();
            return Ok(Vocabulary::of_classes(names).categories);
        }
        give_labels(&mut contents, None, root, members);
        Ok(Dataset::of_numbered_classes(root, contents.entries).vocabulary.categories.clone())
    };
    let firsts: Vec<PathBuf> = splits.iter().map(|shards| shards[0].clone()).collect();
    follow_splits(dataset, known, (&firsts, guesses), classes_in).await
}

/// The archives of each of the [`guessed_splits`] of a shard, be those shards beside it or folders.
async fn guessed_archives(storage: &dyn Storage, shard: &Path) -> Vec<Vec<PathBuf>> {
    let mut splits: Vec<Vec<PathBuf>> = Vec::new();
    let beside = guessed_splits(storage, shard).await;
    for other in beside.iter().filter(|other| other.parent() == shard.parent()) {
        if !splits.iter().any(|shards| shards.contains(other)) {
            splits.push(
                shards_by_split(storage, other).await.pop().unwrap_or_else(|| vec![other.clone()]),
            );
        }
    }
    if let Some(folder) = shard.parent().filter(|_| splits.is_empty()) {
        for other in guessed_splits(storage, folder).await {
            splits.extend(find_archives(storage, &[other]).await);
        }
    }
    splits
}

async fn is_too_large(storage: &dyn Storage, archives: &[PathBuf]) -> bool {
    let mut bytes = 0;
    for archive in archives {
        bytes += storage.stamp(archive).await.map_or(0, |stamp| stamp.len);
        if bytes > MAX_COUNTED_BYTES {
            return true;
        }
    }
    false
}

async fn find_archives(storage: &dyn Storage, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    // Compressed archives count too, so that they are refused rather than missed.
    let is_archive = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let endings = [".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst", ".tar.lz4"];
        endings.iter().any(|ending| name.ends_with(ending))
    };
    let mut archives = Vec::new();
    for path in paths {
        let before = archives.len();
        let named = pattern::expand(storage, path).await;
        for named in named.map_err(|error| error.in_file(path))? {
            if is_folder(storage, &named).await {
                let files = files_under(storage, &named, Path::new("")).await?;
                archives.extend(files.into_iter().filter(is_archive).map(|file| named.join(file)));
            } else {
                archives.push(named);
            }
        }
        if archives.len() == before {
            fail!("there is no .tar file at {}; check `paths`", path.escaped());
        }
    }
    Ok(archives)
}

fn common_folder(files: &[PathBuf]) -> PathBuf {
    let mut folders = files.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    let common = folders.find(|folder| files.iter().all(|file| file.starts_with(folder)));
    common.unwrap_or(Path::new("")).to_owned()
}

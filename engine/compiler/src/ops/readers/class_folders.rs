//! FileReader's samples when it is given a folder: class folders, or images side by side.

use super::{class_list, named_files};
use crate::argument::Arguments;
use pasteup_data::classes::ClassSource;
use pasteup_data::files::{IMAGE_SUFFIXES, exists, files_under, visible};
use pasteup_data::labels::LabelError;
use pasteup_data::left_out::LeftOut;
use pasteup_data::parallel_open::read_each_in_parallel;
use pasteup_data::pattern::Filter;
use pasteup_data::splits::{Split, is_plain_training, training_split};
use pasteup_data::{Dataset, Entry, RUN_RECORD, Storage};
use pasteup_ir::annotation::{Category, Vocabulary};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::{Escape, lossless};
use pasteup_ir::file::has_suffix;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

struct Lister<'a> {
    storage: &'a dyn Storage,
    wanted_files: Filter,
    wanted_folders: Filter,
}

impl Lister<'_> {
    /// The names of the class folders in `root`, and those of its files.
    async fn top_level(&self, root: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for item in visible(self.storage, root).await? {
            if item.is_folder { &mut folders } else { &mut files }.push(PathBuf::from(item.name));
        }
        folders.retain(|folder| self.wanted_folders.passes(folder));
        Ok((folders, files))
    }

    async fn images(&self, root: &Path, files: Vec<PathBuf>) -> (Vec<Box<Path>>, Vec<LabelError>) {
        let (mut images, mut others) = (Vec::with_capacity(files.len()), LeftOut::default());
        for file in files.into_iter().filter(|file| self.wanted_files.passes(file)) {
            if self.wanted_files.is_set() || others.is_image(self.storage, root, &file).await {
                images.push(file.into_boxed_path());
            }
        }
        (images, others.into_label_errors())
    }

    /// A folder that can't be listed is a label error, so that skipping it renumbers no class.
    async fn images_of_class(
        &self,
        root: &Path,
        class: &Path,
    ) -> (Vec<Box<Path>>, Vec<LabelError>) {
        match files_under(self.storage, root, class).await {
            Ok(files) => self.images(root, files).await,
            Err(error) => (Vec::new(), vec![LabelError::new(root.join(class), error)]),
        }
    }

    /// The classes of another split's folder. Empty if that folder is flat.
    async fn classes_in(&self, split: &Path) -> Result<Vec<Category>> {
        let (mut split, (mut folders, mut files)) =
            (split.to_owned(), self.top_level(split).await?);
        // Unpacking an archive often nests a folder in one of the same name.
        if let [only] = &folders[..]
            && split.ends_with(only)
            && let inner = self.top_level(&split.join(only)).await?
            && !inner.0.is_empty()
        {
            split.push(only);
            (folders, files) = inner;
        }
        // Beside loose images, folders are classes only if one of them has images too.
        let mut is_flat = files.iter().any(|file| has_suffix(file, IMAGE_SUFFIXES));
        for folder in &folders {
            is_flat = is_flat && self.images_of_class(&split, folder).await.0.is_empty();
        }
        Ok(if is_flat { Vec::new() } else { vocabulary(&folders).categories })
    }
}

fn vocabulary(folders: &[PathBuf]) -> Vocabulary {
    Vocabulary::of_classes(folders.iter().map(|name| lossless(name.as_os_str()).into_owned()))
}

pub async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Dataset> {
    let root = named_files::root(args);
    let case_sensitive = args.is_true("case_sensitive_filter");
    let lister = Lister {
        storage,
        wanted_files: Filter::new(args.texts("file_filters"), case_sensitive)?,
        wanted_folders: Filter::new(args.texts("dir_filters"), case_sensitive)?,
    };
    let (folders, files) = lister.top_level(root).await?;
    let are_listed = args.given("classes") || args.given("classes_file");
    if let Some(training) = training_split(&folders).filter(|_| !are_listed) {
        return refuse_splits(root, training);
    }
    if !are_listed && !lister.wanted_folders.is_set() {
        refuse_results(storage, root, &folders).await?;
    }
    let list = async |class: &PathBuf| Ok(lister.images_of_class(root, class).await);
    let by_class = read_each_in_parallel(folders.iter().collect(), list).await?;
    let filled = by_class.iter().filter(|(images, _)| !images.is_empty()).count();
    let mut entries = Vec::with_capacity(by_class.iter().map(|(images, _)| images.len()).sum());
    let mut label_errors = Vec::new();
    for (label, (images, own_errors)) in (0..).zip(by_class) {
        entries.extend(images.into_iter().map(|image| Entry::new(image, label)));
        label_errors.extend(own_errors);
    }
    let (loose, loose_image_errors) = lister.images(root, files).await;

    if entries.is_empty() {
        label_errors.extend(loose_image_errors);
        if loose.is_empty() {
            return refuse_empty(root, &lister, &label_errors);
        }
        let entries = loose.into_iter().map(|image| Entry::new(image, 0)).collect();
        let mut dataset = Dataset { label_errors, ..Dataset::of_numbered_classes(root, entries) };
        if let Some(list) = class_list::given(args, storage).await? {
            list.apply(&mut dataset, ClassSource::Numbers)?;
        }
        return Ok(dataset);
    }
    if let Some(split) = lone_split(&entries)
        .filter(|_| filled == 1)
        .or_else(|| nested_split(&entries))
        .filter(|_| !are_listed)
    {
        return refuse_splits(root, split);
    }
    let mut notes = Vec::new();
    if let Some(first) = loose.first() {
        let (root, count, first) = (root.escaped(), loose.len(), first.escaped());
        // A stray cover image is ignored, but as many loose images as an average class has are an
        // error.
        if count > 1 && count * filled >= entries.len() && !lister.wanted_folders.is_set() {
            fail!(
                "{root} has {count} images, such as {first}, beside its class folders, such as that \
                 of {}; move them into one, or set `dir_filters` to \"*\" to read only the folders, \
                 or to \"\" to read only those images",
                entries[0].path.escaped()
            );
        }
        notes.push(format!(
            "{root} has class folders, so the {count} images beside them, such as {first}, are left out"
        ));
    }
    let dataset =
        Dataset { notes, label_errors, ..Dataset::new(root, entries, vocabulary(&folders)) };
    let classes_in = async |split: &Path| lister.classes_in(split).await;
    class_list::numbered(args, storage, dataset, ClassSource::Names, root, classes_in).await
}

/// Fails if some class folders hold an earlier run's results, which would renumber the later
/// classes. If all do, each class was written by its own run, which is fine.
async fn refuse_results(storage: &dyn Storage, root: &Path, folders: &[PathBuf]) -> Result<()> {
    let has_record =
        async |class: &PathBuf| Ok(exists(storage, &root.join(class).join(RUN_RECORD)).await);
    let are_results = read_each_in_parallel(folders.iter().collect(), has_record).await?;
    match are_results.iter().position(|&is_result| is_result) {
        Some(at) if are_results.contains(&false) => fail!(
            "{} holds the results of a run, which would become a class; move it out of the data \
             set, or if it is a class, set `dir_filters` to \"*\"",
            root.join(&folders[at]).escaped()
        ),
        _ => Ok(()),
    }
}

/// The only class's folder, if it is named like a split and holds folders rather than images.
fn lone_split(entries: &[Entry]) -> Option<&Path> {
    let folder = entries.first()?.path.iter().next()?;
    let is_nested = |entry: &Entry| entry.path.iter().count() > 2;
    (Split::in_name(folder).is_some() && entries.iter().all(is_nested)).then(|| Path::new(folder))
}

/// The class `train`, if its images lie in several folders and another class has mostly such folders.
fn nested_split(entries: &[Entry]) -> Option<&Path> {
    let mut firsts =
        entries.chunk_by(|a, b| a.label == b.label).filter_map(|class| class[0].path.iter().next());
    let training = firsts.find(|&folder| is_plain_training(folder))?;
    let mut inner = HashMap::<&OsStr, HashSet<&OsStr>>::new();
    for entry in entries {
        if let [class, folder, _, ..] = Vec::from_iter(entry.path.iter().take(3))[..] {
            inner.entry(class).or_default().insert(folder);
        }
    }
    let classes = inner.remove(training).filter(|classes| classes.len() > 1)?;
    let is_alike = |other: &HashSet<_>| 2 * other.intersection(&classes).count() > other.len();
    inner.values().any(is_alike).then(|| Path::new(training))
}

fn refuse_splits(root: &Path, training: &Path) -> Result<Dataset> {
    fail!(
        "the folders in {} are a data set's splits, not its classes; point `file_root` at one of \
         them, such as {}. If they are classes, list them in `classes`",
        root.escaped(),
        root.join(training).escaped()
    )
}

fn refuse_empty(root: &Path, lister: &Lister<'_>, label_errors: &[LabelError]) -> Result<Dataset> {
    if let Some(first) = label_errors.first() {
        return Err(first.error.clone());
    }
    if lister.wanted_files.is_set() || lister.wanted_folders.is_set() {
        fail!("no file in {} passes `file_filters` and `dir_filters`; widen them", root.escaped());
    }
    fail!(
        "the folder {} has no images; it should hold JPEG, PNG, BMP, TIFF, WebP, GIF or PNM files, or \
         class folders of them",
        root.escaped()
    )
}

//! One class numbering for a data set: the user's list, or else that of its training split.

use super::files::read_file;
use super::labels::{lines, nfc_path};
use super::splits::{earlier_splits, guessed_splits};
use super::{Dataset, Storage};
use crate::text::text_of;
use pasteup_ir::annotation::Category;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a data set's own files say about its classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassSource {
    /// Only names, as folders have. A class's id is its number.
    Names,
    /// Names with ids that outputs and exports keep, as in COCO.
    NamesAndIds,
    /// Only numbers, which never change. A list of classes names them.
    Numbers,
}

/// The classes that the user listed.
pub struct ClassList {
    pub names: Vec<String>,
    /// The argument or file that the names came from, for messages.
    pub source: String,
}

impl ClassList {
    /// Reads a file with a class name on each line.
    pub async fn read(storage: &dyn Storage, path: &Path) -> Result<Self> {
        let source = path.escaped().to_string();
        let file = read_file(storage, path.to_owned()).await?;
        let text = text_of(&file.bytes).map_err(|error| error.about(&source))?;
        let names: Vec<String> = lines(&text).map(|(_, name)| name.to_owned()).collect();
        match names.first() {
            None => fail!("{source} is empty; write the name of a class on each line"),
            Some(first) if first.starts_with(['[', '{']) => {
                fail!("{source} looks like JSON; write only the name of a class on each line")
            }
            Some(_) => Ok(Self { names, source }),
        }
    }

    /// Renumbers the data set's classes by this list. Fails if a sample has a class that is not
    /// listed.
    pub fn apply(&self, dataset: &mut Dataset, known: ClassSource) -> Result<()> {
        let Self { names, source } = self;
        let mut places = HashMap::new();
        for (place, name) in names.iter().enumerate() {
            // ImageNet has two classes called "crane", which its numbers tell apart.
            if places.insert(name, place).is_some() && known != ClassSource::Numbers {
                fail!("{source} has the class {name:?} twice; remove one");
            }
        }
        let own = &dataset.vocabulary.categories;
        let numbers: Vec<Option<usize>> = match known {
            ClassSource::Numbers => (0..names.len()).map(Some).collect(),
            _ => own.iter().map(|class| places.get(&class.name).copied()).collect(),
        };
        for entry in dataset.entries.iter().filter(|entry| !entry.is_invalid) {
            let crowds = entry.labels.iter().flat_map(|labels| &labels.instances);
            let crowds = crowds.filter(|object| object.is_crowd).map(|object| object.class.into());
            let is_unlisted = |&class: &i64| at(&numbers, class).copied().flatten().is_none();
            let Some(class) = entry.classes().chain(crowds).find(is_unlisted) else { continue };
            let (sample, count) = (entry.path.escaped(), names.len());
            match at(own, class).filter(|_| known != ClassSource::Numbers) {
                Some(Category { name, .. }) => fail!(
                    "{sample} has the class {name:?}, which is not in {source}; add it there, where \
                     the names are like {:?}",
                    names.first().map_or("", String::as_str)
                ),
                None => fail!(
                    "{sample} has the label {class}, but {source} names {count} classes, numbered \
                     from 0; list a name for each number"
                ),
            }
        }
        let listed = (0..).zip(names).map(|(id, name)| Category { id, name: name.clone() });
        renumber(dataset, listed.collect(), &numbers, known);
        Ok(())
    }
}

fn at<T>(items: &[T], class: i64) -> Option<&T> {
    items.get(usize::try_from(class).ok()?)
}

/// Numbers the classes of the split at `path` as the training split beside it does. Classes that
/// the training split lacks follow: first the validation split's, then the test split's. So a
/// split's numbers never depend on a later split. `classes_in` lists another split's classes, in
/// that split's own order.
pub async fn follow_training(
    storage: &dyn Storage,
    dataset: &mut Dataset,
    known: ClassSource,
    path: &Path,
    classes_in: impl AsyncFn(&Path) -> Result<Vec<Category>>,
) -> Result<()> {
    let named = earlier_splits(storage, path).await;
    let guessed = match known {
        ClassSource::Numbers => Vec::new(),
        _ => guessed_splits(storage, named.first().map_or(path, |first| first)).await,
    };
    let (guesses, splits) = (guessed.len(), [guessed, named].concat());
    follow_splits(dataset, known, (&splits, guesses), async |split| {
        classes_in(&splits[split]).await
    })
    .await
}

/// Whether at least half of the shorter list's classes are in the other too.
fn are_alike(own: &[Category], others: &[Category]) -> bool {
    let names = by_folded_name(others);
    let shared = own.iter().filter(|class| names.contains_key(&folded(&class.name))).count();
    2 * shared >= own.len().min(others.len()).max(1)
}

/// [`follow_training`] for the given earlier splits. `classes_in` takes an index into `splits`. The
/// first `guesses` of them are [`guessed_splits`], which count only if their classes are alike.
pub async fn follow_splits(
    dataset: &mut Dataset,
    known: ClassSource,
    (splits, guesses): (&[PathBuf], usize),
    classes_in: impl AsyncFn(usize) -> Result<Vec<Category>>,
) -> Result<()> {
    let own = dataset.vocabulary.categories.clone();
    let (mut all, mut first) = (Numbering::default(), None);
    let read = async |place: usize| {
        classes_in(place).await.or_else(|error| {
            let verb = if place < guesses { "may be" } else { "are" };
            fail!(
                "{error}. Classes {verb} numbered like those of {}; fix that, or list them in \
                 `classes` or `classes_file`",
                splits[place].escaped()
            )
        })
    };
    // The first named split decides for all that follow it, so that they agree.
    let leader = if guesses < splits.len() { read(guesses).await? } else { own.clone() };
    let guessed_training = if guesses > 0 { read(0).await? } else { Vec::new() };
    let is_guessed = are_alike(&leader, &guessed_training);
    for (place, split) in splits.iter().enumerate().skip(if is_guessed { 0 } else { guesses }) {
        let classes = match place {
            _ if place == guesses => leader.clone(),
            0 => guessed_training.clone(),
            // Any file or folder may lie there, and it numbers only classes that training lacks.
            _ if place < guesses => {
                let classes = classes_in(place).await.ok();
                classes.filter(|own| are_alike(own, &guessed_training)).unwrap_or_default()
            }
            _ => read(place).await?,
        };
        all.add(&classes);
        if first.is_none() && !classes.is_empty() {
            first = Some((split, all.classes.len()));
        }
        if keys(&own).all(|key| all.places.contains_key(&key)) {
            break;
        }
    }
    let Some((training, count)) = first else { return Ok(()) };
    let numbers = all.add(&own);
    if is_guessed && numbers.iter().enumerate().any(|(old, &new)| new != Some(old)) {
        dataset.notes.push(format!(
            "{} has many of these classes, so they are numbered like its own; for other numbers, list `classes`",
            training.escaped()
        ));
    }
    let mut new = own.iter().zip(&numbers).filter(|(_, number)| **number >= Some(count));
    if let Some((class, _)) = new.next().filter(|_| known != ClassSource::Numbers) {
        dataset.notes.push(format!(
            "{} lacks {} of this split's classes, such as {:?}, so they are numbered after its {count}",
            training.escaped(),
            new.count() + 1,
            class.name
        ));
    }
    renumber(dataset, all.classes, &numbers, known);
    Ok(())
}

/// A name, and how many classes before it have it too. Roboflow's COCO files repeat one.
type Key = (String, usize);

fn keys(classes: &[Category]) -> impl Iterator<Item = Key> {
    let mut seen = HashMap::new();
    classes.iter().map(move |class| {
        let repeats = seen.entry(&class.name).and_modify(|count| *count += 1).or_insert(0);
        (class.name.clone(), *repeats)
    })
}

#[derive(Default)]
struct Numbering {
    classes: Vec<Category>,
    places: HashMap<Key, usize>,
}

impl Numbering {
    /// Appends the classes that are new, and returns the number of each. Names match across splits
    /// regardless of case, unless either side has two classes that differ only in case.
    fn add(&mut self, classes: &[Category]) -> Vec<Option<usize>> {
        let (earlier, own) = (by_folded_name(&self.classes), by_folded_name(classes));
        let number = |(key, class): (Key, &Category)| {
            let name = folded(&class.name);
            let respelt = own.get(&name).and_then(|&own| own.and(*earlier.get(&name)?));
            Some(respelt.unwrap_or_else(|| {
                *self.places.entry(key).or_insert_with(|| {
                    self.classes.push(class.clone());
                    self.classes.len() - 1
                })
            }))
        };
        keys(classes).zip(classes).map(number).collect()
    }
}

/// A name in lower case and Unicode NFC, for comparing.
fn folded(name: &str) -> PathBuf {
    nfc_path(name.to_lowercase().as_ref())
}

/// Each class's index by its folded name, or `None` for a name that several classes have.
fn by_folded_name(classes: &[Category]) -> HashMap<PathBuf, Option<usize>> {
    let mut places = HashMap::new();
    for (place, class) in classes.iter().enumerate() {
        places.entry(folded(&class.name)).and_modify(|own| *own = None).or_insert(Some(place));
    }
    places
}

/// Replaces the data set's classes with `classes`. `numbers` maps each old class that is in use to
/// its new index.
fn renumber(
    dataset: &mut Dataset,
    mut classes: Vec<Category>,
    numbers: &[Option<usize>],
    known: ClassSource,
) {
    match known {
        ClassSource::NamesAndIds => keep_ids(&mut classes, &dataset.vocabulary.categories, numbers),
        ClassSource::Names | ClassSource::Numbers => {
            (0..).zip(&mut classes).for_each(|(id, own)| own.id = id)
        }
    }
    Arc::make_mut(&mut dataset.vocabulary).categories = classes;
    if known == ClassSource::Numbers
        || numbers.iter().enumerate().all(|(old, &new)| new == Some(old))
    {
        return;
    }
    let number = |class: i64| at(numbers, class).copied().flatten().unwrap_or(0);
    for entry in &mut dataset.entries {
        match &mut entry.labels {
            None => entry.label = number(entry.label.into()) as i32,
            Some(labels) => {
                for object in &mut Arc::make_mut(labels).instances {
                    object.class = number(object.class.into()) as u32;
                }
            }
        }
    }
}

/// Gives `classes` the ids that they have in the data set's `own`. Any other class gets an unused
/// id.
fn keep_ids(classes: &mut [Category], own: &[Category], numbers: &[Option<usize>]) {
    let ids: HashMap<usize, i64> =
        own.iter().zip(numbers).filter_map(|(class, &number)| Some((number?, class.id))).collect();
    let mut taken: HashSet<i64> = own.iter().map(|class| class.id).collect();
    let mut spare = 0;
    for (number, class) in classes.iter_mut().enumerate() {
        match ids.get(&number) {
            Some(&id) => class.id = id,
            None => {
                while !taken.insert(class.id) {
                    spare += 1;
                    class.id = spare;
                }
            }
        }
    }
}

//! Recognises a data set's splits by name: `train`, `valid`, `seg_test`, `instances_val2017.json`.

use super::files::visible;
use super::{Listed, Storage, path};
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// A split. The variants are in the order in which splits number their classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Split {
    Train,
    /// One of the numbered folds of a cross-validation, such as `fold1`.
    Fold,
    TrainVal,
    Val,
    Test,
}

/// Words that are ignored when matching splits, so that `train_images` goes with `test`.
const FILLERS: &[&str] = &[
    "set", "data", "dataset", "images", "imgs", "img", "split", "public", "private", "final", "v",
];

/// Among more folders than this, `train` and `test` are classes, as in a vocabulary of signs.
const MAX_OTHER_FOLDERS: usize = 20;

/// How many parts at the end of a path may name its split, as in `val/labels/instances.json`.
const MAX_DEPTH: usize = 3;

impl Split {
    /// The split that a file or folder is named after. `bullet_train` has one too, so only
    /// [`training_split`] can say whether a folder is a split.
    pub fn in_name(name: &OsStr) -> Option<Self> {
        SplitName::parse(name).map(|name| name.split)
    }

    fn of_word(word: &str) -> Option<Self> {
        let bare =
            ["dataset", "set", "data", "images"].iter().find_map(|end| word.strip_suffix(end));
        match bare.unwrap_or(word) {
            "train" | "training" | "trn" => Some(Self::Train),
            "trainval" => Some(Self::TrainVal),
            "val" | "valid" | "validation" | "validate" | "minival" | "eval" | "evaluation"
            | "dev" => Some(Self::Val),
            "test" | "testing" | "tst" | "holdout" | "heldout" => Some(Self::Test),
            _ => None,
        }
    }
}

struct SplitName {
    split: Split,
    /// The name's words and numbers that name no split.
    rest: Vec<String>,
    /// How many words of `rest` come before the split's word.
    prefix_len: usize,
}

impl SplitName {
    fn parse(name: &OsStr) -> Option<Self> {
        let mut rest = words(&name.to_string_lossy());
        // The last one counts, as `toy_train_val` is a split of images of toy trains.
        let Some(split) = rest.iter().rev().find_map(|word| Split::of_word(word)) else {
            return Self::of_fold(rest);
        };
        let prefix_len = rest.iter().take_while(|word| Split::of_word(word).is_none()).count();
        rest.retain(|word| Split::of_word(word).is_none());
        Some(Self { split, rest, prefix_len })
    }

    fn of_fold(mut rest: Vec<String>) -> Option<Self> {
        let is_fold = |pair: &[String]| {
            pair[0] == "fold" && (pair[1].starts_with(char::is_numeric) || pair[1].len() == 1)
        };
        let prefix_len = rest.windows(2).position(is_fold)?;
        rest.drain(prefix_len..prefix_len + 2);
        Some(Self { split: Split::Fold, rest, prefix_len })
    }

    /// Whether both are splits of one data set.
    fn goes_with(&self, other: &Self) -> bool {
        self.data_set().eq(other.data_set())
    }

    fn data_set(&self) -> impl Iterator<Item = &String> {
        let is_filler = |word: &str| FILLERS.contains(&word) || word.starts_with(char::is_numeric);
        self.rest.iter().filter(move |word| !is_filler(word))
    }
}

/// Splits a name into lower-case words, at punctuation, camel-case humps and the ends of numbers.
pub(super) fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let are_joined = |a: &char, b: &char| {
        a.is_numeric() && b.is_numeric()
            || a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    };
    let words = letters.chunk_by(are_joined).filter(|word| word[0].is_alphanumeric());
    words.map(|word| String::from_iter(word).to_lowercase()).collect()
}

/// The folder to train on, if these siblings are a data set's splits rather than its classes. At
/// least two splits are needed, so a class may be called `train`.
pub fn training_split<P: AsRef<Path>>(folders: &[P]) -> Option<&P> {
    let parse = |folder: &P| SplitName::parse(folder.as_ref().file_name()?);
    let named: Vec<_> = folders.iter().filter_map(|own| Some((parse(own)?, own))).collect();
    if folders.len() - named.len() > MAX_OTHER_FOLDERS {
        return None;
    }
    let has_later = |name: &SplitName| {
        let siblings = named.iter().filter(|(other, _)| other.goes_with(name));
        siblings.clone().any(|(other, _)| other.split > name.split)
            || name.split == Split::Fold && 2 * siblings.count() > folders.len().max(2)
    };
    let firsts = named.iter().filter(|(name, _)| has_later(name));
    firsts.min_by_key(|(name, _)| (name.split, name.rest.len())).map(|&(_, folder)| folder)
}

/// The counterparts of `path` in the earlier splits, the training split's first. For
/// `data/test/labels.json`: `data/train/labels.json` and `data/val/labels.json`.
pub async fn earlier_splits(storage: &dyn Storage, path: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let path = &*absolute(path);
    for start in path.ancestors().take(MAX_DEPTH) {
        let (Some(folder), Some(own)) = (start.parent(), start.file_name()) else { break };
        let Some(name) = SplitName::parse(own) else { continue };
        if name.split == Split::Train {
            break;
        }
        let mut listed = visible(storage, folder).await.unwrap_or_default();
        let is_folder = listed.iter().any(|item| item.name == own && item.is_folder);
        listed.retain(|item| item.is_folder == is_folder);
        let below = path.strip_prefix(start).unwrap_or(Path::new(""));
        for (split, sibling) in siblings(&listed, &name) {
            if (split, sibling) < (name.split, own) {
                let mut place = descend(storage, folder.join(sibling), below, split).await;
                // Unpacking an archive often doubles its folder, and not always in all splits.
                if let (None, Ok(below)) = (&place, below.strip_prefix(own)) {
                    place = descend(storage, folder.join(sibling), below, split).await;
                }
                found.extend(place);
            }
        }
        if !found.is_empty() {
            break;
        }
    }
    found
}

/// The siblings that may be earlier splits of the data set at `path` although no name says so, as
/// `data/train` is for `data/field_photos`, `data/test_hard` or `data/train_small`. Only their
/// classes can tell. The training split comes first, then its own later splits, and then the other
/// siblings that sort before `path`. Empty if there is no training split.
pub async fn guessed_splits(storage: &dyn Storage, path: &Path) -> Vec<PathBuf> {
    let path = &*absolute(path);
    for start in path.ancestors().take(MAX_DEPTH) {
        let Some((folder, own)) = start.parent().zip(start.file_name()) else { break };
        let mut listed = visible(storage, folder).await.unwrap_or_default();
        let is_folder = listed.iter().any(|item| item.name == own && item.is_folder);
        listed.retain(|item| {
            let is_same_kind = is_folder || Path::new(&item.name).extension() == start.extension();
            item.is_folder == is_folder && is_same_kind && item.name != own
        });
        let Some(training) = training_for(own, &listed) else {
            if Split::in_name(own) == Some(Split::Train) {
                break;
            }
            continue;
        };
        let mut order = siblings(&listed, &training);
        let named: HashSet<&OsStr> = order.iter().map(|&(_, name)| name).collect();
        let others = listed
            .iter()
            .map(|item| &*item.name)
            .filter(|&name| name < own && !named.contains(name));
        order.extend(others.take(MAX_OTHER_FOLDERS).map(|name| (Split::Test, name)));
        let (below, mut found) = (path.strip_prefix(start).unwrap_or(Path::new("")), Vec::new());
        for (split, sibling) in order {
            match descend(storage, folder.join(sibling), below, split).await {
                None if found.is_empty() => break,
                place => found.extend(place),
            }
        }
        return found;
    }
    Vec::new()
}

/// A graph may lie in the split that it reads, and call it `.`.
fn absolute(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).ok().filter(|_| path::is_relative(path));
    whole.unwrap_or_else(|| path.to_owned())
}

/// The training split in a listing that `own` most likely belongs to. A training split only follows
/// one with a more general name, so `stl_train` doesn't follow `cifar_train`.
fn training_for(own: &OsStr, listed: &[Listed]) -> Option<SplitName> {
    let (own_words, own) = (words(&own.to_string_lossy()), SplitName::parse(own));
    let is_related = |name: &SplitName| name.data_set().all(|word| own_words.contains(word));
    let can_lead = |name: &SplitName| match &own {
        Some(own) if own.split == Split::Train => {
            name.split == Split::Train && is_related(name) && !name.goes_with(own)
        }
        Some(own) if own.split == Split::Fold => name.split == Split::Train,
        _ => true,
    };
    let names = listed.iter().filter_map(|item| SplitName::parse(&item.name));
    let trainings = names.filter(|name| name.split <= Split::Fold && can_lead(name));
    trainings.min_by_key(|name| (name.split, !is_related(name), name.rest.len()))
}

/// The shards beside one such as `cifar10-val-007.tar`, split by split, up to its own split.
pub(crate) async fn shards_by_split(storage: &dyn Storage, shard: &Path) -> Vec<Vec<PathBuf>> {
    let Some((folder, name)) = shard.parent().zip(shard.file_name().and_then(SplitName::parse))
    else {
        return Vec::new();
    };
    let mut by_split = BTreeMap::<Split, Vec<PathBuf>>::new();
    for item in visible(storage, folder).await.unwrap_or_default() {
        if let Some(other) = SplitName::parse(&item.name)
            && other.split <= name.split
            && other.goes_with(&name)
            && other.rest[..other.prefix_len] == name.rest[..name.prefix_len]
        {
            by_split.entry(other.split).or_default().push(folder.join(item.name));
        }
    }
    by_split.into_values().collect()
}

/// The splits in a listing that go with `name`, in order. Of `train2014` and `train2017`, only the
/// second goes with `val2017`.
fn siblings<'a>(listed: &'a [Listed], name: &SplitName) -> Vec<(Split, &'a OsStr)> {
    let parse = |item: &'a Listed| Some((SplitName::parse(&item.name)?, &*item.name));
    let mut all: Vec<_> = listed.iter().filter_map(parse).collect();
    all.retain(|(other, _)| other.goes_with(name));
    if all.iter().any(|(other, _)| other.split == Split::Train && other.rest == name.rest) {
        all.retain(|(other, _)| other.rest == name.rest);
    }
    let mut all: Vec<_> = all.into_iter().map(|(name, item)| (name.split, item)).collect();
    all.sort_unstable();
    all
}

/// Follows `below` down from `path` with `split` in place of the split that it names, as
/// `seg_test/seg_test` needs. `None` if that leads nowhere.
async fn descend(
    storage: &dyn Storage,
    mut path: PathBuf,
    below: &Path,
    split: Split,
) -> Option<PathBuf> {
    for part in below {
        let listed = visible(storage, &path).await.ok()?;
        let renamed = SplitName::parse(part)
            .and_then(|name| siblings(&listed, &name).into_iter().find(|(own, _)| *own == split));
        let same = || listed.iter().map(|item| &*item.name).find(|&name| name == part);
        path.push(renamed.map(|(_, name)| name).or_else(same)?);
    }
    Some(path)
}

/// Whether a folder is called `train`, `Training_set` or the like, with no other word.
pub fn is_plain_training(name: &OsStr) -> bool {
    SplitName::parse(name)
        .is_some_and(|name| name.split == Split::Train && name.data_set().next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_are_told_from_classes() {
        for (folders, training) in [
            ("test train valid", Some("train")),
            ("seg_pred seg_test seg_train", Some("seg_train")),
            ("PrivateTest PublicTest Training", Some("Training")),
            ("annotations train2017 val2017", Some("train2017")),
            ("test1 train_extra train", Some("train")),
            ("TESTSET trainset", Some("trainset")),
            ("test val", Some("val")),
            ("fold1 fold2 holdout", Some("fold1")),
            ("Fold_0 Fold_1", Some("Fold_0")),
            ("fold1 fold unfold", None),
            ("Galaxy_Z_Fold3 Galaxy_Z_Fold4 iphone pixel", None),
            ("bus car train", None),
            ("bullet_train test_tube train valley", None),
            ("invalid valid", None),
        ] {
            let folders: Vec<&str> = folders.split(' ').collect();
            assert_eq!(training_split(&folders).copied(), training, "{folders:?}");
        }
    }
}

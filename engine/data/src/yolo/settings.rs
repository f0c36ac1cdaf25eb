//! `data.yaml`, and Darknet's `obj.data`.

use crate::labels::{MAX_KEYPOINTS, lines, mirror_pairs_by_name, mirror_pairs_from_flip_idx};
use crate::lenient::Whole;
use crate::splits::Split;
use pasteup_ir::annotation::Category;
use pasteup_ir::error::{Error, Result, fail};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;

/// Classes that have no names are numbered up to the highest, so that must be bounded.
pub const MAX_CLASSES: i64 = 1 << 17;

/// A data set's settings. The capitalised aliases are CVAT's subset names. The keypoint settings
/// are left untyped, so that a mistake in them stops only a graph that uses keypoints.
#[derive(Default, Deserialize)]
#[serde(expecting = "keys such as `train`, `val` and `names`")]
pub struct Settings {
    pub path: Option<String>,
    #[serde(alias = "Train")]
    train: Option<IndexedStrings>,
    #[serde(alias = "valid", alias = "validation", alias = "Validation")]
    val: Option<IndexedStrings>,
    #[serde(alias = "Test")]
    test: Option<IndexedStrings>,
    pub names: Option<IndexedStrings>,
    /// Darknet's `names`.
    #[serde(skip)]
    pub names_file: Option<String>,
    nc: Option<Whole>,
    kpt_shape: Option<Value>,
    flip_idx: Option<Value>,
    kpt_names: Option<Value>,
}

/// One text, a list of them, or a map from numbers to them.
pub struct IndexedStrings(BTreeMap<i64, String>);

/// How many keypoints a pose row has, and how many numbers each.
#[derive(Clone, Copy)]
pub struct Pose {
    pub count: usize,
    pub numbers: usize,
}

impl Pose {
    /// How many numbers a pose row has after its class.
    pub fn len(self) -> usize {
        4 + self.count * self.numbers
    }
}

fn parse_yaml<T: de::DeserializeOwned>(text: &str) -> Result<T> {
    // YAML forbids the tabs that editors indent with, and the no-break spaces that web pages have.
    serde_saphyr::from_str(&text.replace('\t', "    ").replace(":\u{a0}", ": ")).map_err(|cause| {
        let hint = if text.contains("\n\t") { ", indented with spaces only" } else { "" };
        Error::failed(format!("{}; it should be YOLO's data.yaml{hint}", cause.without_snippet()))
    })
}

impl Settings {
    pub fn of_yaml(text: &str) -> Result<Self> {
        parse_yaml(text)
    }

    /// Only the classes of a YAML file, which may be a trainer's config rather than a `data.yaml`.
    pub fn classes_in_yaml(text: &str) -> Result<Vec<Category>> {
        #[derive(Default, Deserialize)]
        struct OnlyClasses {
            names: Option<IndexedStrings>,
            nc: Option<Whole>,
        }
        let OnlyClasses { names, nc } = parse_yaml::<Option<_>>(text)?.unwrap_or_default();
        Self { names, nc, ..Self::default() }.classes()
    }

    /// Parses Darknet's `obj.data`, which has lines of `key = value`.
    pub fn of_darknet(text: &str) -> Result<Self> {
        // The paths start at Darknet's own folder, which may be the one above the file's.
        let mut settings = Self { path: Some(String::new()), ..Self::default() };
        for (number, line) in lines(text).filter(|(_, line)| !line.starts_with(['#', ';'])) {
            let Some((key, value)) = line.split_once('=') else {
                fail!("line {number}: write it as `key = value`, as in Darknet's obj.data");
            };
            let (key, value) = (key.trim(), value.trim().replace('\\', "/"));
            let split = match Split::in_name(key.as_ref()) {
                Some(Split::Train) => &mut settings.train,
                Some(Split::Val) => &mut settings.val,
                Some(Split::Test) => &mut settings.test,
                Some(Split::Fold | Split::TrainVal) | None => {
                    settings.names_file = (key == "names").then_some(value).or(settings.names_file);
                    continue;
                }
            };
            // Darknet's own files have `eval = coco`.
            if value.ends_with(".txt") {
                let IndexedStrings(lists) = split.get_or_insert(IndexedStrings(BTreeMap::new()));
                lists.insert(lists.len() as i64, value);
            }
        }
        Ok(settings)
    }

    /// The folders and lists of a split's images.
    pub fn sources(&self, split: &str) -> Result<Vec<String>> {
        let splits = [("train", &self.train), ("val", &self.val), ("test", &self.test)];
        let texts =
            splits.into_iter().find(|&(name, _)| name == split).and_then(|own| own.1.as_ref());
        let sources = texts.into_iter().flat_map(|texts| texts.0.values());
        let sources = sources.filter(|source| !source.is_empty());
        let sources: Vec<String> = sources.map(|source| source.replace('\\', "/")).collect();
        if sources.is_empty() {
            fail!("it has no `{split}`; add that, or choose another `split`");
        }
        Ok(sources)
    }

    /// The classes from `names` or `nc`; empty if the settings have neither.
    pub fn classes(&self) -> Result<Vec<Category>> {
        Ok(match (&self.names, self.nc) {
            (Some(names), Some(Whole(count))) if names.0.len() as i64 != count => {
                fail!("`nc` is {count}, but there are {} `names`; remove `nc`", names.0.len())
            }
            (Some(IndexedStrings(names)), _) => {
                names.iter().map(|(&id, name)| Category { id, name: name.clone() }).collect()
            }
            (None, Some(Whole(count @ 0..=MAX_CLASSES))) => numbered(count),
            (None, Some(_)) => fail!("`nc` should be from 0 to {MAX_CLASSES}; write `names`"),
            (None, None) => Vec::new(),
        })
    }

    pub fn pose(&self) -> Result<Option<Pose>> {
        match self.kpt_shape.as_ref().map(<[Whole; 2]>::deserialize) {
            None => Ok(None),
            Some(Ok([Whole(count @ 1..), Whole(numbers @ 2..=3)]))
                if count <= MAX_KEYPOINTS as i64 =>
            {
                Ok(Some(Pose { count: count as usize, numbers: numbers as usize }))
            }
            Some(_) => fail!(
                "`kpt_shape` should be the number of keypoints, up to {MAX_KEYPOINTS}, then 2 or 3"
            ),
        }
    }

    /// The lists of `count` names that `kpt_names` has: one for each class, or one for all.
    fn named_keypoints(&self, count: usize) -> Vec<Vec<String>> {
        let lists: Vec<&Value> = match &self.kpt_names {
            Some(Value::Object(by_class)) => by_class.values().collect(),
            Some(Value::Array(by_class)) if by_class.iter().all(Value::is_array) => {
                by_class.iter().collect()
            }
            other => other.iter().collect(),
        };
        let name = |name: &Value| name.as_str().map_or_else(|| name.to_string(), String::from);
        let lists = lists.into_iter().filter_map(Value::as_array).filter(|own| own.len() == count);
        lists.map(|names| names.iter().map(name).collect()).collect()
    }

    pub fn keypoint_names(&self, count: usize) -> Vec<String> {
        let first = self.named_keypoints(count).into_iter().next();
        first.unwrap_or_else(|| (0..count).map(|at| at.to_string()).collect())
    }

    /// The keypoints' mirror partners, from `flip_idx` or else from names on which all classes
    /// agree. Empty if unknown.
    pub fn twins(&self, count: usize) -> Result<Vec<usize>> {
        match self.flip_idx.as_ref().map(Vec::<Whole>::deserialize) {
            Some(Ok(stated)) if stated.is_empty() => {}
            Some(stated) => {
                return mirror_pairs_from_flip_idx(
                    stated.unwrap_or_default().iter().map(|twin| twin.0),
                    count,
                );
            }
            None => {}
        }
        let mut by_class =
            self.named_keypoints(count).into_iter().map(|names| mirror_pairs_by_name(&names));
        let first = by_class.next().flatten();
        Ok(first
            .filter(|first| by_class.all(|own| own.as_ref() == Some(first)))
            .unwrap_or_default())
    }
}

pub fn numbered(count: i64) -> Vec<Category> {
    (0..count).map(|id| Category { id, name: id.to_string() }).collect()
}

/// A class may be called null.
fn or_null(text: Option<String>) -> String {
    text.unwrap_or_else(|| "null".into())
}

impl<'de> Deserialize<'de> for IndexedStrings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Expect;
        impl<'de> Visitor<'de> for Expect {
            type Value = IndexedStrings;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a text, a list, or a map from numbers")
            }
            fn visit_str<E>(self, text: &str) -> Result<IndexedStrings, E> {
                Ok(IndexedStrings([(0, text.to_owned())].into()))
            }
            fn visit_u64<E: de::Error>(self, number: u64) -> Result<IndexedStrings, E> {
                self.visit_str(&number.to_string())
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<IndexedStrings, A::Error> {
                let mut texts = BTreeMap::new();
                while let Some(text) = list.next_element()? {
                    texts.insert(texts.len() as i64, or_null(text));
                }
                Ok(IndexedStrings(texts))
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<IndexedStrings, A::Error> {
                let mut texts = BTreeMap::new();
                while let Some((Whole(number), text)) = map.next_entry()? {
                    texts.insert(number, or_null(text));
                }
                Ok(IndexedStrings(texts))
            }
        }
        deserializer.deserialize_any(Expect)
    }
}

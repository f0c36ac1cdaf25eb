//! `data.yaml`.

use crate::annotation::{Category, Vocabulary};
use crate::error::{Error, Result, fail};
use crate::io::labels::{MOST_KEYPOINTS, are_pairs, text_of};
use crate::lenient::Whole;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::fmt;

/// Classes that have no names are numbered up to the highest, so that must be bounded.
pub const MOST_CLASSES: i64 = 1 << 17;

#[derive(Default, Deserialize)]
#[serde(expecting = "keys such as `train`, `val` and `names`")]
pub struct Settings {
    pub path: Option<String>,
    train: Option<Texts>,
    #[serde(alias = "valid", alias = "validation")]
    val: Option<Texts>,
    test: Option<Texts>,
    pub names: Option<Texts>,
    nc: Option<Whole>,
    kpt_shape: Option<[Whole; 2]>,
    flip_idx: Option<Vec<Whole>>,
    kpt_names: Option<BTreeMap<String, Vec<String>>>,
}

/// One text, a list of them, or a map from numbers to them.
pub struct Texts(pub BTreeMap<i64, String>);

/// How many keypoints a pose row has, and how many numbers each.
#[derive(Clone, Copy)]
pub struct Pose {
    pub count: usize,
    pub numbers: usize,
}

impl Settings {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        // YAML forbids the tabs that editors indent with.
        serde_saphyr::from_str(&text_of(bytes)?.replace('\t', "    ")).map_err(|cause| {
            Error::failed(format!("{}; it should be YOLO's data.yaml", cause.without_snippet()))
        })
    }

    /// The folders and lists of a split's pictures.
    pub fn sources(&self, split: &str) -> Result<Vec<&str>> {
        let splits = [("train", &self.train), ("val", &self.val), ("test", &self.test)];
        let texts =
            splits.into_iter().find(|&(name, _)| name == split).and_then(|own| own.1.as_ref());
        let sources = texts.into_iter().flat_map(|texts| texts.0.values().map(String::as_str));
        let sources: Vec<&str> = sources.filter(|source| !source.is_empty()).collect();
        if sources.is_empty() {
            fail!("it has no `{split}`; add that, or choose another `split`");
        }
        Ok(sources)
    }

    pub fn pose(&self) -> Result<Option<Pose>> {
        match self.kpt_shape {
            None => Ok(None),
            Some([Whole(count @ 1..), Whole(numbers @ 2..=3)])
                if count <= MOST_KEYPOINTS as i64 =>
            {
                Ok(Some(Pose { count: count as usize, numbers: numbers as usize }))
            }
            Some(_) => fail!(
                "`kpt_shape` should be the number of keypoints, up to {MOST_KEYPOINTS}, then 2 or 3"
            ),
        }
    }

    /// It has no categories if the settings don't say what they are.
    pub fn vocabulary(&self) -> Result<Vocabulary> {
        let categories = match (&self.names, self.nc) {
            (Some(names), Some(Whole(count))) if names.0.len() as i64 != count => {
                fail!("`nc` is {count}, but there are {} `names`; remove `nc`", names.0.len())
            }
            (Some(Texts(names)), _) => {
                names.iter().map(|(&id, name)| Category { id, name: name.clone() }).collect()
            }
            (None, Some(Whole(count @ 0..=MOST_CLASSES))) => numbered(count),
            (None, Some(_)) => fail!("`nc` should be from 0 to {MOST_CLASSES}; write `names`"),
            (None, None) => Vec::new(),
        };
        let count = self.pose()?.map_or(0, |pose| pose.count);
        let mut named = self.kpt_names.iter().flat_map(BTreeMap::values);
        let keypoints = named.find(|names| names.len() == count).cloned();
        let twins = self.flip_idx.iter().flatten().filter(|_| count > 0);
        let twins: Vec<usize> = twins.map(|twin| twin.0.try_into().unwrap_or(count)).collect();
        if !twins.is_empty() && (twins.len() != count || !are_pairs(&twins)) {
            fail!("`flip_idx` should give each of the {count} keypoints its twin, or itself");
        }
        Ok(Vocabulary {
            categories,
            keypoints: keypoints.unwrap_or_else(|| (0..count).map(|at| at.to_string()).collect()),
            mirrored_keypoints: if twins.is_sorted() { Vec::new() } else { twins },
        })
    }
}

pub fn numbered(count: i64) -> Vec<Category> {
    (0..count).map(|id| Category { id, name: id.to_string() }).collect()
}

/// A class may be called null.
fn or_null(text: Option<String>) -> String {
    text.unwrap_or_else(|| "null".into())
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Expect;
        impl<'de> Visitor<'de> for Expect {
            type Value = Texts;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a text, a list, or a map from numbers")
            }
            fn visit_str<E>(self, text: &str) -> Result<Texts, E> {
                Ok(Texts([(0, text.to_owned())].into()))
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Texts, A::Error> {
                let mut texts = BTreeMap::new();
                while let Some(text) = list.next_element()? {
                    texts.insert(texts.len() as i64, or_null(text));
                }
                Ok(Texts(texts))
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Texts, A::Error> {
                let mut texts = BTreeMap::new();
                while let Some((Whole(number), text)) = map.next_entry()? {
                    texts.insert(number, or_null(text));
                }
                Ok(Texts(texts))
            }
        }
        deserializer.deserialize_any(Expect)
    }
}

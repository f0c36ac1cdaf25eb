//! The parts of a COCO file that are read. Its files reach hundreds of megabytes, so nothing here
//! goes through an untyped tree, as serde's untagged enums would.

use crate::lenient::{Real, Whole};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt;

#[derive(Deserialize)]
#[serde(expecting = "a COCO object with `images`, `annotations` and `categories`")]
pub struct Document {
    pub images: Vec<Image>,
    #[serde(default)]
    pub annotations: Vec<Annotation>,
    #[serde(default)]
    pub categories: Vec<Category>,
}

impl Document {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).or_else(|error| match without_non_finite(text) {
            Some(text) => serde_json::from_slice(&text),
            None => Err(error),
        })
    }
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. Each becomes an empty string of its length,
/// which is an error only where a number is read.
fn without_non_finite(text: &str) -> Option<Vec<u8>> {
    let (bytes, mut mended) = (text.as_bytes(), None);
    let (mut at, mut is_quoted) = (0, false);
    while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
        let starts = |word: &&str| !is_quoted && rest.starts_with(word.as_bytes());
        if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(starts) {
            let blank = format!("{:1$}", r#""""#, word.len());
            let text = mended.get_or_insert_with(|| bytes.to_vec());
            text[at..at + word.len()].copy_from_slice(blank.as_bytes());
            at += word.len();
        } else {
            is_quoted ^= rest[0] == b'"';
            at += if rest[0] == b'\\' { 2 } else { 1 };
        }
    }
    mended
}

#[derive(Deserialize)]
pub struct Image {
    pub id: Whole,
    pub file_name: String,
    pub height: Option<Whole>,
    pub width: Option<Whole>,
}

#[derive(Deserialize)]
pub struct Category {
    pub id: Whole,
    pub name: Option<String>,
    pub keypoints: Option<Vec<String>>,
    /// Not COCO's own: an export has it where the keypoints' names don't tell the pairs.
    pub flip_idx: Option<Vec<Whole>>,
}

#[derive(Deserialize)]
pub struct Annotation {
    pub id: Option<Whole>,
    pub image_id: Whole,
    pub category_id: Whole,
    pub iscrowd: Option<Whole>,
    pub bbox: Option<Box<[Real]>>,
    pub segmentation: Option<Segmentation>,
    pub keypoints: Option<Box<[Real]>>,
}

pub enum Segmentation {
    Polygons(Vec<Box<[Real]>>),
    Runs(Box<Runs>),
}

#[derive(Deserialize)]
pub struct Runs {
    /// Height and width.
    pub size: [Whole; 2],
    pub counts: Counts,
}

pub enum Counts {
    Plain(Vec<Whole>),
    Compressed(String),
}

impl<'de> Deserialize<'de> for Segmentation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Expect;
        impl<'de> Visitor<'de> for Expect {
            type Value = Segmentation;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of polygons, or an object with `size` and `counts`")
            }
            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Segmentation, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
                    .map(Segmentation::Polygons)
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Segmentation, A::Error> {
                Box::deserialize(de::value::MapAccessDeserializer::new(map)).map(Segmentation::Runs)
            }
        }
        deserializer.deserialize_any(Expect)
    }
}

impl<'de> Deserialize<'de> for Counts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Expect;
        impl<'de> Visitor<'de> for Expect {
            type Value = Counts;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("run lengths, as a list or a compressed string")
            }
            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Counts, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Counts::Plain)
            }
            fn visit_str<E>(self, text: &str) -> Result<Counts, E> {
                Ok(Counts::Compressed(text.to_owned()))
            }
        }
        deserializer.deserialize_any(Expect)
    }
}

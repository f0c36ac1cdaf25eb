//! The parts of a COCO file that are read. Its files reach hundreds of megabytes, so nothing here
//! goes through an untyped tree, as serde's untagged enums would.

use crate::io::lenient::{Real, Whole};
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

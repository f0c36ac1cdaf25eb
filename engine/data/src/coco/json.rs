//! The parts of a COCO file that are read.

use super::loose::{FromJson, Loose, Scalar};
use crate::text::text_of;
use pasteup_ir::error::{Error, Result};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, SeqAccess};
use std::fmt;

#[derive(Deserialize)]
#[serde(expecting = "a COCO object with `images`, `annotations` and `categories`")]
pub struct Document {
    pub images: Vec<Loose<Image>>,
    pub annotations: Option<Vec<Loose<Annotation>>>,
    pub categories: Option<Vec<Category>>,
}

/// All that is needed of another split's file.
#[derive(Deserialize)]
#[serde(expecting = "a COCO object with `categories`")]
pub struct OnlyCategories {
    pub categories: Option<Vec<Category>>,
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = text_of(bytes)?;
    let parsed = serde_json::from_str(&text).or_else(|error| match without_non_finite(&text) {
        Some(text) => serde_json::from_slice(&text),
        None => Err(error),
    });
    parsed.map_err(|cause| Error::failed(format!("{cause}; it should be a COCO label file")))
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

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Image {
    pub id: Loose<Id>,
    pub file_name: Loose<String>,
    /// The image's URL. LVIS has no `file_name`, only this.
    pub coco_url: Loose<String>,
    pub height: Loose<i64>,
    pub width: Loose<i64>,
}

impl Image {
    /// Height and width. Some tools write 0 or null for a size that they don't know.
    pub fn size(&self) -> Option<[usize; 2]> {
        let side = |side: &i64| usize::try_from(*side).ok().filter(|&side| side > 0);
        Some([side(self.height.valid()?)?, side(self.width.valid()?)?])
    }
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a category with an `id` and a `name`")]
pub struct Category {
    pub id: Loose<Id>,
    pub name: Loose<String>,
    pub keypoints: Loose<Vec<String>>,
    /// A pasteup extension: the keypoints' mirror pairs, exported where their names don't imply
    /// them.
    pub flip_idx: Loose<Vec<i64>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotation {
    pub id: Loose<Id>,
    pub image_id: Loose<Id>,
    pub category_id: Loose<Id>,
    pub iscrowd: Loose<i64>,
    pub bbox: Loose<Numbers>,
    pub segmentation: Loose<Segmentation>,
    pub keypoints: Loose<Numbers>,
    pub attributes: Loose<Attributes>,
}

/// CVAT's extra attributes of an annotation.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attributes {
    /// Degrees, clockwise.
    pub rotation: Loose<f32>,
    /// CVAT writes it for every object, so it identifies that tool's files.
    pub occluded: Loose<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Runs {
    /// Height and width.
    pub size: Loose<Vec<i64>>,
    pub counts: Loose<Counts>,
}

macro_rules! from_objects {
    ($($name:ty),*) => {$(
        impl FromJson for $name {
            fn from_object<'de, A: MapAccess<'de>>(object: A) -> Result<Option<Self>, A::Error> {
                Self::deserialize(MapAccessDeserializer::new(object)).map(Some)
            }
        }
    )*};
}

from_objects!(Image, Annotation, Attributes, Runs);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Number(i64),
    Text(Box<str>),
}

impl FromJson for Id {
    fn from_scalar(scalar: Scalar<'_>) -> Option<Self> {
        let text = || String::from_scalar(scalar).map(|text| Self::Text(text.into()));
        i64::from_scalar(scalar).map(Self::Number).or_else(text)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

/// A list of numbers, or of points, which it flattens. A non-numeric element becomes NaN.
pub struct Numbers(pub Box<[f32]>);

enum Element<L> {
    Number(f32),
    List(L),
}

impl<L: FromJson> FromJson for Element<L> {
    fn from_scalar(scalar: Scalar<'_>) -> Option<Self> {
        f32::from_scalar(scalar).map(Self::Number)
    }

    fn from_list<'de, A: SeqAccess<'de>>(list: A) -> Result<Option<Self>, A::Error> {
        Ok(L::from_list(list)?.map(Self::List))
    }
}

impl FromJson for Numbers {
    fn from_list<'de, A: SeqAccess<'de>>(mut list: A) -> Result<Option<Self>, A::Error> {
        let mut numbers = Vec::new();
        while let Some(element) = list.next_element::<Loose<Element<Vec<f32>>>>()? {
            match element {
                Loose::Valid(Element::Number(number)) => numbers.push(number),
                Loose::Valid(Element::List(point)) => numbers.extend(point),
                Loose::Absent | Loose::Invalid => numbers.push(f32::NAN),
            }
        }
        Ok(Some(Self(numbers.into())))
    }
}

pub enum Segmentation {
    Polygons(Box<[Numbers]>),
    Runs(Box<Runs>),
}

impl FromJson for Segmentation {
    /// A list of polygons, or one polygon as a flat list or a list of points.
    fn from_list<'de, A: SeqAccess<'de>>(list: A) -> Result<Option<Self>, A::Error> {
        let Some(elements) = Vec::<Element<Numbers>>::from_list(list)? else { return Ok(None) };
        let (mut polygons, mut flat) = (Vec::with_capacity(elements.len()), Vec::new());
        for element in elements {
            match element {
                Element::Number(number) => flat.push(number),
                Element::List(polygon) => polygons.push(polygon),
            }
        }
        if flat.is_empty() && polygons.iter().all(|point| point.0.len() == 2) {
            flat.extend(polygons.drain(..).flat_map(|point| point.0));
        }
        Ok(match (polygons.is_empty(), flat.is_empty()) {
            (_, true) => Some(Self::Polygons(polygons.into())),
            (true, false) => Some(Self::Polygons([Numbers(flat.into())].into())),
            (false, false) => None,
        })
    }

    fn from_object<'de, A: MapAccess<'de>>(object: A) -> Result<Option<Self>, A::Error> {
        Ok(Runs::from_object(object)?.map(|runs| Self::Runs(runs.into())))
    }
}

pub enum Counts {
    Plain(Vec<i64>),
    Compressed(String),
}

impl FromJson for Counts {
    fn from_scalar(scalar: Scalar<'_>) -> Option<Self> {
        if let Scalar::Text(text) = scalar { Some(Self::Compressed(text.into())) } else { None }
    }

    fn from_list<'de, A: SeqAccess<'de>>(list: A) -> Result<Option<Self>, A::Error> {
        Ok(Vec::from_list(list)?.map(Self::Plain))
    }
}

//! COCO names keypoints for each category, and a vocabulary has one list for all of them.

use super::json::{Annotation, Category};
use crate::error::{Result, fail};
use crate::io::labels::{MOST_KEYPOINTS, are_pairs};
use indexmap::IndexSet;
use std::collections::HashMap;

pub struct Skeleton {
    pub names: Vec<String>,
    pub mirrored: Vec<usize>,
    /// For each category, where its keypoints are in `names`.
    pub places: Vec<Vec<usize>>,
}

impl Skeleton {
    /// Categories share the keypoints of the same name. Unnamed ones are numbered.
    pub fn new(categories: &[Category], annotations: &[Annotation]) -> Result<Self> {
        let mut used: HashMap<i64, usize> = HashMap::new();
        for annotation in annotations {
            if let Some(values) = &annotation.keypoints {
                let most = used.entry(annotation.category_id.0).or_default();
                *most = (values.len() / 3).max(*most);
            }
        }
        let mut all = IndexSet::new();
        let mut place = |category: &Category| {
            let names = category.keypoints.clone().filter(|names| !names.is_empty());
            let count = used.get(&category.id.0).copied().unwrap_or(0);
            let names = names.unwrap_or_else(|| (0..count).map(|at| at.to_string()).collect());
            // A name that one category repeats is a new keypoint each time.
            let mut repeats: HashMap<String, usize> = HashMap::new();
            let mut insert = |name: String| {
                let repeat = *repeats.entry(name.clone()).and_modify(|n| *n += 1).or_default();
                all.insert_full((name, repeat)).0
            };
            names.into_iter().map(&mut insert).collect()
        };
        let places = categories.iter().map(&mut place).collect();
        let names: Vec<String> = all.into_iter().map(|(name, _)| name).collect();
        if names.len() > MOST_KEYPOINTS {
            fail!(
                "its {} keypoints are past the limit of {MOST_KEYPOINTS}; keep fewer",
                names.len()
            );
        }
        let stated = categories.iter().find_map(|category| category.flip_idx.as_ref());
        let stated: Option<Vec<usize>> =
            stated.and_then(|twins| twins.iter().map(|twin| twin.0.try_into().ok()).collect());
        let stated = stated.filter(|twins| twins.len() == names.len() && are_pairs(twins));
        Ok(Self { mirrored: stated.unwrap_or_else(|| mirrored_by_name(&names)), names, places })
    }
}

/// Pairs `left_eye` with `right_eye`, `LeftEye` with `RightEye` and `eye_l` with `eye_r`.
pub fn mirrored_by_name(names: &[String]) -> Vec<usize> {
    let names: Vec<String> = names.iter().map(|name| name.to_lowercase()).collect();
    let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let mut twins: Vec<usize> = (0..names.len()).collect();
    for (left, name) in names.iter().enumerate() {
        let words = name.split_inclusive(['_', '-', ' ', '.']);
        let by_letter = |word: &str| match word.trim_end_matches(['_', '-', ' ', '.']) {
            "l" => word.replace('l', "r"),
            _ => word.replace("left", "right"),
        };
        let other: String = words.map(by_letter).collect();
        if let Some(&right) = places.get(other.as_str()).filter(|_| other != *name)
            && [twins[left], twins[right]] == [left, right]
        {
            twins.swap(left, right);
        }
    }
    if twins.is_sorted() { Vec::new() } else { twins }
}

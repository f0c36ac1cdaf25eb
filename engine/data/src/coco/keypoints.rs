//! COCO names keypoints for each category, and a vocabulary has one list for all of them.

use super::categories::Categories;
use super::json::{Annotation, Category, Numbers};
use super::loose::Loose;
use crate::labels::{MAX_KEYPOINTS, keypoints, mirror_pairs_by_name, mirror_pairs_from_flip_idx};
use indexmap::IndexSet;
use pasteup_ir::annotation::Keypoint;
use pasteup_ir::error::{Result, fail};
use std::collections::HashMap;

pub struct Skeleton {
    pub names: Vec<String>,
    /// For each category, its keypoints' indices in `names`.
    places: Vec<Vec<usize>>,
}

impl Skeleton {
    /// Categories share the keypoints of the same name. Unnamed ones are numbered.
    pub fn new(categories: &Categories, annotations: &[Loose<Annotation>]) -> Result<Self> {
        let mut counts = vec![0; categories.listed.len()];
        for Annotation { keypoints, category_id, .. } in annotations.iter().filter_map(Loose::valid)
        {
            if let Some(values) = keypoints.valid()
                && let Some(class) = category_id.valid().and_then(|id| categories.class_of(id))
            {
                counts[class] = counts[class].max(values.0.len() / 3);
            }
        }
        let (mut all, mut places) = (IndexSet::new(), Vec::new());
        for (category, count) in categories.listed.iter().zip(counts) {
            let names = match &category.keypoints {
                Loose::Valid(names) if !names.is_empty() => names.clone(),
                _ => (0..count.min(MAX_KEYPOINTS + 1)).map(|at| at.to_string()).collect(),
            };
            // A name that one category repeats is a new keypoint each time.
            let mut repeats: HashMap<String, usize> = HashMap::new();
            let insert = |name: String| {
                let repeat = *repeats.entry(name.clone()).and_modify(|n| *n += 1).or_default();
                all.insert_full((name, repeat)).0
            };
            places.push(names.into_iter().map(insert).collect());
        }
        let names: Vec<String> = all.into_iter().map(|(name, _)| name).collect();
        if names.len() > MAX_KEYPOINTS {
            fail!("its keypoints are past the limit of {MAX_KEYPOINTS}; keep fewer");
        }
        Ok(Self { names, places })
    }

    /// Each keypoint's mirror partner. `None` if a category's are unknown, or two categories that
    /// share keypoints disagree.
    pub fn twins(&self, categories: &[Category]) -> Result<Option<Vec<usize>>> {
        let all = Vec::from_iter(0..self.names.len());
        // Each claim is a list of keypoint indices, and their partners as indices into that list.
        let mut claims = Vec::new();
        let mut is_stated = vec![false; all.len()];
        for (category, places) in categories.iter().zip(&self.places) {
            let stated = match &category.flip_idx {
                Loose::Valid(stated) if !stated.is_empty() && !places.is_empty() => stated,
                Loose::Invalid => fail!("a category's `flip_idx` should list whole numbers"),
                _ => continue,
            };
            // A `flip_idx` may cover the keypoints of all categories, not only its own.
            let places = if stated.len() == places.len() { places } else { &all };
            claims
                .push((places, mirror_pairs_from_flip_idx(stated.iter().copied(), places.len())?));
            places.iter().for_each(|&place| is_stated[place] = true);
        }
        for places in self.places.iter().filter(|own| own.iter().any(|&place| !is_stated[place])) {
            let names = Vec::from_iter(places.iter().map(|&place| self.names[place].clone()));
            let Some(by_name) = mirror_pairs_by_name(&names) else { return Ok(None) };
            claims.push((places, by_name));
        }
        let mut twins = vec![None; all.len()];
        let are_agreed = claims.into_iter().all(|(places, own)| {
            let mut pairs = places.iter().zip(own).map(|(&place, twin)| (place, places[twin]));
            pairs.all(|(place, twin)| *twins[place].get_or_insert(twin) == twin)
        });
        Ok(Option::from_iter(twins).filter(|_| are_agreed))
    }

    /// An object's keypoints, laid out in the shared list of all categories' keypoints.
    pub fn keypoints(&self, values: &Loose<Numbers>, class: usize) -> Result<Vec<Keypoint>> {
        let (mut all, places) = (self.unplaced(), &self.places[class]);
        match values {
            Loose::Valid(Numbers(values)) if values.len() == 3 * places.len() => {
                let own = keypoints(values.as_chunks().0)?;
                places.iter().zip(own).for_each(|(&place, keypoint)| all[place] = keypoint);
            }
            Loose::Valid(Numbers(values)) if !values.is_empty() => fail!(
                "`keypoints` has {} numbers; write x, y and visibility for each of its category's {}",
                values.len(),
                places.len()
            ),
            Loose::Invalid => fail!("`keypoints` should be a list of numbers"),
            Loose::Valid(_) | Loose::Absent => {}
        }
        Ok(all)
    }

    pub fn unplaced(&self) -> Vec<Keypoint> {
        vec![Keypoint::default(); self.names.len()]
    }
}

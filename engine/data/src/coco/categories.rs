//! Maps a COCO file's categories to classes.

use super::json::{self, Id, OnlyCategories};
use crate::Storage;
use crate::files::read_file;
use pasteup_ir::annotation::Category;
use pasteup_ir::error::{Result, fail};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// A COCO file's categories, in the order of their classes.
pub struct Categories {
    pub listed: Vec<json::Category>,
    places: HashMap<Id, usize>,
}

impl Categories {
    /// Orders the categories by ascending id, or with `keeps_order` as the file lists them.
    pub fn new(mut listed: Vec<json::Category>, keeps_order: bool) -> Result<Self> {
        let is_number = |own: &json::Category| own.id.valid().map(|id| matches!(id, Id::Number(_)));
        let has_numbers = listed.iter().any(|own| is_number(own) == Some(true));
        if let Some(at) = listed.iter().position(|own| is_number(own) != Some(has_numbers)) {
            fail!("the `id` of `categories[{at}]` should be a whole number, unless all are text");
        }
        if !keeps_order {
            listed.sort_by(|a, b| a.id.valid().cmp(&b.id.valid()));
        }
        // Merged files repeat their categories.
        let mut seen = HashSet::new();
        listed.retain(|own| seen.insert((own.id.valid().cloned(), own.name.valid().cloned())));
        let mut places = HashMap::new();
        for (place, id) in listed.iter().filter_map(|own| own.id.valid()).enumerate() {
            if places.insert(id.clone(), place).is_some() {
                fail!("two categories have the id {id}; give each its own");
            }
        }
        Ok(Self { listed, places })
    }

    pub fn class_of(&self, id: &Id) -> Option<usize> {
        self.places.get(id).copied()
    }

    /// The vocabulary's classes. A category with a text id gets its class number as its id.
    pub fn classes(&self) -> Vec<Category> {
        let class = |(place, own): (i64, &json::Category)| {
            let (id, unnamed) = match own.id.valid() {
                Some(Id::Number(id)) => (*id, id.to_string()),
                Some(Id::Text(text)) => (place, text.to_string()),
                None => (place, String::new()),
            };
            Category { id, name: own.name.valid().cloned().unwrap_or(unnamed) }
        };
        (0..).zip(&self.listed).map(class).collect()
    }
}

/// The classes of a label file, without its annotations.
pub async fn classes_in(storage: &dyn Storage, file: &Path) -> Result<Vec<Category>> {
    let bytes = read_file(storage, file.to_owned()).await?.bytes;
    // A list is another tool's labels, or a model's results, and numbers no COCO classes.
    if bytes.trim_ascii_start().starts_with(b"[") {
        return Ok(Vec::new());
    }
    let categories = json::parse(&bytes).and_then(|OnlyCategories { categories }| {
        Categories::new(categories.unwrap_or_default(), false)
    });
    Ok(categories.map_err(|error| error.in_file(file))?.classes())
}

//! Mistakes in label files that stop only a graph that uses the field at fault.

use crate::dataset::{Dataset, LabelError};
use pasteup_ir::error::Result;
use std::collections::HashSet;

/// A part of a data set's labels that a graph may do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// That of the whole image.
    Class,
    /// How many classes there are, which only a soft label needs.
    ClassCount,
    Objects,
    Outlines,
    Keypoints,
    /// Used where Targets leaves crowds out by default.
    CrowdFlags,
    /// Used where Targets gives keypoints, which must not be left in another file.
    KeypointsFile,
}

impl Field {
    pub const ALL: [Self; 7] = [
        Self::Class,
        Self::ClassCount,
        Self::Objects,
        Self::Outlines,
        Self::Keypoints,
        Self::CrowdFlags,
        Self::KeypointsFile,
    ];

    /// Whether its errors are of sound files that only don't suit some Targets node.
    pub fn is_only_for_targets(self) -> bool {
        matches!(self, Self::ClassCount | Self::CrowdFlags | Self::KeypointsFile)
    }
}

#[derive(Debug)]
pub struct FieldError {
    /// `None` for a label file that no sample takes.
    pub field: Option<Field>,
    /// The place of its sample among all that were listed. `None` if skipping a sample can't help.
    pub place: Option<usize>,
    pub label_error: LabelError,
}

impl FieldError {
    pub fn of_sample(field: Field, place: usize, label_error: LabelError) -> Self {
        Self { field: Some(field), place: Some(place), label_error }
    }

    pub fn of_data_set(field: Field, label_error: LabelError) -> Self {
        Self { field: Some(field), place: None, label_error }
    }

    pub fn of_unused_file(label_error: LabelError) -> Self {
        Self { field: None, place: None, label_error }
    }

    pub fn is_in(&self, used: &[Field]) -> bool {
        self.field.is_some_and(|field| used.contains(&field))
    }
}

impl Dataset {
    /// Makes label errors of the samples' errors in the `used` fields, and leaves those samples out.
    pub fn invalidate_by(&mut self, used: &[Field]) -> Result<()> {
        let invalidates = |error: &mut FieldError| error.is_in(used) && error.place.is_some();
        let mut invalid = HashSet::new();
        for FieldError { place, label_error, .. } in self.field_errors.extract_if(.., invalidates) {
            invalid.extend(place);
            self.label_errors.push(label_error);
        }
        if invalid.is_empty() {
            return Ok(());
        }
        self.places().for_each(|(entry, place)| entry.is_invalid = invalid.contains(&place));
        self.drop_invalid()
    }

    /// Fails with the first error in a `used` field, if there is one.
    pub fn refuse_errors_in(&self, used: &[Field]) -> Result<()> {
        let first = self.field_errors.iter().find(|error| error.is_in(used));
        first.map_or(Ok(()), |first| Err(first.label_error.error.clone()))
    }

    pub fn note_on_unused_files(&self) -> Option<String> {
        let mut unused = self.field_errors.iter().filter(|error| error.field.is_none());
        let first = &unused.next()?.label_error.error;
        Some(match unused.count() {
            0 => first.to_string(),
            more => format!("{first}. `pasteup scan` lists {more} more"),
        })
    }
}

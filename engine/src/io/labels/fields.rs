//! Mistakes in label files that stop only a graph that uses the field at fault.

use crate::error::Result;
use crate::io::dataset::{Dataset, Flaw};
use std::collections::HashSet;

/// A part of a data set's labels that a graph may do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// That of the whole picture.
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
    pub flaw: Flaw,
}

impl FieldError {
    pub fn of_sample(field: Field, place: usize, flaw: Flaw) -> Self {
        Self { field: Some(field), place: Some(place), flaw }
    }

    pub fn of_data_set(field: Field, flaw: Flaw) -> Self {
        Self { field: Some(field), place: None, flaw }
    }

    pub fn of_unused_file(flaw: Flaw) -> Self {
        Self { field: None, place: None, flaw }
    }

    pub fn is_in(&self, used: &[Field]) -> bool {
        self.field.is_some_and(|field| used.contains(&field))
    }
}

impl Dataset {
    /// Makes flaws of the samples' errors in the `used` fields, and leaves those samples out.
    pub fn spoil_by(&mut self, used: &[Field]) -> Result<()> {
        let spoils = |error: &mut FieldError| error.is_in(used) && error.place.is_some();
        let mut spoiled = HashSet::new();
        for FieldError { place, flaw, .. } in self.field_errors.extract_if(.., spoils) {
            spoiled.extend(place);
            self.flaws.push(flaw);
        }
        if spoiled.is_empty() {
            return Ok(());
        }
        self.places().for_each(|(entry, place)| entry.is_spoiled = spoiled.contains(&place));
        self.drop_spoiled()
    }

    /// Fails with the first error in a `used` field, if there is one.
    pub fn refuse_errors_in(&self, used: &[Field]) -> Result<()> {
        let first = self.field_errors.iter().find(|error| error.is_in(used));
        first.map_or(Ok(()), |first| Err(first.flaw.error.clone()))
    }

    pub fn note_on_unused_files(&self) -> Option<String> {
        let mut unused = self.field_errors.iter().filter(|error| error.field.is_none());
        let first = &unused.next()?.flaw.error;
        Some(match unused.count() {
            0 => first.to_string(),
            more => format!("{first}. `pasteup scan` lists {more} more"),
        })
    }
}

//! Mistakes in label files that stop only a graph that uses the field at fault.

use crate::labels::LabelError;

/// A part of a data set's labels that a graph may do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The class of the whole image.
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

    /// Whether this field's errors are about valid files that merely don't suit some Targets node.
    pub fn is_only_for_targets(self) -> bool {
        matches!(self, Self::ClassCount | Self::CrowdFlags | Self::KeypointsFile)
    }
}

#[derive(Debug)]
pub struct FieldError {
    /// `None` for a label file that no sample takes.
    pub field: Option<Field>,
    /// The original index of its sample. `None` if skipping a sample can't help.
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

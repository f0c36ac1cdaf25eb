//! A sample's labels as its data set has them, before its picture's size is known.

use crate::annotation::Instance;

/// What the positions of [`Labels::instances`] are measured in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    /// Pixels of the upright picture, whose height and width the label file may state.
    Pixels(Option<[usize; 2]>),
    /// Shares of the picture's width and height.
    Shares,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    pub image_id: i64,
    pub units: Units,
    /// They may reach outside the picture. Each has as many keypoints as the vocabulary.
    pub instances: Vec<Instance>,
}

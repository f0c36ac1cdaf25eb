//! What is known about an image besides its pixels. Annotations travel on the image's wire.
//!
//! An instance is one record with an outline, whether it was read as a box, polygons or a mask. Its
//! box and its mask are both taken from that outline, unless its label file gave them different ones.

pub mod bridges;
mod clip;
mod displacement;
mod index;
mod oriented;
mod outline;
mod paste;
mod placed;
mod raster;
mod transform;

pub use displacement::DisplacementField;
pub use index::{BoxIndex, IndexedOutline};
pub use oriented::OrientedBox;
pub use outline::{Bounds, Outline, Point};
pub use paste::{PasteRecord, PatchRecord};
pub use placed::LazyOutline;
pub use transform::Transform;

use crate::error::{Error, Result};
use crate::primitive::{Filter, JobId};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A data set's classes and keypoint names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// An instance's class is an index into this.
    pub categories: Vec<Category>,
    /// The keypoints' names. Every instance has this many keypoints.
    pub keypoints: Vec<String>,
    /// For each keypoint, the one that a mirror turns it into. Empty if that is not known.
    pub mirrored_keypoints: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Category {
    /// The id in the data set's label files.
    pub id: i64,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Keypoint {
    pub point: Point,
    /// COCO's flag: 0 for none or out of sight, 1 for placed but hidden, 2 for visible.
    pub visibility: u8,
}

/// One object in an image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    pub class: u32,
    pub is_crowd: bool,
    /// The part of the object that is still in the image. Its box is fitted to this.
    pub outline: LazyOutline,
    /// The mask's outline, if `outline` is a box from the label file that doesn't fit the mask.
    pub mask: Option<Box<LazyOutline>>,
    /// Whether [`Self::shape`] is the object's own outline, rather than its box.
    pub is_outlined: bool,
    pub keypoints: Vec<Keypoint>,
    /// Whether it was mirrored without swapping left and right keypoints, as the pairs are unknown.
    pub has_unswapped_keypoints: bool,
    /// The fraction of its whole area that is left, over all steps so far.
    pub visibility: f32,
}

/// Why an instance was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Loss {
    Outside,
    Covered,
    BarelyVisible,
    TooSmall,
    TooThin,
}

impl Loss {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Outside => "outside the image",
            Self::Covered => "covered by later pastes",
            Self::BarelyVisible => "too little of it is visible",
            Self::TooSmall => "too small",
            Self::TooThin => "too thin",
        }
    }
}

/// The part of an image that has one class label, and its blend weight there.
#[derive(Clone, Debug)]
pub struct Region {
    pub class: i32,
    /// Whether it was mixed in from a data set with other classes, to which `class` then refers.
    pub is_foreign: bool,
    pub weight: f32,
    pub outline: Outline,
}

/// A second image that follows the image's geometry.
#[derive(Clone, Debug)]
pub struct Layer {
    pub name: Arc<str>,
    /// An interleaved image, `scale` times the image's size.
    pub job: JobId,
    pub scale: usize,
    pub filter: Filter,
    /// Its value where the image is padded.
    pub fill: f64,
}

impl Layer {
    /// The name of the layer that holds a class for each pixel.
    pub const SEGMENTATION: &str = "segmentation";
}

/// Where an image came from, to map predictions back.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub image_id: i64,
    /// Height and width.
    pub size: [usize; 2],
    pub source_from_output: Transform,
}

/// An image's labels. Positions are in that image's pixels.
#[derive(Clone, Debug, Default)]
pub struct Annotations {
    pub vocabulary: Arc<Vocabulary>,
    pub origin: Origin,
    pub instances: Vec<Instance>,
    /// The instances that the latest step dropped, unclipped, where they would have been.
    pub lost: Vec<(Instance, Loss)>,
    /// Whether anything reads [`Self::lost`]. If not, that list may be incomplete.
    pub keeps_losses: bool,
    /// Whether the graph takes oriented boxes, so that overlays and exports show those.
    pub has_oriented_boxes: bool,
    pub regions: Vec<Region>,
    pub layers: Vec<Layer>,
    /// The layout of the latest step, if that was a paste and the designer asked for it.
    pub paste: Option<Arc<PasteRecord>>,
}

/// An outline with less area than this, in square pixels, is rounding error and counts as empty.
const MIN_AREA: f32 = 1e-4;

impl Vocabulary {
    /// Classes whose ids count from 0, without keypoints.
    pub fn of_classes(names: impl IntoIterator<Item = String>) -> Self {
        Self {
            categories: (0..).zip(names).map(|(id, name)| Category { id, name }).collect(),
            ..Self::default()
        }
    }
}

impl Instance {
    /// An instance that nothing has cut yet.
    pub fn new(class: u32, outline: Outline, is_outlined: bool) -> Self {
        Self {
            class,
            is_crowd: false,
            outline: outline.into(),
            mask: None,
            is_outlined,
            keypoints: Vec::new(),
            has_unswapped_keypoints: false,
            visibility: 1.0,
        }
    }

    /// The area that its mask fills.
    pub fn shape(&self) -> &LazyOutline {
        self.mask.as_deref().unwrap_or(&self.outline)
    }

    /// Transforms the instance. A mirror swaps its left and right keypoints.
    pub fn moved(&self, transform: &Transform, vocabulary: &Vocabulary) -> Self {
        let mirrors = self.keypoints.len() > 1 && transform.mirrors();
        let swaps = mirrors && vocabulary.mirrored_keypoints.len() == self.keypoints.len();
        let keypoint = |index: usize| {
            let twin = if swaps { vocabulary.mirrored_keypoints[index] } else { index };
            let keypoint = self.keypoints.get(twin).filter(|keypoint| keypoint.visibility > 0)?;
            Some(Keypoint { point: transform.apply(keypoint.point)?, ..*keypoint })
        };
        let keypoints =
            (0..self.keypoints.len()).map(|index| keypoint(index).unwrap_or_default()).collect();
        Self {
            outline: self.outline.placed(transform),
            mask: self.mask.as_ref().map(|mask| mask.placed(transform).into()),
            keypoints,
            has_unswapped_keypoints: self.has_unswapped_keypoints ^ (mirrors && !swaps),
            ..*self
        }
    }

    /// Keeps the part of the outline that `clip` leaves, and the keypoints that `shows` accepts. If
    /// nothing is left, the error holds the unclipped instance.
    pub fn cut(
        mut self,
        clip: impl Fn(&Outline) -> Outline,
        shows: impl Fn(Point) -> bool,
    ) -> Result<Self, Self> {
        let left = LazyOutline::from(clip(&self.outline.applied()));
        let area = left.area();
        if area < MIN_AREA {
            // A mask may reach beyond the box that the label file gave it.
            let Some(mask) = &self.mask else { return Err(self) };
            let fitted = Self { outline: LazyOutline::clone(mask), mask: None, ..self.clone() };
            return fitted.cut(clip, shows).map_err(|_| self);
        }
        self.visibility *= (area / self.outline.area()).min(1.0);
        self.outline = left;
        self.mask = self.mask.map(|mask| Box::new(clip(&mask).into()));
        Ok(self.with_keypoints_where(shows))
    }

    /// Whether nothing of the instance would be left in `frames` after the transform. Cheap, and
    /// `false` if in doubt.
    fn misses(&self, transform: &Transform, frames: &[Bounds]) -> bool {
        self.mask.is_none() && self.outline.misses(transform, frames)
    }

    /// Clips the instance to frames that don't overlap each other.
    fn within(self, frames: &[Bounds]) -> Result<Self, Self> {
        let shows = |point| frames.iter().any(|frame| frame.holds(point));
        let bounds @ Bounds { min, max } = self.outline.bounds();
        if self.mask.is_none() && !frames.iter().any(|frame| frame.overlaps(bounds)) {
            return Err(self);
        }
        let is_whole = frames.iter().any(|frame| frame.holds(min) && frame.holds(max));
        if is_whole && self.mask.is_none() && self.outline.area() >= MIN_AREA {
            return Ok(self.with_keypoints_where(shows));
        }
        self.cut(|outline| outline.within(frames), shows)
    }

    fn with_keypoints_where(mut self, shows: impl Fn(Point) -> bool) -> Self {
        for keypoint in self.keypoints.iter_mut().filter(|keypoint| !shows(keypoint.point)) {
            *keypoint = Keypoint::default();
        }
        self
    }
}

impl Annotations {
    /// Whether there are spatial annotations (instances or layers), not just a whole-image class.
    pub fn has_spatial_labels(&self) -> bool {
        !self.instances.is_empty() || !self.layers.is_empty()
    }

    /// Fails if a visible keypoint was mirrored without swapping left and right.
    pub fn check_keypoint_sides(&self) -> Result<()> {
        let is_doubtful = |instance: &Instance| {
            instance.has_unswapped_keypoints
                && instance.keypoints.iter().any(|keypoint| keypoint.visibility > 0)
        };
        if !self.instances.iter().any(is_doubtful) {
            return Ok(());
        }
        let count = self.vocabulary.keypoints.len();
        Err(Error::fatal(format!(
            "the image is mirrored, but no names or `flip_idx` tell which of its {count} keypoints \
             swap left and right; give the reader a `flip_idx` with each keypoint's mirror counterpart, or the \
             identity `flip_idx: {:?}` if none swap",
            Vec::from_iter(0..count)
        )))
    }

    pub fn layer(&self, name: &str) -> Option<&Layer> {
        self.layers.iter().find(|layer| *layer.name == *name)
    }

    /// Whether class numbers and keypoints mean the same in both.
    pub fn shares_vocabulary(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.vocabulary, &other.vocabulary) || self.vocabulary == other.vocabulary
    }

    /// A copy with the vocabulary, origin and flags, but no instances, regions or layers.
    pub fn emptied(&self) -> Self {
        let Self { origin, keeps_losses, has_oriented_boxes, .. } = *self;
        let vocabulary = self.vocabulary.clone();
        Self { vocabulary, origin, keeps_losses, has_oriented_boxes, ..Self::default() }
    }

    /// The annotations of a new image that shows the part `frame` of this one, transformed.
    /// The caller moves the layers, which are pixels.
    pub fn moved(&self, output_from_input: &Transform, frame: Bounds) -> Self {
        let mut moved = self.emptied();
        moved.origin.source_from_output =
            output_from_input.inverse().then(&self.origin.source_from_output);
        moved.instances.reserve(self.instances.len());
        for instance in &self.instances {
            if !self.keeps_losses && instance.misses(output_from_input, &[frame]) {
                continue;
            }
            match instance.moved(output_from_input, &self.vocabulary).within(&[frame]) {
                Ok(instance) => moved.instances.push(instance),
                Err(instance) if self.keeps_losses => moved.lost.push((instance, Loss::Outside)),
                Err(_) => {}
            }
        }
        let region = |region: &Region| Region {
            outline: region.outline.moved(output_from_input).clipped(frame),
            ..*region
        };
        moved.regions = self.regions.iter().map(region).collect();
        moved
    }

    /// Each class's fraction of the labelled area, weighted. All zero if nothing labelled is left.
    pub fn class_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.vocabulary.categories.len()];
        for region in &self.regions {
            if let Some(weight) =
                usize::try_from(region.class).ok().and_then(|class| weights.get_mut(class))
            {
                *weight += f64::from(region.weight) * f64::from(region.outline.area());
            }
        }
        let total: f64 = weights.iter().sum();
        if total > 0.0 {
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
        weights
    }
}

//! A sample's labels as its data set has them, before its image's size is known.

mod fields;
mod mirror_pairs;
mod unicode_names;

pub use fields::{Field, FieldError};
pub use mirror_pairs::{mirror_pairs_by_name, mirror_pairs_from_flip_idx};
use pasteup_ir::error::Error;
use std::path::{Path, PathBuf};
pub use unicode_names::{as_stored, is_stored, nfc_path};

use pasteup_ir::annotation::{Bounds, Instance, Keypoint, Outline, Point, Transform};
use pasteup_ir::error::{Result, fail};
use std::str::FromStr;

/// The size limit of one image's label file, and of a data set's settings file.
pub const MAX_LABEL_FILE_BYTES: usize = 64 << 20;
/// The limit on keypoints, since every object stores all of the vocabulary's.
pub const MAX_KEYPOINTS: usize = 1 << 12;

/// What the positions of [`Labels::instances`] are measured in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    /// Pixels of the upright image, whose height and width the label file may state.
    Pixels(Option<[usize; 2]>),
    /// Fractions of the image's width and height.
    Fractions,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    pub image_id: i64,
    pub units: Units,
    /// The objects, which may reach outside the image. Each has as many keypoints as the
    /// vocabulary.
    pub instances: Vec<Instance>,
}

impl Labels {
    /// The transform from the labels' units to the pixels of an image of this size.
    pub fn to_pixels(&self, height: usize, width: usize) -> Result<Transform> {
        match self.units {
            Units::Fractions => Ok(Transform::scale(width as f64, height as f64)),
            Units::Pixels(Some([rows, columns])) if [rows, columns] != [height, width] => fail!(
                "it is {height}×{width}, but its labels are for {rows}×{columns}; fix the label \
                 file, or if the image is turned, set `adjust_orientation: false`"
            ),
            Units::Pixels(_) => Ok(Transform::default()),
        }
    }
}

/// A number in a text file, which may be in quotes.
pub fn number_in<T: FromStr>(word: &str) -> Option<T> {
    word.trim().trim_matches(['"', '\'']).parse().ok()
}

/// The non-blank lines, trimmed and numbered from 1, with any style of line ending.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// Converts a number to a class label, which may have been written as `1.0`.
pub fn whole_label(number: f64) -> Result<i32> {
    if f64::from(number as i32) != number {
        fail!("the label {number} is not a whole number that fits I32");
    }
    Ok(number as i32)
}

/// Refuses coordinates that are NaN or beyond ±2²⁴, so that geometry sees only finite numbers.
pub fn check_pixels(positions: impl IntoIterator<Item = f32>) -> Result<()> {
    const FURTHEST: f32 = (1 << 24) as f32;
    match positions.into_iter().find(|position| !(-FURTHEST..=FURTHEST).contains(position)) {
        Some(position) => fail!("{position} is not a position in an image; fix it"),
        None => Ok(()),
    }
}

/// Converts triples of x, y and visibility. A model's output has confidences from 0 to 1 in place
/// of the flags 0, 1 and 2, and a keypoint below one half then counts as hidden.
pub fn keypoints(values: &[[f32; 3]]) -> Result<Vec<Keypoint>> {
    let are_confidences = values.iter().any(|&[.., flag]| flag > 0.0 && flag < 1.0);
    let keypoint = |&[x, y, flag]: &[f32; 3]| {
        let visibility = match flag {
            0.0 => return Ok(Keypoint::default()),
            // Ultralytics zeroes the position of a keypoint that it has not found.
            0.0..0.5 if [x, y] == [0.0; 2] => return Ok(Keypoint::default()),
            0.0..0.5 => 1,
            1.0 if !are_confidences => 1,
            0.5..=1.0 | 2.0 => 2,
            _ => fail!("a keypoint's visibility is {flag}; write 0, 1 or 2"),
        };
        check_pixels([x, y])?;
        Ok(Keypoint { point: [x, y], visibility })
    };
    values.iter().map(keypoint).collect()
}

/// An object of class 0 whose box is rotated clockwise about its centre, as CVAT states it.
pub fn rotated_box(bounds: Bounds, degrees: f32) -> Instance {
    let outline = Outline::of_box(bounds);
    if degrees % 180.0 == 0.0 || !degrees.is_finite() {
        return Instance::new(0, outline, false);
    }
    let [x, y] = [0, 1].map(|axis| f64::from(bounds.min[axis]).midpoint(bounds.max[axis].into()));
    let (sin, cos) = libm::sincos(f64::from(degrees).to_radians());
    let turn = Transform([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]]);
    let about_centre = Transform::shift(-x, -y).then(&turn).then(&Transform::shift(x, y));
    Instance::new(0, outline.moved(&about_centre), true)
}

/// An object of class 0 with its own outline. It keeps the `stated` box too if an edge of that is
/// more than `tolerance` from the outline's. A box that misses the outline is a placeholder.
pub fn outlined(own: Outline, stated: Option<Bounds>, tolerance: f32) -> Instance {
    let fitted = Instance::new(0, own, true);
    let bounds @ Bounds { min, max } = fitted.outline.bounds();
    let is_near = |a: Point, b: Point| (0..2).all(|axis| (a[axis] - b[axis]).abs() <= tolerance);
    let fits = |stated: &Bounds| is_near(stated.min, min) && is_near(stated.max, max);
    match stated.filter(|stated| stated.shared_area(bounds) > 0.0 && !fits(stated)) {
        Some(stated) => Instance {
            mask: Some(fitted.outline.into()),
            ..Instance::new(0, Outline::of_box(stated), true)
        },
        None => fitted,
    }
}

/// A mistake that invalidates some samples of a data set, but not the rest.
#[derive(Debug)]
pub struct LabelError {
    pub file: PathBuf,
    /// The error, whose message names the file.
    pub error: Error,
    /// The source of the sample that it invalidates, if the file has the labels of many.
    pub sample: Option<String>,
}

impl LabelError {
    pub fn new(file: PathBuf, error: Error) -> Self {
        Self { file, error, sample: None }
    }

    /// Like `new`, but prefixes the error with the file's name.
    pub fn of(file: &Path, error: Error) -> Self {
        Self::new(file.to_owned(), error.in_file(file))
    }
}

//! A sample's labels as its data set has them, before its picture's size is known.

use crate::annotation::{Instance, Keypoint, Point};
use crate::error::{Result, fail};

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

/// A label file's text, without its byte-order mark.
pub fn text_of(bytes: &[u8]) -> Result<&str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}')),
        Err(_) => fail!("this is not UTF-8 text; save the file as UTF-8"),
    }
}

/// The lines that are not blank, trimmed and numbered from 1, whatever ends them.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// A class, which may have been written as `1.0`.
pub fn whole_label(number: f64) -> Result<i32> {
    if f64::from(number as i32) != number {
        fail!("the label {number} is not a whole number that fits I32");
    }
    Ok(number as i32)
}

/// Refuses what no picture could hold, so that geometry sees only finite numbers.
pub fn check_pixels(positions: impl IntoIterator<Item = f32>) -> Result<()> {
    const FURTHEST: f32 = (1 << 24) as f32;
    match positions.into_iter().find(|position| !(-FURTHEST..=FURTHEST).contains(position)) {
        Some(position) => fail!("{position} is not a position in a picture; mend it"),
        None => Ok(()),
    }
}

/// One that is not placed has no position, whatever the file says.
pub fn keypoint(point: Point, visibility: f32) -> Result<Keypoint> {
    if visibility == 0.0 {
        return Ok(Keypoint::default());
    }
    if visibility != 1.0 && visibility != 2.0 {
        fail!("a keypoint's visibility is {visibility}; write 0, 1 or 2");
    }
    check_pixels(point)?;
    Ok(Keypoint { point, visibility: visibility as u8 })
}

/// Whether each keypoint is its twin's twin.
pub fn are_pairs(twins: &[usize]) -> bool {
    twins.iter().enumerate().all(|(own, &twin)| twins.get(twin) == Some(&own))
}

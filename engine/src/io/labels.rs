//! A sample's labels as its data set has them, before its picture's size is known.

use crate::annotation::{Instance, Keypoint, Point, Transform};
use crate::error::{Error, Result, fail};
use std::borrow::Cow;
use std::str::FromStr;

/// For the labels of one picture, and a data set's settings.
pub const MOST_SHEET_BYTES: usize = 64 << 20;
/// Every object has room for all of them.
pub const MOST_KEYPOINTS: usize = 1 << 12;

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

impl Labels {
    /// What takes the positions to the pixels of the picture, which has this size.
    pub fn to_pixels(&self, height: usize, width: usize) -> Result<Transform> {
        match self.units {
            Units::Shares => Ok(Transform::scale(width as f64, height as f64)),
            Units::Pixels(Some([rows, columns])) if [rows, columns] != [height, width] => fail!(
                "it is {height}×{width}, but its labels are for {rows}×{columns}; mend the label \
                 file, or if the picture is turned, set `adjust_orientation: false`"
            ),
            Units::Pixels(_) => Ok(Transform::default()),
        }
    }
}

/// A label file's text, without its byte-order mark. Windows' tools write UTF-16, always with one.
pub fn text_of(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let from_units = |text: &[u8], unit: fn([u8; 2]) -> u16| {
        let (units, []) = text.as_chunks() else { return None };
        char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<String, _>>().ok()
    };
    let text = match bytes {
        [0xFF, 0xFE, text @ ..] => from_units(text, u16::from_le_bytes).map(Cow::Owned),
        [0xFE, 0xFF, text @ ..] => from_units(text, u16::from_be_bytes).map(Cow::Owned),
        _ => str::from_utf8(bytes).ok().map(|text| text.trim_start_matches('\u{feff}').into()),
    };
    text.ok_or_else(|| Error::failed("this is not UTF-8 text; save the file as UTF-8"))
}

/// A number in a text file, which may be in quotes.
pub fn number_in<T: FromStr>(word: &str) -> Option<T> {
    word.trim().trim_matches(['"', '\'']).parse().ok()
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

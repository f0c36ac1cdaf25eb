//! One image's label file. Positions are fractions of the image's width and height.

use super::kinds::{Dialect, Kind};
use super::settings::{MAX_CLASSES, Pose};
use crate::labels::{keypoints, lines, number_in};
use crate::text::text_of;
use pasteup_ir::annotation::{Bounds, Instance, Keypoint, Outline, Vocabulary, bridges};
use pasteup_ir::error::{Error, Result, fail};

/// How far outside the image a position may be. Labels in pixels are much further out.
pub const SLACK: f32 = 0.25;

pub struct Row {
    line: usize,
    class: f32,
    values: Box<[f32]>,
}

impl Row {
    /// The numbers after the class.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Row>> {
    let parse = |(line, text): (usize, &str)| {
        let mut numbers = text.split_whitespace().map(|word| {
            match number_in(word).filter(|value: &f32| value.is_finite()) {
                Some(number) => Ok(number),
                None => fail!(
                    "line {line}: {word:?} is not a number; put only numbers and spaces in a row, \
                     with points for decimals"
                ),
            }
        });
        let class = numbers.next().transpose()?.unwrap_or_default();
        Ok(Row { line, class, values: numbers.collect::<Result<_>>()? })
    };
    lines(&text_of(bytes)?).map(parse).collect()
}

/// A file's objects.
#[derive(Default)]
pub struct Objects {
    pub instances: Vec<Instance>,
    /// The first error in an object's keypoints. That object gets none.
    pub keypoint_error: Option<Error>,
}

/// Converts a file's rows to objects. If the vocabulary has no categories, any class number is
/// accepted.
pub fn objects(rows: &[Row], dialect: &Dialect, vocabulary: &Vocabulary) -> Result<Objects> {
    let among_bare = rows.iter().any(|row| dialect.is_bare(&row.values));
    let mut objects = Objects::default();
    for Row { line, class: id, values } in rows {
        let about_line = |error: Error| error.about(format_args!("line {line}"));
        let class = class(*id, vocabulary).map_err(about_line)?;
        let kind = dialect.kind(values, among_bare).map_err(about_line)?;
        let outline = outline(&kind, values).map_err(about_line)?;
        let is_outlined = matches!(kind, Kind::Polygon(_));
        let own = match kind {
            Kind::Pose(pose, values) => pose_keypoints(pose, values).map(Some),
            Kind::OtherPose(error) => Err(error),
            Kind::Box | Kind::Polygon(_) => Ok(None),
        };
        let own = own.unwrap_or_else(|error| {
            objects.keypoint_error.get_or_insert_with(|| about_line(error));
            None
        });
        let keypoints =
            own.unwrap_or_else(|| vec![Keypoint::default(); vocabulary.keypoints.len()]);
        objects
            .instances
            .push(Instance { keypoints, ..Instance::new(class, outline, is_outlined) });
    }
    Ok(objects)
}

fn class(id: f32, Vocabulary { categories, .. }: &Vocabulary) -> Result<u32> {
    if id.fract() != 0.0 || !(0.0..MAX_CLASSES as f32).contains(&id) {
        fail!("the class {id} should be a whole number from 0 to {}", MAX_CLASSES - 1);
    }
    match categories.binary_search_by_key(&(id as i64), |category| category.id) {
        Ok(class) => Ok(class as u32),
        Err(_) if categories.is_empty() => Ok(id as u32),
        Err(_) => fail!(
            "the class {id} is not among the data set's {}; fix it, or add it to the names",
            categories.len()
        ),
    }
}

fn outline(kind: &Kind<'_>, values: &[f32]) -> Result<Outline> {
    if let Kind::Polygon(corners) = kind {
        check_fractions(corners.as_flattened())?;
        return Ok(bridges::split_at_bridges(corners.to_vec()));
    }
    centred(values.first_chunk().copied().unwrap_or_default()).map(Outline::of_box)
}

pub fn centred([x, y, width, height]: [f32; 4]) -> Result<Bounds> {
    if width < 0.0 || height < 0.0 {
        fail!("the box has a negative size; write its centre, then its width and height");
    }
    let [min, max] = [-0.5, 0.5].map(|half| [x + half * width, y + half * height]);
    check_fractions([min, max].as_flattened())?;
    Ok(Bounds { min, max })
}

fn pose_keypoints(pose: Pose, values: &[f32]) -> Result<Vec<Keypoint>> {
    let flagged = |values: &[f32]| {
        let (x, y) = (values[0], values[1]);
        // Without a visibility flag, an unlabelled keypoint is written as 0 0, or negative.
        let is_placed = [x, y] != [0.0; 2] && x >= 0.0 && y >= 0.0;
        [x, y, values.get(2).copied().unwrap_or(2.0 * f32::from(is_placed))]
    };
    let keypoints = keypoints(&Vec::from_iter(values.chunks_exact(pose.numbers).map(flagged)))?;
    keypoints.iter().try_for_each(|keypoint| check_fractions(&keypoint.point))?;
    Ok(keypoints)
}

fn check_fractions(fractions: &[f32]) -> Result<()> {
    match fractions.iter().find(|fraction| !(-SLACK..=1.0 + SLACK).contains(*fraction)) {
        Some(fraction) => fail!(
            "it reaches {fraction}, far outside the image; write fractions of the width and height, \
             from 0 to 1"
        ),
        None => Ok(()),
    }
}

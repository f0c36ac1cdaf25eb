//! Classifies a row as a box, a pose or a polygon. Its length alone is ambiguous: a model's output
//! ends in a confidence, a track id or both, and a pose has as many numbers as some polygon. So all
//! rows of a split are considered.

use super::rows::{Row, centred};
use super::settings::Pose;
use pasteup_ir::annotation::Point;
use pasteup_ir::error::{Error, Result, fail};
use std::collections::HashSet;

/// How many rows are looked at to tell poses from polygons by their shape, and how long they may be.
const SAMPLED_ROWS: usize = 32;
const MAX_SAMPLED_NUMBERS: usize = 2048;

/// By default, Ultralytics predicts nothing with a lower confidence.
const MIN_DEFAULT_CONFIDENCE: f32 = 0.25;
/// The chance that an angle, in radians or in turns, looks like such a confidence.
const CHANCE_OF_RANGE: f64 = 0.75;
/// Numbers count as confidences if angles would look like them less often than this.
const MAX_CHANCE: f64 = 1.0 / 40.0;
/// The same bound for numbers that Ultralytics would only write with a lowered threshold.
const MAX_CHANCE_IF_LOW: f64 = 1.0 / 40_000.0;

pub enum Kind<'a> {
    Box,
    /// A pose, with the numbers of its keypoints.
    Pose(Pose, &'a [f32]),
    /// A pose that `kpt_shape` doesn't describe, so that only its box can be read.
    OtherPose(Error),
    Polygon(&'a [Point]),
}

/// What the last two numbers are in the rows that could be polygons.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Corner,
    ConfidenceAndTrack,
    Unclear,
}

/// What a split's settings and rows say about how it was written.
pub struct Dialect {
    pose: Option<Pose>,
    /// How many numbers end each row, if the graph says so.
    extra_columns: Option<usize>,
    ending: Ending,
    has_poses: bool,
    has_bare_polygons: bool,
    /// Whether all long rows have a visibility flag where a pose would.
    are_all_flagged: bool,
    /// Whether the long rows have one length, and most are shaped as no drawn polygons are.
    are_shaped_like_poses: bool,
    /// Whether one number after a box may be its angle.
    may_have_angles: bool,
}

impl Dialect {
    pub fn of<'a>(
        files: impl Iterator<Item = &'a [Row]> + Clone,
        pose: Option<Pose>,
        extra_columns: Option<usize>,
    ) -> Self {
        let rows = files.clone().flatten();
        let all = rows.map(|row| without_last(row.values(), extra_columns.unwrap_or(0)));
        let long = all.clone().filter(|values| values.len() > 6);
        let even = all.clone().filter(|values| values.len() >= 6 && values.len() % 2 == 0);
        // If the split has plain boxes, only rows as short as a tracked box are ambiguous.
        let has_bare_boxes = all.clone().any(|values| values.len() == 4);
        let may_be_tracked = extra_columns.is_none()
            && !(has_bare_boxes && even.clone().any(|values| values.len() > 6))
            && even.clone().all(ends_in_confidence_and_track);
        let ending = if !may_be_tracked {
            Ending::Corner
        } else if !has_bare_boxes && even.clone().any(|values| values.last() > Some(&1.0)) {
            Ending::ConfidenceAndTrack
        } else {
            Ending::Unclear
        };
        let shapes = all.clone().filter(|values| values.len() >= 6);
        let length = shapes.clone().next().map_or(0, <[f32]>::len);
        let extras = if ending == Ending::Corner || length % 2 == 1 { 0 } else { 2 };
        let sampled = shapes.clone().take(SAMPLED_ROWS).map(|values| without_last(values, extras));
        let sampled = Vec::from_iter(sampled);
        Self {
            pose,
            extra_columns,
            ending,
            has_poses: all.clone().any(|values| pose.is_some_and(|own| values.len() == own.len())),
            has_bare_polygons: ending == Ending::Corner && even.clone().next().is_some(),
            are_all_flagged: long.clone().all(|values| flags(values).is_some())
                && long.clone().filter_map(flags).flatten().any(|flag| flag > 0.0),
            are_shaped_like_poses: length <= MAX_SAMPLED_NUMBERS
                && shapes.clone().all(|values| values.len() == length)
                && are_shaped_like_poses(&sampled),
            may_have_angles: extra_columns.is_none() && !has_bare_boxes && may_be_angles(files),
        }
    }

    /// Whether a row has nothing after its geometry. A model gives all rows of a file a confidence.
    pub fn is_bare(&self, values: &[f32]) -> bool {
        values.len() == 4 || self.pose.is_some_and(|pose| values.len() == pose.len())
    }

    /// Classifies a row by the `values` after its class. `among_bare` says whether its file has a
    /// row that [`Self::is_bare`].
    pub fn kind<'a>(&self, values: &'a [f32], among_bare: bool) -> Result<Kind<'a>> {
        let count = values.len() + 1;
        let values = without_last(values, self.extra_columns.unwrap_or(0));
        let guesses = self.extra_columns.is_none();
        let is_extra = |rest: &[f32]| match *rest {
            [] => true,
            [last] => guesses && (is_track(last) || is_confidence(last) && !among_bare),
            [_, _] => guesses && ends_in_confidence_and_track(rest),
            _ => false,
        };
        let is_flagged = flags(values).is_some();
        if let Some(pose) = self.pose
            && let Some((own, rest)) = values.split_at_checked(pose.len())
            && is_extra(rest)
            && !(pose.numbers == 2 && is_flagged && (self.are_all_flagged || !rest.is_empty()))
        {
            return Ok(Kind::Pose(pose, &own[4..]));
        }
        let is_tracked = self.ending == Ending::ConfidenceAndTrack;
        match values {
            [_, _, _, _] => return Ok(Kind::Box),
            [_, _, _, _, _] if self.may_have_angles => fail!(
                "its last number may be the box's angle, which is not read; write a turned box as its \
                 four corners, or if it is a confidence or a track id, set the reader's \
                 `extra_columns` to 1"
            ),
            &[_, _, _, _, last] if is_extra(&[last]) => return Ok(Kind::Box),
            [_, _, _, _, _, _] if is_tracked => return Ok(Kind::Box),
            _ if values.len() < 6 => return Err(wrong_length(count)),
            _ => {}
        }
        // A 2 is a visibility flag, as no coordinate is that large; but the last number may be a
        // track id.
        let has_visible =
            flags(values).is_some_and(|own| own.rev().skip(1).any(|flag| flag == 2.0));
        if is_flagged && (self.pose.is_some() || has_visible) {
            return Ok(Kind::OtherPose(self.other_pose(count, values)));
        }
        let is_odd = values.len() % 2 == 1;
        let may_be_pose =
            starts_with_a_box(values) && (!self.has_poses || has_point_in_box(values));
        if self.pose.is_some() && may_be_pose {
            return Err(self.other_pose(count, values));
        }
        let has_pose_flags = is_flagged && (self.are_all_flagged || is_odd && values.len() > 7);
        if self.pose.is_none() && guesses && (has_pose_flags || self.are_shaped_like_poses) {
            fail!(
                "{}; or if it is a polygon, set the reader's `extra_columns` to {}",
                self.other_pose(count, values),
                usize::from(is_odd)
            );
        }
        let corners = match (values.last(), self.ending) {
            (Some(&last), _) if is_odd => {
                if !is_extra(&[last]) || !is_track(last) && self.has_bare_polygons {
                    return Err(wrong_length(count));
                }
                without_last(values, 1)
            }
            (_, Ending::ConfidenceAndTrack) => without_last(values, 2),
            // Eight numbers are an oriented box, as a model hardly ever draws a triangle.
            (_, Ending::Unclear)
                if values.len() > 8 || values.len() == 6 && starts_with_a_box(values) =>
            {
                fail!(
                    "its last two numbers may be a corner, or a confidence and a track id; set the \
                     reader's `extra_columns` to 0 for a corner, or else to 2"
                )
            }
            _ => values,
        };
        Ok(Kind::Polygon(corners.as_chunks().0))
    }

    fn other_pose(&self, count: usize, values: &[f32]) -> Error {
        let likely = flags(values).map(|flags| format!(", such as [{}, 3]", flags.count()));
        let likely = likely.unwrap_or_default();
        Error::failed(match self.pose {
            Some(pose @ Pose { count: keypoints, numbers }) if pose.len() != values.len() => {
                format!(
                    "it has {count} numbers, but `kpt_shape` [{keypoints}, {numbers}] asks for {}; \
                     fix the row, or give data.yaml another `kpt_shape`{likely}",
                    pose.len() + 1
                )
            }
            _ => format!(
                "its {count} numbers look like a box and keypoints; give the data set a data.yaml \
                 with their `kpt_shape`{likely}"
            ),
        })
    }
}

fn wrong_length(count: usize) -> Error {
    Error::failed(format!(
        "it has {count} numbers; write a class, then a box's centre and size, or a polygon's \
         corners, or a box and the keypoints that `kpt_shape` in data.yaml states. If all rows end \
         in other numbers, count those in the reader's `extra_columns`"
    ))
}

fn without_last(values: &[f32], count: usize) -> &[f32] {
    &values[..values.len().saturating_sub(count)]
}

fn is_confidence(number: f32) -> bool {
    (0.0..=1.0).contains(&number)
}

fn is_track(number: f32) -> bool {
    number >= 0.0 && number.fract() == 0.0
}

/// Ultralytics counts tracks from 1. `0 1` and `1 1` are corners of the image.
fn ends_in_confidence_and_track(values: &[f32]) -> bool {
    let &[.., confidence, track] = values else { return false };
    let is_corner = track == 1.0 && confidence.fract() == 0.0;
    is_confidence(confidence) && is_track(track) && track >= 1.0 && !is_corner
}

/// Whether the single numbers after boxes may be angles: they look neither like a model's
/// confidences, which descend in each file, nor like track ids, which don't repeat there.
fn may_be_angles<'a>(files: impl Iterator<Item = &'a [Row]>) -> bool {
    let last = |row: &Row| row.values().get(4).copied().filter(|_| row.values().len() == 5);
    let files = Vec::from_iter(files.map(|rows| Vec::from_iter(rows.iter().filter_map(last))));
    let all = || files.iter().flatten().copied();
    // The chance that a file's n distinct values descend is 1 / n!.
    let chance_of_order = |own: &Vec<f32>| {
        let distinct = own.chunk_by(|a, b| a == b).count();
        (1..=distinct).map(|rank| 1.0 / rank as f64).product::<f64>()
    };
    let chance: f64 = files.iter().map(chance_of_order).product();
    let distinct = HashSet::<u32>::from_iter(all().map(f32::to_bits));
    let is_convincing = match all().all(|number| number >= MIN_DEFAULT_CONFIDENCE) {
        true => distinct.iter().fold(chance, |chance, _| chance * CHANCE_OF_RANGE) < MAX_CHANCE,
        false => chance < MAX_CHANCE_IF_LOW,
    };
    let are_confidences = is_convincing
        && all().all(|number| number > 0.0 && number <= 1.0)
        && files.iter().all(|own| own.is_sorted_by(|a, b| a >= b));
    let are_distinct = |own: &Vec<f32>| {
        HashSet::<u32>::from_iter(own.iter().map(|id| *id as u32)).len() == own.len()
    };
    // Angles in whole degrees can be distinct too, so ids must peak below 10 or above 360.
    let highest = all().fold(0.0, f32::max);
    let are_tracks =
        all().all(is_track) && files.iter().all(are_distinct) && !(10.0..=360.0).contains(&highest);
    !are_confidences && !are_tracks && all().any(|number| number != 0.0)
}

/// Whether enough rows look like poses. Small polygons may pass for a box around points too, but
/// then hardly any is implausible as a polygon.
fn are_shaped_like_poses(rows: &[&[f32]]) -> bool {
    let boxed = rows.iter().filter(|values| is_box_around_points(values)).count();
    let odd = rows.iter().filter(|values| is_implausible_polygon(values)).count();
    2 * odd > rows.len() || 4 * odd >= rows.len() && 4 * boxed > 3 * rows.len()
}

/// Whether a row is implausible as a polygon: a pose read as one crosses itself, or has its box's
/// size as an outlying corner.
fn is_implausible_polygon(values: &[f32]) -> bool {
    let [_, size, points @ ..] = values.as_chunks().0 else { return false };
    if is_box_around_points(values) {
        !is_in_box(values, *size) || points.iter().all(is_missing) || crosses_itself(values)
    } else {
        points.len() > 2 && starts_with_a_box(values) && crosses_itself(values)
    }
}

fn is_box_around_points(values: &[f32]) -> bool {
    let [centre, size, points @ ..] = values.as_chunks().0 else { return false };
    let is_in_image = |axis: usize| (centre[axis] - 0.5).abs() + size[axis] / 2.0 <= 0.501;
    !points.is_empty()
        && starts_with_a_box(values)
        && (0..2).all(is_in_image)
        && points.iter().all(|point| is_in_box(values, *point) || is_missing(point))
}

fn is_in_box(values: &[f32], [x, y]: Point) -> bool {
    let &[cx, cy, width, height, ..] = values else { return false };
    2.0 * (x - cx).abs() <= width && 2.0 * (y - cy).abs() <= height
}

fn is_missing(&[x, y]: &Point) -> bool {
    x <= 0.0 && y <= 0.0
}

fn starts_with_a_box(values: &[f32]) -> bool {
    values.first_chunk().is_some_and(|&own| centred(own).is_ok_and(|bounds| bounds.area() > 0.0))
}

/// Whether the point after the box is where a first keypoint could be: near the box, or missing.
fn has_point_in_box(values: &[f32]) -> bool {
    let &[cx, cy, width, height, x, y, ..] = values else { return false };
    (x - cx).abs() <= width && (y - cy).abs() <= height || is_missing(&[x, y])
}

/// The visibility flags of a row that can be a box followed by x, y and a flag for each keypoint.
fn flags(values: &[f32]) -> Option<impl DoubleEndedIterator<Item = f32>> {
    let (keypoints @ [_, ..], []) = values.get(4..)?.as_chunks::<3>() else { return None };
    let flags = keypoints.iter().map(|&[.., flag]| flag);
    let are_flags = flags.clone().all(|flag| [0.0, 1.0, 2.0].contains(&flag));
    (are_flags && starts_with_a_box(values)).then_some(flags)
}

/// Whether two edges of the polygon cross. Those that only touch, as bridges do, don't count.
fn crosses_itself(values: &[f32]) -> bool {
    let corners: &[Point] = values.as_chunks().0;
    let edge = |at: usize| [corners[at], corners[(at + 1) % corners.len()]];
    let parts = |[a, b]: [Point; 2], ends: [Point; 2]| {
        let [first, second] =
            ends.map(|[x, y]| (b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]));
        first * second < 0.0
    };
    let cross = |one, other| parts(edge(one), edge(other)) && parts(edge(other), edge(one));
    (0..corners.len()).any(|one| (0..one).any(|other| cross(one, other)))
}

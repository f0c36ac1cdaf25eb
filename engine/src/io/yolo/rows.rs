//! One picture's label file. Positions are shares of the picture's width and height.

use super::settings::{MOST_CLASSES, Pose};
use crate::annotation::{Bounds, Category, Instance, Keypoint, Outline};
use crate::error::{Error, Result, fail};
use crate::io::bridges;
use crate::io::labels::{keypoint, lines, number_in, text_of};

/// How far outside the picture a position may be. Labels in pixels are much further out.
const SLACK: f32 = 0.25;

/// Without `categories`, any class is taken as it stands.
pub fn parse(bytes: &[u8], categories: &[Category], pose: Option<Pose>) -> Result<Vec<Instance>> {
    let parse = |(number, line): (usize, &str)| {
        row(line, categories, pose).map_err(|error| error.about(format_args!("line {number}")))
    };
    lines(&text_of(bytes)?).map(parse).collect()
}

fn row(line: &str, categories: &[Category], pose: Option<Pose>) -> Result<Instance> {
    let number = |word: &str| {
        let number = number_in(word).filter(|value: &f32| value.is_finite());
        number.ok_or_else(|| {
            Error::failed(format!("{word:?} is not a number; put only numbers and spaces in a row"))
        })
    };
    let numbers = line.split_whitespace().map(number).collect::<Result<Vec<f32>>>()?;
    let Some((&id, values)) = numbers.split_first() else { fail!("the row is empty") };
    let class = class(id, categories)?;
    let mut keypoints = vec![Keypoint::default(); pose.map_or(0, |pose| pose.count)];
    let (outline, is_outlined) = match (values, pose) {
        (&[x, y, width, height], _) => (centred([x, y, width, height])?, false),
        (&[x, y, width, height, ref rest @ ..], Some(Pose { count, numbers }))
            if rest.len() == count * numbers =>
        {
            keypoints = rest.chunks(numbers).map(landmark).collect::<Result<_>>()?;
            (centred([x, y, width, height])?, false)
        }
        _ if values.len() >= 6 && values.len() % 2 == 0 => {
            check_shares(values)?;
            (bridges::parted(values.as_chunks().0.to_vec()), true)
        }
        _ => fail!(
            "it has {} numbers; write a class, then a box's centre and size, or a polygon's \
             corners, or a box and the keypoints that `kpt_shape` in data.yaml states",
            numbers.len()
        ),
    };
    Ok(Instance { keypoints, ..Instance::new(class, outline, is_outlined) })
}

fn class(id: f32, categories: &[Category]) -> Result<u32> {
    if id.fract() != 0.0 || !(0.0..MOST_CLASSES as f32).contains(&id) {
        fail!("the class {id} should be a whole number from 0 to {}", MOST_CLASSES - 1);
    }
    match categories.binary_search_by_key(&(id as i64), |category| category.id) {
        Ok(class) => Ok(class as u32),
        Err(_) if categories.is_empty() => Ok(id as u32),
        Err(_) => fail!(
            "the class {id} is not among the data set's {}; mend it, or add it to the names",
            categories.len()
        ),
    }
}

fn centred([x, y, width, height]: [f32; 4]) -> Result<Outline> {
    if width < 0.0 || height < 0.0 {
        fail!("the box has a negative size; write its centre, then its width and height");
    }
    let [min, max] = [-0.5, 0.5].map(|half| [x + half * width, y + half * height]);
    check_shares([min, max].as_flattened())?;
    Ok(Outline::of_box(Bounds { min, max }))
}

fn landmark(values: &[f32]) -> Result<Keypoint> {
    let point = [values[0], values[1]];
    // Without a flag, one that is not placed is written as 0 0 or below.
    let is_placed = point != [0.0; 2] && point.iter().all(|&share| share >= 0.0);
    let keypoint = keypoint(point, values.get(2).copied().unwrap_or(2.0 * f32::from(is_placed)))?;
    check_shares(&keypoint.point)?;
    Ok(keypoint)
}

fn check_shares(shares: &[f32]) -> Result<()> {
    match shares.iter().find(|share| !(-SLACK..=1.0 + SLACK).contains(*share)) {
        Some(share) => fail!(
            "it reaches {share}, far outside the picture; write shares of the width and height, \
             from 0 to 1"
        ),
        None => Ok(()),
    }
}

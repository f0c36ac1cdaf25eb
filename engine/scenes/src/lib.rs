//! The `builtin:scenes` data set: small illustrated scenes with exact annotations.
//!
//! A scene is a setting painted under one light, with figures on top. Each figure is traced into a
//! polygon and then painted through that polygon, so its outline and its pixels cannot disagree.
//! Transcendental maths goes through `libm`, so that every platform renders the same bytes.

mod canvas;
mod colour;
mod contour;
mod figure;
mod geometry;
mod layout;
mod light;
mod noise;
mod random;
mod raster;
mod settings;
mod shadow;
mod shapes;
mod sheet;
#[cfg(test)]
mod tests;
mod things;

use canvas::Canvas;
use figure::Figure;
use light::Light;
use random::Random;
use settings::{Background, Stage};
use things::Thing;

/// How many scenes there are. Larger indices wrap round.
pub const COUNT: usize = 256;

/// Class names, in sorted order.
pub const CLASSES: [&str; 8] =
    ["balloon", "bird", "butterfly", "fish", "flower", "house", "mushroom", "sailboat"];

/// Keypoint names. `left` is on the image's left whichever way an object faces, so a mirror swaps
/// it with `right`.
pub const KEYPOINTS: [&str; 5] = ["centre", "top", "bottom", "left", "right"];

/// An image and what is in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
    /// Interleaved, row by row from the top.
    pub rgb: Vec<u8>,
    /// Back to front. The main object is the largest.
    pub objects: Vec<Object>,
}

/// A [`Scene`] without its pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Sketch {
    pub width: usize,
    pub height: usize,
    /// In pixels from the top.
    pub horizon: f32,
    pub objects: Vec<Object>,
}

/// One object, wholly inside its image. Pixel (0, 0) covers (0, 0)..(1, 1).
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// An index into [`CLASSES`].
    pub class: usize,
    /// The silhouette as a simple closed polygon, including what later objects cover.
    pub outline: Vec<[f32; 2]>,
    /// Landmarks inside the outline, in the order of [`KEYPOINTS`].
    pub keypoints: [[f32; 2]; KEYPOINTS.len()],
}

/// The class of a scene's main object, without rendering it.
pub fn class_of(index: usize) -> usize {
    index % CLASSES.len()
}

/// Renders one scene. The same index always gives the same scene.
pub fn render(index: usize) -> Scene {
    let (mut canvas, figures) = compose(index);
    for figure in &figures {
        figure.paint_on(&mut canvas);
    }
    Scene {
        width: canvas.width,
        height: canvas.height,
        rgb: canvas.to_bytes(),
        objects: figures.iter().map(Figure::annotation).collect(),
    }
}

/// A scene's objects, for a fraction of the cost of rendering it.
pub fn sketch(index: usize) -> Sketch {
    let (canvas, _, stage, figures) = set_stage(index, Canvas::unpainted);
    Sketch {
        width: canvas.width,
        height: canvas.height,
        horizon: stage.horizon,
        objects: figures.iter().map(Figure::annotation).collect(),
    }
}

/// The finished background, shadows included, and the figures still to be painted on it.
fn compose(index: usize) -> (Canvas, Vec<Figure>) {
    let (mut canvas, light, _, figures) = set_stage(index, Canvas::new);
    for figure in &figures {
        shadow::cast(&mut canvas, figure, &light);
    }
    (canvas, figures)
}

fn set_stage(
    index: usize,
    canvas: fn(usize, usize) -> Canvas,
) -> (Canvas, Light, Stage, Vec<Figure>) {
    let index = index % COUNT;
    let mut random = Random::new(index as u64);
    let main = Thing::ALL[class_of(index)];
    let (width, height) = layout::image_size(&mut random);
    let mut canvas = canvas(width, height);

    // Cycling through the settings and times of day shows every class in all of them.
    let turn = index / CLASSES.len();
    let setting = Background::suiting(main, turn + class_of(index));
    let light = setting.light(turn + 2 * class_of(index), &mut random);
    let stage = setting.paint(&mut canvas, &light, main, &mut random);

    let figures: Vec<Figure> = layout::arrange(main, &stage, &mut random)
        .into_iter()
        .map(|placement| Figure::draw(placement, &light, &mut random))
        .collect();
    (canvas, light, stage, figures)
}

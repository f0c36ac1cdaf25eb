//! The heat map of where pastes land over many samples.

use super::bitmaps::Bitmap;
use super::color::Color;
use super::geometry::{Frame, Point};
use super::shape::{BitmapId, Drawing, Pen, WHOLE};
use super::stage;
use pasteup_runtime::preview::PasteCoverage;

/// The most samples of an epoch that the heat map is computed from.
pub const SAMPLES: usize = 256;

/// The top of the scale, in pastes.
fn hottest(paste_coverage: &PasteCoverage) -> f32 {
    paste_coverage.depth.iter().fold(1.0, |most, &depth| depth.max(most))
}

pub fn sheet(paste_coverage: &PasteCoverage) -> (BitmapId, Bitmap) {
    let top = hottest(paste_coverage);
    let pixels = paste_coverage.depth.iter().map(|depth| Color::of_heat(depth / top).0).collect();
    (BitmapId::Heat, Bitmap { size: [PasteCoverage::SIDE; 2], pixels })
}

/// Draws the heat map where a stage in `frame` would have its canvas, with the colour bar under it.
pub fn draw(drawing: &mut Drawing, paste_coverage: &PasteCoverage, frame: Frame) {
    let canvas = stage::canvas(paste_coverage.size, frame).frame;
    drawing.clip(frame);
    drawing.image(BitmapId::Heat, WHOLE, canvas);
    drawing.border(canvas.grown(0.5), Pen::solid(1.0, Color::FAINT));
    let ([middle, bottom], steps) = (canvas.at(0.5, 1.0), 30);
    let (left, y) = (middle - 110.0, bottom + 18.0);
    for step in 0..steps {
        let frame = Frame::new(left + step as f32 * 3.0, y - 4.0, 4.0, 8.0);
        drawing.fill(frame, Color::of_heat(step as f32 / (steps - 1) as f32));
    }
    drawing.text([left - 13.0, y], "0", 11.5, Color::MUTED, 12.0);
    let top = format!("{:.1} pastes, on average", hottest(paste_coverage));
    drawing.text([left + 98.0, y], &top, 11.5, Color::MUTED, 240.0);
}

/// The mean number of pastes at a point of the map that [`draw`] puts in `frame`.
pub fn depth_at(
    paste_coverage: &PasteCoverage,
    frame: Frame,
    point @ [x, y]: Point,
) -> Option<f32> {
    let canvas =
        Some(stage::canvas(paste_coverage.size, frame).frame).filter(|map| map.holds(point))?;
    let fractions = [(y - canvas.y) / canvas.height, (x - canvas.x) / canvas.width];
    let [row, column] = fractions.map(|fraction| (fraction * PasteCoverage::SIDE as f32) as usize);
    paste_coverage.depth.chunks(PasteCoverage::SIDE).nth(row)?.get(column).copied()
}

//! An object painted on a layer of its own, then cut out along its outline.

use super::canvas::Canvas;
use super::colour::{BLACK, Colour, hex};
use super::geometry::{Point, pt};
use super::layout::Placement;
use super::light::Light;
use super::random::Random;
use super::sheet::{Landmarks, Layer};
use super::{Object, contour};

/// Fills any gap that an object's parts enclose, since one polygon can have no hole.
const CREVICE: Colour = hex(0x4a3f48);

pub struct Figure {
    pub placement: Placement,
    pub outline: Vec<Point>,
    keypoints: Landmarks,
    sheet: Layer,
    /// Where the sheet's first pixel lies in the image.
    corner: Point,
    light: Light,
}

impl Figure {
    pub fn draw(placement: Placement, light: &Light, random: &mut Random) -> Self {
        let bounds = placement.bounds();
        let corner = pt(bounds.min.x.floor(), bounds.min.y.floor());
        let size = bounds.max - corner;
        let (width, height) = (size.x as usize + 1, size.y as usize + 1);
        let mut pose = placement.pose;
        pose.origin = pose.origin - corner;
        let paint = vec![(BLACK, 0.0); width * height];
        let mut sheet = Layer { lamp: light.lamp(&pose), pose, width, height, paint };

        let landmarks = placement.thing.draw(&mut sheet, random);
        let centre = pose.to_image(landmarks[0]);
        let inside = (centre.x as i32, centre.y as i32);
        let outline = contour::trace(|pixel| sheet.at(pixel).1, inside, width as i32);
        let outline = outline.into_iter().map(|p| p + corner).collect();

        let mut keypoints = landmarks.map(|p| placement.pose.to_image(p));
        if pose.is_mirrored() {
            let [.., left, right] = &mut keypoints;
            std::mem::swap(left, right);
        }
        Self { placement, outline, keypoints, sheet, corner, light: *light }
    }

    /// Premultiplied colour and coverage at a point of the image.
    #[inline]
    pub fn sample(&self, p: Point) -> (Colour, f32) {
        self.sheet.at(((p.x - self.corner.x) as i32, (p.y - self.corner.y) as i32))
    }

    pub fn paint_on(&self, canvas: &mut Canvas) {
        let towards_sun = pt(self.light.side(), -1.0) * self.placement.pose.scale().max(0.7);
        canvas.fill(&self.outline, |p| {
            let (colour, alpha) = self.sample(p);
            let colour = (colour + CREVICE * 1e-3) * (1.0 / (alpha + 1e-3));
            let sheltered = self.sample(p + towards_sun).1 + self.sample(p + towards_sun * 2.0).1;
            let rim = self.light.glow * (0.12 * (2.0 - sheltered));
            colour.screen(rim).mix(self.light.haze, self.placement.distance)
        });
    }

    pub fn annotation(&self) -> Object {
        Object {
            class: self.placement.thing as usize,
            outline: self.outline.iter().map(|p| [p.x, p.y]).collect(),
            keypoints: self.keypoints.map(|p| [p.x, p.y]),
        }
    }
}

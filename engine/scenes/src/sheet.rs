//! The transparent layer that one object is painted on.

use super::KEYPOINTS;
use super::canvas::pixel_centre;
use super::colour::{BLACK, Colour};
use super::geometry::{Point, Pose};
use super::light::Lamp;
use super::raster::scan;

/// An object's keypoints, in the order of [`KEYPOINTS`].
pub type Landmarks = [Point; KEYPOINTS.len()];

/// A transparent layer that takes shapes and shaders in the object's own frame.
pub struct Layer {
    pub lamp: Lamp,
    pub pose: Pose,
    pub width: usize,
    pub height: usize,
    /// Premultiplied colour, and coverage.
    pub paint: Vec<(Colour, f32)>,
}

impl Layer {
    /// The size of a pixel in the object's frame.
    pub fn pixel(&self) -> f32 {
        1.0 / self.pose.scale()
    }

    /// `width`, raised if needed so that a thin part stays connected to the silhouette.
    pub fn sturdy(&self, width: f32) -> f32 {
        width.max(1.6 * self.pixel())
    }

    /// Adds a part to the silhouette.
    pub fn fill(&mut self, shape: &[Point], shader: impl Fn(Point) -> Colour) {
        scan(&self.pose.place(shape), self.width, self.height, |x, y, coverage| {
            let (colour, alpha) = &mut self.paint[y * self.width + x];
            *colour = colour.mix(shader(self.pose.to_local(pixel_centre(x, y))), coverage);
            *alpha += (1.0 - *alpha) * coverage;
        });
    }

    /// Adds a part that casts a shadow on the parts beneath it, `lift` away.
    pub fn raise(&mut self, shape: &[Point], lift: f32, shader: impl Fn(Point) -> Colour) {
        let offset = self.lamp.direction * -lift;
        self.shade(&shape.iter().map(|&p| p + offset).collect::<Vec<_>>(), 0.3);
        self.fill(shape, shader);
    }

    /// Darkens what is already there.
    pub fn shade(&mut self, shape: &[Point], strength: f32) {
        scan(&self.pose.place(shape), self.width, self.height, |x, y, coverage| {
            let (colour, _) = &mut self.paint[y * self.width + x];
            *colour = colour.mix(*colour * Colour(0.5, 0.42, 0.56), coverage * strength);
        });
    }

    /// Paints on what is already there, leaving the silhouette alone.
    pub fn mark(&mut self, shape: &[Point], opacity: f32, shader: impl Fn(Point) -> Colour) {
        scan(&self.pose.place(shape), self.width, self.height, |x, y, coverage| {
            let (colour, alpha) = &mut self.paint[y * self.width + x];
            let mark = shader(self.pose.to_local(pixel_centre(x, y)));
            *colour = colour.mix(mark * *alpha, coverage * opacity);
        });
    }

    pub fn at(&self, (x, y): (i32, i32)) -> (Colour, f32) {
        let (x, y) = (x as usize, y as usize);
        if x < self.width && y < self.height {
            self.paint[y * self.width + x]
        } else {
            (BLACK, 0.0)
        }
    }
}

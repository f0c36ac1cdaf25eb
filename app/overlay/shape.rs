//! The drawing primitives that each renderer (egui, PNG and SVG) implements.

use super::color::Color;
use super::font;
use super::geometry::{Frame, Point};
use pasteup_ir::annotation::Outline;
use std::f32::consts::{FRAC_PI_2, TAU};

/// The lengths of a dash and of the gap after it.
pub const DASH: [f32; 2] = [4.0, 3.0];
pub const WHOLE: Frame = Frame::new(0.0, 0.0, 1.0, 1.0);

/// Identifies a bitmap, which the renderer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum BitmapId {
    Output,
    Segmentation,
    Source(usize),
    Heat,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Confines the shapes after it, up to the next `Clip`.
    Clip(Frame),
    /// Draws `part` of a bitmap, given in fractions of its size, into `frame`.
    Image {
        sheet: BitmapId,
        part: Frame,
        frame: Frame,
    },
    /// A convex polygon, clockwise.
    Convex {
        points: Vec<Point>,
        color: Color,
    },
    /// Arbitrary polygons, filled by the non-zero winding rule.
    Area {
        outline: Outline,
        color: Color,
    },
    Line {
        points: Vec<Point>,
        is_closed: bool,
        pen: Pen,
    },
    /// One line of text. `at` is the middle of its left edge.
    Text {
        at: Point,
        text: String,
        size: f32,
        color: Color,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pen {
    pub width: f32,
    pub color: Color,
    pub is_dashed: bool,
}

impl Pen {
    pub fn solid(width: f32, color: Color) -> Self {
        Self { width, color, is_dashed: false }
    }

    pub fn dashed(width: f32, color: Color) -> Self {
        Self { width, color, is_dashed: true }
    }
}

/// Shapes from back to front.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawing(pub Vec<Shape>);

impl Drawing {
    pub fn clip(&mut self, frame: Frame) {
        self.0.push(Shape::Clip(frame));
    }

    pub fn image(&mut self, sheet: BitmapId, part: Frame, frame: Frame) {
        self.0.push(Shape::Image { sheet, part, frame });
    }

    pub fn fill(&mut self, frame: Frame, color: Color) {
        self.0.push(Shape::Convex { points: frame.corners(), color });
    }

    /// Fills rectangles as one shape, so that no seam shows between neighbours.
    pub fn area(&mut self, frames: impl Iterator<Item = Frame>, color: Color) {
        let outline = Outline { rings: frames.map(Frame::corners).collect() };
        self.0.push(Shape::Area { outline, color });
    }

    pub fn rounded(&mut self, frame: Frame, radius: f32, color: Color) {
        let corner = |(quarter, [x, y]): (usize, Point)| {
            (0..4).map(move |step| {
                let (sin, cos) = ((quarter as f32 + 2.0 + step as f32 / 3.0) * FRAC_PI_2).sin_cos();
                [x + radius * cos, y + radius * sin]
            })
        };
        let points = frame.grown(-radius).corners().into_iter().enumerate().flat_map(corner);
        self.0.push(Shape::Convex { points: points.collect(), color });
    }

    pub fn dot(&mut self, [x, y]: Point, radius: f32, color: Color) {
        let turns = (0..12).map(|step| (step as f32 / 12.0 * TAU).sin_cos());
        let points = turns.map(|(sin, cos)| [x + radius * cos, y + radius * sin]).collect();
        self.0.push(Shape::Convex { points, color });
    }

    pub fn line(&mut self, from: Point, to: Point, pen: Pen) {
        self.0.push(Shape::Line { points: vec![from, to], is_closed: false, pen });
    }

    pub fn border(&mut self, frame: Frame, pen: Pen) {
        self.0.push(Shape::Line { points: frame.corners(), is_closed: true, pen });
    }

    /// Hatches a rectangle with diagonal lines, which align across neighbouring rectangles.
    pub fn hatch(&mut self, frame: Frame, pen: Pen) {
        const PITCH: f32 = 9.0;
        let [first, last] = [frame.x + frame.y, frame.right() + frame.bottom()].map(|n| n / PITCH);
        for sum in (first.ceil() as i32..=last as i32).map(|step| step as f32 * PITCH) {
            let (left, right) =
                (frame.x.max(sum - frame.bottom()), frame.right().min(sum - frame.y));
            if left < right {
                self.line([left, sum - left], [right, sum - right], pen);
            }
        }
    }

    /// Draws text, cut to the width `room`. Returns its drawn width.
    pub fn text(&mut self, at: Point, text: &str, size: f32, color: Color, room: f32) -> f32 {
        let text = font::fitted(text, size, room);
        let width = font::width(&text, size);
        self.0.push(Shape::Text { at, text, size, color });
        width
    }

    /// The rectangle that [`Self::chip`] needs for a text.
    pub fn chip_frame([x, y]: Point, text: &str, size: f32) -> Frame {
        let height = size + 4.0;
        Frame::new(x, y, (font::width(text, size) + 7.0).max(height), height)
    }

    /// Draws text on a small rounded background.
    pub fn chip(&mut self, frame: Frame, text: &str, plate: Color, ink: Color) {
        let size = frame.height - 4.0;
        let text = font::fitted(text, size, frame.width - 6.0);
        let [x, y] = frame.at(0.5, 0.5);
        self.rounded(frame, 3.0, plate);
        let at = [x - font::width(&text, size) / 2.0, y];
        self.0.push(Shape::Text { at, text, size, color: ink });
    }

    /// Draws a paste's number, which counts from 0 like the rows of its arguments.
    pub fn badge(&mut self, corner: Point, paste: usize, size: f32, color: Color) -> Frame {
        let number = paste.to_string();
        let frame = Self::chip_frame(corner, &number, size);
        self.chip(frame, &number, color, Color::BACKDROP);
        frame
    }
}

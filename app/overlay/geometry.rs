//! Rectangles, and the transform from an image's pixels to the figure.

use pasteup_ir::annotation::Bounds;
pub use pasteup_ir::annotation::Point;
use pasteup_ir::primitive::Rect;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Frame {
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }

    /// A rectangle from the engine's `[y, x]` corner and `[height, width]` size.
    pub fn of_pairs(corner: [i64; 2], size: [i64; 2]) -> Self {
        Self::new(corner[1] as f32, corner[0] as f32, size[1].max(0) as f32, size[0].max(0) as f32)
    }

    pub fn around([x, y]: Point, reach: f32) -> Self {
        Self::new(x - reach, y - reach, 2.0 * reach, 2.0 * reach)
    }

    pub fn right(self) -> f32 {
        self.x + self.width
    }

    pub fn bottom(self) -> f32 {
        self.y + self.height
    }

    /// The point at these fractions of the width and the height.
    pub fn at(self, across: f32, down: f32) -> Point {
        [self.x + across * self.width, self.y + down * self.height]
    }

    pub fn corners(self) -> Vec<Point> {
        vec![self.at(0.0, 0.0), self.at(1.0, 0.0), self.at(1.0, 1.0), self.at(0.0, 1.0)]
    }

    pub fn holds(self, [x, y]: Point) -> bool {
        (self.x..self.right()).contains(&x) && (self.y..self.bottom()).contains(&y)
    }

    #[must_use]
    pub fn grown(self, by: f32) -> Self {
        let [width, height] = [self.width, self.height].map(|side| (side + 2.0 * by).max(0.0));
        Self::new(self.x - by, self.y - by, width, height)
    }

    pub fn within(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        (x < right && y < bottom).then(|| Self::new(x, y, right - x, bottom - y))
    }
}

impl From<Rect> for Frame {
    fn from(Rect { y, x, height, width }: Rect) -> Self {
        Self::new(x as f32, y as f32, width as f32, height as f32)
    }
}

impl From<Bounds> for Frame {
    fn from(bounds: Bounds) -> Self {
        Self::new(bounds.min[0], bounds.min[1], bounds.width(), bounds.height())
    }
}

impl From<Frame> for Bounds {
    fn from(frame: Frame) -> Self {
        Self { min: frame.at(0.0, 0.0), max: frame.at(1.0, 1.0) }
    }
}

/// Where an image lies in the figure.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub frame: Frame,
    /// Figure units per image pixel.
    pub scale: f32,
}

impl Placement {
    /// Fits an image of `[height, width]` into `room`, centred.
    pub fn fitting(size: [i64; 2], room: Frame) -> Self {
        let [height, width] = size.map(|side| side.max(1) as f32);
        let scale = (room.width.max(1.0) / width).min(room.height.max(1.0) / height);
        let ([x, y], width, height) = (room.at(0.5, 0.5), width * scale, height * scale);
        let frame =
            Frame::new((x - width / 2.0).round(), (y - height / 2.0).round(), width, height);
        Self { frame, scale }
    }

    pub fn point(&self, [x, y]: Point) -> Point {
        [self.frame.x + x * self.scale, self.frame.y + y * self.scale]
    }

    pub fn place(&self, pixels: impl Into<Frame>) -> Frame {
        let pixels = pixels.into();
        let [x, y] = self.point([pixels.x, pixels.y]);
        Frame::new(x, y, pixels.width * self.scale, pixels.height * self.scale)
    }

    /// The pixel under a point of the figure, as `[y, x]`. It may lie outside the image.
    pub fn pixel(&self, [x, y]: Point) -> [i64; 2] {
        [y - self.frame.y, x - self.frame.x].map(|offset| (offset / self.scale).floor() as i64)
    }
}

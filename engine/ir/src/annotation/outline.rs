//! Areas of the plane, as polygons.

use super::Transform;
use super::clip::keep_side;
use crate::primitive::Rect;
use i_overlay::core::{fill_rule::FillRule, overlay_rule::OverlayRule};
use i_overlay::float::single::SingleFloatOverlay;
use serde::{Deserialize, Serialize};

/// `[x, y]`.
pub type Point = [f32; 2];

/// A box from its top left corner to its bottom right one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    /// A whole image.
    pub fn of_size(height: usize, width: usize) -> Self {
        Self { min: [0.0; 2], max: [width as f32, height as f32] }
    }

    /// The bounding box of the points, or all zero if there are none.
    pub fn of_points<'a>(points: impl IntoIterator<Item = &'a Point>) -> Self {
        let mut points = points.into_iter();
        let first = points.next().copied().unwrap_or_default();
        points.fold(Self { min: first, max: first }, |Self { min, max }, &[x, y]| Self {
            min: [min[0].min(x), min[1].min(y)],
            max: [max[0].max(x), max[1].max(y)],
        })
    }

    pub fn width(self) -> f32 {
        self.max[0] - self.min[0]
    }

    pub fn height(self) -> f32 {
        self.max[1] - self.min[1]
    }

    /// Whether the box contains a point. Edges count, so that a mirror loses no point.
    pub fn holds(self, point: Point) -> bool {
        (0..2).all(|axis| (self.min[axis]..=self.max[axis]).contains(&point[axis]))
    }

    pub fn area(self) -> f32 {
        self.width().max(0.0) * self.height().max(0.0)
    }

    pub fn shared_area(self, other: Self) -> f32 {
        let min = [0, 1].map(|axis| self.min[axis].max(other.min[axis]));
        Self { min, max: [0, 1].map(|axis| self.max[axis].min(other.max[axis])) }.area()
    }

    pub fn overlaps(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] < other.max[axis] && other.min[axis] < self.max[axis])
    }
}

impl From<Rect> for Bounds {
    fn from(Rect { y, x, height, width }: Rect) -> Self {
        Self { min: [x as f32, y as f32], max: [(x + width) as f32, (y + height) as f32] }
    }
}

/// Closed rings. Those that run clockwise on screen add area, and the others are holes in them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub rings: Vec<Vec<Point>>,
}

/// Positive for a ring that runs clockwise on screen.
pub(super) fn ring_area(ring: &[Point]) -> f64 {
    let Some(&[x0, y0]) = ring.first() else { return 0.0 };
    let from_first = |[x, y]: Point| [f64::from(x - x0), f64::from(y - y0)];
    let cross = |pair: &[Point]| {
        let ([ax, ay], [bx, by]) = (from_first(pair[0]), from_first(pair[1]));
        ax * by - bx * ay
    };
    ring.windows(2).map(cross).sum::<f64>() / 2.0
}

impl Outline {
    /// The union of polygons that run either way round, as label files have them.
    pub fn of_polygons(polygons: impl IntoIterator<Item = Vec<Point>>) -> Self {
        let mut rings: Vec<_> = polygons.into_iter().filter(|ring| ring.len() >= 3).collect();
        rings.iter_mut().filter(|ring| ring_area(ring) < 0.0).for_each(|ring| ring.reverse());
        Self { rings }
    }

    pub fn of_box(Bounds { min, max }: Bounds) -> Self {
        Self::of_polygons([vec![min, [max[0], min[1]], max, [min[0], max[1]]]])
    }

    pub fn area(&self) -> f32 {
        self.rings.iter().map(|ring| ring_area(ring)).sum::<f64>() as f32
    }

    /// The bounding box, or all zero for an empty outline.
    pub fn bounds(&self) -> Bounds {
        let rings = self.rings.iter().filter(|ring| !ring.is_empty());
        let join = |a: Bounds, b: Bounds| Bounds::of_points(&[a.min, a.max, b.min, b.max]);
        rings.map(Bounds::of_points).reduce(join).unwrap_or_default()
    }

    /// Transforms the outline, first cutting off whatever lies beyond a perspective's horizon.
    #[must_use]
    pub fn moved(&self, transform: &Transform) -> Self {
        let [a, b, c] = transform.0[2];
        let in_front;
        let mut rings = &self.rings;
        if a != 0.0 || b != 0.0 {
            // A tenth of a pixel short of the horizon, points are far away but still finite.
            let margin = 0.1 * libm::hypot(a, b);
            in_front = keep_side(rings, [a, b, c - margin]);
            rings = &in_front;
        }
        let mirrors = transform.mirrors();
        let ring = |ring: &Vec<Point>| {
            let mut moved = transform.apply_to_all(ring);
            if mirrors {
                moved.reverse();
            }
            moved
        };
        Self { rings: rings.iter().map(ring).collect() }
    }

    /// The part inside `frame`. A ring that the frame cuts in two becomes two rings.
    #[must_use]
    pub fn clipped(&self, frame: Bounds) -> Self {
        self.clipped_from(self.bounds(), frame)
    }

    /// [`Self::clipped`], for an outline whose bounding box is known.
    fn clipped_from(&self, own: Bounds, frame: Bounds) -> Self {
        if !own.overlaps(frame) {
            return Self::default();
        }
        let ([left, top], [right, bottom]) = (frame.min.map(f64::from), frame.max.map(f64::from));
        let sides = [
            (own.min[0] < frame.min[0], [1.0, 0.0, -left]),
            (own.max[0] > frame.max[0], [-1.0, 0.0, right]),
            (own.min[1] < frame.min[1], [0.0, 1.0, -top]),
            (own.max[1] > frame.max[1], [0.0, -1.0, bottom]),
        ];
        let mut rings: Option<Vec<_>> = None;
        for (_, line) in sides.into_iter().filter(|&(crosses, _)| crosses) {
            rings = Some(keep_side(rings.as_ref().unwrap_or(&self.rings), line));
        }
        Self { rings: rings.unwrap_or_else(|| self.rings.clone()) }
    }

    /// The parts inside `frames`, which must not overlap each other.
    #[must_use]
    pub fn within(&self, frames: &[Bounds]) -> Self {
        let own = self.bounds();
        let parts = frames.iter().map(|&frame| self.clipped_from(own, frame));
        let join = |mut all: Self, part: Self| {
            all.rings.extend(part.rings);
            all
        };
        parts.filter(|part| !part.rings.is_empty()).reduce(join).unwrap_or_default()
    }

    /// The outline minus `cover`.
    #[must_use]
    pub fn without(&self, cover: &Self) -> Self {
        let cover = cover.clipped(self.bounds());
        if cover.rings.is_empty() {
            return self.clone();
        }
        Self {
            rings: self
                .rings
                .overlay(&cover.rings, OverlayRule::Difference, FillRule::NonZero)
                .concat(),
        }
    }

    /// The rings that are not holes, for formats that have none.
    pub fn outer_rings(&self) -> impl Iterator<Item = &[Point]> {
        self.rings.iter().map(Vec::as_slice).filter(|ring| ring_area(ring) > 0.0)
    }

    pub fn has_holes(&self) -> bool {
        self.rings.iter().any(|ring| ring_area(ring) < 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Key, Stream};

    fn bounds(x0: f32, y0: f32, x1: f32, y1: f32) -> Bounds {
        Bounds { min: [x0, y0], max: [x1, y1] }
    }

    #[test]
    fn a_frame_cuts_a_u_into_its_two_arms() {
        let corners = [[0, 0], [2, 0], [2, 8], [8, 8], [8, 0], [10, 0], [10, 10], [0, 10]];
        let u = Outline::of_polygons([corners.map(|point| point.map(|n| n as f32)).into()]);
        let arms = u.clipped(bounds(-5.0, 1.0, 20.0, 5.0));
        assert_eq!((arms.rings.len(), arms.area()), (2, 16.0));
        // Clamping, or bridging along the frame, would stretch this box to the frame's edge.
        assert_eq!(u.clipped(bounds(1.0, 1.0, 7.0, 5.0)).bounds(), bounds(1.0, 1.0, 2.0, 5.0));
        assert_eq!(u.clipped(bounds(3.0, 1.0, 7.0, 5.0)), Outline::default());
    }

    #[test]
    fn masks_survive_tracing_clipping_and_mirroring() {
        let (height, width) = (13, 17);
        for seed in 0..300 {
            let mut random = Stream::new(Key::new(seed), 0, 0);
            let density = random.unit();
            let mask: Vec<u8> = (0..height * width).map(|_| random.coin(density).into()).collect();
            let outline = Outline::of_mask(&mask, width);
            assert_eq!(outline.mask(height, width), mask);

            let (y, x) = (random.below(6), random.below(8));
            let frame = Rect { y, x, height: 1 + random.below(7), width: 1 + random.below(9) };
            let inside = |at: usize| {
                (y..y + frame.height).contains(&(at / width))
                    && (x..x + frame.width).contains(&(at % width))
            };
            let mut expected: Vec<u8> =
                mask.iter().enumerate().map(|(at, &on)| on * u8::from(inside(at))).collect();
            let clipped = outline.clipped(frame.into());
            assert_eq!(
                clipped.bounds(),
                Outline::of_mask(&expected, width).bounds(),
                "seed {seed}"
            );
            expected.chunks_mut(width).for_each(<[u8]>::reverse);
            let mirrored = clipped.moved(&Transform::mirror([false, true], height, width));
            assert_eq!(mirrored.mask(height, width), expected, "seed {seed}");
            assert_eq!(mirrored.area(), expected.iter().map(|&on| f32::from(on)).sum::<f32>());
        }
    }

    #[test]
    fn what_lies_beyond_the_horizon_does_not_come_back_mirrored() {
        let tilt = Transform([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-0.1, 0.0, 1.0]]);
        let moved = Outline::of_box(bounds(5.0, 0.0, 20.0, 1.0)).moved(&tilt);
        assert_eq!(moved.bounds().min, [10.0, 0.0]);
    }
}

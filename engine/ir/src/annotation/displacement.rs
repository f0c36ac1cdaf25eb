//! Non-linear warps of the plane, given as displacement fields.

use super::{Annotations, Bounds, Outline, Point, Transform};

/// An edge is cut into pieces of at most this many pixels, unless that takes more than `MAX_PIECES`.
const PIECE: f32 = 2.0;
const MAX_PIECES: f32 = 2048.0;

/// The offset from each output point to its source point, sampled on a lattice and interpolated
/// bilinearly.
///
/// The field doesn't fold, so each source point appears once in the output.
pub struct DisplacementField {
    /// The lattice's columns and rows, at least two of each.
    pub nodes: [usize; 2],
    /// The distance between lattice nodes, as `[x, y]`. The first node is at the origin.
    pub spacing: Point,
    /// The offset at each node, row by row.
    pub shifts: Vec<Point>,
}

impl DisplacementField {
    /// Finds the output coordinate along `axis` whose source coordinate is `wanted`, with the other
    /// coordinate fixed at `across`.
    fn solve(&self, axis: usize, across: f32, wanted: f32) -> f32 {
        let (other, last) = (1 - axis, self.nodes[axis] - 1);
        let cells = (across / self.spacing[other]).clamp(0.0, (self.nodes[other] - 1) as f32);
        let line = (cells as usize).min(self.nodes[other] - 2);
        let strides = [1, self.nodes[0]];
        let shift = |node: usize| {
            let [a, b] = [line, line + 1]
                .map(|line| self.shifts[node * strides[axis] + line * strides[other]][axis]);
            a + (b - a) * (cells - line as f32)
        };
        let source = |node: usize| node as f32 * self.spacing[axis] + shift(node);
        let (mut low, mut high) = (0, last);
        while high - low > 1 {
            let middle = low.midpoint(high);
            *if source(middle) <= wanted { &mut low } else { &mut high } = middle;
        }
        let fraction = ((wanted - source(low)) / (source(high) - source(low))).clamp(0.0, 1.0);
        wanted - (shift(low) + (shift(high) - shift(low)) * fraction)
    }

    /// Maps a source point to the output. Solving each axis in turn converges, as nothing folds.
    fn output_of(&self, source: Point) -> Point {
        let mut point = source;
        for _ in 0..32 {
            let x = self.solve(0, point[1], source[0]);
            let before = std::mem::replace(&mut point, [x, self.solve(1, x, source[1])]);
            if (point[1] - before[1]).abs() < 1e-3 {
                break;
            }
        }
        point
    }

    fn outline(&self, outline: &Outline) -> Outline {
        let edge = |(&from, &to): (&Point, &Point)| {
            let length = libm::hypotf(to[0] - from[0], to[1] - from[1]);
            let pieces = (length / PIECE).ceil().clamp(1.0, MAX_PIECES);
            (0..pieces as usize).map(move |piece| {
                self.output_of(
                    [0, 1]
                        .map(|axis| from[axis] + (to[axis] - from[axis]) * (piece as f32 / pieces)),
                )
            })
        };
        let ring = |ring: &Vec<Point>| {
            ring.iter().zip(ring.iter().cycle().skip(1)).flat_map(edge).collect()
        };
        Outline { rings: outline.rings.iter().map(ring).collect() }
    }
}

impl Annotations {
    /// Like [`Self::moved`], through a displacement field. The origin's matrix can't express one,
    /// so it is left unchanged.
    pub fn bent(&self, bend: &DisplacementField, frame: Bounds) -> Self {
        let mut bent = Self {
            instances: self.instances.clone(),
            regions: self.regions.clone(),
            ..self.emptied()
        };
        for instance in &mut bent.instances {
            instance.outline = bend.outline(&instance.outline).into();
            instance.mask.iter_mut().for_each(|mask| **mask = bend.outline(mask).into());
            instance.keypoints.iter_mut().for_each(|key| key.point = bend.output_of(key.point));
        }
        bent.regions.iter_mut().for_each(|region| region.outline = bend.outline(&region.outline));
        bent.moved(&Transform::default(), frame)
    }
}

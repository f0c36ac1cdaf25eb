//! A spatial index, so that the work on an image grows with its objects and not with their pairs.

use super::{Bounds, Outline, Point};
use static_aabb2d_index::{Control, StaticAABB2DIndex, StaticAABB2DIndexBuilder};

/// Boxes, found by their places in the list that they came in.
pub struct BoxIndex {
    len: usize,
    /// Building it fails only for numbers that aren't floats. Every box would then count as near.
    tree: Option<StaticAABB2DIndex<f32>>,
}

impl BoxIndex {
    pub fn new(boxes: impl ExactSizeIterator<Item = Bounds>) -> Self {
        let len = boxes.len();
        let mut builder = StaticAABB2DIndexBuilder::new(len);
        for Bounds { min, max } in boxes {
            builder.add(min[0], min[1], max[0], max[1]);
        }
        Self { len, tree: builder.build().ok() }
    }

    /// Those that touch a box, in ascending order.
    pub fn touching(&self, Bounds { min, max }: Bounds) -> Vec<usize> {
        let Some(tree) = &self.tree else { return (0..self.len).collect() };
        let mut found = tree.query(min[0], min[1], max[0], max[1]);
        found.sort_unstable();
        found
    }

    /// The nearest to a point, of the first `count`.
    pub fn nearest(&self, [x, y]: Point, count: usize) -> usize {
        let mut visit = |at, _| if at < count { Control::Break(at) } else { Control::Continue };
        match self.tree.as_ref().map(|tree| tree.visit_neighbors(x, y, &mut visit)) {
            Some(Control::Break(at)) => at,
            Some(Control::Continue) | None => 0,
        }
    }
}

/// An outline of many rings, of which most are far from any one object.
pub struct IndexedOutline<'a> {
    outline: &'a Outline,
    rings: BoxIndex,
}

impl<'a> IndexedOutline<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let rings = BoxIndex::new(outline.rings.iter().map(Bounds::of_points));
        Self { outline, rings }
    }

    /// An outline that is the same inside `frame`.
    pub fn near(&self, frame: Bounds) -> Outline {
        let rings = self.rings.touching(frame).into_iter();
        Outline { rings: rings.map(|at| self.outline.rings[at].clone()).collect() }
    }

    pub fn holds(&self, point: Point) -> bool {
        self.near(Bounds::of_points(&[point])).holds(point)
    }
}

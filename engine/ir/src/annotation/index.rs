//! A spatial index, so that the work on an image is not quadratic in its number of objects.

use super::{Bounds, Outline, Point};
use static_aabb2d_index::{Control, StaticAABB2DIndex, StaticAABB2DIndexBuilder};

/// An R-tree of boxes. Queries return indices into the list that it was built from.
pub struct BoxIndex {
    len: usize,
    /// `None` if building failed, which only non-float numbers cause. All boxes then match a query.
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

    /// The indices of the boxes that touch the given box, in ascending order.
    pub fn touching(&self, Bounds { min, max }: Bounds) -> Vec<usize> {
        let Some(tree) = &self.tree else { return (0..self.len).collect() };
        let mut found = tree.query(min[0], min[1], max[0], max[1]);
        found.sort_unstable();
        found
    }

    /// The index of the box nearest to a point, among the first `count` boxes.
    pub fn nearest(&self, [x, y]: Point, count: usize) -> usize {
        let mut visit = |at, _| if at < count { Control::Break(at) } else { Control::Continue };
        match self.tree.as_ref().map(|tree| tree.visit_neighbors(x, y, &mut visit)) {
            Some(Control::Break(at)) => at,
            Some(Control::Continue) | None => 0,
        }
    }
}

/// An outline with an index of its rings, as most of them are far from any one object.
pub struct IndexedOutline<'a> {
    outline: &'a Outline,
    rings: BoxIndex,
}

impl<'a> IndexedOutline<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let rings = BoxIndex::new(outline.rings.iter().map(Bounds::of_points));
        Self { outline, rings }
    }

    /// The rings whose boxes touch `frame`. Inside `frame`, they equal the whole outline.
    pub fn near(&self, frame: Bounds) -> Outline {
        let rings = self.rings.touching(frame).into_iter();
        Outline { rings: rings.map(|at| self.outline.rings[at].clone()).collect() }
    }

    pub fn holds(&self, point: Point) -> bool {
        self.near(Bounds::of_points(&[point])).holds(point)
    }
}

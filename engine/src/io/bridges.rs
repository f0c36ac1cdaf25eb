//! A label file's polygon has no parts or holes, so tools join those by bridges that have no width.

use crate::annotation::{Outline, Point};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;

/// All of an outline as one polygon.
pub fn joined(outline: &Outline) -> Vec<Point> {
    let nearest = |ring: &[Point], [x, y]: Point| {
        let distance = |at: usize| (ring[at][0] - x).powi(2) + (ring[at][1] - y).powi(2);
        (0..ring.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    };
    let mut rings = outline.rings.iter().filter(|ring| !ring.is_empty());
    let mut joined = rings.next().cloned().unwrap_or_default();
    for ring in rings {
        let from = nearest(&joined, ring[0]);
        let to = nearest(ring, joined[from]);
        let detour = [&joined[from..=from], &ring[to..], &ring[..=to]].concat();
        joined.splice(from..from, detour);
    }
    joined
}

/// A polygon without its bridges, which would stretch its box once a crop has cut a part off.
pub fn parted(polygon: Vec<Point>) -> Outline {
    if revisits_a_corner(&polygon) {
        let rings = polygon.simplify_shape(FillRule::NonZero).concat();
        // A traced mask's hairs revisit corners too, and they belong in its box.
        if rings.len() > 1 {
            return Outline { rings };
        }
    }
    Outline::of_polygons([polygon])
}

/// A corner that is only repeated at once, or to close the polygon, doesn't count.
fn revisits_a_corner(polygon: &[Point]) -> bool {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let mut corners: Vec<[u32; 2]> =
        edges.filter(|(from, to)| from != to).map(|(from, _)| from.map(f32::to_bits)).collect();
    corners.sort_unstable();
    corners.windows(2).any(|pair| pair[0] == pair[1])
}

//! A label file's polygon has no parts or holes, so tools join those by bridges that have no width.

use crate::annotation::{Bounds, BoxIndex, Outline, Point};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::float::simplify::SimplifyShape;
use std::collections::BTreeMap;
use std::ops::Range;

/// Joins an outline's rings into one polygon, bridging each to a nearby corner of an earlier ring.
pub fn joined(outline: &Outline) -> Vec<Point> {
    let rings: Vec<&[Point]> =
        outline.rings.iter().map(Vec::as_slice).filter(|ring| !ring.is_empty()).collect();
    let corners = rings.concat();
    let [first, _, ..] = rings[..] else { return corners };
    let index = BoxIndex::new(corners.iter().map(|corner| Bounds::of_points([corner])));
    // By corner, the rings that are bridged to it: each one's corners, and the one where the bridge ends.
    let mut bridges = BTreeMap::<usize, Vec<(Range<usize>, usize)>>::new();
    let mut start = first.len();
    for ring in &rings[1..] {
        let (own, from) = (start..start + ring.len(), index.nearest(ring[0], start));
        let distance = |&at: &usize| {
            (corners[at][0] - corners[from][0]).powi(2)
                + (corners[at][1] - corners[from][1]).powi(2)
        };
        let to = own.clone().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(start);
        start = own.end;
        bridges.entry(from).or_default().push((own, to));
    }
    // Bridges may lead through any number of rings, hence a stack and no recursion.
    let (mut joined, mut ahead) = (Vec::new(), Vec::from_iter((0..first.len()).rev()));
    while let Some(at) = ahead.pop() {
        joined.push(corners[at]);
        for (ring, to) in bridges.remove(&at).unwrap_or_default() {
            ahead.extend((to..ring.end).chain(ring.start..=to).chain([at]).rev());
        }
    }
    joined
}

/// Splits a polygon at its bridges, which would stretch its box once a crop has cut a part off.
pub fn split_at_bridges(polygon: Vec<Point>) -> Outline {
    if revisits_a_corner(&polygon) {
        let rings = polygon.simplify_shape(FillRule::NonZero).concat();
        // The zero-width spurs of a traced mask revisit corners too, but belong in its box.
        if rings.len() > 1 {
            return Outline { rings };
        }
    }
    Outline::of_polygons([polygon])
}

/// Whether a corner occurs twice. Consecutive repeats and the closing corner don't count.
fn revisits_a_corner(polygon: &[Point]) -> bool {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let mut corners: Vec<[u32; 2]> =
        edges.filter(|(from, to)| from != to).map(|(from, _)| from.map(f32::to_bits)).collect();
    corners.sort_unstable();
    corners.windows(2).any(|pair| pair[0] == pair[1])
}

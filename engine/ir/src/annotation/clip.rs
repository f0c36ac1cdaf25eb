//! Cuts rings along a straight line.
//!
//! The usual one-pass algorithm joins a concave ring's pieces by edges along the line, and those
//! stretch a box that is fitted afterwards. Here the pieces are closed in their order along the line.

use super::Point;
use smallvec::SmallVec;

/// A section of a ring, from where it enters the kept side to where it leaves.
struct Arc<'a> {
    entry: Point,
    /// The ring's own points, in two slices if the arc passes the ring's start.
    points: [&'a [Point]; 2],
    exit: Point,
    /// `enters` and `leaves` are distances along the clipping line.
    enters: f64,
    leaves: f64,
}

/// Most outlines cross a line a few times, and are then clipped without scratch memory.
type Few<T> = SmallVec<[T; 8]>;

/// The parts of the rings where `a * x + b * y + c` is above 0.
pub fn keep_side(rings: &[Vec<Point>], [a, b, c]: [f64; 3]) -> Vec<Vec<Point>> {
    let depth = |[x, y]: Point| a * f64::from(x) + b * f64::from(y) + c;
    let crossing = |from: Point, to: Point| {
        let fraction = depth(from) / (depth(from) - depth(to));
        let [x, y] = [0, 1].map(|axis| {
            f64::from(from[axis]) + fraction * (f64::from(to[axis]) - f64::from(from[axis]))
        });
        // On a frame's edge the point is put exactly, so that no box reaches out of its image.
        let point =
            [if b == 0.0 { -c / a } else { x } as f32, if a == 0.0 { -c / b } else { y } as f32];
        (point, a * y - b * x)
    };
    let is_cut = |&point: &Point| depth(point) <= 0.0;
    let (mut kept, mut arcs) = (Vec::new(), Few::new());
    for ring in rings {
        let Some(start) = ring.iter().position(is_cut) else {
            kept.push(ring.clone());
            continue;
        };
        // Positions run once round the ring from `start`, and so past its length.
        let (len, end) = (ring.len(), start + ring.len());
        let point = |at: usize| ring[if at < len { at } else { at - len }];
        let between = |from: usize, to: usize| {
            [&ring[from.min(len)..to.min(len)], &ring[from.max(len) - len..to.max(len) - len]]
        };
        let mut at = start;
        while let Some(first) = (at..end).find(|&at| depth(point(at)) > 0.0) {
            at = (first + 1..end).find(|&at| is_cut(&point(at))).unwrap_or(end);
            let (entry, enters) = crossing(point(first - 1), point(first));
            let (exit, leaves) = crossing(point(at), point(at - 1));
            arcs.push(Arc { entry, points: between(first, at), exit, enters, leaves });
        }
    }

    // Along the line, the first exit leads to the first entry, the second to the second, and so on.
    let in_order = |key: fn(&Arc<'_>) -> f64| {
        let mut order: Few<usize> = (0..arcs.len()).collect();
        order.sort_by(|&i, &j| key(&arcs[i]).total_cmp(&key(&arcs[j])));
        order
    };
    let mut next: Few<Option<usize>> = smallvec::smallvec![None; arcs.len()];
    for (from, to) in in_order(|arc| arc.leaves).into_iter().zip(in_order(|arc| arc.enters)) {
        next[from] = Some(to);
    }
    for first in 0..arcs.len() {
        let (mut ring, mut at) = (Vec::new(), first);
        while let Some(following) = next[at].take() {
            let Arc { entry, points: [head, tail], exit, .. } = arcs[at];
            ring.reserve(head.len() + tail.len() + 2);
            for points in [&[entry], head, tail, &[exit]] {
                ring.extend_from_slice(points);
            }
            at = following;
        }
        if !ring.is_empty() {
            kept.push(ring);
        }
    }
    kept
}

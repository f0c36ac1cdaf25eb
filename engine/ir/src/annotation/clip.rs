//! Cuts rings along a straight line.
//!
//! The usual one-pass algorithm joins a concave ring's pieces by edges along the line, and those
//! stretch a box that is fitted afterwards. Here the pieces are closed in their order along the line.

use super::Point;

/// A section of a ring, from where it enters the kept side to where it leaves.
struct Arc {
    points: Vec<Point>,
    /// `enters` and `leaves` are distances along the clipping line.
    enters: f64,
    leaves: f64,
}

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
    let (mut kept, mut arcs) = (Vec::new(), Vec::<Arc>::new());
    for ring in rings {
        let Some(start) = ring.iter().position(|&point| depth(point) <= 0.0) else {
            kept.push(ring.clone());
            continue;
        };
        let (mut previous, mut open) = (ring[start], None::<Arc>);
        for &point in ring[start + 1..].iter().chain(&ring[..=start]) {
            match (&mut open, depth(point) > 0.0) {
                (Some(arc), true) => arc.points.push(point),
                (None, true) => {
                    let (entry, enters) = crossing(previous, point);
                    open = Some(Arc { points: vec![entry, point], enters, leaves: enters });
                }
                (Some(arc), false) => {
                    let (exit, leaves) = crossing(point, previous);
                    arc.points.push(exit);
                    arc.leaves = leaves;
                    arcs.extend(open.take());
                }
                (None, false) => {}
            }
            previous = point;
        }
    }

    // Along the line, the first exit leads to the first entry, the second to the second, and so on.
    let in_order = |key: fn(&Arc) -> f64| {
        let mut order: Vec<usize> = (0..arcs.len()).collect();
        order.sort_by(|&i, &j| key(&arcs[i]).total_cmp(&key(&arcs[j])));
        order
    };
    let mut next = vec![0; arcs.len()];
    for (from, to) in in_order(|arc| arc.leaves).into_iter().zip(in_order(|arc| arc.enters)) {
        next[from] = to;
    }
    for first in 0..arcs.len() {
        let (mut ring, mut at) = (Vec::new(), first);
        while !arcs[at].points.is_empty() {
            ring.append(&mut arcs[at].points);
            at = next[at];
        }
        if !ring.is_empty() {
            kept.push(ring);
        }
    }
    kept
}

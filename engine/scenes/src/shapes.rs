//! Builders of polygons.

use std::f32::consts::TAU;

use super::colour::lerp;
use super::geometry::{Point, heading, pt};

pub type Shape = Vec<Point>;

pub fn polygon(corners: &[(i16, i16)]) -> Shape {
    corners.iter().map(|&(x, y)| pt(x.into(), y.into())).collect()
}

pub fn rectangle(min: Point, max: Point) -> Shape {
    vec![min, pt(max.x, min.y), max, pt(min.x, max.y)]
}

/// A smooth closed curve through the knots. A knot given twice is a corner.
pub fn blob(knots: &[(i16, i16)]) -> Shape {
    const STEPS: usize = 8;
    let knots = polygon(knots);
    let mut shape = Vec::with_capacity(knots.len() * STEPS);
    for first in 0..knots.len() {
        let [before, from, to, after] = [0, 1, 2, 3].map(|n| knots[(first + n) % knots.len()]);
        if from == to {
            continue;
        }
        let (leave, arrive) = (from + (to - before) * 0.18, to - (after - from) * 0.18);
        shape.extend((0..STEPS).map(|step| {
            let t = step as f32 / STEPS as f32;
            bend([from, leave, arrive], t).towards(bend([leave, arrive, to], t), t)
        }));
    }
    shape
}

pub fn ellipse(centre: Point, radii: Point) -> Shape {
    let steps = if radii.x.max(radii.y) < 4.0 { 10 } else { 28 };
    (0..steps)
        .map(|step| heading(TAU * step as f32 / steps as f32))
        .map(|way| centre + pt(way.x * radii.x, way.y * radii.y))
        .collect()
}

pub fn circle(centre: Point, radius: f32) -> Shape {
    ellipse(centre, pt(radius, radius))
}

/// The point at `t` on a quadratic Bézier curve.
pub fn bend([from, via, to]: [Point; 3], t: f32) -> Point {
    from.towards(via, t).towards(via.towards(to, t), t)
}

pub fn straight(from: Point, to: Point) -> [Point; 3] {
    [from, from.towards(to, 0.5), to]
}

/// A curve from `from` to `to`, bowed sideways by a fraction of its length.
pub fn bowed(from: Point, to: Point, bow: f32) -> [Point; 3] {
    [from, from.towards(to, 0.5) + (to - from).across() * bow, to]
}

/// A tapering line.
pub fn stroke(spine: [Point; 3], start_width: f32, end_width: f32) -> Shape {
    ribbon(spine, 8, |t| lerp(start_width, end_width, t))
}

/// A shape along `spine` that is pointed at both ends.
pub fn leaf(spine: [Point; 3], width: f32) -> Shape {
    ribbon(spine, if width < 6.0 { 5 } else { 10 }, |t| width * 4.0 * t * (1.0 - t))
}

/// A shape along `spine` that is narrow at the root and round at the tip.
pub fn petal(spine: [Point; 3], width: f32) -> Shape {
    ribbon(spine, 16, |t| width * (0.35 + 1.1 * t) * (1.0 - t * t * t * t).max(0.0).sqrt())
}

fn ribbon(spine: [Point; 3], steps: usize, width_at: impl Fn(f32) -> f32) -> Shape {
    let [from, via, to] = spine;
    let mut shape = vec![from; 2 * steps + 2];
    for step in 0..=steps {
        // Steps crowd towards the tip, where the edge turns fastest.
        let even = step as f32 / steps as f32;
        let t = even * (1.0 + even - even * even);
        let side = (via - from).towards(to - via, t).unit().across() * (0.5 * width_at(t));
        shape[step] = bend(spine, t) + side;
        shape[2 * steps + 1 - step] = bend(spine, t) - side;
    }
    shape
}

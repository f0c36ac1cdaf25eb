//! Oriented boxes: the rectangle of least area around an outline.

use super::{Outline, Point};
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

/// Areas and lengths that differ by less than this fraction differ only through rounding.
const TOLERANCE: f64 = 1e-5;

type Vector = [f64; 2];

/// A rotated rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OrientedBox {
    pub centre: Vector,
    /// The longer side, which runs along `angle`.
    pub width: f64,
    pub height: f64,
    /// In radians, clockwise on screen, from -π/4 up to 3π/4.
    pub angle: f64,
}

impl OrientedBox {
    /// The four corners, clockwise on screen.
    pub fn corners(self) -> [Point; 4] {
        let (sin, cos) = libm::sincos(self.angle);
        [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[along, across]| {
            let (along, across, [x, y]) = (along * self.width, across * self.height, self.centre);
            [(x + along * cos - across * sin) as f32, (y + along * sin + across * cos) as f32]
        })
    }

    /// The same rectangle with its longer side first and its angle in range. A square takes the
    /// angle nearest to 0.
    fn canonical(self) -> Self {
        let Self { width, height, .. } = self;
        let wrapped = |angle: f64, period: f64| (angle + FRAC_PI_4).rem_euclid(period) - FRAC_PI_4;
        if (width - height).abs() <= TOLERANCE * width {
            Self { angle: wrapped(self.angle, FRAC_PI_2), ..self }
        } else if width < height {
            Self {
                width: height,
                height: width,
                angle: wrapped(self.angle + FRAC_PI_2, PI),
                ..self
            }
        } else {
            Self { angle: wrapped(self.angle, PI), ..self }
        }
    }

    /// Of two equal areas, as a right triangle has, the shorter perimeter is the better fit.
    fn is_tighter_than(self, other: Self) -> bool {
        let [own, rival] = [self, other].map(|it| it.width * it.height);
        if (own - rival).abs() <= TOLERANCE * rival {
            self.width + self.height < other.width + other.height
        } else {
            own < rival
        }
    }
}

impl Outline {
    /// The minimum-area enclosing rectangle, by rotating calipers. All zero for an empty outline.
    pub fn oriented_box(&self) -> OrientedBox {
        let hull = convex_hull(self.rings.iter().flatten().map(|point| point.map(f64::from)));
        let corner = |at: usize| hull[at % hull.len()];
        // The corners furthest ahead of, across from and behind an edge. They only ever advance.
        let mut calipers = [0; 3];
        let mut best: Option<OrientedBox> = None;
        for edge in 0..hull.len() {
            let ([x, y], next) = (corner(edge), corner(edge + 1));
            let length = libm::hypot(next[0] - x, next[1] - y);
            let [cos, sin] = [next[0] - x, next[1] - y].map(|step| step / length);
            let mut earliest = edge;
            let mut reaches = [0.0; 3];
            let directions = [[cos, sin], [-sin, cos], [-cos, -sin]];
            for ((at, reach), [dx, dy]) in calipers.iter_mut().zip(&mut reaches).zip(directions) {
                let reach_of = |at: usize| (corner(at)[0] - x) * dx + (corner(at)[1] - y) * dy;
                *at = earliest.max(*at);
                while *at < edge + hull.len() && reach_of(*at + 1) >= reach_of(*at) {
                    *at += 1;
                }
                (earliest, *reach) = (*at, reach_of(*at));
            }
            let [ahead, height, behind] = reaches;
            let [along, across] = [(ahead - behind) / 2.0, height / 2.0];
            let fitted = OrientedBox {
                centre: [x + along * cos - across * sin, y + along * sin + across * cos],
                width: ahead + behind,
                height,
                angle: libm::atan2(sin, cos),
            };
            if best.is_none_or(|best| fitted.is_tighter_than(best)) {
                best = Some(fitted);
            }
        }
        best.map(OrientedBox::canonical).unwrap_or_default()
    }
}

/// Andrew's monotone chain, clockwise on screen. Empty unless there are two different points.
fn convex_hull(points: impl Iterator<Item = Vector>) -> Vec<Vector> {
    let mut points: Vec<Vector> = points.collect();
    points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    points.dedup();
    let half = |points: &mut dyn Iterator<Item = &Vector>| {
        let mut chain: Vec<Vector> = Vec::new();
        for &[x, y] in points {
            while let [.., [ax, ay], [bx, by]] = chain[..]
                && (bx - ax) * (y - ay) <= (by - ay) * (x - ax)
            {
                chain.pop();
            }
            chain.push([x, y]);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::annotation::Bounds;
    use crate::random::{Key, Stream};

    /// The area of the points' axis-aligned box after rotating them by `-angle`.
    fn area_at(points: &[Point], angle: f32) -> f32 {
        let (sin, cos) = angle.sin_cos();
        let turned = points.iter().map(|&[x, y]| [x * cos + y * sin, y * cos - x * sin]);
        Bounds::of_points(&Vec::from_iter(turned)).area()
    }

    #[test]
    fn the_box_holds_all_points_and_no_pair_of_them_gives_a_smaller_one() {
        for seed in 0..500 {
            let mut random = Stream::new(Key::new(seed), 0, 0);
            // A coarse grid gives repeated and collinear points.
            let (count, grid) = (3 + random.below(20), [4, 1000][random.below(2)]);
            let points: Vec<Point> =
                (0..count).map(|_| [0; 2].map(|_| random.below(grid) as f32)).collect();
            let fitted = Outline { rings: vec![points.clone()] }.oriented_box();
            let pairs = points.iter().flat_map(|a| points.iter().map(move |b| (a, b)));
            let areas = pairs.map(|(a, b)| area_at(&points, (b[1] - a[1]).atan2(b[0] - a[0])));
            let (least, area) = (areas.fold(f32::MAX, f32::min), fitted.width * fitted.height);
            let slack = 1e-3 * least + 1e-3;
            assert!((area as f32 - least).abs() <= slack, "seed {seed}: {area}, not {least}");
            let with_corners = [&points[..], &fitted.corners()].concat();
            assert!(area_at(&with_corners, fitted.angle as f32) <= least + slack, "seed {seed}");
            assert!(fitted.width >= fitted.height * 0.9999, "seed {seed}");
            assert!((-FRAC_PI_4..=3.0 * FRAC_PI_4).contains(&fitted.angle), "seed {seed}");
        }
    }

    #[test]
    fn a_right_triangle_keeps_the_sides_of_the_box_that_it_was_cut_from() {
        let fitted =
            Outline::of_polygons([vec![[0.0, 0.0], [8.0, 0.0], [0.0, 6.0]]]).oriented_box();
        assert_eq!(fitted, OrientedBox { centre: [4.0, 3.0], width: 8.0, height: 6.0, angle: 0.0 });
        assert_eq!(Outline::default().oriented_box(), OrientedBox::default());
    }
}

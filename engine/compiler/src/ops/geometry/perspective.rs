//! A projective map, given as a matrix or drawn at random.

use super::*;
use crate::ops::warping::{self, FILL, INVERSE_MAP, SIZE};
use crate::schema::Category;
use pasteup_ir::annotation::Transform;
use pasteup_ir::random::Stream;

pub static PERSPECTIVE: Operator = Operator {
    schema: Schema {
        name: "Perspective",
        summary: "Shows an image as if from another angle.",
        details: "The matrix takes `(x, y, 1)`, where (0, 0) is the first pixel's outer corner. \
            What lies beyond the horizon is filled. With `distortion_scale` and `probability: 0.5` \
            it is torchvision's RandomPerspective.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::float("distortion_scale")
                    .about("Moves each corner inwards at random, by up to this fraction of half a side.")
                    .range(0.0, 1.0),
                Param::float("matrix")
                    .about("Three rows of three numbers, or a list of nine, in place of `distortion_scale`.")
                    .arity(Arity::Any),
                INVERSE_MAP.advanced(),
                SIZE,
                FILL,
            ],
            warping::PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[("distortion_scale", "0.5")],
    },
    role: Role::Pixels,
    check: |cx| {
        cx.needs_one_of(&["distortion_scale", "matrix"])?;
        cx.exclusive(&[&["distortion_scale"], &["matrix"]])?;
        warping::check_matrix(cx, 3)?;
        warping::check_same_size(cx)
    },
    plan,
};

/// How often to draw the corners before leaving a sample undistorted. A retry is rare.
const ATTEMPTS: usize = 32;

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let image = cx.image()?.1.extent();
    let size = warping::size(cx, image)?;
    let forward = match warping::matrix(cx, 3)? {
        Some(matrix) if cx.flag("inverse_map")? => facing(matrix, size).inverse(),
        Some(matrix) => facing(matrix, [image.height, image.width]),
        None => {
            let (distortion, mut stream) = (cx.number("distortion_scale")?, cx.stream());
            let square = (0..ATTEMPTS).find_map(|_| distort_square(distortion, &mut stream));
            cx.log_text("corners (x, y)", || {
                let moved = |corner| square.unwrap_or_default().apply(corner).unwrap_or(corner);
                let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(moved);
                drawn::listed(corners.map(|[x, y]| format!("({x:.2}, {y:.2})")))
            });
            Transform::scale(1.0 / image.width as f64, 1.0 / image.height as f64)
                .then(&square.unwrap_or_default())
                .then(&Transform::scale(size[1] as f64, size[0] as f64))
        }
    };
    warping::emit(cx, forward, size)
}

/// A matrix and its negative are the same map. Picks the one that puts the image's centre in front
/// of the horizon.
fn facing(matrix: Transform, [height, width]: [usize; 2]) -> Transform {
    match matrix.apply([width as f32 / 2.0, height as f32 / 2.0]) {
        Some(_) => matrix,
        None => Transform(matrix.0.map(|row| row.map(|value| -value))),
    }
}

/// Moves the unit square's corners inwards at random. `None` if the result is not convex.
fn distort_square(distortion: f64, stream: &mut Stream) -> Option<Transform> {
    let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
    let [origin, across, down, far] = corners
        .map(|corner| corner.map(|at: f64| at + (0.5 - at) * stream.uniform(0.0, distortion)));
    // The divisors at `across` and `down` are those that make the far corner land on `far`.
    let from_far = |corner: [f64; 2]| [corner[0] - far[0], corner[1] - far[1]];
    let cross = |a: [f64; 2], b: [f64; 2]| a[0] * b[1] - a[1] * b[0];
    let [o, a, d] = [origin, across, down].map(from_far);
    let (at_across, at_down) = (cross(o, d) / cross(a, d), cross(a, o) / cross(a, d));
    let row = |axis: usize| {
        [at_across * across[axis] - origin[axis], at_down * down[axis] - origin[axis], origin[axis]]
    };
    let divisors = [at_across, at_down, at_across + at_down - 1.0];
    let convex = divisors.iter().all(|divisor| (1e-3..1e3).contains(divisor));
    convex.then(|| Transform([row(0), row(1), [at_across - 1.0, at_down - 1.0, 1.0]]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use pasteup_ir::random::Key;

    #[test]
    fn each_corner_stays_within_its_reach() {
        let stream = &mut Stream::new(Key::new(0), 0, 0);
        for distortion in [0.0, 0.5, 1.0] {
            let squares: Vec<_> =
                (0..300).filter_map(|_| distort_square(distortion, stream)).collect();
            assert!(squares.len() > 250);
            for corner in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]] {
                for axis in 0..2 {
                    let fractions = squares.iter().map(|square| {
                        (square.apply(corner).unwrap()[axis] - corner[axis]) / (0.5 - corner[axis])
                    });
                    let (least, most) = fractions.fold((1.0, 0.0), |(low, high), fraction: f32| {
                        (fraction.min(low), fraction.max(high))
                    });
                    assert!((-1e-5..0.05).contains(&least), "{least}");
                    assert!((-1e-5..0.05).contains(&(distortion as f32 - most)), "{most}");
                }
            }
        }
    }
}

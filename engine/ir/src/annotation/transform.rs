//! Maps of the plane. Pixel (0, 0) covers the square from (0, 0) to (1, 1).

use super::Point;
use std::array::from_fn;

/// A 3×3 matrix that takes the column `(x, y, 1)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub [[f64; 3]; 3]);

impl Default for Transform {
    fn default() -> Self {
        Self::scale(1.0, 1.0)
    }
}

impl Transform {
    pub fn scale(x: f64, y: f64) -> Self {
        Self([[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, 1.0]])
    }

    pub fn shift(x: f64, y: f64) -> Self {
        Self([[1.0, 0.0, x], [0.0, 1.0, y], [0.0, 0.0, 1.0]])
    }

    /// Mirrors an image of this size `[vertically, horizontally]`.
    pub fn mirror(mirror: [bool; 2], height: usize, width: usize) -> Self {
        let [(y, down), (x, across)] = [(mirror[0], height), (mirror[1], width)]
            .map(|(flips, len)| if flips { (-1.0, len as f64) } else { (1.0, 0.0) });
        Self::scale(x, y).then(&Self::shift(across, down))
    }

    /// This map, followed by `next`.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        Self(from_fn(|row| {
            from_fn(|column| (0..3).map(|k| next.0[row][k] * self.0[k][column]).sum())
        }))
    }

    fn cofactor(&self, row: usize, column: usize) -> f64 {
        let at = |down: usize, across: usize| self.0[(row + down) % 3][(column + across) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    }

    fn determinant(&self) -> f64 {
        (0..3).map(|column| self.0[0][column] * self.cofactor(0, column)).sum()
    }

    /// The inverse, which is not finite if the matrix is singular.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let determinant = self.determinant();
        Self(from_fn(|row| from_fn(|column| self.cofactor(column, row) / determinant)))
    }

    /// Whether the transform reverses orientation.
    pub fn mirrors(&self) -> bool {
        self.determinant() < 0.0
    }

    /// Transforms a point. `None` for a point beyond the horizon.
    pub fn apply(&self, [x, y]: Point) -> Option<Point> {
        let [x, y, w] = self.0.map(|[a, b, c]| a * f64::from(x) + b * f64::from(y) + c);
        (w > 0.0).then(|| [(x / w) as f32, (y / w) as f32])
    }

    /// Transforms points, and leaves out those beyond the horizon.
    pub(super) fn apply_to_all(&self, points: &[Point]) -> Vec<Point> {
        let Self([[a, b, c], [d, e, f], [0.0, 0.0, 1.0]]) = *self else {
            return points.iter().filter_map(|&point| self.apply(point)).collect();
        };
        // An affine map needs no division, so this loop is vectorised.
        let affine = |&[x, y]: &Point| {
            let (x, y) = (f64::from(x), f64::from(y));
            [(a * x + b * y + c) as f32, (d * x + e * y + f) as f32]
        };
        points.iter().map(affine).collect()
    }
}

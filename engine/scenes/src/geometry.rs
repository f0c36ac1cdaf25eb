//! Points, boxes and poses. `y` grows downwards.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

pub const fn pt(x: f32, y: f32) -> Point {
    Point { x, y }
}

/// The unit vector `angle` radians clockwise from straight up.
pub fn heading(angle: f32) -> Point {
    let (sin, cos) = libm::sincosf(angle);
    pt(sin, -cos)
}

impl Point {
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Self {
        self * (1.0 / self.length().max(1e-6))
    }

    /// This vector, rotated a quarter turn clockwise.
    pub fn across(self) -> Self {
        pt(-self.y, self.x)
    }

    pub fn towards(self, other: Self, amount: f32) -> Self {
        self + (other - self) * amount
    }

    /// This point in the frame where the given ellipse is the unit circle.
    #[inline]
    pub fn within(self, centre: Self, radii: Self) -> Self {
        pt((self.x - centre.x) / radii.x, (self.y - centre.y) / radii.y)
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        pt(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        pt(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;
    fn mul(self, scale: f32) -> Self {
        pt(self.x * scale, self.y * scale)
    }
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    pub fn around(centre: Point, radii: Point) -> Self {
        Self { min: centre - radii, max: centre + radii }
    }

    pub fn of(points: &[Point]) -> Self {
        let nothing = Self { min: pt(f32::MAX, f32::MAX), max: pt(f32::MIN, f32::MIN) };
        points.iter().fold(nothing, |Self { min, max }, p| Self {
            min: pt(min.x.min(p.x), min.y.min(p.y)),
            max: pt(max.x.max(p.x), max.y.max(p.y)),
        })
    }

    pub fn area(self) -> f32 {
        (self.max.x - self.min.x).max(0.0) * (self.max.y - self.min.y).max(0.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            min: pt(self.min.x.max(other.min.x), self.min.y.max(other.min.y)),
            max: pt(self.max.x.min(other.max.x), self.max.y.min(other.max.y)),
        }
    }
}

/// The transform from an object's own frame to the image: a mirror, a rotation, a scale and a
/// shift.
#[derive(Clone, Copy)]
pub struct Pose {
    pub origin: Point,
    right: Point,
    down: Point,
}

impl Pose {
    pub fn new(origin: Point, scale: f32, angle: f32, mirrored: bool) -> Self {
        let up = heading(angle) * scale;
        Self { origin, right: up.across() * if mirrored { -1.0 } else { 1.0 }, down: up * -1.0 }
    }

    pub fn scale(&self) -> f32 {
        self.down.length()
    }

    pub fn is_mirrored(&self) -> bool {
        self.right.across().dot(self.down) < 0.0
    }

    pub fn to_image(self, local: Point) -> Point {
        self.origin + self.right * local.x + self.down * local.y
    }

    #[inline]
    pub fn to_local(self, image: Point) -> Point {
        let offset = image - self.origin;
        pt(offset.dot(self.right), offset.dot(self.down)) * (1.0 / self.down.dot(self.down))
    }

    pub fn place(&self, shape: &[Point]) -> Vec<Point> {
        shape.iter().map(|&p| self.to_image(p)).collect()
    }
}

//! Colours and blending. Values stay gamma-encoded, as a painter would mix them.

use std::ops::{Add, Mul};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour(pub f32, pub f32, pub f32);

pub const BLACK: Colour = Colour(0.0, 0.0, 0.0);
pub const WHITE: Colour = Colour(1.0, 1.0, 1.0);
pub const INK: Colour = hex(0x221c2e);
pub const CREAM: Colour = hex(0xfdf4e0);

pub const fn hex(rgb: u32) -> Colour {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Colour(red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0)
}

impl Colour {
    #[inline]
    pub fn mix(self, other: Self, amount: f32) -> Self {
        self * (1.0 - amount) + other * amount
    }

    /// The screen blend mode: adds light without clipping.
    #[inline]
    pub fn screen(self, light: Self) -> Self {
        self + light + self * light * -1.0
    }
}

impl Add for Colour {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl Mul for Colour {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0, self.1 * other.1, self.2 * other.2)
    }
}

impl Mul<f32> for Colour {
    type Output = Self;
    fn mul(self, gain: f32) -> Self {
        Self(self.0 * gain, self.1 * gain, self.2 * gain)
    }
}

/// Rises in a straight line from 0 at `from` to 1 at `to`; either may be the larger.
#[inline]
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// Smoothstep: a [`ramp`] with rounded ends.
#[inline]
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let t = ramp(from, to, value);
    t * t * (3.0 - 2.0 * t)
}

pub fn lerp(from: f32, to: f32, amount: f32) -> f32 {
    from + (to - from) * amount
}

/// A three-stop gradient over 0..1.
#[inline]
pub fn gradient([first, middle, last]: [Colour; 3], at: f32) -> Colour {
    first.mix(middle, ramp(0.0, 0.55, at)).mix(last, ramp(0.45, 1.0, at))
}

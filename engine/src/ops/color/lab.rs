//! CIELAB in 8 bits, as OpenCV has it: L from 0 to 255, and a and b about 128.

use super::exact::{descaled, weighted};
use super::*;
use crate::annotation::Transform;
use std::sync::LazyLock;

/// Linear sRGB to XYZ, each over that of D65's white.
const XYZ_FROM_RGB: Transform = Transform([
    [0.412_453 / 0.950_456, 0.357_580 / 0.950_456, 0.180_423 / 0.950_456],
    [0.212_671, 0.715_160, 0.072_169],
    [0.019_334 / 1.088_754, 0.119_193 / 1.088_754, 0.950_227 / 1.088_754],
]);

/// White in linear light, which has three more bits than a level.
const LINEAR_WHITE: u16 = 255 * 8;

/// Lab's cube root gives way to a line of this slope and offset below the knee.
const SLOPE: f64 = 841.0 / 108.0;
const OFFSET: f64 = 16.0 / 116.0;
const KNEE: f64 = 6.0 / 29.0;

fn tabulate(last: u16, scale: f64, curve: fn(f64) -> f64) -> Vec<f32> {
    (0..=last).map(|at| (curve(f64::from(at) / f64::from(last)) * scale).round() as f32).collect()
}

/// It is all tables and whole numbers, so that every back end finds the same levels.
pub fn from_rgb<'t>(tracer: &'t Tracer, rgb: [Val<'t>; 3]) -> [Val<'t>; 3] {
    static LINEAR: LazyLock<Vec<f32>> = LazyLock::new(|| {
        tabulate(255, LINEAR_WHITE.into(), |level| {
            if level <= 0.04045 { level / 12.92 } else { libm::pow((level + 0.055) / 1.055, 2.4) }
        })
    });
    static ROOTS: LazyLock<Vec<f32>> = LazyLock::new(|| {
        tabulate(LINEAR_WHITE, 32768.0, |light| {
            if libm::cbrt(light) < KNEE { light * SLOPE + OFFSET } else { libm::cbrt(light) }
        })
    });
    let [linear, roots] = [&LINEAR, &ROOTS].map(|table| tracer.table(table.iter().copied()));
    let light = rgb.map(|level| linear.at(level));
    let [x, y, z] = XYZ_FROM_RGB.0.map(|row| {
        roots.at(descaled(weighted(light, row.map(|weight| (weight * 4096.0).round() as f32)), 12))
    });
    let black = (16.0 * 2.55 * 32768.0_f32).round();
    let [a, b] = [(x - y) * 500.0, (y - z) * 200.0].map(|chroma| descaled(chroma, 15) + 128.0);
    [descaled(y * 296.0 - black, 15), a, b]
}

pub fn to_rgb([lightness, a, b]: [Val<'_>; 3]) -> [Val<'_>; 3] {
    let y = lightness * (1.0 / (2.55 * 116.0)) + OFFSET as f32;
    let xyz = [y + (a - 128.0) * 0.002, y, y - (b - 128.0) * 0.005].map(|root| {
        root.below(KNEE as f32)
            .select((root - OFFSET as f32) * (1.0 / SLOPE) as f32, root * root * root)
    });
    XYZ_FROM_RGB.inverse().0.map(|row| {
        let light = weighted(xyz, row.map(|weight| weight as f32));
        light.at_most(0.003_130_8).select(light * 12.92, light.pow(1.0 / 2.4) * 1.055 - 0.055)
            * 255.0
    })
}

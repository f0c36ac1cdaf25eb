//! CIELAB in 8 bits, as OpenCV has it: L from 0 to 255, and a and b about 128.

use super::exact::{descaled, weighted};
use super::*;
use pasteup_ir::annotation::Transform;
use pasteup_ir::primitive::compute::convert;
use std::sync::LazyLock;

/// Linear sRGB to XYZ, normalised by the D65 white point.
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

/// Converts sRGB to Lab with only tables and integers, so that every back end gives the same
/// levels.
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

/// The sRGB level of linear light.
fn level_of(light: f32) -> f32 {
    let curved = libm::powf(light, 1.0 / 2.4) * 1.055 - 0.055;
    convert(if light <= 0.003_130_8 { light * 12.92 } else { curved } * 255.0, DType::U8)
}

/// [`level_of`] by tables, which are faster than a power and the same on every back end.
fn encoder<'t>(tracer: &'t Tracer) -> impl Fn(Val<'t>) -> Val<'t> {
    /// The number of bins over the square root of linear light: enough that none spans over two
    /// levels.
    const BINS: u16 = 512;
    /// For each bin, the level just below it.
    static LOWER: LazyLock<Vec<f32>> = LazyLock::new(|| {
        (0..=BINS).map(|bin| level_of(((f32::from(bin) - 0.1) / f32::from(BINS)).powi(2))).collect()
    });
    /// For each level, the least light that gives a higher one.
    static ENDS: LazyLock<Vec<f32>> = LazyLock::new(|| {
        let end = |level: u8| {
            let gives_no_more = |bits: &u32| level_of(f32::from_bits(*bits)) <= level.into();
            let extend =
                |bits: u32, bit: u32| Some(bits | 1 << bit).filter(gives_no_more).unwrap_or(bits);
            f32::from_bits((0..30).rev().fold(0, extend) + 1)
        };
        (0..255).map(end).chain([f32::MAX]).collect()
    });
    let [lower, ends] = [&LOWER, &ENDS].map(|table| tracer.table(table.iter().copied()));
    move |light| {
        let level = lower.at(light.max(1e-9).sqrt() * f32::from(BINS));
        level + ends.at(level).at_most(light)
    }
}

pub fn to_rgb<'t>(tracer: &'t Tracer, [lightness, a, b]: [Val<'t>; 3]) -> [Val<'t>; 3] {
    let y = lightness * (1.0 / (2.55 * 116.0)) + OFFSET as f32;
    let xyz = [y + (a - 128.0) * 0.002, y, y - (b - 128.0) * 0.005].map(|root| {
        root.below(KNEE as f32)
            .select((root - OFFSET as f32) * (1.0 / SLOPE) as f32, root * root * root)
    });
    let lights = XYZ_FROM_RGB.inverse().0.map(|row| weighted(xyz, row.map(|weight| weight as f32)));
    lights.map(encoder(tracer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_give_the_levels_of_the_curve() {
        let tracer = Tracer::default();
        let mut program = tracer.finish(&[encoder(&tracer)(tracer.param(0.0))], DType::U8);
        let at = program.params.len() - 1;
        let ends = program.params[at - 256..at - 1].to_vec();
        let near_ends =
            ends.iter().flat_map(|end| (end.to_bits() - 8..end.to_bits() + 8).map(f32::from_bits));
        let spread = (0..5000_u16).map(|n| (f32::from(n) / 4000.0).powi(2));
        for light in near_ends.chain(spread).chain([-0.5, 30.0]) {
            program.params[at] = light;
            assert_eq!(program.evaluate([0; 2], &[], |_, _| 0.0), [level_of(light)], "{light}");
        }
    }
}

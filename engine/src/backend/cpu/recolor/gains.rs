//! To 8-bit HSV, through the gains, and back.

use crate::primitive::HsvGains;

// Unlike `f32::min` and `f32::max`, each of these is one instruction.
#[inline(always)]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn most(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `value * full / range` as OpenCV rounds it, through a reciprocal with 12 fraction bits. Every
/// step is a whole number that F32 holds exactly.
#[inline(always)]
fn ratio(value: f32, full: f32, range: f32) -> f32 {
    let reciprocal = (full * 4096.0 / most(range, 1.0)).round_ties_even();
    ((value * reciprocal + 2048.0) * (1.0 / 4096.0)).floor()
}

#[inline(always)]
pub fn apply(gains: HsvGains, [red, green, blue]: [f32; 3]) -> [f32; 3] {
    let value = most(most(red, green), blue);
    let spread = value - least(least(red, green), blue);
    let past_red =
        if value == green { blue - red + 2.0 * spread } else { red - green + 4.0 * spread };
    let hue = ratio(if value == red { green - blue } else { past_red }, 30.0, spread);
    let hue = if hue < 0.0 { hue + 180.0 } else { hue };
    let saturation = ratio(spread, 255.0, value);

    let hue = (hue * gains.hue + gains.hue_shift).floor();
    let hue = hue - 180.0 * ((hue + 0.5) * (1.0 / 180.0)).floor();
    let gained = |level: f32, gain: f32| least(most(level * gain, 0.0), 255.0).floor();
    let (saturation, value) = (gained(saturation, gains.saturation), gained(value, gains.value));

    // A channel is full within 60° of its own hue, and falls to its least over the next 60°.
    let fall = value * saturation * (1.0 / (255.0 * 30.0));
    let channel = |distance: f32| value - fall * least(most(distance - 30.0, 0.0), 30.0);
    [channel(least(hue, 180.0 - hue)), channel((hue - 60.0).abs()), channel((hue - 120.0).abs())]
}

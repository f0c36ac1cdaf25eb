//! Rolling fields under distant mountains.

use super::canvas::Canvas;
use super::colour::{Colour, hex, lerp, ramp, smoothstep};
use super::geometry::pt;
use super::land::{self, Ridge};
use super::light::Light;
use super::noise::noise;
use super::random::Random;
use super::things::Thing::{Balloon, Bird, Butterfly, Flower, House, Mushroom};
use super::{Stage, plants, sky};

/// Sunlit grass, deep grass and tree leaves.
const SEASONS: [[u32; 3]; 4] = [
    [0xaed462, 0x3f8c4c, 0x559c4a],
    [0x9ccf6a, 0x2f8058, 0xf4aec4],
    [0xc4d45c, 0x4f9046, 0x4c8c48],
    [0xe6c862, 0x8c8c3c, 0xe07c34],
];

pub fn paint(canvas: &mut Canvas, light: &Light, random: &mut Random) -> Stage {
    let (size, unit) = (canvas.size(), canvas.unit());
    let horizon = size.y * random.between(0.54, 0.63);
    let [bright, deep, leaves] = random.pick(&SEASONS).map(hex);
    sky::paint(canvas, light, horizon, random);
    if random.chance(0.6) {
        land::mountains(
            canvas,
            light,
            horizon + 4.0 * unit,
            unit * random.between(17.0, 25.0),
            0.55,
            random,
        );
    }
    let level = |share: f32| lerp(horizon, size.y, share);
    for (share, next, distance) in [(-0.03, 0.1, 0.62), (0.1, 0.24, 0.38), (0.24, 0.42, 0.17)] {
        let ridge = Ridge::rolling(canvas, level(share), 3.6 * unit, random);
        let crest = bright.mix(deep, random.between(0.0, 0.45));
        ridge.fill(canvas, level(next) + 4.0 * unit, |p, depth| {
            let fold = smoothstep(0.0, 11.0 * unit, depth) + 0.2 * noise(p.x * 0.6, p.y * 3.5);
            light.far(crest.mix(deep, 0.6 * fold), 0.95 - 0.35 * fold, distance)
        });
        for _ in 0..2 {
            let (grove, conifers) = (random.unit() * size.x, random.chance(0.4));
            for _ in 0..=random.below(4) {
                let x = grove + random.spread(8.0 * unit);
                let foot = pt(x, ridge.at(x) + random.between(0.6, 2.0) * unit);
                let height = unit * lerp(12.0, 0.0, distance) * random.between(0.7, 1.1);
                if conifers {
                    plants::pine(canvas, light, foot, height * 1.15, distance);
                } else {
                    plants::broadleaf(canvas, light, foot, height, leaves, distance, random);
                }
            }
        }
    }
    let far = field(canvas, light, level(0.42), [bright, deep], random);
    Stage::new(
        canvas,
        horizon,
        far,
        &[Balloon, Bird, Butterfly, Butterfly, Flower, Flower, House, Mushroom],
    )
}

/// The grassy foreground from about `level` down. Returns the height below which it is solid.
pub fn field(
    canvas: &mut Canvas,
    light: &Light,
    level: f32,
    [bright, deep]: [Colour; 2],
    random: &mut Random,
) -> f32 {
    let (size, unit) = (canvas.size(), canvas.unit());
    Ridge::rolling(canvas, level, 2.2 * unit, random).fill(canvas, size.y, |p, depth| {
        let near = ramp(0.0, size.y - level, depth) + 0.25 * noise(p.x * 0.5, p.y * 2.6);
        light.on(bright.mix(deep, 0.1 + 0.8 * near), 1.0 - 0.3 * near)
    });
    let far = level + 3.0 * unit;
    for _ in 0..random.below(3) {
        let foot = pt(land::aside(canvas, random), lerp(far, size.y, random.between(0.1, 0.6)));
        land::stone(canvas, light, foot, unit * random.between(2.0, 4.0), hex(0xb0aca4), random);
    }
    plants::grass(canvas, light, far, 260, random);
    plants::specks(canvas, light, far, &[0xfff8ec, 0xffdc5c, 0xfff8ec, 0xf8a8c0, 0xc4b0f4], random);
    far
}

//! A mountain lake and the open sea.

use super::canvas::{Canvas, pixel_centre};
use super::colour::{Colour, hex, lerp, ramp, smoothstep};
use super::geometry::pt;
use super::land::{self, Ridge};
use super::light::Light;
use super::noise::noise;
use super::random::Random;
use super::things::Thing::{Balloon, Bird, Butterfly, Flower, Mushroom, Sailboat};
use super::{Stage, meadow, plants, sky};

pub fn lake(canvas: &mut Canvas, light: &Light, with_shore: bool, random: &mut Random) -> Stage {
    let (size, unit) = (canvas.size(), canvas.unit());
    let horizon = (size.y * (random.spread(0.03) + if with_shore { 0.55 } else { 0.64 })).floor();
    sky::paint(canvas, light, horizon, random);
    land::mountains(canvas, light, horizon, unit * random.between(24.0, 33.0), 0.3, random);
    for (side, distance) in [(light.side(), 0.42), (-light.side(), 0.2)] {
        let ridge = headland(canvas, light, horizon, side, distance, random);
        for _ in 0..46 {
            let x = random.unit() * size.x;
            let rise = horizon - ridge.at(x);
            if rise > 0.4 * unit {
                let height = unit * random.between(3.5, 6.5) * (1.2 - distance);
                plants::pine(
                    canvas,
                    light,
                    pt(x, horizon - rise * random.unit()),
                    height,
                    distance,
                );
            }
        }
    }
    let shore = lerp(horizon, size.y, 0.47);
    let bottom = if with_shore { shore + 3.0 * unit } else { size.y };
    surface(canvas, light, (horizon, bottom), hex(0x2a86a0), 0.35);
    if !with_shore {
        return Stage::new(canvas, horizon, horizon + 4.0 * unit, &[Balloon, Bird, Sailboat]);
    }
    let far = meadow::field(canvas, light, shore, [hex(0xa6cc60), hex(0x38844e)], random);
    let companions = &[Balloon, Bird, Butterfly, Flower, Mushroom, Sailboat];
    Stage { water: (horizon + 3.0 * unit, shore), ..Stage::new(canvas, horizon, far, companions) }
}

pub fn sea(canvas: &mut Canvas, light: &Light, random: &mut Random) -> Stage {
    let (size, unit) = (canvas.size(), canvas.unit());
    let horizon = (size.y * random.between(0.62, 0.71)).floor();
    sky::paint(canvas, light, horizon, random);
    for distance in [0.68, 0.45] {
        headland(canvas, light, horizon, -light.side(), distance, random);
    }
    let deep = hex(random.pick(&[0x1670a8, 0x12909c, 0x1c5c9c]));
    surface(canvas, light, (horizon, size.y), deep, 1.0);
    Stage::new(canvas, horizon, horizon + 4.0 * unit, &[Balloon, Bird, Bird, Sailboat, Sailboat])
}

/// Land that slopes into the water from one side of the image.
fn headland(
    canvas: &mut Canvas,
    light: &Light,
    horizon: f32,
    side: f32,
    distance: f32,
    random: &mut Random,
) -> Ridge {
    let (width, unit) = (canvas.size().x, canvas.unit());
    let (reach, seed) =
        (width * (random.between(0.2, 0.35) + 0.4 * distance), random.between(0.0, 256.0));
    let height = unit * random.between(6.0, 10.0);
    let ridge = Ridge::new(canvas, |x| {
        let inland = ramp(reach, 0.0, if side < 0.0 { x } else { width - x });
        horizon - height * inland * (2.0 - inland) * (1.0 + 0.4 * noise(x * 1.8 / unit, seed))
    });
    ridge.fill(canvas, horizon, |p, depth| {
        let exposure =
            0.75 - 0.6 * ramp(0.0, height, depth) + 0.3 * noise(p.x * 1.5 + p.y, p.y * 2.5);
        light.far(hex(0x4c8460), exposure, distance)
    });
    ridge
}

/// Water that mirrors what is above the horizon, the less so the higher its `chop` (0..1).
fn surface(
    canvas: &mut Canvas,
    light: &Light,
    (horizon, bottom): (f32, f32),
    deep: Colour,
    chop: f32,
) {
    let (size, unit) = (canvas.size(), canvas.unit());
    let sun = sky::sun_position(canvas, light, horizon);
    // Borrowing the sky's hue keeps a warm reflection in blue water from turning grey.
    let body = light.on(deep, 0.8).mix(light.sky[0], 0.65 * ramp(0.98, 0.87, light.direct.1));
    let crest = light.sky[2].mix(light.sky[1], 0.5);
    let sparkle = light.glow.screen(light.glow * 0.7);
    for y in horizon as usize..(bottom as usize).min(canvas.rows()) {
        let depth = y as f32 + 0.5 - horizon;
        let near = depth / (size.y - horizon);
        // Waves shrink towards the horizon.
        let (along, row) = (3.6 / (unit * (0.5 + near)), 620.0 * libm::logf(0.45 + near));
        let opacity = lerp(0.1 + 0.3 * chop, 0.6 + 0.25 * chop, near);
        let sheen = light.sky[1].mix(light.sky[2], 1.0 - near);
        let tint = sheen.mix(body, lerp(0.55 + 0.35 * chop, 1.0, near));
        for x in 0..canvas.width {
            let p = pixel_centre(x, y);
            let wave = noise((p.x - 0.5 * size.x) * along, row);
            let sway = wave * chop * unit * (1.5 + 6.0 * near);
            let mirrored =
                canvas.at(pt(p.x + sway, (horizon - depth + 0.6 * sway * chop).min(horizon - 1.0)));
            let path = smoothstep(unit * (5.0 + 14.0 * near), 0.0, (p.x - sun.x).abs());
            let colour = (mirrored.mix(tint, opacity) * (1.0 + 0.1 * chop * wave))
                .mix(crest, smoothstep(0.3, 0.85, wave) * (0.2 + 0.25 * chop))
                .screen(
                    sparkle
                        * (path
                            * (0.12 + 0.7 * smoothstep(0.0, 0.35, wave - 0.4 + 0.4 * path))
                            * (0.4 + 0.6 * chop)),
                );
            canvas.set(x, y, colour);
        }
    }
}

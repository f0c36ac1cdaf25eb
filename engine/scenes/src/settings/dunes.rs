//! Sand dunes and mesas.

use super::canvas::Canvas;
use super::colour::{hex, lerp, ramp, smoothstep};
use super::geometry::{Point, pt};
use super::land::{self, Ridge};
use super::light::Light;
use super::noise::{noise, zigzag};
use super::random::Random;
use super::things::Thing::{Balloon, Bird};
use super::{Stage, sky};

pub fn paint(canvas: &mut Canvas, light: &Light, random: &mut Random) -> Stage {
    let (size, unit) = (canvas.size(), canvas.unit());
    let horizon = size.y * random.between(0.62, 0.7);
    sky::paint(canvas, light, horizon, random);
    mesas(canvas, light, horizon, random);
    let level = |share: f32| lerp(horizon, size.y, share);
    let plain = light.far(hex(0xeeb070), 0.85, 0.25);
    canvas.wash(canvas.band(level(0.1), level(0.55) + 2.0 * unit), |_, _| plain);
    for (share, distance) in [(0.1, 0.36), (0.3, 0.18), (0.52, 0.05)] {
        let (height, first) = (unit * (5.5 + 14.0 * share), random.unit());
        for slot in [-1.0, 1.0, 0.0] {
            let summit = pt(
                size.x * (first + slot * 0.55),
                level(share) - height * random.between(0.7, 1.0),
            );
            dune(canvas, light, summit, level(share + 0.25), distance, random);
        }
    }
    Ridge::rolling(canvas, level(0.55), 2.0 * unit, random).fill(canvas, size.y, |p, depth| {
        let near = ramp(0.0, size.y - level(0.55), depth);
        let ripple =
            zigzag((depth + 0.12 * p.x) / (unit * 1.7) + 1.6 * noise(p.x * 0.5, p.y * 1.4));
        light.on(
            hex(0xf4c482).mix(hex(0xdc9858), near),
            1.0 - near * (0.12 + 0.26 * smoothstep(0.5, 0.0, ripple)),
        )
    });
    for _ in 0..4 {
        let foot = pt(land::aside(canvas, random), level(random.between(0.7, 0.98)));
        land::stone(canvas, light, foot, unit * random.between(1.0, 3.0), hex(0xb87858), random);
    }
    Stage::new(canvas, horizon, level(0.62), &[Balloon, Balloon, Bird])
}

fn mesas(canvas: &mut Canvas, light: &Light, horizon: f32, random: &mut Random) {
    let (unit, seed) = (canvas.unit(), random.between(0.0, 256.0));
    let ridge = Ridge::new(canvas, |x| {
        let land = noise(x * 1.3 / unit + seed, seed);
        horizon
            - unit * (1.0 + 5.0 * ramp(-0.5, 0.15, land) + 6.0 * smoothstep(0.1, 0.2, land) + land)
    });
    ridge.fill(canvas, horizon + 6.0 * unit, |p, _| {
        let exposure = 0.6 + 0.35 * noise(p.x * 3.0, p.y * 0.5) + 0.2 * noise(p.x * 0.2, p.y * 7.0);
        light.far(hex(0xc87858), exposure, lerp(0.7, 0.45, ramp(0.0, 12.0 * unit, horizon - p.y)))
    });
}

/// One dune, parted into light and shade by a winding crest.
fn dune(
    canvas: &mut Canvas,
    light: &Light,
    summit: Point,
    base: f32,
    distance: f32,
    random: &mut Random,
) {
    let (tall, wind) = (base - summit.y, random.between(0.35, 0.8));
    let ridge = Ridge::new(canvas, |x| {
        let off = (x - summit.x) / tall;
        summit.y + tall * 0.36 * ((off * off + 0.03).sqrt() - 0.173)
    });
    ridge.fill(canvas, base, |p, _| {
        let down = (p.y - summit.y) / tall;
        let crest = tall * wind * 9.0 * down * (down - 0.4) * (1.1 - down);
        let lit = smoothstep(-1.0, 1.0, (p.x - summit.x) * light.side() + crest);
        let exposure =
            lerp(0.36 + 0.45 * down, 1.0 - 0.2 * down, lit) + 0.04 * noise(p.x, p.y * 6.0);
        light.far(hex(0xf8946a).mix(hex(0xf4bc78), lit), exposure, distance)
    });
}

//! A misty forest floor.

use super::canvas::Canvas;
use super::colour::{Colour, gradient, hex, lerp, ramp, smoothstep};
use super::geometry::{heading, pt};
use super::land::{self, Ridge};
use super::light::{GOLDEN, Light, MOONLIGHT, MORNING, NOON, SUNSET};
use super::noise::noise;
use super::random::Random;
use super::shapes::{Shape, bowed};
use super::things::Thing::{Butterfly, Flower, Mushroom};
use super::{Stage, plants, sky};

/// Under the canopy the sky is the colour of the mist.
pub const GLADES: [Light; 5] = [
    Light { sky: [hex(0x5c9460), hex(0xc4dc8c), hex(0xf4f0b4)], haze: hex(0xb4d090), ..GOLDEN },
    Light { sky: [hex(0x3c8c7c), hex(0x98d4b0), hex(0xdcf4d0)], haze: hex(0x90c8ac), ..NOON },
    Light { sky: [hex(0x142c54), hex(0x2c6488), hex(0x62a8b8)], haze: hex(0x38749a), ..MOONLIGHT },
    Light { sky: [hex(0x5c8ca4), hex(0xb0d0d0), hex(0xf8ecd4)], haze: hex(0xaccac8), ..MORNING },
    Light { sky: [hex(0xb45c44), hex(0xf4ac64), hex(0xffe0a0)], haze: hex(0xeca870), ..SUNSET },
];

pub fn paint(canvas: &mut Canvas, light: &Light, random: &mut Random) -> Stage {
    let (size, unit) = (canvas.size(), canvas.unit());
    let horizon = size.y * random.between(0.6, 0.67);
    canvas.backdrop(horizon + 3.0 * unit, |p| {
        gradient(light.sky, p.y / horizon + 0.18 * noise(p.x * 0.8, p.y * 0.8))
    });
    let level = |share: f32| lerp(horizon, size.y, share);
    for (share, trunks, girth, distance) in
        [(0.0, 11, 1.0, 0.86), (0.13, 6, 1.8, 0.62), (0.27, 3, 3.4, 0.3)]
    {
        let ridge = Ridge::rolling(canvas, level(share), 2.0 * unit, random);
        for slot in 0..trunks {
            let x = size.x * (slot as f32 + random.between(0.1, 0.9)) / trunks as f32;
            trunk(canvas, light, (x, ridge.at(x) + 2.0 * unit), girth * unit, distance, random);
        }
        ridge.fill(canvas, level(share + 0.15) + 3.0 * unit, |p, depth| {
            let exposure = 0.8 - 0.4 * ramp(0.0, 8.0 * unit, depth) + 0.25 * noise(p.x, p.y * 3.5);
            light.far(hex(0x4c8848), exposure, distance * 0.85)
        });
        for _ in 0..4 {
            let x = random.unit() * size.x;
            let colours =
                [0.3, 0.9].map(|exposure| light.far(hex(0x44884c), exposure, distance * 0.8));
            fern(
                canvas,
                (x, ridge.at(x) + unit),
                unit * lerp(15.0, 4.0, distance),
                colours,
                random,
            );
        }
    }
    floor(canvas, light, level(0.4), random);
    sky::shafts(canvas, light, level(0.7), 0.42, random);
    canopy(canvas, light, random);
    let mote = if light.night { hex(0xe4f47c) } else { light.glow * 0.6 };
    for _ in 0..22 {
        let (at, radius) = (
            pt(random.unit() * size.x, random.between(0.15, 0.85) * size.y),
            random.between(0.3, 0.7) * unit,
        );
        canvas.glow(at, radius * 3.5, 0.0, mote * 0.25);
        canvas.glow(at, radius, 0.4, mote);
    }
    Stage::new(canvas, horizon, level(0.48), &[Butterfly, Flower, Mushroom, Mushroom])
}

fn trunk(
    canvas: &mut Canvas,
    light: &Light,
    (x, foot): (f32, f32),
    girth: f32,
    distance: f32,
    random: &mut Random,
) {
    let (girth, lean, seed) =
        (girth * random.between(0.7, 1.25), random.spread(0.07), random.between(0.0, 256.0));
    let middle = |y: f32| x + lean * (foot - y) * (0.4 + 0.6 * y / foot);
    let half = |y: f32| {
        let flare = ramp(foot - 4.0 * girth, foot, y);
        girth * (0.75 + 0.25 * y / foot + 0.7 * flare * flare)
    };
    let side = |sign: f32| {
        (0..=30)
            .map(|step| foot * step as f32 / 30.0)
            .map(move |y| pt(middle(y) + sign * half(y), y))
    };
    canvas.fill(&side(1.0).chain(side(-1.0).rev()).collect::<Shape>(), |p| {
        let across = (p.x - middle(p.y)) / half(p.y);
        let bark = noise(across * girth * 6.0 + seed, p.y * 0.6);
        let exposure = smoothstep(-0.3, 1.0, across * light.side() + 0.4 * bark);
        light.far(hex(0x705444) * (1.0 + 0.16 * bark), exposure, distance)
    });
}

fn fern(
    canvas: &mut Canvas,
    (x, y): (f32, f32),
    length: f32,
    colours: [Colour; 2],
    random: &mut Random,
) {
    for fan in [-1.0, 1.0, -0.4, 0.35] {
        let lean = fan + random.spread(0.2);
        let tip = pt(x, y) + heading(lean) * (length * random.between(0.8, 1.1));
        plants::frond(
            canvas,
            bowed(pt(x, y), tip, -0.28 * lean),
            (length / 7.0) as usize + 4,
            colours,
        );
    }
}

fn floor(canvas: &mut Canvas, light: &Light, level: f32, random: &mut Random) {
    let (size, unit) = (canvas.size(), canvas.unit());
    let seed = random.between(0.0, 256.0);
    Ridge::rolling(canvas, level, 2.0 * unit, random).fill(canvas, size.y, |p, depth| {
        let near = ramp(0.0, size.y - level, depth);
        let dapple = smoothstep(-0.2, 0.5, noise(p.x * 0.6 + seed, p.y * 2.8));
        light.on(hex(0x8cb450).mix(hex(0x34683e), near), 0.55 + 0.45 * dapple - 0.15 * near)
    });
    for _ in 0..3 {
        let foot = pt(land::aside(canvas, random), lerp(level, size.y, random.between(0.25, 0.7)));
        land::stone(canvas, light, foot, unit * random.between(2.0, 5.0), hex(0x98a094), random);
    }
    plants::grass(canvas, light, level + 3.0 * unit, 150, random);
    let colours = [light.on(hex(0x1c4838), 0.3), light.on(hex(0x4c9850), 0.8)];
    for x in [0.02, 0.98] {
        fern(
            canvas,
            (x * size.x, size.y + unit),
            unit * random.between(18.0, 27.0),
            colours,
            random,
        );
    }
}

/// Twigs that hang into the top of the image.
fn canopy(canvas: &mut Canvas, light: &Light, random: &mut Random) {
    let (size, unit) = (canvas.size(), canvas.unit());
    for (twigs, distance) in [(9, 0.45), (7, 0.08)] {
        let colours = [0.1, 0.9].map(|exposure| light.far(hex(0x38804a), exposure, distance));
        for twig in 0..twigs {
            let across = (twig as f32 + random.unit()) / twigs as f32 * 2.0 - 1.0;
            let root = pt(size.x * (0.5 + 0.55 * across), -3.0 * unit);
            let length = unit * (11.0 + 14.0 * across * across) * random.between(0.8, 1.2);
            let tip = root - heading(0.6 * across + random.spread(0.5)) * length;
            plants::frond(canvas, bowed(root, tip, 0.15 * across), 6, colours);
        }
    }
}

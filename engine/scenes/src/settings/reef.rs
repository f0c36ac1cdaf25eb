//! A coral reef.

use super::canvas::Canvas;
use super::colour::{Colour, WHITE, gradient, hex, lerp, ramp, smoothstep};
use super::geometry::{Bounds, Point, heading, pt};
use super::land::{self, Ridge};
use super::light::{Light, NOON};
use super::noise::noise;
use super::random::Random;
use super::shapes::{Shape, bowed, circle, ellipse, petal, stroke};
use super::things::Thing::Fish;
use super::{Stage, sky};

const fn water(surface: u32, middle: u32, deep: u32) -> Light {
    Light {
        sky: [hex(surface), hex(middle), hex(deep)],
        haze: hex(middle),
        glow: hex(0xd4fff0),
        direct: Colour(0.96, 1.03, 1.0),
        ambient: Colour(0.3, 0.48, 0.68),
        ..NOON
    }
}

pub const WATERS: [Light; 5] = [
    water(0x62dcd8, 0x1c96b8, 0x14608e),
    water(0x48b4ec, 0x1868b8, 0x143c80),
    water(0x90e4bc, 0x24a098, 0x12606e),
    water(0x3c88c4, 0x1c4488, 0x1a2458),
    water(0x9ceee8, 0x3cb8cc, 0x2484b0),
];

const CORALS: [u32; 5] = [0xf8786c, 0xf8a850, 0xe868a8, 0xa880e0, 0xf8d070];

pub fn paint(canvas: &mut Canvas, light: &Light, random: &mut Random) -> Stage {
    let (size, unit) = (canvas.size(), canvas.unit());
    let (bed, seed) = (size.y * random.between(0.8, 0.86), random.between(0.0, 256.0));
    canvas.backdrop(bed + 3.0 * unit, |p| gradient(light.sky, p.y / bed));
    canvas.wash(canvas.band(0.0, 0.2 * size.y), |p, under| {
        let high = ramp(0.2 * size.y, 0.0, p.y);
        let ripple = smoothstep(0.25, 0.0, noise(p.x * 0.7 + seed, p.y * (5.0 - 2.0 * high)).abs());
        under.screen(light.glow * (0.45 * high * high * ripple))
    });
    for (rise, murk) in [(24.0, 0.3), (12.0, 0.62)] {
        let row = random.between(0.0, 256.0);
        let ridge = Ridge::new(canvas, |x| {
            let off = 2.0 * x / size.x - 1.0;
            bed - unit * (rise * (0.3 + off * off) + 7.0 * noise(x * 1.5 / unit, row))
        });
        let tone = |y: f32| gradient(light.sky, y / bed).mix(light.sky[2] * 0.72, murk);
        for _ in 0..7 {
            let x = random.unit() * size.x;
            let (root, colour) = (pt(x, ridge.at(x) + 2.0 * unit), tone(ridge.at(x)));
            if random.chance(0.5) {
                kelp(canvas, root, unit * random.between(12.0, 28.0), [colour; 2], random);
            } else {
                branch(canvas, root, 0.0, unit * 3.6, 3, [colour; 2], random);
            }
        }
        ridge.fill(canvas, bed + 3.0 * unit, |p, _| {
            tone(p.y) * (1.0 + 0.06 * noise(p.x * 1.5, p.y * 2.0))
        });
    }
    Ridge::rolling(canvas, bed, 2.0 * unit, random).fill(canvas, size.y, |p, depth| {
        let near = ramp(0.0, size.y - bed, depth);
        let caustic = smoothstep(0.16, 0.0, noise(p.x * 1.1 + seed, p.y * 4.0).abs());
        light
            .on(hex(0xfce8b0), 0.9)
            .mix(light.sky[2], lerp(0.78, 0.2, near))
            .screen(light.glow * (0.22 * caustic * near))
    });
    sky::shafts(canvas, light, bed, 0.36, random);
    for (across, near) in [
        (random.between(0.3, 0.7), 0.35),
        (random.between(0.0, 0.18), 0.8),
        (random.between(0.82, 1.0), 0.8),
    ] {
        garden(canvas, light, pt(across * size.x, lerp(bed, size.y, near)), near, random);
    }
    for _ in 0..3 {
        bubbles(canvas, light, random);
    }
    Stage::new(canvas, bed, bed, &[Fish])
}

/// Weed, coral and sponges round a rock.
fn garden(canvas: &mut Canvas, light: &Light, foot: Point, near: f32, random: &mut Random) {
    let unit = canvas.unit() * (0.3 + near);
    let tones = |colour: u32| {
        [0.15, 1.0].map(|exposure| light.far(hex(colour), exposure, 0.55 * (1.0 - near)))
    };
    for _ in 0..4 {
        let root = foot + pt(random.spread(11.0), -1.0) * unit;
        kelp(canvas, root, unit * random.between(18.0, 40.0), tones(0x4cb878), random);
    }
    for side in [-1.0, 1.0] {
        let root = foot + pt(side * random.between(3.0, 9.0), 0.0) * unit;
        let colours = tones(random.pick(&CORALS));
        branch(canvas, root, 0.2 * side, unit * random.between(4.5, 6.5), 4, colours, random);
    }
    let [dark, bright] = tones(random.pick(&CORALS));
    let sponge = foot + pt(random.spread(12.0), 1.0) * unit;
    for lean in [-0.4, 0.35, 0.0] {
        let mouth = sponge + heading(lean) * (unit * random.between(7.0, 11.0));
        canvas.fill(&stroke(bowed(sponge, mouth, 0.3 * lean), 1.8 * unit, 3.0 * unit), |p| {
            dark.mix(
                bright,
                ramp(sponge.y, mouth.y, p.y) * (0.85 + 0.2 * noise(p.x * 9.0, p.y * 9.0)),
            )
        });
        canvas.flat(&ellipse(mouth, pt(1.65, 0.9) * unit), bright);
        canvas.flat(&ellipse(mouth, pt(1.05, 0.45) * unit), dark * 0.7);
    }
    for (x, y, radius) in [(-3.0, 1.0, 6.5), (5.0, 2.0, 4.2), (-10.0, 2.6, 2.4), (11.0, 2.8, 1.8)] {
        let colour = hex(0x8088a8).mix(light.haze, 0.5 * (1.0 - near));
        land::stone(canvas, light, foot + pt(x, y) * unit, radius * unit, colour, random);
    }
}

fn kelp(
    canvas: &mut Canvas,
    root: Point,
    height: f32,
    [dark, bright]: [Colour; 2],
    random: &mut Random,
) {
    let (phase, lean) = (random.spread(3.0), random.spread(0.2));
    let side = |sign: f32| {
        (0..=24).map(move |step| {
            let t = step as f32 / 24.0;
            let sway = lean * t + 0.06 * t.sqrt() * libm::sinf(9.0 * t + phase);
            root + pt(sway + sign * 0.1 * (t + 0.12) * (1.0 - t), -t) * height
        })
    };
    canvas.fill(&side(1.0).chain(side(-1.0).rev()).collect::<Shape>(), |p| {
        dark.mix(bright, (root.y - p.y) / height)
    });
}

/// Coral that forks `forks` more times, paling towards its tips.
fn branch(
    canvas: &mut Canvas,
    from: Point,
    angle: f32,
    length: f32,
    forks: u8,
    colours: [Colour; 2],
    random: &mut Random,
) {
    let to = from + heading(angle) * length;
    let (spine, width) = (bowed(from, to, 0.2 * angle), length * 0.3);
    let colour = colours[1].mix(colours[0], f32::from(forks) / 5.0);
    if forks == 0 {
        canvas.flat(&petal(spine, width * 1.3), colour);
        return;
    }
    canvas.flat(&stroke(spine, width, width * 0.8), colour);
    for side in [-1.0, 1.0] {
        let (turn, shrink) = (side * random.between(0.3, 0.65), random.between(0.66, 0.88));
        branch(
            canvas,
            from.towards(to, 0.92),
            0.8 * angle + turn,
            length * shrink,
            forks - 1,
            colours,
            random,
        );
    }
}

fn bubbles(canvas: &mut Canvas, light: &Light, random: &mut Random) {
    let (size, unit) = (canvas.size(), canvas.unit());
    let mut at = pt(random.unit() * size.x, random.between(0.35, 0.7) * size.y);
    for bubble in 0..6 {
        let radius = unit * (0.45 + 0.16 * bubble as f32) * random.between(0.7, 1.2);
        canvas.wash(Bounds::around(at, pt(radius, radius) * 1.2), |p, under| {
            let out = (p - at).length();
            let film = (0.1 + 0.45 * smoothstep(0.55 * radius, radius, out))
                * ramp(radius + 0.5, radius - 0.5, out);
            under.screen(light.glow * film)
        });
        canvas.flat(&circle(at + pt(0.35 * light.side(), -0.35) * radius, 0.2 * radius), WHITE);
        at = at + pt(random.spread(2.5), -random.between(3.0, 7.0)) * unit;
    }
}

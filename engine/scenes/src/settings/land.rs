//! Landforms: hills, mountains and stones.

use std::f32::consts::TAU;

use super::canvas::Canvas;
use super::colour::{Colour, WHITE, hex, lerp, ramp, smoothstep};
use super::geometry::{Point, heading, pt};
use super::light::Light;
use super::noise::noise;
use super::random::Random;
use super::shapes::Shape;

/// A skyline: one height for each column of pixels.
pub struct Ridge(Vec<f32>);

impl Ridge {
    pub fn new(canvas: &Canvas, height_at: impl Fn(f32) -> f32) -> Self {
        Self((0..=canvas.width).map(|x| height_at(x as f32)).collect())
    }

    /// A gentle wave that strays at most `swell` from `level`.
    pub fn rolling(canvas: &Canvas, level: f32, swell: f32, random: &mut Random) -> Self {
        let pace = random.between(0.045, 0.075) / canvas.unit();
        let (long, short) = (random.spread(TAU), random.spread(TAU));
        Self::new(canvas, |x| {
            level
                + swell
                    * (0.72 * libm::sinf(x * pace + long)
                        + 0.28 * libm::sinf(x * pace * 2.1 + short))
        })
    }

    #[inline]
    pub fn at(&self, x: f32) -> f32 {
        self.0[(x as i32).clamp(0, self.0.len() as i32 - 1) as usize]
    }

    /// Fills down to `bottom`. The shader also gets the depth below the skyline.
    pub fn fill(&self, canvas: &mut Canvas, bottom: f32, shader: impl Fn(Point, f32) -> Colour) {
        let skyline = self.0.iter().enumerate().map(|(x, y)| pt(x as f32, y.min(bottom)));
        let shape: Shape = skyline.chain([pt(canvas.size().x, bottom), pt(0.0, bottom)]).collect();
        canvas.fill(&shape, |p| shader(p, p.y - self.at(p.x)));
    }
}

/// A range of peaks, up to `height` tall, that stands on `base`.
pub fn mountains(
    canvas: &mut Canvas,
    light: &Light,
    base: f32,
    height: f32,
    distance: f32,
    random: &mut Random,
) {
    let width = canvas.size().x;
    let count = (width / (height * 1.25)) as usize + 2;
    let order = (0..count).step_by(2).chain((1..count).step_by(2));
    for slot in order {
        let tall = height
            * if slot % 2 == 0 { random.between(0.75, 1.0) } else { random.between(0.5, 0.75) };
        let x = width * (slot as f32 + random.spread(0.3)) / (count - 1) as f32;
        peak(canvas, light, pt(x, base - tall), base, base - height * 0.58, distance, random);
    }
}

fn peak(
    canvas: &mut Canvas,
    light: &Light,
    summit: Point,
    base: f32,
    snowline: f32,
    distance: f32,
    random: &mut Random,
) {
    let (tall, seed) = (base - summit.y, random.between(0.0, 256.0));
    let (steepness, drift) = (random.between(0.75, 1.05), random.spread(0.25));
    let fine = 80.0 / tall;
    let ridge = Ridge::new(canvas, |x| {
        let off = (x - summit.x).abs();
        let crags = noise(x * fine * 0.9, seed) * (0.25 * off).min(0.12 * tall);
        summit.y + off * steepness * (1.0 - 0.2 * ramp(0.0, 1.5 * tall, off)) + crags
    });
    let faces =
        |surface: Colour| [0.05, 1.0].map(|exposure| light.far(surface, exposure, distance));
    let (rock, snow) = (faces(hex(0x8088a4)), faces(WHITE.mix(light.sky[2], 0.1) * 1.05));
    ridge.fill(canvas, base, |p, _| {
        let (off, down) = (p.x - summit.x, (p.y - summit.y).max(0.0));
        let gullies = noise(off / (down + 0.25 * tall) * 55.0 + seed, down * fine * 0.55);
        let spine = down * (drift + 0.75 * gullies);
        let lit = smoothstep(-0.8, 0.8, (off - spine) * light.side()) * (0.85 + 0.25 * gullies)
            + 0.12 * gullies;
        let snowy = smoothstep(0.8, -0.8, p.y - snowline + gullies * tall * 0.24);
        let colour = rock[0].mix(rock[1], lit).mix(snow[0].mix(snow[1], lit), snowy);
        colour.mix(light.haze, 0.75 * smoothstep(0.3 * tall, 1.1 * tall, down))
    });
}

/// A random x that is clear of the image's middle, where the main object stands.
pub fn aside(canvas: &Canvas, random: &mut Random) -> f32 {
    canvas.size().x * (0.5 + random.between(0.26, 0.48) * random.pick(&[-1.0, 1.0]))
}

/// A rounded stone that rests on `foot`.
pub fn stone(
    canvas: &mut Canvas,
    light: &Light,
    foot: Point,
    radius: f32,
    colour: Colour,
    random: &mut Random,
) {
    let (radii, seed) =
        (pt(radius, radius * random.between(0.55, 0.8)), random.between(0.0, 256.0));
    let centre = foot - pt(0.0, radii.y * 0.45);
    let rim = (0..24).map(|step| {
        let way = heading(TAU * step as f32 / 24.0);
        let way = way * (1.0 + 0.22 * noise(way.x * 14.0 + seed, way.y * 14.0));
        centre + pt(way.x * radii.x, way.y.min(0.45 + 0.1 * way.y) * radii.y)
    });
    canvas.dim(foot - pt(0.3 * radius * light.side(), 0.0), pt(1.6, 0.4) * radius, WHITE * 0.65);
    canvas.fill(&rim.collect::<Shape>(), |p| {
        let facing = p.within(centre, radii).dot(pt(0.5 * light.side(), -0.8));
        light.on(
            colour,
            lerp(0.1, 1.0, smoothstep(-0.4, 0.8, facing + 0.3 * noise(p.x * 2.5, p.y * 3.0))),
        )
    });
}

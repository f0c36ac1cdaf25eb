//! The sky: its gradient, sun or moon, stars, clouds and shafts of light.

use super::canvas::Canvas;
use super::colour::{CREAM, Colour, WHITE, gradient, lerp, ramp, smoothstep};
use super::geometry::{Bounds, Point, pt};
use super::light::Light;
use super::noise::noise;
use super::random::Random;
use super::shapes::circle;

pub fn sun_position(canvas: &Canvas, light: &Light, horizon: f32) -> Point {
    pt(canvas.size().x * (0.5 + 0.42 * light.sun.x), horizon * (1.0 + light.sun.y))
}

/// Paints down to `horizon` and a little beyond, for hills to cover.
pub fn paint(canvas: &mut Canvas, light: &Light, horizon: f32, random: &mut Random) {
    let (size, unit) = (canvas.size(), canvas.unit());
    let sun = sun_position(canvas, light, horizon);
    let (seed, wisp) = (random.between(0.0, 256.0), light.sky[2].mix(light.direct, 0.5));
    let (falloff, fine) = (1.0 / (420.0 * unit * unit), 1.0 / unit);
    canvas.backdrop(horizon + 8.0 * unit, |p| {
        let cirrus = noise(p.x * fine * 0.55 + seed, (p.y + 0.08 * p.x) * fine * 4.0 + seed);
        let halo = 0.7 / (1.0 + (p - sun).dot(p - sun) * falloff);
        gradient(light.sky, p.y / horizon)
            .mix(wisp, 0.28 * smoothstep(0.05, 0.9, cirrus))
            .screen(light.glow * halo)
    });
    if light.night {
        for _ in 0..90 {
            let at = pt(random.unit() * size.x, random.unit() * horizon * 0.8);
            let brightness = random.between(0.3, 1.0) * ramp(horizon, 0.0, at.y);
            canvas.glow(at, 0.8 + brightness, 0.2, CREAM * brightness);
        }
    }
    let radius = unit * lerp(6.0, 3.2, -light.sun.y);
    canvas.glow(sun, radius * 2.6, 0.1, light.glow * 0.6);
    canvas.fill(&circle(sun, radius), |p| {
        let craters =
            if light.night { smoothstep(0.0, 0.5, noise(p.x * 4.0, p.y * 4.0)) } else { 0.0 };
        CREAM.mix(WHITE, 0.5).mix(light.glow, 0.28 * craters)
    });
    let clouds = 3 + random.below(2);
    for cloud in 0..clouds {
        let high = (cloud as f32 + random.unit()) / clouds as f32;
        let base = pt(random.unit() * size.x, horizon * lerp(0.8, 0.22, high));
        let half_width = unit * lerp(11.0, 21.0, high);
        let hides_sun =
            (sun - base).within(pt(0.0, -0.3 * half_width), pt(1.6, 0.8) * half_width).length()
                < 1.0;
        if !hides_sun {
            cumulus(canvas, light, base, half_width, horizon, random);
        }
    }
}

/// A heap of puffs on a flat base.
fn cumulus(
    canvas: &mut Canvas,
    light: &Light,
    base: Point,
    half_width: f32,
    horizon: f32,
    random: &mut Random,
) {
    let behind = gradient(light.sky, base.y / horizon);
    let lit =
        light.direct.mix(light.sky[2], 0.25).mix(behind, if light.night { 0.45 } else { 0.08 });
    let shaded = lit.mix(behind * 0.95, 0.6);
    let towards_sun = pt(0.5 * light.side(), -0.85);
    for puff in 0..10 {
        let along = random.spread(0.14) + [0.0, -0.38, 0.38, -0.74, 0.74][puff % 5];
        let bulk = 1.0 - 0.62 * along.abs();
        let radius = half_width * bulk * random.between(0.24, 0.36);
        let lift = half_width * bulk * bulk * lerp(0.33, 0.0, puff as f32 / 9.0);
        let (centre, radii) = (base + pt(along * half_width, -lift), pt(radius * 1.25, radius));
        canvas.wash(Bounds::around(centre, radii * 1.1), |p, under| {
            let normal = p.within(centre, radii);
            let height = (base.y - p.y) / half_width;
            if normal.dot(normal) > 1.2 || height < -0.07 {
                return under;
            }
            let edge = normal.length() + 0.1 * noise(p.x * 2.2, p.y * 2.2);
            let colour = shaded
                .mix(lit, smoothstep(-0.25, 0.75, 1.4 * height + 0.35 * normal.dot(towards_sun)));
            under.mix(colour, smoothstep(1.0, 0.88, edge) * smoothstep(-0.07, 0.05, height))
        });
    }
}

/// Rays that fan out from above the image and fade by `bottom`.
pub fn shafts(canvas: &mut Canvas, light: &Light, bottom: f32, strength: f32, random: &mut Random) {
    let size = canvas.size();
    let source = pt(size.x * (0.5 + 0.75 * light.sun.x), -0.55 * size.y);
    let row = random.between(0.0, 256.0);
    let rays = |p: Point| {
        let bearing = (p.x - source.x) / (p.y - source.y);
        let ray = smoothstep(-0.15, 0.7, noise(bearing * 210.0, row));
        let reach = ramp(bottom, 0.0, p.y) * ramp(1.3, 0.4, bearing.abs());
        light.glow * (ray * reach * strength)
    };
    canvas.mist(bottom, rays, Colour::screen);
}

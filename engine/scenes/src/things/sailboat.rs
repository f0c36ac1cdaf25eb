//! A sloop.

use super::colour::{CREAM, Colour, hex, ramp, smoothstep};
use super::geometry::{Point, pt};
use super::noise::{noise, zigzag};
use super::random::Random;
use super::shapes::{blob, circle, polygon, straight, stroke};
use crate::sheet::{Landmarks, Layer};

/// Hull, jib, and the stripes on the mainsail.
const LIVERIES: [[u32; 3]; 6] = [
    [0xd23c36, 0xfdf4e0, 0xe04a3e],
    [0x23447c, 0xf5b83a, 0x2c62a8],
    [0xf6f0e4, 0xec5a44, 0x1f8f98],
    [0x9c5c34, 0xfdf4e0, 0xf08c38],
    [0x1c7c72, 0xf7906a, 0xf5c044],
    [0xf4c038, 0x4a9cd8, 0x2a4878],
];

#[rustfmt::skip]
const MAINSAIL: [(i16, i16); 9] = [
    (4, -90), (4, -90), (-32, -44), (-58, 8), (-72, 54), (-72, 54), (-34, 56), (4, 56), (4, 56),
];
#[rustfmt::skip]
const JIB: [(i16, i16); 10] = [
    (5, -76), (5, -76), (42, -34), (68, 14), (78, 56), (78, 56), (44, 52), (17, 58), (17, 58),
    (18, -6),
];
#[rustfmt::skip]
const HULL: [(i16, i16); 13] = [
    (-80, 76), (-80, 76), (0, 78), (86, 68), (86, 68), (74, 89), (56, 103), (56, 103), (0, 104),
    (-62, 103), (-62, 103), (-74, 92), (-79, 80),
];
const PENNANT: [(i16, i16); 8] =
    [(4, -104), (4, -104), (-10, -103), (-26, -101), (-26, -101), (-10, -96), (4, -95), (4, -95)];

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let (lamp, pixel) = (sheet.lamp, sheet.pixel());
    let [hull, jib, stripe] = random.pick(&LIVERIES).map(hex);
    let (stripes, pitch) = (random.between(14.0, 50.0), random.between(20.0, 34.0));
    draw_sail(sheet, &JIB, 12.0, 72.0, |_| jib);
    draw_sail(sheet, &MAINSAIL, 4.0, -76.0, |level| {
        let banded = ramp(0.5 * pixel, -0.5 * pixel, (zigzag(level / pitch) - 0.45) * pitch / 2.0);
        CREAM
            .mix(stripe, banded * ramp(pitch, pitch - 1.0, (level - stripes).abs() - stripes * 0.4))
    });

    let (wood, spar) = (hex(0x8c5a38), sheet.sturdy(3.4));
    sheet.fill(&blob(&PENNANT), |_| lamp.on(stripe, 0.9));
    sheet.fill(&stroke(straight(pt(5.0, 80.0), pt(4.0, -104.0)), spar * 1.3, spar), |p| {
        lamp.round(wood, pt((p.x - 4.5) / spar, 0.0))
    });
    sheet.fill(&stroke(straight(pt(5.0, 57.0), pt(-75.0, 55.0)), spar, spar), |_| {
        lamp.on(wood, 0.7)
    });

    sheet.fill(&polygon(&[(-34, 80), (-31, 67), (20, 66), (34, 78)]), |p| {
        lamp.on(CREAM.mix(wood, ramp(69.5, 68.5, p.y)), 0.75)
    });
    for x in [-20.0, -8.0, 16.0] {
        sheet.mark(&circle(pt(x, 73.0), 2.2), 1.0, |_| {
            hex(if lamp.night { 0xffd878 } else { 0x2c4468 })
        });
    }
    sheet.fill(&blob(&HULL), |p| {
        let below_deck = p.y - 78.0 + 0.0009 * (p.x + 20.0) * (p.x + 20.0);
        let planks = hull * (1.0 - 0.1 * smoothstep(0.35, 0.0, zigzag(below_deck / 6.0)));
        let paint = wood
            .mix(CREAM, ramp(2.0, 2.0 + pixel, below_deck))
            .mix(planks, ramp(5.5, 5.5 + pixel, below_deck));
        let wet = smoothstep(95.0, 104.0, p.y + 1.5 * noise(p.x * 2.0, 0.0));
        let paint = paint.mix(paint * hex(0x5a7c9c), wet);
        lamp.round(paint, pt(p.x / 120.0, (p.y - 84.0) / 36.0))
    });
    [pt(-8.0, 20.0), pt(-2.0, -72.0), pt(0.0, 96.0), pt(-68.0, 83.0), pt(70.0, 79.0)]
}

/// A sail that bellies out from the mast at `luff`, `span` wide at its foot.
fn draw_sail(
    sheet: &mut Layer,
    knots: &[(i16, i16)],
    luff: f32,
    span: f32,
    dye: impl Fn(f32) -> Colour,
) {
    let lamp = sheet.lamp;
    sheet.fill(&blob(knots), |p: Point| {
        let across = ((p.x - luff) / (span * (0.1 + ramp(-90.0, 56.0, p.y)))).clamp(0.0, 1.0);
        let level = p.y + 16.0 * across * (1.0 - across) + 0.08 * (p.x - luff).abs();
        let seam = 0.06 * smoothstep(0.12, 0.0, zigzag(level / 19.0));
        let crease = 0.07 * noise(across * 50.0, p.y * 0.5);
        let belly = 0.5
            + 0.45 * smoothstep(0.0, 0.6, across)
            + 0.14 * across * lamp.direction.x * span.signum();
        lamp.on(dye(level) * (1.0 - seam), belly + crease)
    });
}

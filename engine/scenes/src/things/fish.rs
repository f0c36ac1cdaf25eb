//! A reef fish.

use super::colour::{CREAM, Colour, INK, WHITE, hex, ramp, smoothstep};
use super::geometry::{Point, pt};
use super::noise::{cell, noise, zigzag};
use super::random::Random;
use super::shapes::{Shape, blob, bowed, circle, leaf};
use crate::sheet::{Landmarks, Layer};

#[derive(Clone, Copy)]
enum Pattern {
    Bands,
    Stripes,
    Spots,
    Patches,
    Plain,
}

/// Back, belly, fins and markings.
const SPECIES: [([u32; 4], Pattern); 7] = [
    ([0xf4641c, 0xffa63c, 0xf7842a, 0xfffaf0], Pattern::Bands),
    ([0x2648c8, 0x4a9cf0, 0xfdd835, 0xffe66a], Pattern::Stripes),
    ([0xfbc21e, 0xfff0a0, 0xfdd040, 0x2c2a4a], Pattern::Bands),
    ([0xdc3545, 0xff9a6a, 0xe8505a, 0x9ff0f4], Pattern::Spots),
    ([0xf6ece0, 0xfffaf2, 0xf9a678, 0xf0501e], Pattern::Patches),
    ([0xa040c0, 0xffb86a, 0xf466a8, 0xffffff], Pattern::Plain),
    ([0xf57a18, 0xffdc6a, 0xf95f38, 0xffffff], Pattern::Plain),
];

#[rustfmt::skip]
const BODY: [(i16, i16); 12] = [
    (104, 4), (88, -22), (52, -44), (8, -46), (-34, -26), (-66, -9), (-66, 9), (-34, 26),
    (8, 44), (52, 44), (86, 28), (100, 14),
];
#[rustfmt::skip]
const FORKED_TAIL: [(i16, i16); 10] = [
    (-54, -8), (-78, -34), (-109, -48), (-109, -48), (-92, 0), (-109, 48), (-109, 48), (-78, 34),
    (-54, 8), (-52, 0),
];
const ROUND_TAIL: [(i16, i16); 7] =
    [(-54, -7), (-80, -30), (-100, -32), (-109, 0), (-100, 32), (-80, 30), (-54, 7)];
const DORSAL_FIN: [(i16, i16); 7] =
    [(62, -34), (34, -62), (-6, -68), (-48, -54), (-48, -54), (-40, -18), (10, -20)];
const ANAL_FIN: [(i16, i16); 6] = [(8, 36), (-16, 56), (-46, 52), (-46, 52), (-40, 20), (-10, 20)];
const PELVIC_FIN: [(i16, i16); 5] = [(58, 36), (48, 56), (26, 68), (26, 68), (32, 36)];
const SIDE_FIN: [(i16, i16); 6] = [(50, 10), (50, 10), (28, 2), (12, 10), (16, 26), (34, 25)];

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let (lamp, pixel) = (sheet.lamp, sheet.pixel());
    let (colours, pattern) = random.pick(&SPECIES);
    let [back, belly, fins, marking] = colours.map(hex);
    let (depth, seed) = (random.between(0.78, 1.12), random.spread(100.0));
    let deepen = |knots: &[(i16, i16)]| -> Shape {
        blob(knots).iter().map(|p| pt(p.x, p.y * depth)).collect()
    };
    let tail: &[_] = if random.chance(0.6) { &FORKED_TAIL } else { &ROUND_TAIL };
    draw_fin(sheet, &deepen(tail), pt(-40.0, 0.0), 72.0, fins);
    draw_fin(sheet, &deepen(&DORSAL_FIN), pt(45.0, 40.0), 125.0, fins);
    draw_fin(sheet, &deepen(&ANAL_FIN), pt(20.0, -10.0), 90.0, fins);
    draw_fin(sheet, &deepen(&PELVIC_FIN), pt(58.0, 20.0), 55.0, fins);

    sheet.fill(&deepen(&BODY), |p| {
        let down = p.y / (47.0 * depth);
        let skin = back.mix(belly, smoothstep(-0.5, 0.9, down));
        let inside = |distance: f32| ramp(0.6 * pixel, -0.6 * pixel, distance);
        let trunk = smoothstep(62.0, 50.0, p.x);
        let skin = match pattern {
            Pattern::Bands => {
                let off = zigzag((p.x + 11.0 * down * down - 2.0) / 52.0) * 26.0;
                skin.mix(INK, inside(off - 9.5) * smoothstep(84.0, 80.0, p.x))
                    .mix(marking, inside(off - 7.0) * smoothstep(84.0, 80.0, p.x))
            }
            Pattern::Stripes => {
                let off = zigzag((p.y + 0.004 * (p.x - 20.0) * (p.x - 20.0) * down) / 13.0) * 6.5;
                skin.mix(marking, inside(off - 1.7) * trunk)
            }
            Pattern::Spots => {
                let stagger = 0.5 * (cell(p.y / 12.0).0 % 2) as f32;
                let off = pt(cell(p.x / 14.0 + stagger).1 - 0.5, cell(p.y / 12.0).1 - 0.5);
                skin.mix(marking, inside(off.length() * 13.0 - 2.4) * trunk)
            }
            Pattern::Patches => skin.mix(marking, inside(30.0 * noise(p.x + seed, p.y + seed))),
            Pattern::Plain => skin,
        };
        let scales = 1.0 + (0.08 - 0.16 * scale_depth(p)) * trunk * ramp(3.0, 1.0, pixel);
        lamp.round(skin * scales, pt((p.x - 22.0) / 115.0, down * 0.9))
    });

    sheet.shade(&leaf(bowed(pt(62.0, -24.0 * depth), pt(64.0, 32.0 * depth), 0.3), 3.0), 0.55);
    sheet.shade(&leaf(bowed(pt(105.0, 7.0), pt(88.0, 11.0), -0.2), 2.6), 1.0);
    let side_fin = blob(&SIDE_FIN);
    sheet.shade(&side_fin.iter().map(|&p| p + pt(-1.0, 4.0)).collect::<Shape>(), 0.45);
    draw_fin(sheet, &side_fin, pt(54.0, 10.0), 42.0, fins);
    let eye = pt(78.0, -9.0 * depth);
    sheet.shade(&circle(eye, 9.0), 0.5);
    sheet.mark(&circle(eye, 7.4), 1.0, |_| lamp.on(CREAM, 0.85));
    sheet.mark(&circle(eye + pt(0.6, 0.0), 5.3), 1.0, |_| INK);
    sheet.mark(&circle(eye + pt(2.0, -2.2), 1.7), 1.0, |_| WHITE);
    [pt(18.0, 0.0), pt(8.0, -58.0 * depth), pt(22.0, 37.0 * depth), pt(-82.0, 0.0), pt(95.0, 4.0)]
}

/// 0 at the free edge of a scale, rising to 1 where it slips under the one in front.
fn scale_depth(p: Point) -> f32 {
    let across = 1.0 - zigzag(p.y / 9.0);
    let along = cell(p.x / 8.0 - 0.6 * across * across).1;
    along.min(8.0 * (1.0 - along))
}

/// A fin whose rays spread from `root` and pale towards `length`.
fn draw_fin(sheet: &mut Layer, shape: &[Point], root: Point, length: f32, colour: Colour) {
    let (lamp, detail) = (sheet.lamp, ramp(4.0, 1.0, sheet.pixel()));
    sheet.fill(shape, |p| {
        let out = p - root;
        let bearing = out.y / (out.x.abs() + out.y.abs() + 1e-3);
        let ray = smoothstep(0.55, 0.0, zigzag(bearing * length / 8.0)) * detail;
        let edge = smoothstep(0.45, 1.05, out.length() / length);
        lamp.on(colour.mix(CREAM, 0.35 * edge), 0.62 + 0.38 * edge - 0.3 * ray)
    });
}

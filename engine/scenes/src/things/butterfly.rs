//! A butterfly from above, one pair of wings tilted away.

use super::colour::{CREAM, Colour, INK, gradient, hex, smoothstep};
use super::geometry::{Point, pt};
use super::noise::{noise, zigzag};
use super::random::Random;
use super::shapes::{Shape, blob, bowed, circle, ellipse, petal, straight, stroke};
use crate::sheet::{Landmarks, Layer};

/// From the root of a wing to its edge, then the border.
const WINGS: [[u32; 4]; 6] = [
    [0xc9401a, 0xf5821f, 0xfdc044, 0x2a1c24],
    [0x23309a, 0x2488ee, 0x7fe6f7, 0x1a1a38],
    [0xe09a1c, 0xfbd747, 0xfff3a8, 0x33282c],
    [0x6a2a8e, 0xdb55a4, 0xffbcc4, 0x351c44],
    [0x0e6a66, 0x2cc6a0, 0xd2f59a, 0x14282e],
    [0x7c1c2c, 0xe23c36, 0xff9a5c, 0x33202a],
];

#[rustfmt::skip]
const FOREWING: [(i16, i16); 9] = [
    (0, -14), (0, -14), (28, -52), (68, -75), (96, -71), (94, -42), (78, -6), (40, 3), (0, 4),
];

#[rustfmt::skip]
const HINDWING: [(i16, i16); 9] = [
    (0, -6), (0, -6), (40, -10), (70, 2), (76, 30), (60, 56), (34, 64), (13, 42), (0, 16),
];

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let colours = random.pick(&WINGS).map(hex);
    let (tilt, tailed, eyed) = (random.between(0.62, 0.92), random.chance(0.4), random.chance(0.5));
    for spread in [-tilt, 1.0] {
        let open =
            |shape: Shape| -> Shape { shape.iter().map(|p| pt(p.x * spread, p.y)).collect() };
        if tailed {
            let tail = petal(bowed(pt(46.0, 50.0), pt(63.0, 82.0), 0.12), sheet.sturdy(10.0));
            sheet.fill(&open(tail), |_| colours[3]);
        }
        for (knots, heart) in [(&HINDWING, pt(49.0, 32.0)), (&FOREWING, pt(64.0, -44.0))] {
            draw_wing(sheet, &open(blob(knots)), colours, spread);
            if eyed {
                for (radius, colour) in [(11.0, CREAM), (8.5, colours[3]), (3.5, colours[2])] {
                    sheet.mark(&open(circle(heart, radius)), 0.95, |_| colour);
                }
            }
        }
    }
    draw_body(sheet);
    [pt(0.0, -4.0), pt(0.0, -27.0), pt(0.0, 32.0), pt(-82.0 * tilt, -60.0), pt(82.0, -60.0)]
}

fn draw_wing(sheet: &mut Layer, wing: &[Point], colours: [Colour; 4], spread: f32) {
    let lamp = sheet.lamp;
    let [inner, middle, outer, border] = colours;
    let exposure = 0.85 + 0.15 * lamp.direction.x * spread.signum();
    let root = pt(0.0, -3.0);
    sheet.raise(wing, 2.5, |_| lamp.on(border, exposure));

    // Coloured cells fan out from the root; the border shows between them as veins.
    let edge: Shape = wing.iter().copied().filter(|p| p.x.abs() > 9.0 * spread.abs()).collect();
    let inset =
        |p: Point, by: f32| p + (root - p).unit() * by * (0.3 + (p - root).length() / 110.0);
    for arc in edge.windows(7).step_by(6) {
        let scallop = [17.0, 13.5, 12.0, 11.5, 12.0, 13.5, 17.0];
        let cell: Shape =
            arc.iter().zip(scallop).map(|(&p, by)| inset(p, by)).chain([root]).collect();
        sheet.mark(&cell, 1.0, |p| {
            let reach = pt(p.x / spread, p.y + 3.0).length() / 88.0;
            let dust = noise(p.x * 5.0, p.y * 5.0);
            lamp.on(gradient([inner, middle, outer], reach + 0.1 * dust), exposure)
        });
        let vein = stroke(straight(root, inset(arc[0], 10.0)), 0.8, 2.0);
        sheet.mark(&vein, 0.85, |_| border);
        for spot in [arc[1], arc[4]] {
            let reach = (spot - root).length();
            if reach > 55.0 {
                sheet.mark(&circle(inset(spot, 5.5), reach / 42.0), 0.9, |_| {
                    lamp.on(CREAM, exposure)
                });
            }
        }
    }
}

fn draw_body(sheet: &mut Layer) {
    let lamp = sheet.lamp;
    let (fur, width) = (hex(0x5c4448), sheet.sturdy(1.8));
    for side in [-1.0, 1.0] {
        let tip = pt(side * 15.0, -72.0);
        sheet.fill(&stroke(bowed(pt(0.0, -26.0), tip, -0.1 * side), width, width), |_| INK);
        sheet.fill(&circle(tip, width.max(2.8)), |_| INK);
    }
    for (centre, radii) in [
        (pt(0.0, 20.0), pt(6.0, 26.0)),
        (pt(0.0, -8.0), pt(8.0, 16.0)),
        (pt(0.0, -27.0), pt(6.5, 6.5)),
    ] {
        sheet.raise(&ellipse(centre, radii), 2.0, |p| {
            let rings = 1.0 + 0.4 * zigzag(p.y / 6.0) * smoothstep(4.0, 10.0, p.y);
            lamp.round(fur * rings, p.within(centre, radii))
        });
    }
}

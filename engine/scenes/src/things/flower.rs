//! A flower on a leafy stem.

use std::f32::consts::TAU;

use super::colour::{Colour, gradient, hex, ramp, smoothstep};
use super::geometry::{Point, heading, pt};
use super::noise::noise;
use super::random::Random;
use super::shapes::{Shape, bend, bowed, circle, leaf, petal, straight, stroke};
use crate::sheet::{Landmarks, Layer};

#[derive(Clone, Copy)]
struct Species {
    /// The petals' colours, from root to tip.
    colours: [u32; 3],
    /// The central disc's colour and radius.
    disc: (u32, f32),
    /// How many petals each of the two rings has, and their width.
    petals: (usize, f32),
}

const SPECIES: [Species; 6] = [
    Species { colours: [0xd8d4b8, 0xfaf6ee, 0xffffff], disc: (0xf9b81e, 17.0), petals: (13, 16.0) },
    Species { colours: [0xe06a10, 0xfbb51c, 0xffdc48], disc: (0x6e3e1e, 25.0), petals: (14, 17.0) },
    Species { colours: [0x9c1c5c, 0xf070a8, 0xffc6dc], disc: (0xfbc632, 14.0), petals: (8, 29.0) },
    Species { colours: [0x5c1020, 0xe62e2a, 0xff6e48], disc: (0x3a2c3c, 14.0), petals: (5, 48.0) },
    Species { colours: [0x46309c, 0x8c74e4, 0xcdbcfa], disc: (0xfbc03a, 15.0), petals: (12, 17.0) },
    Species { colours: [0xb8281c, 0xf7742a, 0xffc850], disc: (0x7a2c22, 18.0), petals: (9, 25.0) },
];

const GREEN: Colour = hex(0x4a9a44);
const HEAD_RADIUS: f32 = 61.0;

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let lamp = sheet.lamp;
    let head = pt(random.between(4.0, 14.0), -46.0);
    let stem = [pt(0.0, 110.0), pt(random.between(-22.0, -6.0), 40.0), head];
    for (along, tip) in [(0.07, pt(62.0, 52.0)), (0.2, pt(-66.0, 38.0))] {
        draw_leaf(
            sheet,
            bend(stem, along),
            tip + pt(random.spread(7.0), random.between(0.0, 14.0)),
        );
    }
    let width = sheet.sturdy(6.0);
    sheet.fill(&stroke(stem, width * 1.35, width), |p| {
        let off = p.x - bend(stem, ramp(110.0, head.y, p.y)).x;
        lamp.round(GREEN * (0.7 + 0.35 * smoothstep(5.0, 45.0, p.y)), pt(off / width, 0.0))
    });

    let squash = random.between(0.8, 0.97);
    let face = |p: Point| head + pt(p.x, p.y * squash + 0.12 * p.x);
    draw_head(sheet, random.pick(&SPECIES), &face, random);
    let [top, left, right] = [pt(0.0, -32.0), pt(-32.0, 0.0), pt(32.0, 0.0)].map(face);
    [head, top, bend(stem, 0.07), left, right]
}

fn draw_leaf(sheet: &mut Layer, root: Point, tip: Point) {
    let (lamp, bow) = (sheet.lamp, 0.18 * (root.x - tip.x).signum());
    let spine = bowed(root, tip, bow);
    let tone = |p: Point| GREEN.mix(hex(0x9ccb52), ramp(10.0, 90.0, (p - root).length()));
    let rib = sheet.sturdy(2.5);
    sheet.fill(&stroke(straight(root, bend(spine, 0.3)), rib, rib), |_| lamp.on(GREEN, 0.6));
    sheet.fill(&leaf(spine, 25.0), |p| lamp.on(tone(p), 0.92 + 0.1 * noise(p.x * 3.0, p.y * 3.0)));
    sheet.shade(&leaf(bowed(root, tip, bow * 0.1), 13.0), 0.45);
    sheet.mark(&stroke(spine, 2.0, 0.4), 0.6, |_| lamp.on(hex(0xcbe68a), 0.9));
}

/// `face` carries a point of the flat flower head to its place on the stem.
fn draw_head(
    sheet: &mut Layer,
    species: Species,
    face: &impl Fn(Point) -> Point,
    random: &mut Random,
) {
    let (lamp, origin) = (sheet.lamp, pt(0.0, 0.0));
    let place = |shape: Shape| -> Shape { shape.into_iter().map(face).collect() };
    let (colours, centre) = (species.colours.map(hex), face(origin));
    sheet.fill(&place(circle(origin, 39.0)), |_| lamp.on(colours[1], 0.3));
    let (petals, petal_width) = species.petals;
    let spin = random.unit();
    for (offset, length, exposure) in [(0.0, HEAD_RADIUS, 0.6), (0.5, HEAD_RADIUS - 5.0, 0.9)] {
        for index in 0..petals {
            let way = heading(TAU * (index as f32 + offset + spin) / petals as f32);
            let spine = bowed(origin, way * (length + random.spread(2.5)), random.spread(0.07));
            let exposure = exposure - 0.1 * way.dot(lamp.direction) + random.spread(0.05);
            sheet.raise(&place(petal(spine, petal_width)), 1.6, |p| {
                let out = p - centre;
                let streak =
                    noise(out.unit().dot(way.across()) * 130.0, out.length() * 0.4 + way.x * 90.0);
                lamp.on(
                    gradient(colours, ramp(8.0, length, out.length()) + 0.12 * streak),
                    exposure,
                )
            });
        }
    }
    let (disc, radius) = (hex(species.disc.0), species.disc.1);
    let dome = |colour: Colour, p: Point| lamp.round(colour, (p - centre) * (0.95 / radius));
    sheet.raise(&place(circle(origin, radius)), 3.0, |p| dome(disc * 0.85, p));
    for seed in 1..70 {
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let out = (seed as f32 / 70.0).sqrt();
        let floret = circle(heading(seed as f32 * GOLDEN_ANGLE) * (out * radius), radius * 0.075);
        sheet
            .mark(&place(floret), 0.9, |p| dome(disc.mix(hex(0xffe27a), 0.5 * out * out) * 1.1, p));
    }
}

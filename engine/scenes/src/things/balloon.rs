//! A hot-air balloon.

use super::colour::{CREAM, Colour, hex, lerp, ramp, smoothstep};
use super::geometry::pt;
use super::noise::{cell, noise, zigzag};
use super::random::Random;
use super::shapes::{Shape, blob, leaf, polygon, straight, stroke};
use crate::sheet::{Landmarks, Layer};

const FABRICS: [[u32; 4]; 6] = [
    [0xe8483f, 0xfdf4e0, 0xf7b538, 0x24507a],
    [0x1f9e9a, 0xfdf4e0, 0xf4795b, 0xf9c74f],
    [0xf9c22e, 0xf2762e, 0xd6334c, 0x6b3a86],
    [0x2f62b8, 0xfdf4e0, 0xe84a55, 0xfdd35c],
    [0xee5d8a, 0xffd9a8, 0x7a4fb0, 0xfdf4e0],
    [0xf47b2a, 0xfdf4e0, 0x1d7187, 0x8fd0c4],
];

const RADIUS: f32 = 73.0;
const EQUATOR: f32 = -30.0;
const CROWN: f32 = -99.0;
const MOUTH: f32 = 62.0;

fn half_width(y: f32) -> f32 {
    if y < EQUATOR {
        let up = ramp(EQUATOR, CROWN, y);
        RADIUS * (1.0 - up * up).sqrt().max(0.01)
    } else {
        let down = ramp(EQUATOR, MOUTH, y);
        lerp(RADIUS, 15.0, down * down * (1.65 - 0.65 * down))
    }
}

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let fabric = random.pick(&FABRICS).map(hex);
    draw_basket(sheet, fabric[3]);
    draw_envelope(sheet, fabric, random);
    [pt(0.0, -18.0), pt(0.0, -90.0), pt(0.0, 92.0), pt(-64.0, EQUATOR), pt(64.0, EQUATOR)]
}

fn draw_envelope(sheet: &mut Layer, fabric: [Colour; 4], random: &mut Random) {
    let (lamp, pixel) = (sheet.lamp, sheet.pixel());
    let heights = (0..=48).map(|step| lerp(CROWN, MOUTH, (step * step) as f32 / (48.0 * 48.0)));
    let side = |sign: f32| heights.clone().map(move |y| pt(sign * half_width(y), y));
    let envelope: Shape = side(1.0).chain(side(-1.0).rev()).collect();
    let (pattern, spin) = (random.below(4), random.unit());
    sheet.fill(&envelope, |p| {
        let half = half_width(p.y);
        let across = (p.x / half).clamp(-1.0, 1.0);
        let longitude = across * (3.4 + 1.6 * across * across * across * across) + spin;
        let (gore, within) = cell(longitude);
        let latitude = p.y + 9.0 * (1.0 - across * across).sqrt() * half / RADIUS;
        let dye = |gore: u32| {
            let rings = |at: f32| {
                let (ring, along) = cell(at / 27.0);
                let [before, this] = [ring + 3, ring].map(|ring| fabric[ring as usize % 4]);
                before.mix(this, ramp(0.0, 1.4 * pixel / 27.0, along))
            };
            match pattern {
                0 => fabric[gore as usize % 4],
                1 => rings(latitude + 14.0 * zigzag(longitude * 0.5)),
                2 => rings(latitude + 27.0 * (gore % 4) as f32),
                _ => {
                    let off_belt = (latitude + 8.0 - 9.0 * zigzag(longitude)).abs();
                    let belt = fabric[2].mix(fabric[3], ramp(9.0, 9.0 + pixel, off_belt));
                    belt.mix(fabric[gore as usize % 2], ramp(14.0, 14.0 + pixel, off_belt))
                }
            }
        };
        let cloth = dye(gore - 1).mix(dye(gore), ramp(0.0, 4.5 * pixel / half, within));
        let seam =
            1.0 - 0.13 * smoothstep(0.3, 0.0, zigzag(longitude)) + 0.025 * noise(p.x * 4.0, p.y);
        let tilt = ((p.y - EQUATOR) / RADIUS).min(0.55);
        let normal =
            pt(across * (1.0 - tilt * tilt).sqrt() * 0.9 + (within - 0.5) * 0.3, tilt * 0.9);
        let burner = smoothstep(0.0, 70.0, p.y) * if lamp.night { 0.8 } else { 0.25 };
        lamp.round(cloth * seam, normal).screen(hex(0xff9a38) * burner)
    });
}

fn draw_basket(sheet: &mut Layer, skirt: Colour) {
    let lamp = sheet.lamp;
    sheet.fill(&polygon(&[(-14, 58), (14, 58), (8, 74), (9, 84), (-9, 84), (-8, 74)]), |p| {
        hex(0x4a2c2c).mix(hex(0xf08a30), smoothstep(11.0, 0.0, (p - pt(0.0, 74.0)).length()))
    });
    sheet.mark(&leaf(straight(pt(0.0, 82.0), pt(0.0, 64.0)), 5.0), 1.0, |_| hex(0xffe9a0));
    for x in [-7.5, 7.5] {
        let rope = stroke(straight(pt(x, 68.0), pt(x * 1.1, 84.0)), 1.2, 1.2);
        sheet.mark(&rope, 0.7, |_| lamp.on(CREAM, 0.5));
    }
    sheet.fill(&polygon(&[(-16, 60), (16, 60), (11, 71), (-11, 71)]), |p| {
        lamp.round(skirt, pt(p.x / 17.0, 0.2))
    });
    let basket = blob(&[(-12, 83), (-12, 83), (12, 83), (12, 83), (10, 98), (0, 100), (-10, 98)]);
    sheet.fill(&basket, |p| {
        let weave = 0.82 + 0.3 * zigzag(p.y / 3.5 + 0.5 * (cell(p.x / 4.0).0 % 2) as f32);
        lamp.round(hex(0xc48a4c) * weave, pt(p.x / 14.0, 0.0))
    });
    sheet.fill(&stroke(straight(pt(-13.0, 83.0), pt(13.0, 83.0)), 3.5, 3.5), |p| {
        lamp.round(hex(0x7d4a2c), pt(p.x / 15.0, -0.3))
    });
}

//! A cottage, seen from a corner: the gable on the left and the long wall on the right.

use super::colour::{CREAM, Colour, hex, ramp, smoothstep};
use super::geometry::{Point, pt};
use super::noise::{cell, grain, noise};
use super::random::Random;
use super::shapes::{blob, circle, polygon, rectangle, straight, stroke};
use crate::sheet::{Landmarks, Layer};

/// Walls, roof and woodwork.
const PAINTS: [[u32; 3]; 6] = [
    [0xfbf0da, 0xd0553a, 0x2a7f8c],
    [0xc8433a, 0x4c5468, 0x2c4a5c],
    [0xf7cd62, 0x9c4a3a, 0x35705a],
    [0xf8f4ec, 0x3f6694, 0xd2483c],
    [0x86b6d2, 0x5a4c5c, 0xf0b440],
    [0xf3bca4, 0x3c7470, 0x7a4636],
];

const STONE: Colour = hex(0xa39a94);

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let [walls, roof, woodwork] = random.pick(&PAINTS).map(hex);
    let peak = -58 - random.below(16) as i16;
    let gable_exposure = if sheet.lamp.direction.x < 0.0 { 1.0 } else { 0.5 };
    let side_exposure = 1.45 - gable_exposure;
    draw_walls(sheet, walls, peak, [gable_exposure, side_exposure], random.chance(0.55));
    draw_door(sheet, woodwork, gable_exposure);
    draw_attic_window(sheet, pt(-42.0, f32::from(peak) * 0.25 - 2.0), gable_exposure);
    for centre in [pt(28.0, 38.0), pt(66.0, 35.5)] {
        draw_window(sheet, centre, woodwork, side_exposure);
    }
    draw_roof(sheet, roof, peak, 0.55 + 0.45 * side_exposure);
    draw_chimney(sheet, pt(random.between(14.0, 42.0), f32::from(peak) + 26.0));
    for (centre, radius) in
        [(pt(-88.0, 62.0), 16.0), (pt(-73.0, 68.0), 11.0), (pt(90.0, 61.0), 14.0)]
    {
        draw_bush(sheet, centre, radius, random);
    }
    [
        pt(0.0, 14.0),
        pt(-40.0, f32::from(peak) + 9.0),
        pt(4.0, 71.0),
        pt(-78.0, 30.0),
        pt(82.0, 28.0),
    ]
}

fn draw_walls(sheet: &mut Layer, paint: Colour, peak: i16, exposures: [f32; 2], boarded: bool) {
    let lamp = sheet.lamp;
    let gable = polygon(&[(-88, 76), (-88, 6), (-42, peak), (5, 6), (5, 80)]);
    let side = polygon(&[(4, 80), (4, 0), (91, 0), (91, 73)]);
    for ((shape, slope), exposure) in [(gable, -0.043), (side, 0.08)].iter().zip(exposures) {
        sheet.fill(shape, |p| {
            let level = p.y + slope * (p.x - 4.0);
            let mottle = noise(p.x * 2.5, p.y * if boarded { 9.0 } else { 2.5 });
            let gap = if boarded { smoothstep(0.65, 1.0, cell(level / 7.5).1) } else { 0.0 };
            let wall = paint * (1.0 + 0.035 * mottle - 0.14 * gap);
            let footing = STONE * (0.9 + 0.25 * noise(p.x * 6.0, p.y * 9.0));
            lamp.on(
                wall.mix(footing, ramp(69.0, 70.0, level)),
                exposure - 0.15 * smoothstep(40.0, 80.0, p.y),
            )
        });
    }
    let under_eaves =
        [(-90, 20), (-90, 0), (-42, peak), (92, 0), (92, 19), (4, 22), (-42, peak + 20)];
    sheet.shade(&polygon(&under_eaves), 0.55);
}

fn draw_roof(sheet: &mut Layer, tiles: Colour, peak: i16, exposure: f32) {
    let (lamp, top) = (sheet.lamp, f32::from(peak));
    sheet.fill(&polygon(&[(-42, peak), (56, peak + 6), (103, 10), (9, 13)]), |p| {
        let down = (p.y - top - 0.03 * (p.x + 42.0)) / (12.0 - top);
        let (row, within_row) = cell(down * 8.0);
        let (column, within_tile) = cell((p.x - 50.0 * down) / 11.0 + 0.5 * (row % 2) as f32);
        let lap = 0.22 * smoothstep(0.4, 0.0, within_row) + 0.1 * smoothstep(0.2, 0.0, within_tile);
        let weathering = 0.06 * grain(row * 97 + column) + 0.05 * noise(p.x, p.y);
        lamp.on(tiles * (1.08 - lap + weathering), exposure + 0.08 - 0.2 * down)
    });
    let apex = pt(-42.0, top);
    sheet.fill(&stroke(straight(apex, pt(57.0, top + 6.0)), 5.0, 4.5), |_| {
        lamp.on(tiles * 0.8, 0.9)
    });
    for (eave, exposure) in [(pt(-97.0, 11.0), 0.7), (pt(10.0, 13.0), 0.95)] {
        sheet.fill(&stroke(straight(apex, eave), 6.0, 6.0), |_| lamp.on(CREAM, exposure));
    }
    sheet.fill(&circle(apex, 3.2), |_| lamp.on(CREAM, 0.95));
}

fn draw_chimney(sheet: &mut Layer, base: Point) {
    let lamp = sheet.lamp;
    let brick = |p: Point| {
        let facing = lamp.direction.x * (2.0 * ramp(0.5, 1.5, p.x - base.x) - 1.0);
        let mortar = 0.15 * smoothstep(0.6, 1.0, cell(p.y / 4.5).1);
        lamp.on(hex(0xb8705a) * (1.0 - mortar), 0.65 + 0.45 * facing)
    };
    let stack = [pt(-8.0, -30.0), pt(9.0, -30.0), pt(9.0, 2.0), pt(1.0, 3.0), pt(-8.0, -8.0)];
    sheet.raise(&stack.map(|p| p + base), 4.0, brick);
    let cap = rectangle(base + pt(-10.5, -34.0), base + pt(11.5, -29.0));
    sheet.raise(&cap, 2.0, |_| lamp.on(STONE, 0.85));
}

fn draw_door(sheet: &mut Layer, paint: Colour, exposure: f32) {
    let lamp = sheet.lamp;
    let arch = |half: i16, top: i16| {
        let (left, right, spring) = (-42 - half, -42 + half, top + 10);
        let foot = [(right, 77), (right, 77), (left, 76), (left, 76)];
        blob(
            &[
                &[(left, 56), (left + 1, spring), (-42, top), (right - 1, spring), (right, 56)],
                &foot[..],
            ]
            .concat(),
        )
    };
    sheet.mark(&arch(16, 24), 1.0, |_| lamp.on(CREAM, exposure));
    sheet.mark(&arch(13, 27), 1.0, |p| {
        let plank = 1.0 - 0.2 * smoothstep(0.7, 1.0, cell(p.x / 6.5).1);
        lamp.on(paint * plank, exposure * (0.4 + 0.6 * smoothstep(27.0, 42.0, p.y)))
    });
    sheet.mark(&circle(pt(-34.0, 55.0), 1.8), 1.0, |_| hex(0xffd970));
    sheet.fill(&polygon(&[(-60, 74), (-24, 75), (-24, 80), (-60, 79)]), |p| {
        lamp.on(STONE * 1.15, exposure * ramp(84.0, 75.0, p.y))
    });
}

/// Lamplight by night, and the sky's reflection by day. `down` runs from -1 to 1.
fn glass(night: bool, down: f32) -> Colour {
    let [top, bottom] = if night { [0xffb040, 0xffeaa0] } else { [0x2c4468, 0x8cc0dc] };
    hex(top).mix(hex(bottom), ramp(-1.0, 1.0, down))
}

fn draw_attic_window(sheet: &mut Layer, centre: Point, exposure: f32) {
    let lamp = sheet.lamp;
    sheet.raise(&circle(centre, 11.0), 1.5, |_| lamp.on(CREAM, exposure));
    sheet.mark(&circle(centre, 8.5), 1.0, |p| glass(lamp.night, (p.y - centre.y) / 8.5));
    draw_glazing_bars(sheet, centre, pt(9.0, 9.0), exposure);
}

fn draw_window(sheet: &mut Layer, centre: Point, shutters: Colour, exposure: f32) {
    let lamp = sheet.lamp;
    let panel = |half: Point| {
        let corners = rectangle(half * -1.0, half).into_iter();
        corners.map(|p| centre + pt(p.x, p.y - 0.06 * p.x)).collect::<Vec<_>>()
    };
    sheet.raise(&panel(pt(16.5, 12.5)), 1.5, |_| lamp.on(shutters, exposure));
    sheet.mark(&panel(pt(10.0, 13.5)), 1.0, |_| lamp.on(CREAM, exposure));
    sheet.mark(&panel(pt(7.8, 11.2)), 1.0, |p| glass(lamp.night, (p.y - centre.y) / 11.0));
    draw_glazing_bars(sheet, centre, pt(8.0, 12.0), exposure);
}

fn draw_glazing_bars(sheet: &mut Layer, centre: Point, half: Point, exposure: f32) {
    let colour = sheet.lamp.on(CREAM, exposure);
    for bar in [pt(half.x, 0.8), pt(0.8, half.y)] {
        sheet.mark(&rectangle(centre - bar, centre + bar), 1.0, |_| colour);
    }
}

fn draw_bush(sheet: &mut Layer, centre: Point, radius: f32, random: &mut Random) {
    let lamp = sheet.lamp;
    let foliage = |p: Point| {
        let leaves = hex(0x4f9448) * (1.0 + 0.25 * noise(p.x * 9.0, p.y * 9.0));
        lamp.round(leaves, (p - centre) * (0.8 / radius))
    };
    for (x, y) in [(0.0, -0.35), (-0.42, 0.05), (0.42, 0.0), (-0.35, 0.42), (0.35, 0.42)] {
        sheet.raise(&circle(centre + pt(x, y) * radius, radius * 0.64), 1.0, foliage);
    }
    let blossom = lamp.on(hex(random.pick(&[0xffd2de, 0xfff0b0, 0xf7809a])), 0.9);
    for _ in 0..7 {
        let at = centre + pt(random.spread(0.7), random.spread(0.65)) * radius;
        sheet.mark(&circle(at, 1.5), 1.0, |_| blossom);
    }
}

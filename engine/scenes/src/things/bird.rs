//! A songbird in flight.

use super::colour::{Colour, INK, WHITE, hex, lerp, smoothstep};
use super::geometry::{Point, Pose, heading, pt};
use super::noise::noise;
use super::random::Random;
use super::shapes::{bend, blob, bowed, circle, leaf, petal, straight};
use crate::sheet::{Landmarks, Layer};

/// Back, wing tips, breast and belly.
const PLUMAGES: [[u32; 4]; 6] = [
    [0x3a7fd5, 0x1f3f86, 0xf2893c, 0xfdf1dc],
    [0xe23d3d, 0x7d1f34, 0xf4644c, 0xfbb79a],
    [0xf7c92e, 0x35303c, 0xfbdc55, 0xfff6d6],
    [0x17a5a8, 0x145a80, 0xf79a3a, 0xfcd9a0],
    [0xa47754, 0x57402f, 0xf0682e, 0xf8efe0],
    [0x33457e, 0x1b2246, 0xd9513c, 0xfff6e6],
];

#[rustfmt::skip]
const BODY: [(i16, i16); 12] = [
    (88, 8), (79, -7), (62, -11), (42, 1), (10, 11), (-24, 30), (-52, 48), (-52, 48),
    (-18, 59), (22, 63), (58, 50), (79, 28),
];

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let lamp = sheet.lamp;
    let [back, tips, breast, belly] = random.pick(&PLUMAGES).map(hex);
    let sweep = random.between(-0.62, -0.05);
    let far_wing = Pose::new(pt(30.0, 14.0), 0.86, sweep + 0.62, false);
    draw_wing(sheet, &far_wing, back * 0.78, tips * 0.85, belly * 0.75);

    let (rump, fork) = (pt(-30.0, 44.0), random.between(-4.0, 16.0));
    for fan in [-1.0_f32, 1.0, -0.5, 0.5, 0.0] {
        let tip = rump + heading(-1.88 + 0.25 * fan) * (62.0 + fork * fan.abs());
        sheet.raise(&petal(straight(rump, tip), 16.0), 1.2, |p| {
            lamp.on(back.mix(tips, smoothstep(10.0, 60.0, (p - rump).length())), 0.8 - 0.15 * fan)
        });
    }

    let beak = random.pick(&[0xf5a833, 0x4a3c40]);
    sheet
        .fill(&blob(&[(82, 1), (82, 1), (96, 5), (107, 11), (107, 11), (82, 18), (82, 18)]), |p| {
            lamp.on(hex(beak), lerp(1.0, 0.35, smoothstep(9.5, 11.0, p.y)))
        });
    sheet.fill(&blob(&BODY), |p| {
        let down = noise(p.x * 1.6 + p.y, p.y * 7.0 + p.x * 2.5);
        let under = p.y + 0.3 * p.x - 36.0 + 2.5 * down;
        let front = belly.mix(breast, smoothstep(8.0, 56.0, p.x + 8.0 * down));
        let coat = back.mix(front, smoothstep(-2.5, 2.5, under)) * (1.0 + 0.05 * down);
        lamp.round(coat, pt((p.x - 30.0) / 110.0, (p.y + 0.33 * p.x - 39.0) / 40.0))
    });
    sheet.mark(&leaf(bowed(pt(88.0, 8.0), pt(52.0, 8.0), 0.12), 9.0), 0.75, |_| tips);
    sheet.mark(&circle(pt(72.0, 5.0), 5.2), 0.8, |_| belly);
    sheet.mark(&circle(pt(72.0, 5.0), 4.1), 1.0, |_| INK);
    sheet.mark(&circle(pt(73.3, 3.5), 1.3), 1.0, |_| WHITE);

    let near_wing = Pose::new(pt(20.0, 26.0), 1.0, sweep, false);
    draw_wing(sheet, &near_wing, back, tips, belly);
    let wing_top = near_wing.to_image(pt(0.0, -84.0));
    [pt(18.0, 34.0), wing_top, pt(20.0, 55.0), rump + heading(-1.88) * 48.0, pt(82.0, 11.0)]
}

/// Rows of feathers that fan out from the arm, the longest first.
fn draw_wing(sheet: &mut Layer, pose: &Pose, coat: Colour, tips: Colour, bar: Colour) {
    const FEATHERS: usize = 11;
    let lamp = sheet.lamp;
    let arm = [pt(4.0, 2.0), pt(24.0, -26.0), pt(10.0, -54.0)];
    let rows =
        [(1.0, coat.mix(tips, 0.3), tips), (0.58, coat, coat.mix(bar, 0.75)), (0.36, coat, coat)];
    for (row_length, root_colour, tip_colour) in rows {
        for feather in 0..FEATHERS {
            let t = feather as f32 / (FEATHERS - 1) as f32;
            let length = lerp(56.0, 65.0, t * t) * row_length;
            let root = bend(arm, t);
            let tip = root + heading(lerp(-1.75, -0.2, t * (0.5 + 0.5 * t))) * length;
            let shape = pose.place(&petal(bowed(root, tip, 0.06), 15.0));
            let along = |p: Point| (pose.to_local(p) - root).length() / length;
            sheet.raise(&shape, 1.2, |p| {
                lamp.on(
                    root_colour.mix(tip_colour, smoothstep(0.5, 0.95, along(p))),
                    0.68 + 0.3 * t,
                )
            });
        }
    }
    let shoulder = blob(&[(14, 6), (22, -22), (17, -48), (8, -68), (2, -42), (-4, -16), (-6, 4)]);
    sheet.fill(&pose.place(&shoulder), |p| {
        let p = pose.to_local(p);
        lamp.on(
            coat * (1.0 + 0.06 * noise(p.x * 3.0, p.y * 6.0)),
            0.72 + 0.3 * smoothstep(5.0, -45.0, p.y),
        )
    });
}

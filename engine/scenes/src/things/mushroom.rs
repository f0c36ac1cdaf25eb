//! A toadstool.

use std::f32::consts::TAU;

use super::colour::{CREAM, hex, ramp, smoothstep};
use super::geometry::{Point, Pose, heading, pt};
use super::noise::{noise, zigzag};
use super::random::Random;
use super::shapes::{Shape, blob, ellipse};
use crate::sheet::{Landmarks, Layer};

/// The cap's crown and rim, and whether it has spots.
const CAPS: [(u32, u32, bool); 6] = [
    (0xd42428, 0xf4582e, true),
    (0xe0302c, 0xf98a3a, true),
    (0x8a4a28, 0xd89a54, false),
    (0xe8781a, 0xfcc446, true),
    (0x6a3c9c, 0xc08ad8, true),
    (0xb02c44, 0xf0807c, false),
];

#[rustfmt::skip]
const STEM: [(i16, i16); 10] = [
    (-8, -24), (-11, 10), (-20, 46), (-26, 74), (-16, 86), (10, 87), (24, 76), (20, 46), (19, 10),
    (22, -24),
];
#[rustfmt::skip]
const RING: [(i16, i16); 11] = [
    (-12, 17), (-12, 17), (4, 20), (20, 18), (20, 18), (27, 35), (17, 36), (8, 40), (-3, 36),
    (-13, 37), (-22, 32),
];
#[rustfmt::skip]
const CAP: [(i16, i16); 10] = [
    (-80, -2), (-68, -32), (-38, -58), (0, -67), (38, -58), (68, -32), (80, -2), (50, -4), (0, -8),
    (-50, -4),
];

pub fn draw(sheet: &mut Layer, random: &mut Random) -> Landmarks {
    let lamp = sheet.lamp;
    let pose = Pose::new(pt(6.0, -14.0), 1.0, random.between(0.02, 0.2), false);
    let stretch = pt(random.between(0.82, 1.0), random.between(0.8, 1.08));
    let to_sheet = |p: Point| pose.to_image(pt(p.x * stretch.x, p.y * stretch.y));
    let to_cap = |p: Point| pose.to_local(p).within(pt(0.0, 0.0), stretch);
    let place = |shape: Shape| -> Shape { shape.into_iter().map(to_sheet).collect() };

    sheet.fill(&place(ellipse(pt(0.0, -2.0), pt(77.0, 19.0))), |p| {
        let out = to_cap(p).within(pt(0.0, -4.0), pt(77.0, 19.0));
        let gill = zigzag(16.0 * out.x / (out.x.abs() + out.y.abs() + 1e-3));
        lamp.on(hex(0xecc9a0) * (0.8 + 0.2 * gill), 0.75 * smoothstep(0.2, 1.1, out.length()))
    });
    let flesh = |p: Point| {
        let across = (p.x - 6.0 + 0.08 * (p.y + 10.0)) / (18.0 + 0.1 * p.y.max(0.0));
        let fibres = 1.0 + 0.06 * noise(across * 110.0, p.y * 0.7);
        let stained = CREAM
            .mix(hex(0xa88a58), 0.7 * smoothstep(62.0, 92.0, p.y + 9.0 * noise(p.x * 5.0, p.y)));
        lamp.round(stained * fibres, pt(across * 0.9, 0.0))
            .mix(lamp.on(hex(0xc8a078), 0.1), smoothstep(22.0, -18.0, p.y))
    };
    sheet.fill(&blob(&STEM), flesh);
    if random.chance(0.7) {
        sheet.raise(&blob(&RING), 4.5, |p| flesh(p) * (0.97 + 0.1 * ramp(18.0, 38.0, p.y)));
    }

    let (crown, rim, spotted) = random.pick(&CAPS);
    let normal = |p: Point| to_cap(p).within(pt(0.0, -8.0), pt(86.0, 66.0));
    sheet.fill(&place(blob(&CAP)), |p| {
        let at = to_cap(p);
        let streak = noise(at.x / (90.0 + at.y) * 220.0, at.y * 0.9);
        let skin = hex(crown).mix(hex(rim), smoothstep(-48.0, 6.0, at.y + 9.0 * streak));
        lamp.round(skin * (1.0 + 0.04 * streak), normal(p))
    });
    for spot in spots(random).into_iter().filter(|_| spotted) {
        let spot = place(spot);
        sheet.shade(&spot.iter().map(|&p| p + pt(0.0, 1.6)).collect::<Shape>(), 0.5);
        sheet.mark(&spot, 1.0, |p| lamp.round(CREAM, normal(p) * 0.8));
    }
    let [top, left, right] = [pt(0.0, -58.0), pt(-68.0, -10.0), pt(68.0, -10.0)].map(to_sheet);
    [pt(6.0, -8.0), top, pt(-1.0, 78.0), left, right]
}

/// Ragged spots that keep apart, foreshortened towards the edge of the cap.
fn spots(random: &mut Random) -> Vec<Shape> {
    let mut centres: Vec<Point> = Vec::new();
    for _ in 0..70 {
        let at = pt(random.spread(0.95), random.between(-0.95, -0.17));
        if at.length() < 0.93 && centres.iter().all(|&other| (other - at).length() > 0.27) {
            centres.push(at);
        }
    }
    let spot = |at: &Point| {
        let (radius, out) = (random.between(4.5, 9.0), at.unit());
        let foreshortening = (1.0 - at.dot(*at)).sqrt();
        let rim = (0..14).map(|step| {
            let way = heading(TAU * step as f32 / 14.0) * (radius * random.between(0.96, 1.04));
            pt(at.x * 76.0, at.y * 62.0 - 4.0)
                + out * (way.y * foreshortening)
                + out.across() * way.x
        });
        rim.collect()
    };
    centres.iter().map(spot).collect()
}

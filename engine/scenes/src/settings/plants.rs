//! Trees, grass and fronds.

use super::canvas::Canvas;
use super::colour::{Colour, WHITE, hex, lerp, ramp, smoothstep};
use super::geometry::{Point, heading, pt};
use super::light::Light;
use super::noise::noise;
use super::random::Random;
use super::shapes::{Shape, bend, bowed, circle, leaf, straight, stroke};

pub fn pine(canvas: &mut Canvas, light: &Light, foot: Point, height: f32, distance: f32) {
    const TIERS: usize = 6;
    let side = |sign: f32| {
        (1..=TIERS).flat_map(move |tier| {
            let down = tier as f32 / TIERS as f32;
            let (half, y) = (sign * height * (0.03 + 0.2 * down), -height * (1.0 - 0.92 * down));
            let neck = if tier == TIERS { 0.1 } else { 0.5 };
            [foot + pt(half, y), foot + pt(half * neck, y - 0.015 * height)]
        })
    };
    let top = foot - pt(0.0, height);
    let shape: Shape = side(1.0)
        .chain([foot + pt(0.0, 0.1 * height)])
        .chain(side(-1.0).rev())
        .chain([top])
        .collect();
    canvas.fill(&shape, |p| {
        let facing = (p.x - foot.x) * light.side() / height;
        light.far(hex(0x2f7058), 0.15 + 0.75 * smoothstep(-0.04, 0.1, facing), distance)
    });
}

pub fn broadleaf(
    canvas: &mut Canvas,
    light: &Light,
    foot: Point,
    height: f32,
    leaves: Colour,
    distance: f32,
    random: &mut Random,
) {
    let crown = foot - pt(0.0, height * 0.6);
    canvas.dim(foot - pt(0.25 * height * light.side(), 0.0), pt(0.6, 0.1) * height, WHITE * 0.78);
    canvas.flat(
        &stroke(straight(foot, crown), height * 0.08, height * 0.05),
        light.far(hex(0x5c4434), 0.4, distance),
    );
    for (x, y) in
        [(0.0, -0.18), (-0.17, -0.04), (0.17, -0.05), (-0.16, 0.14), (0.17, 0.14), (0.0, 0.08)]
    {
        let centre = crown + pt(x + random.spread(0.03), y + random.spread(0.03)) * height;
        canvas.fill(&circle(centre, height * random.between(0.17, 0.22)), |p| {
            let facing =
                (p - centre.towards(crown, 0.55)).dot(pt(0.6 * light.side(), -0.8)) / height;
            let dapple = 0.08 * noise(p.x * 8.0, p.y * 8.0);
            light.far(leaves, smoothstep(-0.22, 0.25, facing + dapple), distance)
        });
    }
}

/// Tufts from `far` to the bottom of the image, coloured from the ground that they grow in.
pub fn grass(canvas: &mut Canvas, light: &Light, far: f32, tufts: usize, random: &mut Random) {
    let (size, unit) = (canvas.size(), canvas.unit());
    for tuft in 0..tufts {
        let near = tuft as f32 / tufts as f32;
        let root = pt(random.unit() * size.x, lerp(far, size.y + 2.0 * unit, near));
        let (ground, height) = (canvas.at(root), unit * lerp(1.0, 6.0, near * near));
        let tip_colour = if random.chance(0.6) {
            (ground * 1.12).screen(light.glow * 0.14)
        } else {
            ground * 0.76
        };
        for blade in [-1.0, 0.0, 1.0] {
            let (lean, half) = (0.35 * blade + random.spread(0.25), 0.05 * height + 0.2);
            let from = root + pt(blade * half * 1.6, 0.0);
            let tip = from + heading(lean) * (height * random.between(0.6, 1.15));
            let knee = pt(lerp(from.x, tip.x, 0.3), lerp(from.y, tip.y, 0.55));
            let side = pt(half, 0.0);
            canvas.fill(
                &[from - side, knee - side * 0.8, tip, knee + side * 0.8, from + side],
                |p| ground.mix(tip_colour, ramp(0.0, 0.6 * height, root.y - p.y)),
            );
        }
    }
}

/// Drifts of blossom too small to count as objects.
pub fn specks(canvas: &mut Canvas, light: &Light, far: f32, colours: &[u32], random: &mut Random) {
    let (size, unit) = (canvas.size(), canvas.unit());
    for _ in 0..9 {
        let (x, near) = (random.unit() * size.x, random.unit());
        let colour = light.on(hex(random.pick(colours)), 0.9);
        for _ in 0..9 {
            let scatter = pt(random.spread(9.0), random.between(0.0, 4.0)) * (unit * (0.5 + near));
            let radius = unit * lerp(0.18, 0.5, near) * random.between(0.7, 1.2);
            canvas.flat(&circle(pt(x, lerp(far, size.y, near)) + scatter, radius), colour);
        }
    }
}

/// A fern, or with few broad leaflets, a leafy twig.
pub fn frond(canvas: &mut Canvas, spine: [Point; 3], leaflets: usize, [root, tip]: [Colour; 2]) {
    let length = (spine[2] - spine[0]).length();
    canvas.flat(&stroke(spine, length * 0.018, length * 0.006), root);
    for leaflet in 0..leaflets {
        let t = lerp(0.15, 1.0, leaflet as f32 / (leaflets - 1) as f32);
        let (at, onwards) = (bend(spine, t), (bend(spine, t + 0.05) - bend(spine, t)).unit());
        let reach = length * 0.22 * (1.15 - t * t);
        for side in [-1.0, 1.0] {
            let end = at + (onwards * 0.6 + onwards.across() * (0.8 * side)) * reach;
            let width = length * 0.75 / leaflets as f32 * (1.1 - 0.6 * t);
            canvas.flat(
                &leaf(bowed(at, end, -0.12 * side), width),
                root.mix(tip, t * (0.85 + 0.15 * side)),
            );
        }
    }
}

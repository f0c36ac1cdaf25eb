//! Paints an object's shadow on land, or its reflection on water.

use super::canvas::Canvas;
use super::colour::{WHITE, lerp, smoothstep};
use super::figure::Figure;
use super::geometry::{Bounds, Point, pt};
use super::light::Light;
use super::noise::noise;
use super::shapes::{leaf, straight};
use super::things::Habitat;

pub fn cast(canvas: &mut Canvas, figure: &Figure, light: &Light) {
    match figure.placement.thing.habitat() {
        Habitat::Ground => on_ground(canvas, figure, light),
        Habitat::Water => on_water(canvas, figure, light),
        Habitat::Air => {}
    }
}

fn on_ground(canvas: &mut Canvas, figure: &Figure, light: &Light) {
    let (foot, scale) = (figure.placement.foot(), figure.placement.pose.scale());
    let footprint = figure.placement.thing.footprint() * scale;
    let tint = light.ambient.mix(WHITE * 0.6, 0.5);
    let base = foot.y - 0.14 * footprint - 2.0 * scale;
    let flatten = |p: &Point| {
        let height = (base - p.y).max(0.0);
        pt(p.x - light.side() * height * 0.55, base + height * 0.17)
    };
    let flat: Vec<Point> = figure.outline.iter().map(flatten).collect();
    for blur in [pt(-2.5, 0.0), pt(2.5, 0.0), pt(0.0, -1.2), pt(0.0, 1.2)] {
        let shifted: Vec<Point> = flat.iter().map(|&p| p + blur * scale).collect();
        canvas.glaze(&shifted, |p, under| {
            under.mix(under * tint, 0.2 * smoothstep(base + 60.0 * scale, base, p.y))
        });
    }
    canvas.dim(pt(foot.x, base), pt(1.5, 0.32) * (footprint + 6.0 * scale), tint * 0.85);
}

fn on_water(canvas: &mut Canvas, figure: &Figure, light: &Light) {
    let (foot, scale) = (figure.placement.foot(), figure.placement.pose.scale());
    let (waterline, reach) = (foot.y - 1.5 * scale, 130.0 * scale);
    let area = Bounds { min: pt(foot.x - reach, waterline), max: foot + pt(reach, reach) };
    canvas.wash(area, |p, under| {
        let depth = p.y - waterline;
        let ripple = noise(p.x * 0.25, p.y * 7.0) * (3.0 * scale + depth * 0.2);
        let (colour, alpha) = figure.sample(pt(p.x + ripple, waterline - depth * 1.4));
        let strength = 0.55 * smoothstep(reach, 0.0, depth);
        under * (1.0 - alpha * strength)
            + colour * (lerp(0.35, 0.9, smoothstep(0.0, 30.0 * scale, depth)) * strength)
    });
    let half = figure.placement.thing.footprint();
    canvas.dim(foot, pt(1.4 * half, 11.0) * scale, light.ambient);
    for (from, to, below) in
        [(-1.55, -0.7, -1.5), (0.6, 1.3, -1.0), (-1.9, -1.1, 3.5), (0.9, 1.6, 4.0)]
    {
        let end = |along: f32| foot + pt(along * half, below) * scale;
        let foam = leaf(straight(end(from), end(to)), (3.4 - below * 0.45) * scale);
        canvas.glaze(&foam, |p, under| {
            under.mix(light.on(WHITE, 0.9), 0.55 + 0.3 * noise(p.x * 3.0, p.y * 6.0))
        });
    }
}

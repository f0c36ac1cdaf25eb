//! Traces the silhouette of a coverage mask.

use super::geometry::{Point, pt};

/// How far, in pixels, the polygon may stray from the traced line.
const TOLERANCE: f32 = 0.15;

type Pixel = (i32, i32);

/// The outer edge, at half coverage, of the region that holds `inside`. `coverage` must be zero
/// in column `width` and beyond, and everywhere else outside a finite area.
pub fn trace(coverage: impl Fn(Pixel) -> f32, inside: Pixel, width: i32) -> Vec<Point> {
    // Going right from inside, the first edge may be a hole's; holes wind the other way.
    (inside.0..width)
        .filter(|&x| coverage((x, inside.1)) >= 0.5 && coverage((x + 1, inside.1)) < 0.5)
        .map(|x| follow(&coverage, (x, inside.1)))
        .find(|ring| twice_area(ring) > 0.0)
        .map(|ring| simplify(&ring))
        .unwrap_or_default()
}

/// Walks clockwise along the edge that lies to the right of `start`.
fn follow(coverage: &impl Fn(Pixel) -> f32, start: Pixel) -> Vec<Point> {
    let step = |from: Pixel, by: Pixel| (from.0 + by.0, from.1 + by.1);
    let (mut pixel, mut out) = (start, (1, 0));
    let mut ring = Vec::new();
    loop {
        let (here, there) = (coverage(pixel), coverage(step(pixel, out)));
        // Keeping off pixel centres leaves a gap between edges that simplifying cannot close.
        let reach = ((here - 0.5) / (here - there)).clamp(0.12, 0.88);
        let centre = pt(pixel.0 as f32 + 0.5, pixel.1 as f32 + 0.5);
        ring.push(centre + pt(out.0 as f32, out.1 as f32) * reach);

        let along = (-out.1, out.0);
        let ahead = step(pixel, along);
        if coverage(ahead) < 0.5 {
            out = along;
        } else if coverage(step(ahead, out)) < 0.5 {
            pixel = ahead;
        } else {
            (pixel, out) = (step(ahead, out), (-along.0, -along.1));
        }
        if (pixel, out) == (start, (1, 0)) {
            return ring;
        }
    }
}

fn twice_area(ring: &[Point]) -> f32 {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(a, &b)| a.across().dot(b)).sum()
}

fn simplify(ring: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    let (first, second) = ring.split_at(ring.len() / 2);
    keep_corners(first, &mut kept);
    kept.extend(first.last());
    keep_corners(second, &mut kept);
    kept.extend(second.last());
    kept
}

/// Douglas-Peucker. Keeps the first point of `line` but not its last.
fn keep_corners(line: &[Point], kept: &mut Vec<Point>) {
    let [first, between @ .., last] = line else { return };
    let normal = (*last - *first).unit().across();
    let strays = between.iter().map(|&p| (p - *first).dot(normal).abs());
    match strays.zip(1..).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((distance, at)) if distance > TOLERANCE => {
            keep_corners(&line[..=at], kept);
            keep_corners(&line[at..], kept);
        }
        _ => kept.push(*first),
    }
}

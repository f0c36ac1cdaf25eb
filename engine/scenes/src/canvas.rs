//! The image being painted.

use super::colour::{BLACK, Colour, smoothstep};
use super::geometry::{Bounds, Point, pt};
use super::noise::grain;
use super::raster::{nearest, pixels, scan};

pub struct Canvas {
    pub width: usize,
    pub height: usize,
    colours: Vec<Colour>,
}

pub fn pixel_centre(x: usize, y: usize) -> Point {
    pt(x as i32 as f32 + 0.5, y as i32 as f32 + 0.5)
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, colours: vec![BLACK; width * height] }
    }

    /// A canvas without pixels. A background makes the same random draws on it, at almost no cost.
    pub fn unpainted(width: usize, height: usize) -> Self {
        Self { width, height, colours: Vec::new() }
    }

    /// The number of rows that can be painted: all, or none on an unpainted canvas.
    pub fn rows(&self) -> usize {
        self.colours.len() / self.width
    }

    pub fn size(&self) -> Point {
        pt(self.width as f32, self.height as f32)
    }

    /// A hundredth of the mean side: the unit in which scenery is measured.
    pub fn unit(&self) -> f32 {
        (self.width + self.height) as f32 / 200.0
    }

    /// The full width of the image between two heights.
    pub fn band(&self, top: f32, bottom: f32) -> Bounds {
        Bounds { min: pt(0.0, top), max: pt(self.width as f32, bottom) }
    }

    /// The colour of the nearest pixel.
    #[inline]
    pub fn at(&self, p: Point) -> Colour {
        let (x, y) = ((p.x as usize).min(self.width - 1), (p.y as usize).min(self.height - 1));
        self.colours.get(y * self.width + x).copied().unwrap_or(BLACK)
    }

    pub fn set(&mut self, x: usize, y: usize, colour: Colour) {
        self.colours[y * self.width + x] = colour;
    }

    /// Replaces each pixel in `area` with a function of its position and its colour.
    pub fn wash(&mut self, area: Bounds, shader: impl Fn(Point, Colour) -> Colour) {
        for y in pixels(area.min.y, area.max.y, self.rows()) {
            for x in pixels(area.min.x, area.max.x, self.width) {
                let colour = &mut self.colours[y * self.width + x];
                *colour = shader(pixel_centre(x, y), *colour);
            }
        }
    }

    /// A fast [`Self::wash`] for what changes slowly along a row: `shader` runs on every fourth
    /// column, and `blend` lays its interpolated colour over the old one.
    pub fn mist(
        &mut self,
        bottom: f32,
        shader: impl Fn(Point) -> Colour,
        blend: impl Fn(Colour, Colour) -> Colour,
    ) {
        const STRIDE: usize = 4;
        let rows = pixels(0.0, bottom, self.height);
        for (y, row) in rows.zip(self.colours.chunks_mut(self.width)) {
            let mut left = shader(pixel_centre(0, y));
            for (run, colours) in row.chunks_mut(STRIDE).enumerate() {
                let right = shader(pixel_centre((run + 1) * STRIDE, y));
                for (colour, along) in colours.iter_mut().zip([0.0, 0.25, 0.5, 0.75]) {
                    *colour = blend(*colour, left.mix(right, along));
                }
                left = right;
            }
        }
    }

    /// Paints the image from its top down to `bottom`, interpolating as [`Self::mist`] does.
    pub fn backdrop(&mut self, bottom: f32, shader: impl Fn(Point) -> Colour) {
        self.mist(bottom, shader, |_, colour| colour);
    }

    /// As [`Self::wash`], inside a polygon.
    pub fn glaze(&mut self, shape: &[Point], shader: impl Fn(Point, Colour) -> Colour) {
        scan(shape, self.width, self.rows(), |x, y, coverage| {
            let colour = &mut self.colours[y * self.width + x];
            *colour = colour.mix(shader(pixel_centre(x, y), *colour), coverage);
        });
    }

    pub fn fill(&mut self, shape: &[Point], shader: impl Fn(Point) -> Colour) {
        self.glaze(shape, |p, _| shader(p));
    }

    pub fn flat(&mut self, shape: &[Point], colour: Colour) {
        self.glaze(shape, |_, _| colour);
    }

    /// A round spot of light that fades out from `core`, a fraction of its radius.
    pub fn glow(&mut self, centre: Point, radius: f32, core: f32, light: Colour) {
        self.wash(Bounds::around(centre, pt(radius, radius)), |p, under| {
            under.screen(light * smoothstep(radius, radius * core, (p - centre).length()))
        });
    }

    /// A soft elliptical shadow.
    pub fn dim(&mut self, centre: Point, radii: Point, tint: Colour) {
        self.wash(Bounds::around(centre, radii), |p, under| {
            under.mix(under * tint, smoothstep(1.0, 0.2, p.within(centre, radii).length()))
        });
    }

    /// Quantises to RGB bytes with dithering, which hides banding and looks like paper grain.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.colours.len() * 3];
        for ((rgb, colour), seed) in bytes.chunks_exact_mut(3).zip(&self.colours).zip(0..) {
            let dither = 2.2 * grain(seed);
            let level = |value: f32| nearest((value * 255.0 + dither).clamp(0.0, 255.0)) as u8;
            rgb.copy_from_slice(&[level(colour.0), level(colour.1), level(colour.2)]);
        }
        bytes
    }
}

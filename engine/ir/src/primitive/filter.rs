//! Which source pixels an output pixel takes, and their weights. `resample.cu` does the same
//! arithmetic, in the same order.

use std::f64::consts::PI;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    Nearest,
    Linear,
    Cubic,
    Lanczos3,
}

impl Filter {
    fn radius(self) -> f64 {
        match self {
            Self::Nearest => 0.5,
            Self::Linear => 1.0,
            Self::Cubic => 2.0,
            Self::Lanczos3 => 3.0,
        }
    }

    #[inline]
    fn at(self, distance: f64) -> f64 {
        let x = distance.abs();
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { libm::sin(x * PI) / (x * PI) };
        match self {
            Self::Nearest => 1.0,
            _ if x >= self.radius() => 0.0,
            Self::Linear => 1.0 - x,
            // Keys' cubic with a = -0.5.
            Self::Cubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Self::Cubic => (((x - 5.0) * x + 8.0) * x - 4.0) * -0.5,
            Self::Lanczos3 => sinc(x) * sinc(x / 3.0),
        }
    }
}

/// How one axis is resampled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub filter: Filter,
    /// Whether the filter widens when the image shrinks.
    pub antialias: bool,
    /// The source position of the output's first edge, relative to the window.
    pub start: f64,
    /// Source pixels per output pixel; above zero.
    pub step: f64,
}

impl Axis {
    /// The fraction bits of a U8 weight. 255 times a sum of weights below 2 still fits in an `i32`.
    pub const FIXED_POINT_BITS: u32 = 22;

    /// A weight as U8 resampling uses it.
    #[inline]
    pub fn fixed_point(weight: f64) -> i32 {
        (weight * f64::from(1 << Self::FIXED_POINT_BITS) + 0.5f64.copysign(weight)) as i32
    }

    /// How many times wider than its own radius the filter is.
    pub fn widening(&self) -> f64 {
        if self.antialias && self.filter != Filter::Nearest { self.step.max(1.0) } else { 1.0 }
    }

    /// How far from an output pixel's centre the filter reaches, in source pixels.
    pub fn support(&self) -> f64 {
        self.filter.radius() * self.widening()
    }

    /// Calls `visit` for each of `outputs` pixels in turn, with the source pixels that it takes
    /// (at least one, all below `inputs`) and their weights, which sum to 1.
    pub fn for_each_output(
        &self,
        inputs: usize,
        outputs: usize,
        mut visit: impl FnMut(Range<usize>, &[f64]),
    ) {
        let last = inputs.saturating_sub(1);
        if self.filter == Filter::Nearest {
            // Accumulating rather than multiplying rounds a centre on a pixel's edge as Pillow
            // does.
            let mut centre = self.start + self.step * 0.5;
            for _ in 0..outputs {
                let pixel = (centre as usize).min(last);
                visit(pixel..pixel + 1, &[1.0]);
                centre += self.step;
            }
            return;
        }
        let (support, narrowing) = (self.support(), 1.0 / self.widening());
        let mut weights = Vec::new();
        for output in 0..outputs {
            let centre = self.start + (output as f64 + 0.5) * self.step;
            let centre = centre.clamp(0.0, inputs as f64);
            let first = ((centre - support + 0.5) as usize).min(last);
            let end = ((centre + support + 0.5) as usize).clamp(first + 1, last + 1);
            weights.clear();
            weights.extend(
                (first..end).map(|x| self.filter.at((x as f64 - centre + 0.5) * narrowing)),
            );
            let sum: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= sum);
            visit(first..end, &weights);
        }
    }
}

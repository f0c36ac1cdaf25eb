//! Resampling from its definition, in `f64`, with bounds on what rounding may do to each value.

use crate::support::{TestImage, convert};
use pasteup_ir::tensor::DType;
use std::f64::consts::PI;

pub struct Resize {
    /// For shrinking, and for enlarging.
    pub filters: [&'static str; 2],
    pub antialias: bool,
    pub size: [usize; 2],
    /// The start and the end of the part shown, each as `[y, x]`.
    pub roi: Option<[[f64; 2]; 2]>,
    pub dtype: Option<DType>,
}

/// The source pixels of one output pixel, with their weights.
type Taps = Vec<(usize, f64)>;

fn weight(filter: &str, x: f64) -> f64 {
    let x = x.abs();
    match filter {
        "Linear" => (1.0 - x).max(0.0),
        "Cubic" if x < 1.0 => 1.5 * x.powi(3) - 2.5 * x * x + 1.0,
        "Cubic" if x < 2.0 => -0.5 * x.powi(3) + 2.5 * x * x - 4.0 * x + 2.0,
        "Lanczos3" if x == 0.0 => 1.0,
        "Lanczos3" if x < 3.0 => 3.0 * (PI * x).sin() * (PI * x / 3.0).sin() / (PI * x).powi(2),
        _ => 0.0,
    }
}

impl Resize {
    pub fn new(filter: &'static str, size: [usize; 2]) -> Self {
        Self { filters: [filter; 2], antialias: true, size, roi: None, dtype: None }
    }

    /// For each output pixel, the taps that it may have: `Nearest` may go either way on an edge.
    fn taps(&self, axis: usize, len: usize) -> Vec<Vec<Taps>> {
        let [start, end] = self.roi.map_or([0.0, len as f64], |roi| roi.map(|point| point[axis]));
        let step = (end - start) / self.size[axis] as f64;
        let filter = self.filters[usize::from(step.abs() <= 1.0)];
        let width = if self.antialias { step.abs().max(1.0) } else { 1.0 };
        let taps = |output: usize| {
            let centre = (start + (output as f64 + 0.5) * step).clamp(0.0, len as f64);
            if filter == "Nearest" {
                let pixel = |nudge: f64| ((centre + nudge) as usize).min(len - 1);
                return [-1e-7, 1e-7].map(|nudge| vec![(pixel(nudge), 1.0)]).into();
            }
            let all = (0..len).map(|x| (x, weight(filter, (x as f64 + 0.5 - centre) / width)));
            let taps: Taps = all.filter(|&(_, weight)| weight != 0.0).collect();
            let sum: f64 = taps.iter().map(|(_, weight)| weight).sum();
            vec![taps.into_iter().map(|(x, weight)| (x, weight / sum)).collect()]
        };
        (0..self.size[axis]).map(taps).collect()
    }

    #[track_caller]
    pub fn assert_gives(&self, input: &TestImage, output: &TestImage, case: &str) {
        let dtype = self.dtype.unwrap_or(input.dtype);
        let bytes = input.dtype == DType::U8 && dtype == DType::U8;
        let ([height, width, channels], [_, new_width]) = (input.size, self.size);
        let (rows, columns) = (self.taps(0, height), self.taps(1, width));
        let first_pass = |index: usize| {
            let (y, x, c) =
                (index / channels / new_width, index / channels % new_width, index % channels);
            let bounds = sum(&columns[x], bytes, |x| [input.at(y, x, c); 2]);
            if bytes { bounds.map(|bound| convert(bound, DType::U8)) } else { bounds }
        };
        let between: Vec<_> = (0..height * new_width * channels).map(first_pass).collect();
        let [low, high] = [0, 1].map(|end| {
            TestImage::from_fn(
                dtype,
                input.layout,
                [self.size[0], new_width, channels],
                |y, x, c| {
                    sum(&rows[y], bytes, |y| between[(y * new_width + x) * channels + c])[end]
                },
            )
        });
        output.assert_between(
            &low,
            &high,
            &format!("{case}, from {} {:?}", input.dtype, input.size),
        );
    }
}

/// The least and the most that a weighted sum can be, in 22-bit fixed point or in F32.
fn sum(options: &[Taps], fixed_point: bool, bounds: impl Fn(usize) -> [f64; 2]) -> [f64; 2] {
    let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
    for taps in options {
        let (mut low, mut high, mut slack) = (0.0, 0.0, 0.0);
        for &(at, weight) in taps {
            let [a, b] = bounds(at).map(|bound| bound * weight);
            (low, high) = (low + a.min(b), high + a.max(b));
            slack +=
                if fixed_point { 4e-5 } else { a.abs() * 1e-7 * (taps.len() + 2) as f64 + 1e-5 };
        }
        (least, most) = (least.min(low - slack), most.max(high + slack));
    }
    [least, most]
}

//! What the operators that resize have in common.

use super::*;
use pasteup_ir::primitive::{Axis, Filter, Rect};

pub const FILTERS: &[&str] = &["Nearest", "Linear", "Cubic", "Lanczos3"];

pub const PARAMS: &[Param] = &[
    Param::choice("interp_type", FILTERS)
        .about("The filter. For a mask or an `Index` image it is `Nearest` unless it is given.")
        .default("Linear"),
    Param::bool("antialias")
        .about("Whether the filter widens when the image shrinks.")
        .default("true"),
    Param::choice("min_filter", FILTERS)
        .about("The filter for shrinking, if not `interp_type`.")
        .advanced(),
    Param::choice("mag_filter", FILTERS)
        .about("The filter for enlarging, if not `interp_type`.")
        .advanced(),
    DTYPE,
];

/// The filter for a name from [`FILTERS`].
pub fn filter(name: &str) -> Filter {
    match name {
        "Nearest" => Filter::Nearest,
        "Cubic" => Filter::Cubic,
        "Lanczos3" => Filter::Lanczos3,
        _ => Filter::Linear,
    }
}

/// The interval of the source window that one output axis is resampled from.
#[derive(Clone, Copy)]
pub struct SourceSpan {
    pub start: f64,
    pub len: f64,
    /// The output's pixels along this axis.
    pub pixels: usize,
    pub mirrored: bool,
}

impl SourceSpan {
    pub fn whole(len: usize, pixels: usize) -> Self {
        Self { start: 0.0, len: len as f64, pixels, mirrored: false }
    }

    pub fn axis(self, cx: &LowerContext<'_>) -> Result<Axis> {
        let step = self.len / self.pixels as f64;
        let own = if step > 1.0 { "min_filter" } else { "mag_filter" };
        let filter = filter(cx.choice(if cx.args.given(own) { own } else { "interp_type" })?);
        Ok(Axis { filter, antialias: cx.flag("antialias")?, start: self.start, step })
    }
}

/// Resamples a window of an image of any layout.
pub fn emit(
    cx: &mut LowerContext<'_>,
    image: &PlannedTensor,
    window: Rect,
    [y, x]: [SourceSpan; 2],
) -> Result<PortValue> {
    let info = cx.info(image.job).clone();
    let (axes, dtype) = ([y.axis(cx)?, x.axis(cx)?], cx.args.dtype().unwrap_or(info.dtype));
    let resampled = cx.resample(image, window, axes, [y.pixels, x.pixels], dtype)?;
    cx.mirror(&resampled, [y.mirrored, x.mirrored], info.layout).map(PortValue::Array)
}

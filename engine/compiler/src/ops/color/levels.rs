//! What an image's values mean: which one is white, and which channel is alpha.

use super::exact::unfused;
use super::*;

pub const MAX_VALUE: Param = Param::float("max_value")
    .about(
        "The value of white, where the wire's own is unknown or wrong. Later nodes take it over.",
    )
    .at_least(1e-6)
    .slider(1.0, 255.0)
    .advanced();

/// Values of one type, from black at 0 to white.
#[derive(Clone, Copy)]
pub struct Levels {
    pub dtype: DType,
    pub white: f64,
}

/// The level that DALI's contrast leaves alone: 0.5 of 1, and 128 of 255.
pub fn mid_grey(white: f64) -> f64 {
    if white >= 255.0 { (white / 2.0).ceil() } else { white / 2.0 }
}

/// How many channels hold colour. The last of two or of four is alpha.
pub fn colours(channels: usize) -> usize {
    channels - usize::from(matches!(channels, 2 | 4))
}

/// Applies `change(channel, value)` to each colour channel, and keeps alpha.
pub fn each_colour<'t>(
    mut pixel: Pixel<'t>,
    change: impl Fn(usize, Val<'t>) -> Val<'t>,
) -> Pixel<'t> {
    for channel in 0..colours(pixel.len()) {
        pixel[channel] = change(channel, pixel[channel]);
    }
    pixel
}

/// Whether an image is RGB rather than grey, with or without alpha.
pub fn is_rgb(channels: usize) -> Result<bool> {
    if channels > 4 {
        fail!("it needs grey or RGB, not {channels} channels; pick three with SelectChannels");
    }
    Ok(channels > 2)
}

/// The check of an operator that keeps the type of a grey or RGB image.
pub fn check_grey_or_rgb(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    match cx.input().sides()[2].map(is_rgb) {
        Some(Err(cause)) => CheckError::argument("input", cause),
        _ => check_same(cx),
    }
}

impl Levels {
    /// The node's input, and its levels.
    pub fn of_input<'a>(cx: &LowerContext<'a>) -> Result<(&'a PlannedTensor, Self)> {
        let (image, info) = cx.image()?;
        Ok((image, Self { dtype: info.dtype, white: cx.white(image)? }))
    }

    /// Clamps a value to black and white. Integer types truncate, as in torchvision and Pillow.
    pub fn clamp_to_levels<'t>(self, tracer: &'t Tracer, value: Val<'t>) -> Val<'t> {
        let value = value.clamp(0.0, tracer.param(self.white));
        if self.dtype.is_float() { value } else { value.floor() }
    }

    /// Moves each colour away from its `base` by a factor.
    pub fn blend<'t>(
        self,
        tracer: &'t Tracer,
        pixel: Pixel<'t>,
        factor: f64,
        base: impl Fn(usize) -> Val<'t>,
    ) -> Pixel<'t> {
        let [own, rest] = [factor, 1.0 - factor].map(|fraction| tracer.param(fraction));
        each_colour(pixel, |channel, value| {
            self.clamp_to_levels(tracer, unfused(value * own) + unfused(base(channel) * rest))
        })
    }

    /// Applies a U8-only operation to an image of any type, by rescaling to 0 to 255 and back.
    pub fn via_u8(
        self,
        cx: &mut LowerContext<'_>,
        image: &PlannedTensor,
        change: impl FnOnce(&mut LowerContext<'_>, &PlannedTensor) -> Result<PlannedTensor>,
    ) -> Result<PlannedTensor> {
        if (self.dtype, self.white) == (DType::U8, 255.0) {
            return change(cx, image);
        }
        let scale = |cx: &mut LowerContext<'_>, image: &PlannedTensor, dtype, factor| {
            cx.pointwise(image, dtype, |tracer, pixel| {
                let factor = tracer.param(factor);
                Ok(pixel.into_iter().map(|value| value * factor).collect())
            })
        };
        let bytes = scale(cx, image, DType::U8, 255.0 / self.white)?;
        let changed = change(cx, &bytes)?;
        scale(cx, &changed, self.dtype, self.white / 255.0)
    }
}

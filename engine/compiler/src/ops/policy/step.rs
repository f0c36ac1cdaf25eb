//! The steps that policies choose from.

use super::*;
use crate::ops::color::staging::interleaved;
use crate::ops::color::{auto_contrast, color_jitter, equalize, invert, posterize, solarize};
use crate::ops::filter::sharpness;
use pasteup_ir::annotation::Transform;
use pasteup_ir::primitive::EqualizeRule;

macro_rules! ops {
    ($($name:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {
            $($name),*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$name),*];
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];
        }
    };
}

// torchvision lacks the last two, and timm the first.
ops! {
    Identity, ShearX, ShearY, TranslateX, TranslateY, Rotate, Brightness, Color, Contrast, Sharpness,
    Posterize, Solarize, AutoContrast, Equalize, Invert, SolarizeAdd
}

#[derive(Clone, Copy)]
pub struct Step {
    pub op: Op,
    /// A slope, pixels, degrees, a factor, bits, or a level out of 255.
    pub amount: f64,
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.op {
            Op::Identity | Op::AutoContrast | Op::Equalize | Op::Invert => {
                write!(f, "{:?}", self.op)
            }
            op => write!(f, "{op:?} {}", crate::argument::format_number(self.amount)),
        }
    }
}

impl Step {
    pub fn apply(
        self,
        cx: &mut LowerContext<'_>,
        from: &PlannedTensor,
        levels: Levels,
    ) -> Result<PlannedTensor> {
        let (amount, size) = (self.amount, cx.info(from.job).extent());
        let level = amount * levels.white / 255.0;
        match self.op {
            Op::Identity => Ok(from.clone()),
            Op::ShearX => warp(cx, from, warping::linear([[1.0, amount], [0.0, 1.0]])),
            Op::ShearY => warp(cx, from, warping::linear([[1.0, 0.0], [amount, 1.0]])),
            Op::TranslateX => warp(cx, from, Transform::shift(amount, 0.0)),
            Op::TranslateY => warp(cx, from, Transform::shift(0.0, amount)),
            Op::Rotate => {
                let centre = Transform::shift(size.width as f64 / 2.0, size.height as f64 / 2.0);
                warp(cx, from, centre.inverse().then(&warping::rotation(amount)).then(&centre))
            }
            Op::Brightness => color_jitter::brightness(cx, from, levels, amount),
            Op::Color => color_jitter::saturation(cx, from, levels, amount),
            Op::Contrast => color_jitter::contrast(cx, from, levels, amount),
            Op::Sharpness => sharpness::sharpness(cx, from, levels, amount),
            Op::Posterize => posterize::posterize(cx, from, levels, amount),
            Op::Solarize => solarize::solarize(cx, from, levels, level),
            Op::AutoContrast => auto_contrast::auto_contrast(cx, from, levels),
            Op::Equalize => equalize::equalize(cx, from, levels, EqualizeRule::Stepped),
            Op::Invert => invert::invert(cx, from, levels),
            Op::SolarizeAdd => solarize::solarize_add(cx, from, levels, level),
        }
    }
}

fn warp(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    output_from_input: Transform,
) -> Result<PlannedTensor> {
    let size = cx.info(from.job).extent();
    let filter = resampling::filter(cx.choice("interp_type")?);
    let fill = cx.per_channel("fill_value", size.channels)?;
    interleaved(cx, from, |cx, from| {
        cx.warp(from, &output_from_input, [size.height, size.width], filter, Some(fill))
    })
}

//! Conversions between RGB, BGR, grey and YCbCr.

use super::exact::weighted;
use super::grayscale::LUMA;
use super::*;

const SPACES: &[&str] = &["Rgb", "Bgr", "Gray", "YCbCr"];

/// ITU-R BT.601, in which luma spans 219 of 255 levels and chroma 224.
const YCBCR_FROM_RGB: [[f32; 3]; 3] = [
    [0.256_788, 0.504_129, 0.097_906],
    [-0.148_223, -0.290_993, 0.439_216],
    [0.439_216, -0.367_788, -0.071_427],
];
const RGB_FROM_YCBCR: [[f32; 3]; 3] =
    [[1.164_384, 0.0, 1.596_027], [1.164_384, -0.391_762, -0.812_968], [1.164_384, 2.017_232, 0.0]];
const YCBCR_BLACK: [f64; 3] = [16.0, 128.0, 128.0];

pub static COLOR_SPACE_CONVERSION: Operator = Operator {
    schema: Schema {
        name: "ColorSpaceConversion",
        summary: "Converts between RGB, BGR, grey and YCbCr.",
        details: "YCbCr is that of ITU-R BT.601, with luma from 16 to 235 in a U8 image. Alpha is kept.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::choice("image_type", SPACES).about("What the input holds.").required().fixed(),
            Param::choice("output_type", SPACES).about("What to give.").required().fixed(),
            MAX_VALUE,
        ]],
        ports: IMAGE_PORT,
        starter: &[("image_type", "Rgb"), ("output_type", "YCbCr")],
    },
    role: Role::Pixels,
    check: |cx| {
        let channels = cx.input().sides()[2].map(|channels| output_channels(cx.args, channels));
        let channels =
            channels.transpose().or_else(|cause| CheckError::argument("image_type", cause))?;
        Ok(one(with_channels(cx, channels)))
    },
    plan,
};

fn output_channels(args: &Arguments, channels: usize) -> Result<usize> {
    let [from, to] = ["image_type", "output_type"]
        .map(|name| if args.constant_choice(name) == Some("Gray") { 1 } else { 3 });
    if levels::colours(channels) != from {
        fail!(
            "`image_type` means {from} channels, or one more for alpha, but the image has \
             {channels}; name the space that it is in"
        );
    }
    Ok(channels - from + to)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, Levels { dtype, white }) = Levels::of_input(cx)?;
    output_channels(cx.args, cx.info(image.job).extent().channels)?;
    let (from, to) = (cx.choice("image_type")?, cx.choice("output_type")?);
    if from == to {
        return Ok(one(image.clone().into()));
    }
    let converted = cx.pointwise(image, dtype, |tracer, pixel| {
        let (own, alpha) = pixel.split_at(levels::colours(pixel.len()));
        let black = YCBCR_BLACK.map(|level| tracer.param(level * white / 255.0));
        let white = tracer.param(white);
        let rgb = match from {
            "Gray" => [own[0]; 3],
            "Bgr" => [own[2], own[1], own[0]],
            "YCbCr" => {
                let centred = [0, 1, 2].map(|channel| own[channel] - black[channel]);
                RGB_FROM_YCBCR.map(|weights| weighted(centred, weights))
            }
            _ => rgb(own)?,
        };
        let colours: Pixel<'_> = match to {
            "Gray" => smallvec::smallvec![weighted(rgb, LUMA)],
            "Bgr" => rgb.into_iter().rev().collect(),
            "YCbCr" => (0..3).map(|row| weighted(rgb, YCBCR_FROM_RGB[row]) + black[row]).collect(),
            _ => rgb.into_iter().collect(),
        };
        // Much of YCbCr lies outside RGB.
        let inside = |value| if from == "YCbCr" { Val::clamp(value, 0.0, white) } else { value };
        Ok(colours.into_iter().map(inside).chain(alpha.iter().copied()).collect())
    })?;
    Ok(one(converted.into()))
}

//! One random rectangle, filled with a colour or with noise.

use super::*;
use crate::schema::{Category, PROBABILITY};

/// How many rectangles are tried before a sample is left unchanged, as in torchvision.
const ATTEMPTS: usize = 10;

pub static RANDOM_ERASING: Operator = Operator {
    schema: Schema {
        name: "RandomErasing",
        summary: "Hides one random rectangle of an image.",
        details: "With `probability: 0.5` it is torchvision's. After normalising, `noise: 1` is \
            torchvision's `value=\"random\"` and timm's `pixel` mode. A sample stays whole if ten \
            draws give no rectangle that is lower and narrower than it.",
        category: Category::Erase,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("scale")
                .about("The rectangle's fraction of the image's area.")
                .arity(Arity::RANGE)
                .default("[0.02, 0.33]")
                .range(0.0, 1.0),
            Param::float("ratio")
                .about("Its height over its width.")
                .arity(Arity::RANGE)
                .default("[0.3, 3.3]")
                .at_least(1e-6)
                .slider(0.1, 10.0),
            fill("value"),
            Param::float("noise")
                .about("The standard deviation of normal noise around `value`.")
                .default("0")
                .at_least(0.0)
                .slider(0.0, 128.0),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: |cx| check(cx, "value"),
    plan,
};

fn draw_hole(image: Extent, scale: [f64; 2], ratio: [f64; 2], stream: &mut Stream) -> Option<Hole> {
    let area = (image.height * image.width) as f64 * stream.uniform(scale[0], scale[1]);
    let ratio = stream.log_uniform(ratio);
    let [height, width] =
        [area * ratio, area / ratio].map(|square| libm::sqrt(square).round_ties_even() as usize);
    (height < image.height && width < image.width).then(|| anywhere(image, [height, width], stream))
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let (scale, ratio, noise) = (cx.pair("scale")?, cx.pair("ratio")?, cx.number("noise")?);
    let (image, mut stream) = (info.extent(), cx.stream());
    let hole = (0..ATTEMPTS).find_map(|_| draw_hole(image, scale, ratio, &mut stream));
    let [[top, bottom], [left, right]] = hole.unwrap_or_default();
    let [y, x, height, width] =
        cx.drawn("hole", &["y", "x", "height", "width"], [top, left, bottom - top, right - left]);
    let colour = cx.per_channel("value", image.channels)?;
    cx.require_exact_in_f32(tensor.job, info.dtype)?;
    let erased = cx.pointwise(tensor, info.dtype, |tracer, pixel| {
        let mut cover = traced(tracer, &colour);
        if noise > 0.0 {
            let (normal, spread) = (
                numbers::random::normal_noise(tracer, &mut stream, image.channels)?,
                tracer.param(noise),
            );
            cover.iter_mut().zip(normal).for_each(|(value, draw)| *value = *value + draw * spread);
        }
        Ok(covered(pixel, cover, inside(tracer, &[[[y, y + height], [x, x + width]]])))
    })?;
    Ok(one(erased.into()))
}

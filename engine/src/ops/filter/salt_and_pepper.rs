//! Pixels turned white or black at random.

use super::*;
use crate::primitive::compute::convert;

pub static SALT_AND_PEPPER_NOISE: Operator = Operator {
    schema: Schema {
        name: "SaltAndPepperNoise",
        summary: "Turns pixels white or black at random.",
        details: "",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("prob").about("The share of pixels that change.").default("0.05").range(0.0, 1.0),
            Param::float("salt_vs_pepper").about("The share of those that become salt.").default("0.5").range(0.0, 1.0),
            Param::float("salt_val")
                .about("The value of salt. Without it, 1 for a float image and the largest of the type for others.")
                .slider(0.0, 255.0)
                .advanced(),
            Param::float("pepper_val")
                .about("The value of pepper. Without it, −1 for a float image and the least of the type for others.")
                .slider(0.0, 255.0)
                .advanced(),
            Param::bool("per_channel").about("Whether each channel is drawn on its own.").default("false").fixed(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

fn plan(cx: &mut Planning<'_>) -> Result<Ports<Datum>> {
    let ((picture, TensorInfo { dtype, .. }), mut stream) = (cx.image()?, cx.stream());
    let least = if dtype.is_float() { -1.0 } else { convert(f32::MIN, dtype).into() };
    let [salt] = cx.optional("salt_val")?.unwrap_or([levels::full_scale(dtype)]);
    let [pepper] = cx.optional("pepper_val")?.unwrap_or([least]);
    let (changed, per_channel) = (cx.number("prob")?, cx.flag("per_channel")?);
    let numbers = [salt, pepper, changed, changed * cx.number("salt_vs_pepper")?];
    let noisy = cx.pointwise(picture, dtype, |tracer, pixel| {
        let [salt, pepper, changed, salted] = numbers.map(|number| tracer.param(number));
        let count = if per_channel { pixel.len() } else { 1 };
        let draws = tracer.noise(&mut stream, tracer.position(), count)?;
        let each = pixel.iter().zip(draws.iter().cycle()).map(|(&value, draw)| {
            draw.below(changed).select(draw.below(salted).select(salt, pepper), value)
        });
        Ok(each.collect())
    })?;
    Ok(one(noisy.into()))
}

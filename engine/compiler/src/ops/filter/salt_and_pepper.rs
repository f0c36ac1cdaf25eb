//! Pixels turned white or black at random.

use super::*;

pub static SALT_AND_PEPPER_NOISE: Operator = Operator {
    schema: Schema {
        name: "SaltAndPepperNoise",
        summary: "Turns pixels white or black at random.",
        details: "",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("prob")
                .about("The fraction of pixels that change.")
                .default("0.05")
                .range(0.0, 1.0),
            Param::float("salt_vs_pepper")
                .about("The fraction of those that become salt.")
                .default("0.5")
                .range(0.0, 1.0),
            Param::float("salt_val")
                .about("The value of salt. Without it, white.")
                .slider(0.0, 255.0)
                .advanced(),
            Param::float("pepper_val")
                .about("The value of pepper. Without it, black.")
                .slider(0.0, 255.0)
                .advanced(),
            Param::bool("per_channel")
                .about("Whether each channel is drawn on its own.")
                .default("false")
                .fixed(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let ((image, TensorInfo { dtype, .. }), mut stream) = (cx.image()?, cx.stream());
    let channels = cx.info(image.job).extent().channels;
    let level = |name: &str, end: usize| -> Result<Vec<f64>> {
        Ok(match cx.optional(name)? {
            Some([given]) => vec![given; channels],
            None => cx.black_and_white(name, image)?.iter().map(|ends| ends[end]).collect(),
        })
    };
    let (salt, pepper) = (level("salt_val", 1)?, level("pepper_val", 0)?);
    let (changed, per_channel) = (cx.number("prob")?, cx.flag("per_channel")?);
    let chances = [changed, changed * cx.number("salt_vs_pepper")?];
    let noisy = cx.pointwise(image, dtype, |tracer, pixel| {
        let [changed, salted] = chances.map(|chance| tracer.param(chance));
        let count = if per_channel { pixel.len() } else { 1 };
        let draws = tracer.noise(&mut stream, tracer.position(), count)?;
        let each =
            pixel.iter().zip(draws.iter().cycle()).enumerate().map(|(channel, (&value, draw))| {
                let [salt, pepper] =
                    [salt[channel], pepper[channel]].map(|level| tracer.param(level));
                draw.below(changed).select(draw.below(salted).select(salt, pepper), value)
            });
        Ok(each.collect())
    })?;
    Ok(one(noisy.into()))
}

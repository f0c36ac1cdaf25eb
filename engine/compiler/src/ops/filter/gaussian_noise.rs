//! Normally distributed noise, added to every value.

use super::*;

pub static GAUSSIAN_NOISE: Operator = Operator {
    schema: Schema {
        name: "GaussianNoise",
        summary: "Adds normally distributed noise to every value.",
        details: "Both arguments are on the scale of the image. Floats aren't clipped.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("mean").about("The mean of the noise.").default("0").slider(-50.0, 50.0),
            Param::float("stddev")
                .about(
                    "Its standard deviation. The default is one level of 255 where white is known.",
                )
                .default("1")
                .at_least(0.0)
                .slider(0.0, 50.0),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("stddev", "20")],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let ((image, info), mut stream) = (cx.image()?, cx.stream());
    let (mean, stddev) = (cx.number("mean")?, cx.number("stddev")?);
    let white = cx.range(image)?.white().filter(|_| !cx.args.given("stddev"));
    let stddev = white.map_or(stddev, |white| stddev * white / 255.0);
    let noisy = cx.pointwise(image, info.dtype, |tracer, pixel| {
        let (mean, stddev) = (tracer.param(mean), tracer.param(stddev));
        let normal = numbers::random::normal_noise(tracer, &mut stream, pixel.len())?;
        Ok(pixel
            .into_iter()
            .zip(normal)
            .map(|(value, noise)| value + mean + noise * stddev)
            .collect())
    })?;
    Ok(one(noisy.into()))
}

//! Normally distributed noise, added to every value.

use super::*;
use std::f32::consts::TAU;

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
                .about("Its standard deviation.")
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

fn plan(cx: &mut Planning<'_>) -> Result<Ports<Datum>> {
    let ((picture, info), mut stream) = (cx.image()?, cx.stream());
    let (mean, stddev) = (cx.number("mean")?, cx.number("stddev")?);
    let noisy = cx.pointwise(picture, info.dtype, |tracer, pixel| {
        let (mean, stddev) = (tracer.param(mean), tracer.param(stddev));
        let uniform =
            tracer.noise(&mut stream, tracer.position(), pixel.len().next_multiple_of(2))?;
        // Box and Muller's transform.
        let normal = uniform.chunks_exact(2).flat_map(|pair| {
            let radius = ((1.0 - pair[0]).log() * -2.0).max(0.0).sqrt();
            let angle = (pair[1] - 0.5) * TAU;
            [radius * angle.cos(), radius * angle.sin()]
        });
        Ok(pixel
            .into_iter()
            .zip(normal)
            .map(|(value, noise)| value + mean + noise * stddev)
            .collect())
    })?;
    Ok(one(noisy.into()))
}

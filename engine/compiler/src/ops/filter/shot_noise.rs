//! Poisson (shot) noise.
//!
//! One more photon is a jump of many levels, so back ends must agree to the last bit. Hence this
//! uses only sums, unfused products and a table.

use super::*;
use exact::unfused;
use pasteup_ir::primitive::compute::Table;
use std::sync::LazyLock;

/// From this mean on, counts come from a normal approximation.
const LARGE_MEAN: f32 = 4.0;
/// The largest count for a small mean. A Poisson draw exceeds it at most once in 50,000.
const MAX_SMALL_COUNT: u8 = 14;
const QUANTILES: u16 = 1024;

pub static SHOT_NOISE: Operator = Operator {
    schema: Schema {
        name: "ShotNoise",
        summary: "Adds the noise of a sensor that counts photons, which grows with the level.",
        details: "Each value becomes `factor` times a Poisson count whose mean is `value / factor`. From a mean of 4 on, the count comes from a close approximation.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("factor")
                .about("What one photon adds, on the scale of the image. More is noisier, and 0 changes nothing. The default is in 255ths of white.")
                .default("20")
                .at_least(0.0)
                .slider(0.0, 50.0),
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
    let ((image, info), mut stream) = (cx.image()?, cx.stream());
    let factor = cx.level("factor", image)?[0];
    // Less noise than this is lost in rounding, and the counts would overflow.
    if factor < 1e-20 {
        return Ok(one(image.clone().into()));
    }
    let noisy = cx.pointwise(image, info.dtype, |tracer, pixel| {
        let draws = tracer.noise(&mut stream, tracer.position(), pixel.len())?;
        let (each, per_level) = (tracer.param(factor), tracer.param(1.0 / factor));
        let normals = tracer.table(NORMAL_QUANTILES.iter().copied());
        let counted = pixel.iter().zip(draws).map(|(&value, draw)| {
            let mean = (value * per_level).max(0.0);
            mean.below(LARGE_MEAN)
                .select(poisson_small(mean, draw), poisson_large(mean, draw, normals))
                * each
        });
        Ok(counted.collect())
    })?;
    Ok(one(noisy.into()))
}

/// The middle of each of `QUANTILES` equally likely slices of the normal distribution.
static NORMAL_QUANTILES: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let quantile = |fraction: f64| {
        (0..30).fold(0.0, |z: f64, halvings| {
            let below = libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0;
            z + libm::ldexp(2.0, -halvings).copysign(fraction - below)
        })
    };
    (0..QUANTILES).map(|at| quantile((f64::from(at) + 0.5) / f64::from(QUANTILES)) as f32).collect()
});

/// A Poisson count for a small mean, by inverting the cumulative distribution.
fn poisson_small<'t>(mean: Val<'t>, draw: Val<'t>) -> Val<'t> {
    // exp(-mean), as the 64th power of a short series.
    let small = mean * (1.0 / 64.0);
    let series = [1.0 / 3.0, 0.5, 1.0]
        .into_iter()
        .fold(1.0 - small * 0.25, |rest, fraction: f32| 1.0 - unfused(small * fraction * rest));
    let mut chance = unfused((0..6).fold(series, |power, _| power * power));
    let (mut total, mut count) = (chance, chance.at_most(draw));
    for next in 1..MAX_SMALL_COUNT {
        chance = unfused(chance * (mean * (1.0 / f32::from(next))));
        total = total + chance;
        count = count + total.at_most(draw);
    }
    count
}

/// A Poisson count for a large mean, by the Cornish–Fisher expansion, less the variance that its
/// skew term and rounding add.
fn poisson_large<'t>(mean: Val<'t>, draw: Val<'t>, normals: Table) -> Val<'t> {
    let normal = normals.at(draw * f32::from(QUANTILES));
    // The deviation in 64ths. Adding a half keeps an inexact square root from flooring differently.
    let deviation = (((mean - 5.0 / 36.0) * 4096.0).floor() + 0.5).sqrt().floor() + 0.5;
    let skew = unfused(normal * normal * (1.0 / 6.0)) + 1.0 / 3.0;
    (mean + unfused(deviation * normal * (1.0 / 64.0)) + skew).floor().max(0.0)
}

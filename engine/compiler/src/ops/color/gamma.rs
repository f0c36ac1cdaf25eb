//! A power curve.

use super::levels::each_colour;
use super::*;

pub static GAMMA: Operator = Operator {
    schema: Schema {
        name: "Gamma",
        summary: "Raises each level to a power, which darkens or lightens the mid-tones.",
        details: "With levels from 0 to 1, each becomes `gain * level ** gamma`, and at most 1. Alpha is kept.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("gamma")
                .about("The power. Above 1 darkens.")
                .at_least(0.0)
                .slider(0.2, 3.0)
                .required(),
            Param::float("gain")
                .about("The factor afterwards.")
                .default("1")
                .at_least(0.0)
                .slider(0.0, 2.0),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("gamma", "Uniform(0.5, 2)")],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, Levels { dtype, white }) = Levels::of_input(cx)?;
    let (gamma, gain) = (cx.number("gamma")?, cx.number("gain")?);
    let curve = |level: f64| (gain * libm::pow(level / white, gamma)).min(1.0) * white;
    let changed = cx.pointwise(image, dtype, |tracer, pixel| {
        if dtype == DType::U8 {
            let table = tracer.table((0..=u8::MAX).map(|level| curve(level.into()) as f32));
            return Ok(each_colour(pixel, |_, value| table.at(value)));
        }
        let [gamma, gain, white, black] = [gamma, gain, white, curve(0.0)].map(|n| tracer.param(n));
        Ok(each_colour(pixel, |_, value| {
            value.at_most(0.0).select(black, ((value / white).pow(gamma) * gain).min(1.0) * white)
        }))
    })?;
    Ok(one(changed.into()))
}

//! RandAugment: a few random steps, all of about one magnitude.

use super::*;

pub static RAND_AUGMENT: Operator = Operator {
    schema: Schema {
        name: "RandAugment",
        summary: "Applies a few random changes of colour and geometry, all of one strength.",
        details: "The defaults are torchvision's. timm's `rand-m9-mstd0.5-inc1` is `convention: \
            TimmIncreasing, magnitude_std: 0.5, interp_type: Linear`, with the mean colour as \
            `fill_value`. Annotations follow the steps that turn, shear or shift.",
        category: Category::Control,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::int("num_ops").about("How many steps are drawn.").default("2").range(0.0, 32.0).slider(0.0, 6.0),
                Param::float("magnitude")
                    .about("Their strength, from 0 to one below `num_magnitude_bins`.")
                    .default("9")
                    .at_least(0.0)
                    .slider(0.0, 30.0),
                Param::float("magnitude_std")
                    .about("The standard deviation of noise on each step's magnitude.")
                    .default("0")
                    .at_least(0.0)
                    .slider(0.0, 5.0),
                Param::choice("convention", &["Torchvision", "Timm", "TimmIncreasing"])
                    .about("Whose steps and ranges to use. TimmIncreasing is timm's `inc1`.")
                    .default("Torchvision")
                    .fixed(),
                Param::int("num_magnitude_bins")
                    .about("How many magnitudes there are. Without it, 31 for torchvision and 11 for timm.")
                    .range(2.0, 1000.0)
                    .slider(2.0, 31.0)
                    .fixed()
                    .advanced(),
                Param::float("op_probability")
                    .about("The chance that a drawn step is applied. Without it, 1 for torchvision and 0.5 for timm.")
                    .range(0.0, 1.0)
                    .advanced(),
                OPS,
            ],
            PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: |cx| {
        if let Some(&[magnitude]) = cx.args.constant("magnitude") {
            top_magnitude(cx.args, magnitude).or_else(|cause| CheckError::argument("magnitude", cause))?;
        }
        check(cx)
    },
    plan,
};

fn space(args: &Arguments) -> Space {
    match args.constant_choice("convention") {
        Some("Timm") => Space::Timm,
        Some("TimmIncreasing") => Space::TimmIncreasing,
        _ => Space::Torchvision,
    }
}

/// The largest magnitude allowed. Fails if `magnitude` is above it.
fn top_magnitude(args: &Arguments, magnitude: f64) -> Result<f64> {
    let top = match args.constant("num_magnitude_bins") {
        Some(&[bins]) => bins - 1.0,
        _ if space(args).is_timm() => 10.0,
        _ => 30.0,
    };
    if magnitude > top {
        fail!(
            "a magnitude of {magnitude} is past the last, {top}; lower it, or raise `num_magnitude_bins`"
        );
    }
    Ok(top)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (space, mut stream) = (space(cx.args), cx.stream());
    let (magnitude, noise) = (cx.number("magnitude")?, cx.number("magnitude_std")?);
    let top = top_magnitude(cx.args, magnitude)?;
    let [chance] =
        cx.optional("op_probability")?.unwrap_or([if space.is_timm() { 0.5 } else { 1.0 }]);
    let drawn = (0..cx.number("num_ops")? as usize).filter_map(|_| {
        let op = draw_op(cx, space, &mut stream);
        let strength = (stream.normal(magnitude, noise) / top).clamp(0.0, 1.0);
        stream.coin(chance).then_some((op, strength))
    });
    let ops: SmallVec<[_; 4]> = drawn.collect();
    emit(cx, space, &ops, &mut stream)
}

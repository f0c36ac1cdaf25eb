//! TrivialAugment: one random step, of a random strength.

use super::*;

pub static TRIVIAL_AUGMENT: Operator = Operator {
    schema: Schema {
        name: "TrivialAugment",
        summary: "Applies one random change of colour or geometry, of a random strength.",
        details: "It is torchvision's TrivialAugmentWide. Annotations follow the steps that turn, shear or shift.",
        category: Category::Control,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::int("num_magnitude_bins")
                    .about("How many strengths there are, evenly spaced.")
                    .default("31")
                    .range(2.0, 1000.0)
                    .slider(2.0, 31.0)
                    .advanced(),
                OPS,
            ],
            PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check,
    plan: |cx| {
        let (bins, mut stream) = (cx.number("num_magnitude_bins")?, cx.stream());
        let op = draw_op(cx, Space::Wide, &mut stream);
        let strength = stream.below(bins as usize) as f64 / (bins - 1.0);
        emit(cx, Space::Wide, &[(op, strength)], &mut stream)
    },
};

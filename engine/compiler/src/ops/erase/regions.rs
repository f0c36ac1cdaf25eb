//! Rectangles filled with one colour.

use super::*;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::error::fail;

pub static ERASE: Operator = Operator {
    schema: Schema {
        name: "Erase",
        summary: "Fills rectangles of an image with one colour.",
        details: "`anchor` and `shape` hold one number for each of `axis_names` and each rectangle, in one \
            list or in a list for each rectangle. What lies outside the image is ignored.",
        category: Category::Erase,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("anchor")
                .about("Where each rectangle starts.")
                .arity(Arity::Any)
                .slider(0.0, 1024.0)
                .required(),
            Param::float("shape")
                .about("The size of each.")
                .arity(Arity::Any)
                .slider(0.0, 1024.0)
                .required(),
            fill("fill_value"),
            Param::text("axis_names", &["HW", "WH", "H", "W"])
                .about("The axes that the numbers are for. Along any other, all is erased.")
                .default("\"HW\"")
                .advanced(),
            Param::bool("normalized")
                .about("Whether anchors and shapes are fractions of the image.")
                .default("false")
                .fixed(),
            Param::bool("normalized_anchor")
                .about("Whether anchors are fractions of the image.")
                .default("false")
                .fixed()
                .advanced(),
            Param::bool("normalized_shape")
                .about("Whether shapes are fractions of the image.")
                .default("false")
                .fixed()
                .advanced(),
            Param::bool("centered_anchor")
                .about("Whether an anchor is its rectangle's centre.")
                .default("false")
                .fixed()
                .advanced(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[
            ("anchor", "[Uniform(0, 0.7), Uniform(0, 0.7)]"),
            ("shape", "[0.3, 0.3]"),
            ("normalized", "true"),
        ],
    },
    role: Role::Pixels,
    check: |cx| {
        if let (Some(anchors), Some(shapes)) =
            (cx.args.constant("anchor"), cx.args.constant("shape"))
        {
            check_lens(cx.args, anchors.len(), shapes.len())
                .or_else(|cause| CheckError::argument("shape", cause))?;
        }
        check(cx, "fill_value")
    },
    plan,
};

/// Checks the lengths of `anchor` and `shape`, and returns `axis_names`.
fn check_lens(args: &Arguments, anchors: usize, shapes: usize) -> Result<&'static str> {
    let names = args.constant_choice("axis_names").unwrap_or("HW");
    if anchors != shapes || !shapes.is_multiple_of(names.len()) {
        fail!(
            "`anchor` has {anchors} numbers and `shape` has {shapes}; give both {} for each rectangle",
            names.len()
        );
    }
    if shapes / names.len() > MAX_HOLES {
        fail!("{} rectangles are past the limit of {MAX_HOLES}", shapes / names.len());
    }
    Ok(names)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let info = cx.image()?.1;
    let (anchors, shapes) =
        (cx.numbers("anchor")?.unwrap_or_default(), cx.numbers("shape")?.unwrap_or_default());
    let names = check_lens(cx.args, anchors.values.len(), shapes.values.len())?;
    let (sides, both) =
        ([info.extent().height as f32, info.extent().width as f32], cx.flag("normalized")?);
    let in_fractions =
        [both || cx.flag("normalized_anchor")?, both || cx.flag("normalized_shape")?];
    let back = if cx.flag("centered_anchor")? { 0.5 } else { 0.0 };
    let hole = |(anchor, shape): (&[f64], &[f64])| {
        let mut hole = sides.map(|side| [0.0, f64::from(side)]);
        for (at, name) in names.chars().enumerate() {
            let axis = usize::from(name == 'W');
            // DALI works in F32, and truncates both edges.
            let [anchor, len] = [0, 1].map(|n| {
                [anchor, shape][n][at] as f32 * if in_fractions[n] { sides[axis] } else { 1.0 }
            });
            let first = anchor - len * back;
            hole[axis] = [first, first + len].map(|edge| edge.trunc().into());
        }
        hole
    };
    let holes: SmallVec<[Hole; 4]> = anchors
        .values
        .chunks(names.len())
        .zip(shapes.values.chunks(names.len()))
        .map(hole)
        .collect();
    hide(cx, "fill_value", |tracer| inside(tracer, &holes))
}

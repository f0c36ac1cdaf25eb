//! The Transpose operator.

use super::strided::permuted;
use super::*;
use pasteup_ir::annotation::Transform;

pub static TRANSPOSE: Operator = Operator {
    schema: Schema {
        name: "Transpose",
        summary: "Puts the axes of an image or of numbers in another order.",
        details: "`perm: [2, 0, 1]` makes HWC into CHW. An order that is no image's, such as WHC, \
            gives plain numbers unless you state a layout. Annotations follow where the rows and \
            columns stay or swap.",
        category: Category::Convert,
        groups: &[&[
            INPUT,
            axis_list(
                "perm",
                "For each axis of the result, the input's. Without it, they are reversed.",
            ),
            Param::text("output_layout", LAYOUTS).about("What the result's axes mean."),
            Param::bool("transpose_layout")
                .about("Whether the axes' names move with them, rather than stay as they are.")
                .default("true")
                .fixed()
                .advanced(),
        ]],
        ports: PORTS,
        starter: &[("perm", "[1, 0, 2]"), ("output_layout", "\"HWC\"")],
    },
    role: Role::Pixels,
    check: |cx| {
        let form =
            PartialShape::of_wire(&cx.input()).map(|input| Ok(transposed(cx.args, &input)?.1));
        PartialShape::port(form, cx.input().dtype, cx)
    },
    plan,
};

/// The names of an image's axes in this order.
fn names(layout: Layout, order: &[usize]) -> String {
    order.iter().filter_map(|&axis| layout.name().get(axis..=axis)).collect()
}

fn transposed(args: &Arguments, input: &PartialShape) -> Result<(Shape, PartialShape)> {
    let order = match args.constant("perm") {
        Some(perm) if perm.len() == input.rank() => axes::distinct("perm", perm, input.rank())?,
        Some(perm) => {
            fail!("`perm` has {} values, but {input} has {} axes", perm.len(), input.rank())
        }
        None => (0..input.rank()).rev().collect(),
    };
    let layout = match stated_layout(args, "output_layout", input.rank())? {
        Some(stated) => stated,
        None if !args.is_true("transpose_layout") => input.layout,
        None => Layout::from_name(&names(input.layout, &order)).unwrap_or(Layout::Plain),
    };
    let shape = order.iter().map(|&axis| input.shape[axis]).collect();
    Ok((order, PartialShape { layout, shape }))
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let image = cx.array("input")?;
    let info = cx.info(image.job).clone();
    let (order, form) = transposed(cx.args, &PartialShape::of(&info))?;
    let (moved, output) = (names(info.layout, &order), form.info(info.dtype));
    let is_image = form.layout != Layout::Plain && info.elements() > 0;
    if is_image && moved == form.layout.name() {
        return Ok(one(image.with_pixels(cx.recast(image.job, info.dtype, form.layout)?).into()));
    }
    let job = cx.rearrange(permuted(image.job, &info, &order), output)?;
    if !is_image || moved.replace("WH", "HW") != form.layout.name() {
        return cx.inherit(image, job, false);
    }
    let swap = Transform([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    let swapped = cx.follow(image, job, &swap, |layer, output| {
        let mut before = output.clone();
        before.shape.swap(0, 1);
        Primitive::Rearrange(permuted(layer.job, &before, &[1, 0, 2][..before.shape.len()]))
    })?;
    Ok(one(swapped.into()))
}

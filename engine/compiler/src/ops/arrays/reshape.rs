//! The Reshape operator.

use super::strided::block;
use super::*;
use crate::schema::MAX_SIDE;
use pasteup_ir::tensor::count;

pub static RESHAPE: Operator = Operator {
    schema: Schema {
        name: "Reshape",
        summary: "Gives the elements of an image or of numbers another shape or layout.",
        details: "Without `layout`, the result has the input's if it has as many axes, and is plain \
            numbers otherwise. Annotations stay if each pixel does; any other image can't be made of \
            an annotated one.",
        category: Category::Convert,
        groups: &[&[
            INPUT,
            Param::int("shape")
                .about("The length of each axis. One may be −1, for what is left.")
                .arity(Arity::List)
                .range(-1.0, MAX_SIDE)
                .slider(-1.0, 1024.0),
            Param::float("rel_shape")
                .about(
                    "The lengths as multiples of the input's, in place of `shape`. One may be −1.",
                )
                .arity(Arity::List)
                .range(-1.0, MAX_SIDE)
                .slider(-1.0, 4.0)
                .advanced(),
            axis_list(
                "src_dims",
                "For each axis, the input's that gives its length, or −1 for a length of 1.",
            )
            .range(-1.0, 31.0)
            .advanced(),
            Param::text("layout", LAYOUTS).about("What the axes mean. \"\" is plain numbers."),
        ]],
        ports: PORTS,
        starter: &[("shape", "[-1]")],
    },
    role: Role::Pixels,
    check: |cx| {
        cx.needs_one_of(&["shape", "rel_shape", "src_dims", "layout"])?;
        cx.exclusive(&[&["shape"], &["rel_shape", "src_dims"]])?;
        let known = PartialShape::of_wire(&cx.input()).zip(constant_lists(cx.args, LISTS));
        PartialShape::port(
            known.map(|(input, lists)| reshaped(cx.args, lists, &input)),
            cx.input().dtype,
            cx,
        )
    },
    plan,
};

const LISTS: [&str; 2] = ["shape", "rel_shape"];

/// The requested axis lengths. A negative one is to be inferred from the element count.
fn wanted(
    args: &Arguments,
    [shape, fractions]: [Option<&[f64]>; 2],
    input: &PartialShape,
) -> Result<Vec<Option<f64>>> {
    if let Some(shape) = shape {
        return Ok(shape.iter().copied().map(Some).collect());
    }
    let sources = args.constant("src_dims");
    if let Some((sources, fractions)) = sources.zip(fractions).filter(|(a, b)| a.len() != b.len()) {
        fail!(
            "`src_dims` has {} values and `rel_shape` has {}; give both one an axis",
            sources.len(),
            fractions.len()
        );
    }
    let len = |at: usize| {
        let fraction = fractions.map_or(1.0, |fractions| fractions[at]);
        let source = sources.map_or(at as f64, |sources| sources[at]);
        if fraction < 0.0 || source < 0.0 {
            return Ok(Some(if fraction < 0.0 { -1.0 } else { fraction.round() }));
        }
        let Some(len) = input.shape.get(source as usize) else {
            fail!("{input} has no axis {source} to take a length from");
        };
        Ok(len.map(|len| (len as f64 * fraction).round()))
    };
    (0..sources.or(fractions).map_or(input.rank(), <[f64]>::len)).map(len).collect()
}

fn reshaped(
    args: &Arguments,
    lists: [Option<&[f64]>; 2],
    input: &PartialShape,
) -> Result<PartialShape> {
    let wanted = wanted(args, lists, input)?;
    let is_open = |len: &Option<f64>| len.is_some_and(|len| len < 0.0);
    if wanted.iter().filter(|len| is_open(len)).count() > 1 {
        fail!("only one length can be −1");
    }
    let layout = stated_layout(args, "layout", wanted.len())?;
    let layout =
        layout.unwrap_or(if wanted.len() == input.rank() { input.layout } else { Layout::Plain });
    let elements = |shape: &[Side]| Some(count(&shape.iter().copied().collect::<Option<Shape>>()?));
    let mut shape: SmallVec<[Side; 3]> = wanted
        .iter()
        .map(|len| if is_open(len) { Some(1) } else { len.map(|len| len as usize) })
        .collect();
    let total = elements(&input.shape);
    if let Some(open) = wanted.iter().position(is_open) {
        shape[open] = total
            .zip(elements(&shape))
            .map(|(total, others)| total.checked_div(others).unwrap_or(0));
    }
    if let Some((total, _)) = total.zip(elements(&shape)).filter(|(a, b)| a != b) {
        let wanted: Vec<_> = wanted.iter().flatten().map(f64::to_string).collect();
        fail!("the {total} elements of {input} don't make the shape [{}]", wanted.join(", "));
    }
    Ok(PartialShape { layout, shape })
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, lists) = (cx.array("input")?, cx.lists(LISTS)?);
    let info = cx.info(image.job).clone();
    let lists = lists.each_ref().map(|list| list.as_ref().map(|list| &*list.values));
    let output = reshaped(cx.args, lists, &PartialShape::of(&info))?.info(info.dtype);
    if output == info {
        return Ok(one(image.clone().into()));
    }
    let stays = output.layout == info.layout || info.extent().channels == 1;
    let all = [(image.job, block(&[info.elements()], (0, &[1]), (0, &[1])))];
    let job = cx.rearrange(all.into_iter().collect(), output)?;
    cx.inherit(image, job, stays)
}

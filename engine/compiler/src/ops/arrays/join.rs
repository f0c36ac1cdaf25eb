//! The Cat and Stack operators.

use super::strided::block;
use super::*;
use crate::ops::pasting::{self, Patch};
use pasteup_ir::tensor::count;

const INPUTS: Param = Param::input("inputs", Carries::Array)
    .about("The arrays, all of one type.")
    .arity(Arity::List)
    .required();

const AXIS: Param = Param::int("axis").default("0").range(-32.0, 31.0).slider(0.0, 3.0).fixed();

pub static CAT: Operator = Operator {
    schema: Schema {
        name: "Cat",
        summary: "Joins images or numbers along one of their axes.",
        details: "The other axes have equal lengths. Images side by side bring all their annotations. \
            Along the channels, those of the first image that has any stay.",
        category: Category::Convert,
        groups: &[&[
            INPUTS,
            Param::text("axis_name", &["H", "W", "C"])
                .about("The axis to join along, in place of `axis`."),
            AXIS.about("That axis by number; −1 is the last."),
        ]],
        ports: PORTS,
        starter: &[("axis", "1")],
    },
    role: Role::Pixels,
    check: |cx| {
        cx.exclusive(&[&["axis_name"], &["axis"]])?;
        check(cx, end_to_end)
    },
    plan: |cx| plan(cx, end_to_end),
};

pub static STACK: Operator = Operator {
    schema: Schema {
        name: "Stack",
        summary: "Joins images or numbers of one shape along a new axis.",
        details: "The result is plain numbers, unless `axis_name` makes HW images the channels of one. \
            That has the annotations of the first that has any.",
        category: Category::Convert,
        groups: &[&[
            INPUTS,
            AXIS.about("The new axis's place in the result; −1 is the last."),
            Param::text("axis_name", &["C"]).about("What the new axis means."),
        ]],
        ports: PORTS,
        starter: &[],
    },
    role: Role::Pixels,
    check: |cx| check(cx, stacked),
    plan: |cx| plan(cx, stacked),
};

/// A shape rule: takes one or more inputs, and gives the result's form and the axis of joining.
type Rule = fn(&Arguments, &[PartialShape]) -> Result<(PartialShape, usize)>;

fn axis(args: &Arguments, rank: usize) -> Result<usize> {
    axes::by_number("axis", fixed_list(args, "axis").first().copied().unwrap_or(0.0), rank)
}

/// The layout and shape that all inputs must share, apart from the axis `except`.
fn shared(forms: &[PartialShape], except: Option<usize>) -> Result<PartialShape> {
    let mut shared = forms[0].clone();
    for form in forms {
        let mut fits = form.rank() == shared.rank();
        if shared.layout == Layout::Plain {
            shared.layout = form.layout;
        }
        fits &= form.layout == shared.layout || form.layout == Layout::Plain;
        for (axis, (joint, &own)) in shared.shape.iter_mut().zip(&form.shape).enumerate() {
            *joint = joint.or(own);
            fits &= Some(axis) == except || own.is_none() || own == *joint;
        }
        if !fits {
            fail!("{} and {form} don't fit together; give them one layout and size", forms[0]);
        }
    }
    Ok(shared)
}

fn end_to_end(args: &Arguments, forms: &[PartialShape]) -> Result<(PartialShape, usize)> {
    let named = forms.iter().find(|form| form.layout != Layout::Plain).unwrap_or(&forms[0]);
    let axis = match args.constant_choice("axis_name").and_then(|name| name.chars().next()) {
        Some(name) => axes::by_name(name, named.layout)?,
        None => axis(args, named.rank())?,
    };
    let mut form = shared(forms, Some(axis))?;
    form.shape[axis] =
        forms.iter().try_fold(0, |sum: usize, form| Some(sum.saturating_add(form.shape[axis]?)));
    Ok((form, axis))
}

fn stacked(args: &Arguments, forms: &[PartialShape]) -> Result<(PartialShape, usize)> {
    let mut form = shared(forms, None)?;
    let axis = axis(args, form.rank() + 1)?;
    form.layout = match (args.given("axis_name"), form.layout, axis) {
        (false, ..) => Layout::Plain,
        (true, Layout::Hw, 0) => Layout::Chw,
        (true, Layout::Hw, 2) => Layout::Hwc,
        _ => fail!(
            "channels come first or last, and are made of HW images, not {form}; drop `axis_name`"
        ),
    };
    form.shape.insert(axis, Some(forms.len()));
    Ok((form, axis))
}

fn one_type(types: impl Iterator<Item = DType>) -> Result<Option<DType>> {
    let mut shared = None;
    for dtype in types {
        let first = *shared.get_or_insert(dtype);
        if first != dtype {
            fail!("the inputs are {first} and {dtype}; Cast them to one type");
        }
    }
    Ok(shared)
}

fn check(cx: &CheckContext<'_>, rule: Rule) -> Result<Ports<WireType>, CheckError> {
    let dtype = one_type(cx.args.all_inputs().filter_map(|port| cx.types[port].dtype));
    let form = PartialShape::of_inputs(cx).map(|forms| Ok(rule(cx.args, &forms)?.0));
    PartialShape::port(form, dtype.or_else(|cause| CheckError::argument("inputs", cause))?, cx)
}

fn plan(cx: &mut LowerContext<'_>, rule: Rule) -> Result<Ports<PortValue>> {
    let inputs = cx.args.all_inputs().map(|port| cx.tensor_at(port, cx.sample.slot));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let (source, infos) = (annotated(&inputs)?, inputs.iter().map(|input| cx.info(input.job)));
    let (form, axis) = rule(cx.args, &infos.clone().map(PartialShape::of).collect::<Vec<_>>())?;
    let output = form.info(one_type(infos.clone().map(|info| info.dtype))?.unwrap_or(DType::U8));
    output.check_size()?;
    let side = ['H', 'W'].iter().position(|&name| output.layout.name().find(name) == Some(axis));
    let are_images = infos.clone().all(|info| info.layout != Layout::Plain && info.elements() > 0);
    if let Some(side) = side.filter(|_| are_images) {
        return side_by_side(cx, source, &inputs, side, &output);
    }
    // For each index of the outer axes, each input contributes one contiguous run.
    let (outer, mut start) = (count(&output.shape[..axis]).max(1), 0);
    let blocks = inputs.iter().zip(infos).map(|(input, info)| {
        let run = info.elements() / outer;
        start += run;
        (
            input.job,
            block(&[outer, run], (0, &[run, 1]), (start - run, &[output.elements() / outer, 1])),
        )
    });
    let job = cx.rearrange(blocks.collect(), output.clone())?;
    cx.inherit(source, job, side.is_none())
}

/// Joins images by pasting, so that annotations follow. `side` is 0 for vertically, 1 for
/// horizontally.
fn side_by_side(
    cx: &mut LowerContext<'_>,
    own: &PlannedTensor,
    inputs: &[&PlannedTensor],
    side: usize,
    output: &TensorInfo,
) -> Result<Ports<PortValue>> {
    let (mut patches, mut to) = (Vec::new(), [0; 2]);
    for &source in inputs {
        let size = pasting::sides(cx.info(source.job).extent());
        patches.push(Patch { source, from: [0; 2], size, to });
        to[side] += size[side];
    }
    let fill = smallvec::smallvec![0.0; output.extent().channels];
    Ok(one(pasting::emit(cx, own, &patches, output, fill)?.into()))
}

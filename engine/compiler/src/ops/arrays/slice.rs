//! The Slice operator.

use super::strided::{block, strides};
use super::*;
use crate::schema::PROBABILITY;
use pasteup_ir::primitive::Map;

const fn places(name: &'static str, summary: &'static str) -> Param {
    Param::int(name).about(summary).arity(Arity::List).signed_pixels()
}

const fn fractions(name: &'static str, summary: &'static str) -> Param {
    Param::float(name).about(summary).arity(Arity::List).range(-16.0, 16.0).slider(0.0, 1.0)
}

pub static SLICE: Operator = Operator {
    schema: Schema {
        name: "Slice",
        summary: "Cuts a block out of an image or of numbers, along any axes.",
        details: "Each list has one number for each of the axes, which as in DALI are \"WH\" unless \
            you say otherwise, or [1, 0] for plain numbers. Edges round to nearest. A negative place \
            lies before the array, and doesn't count from its end.",
        category: Category::Geometry,
        groups: &[&[
            INPUT,
            Param::text("axis_names", axes::NAMES).about("The axes to cut."),
            axis_list("axes", "The axes to cut, by number; −1 is the last.").advanced(),
            places("start", "Where the block starts. Without it, at 0."),
            fractions("rel_start", "Where it starts, as fractions of the axes."),
            places("end", "Where it ends. Without this or a shape, where the array does."),
            fractions("rel_end", "Where it ends, as fractions of the axes.").advanced(),
            places("shape", "Its lengths.").pixels(0.0),
            fractions("rel_shape", "Its lengths, as fractions of the axes.").at_least(0.0),
            Param::choice("out_of_bounds_policy", &["Error", "Pad", "TrimToShape"])
                .about("What happens when it reaches outside the array.")
                .default("Error")
                .fixed(),
            fill("fill_values")
                .about("Its value where it is padded: one, or one a channel.")
                .advanced(),
            DTYPE,
            PROBABILITY,
        ]],
        ports: PORTS,
        starter: &[
            ("axis_names", "\"HW\""),
            ("rel_start", "[0.2, 0.3]"),
            ("rel_shape", "[0.6, 0.5]"),
        ],
    },
    role: Role::Pixels,
    check,
    plan,
};

const LISTS: [&str; 6] = ["start", "rel_start", "end", "rel_end", "shape", "rel_shape"];

/// Where the block starts along an axis, and its length.
type Span = (i64, usize);

fn axes_cut(args: &Arguments, input: &PartialShape) -> Result<Shape> {
    let otherwise: &[f64] = if input.layout == Layout::Chw { &[2.0, 1.0] } else { &[1.0, 0.0] };
    axes::chosen(args, args.constant("axes").unwrap_or(otherwise), input.layout, input.rank())
}

/// The block's span along each input axis. `None` where it depends on a length that is not yet
/// known.
fn spans(
    args: &Arguments,
    lists: [Option<&[f64]>; 6],
    input: &PartialShape,
) -> Result<Vec<Option<Span>>> {
    let (cut, policy) = (axes_cut(args, input)?, args.constant_choice("out_of_bounds_policy"));
    for (name, list) in LISTS.iter().zip(lists) {
        if let Some(list) = list.filter(|list| list.len() != cut.len()) {
            fail!("`{name}` has {} values for {} axes; give one an axis", list.len(), cut.len());
        }
    }
    let mut spans: Vec<_> = input.shape.iter().map(|side| side.map(|len| (0, len))).collect();
    for (at, &axis) in cut.iter().enumerate() {
        let len = input.shape[axis].map(|len| len as f64);
        // DALI holds relative positions as F32, which decides some ties.
        let [start, end, shape] = [0, 2, 4].map(|list| match (lists[list], lists[list + 1]) {
            (Some(places), _) => Some(Some(places[at])),
            (_, fractions) => {
                fractions.map(|fractions| Some(f64::from(fractions[at] as f32) * len?))
            }
        });
        let start = start.unwrap_or(Some(0.0));
        let end = end.or(shape.map(|shape| Some(start? + shape?))).unwrap_or(len);
        spans[axis] = None;
        let Some([mut start, mut end]) = start.zip(end).map(|(a, b)| [a.round(), b.round()]) else {
            continue;
        };
        if end < start {
            fail!("along axis {axis} it ends at {end}, before its start at {start}");
        }
        match (policy, len) {
            (Some("TrimToShape"), None) => continue,
            (Some("TrimToShape"), Some(len)) => {
                [start, end] = [start, end].map(|edge| edge.clamp(0.0, len))
            }
            (Some("Error"), _) if start < 0.0 || len.is_some_and(|len| end > len) => fail!(
                "{start} to {end} reaches outside axis {axis} of {input}; set `out_of_bounds_policy` \
                 to Pad or TrimToShape"
            ),
            _ => {}
        }
        spans[axis] = Some((start as i64, (end - start) as usize));
    }
    Ok(spans)
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    cx.exclusive(&[&["axis_names"], &["axes"]])?;
    cx.exclusive(&[&["start"], &["rel_start"]])?;
    cx.exclusive(&[&["end"], &["rel_end"], &["shape"], &["rel_shape"]])?;
    let form = |mut form: PartialShape| {
        match constant_lists(cx.args, LISTS) {
            Some(lists) => {
                form.shape = spans(cx.args, lists, &form)?
                    .iter()
                    .map(|span| span.map(|span| span.1))
                    .collect();
            }
            None => axes_cut(cx.args, &form)?.into_iter().for_each(|axis| form.shape[axis] = None),
        }
        Ok(form)
    };
    PartialShape::port(
        PartialShape::of_wire(&cx.input()).map(form),
        cx.args.dtype().or(cx.input().dtype),
        cx,
    )
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, lists) = (cx.array("input")?, cx.lists(LISTS)?);
    let info = cx.info(image.job).clone();
    let lists = lists.each_ref().map(|list| list.as_ref().map(|list| &*list.values));
    let mut spans: Vec<Span> =
        spans(cx.args, lists, &PartialShape::of(&info))?.into_iter().flatten().collect();
    let dtype = cx.args.dtype().unwrap_or(info.dtype);
    let output =
        TensorInfo { dtype, layout: info.layout, shape: spans.iter().map(|span| span.1).collect() };
    output.check_size()?;
    if output.elements() == 0 {
        let job = cx.emit_numbers(output, [])?;
        return cx.inherit(image, job, false);
    }
    let fill = cx.per_channel("fill_values", output.extent().channels)?;
    let sides = info.layout.name().find('H').filter(|_| info.elements() > 0);
    // Rows and columns are cut by a Map, so that annotations follow and decoders can crop.
    let anchor = sides.map(|rows| {
        [rows, rows + 1].map(|axis| std::mem::replace(&mut spans[axis], (0, info.shape[axis])).0)
    });
    let is_whole = spans.iter().zip(&info.shape).all(|(&span, &len)| span == (0, len));
    let mut job = image.job;
    if anchor.is_none() || !is_whole {
        job = cx.converted(job, dtype)?;
        job = cut(cx, job, &spans, &fill)?;
    }
    let Some(anchor) = anchor else { return cx.inherit(image, job, false) };
    let map = Map::window(job, anchor, fill);
    Ok(one(cx.window(&image.with_pixels(job), map, output)?.into()))
}

/// Copies a block. Parts outside the input get `fill`, as a slab before and after it on each axis.
fn cut(cx: &mut LowerContext<'_>, input: JobId, spans: &[Span], fill: &[f64]) -> Result<JobId> {
    let info = cx.info(input).clone();
    let output = TensorInfo { shape: spans.iter().map(|span| span.1).collect(), ..info.clone() };
    output.check_size()?;
    let filler =
        cx.emit_numbers(TensorInfo::plain(info.dtype, &[fill.len()]), fill.iter().copied())?;
    let along_fill: Shape = (0..spans.len())
        .map(|axis| usize::from(info.layout.name().find('C') == Some(axis)))
        .collect();
    let (along_input, along_output) = (strides(&info.shape), strides(&output.shape));
    let (mut lens, mut blocks) = (output.shape.clone(), Vec::new());
    let (mut in_input, mut in_fill, mut in_output) = (0usize, 0, 0);
    for (axis, &(start, len)) in spans.iter().enumerate() {
        let [first, end] = [0, info.shape[axis] as i64]
            .map(|edge| edge.saturating_sub(start).clamp(0, len as i64) as usize);
        for slab in [0..first, end..len] {
            lens[axis] = slab.len();
            let from = (in_fill + slab.start * along_fill[axis], &*along_fill);
            let to = (in_output + slab.start * along_output[axis], &*along_output);
            blocks.push((filler, block(&lens, from, to)));
        }
        lens[axis] = end.saturating_sub(first);
        in_input =
            in_input.saturating_add((start.max(0) as usize).saturating_mul(along_input[axis]));
        in_fill += first * along_fill[axis];
        in_output += first * along_output[axis];
    }
    blocks.push((input, block(&lens, (in_input, &along_input), (in_output, &along_output))));
    cx.rearrange(blocks.into_iter().collect(), output)
}

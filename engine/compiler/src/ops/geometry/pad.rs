//! The Pad operator, which pads samples at the end of their axes, to the batch's largest or to a
//! given shape.

use super::*;
use crate::schema::{Category, MAX_SIDE, PROBABILITY};
use pasteup_ir::error::fail;
use pasteup_ir::primitive::Map;
use pasteup_ir::tensor::{Element, Layout, Tensor, TensorInfo, with_element};

pub static PAD: Operator = Operator {
    schema: Schema {
        name: "Pad",
        summary: "Pads each sample at the end of its axes, to the batch's largest or to a shape.",
        details: "It takes images, and lists of numbers such as boxes. It never cuts.",
        category: Category::Geometry,
        groups: &[&[
            Param::input("input", Carries::Array).about("The image or the numbers.").required(),
            Param::text("axis_names", axes::NAMES)
                .about("The axes to pad. Without this or `axes`, all of them."),
            Param::int("axes").about("The axes to pad, by number; −1 is the last.").arity(Arity::List).range(-32.0, 31.0).advanced(),
            Param::int("shape")
                .about("The least length of each of those axes. −1, the default, is the batch's longest.")
                .arity(Arity::List)
                .range(-1.0, MAX_SIDE)
                .slider(-1.0, 1024.0),
            Param::int("align")
                .about("Each length becomes a multiple of this: one number, or one an axis.")
                .arity(Arity::List)
                .pixels(1.0)
                .slider(1.0, 128.0),
            Param::float("fill_value").about("The value to pad with.").default("0").fill(),
            PROBABILITY,
        ]],
        ports: &[Port { name: "image", summary: "The result.", carries: Carries::Array }],
        starter: &[("axis_names", "\"HW\""), ("align", "32")],
    },
    role: Role::Mixer,
    check,
    plan,
};

/// How one axis is padded.
struct AxisPadding {
    axis: usize,
    /// The minimum length, or `None` for the batch's longest.
    least: Option<usize>,
    align: usize,
}

impl AxisPadding {
    fn of(&self, len: usize) -> usize {
        len.max(self.least.unwrap_or(0)).next_multiple_of(self.align)
    }
}

const LISTS: [&str; 3] = ["axes", "shape", "align"];

/// The padding of each chosen axis. The slices are the values of [`LISTS`], empty if left out.
fn growths(
    args: &Arguments,
    [axes, shape, align]: [&[f64]; 3],
    layout: Layout,
    rank: usize,
) -> Result<SmallVec<[AxisPadding; 3]>> {
    let axes = axes::chosen(args, axes, layout, rank)?;
    for (name, values) in [("shape", shape), ("align", align)] {
        if values.len() > 1 && values.len() != axes.len() {
            fail!(
                "`{name}` has {} values for {} axes; give one, or one an axis",
                values.len(),
                axes.len()
            );
        }
    }
    let growth = |(n, &axis): (usize, &usize)| {
        let value = |values: &[f64]| values.get(n).or(values.first()).copied();
        let least = value(shape).filter(|&least| least >= 0.0).map(|least| least as usize);
        AxisPadding { axis, least, align: value(align).map_or(1, |align| align as usize) }
    };
    Ok(axes.iter().enumerate().map(growth).collect())
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    cx.exclusive(&[&["axis_names"], &["axes"]])?;
    let input = WireType { early: false, ..cx.input() };
    let (Some(layout), Some(mut shape)) = (input.layout, input.shape.clone()) else {
        return Ok(one(WireType { shape: None, ..input }));
    };
    let lists =
        LISTS.map(|name| if cx.args.given(name) { cx.args.constant(name) } else { Some(&[][..]) });
    if let [Some(axes), Some(least), Some(align)] = lists {
        for growth in
            growths(cx.args, [axes, least, align], layout, shape.len()).or_else(CheckError::node)?
        {
            let (len, skips) = (shape[growth.axis], cx.args.skips_some());
            shape[growth.axis] =
                len.map(|len| growth.of(len)).filter(|&new| !skips || Some(new) == len);
        }
    } else {
        shape.fill(None);
    }
    Ok(one(WireType { shape: Some(shape), ..input }))
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let tensor = cx.array("input")?;
    let info = cx.info(tensor.job).clone();
    let [axes, least, align] = LISTS.map(|name| cx.numbers(name).map(Option::unwrap_or_default));
    let (axes, least, align) = (axes?, least?, align?);
    let lists = [&*axes.values, &least.values, &align.values];
    let mut output = info.clone();
    for growth in growths(cx.args, lists, info.layout, info.shape.len())? {
        let longest = if growth.least.is_none() { longest(cx, &info, growth.axis)? } else { 0 };
        output.shape[growth.axis] = growth.of(output.shape[growth.axis].max(longest));
    }
    if output == info {
        return Ok(one(tensor.clone().into()));
    }
    let fill = cx.number("fill_value")?;
    output.check_size()?;
    if info.layout == Layout::Plain {
        let Some(numbers) = cx.known(tensor.job) else {
            fail!(
                "it can't pad numbers that a back end computes; put it before the node that does"
            );
        };
        let padded = pad_numbers(numbers, output, fill)?;
        return cx.emit_tensor(padded).map(one);
    }
    cx.image_info(tensor.job)?;
    let fill = smallvec::smallvec![fill; output.extent().channels];
    let map = Map::window(tensor.job, [0; 2], fill);
    Ok(one(cx.window(tensor, map, output)?.into()))
}

/// The batch's greatest length along an axis.
fn longest(cx: &LowerContext<'_>, own: &TensorInfo, axis: usize) -> Result<usize> {
    let Some(port) = cx.args.main_input() else { return Ok(0) };
    let has_axes_of =
        |a: &TensorInfo, b: &TensorInfo| (a.layout, a.shape.len()) == (b.layout, b.shape.len());
    let largest = cx.largest_input.get_or_init(|| {
        let mut largest = cx.info(cx.tensor_at(port, 0)?.job).clone();
        for slot in 1..cx.sample.planned {
            let other = cx.info(cx.tensor_at(port, slot)?.job);
            if has_axes_of(other, &largest) {
                largest.shape.iter_mut().zip(&other.shape).for_each(|(a, &b)| *a = b.max(*a));
            }
        }
        Ok(largest)
    });
    let largest = largest.as_ref().map_err(Clone::clone)?;
    if !has_axes_of(own, largest) {
        fail!("the batch holds both {own} and {largest}; give all samples the same axes");
    }
    Ok(largest.shape[axis])
}

fn pad_numbers(numbers: &Tensor, output: TensorInfo, fill: f64) -> Result<Tensor> {
    let (bytes, shape, size) = (numbers.bytes()?, numbers.shape(), output.dtype.size());
    let place = |index: usize| {
        let (mut rest, mut place, mut stride) = (index, 0, 1);
        for (&from, &to) in shape.iter().zip(&output.shape).rev() {
            (rest, place, stride) = (rest / from, place + rest % from * stride, stride * to);
        }
        place
    };
    Ok(with_element!(output.dtype, T => {
        let mut values = vec![<T as Element>::from_f64(fill); output.elements()];
        for (index, value) in bytes.chunks_exact(size).enumerate() {
            values[place(index)] = bytemuck::pod_read_unaligned(value);
        }
        Tensor::from_vec(output, values)
    }))
}

//! Rectangles of several images on one canvas.

use super::*;
use crate::argument::Numbers;
use crate::ops::pasting::{self, Patch, sides};
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::error::fail;
use pasteup_ir::tensor::{Extent, TensorInfo, count};
use std::borrow::Cow;

const POINTS: Arity = Arity::Pairs(["y", "x"]);
const SIZES: Arity = Arity::Pairs(["height", "width"]);

/// The arguments that have one row per paste, each with its relative (`_rel`) counterpart.
const ROWS: [[&str; 2]; 3] = [
    ["in_anchors", "in_anchors_rel"],
    ["shapes", "shapes_rel"],
    ["out_anchors", "out_anchors_rel"],
];

const fn fractions(name: &'static str, arity: Arity) -> Param {
    Param::float(name).arity(arity).range(-1000.0, 1000.0).slider(0.0, 1.0).advanced()
}

pub static MULTI_PASTE: Operator = Operator {
    schema: Schema {
        name: "MultiPaste",
        summary: "Pastes rectangles from several images onto one canvas. The last paste wins.",
        details: "The sources are samples of the batch (`input` and `in_ids`), or this sample on several \
            wires (`inputs`). They may differ in size, but not in channels. The lists have one row a \
            paste; a single row stands for all pastes. In a partial batch, `in_ids` wrap around. \
            A canvas takes up to 4,096 pastes.",
        category: Category::Paste,
        groups: &[&[
            Param::input("input", Carries::Image).about("The batch of source images."),
            Param::input("inputs", Carries::Image).about("One source for each paste, in place of `input` and `in_ids`.").arity(Arity::List).advanced(),
            Param::int("in_ids").about("Each paste's source, as an index in the batch. Without it, the sample itself.").arity(Arity::List).pixels(0.0).slider(0.0, 15.0),
            Param::int("in_anchors").about("Each paste's top left corner in its source; 0 if left out.").arity(POINTS).signed_pixels(),
            Param::int("shapes").about("Each paste's size; the rest of its source if left out.").arity(SIZES).pixels(0.0),
            Param::int("out_anchors").about("Each paste's top left corner on the canvas; 0 if left out.").arity(POINTS).signed_pixels(),
            fractions("in_anchors_rel", POINTS).about("`in_anchors` as fractions of the source, rounded down."),
            fractions("shapes_rel", SIZES).about("`shapes` as fractions of the source, rounded up.").range(0.0, 1000.0).slider(0.0, 1.0),
            fractions("out_anchors_rel", POINTS).about("`out_anchors` as fractions of the canvas, rounded down."),
            Param::int("output_size").about("The canvas's size; the sample's own if left out.").arity(Arity::SIZE).pixels(1.0),
            fill("fill_value").about("The value where nothing is pasted: one, or one a channel."),
            Param::choice("out_of_bounds", &["Clip", "Error"])
                .about("Clip cuts a paste to its source and the canvas, and drops it if nothing is left. Error stops the run.")
                .default("Clip")
                .fixed(),
            DTYPE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[
            ("in_ids", "[0, 1]"),
            ("out_anchors", "[[0, 0], [Integer(32, 160), Integer(32, 160)]]"),
            ("output_size", "[320, 320]"),
        ],
    },
    role: Role::Mixer,
    check,
    plan,
};

fn beyond_batch(id: f64, batch_size: usize) -> String {
    format!(
        "{id} is not in a batch of {batch_size}; use 0 to {}, or raise the batch size",
        batch_size - 1
    )
}

fn wrong_rows(rows: usize, pastes: usize) -> String {
    format!("it has {rows} rows for {pastes} pastes; give one row a paste, or one for all")
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    cx.needs_one_of(&["input", "inputs"])?;
    cx.exclusive(&[&["input", "in_ids"], &["inputs"]])?;
    let ids = cx.args.expr("in_ids");
    if let Some(id) =
        ids.into_iter().flat_map(|ids| ids.extremes()).find(|id| id.round() >= cx.batch_size as f64)
    {
        return CheckError::argument("in_ids", beyond_batch(id, cx.batch_size));
    }
    let fixed_len = |name: &str| match cx.args.expr(name)?.shapes().as_slice() {
        [shape] => Some(count(shape)),
        _ => None,
    };
    let wires = cx.args.inputs("inputs");
    let max_rows = ROWS.as_flattened().iter().filter_map(|name| Some(fixed_len(name)? / 2)).max();
    let pastes = fixed_len("in_ids")
        .or((!wires.is_empty()).then_some(wires.len()))
        .or(max_rows.filter(|&rows| rows > 1));
    if let Some(message) = pastes.and_then(pasting::too_many) {
        return CheckError::node(message);
    }
    for [pixels, fractions] in ROWS {
        cx.exclusive(&[&[pixels], &[fractions]])?;
        for name in [pixels, fractions] {
            if let (Some(rows), Some(pastes)) = (fixed_len(name).map(|len| len / 2), pastes)
                && rows != pastes
                && rows != 1
            {
                return CheckError::argument(name, wrong_rows(rows, pastes));
            }
        }
    }
    let input = cx.input();
    let [height, width, channels] = input.sides();
    let differs = |other: &&WireType| other.sides()[2].zip(channels).is_some_and(|(a, b)| a != b);
    if let Some(other) = wires.iter().map(|&port| &cx.types[port]).find(differs) {
        return CheckError::argument(
            "inputs",
            format!("the sources differ in channels: {input} and {other}"),
        );
    }
    cx.per_channel("fill_value", channels)?;
    let size = if cx.args.given("output_size") { cx.size("output_size") } else { [height, width] };
    Ok(one(input.resized(size, cx.args.dtype())))
}

/// One of the [`ROWS`] arguments for this sample.
struct Rows<'a> {
    name: &'static str,
    numbers: Option<Cow<'a, Numbers>>,
    in_fractions: bool,
}

impl<'a> Rows<'a> {
    fn read(cx: &LowerContext<'a>, [pixels, fractions]: [&'static str; 2]) -> Result<Self> {
        let in_fractions = cx.args.given(fractions);
        let name = if in_fractions { fractions } else { pixels };
        Ok(Self { name, numbers: cx.numbers(name)?, in_fractions })
    }

    fn len(&self) -> Option<usize> {
        self.numbers.as_ref().map(|numbers| numbers.values.len() / 2)
    }

    fn get(&self, paste: usize, whole: [i64; 2], round: fn(f32) -> f32) -> Option<[i64; 2]> {
        let (rows, _) = self.numbers.as_ref()?.values.as_chunks::<2>();
        let row = rows.get(paste).or(rows.first())?;
        // Fractions are multiplied in F32, as in DALI.
        let scaled = |axis: usize| round(row[axis] as f32 * whole[axis] as f32) as i64;
        Some([0, 1].map(|axis| if self.in_fractions { scaled(axis) } else { row[axis] as i64 }))
    }
}

fn sources<'a>(
    cx: &LowerContext<'a>,
    rows: &[Rows<'_>],
) -> Result<SmallVec<[&'a PlannedTensor; 8]>> {
    let slot = cx.sample.slot;
    let &[batch] = cx.args.inputs("input") else {
        return cx.args.inputs("inputs").iter().map(|&port| cx.tensor_at(port, slot)).collect();
    };
    let Some(ids) = cx.numbers("in_ids")? else {
        let pastes = rows.iter().filter_map(Rows::len).max().unwrap_or(1);
        return Ok(smallvec::smallvec![cx.tensor_at(batch, slot)?; pastes]);
    };
    let source = |&id: &f64| {
        if id >= cx.sample.batch_size as f64 {
            fail!("argument `in_ids`: {}", beyond_batch(id, cx.sample.batch_size));
        }
        let (id, planned) = (id as usize, cx.sample.planned);
        cx.tensor_at(batch, if id < planned { id } else { id % planned })
    };
    ids.values.iter().map(source).collect()
}

fn plan<'a>(cx: &mut LowerContext<'a>) -> Result<Ports<PortValue>> {
    let Some(main) = cx.args.main_input() else { fail!("it has no input") };
    let tensor = cx.tensor_at(main, cx.sample.slot)?;
    let own = cx.image_info(tensor.job)?.clone();
    let mut extent = own.extent();
    if let Some([height, width]) = cx.optional("output_size")? {
        (extent.height, extent.width) = (height as usize, width as usize);
    }
    let rows = [Rows::read(cx, ROWS[0])?, Rows::read(cx, ROWS[1])?, Rows::read(cx, ROWS[2])?];
    let sources = sources(cx, &rows)?;
    for rows in &rows {
        if let Some(len) = rows.len().filter(|&len| len != sources.len() && len != 1) {
            fail!("argument `{}`: {}", rows.name, wrong_rows(len, sources.len()));
        }
    }
    let [in_anchors, shapes, out_anchors] = &rows;
    let patch = |(index, &source): (usize, &&'a PlannedTensor)| {
        let whole = sides(cx.info(source.job).extent());
        let from = in_anchors.get(index, whole, f32::floor).unwrap_or_default();
        let size =
            shapes.get(index, whole, f32::ceil).unwrap_or([whole[0] - from[0], whole[1] - from[1]]);
        Patch {
            source,
            from,
            size,
            to: out_anchors.get(index, sides(extent), f32::floor).unwrap_or_default(),
        }
    };
    let patches: SmallVec<[Patch<'_>; 8]> = sources.iter().enumerate().map(patch).collect();
    let canvas = TensorInfo::image(cx.args.dtype().unwrap_or(own.dtype), own.layout, extent);
    // When the search for the first bad file plans part of a batch, ids wrap to stand-in sources.
    let strict = cx.args.constant_choice("out_of_bounds") == Some("Error")
        && (cx.sample.planned == cx.sample.batch_len || !cx.args.given("in_ids"));
    if strict {
        patches.iter().enumerate().try_for_each(|(index, patch)| {
            refuse_clipping(index, patch, cx.info(patch.source.job).extent(), extent)
        })?;
    }
    let fill = cx.per_channel("fill_value", extent.channels)?;
    Ok(one(pasting::emit(cx, tensor, &patches, &canvas, fill)?.into()))
}

fn refuse_clipping(index: usize, patch: &Patch<'_>, source: Extent, canvas: Extent) -> Result<()> {
    let kept = patch.clip(source, canvas).map(|rect| [rect.height as i64, rect.width as i64]);
    if kept != Some(patch.size) && !patch.size.contains(&0) {
        fail!(
            "paste {index} is out of bounds: it takes {:?} at {:?} of a {}×{} source, to {:?} on a \
             {}×{} canvas; move it, or set `out_of_bounds: Clip`",
            patch.size,
            patch.from,
            source.height,
            source.width,
            patch.to,
            canvas.height,
            canvas.width
        );
    }
    Ok(())
}

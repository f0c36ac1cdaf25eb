//! An image fitted into a canvas, with bars where it falls short.

use super::*;
use crate::ops::resampling::{FILTERS, SourceSpan};
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::primitive::{Map, Rect};
use pasteup_ir::tensor::{Extent, TensorInfo};

pub static LETTERBOX: Operator = Operator {
    schema: Schema {
        name: "Letterbox",
        summary: "Scales an image to fit a size, keeping its shape, and fills the rest.",
        details: "It is Ultralytics' LetterBox. Giving `stride` is that class's `auto`.",
        category: Category::Geometry,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("size").about("The size to fit.").arity(Arity::SIZE).pixels(1.0).required(),
            Param::bool("scale_up").about("Whether a smaller image is enlarged.").default("true"),
            Param::bool("center")
                .about("Whether the image is in the middle, rather than at the top left.")
                .default("true"),
            Param::int("stride")
                .about("Takes whole multiples of this off the bars, so that sizes differ.")
                .pixels(1.0)
                .slider(1.0, 128.0),
            fill("fill_value").about("The bars' value: one, or one a channel. The default is the same grey at any white.").default("114"),
            Param::choice("interp_type", FILTERS).about("The filter. For a mask or an `Index` image it is `Nearest` unless it is given.").default("Linear"),
            Param::bool("antialias")
                .about("Whether the filter widens when the image shrinks.")
                .default("false"),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("size", "[320, 320]")],
    },
    role: Role::Pixels,
    check: |cx| {
        cx.per_channel("fill_value", cx.input().sides()[2])?;
        let size = if cx.args.given("stride") { [None; 2] } else { cx.size("size") };
        Ok(one(cx.input().resized(size, None)))
    },
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let (image, room) = (info.extent(), cx.pair("size")?);
    let own = [image.height, image.width];
    let most = if cx.flag("scale_up")? { f64::INFINITY } else { 1.0 };
    let ratio = (room[0] / own[0] as f64).min(room[1] / own[1] as f64).min(most);
    let fitted = [0, 1]
        .map(|axis| (own[axis] as f64 * ratio).round_ties_even().min(room[axis]).max(1.0) as usize);
    let stride = cx.optional("stride")?.map_or(usize::MAX, |[stride]| stride as usize);
    let bars = [0, 1].map(|axis| (room[axis] as usize - fitted[axis]) % stride);
    let scaled = if fitted == own {
        tensor.clone()
    } else {
        let axis = |axis: usize| SourceSpan::whole(own[axis], fitted[axis]).axis(cx);
        cx.resample(tensor, Rect::whole(image), [axis(0)?, axis(1)?], fitted, info.dtype)?
    };
    let fill = cx.level("fill_value", tensor)?;
    if bars == [0; 2] {
        return Ok(one(scaled.with_pixels(cx.recast(scaled.job, info.dtype, info.layout)?).into()));
    }
    let anchor = if cx.flag("center")? { bars.map(|bar| -(bar as i64 / 2)) } else { [0; 2] };
    let map = Map::window(scaled.job, anchor, fill);
    let extent = Extent { height: fitted[0] + bars[0], width: fitted[1] + bars[1], ..image };
    Ok(one(cx.window(&scaled, map, TensorInfo::image(info.dtype, info.layout, extent))?.into()))
}

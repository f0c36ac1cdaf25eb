//! A second image that follows the first one's geometry.

use super::*;
use crate::schema::Category;
use pasteup_ir::annotation::Layer;
use pasteup_ir::error::fail;
use pasteup_ir::tensor::Extent;
use std::sync::Arc;

pub static ATTACH: Operator = Operator {
    schema: Schema {
        name: "Attach",
        summary: "Puts a second image, such as depth or a larger target, on an image's wire.",
        details: "It follows every crop, resize, warp and paste, but no change of colour or type, and \
            comes out of Targets under its name. It has the image's size or a whole multiple of it, so \
            crops fall on whole pixels of both. Where the two come from different readers, files pair by \
            their relative path without the suffix.",
        category: Category::Labels,
        groups: &[&[
            IMAGE_INPUT,
            Param::input("other", Carries::Image).about("The image to attach.").required(),
            Param::text("name", &[]).about("The port of Targets that gives it.").required(),
            Param::choice("interp_type", resampling::FILTERS)
                .about("How it is resampled. Warps use Linear for Cubic and Lanczos3.")
                .default("Nearest"),
            Param::float("fill_value")
                .about("Its value where the image is padded.")
                .default("0")
                .slider(0.0, 255.0),
        ]],
        ports: IMAGE_PORT,
        starter: &[("name", "\"attached\"")],
    },
    role: Role::Pixels,
    check,
    plan,
};

/// The name and type of the image that a node attaches, if it is an Attach.
pub(crate) fn attached_by(args: &Arguments, types: &[WireType]) -> Option<(String, WireType)> {
    let other = &types[*args.inputs("other").first()?];
    let layout = other.layout.map(|layout| layout.interleaved());
    Some((
        args.text("name")?.to_owned(),
        WireType::image(other.dtype, layout, [None, None, other.sides()[2]]),
    ))
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let name = cx.args.text("name").unwrap_or_default();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return CheckError::argument(
            "name",
            "it becomes a port's name; use letters, digits and `_`",
        );
    }
    let own_ports = targets::TARGETS.schema.ports.iter().map(|port| port.name);
    let own_ports = own_ports.filter(|port| !targets::REPLACEABLE_PORTS.contains(port));
    if own_ports.chain(cx.attached.iter().map(|(name, _)| name.as_str())).any(|taken| taken == name)
    {
        return CheckError::argument(
            "name",
            format!("Targets already has a port `{name}`; choose another name"),
        );
    }
    check_same(cx)
}

/// How many times larger `other` is than `image`.
pub(crate) fn scale_of(other: Extent, image: Extent) -> Result<usize> {
    let scale = other.height / image.height;
    if [other.height, other.width] != [image.height * scale, image.width * scale] {
        fail!(
            "it is {}×{}, which is not the image's {}×{} or a whole multiple of that; resize one of them, \
             or attach the larger to the smaller",
            other.height,
            other.width,
            image.height,
            image.width
        );
    }
    Ok(scale)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let other = cx.array("other")?.job;
    let other_info = cx.image_info(other)?.clone();
    let scale =
        scale_of(other_info.extent(), info.extent()).map_err(|error| error.in_argument("other"))?;
    let mut annotations = tensor.annotations.as_deref().cloned().unwrap_or_default();
    annotations.layers.push(Layer {
        name: cx.args.text("name").unwrap_or_default().into(),
        job: cx.recast(other, other_info.dtype, other_info.layout.interleaved())?,
        scale,
        filter: resampling::filter(cx.choice("interp_type")?),
        fill: cx.number("fill_value")?,
    });
    Ok(one(PlannedTensor { job: tensor.job, annotations: Some(Arc::new(annotations)) }.into()))
}

//! Colour reduced to its luma.

use super::exact::weighted;
use super::levels::is_rgb;
use super::*;

/// The weights of ITU-R BT.601.
pub const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

pub static GRAYSCALE: Operator = Operator {
    schema: Schema {
        name: "Grayscale",
        summary: "Takes the colour out of an image.",
        details: "Grey is 0.299 red + 0.587 green + 0.114 blue. With `num_output_channels: 3` and a \
            `probability`, it is torchvision's RandomGrayscale.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("num_output_channels")
                .about("1 or 3 channels of grey; 2 or 4 add the input's alpha.")
                .default("1")
                .range(1.0, 4.0)
                .fixed(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("num_output_channels", "3")],
    },
    role: Role::Pixels,
    check: |cx| {
        let to =
            cx.args.constant("num_output_channels").and_then(<[f64]>::first).map(|&n| n as usize);
        if let (Some(from), Some(to)) = (cx.input().sides()[2], to) {
            require_channels(from, to).or_else(|cause| CheckError::argument("input", cause))?;
        }
        check_new_channels(cx, to)
    },
    plan,
};

fn require_channels(from: usize, to: usize) -> Result<()> {
    is_rgb(from)?;
    if levels::colours(to) < to && levels::colours(from) == from {
        fail!("it has no alpha for the last of {to} channels; ask for 1 or 3");
    }
    Ok(())
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let (from, to) = (info.extent().channels, cx.number("num_output_channels")? as usize);
    require_channels(from, to)?;
    require_same_channels(cx.args, from, to)?;
    let changed = cx.pointwise(image, info.dtype, |_, pixel| {
        let grey = pixel.first_chunk().map_or(pixel[0], |&rgb| weighted(rgb, LUMA));
        Ok(levels::each_colour(smallvec::smallvec![pixel[from - 1]; to], |_, _| grey))
    })?;
    Ok(one(changed.into()))
}

//! YOLO's random gains on hue, saturation and value.

use super::*;
use crate::error::fail;
use crate::primitive::{ColorChange, HsvGains};
use crate::schema::{Category, PROBABILITY};
use crate::tensor::DType;

pub static HSV_GAINS: Operator = Operator {
    schema: Schema {
        name: "HsvGains",
        summary: "Changes a U8 RGB image's hue, saturation and value at random, as YOLO does.",
        details: "It is Ultralytics' RandomHSV, with YOLOv8's gains as the defaults. Pixels go through \
            OpenCV's 8-bit HSV, and come out within one level of OpenCV's.",
        category: Category::Convert,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("hgain").about("The most that the hue changes either way.").default("0.015").range(0.0, 1.0),
            Param::float("sgain").about("Saturation gets a factor from 1 − sgain to 1 + sgain.").default("0.7").range(0.0, 1.0),
            Param::float("vgain").about("Value gets a factor from 1 − vgain to 1 + vgain.").default("0.4").range(0.0, 1.0),
            Param::choice("hue_mode", &["Shift", "Scale"])
                .about("Whether the hue moves by a share of the circle, or gets a factor as in YOLOv5.")
                .default("Shift")
                .advanced(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: |cx| match cx.input().dtype.map(require_bytes) {
        Some(Err(cause)) => Fault::argument("input", cause),
        _ => recoloring::check(cx, None),
    },
    plan,
};

fn require_bytes(dtype: DType) -> Result<()> {
    if dtype != DType::U8 {
        fail!("it needs U8, not {dtype}; put it before the change of type, or use Hsv");
    }
    Ok(())
}

fn plan(cx: &mut Planning<'_>) -> Result<Ports<Datum>> {
    require_bytes(cx.image()?.1.dtype)?;
    let mut stream = cx.stream();
    let mut draw = |name: &str| cx.number(name).map(|most| stream.uniform(-most, most) as f32);
    let (hue, saturation, value) = (draw("hgain")?, 1.0 + draw("sgain")?, 1.0 + draw("vgain")?);
    let (hue, hue_shift) =
        if cx.choice("hue_mode")? == "Shift" { (1.0, hue * 180.0) } else { (1.0 + hue, 0.0) };
    recoloring::emit(cx, ColorChange::Gains(HsvGains { hue, hue_shift, saturation, value }))
}

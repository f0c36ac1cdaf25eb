//! YOLO's random gains on hue, saturation and value.

use super::*;

pub static HSV_GAINS: Operator = Operator {
    schema: Schema {
        name: "HsvGains",
        summary: "Changes an RGB image's hue, saturation and value at random, as YOLO does.",
        details: "It is Ultralytics' RandomHSV, with YOLOv8's gains as the defaults. Pixels go through \
            OpenCV's 8-bit HSV, and come out within one level of OpenCV's. An image of another type than \
            U8 goes through 256 levels.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("hgain").about("The most that the hue changes either way.").default("0.015").range(0.0, 1.0),
            Param::float("sgain").about("Saturation gets a factor from 1 − sgain to 1 + sgain.").default("0.7").range(0.0, 1.0),
            Param::float("vgain").about("Value gets a factor from 1 − vgain to 1 + vgain.").default("0.4").range(0.0, 1.0),
            Param::choice("hue_mode", &["Shift", "Scale"])
                .about("Whether the hue moves by a fraction of the circle, or gets a factor as in YOLOv5.")
                .default("Shift")
                .advanced(),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: |cx| check_rgb(cx, None),
    plan: |cx| {
        let (image, levels) = Levels::of_input(cx)?;
        Ok(one(levels.via_u8(cx, image, apply_gains)?.into()))
    },
};

fn apply_gains(cx: &mut LowerContext<'_>, image: &PlannedTensor) -> Result<PlannedTensor> {
    let mut stream = cx.stream();
    let mut draw = |name: &str| cx.number(name).map(|most| stream.uniform(-most, most));
    let drawn = [draw("hgain")?, draw("sgain")?, draw("vgain")?];
    let [turn, saturation, value] = cx.drawn("gains", &["hue", "saturation", "value"], drawn);
    let gains = [1.0 + saturation, 1.0 + value];
    let turn =
        if cx.choice("hue_mode")? == "Shift" { [1.0, turn * 180.0] } else { [1.0 + turn, 0.0] };
    cx.pointwise(image, DType::U8, |tracer, pixel| {
        let [hue, saturation, value] = hsv_of(rgb(&pixel)?);
        let hue = (hue * tracer.param(turn[0]) + tracer.param(turn[1])).floor();
        let hue = hue - 180.0 * ((hue + 0.5) * (1.0 / 180.0)).floor();
        let [saturation, value] = [(saturation, gains[0]), (value, gains[1])]
            .map(|(level, gain)| (level * tracer.param(gain)).clamp(0.0, 255.0).floor());
        Ok(rgb_of([hue, saturation, value]).into_iter().collect())
    })
}

/// `value * full / range` as OpenCV rounds it, through a reciprocal with 12 fraction bits. Every
/// step is a whole number that F32 holds exactly.
fn ratio<'t>(value: Val<'t>, full: f32, range: Val<'t>) -> Val<'t> {
    let reciprocal = (full * 4096.0 / range.max(1.0)).round_even();
    ((value * reciprocal + 2048.0) * (1.0 / 4096.0)).floor()
}

/// OpenCV's 8-bit HSV: hue from 0 to 179, the others from 0 to 255.
fn hsv_of(rgb: [Val<'_>; 3]) -> [Val<'_>; 3] {
    let (hue, spread, value) = hexagon(rgb);
    let hue = ratio(hue, 30.0, spread);
    [hue.below(0.0).select(hue + 180.0, hue), ratio(spread, 255.0, value), value]
}

/// Converts 8-bit HSV to RGB. A channel is at its maximum within 60° of its own hue, and falls to
/// its minimum over the next 60°.
fn rgb_of([hue, saturation, value]: [Val<'_>; 3]) -> [Val<'_>; 3] {
    let fall = value * saturation * (1.0 / (255.0 * 30.0));
    let distances = [hue.min(180.0 - hue), (hue - 60.0).abs(), (hue - 120.0).abs()];
    distances.map(|distance| value - fall * (distance - 30.0).clamp(0.0, 30.0))
}

/// A colour's hue, chroma and value. The hue is in sixths of the circle, from −1 to 5, times the chroma.
fn hexagon([red, green, blue]: [Val<'_>; 3]) -> (Val<'_>, Val<'_>, Val<'_>) {
    let value = red.max(green).max(blue);
    let chroma = value - red.min(green).min(blue);
    let past_red =
        value.equals(green).select(blue - red + 2.0 * chroma, red - green + 4.0 * chroma);
    (value.equals(red).select(green - blue, past_red), chroma, value)
}

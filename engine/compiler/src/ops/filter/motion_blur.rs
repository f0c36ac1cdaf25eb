//! A blur along a line.

use super::*;

pub static MOTION_BLUR: Operator = Operator {
    schema: Schema {
        name: "MotionBlur",
        summary: "Smears an image along a line of random length and direction.",
        details: "The line is centred on the pixel and drawn smoothly, so nothing shifts. Past its edges the image is mirrored.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("blur_limit")
                .about("The range of the length of the line, in pixels.")
                .arity(Arity::RANGE)
                .default("[3, 7]")
                .range(1.0, 255.0)
                .slider(1.0, 51.0),
            Param::float("angle_range")
                .about(
                    "The range of its direction, in degrees counter-clockwise from the horizontal.",
                )
                .arity(Arity::RANGE)
                .default("[0, 360]")
                .range(-360.0, 360.0),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("blur_limit", "[9, 21]")],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

/// The convolution kernel of a line: points one pixel apart, each spread bilinearly over four taps.
fn line(length: usize, degrees: f64) -> Vec<Tap> {
    let (sin, cos) = libm::sincos(degrees.to_radians());
    let around = |at: f64| {
        let (before, fraction) = (at.floor() as i32, (at - at.floor()) as f32);
        [(before, 1.0 - fraction), (before + 1, fraction)]
            .into_iter()
            .filter(|&(_, fraction)| fraction > 1e-6)
    };
    let mut taps = Vec::with_capacity(4 * length);
    for along in (0..length).map(|point| point as f64 - (length - 1) as f64 / 2.0) {
        for (down, of_row) in around(-along * sin) {
            taps.extend(around(along * cos).map(|(right, of_column)| Tap {
                down,
                right,
                weight: of_row * of_column / length as f32,
            }));
        }
    }
    taps.sort_by_key(|tap| (tap.down, tap.right));
    let pixels = taps.chunk_by(|a, b| (a.down, a.right) == (b.down, b.right));
    pixels.map(|same| Tap { weight: same.iter().map(|tap| tap.weight).sum(), ..same[0] }).collect()
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let ((image, info), mut stream) = (cx.image()?, cx.stream());
    let [shortest, longest] = cx.pair("blur_limit")?.map(|length| length as usize);
    let [low, high] = cx.pair("angle_range")?;
    let length = shortest + stream.below(longest - shortest + 1);
    cx.log_text("length", || length.to_string());
    let [angle] = cx.drawn("angle", &[], [stream.uniform(low, high)]);
    let taps = line(length, angle);
    Ok(one(interleaved(cx, image, |cx, from| convolve(cx, from, taps, info.dtype))?.into()))
}

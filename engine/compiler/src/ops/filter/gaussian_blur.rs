//! A Gaussian blur, along rows and then along columns.

use super::*;

const MAX_SIGMA: f64 = 128.0;

pub static GAUSSIAN_BLUR: Operator = Operator {
    schema: Schema {
        name: "GaussianBlur",
        summary: "Blurs an image with a Gaussian.",
        details: "It needs `sigma`, `window_size` or both. Past its edges the image is mirrored.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("sigma")
                .about("The standard deviation. 0 stands for `0.3 * (radius - 1) + 0.8`, with the radius of the window.")
                .arity(Arity::POINT)
                .default("0")
                .range(0.0, MAX_SIGMA)
                .slider(0.0, 10.0),
            Param::int("window_size")
                .about("The size of the kernel, which is odd. 0 stands for `2 * ceil(3 * sigma) + 1`.")
                .arity(Arity::SIZE)
                .default("0")
                .range(0.0, 6.0 * MAX_SIGMA + 1.0)
                .slider(0.0, 31.0)
                .odd(),
            DTYPE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("sigma", "Uniform(1, 3)"), ("window_size", "19")],
    },
    role: Role::Pixels,
    check,
    plan,
};

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    if !cx.args.given("sigma") && !cx.args.given("window_size") {
        return CheckError::node("it needs a `sigma` or a `window_size`");
    }
    check_same(cx)
}

/// The vertical (axis 0) or horizontal taps. A sigma of 0 with no window gives the identity.
fn taps(axis: usize, sigma: f64, window: f64) -> impl Iterator<Item = Tap> {
    let radius = if window > 0.0 { (window - 1.0) / 2.0 } else { (3.0 * sigma).ceil() };
    let sigma = if sigma > 0.0 { sigma } else { 0.3 * (radius - 1.0) + 0.8 };
    let offsets = -(radius as i32)..=radius as i32;
    let bell =
        offsets.clone().map(|offset| f64::from(offset) / sigma).map(|z| libm::exp(-0.5 * z * z));
    let weights: SmallVec<[f64; 32]> = bell.collect();
    let total: f64 = weights.iter().sum();
    let taps = offsets.zip(weights).map(move |(offset, weight)| {
        let [down, right] = if axis == 0 { [offset, 0] } else { [0, offset] };
        Tap { down, right, weight: (weight / total) as f32 }
    });
    // Drops negligible taps of a window far wider than sigma. They cost time, more so if subnormal.
    taps.filter(|tap| tap.weight > 1e-10)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let (sigma, window) = (cx.pair("sigma")?, cx.pair("window_size")?);
    let [down, across] = [0, 1].map(|axis| taps(axis, sigma[axis], window[axis]));
    let blurred = interleaved(cx, image, |cx, from| {
        let rows = convolve(cx, from, across, DType::F32)?;
        convolve(cx, &rows, down, cx.args.dtype().unwrap_or(info.dtype))
    })?;
    Ok(one(blurred.into()))
}

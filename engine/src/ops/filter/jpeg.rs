//! The damage that saving as JPEG does, in libjpeg's arithmetic.

use super::*;
use exact::{descaled, shifted, weighted};

/// The quantisation steps at quality 50, from Annex K of the JPEG standard.
const LUMA_STEPS: [[u8; 8]; 8] = [
    [16, 11, 10, 16, 24, 40, 51, 61],
    [12, 12, 14, 19, 26, 58, 60, 55],
    [14, 13, 16, 24, 40, 57, 69, 56],
    [14, 17, 22, 29, 51, 87, 80, 62],
    [18, 22, 37, 56, 68, 109, 103, 77],
    [24, 35, 55, 64, 81, 104, 113, 92],
    [49, 64, 78, 87, 103, 121, 120, 101],
    [72, 92, 95, 98, 112, 100, 103, 99],
];
const CHROMA_STEPS: [[u8; 8]; 8] = [
    [17, 18, 24, 47, 99, 99, 99, 99],
    [18, 21, 26, 66, 99, 99, 99, 99],
    [24, 26, 56, 99, 99, 99, 99, 99],
    [47, 66, 99, 99, 99, 99, 99, 99],
    [99; 8],
    [99; 8],
    [99; 8],
    [99; 8],
];

/// JFIF's colour matrices, with 16 fraction bits.
const LUMA_FROM_RGB: [f32; 3] = [19595.0, 38470.0, 7471.0];
const CHROMA_FROM_RGB: [[f32; 3]; 2] =
    [[-11059.0, -21709.0, 32768.0], [32768.0, -27439.0, -5329.0]];
const RGB_FROM_CHROMA: [[f32; 2]; 3] = [[0.0, 91881.0], [-22554.0, -46802.0], [116_130.0, 0.0]];

pub static JPEG_COMPRESSION_DISTORTION: Operator = Operator {
    schema: Schema {
        name: "JpegCompressionDistortion",
        summary: "Gives an image the blocks and ringing of JPEG compression.",
        details: "Colour is kept at half the size (4:2:0). Alpha is kept, and an image of another type than U8 goes through 256 levels.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("quality")
                .about("From 1, the worst, to 100. Others are brought into that range.")
                .default("50")
                .slider(1.0, 100.0),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("quality", "Integer(5, 20)")],
    },
    role: Role::Pixels,
    check: levels::check_grey_or_rgb,
    plan,
};

fn plan(cx: &mut Planning<'_>) -> Result<Ports<Datum>> {
    let (picture, levels) = Levels::of_input(cx)?;
    Ok(one(levels.through_bytes(cx, picture, distort)?.into()))
}

fn steps(usual: &[[u8; 8]; 8], quality: u32) -> [f32; 64] {
    let percent = if quality < 50 { 5000 / quality } else { 200 - 2 * quality };
    std::array::from_fn(|at| {
        ((u32::from(usual[at / 8][at % 8]) * percent + 50) / 100).clamp(1, 255) as f32
    })
}

fn distort(cx: &mut Planning<'_>, from: &Picture) -> Result<Picture> {
    let is_rgb = levels::is_rgb(cx.info(from.job).extent().channels)?;
    let (image, quality) =
        (Stored::of(cx, from.job), cx.number("quality")?.clamp(1.0, 100.0) as u32);
    let in_blocks = |size: [usize; 2]| size.map(|side| side.next_multiple_of(8));
    let luma = Stored::traced(cx, DType::I16, in_blocks(image.size()), |tracer, position| {
        let pixel = image.source(tracer)?.at(position);
        let luma =
            pixel.first_chunk().map_or(pixel[0], |&rgb| descaled(weighted(rgb, LUMA_FROM_RGB), 16));
        Ok(smallvec::smallvec![luma - 128.0])
    })?;
    let luma = dct::round_trip(cx, luma, steps(&LUMA_STEPS, quality))?;
    let half = image.size().map(|side| side.div_ceil(2));
    let chroma = is_rgb.then(|| {
        let plane = Stored::traced(cx, DType::I16, in_blocks(half), |tracer, [y, x]| {
            halved_chroma(tracer, &image, [y.min(tracer.param(half[0] as f64 - 1.0)), x])
        })?;
        dct::round_trip(cx, plane, steps(&CHROMA_STEPS, quality))
    });
    let chroma = chroma.transpose()?;
    cx.pointwise(from, DType::U8, |tracer, pixel| {
        let luma = luma.source(tracer)?.at(tracer.position())[0] + 128.0;
        let Some(chroma) = chroma else { return Ok(levels::each_colour(pixel, |_, _| luma)) };
        let [blue, red] = doubled_chroma(tracer, &chroma, half)?;
        Ok(levels::each_colour(pixel, |channel, _| {
            let [of_blue, of_red] = RGB_FROM_CHROMA[channel];
            luma + descaled(blue * of_blue + red * of_red, 16)
        }))
    })
}

fn parity(at: Val<'_>) -> Val<'_> {
    at - shifted(at, 1) * 2.0
}

/// The mean chroma of four pixels. Ties go down and up in alternate columns.
fn halved_chroma<'t>(
    tracer: &'t Tracer,
    image: &Stored,
    [y, x]: [Val<'t>; 2],
) -> Result<Pixel<'t>> {
    let source = image.source(tracer)?;
    let four = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]].map(|[down, right]: [f32; 2]| {
        let at = [y * 2.0 + down, x * 2.0 + right];
        [0, 1, 2].map(|channel| source.channel_at(channel, at))
    });
    let means = CHROMA_FROM_RGB.map(|weights| {
        let each = four.iter().map(|&rgb| shifted(weighted(rgb, weights) + 32767.0, 16));
        shifted(each.fold(parity(x) + 1.0, |sum, chroma| sum + chroma), 2)
    });
    Ok(means.into_iter().collect())
}

/// The chroma at the output's pixel, between the four nearest of a plane that `size` of is in use.
fn doubled_chroma<'t>(
    tracer: &'t Tracer,
    plane: &Stored,
    size: [usize; 2],
) -> Result<[Val<'t>; 2]> {
    let (source, position) = (plane.source(tracer)?, tracer.position());
    let [rows, columns] = [0, 1].map(|axis| {
        let (near, last) = (shifted(position[axis], 1), tracer.param(size[axis] as f64 - 1.0));
        [near, (near + parity(position[axis]) * 2.0 - 1.0).min(last)]
    });
    let mix = |[near, far]: [Val<'t>; 2]| near * 3.0 + far;
    Ok([0, 1].map(|channel| {
        let sum = mix(rows.map(|y| mix(columns.map(|x| source.channel_at(channel, [y, x])))));
        shifted(sum + 8.0 - parity(position[1]), 4)
    }))
}

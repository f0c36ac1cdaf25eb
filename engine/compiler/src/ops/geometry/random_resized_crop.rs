//! The classic crop of ImageNet training.

use super::*;
use crate::ops::resampling::{self, SourceSpan};
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::primitive::Rect;
use pasteup_ir::random::Stream;
use pasteup_ir::tensor::Extent;

pub static RANDOM_RESIZED_CROP: Operator = Operator {
    schema: Schema {
        name: "RandomResizedCrop",
        summary: "Crops a random part of an image and scales it to a size.",
        details: "It crops and then resizes, as torchvision does: the filter sees nothing outside the \
            crop. When no attempt fits, it takes the largest central crop with an allowed ratio.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::int("size")
                    .about("The size to give. A side of 0 is the crop's.")
                    .arity(Arity::SIZE)
                    .pixels(0.0)
                    .required(),
                Param::float("random_area")
                    .about("The crop's fraction of the image's area.")
                    .arity(Arity::RANGE)
                    .default("[0.08, 1.0]")
                    .range(0.0, 1.0),
                Param::float("random_aspect_ratio")
                    .about("The crop's width over its height.")
                    .arity(Arity::RANGE)
                    .default("[0.75, 1.333333]")
                    .range(0.001, 1000.0)
                    .slider(0.25, 4.0),
                Param::int("num_attempts")
                    .about("How many crops to try.")
                    .default("10")
                    .range(1.0, 10_000.0)
                    .slider(1.0, 100.0)
                    .advanced(),
            ],
            resampling::PARAMS,
            &[PROBABILITY],
        ],
        ports: IMAGE_PORT,
        starter: &[("size", "[224, 224]")],
    },
    role: Role::Pixels,
    check: |cx| {
        let size = cx.size("size").map(|side| side.filter(|&side| side > 0));
        Ok(one(cx.input().resized(size, cx.args.dtype())))
    },
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let (area, ratio) = (cx.pair("random_area")?, cx.pair("random_aspect_ratio")?);
    let attempts = cx.number("num_attempts")? as usize;
    let window = choose_window(info.extent(), area, ratio, attempts, &mut cx.stream());
    let window = cx.drawn_window(window, info.extent())?;
    let [height, width] = cx.pair("size")?.map(|side| side as usize);
    if [height, width] == [0; 2] {
        return Ok(one(cx.crop(image, window, cx.args.dtype().unwrap_or(info.dtype))?.into()));
    }
    let stretches = [(window.height, height), (window.width, width)]
        .map(|(len, side)| SourceSpan::whole(len, if side == 0 { len } else { side }));
    resampling::emit(cx, image, window, stretches).map(one)
}

fn choose_window(
    image: Extent,
    area: [f64; 2],
    ratio: [f64; 2],
    attempts: usize,
    stream: &mut Stream,
) -> Rect {
    let (image_height, image_width) = (image.height as f64, image.width as f64);
    for _ in 0..attempts {
        let pixels = image_height * image_width * stream.uniform(area[0], area[1]);
        let ratio = stream.log_uniform(ratio);
        let [height, width] =
            [pixels / ratio, pixels * ratio].map(|square| square.sqrt().round() as usize);
        if (1..=image.height).contains(&height) && (1..=image.width).contains(&width) {
            let y = stream.below(image.height - height + 1);
            return Rect { y, x: stream.below(image.width - width + 1), height, width };
        }
    }
    let height = ((image_width / ratio[0]).round() as usize).clamp(1, image.height);
    let width = ((image_height * ratio[1]).round() as usize).clamp(1, image.width);
    Rect { y: (image.height - height) / 2, x: (image.width - width) / 2, height, width }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pasteup_ir::random::Key;

    fn window(height: usize, width: usize, area: [f64; 2], position: u64) -> Rect {
        let stream = &mut Stream::new(Key::new(0), 0, position);
        choose_window(Extent { height, width, channels: 3 }, area, [0.75, 4.0 / 3.0], 10, stream)
    }

    #[test]
    fn windows_keep_to_their_ranges_and_reach_every_edge() {
        let windows: Vec<Rect> = (0..3000).map(|at| window(300, 400, [0.2, 0.6], at)).collect();
        for w in &windows {
            assert!(w.y + w.height <= 300 && w.x + w.width <= 400);
            assert!((0.198..0.604).contains(&((w.height * w.width) as f64 / 120_000.0)));
            assert!((0.74..1.345).contains(&(w.width as f64 / w.height as f64)));
        }
        assert!(windows.iter().any(|w| w.x == 0) && windows.iter().any(|w| w.x + w.width == 400));
    }

    #[test]
    fn a_strip_gets_its_central_crop() {
        assert_eq!(window(30, 1000, [0.9, 1.0], 0), Rect { y: 0, x: 480, height: 30, width: 40 });
    }
}

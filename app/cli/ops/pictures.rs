//! The reference page's before-and-after images: each operator's starter on a built-in scene.

use pasteup_codec::encode_jpeg;
use pasteup_compiler::graph::{Graph, Value};
use pasteup_compiler::ops::schemas;
use pasteup_compiler::schema::{Category, Schema};
use pasteup_compiler::starter::wired_starter;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use pasteup_ir::tensor::DType;
use pasteup_overlay::bitmaps::{Bitmap, of_arrays};
use pasteup_runtime::preview::{PreviewRequest, Previewer};
use std::collections::BTreeMap;
use std::path::Path;

/// By operator, its images before and after.
pub type Pictures = BTreeMap<&'static str, [Bitmap; 2]>;

const SCENES: &str = r#"Graph(version: 1, batch_size: 4, outputs: {"images": "image"}, nodes: {
    "files": CocoReader(file_root: "builtin:scenes"),
    "photo": Decode(input: From("files")),
    "small": Resize(input: From("photo"), size: [200, 264], mode: NotSmaller),
    "image": Crop(input: From("small"), crop: [200, 264]),
})"#;

/// Images are shown at this fraction of their size, or less to fit the maximum width and height
/// below.
const SCALE: f64 = 0.625;
const MAX_SIZE: [f64; 2] = [240.0, 165.0];
const GAP: usize = 11;
const QUALITY: u8 = 70;

pub fn file_name(operator: &str) -> String {
    format!("{operator}.jpg")
}

/// The U8 images in a wire's first batch.
fn bitmaps(previewer: &mut Previewer, graph: &Graph, wire: &str) -> Result<Vec<Bitmap>> {
    let preview = previewer.preview(&PreviewRequest {
        graph: graph.to_string(),
        folder: graph.folder.clone(),
        wire: wire.into(),
        epoch: 0,
        samples: 0..graph.batch_size,
        layouts: false,
    })?;
    let images = preview.samples.iter().filter(|sample| sample.info.dtype == DType::U8);
    let arrays: Vec<_> = images.map(|sample| (&sample.info, &*sample.bytes)).collect();
    Ok(of_arrays(&arrays, &[]).into_iter().flatten().collect())
}

/// How far apart two images are. Another size counts for more than any change of colour.
fn distance(a: &Bitmap, b: &Bitmap) -> (bool, u64) {
    let levels = a.pixels.as_flattened().iter().zip(b.pixels.as_flattened());
    (a.size != b.size, levels.map(|(a, b)| u64::from(a.abs_diff(*b))).sum())
}

/// Downscales an image: each pixel is the mean of the source pixels that it overlaps.
fn shrunk(Bitmap { size: from, pixels }: &Bitmap) -> Bitmap {
    let scale = SCALE.min(MAX_SIZE[0] / from[0] as f64).min(MAX_SIZE[1] / from[1] as f64);
    let size = from.map(|side| (side as f64 * scale).ceil() as usize);
    let span = |axis: usize, at: usize| {
        at * from[axis] / size[axis]..((at + 1) * from[axis]).div_ceil(size[axis])
    };
    let mean = |at: usize| {
        let (columns, rows) = (span(0, at % size[0]), span(1, at / size[0]));
        let count = columns.len() * rows.len();
        let block = rows.flat_map(|y| &pixels[y * from[0]..][columns.clone()]);
        let sum =
            |channel: usize| block.clone().map(|pixel| usize::from(pixel[channel])).sum::<usize>();
        [0, 1, 2, 3].map(|channel| ((sum(channel) + count / 2) / count) as u8)
    };
    Bitmap { size, pixels: (0..size[0] * size[1]).map(mean).collect() }
}

/// The scene that the operator changes most, before and after.
fn change(
    previewer: &mut Previewer,
    scenes: &[Bitmap],
    schema: &Schema,
) -> Result<Option<[Bitmap; 2]>> {
    let node = wired_starter(schema, "")?;
    let takes_image = node.arguments.values().flat_map(Value::wires).any(|wire| wire == "image");
    if schema.category == Category::Code || !takes_image {
        return Ok(None);
    }
    let results = bitmaps(previewer, &SCENES.parse::<Graph>()?.with_node("x", node), "x")?;
    let changed = scenes.iter().zip(results).filter(|(before, after)| *before != after);
    let most = changed.max_by_key(|(before, after)| distance(before, after));
    Ok(most.map(|(before, after)| [before.clone(), after]))
}

/// The images of every operator that changes a scene.
pub fn all() -> Result<Pictures> {
    let (mut previewer, mut pictures) = (Previewer::default(), Pictures::new());
    let scenes = bitmaps(&mut previewer, &SCENES.parse()?, "image")?;
    for schema in schemas() {
        pictures.extend(change(&mut previewer, &scenes, schema)?.map(|pair| (schema.name, pair)));
    }
    Ok(pictures)
}

fn side_by_side([before, after]: &[Bitmap; 2]) -> Result<Vec<u8>> {
    let (width, height) = (before.size[0] + GAP + after.size[0], before.size[1].max(after.size[1]));
    let mut canvas = vec![[255; 3]; width * height];
    for (bitmap, left) in [(before, 0), (after, before.size[0] + GAP)] {
        for (to, from) in canvas.chunks_mut(width).zip(bitmap.pixels.chunks(bitmap.size[0])) {
            to[left..].iter_mut().zip(from).for_each(|(to, &[r, g, b, _])| *to = [r, g, b]);
        }
    }
    encode_jpeg(canvas.as_flattened(), height, width, QUALITY)
}

pub fn write(folder: &Path) -> Result<()> {
    let failed = |error| Error::failed(format!("cannot write into {}: {error}", folder.escaped()));
    std::fs::create_dir_all(folder).map_err(failed)?;
    for (operator, pair) in all()? {
        let (file, bytes) =
            (folder.join(file_name(operator)), side_by_side(&pair.each_ref().map(shrunk))?);
        if std::fs::read(&file).is_ok_and(|old| old != bytes) {
            return Err(Error::invalid(format!(
                "{} exists; empty the folder first",
                file.escaped()
            )));
        }
        std::fs::write(file, bytes).map_err(failed)?;
    }
    Ok(())
}

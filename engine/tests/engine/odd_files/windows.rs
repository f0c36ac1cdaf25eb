//! Crops of large TIFF and npy files, which read and decode only what they cover.

use super::writers::tiff;
use super::*;
use pasteup_ir::tensor::{DType, Tensor, TensorInfo};
use pasteup_runtime::preview::Previewer;
use std::sync::Arc;

/// A BigTIFF whose pixels repeat every three chunks, so that a vast one is a small file.
#[derive(Clone, Copy, Debug)]
struct Scene {
    size: [usize; 2],
    chunk: [usize; 2],
    channels: usize,
    is_planar: bool,
    is_compressed: bool,
    /// Unused bytes, which make the file one that is read in parts.
    padding: usize,
}

const TILED: Scene = Scene {
    size: [30_000; 2],
    chunk: [64, 128],
    channels: 3,
    is_planar: false,
    is_compressed: true,
    padding: 5 << 20,
};

impl Scene {
    fn level(&self, y: usize, x: usize, channel: usize) -> u8 {
        let [rows, columns] = self.chunk;
        (y % (3 * rows) * 7 + x % (3 * columns) * 3 + channel * 50) as u8
    }

    fn chunk_bytes(&self, plane: usize, down: usize, across: usize) -> Vec<u8> {
        let [rows, columns] = self.chunk;
        let channels = if self.is_planar { plane..plane + 1 } else { 0..self.channels };
        let pixels = (0..rows * columns)
            .map(|at| (down * rows + at / columns, across * columns + at % columns));
        let levels = pixels.flat_map(|(y, x)| channels.clone().map(move |c| self.level(y, x, c)));
        let levels = Vec::from_iter(levels);
        // PackBits, with literal runs only.
        let packed = levels.chunks(128).flat_map(|run| [&[run.len() as u8 - 1], run].concat());
        if self.is_compressed { packed.collect() } else { levels }
    }

    /// The directory comes first and the chunks last, so that cutting the file cuts a chunk.
    fn bytes(&self) -> Vec<u8> {
        let [down, across] = [0, 1].map(|axis| self.size[axis].div_ceil(self.chunk[axis]));
        let planes = if self.is_planar { self.channels } else { 1 };
        let (count, is_tiled) = (planes * down * across, self.chunk[1] != self.size[1]);
        let (start, mut chunks) = (1000 + 16 * count + self.padding, Vec::new());
        let mut placed = std::collections::HashMap::new();
        let place = |at: usize| {
            let key = (at / (down * across), at / across % down % 3, at % across % 3);
            *placed.entry(key).or_insert_with(|| {
                let (offset, bytes) = (start + chunks.len(), self.chunk_bytes(key.0, key.1, key.2));
                chunks.extend(&bytes);
                (offset, bytes.len())
            })
        };
        let (offsets, counts): (Vec<_>, Vec<_>) = (0..count).map(place).unzip();
        let [offsets_tag, counts_tag] = if is_tiled { [324, 325] } else { [273, 279] };
        let mut tags = vec![
            (256, 1, self.size[1]),
            (257, 1, self.size[0]),
            (258, 1, 8),
            (259, 1, if self.is_compressed { 32773 } else { 1 }),
            (262, 1, if self.channels == 3 { 2 } else { 1 }),
            (277, 1, self.channels),
            (284, 1, 1 + usize::from(self.is_planar)),
            (if is_tiled { 323 } else { 278 }, 1, self.chunk[0]),
            (offsets_tag, count, if count == 1 { offsets[0] } else { 1000 }),
            (counts_tag, count, if count == 1 { counts[0] } else { 1000 + 8 * count }),
        ];
        tags.extend(is_tiled.then_some((322, 1, self.chunk[1])));
        let long = |number: usize| (number as u64).to_le_bytes();
        let mut file = [*b"II+\0\x08\0\0\0", long(16), long(tags.len())].concat();
        for (tag, count, value) in tags {
            file.extend(
                [&u16::to_le_bytes(tag)[..], &[16, 0], &long(count), &long(value)].concat(),
            );
        }
        file.resize(1000, 0);
        file.extend(offsets.into_iter().chain(counts).flat_map(long));
        file.resize(start, 0);
        [file, chunks].concat()
    }

    fn window(&self, [y, x]: [usize; 2], [height, width]: [usize; 2]) -> Vec<f64> {
        let pixels = (0..height * width).map(|at| (y + at / width, x + at % width));
        pixels
            .flat_map(|(y, x)| (0..self.channels).map(move |c| self.level(y, x, c).into()))
            .collect()
    }
}

const SIZE: [usize; 2] = [70, 150];
const DECODING: &str =
    r#""files": FileReader(file_root: "."), "x": Decode(input: From("files"), output_type: Any)"#;

/// A node that crops [`SIZE`] from `"x"`, an image of `size`, with its corner at `[y, x]`.
fn crop(id: &str, size: [usize; 2], corner: [usize; 2]) -> String {
    let [y, x] = [0, 1].map(|axis| corner[axis] as f64 / (size[axis] - SIZE[axis]) as f64);
    format!(
        r#"{id:?}: Crop(input: From("x"), crop: {SIZE:?}, crop_pos_y: {y:?}, crop_pos_x: {x:?})"#
    )
}

#[test]
fn distant_crops_of_any_tiff_have_its_pixels_and_read_little_else() {
    let strips = Scene { size: [5_000, 4_000], chunk: [8, 4_000], ..TILED };
    for scene in [
        TILED,
        Scene { padding: 0, ..TILED },
        Scene { is_compressed: false, ..TILED },
        Scene { size: [9_001; 2], channels: 5, is_planar: true, ..TILED },
        strips,
        Scene { is_compressed: false, ..strips },
        Scene { size: [2_300; 2], chunk: [2_300; 2], channels: 1, is_compressed: false, ..TILED },
    ] {
        let file = scene.bytes();
        let folder = folder_of(&[("a.tif", &file)]);
        let corners = [[61, 101], [0, 1].map(|axis| scene.size[axis] - SIZE[axis])];
        let [near, far] =
            [("near", 0), ("far", 1)].map(|(id, at)| crop(id, scene.size, corners[at]));
        let graph = folder.graph(&format!("{DECODING}, {near}, {far}"), &["near", "far"]);
        for options in backends().into_iter().map(on).chain([cpu().fuse(false)]) {
            let storage = Arc::new(Counting::default());
            let batches = run(&graph, options.storage(storage.clone()));
            for (output, corner) in ["near", "far"].into_iter().zip(corners) {
                assert!(
                    test_images(&batches, output)[0].values == scene.window(corner, SIZE),
                    "{scene:?}"
                );
            }
            assert!(scene.padding == 0 || storage.bytes() < file.len() / 3, "{scene:?}");
        }
        folder.write("a.tif", &file[..file.len() - 10_000]);
        let graph = folder.graph(&format!("{DECODING}, {near}"), &["near"]);
        assert_says(&failure(&graph, cpu()), &["a.tif", "truncated"]);
    }
}

#[test]
fn a_large_tiff_without_a_crop_is_decoded_whole_up_to_the_limit() {
    let scene = Scene { size: [1_300; 2], ..TILED };
    let folder = folder_of(&[("a.tif", scene.bytes())]);
    let batches = run(&folder.graph(DECODING, &["x"]), cpu());
    assert!(test_images(&batches, "x")[0].values == scene.window([0; 2], scene.size));
    folder.write("a.tif", TILED.bytes());
    let message = failure(&folder.graph(DECODING, &["x"]), cpu());
    assert_says(&message, &["a.tif", "30000×30000 is past the limit", "Crop"]);
}

#[test]
fn a_mask_is_cropped_with_its_vast_image() {
    let mask = Scene { channels: 1, chunk: [128, 64], ..TILED };
    let folder = folder_of(&[("images/a.tif", TILED.bytes()), ("masks/a.tif", mask.bytes())]);
    let nodes = format!(
        r#""files": FileReader(file_root: "images", mask_root: "masks"), "x": Decode(input: From("files")),
        {}, "t": Targets(input: From("part"))"#,
        crop("part", TILED.size, [20_000, 7])
    );
    let batches = run(&folder.graph(&nodes, &["t.segmentation"]), cpu());
    assert!(test_images(&batches, "t.segmentation")[0].values == mask.window([20_000, 7], SIZE));
}

#[test]
fn previews_and_debug_mode_show_the_crop_of_a_vast_image() {
    let folder = folder_of(&[("a.tif", TILED.bytes())]);
    let graph = folder
        .graph(&format!("{DECODING}, {}", crop("part", TILED.size, [999, 29_000])), &["part"]);
    let expected = TILED.window([999, 29_000], SIZE);
    let request = crate::preview::request(&graph, "part", 0, 0..1);
    let preview = Previewer::default().preview(&request).unwrap();
    assert!(preview.samples[0].bytes.iter().map(|&level| f64::from(level)).eq(expected.clone()));
    let batch = Debugger::new(&graph, cpu()).unwrap().finish().unwrap();
    assert!(test_images(&[batch], "part")[0].values == expected);
}

#[test]
fn a_crop_of_a_large_npy_file_reads_only_its_rows() {
    let level = |y: usize, x: usize, channel: usize| (y * 31 + x * 7 + channel * 1000) as u16;
    let (size, folder) = ([1_100, 900], Folder::new());
    for (layout, shape) in [("HWC", [size[0], size[1], 3]), ("CHW", [3, size[0], size[1]])] {
        let array = |[top, left]: [usize; 2], shape: [usize; 3]| {
            let value = |at: usize| match (
                layout,
                at / (shape[1] * shape[2]),
                at / shape[2] % shape[1],
                at % shape[2],
            ) {
                ("HWC", y, x, channel) | (_, channel, y, x) => level(top + y, left + x, channel),
            };
            Vec::from_iter((0..shape.iter().product()).map(value))
        };
        folder.npy(
            "a.npy",
            &Tensor::from_vec(TensorInfo::plain(DType::U16, &shape), array([0; 2], shape)),
        );
        let nodes = format!(
            r#""x": NumpyReader(file_root: ".", layout: {layout:?}), {}"#,
            crop("part", size, [1_000, 33])
        );
        let cropped = if layout == "HWC" { [SIZE[0], SIZE[1], 3] } else { [3, SIZE[0], SIZE[1]] };
        for backend in backends() {
            let storage = Arc::new(Counting::default());
            let batches =
                run(&folder.graph(&nodes, &["part"]), on(backend).storage(storage.clone()));
            let part = &samples(&batches, "part")[0];
            assert!(
                part.shape() == cropped
                    && part.to_vec::<u16>().unwrap() == array([1_000, 33], cropped)
            );
            assert!(storage.bytes() < 500_000);
        }
        let whole = samples(&run(&folder.graph(&nodes, &["x"]), cpu()), "x");
        assert!(whole[0].to_vec::<u16>().unwrap() == array([0; 2], shape));
        let file = std::fs::read(folder.path().join("a.npy")).unwrap();
        folder.write("a.npy", &file[..file.len() - 1]);
        assert_says(&failure(&folder.graph(&nodes, &["part"]), cpu()), &["a.npy", "truncated"]);
    }
}

#[test]
fn a_large_mask_is_searched_whole_for_its_classes() {
    let (side, folder) = (4_200, Folder::new());
    let mut file = tiff([side as u16; 2], &vec![0; side * side], &[(258, vec![8]), (262, vec![1])]);
    folder.write("images/a.tif", &file);
    let nodes = format!(
        r#""files": FileReader(file_root: "images", mask_root: "masks"), "x": Decode(input: From("files")),
        {}, "t": Targets(input: From("part"))"#,
        crop("part", [side; 2], [0, 0])
    );
    let graph = folder.graph(&nodes, &["t.segmentation"]);
    file[520 * side + 520] = 255;
    folder.write("masks/a.tif", &file);
    assert_says(&failure(&graph, cpu()), &["0 and 255"]);
    file[521 * side + 520] = 1;
    folder.write("masks/a.tif", &file);
    assert_eq!(run(&graph, cpu()).len(), 1);
}

#[test]
fn narrowing_is_judged_on_the_whole_image_whatever_the_crop() {
    let side = 2_100;
    let image = |bits: u16, format: u16, dark: &[u8], bright: &[u8]| {
        let strip = [dark.repeat(100 * side), bright.repeat((side - 100) * side)].concat();
        tiff([side as u16; 2], &strip, &[(258, vec![bits]), (262, vec![1]), (339, vec![format])])
    };
    let nodes = format!("{DECODING}, {}", crop("part", [side; 2], [0, 0]));
    let folder =
        folder_of(&[("a.tif", image(16, 1, &90u16.to_be_bytes(), &40_000u16.to_be_bytes()))]);
    let graph = folder.graph(&nodes, &["part"]);
    assert!(test_images(&run(&graph, cpu()), "part")[0].values.iter().all(|&level| level == 0.0));
    folder.write("a.tif", image(32, 3, &0.8f32.to_be_bytes(), &200f32.to_be_bytes()));
    assert_says(&failure(&graph, cpu()), &["a.tif", "only 0 to 1"]);
}

//! Decoding, alone and with a crop pushed into it.

use crate::support::*;
use image::{DynamicImage, Rgb, RgbImage};
use pasteup_compiler::graph::Graph;
use pasteup_runtime::run::{Backend, Batch, Pipeline};
use std::io::Cursor;
use std::path::Path;
use tempfile::TempDir;

/// The `image` crate writes no subsampling, restart markers, own tables or progressive files.
const JPEGS: [(&str, &[u8]); 8] = [
    ("420.jpg", include_bytes!("jpegs/420.jpg")),
    ("422.jpg", include_bytes!("jpegs/422.jpg")),
    ("440.jpg", include_bytes!("jpegs/440.jpg")),
    ("444-best.jpg", include_bytes!("jpegs/444-best.jpg")),
    ("420-restarts.jpg", include_bytes!("jpegs/420-restarts.jpg")),
    ("444-restarts.jpg", include_bytes!("jpegs/444-restarts.jpg")),
    ("grey-restarts.jpg", include_bytes!("jpegs/grey-restarts.jpg")),
    ("progressive.jpg", include_bytes!("jpegs/progressive.jpg")),
];

const FILES: [(&str, [u32; 2]); 13] = [
    ("a.jpg", [120, 160]),
    ("b.jpg", [97, 131]),
    ("c.jpg", [1, 1]),
    ("d.jpg", [3, 200]),
    ("e.jpg", [17, 9]),
    ("f.jpg", [333, 500]),
    ("grey-a.jpg", [75, 101]),
    ("grey-b.jpg", [2, 5]),
    ("grey.png", [20, 31]),
    ("p.png", [45, 67]),
    ("q.png", [1, 1]),
    ("r.bmp", [33, 21]),
    ("s.tiff", [19, 40]),
];

fn waves(name: &str, [height, width]: [u32; 2]) -> DynamicImage {
    let wave =
        |x: u32, y: u32, period: f64| (128.0 + 100.0 * (f64::from(2 * x + y) / period).sin()) as u8;
    let pixel = |x, y| Rgb([wave(x, y, 19.0), wave(y, x, 23.0), wave(x + y, 0, 41.0)]);
    let image = DynamicImage::from(RgbImage::from_fn(width, height, pixel));
    if name.starts_with("grey") { image.into_luma8().into() } else { image }
}

fn encoded(name: &str, size: [u32; 2]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    waves(name, size).write_to(&mut bytes, image::ImageFormat::from_path(name).unwrap()).unwrap();
    bytes.into_inner()
}

fn mixed_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    FILES.into_iter().for_each(|(name, size)| write(name, &encoded(name, size)));
    JPEGS.into_iter().for_each(|(name, bytes)| write(name, bytes));
    folder
}

fn reading(folder: &Path, nodes: &str, outputs: &[&str]) -> Graph {
    graph(&format!(r#""files": FileReader(file_root: {folder:?}), {nodes}"#), outputs)
}

#[track_caller]
fn assert_same(batches: &[Batch], expected: &[Batch], case: &str) {
    assert_eq!(batches.len(), expected.len());
    for (batch, expected) in batches.iter().zip(expected) {
        for ((name, got), (_, expected)) in batch.outputs().zip(expected.outputs()) {
            for (n, sample) in batch.samples().iter().enumerate() {
                let case = format!("{case}, {name}, {}", sample.source);
                TestImage::of(&got[n]).assert_is(&TestImage::of(&expected[n]), &case);
            }
        }
    }
}

fn cropping(folder: &Path, arguments: &str) -> Graph {
    let decode = format!(r#"Decode(input: From("files"), {arguments})"#);
    let anywhere = "crop_pos_y: Uniform(0, 1), crop_pos_x: Uniform(0, 1)";
    let nodes = format!(
        r#""a": {decode}, "b": {decode}, "c": {decode}, "d": {decode},
        "random": RandomResizedCrop(input: From("a"), size: [24, 32]),
        "trimmed": Crop(input: From("b"), crop: [Integer(1, 60), Integer(1, 60)], {anywhere}, out_of_bounds_policy: TrimToShape),
        "padded": CropMirrorNormalize(input: From("c"), crop: [40, 50], {anywhere}, mirror: Coin(0.5), out_of_bounds_policy: Pad),
        "one": RandomResizedCrop(input: From("d"), size: [9, 9], random_area: [0.05, 0.2]),
        "other": RandomResizedCrop(input: From("d"), size: [9, 9], random_area: [0.05, 0.2], probability: 0.8)"#
    );
    reading(folder, &nodes, &["random", "trimmed", "padded", "one", "other"])
}

#[test]
fn a_crop_pushed_into_the_decoder_changes_no_byte() {
    let folder = mixed_folder();
    for backend in backends() {
        for arguments in [
            "",
            "hw_decoder_load: 0.5",
            "hw_decoder_load: 1",
            "hw_decoder_load: 1, output_type: Gray",
            "dtype: F32",
        ] {
            let graph = cropping(folder.path(), arguments);
            let [fused, unfused] =
                [true, false].map(|fuse| run(&graph, on(backend).epochs(4).fuse(fuse)));
            assert_same(&fused, &unfused, &format!("{backend}, Decode({arguments})"));
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let folder = mixed_folder();
    let graph = cropping(folder.path(), "").with_batch_size(5);
    for backend in backends() {
        let [one, three] =
            [1, 3].map(|threads| run(&graph, on(backend).epochs(3).threads(threads)));
        assert_same(&three, &one, &backend.to_string());
    }
}

fn mean_difference(got: &TestImage, expected: &[f64]) -> f64 {
    assert_eq!(got.values.len(), expected.len());
    got.values.iter().zip(expected).map(|(a, b)| (a - b).abs()).sum::<f64>() / expected.len() as f64
}

#[test]
fn a_mixed_batch_decodes_to_what_its_files_hold() {
    let folder = mixed_folder();
    let nodes = r#""x": Decode(input: From("files"), hw_decoder_load: 1)"#;
    let graph = reading(folder.path(), nodes, &["x"]).with_batch_size(32);
    for backend in backends() {
        let batches = run(&graph, on(backend));
        assert_eq!(batches[0].samples().len(), FILES.len() + JPEGS.len());
        for (got, sample) in test_images(&batches, "x").iter().zip(batches[0].samples()) {
            let name = &sample.source;
            let expected = image::open(folder.path().join(name)).unwrap().into_rgb8();
            assert_eq!(got.size, [expected.height() as usize, expected.width() as usize, 3]);
            let expected: Vec<f64> = expected.iter().map(|&value| value.into()).collect();
            let (difference, allowed) =
                (mean_difference(got, &expected), if name.ends_with("jpg") { 1.5 } else { 0.0 });
            assert!(difference <= allowed, "{backend}, {name}: {difference}");
        }
    }
}

#[test]
fn every_back_end_decodes_scenes_near_the_cpu() {
    let nodes = r#""rgb": Decode(input: From("files"), hw_decoder_load: 1),
        "gray": Decode(input: From("files"), hw_decoder_load: 1, output_type: Gray)"#;
    let graph = reading(Path::new("builtin:scenes"), nodes, &["rgb", "gray"]).with_batch_size(3);
    let expected = run(&graph, on(Backend::Cpu).threads(1).batches(1));
    for backend in backends() {
        let batches = run(&graph, on(backend).batches(1));
        for name in ["rgb", "gray"] {
            for (got, expected) in
                test_images(&batches, name).iter().zip(test_images(&expected, name))
            {
                let difference = mean_difference(got, &expected.values);
                assert!(difference < 1.5, "{backend}, {name}: {difference}");
            }
        }
    }
}

#[test]
fn the_first_bad_file_in_reading_order_is_named_whichever_phase_it_fails_in() {
    let (png, jpeg) = (encoded("p.png", [60, 60]), encoded("a.jpg", [60, 60]));
    let faults = [
        ("missing", None),
        ("no-header", Some(b"not an image".to_vec())),
        ("too-small", Some(encoded("p.png", [4, 4]))),
        ("cut-png", Some(png[..png.len() / 2].to_vec())),
        ("cut-jpeg", Some(jpeg[..jpeg.len() * 3 / 4].to_vec())),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in faults.iter().chain([&("good", Some(jpeg))]) {
        bytes.iter().for_each(|bytes| std::fs::write(folder.path().join(name), bytes).unwrap());
    }
    let list = folder.path().join("list.txt");
    let nodes = format!(
        r#""files": FileReader(file_list: {list:?}), "x": Decode(input: From("files"), hw_decoder_load: 1),
        "y": Crop(input: From("x"), crop: [60, 60])"#
    );
    let graph = graph(&nodes, &["y"]).with_batch_size(8);
    let names = faults.map(|(name, _)| name);
    for backend in backends() {
        for first in names {
            std::fs::write(
                &list,
                format!("{}{first}\ngood\n{}", "good\n".repeat(9), names.join("\n")),
            )
            .unwrap();
            let mut pipeline = Pipeline::new(&graph, on(backend)).unwrap();
            assert_eq!(pipeline.next().unwrap().unwrap().samples().len(), 8);
            let message = pipeline.next().unwrap().map(drop).unwrap_err().to_string();
            assert_says(&message, &[first]);
            assert!(pipeline.next().is_none());
        }
    }
}

#[test]
fn without_nvjpeg_every_back_end_gives_the_cpus_bytes() {
    let folder = mixed_folder();
    // Noise makes a stream that is long enough for several rounds of the kernel's threads.
    let rng = &mut TestRng::new(3);
    let noise = RgbImage::from_fn(1100, 900, |x, _| {
        Rgb([0; 3].map(|_| rng.below(1 + x as usize / 3) as u8))
    });
    noise.save(folder.path().join("noise.jpg")).unwrap();
    for code in 2..=8 {
        let exif = b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        let (start, rest) = JPEGS[usize::from(code) % 7].1.split_at(2);
        let turned = [start, exif, &[code], &[0; 6], rest].concat();
        // Only files that are named as JPEG are read into pinned memory.
        let name = format!("turned-{code}.{}", ["jpg", "png"][usize::from(code) % 2]);
        std::fs::write(folder.path().join(name), turned).unwrap();
    }
    for kind in ["Rgb", "Gray", "Any"] {
        let nodes = format!(
            r#""whole": Decode(input: From("files"), output_type: {kind}), "x": Decode(input: From("files"), output_type: {kind}),
            "part": Crop(input: From("x"), crop: [Integer(1, 60), Integer(1, 60)], crop_pos_y: Uniform(0, 1), crop_pos_x: Uniform(0, 1), out_of_bounds_policy: TrimToShape)"#
        );
        let graph = reading(folder.path(), &nodes, &["whole", "part"]);
        let expected = run(&graph, cpu().epochs(3));
        for backend in backends() {
            assert_same(
                &run(&graph, on(backend).epochs(3)),
                &expected,
                &format!("{backend}, {kind}"),
            );
        }
    }
}

#[test]
fn a_damaged_stream_is_named_or_decoded_and_spares_its_neighbours() {
    let (folder, mut named) = (Folder::new(), 0);
    folder.write("good.jpg", JPEGS[0].1);
    let graph = reading(folder.path(), r#""x": Decode(input: From("files"))"#, &["x"]);
    let good = test_images(&run(&graph, cpu()), "x").remove(0);
    for (seed, (_, file)) in (0..).zip(JPEGS.repeat(8)) {
        let (rng, mut bytes) = (&mut TestRng::new(seed), file.to_vec());
        let at = bytes.len() * 2 / 3 + rng.below(bytes.len() / 3 - 45);
        let noise = [0; 3].map(|_| rng.pick(&[0, 255, 0xD1, 0x5A]));
        bytes.splice(at..at + rng.below(40), noise);
        folder.write("damaged.jpg", bytes);
        for backend in backends() {
            match try_run(&graph, on(backend)) {
                Ok(batches) => {
                    test_images(&batches, "x")[1].assert_is(&good, &format!("seed {seed}"))
                }
                Err(error) => {
                    assert_says(&error.to_string(), &["node \"x\"", "damaged.jpg"]);
                    named += 1;
                }
            }
        }
    }
    assert!(named >= 10 * backends().len(), "{named}");
}

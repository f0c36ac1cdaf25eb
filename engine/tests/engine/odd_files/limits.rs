//! Small files that claim much, and files that are too long to read.

use super::writers::*;
use super::*;
use pasteup_data::sampler::LastBatch;
use pasteup_runtime::run::Backend;

#[test]
fn an_image_that_claims_too_much_is_refused_by_its_header() {
    let jpeg = |side: u16| {
        let mut file = ordinary("jpg");
        let frame = file.windows(2).position(|pair| pair == [0xFF, 0xC0]).unwrap();
        file[frame + 5..frame + 9].copy_from_slice(&side.to_be_bytes().repeat(2));
        file
    };
    let png = |side: u32| {
        let mut file = Vec::new();
        let mut writer = png::Encoder::new(&mut file, side, side).write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[0x78, 1]).unwrap();
        drop(writer);
        file
    };
    let mut bmp = ordinary("bmp");
    bmp[18..26].copy_from_slice(&20_000u32.to_le_bytes().repeat(2));
    let limit = "20000×20000 is past the limit of 268435456 pixels";
    for (file, cause) in [
        (jpeg(20_000), limit),
        (png(20_000), limit),
        (png(1 << 30), "past 64 MiB"),
        (bmp, limit),
        (jpeg(16_000), "truncated"),
        (png(16_000), "truncated"),
    ] {
        // SampleInfo reads only the header, so a refusal here comes before any pixel has memory.
        let nodes = r#""files": FileReader(file_root: "."), "x": SampleInfo(input: From("files"))"#;
        let folder = folder_of(&[("a.jpg", file)]);
        assert_says(&failure(&folder.graph(nodes, &["x.height"]), cpu()), &["a.jpg", cause]);
    }
    // A TIFF may be larger, if only a window of it is decoded.
    for meaning in [1, 3] {
        let file =
            tiff([20_000; 2], &[0], &[(258, vec![1]), (262, vec![meaning]), (320, vec![0; 6])]);
        let folder = folder_of(&[("a.tif", file)]);
        assert_says(&failure(&decoding(&folder, ""), cpu()), &["a.tif", limit, "Crop"]);
    }
}

#[test]
fn a_size_just_past_its_limit_is_quoted_as_written() {
    let nodes = r#""files": FileReader(file_root: "builtin:scenes"), "photo": Decode(input: From("files")),
        "x": Resize(input: From("photo"), size: [16777217, 1])"#;
    let said = failure(&graph(nodes, &["x"]), cpu());
    assert_says(&said, &["16777217 is too large; the most is 16777216"]);
}

#[test]
fn a_file_past_its_limit_is_not_read() {
    for (name, len, reader, cause) in [
        ("a.png", 3 << 30, r#"YoloReader(path: ".")"#, "limit of 2 GiB"),
        ("a.json", 3 << 30, r#"CocoReader(file_root: ".")"#, "limit of 2 GiB"),
        ("a.txt", 65 << 20, r#"YoloReader(path: ".")"#, "limit of 64 MiB"),
        ("data.yaml", 65 << 20, r#"YoloReader(path: ".")"#, "limit of 64 MiB"),
        ("a.xml", 65 << 20, r#"VocReader(file_root: ".")"#, "limit of 64 MiB"),
    ] {
        let folder = Folder::of_images(&["a.png"]);
        std::fs::File::create(folder.path().join(name)).unwrap().set_len(len).unwrap();
        assert_says(&failure(&with_objects(&folder, reader), cpu()), &[name, cause]);
    }
}

#[test]
fn labels_that_nest_or_multiply_are_refused() {
    let coco = |categories: &str, annotation: &str| {
        format!(
            r#"{{"images": [{{"id": 1, "file_name": "a.png"}}], "categories": [{{"id": 1, "keypoints": [{categories}]}}],
            "annotations": [{{"image_id": 1, "category_id": 1, "segmentation": {annotation}}}]}}"#
        )
    };
    let deep = "[".repeat(100_000);
    let aliases = (1..14).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let [from_json, from_yaml] = [r#"CocoReader(file_root: ".")"#, r#"YoloReader(path: ".")"#];
    for (reader, name, text, cause) in [
        (from_json, "a.json", coco("", &deep), "should be a COCO label file"),
        (from_json, "a.json", coco(&[r#""k""#; 4097].join(","), "[]"), "past the limit of 4096"),
        (
            from_json,
            "a.json",
            coco("", r#"{"size": [1, 99999], "counts": [0, 99999]}"#),
            "at most 65536 a side",
        ),
        (from_yaml, "data.yaml", format!("x: {deep}"), "recursion limit"),
        (from_yaml, "data.yaml", format!("a0: &a0 [x]\n{}", aliases.collect::<String>()), "budget"),
        (from_yaml, "data.yaml", "train: .\nnc: 1e9".to_owned(), "from 0 to 131072"),
        (r#"VocReader(file_root: ".")"#, "a.xml", "<a>".repeat(100_000), "Pascal VOC XML"),
        (
            r#"VocReader(file_root: ".")"#,
            "a.xml",
            r#"<!DOCTYPE a [<!ENTITY b "c">]><annotation/>"#.to_owned(),
            "DTD",
        ),
    ] {
        let folder = Folder::of_images(&["a.png"]);
        folder.write(name, text);
        assert_says(&failure(&with_objects(&folder, reader), cpu()), &[name, cause]);
    }
}

#[test]
fn the_largest_run_length_mask_is_read_without_its_pixels() {
    let folder = Folder::of_images(&["a.png"]);
    let object = r#"{"image_id": 1, "category_id": 1, "segmentation": {"size": [16384, 16384], "counts": [0, 268435456]}}"#;
    let objects = [object; 20].join(",");
    folder.write(
        "a.json",
        format!(r#"{{"images": [{{"id": 1, "file_name": "a.png"}}], "categories": [{{"id": 1}}], "annotations": [{objects}]}}"#),
    );
    let batches = run(&with_objects(&folder, r#"CocoReader(file_root: ".")"#), cpu());
    assert_eq!(values(&samples(&batches, "t.boxes")[0]), [0.0, 0.0, 6.0, 4.0].repeat(20));
}

#[test]
fn a_batch_that_no_gpu_holds_is_refused_and_the_next_run_works() {
    if !backends().contains(&Backend::Cuda) {
        return;
    }
    let folder = Folder::of_images(&["a.png"]);
    let resized = |side: usize| {
        let nodes = format!(
            r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
            "x": Resize(input: From("photo"), size: [{side}, {side}])"#
        );
        folder.graph(&nodes, &["x"]).with_batch_size(512)
    };
    let options = || on(Backend::Cuda).last_batch(LastBatch::Pad);
    assert_says(&failure(&resized(26_000), options()), &["out of memory", "lower the batch size"]);
    assert_eq!(test_images(&run(&resized(2), options()), "x")[511].size, [2, 2, 3]);
}

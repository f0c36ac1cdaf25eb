//! A scan lists all that is wrong, where a run stops at the first.

use super::writers::*;
use super::*;
use pasteup_data::Disk;
use pasteup_ir::tensor::Layout;
use pasteup_runtime::scan::{Listed, Scan};
use pollster::block_on;

/// Each expected finding is the start of `verdict file: cause`.
#[track_caller]
fn assert_finds(folder: &Folder, graph: &Graph, expected: &[&str]) {
    for step in [1, 100] {
        let (disk, mut found) = (Disk::default(), Vec::new());
        let mut scan = block_on(Scan::open(graph, &Default::default(), &disk)).unwrap();
        while let Some(more) = block_on(scan.step(&disk, step)).unwrap() {
            found.extend(more.into_iter().map(|finding| {
                let file = finding.file.strip_prefix(folder.path()).unwrap().display();
                format!("{:?} {file}: {}", finding.verdict, finding.cause)
            }));
        }
        assert_eq!(scan.done(), scan.total());
        let agree = found.iter().zip(expected).all(|(found, expected)| found.starts_with(expected));
        assert!(agree && found.len() == expected.len(), "{found:#?}");
    }
}

#[test]
fn broken_images_and_an_image_in_two_classes() {
    let folder = Folder::of_images(&["a/1.png", "c/2.png"]);
    let png = ordinary("png");
    folder.write("a/cut.png", &png[..png.len() / 2]);
    folder.write("a/empty.jpg", "");
    folder.write("b/notes.txt", "");
    folder.png("c/again.png", [4, 6], 0);
    folder.png("c/twice.png", [4, 6], 1);
    let expected = [
        "Suspect : the class \"b\" has no sample",
        "Broken a/cut.png: the PNG file is truncated",
        "Broken a/empty.jpg: the file is empty",
        "Suspect c/again.png: it has the label 2, but a/1.png is the same image and has 0",
    ];
    assert_finds(&folder, &decoding(&folder, ""), &expected);
}

#[test]
fn images_that_decode_to_less_than_they_were() {
    let whole = pillow::file("progressive.jpg");
    let last_scan = whole.windows(2).rposition(|pair| pair == [0xFF, 0xDA]).unwrap();
    let drawing = |alpha| png(&[vec![0, 255, 0, alpha]], png::ColorType::GrayscaleAlpha, 8, |_| {});
    let folder = folder_of(&[
        ("cut.jpg", [&whole[..last_scan], &[0xFF, 0xD9]].concat()),
        ("drawing.png", drawing(0)),
        ("flat.png", drawing(255)),
        ("whole.jpg", whole.to_vec()),
    ]);
    let expected = [
        "Suspect cut.jpg: it is a progressive JPEG that lacks scans",
        "Suspect drawing.png: its image is only in its alpha",
    ];
    assert_finds(&folder, &decoding(&folder, ""), &expected);
    assert_finds(&folder, &decoding(&folder, "output_type: Rgba"), &expected[..1]);
}

#[test]
fn images_are_decoded_to_the_type_that_the_graph_asks_for() {
    let folder = folder_of(&[("a.tif", pillow::file("float.tif"))]);
    assert_finds(&folder, &decoding(&folder, ""), &["Broken a.tif: it holds floats"]);
    assert_finds(&folder, &decoding(&folder, "dtype: F32"), &[]);
}

#[test]
fn every_bad_annotation_and_every_doubtful_object() {
    let objects = [
        (9, r#""bbox": [0, 0, 1, 1]"#),
        (1, r#""bbox": [-1, 0, 7, 5.5]"#),
        (4, r#""bbox": [1, 1, -1, 1]"#),
        (1, r#""bbox": [1, 1, 0, 1]"#),
        (1, r#""bbox": [7, 1, 1, 1]"#),
        (1, r#""bbox": [1, 1, 9, 1]"#),
        (1, r#""bbox": [0.1, 0.1, 0.5, 0.5]"#),
        (1, r#""bbox": [-1, 0, 7, 5.5]"#),
        (1, r#""bbox": [1, 1, 2, 2], "keypoints": [30, 1, 2]"#),
    ];
    let objects = (10..).zip(objects).map(|(id, (image, own))| {
        format!(r#"{{"id": {id}, "image_id": {image}, "category_id": 1, {own}}}"#)
    });
    let folder = Folder::of_images(&["a.png", "b.png"]);
    folder.write("a.json", format!(
        r#"{{"images": [{{"id": 1, "file_name": "a.png"}}, {{"id": 2, "file_name": "b.png", "height": 6, "width": 4}}, {{"id": 3, "file_name": "c.png"}}, {{"id": 4, "file_name": "spoiled.png"}}],
        "categories": [{{"id": 1, "name": "cat", "keypoints": ["nose"]}}], "annotations": [{}]}}"#,
        objects.collect::<Vec<_>>().join(",")
    ));
    let graph = with_objects(&folder, r#"CocoReader(file_root: ".")"#);
    let expected = [
        "Broken a.json: annotation 10: no image has the id 9",
        "Broken a.json: annotation 12: its `bbox` has a negative size",
        "Suspect a.png: object 2, \"cat\" at [1, 1, 1, 2], has no area",
        "Suspect a.png: object 3, \"cat\" at [7, 1, 8, 2], lies outside the 4×6 image",
        "Suspect a.png: object 4, \"cat\" at [1, 1, 10, 2], reaches outside",
        "Suspect a.png: object 5, \"cat\" at [0.1, 0.1, 0.6, 0.6], is smaller than a pixel",
        "Suspect a.png: object 6, \"cat\" at [-1, 0, 6, 5.5], repeats object 1",
        "Suspect a.png: object 7, \"cat\" at [1, 1, 3, 3], has its visible keypoint \"nose\" outside",
        "Broken b.png: it is 4×6, but its labels are for 6×4",
        "Broken c.png: cannot read",
    ];
    assert_finds(&folder, &graph, &expected);
    assert_says(
        &failure(&graph, cpu()),
        &["node \"files\"", "annotation 10", "`pasteup scan` lists 1 more"],
    );
}

#[test]
fn every_bad_label_file_and_archive() {
    let folder = Folder::of_images(&["a.png", "b.png", "c.png"]);
    for (name, text) in [
        ("a.txt", "0 50 50 9 9"),
        ("b.txt", "0 0.5 0.5 0.5 0.5"),
        ("c.txt", "cat"),
        ("a.xml", "<annotation>"),
        ("b.xml", "<annotation/>"),
        ("c.xml", "<annotation/>"),
        ("d.xml", "<annotation/>"),
        ("a.cls", "0"),
        ("b.cls", "cat"),
        ("1.tar", "what a failed download leaves"),
    ] {
        folder.write(name, text);
    }
    folder.tar("2.tar", "ustar", &["a.png", "a.cls", "b.png", "b.cls", "c.png"]);
    for (reader, expected) in [
        (
            r#"YoloReader(path: ".")"#,
            &["Broken a.txt: line 1: it reaches", "Broken c.txt: line 1: \"cat\""][..],
        ),
        (r#"VocReader(file_root: ".")"#, &["Broken a.xml: ", "Broken d.xml: "]),
        (
            r#"WebDatasetReader(paths: ".")"#,
            &[
                "Broken 1.tar: it is not a tar",
                "Broken 2.tar/b.cls: it holds",
                "Broken 2.tar/c.png: it has no .cls",
            ],
        ),
    ] {
        assert_finds(&folder, &with_objects(&folder, reader), expected);
    }
}

#[test]
fn masks_and_arrays() {
    let folder =
        Folder::of_images(&["set/a.png", "set/b.png", "set/c.png", "set/d.png", "set/e.png"]);
    folder.write("masks/b.png", png(&vec![[1, 2, 3].repeat(6); 4], png::ColorType::Rgb, 8, |_| {}));
    let mask =
        |height, value| png(&vec![vec![value; 6]; height], png::ColorType::Grayscale, 16, |_| {});
    folder.write("masks/c.png", mask(5, 1));
    folder.write("masks/d.png", mask(4, 300));
    folder.write("masks/e.png", mask(4, 255));
    folder.npy("arrays/a.npy", &numbers(&[3], [1.0, f64::NAN, f64::NAN]));
    folder.write("arrays/b.npy", "text");
    let nodes = r#""files": FileReader(file_root: "set", mask_root: "masks"), "x": Decode(input: From("files")),
        "arrays": NumpyReader(file_root: "arrays"), "unused": FileReader(file_root: "gone")"#;
    let expected = [
        "Broken set/a.png: a.png has no partner",
        "Broken masks/b.png: the image is true colour",
        "Broken masks/c.png: it is 5×6, which is not the image's 4×6",
        "Broken masks/d.png: it has the value 300",
        "Suspect arrays/a.npy: 2 of its values are NaN",
        "Broken arrays/b.npy: not an npy file",
    ];
    assert_finds(&folder, &folder.graph(nodes, &["x", "arrays"]), &expected);
}

#[test]
fn a_findings_image_has_its_mask_or_is_its_array() {
    let folder = Folder::of_images(&["set/a.png"]);
    folder.write("masks/a.png", png(&vec![vec![300; 6]; 4], png::ColorType::Grayscale, 16, |_| {}));
    let planes = numbers(&[3, 2, 5], (0..30).map(f64::from));
    folder.npy("arrays/a.npy", &planes);
    let image = |reader: &str, output: &str| {
        let (disk, graph) = (Disk::default(), folder.graph(reader, &[output]));
        let scan = block_on(Scan::open(&graph, &Default::default(), &disk)).unwrap();
        block_on(scan.image(&disk, Listed { reader: 0, entry: 0 })).unwrap()
    };
    let nodes = r#""files": FileReader(file_root: "set", mask_root: "masks"), "x": Decode(input: From("files"))"#;
    let mask = image(nodes, "x").annotations.unwrap().segmentation.unwrap();
    assert_eq!(mask.bytes, 300u16.to_ne_bytes().repeat(24));
    let array = image(r#""x": NumpyReader(file_root: "arrays")"#, "x");
    assert_eq!((array.info.layout, &array.bytes[..]), (Layout::Chw, &*planes.bytes().unwrap()));
}

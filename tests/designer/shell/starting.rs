use super::write;
use crate::user::{CHAIN, User, write_photos};
use eframe::egui::{HoveredFile, Key, Modifiers};
use pasteup_compiler::graph::Graph;
use pasteup_runtime::run::{Backend, Options, Pipeline};
use std::path::{Path, PathBuf};

fn write_image(file: PathBuf) {
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    image::RgbImage::from_pixel(40, 20, image::Rgb([9, 99, 199])).save(file).unwrap();
}

/// Each of the three data sets has one image, with one box from (10, 5) to (30, 15).
fn write_coco(folder: &Path) -> PathBuf {
    write_image(folder.join("train2017/coco.png"));
    let labels = r#"{"images": [{"id": 1, "file_name": "coco.png", "width": 40, "height": 20}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 3, "bbox": [10, 5, 20, 10]}],
        "categories": [{"id": 3, "name": "kite"}, {"id": 4, "name": "owl"}]}"#;
    write(folder.join("annotations/instances_test2017.json"), "{}");
    write(folder.join("annotations/captions_train2017.json"), "{}");
    write(folder.join("annotations/instances_train2017.json"), labels)
}

fn write_yolo(folder: &Path) -> PathBuf {
    write_image(folder.join("images/train/yolo.png"));
    write(folder.join("labels/train/yolo.txt"), "0 0.5 0.5 0.5 0.5\n");
    write(folder.join("data.yaml"), "train: images/train\nnames: [kite]\n")
}

fn write_voc(folder: &Path) {
    write_image(folder.join("JPEGImages/voc.png"));
    let corners = "<xmin>11</xmin><ymin>6</ymin><xmax>30</xmax><ymax>15</ymax>";
    let object = format!("<object><name>kite</name><bndbox>{corners}</bndbox></object>");
    write(folder.join("Annotations/voc.xml"), format!("<annotation>{object}</annotation>"));
}

const DETECTION: &str = r#"Graph(
    version: 1,
    variables: {"data": "builtin:scenes"},
    nodes: {
        "files": CocoReader(file_root: Var("data"), annotations_file: "builtin:scenes/instances.json"),
        "photo": Decode(input: From("files")),
        "targets": Targets(input: From("photo")),
    },
    outputs: {"boxes": "targets.boxes"},
)"#;

/// The sources of a run's first batch, in order of name, each with the numbers of one output.
fn first_batch(graph: &Graph, output: &str) -> Vec<(String, Vec<f32>)> {
    let mut pipeline = Pipeline::new(graph, Options::new().backend(Backend::Cpu)).unwrap();
    let batch = pipeline.next().unwrap().unwrap();
    let numbers = batch.output(output).unwrap().iter().map(|tensor| {
        let whole = |_| tensor.to_vec::<i32>().unwrap().iter().map(|&n| n as f32).collect();
        tensor.to_vec::<f32>().unwrap_or_else(whole)
    });
    let mut samples: Vec<_> =
        batch.samples().iter().map(|sample| sample.source.clone()).zip(numbers).collect();
    samples.sort_by(|a, b| a.0.cmp(&b.0));
    samples
}

fn sources(graph: &Graph) -> Vec<String> {
    first_batch(graph, "labels").into_iter().map(|(source, _)| source).collect()
}

const PHOTOS: [&str; 5] = ["cat/0.png", "cat/2.png", "cat/4.png", "dog/1.png", "dog/3.png"];

#[test]
fn the_first_look_has_a_working_example_beside_the_gallery() {
    let mut user = User::at_first_start();
    assert!(!user.preview().unwrap().samples.is_empty());
    for name in ["imagenet", "simclr", "collage"] {
        let image = format!("Image 1 of {name}");
        user.wait_until(&image, |user| user.sees(&image));
    }
    user.hover(user.rect("Example collage").center());
    user.click("Example collage");
    assert_eq!(user.graph().nodes, pasteup_assets::example("collage").unwrap().nodes);
    assert!(user.sees("Example simclr"));

    user.click("Node square");
    assert!(user.sees("random_area") && !user.sees("Example simclr"));
    user.click_each(["File", "Start panel"]);
    assert!(user.sees("Example simclr"));
}

#[test]
fn a_dropped_folder_is_one_edit_of_a_graph_that_fits() {
    let folder = tempfile::tempdir().unwrap();
    write_photos(folder.path());
    let mut user = User::with_text(CHAIN);
    let before = user.graph().clone();
    user.drop_files(&[folder.path()]);
    assert!(user.sees("5 images in 2 classes"));
    assert_eq!(user.graph().variables["data"], folder.path().into());
    assert_eq!(user.graph().nodes, before.nodes);
    user.undo();
    assert_eq!(*user.graph(), before);
}

#[test]
fn images_class_folders_and_splits_stand_for_their_data_set() {
    let folder = tempfile::tempdir().unwrap();
    let train = folder.path().join("train");
    write_photos(&train);
    write_image(folder.path().join("val/cat/9.png"));
    // Neither of these may be mistaken for a label file.
    write(train.join("cat/metadata.json"), "{}");
    write(train.join("cat/0.txt"), "a photo of a cat");
    let mut user = User::at_first_start();

    user.drop_files(&[&train.join("cat/0.png"), &train.join("cat/2.png")]);
    assert_eq!(sources(user.graph()), ["0.png", "2.png", "4.png"]);
    user.drop_files(&[&train.join("cat"), &train.join("dog")]);
    assert_eq!(sources(user.graph()), PHOTOS);
    user.drop_files(&[&train.join("dog")]);
    assert_eq!(sources(user.graph()), ["1.png", "3.png"]);
    user.drop_files(&[folder.path()]);
    let labels: Vec<f32> = first_batch(user.graph(), "labels").iter().map(|(_, n)| n[0]).collect();
    assert_eq!(labels, [0.0, 0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn each_kind_of_labelled_set_gets_its_reader() {
    let folder = tempfile::tempdir().unwrap();
    let [coco, yolo, bare, voc] =
        ["coco", "yolo", "bare", "voc"].map(|name| folder.path().join(name));
    let (json, yaml) = (write_coco(&coco), write_yolo(&yolo));
    std::fs::remove_file(write_yolo(&bare)).unwrap();
    write_voc(&voc.join("VOC2012"));
    let mut user = User::with_text(DETECTION);
    for (path, source) in [
        (json, "coco.png"),
        (yaml, "yolo.png"),
        (voc.join("VOC2012"), "voc.png"),
        (yolo, "yolo.png"),
        (coco, "coco.png"),
        (bare, "yolo.png"),
        (voc, "voc.png"),
    ] {
        user.drop_files(&[&path]);
        let expected = [(source.to_owned(), vec![10.0, 5.0, 30.0, 15.0])];
        assert_eq!(first_batch(user.graph(), "boxes"), expected, "{}", path.display());
        assert_eq!(user.graph().nodes.keys().collect::<Vec<_>>(), ["files", "photo", "targets"]);
    }
}

#[test]
fn the_exports_of_labelling_tools_get_their_reader() {
    let row = "0 0.5 0.5 0.5 0.5\n";
    let coco = |image: &str| {
        format!(
            r#"{{"images": [{{"id": 1, {image}}}], "categories": [{{"id": 3, "name": "kite"}}],
            "annotations": [{{"id": 1, "image_id": 1, "category_id": 3, "bbox": [10, 5, 20, 10]}}]}}"#
        )
    };
    let [roboflow, studio, lvis] = [
        r#""file_name": "a.png""#,
        r#""file_name": "images/a.png""#,
        r#""coco_url": "http://example.com/train2017/a.png""#,
    ]
    .map(coco);
    let cvat = [
        ("obj.data", "classes = 1\ntrain = data/train.txt\nnames = data/obj.names\n"),
        ("obj.names", "kite\n"),
        ("train.txt", "data/obj_train_data/a.png\n"),
        ("obj_train_data/a.txt", row),
    ];
    type Files<'a> = &'a [(&'a str, &'a str)];
    let exports: [(&[&str], Files<'_>); 6] = [
        (&["obj_train_data"], &cvat),
        (&["train", "valid"], &[("train/_darknet.labels", "kite\n"), ("train/a.txt", row)]),
        (&["train", "valid"], &[("train/_annotations.coco.json", &roboflow)]),
        (&["images"], &[("classes.txt", "kite\n"), ("notes.json", "{}"), ("labels/a.txt", row)]),
        (&["images"], &[("result.json", &studio)]),
        (&["train2017"], &[("lvis_v1_train.json", &lvis)]),
    ];
    let mut user = User::with_text(&format!(
        "// Mine.\n{}",
        DETECTION.replace("\"files\":", "// Kites.\n\"files\":")
    ));
    for (images, files) in exports {
        let folder = tempfile::tempdir().unwrap();
        images.iter().for_each(|own| write_image(folder.path().join(own).join("a.png")));
        files.iter().for_each(|(name, text)| drop(write(folder.path().join(name), text)));
        user.drop_files(&[folder.path()]);
        assert_eq!(first_batch(user.graph(), "boxes")[0].1, [10.0, 5.0, 30.0, 15.0], "{files:?}");
    }
    user.undo();
    let text = user.graph().to_string();
    assert!(text.contains("// Mine.") && text.contains("// Kites."), "{text}");
}

#[test]
fn a_coco_file_and_its_images_are_paired_in_either_order() {
    let folder = tempfile::tempdir().unwrap();
    let [beside, file, images] =
        ["coco", "downloads/labels.json", "elsewhere/shots"].map(|name| folder.path().join(name));
    let own_file = write_coco(&beside);
    write(file.clone(), std::fs::read(&own_file).unwrap());
    write_image(images.join("coco.png"));
    let own_images = beside.join("train2017");
    for drops in [[&file, &images], [&images, &file], [&own_file, &own_images]] {
        let mut user = User::with_text(DETECTION);
        for path in drops {
            user.drop_files(&[path]);
            assert_eq!(user.sees("their folder next"), drops[0] == &file && path == &file);
        }
        assert!(user.sees("1 image with objects of 2 classes, labelled by"), "{drops:?}");
        let decoded = user.graph().clone().with_output("size", "targets.source_size");
        assert_eq!(first_batch(&decoded, "size"), [("coco.png".to_owned(), vec![20.0, 40.0])]);
    }

    let mut user = User::with_text(DETECTION);
    user.drop_files(&[&file, &images]);
    assert_eq!(first_batch(user.graph(), "boxes")[0].1, [10.0, 5.0, 30.0, 15.0]);
    write_photos(&folder.path().join("others"));
    user.drop_files(&[&folder.path().join("others")]);
    user.click("Discard changes");
    assert_eq!(sources(user.graph()), PHOTOS);
}

#[test]
fn splits_are_never_taken_for_classes() {
    for [train, others @ ..] in [
        ["seg_train/seg_train", "seg_test/seg_test", "seg_pred/seg_pred"],
        ["Training", "Validation", "notes"],
        ["archive/train", "archive/valid", "archive/test"],
    ] {
        let folder = tempfile::tempdir().unwrap();
        write_photos(&folder.path().join(train));
        others.iter().for_each(|other| write_image(folder.path().join(other).join("cat/9.png")));
        let mut user = User::with_text(CHAIN);
        user.drop_files(&[folder.path()]);
        assert_eq!(sources(&user.graph().clone().with_batch_size(9)), PHOTOS, "{train}");
    }
}

#[test]
fn data_that_does_not_fit_starts_a_pipeline_that_does() {
    let folder = tempfile::tempdir().unwrap();
    let yaml = write_yolo(&folder.path().join("yolo"));
    let mut user = User::with_text(CHAIN);
    user.fill("Seed", "6");
    user.drop_files(&[&yaml]);
    user.click("Cancel");
    assert_eq!(user.graph().seed, 6);
    user.drop_files(&[&yaml]);
    user.click("Discard changes");
    assert!(
        user.node("files").starts_with("YoloReader") && user.node("mosaic").starts_with("Mosaic")
    );
    assert_eq!(user.preview().unwrap().samples[0].source, "yolo.png");

    let paired = folder.path().join("paired");
    for split in ["train", "val"] {
        write_image(paired.join("set/images").join(split).join("a.png"));
        write_image(paired.join("set/labels").join(split).join("a.png"));
    }
    let masks = paired.join("set/labels/train");
    image::GrayImage::new(40, 20).save(masks.join("a.png")).unwrap();
    write(masks.join("Thumbs.db"), "");
    write(paired.join("__MACOSX/set/._images"), "");
    user.drop_files(&[&paired]);
    assert_eq!(user.graph().variables["masks"], masks.as_path().into());
    assert_eq!(user.preview().unwrap().samples[0].source, "a.png");
}

#[test]
fn the_data_goes_along_from_example_to_example() {
    let folder = tempfile::tempdir().unwrap();
    write_photos(folder.path());
    let mut user = User::at_first_start();
    user.click("Open data…");
    user.fill("Path", folder.path().to_str().unwrap());
    user.wait_to_see("5 images in 2 classes");
    user.click("Example imagenet-val");
    assert!(user.sees("Node centre"));
    assert_eq!(sources(user.graph()), PHOTOS);

    user.command("example pose");
    assert!(user.sees("so it reads the built-in scenes"));
    user.click_each(["Forget it", "Example imagenet"]);
    assert_eq!(user.graph().variables["data"], "builtin:scenes".into());
}

#[test]
fn a_graph_opens_after_hovering_and_other_things_say_why_not() {
    let folder = tempfile::tempdir().unwrap();
    let file = write(folder.path().join("graph.ron"), CHAIN);
    let mut user = User::new(Graph::new(), None);
    let hovered = HoveredFile { path: Some(file.clone()), ..HoveredFile::default() };
    user.window.input_mut().hovered_files.push(hovered);
    user.settle();
    assert!(user.sees("Drop to open this graph"));
    user.window.input_mut().hovered_files.clear();
    user.drop_files(&[&file]);
    assert!(user.sees("Node crop") && !user.sees("Drop to open"));

    let before = user.graph().clone();
    write_image(folder.path().join("broken/images/a.png"));
    write(folder.path().join("broken/instances.json"), "{\"images\": [");
    write(folder.path().join("empty/notes.pdf"), "");
    for (name, reason) in [
        ("broken", "it should be a COCO label file"),
        ("empty", "has no images"),
        ("empty/notes.pdf", "“notes.pdf” is not something that pasteup opens"),
        ("gone", "Cannot open"),
    ] {
        user.drop_files(&[&folder.path().join(name)]);
        assert!(user.sees(reason), "{name}");
        assert_eq!(*user.graph(), before);
    }
}

#[test]
fn a_typed_destination_replaces_a_file_only_after_a_question() {
    let folder = tempfile::tempdir().unwrap();
    let file = write(folder.path().join("mine.ron"), "mine");
    let mut user = User::with_text(CHAIN);
    user.press(Modifiers::COMMAND, Key::S);
    user.fill("Path", file.to_str().unwrap());
    assert!(user.sees("“mine.ron” is there already"));
    user.press(Modifiers::NONE, Key::Enter);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "mine");
    user.click_each(["Save", "Replace"]);
    assert_eq!(Graph::load(&file).unwrap().nodes, user.graph().nodes);
}

#[test]
fn a_folder_is_found_by_clicking_where_the_system_has_no_dialog() {
    let folder = tempfile::tempdir().unwrap();
    write_photos(&folder.path().join("photos"));
    let mut user = User::with_file(&write(folder.path().join("graph.ron"), CHAIN));
    user.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::O);
    for (click, then) in [
        ("", "Go to photos"),
        ("photos", "Go to dog"),
        ("..", "Go to photos"),
        ("photos", "Go to cat"),
    ] {
        if !click.is_empty() {
            user.click(&format!("Go to {click}"));
        }
        user.wait_to_see(then);
    }
    user.click("Open");
    user.wait_to_see("5 images");
    assert_eq!(user.graph().variables["data"], "photos".into());
}

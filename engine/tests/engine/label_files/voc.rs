use super::*;

const HERE: &str = r#"VocReader(file_root: ".")"#;

pub fn object(name: &str, [xmin, ymin, xmax, ymax]: [&str; 4], more: &str) -> String {
    format!(
        "<object>{more}<name>{name}</name><bndbox><xmax>{xmax}</xmax><xmin>{xmin}</xmin>\
         <ymin>{ymin}</ymin><ymax>{ymax}</ymax></bndbox></object>"
    )
}

/// Each object has a line of its own, from the third on.
pub fn sheet(objects: &[String]) -> String {
    format!(
        "<annotation><filename>stated.jpg</filename>\n\
         <size><width>16</width><height>8</height></size>\n{}</annotation>",
        objects.join("\n")
    )
}

pub fn dog() -> String {
    object("dog", ["1", "1", "4", "8"], "<difficult>0</difficult>")
}

fn devkit() -> Folder {
    let head =
        "<part><name>head</name><bndbox><xmin>9</xmin></bndbox></part><difficult>1</difficult>";
    let others = [
        object("person", ["3", "2", "3", "2"], head),
        object(" cat ", ["0", "2.5", "17", "6"], ""),
    ];
    data_set(
        &["VOC2012/JPEGImages/a.jpg", "VOC2012/JPEGImages/b.jpg", "VOC2012/JPEGImages/c.jpg"],
        &[
            ("VOC2012/Annotations/a.xml", &sheet(&[dog()])),
            ("VOC2012/Annotations/b.xml", &sheet(&others)),
            ("VOC2012/ImageSets/Main/train.txt", "a\r\n"),
            ("VOCcode/VOCinit.m", ""),
        ],
    )
}

#[test]
fn pixels_count_from_one_and_classes_are_sorted() {
    let folder = devkit();
    let read = Read::of(&folder, HERE);
    assert_eq!(read.objects(), ["a.jpg 1 0 0 4 8", "b.jpg 2 2 1 3 2", "b.jpg 0 0 1.5 16 6"]);
    assert_eq!(read.port("is_crowd").concat(), [0.0; 3]);
    assert_says(&notes(&folder, HERE), &["1 of the images", "left out"]);
    let read = Read::of(&folder, r#"VocReader(file_root: "VOC2012", difficult_as_crowd: true)"#);
    assert_eq!(read.port("is_crowd").concat(), [0.0, 1.0, 0.0]);
    folder.write("VOC2007/Annotations/a.xml", "");
    assert_says(&refusal(&folder, HERE), &["several data sets", "VOC2007", "VOC2012"]);
}

#[test]
fn an_image_set_keeps_the_classes_of_all_files_and_needs_only_its_own_masks() {
    let folder = devkit();
    let reader = r#"VocReader(file_root: ".", image_set: "VOC2012/ImageSets/Main/train.txt", mask_root: "masks")"#;
    let mask = image::GrayImage::from_pixel(SIZE[1], SIZE[0], image::Luma([12]));
    std::fs::create_dir(folder.path().join("masks")).unwrap();
    mask.save(folder.path().join("masks/a.png")).unwrap();
    assert_eq!(Read::of(&folder, reader).objects(), ["a.jpg 1 0 0 4 8"]);
    let graph = graph_through(&folder, reader, UNCHANGED).with_output("masks", "t.segmentation");
    assert_eq!(firsts(&run(&graph, cpu()), "masks"), [12.0]);

    folder.write("VOC2012/ImageSets/Main/train.txt", "a\nc\n");
    assert_says(&refusal(&folder, reader), &["train.txt: line 2", "no c.xml"]);
}

#[test]
fn files_may_lie_side_by_side_and_pair_by_name_first() {
    let text = sheet(&[dog()]);
    let files = [("a.rf.1.xml", text.as_str()), ("renamed.xml", &text)];
    let folder = data_set(&["a.rf.1.png", "stated.png"], &files);
    assert_eq!(Read::of(&folder, HERE).sources(), ["a.rf.1.png", "stated.png"]);
    for other in ["stated.bmp", "stated.png"] {
        let folder = data_set(&["stated.jpg", other], &[("stated.xml", &text)]);
        assert_eq!(Read::of(&folder, HERE).sources(), ["stated.jpg"]);
    }
    let folder = data_set(&["a.rf.1.png"], &files);
    assert_says(&refusal(&folder, HERE), &["renamed.xml", "no image of that name"]);
}

#[test]
fn a_bad_file_is_named_with_its_line() {
    let after_a_dog = |bad: String| sheet(&[dog(), bad]);
    let corners = |corners| after_a_dog(object("cat", corners, ""));
    for (text, causes) in [
        (corners(["5", "1", "2", "4"]), ["a.xml: line 4", "ends before it starts"]),
        (corners(["1", "top", "2", "4"]), ["a.xml: line 4", "<ymin> should hold a number"]),
        (corners(["1", "1", "inf", "4"]), ["a.xml: line 4", "inf is not a position"]),
        (after_a_dog("<object/>".into()), ["a.xml: line 4", "needs a <name> and a <bndbox>"]),
        (after_a_dog("<object>".into()), ["a.xml", "at 4:"]),
        ("<svg/>".into(), ["a.xml", "no <annotation>"]),
        ("<a>".repeat(200_000), ["a.xml", "should be Pascal VOC XML"]),
        (sheet(&[]).replace("16", "20"), ["a.png", "labels are for 8×20"]),
    ] {
        assert_says(&refusal(&data_set(&["a.png"], &[("a.xml", &text)]), HERE), &causes);
    }
    assert_says(&refusal(&data_set(&["a.png"], &[]), HERE), &["has no .xml files"]);
}

#[test]
fn an_image_set_may_have_flags_and_suffixes_and_a_flaw_outside_it_stops_nothing() {
    let folder = devkit();
    folder.write("VOC2012/Annotations/c.xml", "<annotation>");
    let reader = r#"VocReader(file_root: ".", image_set: "set.txt")"#;
    for list in ["a  1\nb -1\n", "a.jpg 1\r\nb.jpg -1"] {
        folder.write("set.txt", list);
        assert_eq!(Read::of(&folder, reader).sources(), ["a.jpg", "b.jpg"]);
    }
    assert_says(&findings(&graph_through(&folder, reader, UNCHANGED)).concat(), &["Suspect c.xml"]);
}

#[test]
fn a_file_is_read_in_the_encoding_that_it_declares() {
    let text = sheet(&[object("@", ["1", "1", "4", "8"], "")]);
    let (before, after) = text.split_once('@').unwrap();
    let saved = |encoding: &str, name: &[u8]| {
        let head = format!("<?xml version='1.0' encoding='{encoding}'?>\n{before}");
        let folder = data_set(&["a.png"], &[]);
        folder.write("a.xml", [head.as_bytes(), name, after.as_bytes()].concat());
        folder
    };
    for (encoding, bytes, name) in [
        ("ISO-8859-1", &b"v\xe9lo"[..], "vélo"),
        ("GB2312", b"\xc3\xa8", "猫"),
        ("utf-16", "é".as_bytes(), "é"),
    ] {
        let reader = format!(r#"VocReader(file_root: ".", classes: ["other", "{name}"])"#);
        assert_eq!(Read::of(&saved(encoding, bytes), &reader).port("classes"), [[1.0]]);
    }
    assert_says(&refusal(&saved("UTF-8", b"v\xe9lo"), HERE), &["a.xml", "not UTF-8"]);
}

#[test]
fn the_tools_that_count_pixels_from_zero_are_known_by_their_marks() {
    let cvat = "<database>Unknown</database><annotation>Unknown</annotation><image>Unknown</image>";
    for mark in [
        &format!("<source>{cvat}</source>"),
        "<owner><name>Label Studio</name></owner>",
        "<path>Pets-PascalVOC-export/Annotations/a.png</path>",
    ] {
        let text = sheet(&[mark.to_owned(), object("cat", ["4", "2", "12", "6"], "")]);
        let folder = data_set(&["a.png"], &[("a.xml", &text)]);
        assert_eq!(Read::of(&folder, HERE).objects(), ["a.png 0 4 2 12 6"]);
        let reader = r#"VocReader(file_root: ".", one_based: true)"#;
        assert_eq!(Read::of(&folder, reader).objects(), ["a.png 0 3 1 12 6"]);
    }
}

#[test]
fn polygons_turned_boxes_and_wrapped_objects_are_read() {
    let polygon =
        "<polygon><x1>2</x1><y1>2</y1><x2>10</x2><y2>2</y2><x3>2</x3><y3>6</y3></polygon>";
    let turn =
        "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>";
    let objects = [
        object("a", ["2", "2", "10", "6"], polygon),
        format!("<objects>{}</objects>", object("a", ["6", "4", "11", "5"], turn)),
    ];
    let read = Read::of(&data_set(&["a.png"], &[("a.png.xml", &sheet(&objects))]), HERE);
    assert_eq!(read.objects(), ["a.png 0 1 1 10 6", "a.png 0 7 1 9 7"]);
    assert_eq!(read.mask(0)[1..4], [".#######........", ".#####..........", ".###............"]);

    let text = sheet(&[dog().replace("object>", "Object>")]);
    assert_says(&refusal(&data_set(&["a.png"], &[("a.xml", &text)]), HERE), &["in no <object>"]);
}

#[test]
fn a_stale_file_name_never_takes_another_files_image() {
    let text = sheet(&[dog()]);
    let folder = data_set(&["stated.jpg"], &[("copy.xml", &text), ("stated.xml", &text)]);
    assert_says(&refusal(&folder, HERE), &["copy.xml", "no image of that name"]);
}

#[test]
fn a_folder_of_splits_is_not_read_as_one() {
    let text = sheet(&[dog()]);
    let folder = data_set(
        &["train/a.png", "valid/b.png"],
        &[("train/a.xml", &text), ("valid/b.xml", &text)],
    );
    assert_says(&refusal(&folder, HERE), &["splits", "point `file_root` at one"]);
}

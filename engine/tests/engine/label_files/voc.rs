use super::*;

const HERE: &str = r#"VocReader(file_root: ".")"#;

fn object(name: &str, [xmin, ymin, xmax, ymax]: [&str; 4], more: &str) -> String {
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

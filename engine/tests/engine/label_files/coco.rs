use super::*;

const HERE: &str = r#"CocoReader(file_root: ".")"#;

/// A label file for `a.png`, with the id 5, and these annotations of it.
pub fn labels(annotations: &[&str]) -> String {
    let annotation = |(id, own)| format!(r#"{{"id": {id}, "image_id": 5, {own}}}"#);
    let annotations: Vec<String> = (70..).zip(annotations).map(annotation).collect();
    format!(
        r#"{{"images": [{{"id": 5, "file_name": "a.png"}}], "annotations": [{}],
        "categories": [{{"id": 1, "name": "cat"}},
            {{"id": 2, "name": "person", "keypoints": ["nose", "left_eye", "right_eye"]}}]}}"#,
        annotations.join(", ")
    )
}

pub fn annotated(annotations: &[&str]) -> Folder {
    data_set(&["a.png"], &[("instances.json", &labels(annotations))])
}

pub const A_BOX: &str = r#""category_id": 1, "bbox": [1, 2, 3, 4]"#;

#[test]
fn ids_may_be_any_numbers_and_an_image_may_have_no_annotations() {
    let text = r#"{"info": {}, "images": [
            {"id": 900100184613, "file_name": "c.png", "height": 8, "width": 16},
            {"id": "0", "file_name": "sub\\b.png", "height": 8.0, "width": "16"},
            {"id": 4, "file_name": "a.png", "height": 0, "width": 0}],
        "categories": [{"id": 90, "name": "late"}, {"id": -1}, {"id": 0, "name": "zero"}],
        "annotations": [
            {"image_id": 0, "category_id": 90, "bbox": [1.5, 2, 3, 4], "segmentation": []},
            {"image_id": 900100184613, "category_id": 0, "bbox": ["-2", 6, 30, 5], "iscrowd": true},
            {"image_id": 0, "category_id": -1, "bbox": [0, 0, 1, 1], "segmentation": null},
            {"image_id": 0, "category_id": -1, "bbox": [3, 3, 0, 1]}]}"#;
    let text = format!("\u{feff}{text}");
    let folder = data_set(&["a.png", "sub/b.png", "c.png", "unlisted.png"], &[("x.json", &text)]);
    let read = Read::of(&folder, HERE);
    assert_eq!(read.sources(), ["a.png", "c.png", "sub/b.png"]);
    assert_eq!(
        read.objects(),
        ["c.png 0 0 6 16 8", "sub/b.png 90 1.5 2 4.5 6", "sub/b.png -1 0 0 1 1"]
    );
    assert_eq!(read.port("classes"), [vec![], vec![1.0], vec![2.0, 0.0]]);
    assert_eq!(read.port("is_crowd").concat(), [1.0, 0.0, 0.0]);
    assert_eq!(read.port("image_id").concat(), [4.0, 900_100_184_613.0, 0.0]);
}

#[test]
fn polygons_give_the_mask_and_the_box() {
    let folder = annotated(&[r#""category_id": 1, "bbox": [0, 1, 15.5, 5],
        "segmentation": [[1, 1, 9, 1, 1, 5], [12, 2, 12, 4, 15, 4, 15, 2], [0, 7]]"#]);
    let read = Read::of(&folder, HERE);
    assert_eq!(read.objects(), ["a.png 1 1 1 15 5"]);
    let expected = [
        "................",
        ".#######........",
        ".#####......###.",
        ".###........###.",
        ".#..............",
        "................",
    ];
    assert_eq!(read.mask(0)[..6], expected);
}

#[test]
fn plain_and_compressed_runs_go_down_the_columns() {
    // pycocotools made the string from the mask below.
    let folder = annotated(&[
        r#""category_id": 1, "segmentation": {"size": [6, 12], "counts": "i042MO11OO022>NG"}"#,
        r#""category_id": 1, "iscrowd": 1, "segmentation":
            {"size": [6, 12], "counts": [25, 4, 2, 1, 1, 2, 2, 1, 1, 1, 3, 3, 17, 1, 8]}"#,
    ]);
    folder.png("a.png", [6, 12], 0);
    let expected = [
        "............",
        "....####....",
        "....#..#....",
        "....####..#.",
        "....##......",
        "............",
    ];
    let read = Read::of(&folder, HERE);
    assert_eq!([read.mask(0), read.mask(1)], [expected; 2]);
    assert_eq!(read.objects(), ["a.png 1 4 1 11 5"; 2]);
    assert_eq!(read.port("is_crowd"), [[0.0, 1.0]]);
}

#[test]
fn keypoints_swap_by_name_and_other_categories_have_none() {
    let folder = annotated(&[
        r#""category_id": 2, "bbox": [1, 1, 9, 6], "keypoints": [7, 7, 0, 6, 2, 2, 3, 2.5, 1]"#,
        A_BOX,
    ]);
    let [read, mirrored] = [UNCHANGED, MIRROR]
        .map(|step| Read::through(&folder, HERE, step).port("keypoints").concat());
    assert_eq!(read, [[0.0, 0.0, 0.0, 6.0, 2.0, 2.0, 3.0, 2.5, 1.0], [0.0; 9]].concat());
    assert_eq!(mirrored[..9], [0.0, 0.0, 0.0, 13.0, 2.5, 1.0, 10.0, 2.0, 2.0]);
}

#[test]
fn the_images_are_found_where_the_usual_tools_put_them() {
    let download = "annotations/instances_val2017.json";
    for (image, file, arguments) in [
        ("images/a.png", "result.json", r#"".""#),
        ("data/a.png", "labels.json", r#"".""#),
        ("valid/a.png", "valid/_annotations.coco.json", r#""valid""#),
        ("images/default/a.png", "annotations/instances_default.json", r#"".""#),
        ("val2017/a.png", download, r#"".""#),
        ("images/val2017/a.png", download, &format!("{download:?}")),
        ("images/a.png", "person_keypoints.json", r#""person_keypoints.json""#),
        ("photos/a.png", "else/where.json", r#""photos", annotations_file: "else/where.json""#),
    ] {
        let folder = data_set(&[image], &[(file, &labels(&[A_BOX]))]);
        let read = Read::of(&folder, &format!("CocoReader(file_root: {arguments})"));
        assert_eq!(read.objects(), ["a.png 1 1 2 4 6"], "{file}");
    }
}

#[test]
fn one_label_file_must_stand_out() {
    let folder = data_set(&["a.png"], &[]);
    assert_says(&refusal(&folder, HERE), &["no .json file", "annotations_file"]);
    folder.write("captions.json", "");
    folder.write("instances_a.json", labels(&[A_BOX]));
    assert_eq!(Read::of(&folder, HERE).objects().len(), 1);
    folder.write("instances_b.json", "");
    assert_says(&refusal(&folder, HERE), &["several", "instances_a.json", "instances_b.json"]);
}

#[test]
fn a_bad_annotation_is_named_by_its_file_and_id() {
    for (annotation, cause) in [
        (r#"7, "bbox": [1, 2, 3, 4]"#, "no category has the id 7"),
        (r#"1, "bbox": [1, 2, 3]"#, "a `bbox` of x, y, width and height"),
        (r#"1, "bbox": [1, 2, -3, 4]"#, "negative size"),
        (r#"1, "bbox": [1, 2, "NaN", 4]"#, "NaN is not a position"),
        (r#"1, "segmentation": [[1, 2, 3, 4, 5]]"#, "a polygon has 5 numbers"),
        (r#"1, "segmentation": {"size": [8, 16], "counts": [3, 4]}"#, "add up to 8×16"),
        (r#"1, "segmentation": {"size": [8, 16], "counts": "~"}"#, "add up to 8×16"),
        (r#"1, "segmentation": {"size": [99999, 99999], "counts": []}"#, "a mask has from 1 to"),
        (r#"2, "bbox": [1, 2, 3, 4], "keypoints": [1, 1, 2]"#, "its category's 3"),
        (r#"1, "bbox": [1, 2, 3, 4], "keypoints": [1, 1, 3]"#, "visibility is 3"),
    ] {
        let folder = annotated(&[A_BOX, &format!(r#""category_id": {annotation}"#)]);
        assert_says(&refusal(&folder, HERE), &["instances.json: annotation 71: ", cause]);
    }
}

#[test]
fn a_bad_file_is_named() {
    let sound = labels(&[A_BOX]);
    let image = r#"{"id": 5, "file_name": "a.png"}"#;
    for (from, to, causes) in [
        (
            r#""id": 2,"#,
            r#""id": "two","#,
            ["instances.json", "`categories[1]` should be a whole number"],
        ),
        (r#""id": 2,"#, r#""id": 1,"#, ["instances.json", "two categories have the id 1"]),
        (r#""id": 5,"#, r#""id": 6,"#, ["annotation 70", "no image has the id 5"]),
        (r#""id": 70, "image_id": 5"#, r#""image_id": 6"#, ["`annotations[0]`", "the id 6"]),
        (image, &format!("{image}, {image}"), ["instances.json", "two images have the id 5"]),
        (image, "", ["instances.json", "`images` is empty"]),
        (&sound, "[]", ["instances.json", "should be a COCO label file"]),
        ("a.png", "gone.png", ["cannot read", "gone.png"]),
        (r#""a.png""#, r#""a.png", "height": 16, "width": 8"#, ["a.png", "labels are for 16×8"]),
    ] {
        let folder = data_set(&["a.png"], &[("instances.json", &sound.replace(from, to))]);
        assert_says(&refusal(&folder, HERE), &causes);
    }
}

#[test]
fn a_box_that_clearly_differs_from_its_outline_is_kept_beside_it() {
    let folder = annotated(&[
        r#""category_id": 1, "bbox": [1, 1, 12, 6], "segmentation": [[1, 1, 4, 1, 4, 3, 1, 3]]"#,
    ]);
    let read = Read::through(&folder, HERE, MIRROR);
    assert_eq!(read.objects(), ["a.png 1 3 1 15 7"]);
    assert_eq!(
        read.mask(0)[..4],
        ["................", "............###.", "............###.", "................"]
    );
    let read = Read::through(&folder, HERE, r#"Crop(input: From("photo"), crop: [8, 12])"#);
    assert_eq!(read.objects(), ["a.png 1 0 1 11 7"]);
    assert_eq!(read.mask(0)[1], "##..........");

    let wide = r#""segmentation": [[1, 1, 12, 1, 12, 3, 1, 3]]"#;
    let boxed = |bbox: &str| annotated(&[&format!(r#""category_id": 1, "bbox": {bbox}, {wide}"#)]);
    let right_half = r#"Crop(input: From("photo"), crop: [8, 8], crop_pos_x: 1)"#;
    assert_eq!(
        Read::through(&boxed("[1, 1, 2, 2]"), HERE, right_half).objects(),
        ["a.png 1 0 1 4 3"]
    );
    assert_eq!(Read::of(&boxed("[0, 0, 1, 1]"), HERE).objects(), ["a.png 1 1 1 12 3"]);
}

#[test]
fn a_polygon_may_be_flat_or_a_list_of_points() {
    for polygon in ["[1, 1, 9, 1, 1, 5]", "[[1, 1], [9, 1], [1, 5]]", "[[[1, 1], [9, 1], [1, 5]]]"]
    {
        let folder = annotated(&[&format!(r#""category_id": 1, "segmentation": {polygon}"#)]);
        assert_eq!(Read::of(&folder, HERE).mask(0)[2], ".#####..........", "{polygon}");
    }
}

#[test]
fn cvats_rotation_turns_a_box_clockwise_about_its_centre() {
    let turned = |degrees: i32| {
        let attributes = format!(r#""attributes": {{"occluded": false, "rotation": {degrees}}}"#);
        Read::of(
            &annotated(&[&format!(r#""category_id": 1, "bbox": [5, 3, 6, 2], {attributes}"#)]),
            HERE,
        )
    };
    assert_eq!(turned(0).objects(), ["a.png 1 5 3 11 5"]);
    assert_eq!(turned(90).objects(), ["a.png 1 7 1 9 7"]);
    assert_eq!(turned(45).mask(0)[2], ".....###........");
}

#[test]
fn a_lone_keypoint_is_not_dropped_for_its_box_of_no_area() {
    let folder = annotated(&[r#""category_id": 1, "bbox": [3, 2, 0, 0], "keypoints": [3, 2, 2]"#]);
    let read = Read::of(&folder, HERE);
    assert_eq!(read.objects(), ["a.png 1 2.5 1.5 3.5 2.5"]);
    assert_eq!(read.port("keypoints")[0][..3], [3.0, 2.0, 2.0]);
}

#[test]
fn ids_may_be_text() {
    let text = r#"{"images": [{"id": "clip_07", "file_name": "b.png"}, {"id": 1, "file_name": "a.png"}],
        "categories": [{"id": "dog"}, {"id": "cat"}],
        "annotations": [{"id": "f3a", "image_id": "clip_07", "category_id": "dog", "bbox": [1, 2, 3, 4]}]}"#;
    let read = Read::of(&data_set(&["a.png", "b.png"], &[("a.json", text)]), HERE);
    assert_eq!(read.objects(), ["b.png 1 1 2 4 6"]);
    assert_eq!(read.port("image_id").concat(), [0.0, 1.0]);
}

#[test]
fn the_images_of_lvis_and_label_studio_are_found() {
    let linked = r#""coco_url": "http://images.cocodataset.org/train2017/a.png""#;
    for (image, name, root) in [
        ("train2017/a.png", linked, "."),
        ("train2017/a.png", linked, "train2017"),
        ("train2017/a.png", &format!(r#""file_name": "COCO_val2014_a.png", {linked}"#), "."),
        ("images/a.png", r#""file_name": "/data/upload/3/a.png""#, "."),
    ] {
        let text = labels(&[A_BOX]).replace(r#""file_name": "a.png""#, name);
        let folder = data_set(&[image], &[("labels.json", &text)]);
        let reader = format!(r#"CocoReader(file_root: {root:?}, annotations_file: "labels.json")"#);
        assert_eq!(Read::of(&folder, &reader).port("boxes"), [[1.0, 2.0, 4.0, 6.0]], "{name}");
    }
}

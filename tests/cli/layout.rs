use crate::project::Project;
use serde_json::{Value, json};
use std::fs;

/// A name that would be markup, or would end a string, if it were copied as it is.
const ODD_NAME: &str = r#"<b>&"x"#;

/// Two objects on `cat/0.png`, and one on `cat/1.png`.
fn project(arguments: &str) -> Project {
    let project = Project::new();
    let object = |id: u32, image: u32, category: u32, bbox: [u32; 4]| json!({"id": id, "image_id": image, "category_id": category, "bbox": bbox});
    let labels = json!({
        "images": [{"id": 1, "file_name": "cat/0.png"}, {"id": 2, "file_name": "cat/1.png"}],
        "categories": [{"id": 1, "name": ODD_NAME}, {"id": 2, "name": "ball"}],
        "annotations": [object(1, 1, 1, [1, 2, 8, 6]), object(2, 1, 2, [14, 12, 4, 4]), object(3, 2, 2, [2, 2, 4, 4])],
    });
    project.write("labels.json", labels.to_string());
    project.write(
        "graph.ron",
        format!(
            r#"Graph(version: 1, batch_size: 2, outputs: {{"images": "flip"}}, nodes: {{
                "files": CocoReader(file_root: "photos", annotations_file: "labels.json"),
                "photo": Decode(input: From("files")),
                "paste": MultiPaste(input: From("photo"), output_size: [40, 40], {arguments}),
                "flip": Flip(input: From("paste")),
            }})"#
        ),
    );
    project
}

/// The second paste covers the first one's ball, and the third misses the canvas.
const PASTES: &str =
    "in_ids: [0, 1, 1], shapes: [20, 20], out_anchors: [[0, 0], [10, 10], [50, 0]]";

fn written(project: &Project, out: &str, flags: &str) -> Vec<u8> {
    project
        .call(&format!("layout graph.ron --node paste --out {out} {flags}"))
        .prints(&["Wrote", out]);
    fs::read(project.path(out)).unwrap()
}

fn facts(project: &Project, flags: &str) -> Value {
    serde_json::from_slice(&written(project, "layout.json", flags)).unwrap()
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn json_says_what_became_of_each_paste_and_instance() {
    let facts = facts(&project(PASTES), "");
    assert_eq!(column(&facts["sources"], "name"), json!(["cat/0.png", "cat/1.png"]));
    assert_eq!(
        column(&facts["pastes"], "reason"),
        json!([null, null, "dropped: outside the canvas"])
    );
    assert_eq!(facts["unfilled"], json!(900.0 / 1600.0));
    assert_eq!(column(&facts["instances"], "name"), json!([ODD_NAME, "ball"]));
    assert_eq!(facts["instances"][1]["box"], json!([12.0, 12.0, 16.0, 16.0]));
    assert_eq!(
        column(&facts["lost"], "reason"),
        json!(["covered by later pastes", "outside the image"])
    );
}

#[test]
fn the_cells_rebuild_the_pixels_of_a_run() {
    let project = project(
        "in_ids: [1, 0, 1], in_anchors: [Integer(0, 9), 3], \
         out_anchors: [[Integer(-5, 30), 2], [Integer(-5, 30), Integer(-5, 30)], [12, Integer(-5, 30)]]",
    );
    let graph = fs::read_to_string(project.path("graph.ron")).unwrap();
    project.write("graph.ron", graph.replace(r#""images": "flip""#, r#""images": "paste""#));
    project.run("--out out --epochs 2 --seed 4").succeeds();
    let facts = facts(&project, "--epoch 1 --sample 1 --seed 4");

    let number = |value: &Value| value.as_i64().unwrap();
    let mut rebuilt = vec![None; 40 * 40];
    for cell in facts["cells"].as_array().unwrap() {
        let [top, left, height, width] =
            ["y", "x", "height", "width"].map(|key| number(&cell[key]));
        let paste = cell["paste"].as_u64().map(|paste| &facts["pastes"][paste as usize]);
        for (y, x) in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (y, x))) {
            let pixel = paste.map_or([0; 3], |paste| {
                let source = &facts["sources"][number(&paste["source"]) as usize];
                let shift = |axis: usize| {
                    number(&paste["in_anchor"][axis]) - number(&paste["out_anchor"][axis])
                };
                let photo = crate::project::photo(number(&source["index"]) as usize);
                photo.get_pixel((x + shift(1)) as u32, (y + shift(0)) as u32).0
            });
            assert_eq!(
                rebuilt[(y * 40 + x) as usize].replace(pixel),
                None,
                "two cells at {y}, {x}"
            );
        }
    }
    let rebuilt: Vec<u8> = rebuilt.into_iter().flat_map(Option::unwrap).collect();
    assert!(project.npy("out/images/000003.npy").to_vec::<u8>().unwrap() == rebuilt);
}

#[test]
fn coverage_counts_over_the_samples() {
    let coverage = facts(&project(PASTES), "--coverage");
    assert_eq!((&coverage["samples"], &coverage["kept"]), (&json!(2), &json!(4)));
    assert_eq!(column(&coverage["lost"], "count"), json!([2, 2]));
    let diagonal = [5, 36, 60, 90].map(|spot| coverage["depth"][spot][spot].as_f64().unwrap());
    assert_eq!(diagonal, [1.0, 2.0, 1.0, 0.0]);
}

#[test]
fn names_stay_text_in_svg() {
    let project = project(PASTES);
    let svg = |flags| String::from_utf8(written(&project, "layout.svg", flags)).unwrap();
    let (escaped, annotated) = (r#">&lt;b&gt;&amp;"x</text>"#, svg(""));
    assert!(annotated.contains(escaped) && !annotated.contains("<b>"));
    assert!(annotated.contains(">dropped: outside the canvas</text>"));
    assert!(!svg("--no-annotations").contains(escaped));
}

#[test]
fn the_png_shows_the_canvas_and_follows_the_flags() {
    let project = project(&format!("{PASTES}, fill_value: [1, 200, 3]"));
    let png = |flags| {
        image::load_from_memory(&written(&project, "layout.PNG", flags)).unwrap().into_rgb8()
    };
    let filled =
        |png: &image::RgbImage| png.pixels().filter(|pixel| pixel.0 == [1, 200, 3]).count();
    let plain = png("");
    assert!(filled(&plain) > 100_000 && filled(&png("--coverage")) == 0);
    assert!(plain != png("--cells") && plain != png("--no-annotations"));
}

#[test]
fn the_examples_that_paste_are_drawn() {
    let project = Project::new();
    for (example, node, pastes) in
        [("mosaic", "mosaic", 4), ("cutmix", "mix", 2), ("collage", "collage", 3)]
    {
        project
            .call(&format!("layout example:{example} --node {node} --out layout.svg"))
            .prints(&[&format!("{pastes} pastes")]);
    }
}

#[test]
fn a_wrong_call_says_why_and_writes_nothing() {
    let project = project(PASTES);
    for (flags, message) in [
        ("--node paste --out layout.gif", "must end in .png, .svg or .json"),
        ("--node pasted --out layout.png", "no node \"pasted\"; did you mean"),
        ("--node flip --out layout.png", "node \"flip\" did not paste sample 0"),
        ("--node paste --out layout.png --sample 2", "an epoch has 2 samples"),
        ("--node paste --out layout.png --batch-size 1", "1 is not in a batch of 1"),
    ] {
        project.call(&format!("layout graph.ron {flags}")).fails(2, &[message]);
    }
    assert!(!project.path("layout.png").exists() && !project.path("layout.gif").exists());
}

#[test]
fn a_bad_file_or_folder_fails_by_name() {
    let project = project(PASTES);
    project
        .call("layout graph.ron --node paste --out gone/a.png")
        .fails(1, &["cannot write gone/a.png"]);
    project.write("photos/cat/1.png", "broken");
    project.call("layout graph.ron --node paste --out a.png").fails(1, &["cat/1.png"]);
}

#[test]
fn samples_that_probability_skips_have_no_layout() {
    let project = project("probability: 0");
    let call = |flags| project.call(&format!("layout graph.ron --node paste --out a.json {flags}"));
    call("").fails(2, &["did not paste sample 0", "`probability`"]);
    call("--coverage").fails(2, &["did not paste any of 2 samples", "--epoch"]);
}

#[test]
fn only_an_unedited_layout_that_the_graph_does_not_read_is_replaced() {
    let project = project(PASTES);
    let refuses = |out: &str, why: &str| {
        let before = fs::read(project.path(out)).unwrap();
        project.call(&format!("layout graph.ron --node paste --out {out}")).fails(2, &[out, why]);
        assert_eq!(fs::read(project.path(out)).unwrap(), before);
    };
    for out in ["labels.json", "photos/cat/0.png"] {
        refuses(out, "not as `pasteup layout` wrote it");
    }
    for out in ["a.png", "a.svg", "a.json"] {
        let mut first = written(&project, out, "");
        assert_ne!(written(&project, out, "--sample 1"), first);
        first[40] ^= 1;
        project.write(out, first);
        refuses(out, "not as `pasteup layout` wrote it");
    }
    project.write("photos/cat/1.png", written(&project, "b.png", ""));
    refuses("photos/cat/1.png", "that the graph reads");
}

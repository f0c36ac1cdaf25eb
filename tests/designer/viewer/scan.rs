//! Broken files and suspect labels.

use super::Project;
use crate::user::User;
use eframe::egui::{Key, Modifiers, Rect, Shape};
use egui_kittest::kittest::{NodeT, Queryable};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;

impl Project {
    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join("photos").join(name)
    }

    /// A COCO set with a bad annotation, a cut file, labels for another size and two odd boxes.
    fn flawed() -> Self {
        let project = Self::with("FileReader", "CocoReader");
        let graph = project.0.path().join("graph.ron");
        let text = std::fs::read_to_string(&graph).unwrap();
        std::fs::write(graph, text.replace(r#", "labels": "files.label""#, "")).unwrap();
        let cut = std::fs::read(project.file("cat/2.png")).unwrap();
        std::fs::write(project.file("cat/2.png"), &cut[..cut.len() / 2]).unwrap();
        let image = |id: usize| {
            let name = format!("{}/{id}.png", ["cat", "dog"][id % 2]);
            json!({"id": id, "file_name": name, "height": 48, "width": if id == 3 { 99 } else { 60 + id }})
        };
        let boxes = [
            (0, [5, 5, 20, 20]),
            (0, [90, 10, 20, 20]),
            (1, [30, 10, 0, 9]),
            (3, [50, 10, 40, 20]),
            (4, [1, 1, -5, 1]),
        ];
        let object = |(id, (image, bbox))| json!({"id": id, "image_id": image, "category_id": 1, "bbox": bbox});
        let labels = json!({
            "images": Vec::from_iter((0..5).map(image)),
            "annotations": Vec::from_iter((1..).zip(boxes).map(object)),
            "categories": [{"id": 1, "name": "pet"}],
        });
        std::fs::write(project.file("instances.json"), labels.to_string()).unwrap();
        project
    }

    /// The findings of `pasteup scan`, formatted like the rows' accessible names.
    fn scan(&self) -> Vec<String> {
        let mut scan = Command::new(env!("CARGO_BIN_EXE_pasteup"));
        let scan = scan.arg("scan").arg(self.0.path().join("graph.ron")).arg("--json");
        let report: Value = serde_json::from_slice(&scan.output().unwrap().stdout).unwrap();
        let row = |finding: &Value| {
            let [verdict, file, cause] =
                ["verdict", "file", "cause"].map(|key| finding[key].as_str().unwrap());
            format!("{}{}: {file}: {cause}", verdict[..1].to_uppercase(), &verdict[1..])
        };
        report["findings"].as_array().unwrap().iter().map(row).collect()
    }

    /// Opens the project and starts a scan, with the panel maximised so that all rows show.
    fn open_to_scan(&self) -> User {
        let mut user = User::with_file(&self.0.path().join("graph.ron"));
        user.click_each(["Give the preview the graph's room", "Scan", "Scan the data set"]);
        user
    }
}

impl User {
    fn findings(&self) -> Vec<String> {
        let labels = self.window.query_all_by_label_contains(": ");
        let labels = labels.filter_map(|node| node.accesskit_node().label());
        labels
            .filter(|label| label.starts_with("Broken: ") || label.starts_with("Suspect: "))
            .collect()
    }

    /// The bounds of the image in `room`, and of the last filled shape there, which is the object's
    /// highlight.
    fn image_and_mark(&self, room: Rect) -> Option<(Rect, Rect)> {
        let shapes = || self.window.output().shapes.iter().map(|clipped| &clipped.shape);
        let inside = |shape: &Shape| {
            Some(shape.visual_bounding_rect()).filter(|rect| room.contains(rect.center()))
        };
        let images = shapes().filter(|shape| matches!(shape, Shape::Mesh(_)));
        let marks =
            shapes().filter(|shape| matches!(shape, Shape::Path(path) if path.fill.a() > 0));
        images.filter_map(inside).next().zip(marks.filter_map(inside).next_back())
    }
}

#[test]
fn the_list_is_that_of_the_command_line_with_images() {
    let project = Project::flawed();
    let files = ["instances.json", "cat/0.png", "cat/2.png", "dog/3.png"];
    let contents = || files.map(|name| std::fs::read(project.file(name)).unwrap());
    let (expected, before) = (project.scan(), contents());
    let mut user = project.open_to_scan();
    user.wait_to_see("4 samples: 3 broken, 2 suspect");
    assert_eq!(user.findings(), expected);
    assert!(user.sees("Found while listing the data set"));

    let row = |part: &str| expected.iter().find(|row| row.contains(part)).unwrap();
    user.click(row("truncated"));
    user.wait_to_see("The file can't be read");
    assert!(user.sees("Unpin cat/2.png"));

    // The box is from x 90 to 110, beside an image that is 60 wide.
    user.click(row("lies outside"));
    user.wait_to_see("The sample with its labels");
    let (image, mark) = user.image_and_mark(user.rect("The sample with its labels")).unwrap();
    let pixel = |x: f32| ((x - image.left()) / image.width() * 60.0).round();
    assert_eq!([pixel(mark.left()), pixel(mark.right())], [90.0, 110.0]);
    user.wait_until("the thumbnail", |user| {
        user.image_and_mark(user.rect(row("lies outside"))).is_some()
    });

    user.click("2 suspect");
    assert_eq!(user.findings(), [row("lies outside").clone(), row("has no area").clone()]);
    user.press(Modifiers::NONE, Key::ArrowDown);
    assert!(user.sees("Unpin dog/1.png") && contents() == before);
}

#[test]
fn a_preview_that_broken_labels_stop_leads_to_the_scan() {
    let project = Project::flawed();
    let labels = std::fs::read_to_string(project.file("instances.json")).unwrap();
    std::fs::write(project.file("instances.json"), labels.replace("10,0,9", "10,-1,9")).unwrap();
    let mut user = User::with_file(&project.0.path().join("graph.ron"));
    user.wait_to_see("`pasteup scan` lists 1 more");
    user.click("Scan the data set");
    user.wait_to_see("3 samples: 4 broken, 1 suspect");
}

#[test]
fn only_another_reading_of_the_files_outdates_a_scan() {
    let project = Project::new();
    let mut user = project.open_to_scan();
    let clean = "Nothing is broken or suspect";
    user.wait_to_see(clean);
    user.click_each(["Show the graph again", "Node crop"]);
    user.fill("size height", "24");
    user.click_each(["Node files", "random_shuffle"]);
    assert!(user.sees(clean) && user.sees("5 samples: 0 broken, 0 suspect"));

    user.press(Modifiers::NONE, Key::Escape);
    user.fill("variable data", "nowhere");
    assert!(user.sees("The readers have changed") && !user.sees(clean) && !user.sees("5 samples"));
    user.undo();
    assert!(user.sees(clean));

    std::fs::write(project.file("dog/1.png"), "").unwrap();
    user.click("Reload the files");
    assert!(!user.sees(clean));
    user.click("Scan the data set");
    user.wait_to_see("5 samples: 1 broken, 0 suspect");
    user.click("Reload the files");
    assert!(user.sees("Out of date") && user.findings() == project.scan());

    user.fill("variable data", "nowhere");
    assert!(user.findings().is_empty());
    user.click("Scan the data set");
    user.wait_to_see("cannot list the folder");
}

#[test]
fn a_scan_is_stopped_and_continued_and_lists_thousands_a_few_at_a_time() {
    let project = Project::with("file_root: Var(\"data\")", "file_list: \"photos/list.txt\"");
    image::RgbImage::new(1500, 1500).save(project.file("slow.png")).unwrap();
    std::fs::write(
        project.file("list.txt"),
        "gone.png 0\n".to_owned() + &"slow.png 0\n".repeat(19_999),
    )
    .unwrap();
    let mut user = project.open_to_scan();
    user.wait_to_see("gone.png");
    assert!(user.sees("of 20000 samples") && user.sees("Scanning: "));
    user.click("Stop");
    user.wait_to_see("Stopped after");
    let done: usize = user.text_with("Stopped after").split(' ').nth(2).unwrap().parse().unwrap();

    std::fs::write(project.file("slow.png"), "").unwrap();
    user.click("Continue");
    user.wait_to_see(&format!("20000 samples: {} broken, 0 suspect", 20_001 - done));
    assert!(user.findings().len() < 30 && !user.sees("Scanning: "));
    (0..25).for_each(|_| user.window.key_press(Key::ArrowDown));
    user.settle();
    assert!(!user.sees("gone.png") && user.sees("Unpin slow.png"));
}

//! Browsing, pinning and counting.

use super::Project;
use crate::user::{CHAIN, User};
use eframe::egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, TouchPhase, vec2};
use egui_kittest::kittest::Queryable;

/// The usual chain, over a flat folder of copies of one image.
pub fn many_files(count: usize) -> Project {
    let project = Project::with("Var(\"data\")", "\"many\"");
    let (photo, many) = (project.0.path().join("photos/cat/0.png"), project.0.path().join("many"));
    std::fs::create_dir(&many).unwrap();
    let name = |n: usize| many.join(format!("{n:06}.png"));
    for n in 0..count {
        // Links are far quicker to make than files, but one file can have only so many.
        match n % 1000 {
            0 => std::fs::copy(&photo, name(n)).map(drop).unwrap(),
            rest => std::fs::hard_link(name(n - rest), name(n)).unwrap(),
        }
    }
    project
}

impl User {
    fn finish_counting(&mut self) {
        while self.sees("counting…") {
            self.preview();
        }
    }
}

#[test]
fn a_pinned_file_stays_through_epochs_seeds_and_shuffling() {
    let project = Project::new();
    let mut user = project.open();
    let file = user.look().samples[2].source.clone();
    user.click_each(["Sample 2", "Pin the sample on show", "Pixels"]);
    let mut numbers = std::collections::BTreeSet::new();
    let mut check = |user: &mut User, epoch: u32| {
        user.press(Modifiers::COMMAND, Key::S);
        let shown = user.look().samples.remove(0);
        let written = &project.run(epoch + 1)[5 * epoch as usize + shown.number];
        assert_eq!((&shown.source, &written.source, &shown.bytes), (&file, &file, &written.bytes));
        numbers.insert(shown.number);
    };
    user.fill("Epoch", "2");
    check(&mut user, 2);
    user.fill("Seed", "11");
    check(&mut user, 2);
    user.click_each(["Node files", "random_shuffle", "Node crop"]);
    check(&mut user, 2);
    assert!(numbers.len() > 1);

    let batch = user.open_view("Batch");
    assert!(user.sees("Pinned sample") && batch.samples[0].source == file);
    std::fs::remove_file(project.0.path().join("photos").join(&file)).unwrap();
    user.click("Reload the files");
    assert_eq!(user.look().samples.len(), 4);
    assert!(user.sees("The pinned file is not in this data set."));
    user.click(&format!("Unpin {file}"));
    user.look();
    assert!(!user.sees("pinned"));
}

#[test]
fn a_long_list_is_scrolled_and_searched_a_few_rows_at_a_time() {
    let project = many_files(3000);
    let mut user = project.open();
    user.open_view("Files");
    let rows = |user: &User| user.window.query_all_by_label_contains("File 00").count();
    assert!(user.sees("3000 files") && user.sees("File 000000.png") && rows(&user) < 40);

    user.hover(user.rect("File 000001.png").center());
    let (unit, phase, modifiers) = (MouseWheelUnit::Point, TouchPhase::Move, Modifiers::NONE);
    user.window.event(Event::MouseWheel {
        unit,
        delta: vec2(0.0, -1e6),
        phase,
        modifiers,
        source: MouseWheelSource::Trackpad,
    });
    // Scrolling glides on for a while.
    user.window.run_steps(40);
    user.look();
    user.click("File 002998.png");
    assert_eq!(user.look().samples[0].source, "002998.png");

    user.fill("Find a file", "PNG 123");
    assert_eq!(user.look().samples[0].source, "000123.png");
    let matching = (0..3000).filter(|n| n.to_string().contains("123")).count();
    assert!(user.sees(&format!("{matching} of 3000 files")));
    user.fill("Find a file", "cat");
    user.look();
    assert!(user.sees("No file's name has these words."));
}

#[test]
fn the_plots_count_classes_and_sizes_and_leave_out_a_broken_file() {
    let project = Project::new();
    let mut user = project.open();
    user.open_view("Statistics");
    assert!(user.sees("Over all 5 samples") && user.sees("5 sizes → all 32×32"));
    assert!(user.sees("Images by class. cat: 3 before, 3 after; dog: 2 before, 2 after"));

    std::fs::write(project.0.path().join("photos/cat/2.png"), "").unwrap();
    user.click("Reload the files");
    user.look();
    assert!(user.sees("Over 4 of 5 samples  ·  a run would stop at 1 more"));
    assert!(user.sees("cat: 2 before, 2 after"));
}

#[test]
fn the_plots_show_the_objects_that_a_crop_loses() {
    let text = CHAIN.replace("FileReader", "CocoReader").replace(r#""crop", "labels": "files.label""#, r#""crop", "before": "a.classes", "after": "b.classes""#)
        .replace(r#""crop": Random"#, r#""a": Targets(input: From("photo")), "b": Targets(input: From("crop")), "crop": Random"#);
    let options = pasteup_runtime::run::Options::new().backend(pasteup_runtime::run::Backend::Cpu);
    let batches: Vec<_> = pasteup_runtime::run::Pipeline::new(&text.parse().unwrap(), options)
        .unwrap()
        .map(Result::unwrap)
        .collect();
    let [before, after] = ["before", "after"].map(|output| {
        batches
            .iter()
            .flat_map(|batch| batch.output(output).unwrap())
            .map(|classes| classes.shape()[0])
            .sum::<usize>()
    });
    let mut user = User::with_text(&text);
    user.open_view("Statistics");
    user.finish_counting();
    assert!(after < before && user.sees("Box sizes"));
    assert!(
        user.sees(&format!("{before} → {after}")),
        "{before}, {after}: {:?}",
        user.painted_text()
    );
}

#[test]
fn counting_stops_at_enough_samples_until_all_are_asked_for() {
    let project = many_files(2200);
    let mut user = project.open();
    user.open_view("Statistics");
    assert!(user.sees("of 2200 samples, taken at random"));
    user.finish_counting();
    assert!(user.sees("Over 2048 of 2200 samples"));
    user.click("Count all");
    user.look();
    assert!(user.sees("Over all 2200 samples") && user.sees("0: 2200 before, 2200 after"));
}

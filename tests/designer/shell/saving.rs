use super::{names_in, write};
use crate::user::{CHAIN, User};
use eframe::egui::{Key, Modifiers, ViewportCommand};
use pasteup_compiler::graph::Graph;
use std::path::Path;

fn with_seed(seed: u64) -> String {
    CHAIN.replace("seed: 5", &format!("seed: {seed}"))
}

fn seed_in(file: &Path) -> u64 {
    Graph::load(file).unwrap().seed
}

#[test]
fn closing_the_window_asks_only_about_unsaved_work() {
    let folder = tempfile::tempdir().unwrap();
    let file = write(folder.path().join("graph.ron"), CHAIN);
    let mut user = User::with_file(&file);
    assert!(user.tries_to_close());
    user.fill("Seed", "6");
    assert!(!user.tries_to_close());
    assert!(!user.click_and_listen("Cancel").contains(&ViewportCommand::Close));
    assert!(!user.tries_to_close());
    assert!(user.click_and_listen("Save changes").contains(&ViewportCommand::Close));
    assert_eq!((seed_in(&file), names_in(folder.path())), (6, vec!["graph.ron".to_owned()]));
}

#[test]
fn a_file_that_changes_on_disk_is_offered_for_reloading() {
    let folder = tempfile::tempdir().unwrap();
    let file = write(folder.path().join("graph.ron"), CHAIN);
    let mut user = User::with_file(&file);
    write(file.clone(), with_seed(8));
    user.wait_to_see("“graph.ron” has changed on disk.");
    assert_eq!(user.graph().seed, 5);
    user.click("Reload");
    assert!(user.graph().seed == 8 && !user.sees("changed on disk"));

    // Replace the file by a rename, as editors do.
    std::fs::rename(write(folder.path().join("new"), "Graph("), &file).unwrap();
    user.wait_to_see("changed on disk");
    user.click("Reload");
    assert!(user.graph().seed == 8 && user.sees("graph.ron:1:"));

    user.click("Keep mine");
    assert!(!user.sees("changed on disk") && !user.tries_to_close());
    user.click("Cancel");
    std::fs::remove_file(&file).unwrap();
    user.wait_to_see("was moved or removed");
    user.click("Save it again");
    assert!(seed_in(&file) == 8 && user.tries_to_close());
}

#[test]
fn save_asks_before_it_overwrites_what_another_program_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let file = write(folder.path().join("graph.ron"), CHAIN);
    let mut user = User::with_file(&file);
    for seed in [6, 7] {
        user.fill("Seed", &seed.to_string());
        user.press(Modifiers::COMMAND, Key::S);
        assert_eq!(seed_in(&file), seed);
    }

    write(file.clone(), with_seed(8));
    user.press(Modifiers::COMMAND, Key::S);
    assert!(user.sees("Overwrite the newer file?"));
    user.click("Cancel");
    assert_eq!(seed_in(&file), 8);
    user.press(Modifiers::COMMAND, Key::S);
    user.click("Overwrite");
    assert_eq!(seed_in(&file), 7);

    write(file.clone(), with_seed(9));
    user.press(Modifiers::COMMAND, Key::S);
    user.click("Save under another name…");
    user.fill("Path", "mine");
    assert_eq!([seed_in(&file), seed_in(&folder.path().join("mine.ron"))], [9, 7]);
}

#[test]
fn saving_keeps_comments_through_a_rename_a_deletion_and_its_undoing() {
    let folder = tempfile::tempdir().unwrap();
    let text = CHAIN.replacen(r#""files":"#, "\n// Mine.\n\"files\":", 1);
    let file = write(folder.path().join("graph.ron"), text);
    let mut user = User::with_file(&file);
    let after_the_comment = |user: &mut User| {
        user.press(Modifiers::COMMAND, Key::S);
        let saved = std::fs::read_to_string(&file).unwrap();
        saved.split_once("// Mine.").unwrap().1.split_whitespace().next().unwrap().to_owned()
    };
    user.click("Node files");
    user.fill("Node name", "reader");
    assert_eq!(after_the_comment(&mut user), r#""reader":"#);
    user.click("Node reader");
    user.press(Modifiers::NONE, Key::Delete);
    assert_eq!(after_the_comment(&mut user), "},");
    user.undo();
    assert_eq!(after_the_comment(&mut user), r#""reader":"#);
}

use super::{names_in, write};
use crate::user::{CHAIN, User, write_photos};
use eframe::egui::{Key, Modifiers, Theme};
use pasteup_compiler::graph::Graph;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const CHILDS_FILE: &str = "PASTEUP_TEST_EDITS";
const HAS_EDITED: &str = "the edit is made";

fn drafts(home: &Path) -> Vec<String> {
    let folder = home.join("state/drafts");
    let names = names_in(&folder).into_iter().filter(|name| name.ends_with(".json"));
    names.filter_map(|name| std::fs::read_to_string(folder.join(name)).ok()).collect()
}

fn edit_and_wait_for_draft(user: &mut User, home: &Path, seed: &str) {
    user.fill("Seed", seed);
    let line = format!("seed: {seed},");
    user.wait_until("a draft", |_| drafts(home).iter().any(|draft| draft.contains(&line)));
}

/// Starts this test again, as a process that edits `file` and then waits.
fn editor_of(file: &Path) -> Child {
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([&test, "--exact", "--nocapture"]).env(CHILDS_FILE, file);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(HAS_EDITED)));
    child
}

#[test]
fn the_work_of_a_killed_process_is_offered_back_and_that_of_a_living_one_is_not() {
    if let Some(file) = std::env::var_os(CHILDS_FILE).map(PathBuf::from) {
        let home = file.parent().unwrap();
        let mut user = User::with_home(home, Some(&file));
        let seed = user.graph().seed + 100;
        edit_and_wait_for_draft(&mut user, home, &seed.to_string());
        println!("{HAS_EDITED}");
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    write_photos(&home.join("photos"));
    let killed = write(home.join("killed.ron"), CHAIN.replace("builtin:scenes", "photos"));
    let living = write(home.join("living.ron"), CHAIN.replace("seed: 5", "seed: 6"));
    let mut children = [editor_of(&living), editor_of(&killed)];
    // On Unix this is SIGKILL.
    children[1].kill().unwrap();
    children[1].wait().unwrap();

    let mut user = User::with_home(home, None);
    user.wait_to_see("Restore unsaved work?");
    assert!(user.sees("killed.ron") && !user.sees("living.ron"));
    user.click("Restore");
    assert_eq!((user.graph().seed, Graph::load(&killed).unwrap().seed), (105, 5));
    assert_eq!(user.preview().unwrap().epoch_len, 5);
    assert!(!user.tries_to_close());
    user.click("Save changes");
    drop(user);
    assert_eq!(Graph::load(&killed).unwrap().seed, 105);
    assert!(matches!(&drafts(home)[..], [only] if only.contains("living.ron")));
    children[0].kill().unwrap();
    children[0].wait().unwrap();
}

#[test]
fn a_draft_stays_until_it_is_discarded_and_a_damaged_one_is_passed_over() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    write(home.join("state/drafts/cut.json"), "{\"version\": 1, \"gra");
    edit_and_wait_for_draft(&mut User::with_home(home, None), home, "41");
    for answer in ["Ask me next time", "Restore", "Discard"] {
        let mut user = User::with_home(home, None);
        user.wait_to_see("3 nodes, last edited");
        user.click(answer);
        assert_eq!(user.graph().seed, if answer == "Restore" { 41 } else { 5 });
    }
    assert_eq!(drafts(home).len(), 1);
}

#[test]
fn work_that_is_undone_or_given_up_leaves_no_draft() {
    let home = tempfile::tempdir().unwrap();
    let (home, folder) = (home.path(), home.path().join("state/drafts"));
    let mut user = User::with_home(home, None);
    edit_and_wait_for_draft(&mut user, home, "41");
    user.undo();
    user.wait_until("no draft", |_| names_in(&folder).is_empty());
    edit_and_wait_for_draft(&mut user, home, "42");
    user.press(Modifiers::COMMAND, Key::Q);
    user.click("Discard changes");
    drop(user);
    assert!(names_in(&folder).is_empty());
}

fn stored(home: &Path) -> Value {
    std::fs::read_to_string(home.join("config/preferences.json")).unwrap().parse().unwrap()
}

#[test]
fn preferences_come_back_and_keep_what_others_wrote() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let [first, second] = ["first.ron", "second.ron"].map(|name| write(home.join(name), CHAIN));
    let later = json!({"version": 2, "pen": {"width": 3}, "theme": 7, "preview_backend": "tpu"});
    write(home.join("config/preferences.json"), later.to_string());

    let mut user = User::with_home(home, None);
    drop(User::with_home(home, Some(&first)));
    user.click_each(["View", "Light theme"]);
    user.preview();
    let status = user.painted_text().into_iter().find(|text| text.starts_with("Preview on"));
    user.click(&status.unwrap());
    // The menu grows when the devices have been probed.
    user.wait_until("the devices", |user| !user.sees("Looking…"));
    user.click("Use CPU");
    user.drop_files(&[&second]);
    drop(user);
    let recent = [&second, &first];
    let expected = json!({"version": 2, "pen": {"width": 3}, "theme": "light", "preview_backend": "cpu", "recent": recent});
    assert_eq!(stored(home), expected);

    std::fs::remove_file(&second).unwrap();
    let mut user = User::with_home(home, None);
    assert_eq!(user.window.ctx.theme(), Theme::Light);
    user.click_each(["File", "Start panel", "Open second.ron"]);
    assert!(user.sees("cannot read the graph") && !user.sees("Open second.ron"));
    user.click_each(["File", "Open recent", "first.ron"]);
    assert!(user.painted_text().contains(&"first.ron".to_owned()));
}

#[test]
fn damaged_preferences_are_set_aside_and_an_unwritable_home_is_reported() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let file = write(home.join("config/preferences.json"), b"{\"theme\": \xff");
    write(home.join("state"), "a file where a folder should be");
    let mut user = User::with_home(home, None);
    user.command("light theme");
    user.fill("Seed", "6");
    user.wait_to_see("Unsaved work would not survive a crash: cannot write to");
    drop(user);
    assert_eq!(stored(home), json!({"version": 1, "theme": "light"}));
    assert_eq!(std::fs::read(file.with_added_extension("damaged")).unwrap(), b"{\"theme\": \xff");
}

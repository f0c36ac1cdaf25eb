use crate::user::{CHAIN, User, write_photos};
use eframe::egui::{Key, Modifiers};
use pasteup_compiler::graph::Graph;

#[test]
fn open_shows_a_file_and_a_bad_one_leaves_the_graph_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (good, bad) = (folder.path().join("good.ron"), folder.path().join("bad.ron"));
    std::fs::write(&good, CHAIN).unwrap();
    std::fs::write(&bad, "Graph(version: 1, nodes: {").unwrap();

    let mut user = User::new(Graph::new(), None);
    user.click_each(["File", "Open…"]);
    user.fill("Path", good.to_str().unwrap());
    assert!(user.sees("Node crop"));

    user.press(Modifiers::COMMAND, Key::O);
    user.fill("Path", "bad.ron");
    assert!(user.sees("bad.ron:1:") && user.sees("Node crop"));
}

#[test]
fn unsaved_work_is_not_lost_without_a_question() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("graph.ron");
    std::fs::write(&file, CHAIN).unwrap();
    let mut user = User::with_file(&file);

    user.fill("Seed", "6");
    user.click_each(["File", "New", "Cancel"]);
    assert_eq!(user.graph().seed, 6);

    user.click_each(["File", "Examples", "collage", "Save changes"]);
    assert_eq!(Graph::load(&file).unwrap().seed, 6);
    assert!(user.sees("Node collage"));

    user.fill("Seed", "8");
    user.click_each(["File", "New", "Discard changes"]);
    assert!(user.graph().nodes.is_empty());
}

#[test]
fn save_as_keeps_relative_paths_true_even_after_undo() {
    let folder = tempfile::tempdir().unwrap();
    write_photos(&folder.path().join("photos"));
    std::fs::create_dir(folder.path().join("deeper")).unwrap();
    let file = folder.path().join("graph.ron");
    let variables = r#""data": "photos", "title": "photos""#;
    let reader = r#"nodes: {"scenes": FileReader(file_root: "builtin:scenes"),"#;
    let text = CHAIN.replace(r#""data": "builtin:scenes""#, variables).replace("nodes: {", reader);
    std::fs::write(&file, text).unwrap();

    let mut user = User::with_file(&file);
    user.fill("Seed", "6");
    user.click_each(["File", "Save as…"]);
    user.fill("Path", "deeper/copy.ron");
    let saved = Graph::load(folder.path().join("deeper/copy.ron")).unwrap();
    let expected = std::path::Path::new("..").join("photos").as_path().into();
    assert_eq!(
        (&saved.variables["data"], &saved.variables["title"]),
        (&expected, &"photos".into())
    );
    assert_eq!(saved.nodes["scenes"].arguments["file_root"], "builtin:scenes".into());

    user.undo();
    assert_eq!((user.graph().seed, &user.graph().variables["data"]), (5, &expected));
}

#[test]
fn the_folder_picker_fills_a_variable() {
    let folder = tempfile::tempdir().unwrap();
    write_photos(folder.path());
    let mut user = User::with_text(CHAIN);
    user.click("Choose a folder for variable data");
    user.fill("Path", folder.path().to_str().unwrap());
    assert_eq!(user.preview().unwrap().epoch_len, 5);
}

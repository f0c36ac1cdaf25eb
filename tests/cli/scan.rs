//! `pasteup scan`.

use crate::project::Project;
use serde_json::{Value, json};
use std::process::Output;

fn scan(project: &Project, flags: &str) -> (Option<i32>, String) {
    let before = project.files("photos");
    let Output { status, stdout, .. } =
        project.command(&format!("scan graph.ron {flags}")).output().unwrap();
    assert!(project.files("photos") == before);
    (status.code(), String::from_utf8(stdout).unwrap())
}

#[test]
fn only_broken_files_fail_a_scan() {
    let project = Project::new();
    assert_eq!(scan(&project, ""), (Some(0), "5 samples: 0 broken, 0 suspect\n".to_owned()));
    project.write("photos/dog/copy.png", &project.files("photos")["cat/0.png"]);
    project.call("scan graph.ron").prints(&["suspect: ", "copy.png", "0 broken, 1 suspect"]);

    project.write("photos/cat/empty.jpg", "");
    let (status, text) = scan(&project, "--threads 1");
    assert_eq!((status, text.lines().count()), (Some(1), 3));
    assert!(
        text.starts_with("broken: ") && text.contains("empty.jpg: the file is empty"),
        "{text}"
    );

    let (status, text) = scan(&project, "--json --set data=photos/cat");
    let finding = json!({
        "verdict": "broken", "node": "files", "file": "photos/cat/empty.jpg", "source": "empty.jpg",
        "cause": "the file is empty; replace or remove it",
    });
    let report = json!({"samples": 3, "broken": 1, "suspect": 0, "findings": [finding]});
    assert_eq!((status, text.parse::<Value>().unwrap()), (Some(1), report));
}

#[cfg(unix)]
#[test]
fn a_name_cannot_steer_the_terminal_or_add_a_line() {
    let project = Project::new();
    project.write("photos/cat/a\n\u{1b}[2J.jpg", "");
    let (_, text) = scan(&project, "");
    assert!(text.contains(r"a\n\u{1b}[2J.jpg") && text.lines().count() == 2, "{text}");
}

#[test]
fn a_wrong_graph_or_folder_is_named() {
    Project::edited("Decode", "Decod").call("scan graph.ron").fails(2, &["Decod"]);
    Project::new().call("scan graph.ron --set data=gone").fails(1, &["cannot list", "gone"]);
}

//! `pasteup ops`, and the page that it generates.

use crate::project::Project;
use serde_json::Value;
use std::collections::BTreeSet;

#[test]
fn every_listed_operator_can_be_looked_up() {
    let project = Project::new();
    let list = |arguments: &str| -> Vec<Value> {
        serde_json::from_str(&project.call(arguments).succeeds().stdout).unwrap()
    };
    let all = list("ops --json");
    let names: Vec<&str> = all.iter().map(|entry| entry["name"].as_str().unwrap()).collect();
    assert!(names.contains(&"MultiPaste"));
    project.call("ops").prints(&names).prints(&["Coin(p)"]);
    for (name, entry) in names.iter().zip(&all) {
        assert_eq!(list(&format!("ops {name} --json")), std::slice::from_ref(entry));
        let arguments = entry["arguments"].as_array().unwrap().iter();
        let arguments: Vec<&str> = arguments.map(|one| one["name"].as_str().unwrap()).collect();
        project.call(&format!("ops {name}")).prints(&arguments);
    }
}

#[test]
fn draws_can_be_looked_up_too() {
    let project = Project::new();
    project.call("ops PerBatch").prints(&["PerBatch(draw)"]);
    project.call("ops Uniform").prints(&["Ports", "Uniform(low, high)"]);
}

#[test]
fn another_librarys_name_leads_to_the_nearest_operator() {
    let project = Project::new();
    let found =
        project.call("ops RandomEqualize").remarks(&["torchvision", "(convention: Torchvision"]);
    assert_eq!(found.succeeds().stdout, project.call("ops Equalize").stdout);
}

#[test]
fn the_generated_files_are_current() {
    let project = Project::new();
    for (flag, path) in [
        ("markdown", "docs/operators.md"),
        ("names", "docs/names.md"),
        ("stubs", "app/python/pasteup/fn.pyi"),
    ] {
        let generated = project.call(&format!("ops --{flag}")).succeeds().stdout;
        let kept = std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")));
        assert!(
            generated.lines().eq(kept.unwrap().lines()),
            "a file is stale; regenerate it with: cargo run -- ops --{flag} > {path}"
        );
    }
}

#[test]
fn the_reference_images_are_current() {
    let project = Project::new();
    project.call("ops --pictures images").succeeds();
    let made = project.files("images");
    let kept = project.files(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/images/operators"));
    let stale: BTreeSet<_> =
        made.keys().chain(kept.keys()).filter(|&name| made.get(name) != kept.get(name)).collect();
    assert!(
        stale.is_empty(),
        "{stale:?} are stale, missing or left over; empty the folder, then: cargo run -- ops --pictures docs/images/operators"
    );
    assert!(made.contains_key("Rotate.jpg") && !made.contains_key("Cast.jpg"));
}

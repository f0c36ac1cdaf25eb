//! Editing and allowing the code that a graph carries.

use crate::user::User;
use eframe::egui::{Key, Modifiers};
use std::io::Write;

fn with_node(node: &str) -> User {
    let mut user = User::with_text(&format!(
        r#"Graph(version: 1, batch_size: 2, outputs: {{"images": "own"}}, nodes: {{
            "files": FileReader(file_root: "builtin:scenes"), "photo": Decode(input: From("files")),
            "small": Resize(input: From("photo"), size: [4, 4]), "own": {node}}})"#
    ));
    user.click("Node own");
    user
}

fn skip(what: &str, cause: impl std::fmt::Display) {
    // The test harness would swallow `eprintln!`.
    std::io::stderr().write_all(format!("SKIPPED ({what}): {cause}\n").as_bytes()).unwrap();
}

fn retype(user: &mut User, source: &str) {
    user.click("Source code");
    user.press(Modifiers::COMMAND, Key::A);
    user.write(source);
}

#[test]
fn typing_shows_mistakes_on_their_lines_and_then_the_preview() {
    let mut user =
        with_node(r#"WgslKernel(inputs: [From("small")], wgsl: "fn pixel(y: i32, x: i32) {}")"#);
    assert!(user.sees("It compiles.") && !user.sees("Allow it to run"));
    retype(&mut user, "fn pixel(y: i32, x: i32) {\noutput[1] = z;\n}");
    user.wait_to_see("Mistake on line 2");
    retype(&mut user, "fn pixel(y: i32, x: i32) {\noutput[1] = f32(10 * y + x);\n}");
    user.wait_to_see("It compiles.");
    if let Err(cause) = pasteup_wgpu::Gpu::open() {
        return skip("wgpu", cause);
    }
    let expected: Vec<u8> = (0..16).flat_map(|at| [0, at / 4 * 10 + at % 4, 0]).collect();
    assert_eq!(user.preview().unwrap().samples[0].bytes, expected);
}

#[test]
fn a_second_source_is_added_and_compiled_once_it_is_allowed() {
    let mut user =
        with_node(r#"WgslKernel(inputs: [From("small")], wgsl: "fn pixel(y: i32, x: i32) {}")"#);
    user.click("cuda");
    assert!(user.node("own").contains("__device__ void pixel"));
    assert!(user.sees("It is compiled once you allow it") && user.sees("has CUDA code in “own”"));
    user.click("Allow it to run");
    retype(&mut user, "__device__ void pixel(int y, int x) {\n\noutput[0] = z;\n}");
    user.wait_until("a verdict", |user| {
        user.sees("Mistake on line 3") || user.sees("can't be compiled")
    });
    if !user.sees("identifier \"z\" is undefined") {
        skip("NVRTC", "it was not found");
    }
}

#[test]
fn python_is_called_only_once_it_is_allowed_and_its_ports_are_those_declared() {
    let mut user = with_node(
        r#"PythonFunction(function: "steps:split", inputs: [From("small")], outputs: ["left", "right"])"#,
    );
    assert!(["left", "right"].iter().all(|port| user.painted_text().contains(&port.to_string())));
    user.wait_to_see("has not been allowed");
    user.click("Allow it to run");
    user.wait_to_see("no Python to call");
    assert!(!user.sees("Allow it to run"));
}

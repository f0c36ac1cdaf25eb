use super::{names_in, write};
use crate::user::{CHAIN, User, write_photos};
use eframe::egui::{Key, Modifiers, OutputCommand};
use pasteup_codec::npy;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const PASTEUP: &str = env!("CARGO_BIN_EXE_pasteup");
/// A file name with characters that need escaping in a shell, in Python and in Rust.
const AWKWARD: &str = if cfg!(windows) { "it's $x é" } else { "it's \"$x\" `é` \\n" };

impl User {
    /// What the export dialog puts on the clipboard.
    fn copy(&mut self, what: &str) -> String {
        self.widget(&format!("Copy {what}")).click_accesskit();
        self.window.step();
        let copied = |command: &OutputCommand| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        };
        self.window.output().platform_output.commands.iter().find_map(copied).unwrap()
    }

    fn set_up_run(&mut self, choices: [&str; 2], count: &str) {
        self.click("Run…");
        self.click_each(choices);
        self.click("CPU");
        self.fill("Length of the run", count);
    }
}

/// Runs an interpreter on `code`, with pasteup on the path. Gives what it prints.
fn interpret(interpreter: &str, code: &str) -> String {
    let own = Path::new(PASTEUP).parent().unwrap().to_owned();
    let others = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([own].into_iter().chain(std::env::split_paths(&others))).unwrap();
    let output = Command::new(interpreter).args(["-c", code]).env("PATH", path).output().unwrap();
    assert!(output.status.success(), "{code}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn index(out: &Path) -> Vec<Value> {
    let index = std::fs::read_to_string(out.join("samples.jsonl")).unwrap_or_default();
    index.lines().filter_map(|line| line.parse().ok()).collect()
}

/// A graph on five photographs, in a folder with an awkward name.
fn project(folder: &Path) -> PathBuf {
    write_photos(&folder.join(AWKWARD).join("photos"));
    write(folder.join(AWKWARD).join("graph.ron"), CHAIN.replace("builtin:scenes", "photos"))
}

#[test]
#[cfg(unix)]
fn from_a_folder_to_an_exported_pipeline_that_runs() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().join(AWKWARD);
    write_photos(&folder.join("photos"));
    let mut user = User::at_first_start();
    user.drop_files(&[&folder.join("photos")]);
    user.click("Node crop");
    user.fill("size height", "24");
    user.click("Export…");
    user.fill("Path", folder.join("train").to_str().unwrap());
    assert!(user.sees("Saved as") && !user.sees("built-in scenes"));
    interpret("sh", &user.copy("the command"));

    let (out, samples) = (folder.join("out"), index(&folder.join("out")));
    assert_eq!(
        (samples.len(), names_in(&folder)),
        (5, ["out", "photos", "train.ron"].map(String::from).into())
    );
    for (n, sample) in samples.iter().enumerate() {
        let read = |output| {
            npy::read(&std::fs::read(out.join(format!("{output}/{n:06}.npy"))).unwrap()).unwrap()
        };
        let source = sample["source"].as_str().unwrap();
        assert_eq!(read("labels").to_vec::<i32>().unwrap(), [i32::from(source.starts_with("dog"))]);
        assert_eq!(read("images").shape(), [3, 24, 224]);
        // Each photograph's blue level is 50 times the number in its name.
        let blue = f32::from(source.as_bytes()[4] - b'0') * 50.0;
        let found = read("images").to_vec::<half::f16>().unwrap()[2 * 24 * 224].to_f32();
        assert!((found - (blue - 103.53) / 57.375).abs() < 0.01, "{source}: {found}");
    }
}

#[test]
#[cfg(unix)]
fn names_stay_text_in_the_exported_lines() {
    const NAME: &str = "-a\n'\"<&> $(exit 1) `exit 1` \\' {x} \x1b[201~\r";
    let folder = tempfile::tempdir().unwrap();
    let file = write(folder.path().join(NAME).join(NAME), CHAIN);
    let mut user = User::with_file(&file);
    user.set_up_run(["npy", "Batches"], "1");
    user.click_each(["Close", "Export…"]);
    let [command, python] = ["the command", "the code"].map(|what| user.copy(what));
    interpret("sh", &command);
    assert_eq!(index(&file.with_file_name("out")).len(), 4);
    assert!(python.contains(r#"/-a\n'\"<&> $(exit 1) `exit 1` \\' {x} \u001b[201~\r", back"#));
    user.click("Rust");
    let rust = user.copy("the code");
    assert!(rust.contains(r#"/-a\n'\"<&> $(exit 1) `exit 1` \\' {x} \u{1b}[201~\r")?;"#));
    assert!(![command, python, rust].concat().contains(['\x1b', '\r']));
}

/// The snippet must equal `exported.py`, which the Python package's tests run.
#[test]
fn the_python_lines_are_those_that_are_known_to_run() {
    let folder = tempfile::tempdir().unwrap();
    let file = project(folder.path());
    let mut user = User::with_file(&file);
    user.set_up_run(["PNG", "Epochs"], "2");
    user.click_each(["Close", "Export…"]);
    let quoted = Value::from(file.to_str()).to_string();
    assert_eq!(
        user.copy("the code"),
        include_str!("../../python/exported.py").replace("\"graph.ron\"", &quoted)
    );
}

#[test]
fn the_rust_lines_run() {
    #[allow(clippy::single_element_loop)]
    mod exported {
        include!("exported.rs");
        pub const MAIN: fn() -> pasteup::Result<()> = main;
    }
    let folder = tempfile::tempdir().unwrap();
    let example = "assets/examples/collage.ron";
    let text = std::fs::read_to_string(example).unwrap();
    let file = write(folder.path().join(AWKWARD), &text);
    let mut user = User::with_file(&file);
    user.set_up_run(["npy", "Batches"], "1");
    user.click_each(["Close", "Export…", "Rust"]);
    let shown = user.copy("the code").replace(&format!("{file:?}"), &format!("{example:?}"));
    assert_eq!(shown, include_str!("exported.rs"));
    exported::MAIN().unwrap();
    assert!(user.sees("reads the built-in scenes"));
    assert_eq!(std::fs::read_to_string(file).unwrap(), text);
}

#[test]
fn a_run_writes_what_the_command_line_does_and_asks_before_replacing_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = project(folder.path());
    let (ours, theirs) = (file.with_file_name("out"), folder.path().join("theirs"));
    let mut user = User::with_file(&file);
    user.set_up_run(["PNG", "Epochs"], "2");
    user.click("Start the run");
    user.wait_to_see("Done: 10 samples");
    assert!(user.sees("samples a second on cpu"));

    let mut command = Command::new(PASTEUP);
    command.arg("run").arg(&file).arg("--out").arg(&theirs);
    assert!(
        command
            .args("--format png --epochs 2 --backend cpu".split(' '))
            .output()
            .unwrap()
            .status
            .success()
    );
    let contents = |out: &Path, output| -> Vec<_> {
        let read = |name| std::fs::read(out.join(output).join(name)).unwrap();
        names_in(&out.join(output)).into_iter().map(read).collect()
    };
    for output in ["images", "labels"] {
        assert!(
            contents(&ours, output) == contents(&theirs, output)
                && contents(&ours, output).len() == 10
        );
    }

    user.click_each(["Batches", "Start the run"]);
    user.wait_to_see("holds an earlier run");
    assert_eq!(index(&ours).len(), 10);
    user.click("Replace it");
    user.wait_to_see("Done: 5 samples");
    assert_eq!(names_in(&ours.join("images")).len(), 5);
}

#[test]
fn a_run_goes_on_behind_the_window_and_stops_with_whole_files() {
    let folder = tempfile::tempdir().unwrap();
    let mut graph = pasteup_assets::example("yolo-val").unwrap().with_batch_size(2);
    graph.nodes["boxed"].arguments["size"] = [32, 32].into();
    let file = write(folder.path().join("graph.ron"), graph.to_string());
    let out = folder.path().join("out");
    let mut user = User::with_file(&file);
    user.set_up_run(["COCO", "Epochs"], "100000");
    user.click("Start the run");
    user.wait_to_see("of 25600000 samples");
    user.click("Keep editing");
    assert!(user.sees("Running: 0%"));
    user.wait_until("a batch is written", |_| !index(&out).is_empty());

    assert!(!user.tries_to_close() && user.sees("before you quit"));
    user.click("Stop the run");
    user.wait_to_see("Stopped with");
    let labels: Value =
        std::fs::read_to_string(out.join("instances.json")).unwrap().parse().unwrap();
    let count = index(&out).len();
    assert_eq!(
        [names_in(&out.join("images")).len(), labels["images"].as_array().unwrap().len()],
        [count; 2]
    );
    assert!(user.sees(&format!("Stopped with {count} samples")) && user.tries_to_close());
}

#[test]
fn a_run_that_cannot_work_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_file(&project(folder.path()));
    user.set_up_run(["YOLO", "Epochs"], "1");
    user.click("Start the run");
    user.wait_to_see("no output is an image with objects, which the formats coco and yolo save");
    user.fill("Output folder", "photos");
    user.click("Start the run");
    user.wait_to_see("photos is not empty; name a new or empty folder");

    let mut user = User::with_text(&CHAIN.replace("From(\"photo\")", "From(\"nothing\")"));
    user.press(Modifiers::COMMAND, Key::R);
    user.click("Start the run");
    assert!(user.sees("The graph can't run yet") && !user.sees("Listing") && !user.sees("failed"));
}

#[test]
fn a_run_skips_a_broken_file_only_if_asked_to() {
    let folder = tempfile::tempdir().unwrap();
    let file = project(folder.path());
    let cats = file.with_file_name("photos").join("cat");
    write(cats.join("broken.png"), "no image");
    let mut user = User::with_file(&file);
    user.set_up_run(["npy", "Epochs"], "1");
    user.click("Start the run");
    user.wait_to_see("The run failed");

    user.fill("Output folder", "skipping");
    user.click_each(["Skip", "Start the run"]);
    user.wait_to_see("Skipped 1 bad file.");
    let samples = index(&file.with_file_name("skipping"));
    assert!(user.sees("Done: 6 samples") && samples.len() == 6);
    assert!(samples.iter().all(|sample| !sample["source"].as_str().unwrap().contains("broken")));

    user.click_each(["Close", "Export…"]);
    assert!(user.copy("the command").ends_with("--on-error skip"));
    assert!(user.copy("the code").contains("on_error=\"skip\""));
    user.click("Rust");
    assert!(user.copy("the code").contains(".on_error(pasteup::OnError::Skip)"));
}

#[test]
fn export_warns_of_a_node_that_would_not_run() {
    let folder = tempfile::tempdir().unwrap();
    let text = CHAIN.replace("nodes: {", r#"nodes: {"flip": Flip(input: From("photo")),"#);
    let mut user = User::with_file(&write(folder.path().join("graph.ron"), text));
    user.click("Export…");
    assert!(user.sees("Warning: node \"flip\": no output depends on it"));
}

//! A user's folder, with photographs and a graph, in which to call the program.

use pasteup_ir::tensor::Tensor;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The files in `photos`, in sorted order.
pub const PHOTOS: [&str; 5] = ["cat/0.png", "cat/1.png", "dog/2.png", "dog/3.png", "dog/4.png"];

/// The text of `graph.ron`.
pub const GRAPH: &str = r#"Graph(
    version: 1,
    batch_size: 2,
    variables: {"data": "photos", "shuffle": false, "size": [6, 8]},
    nodes: {
        "files": FileReader(file_root: Var("data"), random_shuffle: Var("shuffle")),
        "photo": Decode(input: From("files")),
        "crop": RandomResizedCrop(input: From("photo"), size: Var("size")),
    },
    outputs: {"photos": "photo", "crops": "crop", "labels": "files.label"},
)"#;

/// The pixels of `PHOTOS[index]`. Each has a size of its own.
pub fn photo(index: usize) -> image::RgbImage {
    let index = index as u32;
    image::RgbImage::from_fn(24 + index, 20, |x, y| {
        image::Rgb([x * 9, y * 12, x * y + index * 50].map(|value| value as u8))
    })
}

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (index, name) in PHOTOS.iter().enumerate() {
            let path = project.path("photos").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            photo(index).save(path).unwrap();
        }
        project.write("graph.ron", GRAPH);
        project
    }

    /// A project whose graph has `from` replaced.
    pub fn edited(from: &str, to: &str) -> Self {
        assert!(GRAPH.contains(from), "the graph has no {from}");
        let project = Self::new();
        project.write("graph.ron", GRAPH.replace(from, to));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// The program with these space-separated arguments, and no display.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pasteup"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
            command.env_remove(name);
        }
        command
    }

    pub fn call(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Runs `graph.ron` on the CPU.
    pub fn run(&self, flags: &str) -> Outcome {
        self.call(&format!("run graph.ron --backend cpu {flags}"))
    }

    pub fn npy(&self, name: &str) -> Tensor {
        pasteup_codec::npy::read(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// One field of each line of a folder's `samples.jsonl`, as a list.
    pub fn column(&self, out: &str, field: &str) -> Value {
        let index = fs::read_to_string(self.path(out).join("samples.jsonl")).unwrap();
        index.lines().map(|line| line.parse::<Value>().unwrap()[field].clone()).collect()
    }

    /// Every file under a folder that is not hidden, by its relative path.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.all_files(folder);
        files.retain(|name, _| !name.starts_with('.') && !name.contains("/."));
        files
    }

    pub fn all_files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.path(folder), "")
    }
}

fn files_under(folder: &Path, prefix: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(files_under(&entry.path(), &format!("{name}/")));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

#[derive(Debug)]
pub struct Outcome {
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Succeeds with all of these on standard output.
    #[track_caller]
    pub fn prints(self, parts: &[&str]) -> Self {
        let outcome = self.succeeds();
        assert_holds(&outcome.stdout, parts);
        outcome
    }

    #[track_caller]
    pub fn remarks(self, parts: &[&str]) -> Self {
        assert_holds(&self.stderr, parts);
        self
    }

    /// Ends with this status, no result, and all of these on standard error.
    #[track_caller]
    pub fn fails(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), ""), "{}", self.stderr);
        self.remarks(parts)
    }
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

//! Looking at samples and data sets.

mod cards;
mod data_set;
mod scan;
mod speed;
mod status;
mod views;

use crate::user::{CHAIN, User, write_photos};
use egui_kittest::kittest::{NodeT, Queryable};
use pasteup_codec::npy;
use pasteup_runtime::preview::Preview;
use pasteup_runtime::run::Backend;
use std::process::Command;
use tempfile::TempDir;

impl User {
    /// Waits for the preview and for the follow-up requests, such as the cards' readings.
    fn look(&mut self) -> Preview {
        for _ in 0..3 {
            self.preview();
        }
        self.preview().unwrap()
    }

    fn open_view(&mut self, view: &str) -> Preview {
        self.click(view);
        self.look()
    }

    fn use_the_cpu(&mut self) {
        if self.look().ran_on != Backend::Cpu {
            self.open_back_ends();
            self.click("Use CPU");
            self.look();
        }
    }

    fn open_back_ends(&mut self) {
        let label = self.text_with("Preview on ");
        self.click(&label);
        self.look();
    }

    /// The whole of the first text that holds `part`.
    #[track_caller]
    fn text_with(&self, part: &str) -> String {
        let node = self.window.query_all_by_label_contains(part).next();
        assert!(node.is_some(), "nothing says {part:?}");
        let node = node.unwrap();
        node.accesskit_node().label().or(node.accesskit_node().value()).unwrap()
    }
}

/// A sample as `pasteup run` wrote it.
struct Written {
    epoch: u32,
    source: String,
    bytes: Vec<u8>,
}

/// A graph's file beside five photographs.
struct Project(TempDir);

impl Project {
    /// A project whose graph is `CHAIN`, with `from` replaced by `to`.
    fn with(from: &str, to: &str) -> Self {
        assert!(CHAIN.contains(from));
        let folder = tempfile::tempdir().unwrap();
        write_photos(&folder.path().join("photos"));
        let graph = CHAIN.replace("builtin:scenes", "photos").replace(from, to);
        std::fs::write(folder.path().join("graph.ron"), graph).unwrap();
        Self(folder)
    }

    fn new() -> Self {
        Self::with("", "")
    }

    fn open(&self) -> User {
        let mut user = User::with_file(&self.0.path().join("graph.ron"));
        user.use_the_cpu();
        user
    }

    /// The images of a run, in its order.
    fn run(&self, epochs: u32) -> Vec<Written> {
        let out = tempfile::tempdir().unwrap();
        let mut run = Command::new(env!("CARGO_BIN_EXE_pasteup"));
        run.arg("run").arg(self.0.path().join("graph.ron")).arg("--out").arg(out.path());
        let run = run.args(["--backend", "cpu", "--epochs", &epochs.to_string()]).output().unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        let written = |(n, line): (usize, &str)| {
            let line: serde_json::Value = line.parse().unwrap();
            let file = std::fs::read(out.path().join(format!("images/{n:06}.npy"))).unwrap();
            Written {
                epoch: line["epoch"].as_u64().unwrap() as u32,
                source: line["source"].as_str().unwrap().to_owned(),
                bytes: npy::read(&file).unwrap().bytes().unwrap().into_owned(),
            }
        };
        let index = std::fs::read_to_string(out.path().join("samples.jsonl")).unwrap();
        index.lines().enumerate().map(written).collect()
    }

    fn photo(&self, name: &str) -> image::RgbImage {
        image::open(self.0.path().join("photos").join(name)).unwrap().into_rgb8()
    }
}

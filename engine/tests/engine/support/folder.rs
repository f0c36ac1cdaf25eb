//! Small data sets on disk.

use super::graph;
use pasteup_codec::npy;
use pasteup_compiler::graph::Graph;
use pasteup_ir::tensor::Tensor;
use std::path::{Path, PathBuf};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with a 4×6 PNG under each name, whatever its suffix. The nth is filled with n.
    pub fn of_images(names: &[impl AsRef<str>]) -> Self {
        let folder = Self::new();
        (0..).zip(names).for_each(|(level, name)| folder.png(name.as_ref(), [4, 6], level));
        folder
    }

    /// Images called `00.png` and so on.
    pub fn numbered(count: usize) -> Self {
        Self::of_images(&(0..count).map(|n| format!("{n:02}.png")).collect::<Vec<_>>())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    fn ready(&self, name: &str) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.ready(name), bytes).unwrap();
    }

    pub fn png(&self, name: &str, [height, width]: [u32; 2], level: u8) {
        let image = image::RgbImage::from_pixel(width, height, image::Rgb([level; 3]));
        image.save_with_format(self.ready(name), image::ImageFormat::Png).unwrap();
    }

    pub fn npy(&self, name: &str, tensor: &Tensor) {
        npy::write(tensor, &mut std::fs::File::create(self.ready(name)).unwrap()).unwrap();
    }

    /// Puts these files into an archive, with the system's `tar`.
    pub fn tar(&self, name: &str, format: &str, files: &[impl AsRef<str>]) {
        let mut tar = std::process::Command::new("tar");
        tar.current_dir(self.path()).args(["--format", format, "-cf"]).arg(self.ready(name));
        assert!(tar.args(files.iter().map(AsRef::as_ref)).status().unwrap().success());
    }

    /// A graph whose relative paths start here.
    pub fn graph(&self, nodes: &str, outputs: &[&str]) -> Graph {
        let mut graph = graph(nodes, outputs);
        graph.folder = self.path().to_owned();
        graph
    }
}

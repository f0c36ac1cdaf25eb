//! The window as a whole: starting, saving, running, and finding commands.

mod commands;
mod remembering;
mod running;
mod saving;
mod snapshots;
mod starting;

use crate::user::{CHAIN, User};
use eframe::egui::{DroppedFile, Key, Modifiers, ViewportCommand};
use pasteup_compiler::graph::Graph;
use pasteup_designer::Designer;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

fn write(file: PathBuf, contents: impl AsRef<[u8]>) -> PathBuf {
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, contents).unwrap();
    file
}

/// The names of what is in a folder, in order.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

impl User {
    /// A user at the designer as `pasteup` opens it without arguments.
    fn at_first_start() -> Self {
        let designer = Designer::new(pasteup_assets::example("imagenet").unwrap(), None);
        Self::at(designer.as_example("imagenet").with_start_panel())
    }

    /// A user whose preferences and drafts are stored under `home`.
    fn with_home(home: &Path, file: Option<&Path>) -> Self {
        let graph = file.map_or_else(|| CHAIN.parse(), Graph::load).unwrap();
        let designer = Designer::new(graph, file.map(Path::to_owned));
        Self::at(designer.with_storage_dirs(&home.join("config"), &home.join("state")))
    }

    fn drop_files(&mut self, paths: &[&Path]) {
        for &path in paths {
            self.window.input_mut().dropped_files.push(Arc::new(Dropped(path.to_owned())));
        }
        self.settle();
        self.wait_until("the drop is dealt with", |user| !user.sees("Looking at"));
    }

    /// Runs the command palette's first match for `search`.
    fn command(&mut self, search: &str) {
        self.press(Modifiers::COMMAND, Key::K);
        self.write(search);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Clicks, and returns the viewport commands that the window then sends.
    fn click_and_listen(&mut self, label: &str) -> Vec<ViewportCommand> {
        self.widget(label).click_accesskit();
        self.listen()
    }

    fn listen(&mut self) -> Vec<ViewportCommand> {
        let mut asked = Vec::new();
        for _ in 0..4 {
            self.window.step();
            let viewports = self.window.output().viewport_output.values();
            asked.extend(viewports.flat_map(|viewport| viewport.commands.clone()));
        }
        asked
    }

    /// Presses the window's close button. Returns whether the window closes.
    fn tries_to_close(&mut self) -> bool {
        let window = self.window.input_mut().viewports.values_mut().next().unwrap();
        window.events.push(eframe::egui::ViewportEvent::Close);
        !self.listen().contains(&ViewportCommand::CancelClose)
    }
}

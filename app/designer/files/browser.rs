//! The browser's file picker. Picked files get paths in the page's virtual file system.

use super::wanted::{Answer, Kind, PathRequest};
use crate::background::{Poll, Task};
use crate::platform::host;
use crate::widgets::{self, button_row, dialog};
use eframe::egui::Context;
use std::path::PathBuf;

pub struct Picker {
    title: String,
    picked: Task<PathBuf>,
}

impl Picker {
    pub(super) fn new(ctx: &Context, wanted: PathRequest, _: PathBuf, _: bool) -> Self {
        let PathRequest { title, kind, suffixes, name, .. } = wanted;
        let accepted: Vec<String> = suffixes.iter().map(|suffix| format!(".{suffix}")).collect();
        // Open the dialog at once, as a browser allows that only during a user gesture.
        let dialog = match kind {
            Kind::File => Some(host::pick_files(&accepted.join(","), false, true)),
            Kind::Files => Some(host::pick_files("", true, false)),
            Kind::Folder | Kind::Data => Some(host::pick_folder(kind == Kind::Folder)),
            // The browser chooses where a download goes, so there is nothing to ask.
            Kind::Destination | Kind::NewFolder => None,
        };
        let picked = Task::spawn(ctx, "file dialog", async |mailbox| {
            let path = match dialog {
                Some(dialog) => host::text_of(dialog).await,
                None => Some(name),
            };
            path.map(|path| mailbox.send(path.into()));
        });
        let title = if kind == Kind::Destination { String::new() } else { title };
        Self { title, picked }
    }

    /// Shows the picker. Call it every frame until the answer is no longer pending.
    pub fn show(&mut self, ctx: &Context) -> Answer {
        match self.picked.poll() {
            Poll::Sent(path) => return Answer::Picked(path),
            Poll::Ended => return Answer::Cancelled,
            Poll::Waiting if self.title.is_empty() => return Answer::Pending,
            Poll::Waiting => {}
        }
        let question = dialog(ctx, &self.title, |ui| {
            let text = "Waiting for the file dialog. Your browser may call this an upload, but the \
                        files stay on your computer.";
            widgets::note(ui, text);
            button_row(ui, |ui| ui.button("Cancel").clicked())
        });
        if question.inner || question.should_close() { Answer::Cancelled } else { Answer::Pending }
    }
}

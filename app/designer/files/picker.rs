//! Asking for a path: with the system's dialog, or in a field where there is none.

use super::{button_row, dialog};
use crate::designer::{theme, widgets};
use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Context, Key, Margin, TextEdit, Ui};
use lucide_icons::Icon;
use pasteup_engine::io::path::resolve;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

/// rfd reports a missing dialog as a cancelled one. Nobody cancels this fast.
const NEVER_SHOWN: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub enum Wanted {
    Graph,
    /// A place to save to, with a suggested name.
    Destination(String),
    File,
    Folder,
}

pub enum Answer {
    Pending,
    Cancelled,
    Picked(PathBuf),
}

pub struct Picker {
    wanted: Wanted,
    folder: PathBuf,
    /// The system's dialog, while it is open. It hangs up if it could not be shown.
    system: Option<Receiver<Answer>>,
    typed: String,
}

impl Wanted {
    fn title_and_verb(&self) -> (&'static str, &'static str) {
        match self {
            Self::Graph => ("Open a graph", "Open"),
            Self::Destination(_) => ("Save the graph", "Save"),
            Self::File => ("Choose a file", "Choose"),
            Self::Folder => ("Choose a folder", "Choose"),
        }
    }

    fn ask_system(&self, folder: &Path) -> Option<PathBuf> {
        let dialog =
            rfd::FileDialog::new().set_title(self.title_and_verb().0).set_directory(folder);
        match self {
            Self::Graph => dialog.add_filter("Graphs", &["ron"]).pick_file(),
            Self::Destination(name) => {
                dialog.add_filter("Graphs", &["ron"]).set_file_name(name).save_file()
            }
            Self::File => dialog.pick_file(),
            Self::Folder => dialog.pick_folder(),
        }
    }
}

impl Picker {
    pub fn new(ctx: &Context, wanted: Wanted, folder: PathBuf, typed_only: bool) -> Self {
        let typed = match &wanted {
            Wanted::Destination(name) => folder.join(name).display().to_string(),
            _ => format!("{}{MAIN_SEPARATOR}", folder.display()),
        };
        let system =
            (!typed_only).then(|| open_system_dialog(ctx.clone(), wanted.clone(), folder.clone()));
        Self { wanted, folder, system, typed }
    }

    pub fn show(&mut self, ctx: &Context) -> Answer {
        match self.system.as_ref().map(Receiver::try_recv) {
            Some(Ok(answer)) => return answer,
            Some(Err(TryRecvError::Disconnected)) => self.system = None,
            Some(Err(TryRecvError::Empty)) | None => {}
        }
        let question = dialog(ctx, self.wanted.title_and_verb().0, |ui| {
            if self.system.is_none() {
                return self.ask_in_field(ui);
            }
            widgets::note(ui, "Waiting for the file dialog.");
            if button_row(ui, |ui| ui.button("Type a path instead").clicked()) {
                self.system = None;
            }
            Answer::Pending
        });
        if question.should_close() { Answer::Cancelled } else { question.inner }
    }

    fn ask_in_field(&mut self, ui: &mut Ui) -> Answer {
        let field = TextEdit::singleline(&mut self.typed).margin(Margin::symmetric(8, 6));
        let mut field = field.desired_width(f32::INFINITY).show(ui);
        let response = field.response.response.accessible_name("Path");
        let entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if !entered && ui.memory(|memory| memory.focused().is_none()) {
            response.request_focus();
            let all = CCursorRange::two(CCursor::new(0), CCursor::new(self.typed.chars().count()));
            field.state.cursor.set_char_range(Some(all));
            field.state.store(ui.ctx(), response.id);
        }

        let path = resolve(&self.folder, Path::new(self.typed.trim()));
        let (is_usable, caution) = match self.wanted {
            Wanted::Destination(_) if path.is_file() => (true, "This replaces a file."),
            Wanted::Destination(_) => (!path.is_dir(), ""),
            Wanted::Folder if !path.is_dir() => (false, "There is no such folder."),
            Wanted::Graph | Wanted::File if !path.exists() => (false, "There is no such file."),
            Wanted::Graph | Wanted::File => (path.is_file(), ""),
            Wanted::Folder => (true, ""),
        };
        button_row(ui, |ui| {
            let verb = self.wanted.title_and_verb().1;
            let confirmed = ui
                .add_enabled_ui(is_usable, |ui| widgets::primary_button(ui, verb))
                .inner
                .clicked();
            let cancelled = ui.button("Cancel").clicked();
            if !caution.is_empty() {
                ui.colored_label(theme::colors().warning, caution);
                ui.label(widgets::icon(Icon::TriangleAlert).color(theme::colors().warning));
            }
            match (is_usable && (confirmed || entered), cancelled) {
                (true, _) => Answer::Picked(path),
                (_, true) => Answer::Cancelled,
                _ => Answer::Pending,
            }
        })
    }
}

fn open_system_dialog(ctx: Context, wanted: Wanted, folder: PathBuf) -> Receiver<Answer> {
    let (sender, receiver) = mpsc::channel();
    // If the thread cannot start, the sender is dropped, and the field takes over.
    let _ = std::thread::Builder::new().name("file dialog".into()).spawn(move || {
        let started = Instant::now();
        let picked = wanted.ask_system(&folder);
        if picked.is_some() || started.elapsed() > NEVER_SHOWN {
            let _ = sender.send(picked.map_or(Answer::Cancelled, Answer::Picked));
        }
        drop(sender);
        ctx.request_repaint();
    });
    receiver
}

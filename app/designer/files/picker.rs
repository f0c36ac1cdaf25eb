//! The desktop's path picker: the system's dialog, or a text field if the system has none.

use super::listing::Listing;
use super::questions::{Confirmation, ask_to_replace};
use super::system_dialog;
use super::wanted::{Answer, Kind, PathRequest};
use crate::background::{Poll, Task};
use crate::theme;
use crate::widgets::{self, button_row, dialog};
use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Context, Key, Margin, TextEdit, Ui};
use lucide_icons::Icon;
use pasteup_data::path::resolve;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

impl PathRequest {
    fn completed(&self, path: PathBuf) -> PathBuf {
        let lacks_suffix = self.kind == Kind::Destination && path.extension().is_none();
        match self.suffixes.first() {
            Some(suffix) if lacks_suffix && !path.is_dir() => path.with_extension(suffix),
            _ => path,
        }
    }

    /// Whether `path` is acceptable, and a warning to show, which may be empty.
    fn validate(&self, path: &Path) -> (bool, &'static str) {
        match self.kind {
            Kind::Destination if path.is_file() => (true, "This replaces a file."),
            Kind::Destination if !path.parent().is_some_and(Path::is_dir) => {
                (false, "There is no such folder.")
            }
            Kind::Destination => (!path.is_dir(), ""),
            Kind::NewFolder if path.is_file() => (false, "This is a file."),
            Kind::Folder if !path.is_dir() => (false, "There is no such folder."),
            Kind::Data if !path.exists() => (false, "There is no such folder or file."),
            Kind::File | Kind::Files if !path.exists() => (false, "There is no such file."),
            Kind::File | Kind::Files => (path.is_file(), ""),
            Kind::Folder | Kind::NewFolder | Kind::Data => (true, ""),
        }
    }

    fn ask_system(&self, folder: &Path) -> Option<PathBuf> {
        let mut dialog = rfd::FileDialog::new().set_title(&self.title).set_directory(folder);
        if !self.suffixes.is_empty() && self.kind != Kind::Data {
            dialog = dialog.add_filter(self.suffixes.join(", "), &self.suffixes);
        }
        match self.kind {
            Kind::File | Kind::Files => dialog.pick_file(),
            Kind::Destination => dialog.set_file_name(&self.name).save_file(),
            Kind::Folder | Kind::NewFolder | Kind::Data => dialog.pick_folder(),
        }
    }
}

pub struct Picker {
    wanted: PathRequest,
    folder: PathBuf,
    /// The system's dialog, while it is open. It ends without an answer if the system has none.
    system: Option<Task<Option<PathBuf>>>,
    typed: String,
    listing: Listing,
    /// The typed destination, while the user is asked whether to replace it.
    replacing: Option<PathBuf>,
}

impl Picker {
    pub(super) fn new(
        ctx: &Context,
        wanted: PathRequest,
        folder: PathBuf,
        typed_only: bool,
    ) -> Self {
        let system = (!typed_only).then(|| {
            let (wanted, folder) = (wanted.clone(), folder.clone());
            Task::spawn(ctx, "file dialog", async move |mailbox| {
                if system_dialog::is_available().await {
                    mailbox.send(wanted.ask_system(&folder));
                }
            })
        });
        let start = folder.display().to_string();
        let typed =
            format!("{}{MAIN_SEPARATOR}{}", start.trim_end_matches(MAIN_SEPARATOR), wanted.name);
        let shows_files = !matches!(wanted.kind, Kind::Folder | Kind::NewFolder);
        let listing = Listing::new(shows_files.then(|| wanted.suffixes.clone()));
        Self { wanted, folder, system, typed, listing, replacing: None }
    }

    /// Shows the picker. Call it every frame until the answer is no longer pending.
    pub fn show(&mut self, ctx: &Context) -> Answer {
        if let Some(file) = self.replacing.take() {
            match ask_to_replace(ctx, &pasteup_document::name_of(&file)) {
                None => self.replacing = Some(file),
                Some(Confirmation::Safe) => ctx.request_repaint(),
                Some(Confirmation::Destructive) => return Answer::Picked(file),
                Some(Confirmation::Cancel) => return Answer::Cancelled,
            }
            return Answer::Pending;
        }
        match self.system.as_ref().map(Task::poll) {
            Some(Poll::Sent(None)) => return Answer::Cancelled,
            Some(Poll::Sent(Some(path))) => {
                let completed = self.wanted.completed(path.clone());
                if completed == path || !completed.exists() {
                    return Answer::Picked(completed);
                }
                // The system has not asked about replacing the file that has the added suffix.
                (self.system, self.typed) = (None, completed.display().to_string());
            }
            Some(Poll::Ended) => self.system = None,
            Some(Poll::Waiting) | None => {}
        }
        let question = dialog(ctx, &self.wanted.title.clone(), |ui| {
            if self.system.is_none() {
                return self.ask_in_field(ui);
            }
            widgets::note(ui, "Waiting for the file dialog.");
            if button_row(ui, |ui| ui.button("Type a path instead").clicked()) {
                self.system = None;
            }
            Answer::Pending
        });
        let is_closed = question.should_close();
        match question.inner {
            _ if is_closed => Answer::Cancelled,
            Answer::Picked(file) if self.wanted.kind == Kind::Destination && file.exists() => {
                self.replacing = Some(file);
                ctx.request_repaint();
                Answer::Pending
            }
            answer => answer,
        }
    }

    fn ask_in_field(&mut self, ui: &mut Ui) -> Answer {
        let field = TextEdit::singleline(&mut self.typed).margin(Margin::symmetric(8, 6));
        let mut field = field.desired_width(f32::INFINITY).show(ui);
        let response = field.response.response.accessible_name("Path");
        let entered = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let clicked = self.listing.show(ui, &self.folder, self.typed.trim(), &self.wanted.name);
        let is_unfocused = !entered && ui.memory(|memory| memory.focused().is_none());
        if is_unfocused || clicked.is_some() {
            let selects_all = clicked.map(|text| self.typed = text).is_none();
            let end = CCursor::new(self.typed.chars().count());
            let start = if selects_all { CCursor::new(0) } else { end };
            response.request_focus();
            field.state.cursor.set_char_range(Some(CCursorRange::two(start, end)));
            field.state.store(ui.ctx(), response.id);
        }

        let path = self.wanted.completed(resolve(&self.folder, Path::new(self.typed.trim())));
        let (is_usable, caution) = self.wanted.validate(&path);
        button_row(ui, |ui| {
            let confirm = |ui: &mut Ui| widgets::primary_button(ui, self.wanted.verb);
            let confirmed = ui.add_enabled_ui(is_usable, confirm).inner.clicked();
            let cancelled = ui.button("Cancel").clicked();
            if !caution.is_empty() {
                ui.colored_label(theme::colors().warning, caution);
                ui.label(widgets::icon(Icon::TriangleAlert).color(theme::colors().warning));
            }
            match (is_usable && (confirmed || entered), cancelled) {
                (true, _) => Answer::Picked(path.components().collect()),
                (_, true) => Answer::Cancelled,
                _ => Answer::Pending,
            }
        })
    }
}
